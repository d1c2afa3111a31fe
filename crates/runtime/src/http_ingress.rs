//! From an HTTP request to a call on the one call path.

use catalog::Applications;
use catalog::sources::Source;
use documents::{BodyMode, Endpoint, Segment, Transport};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method};
use indexmap::IndexMap;
use mcp::{Members, quote};
use model::{Error, Via, WorkspaceId, workspace_of};
use percent_encoding::percent_decode_str;
use receipts::DenialReason;
use url::form_urlencoded;

use crate::session::Bearer;
use crate::{Call, CallError, Claim, Gateway, Reply};

/// The parameter that a raw body goes to.
const BODY: &str = "body";

pub struct HttpRequest<'a> {
    pub method: &'a Method,
    /// After `/ingress/`, and still percent-encoded.
    pub path: &'a str,
    pub query: &'a str,
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
    pub token: Option<&'a str>,
    pub client: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum HttpRefusal {
    #[error("there is no such ingress")]
    NotFound,
    /// With the methods that the path does take.
    #[error("this ingress takes another method")]
    Method(Vec<String>),
    #[error("the body must be a JSON object or a form")]
    MediaType,
    #[error(transparent)]
    Call(#[from] CallError),
}

struct Matched<'a> {
    id: &'a str,
    endpoint: &'a Endpoint,
    program: &'a filtrera::Program,
}

fn route<'a>(
    applications: &'a Applications,
    method: &Method,
    path: &[String],
) -> Result<Matched<'a>, HttpRefusal> {
    let fits = |endpoint: &Endpoint| {
        endpoint.segments().count() == path.len()
            && endpoint.segments().zip(path).all(|(segment, given)| match segment {
                Segment::Literal(text) => text == given,
                Segment::Parameter(_) => !given.is_empty(),
            })
    };
    let active = applications.programs.ingresses.iter().filter(|(_, declared)| declared.is_active);
    let candidates = active.filter_map(|(id, declared)| match &declared.spec.transport {
        Transport::Http(endpoint) if fits(endpoint) => Some((id, endpoint)),
        _ => None,
    });
    let (same_method, others): (Vec<_>, Vec<_>) = candidates
        .partition(|(_, endpoint)| endpoint.http_method.eq_ignore_ascii_case(method.as_str()));
    let published = |id: &str| applications.ingresses.endpoints[id].published();
    // One that is off still holds its place, so its requests never fall through to another.
    match same_method.into_iter().min_by_key(|(_, endpoint)| endpoint.shape()) {
        Some((id, endpoint)) => match published(id).map(|tool| &tool.source) {
            Some(Source::Component(tool)) => Ok(Matched { id, endpoint, program: &tool.program }),
            _ => Err(HttpRefusal::NotFound),
        },
        None => {
            let on = others.into_iter().filter(|(id, _)| published(id).is_some());
            let methods =
                Vec::from_iter(on.map(|(_, endpoint)| endpoint.http_method.to_uppercase()));
            Err(if methods.is_empty() {
                HttpRefusal::NotFound
            } else {
                HttpRefusal::Method(methods)
            })
        }
    }
}

/// Each key of a query or form, with its repeated values joined.
fn joined(encoded: &[u8]) -> IndexMap<String, String> {
    let mut values = IndexMap::<String, String>::new();
    for (key, value) in form_urlencoded::parse(encoded) {
        values
            .entry(key.into())
            .and_modify(|earlier| earlier.extend([";", &value]))
            .or_insert_with(|| value.into());
    }
    values
}

impl Matched<'_> {
    /// From the route, the headers, the query and the body. The later wins.
    fn arguments(&self, request: &HttpRequest, path: &[String]) -> Result<String, HttpRefusal> {
        let Self { endpoint, program, .. } = self;
        let invalid = |cause: &str| HttpRefusal::Call(CallError::InvalidArguments(cause.into()));
        let mut texts = Vec::new();
        for (segment, given) in endpoint.segments().zip(path) {
            texts.extend(if let Segment::Parameter(name) = segment {
                Some((name.to_owned(), given.clone()))
            } else {
                None
            });
        }
        for (name, header) in &endpoint.headers {
            let values = Vec::from_iter(
                request
                    .headers
                    .get_all(header)
                    .iter()
                    .map(|v| String::from_utf8_lossy(v.as_bytes())),
            );
            texts.extend((!values.is_empty()).then(|| (name.clone(), values.join(";"))));
        }
        let query = joined(request.query.as_bytes());
        texts.extend(
            endpoint
                .query_params
                .iter()
                .filter_map(|(name, key)| Some((name.clone(), query.get(key)?.clone()))),
        );

        let mut json = Vec::new();
        let media_type = request
            .headers
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok()?.split(';').next());
        let body_text =
            || str::from_utf8(request.body).map_err(|_| invalid("the body is not UTF-8"));
        match (endpoint.body.mode, &*media_type.unwrap_or_default().trim().to_ascii_lowercase()) {
            (BodyMode::Raw, _) if !program.has_parameter(BODY) => {}
            (BodyMode::Raw, _) if program.takes_bytes(BODY) => {
                json.push((BODY.into(), serde_json::json!(request.body).to_string()))
            }
            (BodyMode::Raw, _) => json.push((BODY.into(), quote(body_text()?))),
            _ if request.body.is_empty() => {}
            (_, "application/x-www-form-urlencoded") => texts.extend(joined(request.body)),
            (_, kind) if kind == "application/json" || kind.ends_with("+json") => {
                let members = Members::of(body_text()?.trim_start_matches('\u{feff}'));
                let members = members.ok_or_else(|| invalid("the body is not a JSON object"))?;
                json.extend(
                    members.iter().map(|(name, value)| (name.to_owned(), value.get().to_owned())),
                );
            }
            _ => return Err(HttpRefusal::MediaType),
        }
        let texts = texts
            .into_iter()
            .map(|(name, text)| (program.text_as_json(&name, &text), name))
            .map(|(json, name)| (name, json));
        let arguments = IndexMap::<_, _>::from_iter(
            texts.chain(json).filter(|(name, _)| program.has_parameter(name)),
        );
        Ok(format!(
            "{{{}}}",
            Vec::from_iter(arguments.iter().map(|(name, json)| format!("{}:{json}", quote(name))))
                .join(",")
        ))
    }
}

impl Gateway {
    pub async fn call_ingress(&self, request: HttpRequest<'_>) -> Result<Reply, HttpRefusal> {
        // A token says which workspace is meant. Without one it is the default.
        let named = request.token.map_or_else(WorkspaceId::home, workspace_of);
        let workspace = self.workspace(&named).await.map_err(CallError::from)?;
        let workspace = workspace.unwrap_or_else(|| self.default.clone());
        let snapshot = workspace.current().await.map_err(CallError::from)?;
        let decoded = request
            .path
            .trim_end_matches('/')
            .split('/')
            .map(|s| percent_decode_str(s).decode_utf8().map(String::from));
        let path = decoded.collect::<Result<Vec<_>, _>>().map_err(|_| HttpRefusal::NotFound)?;
        let matched = route(&snapshot.catalog.applications, request.method, &path)?;
        // What a webhook sends in `Authorization` is its own affair, and no token of ours.
        let claim = match (matched.endpoint.is_public, request.token) {
            (true, _) => Ok(Claim::new(workspace, Bearer::Anonymous)),
            (false, Some(token)) => self.claim(Via::Ingress.name(), token).await,
            (false, None) => Err(Error::Unauthenticated),
        };
        let claim = claim.map_err(CallError::from)?;
        let call = |arguments| Call {
            client: request.client.clone(),
            ..Call::new(Via::Ingress, matched.id.into(), arguments)
        };
        match matched.arguments(&request, &path) {
            Ok(arguments) => Ok(claim.call(call(arguments)).await?),
            Err(refusal) => {
                let refused = claim.refuse(
                    call("{}".into()),
                    DenialReason::InvalidArguments,
                    refusal.to_string(),
                );
                refused.await.map_err(CallError::from)?;
                Err(refusal)
            }
        }
    }
}

//! From an HTTP request to a call on the one call path.

use catalog::Applications;
use catalog::sources::Source;
use documents::{BodyMode, Endpoint, Segment, Transport};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method};
use indexmap::IndexMap;
use mcp::{Members, ObjectWriter, quote};
use model::{Error, Via, WorkspaceId, workspace_of};
use percent_encoding::percent_decode_str;
use receipts::DenialReason;
use url::form_urlencoded;

use crate::session::Bearer;
use crate::{Call, CallError, Claim, Gateway, Reply, Task};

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
            match Vec::from_iter(on.map(|(_, endpoint)| endpoint.http_method.to_uppercase())) {
                methods if methods.is_empty() => Err(HttpRefusal::NotFound),
                methods => Err(HttpRefusal::Method(methods)),
            }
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
            if let Segment::Parameter(name) = segment {
                texts.push((name.to_owned(), given.clone()));
            }
        }
        for (name, header) in &endpoint.headers {
            let values = request.headers.get_all(header).iter();
            let values = Vec::from_iter(values.map(|one| String::from_utf8_lossy(one.as_bytes())));
            texts.extend((!values.is_empty()).then(|| (name.clone(), values.join(";"))));
        }
        let query = joined(request.query.as_bytes());
        for (name, key) in &endpoint.query_params {
            texts.extend(query.get(key).map(|text| (name.clone(), text.clone())));
        }

        let mut json = Vec::<(String, String)>::new();
        let content_type = request.headers.get(CONTENT_TYPE);
        let media_type = content_type.and_then(|value| value.to_str().ok()?.split(';').next());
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
                json.extend(members.iter().map(|(name, value)| (name.into(), value.get().into())));
            }
            _ => return Err(HttpRefusal::MediaType),
        }
        let texts =
            texts.iter().map(|(name, text)| (name.clone(), program.text_as_json(name, text)));
        let mut arguments = ObjectWriter::default();
        for (name, json) in IndexMap::<_, _>::from_iter(texts.chain(json)) {
            if program.has_parameter(&name) {
                arguments.push(&name, &json);
            }
        }
        Ok(arguments.finish())
    }
}

impl Gateway {
    pub async fn call_ingress(&self, request: HttpRequest<'_>) -> Result<Reply, HttpRefusal> {
        // A token says which workspace is meant. Without one it is the default.
        let named = request.token.map_or_else(WorkspaceId::home, workspace_of);
        let workspace = self.workspace(&named).await.map_err(CallError::from)?;
        let workspace = workspace.unwrap_or_else(|| self.default.clone());
        let snapshot = workspace.current().await.map_err(CallError::from)?;
        let segments = request.path.trim_end_matches('/').split('/');
        let decoded = segments.map(|one| percent_decode_str(one).decode_utf8().map(String::from));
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
            task: Task::of_request(request.headers, &Default::default(), &self.node.vault),
            ..Call::new(Via::Ingress, matched.id.into(), arguments)
        };
        match matched.arguments(&request, &path) {
            Ok(arguments) => Ok(claim.call(call(arguments)).await?),
            Err(refusal) => {
                let refused =
                    claim.refuse(call("{}".into()), DenialReason::InvalidArguments, &refusal);
                refused.await.map_err(CallError::from)?;
                Err(refusal)
            }
        }
    }
}

//! `/ingress`: components as HTTP endpoints.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use bytesize::ByteSize;
use filtrera::Output;
use http::header::{ALLOW, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderName, HeaderValue, StatusCode};
use mcp::Members;
use model::{Error, Via};
use runtime::{CallError, HttpRefusal, HttpRequest, Reply};

use crate::Server;
use crate::body::json_text;
use crate::credentials::{client_name, token};
use crate::problem::Problem;

const PREFIX: &str = "/ingress/";
const BODY_MAX: ByteSize = ByteSize::mib(1);
/// They would let a component break the framing, or act for the gateway's own origin.
const WITHHELD_HEADERS: [&str; 8] = [
    "connection",
    "content-length",
    "keep-alive",
    "transfer-encoding",
    "upgrade",
    "set-cookie",
    "strict-transport-security",
    "clear-site-data",
];

pub fn routes() -> Router<Arc<Server>> {
    Router::new().route("/ingress/{*route}", any(handle))
}

async fn handle(State(server): State<Arc<Server>>, request: Request) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    // Whether it needs a token is decided later. One that it has says who pays.
    if let Err(refusal @ Error::Limited { .. }) = server.claim(&head, Via::Ingress).await {
        return Err(refusal.into());
    }
    let body = server.read_within(body, BODY_MAX.min(server.gateway.limits().request)).await?;
    let request = HttpRequest {
        method: &head.method,
        path: &head.uri.path()[PREFIX.len()..],
        query: head.uri.query().unwrap_or_default(),
        headers: &head.headers,
        body: &body,
        token: token(&head),
        client: client_name(None, &head),
    };
    // Its receipt says what went wrong. The caller may be anyone.
    let failed =
        || Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL", "the ingress failed");
    let refusal = match server.gateway.call_ingress(request).await {
        Ok(Reply::Value(output)) => return respond(output).ok_or_else(failed),
        Ok(_) => return Err(failed()),
        Err(refusal) => refusal,
    };
    let (status, code) = match refusal {
        HttpRefusal::NotFound => (StatusCode::NOT_FOUND, "NOT_FOUND"),
        HttpRefusal::Method(ref methods) => {
            let problem =
                Problem::new(StatusCode::METHOD_NOT_ALLOWED, "METHOD_NOT_ALLOWED", &refusal);
            return Ok(([(ALLOW, methods.join(", "))], problem).into_response());
        }
        HttpRefusal::MediaType => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "UNSUPPORTED_MEDIA_TYPE"),
        HttpRefusal::Call(CallError::Hidden | CallError::NeedsWrite) => {
            return Err(Error::Forbidden("you may not call this ingress".into()).into());
        }
        HttpRefusal::Call(CallError::InvalidArguments(_) | CallError::Protocol(_)) => {
            (StatusCode::BAD_REQUEST, "INVALID")
        }
        HttpRefusal::Call(CallError::Unrecorded) => {
            (StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE")
        }
        HttpRefusal::Call(error) => return Err(Error::from(error).into()),
    };
    Err(Problem::new(status, code, refusal))
}

/// `None` if the component asks for a status or a header that there cannot be.
fn respond(Output { json, error, .. }: Output) -> Option<Response> {
    let members = Members::of(&json).unwrap_or_default();
    let status = match (members.get::<f64>("statusCode"), error.as_deref()) {
        (Some(_), _) => return custom(&members),
        (_, Some("NOT_FOUND")) => StatusCode::NOT_FOUND,
        (_, Some("UNAUTHORIZED")) => StatusCode::UNAUTHORIZED,
        (_, Some("FORBIDDEN")) => StatusCode::FORBIDDEN,
        (_, Some("LIMITED")) => StatusCode::TOO_MANY_REQUESTS,
        (_, Some(_)) => StatusCode::BAD_REQUEST,
        _ if json == "null" => return Some(StatusCode::NO_CONTENT.into_response()),
        _ => StatusCode::OK,
    };
    Some(json_text(status, json))
}

fn custom(record: &Members) -> Option<Response> {
    let code = record.get("statusCode").filter(|code| (200..600).contains(code))?;
    let status = StatusCode::from_u16(code).ok()?;
    let content = record.raw("content").map(|json| json.get());
    let mut response = match (record.get::<String>("content"), content) {
        (Some(text), _) => (status, text).into_response(),
        (_, None | Some("null")) => status.into_response(),
        (_, Some(json)) => json_text(status, json.to_owned()),
    };
    let headers = response.headers_mut();
    let given = record.get::<Members>("headers").unwrap_or_default();
    for (name, value) in given.iter().filter(|(_, value)| value.get() != "null") {
        let values = serde_json::from_str::<Vec<String>>(value.get())
            .or_else(|_| serde_json::from_str(value.get()).map(|one| vec![one]));
        let is_passed = |name: &HeaderName| !WITHHELD_HEADERS.contains(&name.as_str());
        let name = HeaderName::try_from(name).ok().filter(is_passed)?;
        headers.remove(&name);
        for value in values.ok()? {
            headers.append(&name, value.try_into().ok()?);
        }
    }
    // A page made by a component gets an origin of its own.
    if headers.contains_key(CONTENT_TYPE) {
        headers.append(CONTENT_SECURITY_POLICY, HeaderValue::from_static("sandbox"));
        headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    }
    Some(response)
}

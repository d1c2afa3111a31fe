//! Errors as responses.

use api::{ErrorAnswer, ErrorCause};
use axum::response::{IntoResponse, Response};
use filtrera::graph::QueryError;
use http::header::{ACCEPT, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use model::Error;
use serde_json::{Value, json};

use crate::body::json_text;
use crate::page::Trouble;
use crate::people::Visitor;

/// An error of the administration API.
pub struct Problem {
    pub status: StatusCode,
    code: &'static str,
    pub message: String,
    details: Value,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self { status, code, message: message.to_string(), details: Value::Null }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "INVALID", message)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (status, code) = match &error {
            Error::Unauthenticated => (StatusCode::UNAUTHORIZED, "UNAUTHORIZED"),
            Error::NotMember | Error::NotAdmin | Error::Lacking(_) | Error::Forbidden(_) => {
                (StatusCode::FORBIDDEN, "FORBIDDEN")
            }
            Error::NotFound(_) => (StatusCode::NOT_FOUND, "NOT_FOUND"),
            Error::Provider(_) | Error::Undeleted(_) => (StatusCode::BAD_GATEWAY, "PROVIDER"),
            Error::Conflict(_) | Error::Reconnect(_) | Error::Unvouched { .. } => {
                (StatusCode::CONFLICT, "CONFLICT")
            }
            Error::Outdated(_) => (StatusCode::PRECONDITION_FAILED, "OUTDATED"),
            Error::Limited { seconds, .. } => {
                let problem = Self::new(StatusCode::TOO_MANY_REQUESTS, "LIMITED", &error);
                return Self { details: json!({ "retryAfter": seconds }), ..problem };
            }
            Error::Damaged(_) => (StatusCode::INTERNAL_SERVER_ERROR, "DAMAGED"),
            Error::Invalid(_) => (StatusCode::BAD_REQUEST, "INVALID"),
            Error::Query(QueryError { code, .. }) => match *code {
                "FORBIDDEN" => (StatusCode::FORBIDDEN, *code),
                "UNAVAILABLE" | "TIMEOUT" => (StatusCode::SERVICE_UNAVAILABLE, *code),
                "DATABASE" | "BAD_DATA" | "MAPPING" => (StatusCode::BAD_GATEWAY, *code),
                _ => (StatusCode::BAD_REQUEST, *code),
            },
            Error::Uncompilable(diagnostics) => {
                let problem = Self::new(StatusCode::BAD_REQUEST, "COMPILE_ERROR", diagnostics);
                return Self { details: json!(diagnostics), ..problem };
            }
            Error::Store(_) => {
                tracing::error!("{error}");
                let said = "the store is unavailable";
                return Self::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", said);
            }
        };
        Self::new(status, code, error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self { status, code, message, details } = self;
        respond(status, json!(ErrorAnswer { error: ErrorCause { code, message, details } }))
    }
}

pub fn respond(status: StatusCode, body: Value) -> Response {
    let mut response = json_text(status, body.to_string());
    if status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    let wait = body["retryAfter"].as_u64().or(body["error"]["details"]["retryAfter"].as_u64());
    response.headers_mut().extend(wait.map(|seconds| (RETRY_AFTER, seconds.into())));
    response
}

pub async fn no_route(visitor: Visitor) -> Response {
    let problem = Problem::new(
        StatusCode::NOT_FOUND,
        "NOT_FOUND",
        "there is nothing here; MCP clients use /mcp",
    );
    match visitor.header(ACCEPT).starts_with("text/html") {
        true => Trouble(problem).into_response(),
        false => problem.into_response(),
    }
}

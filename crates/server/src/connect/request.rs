//! How a request to `/connect` is read, and how it is refused.

use api::calls::CallConnection;
use api::connections::ListConnectionTools;
use api::{Operation as _, RefusalAnswer};
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::StatusCode;
use model::Error;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::Server;
use crate::problem::{Problem, respond};

/// The routes on which a wrong token is told what is wrong with it.
const FORTHCOMING: [&str; 2] = [ListConnectionTools::PATH, CallConnection::PATH];

/// A JSON object. No body at all counts as an empty one.
pub async fn read_object(server: &Server, body: Body) -> Result<Bytes, ConnectRefusal> {
    let body = server.read(body).await?;
    let invalid = |fault| Err(ConnectRefusal::new(StatusCode::BAD_REQUEST, fault));
    match body.trim_ascii() {
        [] => Ok(Bytes::from_static(b"{}")),
        json if serde_json::from_slice::<IgnoredAny>(json).is_err() => {
            invalid("Malformed JSON body")
        }
        [b'{', ..] => Ok(body),
        _ => invalid("Request body must be a JSON object"),
    }
}

/// An error in the shape that the MCP endpoints and `/connect` use outside JSON-RPC.
pub struct ConnectRefusal {
    status: StatusCode,
    pub body: Box<RefusalAnswer>,
}

impl ConnectRefusal {
    pub fn new(status: StatusCode, error: impl ToString) -> Self {
        Self {
            status,
            body: RefusalAnswer { error: error.to_string(), ..Default::default() }.into(),
        }
    }

    pub fn at(path: &str, error: Error) -> Self {
        let is_forthcoming = FORTHCOMING.contains(&path);
        match error {
            Error::Unauthenticated if is_forthcoming => Self::coded(
                StatusCode::UNAUTHORIZED,
                "receipt_connect_runtime_authentication_required",
                "Counterfoil could not authenticate this task. Its token must be renewed.",
            ),
            Error::Lacking(_) if is_forthcoming => Self::coded(
                StatusCode::FORBIDDEN,
                "receipt_connect_execution_scope_missing",
                "This task's token may not use connections. Reconnecting will not help.",
            ),
            error => error.into(),
        }
    }

    pub fn with(mut self, add: impl FnOnce(&mut RefusalAnswer)) -> Self {
        add(&mut self.body);
        self
    }

    fn coded(status: StatusCode, code: &'static str, sentence: impl ToString) -> Self {
        Self::new(status, sentence).with(|body| body.code = Some(code))
    }
}

impl From<Problem> for ConnectRefusal {
    fn from(problem: Problem) -> Self {
        Self::new(problem.status, problem.message)
    }
}

impl From<Error> for ConnectRefusal {
    fn from(error: Error) -> Self {
        let failed = |code| {
            Self::new(StatusCode::BAD_GATEWAY, code)
                .with(|body| body.detail = Some(error.to_string()))
        };
        match &error {
            Error::Unauthenticated | Error::Lacking(_) => {
                Self::new(StatusCode::UNAUTHORIZED, "unauthorized")
            }
            Error::NotMember | Error::NotAdmin => {
                Self::new(StatusCode::FORBIDDEN, "workspace_membership_required")
            }
            Error::Provider(_) => failed("integration_request_failed"),
            Error::Undeleted(_) => failed("integration_connection_delete_failed"),
            Error::Reconnect(_) => {
                Self::coded(StatusCode::CONFLICT, "receipt_connect_reauthorization_required", error)
                    .with(|body| body.reconnect_required = true)
            }
            Error::Limited { seconds, .. } => Self::new(StatusCode::TOO_MANY_REQUESTS, &error)
                .with(|body| body.retry_after = Some(*seconds)),
            Error::Store(_) => {
                tracing::error!("{error}");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "receipt_connect_storage_unavailable")
            }
            _ => Problem::from(error).into(),
        }
    }
}

impl IntoResponse for ConnectRefusal {
    fn into_response(self) -> Response {
        respond(self.status, json!(self.body))
    }
}

//! How a request to `/connect` is read, and how it is answered or refused.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::response::{IntoResponse, Response};
use gateway::admin::Scope;
use gateway::connect::Clearance;
use gateway::{Call, DenialReason, Error, Route};
use http::StatusCode;
use http::request::Parts;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use crate::Server;
use crate::body::json_text;

use crate::problem::respond;

/// The routes on which a wrong token is told what is wrong with it.
const FORTHCOMING: [&str; 2] = ["/connect/tools", "/connect/call"];

pub struct Asked<C> {
    pub caller: C,
    pub ids: Ids,

    /// Where a browser reaches this gateway.
    pub origin: Url,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ids {
    pub id: String,
    pub user_id: String,
    pub provider: String,
}

impl<C: Clearance + Send> FromRequestParts<Arc<Server>> for Asked<C> {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let cleared = async {
            let claim = server.claim(head).await?;
            let cleared = C::of(server.gateway.clone(), claim.enter(Route::Api).await?);
            if let (Err(error), Scope::Credential) = (&cleared, C::SCOPE) {
                claim
                    .refuse(
                        Call::of_no_tool(Route::Api),
                        DenialReason::NotPermitted,
                        format!("{}: {error}", head.uri.path()),
                    )
                    .await?;
            }
            cleared
        };
        let caller = cleared.await.map_err(|error| Refusal::at(head, error))?;
        let ids = Path::from_request_parts(head, server).await.map(|Path(ids)| ids);
        let origin = server.gate.origin(&head.headers);
        Ok(Self { caller, ids: ids.unwrap_or_default(), origin })
    }
}

/// A JSON object. No body at all counts as an empty one.
pub struct Object<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Arc<Server>> for Object<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Arc<Server>) -> Result<Self, Refusal> {
        let body = server.read(request.into_body()).await;
        let body = body.map_err(|problem| Refusal::new(problem.status, problem.message))?;
        let body = Some(body.trim_ascii()).filter(|body| !body.is_empty()).unwrap_or(b"{}");
        let invalid = |fault: &str| Refusal::new(StatusCode::BAD_REQUEST, fault);
        serde_json::from_slice::<IgnoredAny>(body).map_err(|_| invalid("Malformed JSON body"))?;
        if !body.starts_with(b"{") {
            return Err(invalid("Request body must be a JSON object"));
        }
        serde_json::from_slice(body).map(Self).map_err(|error| invalid(&error.to_string()))
    }
}

pub trait Success {
    fn respond(self) -> Response;
}

/// The text of a JSON object.
impl Success for String {
    fn respond(self) -> Response {
        let members = &self[1..];
        let comma = if members == "}" { "" } else { "," };
        json_text(StatusCode::OK, format!(r#"{{"ok":true{comma}{members}"#))
    }
}

impl Success for Value {
    fn respond(self) -> Response {
        self.to_string().respond()
    }
}

/// A body that another program reads as it is, so no `ok` is added.
pub struct Exact(pub Value);

impl Success for Exact {
    fn respond(self) -> Response {
        json_text(StatusCode::OK, self.0.to_string())
    }
}

pub struct Refusal {
    pub status: StatusCode,
    pub body: Value,
}

impl Refusal {
    fn new(status: StatusCode, error: impl ToString) -> Self {
        Self { status, body: json!({ "ok": false, "error": error.to_string() }) }
    }

    pub(super) fn at(head: &Parts, error: Error) -> Self {
        match error {
            error if !FORTHCOMING.contains(&head.uri.path()) => error.into(),
            Error::Unauthenticated => Self::coded(
                StatusCode::UNAUTHORIZED,
                "receipt_connect_runtime_authentication_required",
                "Counterfoil could not authenticate this task. Its token must be renewed.",
            ),
            Error::OutOfScope => Self::coded(
                StatusCode::FORBIDDEN,
                "receipt_connect_execution_scope_missing",
                "This task's token may not use connections. Reconnecting will not help.",
            ),
            error => error.into(),
        }
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.body[key] = value.into();
        self
    }

    fn coded(status: StatusCode, code: &str, sentence: impl ToString) -> Self {
        Self::new(status, sentence).with("code", code)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let failed =
            |code| Self::new(StatusCode::BAD_GATEWAY, code).with("detail", error.to_string());
        match &error {
            Error::Unauthenticated | Error::OutOfScope => {
                Self::new(StatusCode::UNAUTHORIZED, "unauthorized")
            }
            Error::NotMember => Self::new(StatusCode::FORBIDDEN, "workspace_membership_required"),
            Error::Provider(_) => failed("integration_request_failed"),
            Error::Undeleted(_) => failed("integration_connection_delete_failed"),
            Error::Reconnect(_) => {
                Self::coded(StatusCode::CONFLICT, "receipt_connect_reauthorization_required", error)
                    .with("reconnectRequired", true)
            }
            Error::Limited { seconds, .. } => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, &error).with("retryAfter", *seconds)
            }
            Error::Store(_) => {
                tracing::error!("{error}");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "receipt_connect_storage_unavailable")
            }
            _ => {
                let problem = crate::problem::Problem::from(error);
                Self::new(problem.status, problem.message)
            }
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        respond(self.status, self.body)
    }
}

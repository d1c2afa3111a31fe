//! The routes of `/connect` that are no administration: calls, links and Nango's notices.

mod link;
mod request;

use std::sync::Arc;

use api::calls::CallConnection;
use api::{Affirmed, Answer as _, Description, Operation as _, Wire};
use axum::extract::{Request, State};
use axum::response::{IntoResponse as _, Response};
use http::StatusCode;
use model::Error;
use serde_json::json;

use crate::body::Json;
use crate::credentials::client_name;
use crate::erased::erased;
use crate::operations::respond;
use crate::problem::refusal;
use crate::table::Table;
use crate::{Server, endpoint};

pub use link::pages;
pub use request::{ConnectRefusal, read_object};

pub fn routes() -> Table {
    let mut table = Table::default()
        .add("POST /connect/mcp", "MCP, with opaque tool names", endpoint::connect)
        .noting(|route| route.add_needs(CallConnection::NEEDS))
        .add("POST /connect/nango/webhook", "Take Nango's signed notice of a change", webhook)
        .noting(Description::open_to_all);
    table.add_operation::<CallConnection>(erased(call));
    table
}

/// A request that cannot be read takes the path of a call too, for the sake of its receipt.
async fn call(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<Response, ConnectRefusal> {
    let (head, body) = request.into_parts();
    let refuse = |error| ConnectRefusal::at(CallConnection::PATH, error);
    let claim = server.claim(&head).await.map_err(refuse)?;
    let (asked, unreadable) = match read_object(&server, body).await {
        Ok(body) => (CallConnection::read(Wire { body, ..Wire::default() }), None),
        Err(refusal) => {
            (Err(refusal.body["error"].as_str().unwrap_or_default().into()), Some(refusal))
        }
    };
    let asked = asked.map(|operation| operation.request);
    match server.administration.call_connection(claim, asked, client_name(None, &head)).await {
        Ok(called) => Ok(respond(Affirmed::from(called).into_http())),
        Err(Error::Invalid(_)) if let Some(refusal) = unreadable => Err(refusal),
        Err(error) => Err(refuse(error)),
    }
}

async fn webhook(State(server): State<Arc<Server>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let signature = head.headers.get("x-nango-hmac-sha256").and_then(|value| value.to_str().ok());
    let body = server.read(body).await.unwrap_or_default();
    match server.administration.nango_hook(signature.unwrap_or_default(), &body).await {
        Some(Ok(None)) => Json(json!({ "ok": true })).into_response(),
        Some(Ok(Some(why))) => {
            Json(json!({ "ok": true, "ignored": true, "reason": why })).into_response()
        }
        Some(Err(error)) => ConnectRefusal::from(error).into_response(),
        None => refusal(StatusCode::UNAUTHORIZED, "invalid Nango webhook signature", None),
    }
}

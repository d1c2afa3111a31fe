//! The routes of `/connect` that are no administration: calls, links and Nango's notices.

mod link;
mod request;

use std::sync::Arc;

use api::calls::CallConnection;
use api::{Affirmed, Answer as _, Description, Operation as _, Wire};
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use connectors::oauth::{client_document_beside, client_metadata};
use http::StatusCode;
pub use link::pages;
use model::{Error, Via};
pub use request::{ConnectRefusal, read_object};
use runtime::Task;
use serde_json::{Value, json};

use crate::body::Json;
use crate::credentials::client_name;
use crate::erased::erased;
use crate::operations::respond;
use crate::people::Visitor;
use crate::table::Table;
use crate::{Server, endpoint};

pub fn routes() -> Table {
    let mut table = Table::default()
        .add("POST /connect/mcp", "MCP, with opaque tool names", endpoint::connect)
        .noting(|route| route.add_needs(CallConnection::NEEDS))
        .add("POST /connect/nango/webhook", "Take Nango's signed notice of a change", webhook)
        .noting(Description::open_to_all)
        .add("GET /connect/oauth/client.json", "Describe the gateway as an OAuth client", describe)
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
    let claim = server.claim(&head, Via::ConnectCall).await.map_err(refuse)?;
    let (asked, unreadable) = match read_object(&server, body).await {
        Ok(body) => (CallConnection::read(Wire { body, ..Wire::default() }), None),
        Err(refusal) => (Err(refusal.body.error.clone()), Some(refusal)),
    };
    let asked = asked.map(|operation| operation.request);
    let task = Task::of_request(&head.headers, &Default::default(), &server.gateway.node.vault);
    match server.administration.call_connection(claim, asked, client_name(None, &head), task).await
    {
        Ok(called) => Ok(respond(Affirmed::from(called).into_http())),
        Err(Error::Invalid(_)) if let Some(refusal) = unreadable => Err(refusal),
        Err(error) => Err(refuse(error)),
    }
}

async fn webhook(visitor: Visitor, body: Body) -> Result<Json<Value>, ConnectRefusal> {
    let signature = visitor.header("x-nango-hmac-sha256");
    let body = visitor.server.read(body).await.unwrap_or_default();
    let taken = visitor.server.administration.nango_hook(signature, &body).await;
    let forged =
        || ConnectRefusal::new(StatusCode::UNAUTHORIZED, "invalid Nango webhook signature");
    Ok(Json(match taken.ok_or_else(forged)?? {
        None => json!({ "ok": true }),
        Some(why) => json!({ "ok": true, "ignored": true, "reason": why }),
    }))
}

async fn describe(visitor: Visitor) -> Json<Value> {
    let redirect = visitor.at("connect/oauth/callback");
    let mut metadata = client_metadata(&redirect);
    metadata["client_id"] = client_document_beside(&redirect).as_str().into();
    Json(metadata)
}

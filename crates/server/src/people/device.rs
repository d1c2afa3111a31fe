//! Device login: what the terminal posts, and the page on which its person confirms it.

use std::net::SocketAddr;

use askama::Template;
use axum::body::Body;
use axum::extract::ConnectInfo;
use axum::response::{IntoResponse, Response};
use gateway::Error;
use gateway::people::{Person, Poll};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::visitor::{Visitor, check_form};
use crate::body::{Json, Query, json_text};
use crate::page::{Trouble, show};
use crate::problem::Problem;
use crate::table::Table;

pub const DEVICE_PATH: &str = "api/receipt-connect/cli-login";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum DeviceRequest {
    Start { workspace: Option<String> },
    Poll { device_code: String },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filled {
    user_code: String,
    form_token: String,
    allow: bool,
}

#[derive(Template)]
#[template(path = "people.html")]
enum Page {
    #[template(block = "device")]
    Ask { person: Person, code: String, address: String, workspace: String },
    #[template(block = "device_answered")]
    Answered { is_allowed: bool },
}

pub fn routes() -> Table {
    Table::default()
        .add(&format!("POST /{DEVICE_PATH}"), "Start a device login, or ask how it went", ask)
        .taking::<DeviceRequest>()
        .noting("security", json!([]))
        .add(&format!("GET /{DEVICE_PATH}"), "The page that shows a device's code", confirm)
        .querying(&["user_code"])
        .add(&format!("POST /{DEVICE_PATH}/answer"), "The form of that page", answer)
}

async fn ask(
    visitor: Visitor,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    Json(request): Json<DeviceRequest>,
) -> Result<Response, Problem> {
    let server = &visitor.server;
    let refused = |error| json_text(StatusCode::BAD_REQUEST, json!({ "error": error }).to_string());
    let workspace = match request {
        DeviceRequest::Start { workspace } => workspace,
        DeviceRequest::Poll { device_code } => {
            return Ok(match server.gateway.poll_device(&device_code).await? {
                Poll::Granted(login) => Json(login).into_response(),
                Poll::Pending => refused("authorization_pending"),
                Poll::Expired => refused("expired_token"),
                Poll::Denied => refused("access_denied"),
            });
        }
    };
    let address = server.gate.client_address(peer.ip(), &visitor.headers);
    let codes = match server.gateway.start_device(address, workspace).await {
        Err(Error::Limited { seconds, .. }) => {
            let body = json!({ "error": "rate_limited", "retryAfter": seconds });
            return Ok(json_text(StatusCode::TOO_MANY_REQUESTS, body.to_string()));
        }
        codes => codes?,
    };
    let mut body = json!(codes);
    body["verificationUrl"] =
        json!(visitor.at(&format!("{DEVICE_PATH}?user_code={}", codes.user_code)));
    Ok(Json(body).into_response())
}

async fn confirm(visitor: Visitor, Query(filled): Query<Filled>) -> Result<Response, Trouble> {
    if filled.user_code.is_empty() {
        let body = json!({ "error": "user_code is required" });
        return Ok(json_text(StatusCode::BAD_REQUEST, body.to_string()));
    }
    let Some(person) = visitor.person().await? else { return Ok(visitor.ask_to_sign_in()) };
    let (device, workspace) = visitor.server.gateway.device(&person, &filled.user_code).await?;
    let (code, address) = (filled.user_code, device.address.to_string());
    Ok(show(StatusCode::OK, Page::Ask { person, code, address, workspace: workspace.name }))
}

async fn answer(visitor: Visitor, body: Body) -> Result<Response, Trouble> {
    let Filled { user_code, form_token, allow } = visitor.server.form(body).await?;
    let signed_out = || Error::Forbidden("you are no longer signed in; open the link again".into());
    let person = visitor.person().await?.ok_or_else(signed_out)?;
    check_form(&person, &form_token)?;
    visitor.server.gateway.answer_device(&person, &user_code, allow).await?;
    Ok(show(StatusCode::OK, Page::Answered { is_allowed: allow }))
}

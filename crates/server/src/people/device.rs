//! Device login: what the terminal posts, and the page on which its person confirms it.

use std::net::SocketAddr;

use api::Description;
use api::login::{DEVICE_PATH, DeviceRequest};
use askama::Template;
use axum::body::Body;
use axum::extract::ConnectInfo;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use identity::{Person, Poll};
use model::Error;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::visitor::{Visitor, check_form};
use crate::body::{Json, Query, json_text};
use crate::page::{Trouble, show};
use crate::problem::Problem;
use crate::table::Table;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Shown {
    user_code: String,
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
enum DevicePage {
    #[template(block = "device")]
    Ask { person: Person, code: String, address: String, workspace: String },
    #[template(block = "device_answered")]
    Answered { is_allowed: bool },
}

pub fn routes() -> Table {
    let as_page = |route: &mut Description| route.answers_with(StatusCode::OK, "text/html");
    Table::default()
        .add(&format!("POST /{DEVICE_PATH}"), "Start a device login, or ask how it went", ask)
        .noting(Description::add_body::<DeviceRequest>)
        .noting(Description::open_to_all)
        .add(&format!("GET /{DEVICE_PATH}"), "The page that shows a device's code", confirm)
        .noting(Description::add_query::<Shown>)
        .noting(as_page)
        .add(&format!("POST /{DEVICE_PATH}/answer"), "The form of that page", answer)
        .noting(as_page)
}

fn refused(error: &str) -> Response {
    json_text(StatusCode::BAD_REQUEST, json!({ "error": error }).to_string())
}

async fn ask(
    visitor: Visitor,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    body: Body,
) -> Result<Response, Problem> {
    let request = serde_json::from_slice(&visitor.server.read(body).await?);
    let workspace = match request.map_err(Problem::invalid)? {
        DeviceRequest::Start { workspace } => workspace,
        DeviceRequest::Poll { device_code } => {
            return Ok(match visitor.people().poll_device(&device_code).await? {
                Poll::Granted(login) => Json(login).into_response(),
                Poll::Pending => refused("authorization_pending"),
                Poll::Expired => refused("expired_token"),
                Poll::Denied => refused("access_denied"),
                Poll::NoWorkspace => {
                    let detail =
                        "you have no workspace of that name; leave out --workspace for your first";
                    let body = json!({ "error": "access_denied", "detail": detail });
                    json_text(StatusCode::BAD_REQUEST, body.to_string())
                }
            });
        }
    };
    let address = visitor.server.gate.client_address(peer.ip(), &visitor.headers);
    match visitor.people().start_device(address, workspace, &visitor.origin).await {
        Err(Error::Limited { seconds, .. }) => {
            let body = json!({ "error": "rate_limited", "retryAfter": seconds });
            Ok(json_text(StatusCode::TOO_MANY_REQUESTS, body.to_string()))
        }
        codes => Ok(Json(codes?).into_response()),
    }
}

async fn confirm(visitor: Visitor, Query(shown): Query<Shown>) -> Result<Response, Trouble> {
    let code = shown.user_code;
    if code.is_empty() {
        return Ok(refused("user_code is required"));
    }
    let Some(person) = visitor.person().await? else { return Ok(visitor.ask_to_sign_in()) };
    let (device, workspace) = visitor.people().device(&person, &code).await?;
    let address = device.address.to_string();
    Ok(show(StatusCode::OK, DevicePage::Ask { person, code, address, workspace: workspace.name }))
}

async fn answer(visitor: Visitor, body: Body) -> Result<Response, Trouble> {
    Ok(visitor.at_a_link(body, decide).await?)
}

async fn decide(
    visitor: Visitor,
    Filled { user_code, form_token, allow }: Filled,
) -> Result<Response, Trouble> {
    let signed_out = || Error::Forbidden("you are no longer signed in; open the link again".into());
    let person = visitor.person().await?.ok_or_else(signed_out)?;
    check_form(&person, &form_token)?;
    visitor.people().answer_device(&person, &user_code, allow).await?;
    Ok(show(StatusCode::OK, DevicePage::Answered { is_allowed: allow }))
}

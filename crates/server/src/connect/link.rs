//! The pages at which a person connects an account.

use std::sync::Arc;

use admin::{CredentialHolder, LinkForm, Next};
use api::Affirmed;
use api::connections::{Connected, LinkAnswers};
use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use http::StatusCode;
use http::header::ACCEPT;
use identity::Callback;
use model::Error;
use model::signals::Finding;

use super::request::ConnectRefusal;
use crate::Server;
use crate::body::{Json, Query};
use crate::erased::erased;
use crate::page::{Trouble, sentence};
use crate::people::{Visitor, form_id};
use crate::problem::Problem;

const CALLBACK: &str = "connect/oauth/callback";

#[derive(Template)]
#[template(path = "link.html")]
enum LinkPage {
    #[template(block = "ask")]
    Ask { form: LinkForm, fault: String, username: String },
    #[template(block = "connected")]
    Connected { key: String, page: String, finding: Finding },
}

pub fn pages() -> Router<Arc<Server>> {
    Router::new()
        .route("/connect/link/{secret}", get(erased(ask)).post(erased(submit)))
        .route(&format!("/{CALLBACK}"), get(erased(finish)))
}

/// The command line fills in the same form, and asks for JSON.
fn is_a_program(visitor: &Visitor) -> bool {
    visitor.header(ACCEPT).starts_with("application/json")
}

fn show(visitor: &Visitor, page: Result<LinkPage, Error>) -> Response {
    if is_a_program(visitor) {
        return match page {
            Ok(LinkPage::Ask { form, .. }) => Json(Affirmed::from(form)).into_response(),
            Ok(LinkPage::Connected { key, finding, .. }) => {
                Json(Affirmed::from(Connected { key, finding })).into_response()
            }
            Err(error) => ConnectRefusal::from(error).into_response(),
        };
    }
    page.map(|page| crate::page::show(StatusCode::OK, page)).map_err(Trouble::from).into_response()
}

fn go_on(visitor: &Visitor, next: Result<Next, Error>) -> Response {
    match next {
        Ok(Next::SignIn(url)) => Redirect::to(url.as_str()).into_response(),
        Ok(Next::Connected { key, page, finding }) => {
            show(visitor, Ok(LinkPage::Connected { key, page, finding }))
        }
        Err(error) => show(visitor, Err(error)),
    }
}

async fn ask(visitor: Visitor, Path(secret): Path<String>) -> Response {
    let form = visitor.server.administration.link_form(&secret, &visitor.session()).await;
    show(
        &visitor,
        form.map(|form| LinkPage::Ask { form, fault: String::new(), username: String::new() }),
    )
}

async fn submit(
    visitor: Visitor,
    Path(secret): Path<String>,
    body: Body,
) -> Result<Response, Problem> {
    visitor.at_a_link(body, |visitor, answers| take(visitor, secret, answers)).await
}

async fn take(visitor: Visitor, secret: String, answers: LinkAnswers) -> Response {
    let (administration, session) = (&visitor.server.administration, visitor.session());
    let username = answers.username.clone();
    match administration.submit_link(&secret, &session, answers, &visitor.at(CALLBACK)).await {
        Err(error)
            if !is_a_program(&visitor)
                && let Ok(form) = administration.link_form(&secret, &session).await =>
        {
            let Problem { status, message: fault, .. } = error.into();
            crate::page::show(status, LinkPage::Ask { form, fault, username })
        }
        next => go_on(&visitor, next),
    }
}

async fn finish(visitor: Visitor, Query(answer): Query<Callback>) -> Response {
    let (session, callback) = (visitor.session(), visitor.at(CALLBACK));
    go_on(&visitor, visitor.server.administration.finish_sign_in(answer, &session, &callback).await)
}

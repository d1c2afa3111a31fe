//! The pages on which a person joins, signs in, and lets a client use their tools.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use http::{Method, StatusCode};
use identity::{
    Authorization, Callback, Choice, OAuthError, Person, Proof, invitation_path, pass_path,
    reset_path,
};
use model::WorkspaceId;
use serde::Deserialize;

use super::visitor::{SIGN_IN, Visitor, check_form};
use crate::Server;
use crate::body::Query;
use crate::erased::erased;
use crate::page::{Trouble, sentence, show};
use crate::problem::Problem;

/// Ties the provider's answer to the browser that asked for it.
const ERRAND: &str = "counterfoil_errand";
const CALLBACK: &str = "auth/oidc/callback";
/// It is stored for a stranger while they are away at the provider.
const NEXT_BYTES_MAX: usize = 8 << 10;

type Answer = Result<Response, Trouble>;

#[derive(Template)]
#[template(path = "people.html")]
enum BrowserPage {
    #[template(block = "sign_in")]
    SignIn { filled: Filled, fault: String, is_local: bool, has_provider: bool },
    #[template(block = "join")]
    Join { email: String, is_fixed: bool, fault: String },
    #[template(block = "reset")]
    Reset { email: String, fault: String },
    #[template(block = "consent")]
    Consent { person: Person, asked: Box<Authorization>, workspaces: Vec<(WorkspaceId, String)> },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filled {
    email: String,
    password: String,
    code: String,
    /// Where the person was going.
    next: String,
    form_token: String,
}

impl Filled {
    fn proof(&self) -> Proof {
        Proof { password: self.password.clone(), code: self.code.clone() }
    }
}

pub fn pages() -> Router<Arc<Server>> {
    let invitation = invitation_path("{secret}");
    Router::new()
        .route(&format!("/{SIGN_IN}"), get(erased(greet)).post(erased(sign_in)))
        .route("/auth/oidc", post(erased(leave_for_provider)))
        .route(&format!("/{CALLBACK}"), get(erased(back_from_provider)))
        .route("/auth/sign-out", post(erased(sign_out)))
        .route(&format!("/{invitation}"), get(erased(invited)).post(erased(join)))
        .route(&format!("/{}", pass_path("{secret}")), get(erased(show_pass)))
        .route(
            &format!("/{}", reset_path("{secret}")),
            get(erased(offer_reset)).post(erased(reset)),
        )
        .route("/oauth/authorize", get(erased(authorize)).post(erased(authorize)))
}

fn sign_in_page(visitor: &Visitor, filled: Filled, fault: String) -> BrowserPage {
    let ways = &visitor.people().sign_in;
    BrowserPage::SignIn { filled, fault, is_local: ways.local, has_provider: ways.oidc.is_some() }
}

async fn greet(visitor: Visitor, Query(filled): Query<Filled>) -> Answer {
    Ok(match visitor.person().await? {
        Some(_) => visitor.admit(&visitor.session(), &filled.next),
        None => show(StatusCode::OK, sign_in_page(&visitor, filled, String::new())),
    })
}

async fn sign_in(visitor: Visitor, body: Body) -> Answer {
    let filled: Filled = visitor.form(body).await?;
    let session = visitor.people().sign_in(&filled.email, filled.proof()).await;
    Ok(match session.map_err(Problem::from) {
        Ok(session) => visitor.admit(&session, &filled.next),
        Err(problem) => show(problem.status, sign_in_page(&visitor, filled, problem.message)),
    })
}

async fn leave_for_provider(visitor: Visitor, body: Body) -> Answer {
    let Filled { next, .. } = visitor.form(body).await?;
    if next.len() > NEXT_BYTES_MAX {
        return Err(Problem::invalid("the client's request is too long").into());
    }
    let (url, state) = visitor.people().send_to_provider(next, &visitor.at(CALLBACK)).await?;
    Ok((visitor.set_cookie(ERRAND, &state), Redirect::to(url.as_str())).into_response())
}

async fn back_from_provider(visitor: Visitor, Query(answer): Query<Callback>) -> Answer {
    let (state, callback) = (visitor.cookie(ERRAND), visitor.at(CALLBACK));
    let (session, next) = visitor.people().back_from_provider(answer, &state, &callback).await?;
    Ok(visitor.admit(&session, &next))
}

async fn show_pass(visitor: Visitor, Path(secret): Path<String>) -> Answer {
    Ok(visitor.admit(&visitor.people().honour_pass(&secret).await?, ""))
}

async fn sign_out(visitor: Visitor, body: Body) -> Answer {
    let Filled { form_token, .. } = visitor.form(body).await?;
    if let Some(person) = visitor.person().await? {
        check_form(&person, &form_token)?;
        visitor.people().sign_out(&visitor.session()).await?;
    }
    Ok(visitor.admit("", SIGN_IN))
}

async fn invited(visitor: Visitor, Path(secret): Path<String>) -> Answer {
    let email = visitor.people().invited_address(&secret).await?;
    let page = BrowserPage::Join { is_fixed: !email.is_empty(), email, fault: String::new() };
    Ok(show(StatusCode::OK, page))
}

async fn join(visitor: Visitor, Path(secret): Path<String>, body: Body) -> Answer {
    Ok(visitor.at_a_link(body, |visitor, filled| make_account(visitor, secret, filled)).await?)
}

async fn make_account(visitor: Visitor, secret: String, filled: Filled) -> Answer {
    let (people, Filled { email, password, .. }) = (visitor.people(), filled);
    let is_fixed = !people.invited_address(&secret).await?.is_empty();
    Ok(match people.accept(&secret, &email, password).await.map_err(Problem::from) {
        Ok(session) => visitor.admit(&session, ""),
        Err(problem) => {
            show(problem.status, BrowserPage::Join { email, is_fixed, fault: problem.message })
        }
    })
}

async fn offer_reset(visitor: Visitor, Path(secret): Path<String>) -> Answer {
    let email = visitor.people().account_to_reset(&secret).await?.email;
    Ok(show(StatusCode::OK, BrowserPage::Reset { email, fault: String::new() }))
}

async fn reset(visitor: Visitor, Path(secret): Path<String>, body: Body) -> Answer {
    Ok(visitor.at_a_link(body, |visitor, filled| set_password(visitor, secret, filled)).await?)
}

async fn set_password(visitor: Visitor, secret: String, filled: Filled) -> Answer {
    let people = visitor.people();
    let problem = match people.reset(&secret, filled.proof()).await {
        Ok(session) => return Ok(visitor.admit(&session, "")),
        Err(error) => Problem::from(error),
    };
    let email = people.account_to_reset(&secret).await?.email;
    Ok(show(problem.status, BrowserPage::Reset { email, fault: problem.message }))
}

impl From<OAuthError> for Problem {
    fn from(error: OAuthError) -> Self {
        match error {
            OAuthError::Refused(code, why) => Self::new(StatusCode::BAD_REQUEST, code, why),
            OAuthError::Failed(error) => error.into(),
        }
    }
}

/// Signing in comes first, so that no stranger can have the gateway fetch a client's document.
async fn authorize(visitor: Visitor, method: Method, body: Body) -> Answer {
    let (people, query) = (visitor.people(), visitor.uri.query().unwrap_or_default());
    let request = serde_urlencoded::from_str(query).map_err(Problem::invalid)?;
    let Some(person) = visitor.person().await? else { return Ok(visitor.ask_to_sign_in()) };
    let asked = people.authorization(request, visitor.origin.clone()).await?;
    if let Some(back) = asked.objection()? {
        return Ok(Redirect::to(back.as_str()).into_response());
    }
    if method != Method::POST {
        let workspaces = people.workspaces_of(&person.id).await?.into_iter();
        let workspaces = workspaces.map(|row| (row.id, row.name)).collect();
        let page = BrowserPage::Consent { person, asked: asked.into(), workspaces };
        return Ok(show(StatusCode::OK, page));
    }
    let body = visitor.server.read(body).await?;
    let filled: Filled = serde_urlencoded::from_bytes(&body).map_err(Problem::invalid)?;
    check_form(&person, &filled.form_token)?;
    let choice: Choice = serde_urlencoded::from_bytes(&body).map_err(Problem::invalid)?;
    let people = people.clone();
    let work = async move {
        let back = people.decide(&person, &asked, choice).await.map_err(Trouble::from);
        back.map(|back| Redirect::to(back.as_str())).into_response()
    };
    Ok(visitor.once(&body, work).await)
}

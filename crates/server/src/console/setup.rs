//! A person's own page: setting up their clients, their linked accounts and their password.

use api::credentials::{ListPersonalAccounts, PersonalAccount, Unlink};
use api::login::client_lines;
use api::tokens::{ListOwnTokens, RevokeToken, TokenInfo};
use askama::Template;
use axum::response::Response;
use url::Url;

use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/setup.html")]
struct SetupPage<'a> {
    v: &'a Visit,
    endpoint: Url,
    accounts: Vec<PersonalAccount>,
    tokens: Vec<TokenInfo>,
}

pub async fn show(v: Visit) -> Shown {
    let accounts = v.ask(ListPersonalAccounts {}).await?;
    let tokens = v.ask(ListOwnTokens {}).await?;
    Ok(Screen::new("Set-up", SetupPage { v: &v, endpoint: v.visitor.at("mcp"), accounts, tokens }))
}

pub async fn change(v: Visit) -> Acted {
    if let Some(id) = v.form.given("revoke") {
        v.ask(RevokeToken { name: id }).await?;
        return Ok(Done::Stay("It is signed out.".into()));
    }
    if let Some(key) = v.form.given("unlink") {
        v.ask(Unlink { connection: key.clone() }).await?;
        return Ok(Done::Stay(format!("Your account at {key} is unlinked.")));
    }
    let (old, new) = (v.form.proof("old"), v.form.get("new").into());
    let session = v.visitor.people().change_password(&v.person, old, new).await?;
    let again = v.visitor.admit(&session, v.visitor.here());
    let notice = "Your password is changed, and all your clients are signed out.";
    Ok(Done::Leave(v.announce(notice, again)))
}

pub async fn link(v: Visit) -> Response {
    match v.requester.begin_personal(&v.path.id, &v.path.principal).await {
        Ok(secret) => v.visitor.redirect(&format!("connect/link/{secret}")),
        Err(error) => v.frame(Err(error.into()), None),
    }
}

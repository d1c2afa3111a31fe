//! Tokens, authorized clients and workspaces.

use askama::Template;
use gateway::admin::{Issued, NewToken, Purpose, TokenInfo};
use gateway::connect::{Contributor, Inspector, Naming};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;

use super::frame::Secret;
use super::members::Role;
use super::visit::typed;
use super::{Acted, Done, Screen, Shown, Visit, words};
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "console/tokens.html")]
struct Tokens<'a> {
    v: &'a Visit,
    services: Vec<TokenInfo>,
    personal: Vec<TokenInfo>,
    roles: Vec<Role>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Workspace {
    id: String,
    name: String,
    role: String,
    is_default: bool,
}

#[derive(Template)]
#[template(path = "console/workspaces.html")]
struct Workspaces<'a> {
    v: &'a Visit,
    workspaces: Vec<Workspace>,
}

/// What a person's token is held by.
pub fn holder(token: &TokenInfo) -> &str {
    match &token.purpose {
        Purpose::Consent { client } => client,
        Purpose::Browser => "A browser",
        Purpose::Service { .. } => &token.name,
        _ => "The command line",
    }
}

pub async fn tokens(v: Visit) -> Shown {
    let (services, personal) =
        v.session.tokens()?.into_iter().partition(|one| one.purpose.is_service());
    Ok(Screen::new("Tokens", Tokens { v: &v, services, personal, roles: v.roles()? }))
}

pub async fn change_tokens(v: Visit) -> Acted {
    if let Some(id) = v.form.given("revoke") {
        v.session.revoke_token(&id).await?;
        return Ok(Done::Stay("It is revoked.".into()));
    }
    let attribute = |line: &String| {
        let (key, value) = line
            .split_once('=')
            .ok_or_else(|| Problem::invalid("write an attribute as in region=north"))?;
        Ok::<_, Problem>((key.trim().into(), value.trim().into()))
    };
    let days = v.form.get("days").parse::<u16>().ok();
    let new = NewToken {
        name: v.form.given("name").unwrap_or_default(),
        roles: v.form.all("role"),
        allow: typed(&json!(v.form.lines("allow")))?,
        attributes: v.form.lines("attributes").iter().map(attribute).collect::<Result<_, _>>()?,
        write: v.form.has("write", "true"),
        expires_at: days
            .map(|days| Timestamp::now() + SignedDuration::from_hours(24) * days.into()),
        search: v.form.has("search", "true"),
        ..NewToken::default()
    };
    let Issued { token, info, reach } = v.session.create_token(new).await?;
    let advice = format!(
        "It is shown only this once. Send it as “Authorization: Bearer …” to {}. \
         Tools that it sees: {}. {}",
        v.visitor.at("mcp"),
        reach.tools,
        match info.parent {
            Some(_) => "It ends with this session, as you are not an owner or admin.",
            None => "",
        }
    );
    let page = Secret {
        heading: format!("The token of {}", info.name),
        advice,
        secret: &token,
        back: "tokens",
    };
    Ok(Done::Show(Screen::new("New token", page)))
}

pub async fn workspaces(v: Visit) -> Shown {
    let workspaces = typed(&v.cleared::<Inspector>()?.workspaces().await?["workspaces"])?;
    Ok(Screen::new("Workspaces", Workspaces { v: &v, workspaces }))
}

pub async fn change_workspaces(v: Visit) -> Acted {
    let (contributor, id) = (v.cleared::<Contributor>()?, v.form.get("workspace"));
    let naming = Naming { name: v.form.get("name").into() };
    match v.form.get("do") {
        "delete" => contributor.delete_workspace(id).await?,
        "rename" => contributor.rename_workspace(id, naming).await?,
        _ => contributor.create_workspace(naming).await?,
    };
    Ok(Done::Stay("Saved.".into()))
}

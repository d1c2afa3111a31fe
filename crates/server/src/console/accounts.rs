//! Tokens, authorized clients and workspaces.

use api::status::{ListRoles, RoleInfo};
use api::tokens::{CreateToken, Issued, ListTokens, NewToken, RevokeToken, TokenInfo};
use api::workspaces::{
    CreateWorkspace, DeleteWorkspace, ListWorkspaces, Naming, RenameWorkspace, WorkspaceInfo,
};
use askama::Template;
use jiff::{SignedDuration, Timestamp};
use model::Purpose;

use super::frame::Secret;
use super::{Acted, Done, Screen, Shown, Visit, words};
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "console/tokens.html")]
struct TokensPage<'a> {
    v: &'a Visit,
    services: Vec<TokenInfo>,
    personal: Vec<TokenInfo>,
    roles: Vec<RoleInfo>,
}

#[derive(Template)]
#[template(path = "console/workspaces.html")]
struct WorkspacesPage<'a> {
    v: &'a Visit,
    workspaces: Vec<WorkspaceInfo>,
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
    let (services, personal) = v
        .ask(ListTokens {})
        .await?
        .into_iter()
        .partition(|one| one.purpose.is_service() || one.purpose.subject().is_some());
    let roles = v.ask(ListRoles {}).await?;
    Ok(Screen::new("Tokens", TokensPage { v: &v, services, personal, roles }))
}

pub async fn change_tokens(v: Visit) -> Acted {
    if let Some(id) = v.form.given("revoke") {
        v.ask(RevokeToken { name: id }).await?;
        return Ok(Done::Stay("It is revoked.".into()));
    }
    let entry = |line: &String| line.parse().map_err(Problem::invalid);
    let attribute = |line: &String| match line.split_once('=') {
        Some((key, value)) => Ok((key.trim().into(), value.trim().into())),
        None => Err(Problem::invalid("write an attribute as in region=north")),
    };
    let days = v.form.get("days").parse::<u16>().ok();
    let new = NewToken {
        name: v.form.given("name").unwrap_or_default(),
        roles: v.form.all("role"),
        allow: v.form.lines("allow").iter().map(entry).collect::<Result<_, _>>()?,
        attributes: v.form.lines("attributes").iter().map(attribute).collect::<Result<_, _>>()?,
        write: v.form.has("write", "true"),
        expires_at: days
            .map(|days| Timestamp::now() + SignedDuration::from_hours(24) * days.into()),
        search: v.form.has("search", "true"),
        ..NewToken::default()
    };
    let Issued { token, info, reach } = v.ask(CreateToken { new }).await?;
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
    let heading = format!("The token of {}", info.name);
    let page = Secret { heading, advice, secret: &token, back: "tokens" };
    Ok(Done::Show(Screen::new("New token", page)))
}

pub async fn workspaces(v: Visit) -> Shown {
    let workspaces = v.ask(ListWorkspaces {}).await?.answer.workspaces;
    Ok(Screen::new("Workspaces", WorkspacesPage { v: &v, workspaces }))
}

pub async fn change_workspaces(v: Visit) -> Acted {
    let id = v.form.get("workspace").into();
    let naming = Naming { name: v.form.get("name").into() };
    match v.form.get("do") {
        "delete" => drop(v.ask(DeleteWorkspace { id }).await?),
        "rename" => drop(v.ask(RenameWorkspace { id, naming }).await?),
        _ => drop(v.ask(CreateWorkspace { naming }).await?),
    }
    Ok(Done::Stay("Saved.".into()))
}

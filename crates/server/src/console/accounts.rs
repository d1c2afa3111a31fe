//! Service accounts, and the clients that people have authorized.

use api::status::{ListRoles, RoleInfo};
use api::tokens::{CreateToken, Issued, ListTokens, NewToken, RevokeToken, TokenInfo};
use api::tools::Explain;
use askama::Template;
use jiff::{SignedDuration, Timestamp};
use model::{Error, OPERATOR, Purpose};
use runtime::Session;

use super::cell::{Cell, badge, button, code, plain, quiet, time, time_or};
use super::frame::Secret;
use super::{Acted, Done, Screen, Shown, Table, Visit, words};
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "console/tokens.html")]
struct TokensPage<'a> {
    v: &'a Visit,
    services: Table<'a>,
    clients: Table<'a>,
    /// Those that the visitor can hand out.
    roles: Vec<RoleInfo>,
}

/// What a person's token is held by.
fn holder(token: &TokenInfo) -> &str {
    match &token.purpose {
        Purpose::Consent { client } => client,
        Purpose::Browser => "A browser",
        Purpose::Service { .. } => &token.name,
        _ => "The command line",
    }
}

pub const CLIENT_TITLES: [&str; 5] = ["Held by", "May", "Since", "Last used", "Until"];

pub fn client_cells(v: &Visit, token: &TokenInfo) -> [Cell; 5] {
    let is_this = [&v.session().identity.token.id, &v.person.token].contains(&&token.id);
    let may = match token {
        _ if token.purpose.is_in_person() => "All they can",
        TokenInfo { can_write: true, .. } => "Read and write",
        _ => "Read",
    };
    [
        plain(holder(token)) + badge("", "this one").only_if(is_this),
        plain(may),
        time(token.created_at),
        time_or(token.last_used_at, words::DASH),
        time_or(token.expires_at, "No end"),
    ]
}

/// Only one who holds all that a token's holder does can revoke it.
fn revoke(v: &Visit, token: &TokenInfo) -> Cell {
    let Session { snapshot, identity, .. } = v.session();
    let held = snapshot.catalog.roles.of_names(&token.roles);
    let holds_all =
        [&held, &token.grants].iter().all(|acl| identity.authority.lacks(acl.entries()).is_none());
    let is_in_reach = token.purpose != Purpose::Browser
        || admin::may_sign_out(v.session(), &token.name, &v.visitor.server.gateway);
    button("Revoke", [("revoke", &token.id)])
        .only_if(holds_all && is_in_reach || token.name == v.person.email)
}

fn service_row(v: &Visit, token: &TokenInfo) -> [Cell; 6] {
    let tools = v.may::<Explain>().then(|| format!("tools?as={}", words::encoded(&token.name)));
    let keeper = token.keeper.as_ref().filter(|_| token.keeper != token.maker);
    [
        plain(&token.name).to(tools) + token.purpose.subject().map(quiet).into(),
        token
            .roles
            .iter()
            .map(|role| badge("", role))
            .chain(token.grants.entries().iter().map(code))
            .collect(),
        token
            .maker
            .iter()
            .map(plain)
            .chain(keeper.map(|name| quiet(format!("kept by {name}"))))
            .collect::<Cell>()
            + time(token.created_at),
        time_or(token.last_used_at, words::DASH),
        time_or(token.expires_at, "No end"),
        revoke(v, token),
    ]
}

pub async fn show(v: Visit) -> Shown {
    let (all, mut roles) = (v.ask(ListTokens {}).await?, v.ask(ListRoles {}).await?);
    roles.retain(|role| v.session().identity.authority.lacks(role.acl.entries()).is_none());
    let (services, clients): (Vec<_>, Vec<_>) =
        all.iter().partition(|one| one.purpose.is_service() || one.purpose.subject().is_some());
    let titles = ["Name", "Holds", "Made", "Last used", "Until", ""];
    let services = v
        .list("", &titles, services.iter().map(|token| service_row(&v, token)))
        .or_say("An agent that no person signs in for needs a token. Make one below.");
    let rows = clients.iter().map(|token| {
        Vec::from_iter(
            [plain(&token.name)]
                .into_iter()
                .chain(client_cells(&v, token))
                .chain([revoke(&v, token)]),
        )
    });
    let clients =
        v.list("client", &[&["Person"][..], &CLIENT_TITLES, &[""]].concat(), rows).or_say("");
    Ok(Screen::new("Tokens", TokensPage { v: &v, services, clients, roles }))
}

/// What ends with `token`, which is among `all`.
pub fn losses<'a>(token: &TokenInfo, all: impl Iterator<Item = &'a TokenInfo>) -> Vec<String> {
    let heirs =
        all.filter(|one| one.parent.as_ref() == Some(&token.id) && one.purpose.is_service());
    let losses = [
        Some(match token.purpose {
            Purpose::Browser => "that browser is signed out of every workspace, and its \
                waiting jobs and approvals end"
                .into(),
            _ => format!(
                "{} is refused from its next call, and its waiting jobs and approvals end",
                holder(token)
            ),
        }),
        words::naming("the tokens that were made with it end too:", heirs.map(|one| &*one.name)),
        (token.name == OPERATOR).then(|| {
            "commands in the gateway's own folder stop working until it is restarted".into()
        }),
    ];
    losses.into_iter().flatten().collect()
}

pub async fn change(v: Visit) -> Acted {
    if let Some(id) = v.form.given("revoke") {
        let all = v.ask(ListTokens {}).await?;
        let token = all.iter().find(|one| *one.id == id);
        let token = token.ok_or_else(|| Error::NotFound("that token has ended already".into()))?;
        v.confirm(&format!("Revoke the token of {}", token.name), losses(token, all.iter()))?;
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

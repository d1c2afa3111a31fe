//! A person's own page: setting up their clients, their linked accounts and their password.

use api::credentials::{ListPersonalAccounts, PersonalAccount, Unlink};
use api::login::client_lines;
use api::tokens::{EndOwnClient, ListOwnClients, OwnClient};
use askama::Template;
use axum::response::Response;
use model::Purpose;
use url::Url;

use super::accounts::{CLIENT_TITLES, client_cells, losses};
use super::cell::{Cell, badge, button, plain, quiet};
use super::{Acted, Done, Screen, Shown, Table, Visit};

#[derive(Template)]
#[template(path = "console/setup.html")]
struct SetupPage<'a> {
    v: &'a Visit,
    endpoint: Url,
    accounts: Option<Table<'a>>,
    clients: Table<'a>,
}

pub fn account_state(account: &PersonalAccount) -> Cell {
    match account.is_valid {
        Some(true) => badge("ok", "Linked"),
        Some(false) => badge("failed", "No longer valid"),
        None => badge("", "Not linked"),
    }
}

pub async fn show(v: Visit) -> Shown {
    let (accounts, clients) =
        (v.ask(ListPersonalAccounts {}).await?, v.ask(ListOwnClients {}).await?);
    let rows = accounts.iter().map(|one| {
        let unlink =
            button("Unlink", [("unlink", &one.connection)]).only_if(one.is_valid.is_some());
        [
            plain(&one.label) + quiet(&one.connection),
            account_state(one),
            plain("Link").to(one.link.clone()) + unlink,
        ]
    });
    let accounts = (!accounts.is_empty())
        .then(|| v.list("account", &["Connection", "State", ""], rows).or_say(""));
    let rows = clients.iter().map(|OwnClient { workspace, token }| {
        let place = if token.purpose == Purpose::Browser { "All" } else { workspace };
        Vec::from_iter(
            client_cells(&v, token)
                .into_iter()
                .chain([plain(place), button("Revoke", [("revoke", &token.id)])]),
        )
    });
    let clients = v.list("", &[&CLIENT_TITLES[..], &["Workspace", ""]].concat(), rows).or_say("");
    Ok(Screen::new("Set-up", SetupPage { v: &v, endpoint: v.visitor.at("mcp"), accounts, clients }))
}

pub async fn change(v: Visit) -> Acted {
    if let Some(id) = v.form.given("revoke") {
        let all = v.ask(ListOwnClients {}).await?;
        let all = all.iter().map(|client| &client.token);
        let ended = all.clone().find(|token| *token.id == id);
        v.confirm("Sign it out", ended.map(|token| losses(token, all)).unwrap_or_default())?;
        v.ask(EndOwnClient { id: id.into() }).await?;
        return Ok(Done::Stay("It is signed out.".into()));
    }
    if let Some(key) = v.form.given("unlink") {
        let loss = "its credential is erased, and your calls there fail until you link it again";
        v.confirm(&format!("Unlink your account at {key}"), [loss.into()])?;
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

//! A person's own page: setting up their clients, their linked accounts and their password.

use askama::Template;
use axum::response::Response;
use gateway::admin::TokenInfo;
use gateway::connect::{Executor, PersonalAccount};
use serde_json::json;
use url::Url;

use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/setup.html")]
struct Page<'a> {
    v: &'a Visit,
    endpoint: Url,
    accounts: Vec<PersonalAccount>,
    tokens: Vec<TokenInfo>,
}

/// For each client: its name, where the text goes, and the text. None holds a token.
pub fn client_lines(endpoint: &Url) -> [(&'static str, &'static str, String); 5] {
    let cursor = json!({ "mcpServers": { "counterfoil": { "url": endpoint } } });
    let code = json!({ "servers": { "counterfoil": { "type": "http", "url": endpoint } } });
    let codex = format!("codex mcp add counterfoil --url {endpoint}\ncodex mcp login counterfoil");
    [
        (
            "Claude Code",
            "in a terminal",
            format!("claude mcp add --transport http counterfoil {endpoint}"),
        ),
        ("Claude Desktop", "as a custom connector, under Settings", endpoint.to_string()),
        ("Cursor", "in ~/.cursor/mcp.json", cursor.to_string()),
        ("VS Code", "in .vscode/mcp.json", code.to_string()),
        ("Codex", "in a terminal", codex),
    ]
}

pub async fn show(v: Visit) -> Shown {
    let (accounts, tokens) = (v.session.personal_accounts(), v.session.own_tokens());
    Ok(Screen::new("Set-up", Page { v: &v, endpoint: v.visitor.at("mcp"), accounts, tokens }))
}

pub async fn change(v: Visit) -> Acted {
    if let Some(id) = v.form.given("revoke") {
        v.session.revoke_token(&id).await?;
        return Ok(Done::Stay("It is signed out.".into()));
    }
    if let Some(key) = v.form.given("unlink") {
        v.session.unlink(&key).await?;
        return Ok(Done::Stay(format!("Your account at {key} is unlinked.")));
    }
    let (old, new) = (v.form.get("old").into(), v.form.get("new").into());
    let session = v.visitor.server.gateway.change_password(&v.person, old, new).await?;
    let again = v.visitor.admit(&session, v.visitor.here());
    Ok(Done::Leave(
        v.announce("Your password is changed, and all your clients are signed out.", again),
    ))
}

pub async fn link(v: Visit) -> Response {
    let begin =
        async { v.cleared::<Executor>()?.begin_personal(&v.path.id, &v.path.principal).await };
    match begin.await {
        Ok(secret) => v.visitor.redirect(&format!("connect/link/{secret}")),
        Err(error) => v.frame(Err(error.into()), None),
    }
}

//! Connections: their health and policy, and adding one.

use api::connections::{
    Actions, Allowlist, AuthMode, BeginConnecting, ConnectionDetails, ConnectionSummary,
    ConnectorInfo, CredentialStatus, DeleteConnection, GetAllowlist, GetRepositories,
    ListConnections, ListConnectors, RepositoryPolicy, SaveAllowlist, SaveRepositories, Selection,
    SessionRequest,
};
use api::credentials::{ListPersonalAccounts, PersonalAccount};
use api::status::{ConnectionStatus, GetStatus, SandboxStatus};
use askama::Template;
use axum::response::{IntoResponse, Redirect};
use model::Error;
use model::signals::Health;
use serde_json::json;

use super::{Acted, Done, Screen, Shown, Visit, words};
use crate::problem::Problem;

struct ShownConnection {
    stored: ConnectionDetails,
    status: ConnectionStatus,
}

#[derive(Template)]
#[template(path = "console/connections.html")]
struct ConnectionsPage {
    connections: Vec<ShownConnection>,
    may_add: bool,
}

#[derive(Template)]
#[template(path = "console/connection.html")]
struct ConnectionPage<'a> {
    v: &'a Visit,
    connection: ShownConnection,
    may_reconnect: bool,
    may_edit: bool,
    allowlist: Allowlist,
    repositories: Option<Result<RepositoryPolicy, String>>,
    account: Option<PersonalAccount>,
}

#[derive(Template)]
#[template(path = "console/catalog.html")]
struct CatalogPage {
    offers: Vec<ConnectorInfo>,
}

#[derive(Template)]
#[template(path = "console/offer.html")]
struct Adding<'a> {
    v: &'a Visit,
    id: &'a str,
    label: String,
    needs_url: bool,
}

impl ShownConnection {
    async fn all(v: &Visit) -> Result<Vec<Self>, Problem> {
        let stored = v.ask(ListConnections {}).await?.answer.connections;
        let mut statuses = v.ask(GetStatus {}).await?.connections;
        let both = stored.into_iter().filter_map(|stored| {
            let status = statuses.extract_if(.., |status| status.key == stored.key).next()?;
            Some(Self { stored, status })
        });
        Ok(both.collect())
    }

    async fn named(v: &Visit) -> Result<Self, Problem> {
        let found = Self::all(v).await?.into_iter().find(|one| one.stored.key == v.path.id);
        Ok(found.ok_or_else(|| Error::NotFound("there is no such connection".into()))?)
    }

    /// The class of its badge, and the words on it.
    fn health(&self) -> (&str, &str) {
        match (self.stored.summary.status, self.status.health) {
            (CredentialStatus::Valid, Health::Ready) => ("ok", "Healthy"),
            (CredentialStatus::Valid, Health::Starting) => ("unknown", "Starting"),
            (CredentialStatus::Valid, Health::Down) => ("failed", "Down"),
            _ => ("failed", "Needs a credential"),
        }
    }
}

pub async fn list(v: Visit) -> Shown {
    let may_add = v.may::<BeginConnecting>();
    let connections = ShownConnection::all(&v).await?;
    Ok(Screen::new("Connections", ConnectionsPage { connections, may_add }))
}

pub async fn show(v: Visit) -> Shown {
    let (key, connection) = (&v.path.id, ShownConnection::named(&v).await?);
    let repositories = match connection.stored.has_repositories {
        true => Some(match v.ask(GetRepositories { id: key.clone() }).await {
            Ok(policy) => Ok(policy.answer),
            Err(error) => Err(Problem::from(error).message),
        }),
        false => None,
    };
    let may_manage = v.may::<BeginConnecting>();
    let may_edit = may_manage && !connection.stored.from_file;
    let is_valid = connection.stored.summary.status == CredentialStatus::Valid;
    let allowlist = v.ask(GetAllowlist { id: key.clone() }).await?.answer;
    let accounts = v.ask(ListPersonalAccounts {}).await?;
    let page = ConnectionPage {
        v: &v,
        may_reconnect: may_edit || may_manage && !is_valid,
        may_edit,
        allowlist,
        account: accounts.into_iter().find(|one| one.connection == *key),
        repositories,
        connection,
    };
    Ok(Screen::new(key, page))
}

async fn begin(v: &Visit, request: SessionRequest) -> Acted {
    let session = v.ask(BeginConnecting { request }).await?;
    if session.reconnect && !v.form.has("do", "reconnect") {
        let taken = "there is such a connection already; give this one a name";
        return Err(Error::Conflict(taken.into()).into());
    }
    Ok(Done::Leave(Redirect::to(session.connect_link.as_str()).into_response()))
}

pub async fn change(v: Visit) -> Acted {
    let id = v.path.id.clone();
    match v.form.get("do") {
        "allow" => {
            let expect = Some(v.form.get("digest").into());
            let actions = Actions { enabled_actions: json!(v.form.all("tool")), expect };
            v.ask(SaveAllowlist { id, actions }).await?;
            Ok(Done::Stay("The allowlist is saved.".into()))
        }
        "repositories" => {
            let mode = json!(v.form.get("mode"));
            let repository_ids = json!(v.form.all("repository"));
            v.ask(SaveRepositories { id, selection: Selection { mode, repository_ids } }).await?;
            Ok(Done::Stay("The repositories are saved.".into()))
        }
        "delete" => {
            v.ask(DeleteConnection { id: id.clone() }).await?;
            Ok(Done::Go("connections".into(), format!("Deleted {id}.")))
        }
        _ => {
            let ConnectionSummary { provider, name, .. } =
                ShownConnection::named(&v).await?.stored.summary;
            begin(&v, SessionRequest { provider, name: Some(name), ..SessionRequest::default() })
                .await
        }
    }
}

fn way_in(offer: &ConnectorInfo) -> &'static str {
    match offer.auth_mode {
        AuthMode::Oauth | AuthMode::McpOauth => "Sign in",
        AuthMode::Basic => "Name and password",
        AuthMode::None => "No credential",
        AuthMode::ApiKey | AuthMode::Aws => "API key",
    }
}

pub async fn catalog(v: Visit) -> Shown {
    let mut offers = v.ask(ListConnectors {}).await?.answer.connectors;
    offers.sort_by_key(|offer| offer.label.to_lowercase());
    Ok(Screen::new("Add a connection", CatalogPage { offers }))
}

pub async fn offer(v: Visit) -> Shown {
    let (label, needs_url) = match &*v.path.id {
        "mcp" => ("an MCP server".into(), true),
        "openapi" => ("a REST API".into(), false),
        id => {
            let mut offers = v.ask(ListConnectors {}).await?.answer.connectors.into_iter();
            let offer = offers.find(|offer| offer.id == id);
            let offer =
                offer.ok_or_else(|| Error::NotFound("there is no such connector".into()))?;
            (offer.label, offer.needs_url)
        }
    };
    Ok(Screen::new("Add a connection", Adding { v: &v, id: &v.path.id, label, needs_url }))
}

pub async fn add(v: Visit) -> Acted {
    let request = SessionRequest {
        provider: v.path.id.clone(),
        name: v.form.given("name"),
        personal: v.form.has("personal", "true"),
        base_url: v.form.parsed("address")?,
        openapi: v.form.given("document"),
        end_user_email: None,
        site: v.form.given("site"),
    };
    begin(&v, request).await
}

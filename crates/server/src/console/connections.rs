//! Connections: their health and policy, and adding one.

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use gateway::Error;
use gateway::admin::{ConnectionStatus, Health};
use gateway::connect::{Actions, Inspector, Manager, PersonalAccount, Selection, SessionRequest};
use serde::Deserialize;
use serde_json::json;

use super::visit::typed;
use super::{Acted, Done, Screen, Shown, Visit, words};
use crate::problem::Problem;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    key: String,
    provider: String,
    name: String,
    status: String,
    from_file: bool,
    personal: bool,
    has_repositories: bool,
}

struct Connection {
    stored: Stored,
    status: ConnectionStatus,
}

#[derive(Deserialize)]
struct Action {
    name: String,
    description: String,
    access: String,
    enabled: bool,
    withheld: Option<String>,
}

#[derive(Deserialize)]
struct Allowlist {
    digest: String,
    actions: Vec<Action>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repositories {
    mode: String,
    repository_ids: Vec<String>,
    repositories: Vec<Repository>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    id: String,
    full_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Offer {
    id: String,
    label: String,
    auth_mode: String,
    needs_url: bool,
}

#[derive(Template)]
#[template(path = "console/connections.html")]
struct List {
    connections: Vec<Connection>,
    may_add: bool,
}

#[derive(Template)]
#[template(path = "console/connection.html")]
struct One<'a> {
    v: &'a Visit,
    connection: Connection,
    may_reconnect: bool,
    may_edit: bool,
    allowlist: Allowlist,
    repositories: Option<Result<Repositories, String>>,
    account: Option<PersonalAccount>,
}

#[derive(Template)]
#[template(path = "console/catalog.html")]
struct Catalog {
    offers: Vec<Offer>,
}

#[derive(Template)]
#[template(path = "console/offer.html")]
struct Adding<'a> {
    v: &'a Visit,
    offer: Offer,
}

impl Connection {
    async fn all(v: &Visit) -> Result<Vec<Self>, Problem> {
        let stored: Vec<Stored> =
            typed(&v.cleared::<Inspector>()?.connections().await?["connections"])?;
        let mut statuses = v.session.status()?.connections;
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
        match (&*self.stored.status, self.status.health) {
            ("valid", Health::Ready) => ("ok", "Healthy"),
            ("valid", Health::Starting) => ("unknown", "Starting"),
            ("valid", Health::Down) => ("failed", "Down"),
            _ => ("failed", "Needs a credential"),
        }
    }
}

impl Offer {
    fn way_in(&self) -> &str {
        match &*self.auth_mode {
            "oauth" | "mcp_oauth" => "Sign in",
            "basic" => "Name and password",
            "none" => "No credential",
            _ => "API key",
        }
    }
}

pub async fn list(v: Visit) -> Shown {
    let may_add = v.cleared::<Manager>().is_ok();
    Ok(Screen::new("Connections", List { connections: Connection::all(&v).await?, may_add }))
}

pub async fn show(v: Visit) -> Shown {
    let (inspector, key, connection) =
        (v.cleared::<Inspector>()?, &v.path.id, Connection::named(&v).await?);
    let repositories = match connection.stored.has_repositories {
        true => Some(match inspector.repositories(key).await {
            Ok(policy) => Ok(typed(&policy)?),
            Err(error) => Err(Problem::from(error).message),
        }),
        false => None,
    };
    let may_manage = v.cleared::<Manager>().is_ok();
    let may_edit = may_manage && !connection.stored.from_file;
    let page = One {
        v: &v,
        may_reconnect: may_edit || may_manage && connection.stored.status != "valid",
        may_edit,
        allowlist: typed(&inspector.actions(key)?)?,
        account: v.session.personal_accounts().into_iter().find(|one| one.connection == *key),
        repositories,
        connection,
    };
    Ok(Screen::new(key, page))
}

async fn begin(v: &Visit, request: SessionRequest) -> Acted {
    let session = v.cleared::<Manager>()?.begin(request, &v.visitor.origin).await?;
    if session["reconnect"] == true && !v.form.has("do", "reconnect") {
        return Err(Error::Conflict(
            "there is such a connection already; give this one a name".into(),
        )
        .into());
    }
    Ok(Done::Leave(Redirect::to(&typed::<String>(&session["connectLink"])?).into_response()))
}

pub async fn change(v: Visit) -> Acted {
    let (manager, key) = (v.cleared::<Manager>()?, &v.path.id);
    match v.form.get("do") {
        "allow" => {
            let expect = Some(v.form.get("digest").into());
            manager
                .save_actions(key, Actions { enabled_actions: json!(v.form.all("tool")), expect })
                .await?;
            Ok(Done::Stay("The allowlist is saved.".into()))
        }
        "repositories" => {
            let (mode, repository_ids) =
                (json!(v.form.get("mode")), json!(v.form.all("repository")));
            manager.save_repositories(key, Selection { mode, repository_ids }).await?;
            Ok(Done::Stay("The repositories are saved.".into()))
        }
        "delete" => {
            manager.delete_connection(key).await?;
            Ok(Done::Go("connections".into(), format!("Deleted {key}.")))
        }
        _ => {
            let Stored { provider, name, .. } = Connection::named(&v).await?.stored;
            begin(&v, SessionRequest { provider, name: Some(name), ..SessionRequest::default() })
                .await
        }
    }
}

async fn offers(v: &Visit) -> Result<Vec<Offer>, Problem> {
    typed(&v.cleared::<Inspector>()?.connectors().await?["connectors"])
}

pub async fn catalog(v: Visit) -> Shown {
    let mut offers = offers(&v).await?;
    offers.sort_by_key(|offer| offer.label.to_lowercase());
    Ok(Screen::new("Add a connection", Catalog { offers }))
}

pub async fn offer(v: Visit) -> Shown {
    let own = |label: &str, needs_url| {
        Some(Offer {
            id: v.path.id.clone(),
            label: label.into(),
            auth_mode: String::new(),
            needs_url,
        })
    };
    let offer = match &*v.path.id {
        "mcp" => own("an MCP server", true),
        "openapi" => own("a REST API", false),
        id => offers(&v).await?.into_iter().find(|offer| offer.id == id),
    };
    let offer = offer.ok_or_else(|| Error::NotFound("there is no such connector".into()))?;
    Ok(Screen::new("Add a connection", Adding { v: &v, offer }))
}

pub async fn add(v: Visit) -> Acted {
    let request = SessionRequest {
        provider: v.path.id.clone(),
        name: v.form.given("name"),
        personal: v.form.has("personal", "true"),
        base_url: v.form.parsed("address")?,
        openapi: v.form.given("document"),
        end_user_email: None,
    };
    begin(&v, request).await
}

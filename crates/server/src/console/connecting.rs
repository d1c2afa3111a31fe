//! Adding a connection.

use api::connections::{AuthMode, BeginConnecting, ConnectorInfo, ListConnectors, SessionRequest};
use askama::Template;
use axum::response::{IntoResponse, Redirect};
use model::Error;

use super::{Acted, Done, Screen, Shown, Visit};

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

/// Sends them on to where the credential is given. `is_again` is whether the connection exists.
pub async fn begin(v: &Visit, request: SessionRequest, is_again: bool) -> Acted {
    let session = v.ask(BeginConnecting { request }).await?;
    if session.reconnect && !is_again {
        let taken = "there is such a connection already; give this one a name";
        return Err(Error::Conflict(taken.into()).into());
    }
    Ok(Done::Leave(Redirect::to(session.connect_link.as_str()).into_response()))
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
        moves: false,
        site: v.form.given("site"),
    };
    begin(&v, request, false).await
}

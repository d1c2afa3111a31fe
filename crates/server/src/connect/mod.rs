//! `/connect`: Receipt's routes. The type of a handler's caller is its route's scope and check.

mod link;
mod request;

use std::sync::Arc;

use axum::extract::{FromRequest as _, Request, State};
use axum::response::{IntoResponse, Response};
use gateway::connect::*;
use http::StatusCode;
use serde_json::{Value, json};

pub use link::pages;
pub use request::Refusal;
use request::{Asked, Exact, Success};

use crate::credentials::client_name;
use crate::problem::refusal;
use crate::table::Table;
use crate::{Server, endpoint};

/// `ask` is for a request without a body, and `take` for one with a JSON object.
#[rustfmt::skip]
pub fn routes() -> Table {
    Table::default()
        .add("POST /connect/mcp", "MCP, with opaque tool names", endpoint::connect)
        .noting("x-scope", json!(Executor::SCOPE))
        .ask("GET /connect/workspaces", "List the caller's workspaces",
            |it: Asked<Inspector>| async move { it.caller.workspaces().await })
        .take("POST /connect/workspaces", "Create a workspace, as an admin of the organization",
            |it: Asked<Contributor>, name| async move { it.caller.create_workspace(name).await })
        .take("PATCH /connect/workspaces/{id}", "Rename a workspace, as its admin",
            |it: Asked<Contributor>, name| async move {
                it.caller.rename_workspace(&it.ids.id, name).await
            })
        .ask("DELETE /connect/workspaces/{id}", "Delete a workspace, as its admin",
            |it: Asked<Contributor>| async move { it.caller.delete_workspace(&it.ids.id).await })
        .ask("POST /connect/workspaces/{id}/token", "Make a token for a workspace, as its member",
            |it: Asked<Inspector>| async move { it.caller.workspace_token(&it.ids.id).await })
        .ask("GET /connect/workspaces/{id}/members", "List a workspace's members, as its admin",
            |it: Asked<Inspector>| async move { it.caller.members(&it.ids.id).await })
        .take("PUT /connect/workspaces/{id}/members/{userId}", "Set a rank, as an admin there",
            |it: Asked<Contributor>, rank| async move {
                it.caller.set_member(&it.ids.id, &it.ids.user_id, rank).await
            })
        .ask("DELETE /connect/workspaces/{id}/members/{userId}", "Remove a member, as an admin",
            |it: Asked<Contributor>| async move {
                it.caller.remove_member(&it.ids.id, &it.ids.user_id, &[]).await
            })
        .ask("GET /connect/agent/connections", "List the valid managed connections",
            |it: Asked<Inspector>| async move { Ok(it.caller.usable_connections()) })
        .take("POST /connect/tools", "List one connection's enabled tools",
            |it: Asked<Executor>, selector| async move { it.caller.tools(selector) })
        .add("POST /connect/call", "Call a connection's tool, or GET a path of its provider", call)
        .cleared_by::<Executor>()
        .taking::<CallRequest>()
        .ask("GET /connect/capabilities", "Say what the valid connections offer",
            |it: Asked<Inspector>| async move { Ok(it.caller.capabilities()) })
        .ask("GET /connect/connectors", "List what can be connected",
            |it: Asked<Inspector>| async move { it.caller.connectors().await })
        .ask("GET /connect/connections", "List the connections",
            |it: Asked<Inspector>| async move { it.caller.connections().await })
        .ask("DELETE /connect/connections/{id}", "Delete a connection",
            |it: Asked<Manager>| async move { it.caller.delete_connection(&it.ids.id).await })
        .ask("GET /connect/connections/{id}/actions", "Show a connection's allowlist",
            |it: Asked<Inspector>| async move { it.caller.actions(&it.ids.id) })
        .take("PATCH /connect/connections/{id}/actions", "Save a connection's allowlist",
            |it: Asked<Manager>, names| async move {
                it.caller.save_actions(&it.ids.id, names).await
            })
        .ask("GET /connect/connections/{id}/repositories", "Show a GitHub repository policy",
            |it: Asked<Inspector>| async move { it.caller.repositories(&it.ids.id).await })
        .take("PATCH /connect/connections/{id}/repositories", "Save a GitHub repository policy",
            |it: Asked<Manager>, selection| async move {
                it.caller.save_repositories(&it.ids.id, selection).await
            })
        .ask("GET /connect/nango/health", "Say whether the credential back end answers",
            |it: Asked<Inspector>| async move { Ok(it.caller.backend_health().await) })
        .take("POST /connect/nango/sessions", "Get a link at which to connect or reconnect",
            |it: Asked<Manager>, session| async move { it.caller.begin(session, &it.origin).await })
        .add("POST /connect/nango/webhook", "Take Nango's signed notice of a change", webhook)
        .noting("security", json!([]))
        .take("POST /connect/credential/{provider}", "Hand out a credential for a command line",
            |it: Asked<Exporter>, which| async move {
                it.caller.export(&it.ids.provider, which).await.map(Exact)
            })
        .take("POST /connect/credential/github/import", "Store a GitHub token",
            |it: Asked<Contributor>, token| async move { it.caller.import_github(token).await })
        .take("POST /connect/credential/aws/import", "Store an AWS credential_process bundle",
            |it: Asked<Contributor>, bundle| async move { it.caller.import_aws(bundle).await })
}

impl Table {
    fn ask<C, S, F>(self, route: &str, summary: &str, act: fn(Asked<C>) -> F) -> Self
    where
        C: Clearance + Send + 'static,
        S: Success + 'static,
        F: Future<Output = Result<S, gateway::Error>> + Send + 'static,
    {
        let handler = move |asked| async move { Ok::<_, Refusal>(act(asked).await?.respond()) };
        self.add(route, summary, handler).cleared_by::<C>()
    }

    fn take<C, B, S, F>(self, route: &str, summary: &str, act: fn(Asked<C>, B) -> F) -> Self
    where
        C: Clearance + Send + 'static,
        B: serde::de::DeserializeOwned + schemars::JsonSchema + Send + 'static,
        S: Success + 'static,
        F: Future<Output = Result<S, gateway::Error>> + Send + 'static,
    {
        let handler = move |asked, request::Object(body)| async move {
            Ok::<_, Refusal>(act(asked, body).await?.respond())
        };
        self.add(route, summary, handler).cleared_by::<C>().taking::<B>()
    }

    fn cleared_by<C: Clearance>(self) -> Self {
        self.noting("x-scope", json!(C::SCOPE)).noting("x-needs-admin", C::NEEDS_RANK.into())
    }
}

async fn call(State(server): State<Arc<Server>>, request: Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let claim = server.claim(&head).await.map_err(|error| Refusal::at(&head, error))?;
    let (asked, unreadable) = match request::Object::from_request(Request::new(body), &server).await
    {
        Ok(request::Object(asked)) => (Ok(asked), None),
        Err(refusal) => {
            (Err(refusal.body["error"].as_str().unwrap_or_default().into()), Some(refusal))
        }
    };
    match server.gateway.call_connection(claim, asked, client_name(None, &head)).await {
        Ok(answer) => Ok(answer.respond()),
        Err(gateway::Error::Invalid(_)) if let Some(refusal) = unreadable => Err(refusal),
        Err(error) => Err(Refusal::at(&head, error)),
    }
}

async fn webhook(State(server): State<Arc<Server>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let signature = head.headers.get("x-nango-hmac-sha256").and_then(|value| value.to_str().ok());
    let body = server.read(body).await.unwrap_or_default();
    match server.gateway.nango_hook(signature.unwrap_or_default(), &body).await {
        Some(outcome) => outcome.map(Value::respond).map_err(Refusal::from).into_response(),
        None => refusal(StatusCode::UNAUTHORIZED, "invalid Nango webhook signature", None),
    }
}

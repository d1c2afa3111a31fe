//! `/api`: administration, which the command line uses.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::response::IntoResponse;

use gateway::Signal;
use gateway::admin::*;
use gateway::approvals::{Case, Verdict};
use gateway::connect::PersonalAccount;
use gateway::people::NewInvitation;
use http::header::CONTENT_TYPE;
use serde::{Deserialize, Serialize};

use crate::Server;
use crate::body::{Json, Query};
use crate::credentials::Caller;
use crate::problem::Problem;
use crate::table::Table;

type Answer<T> = Result<Json<T>, Problem>;

pub fn routes() -> Table {
    Table::default()
        .add("GET /api/status", "Show the connections, and what is withheld", status)
        .add("GET /api/signals", "Show what wants attention", signals)
        .add("GET /api/explain", "Say why a caller can or cannot use a tool", explain)
        .querying(&["tool", "caller"])
        .add("GET /api/tokens", "List the tokens", tokens)
        .add("POST /api/tokens", "Make a service account and its token", create_token)
        .taking::<NewToken>()
        .add("DELETE /api/tokens/{name}", "Revoke a token", revoke_token)
        .add("POST /api/tokens/{name}/adopt", "Take over a service account", adopt_token)
        .add("GET /api/session", "List the caller's own tokens", own_tokens)
        .add("DELETE /api/session", "Revoke the token of this request", revoke_own_token)
        .add("GET /api/accounts", "List the caller's accounts at personal connections", accounts)
        .add("DELETE /api/accounts/{connection}", "Unlink one", unlink)
        .add("GET /api/tools", "List all tools as one caller sees them", survey)
        .querying(&["caller"])
        .add("GET /api/activity", "Count the calls of the last 24h, 7d or 30d", activity)
        .querying(&["period"])
        .add("POST /api/people", "Invite a person", invite)
        .taking::<NewInvitation>()
        .add("DELETE /api/people/{email}", "Remove a person, or their invitation", remove_person)
        .querying(&["takeOver"])
        .add("GET /api/people/{email}/tokens", "List the service accounts that end with them", kept)
        .add("GET /api/reviews", "Show what waits for review", reviews)
        .add("GET /api/reviews/{connection}", "Show what waits in one connection", review)
        .add("POST /api/reviews/{connection}", "Publish reviewed tools", approve)
        .taking::<Approval>()
        .add("GET /api/approvals", "List the calls that need approval", approvals)
        .add("GET /api/approvals/{id}", "Show one", approval)
        .add("POST /api/approvals/{id}", "Approve or reject it", decide)
        .taking::<Verdict>()
        .add("GET /api/quotas", "Show how much of each quota is used", quotas)
        .add("GET /metrics", "Give the node's metrics, for Prometheus", metrics)
        .add("POST /api/config/apply", "Apply the node's own file", apply)
        .taking::<ApplyRequest>()
        .add("POST /api/rehearsals/{app}", "Call an app's tool against canned replies", rehearse)
        .taking::<serde_json::Value>()
        .add("POST /api/development", "Put an app in the installed one's place", develop)
        .taking::<serde_json::Value>()
        .add("POST /api/development/{app}/{session}", "Keep it there", keep_developing)
        .add("DELETE /api/development/{app}/{session}", "Take it away", stop_developing)
}

async fn status(Caller(session): Caller) -> Answer<Status> {
    Ok(Json(session.status()?))
}

async fn signals(Caller(session): Caller) -> Answer<Vec<Signal>> {
    Ok(Json(session.signals().await?))
}

async fn explain(Caller(session): Caller, Query(question): Query<Question>) -> Answer<Explanation> {
    Ok(Json(session.explain(&question)?))
}

async fn tokens(Caller(session): Caller) -> Answer<Vec<TokenInfo>> {
    Ok(Json(session.tokens()?))
}

async fn create_token(Caller(session): Caller, Json(new): Json<NewToken>) -> Answer<Issued> {
    Ok(Json(session.create_token(new).await?))
}

async fn revoke_token(Caller(session): Caller, Path(name): Path<String>) -> Answer<Vec<String>> {
    Ok(Json(session.revoke_token(&name).await?))
}

async fn adopt_token(Caller(session): Caller, Path(name): Path<String>) -> Answer<TokenInfo> {
    Ok(Json(session.adopt_token(&name).await?))
}

async fn own_tokens(Caller(session): Caller) -> Json<Vec<TokenInfo>> {
    Json(session.own_tokens())
}

async fn revoke_own_token(Caller(session): Caller) -> Answer<Vec<String>> {
    Ok(Json(session.revoke_own_token().await?))
}

async fn accounts(Caller(session): Caller) -> Json<Vec<PersonalAccount>> {
    Json(session.personal_accounts())
}

async fn unlink(Caller(session): Caller, Path(connection): Path<String>) -> Answer<()> {
    Ok(Json(session.unlink(&connection).await?))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Outlook {
    caller: Option<String>,
    period: Period,
}

async fn survey(Caller(session): Caller, Query(outlook): Query<Outlook>) -> Answer<Vec<Surveyed>> {
    Ok(Json(session.survey(outlook.caller.as_deref(), |_| true)?))
}

async fn activity(Caller(session): Caller, Query(outlook): Query<Outlook>) -> Answer<Activity> {
    Ok(Json(session.activity(outlook.period).await?))
}

async fn invite(
    State(server): State<Arc<Server>>,
    Caller(session): Caller,
    headers: http::HeaderMap,
    Json(new): Json<NewInvitation>,
) -> Answer<serde_json::Value> {
    let (secret, expires_at) = session.invite(new, &server.gateway.sign_in).await?;
    let link = format!("{}{}", server.gate.origin(&headers), crate::invitation_path(&secret));
    Ok(Json(serde_json::json!({ "link": link, "expiresAt": expires_at })))
}

async fn kept(Caller(session): Caller, Path(email): Path<String>) -> Answer<Vec<KeptAccount>> {
    Ok(Json(session.accounts_kept_by(&email).await?))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Removal {
    /// Names or ids of service accounts, with commas between.
    take_over: String,
}

async fn remove_person(
    Caller(session): Caller,
    Path(email): Path<String>,
    Query(removal): Query<Removal>,
) -> Answer<Vec<KeptAccount>> {
    let take_over = Vec::from_iter(removal.take_over.split_terminator(',').map(String::from));
    Ok(Json(session.remove_person(&email, &take_over).await?))
}

async fn reviews(Caller(session): Caller) -> Answer<Vec<Review>> {
    Ok(Json(session.review(None).await?))
}

async fn review(Caller(session): Caller, Path(connection): Path<String>) -> Answer<Vec<Review>> {
    Ok(Json(session.review(Some(&connection)).await?))
}

async fn approve(
    Caller(session): Caller,
    Path(connection): Path<String>,
    Json(approval): Json<Approval>,
) -> Answer<Vec<String>> {
    Ok(Json(session.approve(&connection, approval).await?))
}

async fn approvals(Caller(session): Caller) -> Answer<Vec<Case>> {
    Ok(Json(session.approvals().await?))
}

async fn approval(Caller(session): Caller, Path(id): Path<String>) -> Answer<Case> {
    Ok(Json(session.approval(&id).await?))
}

async fn decide(
    Caller(session): Caller,
    Path(id): Path<String>,
    Json(verdict): Json<Verdict>,
) -> Answer<Case> {
    Ok(Json(session.decide(&id, verdict).await?))
}

async fn quotas(Caller(session): Caller) -> Answer<Vec<QuotaStatus>> {
    Ok(Json(session.quotas().await?))
}

async fn rehearse(
    Caller(session): Caller,
    Path(app): Path<String>,
    Json(script): Json<Script>,
) -> Answer<Performance> {
    Ok(Json(session.rehearse(&app, script).await?))
}

async fn metrics(
    State(server): State<Arc<Server>>,
    Caller(session): Caller,
) -> Result<impl IntoResponse, Problem> {
    let kind = "text/plain; version=0.0.4; charset=utf-8";
    Ok(([(CONTENT_TYPE, kind)], server.gateway.metrics(&session).await?))
}

async fn develop(Caller(session): Caller, Json(development): Json<Development>) -> Answer<Written> {
    Ok(Json(session.develop(development).await?))
}

async fn keep_developing(
    Caller(session): Caller,
    Path((app, name)): Path<(String, String)>,
) -> Answer<()> {
    Ok(Json(session.keep_developing(&app, &name).await?))
}

async fn stop_developing(
    Caller(session): Caller,
    Path((app, name)): Path<(String, String)>,
) -> Answer<()> {
    Ok(Json(session.stop_developing(&app, &name).await?))
}

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ApplyRequest {
    /// Of the file that the operator is looking at.
    pub digest: String,
    pub dry_run: bool,
}

async fn apply(
    State(server): State<Arc<Server>>,
    Caller(session): Caller,
    Json(request): Json<ApplyRequest>,
) -> Answer<Plan> {
    let when = if request.dry_run { When::Never } else { When::Now };
    Ok(Json(session.apply_file(|| (server.read_file)(&request.digest), when).await?))
}

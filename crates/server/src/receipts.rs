//! `/api/receipts`.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use gateway::admin::{Filter, Receipt, Stretch};
use http::header::CONTENT_TYPE;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Server;
use crate::body::{Json, Query};
use crate::credentials::Caller;
use crate::problem::Problem;
use crate::table::Table;

/// Says how many records an export holds.
pub const RECORDS_HEADER: &str = "x-records";
const JSON_LINES: [(http::HeaderName, &str); 1] = [(CONTENT_TYPE, "application/jsonl")];

type Answer<T> = Result<Json<T>, Problem>;

pub fn routes() -> Table {
    Table::default()
        .add("GET /api/receipts", "Search the receipts", search)
        .querying(&["caller", "tool", "outcome", "since", "until", "phrase", "parent"])
        .querying(&["before", "after", "changes", "limit"])
        .add("GET /api/receipts/export", "Export the chain as JSON Lines", export)
        .querying(&["since", "until", "deleted"])
        .add("GET /api/receipts/follow", "Stream the records as they are written", follow)
        .querying(&["after"])
        .add("GET /api/receipts/head", "Give the chain's head, signed", head)
        .add("GET /api/receipts/key", "Give the key that signs the chain", key)
        .add("DELETE /api/receipts/{seq}/kept", "Erase a receipt's arguments and result", erase)
}

async fn search(Caller(session): Caller, Query(filter): Query<Filter>) -> Answer<Vec<Receipt>> {
    Ok(Json(session.receipts(&filter).await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    deleted: Option<String>,
}

async fn export(
    State(server): State<Arc<Server>>,
    Caller(session): Caller,
    Query(Wanted { since, until, deleted }): Query<Wanted>,
) -> Result<impl IntoResponse, Problem> {
    let (records, pages) = session
        .export_receipts(&server.gateway, deleted.as_deref(), Stretch { since, until })
        .await?;
    Ok((JSON_LINES, [(RECORDS_HEADER, records)], Body::from_stream(pages)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    after: Option<u64>,
}

async fn follow(
    Caller(session): Caller,
    Query(place): Query<Place>,
) -> Result<impl IntoResponse, Problem> {
    let pages = session.follow_receipts(place.after).await?;
    Ok((JSON_LINES, [("x-accel-buffering", "no")], Body::from_stream(pages)))
}

async fn head(Caller(session): Caller) -> Answer<Value> {
    Ok(Json(json!(session.signed_head().await?)))
}

async fn key(Caller(session): Caller) -> Answer<String> {
    Ok(Json(session.receipts_key()?.to_string()))
}

async fn erase(Caller(session): Caller, Path(seq): Path<u64>) -> Answer<()> {
    Ok(Json(session.erase_receipt(seq).await?))
}

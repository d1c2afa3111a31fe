//! Searching the calls, one receipt, and all of a search as CSV.

use askama::Template;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt as _, stream};
use gateway::Error;
use gateway::admin::{Filter, Receipt, Soundness, Story};
use http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

use super::{Screen, Shown, Visit, words};
use crate::page::Trouble;
use crate::problem::Problem;

const PAGE_ROWS: usize = 25;
const COLUMNS: [&str; 11] = [
    "seq",
    "time",
    "caller",
    "client",
    "tool",
    "outcome",
    "count",
    "micros",
    "cause",
    "arguments",
    "hash",
];

#[derive(Template)]
#[template(path = "console/calls.html")]
struct List<'a> {
    v: &'a Visit,
    receipts: Vec<Receipt>,
    /// Where the next page begins.
    older: Option<u64>,
}

#[derive(Template)]
#[template(path = "console/receipt.html")]
struct One {
    receipt: Receipt,
    nested: Vec<Receipt>,
    soundness: Soundness,
}

fn filter(v: &Visit) -> Result<Filter, Problem> {
    let midnight = |name| -> Result<Option<Timestamp>, Problem> {
        let day = v.query.parsed::<Date>(name)?;
        day.map(|day| format!("{day}T00:00Z").parse()).transpose().map_err(Problem::invalid)
    };
    Ok(Filter {
        phrase: v.query.given("phrase"),
        caller: v.query.given("caller"),
        tool: v.query.given("tool"),
        outcome: v.query.parsed("outcome")?,
        since: midnight("from")?,
        until: midnight("to")?
            .and_then(|start| start.checked_add(SignedDuration::from_hours(24)).ok()),
        before: v.query.get("before").parse().ok(),
        ..Filter::default()
    })
}

pub async fn list(v: Visit) -> Shown {
    let filter = Filter { limit: Some(PAGE_ROWS as u32 + 1), ..filter(&v)? };
    let mut receipts = v.session.receipts(&filter).await?;
    let older = (receipts.len() > PAGE_ROWS).then(|| receipts[PAGE_ROWS - 1].seq);
    receipts.truncate(PAGE_ROWS);
    Ok(Screen::new("Receipts", List { v: &v, receipts, older }))
}

pub async fn show(v: Visit) -> Shown {
    let seq = v.path.id.parse().map_err(|_| Error::NotFound("there is no such receipt".into()))?;
    let Story { receipt, nested, soundness } = v.session.story(seq).await?;
    Ok(Screen::new(format!("Receipt {seq}"), One { receipt, nested, soundness }))
}

/// A spreadsheet would run a cell that begins like a formula.
fn inert(cell: String) -> String {
    let is_risky =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_risky { format!("'{cell}") } else { cell }
}

fn csv(rows: impl IntoIterator<Item = [String; COLUMNS.len()]>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.map(inert)).expect("memory takes every write");
    }
    writer.into_inner().expect("memory takes every write")
}

fn row(receipt: Receipt) -> [String; COLUMNS.len()] {
    [
        receipt.seq.to_string(),
        receipt.at.to_string(),
        receipt.actor.principal,
        receipt.actor.client.unwrap_or_default(),
        receipt.tool.unwrap_or_default(),
        receipt.outcome.map_or("", |outcome| outcome.name()).into(),
        receipt.count.unwrap_or(1).to_string(),
        receipt.micros.map(|micros| micros.to_string()).unwrap_or_default(),
        receipt.cause.unwrap_or_default(),
        receipt.arguments.unwrap_or_default(),
        receipt.hash.to_string(),
    ]
}

pub async fn export(v: Visit) -> Result<Response, Trouble> {
    let filter = Filter { before: None, limit: Some(Filter::LIMIT_MAX), ..filter(&v)? };
    // The first page is read here, so that a refusal is a page and not a broken download.
    let first = v.session.receipts(&filter).await?;
    let pages = stream::try_unfold((first, v.session, filter), async |(page, session, filter)| {
        let Some(last) = page.last() else { return Ok::<_, Error>(None) };
        let filter = Filter { before: Some(last.seq), ..filter };
        let next = session.claim().confirm().await?.receipts(&filter).await?;
        Ok(Some((csv(page.into_iter().map(row)), (next, session, filter))))
    });
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, r#"attachment; filename="receipts.csv""#),
        (CACHE_CONTROL, "no-store"),
    ];
    let heading = stream::iter([Ok(csv([COLUMNS.map(String::from)]))]);
    Ok((headers, Body::from_stream(heading.chain(pages))).into_response())
}

//! Searching the calls, one receipt, and all of a search as CSV.

use api::history::{GetReceipt, Receipt, SearchReceipts, Story};
use askama::Template;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt as _, stream};
use http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use model::{Error, ReceiptFilter, Soundness};

use super::{Screen, Shown, Visit, words};
use crate::page::Trouble;
use crate::problem::Problem;

const PAGE_ROWS: usize = 25;
const COLUMNS: [&str; 14] = [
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
    "approver",
    "reason",
    "parent",
];

#[derive(Template)]
#[template(path = "console/calls.html")]
struct ReceiptsPage<'a> {
    v: &'a Visit,
    receipts: Vec<Receipt>,
    /// Where the next page begins.
    older: Option<u64>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

#[derive(Template)]
#[template(path = "console/receipt.html")]
struct ReceiptPage {
    receipt: Receipt,
    nested: Vec<Receipt>,
    soundness: Soundness,
}

/// In UTC, unless it names an offset. A date alone stands for its start and `into_the_day`.
fn moment(
    v: &Visit,
    name: &str,
    into_the_day: SignedDuration,
) -> Result<Option<Timestamp>, Problem> {
    let Some(text) = v.query.given(name) else { return Ok(None) };
    let in_utc = || {
        let start = Offset::UTC.to_timestamp(text.parse().ok()?).ok()?;
        if text.contains(['T', 't', ' ']) {
            Some(start)
        } else {
            start.checked_add(into_the_day).ok()
        }
    };
    let fault = || Problem::invalid(format!("write `{name}` as 2031-04-09 or 2031-04-09T08:30"));
    text.parse().ok().or_else(in_utc).map(Some).ok_or_else(fault)
}

/// As its field shows it.
fn typed(at: &Option<Timestamp>) -> String {
    at.map(|at| at.strftime("%Y-%m-%dT%H:%M:%S").to_string()).unwrap_or_default()
}

fn filter(v: &Visit) -> Result<ReceiptFilter, Problem> {
    Ok(ReceiptFilter {
        phrase: v.query.given("phrase"),
        caller: v.query.given("caller"),
        tool: v.query.given("tool"),
        outcome: v.query.parsed("outcome")?,
        since: moment(v, "from", SignedDuration::ZERO)?,
        until: moment(v, "to", SignedDuration::from_hours(24))?,
        before: v.query.get("before").parse().ok(),
        ..ReceiptFilter::default()
    })
}

pub async fn list(v: Visit) -> Shown {
    let filter = ReceiptFilter { limit: Some(PAGE_ROWS as u32 + 1), ..filter(&v)? };
    let ReceiptFilter { since, until, .. } = filter;
    let mut receipts = v.ask(SearchReceipts { filter }).await?;
    let older = (receipts.len() > PAGE_ROWS).then(|| receipts[PAGE_ROWS - 1].seq);
    receipts.truncate(PAGE_ROWS);
    Ok(Screen::new("Receipts", ReceiptsPage { v: &v, receipts, older, since, until }))
}

pub async fn show(v: Visit) -> Shown {
    let seq = v.path.id.parse().map_err(|_| Error::NotFound("there is no such receipt".into()))?;
    let Story { receipt, nested, soundness } = v.ask(GetReceipt { seq }).await?;
    Ok(Screen::new(format!("Receipt {seq}"), ReceiptPage { receipt, nested, soundness }))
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
        receipt.approval.map(|approval| approval.by).unwrap_or_default(),
        receipt.reason.unwrap_or_default(),
        receipt.parent.map(|call| call.to_string()).unwrap_or_default(),
    ]
}

pub async fn export(v: Visit) -> Result<Response, Trouble> {
    let filter =
        ReceiptFilter { before: None, limit: Some(ReceiptFilter::LIMIT_MAX), ..filter(&v)? };
    // The first page is read here, so that a refusal is a page and not a broken download.
    let first = v.ask(SearchReceipts { filter: filter.clone() }).await?;
    let pages =
        stream::try_unfold((first, v.requester, filter), async |(page, mut requester, filter)| {
            let Some(last) = page.last() else { return Ok::<_, Error>(None) };
            let filter = ReceiptFilter { before: Some(last.seq), ..filter };
            requester.session = requester.session.claim().confirm().await?;
            let next = requester.execute(SearchReceipts { filter: filter.clone() }).await?;
            Ok(Some((csv(page.into_iter().map(row)), (next, requester, filter))))
        });
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, r#"attachment; filename="receipts.csv""#),
        (CACHE_CONTROL, "no-store"),
    ];
    let heading = stream::iter([Ok(csv([COLUMNS.map(String::from)]))]);
    Ok((headers, Body::from_stream(heading.chain(pages))).into_response())
}

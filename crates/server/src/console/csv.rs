//! All of a search of the receipts, for a spreadsheet.

use api::history::{Receipt, SearchReceipts};
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt as _, stream};
use http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use model::{Error, ReceiptFilter};

use super::Visit;
use super::receipts::filter;
use crate::page::Trouble;

const COLUMNS: [&str; 18] = [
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
    "code",
    "erased",
    "change",
    "target",
];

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
        receipt.code.unwrap_or_default(),
        if receipt.erased { "erased" } else { "" }.into(),
        receipt.change.as_ref().map(|change| change.action.clone()).unwrap_or_default(),
        receipt.change.map(|change| change.target).unwrap_or_default(),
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

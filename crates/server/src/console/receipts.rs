//! Searching the receipts, and one of them.

use api::approvals::GetApproval;
use api::history::{GetReceipt, Receipt, SearchReceipts, Story};
use api::jobs::GetJob;
use askama::Template;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan as _, civil};
use model::{Error, ReceiptFilter, Soundness};

use super::cell::{Cell, Facts, badge, brief, code, duration, plain, prose, quiet, time};
use super::fields::Fields;
use super::list::List;
use super::{Screen, Shown, Table, Visit, words};
use crate::problem::Problem;

/// How many matches are read at once, to be counted, sorted and paged.
pub const BATCH: usize = 500;
const PAGE_ROWS: usize = 25;
/// Parameters that links from other pages set, and that the form has no field for.
const NARROWINGS: [&str; 5] = ["call", "parent", "job", "approval", "connection"];

#[derive(Template)]
#[template(path = "console/calls.html")]
struct ReceiptsPage<'a> {
    v: &'a Visit,
    /// Or why the search cannot be made.
    found: Result<(Table<'a>, Option<String>), String>,
    /// As their fields show them.
    from: String,
    to: String,
}

#[derive(Template)]
#[template(path = "console/receipt.html")]
struct ReceiptPage<'a> {
    v: &'a Visit,
    outcome: Cell,
    facts: Facts<'a>,
    receipt: Receipt,
    nested: Table<'a>,
    soundness: Soundness,
}

fn zone(v: &Visit) -> Result<TimeZone, Problem> {
    let Some(text) = v.query.given("zone").filter(|text| !text.eq_ignore_ascii_case("UTC")) else {
        return Ok(TimeZone::UTC);
    };
    let fault = |_| Problem::invalid("write the zone as UTC, +02:00 or Europe/Paris");
    DateTimeParser::new().parse_time_zone(text).map_err(fault)
}

/// In the search's zone, unless it names an offset. A date alone stands for its start, so many
/// `days` later.
fn moment(v: &Visit, name: &str, days: i32) -> Result<Option<Timestamp>, Problem> {
    let (Some(text), zone) = (v.query.given(name), zone(v)?) else { return Ok(None) };
    let in_zone = || {
        let days = if text.contains(['T', 't', ' ']) { 0 } else { days };
        zone.to_timestamp(text.parse::<civil::DateTime>().ok()?.checked_add(days.days()).ok()?).ok()
    };
    let fault = || Problem::invalid(format!("write `{name}` as 2031-04-09 or 2031-04-09T08:30"));
    text.parse().ok().or_else(in_zone).map(Some).ok_or_else(fault)
}

pub fn filter(v: &Visit) -> Result<ReceiptFilter, Problem> {
    let (since, until) = (moment(v, "from", 0)?, moment(v, "to", 1)?);
    if since.zip(until).is_some_and(|(since, until)| since >= until) {
        return Err(Problem::invalid("no time lies between `from` and `to`"));
    }
    Ok(ReceiptFilter {
        phrase: v.query.given("phrase"),
        caller: v.query.given("caller"),
        tool: v.query.given("tool"),
        outcome: v.query.parsed("outcome")?,
        call: v.query.parsed("call")?,
        parent: v.query.parsed("parent")?,
        job: v.query.given("job"),
        approval: v.query.given("approval"),
        connection: v.query.given("connection"),
        changes: v.query.has("changes", "true"),
        since,
        until,
        before: v.query.get("before").parse().ok(),
        ..ReceiptFilter::default()
    })
}

/// The receipts that have `parameter` as this, from about `since` on.
pub fn search_for(parameter: &str, value: &str, since: Timestamp) -> String {
    // Nodes' clocks may differ a little.
    let from = format!("{:.0}", since - 1.minute());
    format!("calls?{}", Fields::default().with(parameter, value).with("from", from))
}

pub fn when(receipt: &Receipt) -> Cell {
    time(receipt.at).to(format!("calls/{}", receipt.seq))
}

pub fn outcome(receipt: &Receipt) -> Cell {
    let times = receipt.count.map(|count| format!(" × {count}")).unwrap_or_default();
    receipt
        .outcome
        .map(|outcome| badge(outcome.name(), format!("{}{times}", outcome.name())))
        .into()
}

/// What everyone may know of why it did not succeed.
pub fn why(receipt: &Receipt) -> Cell {
    receipt.reason.iter().chain(&receipt.code).map(code).collect()
}

pub fn calls<'a>(v: &'a Visit, name: &str, receipts: &[Receipt]) -> List<'a> {
    let row = |receipt: &Receipt| {
        let said =
            receipt.cause.as_ref().or(receipt.arguments.as_ref()).filter(|_| !receipt.erased);
        [
            when(receipt),
            outcome(receipt),
            plain(&receipt.actor.principal),
            receipt.tool.as_ref().map(code).into(),
            duration(receipt.micros),
            why(receipt) + badge("", "erased").only_if(receipt.erased) + said.map(brief).into(),
        ]
    };
    let titles = ["Time", "Outcome", "Caller", "Tool", "Took", "Detail"];
    v.list(name, &titles, receipts.iter().map(row)).in_pages_of(PAGE_ROWS)
}

pub fn changes<'a>(v: &'a Visit, receipts: &[Receipt]) -> List<'a> {
    let rows = receipts.iter().filter_map(|receipt| {
        let change = receipt.change.as_ref()?;
        Some([
            when(receipt),
            plain(&receipt.actor.principal),
            code(&change.action),
            brief(&change.target),
        ])
    });
    v.list("", &["Time", "By", "Change", "Of"], rows).in_pages_of(PAGE_ROWS)
}

/// The newest that match, and the address of those before them, if there are any.
pub async fn batch(
    v: &Visit,
    filter: ReceiptFilter,
) -> Result<(Vec<Receipt>, Option<String>), Error> {
    let filter = ReceiptFilter { limit: Some(BATCH as u32 + 1), ..filter };
    let mut receipts = v.ask(SearchReceipts { filter }).await?;
    let rest = || v.here_with(&v.query.without("page").with("before", receipts[BATCH - 1].seq));
    let older = (receipts.len() > BATCH).then(rest);
    receipts.truncate(BATCH);
    Ok((receipts, older))
}

async fn found(v: &Visit, filter: ReceiptFilter) -> Result<(Table<'_>, Option<String>), Error> {
    let are_changes = filter.changes;
    let (receipts, older) = batch(v, filter).await?;
    let list = if are_changes { changes(v, &receipts) } else { calls(v, "", &receipts) };
    // Its pages stay as they are while more calls come in.
    let fixed = v.query.with("before", receipts.first().map_or(0, |newest| newest.seq + 1));
    Ok((list.found_by(fixed).or_say("There are no such receipts."), older))
}

pub async fn list(v: Visit) -> Shown {
    let typed = |name, days| {
        let at = zone(&v).ok()?.to_datetime(moment(&v, name, days).ok()??);
        Some(at.strftime("%Y-%m-%dT%H:%M:%S").to_string())
    };
    let [from, to] = [typed("from", 0), typed("to", 1)].map(Option::unwrap_or_default);
    let (found, status) = match filter(&v) {
        Ok(filter) => (Ok(found(&v, filter).await?), http::StatusCode::OK),
        Err(problem) => (Err(problem.message), problem.status),
    };
    Ok(Screen::new("Receipts", ReceiptsPage { v: &v, found, from, to }).with_status(status))
}

/// The job and the approval are linked to only while they are kept.
async fn relations(v: &Visit, receipt: &Receipt) -> [(&'static str, Cell); 4] {
    let mut job = Cell::default();
    if let Some(id) = receipt.job.clone() {
        job =
            code(&id).to(v.ask(GetJob { id }).await.ok().map(|job| format!("jobs/{}", job.job_id)));
    }
    let decided = receipt.change.as_ref().filter(|change| change.action.starts_with("approval."));
    let named = receipt.approval.as_ref().map(|one| &*one.id).or(decided.map(|one| &*one.target));
    let mut approval = Cell::default();
    if let Some(id) = named.map(Into::into).or(receipt.awaits.clone()) {
        approval = code(&id).to(v
            .ask(GetApproval { id })
            .await
            .ok()
            .map(|case| format!("approvals/{}", case.id)));
    }
    let task = receipt
        .task
        .as_ref()
        .map(|id| plain(receipt.task_name.as_ref().unwrap_or(id)).to(format!("tasks/{id}")));
    let parent = receipt.parent.map(|call| {
        let began = call.get_timestamp().map_or(0, |time| time.to_unix().0.cast_signed());
        code(call).to(search_for(
            "call",
            &call.to_string(),
            Timestamp::from_second(began).unwrap_or_default(),
        ))
    });
    [("Job", job), ("Approval", approval), ("Task", task.into()), ("Made by", parent.into())]
}

pub async fn show(v: Visit) -> Shown {
    let seq = v.path.id.parse().map_err(|_| Error::NotFound("there is no such receipt".into()))?;
    let Story { receipt, nested, soundness } = v.ask(GetReceipt { seq }).await?;
    let relations = relations(&v, &receipt).await;
    let Receipt { actor, change, .. } = &receipt;
    let own = [
        ("Tool", receipt.tool.as_ref().map(code).into()),
        (
            "Change",
            change.as_ref().map(|one| code(&one.action) + quiet("of") + plain(&one.target)).into(),
        ),
        ("Why", why(&receipt) + receipt.cause.as_ref().map(prose).into()),
        ("Time", time(receipt.at)),
        ("Took", duration(receipt.micros).only_if(receipt.micros.is_some())),
        ("By", plain(&actor.principal)),
        ("Token", actor.token.as_ref().map(code).into()),
        ("Subject", actor.subject.as_ref().map(plain).into()),
        ("Client", actor.client.as_ref().map(plain).into()),
        ("Route", receipt.via.as_ref().map(code).into()),
        ("Remarks", receipt.remarks().iter().map(prose).collect()),
    ];
    let ids = [("Call", receipt.call.map(code).into()), ("Hash", code(receipt.hash))];
    let page = ReceiptPage {
        v: &v,
        outcome: outcome(&receipt),
        facts: v.facts(own.into_iter().chain(relations).chain(ids)),
        nested: calls(&v, "", &nested).or_say(""),
        receipt,
        soundness,
    };
    Ok(Screen::new(format!("Receipt {seq}"), page))
}

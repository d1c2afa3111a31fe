//! Calls that wait for a person, and the page on which one is decided.

use api::approvals::{DecideApproval, GetApproval, ListApprovals, Skip, Verdict};
use api::jobs::GetJob;
use askama::Template;
use model::flow::Reach;
use model::{ApprovalState, BATCH, Case, HeldCall};

use super::cell::{Cell, Facts, badge, brief, code, plain, prose, quiet, time};
use super::fields::Fields;
use super::{Acted, Done, Screen, Shown, Table, Visit, receipts, words};

#[derive(Template)]
#[template(path = "console/approvals.html")]
struct ApprovalsPage<'a> {
    table: Table<'a>,
    older: Option<String>,
}

#[derive(Template)]
#[template(path = "console/approval.html")]
struct ApprovalPage<'a> {
    v: &'a Visit,
    case: Case,
    state: Cell,
    facts: Facts<'a>,
    /// What its caller has read, if the flow guard holds it.
    readings: Table<'a>,
    may_approve: bool,
}

pub fn state(case: &Case) -> Cell {
    let tone = match case.state {
        ApprovalState::Pending => "denied",
        ApprovalState::Approved | ApprovalState::Used => "ok",
        ApprovalState::Rejected => "failed",
        ApprovalState::Expired => "",
    };
    badge(tone, words::name(case.state))
}

/// With what a browser would hide or reorder spelt out, as this is what gets approved.
fn exact(case: &Case) -> String {
    mcp::visible(&words::indented(&case.request.arguments)).into()
}

pub async fn list(v: Visit) -> Shown {
    let skip: u32 = v.query.get("skip").parse().unwrap_or_default();
    let cases = v.ask(ListApprovals { from: Skip { skip } }).await?;
    let row = |case: &Case| {
        let HeldCall { caller, tool, arguments, .. } = &case.request;
        let asked = time(case.created_at).to(format!("approvals/{}", case.id));
        [asked, state(case), plain(caller), code(tool), brief(arguments)]
    };
    let list =
        v.list("", &["Asked", "State", "Caller", "Tool", "Arguments"], cases.iter().map(row));
    let table = list.or_say(
        "No call has asked for approval. A rule in counterfoil.yaml makes \
        calls wait for a person, as in `large-refunds: { tool: billing_createRefund, approval: \
        amount > 100 }`.",
    );
    let older = (cases.len() == BATCH as usize)
        .then(|| format!("approvals?skip={}", skip.saturating_add(BATCH)));
    Ok(Screen::new("Approvals", ApprovalsPage { table, older }))
}

pub async fn show(v: Visit) -> Shown {
    let case = v.ask(GetApproval { id: v.path.id.clone().into() }).await?;
    let request = &case.request;
    let mut job = Cell::default();
    if let Some(id) = request.job.clone() {
        job =
            code(&id).to(v.ask(GetJob { id }).await.ok().map(|job| format!("jobs/{}", job.job_id)));
    }
    let ending = case.lapse.map_or("nobody used it in time".into(), |lapse| lapse.to_string());
    let receipts =
        plain("Its calls").to(receipts::search_for("approval", &case.id, case.created_at));
    let facts = v.facts([
        ("Tool", code(&request.tool)),
        (
            "Why",
            request
                .demands
                .iter()
                .map(|one| prose(words::sentence(&one.reason).0) + quiet(&one.source))
                .collect(),
        ),
        ("Client", request.client.as_ref().map(plain).into()),
        ("Asked", time(case.created_at)),
        ("Until", time(case.expires_at)),
        ("Ended as", plain(ending).only_if(case.state == ApprovalState::Expired)),
        ("Decided by", case.decided_by.as_ref().map(plain).into()),
        ("Note", case.note.as_ref().map(plain).into()),
        ("Job", job),
        ("Task", request.task.as_ref().map(|id| code(id).to(format!("tasks/{id}"))).into()),
        ("Receipts", receipts.only_if(v.opens("calls"))),
    ]);
    let readings = request.flow.iter().flat_map(|hazard| &hazard.readings).map(|reading| {
        let search = Fields::default().with("tool", &reading.tool).with("caller", &request.caller);
        [
            time(reading.at),
            code(&reading.tool).to(format!("calls?{search}")),
            plain(format!("{} data", words::name(reading.taint))),
        ]
    });
    let readings = v
        .list("", &["Last", "Tool", "Gave it"], readings)
        .or_say("Nothing yet. This call would itself read what outsiders wrote.");
    let may_approve =
        !v.session().workspace.node.approvals.exclude_requester || request.caller != v.person.email;
    let page = ApprovalPage { v: &v, state: state(&case), case, facts, readings, may_approve };
    Ok(Screen::new("Approval", page))
}

pub async fn decide(v: Visit) -> Acted {
    let (approve, reach) = match v.form.get("do") {
        "destination" => (true, Reach::Destination),
        "connection" => (true, Reach::Connection),
        other => (other == "approve", Reach::Once),
    };
    let verdict = Verdict { approve, reach, note: v.form.given("note") };
    let Case { state, request, .. } =
        v.ask(DecideApproval { id: v.path.id.clone().into(), verdict }).await?;
    let notice = match state {
        ApprovalState::Approved if reach != Reach::Once => {
            "Approved. The allowance can be taken back under Flow guard.".into()
        }
        ApprovalState::Approved => {
            format!("Approved. {} can now make this call, once.", request.caller)
        }
        _ => "Rejected.".into(),
    };
    Ok(Done::Go("approvals".into(), notice))
}

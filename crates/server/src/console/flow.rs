//! The flow guard's state, and one task from its start to its end.

use api::approvals::GetApproval;
use api::flow::{ClearExposure, EndAllowance, FlowStatus, GetFlow};
use api::history::Receipt;
use askama::Template;
use model::{Case, ReceiptFilter};

use super::cell::{Cell, badge, brief, button, code, count, plain, prose, quiet, time, time_or};
use super::{Acted, Done, Screen, Shown, Table, Visit, approvals, receipts, words};

#[derive(Template)]
#[template(path = "console/flow.html")]
struct FlowPage<'a> {
    status: &'a FlowStatus,
    exposed: Table<'a>,
    allowances: Table<'a>,
    unlabelled: Table<'a>,
}

#[derive(Template)]
#[template(path = "console/task.html")]
struct TaskPage<'a> {
    name: &'a str,
    table: Table<'a>,
    older: Option<String>,
}

pub async fn show(v: Visit) -> Shown {
    let status = &v.ask(GetFlow {}).await?;
    let exposed = status.exposed.iter().map(|token| {
        let read = token.readings.iter().map(|one| code(&one.tool) + time(one.at)).collect();
        [plain(&token.name), read, time(token.until), button("Clear", [("token", &token.id)])]
    });
    let allowances = status.allowances.iter().map(|one| {
        let take_back = button("Take back", [("allowance", &one.id)]);
        [
            plain(&one.caller),
            plain(&one.leave),
            plain(&one.given_by),
            time(one.given_at),
            time_or(one.until, "no end"),
            take_back,
        ]
    });
    let unlabelled = status.unlabelled.iter().map(|one| {
        let connection = code(&one.connection).to(format!("connections/{}", one.connection));
        [connection, one.tools.map(|tools| count(tools as u64)).into()]
    });
    let page = FlowPage {
        status,
        exposed: v
            .list("", &["Caller", "Has read", "Until", ""], exposed)
            .or_say("No token has read anything untrusted."),
        allowances: v
            .list("allowance", &["Caller", "Leave", "Given by", "Given", "Until", ""], allowances)
            .or_say("There is none."),
        unlabelled: v.list("label", &["Connection", "Tools"], unlabelled).or_say(""),
    };
    Ok(Screen::new("Flow guard", page))
}

pub async fn change(v: Visit) -> Acted {
    let notice = match v.form.given("allowance") {
        Some(id) => v.ask(EndAllowance { id }).await.map(|_| "The allowance is taken back.")?,
        None => {
            let loss = "the guard forgets what this token has read, and lets it send again; do \
                this only once its agent has begun a new conversation";
            v.confirm("Clear the token", [loss.into()])?;
            v.ask(ClearExposure { name: v.form.get("token").into() }).await?;
            "The guard has forgotten what that token has read."
        }
    };
    Ok(Done::Stay(notice.into()))
}

/// `case` is the approval that the call was held for, if the visitor may see that.
fn step(receipt: &Receipt, case: Option<Case>) -> [Cell; 5] {
    let (outcome, story) = match case {
        None => (
            receipts::outcome(receipt),
            receipts::why(receipt) + receipt.cause.as_ref().map(prose).into(),
        ),
        Some(case) => {
            let verdict = approvals::state(&case).to(format!("approvals/{}", case.id));
            let decider =
                case.decided_by.as_ref().map(|person| plain(format!("decided by {person}")));
            let why = match &case.request.flow {
                Some(hazard) if hazard.destinations.is_empty() => {
                    prose("It does not say whom it reaches.")
                }
                Some(hazard) => hazard
                    .destinations
                    .iter()
                    .map(|one| quiet("To") + code(mcp::visible(&one.text)))
                    .collect(),
                None => prose(case.request.reasons()),
            };
            (badge("denied", "held"), verdict + decider.into() + why)
        }
    };
    let remarks = receipt.remarks().into_iter().map(prose).collect();
    [
        receipts::when(receipt),
        outcome,
        plain(&receipt.actor.principal),
        receipt.tool.as_ref().map(code).into(),
        story + remarks + receipt.arguments.as_ref().map(brief).into(),
    ]
}

pub async fn task(v: Visit) -> Shown {
    let (task, before) = (Some(v.path.id.clone()), v.query.get("before").parse().ok());
    let (receipts, older) =
        receipts::batch(&v, ReceiptFilter { task, before, ..ReceiptFilter::default() }).await?;
    let mut rows = Vec::new();
    for receipt in receipts.iter().rev() {
        let case = match receipt.awaits.clone() {
            Some(id) => v.ask(GetApproval { id }).await.ok(),
            None => None,
        };
        rows.push(step(receipt, case));
    }
    let name = receipts.iter().find_map(|receipt| receipt.task_name.as_ref()).unwrap_or(&v.path.id);
    let table = v
        .list("", &["Time", "Outcome", "Caller", "Tool", "What happened"], rows)
        .or_say("No call names this task.");
    Ok(Screen::new("Task", TaskPage { name, table, older }))
}

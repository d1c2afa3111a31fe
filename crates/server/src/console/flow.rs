//! The flow guard's state, and one task from its start to its end.

use api::approvals::GetApproval;
use api::flow::{ClearExposure, EndAllowance, FlowStatus, GetFlow};
use api::history::{Receipt, SearchReceipts};
use askama::Template;
use model::{Case, ReceiptFilter};

use super::{Acted, Done, Screen, Shown, Visit, words};

const CALLS_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "console/flow.html")]
struct FlowPage<'a> {
    v: &'a Visit,
    status: FlowStatus,
}

#[derive(Template)]
#[template(path = "console/task.html")]
struct TaskPage<'a> {
    id: &'a str,
    name: Option<String>,
    /// Oldest first, each with the approval that it was held for, if the visitor may see that.
    calls: Vec<(Receipt, Option<Case>)>,
    /// Where the calls before these end.
    earlier: Option<u64>,
}

pub async fn show(v: Visit) -> Shown {
    Ok(Screen::new("Flow guard", FlowPage { status: v.ask(GetFlow {}).await?, v: &v }))
}

pub async fn change(v: Visit) -> Acted {
    let notice = match v.form.given("allowance") {
        Some(id) => v.ask(EndAllowance { id }).await.map(|_| "The allowance is taken back.")?,
        None => {
            v.ask(ClearExposure { name: v.form.get("token").into() }).await?;
            "The guard has forgotten what that token has read."
        }
    };
    Ok(Done::Stay(notice.into()))
}

pub async fn task(v: Visit) -> Shown {
    let filter = ReceiptFilter {
        task: Some(v.path.id.clone()),
        before: v.query.get("before").parse().ok(),
        limit: Some(CALLS_SHOWN as u32 + 1),
        ..ReceiptFilter::default()
    };
    let mut receipts = v.ask(SearchReceipts { filter }).await?;
    let earlier = (receipts.len() > CALLS_SHOWN).then(|| receipts[CALLS_SHOWN - 1].seq);
    receipts.truncate(CALLS_SHOWN);
    let name = receipts.iter().find_map(|receipt| receipt.task_name.clone());
    let mut calls = Vec::new();
    for receipt in receipts.into_iter().rev() {
        let case = match receipt.awaits.clone() {
            Some(id) => v.ask(GetApproval { id }).await.ok(),
            None => None,
        };
        calls.push((receipt, case));
    }
    Ok(Screen::new("Task", TaskPage { id: &v.path.id, name, calls, earlier }))
}

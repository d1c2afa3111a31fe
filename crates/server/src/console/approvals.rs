//! Calls that wait for a person, and the page on which one is decided.

use api::approvals::{DecideApproval, GetApproval, ListApprovals, Verdict};
use askama::Template;
use model::flow::Reach;
use model::{ApprovalState, Case};

use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/approvals.html")]
struct ApprovalsPage {
    cases: Vec<Case>,
}

#[derive(Template)]
#[template(path = "console/approval.html")]
struct ApprovalPage<'a> {
    v: &'a Visit,
    case: Case,
}

fn tone(case: &Case) -> &'static str {
    match case.state {
        ApprovalState::Pending => "denied",
        ApprovalState::Approved | ApprovalState::Used => "ok",
        ApprovalState::Rejected => "failed",
        ApprovalState::Expired => "",
    }
}

/// With what a browser would hide or reorder spelt out, as this is what gets approved.
fn exact(case: &Case) -> String {
    mcp::visible(&words::indented(&case.request.arguments)).into()
}

pub async fn list(v: Visit) -> Shown {
    Ok(Screen::new("Approvals", ApprovalsPage { cases: v.ask(ListApprovals {}).await? }))
}

pub async fn show(v: Visit) -> Shown {
    let case = v.ask(GetApproval { id: v.path.id.clone().into() }).await?;
    Ok(Screen::new("Approval", ApprovalPage { v: &v, case }))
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

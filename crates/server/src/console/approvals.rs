//! Calls that wait for a person, and the page on which one is decided.

use askama::Template;
use gateway::approvals::{ApprovalState, Case, Verdict};

use super::{Acted, Done, Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/approvals.html")]
struct List {
    cases: Vec<Case>,
}

#[derive(Template)]
#[template(path = "console/approval.html")]
struct One<'a> {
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
    Ok(Screen::new("Approvals", List { cases: v.session.approvals().await? }))
}

pub async fn show(v: Visit) -> Shown {
    Ok(Screen::new("Approval", One { v: &v, case: v.session.approval(&v.path.id).await? }))
}

pub async fn decide(v: Visit) -> Acted {
    let verdict = Verdict { approve: v.form.has("do", "approve"), note: v.form.given("note") };
    let Case { state, request, .. } = v.session.decide(&v.path.id, verdict).await?;
    let notice = match state {
        ApprovalState::Approved => {
            format!("Approved. {} can now make this call, once.", request.caller)
        }
        _ => "Rejected.".into(),
    };
    Ok(Done::Go("approvals".into(), notice))
}

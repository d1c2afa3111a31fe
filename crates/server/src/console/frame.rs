//! What is around every page of the console.

use admin::portal;
use api::approvals::ListApprovals;
use api::connections::ListConnections;
use api::flow::GetFlow;
use api::governing::{ListSuspensions, ListUnused, Replay};
use api::history::{GetActivity, SearchReceipts};
use api::jobs::ListJobs;
use api::resources::RunSql;
use api::status::{ListApps, ListRoles, ListRules, ListSignals};
use api::tokens::{ListOwnTokens, ListTokens};
use api::tools::{ListReviews, SurveyTools};
use api::workspaces::{CreateWorkspace, SetMember};
use api::{Needs, Operation as _};
use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use http::StatusCode;

use super::{Shown, Visit};
use crate::page::{Apology, Page, Prose, sentence};
use crate::problem::Problem;

/// Carries what a form has done across the redirect that follows it.
const NOTICE: &str = "counterfoil_notice";

const MENU: &[MenuItem] = &[
    item("Watch", "activity", "Activity", GetActivity::NEEDS),
    item("Watch", "calls", "Receipts", SearchReceipts::NEEDS),
    item("Watch", "approvals", "Approvals", ListApprovals::NEEDS),
    item("Watch", "flow", "Flow guard", GetFlow::NEEDS),
    item("Watch", "jobs", "Jobs", ListJobs::NEEDS),
    item("Watch", "signals", "Signals", ListSignals::NEEDS),
    item("Offer", "tools", "Tools", SurveyTools::NEEDS),
    item("Offer", "review", "Review", ListReviews::NEEDS),
    item("Offer", "connections", "Connections", ListConnections::NEEDS),
    item("Offer", "apps", "Apps", ListApps::NEEDS),
    item("Govern", "rules", "Rules and quotas", ListRules::NEEDS),
    item("Govern", "replay", "Try a rule", Replay::NEEDS),
    item("Govern", "unused", "Unused", ListUnused::NEEDS),
    item("Govern", "suspensions", "Suspend", ListSuspensions::NEEDS),
    item("Govern", "members", "Members", SetMember::NEEDS),
    item("Govern", "roles", "Roles", ListRoles::NEEDS),
    item("Govern", "tokens", "Tokens", ListTokens::NEEDS),
    item("Govern", "workspaces", "Workspaces", CreateWorkspace::NEEDS),
    item("You", "portal", "Portal", Needs::AnyToken),
    item("You", "sql", "SQL", RunSql::NEEDS),
    item("You", "setup", "Set-up", ListOwnTokens::NEEDS),
];

struct MenuItem {
    heading: &'static str,
    path: &'static str,
    title: &'static str,
    /// Those of the operation that the page is for.
    needs: Needs,
}

const fn item(
    heading: &'static str,
    path: &'static str,
    title: &'static str,
    needs: Needs,
) -> MenuItem {
    MenuItem { heading, path, title, needs }
}

pub struct Screen {
    title: String,
    html: String,
}

impl Screen {
    pub fn new(title: impl ToString, content: impl Template) -> Self {
        Self { title: title.to_string(), html: content.to_string() }
    }
}

#[derive(Template)]
#[template(path = "console/frame.html")]
struct Frame<'a> {
    v: &'a Visit,
    /// The items under each heading.
    menu: Vec<&'a [&'a MenuItem]>,
    section: &'a str,
    workspace: &'a str,
    notice: String,
    fault: Option<Prose>,
    content: String,
}

/// A secret that is shown this once.
#[derive(Template)]
#[template(path = "console/secret.html")]
pub struct Secret<'a> {
    pub heading: String,
    pub advice: String,
    pub secret: &'a str,
    pub back: &'a str,
}

pub async fn home(visit: Visit) -> Redirect {
    let page = if visit.may::<GetActivity>() { "activity" } else { "setup" };
    Redirect::to(&(visit.base + page))
}

impl Visit {
    pub(super) fn announce(&self, notice: &str, redirect: Response) -> Response {
        (self.visitor.set_cookie(NOTICE, &format!("{notice:.300}")), redirect).into_response()
    }

    pub(super) fn frame(&self, shown: Shown, refusal: Option<Problem>) -> Response {
        let (status, screen) = match shown {
            Ok(screen) => (refusal.as_ref().map_or(StatusCode::OK, |one| one.status), screen),
            Err(problem) => {
                (problem.status, Screen::new("Not available", Apology { cause: problem.message }))
            }
        };
        let is_open = |item: &&MenuItem| {
            self.requester.has_use_for(item.needs)
                && (item.path != "portal" || !portal::views(self.session()).is_empty())
        };
        let open = Vec::from_iter(MENU.iter().filter(is_open));
        let current = self.workspaces.iter().find(|(_, address)| *address == self.base);
        let frame = Frame {
            v: self,
            menu: open.chunk_by(|a, b| a.heading == b.heading).collect(),
            section: match self.visitor.uri.path().split('/').nth(3).unwrap_or_default() {
                "catalog" => "connections",
                "second-factor" => "setup",
                section => section,
            },
            workspace: current.map_or("", |(name, _)| name),
            notice: self.visitor.cookie(NOTICE),
            fault: refusal.map(|problem| sentence(&problem.message)),
            content: screen.html,
        };
        let page =
            Page { title: &screen.title, base: Some(&self.base), content: frame.to_string() };
        let forget = (!frame.notice.is_empty()).then(|| self.visitor.set_cookie(NOTICE, ""));
        (forget, page.respond(status)).into_response()
    }
}

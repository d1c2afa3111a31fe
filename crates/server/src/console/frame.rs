//! What is around every page of the console.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use gateway::Permission;
use http::StatusCode;

use super::{Shown, Visit};
use crate::page::{Apology, Page, Prose, sentence};
use crate::problem::Problem;

/// Carries what a form has done across the redirect that follows it.
const NOTICE: &str = "counterfoil_notice";

/// Heading, path, title, and the permission without which it would only refuse.
const MENU: &[(&str, &str, &str, Option<Permission>)] = &[
    ("Watch", "activity", "Activity", Some(Permission::ReadReceipts)),
    ("Watch", "calls", "Receipts", Some(Permission::ReadReceipts)),
    ("Watch", "approvals", "Approvals", Some(Permission::DecideApprovals)),
    ("Watch", "jobs", "Jobs", Some(Permission::ReadJobs)),
    ("Watch", "signals", "Signals", Some(Permission::ReadSignals)),
    ("Offer", "tools", "Tools", None),
    ("Offer", "review", "Review", Some(Permission::ReviewTools)),
    ("Offer", "connections", "Connections", Some(Permission::Inspect)),
    ("Offer", "apps", "Apps", Some(Permission::ReadApps)),
    ("Govern", "rules", "Rules and quotas", Some(Permission::ReadRules)),
    ("Govern", "members", "Members", Some(Permission::Manage)),
    ("Govern", "roles", "Roles", Some(Permission::ReadRoles)),
    ("Govern", "tokens", "Tokens", Some(Permission::CreateTokens)),
    ("Govern", "workspaces", "Workspaces", Some(Permission::Manage)),
    ("You", "portal", "Portal", None),
    ("You", "setup", "Set-up", None),
];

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
    /// Path and title, under their headings.
    menu: Vec<(&'static str, Vec<(&'static str, &'static str)>)>,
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
    let page = if visit.session.may(Permission::ReadReceipts) { "activity" } else { "setup" };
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
        let is_open = |(_, path, _, needs): &&(_, &str, _, Option<Permission>)| {
            needs.is_none_or(|permission| self.session.may(permission))
                && (*path != "portal" || !self.session.views().is_empty())
        };
        let open = Vec::from_iter(MENU.iter().filter(is_open));
        let menu = open.chunk_by(|a, b| a.0 == b.0).map(|group| {
            (group[0].0, group.iter().map(|(_, path, title, _)| (*path, *title)).collect())
        });
        let current = self.workspaces.iter().find(|(_, address)| *address == self.base);
        let frame = Frame {
            v: self,
            menu: menu.collect(),
            section: match self.visitor.uri.path().split('/').nth(3).unwrap_or_default() {
                "catalog" => "connections",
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

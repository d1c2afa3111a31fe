//! What is around every page of the console.

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use http::StatusCode;
use model::WorkspaceId;

use super::fields::Fields;
use super::places::{PLACES, section};
use super::{Shown, Table, Visit, words};
use crate::page::{Apology, Page, Prose, Trouble, sentence};
use crate::people::Visitor;
use crate::problem::Problem;

/// Carries what a form has done across the redirect that follows it.
const NOTICE: &str = "counterfoil_notice";

pub struct Screen {
    title: String,
    html: String,
    status: StatusCode,
}

impl Screen {
    pub fn new(title: impl ToString, content: impl Template) -> Self {
        Self { title: title.to_string(), html: content.to_string(), status: StatusCode::OK }
    }

    pub fn of_table(title: &str, table: Table) -> Self {
        Self::new(title, Listing { title, table })
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

#[derive(Template)]
#[template(path = "console/frame.html")]
struct Frame<'a> {
    v: &'a Visit,
    /// Heading, title and path, by heading.
    menu: Vec<&'a [(&'a str, &'a str, &'a str)]>,
    section: &'a str,
    workspace: &'a str,
    notice: Prose,
    fault: Option<Prose>,
    content: String,
}

#[derive(Template)]
#[template(source = "<h1>{{ title }}</h1>{{ table }}", ext = "html")]
struct Listing<'a> {
    title: &'a str,
    table: Table<'a>,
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

#[derive(Template)]
#[template(path = "console/signed_out.html")]
pub struct SignedOut<'a> {
    pub visitor: &'a Visitor,
    pub form: Fields,
}

/// To the first of their workspaces.
pub async fn enter(visitor: Visitor) -> Result<Response, Trouble> {
    let Some(person) = visitor.person().await? else { return Ok(visitor.ask_to_sign_in()) };
    let first = visitor.people().workspaces_of(&person.id).await?.into_iter().next();
    Ok(visitor.redirect(&first.map_or_else(WorkspaceId::home, |row| row.id).console_path()))
}

pub async fn home(visit: Visit) -> Redirect {
    let page = if visit.opens("activity") { "activity" } else { "setup" };
    Redirect::to(&(visit.base + page))
}

impl Visit {
    pub(super) fn announce(&self, notice: &str, redirect: Response) -> Response {
        (self.visitor.set_cookie(NOTICE, &format!("{notice:.300}")), redirect).into_response()
    }

    pub(super) fn frame(&self, shown: Shown, refusal: Option<Problem>) -> Response {
        // If the page itself is gone, it says so already.
        let refusal =
            refusal.filter(|one| !shown.as_ref().is_err_and(|own| own.message == one.message));
        let (status, screen) = match shown {
            Ok(screen) => (refusal.as_ref().map_or(screen.status, |one| one.status), screen),
            Err(problem) => (
                problem.status,
                Screen::new("Not available", Apology::in_the_console(problem.message)),
            ),
        };
        let open = PLACES.iter().filter(|place| (place.admits)(self).is_ok());
        let open =
            Vec::from_iter(open.filter_map(|place| {
                place.item.map(|(heading, title)| (heading, title, place.path))
            }));
        let current = self.workspaces.iter().find(|(_, address)| *address == self.base);
        let frame = Frame {
            v: self,
            menu: open.chunk_by(|a, b| a.0 == b.0).collect(),
            section: match section(self.route.splitn(4, '/').last().unwrap_or_default()) {
                "tasks" => "calls",
                "catalog" => "connections",
                "second-factor" => "setup",
                section => section,
            },
            workspace: current.map_or("", |(name, _)| name),
            notice: words::prose(self.visitor.cookie(NOTICE)),
            fault: refusal.map(|problem| sentence(&problem.message)),
            content: screen.html,
        };
        let page =
            Page { title: &screen.title, base: Some(&self.base), content: frame.to_string() };
        let forget = (!frame.notice.0.is_empty()).then(|| self.visitor.set_cookie(NOTICE, ""));
        (forget, page.respond(status)).into_response()
    }
}

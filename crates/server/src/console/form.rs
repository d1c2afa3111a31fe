//! The way of every form.
//!
//! It posts to its page's own address, so a refused one comes back with what was typed in it. It
//! takes effect once. One that edits something is refused if that has changed since it was shown,
//! and one that destroys something first says what.

use std::sync::Arc;

use admin::Requester;
use askama::Template;
use askama::filters::Safe;
use axum::body::Body;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use futures_util::future::BoxFuture;
use model::Error;
use receipts::Digest;
use serde::Serialize;
use serde_json::json;

use super::fields::Fields;
use super::visit::Barred;
use super::{Screen, Shown, Visit, words};
use crate::Server;
use crate::problem::Problem;

const SEEN: &str = "seen";
const CONFIRMED: &str = "confirmed";
/// Fields that are never written back into a page.
const NOT_KEPT: [&str; 7] = ["form_token", "form_id", CONFIRMED, "password", "old", "new", "code"];

pub type Acted = Result<Done, Halt>;

/// What follows a form that was taken.
pub enum Done {
    /// Back to the same page, with this said on it.
    Stay(String),
    /// To another page of the console, likewise.
    Go(String, String),
    /// What can be shown only once, such as a new token.
    Show(Screen),
    Leave(Response),
}

pub enum Halt {
    Refused(Problem),
    /// The page that asks.
    Unconfirmed(Screen),
}

impl<E: Into<Problem>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

#[derive(Template)]
#[template(path = "console/confirm.html")]
struct Confirmation<'a> {
    v: &'a Visit,
    action: &'a str,
    losses: &'a [String],
    digest: &'a str,
}

fn digest(of: impl Serialize) -> String {
    Digest::of(json!(of).to_string()).short(16)
}

impl Fields {
    /// Those that a page may carry on to another sending of their form.
    pub fn kept(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter().filter(|(name, _)| !NOT_KEPT.contains(&&**name))
    }
}

impl Visit {
    /// Halts until they have read `losses` and agreed to `action`. If those have changed by then,
    /// they are asked again.
    pub fn confirm(
        &self,
        action: &str,
        losses: impl IntoIterator<Item = String>,
    ) -> Result<(), Halt> {
        let losses = &Vec::from_iter(losses);
        let digest = &digest((action, losses));
        if losses.is_empty() || self.form.has(CONFIRMED, digest) {
            return Ok(());
        }
        Err(Halt::Unconfirmed(Screen::new(
            action,
            Confirmation { v: self, action, losses, digest },
        )))
    }

    /// The field with which a form remembers the `state` that it was shown with.
    pub fn seen(&self, state: impl Serialize) -> Safe<String> {
        Safe(format!(r#"<input type="hidden" name="{SEEN}" value="{}">"#, digest(state)))
    }

    /// Asks for changes only as long as `state` is what the form was shown with.
    pub fn as_seen(&self, state: impl Serialize) -> Result<Requester, Error> {
        if !self.form.has(SEEN, &digest(state)) {
            let advice = "this has changed since you opened the page, so nothing was saved; see \
                how it now stands, and save again if you still mean to";
            return Err(Error::Outdated(advice.into()));
        }
        let unchanged_since = Some(self.session().snapshot.version.generation);
        Ok(Requester { unchanged_since, ..self.requester.clone() })
    }
}

/// Erased for the same reason as handlers are.
type Step<T> = Arc<dyn Fn(Visit) -> BoxFuture<'static, T> + Send + Sync>;

fn step<F: Future + Send + 'static>(take: fn(Visit) -> F) -> Step<F::Output> {
    Arc::new(move |visit| Box::pin(take(visit)))
}

pub fn page<S>(show: fn(Visit) -> S) -> MethodRouter<Arc<Server>>
where
    S: Future<Output = Shown> + Send + 'static,
{
    showing(step(show))
}

pub fn forms<S, A>(show: fn(Visit) -> S, act: fn(Visit) -> A) -> MethodRouter<Arc<Server>>
where
    S: Future<Output = Shown> + Send + 'static,
    A: Future<Output = Acted> + Send + 'static,
{
    acting(step(show), step(act))
}

async fn shown(show: Step<Shown>, visit: Visit, refusal: Option<Problem>) -> Response {
    let screen = async {
        visit.require_entry()?;
        show(visit.clone()).await
    };
    visit.frame(screen.await, refusal)
}

fn showing(show: Step<Shown>) -> MethodRouter<Arc<Server>> {
    get(move |visit: Visit| shown(show, visit, None))
}

fn acting(show: Step<Shown>, act: Step<Acted>) -> MethodRouter<Arc<Server>> {
    showing(show.clone()).post(move |visit: Result<Visit, Barred>, body: Body| async move {
        let mut visit = match visit {
            Ok(visit) => visit,
            Err(barred) => return barred.keeping(body).await,
        };
        let form = match visit.read_form(body).await {
            Ok(form) if visit.require_entry().is_ok() => form,
            read => return shown(show, visit, read.err()).await,
        };
        let visitor = visit.visitor.clone();
        visitor
            .once(&form, async move { answer(act(visit.clone()).await, visit, show).await })
            .await
    })
}

async fn answer(acted: Acted, visit: Visit, show: Step<Shown>) -> Response {
    match acted {
        Ok(Done::Stay(notice)) => {
            visit.announce(&notice, visit.visitor.redirect(visit.visitor.here()))
        }
        Ok(Done::Go(page, notice)) => {
            visit.announce(&notice, Redirect::to(&(visit.base.clone() + &page)).into_response())
        }
        Ok(Done::Show(screen)) | Err(Halt::Unconfirmed(screen)) => visit.frame(Ok(screen), None),
        Ok(Done::Leave(response)) => response,
        Err(Halt::Refused(problem)) => shown(show, visit, Some(problem)).await,
    }
}

//! The console: pages rendered here, over the operations that the API calls.
//!
//! A page is a function that shows it and, if it has forms, one that acts on them. Forms post to
//! the page's own address, so a refused one comes back with what was typed in it.

mod accounts;
mod activity;
mod approvals;
mod apps;
mod arguments;
mod chart;
mod connections;
mod flow;
mod frame;
mod governing;
mod jobs;
mod members;
mod portal;
mod receipts;
mod review;
mod rules;
mod second_factor;
mod setup;
mod sql;
mod tools;
mod visit;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use futures_util::future::BoxFuture;
use model::WorkspaceId;

use crate::Server;
use crate::erased::erased;
use crate::people::Visitor;
use crate::problem::Problem;
use frame::Screen;
use visit::Visit;

type Shown = Result<Screen, Problem>;
type Acted = Result<Done, Problem>;

/// What follows a form that was taken.
enum Done {
    /// Back to the same page, with this said on it.
    Stay(String),
    /// To another page of the console, likewise.
    Go(String, String),
    /// What can be shown only once, such as a new token.
    Show(Screen),
    Leave(Response),
}

pub fn routes() -> Router<Arc<Server>> {
    let pages = [
        ("", get(erased(frame::home))),
        ("activity", page(activity::show)),
        ("calls", page(receipts::list)),
        ("calls.csv", get(erased(receipts::export))),
        ("calls/{id}", page(receipts::show)),
        ("tools", page(tools::list)),
        ("tools/{id}", forms(tools::show, tools::call)),
        ("sql", forms(sql::show, sql::run)),
        ("review", forms(review::show, review::approve)),
        ("connections", page(connections::list)),
        ("connections/{id}", forms(connections::show, connections::change)),
        ("catalog", page(connections::catalog)),
        ("catalog/{id}", forms(connections::offer, connections::add)),
        ("link/{id}/{principal}", get(erased(setup::link))),
        ("apps", forms(apps::show, apps::switch)),
        ("signals", page(apps::signals)),
        ("approvals", page(approvals::list)),
        ("approvals/{id}", forms(approvals::show, approvals::decide)),
        ("flow", forms(flow::show, flow::change)),
        ("tasks/{id}", page(flow::task)),
        ("rules", page(rules::show)),
        ("replay", forms(governing::replay, governing::try_out)),
        ("unused", page(governing::unused)),
        ("suspensions", forms(governing::suspensions, governing::switch)),
        ("jobs", forms(jobs::show, jobs::change)),
        ("members", forms(members::list, members::add)),
        ("members/{id}", forms(members::show, members::change)),
        ("roles", forms(members::roles, members::change_role)),
        ("tokens", forms(accounts::tokens, accounts::change_tokens)),
        ("workspaces", forms(accounts::workspaces, accounts::change_workspaces)),
        ("setup", forms(setup::show, setup::change)),
        ("second-factor", forms(second_factor::show, second_factor::change)),
        ("portal", page(portal::list)),
        ("portal/{*id}", page(portal::show)),
    ];
    let home = get(async |visitor: Visitor| visitor.redirect(&WorkspaceId::home().console_path()));
    let router = Router::new()
        .route("/", home.clone())
        .route("/console", home.clone())
        .route("/console/", home)
        .route("/console/{workspace}", get(erased(frame::home)));
    pages.into_iter().fold(router, |router, (path, page)| {
        router.route(&format!("/console/{{workspace}}/{path}"), page)
    })
}

/// Erased for the same reason as handlers are.
type Step<T> = Arc<dyn Fn(Visit) -> BoxFuture<'static, T> + Send + Sync>;

fn step<F: Future + Send + 'static>(take: fn(Visit) -> F) -> Step<F::Output> {
    Arc::new(move |visit| Box::pin(take(visit)))
}

fn page<S>(show: fn(Visit) -> S) -> MethodRouter<Arc<Server>>
where
    S: Future<Output = Shown> + Send + 'static,
{
    showing(step(show))
}

fn forms<S, A>(show: fn(Visit) -> S, act: fn(Visit) -> A) -> MethodRouter<Arc<Server>>
where
    S: Future<Output = Shown> + Send + 'static,
    A: Future<Output = Acted> + Send + 'static,
{
    acting(step(show), step(act))
}

fn showing(show: Step<Shown>) -> MethodRouter<Arc<Server>> {
    get(move |visit: Visit| async move { visit.frame(show(visit.clone()).await, None) })
}

fn acting(show: Step<Shown>, act: Step<Acted>) -> MethodRouter<Arc<Server>> {
    showing(show.clone()).post(move |mut visit: Visit, body: Body| async move {
        match visit.read_form(body).await {
            Ok(form) => {
                let visitor = visit.visitor.clone();
                let work = async move { answer(act(visit.clone()).await, visit, show).await };
                visitor.once(&form, work).await
            }
            Err(refusal) => answer(Err(refusal), visit, show).await,
        }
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
        Ok(Done::Show(screen)) => visit.frame(Ok(screen), None),
        Ok(Done::Leave(response)) => response,
        Err(refusal) => visit.frame(show(visit.clone()).await, Some(refusal)),
    }
}

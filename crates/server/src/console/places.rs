//! Every page, and who may open it. The routes, the menu and each link go by this one table, so
//! nobody is offered what they would be refused.

use std::sync::Arc;

use api::Operation;
use api::approvals::ListApprovals;
use api::connections::{BeginConnecting, ListConnections};
use api::flow::GetFlow;
use api::governing::{ListSuspensions, ListUnused, Replay};
use api::history::{GetActivity, SearchReceipts};
use api::jobs::ListJobs;
use api::people::Invite;
use api::resources::RunSql;
use api::status::{ListApps, ListRoles, ListSignals};
use api::tokens::ListTokens;
use api::tools::ListReviews;
use axum::Router;
use axum::routing::{MethodRouter, get};
use model::Error;

use super::form::{forms, page};
use super::*;
use crate::Server;
use crate::erased::erased;

pub struct Place {
    pub path: &'static str,
    pub admits: fn(&Visit) -> Result<(), Error>,
    route: fn() -> MethodRouter<Arc<Server>>,
    /// Its heading and its title, if it is in the menu.
    pub item: Option<(&'static str, &'static str)>,
}

macro_rules! places {
    ($(
        $path:literal $admits:expr => $route:expr $(, in $heading:literal as $title:literal)?;
    )*) => {
        pub static PLACES: &[Place] = &[$(Place {
            path: $path,
            admits: $admits,
            route: || $route,
            item: [$(Some(($heading, $title)),)? None][0],
        },)*];
    };
}

places! {
    "activity" needs::<GetActivity> => page(activity::show), in "Watch" as "Activity";
    "calls" needs::<SearchReceipts> => page(receipts::list), in "Watch" as "Receipts";
    "calls.csv" needs::<SearchReceipts> => get(erased(csv::export));
    "calls/{id}" needs::<SearchReceipts> => page(receipts::show);
    "tasks/{id}" needs::<SearchReceipts> => page(flow::task);
    "approvals" needs::<ListApprovals> => page(approvals::list), in "Watch" as "Approvals";
    "approvals/{id}" anyone => forms(approvals::show, approvals::decide);
    "flow" needs::<GetFlow> => forms(flow::show, flow::change), in "Watch" as "Flow guard";
    "jobs" needs::<ListJobs> => page(jobs::list), in "Watch" as "Jobs";
    "jobs/{id}" needs::<ListJobs> => forms(jobs::show, jobs::change);
    "signals" needs::<ListSignals> => page(apps::signals), in "Watch" as "Signals";

    "tools" anyone => page(tools::list), in "Offer" as "Tools";
    "tools/{id}" anyone => forms(tools::show, tools::call);
    "review" needs::<ListReviews> => forms(review::show, review::approve), in "Offer" as "Review";
    "connections" needs::<ListConnections> => page(connections::list), in "Offer" as "Connections";
    "connections/{id}" needs::<ListConnections> => forms(connection::show, connection::change);
    "catalog" needs::<BeginConnecting> => page(connecting::catalog);
    "catalog/{id}" needs::<BeginConnecting> => forms(connecting::offer, connecting::add);
    "link/{id}/{principal}" anyone => get(erased(setup::link));
    "apps" needs::<ListApps> => forms(apps::show, apps::switch), in "Offer" as "Apps";

    "rules" rules::admits => page(rules::show), in "Govern" as "Rules and quotas";
    "replay" needs::<Replay> => forms(governing::replay, governing::try_out),
        in "Govern" as "Try a rule";
    "unused" needs::<ListUnused> => page(governing::unused), in "Govern" as "Unused";
    "suspensions" needs::<ListSuspensions> => forms(governing::suspensions, governing::switch),
        in "Govern" as "Suspend";
    "members" leads => forms(members::list, members::add), in "Govern" as "Members";
    "members/{id}" leads => forms(members::show, members::change);
    "roles" needs::<ListRoles> => forms(roles::list, roles::create), in "Govern" as "Roles";
    "roles/{id}" needs::<ListRoles> => forms(roles::show, roles::change);
    "tokens" needs::<ListTokens> => forms(accounts::show, accounts::change),
        in "Govern" as "Tokens";
    "workspaces" leads => forms(workspaces::show, workspaces::change),
        in "Govern" as "Workspaces";

    "portal" portal::admits => page(portal::list), in "You" as "Portal";
    "portal/{*id}" anyone => page(portal::show);
    "sql" needs::<RunSql> => forms(sql::show, sql::run), in "You" as "SQL";
    "setup" anyone => forms(setup::show, setup::change), in "You" as "Set-up";
    "second-factor" anyone => forms(second_factor::show, second_factor::change);
}

pub fn needs<O: Operation>(v: &Visit) -> Result<(), Error> {
    v.requester.require_use_for(O::NEEDS)
}

fn leads(v: &Visit) -> Result<(), Error> {
    needs::<Invite>(v).map_err(|error| match error {
        Error::Lacking(_) => Error::Forbidden("this page is for owners and admins".into()),
        other => other,
    })
}

fn anyone(_: &Visit) -> Result<(), Error> {
    Ok(())
}

/// The first segment of an address in the console.
pub fn section(address: &str) -> &str {
    address.split(['/', '?']).next().unwrap_or_default()
}

impl Visit {
    /// Whether they may open all that lies beside `address`.
    pub fn opens(&self, address: &str) -> bool {
        let mut alike = PLACES.iter().filter(|place| section(place.path) == section(address));
        alike.all(|place| (place.admits)(self).is_ok())
    }

    /// Fails unless they may open the page that they have asked for.
    pub(super) fn require_entry(&self) -> Result<(), Error> {
        let asked = PLACES.iter().find(|place| self.route.strip_prefix(PREFIX) == Some(place.path));
        asked.map_or(Ok(()), |place| (place.admits)(self))
    }
}

const PREFIX: &str = "/console/{workspace}/";

pub fn routes() -> Router<Arc<Server>> {
    let entrances = ["/", "/console", "/console/"].map(|path| (path, get(erased(frame::enter))));
    let homes = [PREFIX.trim_end_matches('/'), PREFIX].map(|path| (path, get(erased(frame::home))));
    let router = entrances
        .into_iter()
        .chain(homes)
        .fold(Router::new(), |router, (path, route)| router.route(path, route));
    PLACES.iter().fold(router, |router, place| {
        router.route(&format!("{PREFIX}{}", place.path), (place.route)())
    })
}

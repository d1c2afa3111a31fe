//! The flow guard: noting what a caller is handed, and stopping what could carry it out.
//!
//! A reading is on disk before its call goes out. So whatever an agent does about a result finds
//! that reading in the store, on any node, and nothing has to be asked again under the lock.

use std::collections::BTreeSet;
use std::sync::Arc;

use authority::Acl;
use catalog::sources::Source;
use catalog::{Catalog, Found, Principal, Tool};
use flow::{Destination, Exit, Outlet, Settings};
use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;
use model::flow::{Allowance, FlowState, Hazard, Leave, NewDestination, Reading, Taint};
use model::{Error, Via};
use receipts::Approved;
use serde_json::{Value, json};

use super::Call;
use super::admission::Admitted;
use super::attempt::Attempt;

/// Longer arguments are searched for links away from the serving threads.
const BYTES_IN_PLACE: usize = 8 << 10;
const READINGS_SHOWN: usize = 20;

/// What a caller has read.
#[derive(Default)]
pub struct Past {
    pub state: FlowState,
    readings: Vec<Reading>,
}

pub enum Finding {
    Clear,
    Allowed(Approved),
    Hazard(Hazard),
}

fn concerns(state: FlowState, tool: &Tool) -> bool {
    tool.nature.exit != Exit::None
        && state.is_exposed
        && (state.holds_private || tool.nature.is_private)
}

/// It names no argument, so it is fit for a webhook.
pub fn reason_for(hazard: &Hazard) -> String {
    let source = hazard.readings.iter().find(|one| one.taint == Taint::Untrusted);
    let source =
        source.map_or("it reads".into(), |one| format!("by {}, its caller has read", one.tool));
    let exit = match hazard.destinations.is_empty() {
        true => "does not say whom it reaches",
        false => "reaches a destination that is not known",
    };
    format!("{source} what outsiders may have written, and this call {exit}")
}

/// Those through which the call could carry data out. A component's code may call its tools in
/// any order, so each counts as coming after all of them, unless there is only one call.
pub fn connections_at_risk(catalog: &Catalog, tool: &Tool, state: FlowState) -> Vec<String> {
    let callees = Vec::from_iter(catalog.callees(tool).map(|one| &**one));
    let is_lone = matches!(&tool.source, Source::Component(one) if one.program.acts_once);
    let earlier = callees.iter().copied().filter(|_| !is_lone).chain([tool]);
    let taints = earlier.flat_map(|one| catalog.taints_of(one, &Value::Null));
    let within = taints.fold(state, FlowState::with);
    let inner = callees.iter().copied().filter(|callee| concerns(within, callee));
    let exits = inner.chain(concerns(state, tool).then_some(tool));
    let keys = exits.filter_map(|one| Some(one.source.upstream()?.key.clone()));
    Vec::from_iter(BTreeSet::from_iter(keys))
}

/// Those that a call names, and those that it merely links to.
pub type Destinations = [BTreeSet<Destination>; 2];

/// Says why a repository that the call names is no safe place, if it is none.
pub type Probe<'a> = &'a (dyn Fn(Destination) -> BoxFuture<'a, Option<&'static str>> + Sync);

/// A call that could carry data out, with all that bears on it.
pub struct Inquiry<'a> {
    pub tool: &'a Tool,
    pub holder: &'a str,
    pub past: Past,
    /// At risk.
    pub connections: Vec<String>,
    pub settings: &'a Settings,
    /// Its caller's, that are in force.
    pub allowances: Vec<Allowance>,
}

impl Past {
    pub fn of(principal: &Principal, readings: Vec<Reading>) -> Self {
        let first = FlowState { is_exposed: false, holds_private: principal.is_a_persons() };
        Self { state: readings.iter().fold(first, |state, one| state.with(one.taint)), readings }
    }
}

/// The tool that asks the forge about the repositories that `tool` names.
pub fn probe_for<'a>(catalog: &'a Catalog, tool: &Tool) -> Option<&'a Found> {
    tool.nature.route()?.to.iter().find(|outlet| Outlet::is_repository(outlet))?;
    let Source::Rest(source) = &tool.source else { return None };
    catalog.connections[&source.upstream.key].probe.as_ref()
}

impl Inquiry<'_> {
    fn given(&self, leave: &Leave) -> Option<Approved> {
        let allowance = self.allowances.iter().find(|one| one.leave == *leave)?;
        Some(Approved { id: allowance.id.clone(), by: allowance.given_by.clone() })
    }

    /// `found` is `None` if the call does not say whom it reaches.
    pub async fn judge(self, found: Option<Destinations>, probe: Probe<'_>) -> Finding {
        let Self { tool, holder, settings, .. } = self;
        let for_an_hour = self.connections.iter().map(|key| {
            self.given(&Leave::Connection { connection: key.clone(), holder: holder.into() })
        });
        if let Some(allowance) =
            for_an_hour.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop())
        {
            return Finding::Allowed(allowance);
        }

        let (mut destinations, mut allowance, says_whom) = (Vec::new(), None, found.is_some());
        let [named, linked] = found.unwrap_or_default();
        let (named_count, all) = (named.len(), Vec::from_iter(named.into_iter().chain(linked)));
        for (index, destination) in all.into_iter().enumerate() {
            let route = tool.nature.route().filter(|_| index < named_count);
            let is_listed = settings.known.iter().any(|one| one.covers(&destination));
            let is_public = settings.public.iter().any(|one| one.may_cover(&destination));
            let text = destination.to_string();
            let by_leave = self.given(&Leave::Destination { destination: text.clone() });
            let is_known = is_listed || by_leave.is_some();
            let objection = match destination {
                Destination::Unknown(_, why) => Some(why),
                _ if !self.past.state.holds_private => None,
                _ if is_public => Some("everyone can read it"),
                _ if route.is_some_and(|route| route.is_public) => {
                    Some("everyone may be able to read it")
                }
                _ if is_known && route.is_some() => probe(destination).await,
                _ => None,
            };
            if !is_known || objection.is_some() {
                destinations.push(NewDestination { text, objection: objection.map(Into::into) });
            } else if !is_listed {
                allowance = by_leave;
            }
        }
        if says_whom && destinations.is_empty() {
            return allowance.map_or(Finding::Clear, Finding::Allowed);
        }
        let Self { past: Past { mut readings, .. }, connections, .. } = self;
        destinations.dedup();
        readings.sort_by_key(|one| one.taint != Taint::Untrusted);
        readings.truncate(READINGS_SHOWN);
        Finding::Hazard(Hazard { readings, destinations, connections, holder: holder.into() })
    }
}

impl Attempt<'_> {
    /// Whether the guard can have anything to say. The outermost call answers for all beneath it.
    pub fn is_guarded(&self, tool: &Tool) -> bool {
        let may_be_exposed = self.snapshot.catalog.can_expose
            || self.claim.job().is_some()
            || !self.snapshot.exposed_until.has_passed();
        let is_exit = || tool.nature.exit != Exit::None;
        let has_exits =
            || self.snapshot.catalog.callees(tool).any(|one| one.nature.exit != Exit::None);
        may_be_exposed
            && self.claim.parent.is_none()
            && !self.call.is_listed
            && (is_exit() || has_exits())
    }

    pub async fn past(&self) -> Result<Past, Error> {
        let Some(holder) = self.claim.holder(self.principal) else { return Ok(Past::default()) };
        Ok(Past::of(self.principal, self.claim.workspace.ledger.readings(holder).await?))
    }

    pub async fn assess(
        &self,
        admitted: &Admitted<'_>,
        past: Past,
        settings: &Settings,
    ) -> Result<Finding, Error> {
        let tool = admitted.tool;
        let Some(holder) = self.claim.holder(self.principal) else { return Ok(Finding::Clear) };
        let connections = connections_at_risk(&self.snapshot.catalog, tool, past.state);
        if connections.is_empty() {
            return Ok(Finding::Clear);
        }
        let mut allowances = self.claim.workspace.ledger.allowances_of(&self.principal.id).await?;
        allowances.retain(|one| self.snapshot.can_approve(&one.given_by));
        let inquiry = Inquiry { tool, holder, past, connections, settings, allowances };
        let probe = |destination| self.objection_to_repository(tool, destination).boxed();
        Ok(inquiry.judge(self.destinations(admitted).await, &probe).await)
    }

    async fn destinations(
        &self,
        Admitted { tool, arguments, .. }: &Admitted<'_>,
    ) -> Option<Destinations> {
        let find =
            |tool: &Tool, given: &mcp::Arguments| tool.nature.route()?.destinations(&given.tree);
        match arguments.text.len() <= BYTES_IN_PLACE {
            true => find(tool, arguments),
            false => self.claim.workspace.node.go_through(tool, arguments, find).await.ok()?,
        }
    }

    /// A repository can be made public at any time, so its forge is asked at each call.
    async fn objection_to_repository(
        &self,
        tool: &Arc<Tool>,
        destination: Destination,
    ) -> Option<&'static str> {
        let probe = probe_for(&self.snapshot.catalog, tool)?;
        let Destination::Name(name) = destination else { return None };
        let (owner, repo) = name.split_once('/')?;
        let call = Call::new(
            Via::Relay,
            probe.name().into(),
            json!({ "owner": owner, "repo": repo }).to_string(),
        );
        let claim = self.aside(tool, None, Acl::from_iter([probe.path().to_use()]));
        let reply = claim.call_beneath(call).await;
        let described = reply.ok().and_then(|json| serde_json::from_str::<Value>(&json).ok());
        match described.and_then(|repository| repository["private"].as_bool()) {
            Some(true) => None,
            Some(false) => Some("it is a public repository"),
            None => Some("its forge does not say that it is private"),
        }
    }
}

//! Ending what callers have of servers when their access ends, and keeping it when a name changes.

use std::collections::HashSet;
use std::sync::Arc;

use catalog::sources::Source;
use catalog::{Catalog, Connection, Found, Tool};
use filtrera::Verb;
use model::PrincipalId;
use upstreams::SHARED;

use crate::{Gateway, Snapshot, Workspace, off_thread};

/// The scheduler and the callers of public ingresses hold no token that could end.
fn is_of_the_gateway(owner: &str) -> bool {
    owner == SHARED || owner.starts_with("system:")
}

/// Its own tools, and the components that call one of those.
fn leading_to<'a>(connection: &'a Connection, catalog: &'a Catalog) -> Vec<&'a Arc<Tool>> {
    let prefix = format!("{}/", connection.key());
    let calls_it = |tool: &&Arc<Tool>| {
        let Source::Component(component) = &tool.source else { return false };
        component.program.effects.targets(Verb::Call).any(|(id, _)| id.starts_with(&prefix))
    };
    let offered = &catalog.applications.ingresses;
    let components =
        offered.tools.iter().chain(offered.endpoints.values()).chain(offered.jobs.values());
    let own = connection.tools.iter().chain(&connection.relays).filter_map(Found::published);
    own.chain(components.filter_map(Found::published).filter(calls_it)).collect()
}

impl Snapshot {
    /// How many callers have one of this connection.
    pub fn instances_of(&self, connection: &str) -> usize {
        let upstreams = self.upstreams.values().filter(|one| one.spec.key == connection);
        upstreams.map(|upstream| upstream.instances().len()).sum()
    }

    /// Ends the instances of those who could no longer make a call of them.
    pub(crate) fn end_orphaned_instances(&self) {
        let upstreams = self.upstreams.values().map(|one| (one, one.owners()));
        for (upstream, owners) in upstreams.filter(|(_, owners)| !owners.is_empty()) {
            let tools = leading_to(&self.catalog.connections[&upstream.spec.key], &self.catalog);
            let may_call = |owner: &PrincipalId| {
                let mut held = self.access.owned_by(owner).map(|one| &one.authority);
                held.any(|held| {
                    tools.is_empty() || tools.iter().any(|tool| tool.is_permitted(held))
                })
            };
            let orphans =
                owners.iter().filter(|owner| !is_of_the_gateway(owner) && !may_call(owner));
            orphans.for_each(|owner| upstream.retire_instance(owner));
        }
    }
}

impl Workspace {
    /// Commands are the default workspace's alone.
    pub(crate) async fn arrange_homes(&self, catalog: &Arc<Catalog>) {
        if !self.is_default() {
            return;
        }
        let (catalog, homes) = (catalog.clone(), self.node.site.machine.homes.clone());
        let arranged = off_thread(move || {
            let connections = catalog.connections.values();
            let commands = connections
                .filter_map(|one| Some((one.key(), one.upstream.destination.command()?)));
            homes.arrange_for(&Vec::from_iter(commands))
        });
        if let Err(error) = arranged.await {
            tracing::warn!("the homes of commands cannot be arranged: {error}");
        }
    }
}

impl Gateway {
    pub(crate) async fn sweep_homes(&self) {
        let (snapshot, homes) = (self.default.snapshot(), self.node.site.machine.homes.clone());
        off_thread(move || {
            let people = snapshot.holders.people().map(|person| &*person.id);
            let known = HashSet::<_>::from_iter(
                snapshot.access.live().map(|one| &*one.owner).chain(people),
            );
            if let Err(error) =
                homes.sweep(|owner| is_of_the_gateway(owner) || known.contains(owner))
            {
                tracing::warn!("old homes cannot be swept away: {error}");
            }
        })
        .await
    }
}

//! The answers to `tools/list`, kept for all callers who would get the same one.

use std::collections::HashMap;
use std::sync::Arc;

use authority::Authority;
use bytes::Bytes;
use catalog::{Connection, Found, Tool};
use documents::Wording;
use mcp::Era;
use model::{McpEndpoint, Namespace, Purpose};
use parking_lot::Mutex;

use crate::{Session, Snapshot};

const KEPT_BYTES_MAX: usize = 32 << 20;
/// What keeping an answer costs besides its bytes, roughly.
const ENTRY_BYTES: usize = 1024;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    authority: Authority,
    namespace: Namespace,
    era: Era,
    searches: bool,
    team: Option<Arc<str>>,
    /// For each connection.
    are_down: Vec<bool>,
}

/// With their weight.
#[derive(Default)]
pub struct Listings(Mutex<(HashMap<Key, Bytes>, usize)>);

impl Snapshot {
    /// Not while its upstream is down.
    pub(crate) fn lists(&self, tool: &Tool, authority: &Authority, team: Option<&str>) -> bool {
        tool.is_permitted(authority)
            && self.catalog.serves(team, tool)
            && self.outage(tool).is_none()
    }
}

impl Session {
    /// Whether it is listed only the tools that find and call the others.
    fn searches(&self, endpoint: McpEndpoint) -> bool {
        endpoint == McpEndpoint::Search
            || matches!(self.identity.token.purpose, Purpose::Service { searches: true, .. })
    }

    pub(crate) fn listed(&self, endpoint: McpEndpoint) -> impl Iterator<Item = &Arc<Tool>> {
        let (catalog, authority) = (&self.snapshot.catalog, &self.identity.authority);
        let searches = self.searches(endpoint);
        let team = self.team.as_deref();
        let can_write = move || {
            catalog.permitted_for(authority).any(|tool| tool.is_write && catalog.serves(team, tool))
        };
        let tools = if searches { &catalog.for_search } else { &catalog.published };
        tools.iter().filter(move |tool| {
            self.snapshot.lists(tool, authority, team)
                && !(searches && tool.is_write && !can_write())
        })
    }

    /// What the servers of this caller's tools say of them, as it was reviewed.
    pub fn instructions(&self) -> String {
        let (catalog, team) = (&self.snapshot.catalog, self.team.as_deref());
        let of = |connection: &Arc<Connection>| {
            let text = Wording::instructions_in(connection.pinned(Wording::Instructions)?)?;
            let mut tools = connection.tools.iter().filter_map(Found::published);
            tools.find(|tool| {
                tool.is_permitted(&self.identity.authority) && catalog.serves(team, tool)
            })?;
            let (key, prefix) = (connection.key(), connection.spec.prefix(connection.key()));
            let naming = (!prefix.is_empty())
                .then(|| format!(", whose tools have `{prefix}` before their names here,"));
            Some(format!("\n\nThe server `{key}`{} says:\n{text}", naming.unwrap_or_default()))
        };
        let own = team
            .and_then(|team| catalog.subsets.get(team))
            .filter(|one| !one.instructions.is_empty());
        let own = own.map(|subset| format!("\n\n{}", subset.instructions));
        own.into_iter().chain(catalog.connections.values().filter_map(of)).collect()
    }

    /// The tools that this caller may use, as a JSON array.
    pub fn list_tools(&self, endpoint: McpEndpoint, era: Era) -> Bytes {
        let (snapshot, namespace) = (&self.snapshot, endpoint.namespace());
        let are_down = || {
            let upstreams = snapshot.catalog.connections.values().map(|one| &one.upstream);
            Vec::from_iter(upstreams.map(|one| snapshot.upstream(one).outage().is_some()))
        };
        let (authority, searches) = (self.identity.authority.clone(), self.searches(endpoint));
        let key = Key {
            authority,
            namespace,
            era,
            searches,
            team: self.team.clone(),
            are_down: are_down(),
        };
        if let Some(known) = snapshot.listings.0.lock().0.get(&key) {
            return known.clone();
        }

        let mut json = String::from("[");
        for tool in self.listed(endpoint) {
            json.extend((json.len() > 1).then_some(','));
            tool.listing.write(tool.name_in(namespace), era, &mut json);
        }
        let json = Bytes::from((json + "]").into_bytes().into_boxed_slice());
        if key.are_down == are_down() {
            let (kept, weight) = &mut *snapshot.listings.0.lock();
            if *weight > KEPT_BYTES_MAX {
                (*kept, *weight) = Default::default();
            }
            *weight += json.len() + ENTRY_BYTES;
            kept.insert(key, json.clone());
        }
        json
    }
}

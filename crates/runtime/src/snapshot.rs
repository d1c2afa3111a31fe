//! A workspace as it stood at one version.

use std::sync::Arc;

use catalog::{Access, Basis, Catalog, Tool};
use documents::{ListedTool, UpstreamSpec};
use graph::LiveGraph;
use model::{Error, Holders, Kind, Limits, Member, PrincipalId, Resource, ResourceId};
use policy::Policy;
use store::{Offers, State, Version};
use upstreams::Upstream;

use crate::listings::Listings;
use crate::queries::live_graph;

/// Immutable, and swapped whole. A request asks it, and no table, what exists.
pub struct Snapshot {
    pub version: Version,
    pub holders: Arc<Holders>,
    pub access: Arc<Access>,
    pub catalog: Arc<Catalog>,
    pub policy: Arc<Policy>,
    pub(crate) upstreams: Arc<Upstreams>,
    pub(crate) graph: Option<Arc<LiveGraph>>,
    pub(crate) listings: Arc<Listings>,
}

/// One for each that the catalog describes.
type Upstreams = foldhash::HashMap<ResourceId, Arc<Upstream>>;

fn read_listing(
    (uid, json): (ResourceId, String),
) -> Result<(ResourceId, Arc<[ListedTool]>), Error> {
    match serde_json::from_str(&json) {
        Ok(tools) => Ok((uid, tools)),
        Err(_) => Err(Error::damaged(format!("the listing of {uid}"))),
    }
}

impl Snapshot {
    /// Takes from `earlier` what has not changed. Compiling can take a while, so this is not for a
    /// thread that serves.
    pub(crate) fn of(state: State, earlier: Option<&Self>, basis: Basis) -> Result<Self, Error> {
        let State { version, holders, is_addition, offers } = state;
        let (policy, upstreams, listings) = match (offers, earlier) {
            (None, Some(same)) => {
                (same.policy.clone(), same.upstreams.clone(), same.listings.clone())
            }
            (offers, _) => {
                let Offers { resources, listings } = offers.unwrap_or_default();
                let listings = listings.into_iter().map(read_listing).collect::<Result<_, _>>()?;
                let policy =
                    Policy::build(resources, listings, earlier.map(|one| &*one.policy), basis)?;
                let upstreams = upstreams_of(&policy.catalog, earlier, basis.limits);
                (policy.into(), upstreams.into(), Arc::default())
            }
        };
        let catalog = policy.catalog.clone();
        let graph = live_graph(&catalog, earlier.and_then(|one| one.graph.as_ref()), basis.limits);
        let with_access = |holders: Arc<Holders>, known| {
            let access = Arc::new(Access::new(&holders, &catalog.roles, known));
            (holders, access)
        };
        let (holders, access) = match (holders, earlier) {
            (None, Some(same)) if same.catalog.roles == catalog.roles => {
                (same.holders.clone(), same.access.clone())
            }
            (None, Some(same)) => with_access(same.holders.clone(), None),
            (Some(added), Some(earlier)) if is_addition => {
                with_access(earlier.holders.with(added).into(), Some(&*earlier.access))
            }
            (all, _) => with_access(all.unwrap_or_default().into(), None),
        };
        Ok(Self { version, holders, access, catalog, policy, upstreams, graph, listings })
    }

    pub fn member(&self, principal: &PrincipalId) -> Option<&Member> {
        self.holders.member(principal).map(Arc::as_ref)
    }

    /// What runs for a description in this snapshot's catalog.
    pub fn upstream(&self, spec: &UpstreamSpec) -> &Arc<Upstream> {
        &self.upstreams[&spec.id]
    }

    /// Whether its catalog still has this very description.
    pub(crate) fn describes(&self, spec: &Arc<UpstreamSpec>) -> bool {
        self.upstreams.get(&spec.id).is_some_and(|one| Arc::ptr_eq(&one.spec, spec))
    }

    /// Why `tool` cannot be called at the moment.
    pub fn outage(&self, tool: &Tool) -> Option<Arc<str>> {
        self.upstream(tool.source.upstream()?).outage()
    }

    /// The links that have lost their connection or their member.
    pub(crate) fn stray_links(&self) -> impl Iterator<Item = ResourceId> {
        let is_stray = |resource: &&Resource| {
            let link = self.catalog.links.get(&resource.id);
            link.is_none_or(|link| self.member(&link.principal).is_none())
        };
        Kind::Link.among(&self.catalog.resources).filter(is_stray).map(|one| one.uid.clone())
    }
}

fn upstreams_of(catalog: &Catalog, earlier: Option<&Snapshot>, limits: &Limits) -> Upstreams {
    let running = |spec: &Arc<UpstreamSpec>| match earlier {
        Some(earlier) if earlier.describes(spec) => earlier.upstream(spec).clone(),
        _ => Arc::new(Upstream::new(spec.clone(), limits)),
    };
    catalog.upstreams().map(|(_, spec)| (spec.id.clone(), running(spec))).collect()
}

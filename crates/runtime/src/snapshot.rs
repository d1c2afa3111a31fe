//! A workspace as it stood at one version.

use std::sync::Arc;

use catalog::sources::{ComponentTool, Source};
use catalog::{Access, Basis, Catalog, Tool};
use clock::Moment;
use documents::{ListedTool, UpstreamSpec};
use filtrera::Verb;
use graph::LiveGraph;
use model::{Error, HolderNews, Holders, Kind, Limits, Member, PrincipalId, Resource, ResourceId};
use policy::{Guardrails, Policy};
use store::{News, Offers, Revision, Topic, Version};
use upstreams::Upstream;

use crate::Call;
use crate::listings::Listings;
use crate::queries::live_graph;

/// Immutable, and swapped whole. A request asks it, and no table, what exists.
#[derive(Clone)]
pub struct Snapshot {
    pub version: Version,
    /// The last revision that did more than add or revoke.
    pub reshaped: i64,
    /// The store has gone back, and no call is made until an operator has settled that.
    pub(crate) is_halted: bool,
    /// It matters where the tools that exposed them have gone.
    pub(crate) exposed_until: Moment,
    /// The revision that the catalog was built at, and those of resources since, which it lacks.
    pub(crate) built: i64,
    pub(crate) unbuilt: Vec<Revision>,
    pub holders: Holders,
    pub access: Access,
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
    let damaged = |_| Error::damaged(format!("the listing of {uid}"));
    let mut tools: Vec<ListedTool> = serde_json::from_str(&json).map_err(damaged)?;
    // They then share their memory.
    let unchanged = tools.iter_mut().filter(|tool| tool.pinned == tool.offered);
    unchanged.for_each(|tool| tool.offered = tool.pinned.clone());
    Ok((uid, tools.into()))
}

/// All of a snapshot that follows from its resources.
pub(crate) struct Built {
    pub revision: i64,
    pub policy: Arc<Policy>,
    upstreams: Arc<Upstreams>,
    graph: Option<Arc<LiveGraph>>,
}

impl Built {
    /// Takes from `earlier` what has not changed.
    pub fn of(offers: Offers, earlier: Option<&Snapshot>, basis: Basis) -> Result<Self, Error> {
        let Offers { revision, resources, listings } = offers;
        let listings = listings.into_iter().map(read_listing).collect::<Result<_, _>>()?;
        let policy = Policy::build(resources, listings, earlier.map(|one| &*one.policy), basis)?;
        let upstreams = upstreams_of(&policy.catalog, earlier, basis.limits).into();
        let graph =
            live_graph(&policy.catalog, earlier.and_then(|one| one.graph.as_ref()), basis.limits);
        Ok(Self { revision, policy: policy.into(), upstreams, graph })
    }
}

impl Snapshot {
    /// Of all that the store holds. Compiling can take a while, so this is not for a thread that
    /// serves.
    pub(crate) fn of(
        (news, offers): (News, Offers),
        earlier: Option<&Self>,
        basis: Basis,
    ) -> Result<Self, Error> {
        let Built { revision, policy, upstreams, graph } = Built::of(offers, earlier, basis)?;
        let (holders, access, listings, unbuilt) = Default::default();
        let (version, catalog) = (news.version, policy.catalog.clone());
        let (reshaped, built, is_halted) = (revision, revision, false);
        Ok(Self {
            version,
            reshaped,
            is_halted,
            exposed_until: news.exposed_until,
            built,
            unbuilt,
            holders,
            access,
            catalog,
            policy,
            upstreams,
            graph,
            listings,
        }
        .after(news))
    }

    /// It takes as long as there is news, however much else there is.
    pub(crate) fn after(
        mut self,
        News { version, revisions, holders, is_halted, exposed_until }: News,
    ) -> Self {
        self.take_in(holders);
        for revision in revisions {
            if !matches!(revision.topic, Topic::Addition | Topic::Revocation) {
                self.reshaped = revision.number;
            }
            self.unbuilt.extend(revision.topic.is_of_resources().then_some(revision));
        }
        Self { version, is_halted, exposed_until, ..self }
    }

    pub(crate) fn take_in(&mut self, news: HolderNews) {
        let [removed, added] = self.holders.take_in(news);
        removed.iter().for_each(|token| self.access.dismiss(token));
        added.iter().for_each(|token| self.access.admit(token, &self.holders, &self.catalog.roles));
    }

    pub(crate) fn with(mut self, Built { revision, policy, upstreams, graph }: Built) -> Self {
        let catalog = policy.catalog.clone();
        if catalog.roles != self.catalog.roles {
            self.access = Access::new(&self.holders, &catalog.roles);
        }
        self.unbuilt.retain(|one| one.number > revision);
        Self {
            built: revision,
            catalog,
            policy,
            upstreams,
            graph,
            listings: Arc::default(),
            ..self
        }
    }

    /// Whether a call could be decided otherwise once the catalog has been built anew.
    pub(crate) fn is_behind_on(&self, call: &Call) -> bool {
        let tool = || self.catalog.find(call.via.namespace(), &call.name)?.published();
        self.unbuilt.iter().any(|revision| tool().is_none_or(|tool| self.may_alter(revision, tool)))
    }

    fn may_alter(&self, Revision { topic, subject, .. }: &Revision, tool: &Tool) -> bool {
        let is_judged_by_code = || self.policy.on(tool).is_some_and(Guardrails::runs_components);
        match (topic, &tool.source) {
            (_, Source::BuiltIn(_)) => true,
            (Topic::Listing, source) => source.upstream().is_some_and(|one| *one.id == **subject),
            (Topic::Code, Source::Component(ComponentTool { program, .. })) => {
                // Whether it writes depends on the code of the jobs that it schedules.
                program.sources().iter().any(|source| source.id.starts_with(subject))
                    || program.effects.targets(Verb::Schedule).next().is_some()
                    || is_judged_by_code()
            }
            (Topic::Code, _) => is_judged_by_code(),
            _ => true,
        }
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
        // At a personal connection, calls go by each member's own account.
        self.upstream(tool.source.upstream()?).outage().filter(|_| !self.catalog.is_personal(tool))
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

//! A workspace at run time: its store, and the snapshot of it that requests are decided on.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures_util::future::{BoxFuture, join_all};
use model::resources::Kind;
use model::resources::ListedTool;
use store::{Holders, Ledger, Member, Notary, Offers, State, Version, Writer};
use tokio::sync::Mutex;
use vault::Key;

use crate::Error;
use crate::access::Access;
use crate::catalog::Catalog;
use crate::dispatch::{Floods, Seats};
use crate::gateway::Node;

/// Immutable, and swapped whole. A request asks it, and no table, what exists.
pub struct Snapshot {
    pub version: Version,
    pub holders: Arc<Holders>,
    pub access: Arc<Access>,
    pub catalog: Arc<Catalog>,
}

fn read_listing(
    (uid, json): (String, String),
) -> Result<(String, Arc<[ListedTool]>), store::Error> {
    match serde_json::from_str(&json) {
        Ok(tools) => Ok((uid, tools)),
        Err(_) => Err(store::Error::Damaged(format!("the listing of {uid}"))),
    }
}

impl Snapshot {
    pub fn member(&self, principal: &str) -> Option<&Member> {
        self.holders.member(principal).map(Arc::as_ref)
    }

    /// Takes from `earlier` what has not changed. Compiling can take a while, so it happens off the
    /// threads that serve.
    async fn of(state: State, earlier: Option<Arc<Self>>, node: Arc<Node>) -> Result<Self, Error> {
        let build = move || {
            let State { version, holders, is_addition, offers } = state;
            let earlier = earlier.as_deref();
            let catalog = match (offers, earlier.map(|one| &one.catalog)) {
                (None, Some(same)) => same.clone(),
                (offers, earlier) => {
                    let Offers { resources, listings } = offers.unwrap_or_default();
                    let listings =
                        listings.into_iter().map(read_listing).collect::<Result<_, _>>()?;
                    Arc::new(Catalog::build(
                        resources,
                        listings,
                        earlier.map(|one| &**one),
                        node.setting(),
                    )?)
                }
            };
            let (holders, known) = match (holders, earlier) {
                (None, Some(same)) if same.catalog.roles == catalog.roles => {
                    let (holders, access) = (same.holders.clone(), same.access.clone());
                    return Ok(Self { version, holders, access, catalog });
                }
                (None, Some(same)) => (same.holders.clone(), None),
                (Some(added), Some(earlier)) if is_addition => {
                    (earlier.holders.with(added).into(), Some(&*earlier.access))
                }
                (all, _) => (all.unwrap_or_default().into(), None),
            };
            let access = Access::new(&holders, &catalog.roles, known).into();
            Ok(Self { version, holders, access, catalog })
        };
        off_thread(build).await
    }
}

pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

pub struct Workspace {
    pub node: Arc<Node>,
    pub ledger: Arc<Ledger>,
    pub writer: Writer,
    pub notary: Arc<Notary>,
    pub floods: Floods,
    pub seats: Seats,
    /// By the id of each rule on results that has run here: why it failed the last time, if it did.
    pub rule_faults: parking_lot::Mutex<HashMap<String, Option<String>>>,
    /// Stirs whenever what a caller is offered may have changed.
    pub changes: tokio::sync::watch::Sender<()>,
    snapshot: ArcSwap<Snapshot>,
    /// Held while a snapshot is built. Says whether upstreams are to be connected.
    is_started: Mutex<bool>,
}

impl Workspace {
    pub async fn open(
        node: Arc<Node>,
        id: &str,
        key: &Key,
        checkpoints: &Path,
    ) -> Result<Arc<Self>, Error> {
        let ledger = Ledger::open(node.store.clone(), id).await?;
        let notary = Notary::open(ledger.clone(), key.signer(), checkpoints).await?;
        let snapshot = Snapshot::of(ledger.state(None).await?, None, node.clone()).await?;
        Ok(Arc::new(Self {
            writer: Writer::start(ledger.clone()),
            floods: Floods::default(),
            seats: Seats::default(),
            changes: Default::default(),
            rule_faults: Default::default(),
            snapshot: ArcSwap::from_pointee(snapshot),
            is_started: Mutex::new(false),
            node,
            ledger,
            notary,
        }))
    }

    pub async fn start(self: &Arc<Self>) {
        let mut is_started = self.is_started.lock().await;
        *is_started = true;
        self.snapshot().catalog.connections.values().for_each(|c| c.upstream.start(self));
    }

    /// Waits a little for upstreams that are starting: longer for one whose tools are not known.
    pub async fn settle(&self) {
        let snapshot = self.snapshot();
        join_all(snapshot.catalog.connections.values().map(|connection| {
            let patience = Duration::from_secs(if connection.listing.is_some() { 3 } else { 8 });
            tokio::time::timeout(patience, connection.upstream.settled())
        }))
        .await;
    }

    pub fn id(&self) -> &str {
        self.ledger.workspace()
    }

    pub fn is_default(&self) -> bool {
        self.id() == store::DEFAULT_WORKSPACE
    }

    /// The latest that this node knows of, which may be out of date.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.load_full()
    }

    /// A snapshot that holds every change committed before this call, on any node.
    pub async fn current(self: &Arc<Self>) -> Result<Arc<Snapshot>, Error> {
        self.catch_up(self.ledger.version().await?).await
    }

    pub async fn catch_up(self: &Arc<Self>, version: Version) -> Result<Arc<Snapshot>, Error> {
        let known = self.snapshot();
        if known.version == version {
            return Ok(known);
        }
        // Erased, or every future that may come to this would carry it, in size and in build time.
        let reloading: BoxFuture<_> = Box::pin(self.reload(known, version));
        reloading.await
    }

    async fn reload(
        self: &Arc<Self>,
        known: Arc<Snapshot>,
        version: Version,
    ) -> Result<Arc<Snapshot>, Error> {
        let is_started = self.is_started.lock().await;
        let earlier = self.snapshot();
        let has_caught_up = earlier.version.generation >= version.generation
            && earlier.version.issued >= version.issued;
        if has_caught_up && !Arc::ptr_eq(&known, &earlier) {
            return Ok(earlier);
        }
        let state = self.ledger.state(Some((earlier.version, &earlier.holders))).await?;
        let snapshot =
            Arc::new(Snapshot::of(state, Some(earlier.clone()), self.node.clone()).await?);
        self.snapshot.store(snapshot.clone());
        self.changes
            .send_if_modified(|()| earlier.version.generation != snapshot.version.generation);
        if *is_started {
            self.hand_over(&earlier.catalog, &snapshot.catalog);
        }
        Ok(snapshot)
    }

    fn hand_over(self: &Arc<Self>, old: &Catalog, new: &Catalog) {
        let kept = HashSet::<_>::from_iter(new.upstreams().map(|(_, one)| Arc::as_ptr(one)));
        for (_, upstream) in old.upstreams().filter(|(_, one)| !kept.contains(&Arc::as_ptr(one))) {
            upstream.retire();
        }
        for (key, connection) in &new.connections {
            // What the allowlist now names is pinned at the next listing.
            if old.connections.get(key).is_some_and(|before| before.spec != connection.spec) {
                connection.upstream.look_again();
            }
            connection.upstream.start(self);
        }
    }

    /// Whether nothing is likely to need doing.
    pub async fn is_quiet(&self) -> bool {
        let is_developed =
            || Kind::DevelopmentApp.among(&self.snapshot().catalog.resources).next().is_some();
        !self.is_default()
            && self.changes.receiver_count() == 0
            && !is_developed()
            && self.notary.is_up_to_date().await
    }

    /// What is done now and then, and once more at the end.
    pub async fn tick(self: &Arc<Self>) {
        self.floods.summarise(&self.writer).await;
        let signed =
            self.notary.checkpoint().await.and(self.ledger.index().await).map_err(Error::from);
        let swept = self.current().await.and(self.sweep().await);
        if let Err(error) = signed.and(swept).and(self.keep_schedules().await) {
            tracing::warn!("{error}");
        }
    }
}

//! A workspace at run time: its store, and keeping up its snapshot.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use budget::{Budget, Party};
use catalog::Principal;
use futures_util::future::{BoxFuture, join_all};
use model::{Error, Kind, WorkspaceId};
use store::{Ledger, Notary, Version, Writer};
use tokio::sync::Mutex;
use vault::Key;

use crate::dispatch::Floods;
use crate::metrics::SeriesByConnection;
use crate::{Node, Snapshot, off_thread};

pub struct Workspace {
    id: WorkspaceId,
    pub node: Arc<Node>,
    pub ledger: Arc<Ledger>,
    pub(crate) writer: Writer,
    pub notary: Arc<Notary>,
    pub(crate) floods: Floods,
    pub(crate) seats: Budget,
    pub(crate) series: SeriesByConnection,
    /// By the id of each rule on results that has run here: why it failed the last time, if it did.
    pub(crate) rule_faults: parking_lot::Mutex<HashMap<String, Option<String>>>,
    /// Stirs whenever what a caller is offered may have changed.
    pub(crate) changes: tokio::sync::watch::Sender<()>,
    snapshot: ArcSwap<Snapshot>,
    /// Held while a snapshot is built. Says whether upstreams are to be connected.
    is_started: Mutex<bool>,
}

impl Workspace {
    pub async fn open(
        node: Arc<Node>,
        id: &WorkspaceId,
        key: &Key,
        checkpoints: &Path,
    ) -> Result<Arc<Self>, Error> {
        let ledger = Ledger::open(node.store.clone(), id).await?;
        let notary = Notary::open(ledger.clone(), key.signer(), checkpoints).await?;
        let (state, shared) = (ledger.state(None).await?, node.clone());
        let snapshot = off_thread(move || Snapshot::of(state, None, shared.basis())).await?;
        Ok(Arc::new(Self {
            id: id.clone(),
            series: Default::default(),
            writer: Writer::start(ledger.clone()),
            floods: Floods::default(),
            seats: Budget::new(node.limits.calls.get()),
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
        let snapshot = self.snapshot();
        self.arrange_homes(&snapshot.catalog).await;
        for connection in snapshot.catalog.connections.values() {
            snapshot.upstream(&connection.upstream).start(self.clone());
        }
    }

    /// Waits a little for upstreams that are starting: longer for one whose tools are not known.
    pub async fn settle(&self) {
        let snapshot = self.snapshot();
        join_all(snapshot.catalog.connections.values().map(|connection| {
            let patience = Duration::from_secs(if connection.listing.is_some() { 3 } else { 8 });
            tokio::time::timeout(patience, snapshot.upstream(&connection.upstream).settled())
        }))
        .await;
    }

    pub fn id(&self) -> &WorkspaceId {
        &self.id
    }

    pub fn is_default(&self) -> bool {
        self.id.is_default()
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
        let (before, node) = (earlier.clone(), self.node.clone());
        let build = move || Snapshot::of(state, Some(&before), node.basis());
        let snapshot = Arc::new(off_thread(build).await?);
        if *is_started && !Arc::ptr_eq(&earlier.catalog, &snapshot.catalog) {
            self.arrange_homes(&snapshot.catalog).await;
        }
        self.snapshot.store(snapshot.clone());
        self.changes
            .send_if_modified(|()| earlier.version.generation != snapshot.version.generation);
        if *is_started {
            self.hand_over(&earlier, &snapshot);
        }
        Ok(snapshot)
    }

    fn hand_over(self: &Arc<Self>, old: &Snapshot, new: &Snapshot) {
        old.upstreams.values().filter(|one| !new.describes(&one.spec)).for_each(|one| one.retire());
        for (key, connection) in &new.catalog.connections {
            let upstream = new.upstream(&connection.upstream);
            // What the allowlist now names is pinned at the next listing.
            if old.catalog.connections.get(key).is_some_and(|was| was.spec != connection.spec) {
                upstream.look_again();
            }
            upstream.start(self.clone());
        }
        if old.version.generation != new.version.generation {
            new.end_orphaned_instances();
        }
    }

    pub fn party_of(&self, principal: &Principal) -> Party {
        Party::caller(self.id(), &principal.caller.name)
    }

    /// So that the chain has every denial so far.
    pub async fn summarise_floods(&self) {
        self.floods.summarise(&self.writer).await;
    }

    /// Deletes what has no use any more: lapsed leases, and links that lead nowhere.
    async fn sweep(self: &Arc<Self>) -> Result<(), Error> {
        let mut useless = self.ledger.lapsed().await?;
        useless.extend(self.snapshot().stray_links());
        if useless.is_empty() {
            Ok(())
        } else {
            self.amend("gateway").await?.discard(&useless).await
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
        self.summarise_floods().await;
        // A token that expires changes nothing. The lock keeps a new one from being overlooked.
        let no_reload = self.is_started.lock().await;
        self.snapshot().end_orphaned_instances();
        drop(no_reload);
        let signed =
            self.notary.checkpoint().await.and(self.ledger.index().await).map_err(Error::from);
        let swept = self.current().await.and(self.sweep().await);
        if let Err(error) = signed.and(swept).and(self.keep_schedules().await) {
            tracing::warn!("{error}");
        }
    }
}

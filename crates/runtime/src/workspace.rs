//! A workspace at run time: its store, its snapshot, and what it does now and then.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use budget::{Budget, Party, tab};
use catalog::{Basis, Principal};
use documents::Oversight;
use futures_util::future::join_all;
use model::{Error, Kind, WorkspaceId};
use store::{Ledger, Loss, Notary, Writer};
use tokio::sync::Mutex;
use vault::Key;

use crate::dispatch::{Floods, RecentMarks};
use crate::metrics::SeriesByConnection;
use crate::{Node, Snapshot, off_thread};

pub struct Workspace {
    id: WorkspaceId,
    pub node: Arc<Node>,
    pub ledger: Arc<Ledger>,
    pub(crate) writer: Writer,
    pub notary: Arc<Notary>,
    pub(crate) floods: Floods,
    pub(crate) recent_marks: RecentMarks,
    pub(crate) seats: Budget,
    compiler: Budget,
    pub(crate) series: SeriesByConnection,
    /// By the id of each rule on results that has run here: why it failed the last time, if it did.
    pub(crate) rule_faults: parking_lot::Mutex<HashMap<String, Option<String>>>,
    /// Stirs whenever what a caller is offered may have changed.
    pub(crate) changes: tokio::sync::watch::Sender<()>,
    /// Stirs whenever a token may have been revoked.
    pub(crate) revocations: tokio::sync::watch::Sender<()>,
    pub(crate) snapshot: ArcSwap<Snapshot>,
    /// Held while the snapshot is replaced. Says whether upstreams are to be connected.
    pub(crate) is_started: Mutex<bool>,
    /// Held while a catalog is built, and taken before `is_started`.
    pub(crate) building: Mutex<()>,
    /// Held while a setback is faced. It has the last loss that this node has put in the chain.
    pub(crate) testimony: Mutex<Option<Loss>>,
    /// What this node knew before the store went back, until it has acted on that.
    pub(crate) remembered: parking_lot::Mutex<Option<Arc<Snapshot>>>,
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
        let (state, shared, own) = (ledger.state().await?, node.clone(), id.clone());
        let snapshot = off_thread(move || Snapshot::of(state, None, shared.basis(&own))).await?;
        if id.is_default() {
            node.oversight.store(snapshot.catalog.oversight.clone());
        }
        Ok(Arc::new(Self {
            id: id.clone(),
            series: Default::default(),
            writer: Writer::start(ledger.clone()),
            floods: Floods::default(),
            recent_marks: RecentMarks::default(),
            compiler: Budget::new(1),
            seats: Budget::new(node.limits.calls.get()),
            changes: Default::default(),
            revocations: Default::default(),
            building: Mutex::default(),
            testimony: Mutex::default(),
            remembered: Default::default(),
            rule_faults: Default::default(),
            snapshot: ArcSwap::from_pointee(snapshot),
            is_started: Mutex::new(false),
            node,
            ledger,
            notary,
        }))
    }

    pub async fn start(self: &Arc<Self>) {
        let _no_other_catalog = self.building.lock().await;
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

    pub fn party_of(&self, principal: &Principal) -> Party {
        Party::caller(self.id(), &principal.caller.name)
    }

    /// The file's holds in every workspace.
    pub fn oversight(&self, snapshot: &Snapshot) -> Arc<Oversight> {
        match self.is_default() {
            true => snapshot.catalog.oversight.clone(),
            false => self.node.oversight.load_full(),
        }
    }

    pub fn basis(&self) -> Basis<'_> {
        self.node.basis(&self.id)
    }

    /// Work on its catalog, which can be long. It yields to calls, and a workspace has one thread
    /// for it.
    pub async fn compile<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (workspace, turn) = (self.clone(), self.compiler.turn(tab::party(), 1).await);
        let done = self
            .node
            .threads
            .run(Party::caller(self.id(), ""), move |_| (work(&workspace), turn).0);
        done.await.ok_or_else(|| Error::Conflict("the thread that compiles has failed".into()))?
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

//! Keeping a workspace's snapshot up with the store.
//!
//! News of tokens and members is taken in at once. A new catalog can take long to build, so that is
//! done apart, and only the calls that it may concern wait for it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use model::{Error, HolderNews};
use store::Version;

use crate::snapshot::Built;
use crate::{Call, Snapshot, Workspace, off_thread};

/// Erased, or every future that may come to a reload would carry it, in size and in build time.
type Reloading<'a> = BoxFuture<'a, Result<Arc<Snapshot>, Error>>;

impl Workspace {
    /// A snapshot that holds every change committed before this call, on any node.
    pub async fn current(self: &Arc<Self>) -> Result<Arc<Snapshot>, Error> {
        self.catch_up(self.ledger.version().await?).await
    }

    /// Likewise, as far as it bears on `call`.
    pub(crate) async fn current_for(self: &Arc<Self>, call: &Call) -> Result<Arc<Snapshot>, Error> {
        let mut snapshot = self.follow(self.ledger.version().await?).await?;
        while snapshot.is_behind_on(call) {
            snapshot = self.build(snapshot.version).await?;
        }
        Ok(snapshot)
    }

    pub(crate) async fn catch_up(
        self: &Arc<Self>,
        version: Version,
    ) -> Result<Arc<Snapshot>, Error> {
        let mut snapshot = self.follow(version).await?;
        while !snapshot.unbuilt.is_empty() {
            snapshot = self.build(snapshot.version).await?;
        }
        Ok(snapshot)
    }

    /// Its catalog may be behind. Fails if the store has gone back.
    pub(crate) async fn follow(self: &Arc<Self>, version: Version) -> Result<Arc<Snapshot>, Error> {
        let known = self.snapshot();
        if known.version == version {
            return Ok(known);
        }
        let reloading: Reloading = Box::pin(async move {
            let is_started = self.is_started.lock().await;
            let earlier = self.snapshot();
            if earlier.version.revision >= version.revision && earlier.version != known.version {
                return Ok(earlier);
            }
            let news = self.ledger.news_since(earlier.version).await?;
            Ok(self.publish(Snapshot::clone(&earlier).after(news), *is_started))
        });
        reloading.await
    }

    /// Gives one whose catalog is at `version` or past it.
    fn build(self: &Arc<Self>, version: Version) -> Reloading<'_> {
        Box::pin(async move {
            let _one_at_a_time = self.building.lock().await;
            let earlier = self.snapshot();
            if earlier.unbuilt.iter().all(|one| one.number > version.revision) {
                return Ok(earlier);
            }
            let offers = self.ledger.offers_since(earlier.built).await?;
            let built =
                self.compile(move |this| Built::of(offers, Some(&earlier), this.basis())).await?;
            if *self.is_started.lock().await {
                self.arrange_homes(&built.policy.catalog).await;
            }
            // The members must be no older than the roles that they name.
            let is_started = self.is_started.lock().await;
            let latest = Snapshot::clone(&self.snapshot());
            let news = self.ledger.news_since(latest.version).await?;
            Ok(self.publish(off_thread(move || latest.after(news).with(built)).await, *is_started))
        })
    }

    /// Reads everything anew, from a store that has gone back.
    pub(crate) async fn start_over(self: &Arc<Self>) -> Result<(), Error> {
        let _one_at_a_time = self.building.lock().await;
        let is_started = self.is_started.lock().await;
        let (state, earlier) = (self.ledger.state().await?, self.snapshot());
        let snapshot =
            self.compile(move |this| Snapshot::of(state, Some(&earlier), this.basis())).await?;
        self.publish(snapshot, *is_started);
        Ok(())
    }

    /// A token's expiry is no news, so it would stay in memory.
    pub(crate) async fn forget_expired(self: &Arc<Self>) {
        let known = self.snapshot();
        let revised = off_thread(move || {
            let expired = known.holders.tokens.values().filter(|token| !token.is_live());
            expired.map(|token| token.id.to_string()).collect()
        });
        let holders = HolderNews { revised: revised.await, ..HolderNews::default() };
        let is_started = self.is_started.lock().await;
        let mut latest = Snapshot::clone(&self.snapshot());
        latest.take_in(holders);
        self.publish(latest, *is_started);
    }

    fn publish(self: &Arc<Self>, new: Snapshot, is_started: bool) -> Arc<Snapshot> {
        let new = Arc::new(new);
        let old = self.snapshot.swap(new.clone());
        if self.is_default() {
            self.node.oversight.store(new.catalog.oversight.clone());
        }
        let has_new_catalog = !Arc::ptr_eq(&old.catalog, &new.catalog);
        let has_new_generation = old.version.generation != new.version.generation;
        self.changes.send_if_modified(|()| has_new_catalog || old.reshaped != new.reshaped);
        self.revocations.send_if_modified(|()| has_new_generation);
        if is_started && has_new_catalog {
            self.hand_over(&old, &new);
        }
        if is_started && (has_new_catalog || has_new_generation) {
            new.end_orphaned_instances();
        }
        new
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
    }
}

//! The task that keeps one instance usable.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use budget::{Party, tab};
use documents::{Backend, UpstreamSpec};
use mcp::client::Client;
use mcp::tool::Definition;
use model::Error;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::grants::DEAD;
use crate::instance::State;
use crate::{Instance, Site, Upstream};

/// Between two looks at an upstream's tools, however often they are asked for.
pub const RELIST_GAP: Duration = Duration::from_millis(250);
const CLOSING_PAUSE: Duration = Duration::from_millis(100);

/// The workspace that an upstream belongs to, which keeps what is learnt of it.
#[async_trait]
pub trait Registrar: Send + Sync {
    fn site(&self) -> &Site;
    fn party_for(&self, upstream: &UpstreamSpec) -> Party;
    fn knows_tools_of(&self, upstream: &UpstreamSpec) -> bool;
    /// These two do nothing once `upstream` has been replaced.
    async fn record_tools(
        self: Arc<Self>,
        upstream: &Arc<UpstreamSpec>,
        offered: &[Definition],
    ) -> Result<(), Error>;
    async fn record_death(
        self: Arc<Self>,
        upstream: &Arc<UpstreamSpec>,
        cause: &str,
    ) -> Result<(), Error>;
    /// What callers are offered has changed, in a way that is not stored.
    fn announce_change(&self);
}

#[derive(Clone)]
pub struct Supervisor {
    pub upstream: Arc<Upstream>,
    pub instance: Arc<Instance>,
    pub registrar: Arc<dyn Registrar>,
}

impl Supervisor {
    pub fn site(&self) -> &Site {
        self.registrar.site()
    }

    pub async fn run(self) {
        let Self { upstream, instance, .. } = &self;
        let (mut client, party) = (None, self.registrar.party_for(&upstream.spec));
        tokio::select! {
            biased;
            () = instance.retired.cancelled() => {}
            () = self.site().stopping.cancelled() => {}
            () = self.site().commons.on_tab(party, self.keep_usable(&mut client)) => {}
            () = self.end_when_idle() => {}
        }
        instance.retired.cancel();
        let cause = if upstream.is_dead() { DEAD } else { "it has been changed or removed" };
        instance.state.send_replace(State::Down(cause.into()));
        if instance.owner.get().is_some() {
            upstream.forget(instance);
            // Whoever follows a resource of it needs another.
            instance.subscriptions.are_any().then(|| self.registrar.announce_change());
        }
        if let Some(client) = client {
            // Each call under way holds the client, and ends by its own deadline.
            while Arc::strong_count(&client) > 1 {
                sleep(CLOSING_PAUSE).await;
            }
            client.close().await;
        }
        if let Some(home) = instance.home.get().cloned() {
            let _ = spawn_blocking(move || home.clear_away_if_spare()).await;
        }
    }

    /// A spare is kept for as long as an instance that nobody uses.
    async fn end_when_idle(&self) {
        let (instance, limit) = (&self.instance, self.site().limits.instance_idle);
        loop {
            sleep(limit.saturating_sub(instance.idle_for()).max(CLOSING_PAUSE)).await;
            if instance.owner.get().is_some() {
                if instance.retire_if_idle_for(limit) {
                    return;
                }
            } else if instance.idle_for() >= limit {
                instance.make_way.notify_waiters();
                drop(instance.hold());
            }
        }
    }

    async fn keep_usable(&self, held: &mut Option<Arc<Client>>) {
        match &self.upstream.spec.destination.backend {
            Backend::Mcp(target) => self.keep_connected(target, held).await,
            Backend::Api { .. } | Backend::Nango(_) | Backend::Bundle(_) => self.offer_api().await,
        }
    }

    pub async fn record_tools(&self, offered: &[Definition]) -> Result<(), Error> {
        let open = || self.site().commons.resident.open(tab::party());
        let bytes = offered.iter().map(Definition::bytes).sum();
        if !self.upstream.memory.lock().get_or_insert_with(open).resize(bytes) {
            return Err(Error::Invalid("they take over its share of limits.node_memory".into()));
        }
        self.registrar.clone().record_tools(&self.upstream.spec, offered).await
    }
}

//! The task that keeps one upstream usable.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use documents::{Backend, UpstreamSpec};
use mcp::client::Client;
use mcp::tool::Definition;
use model::Error;
use tokio::time::sleep;

use crate::upstream::State;
use crate::{Site, Upstream};

/// Between two looks at an upstream's tools, however often they are asked for.
pub const RELIST_GAP: Duration = Duration::from_millis(250);
const CLOSING_PAUSE: Duration = Duration::from_millis(100);

/// The workspace that an upstream belongs to, which keeps what is learnt of it.
#[async_trait]
pub trait Registrar: Send + Sync {
    fn site(&self) -> &Site;
    fn knows_tools_of(&self, upstream: &UpstreamSpec) -> bool;
    /// These two do nothing once `upstream` has been replaced.
    async fn record_tools(
        self: Arc<Self>,
        upstream: &Arc<UpstreamSpec>,
        offered: &[Definition],
    ) -> Result<(), Error>;
    async fn record_death(self: Arc<Self>, upstream: &Arc<UpstreamSpec>) -> Result<(), Error>;
    /// What callers are offered has changed, in a way that is not stored.
    fn announce_change(&self);
}

#[derive(Clone)]
pub struct Supervisor {
    pub upstream: Arc<Upstream>,
    pub registrar: Arc<dyn Registrar>,
}

impl Supervisor {
    pub fn site(&self) -> &Site {
        self.registrar.site()
    }

    pub async fn run(self) {
        let upstream = &self.upstream;
        let mut client = None;
        tokio::select! {
            biased;
            () = upstream.retired.cancelled() => {}
            () = self.site().stopping.cancelled() => {}
            () = self.keep_usable(&mut client) => {}
        }
        upstream.state.send_replace(State::Down("it has been removed".into()));
        if let Some(client) = client {
            // Each call under way holds the client, and ends by its own deadline.
            while Arc::strong_count(&client) > 1 {
                sleep(CLOSING_PAUSE).await;
            }
            client.close().await;
        }
    }

    async fn keep_usable(&self, held: &mut Option<Arc<Client>>) {
        match &self.upstream.spec.destination.backend {
            Backend::Mcp(target) => self.keep_connected(target, held).await,
            Backend::Api { .. } | Backend::Nango(_) | Backend::Bundle(_) => self.offer_api().await,
        }
    }

    pub async fn record_tools(&self, offered: &[Definition]) -> Result<(), Error> {
        self.registrar.clone().record_tools(&self.upstream.spec, offered).await
    }
}

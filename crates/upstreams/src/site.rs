//! What all upstreams on a node share.

use std::sync::Arc;

use crate::Roster;
use budget::{Commons, tab};
use connectors::nango::Nango;
use connectors::openapi;
use model::{Error, Limits};
use outbound::Guard;
use sandbox::{Machine, Surroundings};
use store::Store;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;
use vault::Vault;

pub struct Site {
    pub limits: Limits,
    pub commons: Arc<Commons>,
    pub store: Store,
    pub vault: Arc<Vault>,
    /// For every address that the file did not name.
    pub guard: Guard,
    pub nango: Option<Nango>,
    pub machine: Machine,
    /// As this node's own file has them.
    pub surroundings: watch::Sender<Arc<Surroundings>>,
    pub roster: Roster,
    /// What the node waits for before it ends.
    pub tasks: TaskTracker,
    pub stopping: CancellationToken,
}

impl Site {
    pub async fn in_time<T>(
        &self,
        asking: impl Future<Output = Result<T, connectors::Error>>,
    ) -> Result<T, Error> {
        let late = |_| Error::Provider("the provider did not answer in time (limits.call)".into());
        let answer = tokio::time::timeout(self.limits.call, asking).await.map_err(late)?;
        answer.map_err(|error| Error::Provider(error.to_string()))
    }

    pub fn nango(&self) -> Result<&Nango, Error> {
        self.nango.as_ref().ok_or_else(|| Error::Provider("`nango` is not set on this node".into()))
    }

    /// None without Nango.
    pub async fn integrations(&self) -> Result<Vec<String>, Error> {
        let Some(nango) = &self.nango else { return Ok(Vec::new()) };
        self.in_time(nango.integrations()).await
    }

    pub async fn fetch_document(
        &self,
        url: &Url,
        guard: outbound::Guard,
    ) -> Result<String, String> {
        let fetched = timeout(self.limits.call, openapi::fetch(url, guard)).await;
        fetched.map_err(|_| "the document did not come in time (limits.call)")?
    }

    pub async fn import_document(&self, text: String) -> Result<openapi::Import, String> {
        const TREE_FACTOR: usize = 10;
        let mut memory = tab::open();
        if !memory.grow(text.len() * TREE_FACTOR) {
            return Err("it takes more than its share of limits.node_memory".into());
        }
        let import = spawn_blocking(move || (openapi::import(&text), memory).0).await;
        import.map_err(|panic| panic.to_string())?
    }

    /// Runs `work` until the node stops.
    pub fn background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}

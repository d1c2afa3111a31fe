//! What all upstreams on a node share.

use std::sync::Arc;

use budget::{Commons, Share, tab};
use connectors::nango::Nango;
use connectors::openapi::{self, Document, FetchError, Import};
use model::{Error, Limits};
use outbound::{Endpoint, Guard};
use sandbox::{Machine, Surroundings};
use store::Store;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;
use vault::Vault;

use crate::Roster;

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

    /// With the files that it refers to at its own origin. `endpoint` is for that origin.
    pub async fn fetch_document(
        &self,
        endpoint: Endpoint,
        url: &Url,
        base_url: Option<Url>,
    ) -> Result<Import, FetchError> {
        let (deadline, place) = (Instant::now() + self.limits.call, url.clone());
        let fetch = async move |url: &Url| {
            let late =
                |_| FetchError::Failed("the document did not come in time (limits.call)".into());
            timeout_at(deadline, openapi::fetch(&endpoint, url)).await.map_err(late)?
        };
        let text = fetch(url).await?;
        let import = within_memory(move |memory| {
            let document = Document::parse(&paid_for(text, memory)?)?;
            let mut outage = None;
            let document = document.with_neighbours(&place, |url| {
                if url.origin() != place.origin() {
                    return Err("it is at another origin".into());
                }
                match Handle::current().block_on(fetch(url)) {
                    Ok(text) => paid_for(text, memory),
                    Err(FetchError::Refused(status)) if status.is_client_error() => {
                        Err(status.to_string())
                    }
                    // Its operations are not gone for that.
                    Err(cause) => Err(outage.insert(cause.to_string()).clone()),
                }
            });
            outage.map_or_else(|| Ok(document.import(base_url.as_ref())), Err)
        });
        import.await.map_err(FetchError::Failed)
    }

    pub async fn import_document(
        &self,
        text: String,
        base_url: Option<Url>,
    ) -> Result<Import, String> {
        within_memory(move |memory| {
            Ok(Document::parse(&paid_for(text, memory)?)?.import(base_url.as_ref()))
        })
        .await
    }

    /// Runs `work` until the node stops.
    pub fn background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}

fn paid_for(text: String, memory: &mut Share) -> Result<String, String> {
    const TREE_FACTOR: usize = 10;
    let has_room = memory.grow(text.len() * TREE_FACTOR);
    has_room.then_some(text).ok_or("it takes more than its share of limits.node_memory".into())
}

async fn within_memory(
    import: impl FnOnce(&mut Share) -> Result<Import, String> + Send + 'static,
) -> Result<Import, String> {
    let mut memory = tab::open();
    spawn_blocking(move || import(&mut memory)).await.map_err(|panic| panic.to_string())?
}

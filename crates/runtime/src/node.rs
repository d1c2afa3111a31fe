//! What all workspaces on one node share.

use std::sync::Arc;

use arc_swap::ArcSwap;
use budget::Commons;
use catalog::Basis;
use documents::Oversight;
use model::{Limits, WorkspaceId};
use opentelemetry::global::BoxedTracer;
use parking_lot::Mutex;
use receipts::Digest;
use store::Store;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use upstreams::Site;
use url::Url;
use vault::Vault;

use crate::metrics::Metrics;
use crate::threads::Threads;
use crate::uses::Uses;
use crate::{ApprovalSettings, FileFault, Retention, Siem, Webhook};

const NODE_MEMORY_MIN: u64 = 96 << 20;

pub struct Node {
    pub limits: Limits,
    pub url: Url,
    pub store: Store,
    pub vault: Arc<Vault>,
    pub site: Site,
    pub file_fault: Mutex<Option<FileFault>>,
    /// Of the token in this node's data folder.
    pub operator: Mutex<Option<Digest>>,
    pub uses: Uses,
    pub approvals: ApprovalSettings,
    pub(crate) webhook: Option<Webhook>,
    pub(crate) siem: Option<Siem>,
    pub(crate) retention: Retention,
    pub(crate) tracer: Option<BoxedTracer>,
    pub(crate) metrics: Metrics,
    /// Why the store did not take the last write that was made to find that out.
    pub(crate) store_fault: Mutex<Option<String>>,
    /// Wakes the webhook.
    pub(crate) news: Notify,
    pub jobs_changed: Notify,
    pub commons: Arc<Commons>,
    /// As the default workspace has it.
    pub(crate) oversight: ArcSwap<Oversight>,
    /// For components, queries and compiling.
    pub(crate) threads: Threads,
    /// Apart, as a component's thread may be waiting for one of these.
    pub(crate) rule_threads: Threads,
    /// For large arguments, which need nothing but a core.
    pub(crate) check_threads: Threads,
    pub(crate) calls: TaskTracker,
    /// No call is given more time, and streams end.
    pub draining: CancellationToken,
}

impl Node {
    pub fn basis<'a>(&'a self, workspace: &'a WorkspaceId) -> Basis<'a> {
        let Self { vault, limits, commons, .. } = self;
        Basis { vault, limits, workspace, memory: &commons.resident, is_partial: false }
    }

    /// The address of a page of the console.
    pub fn console(&self, workspace: &WorkspaceId, page: &str) -> String {
        format!("{}{}{page}", self.url, workspace.console_path())
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, Into::into)
}

/// Half of a machine is for commands, and the process needs some besides what it counts.
pub(crate) fn commons_within(limits: &Limits) -> Arc<Commons> {
    let third = || platform::process::memory_available().unwrap_or(u64::MAX) / 3;
    let bytes = limits.node_memory.map_or_else(|| third().max(NODE_MEMORY_MIN), |size| size.0);
    Arc::new(Commons::new(bytes as usize, cores()))
}

pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

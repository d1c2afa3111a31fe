//! What all workspaces on one node share.

use std::sync::Arc;

use catalog::Basis;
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
use crate::sources::Threads;
use crate::{ApprovalSettings, Retention, Webhook};

pub struct Node {
    pub limits: Limits,
    pub url: Url,
    pub store: Store,
    pub vault: Arc<Vault>,
    pub site: Site,
    pub file_fault: Mutex<Option<String>>,
    /// Of the token in this node's data folder.
    pub operator: Mutex<Option<Digest>>,
    pub approvals: ApprovalSettings,
    pub(crate) webhook: Option<Webhook>,
    pub(crate) retention: Retention,
    pub(crate) tracer: Option<BoxedTracer>,
    pub(crate) metrics: Metrics,
    /// Why the store did not take the last write that was made to find that out.
    pub(crate) store_fault: Mutex<Option<String>>,
    /// Wakes the webhook.
    pub(crate) news: Notify,
    pub jobs_changed: Notify,
    pub(crate) threads: Threads,
    /// For rules and checks. Apart, as a component's thread may be waiting for one of these.
    pub(crate) rule_threads: Threads,
    pub(crate) calls: TaskTracker,
    /// No call is given more time, and streams end.
    pub draining: CancellationToken,
}

impl Node {
    pub fn basis(&self) -> Basis<'_> {
        Basis { vault: &self.vault, limits: &self.limits, is_partial: false }
    }

    /// The address of a page of the console.
    pub fn console(&self, workspace: &WorkspaceId, page: &str) -> String {
        format!("{}{}{page}", self.url, workspace.console_path())
    }
}

pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

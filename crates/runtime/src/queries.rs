//! Reading the graph from outside a component.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use budget::{Party, tab};
use catalog::{Catalog, Principal};
use documents::graph_limits;
use filtrera::graph::QueryError;
use graph::{Extent, Fits, LiveGraph, Navigation, Page, Reader};
use jiff::Timestamp;
use model::Limits;

use crate::{Snapshot, Workspace};

const ROWS_DEFAULT: usize = 1000;
const BYTES_DEFAULT: usize = 128 << 10;
/// How long a look at the signals waits for the database.
const PATIENCE: Duration = Duration::from_secs(2);

/// Keeps the connections of `earlier` while the catalog describes the same graph.
pub(crate) fn live_graph(
    catalog: &Catalog,
    earlier: Option<&Arc<LiveGraph>>,
    limits: &Limits,
) -> Option<Arc<LiveGraph>> {
    let described = catalog.applications.graph.as_ref()?;
    let same = earlier.filter(|live| Arc::ptr_eq(&live.graph, described)).cloned();
    same.or_else(|| Some(LiveGraph::new(described.clone(), graph_limits(limits)).into()))
}

impl Workspace {
    pub async fn navigate(
        &self,
        snapshot: &Snapshot,
        navigations: Vec<Navigation>,
        limit_max: usize,
        principal: Arc<Principal>,
    ) -> Result<String, QueryError> {
        let (vault, bytes_max) = (self.node.vault.clone(), self.node.limits.response.0 as usize);
        let navigating = self.read_graph(snapshot, principal, move |graph, reader, fits| {
            graph.navigate(&navigations, reader, Page { limit_max, bytes_max, fits, vault: &vault })
        });
        navigating.await
    }

    /// Unless a `limit` is asked for, the answer is of a size that a model can read.
    pub(crate) async fn select(
        &self,
        snapshot: &Snapshot,
        (query, limit): (String, Option<usize>),
        principal: Arc<Principal>,
    ) -> Result<String, QueryError> {
        let Limits { query_rows, response, .. } = self.node.limits;
        let (rows, bytes) = limit.map_or((ROWS_DEFAULT, BYTES_DEFAULT), |rows| (rows, usize::MAX));
        let (rows, bytes) = (rows.min(query_rows), bytes.min(response.0 as usize));
        let selecting = self.read_graph(snapshot, principal, move |graph, reader, fits| {
            graph.select(&query, reader, Extent { rows, bytes, fits })
        });
        selecting.await
    }

    pub(crate) async fn read_graph(
        &self,
        snapshot: &Snapshot,
        principal: Arc<Principal>,
        work: impl FnOnce(&LiveGraph, Reader, Fits) -> Result<String, QueryError> + Send + 'static,
    ) -> Result<String, QueryError> {
        let absent = || QueryError::new("INVALID", "this workspace has no graph");
        let graph = snapshot.graph.clone().ok_or_else(absent)?;
        let (limits, party) = (self.node.limits, self.party_of(&principal));
        let memory = RefCell::new(self.node.commons.memory.open(party));
        let answer = self.node.threads.run(party, move |stop| {
            let Principal { caller, authority, .. } = &*principal;
            let fits = &|bytes: usize| {
                bytes as u64 <= limits.memory.0
                    && memory.borrow_mut().resize(bytes.next_multiple_of(tab::FREE_BYTES))
            };

            let reader = Reader { party, authority, caller, now: Timestamp::now(), stop: &stop };
            work(&graph, reader, fits)
        });
        answer.await.ok_or_else(|| QueryError::new("UNAVAILABLE", "the query's thread failed"))?
    }

    pub(crate) async fn graph_fault(&self) -> Option<String> {
        let graph = self.snapshot().graph.clone()?;
        let verifying =
            self.node.threads.run(Party::caller(self.id(), ""), move |stop| graph.verify(&stop));
        match tokio::time::timeout(PATIENCE, verifying).await {
            Ok(verified) => verified?.err().map(|error| error.message),
            Err(_) => Some("the database does not answer, or is busy".into()),
        }
    }
}

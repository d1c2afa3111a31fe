//! Reading the graph from outside a component.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use budget::{Party, tab};
use catalog::{Catalog, Principal};
use documents::graph_limits;
use filtrera::graph::QueryError;
use graph::{LiveGraph, Navigation, Page, Reader};
use jiff::Timestamp;
use model::Limits;

use crate::{Snapshot, Workspace};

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
        let absent = || QueryError::new("INVALID", "this workspace has no graph");
        let graph = snapshot.graph.clone().ok_or_else(absent)?;
        let (vault, limits) = (self.node.vault.clone(), self.node.limits);
        let party = self.party_of(&principal);
        let memory = RefCell::new(self.node.commons.memory.open(party));
        let answer = self.node.threads.run(party, move |stop| {
            let Principal { caller, authority, .. } = &*principal;
            let fits = &|bytes: usize| {
                bytes as u64 <= limits.memory.0
                    && memory.borrow_mut().resize(bytes.next_multiple_of(tab::FREE_BYTES))
            };
            let page =
                Page { limit_max, bytes_max: limits.response.0 as usize, fits, vault: &vault };
            let reader = Reader { party, authority, caller, now: Timestamp::now(), stop: &stop };
            graph.navigate(&navigations, reader, page)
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

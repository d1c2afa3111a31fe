//! Reading the graph and the registry from outside a component.

use std::sync::Arc;
use std::time::Duration;

use authority::Authority;
use filtrera::graph::QueryError;
use graph::{Navigation, Page, Reader};
use jiff::Timestamp;
use model::resources::Kind;
use serde_json::{Map, Value, json};

use crate::access::Principal;
use crate::catalog::{Applications, Stored};
use crate::gateway::Node;
use crate::workspace::Workspace;
use crate::{Error, Session};

const ROWS_MAX: usize = 1000;
/// How long a look at the signals waits for the database.
const PATIENCE: Duration = Duration::from_secs(2);

impl Applications {
    pub(crate) async fn navigate(
        &self,
        navigations: Vec<Navigation>,
        limit_max: usize,
        principal: Arc<Principal>,
        node: &Node,
    ) -> Result<String, QueryError> {
        let graph = self
            .graph
            .clone()
            .ok_or_else(|| QueryError::new("INVALID", "this workspace has no graph"))?;
        let (vault, limits) = (node.vault.clone(), node.limits);
        let answer = node.threads.run(move |stop| {
            let Principal { caller, authority, .. } = &*principal;
            let (bytes_max, memory_bytes) = (limits.response.0 as usize, limits.memory.0 as usize);
            let page = Page { limit_max, bytes_max, memory_bytes, vault: &vault };
            graph.navigate(
                &navigations,
                Reader { authority, caller, now: Timestamp::now(), stop: &stop },
                page,
            )
        });
        answer
            .await
            .unwrap_or_else(|| Err(QueryError::new("UNAVAILABLE", "the query's thread failed")))
    }

    /// The keys that begin with `prefix` and that `authority` may read.
    pub(crate) fn readable<'a>(
        &'a self,
        prefix: &'a str,
        authority: &'a Authority,
    ) -> impl Iterator<Item = (&'a str, &'a Stored)> {
        let from_prefix =
            self.registry.values.range(prefix.to_owned()..).map(|(key, stored)| (&**key, stored));
        let below = from_prefix.take_while(move |(key, _)| key.starts_with(prefix));
        below.filter(|(key, _)| authority.allows(&Kind::Registry.entry(key, "read")))
    }
}

impl Workspace {
    pub(super) async fn graph_fault(&self) -> Option<String> {
        let graph = self.snapshot().catalog.applications.graph.clone()?;
        match tokio::time::timeout(PATIENCE, self.node.threads.run(move |stop| graph.verify(&stop)))
            .await
        {
            Ok(verified) => verified?.err().map(|error| error.message),
            Err(_) => Some("the database does not answer, or is busy".into()),
        }
    }
}

impl Session {
    /// Answers with a JSON object.
    pub async fn navigate(&self, navigations: Vec<Navigation>) -> Result<String, Error> {
        let (principal, node) = (self.identity.principal.clone(), &self.workspace.node);
        Ok(self
            .snapshot
            .catalog
            .applications
            .navigate(navigations, ROWS_MAX, principal, node)
            .await?)
    }

    /// The nodes that this caller may query, by name.
    pub fn graph_nodes(&self) -> Map<String, Value> {
        let graph = self.snapshot.catalog.applications.graph.as_ref();
        graph.map(|graph| graph.describe(&self.identity.authority)).unwrap_or_default()
    }

    /// `{key, value}` for each readable key that begins with `prefix`, signals among them.
    pub async fn registry(&self, prefix: &str) -> Vec<Value> {
        let stored = self.snapshot.catalog.applications.readable(prefix, &self.identity.authority);
        let mut entries = Vec::from_iter(stored.map(|(key, stored)| stored.shown(key)));
        if prefix.starts_with("signals") || "signals".starts_with(prefix) {
            let signals = self.signals().await.unwrap_or_default();
            let below = signals.iter().filter(|signal| signal.key.starts_with(prefix));
            entries.extend(below.map(|signal| json!({ "key": signal.key, "value": signal })));
        }
        entries
    }
}

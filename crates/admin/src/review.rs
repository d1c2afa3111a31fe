//! Looking at what an upstream has added or changed, and publishing it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use api::tools::{
    ApproveTools, Definitions, GetReview, ListDefinitions, ListReviews, PendingTool, Review,
    Waiting,
};
use catalog::{Catalog, Connection, Reason, Standing, digest_of};
use documents::ListedTool;
use futures_util::future::join_all;
use mcp::tool::Drift;
use model::{Error, Namespace, no_such};
use receipts::{Change, Digest};
use runtime::Snapshot;
use serde_json::json;
use tokio::time::timeout;

use crate::{Answered, Cleared, Handle};

/// How long a review waits for a server to say what it offers now.
const PATIENCE: Duration = Duration::from_secs(3);
/// A first start may have a package to fetch.
const LOCKING_PATIENCE: Duration = Duration::from_secs(45);

/// Each reviewed tool that is not served all the same, and why.
fn unusable(connection: &Connection, catalog: &Catalog) -> BTreeMap<String, String> {
    let fate = connection.listed().filter_map(|(stored, own)| {
        // Its name may be another connection's too.
        let served = own.published().and_then(|tool| catalog.find(Namespace::Listed, &tool.name));
        let reason = own.reason().filter(|reason| matches!(reason, Reason::Unusable(_)));
        Some((stored.name.clone(), reason.or_else(|| served?.reason())?.to_string()))
    });
    fate.collect()
}

fn review_of(connection: &Connection, snapshot: &Snapshot, is_stale: bool) -> Review {
    let (mut pending, mut not_allowed) = (Vec::new(), Vec::new());
    for tool in connection.stored() {
        let state = match Standing::of(tool, &connection.spec.allow) {
            Standing::Unreviewed => Some(Waiting::New),
            Standing::Reviewed { drift: Drift::Breaking, .. } => Some(Waiting::Changed),
            Standing::Reviewed { drift: Drift::Harmless { .. }, .. } => Some(Waiting::Drifted),
            Standing::Reviewed { drift: Drift::None, .. } | Standing::Gone => None,
            Standing::NotAllowed => {
                not_allowed.push(tool.name.clone());
                None
            }
        };
        pending.extend(state.zip(tool.offered.as_ref()).map(|(state, offered)| PendingTool {
            tool: tool.name.clone(),
            state,
            is_accepted: tool.accepted == tool.offered,
            is_write: tool.is_tool() && connection.spec.is_write(offered),
            pinned: tool.pinned.as_ref().map(|pinned| pinned.sorted()),
            offered: offered.sorted(),
        }));
    }
    let digest = Digest::of(json!(pending).to_string()).short(16);
    Review {
        connection: connection.key().into(),
        digest,
        pending,
        not_allowed,
        is_locked: connection.spec.lock.is_some(),
        is_stale,
        unusable: unusable(connection, &snapshot.catalog),
    }
}

fn find<'a>(catalog: &'a Catalog, key: &str) -> Result<&'a Arc<Connection>, Error> {
    let known = || catalog.connections.keys().map(String::as_str);
    catalog.connections.get(key).ok_or_else(|| Error::NotFound(no_such("connection", key, known())))
}

impl Cleared {
    /// Asks the servers afresh first, so that a review is of what they offer now. `view` is
    /// told whether one has failed to answer in time.
    async fn afresh<T>(
        &self,
        (key, patience): (Option<&str>, Duration),
        view: impl Fn(&Connection, &Snapshot, bool) -> T,
    ) -> Result<Vec<T>, Error> {
        let chosen = |catalog: &Catalog| match key {
            Some(key) => find(catalog, key).map(|connection| vec![connection.clone()]),
            None => Ok(catalog.connections.values().cloned().collect()),
        };
        let connections = chosen(self.catalog())?;
        let upstreams = connections.iter().map(|one| self.snapshot.upstream(&one.upstream));
        let looks =
            join_all(upstreams.map(|upstream| timeout(patience, upstream.looked_again()))).await;
        let late = connections.iter().zip(looks).filter(|(_, look)| look.is_err());
        let late = Vec::from_iter(late.map(|(connection, _)| connection.key()));
        let now = self.workspace.current().await?;
        let seen = |one: &Arc<Connection>| {
            view(one, &now, late.contains(&one.key()) || now.upstream(&one.upstream).is_stale())
        };
        Ok(chosen(&now.catalog)?.iter().map(seen).collect())
    }
}

impl Handle for ListDefinitions {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let definitions = |connection: &Connection, snapshot: &Snapshot, is_stale| {
            let upstream = snapshot.upstream(&connection.upstream);
            Definitions {
                connection: connection.key().into(),
                is_stale,
                outage: upstream.outage().map(|cause| cause.to_string()),
                spec: connection.spec.clone(),
                tools: connection.stored().to_vec(),
            }
        };
        caller.afresh((None, LOCKING_PATIENCE), definitions).await
    }
}

impl Handle for ListReviews {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.afresh((None, PATIENCE), review_of).await
    }
}

impl Handle for GetReview {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.afresh((Some(&self.connection), PATIENCE), review_of).await
    }
}

impl Handle for ApproveTools {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { connection: key, choice } = self;
        let (mut amendment, caller) = caller.amend().await?;
        let connection = find(caller.catalog(), &key)?;
        let review = review_of(connection, &caller.snapshot, false);
        if choice.expect.is_some_and(|expected| expected != review.digest) {
            return Err(Error::Outdated(format!(
                "the tools of `{key}` have changed since that review; review them again"
            )));
        }
        if choice.all != choice.tools.is_empty() {
            return Err(Error::Invalid("name the tools to approve, or approve all".into()));
        }
        let offered = || {
            connection.stored().iter().filter(|tool| tool.offered.is_some()).map(|tool| &*tool.name)
        };
        for name in &choice.tools {
            if review.not_allowed.contains(name) {
                return Err(Error::Conflict(format!(
                    "`{name}` is not in the `allow` list of `{key}`; add it there"
                )));
            }
            if !offered().any(|known| known == name) {
                let missing = no_such("tool", name, offered());
                return Err(Error::NotFound(format!("in `{key}` {missing}")));
            }
        }

        let waiting = review.pending.into_iter().map(|pending| pending.tool);
        let is_chosen = |name: &String| choice.all || choice.tools.contains(name);
        let approved = indexmap::IndexSet::<_>::from_iter(waiting.filter(is_chosen));
        let (mut tools, mut digests) = (connection.stored().to_vec(), serde_json::Map::new());
        for tool in tools.iter_mut().filter(|tool| approved.contains(&tool.name)) {
            let is_locked = connection.spec.lock.is_some();
            *(if is_locked { &mut tool.accepted } else { &mut tool.pinned }) = tool.offered.clone();
            digests.insert(tool.name.clone(), json!(tool.offered.as_ref().map(digest_of)));
        }
        if !approved.is_empty() {
            amendment.put_listing(&connection.resource.uid, &ListedTool::stored(&tools)).await?;
            amendment.commit([Change::new("tools.approved", &key, digests.into())]).await?;
        }
        Ok(approved.into_iter().collect())
    }
}

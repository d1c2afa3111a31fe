//! Looking at what an upstream has added or changed, and publishing it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use mcp::tool::Drift;
use model::Permission;
use model::no_such;
use receipts::{Change, Digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::catalog::{Catalog, Connection, Standing, digest_of};
use crate::{Error, Session};

/// How long a review waits for a server to say what it offers now.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub connection: String,
    /// Of all that is pending. An approval that names it fails if that has changed meanwhile.
    pub digest: String,
    pub pending: Vec<Pending>,
    /// Offered, but left out by the connection's `allow`.
    pub not_allowed: Vec<String>,
    /// The server could not be asked, so this is what it offered earlier.
    pub is_stale: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pending {
    pub tool: String,
    pub state: Waiting,
    /// What it would be once approved.
    pub is_write: bool,
    pub pinned: Option<Value>,
    pub offered: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Waiting {
    /// Withheld.
    New,
    /// Withheld.
    Changed,
    /// Changed harmlessly, and still served as it was reviewed.
    Drifted,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Approval {
    pub tools: Vec<String>,
    pub all: bool,
    /// A review's digest.
    pub expect: Option<String>,
}

impl Pending {
    /// The reviewed definition and the offered one, as lines to compare.
    pub fn texts(&self) -> (String, String) {
        let lines = |definition: &Value| format!("{definition:#}\n");
        (self.pinned.as_ref().map(lines).unwrap_or_default(), lines(&self.offered))
    }
}

impl Review {
    pub(super) fn of(connection: &Connection) -> Self {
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
            pending.extend(state.zip(tool.offered.as_ref()).map(|(state, offered)| Pending {
                tool: tool.name.clone(),
                state,
                is_write: connection.is_write(offered),
                pinned: tool.pinned.as_ref().map(|pinned| pinned.sorted()),
                offered: offered.sorted(),
            }));
        }
        let digest = Digest::of(json!(pending).to_string()).short(16);
        Self {
            connection: connection.key().into(),
            digest,
            pending,
            not_allowed,
            is_stale: connection.upstream.health() != super::Health::Ready,
        }
    }
}

impl Catalog {
    fn connection(&self, key: &str) -> Result<&Arc<Connection>, Error> {
        let known = || self.connections.keys().map(String::as_str);
        self.connections
            .get(key)
            .ok_or_else(|| Error::NotFound(no_such("connection", key, known())))
    }
}

impl Session {
    /// Asks the servers afresh first, so that a review is of what they offer now.
    pub async fn review(&self, key: Option<&str>) -> Result<Vec<Review>, Error> {
        self.require(Permission::ReviewTools)?;
        let chosen = |catalog: &Catalog| match key {
            Some(key) => catalog.connection(key).map(|connection| vec![connection.clone()]),
            None => Ok(catalog.connections.values().cloned().collect()),
        };
        let connections = chosen(&self.snapshot.catalog)?;
        let looks =
            join_all(connections.iter().map(|connection| connection.upstream.looked_again()));
        let _ = tokio::time::timeout(PATIENCE, looks).await;
        Ok(chosen(&self.workspace.current().await?.catalog)?
            .iter()
            .map(|c| Review::of(c))
            .collect())
    }

    /// Pins the definitions last seen. Gives the names of those that were waiting.
    pub async fn approve(&self, key: &str, approval: Approval) -> Result<Vec<String>, Error> {
        self.require(Permission::ReviewTools)?;
        let (mut amendment, session) = self.amend().await?;
        session.require(Permission::ReviewTools)?;
        let connection = session.snapshot.catalog.connection(key)?;
        let review = Review::of(connection);
        if approval.expect.is_some_and(|expected| expected != review.digest) {
            return Err(Error::Outdated(format!(
                "the tools of `{key}` have changed since that review; review them again"
            )));
        }
        if approval.all != approval.tools.is_empty() {
            return Err(Error::Invalid("name the tools to approve, or approve all".into()));
        }
        let offered = || {
            connection.stored().iter().filter(|tool| tool.offered.is_some()).map(|tool| &*tool.name)
        };
        for name in &approval.tools {
            if review.not_allowed.contains(name) {
                return Err(Error::Conflict(format!(
                    "`{name}` is not in the `allow` list of `{key}`; add it there"
                )));
            }
            if !offered().any(|known| known == name) {
                return Err(Error::NotFound(format!(
                    "in `{key}` {}",
                    no_such("tool", name, offered())
                )));
            }
        }

        let waiting = review.pending.into_iter().map(|pending| pending.tool);
        let approved = indexmap::IndexSet::<_>::from_iter(
            waiting.filter(|name| approval.all || approval.tools.contains(name)),
        );
        let (mut tools, mut digests) = (connection.stored().to_vec(), serde_json::Map::new());
        for tool in tools.iter_mut().filter(|tool| approved.contains(&tool.name)) {
            tool.pinned = tool.offered.clone();
            digests.insert(tool.name.clone(), json!(tool.pinned.as_ref().map(digest_of)));
        }
        if !approved.is_empty() {
            amendment.put_listing(&connection.resource.uid, &tools).await?;
            amendment.commit([Change::new("tools.approved", key, digests.into())]).await?;
        }
        Ok(approved.into_iter().collect())
    }
}

//! Named documents as they are stored, and their kinds.

use authority::{Entry, escape_segment};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vault::Vault;

use crate::{Error, ResourceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    App,
    /// Stands in for the installed app of its id while somebody works on it.
    DevelopmentApp,
    Component,
    Connection,
    Connector,
    /// A team's own URL.
    Endpoint,
    /// The file's settings for the flow guard, and for receipts.
    Flow,
    Graph,
    Ingress,
    /// A member's own account at a personal connection.
    Link,
    JobDefinition,
    Quota,
    Registry,
    Role,
    Rule,
    /// Of a principal, a connection, or all writes.
    Suspension,
    Workload,
}

impl Kind {
    /// Those that `/resources` reads and writes as documents.
    pub const PUBLIC: [Self; 8] = [
        Self::App,
        Self::Component,
        Self::Ingress,
        Self::JobDefinition,
        Self::Quota,
        Self::Registry,
        Self::Role,
        Self::Rule,
    ];

    /// As in its URL, its permissions and the store.
    pub fn path(self) -> &'static str {
        match self {
            Self::App => "apps",
            Self::DevelopmentApp => "development-apps",
            Self::Component => "components",
            Self::Connection => "connections",
            Self::Connector => "connectors",
            Self::Endpoint => "endpoints",
            Self::Flow => "flow",
            Self::Suspension => "suspensions",
            Self::Graph => "graph",
            Self::Ingress => "ingresses",
            Self::Link => "links",
            Self::JobDefinition => "job-definitions",
            Self::Quota => "quotas",
            Self::Rule => "rules",
            Self::Registry => "registry",
            Self::Role => "iam/roles",
            Self::Workload => "workloads",
        }
    }

    /// The kind and id in a path such as `/resources/ingresses/stock/low`.
    pub fn split(uri: &str) -> Result<(Self, &str), String> {
        let path = uri.trim_start_matches('/');
        let path = path.strip_prefix("resources/").unwrap_or(path);
        let found =
            Self::PUBLIC.into_iter().find_map(|kind| match path.strip_prefix(kind.path())? {
                "" => Some((kind, "")),
                rest => Some((kind, rest.strip_prefix('/')?)),
            });
        found.ok_or_else(|| {
            let known = Self::PUBLIC.map(Self::path).join(", ");
            format!("`{uri:.200}` is not among the resources: {known}")
        })
    }

    /// The permission to `read` or `write` one of these, whatever `id` holds.
    pub fn entry(self, id: &str, permission: &str) -> Entry {
        Self::entry_below(self.path(), id, permission)
    }

    pub fn entry_below(path: &str, id: &str, permission: &str) -> Entry {
        let segments = id
            .split('/')
            .map(|segment| if segment.is_empty() { "%00".into() } else { escape_segment(segment) });
        Entry::of(&format!("{path}/{}:{permission}", Vec::from_iter(segments).join("/")))
    }

    pub fn among(self, resources: &[Resource]) -> impl Iterator<Item = &Resource> {
        resources.iter().filter(move |resource| resource.kind == self.path())
    }

    pub fn specs<T: DeserializeOwned>(
        self,
        resources: &[Resource],
    ) -> Result<Vec<(String, T)>, Error> {
        self.among(resources).map(|resource| Ok((resource.id.clone(), resource.spec()?))).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub kind: String,
    pub id: String,
    pub uid: ResourceId,
    pub from_file: bool,
    pub spec: Value,
    /// From [`vault::Vault::seal`], with `uid` as its owner.
    pub sealed: Option<String>,
    pub validity: Option<Validity>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// Whether a resource's secret worked when that was last learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validity {
    pub is_valid: bool,
    pub at: Timestamp,
    /// How it was found not to, in the gateway's own words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl Resource {
    pub fn spec<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(&self.spec).map_err(|_| Error::damaged(self.uri()))
    }

    pub fn secret<T: DeserializeOwned>(&self, vault: &Vault) -> Result<T, Error> {
        Ok(vault.open(&self.uid, self.sealed.as_deref().unwrap_or_default())?)
    }

    /// Its kind and id, as in `connections/docs`.
    pub fn uri(&self) -> String {
        format!("{}/{}", self.kind, self.id)
    }
}

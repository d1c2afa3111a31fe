//! A tool in the catalog, published or withheld.

use std::sync::{Arc, OnceLock};

use authority::Entry;
use mcp::Era;
use mcp::tool::{Definition, Listing};
use receipts::{DenialReason, Digest};
use serde_json::Value;

use crate::metrics::Series;
use crate::sources::Source;

/// The ways in, which differ in what tools are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    Mcp,
    Connect,
    /// One connection's tool, which is found by its alias.
    Call,
    /// An HTTP ingress, which is called by its id.
    Http,
    /// A person tries a tool.
    Console,
    /// As `Mcp`, with a listing of the tools that search.
    Search,
    /// A component calls a connection's tool, as `key/tool`.
    Nested,
    /// A job runs, by the id of its definition.
    Job,
    /// An app's test calls one of its tools.
    Rehearsal,
    /// A connection's resource or prompt is asked for.
    Relay,
    /// Administration, where there are no tools, only refusals.
    Api,
}

impl Route {
    pub const MCP: [Self; 3] = [Self::Mcp, Self::Search, Self::Connect];

    pub fn is_mcp(self) -> bool {
        Self::MCP.contains(&self)
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Mcp | Self::Relay => "/mcp",
            Self::Connect => "/connect/mcp",
            Self::Call => "/connect/call",
            Self::Http => "/ingress",
            Self::Console => "/console",
            Self::Search => "/mcp/search",
            Self::Nested => "component",
            Self::Job => "job",
            Self::Api => "/api",
            Self::Rehearsal => "test",
        }
    }

    fn uses_aliases(self) -> bool {
        matches!(self, Self::Connect | Self::Call)
    }
}

/// What the path of a connection's tool begins with.
pub const OF_CONNECTIONS: &str = "mcp/tools/connection/";

pub struct Tool {
    pub name: String,
    pub alias: String,
    /// What permissions on it begin with.
    pub path: String,
    /// Each permission that a caller needs, and what lacking it is called.
    pub requires: Vec<(DenialReason, Entry)>,
    /// For a built-in tool, the data that a caller must hold some permission on.
    pub reads: Option<Entry>,
    pub is_write: bool,
    pub digest: Digest,
    pub listing: Listing,
    pub records_result: bool,
    pub source: Source,
    pub series: Series,
    /// Its input schema, once a rule has needed it.
    pub(super) schema: OnceLock<Value>,
}

/// How a tool is known: on `/mcp`, on `/connect/mcp`, and in permissions.
pub struct Names {
    pub name: String,
    pub alias: String,
    pub path: String,
}

impl Names {
    /// Fails with the reason why clients could not be shown `definition`.
    pub fn publish(
        &self,
        definition: &Definition,
        is_write: bool,
        source: Source,
    ) -> Result<Tool, String> {
        let entry = |permission| Entry::of(&format!("{}:{permission}", self.path));
        let mut requires = vec![(DenialReason::NotPermitted, entry("call"))];
        requires.extend(is_write.then(|| (DenialReason::WriteNotPermitted, entry("write"))));
        Ok(Tool {
            name: self.name.clone(),
            alias: self.alias.clone(),
            path: self.path.clone(),
            requires,
            reads: None,
            is_write,
            digest: digest_of(definition),
            listing: Listing::of(definition, !is_write)?,
            records_result: false,
            series: Series::default(),
            schema: OnceLock::new(),
            source,
        })
    }

    pub fn withhold(self, reason: Reason) -> Found {
        let Self { name, alias, path } = self;
        Found::Withheld(Arc::new(Withheld { name, alias, path, reason }))
    }
}

pub fn digest_of(definition: &Definition) -> Digest {
    Digest::of(definition.sorted().to_string())
}

impl Tool {
    pub fn name_on(&self, route: Route) -> &str {
        if route.uses_aliases() { &self.alias } else { &self.name }
    }

    /// Its entry in `tools/list`.
    pub fn entry(&self) -> Value {
        let mut json = String::new();
        self.listing.write(&self.name, Era::Modern, &mut json);
        serde_json::from_str(&json).unwrap_or_default()
    }

    /// With all that a call can hold, on any route.
    pub fn input(&self) -> &Value {
        self.schema.get_or_init(|| self.entry()["inputSchema"].take())
    }

    /// The key of its connection.
    pub fn connection(&self) -> Option<&str> {
        let mut segments = self.path.strip_prefix("mcp/")?.split('/').skip(1);
        segments.next().filter(|kind| *kind == "connection").and(segments.next())
    }

    pub fn withheld(&self, reason: Reason) -> Found {
        let Self { name, alias, path, .. } = self;
        Names { name: name.clone(), alias: alias.clone(), path: path.clone() }.withhold(reason)
    }
}

/// To callers it does not exist. It is remembered for the receipt and for `explain`.
pub struct Withheld {
    pub name: String,
    pub alias: String,
    pub path: String,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("its connection's `allow` does not name it")]
    NotAllowed,
    #[error("it has not been reviewed; `counterfoil tools review` shows it")]
    Unreviewed,
    #[error("it has changed since it was reviewed; `counterfoil tools review` shows how")]
    Changed,
    #[error("its server no longer offers it")]
    Gone,
    #[error("another tool has the same name; `counterfoil signals` says which")]
    Colliding,
    #[error("its connection has no working credential; `counterfoil connect` gives it one")]
    Invalid,
    #[error("its app is not active")]
    Inactive,
    #[error("{0}")]
    Unusable(String),
}

#[derive(Clone)]
pub enum Found {
    Published(Arc<Tool>),
    Withheld(Arc<Withheld>),
}

impl Found {
    pub fn published(&self) -> Option<&Arc<Tool>> {
        if let Self::Published(tool) = self { Some(tool) } else { None }
    }

    pub fn name(&self) -> &str {
        self.name_on(Route::Mcp)
    }

    pub fn path(&self) -> &str {
        match self {
            Self::Published(tool) => &tool.path,
            Self::Withheld(withheld) => &withheld.path,
        }
    }

    pub fn reason(&self) -> Option<&Reason> {
        if let Self::Withheld(withheld) = self { Some(&withheld.reason) } else { None }
    }

    pub fn name_on(&self, route: Route) -> &str {
        match self {
            Self::Published(tool) => tool.name_on(route),
            Self::Withheld(withheld) if route.uses_aliases() => &withheld.alias,
            Self::Withheld(withheld) => &withheld.name,
        }
    }
}

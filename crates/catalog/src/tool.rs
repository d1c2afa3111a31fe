//! A tool in the catalog, published or withheld.

use std::sync::{Arc, OnceLock};

use authority::{Authority, Entry};
use derive_more::Deref;
use flow::Nature;
use mcp::Era;
use mcp::tool::{Definition, Listing};
use model::{Namespace, Permission, ToolPath};
use receipts::{DenialReason, Digest};
use screen::Screen;
use serde_json::Value;

use crate::sources::Source;

/// What a caller must hold to use a tool.
pub enum Requirement {
    /// Of a public ingress.
    Nothing,
    /// Of a built-in tool that only leads to the caller's other tools.
    AnyTool,
    Own {
        to_use: Entry,
        to_write: Option<Entry>,
    },
    /// Of a built-in tool that reads data, on some of which the caller must hold a permission.
    Data {
        to_use: Entry,
        data: Entry,
    },
}

impl Requirement {
    /// Each permission that is needed in full, and what lacking it is called.
    pub fn entries(&self) -> impl Iterator<Item = (DenialReason, &Entry)> {
        let (to_use, to_write) = match self {
            Self::Nothing | Self::AnyTool => (None, None),
            Self::Own { to_use, to_write } => (Some(to_use), to_write.as_ref()),
            Self::Data { to_use, .. } => (Some(to_use), None),
        };
        let to_use = to_use.map(|entry| (DenialReason::NotPermitted, entry));
        to_use.into_iter().chain(to_write.map(|entry| (DenialReason::WriteNotPermitted, entry)))
    }

    /// The first permission that `authority` lacks.
    pub fn unmet_by(&self, authority: &Authority) -> Option<(DenialReason, &Entry)> {
        let in_part = match self {
            Self::AnyTool => Some(Permission::CallTools.entry()),
            Self::Data { data, .. } => Some(data),
            Self::Nothing | Self::Own { .. } => None,
        };
        match in_part.filter(|entry| !authority.concerns(entry)) {
            Some(entry) => Some((DenialReason::NotPermitted, entry)),
            None => self.entries().find(|(_, entry)| !authority.allows(entry)),
        }
    }
}

#[derive(Deref)]
pub struct Tool {
    #[deref]
    pub names: Names,
    pub requires: Requirement,
    pub is_write: bool,
    pub digest: Digest,
    pub listing: Listing,
    pub records_result: bool,
    pub nature: Nature,
    pub screen: Option<Arc<Screen>>,
    pub source: Source,
    /// Its input schema, once a rule has needed it.
    pub(crate) schema: OnceLock<Value>,
}

/// How a tool is known: on `/mcp`, on `/connect/mcp`, and in permissions.
#[derive(Clone)]
pub struct Names {
    pub name: String,
    /// What its name would be, if that has had to be cleaned or cut.
    pub uncut: Option<String>,
    pub alias: String,
    pub path: ToolPath,
}

impl Names {
    /// Of a tool that goes by one name everywhere.
    pub fn plain(name: String, path: ToolPath) -> Self {
        Self { alias: name.clone(), uncut: None, name, path }
    }

    /// All that a rule or a quota may call it.
    pub fn in_rules(&self) -> impl Iterator<Item = &str> {
        self.path.names_in_rules(&self.name).into_iter().chain(self.uncut.as_deref())
    }

    pub fn name_in(&self, namespace: Namespace) -> &str {
        if namespace == Namespace::Aliases { &self.alias } else { &self.name }
    }

    /// Fails with the reason why clients could not be shown `definition`.
    pub fn publish(
        &self,
        definition: &Definition,
        is_write: bool,
        source: Source,
    ) -> Result<Tool, String> {
        let to_write = is_write.then(|| self.path.to_write());
        Ok(Tool {
            names: self.clone(),
            requires: Requirement::Own { to_use: self.path.to_use(), to_write },
            is_write,
            digest: digest_of(definition),
            listing: Listing::of(definition, !is_write)?,
            records_result: false,
            nature: Nature::default(),
            screen: None,
            schema: OnceLock::new(),
            source,
        })
    }

    pub fn withhold(self, reason: Reason) -> Found {
        Found::Withheld(Arc::new(Withheld { names: self, reason }))
    }
}

pub fn digest_of(definition: &Definition) -> Digest {
    Digest::of(definition.sorted().to_string())
}

impl Tool {
    /// Its entry in `tools/list`.
    pub fn entry(&self) -> Value {
        let mut json = String::new();
        self.listing.write(&self.name, Era::Modern, &mut json);
        serde_json::from_str(&json).unwrap_or_default()
    }

    /// With all that a call can hold, on any route.
    pub fn input(&self) -> &Value {
        self.schema.get_or_init(|| {
            let mut schema = self.entry()["inputSchema"].take();
            self.listing.aliases.undo_in(&mut schema);
            schema
        })
    }

    /// Whether it only leads to the caller's other tools.
    pub fn is_signpost(&self) -> bool {
        matches!(self.requires, Requirement::AnyTool)
    }
}

/// To callers it does not exist. It is remembered for the receipt and for `explain`.
pub struct Withheld {
    pub names: Names,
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
    #[error("a rule or quota on the graph does not cover it; `counterfoil signals` says which")]
    Ungoverned,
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

    pub fn names(&self) -> &Names {
        match self {
            Self::Published(tool) => &tool.names,
            Self::Withheld(withheld) => &withheld.names,
        }
    }

    pub fn name(&self) -> &str {
        &self.names().name
    }

    pub fn path(&self) -> &ToolPath {
        &self.names().path
    }

    pub fn reason(&self) -> Option<&Reason> {
        if let Self::Withheld(withheld) = self { Some(&withheld.reason) } else { None }
    }
}

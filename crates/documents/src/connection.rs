//! A connection's policy. Where it leads, and with what credential, is stored apart and sealed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use connectors::github::Repository;
use connectors::{Auth, Manifest, Surface};
use flow::{EVERY_TOOL, Sheet};
use indexmap::IndexMap;
use jiff::Timestamp;
use mcp::Era;
use mcp::client::List;
use mcp::line::Abilities;
use mcp::tool::Definition;
use receipts::Digest;
use schemars::JsonSchema;
use screen::Screen;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Wording;

/// Of an MCP App.
pub const APP_MEDIA_TYPE: &str = "text/html;profile=mcp-app";
const KEY_MAX: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConnectionSpec {
    /// A connector's id, `openapi` or `mcp`, which is the default.
    pub provider: Option<String>,
    /// Among the connections to its provider. The default is its key.
    pub name: Option<String>,
    /// Its connector as it was when the connection was made, unless that is built in.
    pub manifest: Option<Manifest>,
    /// The kind of credential, if it was imported.
    pub imported: Option<String>,
    pub expires_at: Option<Timestamp>,
    /// Whether its credential may be handed out.
    pub export: bool,
    /// If each member links an account of their own: how a key that they paste is sent.
    pub personal: Option<Auth>,
    /// Whether all callers use one process or session.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    /// For GitHub: the only repositories that it reaches.
    pub repositories: Option<Vec<Repository>>,
    /// For Jira and Confluence: the only site that it reaches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// The operations of its OpenAPI document that are no tools, with the reason.
    pub skipped: BTreeMap<String, String>,
    pub allow: Allow,
    /// Reads that the server does not mark as such.
    pub read: BTreeSet<String>,
    /// Writes that it marks as reads.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub write: BTreeSet<String>,
    /// `*` stands for every tool, here and in `screens`.
    pub record_results: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Sheet::is_empty")]
    pub labels: Sheet,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub screens: BTreeMap<String, Screen>,
    pub prefix: Option<String>,
    pub era: Option<Era>,
    pub expose: BTreeSet<Exposure>,
    /// Of its part of the lock file, if that decides its pins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lock: Option<Digest>,
}

/// What an MCP server may offer, or ask for, besides tools and questions for a person.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Exposure {
    Resources,
    Prompts,
    Sampling,
    Roots,
}

impl Exposure {
    pub fn of(list: List) -> Self {
        if list == List::Prompts { Self::Prompts } else { Self::Resources }
    }

    /// What a server is told that its client can do.
    pub fn abilities(exposed: &BTreeSet<Self>) -> Abilities {
        let only_if = |exposure, ability| exposed.contains(&exposure).then(|| Box::new(ability));
        let apps = json!({ "mimeTypes": [APP_MEDIA_TYPE] });
        Abilities {
            elicitation: Some(json!({ "form": {}, "url": {} }).into()),
            sampling: only_if(Self::Sampling, json!({})),
            roots: only_if(Self::Roots, json!({})),
            extensions: only_if(Self::Resources, json!({ "io.modelcontextprotocol/ui": apps })),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Allow {
    /// Only what `tools approve` has published.
    #[default]
    Approved,
    /// The reads of a connector's manifest.
    Reads,
    /// What the first complete listing held, and what was approved since.
    All,
    Named(BTreeSet<String>),
}

/// One tool of a connection, or a [`Wording`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedTool {
    pub name: String,
    /// What the server lists now; `None` if it no longer does.
    pub offered: Option<Definition>,
    /// What was reviewed. It outlasts the tool's absence, so that a changed return is noticed.
    pub pinned: Option<Definition>,
    /// What was approved while the lock file decides. It is pinned once it is written there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Definition>,
    /// Whether it was in the connection's first complete listing, or the first that had its kind.
    pub original: bool,
}

impl ListedTool {
    pub fn new(name: &str, offered: Option<Definition>) -> Self {
        Self { name: name.into(), offered, pinned: None, accepted: None, original: false }
    }

    pub fn is_tool(&self) -> bool {
        Wording::named(&self.name).is_none()
    }

    pub fn stored(all: &[Self]) -> String {
        serde_json::to_string(all).expect("definitions have only text keys")
    }
}

impl Allow {
    /// Whether the tool is published once it is reviewed.
    pub fn admits(&self, tool: &ListedTool) -> bool {
        match self {
            _ if !tool.is_tool() => true,
            Self::Approved | Self::All => true,
            Self::Reads => tool.pinned.as_ref().is_some_and(Definition::says_read_only),
            Self::Named(names) => names.contains(&tool.name),
        }
    }
}

impl ConnectionSpec {
    /// Pins the tools that count as reviewed by being allowed. No pin is ever replaced here.
    pub fn pin(&self, tools: &mut [ListedTool]) {
        let allow = if self.lock.is_some() { &Allow::Approved } else { &self.allow };
        for tool in tools.iter_mut().filter(|tool| tool.pinned.is_none()) {
            let is_silent = tool.offered.as_ref().and_then(Wording::instructions_in).is_none();
            let is_reviewed = match (allow, Wording::named(&tool.name)) {
                (Allow::Approved | Allow::Reads, Some(Wording::Instructions)) => is_silent,
                _ if self.lock.is_some() => false,
                // To `expose` prompts is to allow them.
                (Allow::All, _) | (_, Some(_)) => tool.original,
                (Allow::Approved | Allow::Reads, None) => false,
                (Allow::Named(names), None) => names.contains(&tool.name),
            };
            tool.pinned = tool.offered.clone().filter(|_| is_reviewed);
        }
    }

    /// What is stored after the server has listed `offered`. The order stays as it was.
    pub fn merge(&self, stored: Option<&[ListedTool]>, offered: &[Definition]) -> Vec<ListedTool> {
        let mut offered =
            IndexMap::<_, _>::from_iter(offered.iter().map(|tool| (tool.name(), tool)));
        let mut tools = stored.unwrap_or_default().to_vec();
        for tool in &mut tools {
            let now = offered.get(&*tool.name).map(|&definition| definition.clone());
            // `all` covers a tool as it was at first sight, not as it has become since.
            tool.original &= tool.pinned.is_some() || now == tool.offered;
            tool.offered = now;
        }
        let known = HashSet::<_>::from_iter(tools.iter().map(|tool| tool.name.clone()));
        offered.retain(|name, _| !known.contains(*name));
        tools.extend(offered.into_iter().map(|(name, definition)| ListedTool {
            original: stored.is_none() || Wording::named(name).is_some(),
            ..ListedTool::new(name, Some(definition.clone()))
        }));
        self.pin(&mut tools);
        tools.retain(|tool| tool.offered.is_some() || tool.pinned.is_some());
        tools
    }

    /// A tool is a read only on evidence.
    pub fn is_write(&self, definition: &Definition) -> bool {
        let name = definition.name();
        self.write.contains(name) || !definition.says_read_only() && !self.read.contains(name)
    }

    /// To a connector, with the policy that it starts with.
    pub fn of(manifest: &Manifest, is_built_in: bool) -> Self {
        let is_reviewed = manifest.surface != Surface::ProviderMcp;
        Self {
            provider: Some(manifest.id.clone()),
            manifest: (!is_built_in).then(|| manifest.clone()),
            allow: if is_reviewed { Allow::Reads } else { Allow::Approved },
            ..Self::default()
        }
    }

    pub fn connector(&self) -> Option<Cow<'static, Manifest>> {
        let id = self.provider.as_ref().filter(|id| !matches!(id.as_str(), "mcp" | "openapi"))?;
        let built_in = || connectors::built_in().iter().find(|known| known.id == *id);
        self.manifest.clone().map(Cow::Owned).or_else(|| built_in().map(Cow::Borrowed))
    }

    /// What the names of its tools begin with on `/mcp`.
    pub fn prefix(&self, key: &str) -> String {
        self.prefix.clone().unwrap_or_else(|| format!("{key}_"))
    }

    pub fn check_prefix(&self, key: &str) -> Result<(), String> {
        let prefix = self.prefix(key);
        if !prefix.chars().all(mcp::tool::is_name_char) {
            return Err("a prefix is made of letters, digits, `-` and `_`".into());
        }
        check_unreserved(&prefix)
    }

    pub fn check_site(&self) -> Result<(), String> {
        match self.site.is_none() || self.connector().is_some_and(|manifest| manifest.has_sites()) {
            true => Ok(()),
            false => Err("only `jira-oauth` and `confluence-oauth` take a `site`".into()),
        }
    }

    pub fn named_tools(&self) -> BTreeSet<&String> {
        let allowed = if let Allow::Named(names) = &self.allow { Some(names) } else { None };
        let lists = [&self.read, &self.write, &self.record_results];
        let said_of = self.labels.own.keys().chain(self.screens.keys());
        let all = allowed.into_iter().chain(lists).flatten().chain(said_of);
        all.filter(|name| *name != EVERY_TOOL).collect()
    }

    pub fn records_result_of(&self, tool: &str) -> bool {
        [tool, EVERY_TOOL].iter().any(|name| self.record_results.contains(*name))
    }

    pub fn screen_for(&self, tool: &str) -> Option<Arc<Screen>> {
        let [own, of_all] = [Some(tool).filter(|tool| *tool != EVERY_TOOL), Some(EVERY_TOOL)]
            .map(|name| name.and_then(|name| self.screens.get(name)).cloned().unwrap_or_default());
        Some(own.beside(&of_all)).filter(|screen| !screen.is_empty()).map(Arc::new)
    }
}

/// Those names belong to ingresses and built-in tools.
pub fn check_unreserved(name: &str) -> Result<(), String> {
    match ["system_", "apps_", "tool_"].into_iter().find(|reserved| name.starts_with(reserved)) {
        Some(reserved) => Err(format!(
            "tool names that begin with `{reserved}` are reserved; set another `prefix`"
        )),
        None => Ok(()),
    }
}

/// The key of a connection that the file does not name.
pub fn key_for(provider: &str, name: &str) -> Result<String, String> {
    let provider = provider.replace(|c| !mcp::tool::is_name_char(c), "-");
    let key = if name == "default" { provider } else { format!("{provider}-{name}") };
    check_key(&key).map(|()| key)
}

pub fn check_key(key: &str) -> Result<(), String> {
    if (1..=KEY_MAX).contains(&key.len()) && key.chars().all(mcp::tool::is_name_char) {
        return Ok(());
    }
    Err(format!(
        "a connection's name is up to {KEY_MAX} letters, digits, `-` and `_`, as it becomes part \
         of tool names"
    ))
}

/// As a connection is named: trimmed, in lower case, and with `-` for spaces.
pub fn normal_name(name: Option<&str>) -> String {
    let name = Vec::from_iter(name.unwrap_or_default().split_whitespace()).join("-").to_lowercase();
    if name.is_empty() { "default".into() } else { name }
}

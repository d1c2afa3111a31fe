//! How things stand, and what is in force.

use authority::Acl;
use documents::{IngressState, Provenance, Quota, Rule};
use jiff::Timestamp;
use model::signals::{Finding, Health};
use model::{Signal, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::PlainText;

operations! {
    /// Show the connections, and what is withheld
    GetStatus -> Overview,
        GET "/api/status", AllOf(Inspect);
    /// Show what wants attention, the gravest first
    ListSignals -> Vec<Signal>,
        GET "/api/signals", AllOf(ReadSignals);
    /// Give the node's metrics, for Prometheus
    GetMetrics -> PlainText,
        GET "/metrics", AllOf(ReadMetrics);
    /// Show the rules, from wherever they come
    ListRules -> Vec<RuleStatus>,
        GET "/api/rules", Seeing(ReadRules);
    /// Show how much of each quota is used
    ListQuotas -> Vec<QuotaStatus>,
        GET "/api/quotas", AnyToken;
    /// Show the roles
    ListRoles -> Vec<RoleInfo>,
        GET "/api/roles", Seeing(ReadRoles);
    /// Show the apps in brief
    ListApps -> Vec<AppInfo>,
        GET "/api/apps", Seeing(ReadApps);
    /// Show the ingresses in brief
    ListIngresses -> Vec<IngressInfo>,
        GET "/api/ingresses", AnyToken;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub tools: usize,
    pub writes: usize,
    pub connections: Vec<ConnectionStatus>,
    /// What a sandbox does not close on this machine. Empty if no command has one.
    pub stays_open: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionStatus {
    pub key: String,
    pub health: Health,
    pub outage: Option<String>,
    /// Its URL or its command, for whoever may see signals.
    pub address: Option<String>,
    /// Whether it is a REST API. Its health then says only that it can be asked.
    #[serde(default)]
    pub is_api: bool,
    /// Of a REST API: what came of the last request from this node, and when.
    #[schemars(with = "Option<(Finding, String)>")]
    pub last: Option<(Finding, Timestamp)>,
    pub published: usize,
    pub writes: usize,
    pub unreviewed: usize,
    pub not_allowed: usize,
    /// Withheld for a reason that a signal gives.
    pub unusable: usize,
    /// How many callers have their own process or session on this node. Null where all use one.
    pub instances: Option<usize>,
    /// Null unless it is a command.
    pub sandbox: Option<SandboxStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum SandboxStatus {
    Off,
    /// It has one, but has not been started.
    Pending,
    /// It has one, and seeing what that allows takes `registry/signals:read`.
    Hidden,
    /// What it may touch besides its own home, the system and the toolchain.
    On {
        read: Vec<String>,
        write: Vec<String>,
        sockets: Vec<String>,
        network: String,
    },
}

impl SandboxStatus {
    /// Each kind of thing that it is granted, and what of it.
    pub fn grants(&self) -> Vec<(&'static str, String)> {
        let Self::On { read, write, sockets, network } = self else { return Vec::new() };
        let paths = [("writes", write), ("reads", read), ("sockets", sockets)];
        let granted = paths.into_iter().filter(|(_, paths)| !paths.is_empty());
        granted
            .map(|(kind, paths)| (kind, paths.join(", ")))
            .chain([("network", network.clone())])
            .collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RuleStatus {
    pub id: String,
    pub rule: Rule,
    /// What keeps it from doing what it says.
    pub faults: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct QuotaStatus {
    pub id: String,
    #[serde(flatten)]
    pub quota: Quota,
    /// The most used first.
    pub usage: Vec<Usage>,
    pub faults: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RoleInfo {
    pub id: String,
    pub acl: Acl,
    pub source: Provenance,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppInfo {
    pub id: String,
    pub name: String,
    pub version: String,
    pub description: String,
    pub active: bool,
    pub development: bool,
    pub source: Provenance,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IngressInfo {
    pub id: String,
    pub component_id: String,
    pub offered_as: OfferedAs,
    pub state: IngressState,
    /// `acl`, `caller` or `restricted-caller`.
    pub authority: String,
    pub acl: Acl,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum OfferedAs {
    Tool { name: String },
    Route { method: String, route: String },
}

/// The body of `/readyz`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    pub ok: bool,
    /// How long a client should be prepared to wait for a call.
    pub call_seconds: u64,
}

//! The things that a record can say.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Digest, Payload};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Event {
    /// On disk before the call goes out.
    #[serde(rename = "tool.called")]
    Called {
        #[serde(flatten)]
        subject: Arc<Subject>,
        definition: Digest,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        approval: Option<Approved>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        task: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        flow: Option<Box<FlowNote>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        touched: Option<Box<Touched>>,
        /// What the rules and quotas that only watch would have done.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        watched: Vec<String>,
        arguments: Payload,
    },
    #[serde(rename = "tool.observed")]
    Observed {
        #[serde(flatten)]
        subject: Arc<Subject>,
        /// The `seq` of the call's `tool.called`.
        called: u64,
        micros: u64,
        result: Payload,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        screened: Option<Box<Screened>>,
    },
    #[serde(rename = "tool.failed")]
    Failed {
        #[serde(flatten)]
        subject: Arc<Subject>,
        called: u64,
        micros: u64,
        reason: FailureReason,
        /// Such as `http_404`, `rpc_-32602`, or the code of a component's error.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        code: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        result: Option<Payload>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        screened: Option<Box<Screened>>,
    },
    #[serde(rename = "tool.denied")]
    Denied {
        #[serde(flatten)]
        subject: Arc<Subject>,
        reason: DenialReason,
        /// In the gateway's own words. What others said is kept beside the chain.
        detail: String,
        /// The id of the approval that it waits for, or that was refused.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        awaits: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        task: Option<String>,
        /// More than one in the summary of a flood, whose subject is the first call of it.
        count: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        arguments: Option<Payload>,
    },
    #[serde(rename = "admin.changed")]
    Changed {
        #[serde(flatten)]
        actor: Actor,
        #[serde(flatten)]
        change: Change,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Actor {
    pub principal: String,
    /// The token's id, which is no secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// What the client calls itself. Unverified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// Of a workload: who its issuer says that it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

impl Actor {
    pub fn named(principal: impl Into<String>) -> Self {
        Self { principal: principal.into(), token: None, client: None, subject: None }
    }
}

/// The approval that a call used up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Approved {
    pub id: String,
    pub by: String,
}

/// What the flow guard made of a call that went out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FlowNote {
    /// Its result may hold what outsiders wrote.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exposes: bool,
    /// It passed only because the guard is set to watch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub watched: bool,
    /// The standing leave by which it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowance: Option<Approved>,
}

/// What was done to a result before its caller got it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Screened {
    /// By kind. Fields that were left out count as `dropped`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub masked: BTreeMap<String, u64>,
    /// The rule that replaced or withheld it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// What the rules on results that only watch would have done.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<String>,
}

/// The call that a record is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub call: Uuid,
    /// The call of the component that made this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Uuid>,
    /// The job that it is a run of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    #[serde(flatten)]
    pub actor: Actor,
    /// The tool's name on `/mcp`; for a tool that does not exist, the name asked for.
    pub tool: String,
    /// The tool's permission path, which says where the name led at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The route that the call came in by.
    pub via: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// Such as `token.revoked`.
    pub action: String,
    /// The name of what changed.
    pub target: String,
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub detail: serde_json::Value,
}

impl Change {
    /// The action that stands for records which the store has lost.
    pub const RECOVERED: &str = "store.recovered";

    pub fn new(action: &str, target: &str, detail: serde_json::Value) -> Self {
        Self { action: action.into(), target: target.into(), detail }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureReason {
    /// The tool ran and reported an error.
    ToolError,
    /// The upstream answered with a protocol error.
    Rejected,
    /// The call never left the gateway.
    NotDispatched,
    TimedOut,
    /// The connection or the process ended before an answer came.
    Disconnected,
    /// An answer came, but it was malformed or too large.
    BadReply,
    /// The caller gave up first.
    Cancelled,
    /// The caller lost its access meanwhile, and was given no result.
    Revoked,
    /// An answer came, and could not be screened or was kept back by a rule.
    Withheld,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DenialReason {
    UnknownTool,
    Withheld,
    NotPermitted,
    WriteNotPermitted,
    InvalidArguments,
    Rule,
    Quota,
    /// It could have carried data out, after its caller had read what outsiders wrote.
    Flow,
    /// Too many calls were under way.
    Busy,
    /// It waits for approval, or that was refused.
    NotApproved,
    /// Its caller, its connection, or all writes.
    Suspended,
    /// Its token has been revoked or has expired, or its holder has left.
    Revoked,
}

/// How a call ended, in one word.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Ok,
    Failed,
    Denied,
    /// The call may or may not have taken effect.
    Unknown,
}

impl FailureReason {
    pub fn outcome(self) -> Outcome {
        use FailureReason::*;
        match self {
            ToolError | Rejected | NotDispatched => Outcome::Failed,
            TimedOut | Disconnected | BadReply | Cancelled | Revoked | Withheld => Outcome::Unknown,
        }
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The fields that a query in SQL reads, by node.
pub type Touched = BTreeMap<String, BTreeSet<String>>;

impl Event {
    pub fn actor(&self) -> &Actor {
        match self {
            Self::Called { subject, .. }
            | Self::Observed { subject, .. }
            | Self::Failed { subject, .. }
            | Self::Denied { subject, .. } => &subject.actor,
            Self::Changed { actor, .. } => actor,
        }
    }

    pub fn subject(&self) -> Option<&Subject> {
        match self {
            Self::Called { subject, .. }
            | Self::Observed { subject, .. }
            | Self::Failed { subject, .. }
            | Self::Denied { subject, .. } => Some(subject),
            Self::Changed { .. } => None,
        }
    }

    /// The id of the task that its caller says it belongs to.
    pub fn task(&self) -> Option<&str> {
        match self {
            Self::Called { task, .. } | Self::Denied { task, .. } => task.as_deref(),
            _ => None,
        }
    }

    /// The id of the approval that its call waits for, was refused, or used.
    pub fn approval(&self) -> Option<&str> {
        match self {
            Self::Called { approval, .. } => approval.as_ref().map(|one| &*one.id),
            Self::Denied { awaits, .. } => awaits.as_deref(),
            _ => None,
        }
    }

    /// The `seq` of the `tool.called` that this event closes.
    pub fn closes(&self) -> Option<u64> {
        match self {
            Self::Observed { called, .. } | Self::Failed { called, .. } => Some(*called),
            _ => None,
        }
    }

    /// How long the call took that this event closes.
    pub fn micros(&self) -> Option<u64> {
        match self {
            Self::Observed { micros, .. } | Self::Failed { micros, .. } => Some(*micros),
            _ => None,
        }
    }

    /// How many events this one stands for.
    pub fn count(&self) -> u64 {
        if let Self::Denied { count, .. } = self { *count } else { 1 }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        match self {
            Self::Observed { .. } => Some(Outcome::Ok),
            Self::Failed { reason, .. } => Some(reason.outcome()),
            Self::Denied { .. } => Some(Outcome::Denied),
            Self::Called { .. } | Self::Changed { .. } => None,
        }
    }

    /// The arguments or result that text kept beside this event must match.
    pub fn payload(&self) -> Option<&Payload> {
        match self {
            Self::Called { arguments, .. } => Some(arguments),
            Self::Observed { result, .. } => Some(result),
            Self::Failed { result: payload, .. } | Self::Denied { arguments: payload, .. } => {
                payload.as_ref()
            }
            Self::Changed { .. } => None,
        }
    }
}

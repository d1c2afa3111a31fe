//! Asking what has been done: receipts, their tallies, jobs and the use of quotas.

use jiff::{SignedDuration, Timestamp};
use receipts::{Fault, Outcome};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// How many jobs or approvals one answer lists.
pub const BATCH: u32 = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReceiptFilter {
    pub caller: Option<String>,
    pub tool: Option<String>,
    pub outcome: Option<Outcome>,
    /// Looked for in the records, and in what is kept of them if that may be read. No index helps.
    pub phrase: Option<String>,
    /// Only the calls of the task with this id or, for whoever may see arguments, this name.
    pub task: Option<String>,
    /// Only the calls that this one made.
    pub parent: Option<Uuid>,
    /// Only the call with this id. Like the next three it has no index, so narrow it by time.
    pub call: Option<Uuid>,
    /// Only the calls of this job.
    pub job: Option<String>,
    /// Only the calls that have waited for this approval, or used it.
    pub approval: Option<String>,
    /// Only the calls of this connection's tools.
    pub connection: Option<String>,
    /// Only records after this `seq`.
    pub after: Option<u64>,
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// Exclusive.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// Only records before this `seq`, for the next page.
    pub before: Option<u64>,
    /// Administrative changes in place of calls.
    pub changes: bool,
    pub limit: Option<u32>,
}

impl ReceiptFilter {
    pub const LIMIT_MAX: u32 = 1000;
    pub const LIMIT_DEFAULT: u32 = 50;
}

#[derive(Clone, Copy, Default)]
pub struct Stretch {
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub name: String,
    /// With those that were denied, and those whose outcome is unknown.
    pub calls: u64,
    pub ok: u64,
    pub failed: u64,
    pub denied: u64,
    pub mean_micros: Option<u64>,
    pub max_micros: Option<u64>,
    #[schemars(with = "Option<String>")]
    pub last_at: Option<Timestamp>,
    /// How many groups there are, also past the limit.
    #[serde(skip)]
    pub groups: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Pending,
    Running,
    Successful,
    Failed,
}

#[derive(Serialize, JsonSchema)]
pub struct Usage {
    #[serde(skip)]
    pub quota: String,
    pub subject: String,
    /// The same, with a token's holder beside its id.
    pub name: String,
    #[schemars(with = "String")]
    pub used: Decimal,
}

#[derive(Clone)]
pub struct Charge {
    pub quota: String,
    /// Whom or what it is counted for.
    pub subject: String,
    pub amount: Decimal,
    /// `None` if it has been approved, and is only to be counted.
    pub limit: Option<Decimal>,
    pub period: SignedDuration,
}

/// What can be said of one record's place in the chain.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Soundness {
    /// Every link holds from it to the signed head.
    Signed {
        head: u64,
    },
    /// Every link that was looked at holds.
    Linked {
        through: u64,
    },
    Broken {
        fault: String,
    },
}

impl From<Fault> for Soundness {
    fn from(fault: Fault) -> Self {
        Self::Broken { fault: fault.to_string() }
    }
}

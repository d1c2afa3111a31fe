//! Receipts, and what they add up to.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use model::{ApprovalId, JobId, ReceiptFilter, Soundness, Tally, WorkspaceId};
use receipts::{
    Actor, Approved, Change, Checkpoint, Digest, FlowNote, Link, Outcome, PublicKey, Screened,
    Touched,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::JsonLines;

operations! {
    /// Search the receipts, newest first
    SearchReceipts(query filter: ReceiptFilter) -> Vec<Receipt>,
        GET "/api/receipts", AllOf(ReadReceipts);
    /// Show a receipt, with the calls that it made and its place in the chain
    GetReceipt(path seq: u64) -> Story,
        GET "/api/receipts/{seq}", AllOf(ReadReceipts);
    /// Export the chain as JSON Lines
    ExportReceipts(query range: ExportRange) -> JsonLines,
        GET "/api/receipts/export", AllOf(ReadReceipts);
    /// Stream the records as they are written
    FollowReceipts(query from: Bookmark) -> JsonLines,
        GET "/api/receipts/follow", AllOf(ReadReceipts);
    /// Give the chain's head, signed
    GetSignedHead -> Checkpoint,
        GET "/api/receipts/head", AllOf(ReadReceipts);
    /// Give the key that signs the chain
    GetReceiptsKey -> PublicKey,
        GET "/api/receipts/key", AllOf(ReadReceipts);
    /// Erase all that is kept of a receipt, also by its approval and job; it takes reading too
    EraseReceipt(path seq: u64) -> (),
        DELETE "/api/receipts/{seq}/kept", AllOf(EraseReceipts);
    /// Go on after the store has gone back in time; it takes the token in a node's data folder
    Recover -> Vec<Gap>,
        POST "/api/recovery", AllOf(Everything);
    /// Count the calls of the last 24h, 7d or 30d
    GetActivity(query window: ActivityWindow) -> Activity,
        GET "/api/activity", AllOf(ReadReceipts);
}

/// Records that a chain has lost.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub workspace: WorkspaceId,
    /// The furthest head that a node had seen.
    pub lost: Link,
    /// The `seq` of the head that was found in its place.
    pub found: u64,
}

/// A call with its outcome, a denial or a change.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub seq: u64,
    #[schemars(with = "String")]
    pub at: Timestamp,
    #[serde(flatten)]
    pub actor: Actor,
    #[serde(flatten)]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    pub hash: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approved>,
    /// The `seq` of the record of its outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Such as `http_404`, `rpc_-32602`, or the code of a component's error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// Whether what was kept of it has been erased. It takes `receipts:arguments` to learn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub erased: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub micros: Option<u64>,
    /// In the summary of a flood of denials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// What the client sent along with the arguments, or an approver's note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aside: Option<String>,
    /// The job that it is a run of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
    /// The approval that a denied call waits for, or was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaits: Option<ApprovalId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// What its caller called the task. It is hidden and erased as arguments are.
    #[serde(rename = "taskName", skip_serializing_if = "Option::is_none")]
    pub task_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<FlowNote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screened: Option<Screened>,
    /// The fields that a query in SQL read, by node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub touched: Option<Touched>,
    /// What the rules and quotas that only watch would have done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<String>,
}

impl Receipt {
    /// What it read, and what the flow guard, an approver and the screen had to do with it.
    pub fn remarks(&self) -> Vec<String> {
        let (flow, screened) =
            (self.flow.clone().unwrap_or_default(), self.screened.clone().unwrap_or_default());
        let masked = screened.masked.iter().map(|(kind, count)| format!("{kind} × {count}"));
        let masked = Some(Vec::from_iter(masked).join(", ")).filter(|all| !all.is_empty());
        let read = self.touched.iter().flatten().map(|(node, fields)| {
            format!("{node} ({})", Vec::from_iter(fields.iter().map(String::as_str)).join(", "))
        });
        let read = Some(Vec::from_iter(read).join(", ")).filter(|all| !all.is_empty());
        let remarks = [
            read.map(|all| format!("reads {all}")),
            flow.exposes.then(|| "exposes its caller".into()),
            flow.watched.then(|| "the guard would have stopped it".into()),
            flow.allowance.map(|allowance| format!("allowed by {}", allowance.by)),
            self.approval.as_ref().map(|approval| format!("approved by {}", approval.by)),
            masked.map(|all| format!("masked: {all}")),
            screened.rule.map(|rule| format!("screened by the rule {rule}")),
        ];
        remarks.into_iter().flatten().chain(self.watched.clone()).chain(screened.watched).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Story {
    pub receipt: Receipt,
    /// The calls that it made, oldest first.
    pub nested: Vec<Receipt>,
    pub soundness: Soundness,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExportRange {
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// Exclusive.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// A deleted workspace, to export in place of the caller's.
    pub deleted: Option<WorkspaceId>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bookmark {
    /// A `seq`. Without it, only new records are sent.
    pub after: Option<u64>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ActivityWindow {
    pub period: Lately,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Lately {
    #[default]
    #[serde(rename = "24h")]
    Day,
    #[serde(rename = "7d")]
    Week,
    #[serde(rename = "30d")]
    Month,
}

impl Lately {
    /// The length of one step of its chart, and how many there are.
    pub fn steps(self) -> (SignedDuration, i32) {
        let (hours, count) = match self {
            Self::Day => (1, 24),
            Self::Week => (6, 28),
            Self::Month => (24, 30),
        };
        (SignedDuration::from_hours(hours), count)
    }

    /// Whole steps in UTC, the last of which is under way.
    pub fn span(self) -> Range<Timestamp> {
        let ((step, count), now) = (self.steps(), Timestamp::now().as_second());
        let end =
            Timestamp::UNIX_EPOCH + SignedDuration::from_secs(now - now % step.as_secs()) + step;
        end - step * count..end
    }
}

#[derive(derive_more::Deref, Serialize, JsonSchema)]
pub struct Total {
    #[deref]
    #[serde(flatten)]
    pub tally: Tally,
    pub callers: u64,
    pub tools: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    #[schemars(with = "String")]
    pub since: Timestamp,
    pub total: Total,
    /// Of as long a time just before.
    pub before: Total,
    /// Oldest first, with the empty ones.
    pub steps: Vec<Tally>,
    pub callers: Vec<Tally>,
    pub tools: Vec<Tally>,
}

impl Activity {
    /// How many callers and tools it lists: the busiest.
    pub const GROUPS_MAX: u32 = 100;
}

//! Calls that wait for a person.

use derive_more::Display;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::flow::Hazard;
use crate::{ApprovalId, JobId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    Pending,
    Approved,
    Rejected,
    Used,
    /// It ran out, or lapsed.
    Expired,
}

/// Why a request, or its approval, has ended before its time.
#[derive(Clone, Copy, Debug, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lapse {
    #[display("the call has been asked about anew, as its rules, quotas or approver have changed")]
    Superseded,
    #[display("its job was cancelled")]
    Cancelled,
    #[display("its caller's access has ended")]
    Revoked,
}

/// Why a call needs approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Demand {
    /// Such as `rules/big-refunds`.
    pub source: String,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct HeldCall {
    pub caller: String,
    pub client: Option<String>,
    pub tool: String,
    /// Exactly as they would be sent.
    pub arguments: String,
    pub demands: Vec<Demand>,
    /// If the flow guard is among those who hold it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<Hazard>,
    /// That it is a run of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
    /// The id of the task that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub id: ApprovalId,
    pub state: ApprovalState,
    #[serde(flatten)]
    pub request: HeldCall,
    pub decided_by: Option<String>,
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lapse: Option<Lapse>,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
}

impl HeldCall {
    pub fn reasons(&self) -> String {
        Vec::from_iter(self.demands.iter().map(|demand| demand.reason.trim_end_matches('.')))
            .join("; ")
    }
}

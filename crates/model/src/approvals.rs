//! Calls that wait for a person.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ApprovalId;
use crate::flow::Hazard;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    Pending,
    Approved,
    Rejected,
    Used,
    /// It ran out, or a request with more reasons took its place.
    Expired,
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

//! Calls that wait for a person.

use model::flow::Reach;
use model::{ApprovalId, Case};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

operations! {
    /// List 200 of the calls that need approval: those that wait, and then the newest
    ListApprovals(query from: Skip) -> Vec<Case>,
        GET "/api/approvals", AllOf(DecideApprovals);
    /// Show an approval; anyone may see their own
    GetApproval(path id: ApprovalId) -> Case,
        GET "/api/approvals/{id}", AnyToken;
    /// Approve or reject a call, in person
    DecideApproval(path id: ApprovalId, body verdict: Verdict) -> Case,
        POST "/api/approvals/{id}", AllOf(DecideApprovals);
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    pub approve: bool,
    /// Where the flow guard holds the call.
    #[serde(default)]
    pub reach: Reach,
    /// For the caller.
    pub note: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Skip {
    /// How many to leave out at the start.
    pub skip: u32,
}

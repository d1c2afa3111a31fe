//! What the flow guard knows, and what people have let pass it.

use jiff::Timestamp;
use model::flow::{Allowance, Reading};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::NoContent;

operations! {
    /// Show the exposed tokens, the allowances, and what has no label
    GetFlow -> FlowStatus,
        GET "/api/flow", AllOf(DecideApprovals);
    /// Have the guard forget what a token has read, in person
    ClearExposure(path name: String) -> NoContent,
        DELETE "/api/flow/tokens/{name}", AllOf(DecideApprovals);
    /// Take an allowance back
    EndAllowance(path id: String) -> NoContent,
        DELETE "/api/flow/allowances/{id}", AllOf(DecideApprovals);
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FlowStatus {
    pub guard: ::flow::Guard,
    /// Those that were exposed last, first.
    pub exposed: Vec<ExposedToken>,
    /// Whether there are more of them.
    pub more: bool,
    pub allowances: Vec<Allowance>,
    pub unlabelled: Vec<Unlabelled>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExposedToken {
    pub id: String,
    pub name: String,
    /// The untrusted ones.
    pub readings: Vec<Reading>,
    #[schemars(with = "String")]
    pub until: Timestamp,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Unlabelled {
    pub connection: String,
    /// Absent until its server has listed them.
    pub tools: Option<usize>,
}

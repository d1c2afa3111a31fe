//! Who sees which tools and why, and reviewing what servers offer.

use std::collections::BTreeMap;

use authority::Entry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

operations! {
    /// List what each connection's server offers now, and what is pinned, for `counterfoil lock`
    ListDefinitions -> Vec<Definitions>,
        GET "/api/definitions", AllOf(ReviewTools);
    /// List all tools as one caller sees them; only a reviewer learns of hidden ones
    SurveyTools(query survey: Survey) -> Vec<Surveyed>,
        GET "/api/tools", AnyToken;
    /// List the people and service accounts through whose eyes the caller may look
    ListViewpoints -> Vec<String>,
        GET "/api/viewpoints", Seeing(ReviewTools);
    /// Say why a caller can or cannot use a tool
    Explain(query question: Question) -> Explanation,
        GET "/api/explain", AllOf(ReviewTools);
    /// Ask the servers afresh, and show what waits for review
    ListReviews -> Vec<Review>,
        GET "/api/reviews", AllOf(ReviewTools);
    /// Ask one server afresh, and show what waits for review
    GetReview(path connection: String) -> Vec<Review>,
        GET "/api/reviews/{connection}", AllOf(ReviewTools);
    /// Publish tools as they were last seen, and name those that were waiting
    ApproveTools(path connection: String, body choice: ToolChoice) -> Vec<String>,
        POST "/api/reviews/{connection}", AllOf(ReviewTools);
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Survey {
    /// A token's or a principal's name. Without it, whoever asks.
    pub caller: Option<String>,
    /// Only tools with this in their names, in any letter case.
    pub phrase: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Surveyed {
    pub name: String,
    /// Its entry in `tools/list`. Null for a tool that is withheld from everyone.
    pub listing: Value,
    /// Why the caller does not see it.
    pub hidden: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub tool: String,
    /// A token's or a principal's name. Without it the question is about whoever asks.
    pub caller: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub tool: String,
    pub caller: String,
    pub allowed: bool,
    pub reason: String,
    pub path: Option<String>,
    pub checks: Vec<PermissionCheck>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PermissionCheck {
    pub needs: Entry,
    pub held: bool,
    /// The entry that covers it, and where that comes from.
    pub granted_by: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub connection: String,
    /// Of all that is pending. An approval that names it fails if that has changed meanwhile.
    pub digest: String,
    pub pending: Vec<PendingTool>,
    /// Offered, but left out by the connection's `allow`.
    pub not_allowed: Vec<String>,
    /// Reviewed, and withheld all the same, each with the reason.
    #[serde(default)]
    pub unusable: BTreeMap<String, String>,
    /// The server could not be asked, so this is what it offered earlier.
    pub is_stale: bool,
    /// Whether the lock file decides its pins, so that what is approved must be written there.
    pub is_locked: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PendingTool {
    pub tool: String,
    pub state: Waiting,
    /// It has been approved, and waits to be written to the lock file.
    pub is_accepted: bool,
    /// What it would be once approved.
    pub is_write: bool,
    pub pinned: Option<Value>,
    pub offered: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Waiting {
    /// Withheld.
    New,
    /// Withheld.
    Changed,
    /// Changed harmlessly, and still served as it was reviewed.
    Drifted,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolChoice {
    pub tools: Vec<String>,
    pub all: bool,
    /// A review's digest.
    pub expect: Option<String>,
}

impl PendingTool {
    /// The reviewed definition and the offered one, as lines to compare.
    pub fn texts(&self) -> (String, String) {
        let lines = |definition: &Value| format!("{definition:#}\n");
        (self.pinned.as_ref().map(lines).unwrap_or_default(), lines(&self.offered))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Definitions {
    pub connection: String,
    /// Its server could not be asked just now.
    pub is_stale: bool,
    pub outage: Option<String>,
    #[schemars(with = "Value")]
    pub spec: documents::ConnectionSpec,
    #[schemars(with = "Vec<Value>")]
    pub tools: Vec<documents::ListedTool>,
}

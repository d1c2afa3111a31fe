//! Trying a policy, shrinking one, and stopping things.

use documents::{Outline, Suspended, Suspension};
use jiff::Timestamp;
use model::hindsight::{LeastRole, Unused};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{JsonLines, NoContent};

operations! {
    /// Decide past calls again under other documents; the last line has the outcome
    Replay(body trial: Trial) -> JsonLines,
        POST "/api/replays", AllOf(Everything);
    /// Give the least role that covers what a caller has done
    SuggestRole(path name: String, query since: Since) -> LeastRole,
        GET "/api/least-roles/{name}", AdminWith(ReadReceipts);
    /// List the tokens, permissions and tools that have not been used
    ListUnused(query since: Since) -> Unused,
        GET "/api/unused", AdminWith(ReadReceipts);
    /// List what is suspended
    ListSuspensions -> Vec<Suspension>,
        GET "/api/suspensions", AdminWith(Manage);
    /// Stop a principal, a connection or all writes, calls under way included
    Suspend(body what: Suspended) -> NoContent,
        POST "/api/suspensions", AdminWith(Manage);
    /// End a suspension
    Resume(body what: Suspended) -> NoContent,
        POST "/api/resumptions", AdminWith(Manage);
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Since {
    #[schemars(with = "String")]
    pub since: Timestamp,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// Each with its `kind`, `id` and `spec`. They take the place of those with the same ids.
    #[schemars(with = "Vec<serde_json::Value>")]
    pub documents: Vec<Outline>,
    /// Whether they take the place of all that the file has brought.
    #[serde(default)]
    pub is_whole_file: bool,
}

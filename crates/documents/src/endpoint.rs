//! A team's own URL, which serves some of the tools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamEndpoint {
    /// Names, as in a rule, in which `*` stands for anything.
    pub tools: Vec<String>,
    /// What its clients tell their model.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub instructions: String,
}

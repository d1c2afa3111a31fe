//! The `flow` section of the file.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::Known;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What becomes of a call that could carry data out.
    pub guard: Guard,
    /// Addresses, hosts, URL prefixes and names to which data may go.
    pub known: Vec<Known>,
    /// Those that everyone can read. They are never known to a token with private data.
    pub public: Vec<Known>,
    /// How long a token stays as its last reading has left it.
    #[serde(deserialize_with = "model::limits::duration", serialize_with = "in_millis")]
    #[schemars(with = "String")]
    pub memory: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    Ask,
    Deny,
    /// It only records.
    Watch,
}

impl Default for Settings {
    fn default() -> Self {
        let memory = Duration::from_hours(12);
        Self { guard: Guard::Ask, known: Vec::new(), public: Vec::new(), memory }
    }
}

fn in_millis<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{}ms", duration.as_millis()))
}

//! Stopping something at once, until it is resumed.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Suspended {
    Principal(String),
    Connection(String),
    /// Every tool of the workspace that writes.
    Writes,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Suspension {
    pub what: Suspended,
    pub by: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
}

impl Suspended {
    pub fn id(&self) -> String {
        match self {
            Self::Principal(name) => format!("principals/{name}"),
            Self::Connection(key) => format!("connections/{key}"),
            Self::Writes => "writes".into(),
        }
    }

    /// What a caller is told.
    pub fn refusal(&self) -> String {
        format!("an admin has suspended {self}")
    }
}

impl fmt::Display for Suspended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Principal(name) => write!(f, "the principal `{name}`"),
            Self::Connection(key) => write!(f, "the connection `{key}`"),
            Self::Writes => f.write_str("all writes"),
        }
    }
}

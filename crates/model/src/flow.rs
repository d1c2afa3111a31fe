//! What tokens have read, and what people have let them do even so.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::PrincipalId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Taint {
    /// Outsiders have written it, so it may hold orders.
    Untrusted,
    Private,
}

/// The last time that a token was handed something of one kind by one tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub taint: Taint,
    pub tool: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct FlowState {
    #[serde(rename = "exposed")]
    pub is_exposed: bool,
    #[serde(rename = "private")]
    pub holds_private: bool,
}

impl FlowState {
    pub fn with(self, taint: Taint) -> Self {
        match taint {
            Taint::Untrusted => Self { is_exposed: true, ..self },
            Taint::Private => Self { holds_private: true, ..self },
        }
    }
}

/// Why the flow guard holds a call.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Hazard {
    /// Newest first.
    pub readings: Vec<Reading>,
    /// With none, the call does not say where it sends.
    pub destinations: Vec<NewDestination>,
    /// The keys of those that the call would send through.
    pub connections: Vec<String>,
    /// The id of the token or job whose state it is.
    pub holder: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewDestination {
    /// As it would be made known, if it can be.
    pub text: String,
    /// Why it cannot.
    pub objection: Option<String>,
}

impl Hazard {
    pub fn can_be_made_known(&self) -> bool {
        !self.destinations.is_empty() && self.destinations.iter().all(|one| one.objection.is_none())
    }
}

/// How far an approval reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    #[default]
    Once,
    /// Its destinations are known for its principal from now on.
    Destination,
    /// Its token may use the connection for an hour.
    Connection,
}

/// A person's standing leave from the flow guard.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Allowance {
    pub id: String,
    pub principal: PrincipalId,
    pub caller: String,
    #[serde(flatten)]
    pub leave: Leave,
    pub given_by: String,
    #[schemars(with = "String")]
    pub given_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "reach", rename_all = "snake_case")]
pub enum Leave {
    Destination { destination: String },
    Connection { connection: String, holder: String },
}

impl std::fmt::Display for Leave {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Destination { destination } => write!(f, "may send to {destination}"),
            Self::Connection { connection, .. } => write!(f, "may use {connection}"),
        }
    }
}

//! A call of one connection's tool. It is no administration, and takes the path of every call.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Affirmed;
use crate::connections::{ConnectionSummary, ToolAccess};

operations! {
    /// Call a connection's tool, or GET a path of its provider
    CallConnection(body request: CallRequest) -> Affirmed<Called>,
        POST "/connect/call", PartOf(CallTools);
}

/// Names a `tool`, or else a `path` to GET.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct CallRequest {
    pub connection: String,
    pub tool: Option<String>,
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub arguments: Option<Box<RawValue>>,
    pub method: Option<String>,
    pub path: Option<String>,
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub query: Option<Box<RawValue>>,
    pub headers: Option<BTreeMap<String, String>>,
    #[schemars(skip)]
    pub body: Option<Box<RawValue>>,
}

/// The provider's part stays text, so that its numbers keep their digits.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Called {
    Tool {
        connection: ConnectionSummary,
        tool: String,
        access: ToolAccess,
        result: Box<RawValue>,
        artifacts: Vec<Box<RawValue>>,
    },
    Path {
        connection: ConnectionSummary,
        artifacts: Vec<Box<RawValue>>,
        #[serde(flatten)]
        response: IndexMap<String, Box<RawValue>>,
    },
}

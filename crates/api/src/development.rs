//! Trying an app before it is installed.

use std::collections::HashMap;

use documents::App;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::resources::Changes;

operations! {
    /// Put an app in the installed one's place
    Develop(body development: Development) -> Changes,
        POST "/api/development", AnyToken;
    /// Keep a development app in its place
    KeepDeveloping(path app: String, path session: String) -> (),
        POST "/api/development/{app}/{session}", AnyToken;
    /// Bring back the installed app
    StopDeveloping(path app: String, path session: String) -> (),
        DELETE "/api/development/{app}/{session}", AnyToken;
    /// Call an app's tool; what that calls in turn is decided as ever, but never sent
    Rehearse(path app: String, body script: Script) -> Performance,
        POST "/api/rehearsals/{app}", AnyToken;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Development {
    /// Chosen by the developer's process, and the same in all its requests.
    pub session: String,
    pub app: App,
    pub settings: Map<String, Value>,
}

/// One test of an app.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub tool: String,
    pub arguments: Box<RawValue>,
    /// By the name that the code calls.
    pub replies: HashMap<String, Box<RawValue>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Performance {
    /// As of `tools/call`.
    pub result: Box<RawValue>,
    pub calls: Vec<Rehearsed>,
}

/// A call that the component made, or a job that it scheduled.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rehearsed {
    pub tool: String,
    pub arguments: Box<RawValue>,
}

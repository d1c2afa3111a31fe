//! What has become of a document, as a reader is told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    File,
    Api,
    /// It is part of an app, or built in.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IngressState {
    Visible,
    Inactive,
    Invalid,
    Colliding,
}

/// One key of the registry, as anyone but a component is shown it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RegistryEntry {
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
}

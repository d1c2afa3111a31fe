//! The shapes of documents, for `/openapi.json`. They travel as open JSON, since only the path
//! says which kind one is to be read as.

#![expect(dead_code, reason = "only their schemas are used")]

use documents::{
    App, Component, Ingress, IngressState, JobDefinition, Provenance, Quota, Role, Rule,
};
use schemars::JsonSchema;
use serde_json::Value;

/// The spec of its kind, and what a read adds to that. A write ignores the additions.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields, rename = "Document", rename_all = "camelCase")]
pub struct DocumentShape {
    #[serde(flatten)]
    spec: SpecShape,
    id: Option<String>,
    e_tag: Option<String>,
    source: Option<Provenance>,
    /// Of an app.
    active: Option<bool>,
    /// Of an app: whether a developer's stands in for it.
    development: Option<bool>,
    /// Of an ingress that is a tool.
    tool: Option<ToolShape>,
}

#[derive(JsonSchema)]
#[serde(untagged)]
enum SpecShape {
    App(Box<App>),
    Component(Box<Component>),
    Ingress(Box<Ingress>),
    JobDefinition(Box<JobDefinition>),
    Quota(Box<Quota>),
    Registry { value: Value },
    Role(Box<Role>),
    Rule(Box<Rule>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
enum ToolShape {
    Shown {
        name: String,
        state: IngressState,
    },
    /// In a rule or a quota, it is another word for `tools`.
    Named(String),
    Several(Vec<String>),
}

#[derive(JsonSchema)]
#[serde(untagged, rename = "Documents")]
pub enum DocumentsShape {
    One(DocumentShape),
    Many(Vec<DocumentShape>),
}

//! A node of the graph, as far as one caller may read it.

use filtrera::graph::Cardinality;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct NodeDescription {
    pub name: String,
    /// The name that a query starts from.
    pub set: String,
    pub fields: IndexMap<String, FieldDescription>,
    pub edges: IndexMap<String, EdgeDescription>,
    /// The fields in which a phrase is looked for.
    pub search: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct FieldDescription {
    /// Such as `text`, or `[text]` for a list.
    #[serde(rename = "type")]
    pub holds: String,
    pub nullable: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct EdgeDescription {
    pub node: String,
    pub cardinality: Cardinality,
}

//! Documents, the registry and the graph.

use derive_more::Display;
use documents::RegistryEntry;
use model::{NodeDescription, Signal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::specs::DocumentShape;
use crate::{NoContent, Tagged};

operations! {
    /// Write documents, all or none
    ApplyDocuments(body documents: Vec<Declaration>) -> Changes,
        POST "/resources", AnyToken;
    /// List a kind of document, or read one
    ReadDocuments(path uri: String, query paging: Paging) -> Tagged,
        GET "/resources/{*path}", AnyToken;
    /// Write a document
    PutDocument(path uri: String, if_match expected: Option<Precondition>, body spec: Spec)
        -> Tagged,
        PUT "/resources/{*path}", AnyToken;
    /// Remove a document
    DeleteDocument(path uri: String, if_match expected: Option<Precondition>) -> NoContent,
        DELETE "/resources/{*path}", AnyToken;
    /// Activate an app
    ActivateApp(path id: String) -> Changes,
        POST "/resources/apps/{id}/activate", AnyToken;
    /// Deactivate an app
    DeactivateApp(path id: String) -> Changes,
        POST "/resources/apps/{id}/deactivate", AnyToken;
    /// Apply the node's own file
    ApplyFile(body request: ApplyRequest) -> Plan,
        POST "/api/config/apply", AllOf(Everything);

    /// List the registry
    ListRegistry(query search: KeySearch) -> Vec<RegistryEntry>,
        GET "/resources/registry", Seeing(ReadRegistry);
    /// Read a key, or all that begin with it
    ReadRegistry(path key: String, query search: KeySearch) -> RegistryEntries,
        GET "/resources/registry/{*key}", Seeing(ReadRegistry);
    /// Set a key to the body
    SetRegistry(path key: String, body value: Value) -> NoContent,
        POST "/resources/registry/{*key}", AnyToken;
    /// Remove a key
    UnsetRegistry(path key: String) -> NoContent,
        DELETE "/resources/registry/{*key}", AnyToken;

    /// Describe the graph
    DescribeGraph -> GraphNodes,
        GET "/resources/graph", Seeing(QueryGraph);
    /// Describe a node
    DescribeNode(path name: String) -> NodeDescription,
        GET "/resources/graph/{node}", Seeing(QueryGraph);
    /// Query the graph with a list of navigations
    Navigate(body navigations: Box<RawValue>) -> Box<RawValue>,
        POST "/resources/graph", Seeing(QueryGraph);
    /// Describe the tables that SQL can read, by calling `system_sql_tables`
    DescribeTables(query search: TableSearch) -> Tables,
        GET "/resources/sql", PartOf(QueryGraph);
    /// Run one SELECT, by calling `system_sql`
    RunSql(body select: Select) -> Selected,
        POST "/resources/sql", PartOf(QueryGraph);
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Spec(#[schemars(with = "DocumentShape")] pub Value);

/// One document of `h_manifest.yaml`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub uri: String,
    #[schemars(with = "DocumentShape")]
    pub spec: Value,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ApplyRequest {
    /// Of the file that the operator is looking at.
    pub digest: String,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Paging {
    pub limit: Option<usize>,
    /// The last id of the page before.
    pub after: Option<String>,
}

/// What must be there for a write to go ahead.
#[derive(Clone, Debug, PartialEq)]
pub enum Precondition {
    Nothing,
    Anything,
    Tag(String),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    pub steps: Vec<Step>,
    /// Those that the change has raised.
    pub signals: Vec<Signal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Created,
    Updated,
    Deleted,
}

#[derive(Clone, Debug, Display, Serialize, Deserialize, JsonSchema)]
#[display("{} {resource}", ["create", "update", "delete"][*action as usize])]
pub struct Step {
    pub action: Action,
    /// Its kind and id, as in `connections/docs`.
    pub resource: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub steps: Vec<Step>,
    pub swings: Vec<Swing>,
    pub is_applied: bool,
    /// How past calls would have gone. `config apply --dry-run` adds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<model::hindsight::Replayed>,
}

/// The tools and permissions that one caller gains and loses.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Swing {
    pub caller: String,
    pub gains: Vec<String>,
    pub loses: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KeySearch {
    /// Keys only.
    pub index: bool,
    pub search_type: SearchType,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SearchType {
    #[default]
    Exact,
    Prefix,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum RegistryEntries {
    Many(Vec<RegistryEntry>),
    One(RegistryEntry),
}

#[derive(Serialize, JsonSchema)]
pub struct GraphNodes {
    pub nodes: Vec<NodeDescription>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableSearch {
    /// Only the tables that have any of these in a name or a comment.
    pub words: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tables {
    /// `CREATE TABLE` statements.
    pub ddl: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    pub query: String,
    /// The most rows to give. Without it, a result is cut at 1000 rows or 128 KiB.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selected {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Box<RawValue>>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_more: bool,
}

impl Selected {
    /// Each row as people read it: a text without its quotes, and a number with all its digits.
    pub fn texts(&self) -> impl Iterator<Item = Vec<String>> {
        let text = |json: &str| serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
        self.rows.iter().map(move |row| row.iter().map(|cell| text(cell.get())).collect())
    }
}

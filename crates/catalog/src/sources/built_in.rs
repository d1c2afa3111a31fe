//! The `system_` tools. They read, and only what their caller may read in any case.

use std::sync::{Arc, LazyLock};

use authority::Entry;
use mcp::tool::{Contract, Definition};
use model::ToolPath;

use super::Source;
use crate::{Found, Names, Requirement, Tool};

pub const CALL_READ: &str = "system_call_read_tool";
pub const CALL_WRITE: &str = "system_call_write_tool";
pub const GRAPH_QUERY: &str = "system_graph_query";
pub const SQL: &str = "system_sql";
pub const SQL_TABLES: &str = "system_sql_tables";

pub struct BuiltIn {
    pub contract: Contract,
    pub action: BuiltInAction,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BuiltInAction {
    QueryGraph,
    Sql,
    SqlTables,
    ListKeys,
    GetValue,
    ApprovalStatus,
    Search,
    Describe,
    /// Only listed. A call of it becomes the call that it asks for.
    Call,
}

impl BuiltIn {
    pub fn tools<'a>() -> impl Iterator<Item = (BuiltInAction, &'a Found)> + Clone {
        static TOOLS: LazyLock<Vec<(BuiltInAction, Found)>> = LazyLock::new(|| {
            let definitions: Vec<Definition> =
                serde_json::from_str(include_str!("built_in.json")).expect("it is valid");
            let tools = definitions.iter().map(|definition| {
                let name = definition.name().to_owned();
                let (action, reads) = match &*name {
                    GRAPH_QUERY => (BuiltInAction::QueryGraph, Some("graph/*:query")),
                    SQL => (BuiltInAction::Sql, Some("graph/*:query")),
                    SQL_TABLES => (BuiltInAction::SqlTables, Some("graph/*:query")),
                    "system_list_registry_keys" => (BuiltInAction::ListKeys, Some("registry:read")),
                    "system_get_registry_value" => (BuiltInAction::GetValue, Some("registry:read")),
                    "system_approval_status" => (BuiltInAction::ApprovalStatus, None),
                    "system_search_tools" => (BuiltInAction::Search, None),
                    "system_describe_tool" => (BuiltInAction::Describe, None),
                    CALL_READ | CALL_WRITE => (BuiltInAction::Call, None),
                    _ => return Err(name),
                };
                let is_write = name == CALL_WRITE;
                let path = ToolPath::of_built_in(&name);
                let source =
                    Source::BuiltIn(BuiltIn { contract: Contract::of(definition)?, action });
                let mut tool = Names::plain(name, path).publish(definition, is_write, source)?;
                tool.nature.is_private = reads.is_some();
                tool.requires = match reads {
                    Some(data) => {
                        Requirement::Data { to_use: tool.path.to_use(), data: Entry::of(data) }
                    }
                    None => Requirement::AnyTool,
                };
                Ok((action, Found::Published(Arc::new(tool))))
            });
            let tools: Result<_, String> = tools.collect();
            tools.expect("they are all known, and their schemas are valid")
        });
        TOOLS.iter().map(|(action, found)| (*action, found))
    }

    /// Whether `tool` is listed only to a caller who searches.
    pub fn is_for_search(tool: &Tool) -> bool {
        let Source::BuiltIn(Self { action, .. }) = tool.source else { return false };
        matches!(action, BuiltInAction::Search | BuiltInAction::Describe | BuiltInAction::Call)
    }
}

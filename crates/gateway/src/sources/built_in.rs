//! The `system_` tools. They read, and only what their caller may read in any case.

use std::sync::{Arc, LazyLock};

use authority::Entry;
use mcp::tool::{Contract, Definition};
use model::ToolPath;
use receipts::FailureReason;
use serde::Deserialize as _;
use serde_json::{Value, json};

use super::Source;
use crate::catalog::{Found, Names, Requirement, Tool};
use crate::dispatch::Permit;
use crate::finder::{CALL_READ, CALL_WRITE};
use crate::workspace::off_thread;
use crate::{Failure, Reply, Route};

const ROWS_MAX: usize = 100;
const FOUND_DEFAULT: u64 = 8;
const SUMMARY_CHARS_MAX: usize = 300;

pub struct BuiltIn {
    pub contract: Contract,
    action: Action,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    QueryGraph,
    ListKeys,
    GetValue,
    ApprovalStatus,
    Search,
    Describe,
    /// Only listed. A call of it becomes the call that it asks for.
    Call,
}

impl BuiltIn {
    pub fn tools<'a>() -> impl Iterator<Item = (Action, &'a Found)> {
        static TOOLS: LazyLock<Vec<(Action, Found)>> = LazyLock::new(|| {
            let definitions: Vec<Definition> =
                serde_json::from_str(include_str!("built_in.json")).expect("it is valid");
            let tools = definitions.iter().map(|definition| {
                let name = definition.name().to_owned();
                let (action, reads) = match &*name {
                    "system_graph_query" => (Action::QueryGraph, Some("graph/*:query")),
                    "system_list_registry_keys" => (Action::ListKeys, Some("registry:read")),
                    "system_get_registry_value" => (Action::GetValue, Some("registry:read")),
                    "system_approval_status" => (Action::ApprovalStatus, None),
                    "system_search_tools" => (Action::Search, None),
                    "system_describe_tool" => (Action::Describe, None),
                    CALL_READ | CALL_WRITE => (Action::Call, None),
                    _ => return Err(name),
                };
                let is_write = name == CALL_WRITE;
                let path = ToolPath::of_built_in(&name);
                let source =
                    Source::BuiltIn(BuiltIn { contract: Contract::of(definition)?, action });
                let mut tool = Names { path, alias: name.clone(), name }
                    .publish(definition, is_write, source)?;
                tool.requires = match reads {
                    Some(data) => {
                        Requirement::Data { to_use: tool.path.to_use(), data: Entry::of(data) }
                    }
                    None => Requirement::AnyTool,
                };
                Ok((action, Found::Published(Arc::new(tool))))
            });
            tools
                .collect::<Result<_, String>>()
                .expect("they are all known, and their schemas are valid")
        });
        TOOLS.iter().map(|(action, found)| (*action, found))
    }

    pub fn names() -> Vec<&'static str> {
        Self::tools().map(|(_, found)| found.name()).collect()
    }

    /// Whether `tool` is listed only to a caller who searches.
    pub fn is_for_search(tool: &Tool) -> bool {
        matches!(
            tool.source,
            Source::BuiltIn(Self { action: Action::Search | Action::Describe | Action::Call, .. })
        )
    }

    pub(super) async fn run(&self, permit: Permit<'_>) -> Result<Reply, Failure> {
        let (arguments, principal, catalog) =
            (&permit.arguments().tree, permit.principal(), permit.catalog());
        let (applications, authority) = (&catalog.applications, &principal.authority);
        let text =
            |name: &str| arguments[name].as_str().unwrap_or_default().trim_start_matches('/');
        let fail = |cause: &dyn ToString| Failure::new(FailureReason::ToolError, cause.to_string());
        let answer = match self.action {
            Action::QueryGraph => {
                let navigations =
                    Vec::deserialize(&arguments["queries"]).map_err(|error| fail(&error))?;
                let answer = applications.navigate(
                    navigations,
                    ROWS_MAX,
                    principal.clone(),
                    &permit.workspace().node,
                );
                return answer.await.map(Reply::value).map_err(|error| fail(&error));
            }
            Action::ListKeys => {
                let readable = applications.readable(text("prefix"), authority);
                json!({ "keys": Vec::from_iter(readable.map(|(key, _)| key)) })
            }
            Action::GetValue => {
                let found = applications.readable(text("key"), authority).next();
                let (key, stored) = found
                    .filter(|(key, _)| *key == text("key"))
                    .ok_or_else(|| fail(&"there is no such key that you may read"))?;
                stored.shown(key)
            }
            Action::ApprovalStatus => {
                let case = Box::pin(permit.workspace().case_for(principal, text("id")))
                    .await
                    .map_err(|error| fail(&error))?;
                json!({
                    "state": case.state, "decidedBy": case.decided_by, "note": case.note,
                    "expiresAt": case.expires_at,
                })
            }
            Action::Search => {
                let (shared, query) = (catalog.clone(), text("query").to_owned());
                let found = off_thread(move || shared.finder().find(&query)).await;
                let found = found
                    .map(|index| &catalog.published[index])
                    .filter(|tool| tool.is_listed_for(authority));
                let limit = arguments["limit"].as_u64().unwrap_or(FOUND_DEFAULT) as usize;
                json!({ "tools": Value::from_iter(found.take(limit).map(|tool| summary(tool))) })
            }
            Action::Describe | Action::Call => {
                let tool = catalog.decide(Route::Mcp, text("name"), authority);
                tool.map_err(|_| fail(&crate::CallError::Hidden))?.entry()
            }
        };
        Ok(Reply::value(answer.to_string()))
    }
}

fn summary(tool: &Tool) -> Value {
    let entry = tool.entry();
    let description = entry["description"].as_str().unwrap_or_default();
    let call_with = if tool.is_write { CALL_WRITE } else { CALL_READ };
    let description = format!("{description:.SUMMARY_CHARS_MAX$}");
    json!({ "name": tool.name, "description": description, "callWith": call_with })
}

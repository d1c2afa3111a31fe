//! Answering a call of a `system_` tool.

use catalog::Tool;
use catalog::sources::{BuiltIn, BuiltInAction, CALL_READ, CALL_WRITE};
use mcp::ToolResult;
use model::Namespace;
use receipts::FailureReason;
use serde::Deserialize as _;
use serde_json::{Value, json};
use upstreams::Failure;

use crate::dispatch::Permit;
use crate::{CallError, Reply};

const ROWS_MAX: usize = 100;
const FOUND_DEFAULT: u64 = 8;
const SUMMARY_CHARS_MAX: usize = 300;

pub async fn run(tool: &BuiltIn, permit: Permit<'_>) -> Result<Reply, Failure> {
    let arguments = &permit.arguments().tree;
    let principal = permit.principal();
    let authority = &principal.authority;
    let catalog = &permit.snapshot().catalog;
    let applications = &catalog.applications;
    let text = |name: &str| arguments[name].as_str().unwrap_or_default().trim_start_matches('/');
    let fail = |cause: &dyn ToString| Failure::new(FailureReason::ToolError, cause.to_string());
    let answer = match tool.action {
        BuiltInAction::QueryGraph => {
            let navigations =
                Vec::deserialize(&arguments["queries"]).map_err(|error| fail(&error))?;
            let answer = permit.workspace().navigate(
                permit.snapshot(),
                navigations,
                ROWS_MAX,
                principal.clone(),
            );
            return answer.await.map(Reply::value).map_err(|error| fail(&error));
        }
        BuiltInAction::Sql => {
            let limit = arguments["limit"].as_f64().map(|limit| limit as usize);
            let asked = (arguments["query"].as_str().unwrap_or_default().into(), limit);
            let answer =
                Box::pin(permit.workspace().select(permit.snapshot(), asked, principal.clone()));
            return answer.await.map(Reply::value).map_err(|error| fail(&error));
        }
        BuiltInAction::SqlTables => {
            let (words, workspace) = (text("words").to_owned(), permit.workspace());
            let tables = workspace.read_graph(
                permit.snapshot(),
                principal.clone(),
                move |graph, reader, _| graph.tables(&words, reader),
            );
            let result = ToolResult::plain(&Box::pin(tables).await.map_err(|error| fail(&error))?);
            return Ok(Reply::Tool { result, wraps_output: false });
        }
        BuiltInAction::ListKeys => {
            let readable = applications.registry.readable(text("prefix"), authority);
            json!({ "keys": Vec::from_iter(readable.map(|(key, _)| key)) })
        }
        BuiltInAction::GetValue => {
            let found = applications.registry.readable(text("key"), authority).next();
            let (key, stored) = found
                .filter(|(key, _)| *key == text("key"))
                .ok_or_else(|| fail(&"there is no such key that you may read"))?;
            json!(stored.shown(key))
        }
        BuiltInAction::ApprovalStatus => {
            let case = Box::pin(permit.workspace().case_for(principal, &text("id").into()))
                .await
                .map_err(|error| fail(&error))?;
            json!({
                "state": case.state, "decidedBy": case.decided_by, "note": case.note,
                "expiresAt": case.expires_at,
            })
        }
        BuiltInAction::Search => {
            let (shared, query) = (catalog.clone(), text("query").to_owned());
            let found = permit.workspace().node.compute(move || shared.finder().find(&query)).await;
            let found = found.ok_or_else(|| fail(&"its thread failed"))?;
            let found = found
                .map(|index| &catalog.published[index])
                .filter(|tool| permit.snapshot().lists(tool, authority, permit.team()));
            let limit = arguments["limit"].as_u64().unwrap_or(FOUND_DEFAULT) as usize;
            json!({ "tools": Value::from_iter(found.take(limit).map(|tool| summary(tool))) })
        }
        BuiltInAction::Describe | BuiltInAction::Call => {
            let tool = catalog.decide(Namespace::Listed, text("name"), authority);
            let tool = tool.ok().filter(|tool| catalog.serves(permit.team(), tool));
            tool.ok_or_else(|| fail(&CallError::Hidden))?.entry()
        }
    };
    Ok(Reply::value(answer.to_string()))
}

fn summary(tool: &Tool) -> Value {
    let entry = tool.entry();
    let description = entry["description"].as_str().unwrap_or_default();
    let call_with = if tool.is_write { CALL_WRITE } else { CALL_READ };
    let description = format!("{description:.SUMMARY_CHARS_MAX$}");
    json!({ "name": tool.name, "description": description, "callWith": call_with })
}

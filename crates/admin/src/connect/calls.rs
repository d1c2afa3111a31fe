//! One connection's tools, listed and called. The call takes the path that every call takes.

use std::sync::Arc;

use api::Operation as _;
use api::calls::{CallConnection, CallRequest, Called};
use api::connections::{ConnectionTool, ConnectionTools, ListConnectionTools, ToolAccess};
use catalog::Connection;
use connectors::resource;
use documents::Backend;
use mcp::Members;
use model::{Error, Namespace, ToolPath, Via};
use receipts::DenialReason;
use runtime::{Call, CallError, Claim, Reply, Session, Task};
use serde_json::json;
use serde_json::value::RawValue;

use super::showing::{description_of, is_valid, reconnect, require_valid, summary_of};
use crate::execute::require;
use crate::{Administration, Answered, Cleared, Handle};

fn tool_of(request: &CallRequest) -> &str {
    request.tool.as_deref().unwrap_or(resource::TOOL)
}

/// All that goes to the provider. A `path` comes to a call of the tool that reads one.
fn arguments_of(request: &CallRequest) -> String {
    if request.tool.is_some() {
        return request.arguments.as_deref().map_or("{}", RawValue::get).into();
    }
    let (path, query) = (json!(request.path), request.query.as_deref().map_or("{}", RawValue::get));
    match request.headers.as_ref().filter(|headers| !headers.is_empty()) {
        Some(headers) => {
            format!(r#"{{"path":{path},"query":{query},"headers":{}}}"#, json!(headers))
        }
        None => format!(r#"{{"path":{path},"query":{query}}}"#),
    }
}

fn fault_of(request: &CallRequest) -> Option<&'static str> {
    let CallRequest { tool, arguments, method, path, query, headers, body, .. } = request;
    let has_parts = path.is_some() || query.is_some() || headers.is_some() || body.is_some();
    Some(match (tool, path) {
        (Some(_), _) if has_parts => {
            "a `tool` takes `arguments`, and no path, query, headers or body"
        }
        (Some(_), _) => return None,
        (None, None) => "name a `tool`, or a `path` to read",
        _ if method.as_ref().is_some_and(|method| !method.eq_ignore_ascii_case("GET")) => {
            "only GET is allowed on read-only integration calls"
        }
        _ if body.is_some() => "body is not allowed on read-only integration calls",
        _ if arguments.is_some() => "`arguments` go with a `tool`",
        _ => return None,
    })
}

/// A connection in which the caller has no permission at all is none of its business.
fn visible<'a>(session: &'a Session, selector: &str) -> Result<&'a Arc<Connection>, Error> {
    session.snapshot.catalog.select_if(selector, |connection| {
        session.identity.authority.concerns(&ToolPath::to_call_all_of(connection.key()))
    })
}

impl Handle for ListConnectionTools {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let connection = visible(&caller, &self.selector.connection)?;
        require_valid(connection)?;
        let (catalog, authority) = (caller.catalog(), caller.authority());
        let tools = connection.listed().filter_map(|(stored, found)| {
            let alias = found.names().name_in(Namespace::Aliases);
            let tool = catalog.decide(Namespace::Aliases, alias, authority).ok()?;
            let pinned = stored.pinned.as_ref()?;
            Some(ConnectionTool {
                name: stored.name.clone(),
                description: description_of(pinned),
                access: ToolAccess::of(tool.is_write),
                input_schema: pinned.json()["inputSchema"].clone(),
            })
        });
        Ok(ConnectionTools { connection: summary_of(connection), tools: tools.collect() }.into())
    }
}

impl Administration {
    /// Every request takes the path of a call. What the operation needs, and the connection, are
    /// looked at only to word a refusal.
    pub async fn call_connection(
        &self,
        claim: Claim,
        request: Result<CallRequest, String>,
        client: Option<String>,
        task: Option<Task>,
    ) -> Result<Called, Error> {
        let fault = request.as_ref().map_or_else(|why| Some(&**why), |request| fault_of(request));
        let (fault, request) = (fault.map(String::from), request.unwrap_or_default());
        let (snapshot, tool) = (claim.workspace.current().await?, tool_of(&request));
        let connection = snapshot.catalog.select(&request.connection);
        let mut listed = connection.iter().flat_map(|connection| connection.listed());
        let found = listed.find(|(stored, _)| stored.name == tool).map(|(_, found)| found);
        // No alias has a colon, so this is refused, and recorded, as an unknown tool.
        let unknown = || format!("{}:{tool}", request.connection);
        let name =
            found.map_or_else(unknown, |found| found.names().name_in(Namespace::Aliases).into());
        let mut call =
            Call { client, task, ..Call::new(Via::ConnectCall, name, arguments_of(&request)) };
        if let Some(fault) = fault {
            call = call.flawed(DenialReason::InvalidArguments, fault);
        }
        let reply = match claim.clone().call(call).await {
            Ok(reply) => reply,
            Err(error @ (CallError::Refused(_) | CallError::Unrecorded)) => {
                return Err(error.into());
            }
            Err(refusal) => {
                let session = claim.confirm().await?;
                require(CallConnection::NEEDS, &session)?;
                return Err(match refusal {
                    CallError::Hidden => match visible(&session, &request.connection)? {
                        dead if !is_valid(dead) => reconnect(dead),
                        _ => Error::NotFound("integration action not found or disabled".into()),
                    },
                    CallError::NeedsWrite => Error::Invalid(format!(
                        "integration action '{tool}' requires connect:write"
                    )),
                    refusal => refusal.into(),
                });
            }
        };
        let connection = connection?;
        let reply = if let Reply::Failed(failure) = reply { Err(failure) } else { Ok(reply) }?;
        let members = Members::of(reply.json()).unwrap_or_default();
        let blocks: Vec<&RawValue> = members.get("content").unwrap_or_default();
        let text = |block: &RawValue| Members::of(block.get())?.get::<String>("text");
        if reply.is_error() {
            let said = String::from_iter(blocks.into_iter().filter_map(text));
            return Err(Error::Provider(format!("{said:.4096}")));
        }
        let whole = serde_json::from_str(reply.json()).unwrap_or(RawValue::NULL);
        let (result, artifacts) = match connection.upstream.destination.backend {
            Backend::Mcp(_) => (whole, Vec::new()),
            _ => (
                members.raw("structuredContent").unwrap_or(whole),
                blocks.into_iter().filter(|block| text(block).is_none()).collect(),
            ),
        };
        let is_write = found.and_then(|found| found.published()).is_none_or(|tool| tool.is_write);
        let connection = summary_of(connection);
        let artifacts = artifacts.into_iter().map(ToOwned::to_owned).collect();
        let Some(tool) = request.tool.clone() else {
            let response = serde_json::from_str(result.get()).unwrap_or_default();
            return Ok(Called::Path { connection, artifacts, response });
        };
        let access = ToolAccess::of(is_write);
        Ok(Called::Tool { connection, tool, access, result: result.to_owned(), artifacts })
    }
}

//! One connection's tools, listed and called. The call takes the path that every call takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use connectors::resource;
use mcp::Members;
use model::ToolPath;
use model::resources::Backend;
use receipts::DenialReason;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Clearance as _, Executor};
use crate::Gateway;
use crate::catalog::{Connection, Status};
use crate::{Call, CallError, Claim, Error, Reply, Route};

#[derive(Deserialize, JsonSchema)]
pub struct Selector {
    /// An id, a key, or `provider:name`.
    connection: String,
}

/// Names a `tool`, or else a `path` to GET.
#[derive(Default, Deserialize, JsonSchema)]
pub struct CallRequest {
    connection: String,
    tool: Option<String>,
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    arguments: Option<Box<RawValue>>,
    method: Option<String>,
    path: Option<String>,
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    query: Option<Box<RawValue>>,
    headers: Option<BTreeMap<String, String>>,
    #[schemars(skip)]
    body: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct Named<'a> {
    connection: Value,
    tool: &'a str,
    access: &'static str,
    result: &'a RawValue,
    artifacts: Vec<&'a RawValue>,
}

pub(super) fn access(is_write: bool) -> &'static str {
    if is_write { "write" } else { "read" }
}

impl CallRequest {
    fn tool(&self) -> &str {
        self.tool.as_deref().unwrap_or(resource::TOOL)
    }

    /// All that goes to the provider. A `path` comes to a call of the tool that reads one.
    fn arguments(&self) -> String {
        if self.tool.is_some() {
            return self.arguments.as_deref().map_or("{}", RawValue::get).into();
        }
        let (path, query) = (json!(self.path), self.query.as_deref().map_or("{}", RawValue::get));
        match self.headers.as_ref().filter(|headers| !headers.is_empty()) {
            Some(headers) => {
                format!(r#"{{"path":{path},"query":{query},"headers":{}}}"#, json!(headers))
            }
            None => format!(r#"{{"path":{path},"query":{query}}}"#),
        }
    }

    fn fault(&self) -> Option<&'static str> {
        let Self { tool, arguments, method, path, query, headers, body, .. } = self;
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
}

impl Executor {
    /// A connection in which the caller has no permission at all is none of its business.
    fn connection(&self, selector: &str) -> Result<&Arc<Connection>, Error> {
        self.0.catalog().select_if(selector, |connection| {
            let tools = ToolPath::to_call_all_of(connection.key());
            self.0.session.identity.authority.concerns(&tools)
        })
    }

    pub fn tools(&self, selector: Selector) -> Result<Value, Error> {
        let connection = self.connection(&selector.connection)?;
        connection.require_valid()?;
        let (catalog, authority) = (self.0.catalog(), &self.0.session.identity.authority);
        let tools =
            connection.stored().iter().zip(&connection.tools).filter_map(|(stored, found)| {
                let tool =
                    catalog.decide(Route::Call, found.name_on(Route::Call), authority).ok()?;
                let definition = stored.pinned.as_ref()?.json();
                Some(json!({
                    "name": stored.name,
                    "description": definition["description"].as_str().unwrap_or_default(),
                    "access": access(tool.is_write),
                    "inputSchema": definition["inputSchema"],
                }))
            });
        Ok(json!({ "connection": connection.summary(), "tools": Value::from_iter(tools) }))
    }
}

impl Gateway {
    /// Gives a JSON object, in which the provider's numbers keep their digits. Every request takes
    /// the path of a call, and scope and connection are looked at only to word a refusal.
    pub async fn call_connection(
        self: &Arc<Self>,
        claim: Claim,
        request: Result<CallRequest, String>,
        client: Option<String>,
    ) -> Result<String, Error> {
        let fault = request.as_ref().map_or_else(|why| Some(&**why), |request| request.fault());
        let (fault, request) = (fault.map(String::from), request.unwrap_or_default());
        let (snapshot, tool) = (claim.workspace.current().await?, request.tool());
        let connection = snapshot.catalog.select(&request.connection);
        let found = connection.as_ref().ok().and_then(|connection| {
            Some(
                &connection.tools
                    [connection.stored().iter().position(|stored| stored.name == tool)?],
            )
        });
        // No alias has a colon, so this is refused, and recorded, as an unknown tool.
        let unknown = || format!("{}:{tool}", request.connection);
        let name = found.map_or_else(unknown, |found| found.name_on(Route::Call).into());
        let mut call = Call { client, ..Call::new(Route::Call, name, request.arguments()) };
        if let Some(fault) = fault {
            call = call.flawed(DenialReason::InvalidArguments, fault);
        }
        let reply = match claim.clone().call(call).await {
            Ok(reply) => reply,
            Err(error @ (CallError::Refused(_) | CallError::Unrecorded)) => {
                return Err(error.into());
            }
            Err(refusal) => {
                let executor = Executor::of(self.clone(), claim.confirm().await?)?;
                return Err(match refusal {
                    CallError::Hidden => match executor.connection(&request.connection)? {
                        dead if dead.status() != Status::Valid => dead.reconnect(),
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
        let connection = connection.summary();
        Ok(if request.tool.is_none() {
            let artifacts = serde_json::to_string(&artifacts).expect("they are JSON already");
            format!(r#"{{"connection":{connection},"artifacts":{artifacts},{}"#, &result.get()[1..])
        } else {
            let named = Named { connection, tool, access: access(is_write), result, artifacts };
            serde_json::to_string(&named).expect("it is JSON already")
        })
    }
}

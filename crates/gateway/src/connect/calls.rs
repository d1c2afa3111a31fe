//! One connection's tools, listed and called. The call takes the path that every call takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use connectors::resource;
use mcp::{Members, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Executor;
use crate::catalog::{Connection, Status};
use crate::dispatch::Legacy;
use crate::resources::Backend;
use crate::{Call, CallError, Error, Reply, Route};

#[derive(Deserialize, JsonSchema)]
pub struct Selector {
    /// An id, a key, or `provider:name`.
    connection: String,
}

/// Names a `tool`, or else a `path` to GET.
#[derive(Deserialize, JsonSchema)]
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
    /// The tool, its arguments, and what a legacy GET adds.
    fn read(&self) -> Result<(&str, String, Option<Legacy>), String> {
        if let Some(tool) = &self.tool {
            return Ok((tool, self.arguments.as_deref().map_or("{}", RawValue::get).into(), None));
        }
        let path = self.path.as_ref().ok_or("name a `tool`, or a `path` to read")?;
        if self.method.as_ref().is_some_and(|method| !method.eq_ignore_ascii_case("GET")) {
            return Err("only GET is allowed on read-only integration calls".into());
        }
        if self.body.is_some() {
            return Err("body is not allowed on read-only integration calls".into());
        }
        let query = self.query.as_deref().map_or("{}", RawValue::get);
        let headers = resource::headers(&self.headers.clone().unwrap_or_default())?;
        let recorded_as = format!("{:.128}:GET {path:.512}", self.connection);
        let arguments = format!(r#"{{"path":{},"query":{query}}}"#, quote(path));
        Ok((resource::TOOL, arguments, Some(Legacy { recorded_as, headers })))
    }
}

impl Executor {
    /// A connection in which the caller has no permission at all is none of its business.
    fn connection(&self, selector: &str) -> Result<&Arc<Connection>, Error> {
        self.0.catalog().select_if(selector, |connection| {
            let tools = format!("mcp/tools/connection/{}:call", connection.key());
            self.0.session.identity.authority.concerns(&authority::Entry::of(&tools))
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

    /// Gives a JSON object, in which the provider's numbers keep their digits.
    pub async fn call(
        &self,
        request: CallRequest,
        client: Option<String>,
    ) -> Result<String, Error> {
        let (tool, arguments, legacy) = request.read().map_err(Error::Invalid)?;
        let connection = self.connection(&request.connection)?;
        let found = connection.stored().iter().position(|stored| stored.name == tool);
        let found = found.map(|index| &connection.tools[index]);
        // No alias has a colon, so this is refused, and recorded, as an unknown tool.
        let unknown = || format!("{}:{tool:.128}", connection.key());
        let name = found.map_or_else(unknown, |found| found.name_on(Route::Call).into());
        let is_legacy = legacy.is_some();
        let call = Call { client, legacy, ..Call::new(Route::Call, name, arguments) };
        let reply = self.0.session.claim().call(call).await.map_err(|error| match error {
            CallError::Hidden if connection.status() != Status::Valid => connection.reconnect(),
            CallError::Hidden => Error::NotFound("integration action not found or disabled".into()),
            CallError::NeedsWrite => {
                Error::Invalid(format!("integration action '{tool}' requires connect:write"))
            }
            error => error.into(),
        })?;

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
        Ok(if is_legacy {
            let artifacts = serde_json::to_string(&artifacts).expect("they are JSON already");
            format!(r#"{{"connection":{connection},"artifacts":{artifacts},{}"#, &result.get()[1..])
        } else {
            let named = Named { connection, tool, access: access(is_write), result, artifacts };
            serde_json::to_string(&named).expect("it is JSON already")
        })
    }
}

//! Listing and calling the tools of one connection.

use anyhow::Context as _;
use api::Affirmed;
use api::calls::{CallConnection, CallRequest};
use api::connections::{ConnectionTools, ListConnectionTools, Selector};
use clap::Args;
use serde_json::json;
use serde_json::value::RawValue;

use crate::commands::tools::object;
use crate::output::verbatim;
use crate::remote::{GatewayRefusal, Remote};

#[derive(Args)]
pub struct Call {
    connection: String,
    #[arg(required_unless_present = "path", conflicts_with = "path")]
    tool: Option<String>,
    /// The tool's arguments
    #[arg(long, visible_alias = "args", default_value = "{}", value_parser = object)]
    json: String,
    /// A path of the provider to GET
    #[arg(long)]
    path: Option<String>,
    #[arg(long, default_value = "{}", value_name = "JSON", value_parser = object)]
    query_json: String,
    #[arg(long, default_value = "{}", value_name = "JSON", value_parser = object)]
    headers_json: String,
}

pub async fn tools(remote: &Remote, connection: &str) -> anyhow::Result<Affirmed<ConnectionTools>> {
    remote.ask(ListConnectionTools { selector: Selector { connection: connection.into() } }).await
}

pub async fn call(
    remote: &Remote,
    connection: &str,
    tool: &str,
    arguments: &str,
) -> anyhow::Result<()> {
    let (tool, arguments) = (Some(tool.into()), Some(RawValue::from_string(arguments.into())?));
    let connection = connection.into();
    send(remote, CallRequest { connection, tool, arguments, ..CallRequest::default() }).await
}

/// Everything stays JSON text both ways, so that long numbers keep their digits.
async fn send(remote: &Remote, request: CallRequest) -> anyhow::Result<()> {
    let answer = remote.ask_for_text(CallConnection { request }).await;
    if let Err(error) = &answer
        && let Some(refusal) = error.downcast_ref::<GatewayRefusal>()
    {
        verbatim(&json!({ "ok": false, "error": refusal.to_string() }).to_string())?;
    }
    verbatim(&answer?)
}

impl Call {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let Self { connection, tool, json, path, query_json, headers_json } = self;
        let Some(path) = path else {
            return call(remote, &connection, &tool.unwrap_or_default(), &json).await;
        };
        let (path, query) = (Some(path), Some(RawValue::from_string(query_json)?));
        let headers = serde_json::from_str(&headers_json).context("in --headers-json")?;
        send(remote, CallRequest { connection, path, query, headers, ..CallRequest::default() })
            .await
    }
}

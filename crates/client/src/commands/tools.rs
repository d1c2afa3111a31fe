//! `tools`: the tools as an agent sees them.

use anyhow::Context as _;
use clap::{Args, Subcommand};
use filtrera::did_you_mean;
use mcp::jsonrpc::{INVALID_PARAMS, RpcError};
use mcp::{Members, quote};
use serde_json::{Value, json};

use super::connect;
use super::review::{Approve, Review};
use crate::Reported;
use crate::output::{Format, brief, table, text, verbatim};
use crate::remote::Remote;

#[derive(Args)]
pub struct Tools {
    #[command(subcommand)]
    command: Command,
    /// For list, describe and call: one connection, with its tools under their own names
    #[arg(long = "connection", global = true, value_name = "CONNECTION")]
    only: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// List the tools
    List(Format),
    /// Show a tool's description and schemas
    Describe {
        tool: String,
        #[command(flatten)]
        format: Format,
    },
    /// Call a tool, and print its result as JSON
    Call {
        tool: String,
        /// The arguments, as a JSON object
        #[arg(
            long,
            visible_alias = "json",
            default_value = "{}",
            value_name = "JSON",
            value_parser = object,
        )]
        args: String,
    },
    /// Show what is withheld, and how it changed; exits with 1 if something waits
    Review(Review),
    /// Publish reviewed tools
    Approve(Approve),
}

pub fn object(json: &str) -> Result<String, String> {
    let fault = |error| format!("it must be a JSON object: {error}");
    serde_json::from_str::<Members>(json).map(|_| json.trim().into()).map_err(fault)
}

impl Tools {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let listed = async || match &self.only {
            Some(one) => {
                let own = connect::tools(remote, one).await?;
                Ok(own.tools.iter().map(|tool| json!(tool)).collect())
            }
            None => list(remote).await,
        };
        match self.command {
            Command::Call { tool, args } if let Some(one) = &self.only => {
                connect::call(remote, one, &tool, &args).await
            }
            Command::List(format) => {
                let tools = listed().await?;
                format.print(&json!({ "ok": true, "tools": tools }), |_| print_list(&tools))
            }
            Command::Describe { tool, format } => {
                let tools = listed().await?;
                let found = tools
                    .iter()
                    .find(|listed| listed["name"] == tool)
                    .with_context(|| not_listed(&tool, &tools))?;
                format.print(&json!({ "ok": true, "tool": found }), |_| print_one(found))
            }
            Command::Call { tool, args } => match call(remote, &tool, &args).await {
                Err(error)
                    if let Some(RpcError { code: INVALID_PARAMS, .. }) = error.downcast_ref() =>
                {
                    Err(error.context(not_listed(&tool, &list(remote).await?)))
                }
                result => print_result(&result?),
            },
            Command::Review(review) => review.run(remote).await,
            Command::Approve(approve) => approve.run(remote).await,
        }
    }
}

pub async fn list(remote: &Remote) -> anyhow::Result<Vec<Value>> {
    let mut listing: Value = serde_json::from_str(&remote.mcp("tools/list", "{}").await?)?;
    Ok(serde_json::from_value(listing["tools"].take())?)
}

pub async fn call(remote: &Remote, tool: &str, arguments: &str) -> anyhow::Result<String> {
    let params = format!(r#"{{"name":{},"arguments":{arguments}}}"#, quote(tool));
    remote.mcp("tools/call", &params).await
}

fn not_listed(name: &str, tools: &[Value]) -> String {
    let names = tools.iter().map(|tool| text(&tool["name"]));
    let hint = match names.clone().find(|listed| listed.ends_with(&format!("_{name}"))) {
        Some(prefixed) => Some(format!("did you mean `{prefixed}`?")),
        None => did_you_mean(name, names.filter(|listed| *listed != name)),
    };
    let hint = hint.unwrap_or_else(|| format!("`counterfoil explain {name}` says why"));
    format!("cannot use `{name}` ({hint})")
}

fn access(tool: &Value) -> &'static str {
    let is_read = tool["annotations"]["readOnlyHint"] == true || tool["access"] == "read";
    if is_read { "read" } else { "write" }
}

pub fn print_list(tools: &[Value]) -> anyhow::Result<()> {
    let rows = tools.iter().map(|tool| {
        [text(&tool["name"]).into(), access(tool).into(), brief(text(&tool["description"]), 70)]
    });
    let if_empty =
        "There are no tools for this token; `counterfoil status` shows what is withheld.";
    table(["TOOL", "ACCESS", "DESCRIPTION"], rows, if_empty)
}

fn print_one(tool: &Value) -> anyhow::Result<()> {
    say!("{} ({})\n\n{}", text(&tool["name"]), access(tool), text(&tool["description"]))?;
    say!("\nArguments: {:#}", tool["inputSchema"])?;
    tool.get("outputSchema").map_or(Ok(()), |schema| say!("\nResult: {schema:#}"))
}

/// The result is printed as it came, so that long numbers keep their digits.
fn print_result(result: &str) -> anyhow::Result<()> {
    let members = Members::of(result).context("the result is not an object")?;
    let is_error = members.get("isError") == Some(true);
    let own = members
        .iter()
        .filter(|(key, _)| *key != "ok")
        .map(|(key, value)| format!(",{}:{value}", quote(key)));
    verbatim(&format!(r#"{{"ok":{}{}}}"#, !is_error, String::from_iter(own)))?;
    if is_error { Err(Reported.into()) } else { Ok(()) }
}

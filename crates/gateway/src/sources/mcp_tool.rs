//! A tool of an MCP server, or one of its other methods.

use std::sync::Arc;

use mcp::client::{self, Ask, Client, Outcome};
use mcp::line::input_required;
use mcp::tool::Contract;
use mcp::{Arguments, Members, ToolResult, quote};
use model::resources::Exposure;
use receipts::FailureReason;
use serde_json::json;

use super::Upstream;
use crate::dispatch::Permit;
use crate::{Failure, Reply};

pub const CALL: &str = "tools/call";

pub struct McpTool {
    pub upstream: Arc<Upstream>,
    pub method: &'static str,
    /// As the server knows it.
    pub name: String,
    pub contract: Contract,
    /// Parameters that the server has added since the review.
    pub unreviewed: Vec<String>,
}

/// Has the server looked at unless it is disarmed, so that a call cut short counts too.
struct Suspicion<'a>(Option<&'a Upstream>);

impl Drop for Suspicion<'_> {
    fn drop(&mut self) {
        self.0.inspect(|upstream| upstream.look_again());
    }
}

impl McpTool {
    pub(super) fn check(&self, arguments: &Arguments) -> Result<(), String> {
        match self.unreviewed.iter().find(|name| arguments.tree.get(name).is_some()) {
            Some(name) => Err(format!("`{name}` is not a parameter of this tool")),
            None => self.contract.check(arguments),
        }
    }

    /// For any method but a tool's call, the arguments are the request's parameters.
    fn own_params<'a>(&self, arguments: &Arguments<'a>) -> Option<Vec<(&'static str, &'a str)>> {
        let members = (self.method != CALL).then(|| Members::of(arguments.text))??;
        let known = ["uri", "name", "arguments", "ref", "argument", "context"].into_iter();
        Some(known.filter_map(|key| Some((key, members.raw(key)?.get()))).collect())
    }

    pub(super) async fn send(
        &self,
        upstream: &Upstream,
        client: &Client,
        permit: Permit<'_>,
    ) -> Result<Reply, Failure> {
        let (arguments, name) = (permit.arguments(), quote(&self.name));
        let (of_tool, members) =
            ([("name", &*name), ("arguments", arguments.text)], self.own_params(arguments));
        let ask = Ask {
            method: self.method,
            params: members.as_deref().unwrap_or(&of_tool),
            meta: permit.meta(),
            mirrored: self.contract.mirrored.headers(&arguments.tree),
            party: permit.party(),
            resumption: permit.resumption(),
        };
        let mut suspicion = Suspicion(Some(upstream));
        let outcome = client.ask(ask).await.map_err(|error| {
            let reason = match &error {
                client::Error::Unsent(_) => FailureReason::NotDispatched,
                client::Error::Disconnected(_) => FailureReason::Disconnected,
                client::Error::BadReply(_) => FailureReason::BadReply,
                // A proxy says this too, and cannot know what became of the request.
                client::Error::Status(status) if status.is_server_error() => {
                    FailureReason::BadReply
                }
                client::Error::Status(_)
                | client::Error::Rpc { .. }
                | client::Error::Unanswered(_) => FailureReason::Rejected,
            };
            let cause = format!("{}: {}", upstream.key, upstream.safe(&error));
            let said = match error {
                client::Error::Rpc { error, .. } => {
                    serde_json::from_str(&upstream.masked_json(&json!(error).to_string())).ok()
                }
                _ => None,
            };
            upstream.explain(Failure { said, ..Failure::new(reason, cause) })
        })?;
        suspicion.0 = None;

        match outcome {
            Outcome::InputRequired { requests, state } => {
                Ok(Reply::Questions(input_required(requests.as_deref(), &permit.seal_round(state))))
            }
            Outcome::Complete(result) if self.method != CALL => {
                Ok(Reply::Relayed(upstream.masked_json(result.get())))
            }
            Outcome::Complete(result) => {
                let malformed =
                    |why| Failure::new(FailureReason::BadReply, format!("{}: {why}", upstream.key));
                let result =
                    upstream.masked(ToolResult::parse(result.get()).map_err(malformed)?)?;
                if upstream.expose.contains(&Exposure::Resources) {
                    upstream.offerings.note_links(result.json());
                }
                Ok(Reply::Upstream { result, wraps_output: permit.tool().listing.wraps_output() })
            }
        }
    }
}

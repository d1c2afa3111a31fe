//! A tool of an MCP server.

use std::sync::Arc;

use mcp::Arguments;
use mcp::client::{self, Client, ToolCall};
use mcp::tool::Contract;
use receipts::FailureReason;

use super::Upstream;
use crate::dispatch::Permit;
use crate::{Failure, Reply};

pub struct McpTool {
    pub upstream: Arc<Upstream>,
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

    pub(super) async fn send(
        &self,
        upstream: &Upstream,
        client: &Client,
        permit: Permit<'_>,
    ) -> Result<Reply, Failure> {
        let Self { name, contract, .. } = self;
        let arguments = permit.arguments();
        let mirrored = contract.mirrored.headers(&arguments.tree);
        let mut suspicion = Suspicion(Some(upstream));
        let call = ToolCall { name, arguments: arguments.text, meta: permit.meta(), mirrored };
        let result = client.call_tool(call).await.map_err(|error| {
            let reason = match &error {
                client::Error::Unsent(_) => FailureReason::NotDispatched,
                client::Error::Disconnected(_) => FailureReason::Disconnected,
                client::Error::BadReply(_) => FailureReason::BadReply,
                // A proxy says this too, and cannot know what became of the request.
                client::Error::Status(status) if status.is_server_error() => {
                    FailureReason::BadReply
                }
                client::Error::Status(_) | client::Error::Rpc { .. } => FailureReason::Rejected,
            };
            upstream.explain(Failure::new(
                reason,
                format!("{}: {}", upstream.key, upstream.safe(error)),
            ))
        })?;
        suspicion.0 = None;
        let result = upstream.masked(result)?;
        Ok(Reply::Upstream { result, wraps_output: permit.tool().listing.wraps_output() })
    }
}

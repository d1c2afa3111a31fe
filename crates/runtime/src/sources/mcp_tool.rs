//! Asking an MCP server.

use catalog::sources::{CALL, McpTool};
use documents::Exposure;
use mcp::client::{self, Ask, Client, Outcome};
use mcp::line::input_required;
use mcp::{ToolResult, quote};
use receipts::FailureReason;
use upstreams::{Failure, Upstream};

use crate::Reply;
use crate::dispatch::Permit;

/// Has the server looked at unless it is disarmed, so that a call cut short counts too.
struct Suspicion<'a>(Option<&'a Upstream>);

impl Drop for Suspicion<'_> {
    fn drop(&mut self) {
        self.0.inspect(|upstream| upstream.look_again());
    }
}

pub async fn send(
    tool: &McpTool,
    upstream: &Upstream,
    client: &Client,
    permit: Permit<'_>,
) -> Result<Reply, Failure> {
    let (arguments, name) = (permit.arguments(), quote(&tool.name));
    let of_tool = [("name", &*name), ("arguments", arguments.text)];
    let members = tool.own_params(arguments);
    let ask = Ask {
        method: tool.method,
        params: members.as_deref().unwrap_or(&of_tool),
        meta: permit.meta(),
        mirrored: tool.contract.mirrored.headers(&arguments.tree),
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
            client::Error::Status(status) if status.is_server_error() => FailureReason::BadReply,
            client::Error::Status(_) | client::Error::Rpc { .. } | client::Error::Unanswered(_) => {
                FailureReason::Rejected
            }
        };
        let cause = format!("{}: {}", upstream.spec.key, error);
        let said = match error {
            client::Error::Rpc { error, .. } => Some(error.into()),
            _ => None,
        };
        upstream.explain(Failure { said, ..Failure::new(reason, cause) })
    })?;
    suspicion.0 = None;

    match outcome {
        Outcome::InputRequired { requests, state } => {
            Ok(Reply::Questions(input_required(requests.as_deref(), &permit.seal_round(state))))
        }
        Outcome::Complete(result) if tool.method != CALL => Ok(Reply::Relayed(result.get().into())),
        Outcome::Complete(result) => {
            let malformed = |why| {
                Failure::new(FailureReason::BadReply, format!("{}: {why}", upstream.spec.key))
            };
            let result = ToolResult::parse(result.get()).map_err(malformed)?;
            if upstream.spec.expose.contains(&Exposure::Resources) {
                upstream.offerings.note_links(&upstream.secrets().mask_data(result.json()));
            }
            Ok(Reply::Tool { result, wraps_output: permit.tool().listing.wraps_output() })
        }
    }
}

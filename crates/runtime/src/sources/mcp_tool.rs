//! Asking an MCP server.

use std::sync::Arc;

use catalog::Tool;
use catalog::sources::{CALL, McpTool};
use documents::Exposure;
use mcp::client::{self, Ask, Client, Outcome};
use mcp::line::input_required;
use mcp::tool::Drift;
use mcp::{Arguments, ToolResult, quote};
use receipts::FailureReason;
use upstreams::{Failure, InUse, Instance, Upstream};

use crate::dispatch::Permit;
use crate::registrar::Outlook;
use crate::{Reply, Snapshot};

/// Has the server looked at unless it is disarmed, so that a call cut short counts too.
struct Suspicion<'a>(Option<&'a Instance>);

impl Drop for Suspicion<'_> {
    fn drop(&mut self) {
        self.0.inspect(|instance| instance.look_again());
    }
}

/// The instance that one caller's call goes to.
pub struct Server<'a> {
    tool: &'a McpTool,
    pub upstream: &'a Upstream,
    instance: InUse,
    client: Arc<Client>,
}

impl<'a> Server<'a> {
    pub async fn of(tool: &'a McpTool, outlook: Outlook<'a>) -> Result<Self, Failure> {
        let upstream = outlook.upstream(&tool.upstream)?;
        let (instance, client) =
            upstream.client_for(&outlook.principal.owner, || outlook.registrar()).await?;
        Ok(Self { tool, upstream, instance, client })
    }

    /// The catalog goes by what the lead lists, and another instance may differ from that.
    pub fn require_as_reviewed(
        &self,
        tool: &Tool,
        arguments: &Arguments,
        snapshot: &Snapshot,
    ) -> Result<(), Failure> {
        if self.tool.method != CALL {
            return Ok(());
        }
        let pinned = || {
            let stored = snapshot.catalog.connections[&self.upstream.spec.key].stored();
            stored.iter().find(|stored| stored.name == self.tool.name)?.pinned.as_ref()
        };
        let is_passed = |name: &String| arguments.tree.get(name).is_some();
        match &*self.instance.listing().drift_from(tool.digest, pinned) {
            Drift::None => Ok(()),
            Drift::Harmless { new_parameters } if !new_parameters.iter().any(is_passed) => Ok(()),
            _ => {
                self.upstream.note_difference(&self.instance, &tool.name);
                let cause = "this caller's instance does not offer the tool as it was reviewed";
                Err(Failure::own(FailureReason::NotDispatched, cause))
            }
        }
    }

    pub async fn send(&self, permit: Permit<'_>) -> Result<Reply, Failure> {
        let Self { tool, upstream, instance, client } = self;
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
        let mut suspicion = Suspicion(Some(instance));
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
            let mut cause = format!("{}: {}", upstream.spec.key, error);
            if error.status() == Some(http::StatusCode::FORBIDDEN) {
                cause.extend(upstream.scope_advice().map(|advice| format!(". {advice}")));
            }
            let code = match &error {
                client::Error::Rpc { error, .. } => Some(format!("rpc_{}", error.code)),
                other => other.status().map(|status| format!("http_{}", status.as_u16())),
            };
            let said = match error {
                client::Error::Rpc { error, .. } => {
                    upstream.hear_complaint(instance, &error.message, arguments.text);
                    Some(error.into())
                }
                _ => None,
            };
            upstream.explain(Failure { said, code, ..Failure::new(reason, cause) })
        })?;
        suspicion.0 = None;

        match outcome {
            Outcome::InputRequired { requests, state } => {
                Ok(Reply::Questions(input_required(requests.as_deref(), &permit.seal_round(state))))
            }
            Outcome::Complete(result) if tool.method != CALL => {
                Ok(Reply::Relayed(result.get().into()))
            }
            Outcome::Complete(result) => {
                let malformed = |why| {
                    Failure::new(FailureReason::BadReply, format!("{}: {why}", upstream.spec.key))
                };
                let result = ToolResult::parse(&result).map_err(malformed)?;
                // Some servers give a failure as an ordinary result.
                let sounds_failed =
                    || result.json().len() < 1024 && result.json().contains(r#"":"Failed to "#);
                if upstream.spec.destination.command().is_some()
                    && (result.is_error() || sounds_failed())
                {
                    upstream.hear_complaint(instance, &result.text(), arguments.text);
                }
                if upstream.spec.expose.contains(&Exposure::Resources) {
                    instance.offerings.note_links(&upstream.secrets().mask_data(result.json()));
                }
                Ok(Reply::Tool { result, wraps_output: permit.tool().listing.wraps_output() })
            }
        }
    }
}

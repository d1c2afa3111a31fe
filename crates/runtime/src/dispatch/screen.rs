//! The one screen that all which comes back passes, from any source.

use std::borrow::Cow;

use budget::tab;
use catalog::Tool;
use catalog::sources::Source;
use model::secrets::Secrets;
use receipts::FailureReason;
use upstreams::{Failure, Upstream};

use super::attempt::Attempt;
use crate::Reply;

impl Attempt<'_> {
    /// Masks what the source knows and its caller must not. What an upstream says during a call has
    /// the same masks put on it.
    pub fn screen(
        &self,
        tool: &Tool,
        upstream: Option<&Upstream>,
        sent: Result<Reply, Failure>,
    ) -> Reply {
        let of_upstream = upstream.map(Upstream::secrets);
        let none = Secrets::default();
        let secrets = match tool.source {
            Source::Mcp(_) | Source::Rest(_) => of_upstream.as_deref().map_or(&none, |own| own),
            Source::Component(_) => &self.snapshot.catalog.applications.registry.secrets,
            Source::BuiltIn(_) => &none,
        };
        let reply = match sent {
            Ok(reply) => reply,
            Err(failure) => return Reply::Failed(failure.screened(secrets)),
        };
        let withheld = |why| {
            let reason =
                if tool.is_write { FailureReason::BadReply } else { FailureReason::ToolError };
            Reply::Failed(Failure::own(reason, why))
        };
        if !tab::cover(reply.json().len()) {
            return withheld(
                "its result is dropped, as its caller has its share of limits.node_memory",
            );
        }
        let Cow::Owned(masked) = secrets.mask_data(reply.json()) else { return reply };
        reply.with_json(masked).unwrap_or_else(|| withheld("its result holds a secret"))
    }
}

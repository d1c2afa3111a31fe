//! The one screen that all which comes back passes, from any source.

use std::borrow::Cow;

use budget::tab;
use catalog::Tool;
use catalog::sources::Source;
use model::secrets::Secrets;
use receipts::{FailureReason, Screened};
use screen::{Counts, Screen, Unscreenable};
use serde_json::json;
use upstreams::{Failure, Upstream};

use super::attempt::Attempt;
use crate::Reply;

/// Anything longer is screened away from the serving threads.
const BYTES_IN_PLACE: usize = 8 << 10;

fn withheld(why: &str) -> Reply {
    Reply::Failed(Failure::own(FailureReason::Withheld, why))
}

fn sift(screen: &Screen, reply: Reply) -> Result<(Reply, Counts), Unscreenable> {
    let malformed = "it is not well formed";
    let (json, counts) = match reply {
        Reply::Failed(failure) if failure.is_own => {
            return Ok((Reply::Failed(failure), Counts::new()));
        }
        Reply::Failed(failure) => {
            let (json, counts) =
                screen.message(&json!([failure.cause, failure.said]).to_string())?;
            let (cause, said) = serde_json::from_str(&json).map_err(|_| malformed)?;
            return Ok((Reply::Failed(Failure { cause, said, ..failure }), counts));
        }
        Reply::Tool { .. } | Reply::Api(_) => screen.result(reply.json())?,
        Reply::Relayed(_) | Reply::Questions(_) | Reply::Value(_) => {
            screen.message(reply.json())?
        }
    };
    Ok((reply.with_json(json).ok_or(malformed)?, counts))
}

impl Attempt<'_> {
    /// Masks what its caller must not have. What an upstream says during a call has the same masks
    /// put on it.
    pub async fn screen(
        &self,
        tool: &Tool,
        upstream: Option<&Upstream>,
        sent: Result<Reply, Failure>,
    ) -> (Reply, Screened) {
        let reply = self.without_secrets(tool, upstream, sent);
        let Some(screen) = tool.screen.clone() else { return (reply, Screened::default()) };
        let sifted = if reply.json().len() <= BYTES_IN_PLACE {
            sift(&screen, reply)
        } else {
            let sifting = self.claim.workspace.node.compute(move || sift(&screen, reply));
            Box::pin(sifting).await.unwrap_or(Err("its thread failed"))
        };
        match sifted {
            Ok((reply, masked)) => (reply, Screened { masked, ..Screened::default() }),
            Err(why) => {
                (withheld(&format!("it cannot be screened, as {why}")), Screened::default())
            }
        }
    }

    /// Those that the source knows.
    fn without_secrets(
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
        if !tab::cover(reply.json().len()) {
            return withheld("its caller has its share of limits.node_memory");
        }
        let Cow::Owned(masked) = secrets.mask_data(reply.json()) else { return reply };
        reply.with_json(masked).unwrap_or_else(|| withheld("it holds a secret"))
    }
}

//! A call that a modern server answers with questions, and that its caller then makes again.
//!
//! Between rounds nothing is kept here, so each may reach another node. The server's state travels
//! sealed, and opens only for the same principal, tool and arguments.

use catalog::Tool;
use clock::Moment;
use jiff::SignedDuration;
use mcp::jsonrpc::{INVALID_PARAMS, RpcError};
use model::new_id;
use receipts::{DenialReason, FailureReason};
use serde::{Deserialize, Serialize};
use upstreams::Failure;

use super::CallError;
use super::attempt::{Attempt, Halt};
use crate::tickets::Ticket;

#[derive(Serialize, Deserialize)]
pub struct Round {
    pub state: Option<String>,
    /// By the flow guard, in the round before.
    #[serde(default)]
    pub was_watched: bool,
    nonce: String,
    until: Moment,
}

#[derive(Serialize, Deserialize)]
struct Continued;

impl Ticket for Continued {
    const PURPOSE: &str = "continued";
    const LIFETIME: SignedDuration = SignedDuration::from_hours(24);
}

impl Attempt<'_> {
    fn owner(&self, tool: &Tool) -> String {
        let fingerprint =
            self.claim.workspace.fingerprint(self.principal, tool, &self.call.arguments);
        format!("round {} {fingerprint}", self.claim.workspace.id())
    }

    pub fn seal_round(&self, tool: &Tool, state: Option<String>, was_watched: bool) -> String {
        let node = &self.claim.workspace.node;
        let (nonce, until) = (new_id("rnd"), Moment::now() + node.limits.conversation);
        node.vault.seal(&self.owner(tool), &Round { state, was_watched, nonce, until })
    }

    /// `None` for a call's first round.
    pub async fn round(&self, tool: &Tool) -> Result<Option<Round>, Halt> {
        let Some(sealed) = &self.call.resumption.state else { return Ok(None) };
        let opened = self.claim.workspace.node.vault.open::<Round>(&self.owner(tool), sealed);
        if let Some(round) = opened.ok().filter(|round| !round.until.has_passed()) {
            return Ok(Some(round));
        }
        let why = "the requestState is not of this call, or has expired";
        let answer = CallError::Protocol(RpcError::new(INVALID_PARAMS, why));
        Err(self.deny(tool.denial(DenialReason::InvalidArguments, why.into()), answer).await)
    }

    /// Only the first round uses up an approval or a quota, so no later one may be made twice.
    pub async fn spend_round(&self, round: &Round) -> Result<(), Failure> {
        let spent = self.claim.workspace.node.issue(&round.nonce, &Continued).await;
        spent.map(drop).map_err(|_| {
            Failure::own(FailureReason::NotDispatched, "its requestState has been used")
        })
    }
}

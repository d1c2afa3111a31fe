//! Whether the caller may make this call at all: its token, its permissions, a seat, its arguments.

use std::num::NonZeroUsize;
use std::sync::Arc;

use budget::{Budget, Share, tab};
use catalog::Tool;
use catalog::sources::Objection;
use mcp::Arguments;
use mcp::jsonrpc::require_json;
use model::{Error, Limits, Via};
use receipts::DenialReason;

use super::CallError;
use super::attempt::{Attempt, Halt};
use crate::session::require_way_in;

pub struct Admitted<'a> {
    pub tool: &'a Arc<Tool>,
    pub arguments: Arguments<'a>,
    _seats: [Option<Share>; 2],
}

impl<'a> Attempt<'a> {
    /// `lapse` is why the caller's access has ended, if it has.
    pub async fn admit(&self, lapse: Option<Error>) -> Result<Admitted<'a>, Halt> {
        let Self { call, principal, snapshot, .. } = *self;
        let denial = |reason, detail: &str| {
            snapshot.catalog.denial(call.via.namespace(), &call.name, reason, detail)
        };
        if let Some(lapse) = lapse {
            let detail =
                "its token has been revoked or has expired, or its holder has lost its access";
            return Err(self.deny(denial(DenialReason::Revoked, detail), lapse.into()).await);
        }
        if let Err(refusal) = require_way_in(call.via, &principal.authority) {
            let detail = "the caller holds no permission for any tool";
            let denial = denial(DenialReason::NotPermitted, detail);
            return Err(self.deny(denial, refusal.into()).await);
        }
        if let Some(flaw) = &call.flaw {
            let denial = denial(flaw.reason, super::REFUSED_BY_ITS_FACE).quoting(&flaw.why);
            return Err(self.deny(denial, CallError::InvalidArguments(flaw.why.clone())).await);
        }
        let tool = self.permitted_tool().await?;
        if let Some(suspended) = snapshot.catalog.suspension_of(principal, Some(tool)) {
            let denial = tool.denial(DenialReason::Suspended, suspended.refusal());
            return Err(self.deny(denial, CallError::Suspended(suspended.refusal())).await);
        }
        let _seats = self.seats(tool).await?;
        Ok(Admitted { tool, _seats, arguments: self.checked_arguments(tool).await? })
    }

    async fn permitted_tool(&self) -> Result<&'a Arc<Tool>, Halt> {
        let Self { claim, call, principal, .. } = *self;
        let catalog = &self.snapshot.catalog;
        let of_the_run =
            claim.parent.as_ref().map(|parent| parent.execution.authority(&principal.authority));
        let decide = |authority| catalog.decide(call.via.namespace(), &call.name, authority);
        let mut decided = decide(of_the_run.as_ref().unwrap_or(&principal.authority));
        // No component lends its authority over somebody's own account.
        if of_the_run.is_some() && decided.as_ref().is_ok_and(|tool| catalog.is_personal(tool)) {
            decided = decide(&principal.authority);
        }
        match decided {
            Ok(tool) if !claim.is_served(tool, catalog) => {
                let denial = tool
                    .denial(DenialReason::NotPermitted, "this endpoint does not serve it".into());
                Err(self.deny(denial, CallError::Hidden).await)
            }
            Ok(tool) if self.may_write || !tool.is_write => Ok(tool),
            Ok(tool) => {
                let why = "this tool writes, and was called as a read";
                Err(self.forbid(tool, DenialReason::WriteNotPermitted, why).await)
            }
            Err(denial) => {
                let answer = match (call.via, denial.reason) {
                    (Via::ConnectCall, DenialReason::WriteNotPermitted) => CallError::NeedsWrite,
                    _ => CallError::Hidden,
                };
                Err(self.deny(denial, answer).await)
            }
        }
    }

    /// A component's own calls sit on its seat in the workspace.
    async fn seats(&self, tool: &'a Tool) -> Result<[Option<Share>; 2], Halt> {
        let workspace = &*self.claim.workspace;
        let Limits { calls, upstream_calls, .. } = workspace.node.limits;
        let party = tab::party();
        let take = |seats: Option<&Budget>, limit: NonZeroUsize, name: &str| {
            let full =
                || format!("this caller's share of {limit} calls is under way (limits.{name})");
            seats.map(|seats| seats.take(party, 1).ok_or_else(full)).transpose()
        };
        let here = self.claim.parent.is_none().then_some(&workspace.seats);
        let there = tool.source.upstream().map(|one| &self.snapshot.upstream(one).seats);
        match (take(here, calls, "calls"), take(there, upstream_calls, "upstream_calls")) {
            (Ok(here), Ok(there)) => Ok([here, there]),
            (Err(terms), _) | (_, Err(terms)) => {
                let denial = tool.denial(DenialReason::Busy, terms.clone());
                Err(self.deny(denial, CallError::Limited { terms, seconds: 1 }).await)
            }
        }
    }

    async fn checked_arguments(&self, tool: &Arc<Tool>) -> Result<Arguments<'a>, Halt> {
        let (call, workspace) = (self.call, &*self.claim.workspace);
        let checked = workspace.node.arguments_for(tool, &call.arguments, call.via).await;
        let unfit = |why: &str| {
            tool.denial(DenialReason::InvalidArguments, "its arguments do not fit".into())
                .quoting(why)
        };
        let (denial, answer) = match (checked, &call.modern_headers) {
            // Large ones have not been looked at before.
            (Err(Objection::Invalid(why)), _)
                if let (Via::Mcp(_), Err(broken)) = (call.via, require_json(&call.arguments)) =>
            {
                (unfit(&why), CallError::Protocol(broken))
            }
            (Err(objection @ (Objection::Invalid(_) | Objection::Unchecked)), _) => {
                let why = objection.to_string();
                (unfit(&why), CallError::InvalidArguments(why))
            }
            (Err(Objection::Forbidden(why)), _) => {
                let own = "its connection's policy forbids these arguments";
                let denial = tool.denial(DenialReason::NotPermitted, own.into()).quoting(&why);
                (denial, CallError::Forbidden(why))
            }
            (Ok(arguments), Some(all))
                if let Err(odd) = tool.source.check_headers(&arguments, all) =>
            {
                (unfit(&odd.message), CallError::Protocol(odd))
            }
            (Ok(arguments), _) => return Ok(arguments),
        };
        Err(self.deny(denial, answer).await)
    }
}

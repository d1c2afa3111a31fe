//! Whether the caller may make this call at all: its token, its permissions, a seat, its arguments.

use std::sync::Arc;

use catalog::Tool;
use catalog::sources::Objection;
use mcp::Arguments;
use model::{Error, Limits, Via};
use receipts::DenialReason;
use upstreams::Seat;

use super::CallError;
use super::attempt::{Attempt, Halt};
use crate::session::require_way_in;

pub struct Admitted<'a> {
    pub tool: &'a Arc<Tool>,
    pub arguments: Arguments<'a>,
    _seats: [Option<Seat<'a>>; 2],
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
            return Err(self
                .deny(denial(DenialReason::NotPermitted, detail), refusal.into())
                .await);
        }
        if let Some(flaw) = &call.flaw {
            let denial = denial(flaw.reason, "the request was refused").quoting(&flaw.why);
            return Err(self.deny(denial, CallError::InvalidArguments(flaw.why.clone())).await);
        }
        let tool = self.permitted_tool().await?;
        let _seats = self.seats(tool).await?;
        Ok(Admitted { tool, _seats, arguments: self.checked_arguments(tool).await? })
    }

    async fn permitted_tool(&self) -> Result<&'a Arc<Tool>, Halt> {
        let Self { claim, call, principal, snapshot, .. } = *self;

        let of_the_run =
            claim.parent.as_ref().map(|parent| parent.execution.authority(&principal.authority));
        let decide =
            |authority| snapshot.catalog.decide(call.via.namespace(), &call.name, authority);
        // No component lends its authority over somebody's own account.
        let decided =
            decide(of_the_run.as_ref().unwrap_or(&principal.authority)).and_then(|tool| {
                if of_the_run.is_some() && snapshot.catalog.is_personal(tool) {
                    decide(&principal.authority)
                } else {
                    Ok(tool)
                }
            });
        let (denial, answer) = match decided {
            Ok(tool) if self.may_write || !tool.is_write => return Ok(tool),
            Ok(tool) => {
                let why = "this tool writes, and was called as a read";
                (
                    tool.denial(DenialReason::WriteNotPermitted, why.into()),
                    CallError::Forbidden(why.into()),
                )
            }
            Err(denial)
                if (call.via, denial.reason)
                    == (Via::ConnectCall, DenialReason::WriteNotPermitted) =>
            {
                (denial, CallError::NeedsWrite)
            }
            Err(denial) => (denial, CallError::Hidden),
        };
        Err(self.deny(denial, answer).await)
    }

    /// A component's own calls sit on its seat in the workspace.
    async fn seats(&self, tool: &'a Tool) -> Result<[Option<Seat<'a>>; 2], Halt> {
        let workspace = &*self.claim.workspace;
        let Limits { calls, upstream_calls, .. } = workspace.node.limits;
        let here = self
            .claim
            .parent
            .is_none()
            .then(|| workspace.seats.take(calls.get()).ok_or((calls, "calls")));
        let there = tool.source.upstream().map(|one| {
            self.snapshot
                .upstream(one)
                .seats
                .take(upstream_calls.get())
                .ok_or((upstream_calls, "upstream_calls"))
        });
        let (limit, name) = match (here.transpose(), there.transpose()) {
            (Ok(here), Ok(there)) => return Ok([here, there]),
            (Err(full), _) | (_, Err(full)) => full,
        };
        let terms = format!("{limit} calls are under way already (limits.{name})");
        Err(self
            .deny(
                tool.denial(DenialReason::Busy, terms.clone()),
                CallError::Limited { terms, seconds: 1 },
            )
            .await)
    }

    async fn checked_arguments(&self, tool: &Tool) -> Result<Arguments<'a>, Halt> {
        let (call, node) = (self.call, &*self.claim.workspace.node);
        let arguments = Arguments::parse(&call.arguments, node.limits.json_nesting.into());
        let checked = arguments
            .map_err(Objection::Invalid)
            .and_then(|parsed| tool.source.check(&parsed, call.via, &node.limits).map(|()| parsed));
        let (reason, detail, answer) = match checked {
            Err(Objection::Invalid(why)) => {
                (DenialReason::InvalidArguments, why.clone(), CallError::InvalidArguments(why))
            }
            Err(Objection::Forbidden(why)) => {
                (DenialReason::NotPermitted, why.clone(), CallError::Forbidden(why))
            }
            Ok(arguments) => match call
                .modern_headers
                .as_ref()
                .map(|all| tool.source.check_headers(&arguments, all))
            {
                Some(Err(mismatch)) => (
                    DenialReason::InvalidArguments,
                    mismatch.message.clone(),
                    CallError::Protocol(mismatch),
                ),
                _ => return Ok(arguments),
            },
        };
        let own = match reason {
            DenialReason::NotPermitted => "its connection's policy forbids these arguments",
            _ => "its arguments do not fit",
        };
        Err(self.deny(tool.denial(reason, own.into()).quoting(&detail), answer).await)
    }
}

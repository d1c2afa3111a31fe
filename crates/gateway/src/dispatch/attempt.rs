//! A call, decided on one snapshot and, if it is allowed, made.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use mcp::Arguments;
use receipts::{DenialReason, FailureReason};
use tokio::time::{Instant, timeout_at};

use super::seats::Seat;
use super::trace::Trace;
use super::{Call, CallError, Failure, Permit, Reply};
use crate::access::Principal;
use crate::catalog::Tool;
use crate::gateway::Node;
use crate::policy::Occasion;
use crate::sources::Objection;
use crate::workspace::Snapshot;
use crate::{Claim, Limits, Route};

pub struct Attempt<'a> {
    pub claim: &'a Claim,
    pub snapshot: &'a Snapshot,
    pub principal: &'a Arc<Principal>,
    pub call: &'a Call,

    /// False where only a read was asked for, whatever the authority.
    pub may_write: bool,
    pub deadline: Instant,
}

pub enum Halt {
    /// The workspace has changed, so the call must be decided again.
    Stale,
    Refused(CallError),
}

impl<E: Into<CallError>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

impl<'a> Attempt<'a> {
    pub async fn run(&self) -> Result<Reply, Halt> {
        let Self { claim, call, principal, snapshot, .. } = *self;
        let (workspace, catalog) = (&claim.workspace, &*snapshot.catalog);
        let tool = self.permitted_tool().await?;
        let _seats = self.seats(tool).await?;
        let arguments = &self.checked_arguments(tool).await?;
        let occasion = Occasion { tool, arguments, principal, catalog, node: &workspace.node };
        let guardrails = catalog.policy.on(tool);
        let round = self.round(tool).await?;
        let is_exempt = round.is_some() || claim.rehearsal.is_some();
        let mut clearance = self.clear(guardrails, &occasion, is_exempt).await?;
        if let (Some(rehearsal), Route::Nested) = (&claim.rehearsal, call.route) {
            return Ok(rehearsal.answer(&call.name, &call.arguments));
        }

        // A server that has just started may have changed its tools. Waiting for it comes before
        // the receipt, so that such a change is caught there.
        let own = |shared| catalog.upstream_for(shared, principal, workspace);
        let ready = self.in_time(FailureReason::NotDispatched, pin!(tool.source.ready(own))).await;
        let asked = Instant::now();
        let (subject, called) = self.record_call(tool, &mut clearance, ready.is_ok()).await?;

        let (began, Node { metrics, tracer, .. }) = (Instant::now(), &*workspace.node);
        metrics.receipt_waits.observe((began - asked).as_secs_f64());
        let trace = tracer
            .as_ref()
            .map(|tracer| Trace::begin(tracer, call.meta.traceparent.as_ref(), &subject));
        let ready = match (ready, round.as_ref().filter(|_| guardrails.is_some())) {
            (Ok(ready), Some(round)) => Box::pin(self.spend_round(round)).await.map(|()| ready),
            (ready, _) => ready,
        };
        let permit = Permit {
            attempt: self,
            id: subject.call,
            tool,
            arguments,
            approved: &clearance.ruling.demands,
            state: round.and_then(|round| round.state),
            trace: trace.as_deref(),
        };
        let reply = match ready {
            Err(failure) => Err(failure),
            Ok(_) if began >= self.deadline || call.hung_up.is_cancelled() => Err(Failure::new(
                FailureReason::NotDispatched,
                "it was given up before it could be sent",
            )),
            Ok(ready) => {
                if let Some(parent) = claim.parent.as_ref().filter(|_| tool.is_write) {
                    parent.has_written.store(true, Ordering::Relaxed);
                }
                self.in_time(FailureReason::TimedOut, pin!(ready.send(permit))).await
            }
        };
        let reply = reply.unwrap_or_else(Reply::Failed);
        let outcome = self.record_outcome(tool, subject, called, began, &reply).await;
        trace.inspect(|trace| trace.end(outcome));
        if let Some(guardrails) = guardrails.filter(|_| !matches!(reply, Reply::Questions(_))) {
            Box::pin(self.follow_up(guardrails, &occasion, clearance.ruling.errands, outcome))
                .await;
        }
        Ok(reply)
    }

    async fn permitted_tool(&self) -> Result<&'a Arc<Tool>, Halt> {
        let Self { claim, call, principal, snapshot, .. } = *self;
        if let Err(refusal) = call.route.admit(&principal.authority) {
            return Err(self.once_confirmed(refusal.into()).await);
        }
        let of_the_run =
            claim.parent.as_ref().map(|parent| parent.execution.authority(&principal.authority));
        let decide = |authority| snapshot.catalog.decide(call.route, &call.name, authority);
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
                if (call.route, denial.reason)
                    == (Route::Call, DenialReason::WriteNotPermitted) =>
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
            one.seats.take(upstream_calls.get()).ok_or((upstream_calls, "upstream_calls"))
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
        let checked = arguments.map_err(Objection::Invalid).and_then(|parsed| {
            tool.source.check(&parsed, call.provider_headers(), node).map(|()| parsed)
        });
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
        Err(self.deny(tool.denial(reason, detail), answer).await)
    }

    /// A call that shows signs of life gets `limits.call` anew, up to `limits.conversation` in all.
    fn extended_deadline(&self) -> Option<Instant> {
        let Node { limits, draining, .. } = &*self.claim.workspace.node;
        let renewed = self.call.line.as_ref()?.last_active() + limits.call;
        let latest = self.deadline + limits.conversation.saturating_sub(limits.call);
        Some(renewed.min(latest))
            .filter(|until| *until > Instant::now() && !draining.is_cancelled())
    }

    /// Ends `step` at the deadline, or when the caller hangs up.
    async fn in_time<T>(
        &self,
        late: FailureReason,
        // By value, each layer around it would hold a copy.
        step: Pin<&mut impl Future<Output = Result<T, Failure>>>,
    ) -> Result<T, Failure> {
        let (mut step, mut deadline) =
            (pin!(self.call.hung_up.run_until_cancelled(step)), self.deadline);
        let ended = loop {
            match timeout_at(deadline, &mut step).await {
                Err(_) if let Some(later) = self.extended_deadline() => deadline = later,
                ended => break ended,
            }
        };
        match ended {
            Ok(Some(done)) => done,
            Ok(None) if late == FailureReason::NotDispatched => {
                Err(Failure::new(late, "the caller hung up"))
            }
            Ok(None) => Err(Failure::new(FailureReason::Cancelled, "the caller hung up")),
            Err(_) => {
                let Limits { call, conversation, .. } = self.claim.workspace.node.limits;
                let is_spent =
                    deadline > self.deadline && deadline + call >= self.deadline + conversation;
                let (limit, name) =
                    if is_spent { (conversation, "conversation") } else { (call, "call") };
                Err(Failure::new(late, format!("it timed out after {limit:?} (limits.{name})")))
            }
        }
    }
}

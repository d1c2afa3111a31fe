//! A call, decided on one snapshot and, if it is allowed, made.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use catalog::Principal;
use model::{Error, Via};
use receipts::FailureReason;
use tokio::time::Instant;
use upstreams::Failure;

use super::admission::Admitted;
use super::clearance::Clearance;
use super::records::Opening;
use super::{Call, CallError, Permit, Reply};
use crate::registrar::Outlook;
use crate::sources::Ready;
use crate::{Claim, Snapshot};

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
    /// `lapse` is why the caller's access has ended, if it has.
    pub async fn run(&self, lapse: Option<Error>) -> Result<Reply, Halt> {
        let admitted = self.admit(lapse).await?;
        let mut clearance = self.clear(&admitted).await?;
        if let (Some(rehearsal), Via::Component) = (&self.claim.rehearsal, self.call.via) {
            return Ok(rehearsal.answer(&self.call.name, &self.call.arguments));
        }
        // A server that has just started may have changed its tools. Waiting for it comes before
        // the receipt, so that such a change is caught there.
        let ready = self.ready(&admitted).await;
        let opening = self.record_call(&admitted, &mut clearance, ready.is_ok()).await?;
        let upstream = ready.as_ref().ok().and_then(Ready::upstream);
        let sent = match ready {
            Ok(ready) => self.send(ready, &admitted, &clearance, &opening).await,
            Err(failure) => Err(failure),
        };
        let (mut reply, mut screened) = self.screen(admitted.tool, upstream, sent).await;
        let call = opening.subject.call;
        let is_reviewed = clearance.guardrails.is_some() && !matches!(reply, Reply::Questions(_));
        if is_reviewed {
            let reviewed =
                self.screen_by_rules(&admitted, &mut clearance, call, reply, &mut screened);
            reply = Box::pin(reviewed).await;
        }
        self.record_outcome(admitted.tool, opening, &reply, screened).await;
        if is_reviewed {
            Box::pin(self.follow_up(&admitted, clearance, call, &reply)).await;
        }
        Ok(reply)
    }

    pub fn task_id(&self) -> Option<String> {
        self.call.task.as_ref().map(|task| task.id.clone())
    }

    async fn ready(&self, admitted: &Admitted<'a>) -> Result<Ready<'a>, Failure> {
        let Self { claim, principal, snapshot, .. } = *self;
        let Admitted { tool, arguments, .. } = admitted;
        let outlook = Outlook { workspace: &claim.workspace, snapshot, principal, team: None };
        let ready = self.watch_over(tool, pin!(Ready::of(tool, arguments, outlook))).await;
        ready.unwrap_or_else(|stop| Err(Failure { reason: FailureReason::NotDispatched, ..stop }))
    }

    async fn send(
        &self,
        ready: Ready<'_>,
        admitted: &Admitted<'_>,
        clearance: &Clearance<'_>,
        opening: &Opening,
    ) -> Result<Reply, Failure> {
        let is_governed = clearance.guardrails.is_some() || clearance.is_watched;
        if let Some(round) = clearance.round.as_ref().filter(|_| is_governed) {
            Box::pin(self.spend_round(round)).await?;
        }
        if opening.at >= self.deadline || self.call.hung_up.is_cancelled() {
            let cause = "it was given up before it could be sent";
            return Err(Failure::own(FailureReason::NotDispatched, cause));
        }
        if let Some(parent) = self.claim.parent.as_ref().filter(|_| admitted.tool.is_write) {
            parent.has_written.store(true, Ordering::Relaxed);
        }
        if let (Some(line), Some(screen)) = (&self.call.line, admitted.tool.screen.clone()) {
            line.screen_with(Box::new(move |json| Some(screen.message(json).ok()?.0)));
        }
        let permit = Permit { attempt: self, admitted, clearance, opening };
        self.watch_over(admitted.tool, pin!(ready.send(permit))).await?
    }
}

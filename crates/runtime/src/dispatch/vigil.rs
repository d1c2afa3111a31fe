//! What ends a call that is under way: its time limit, its caller hanging up, or losing its access.

use std::pin::{Pin, pin};
use std::time::Duration;

use catalog::Tool;
use model::Limits;
use receipts::FailureReason;
use tokio::time::{Instant, sleep_until, timeout_at};
use upstreams::Failure;

use super::attempt::Attempt;
use crate::session::Bearer;
use crate::{Node, Snapshot};

/// How often a call asks the store whether it may go on. All that ask at one time share one read,
/// and most calls have ended before their first.
const RECHECK: Duration = Duration::from_millis(400);

fn revoked() -> Failure {
    let cause = "its caller's access was revoked or suspended meanwhile, so any result is withheld";
    Failure::own(FailureReason::Revoked, cause)
}

impl Attempt<'_> {
    /// Gives what `step` does, unless the call is stopped first. Dropping the step cancels it.
    pub async fn watch_over<T>(
        &self,
        tool: &Tool,
        // By value, each layer around it would hold a copy.
        step: Pin<&mut impl Future<Output = T>>,
    ) -> Result<T, Failure> {
        let step = pin!(self.call.hung_up.run_until_cancelled(step));
        let done = tokio::select! {
            biased;
            done = step => done,
            stop = self.vigil(tool) => return Err(stop),
        };
        let done =
            done.ok_or_else(|| Failure::own(FailureReason::Cancelled, "the caller hung up"))?;
        if self.stands(tool, &self.claim.workspace.snapshot()) { Ok(done) } else { Err(revoked()) }
    }

    /// Returns once the call must stop.
    async fn vigil(&self, tool: &Tool) -> Failure {
        let mut deadline = self.deadline;
        loop {
            sleep_until(deadline.min(Instant::now() + RECHECK)).await;
            if Instant::now() >= deadline {
                match self.extended_deadline() {
                    Some(later) => deadline = later,
                    None => return self.timed_out(deadline),
                }
            }
            // While the store is down nobody can revoke anything either.
            let workspace = &self.claim.workspace;
            let _ = timeout_at(deadline, Box::pin(workspace.current_for(self.call))).await;
            let snapshot = workspace.snapshot();
            if !self.stands(tool, &snapshot) || self.has_expired() {
                return revoked();
            }
        }
    }

    fn has_expired(&self) -> bool {
        self.principal.warrant.as_ref().is_some_and(|token| !token.is_live())
    }

    /// Whether whoever began the call could still begin it.
    fn stands(&self, tool: &Tool, snapshot: &Snapshot) -> bool {
        if snapshot.version.generation == self.snapshot.version.generation
            && snapshot.built == self.snapshot.built
        {
            return true;
        }
        if snapshot.catalog.suspension_of(self.principal, Some(tool)).is_some()
            || !self.claim.is_served(tool, &snapshot.catalog)
        {
            return false;
        }
        let Some(token) = &self.principal.warrant else {
            return !matches!(self.claim.bearer, Bearer::Job(_)) || self.claim.is_live();
        };
        snapshot.access.identify(token.digest).is_ok_and(|now| match &self.claim.parent {
            Some(parent) => {
                let of_the_run = parent.execution.authority(&now.authority);
                parent.tool.is_permitted(&now.authority) && tool.is_permitted(&of_the_run)
            }
            None => tool.is_permitted(&now.authority),
        })
    }

    /// A call that shows signs of life gets `limits.call` anew, up to `limits.conversation` in all.
    fn extended_deadline(&self) -> Option<Instant> {
        let Node { limits, draining, .. } = &*self.claim.workspace.node;
        let of_line = self.call.line.as_ref().map(|line| line.last_active());
        let renewed = of_line.max(self.call.pulse.last())? + limits.call;
        let latest = self.deadline + limits.conversation.saturating_sub(limits.call);
        Some(renewed.min(latest))
            .filter(|until| *until > Instant::now() && !draining.is_cancelled())
    }

    fn timed_out(&self, deadline: Instant) -> Failure {
        let Limits { call, conversation, .. } = self.claim.workspace.node.limits;
        let is_spent = deadline > self.deadline && deadline + call >= self.deadline + conversation;
        let (limit, name) = if is_spent { (conversation, "conversation") } else { (call, "call") };
        let cause = format!("it timed out after {limit:?} (limits.{name})");
        Failure::own(FailureReason::TimedOut, cause)
    }
}

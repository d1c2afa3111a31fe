//! The one path that every call takes: admit, clear, record, send, screen, close.

mod admission;
mod attempt;
mod call;
mod checking;
mod clearance;
mod detached;
mod floods;
pub(crate) mod guard;
mod marks;
mod nested;
mod permit;
mod records;
mod reply;
mod review;
mod rounds;
mod screen;
mod task;
mod trace;
mod unwrap;
mod vigil;
mod waiting;

use std::sync::Arc;

use attempt::{Attempt, Halt};
use budget::{Party, tab};
pub use call::{Call, CallError};
use detached::Detached;
pub use floods::Floods;
use futures_util::future::BoxFuture;
pub use marks::RecentMarks;
use model::Error;
pub use nested::{Parent, Rehearsal};
pub use permit::Permit;
use receipts::DenialReason;
pub use reply::Reply;
pub use task::Task;
use tokio::time::Instant;

use crate::Claim;

/// The `detail` of a denial that no policy had a part in.
pub const REFUSED_BY_ITS_FACE: &str = "the request was refused";

impl Claim {
    /// If the caller hangs up, the call still runs to its recorded end.
    pub async fn call(self, call: Call) -> Result<Reply, CallError> {
        let (call, may_write) = unwrap::unwrap(call);
        let may_write = may_write && self.parent.as_ref().is_none_or(|parent| parent.may_write);
        let (mut claim, mut call, mut has_waited) = (self, call, false);
        loop {
            let outcome;
            (claim, call, outcome) = claim.detached(call, may_write).await;
            // Not detached, so that a call whose caller has gone never goes out later.
            match &outcome {
                Err(CallError::Unapproved { id, link, reasons, .. })
                    if !has_waited
                        && Box::pin(claim.await_verdict(&call, id, link, reasons)).await =>
                {
                    has_waited = true
                }
                _ => return outcome.inspect_err(|_| tab::surcharge()),
            }
        }
    }

    async fn detached(
        self,
        mut call: Call,
        may_write: bool,
    ) -> (Self, Call, Result<Reply, CallError>) {
        let under_way = self.workspace.node.calls.token();
        let commons = self.workspace.node.commons.clone();
        let paid = commons.on_tab(Party::NODE, async move {
            let _under_way = under_way;
            let outcome = self.see_through(&mut call, may_write).await;
            ((self, call, outcome), tab::take())
        });
        // The reply's share of memory goes to whoever is to deliver it.
        let (ended, share) = Detached::new(Box::pin(paid)).await;
        tab::put(share);
        ended
    }

    async fn see_through(&self, call: &mut Call, may_write: bool) -> Result<Reply, CallError> {
        let own_deadline = || Instant::now() + self.workspace.node.limits.call;
        let deadline = self.parent.as_ref().map_or_else(own_deadline, |parent| parent.deadline);
        let mut snapshot = self.workspace.snapshot();
        if snapshot.is_halted || snapshot.is_behind_on(call) {
            snapshot = Box::pin(self.workspace.current_for(call)).await?;
        }
        while !snapshot.is_halted {
            let (principal, lapse) = match self.principal(&snapshot) {
                Ok(principal) => (principal, None),
                Err(lapse) => match Box::pin(self.former_principal()).await? {
                    Some(former) => (Arc::new(former), Some(lapse)),
                    None => return Err(lapse.into()),
                },
            };
            tab::pass_to(self.workspace.party_of(&principal));
            call.resolve_aliases(&snapshot.catalog);
            let attempt = Attempt {
                claim: self,
                principal: &principal,
                snapshot: &snapshot,
                call,
                may_write,
                deadline,
            };
            match attempt.run(lapse).await {
                Ok(reply) => return Ok(reply),
                Err(Halt::Refused(error)) => return Err(error),
                Err(Halt::Stale) => snapshot = Box::pin(self.workspace.current_for(call)).await?,
            }
        }
        Err(CallError::Unrecorded)
    }

    /// Leaves the receipt of a request that its face refuses. Fails if the token has ended, as that
    /// is then the answer. Boxed, as a call can lead to a refusal in its turn.
    pub fn refuse(
        &self,
        call: Call,
        reason: DenialReason,
        why: impl ToString,
    ) -> BoxFuture<'static, Result<(), Error>> {
        let (claim, call) = (self.clone(), call.flawed(reason, why));
        Box::pin(async move {
            match claim.call(call).await {
                Err(CallError::Refused(error @ (Error::Unauthenticated | Error::NotMember))) => {
                    Err(error)
                }
                _ => Ok(()),
            }
        })
    }
}

//! The one path that every call takes: decide, record, send, record, reply.

mod attempt;
mod call;
mod clearance;
mod detached;
mod floods;
mod nested;
mod permit;
mod records;
mod reply;
mod rounds;
mod seats;
mod trace;

use tokio::time::Instant;

use attempt::{Attempt, Halt};
pub use call::{Call, CallError, Legacy};
use detached::Detached;
pub use floods::Floods;
pub use nested::{Parent, Rehearsal, Rehearsed};
pub use permit::Permit;
pub use reply::{Failure, Remedy, Reply};
pub use seats::Seats;

use crate::Claim;

impl Claim {
    /// If the caller hangs up, the call still runs to its recorded end.
    pub async fn call(self, mut call: Call) -> Result<Reply, CallError> {
        let may_write = crate::finder::unwrap(&mut call)?
            && self.parent.as_ref().is_none_or(|parent| parent.may_write);
        let under_way = self.workspace.node.calls.token();
        Detached::new(Box::pin(async move {
            let _under_way = under_way;
            let own_deadline = || Instant::now() + self.workspace.node.limits.call;
            let deadline = self.parent.as_ref().map_or_else(own_deadline, |parent| parent.deadline);
            let mut snapshot = self.workspace.snapshot();
            loop {
                let attempt = Attempt {
                    claim: &self,
                    principal: &self.principal(&snapshot)?,
                    snapshot: &snapshot,
                    call: &call,

                    may_write,
                    deadline,
                };
                match attempt.run().await {
                    Ok(reply) => return Ok(reply),
                    Err(Halt::Refused(error)) => return Err(error),
                    Err(Halt::Stale) => snapshot = Box::pin(self.workspace.current()).await?,
                }
            }
        }))
        .await
    }
}

//! A held call that waits for its verdict.

use std::time::Duration;

use mcp::Members;
use mcp::line::{ELICITATION, Line};
use model::{ApprovalId, ApprovalState};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};

use super::Call;
use crate::Claim;

const POLL: Duration = Duration::from_millis(400);
/// So many polls lie between two notes, which keep a client from giving up.
const POLLS_PER_NOTE: usize = 10;

/// Whether its user has agreed to open the link.
async fn offer(line: &Line, link: &str, reasons: &str) -> bool {
    let message = format!("A call needs a person's approval: {reasons}.");
    let params = json!({ "mode": "url", "url": link, "message": message });
    let answer = line.ask(ELICITATION.into(), params.to_string()).await.unwrap_or_default();
    Members::of(&answer).and_then(|all| all.text("action")).is_some_and(|action| action == "accept")
}

impl Claim {
    /// False if it is not to wait, or nobody has decided in time.
    pub(super) async fn await_verdict(
        &self,
        call: &Call,
        id: &ApprovalId,
        link: &str,
        reasons: &str,
    ) -> bool {
        let node = &self.workspace.node;
        let browser = call.line.as_deref().filter(|line| line.can_open_links());
        let patience = match (browser, node.approvals.wait) {
            _ if self.job().is_some() => return false,
            (Some(_), _) => node.limits.conversation,
            (None, Some(wait)) => wait,
            (None, None) => return false,
        };
        let deadline = Instant::now() + patience;
        let verdict = async {
            for polls in (0..).take_while(|_| Instant::now() < deadline) {
                sleep(POLL).await;
                let approval = self.workspace.ledger.approval(id).await.ok().flatten()?;
                if approval.state != ApprovalState::Pending {
                    return (approval.state != ApprovalState::Expired).then_some(());
                }
                if let Some(line) = call.line.as_ref().filter(|_| polls % POLLS_PER_NOTE == 0) {
                    line.tell_of_waiting("waiting for a person's approval");
                }
            }
            None
        };
        let waiting = async {
            if let Some(line) = browser {
                timeout_at(deadline, offer(line, link, reasons)).await.ok()?.then_some(())?;
            }
            verdict.await
        };
        let waiting = node.draining.run_until_cancelled(call.hung_up.run_until_cancelled(waiting));
        matches!(waiting.await, Some(Some(Some(()))))
    }
}

//! Calls that wait for a person.

use api::approvals::{DecideApproval, GetApproval, ListApprovals};
use clock::Moment;
use model::{ApprovalState, Error, PrincipalId};
use receipts::Change;
use serde_json::json;
use store::Approval;

use crate::{Answered, Cleared, Handle};

impl Cleared {
    pub(crate) fn require_in_person(&self) -> Result<(), Error> {
        let why = "only a person does this: in the console, or after `counterfoil login`";
        let is_in_person = self.identity.token.purpose.is_in_person();
        is_in_person.then_some(()).ok_or_else(|| Error::Forbidden(why.into()))
    }

    pub(crate) async fn require_no_stake_in(&self, principal: &PrincipalId) -> Result<(), Error> {
        if self.workspace.node.approvals.exclude_requester
            && self.store().descends_from(principal, &self.identity.member.id).await?
        {
            let why = "somebody else must approve your own call, or that of a token that you made";
            return Err(Error::Forbidden(why.into()));
        }
        Ok(())
    }
}

impl Handle for ListApprovals {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.workspace.cases(self.from.skip).await
    }
}

impl Handle for GetApproval {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.workspace.case_for(&caller.identity, &self.id).await
    }
}

impl Handle for DecideApproval {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { id, verdict } = self;
        let (mut amendment, caller) = caller.amend().await?;
        caller.require_in_person()?;
        let settings = caller.workspace.node.approvals;
        let decider = &caller.identity.member;
        let approval = caller.workspace.ledger.approval(&id).await?;
        let approval =
            approval.ok_or_else(|| Error::NotFound("there is no such approval".into()))?;
        if verdict.approve {
            caller.require_no_stake_in(&approval.principal).await?;
        }
        let principal = approval.principal.clone();
        let (state, action) = match verdict.approve {
            true => (ApprovalState::Approved, "approval.approved"),
            false => (ApprovalState::Rejected, "approval.rejected"),
        };
        let note = verdict.note.map(|note| format!("{:.500}", note.replace('\0', "")));
        let decided_by = Some(decider.name.clone());
        let expires_at = Moment::now() + settings.expires;
        let decided = Approval { state, decided_by, note, expires_at, ..approval };
        if !amendment.decide_approval(&decided).await? {
            return Err(Error::Conflict("this has been decided, or has expired".into()));
        }
        let case = caller.workspace.case(decided)?;
        let detail = json!({ "caller": case.request.caller, "tool": case.request.tool });
        amendment.record_with_note(Change::new(action, &id, detail), case.note.as_deref()).await?;
        if verdict.approve {
            caller.allow(&mut amendment, &case.request, principal, verdict.reach).await?;
        }
        amendment.commit([]).await.map(|_| case)
    }
}

//! Rules, approvals and quotas, for a call that its caller may make.

use jiff::Timestamp;
use receipts::{Approved, DenialReason, Outcome};
use store::{Approval, ApprovalState, Charge, Conditions};
use tokio::time::timeout_at;

use super::CallError;
use super::attempt::{Attempt, Halt};
use crate::Error;
use crate::access::Principal;
use crate::approvals::Request;
use crate::catalog::Tool;
use crate::jobs::Order;
use crate::policy::{Errand, Guardrails, Metered, Occasion, Ruling};

/// All that is settled before the receipt. The rest is settled with it.
#[derive(Default)]
pub struct Clearance<'a> {
    /// Once the call is cleared, its demands are those that have been approved.
    pub ruling: Ruling,
    quotas: &'a [Metered],
    charges: Vec<Charge>,
    approval: Option<Approval>,
}

impl Clearance<'_> {
    pub fn approved(&self) -> Option<Approved> {
        let approval = self.approval.as_ref()?;
        Some(Approved { id: approval.id.clone(), by: approval.decided_by.clone()? })
    }

    pub fn conditions(&self) -> Conditions {
        let approval = self.approval.as_ref().map(|approval| approval.id.clone());
        Conditions { charges: self.charges.clone(), approval, ..Conditions::default() }
    }
}

impl<'a> Attempt<'a> {
    /// A call `is_exempt` from approvals and quotas if it is a later round of one that has met
    /// them, or a test that sends nothing.
    pub async fn clear(
        &self,
        guardrails: Option<&'a Guardrails>,
        occasion: &Occasion<'_>,
        is_exempt: bool,
    ) -> Result<Clearance<'a>, Halt> {
        match guardrails {
            None => Ok(Clearance::default()),
            // Boxed, so that calls with no rules do not carry its state.
            Some(guardrails) => Box::pin(self.clear_by(guardrails, occasion, is_exempt)).await,
        }
    }

    async fn clear_by(
        &self,
        guardrails: &'a Guardrails,
        occasion: &Occasion<'_>,
        is_exempt: bool,
    ) -> Result<Clearance<'a>, Halt> {
        let tool = occasion.tool;
        let weigh = async {
            let judged = guardrails.judge(occasion).await;
            let (ruling, mut charges) =
                (judged.map_err(|why| (DenialReason::Rule, why))?, Vec::new());
            for metered in &guardrails.quotas {
                let said = format!("{}, and this call cannot be counted", metered.terms());
                let uncounted =
                    |why| (DenialReason::Quota, (said.clone(), format!("{said}: {why}")));
                charges.push(metered.charge(occasion).await.map_err(uncounted)?);
            }
            Ok(Clearance { ruling, charges, quotas: &guardrails.quotas, approval: None })
        };
        let late = || "its rules took too long (limits.call)".to_owned();
        let mut clearance = match timeout_at(self.deadline, weigh)
            .await
            .unwrap_or_else(|_| Err((DenialReason::Rule, (late(), late()))))
        {
            Ok(clearance) => clearance,
            Err((reason, (said, detail))) => {
                let said = self.snapshot.catalog.secrets.mask(&said).into();
                return Err(self
                    .deny(tool.denial(reason, detail), CallError::Forbidden(said))
                    .await);
            }
        };
        if is_exempt {
            return Ok(Clearance { ruling: clearance.ruling, ..Clearance::default() });
        }
        let given = self.approvals_given(tool, &mut clearance).await?;
        let is_given = |source: &str| given.iter().any(|one| one.source == source);
        if !clearance.ruling.demands.iter().all(|demand| is_given(&demand.source)) {
            return Err(self.ask(tool, &clearance).await);
        }
        for (metered, charge) in clearance.quotas.iter().zip(&mut clearance.charges) {
            charge.limit = charge.limit.filter(|_| !is_given(&metered.source()));
        }
        clearance.ruling.demands = given;
        Ok(clearance)
    }

    /// What the call above was approved for, or else this very call. Stops one that still waits.
    async fn approvals_given(
        &self,
        tool: &Tool,
        clearance: &mut Clearance<'_>,
    ) -> Result<Vec<crate::policy::Demand>, Halt> {
        let workspace = &self.claim.workspace;
        if let Some(parent) = &self.claim.parent {
            return Ok(parent.approved.clone());
        }
        if clearance.ruling.demands.is_empty() && !clearance.quotas.iter().any(Metered::asks) {
            return Ok(Vec::new());
        }
        let fingerprint = Request::fingerprint(self.principal, tool, &self.call.arguments);
        let Some(approval) =
            workspace.ledger.approval_for(fingerprint).await.map_err(Error::from)?
        else {
            return Ok(Vec::new());
        };
        let request = Request::of(&approval, &workspace.node)?;
        let (detail, answer) = match approval.state {
            ApprovalState::Approved => {
                clearance.approval = Some(approval);
                return Ok(request.demands);
            }
            ApprovalState::Pending => {
                (format!("it waits for {}", approval.id), request.refusal(&approval, workspace))
            }
            ApprovalState::Rejected => {
                let note = approval.note.map(|note| format!(": {note}")).unwrap_or_default();
                let why = format!(
                    "{} has rejected this call{note}",
                    approval.decided_by.unwrap_or_default()
                );
                (why.clone(), CallError::Forbidden(why))
            }
            ApprovalState::Used | ApprovalState::Expired => return Err(Halt::Stale),
        };
        Err(self.deny(tool.denial(DenialReason::NotApproved, detail), answer).await)
    }

    /// Stores a request for approval, together with the receipt of this refusal.
    async fn ask(&self, tool: &Tool, clearance: &Clearance<'_>) -> Halt {
        let workspace = &self.claim.workspace;
        let request = Request {
            caller: self.principal.caller.name.clone(),
            client: self.call.client.clone(),
            tool: tool.name.clone(),
            arguments: self.call.arguments.clone(),
            demands: clearance.ruling.demands.clone(),
        };
        if self.claim.parent.is_some() || self.claim.is_anonymous() {
            let why = format!(
                "it needs approval, which cannot be asked for from here: {}",
                request.reasons()
            );
            return self
                .deny(
                    tool.denial(DenialReason::NotApproved, why.clone()),
                    CallError::Forbidden(why),
                )
                .await;
        }
        let approval = request.stored(self.principal, tool, &workspace.node);
        let answer = request.refusal(&approval, workspace);
        let denial = tool.denial(
            DenialReason::NotApproved,
            format!("it waits for {}: {}", approval.id, request.reasons()),
        );
        let conditions =
            Conditions { request: Some(approval), charges: Vec::new(), ..clearance.conditions() };
        match self.record_denial(denial, Some(conditions.into())).await {
            Ok(()) => {
                workspace.node.news.notify_one();
                answer.into()
            }
            Err(store::AppendError::Crowded) => {
                let why = "it needs approval, and too many of your calls wait for that already";
                self.deny(
                    tool.denial(DenialReason::NotApproved, why.into()),
                    CallError::Forbidden(why.into()),
                )
                .await
            }
            Err(other) => Halt::unwritten(other),
        }
    }

    /// The charge at `index` has turned out not to fit.
    pub async fn exceed(
        &self,
        tool: &Tool,
        clearance: &mut Clearance<'_>,
        index: usize,
        until: Option<Timestamp>,
    ) -> Halt {
        let (metered, terms) = (&clearance.quotas[index], clearance.quotas[index].terms());
        if metered.asks() {
            clearance.ruling.demand(metered.source(), terms);
            return self.ask(tool, clearance).await;
        }
        let denial = tool.denial(DenialReason::Quota, terms.clone());
        let answer = match until.map(|until| until.duration_since(Timestamp::now())) {
            Some(wait) => CallError::Limited { terms, seconds: wait.as_secs().unsigned_abs() + 1 },
            None => CallError::Forbidden(format!("{terms}, and this call alone is more")),
        };
        self.deny(denial, answer).await
    }

    /// Runs the rules on results, and schedules the jobs that any rule has asked for.
    pub async fn follow_up(
        &self,
        guardrails: &Guardrails,
        occasion: &Occasion<'_>,
        earlier: Vec<Errand>,
        outcome: Outcome,
    ) {
        let (claim, workspace) = (self.claim, &self.claim.workspace);
        if claim.rehearsal.is_some() || claim.is_by_rule() {
            return;
        }
        let (mut errands, mut faults) = (earlier, Vec::new());
        let review = guardrails.review(occasion, outcome.name());
        for (id, wanted) in
            tokio::time::timeout(workspace.node.limits.call, review).await.unwrap_or_default()
        {
            faults.push((id.to_owned(), wanted.map(|more| errands.extend(more)).err()));
        }
        for Errand { definition, parameters, at, rule: (id, rule) } in errands {
            let parameters = parameters.map_or("{}".into(), |json| json.get().into());
            let order = Order { definition, parameters, at, is_by_rule: true };
            let authority = |_: &Principal| authority::Authority::new(rule.acl.clone());
            faults.push((
                id,
                claim.schedule(order, authority, true).await.err().map(|error| error.to_string()),
            ));
        }
        workspace.note_rules(faults);
    }
}

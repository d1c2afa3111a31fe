//! Rules, approvals and quotas, for a call that its caller may make.

use std::sync::Arc;

use async_trait::async_trait;
use authority::Authority;
use catalog::{Denial, Tool};
use clock::Moment;
use filtrera::{Output, Program};
use mcp::Arguments;
use model::{ApprovalState, Charge, Demand, Error, HeldCall};
use policy::Examination;
use policy::{Errand, Evaluator, Guardrails, Metered, Ruling, Veto};
use receipts::{Approved, DenialReason, Outcome};
use store::{Approval, Conditions};
use tokio::time::{timeout, timeout_at};

use super::CallError;
use super::admission::Admitted;
use super::attempt::{Attempt, Halt};
use super::rounds::Round;
use crate::Snapshot;
use crate::approvals::fingerprint;
use crate::jobs::{JobOrder, JobOrigin};
use crate::runs::ComponentHost;

/// All that is settled before the receipt. The rest is settled with it.
#[derive(Default)]
pub struct Clearance<'a> {
    /// Once the call is cleared, its demands are those that have been approved.
    pub ruling: Ruling,
    pub guardrails: Option<&'a Guardrails>,
    /// Unless it is the call's first.
    pub round: Option<Round>,
    quotas: &'a [Metered],
    charges: Vec<Charge>,
    approval: Option<Approval>,
}

impl Clearance<'_> {
    /// Rules and approvers see the arguments alone, so under them nothing else goes upstream.
    pub fn lets_extras_pass(&self) -> bool {
        self.guardrails.is_none_or(|guardrails| !guardrails.can_object())
    }

    pub fn approved(&self) -> Option<Approved> {
        let approval = self.approval.as_ref()?;
        Some(Approved { id: approval.id.to_string(), by: approval.decided_by.clone()? })
    }

    pub fn conditions(&self) -> Conditions {
        let approval = self.approval.as_ref().map(|approval| approval.id.clone());
        Conditions { charges: self.charges.clone(), approval, ..Conditions::default() }
    }
}

impl<'a> Attempt<'a> {
    pub async fn clear(&self, admitted: &Admitted<'a>) -> Result<Clearance<'a>, Halt> {
        let round = self.round(admitted.tool).await?;
        match self.snapshot.policy.on(admitted.tool) {
            None => Ok(Clearance { round, ..Clearance::default() }),
            // Boxed, so that calls with no rules do not carry its state.
            Some(guardrails) => Box::pin(self.clear_by(guardrails, admitted, round)).await,
        }
    }

    async fn clear_by(
        &self,
        guardrails: &'a Guardrails,
        admitted: &Admitted<'a>,
        round: Option<Round>,
    ) -> Result<Clearance<'a>, Halt> {
        let (tool, occasion) = (admitted.tool, &self.occasion(admitted));
        let weigh = async {
            let ruling = guardrails.judge(occasion).await?;
            let mut charges = Vec::new();
            for metered in &guardrails.quotas {
                charges.push(metered.charge(occasion).await.map_err(|why| metered.veto(why))?);
            }
            Ok((ruling, charges))
        };
        let late = |_| {
            Err(Veto::plain(DenialReason::Rule, "its rules took too long (limits.call)".into()))
        };
        let (ruling, charges) = match timeout_at(self.deadline, weigh).await.unwrap_or_else(late) {
            Ok(weighed) => weighed,
            Err(Veto { reason, own, told, recorded }) => {
                let told = self.snapshot.catalog.secrets.mask(&told).into();
                let denial = tool.denial(reason, own).quoting(&recorded);
                return Err(self.deny(denial, CallError::Forbidden(told)).await);
            }
        };
        let judged =
            Clearance { ruling, round, guardrails: Some(guardrails), ..Clearance::default() };
        // A later round has met its approvals and quotas already, and a test sends nothing.
        if judged.round.is_some() || self.claim.rehearsal.is_some() {
            return Ok(judged);
        }
        let mut clearance = Clearance { charges, quotas: &guardrails.quotas, ..judged };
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
    ) -> Result<Vec<Demand>, Halt> {
        let workspace = &self.claim.workspace;
        if let Some(parent) = &self.claim.parent {
            return Ok(parent.approved.clone());
        }
        if clearance.ruling.demands.is_empty() && !clearance.quotas.iter().any(Metered::asks) {
            return Ok(Vec::new());
        }
        let fingerprint = fingerprint(self.principal, tool, &self.call.arguments);
        let standing = workspace.ledger.approval_for(fingerprint).await.map_err(Error::from)?;
        let Some(approval) = standing else { return Ok(Vec::new()) };
        let request = workspace.held_call(&approval)?;
        let (id, decider) = (approval.id.clone(), approval.decided_by.clone().unwrap_or_default());
        let (denial, answer) = match approval.state {
            ApprovalState::Approved => {
                clearance.approval = Some(approval);
                // It ends with its approver's right to give it, and is then asked for anew.
                let stands = self.snapshot.can_approve(&decider);
                return Ok(if stands { request.demands } else { Vec::new() });
            }
            ApprovalState::Pending => (
                tool.denial(DenialReason::NotApproved, format!("it waits for {id}")),
                workspace.unapproved(&request, &approval),
            ),
            ApprovalState::Rejected => {
                let own = format!("{decider} has rejected this call");
                let why = approval.note.map_or(own.clone(), |note| format!("{own}: {note}"));
                let denial = tool.denial(DenialReason::NotApproved, own).quoting(&why);
                (denial, CallError::Forbidden(why))
            }
            ApprovalState::Used | ApprovalState::Expired => return Err(Halt::Stale),
        };
        Err(self.deny(Denial { awaits: Some(id), ..denial }, answer).await)
    }

    /// Stores a request for approval, together with the receipt of this refusal.
    async fn ask(&self, tool: &Tool, clearance: &Clearance<'_>) -> Halt {
        let workspace = &self.claim.workspace;
        let request = HeldCall {
            caller: self.principal.caller.name.clone(),
            client: self.call.client.clone(),
            tool: tool.name.clone(),
            arguments: self.call.arguments.clone(),
            demands: clearance.ruling.demands.clone(),
        };
        if self.claim.parent.is_some() || self.claim.is_anonymous() {
            let own = "it needs approval, which cannot be asked for from here";
            let why = format!("{own}: {}", request.reasons());
            let denial = tool.denial(DenialReason::NotApproved, own.into()).quoting(&why);
            return self.deny(denial, CallError::Forbidden(why)).await;
        }
        let approval = workspace.request_approval(&request, self.principal, tool);
        let answer = workspace.unapproved(&request, &approval);
        let own = format!("it waits for {}", approval.id);
        let why = format!("{own}: {}", request.reasons());
        let denial = tool.denial(DenialReason::NotApproved, own).quoting(&why);
        let denial = Denial { awaits: Some(approval.id.clone()), ..denial };
        let conditions =
            Conditions { request: Some(approval), charges: Vec::new(), ..clearance.conditions() };
        match self.record_denial(denial, Some(conditions.into())).await {
            Ok(()) => {
                workspace.node.news.notify_one();
                answer.into()
            }
            Err(store::AppendError::Crowded) => {
                let why = "it needs approval, and too many of your calls wait for that already";
                self.forbid(tool, DenialReason::NotApproved, why).await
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
        until: Option<Moment>,
    ) -> Halt {
        let (metered, terms) = (&clearance.quotas[index], clearance.quotas[index].terms());
        if metered.asks() {
            clearance.ruling.demand(metered.source(), terms);
            return self.ask(tool, clearance).await;
        }
        let denial = tool.denial(DenialReason::Quota, terms.clone());
        let answer = match until.map(|until| until.since(Moment::now())) {
            Some(wait) => CallError::Limited { terms, seconds: wait.as_secs().unsigned_abs() + 1 },
            None => CallError::Forbidden(format!("{terms}, and this call alone is more")),
        };
        self.deny(denial, answer).await
    }

    /// Runs the rules on results, and schedules the jobs that any rule has asked for.
    pub async fn follow_up(
        &self,
        admitted: &Admitted<'_>,
        clearance: Clearance<'_>,
        outcome: Outcome,
    ) {
        let (claim, workspace) = (self.claim, &self.claim.workspace);
        let Some(guardrails) = clearance.guardrails else { return };
        if claim.rehearsal.is_some() || claim.is_by_rule() {
            return;
        }
        let (mut errands, mut faults) = (clearance.ruling.errands, Vec::new());
        let occasion = &self.occasion(admitted);
        let review = guardrails.review(occasion, outcome.name());
        for (id, wanted) in timeout(workspace.node.limits.call, review).await.unwrap_or_default() {
            faults.push((id.to_owned(), wanted.map(|more| errands.extend(more)).err()));
        }
        for Errand { definition, parameters, at, rule: (id, rule) } in errands {
            let parameters = parameters.map_or("{}".into(), |json| json.get().into());
            let origin = JobOrigin::Rule(self.principal.clone());
            let order = JobOrder { definition, parameters, at, origin };
            let scheduled = claim.schedule(order, |_| Authority::new(rule.acl.clone()), true).await;
            faults.push((id, scheduled.err().map(|error| error.to_string())));
        }
        workspace.rule_faults.lock().extend(faults);
    }
}

#[async_trait]
impl Evaluator for Attempt<'_> {
    async fn examine(
        &self,
        tool: &Arc<Tool>,
        arguments: &Arguments<'_>,
        walk: Examination,
    ) -> Result<Option<String>, String> {
        self.claim.workspace.node.examine(tool, arguments, walk).await
    }

    async fn evaluate(
        &self,
        program: &Arc<Program>,
        authority: Authority,
        arguments: &str,
    ) -> Result<Output, String> {
        let node = &self.claim.workspace.node;
        let Snapshot { catalog, graph, .. } = self.snapshot;
        let memory = node.commons.memory.open(self.claim.workspace.party_of(self.principal));
        let host =
            ComponentHost::new(self.principal.clone(), authority, catalog, graph.clone(), memory);
        host.run(program, arguments, &node.rule_threads, &node.commons, &node.limits).await
    }
}

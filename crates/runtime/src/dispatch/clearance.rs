//! Rules, approvals and quotas, for a call that its caller may make.

use catalog::sources::Source;
use catalog::{Denial, Relay, Tool};
use clock::Moment;
use flow::Guard;
use model::flow::{FlowState, Hazard};
use model::{ApprovalState, Charge, Demand, Error, HeldCall};
use policy::{Guardrails, Metered, Ruling, Veto};
use receipts::{Approved, DenialReason, FlowNote};
use store::{Approval, Conditions};
use tokio::time::timeout_at;

use super::CallError;
use super::admission::Admitted;
use super::attempt::{Attempt, Halt};
use super::guard::{Finding, Past, reason_for};
use super::review::Judge;
use super::rounds::Round;

/// All that is settled before the receipt. The rest is settled with it.
#[derive(Default)]
pub struct Clearance<'a> {
    /// Once the call is cleared, its demands are those that have been approved.
    pub ruling: Ruling,
    pub guardrails: Option<&'a Guardrails>,
    /// Unless it is the call's first.
    pub round: Option<Round>,
    pub state: FlowState,
    /// Whether the flow guard has judged it, with its caller exposed.
    pub is_watched: bool,
    hazard: Option<Hazard>,
    pub flow: FlowNote,
    charges: Vec<(&'a Metered, Charge)>,
    approval: Option<Approval>,
}

impl Clearance<'_> {
    /// Rules, approvers and the guard see the arguments alone, so under them nothing else goes up.
    pub fn lets_extras_pass(&self) -> bool {
        !self.is_watched && self.guardrails.is_none_or(|guardrails| !guardrails.can_object())
    }

    pub fn approved(&self) -> Option<Approved> {
        let approval = self.approval.as_ref()?;
        Some(Approved { id: approval.id.to_string(), by: approval.decided_by.clone()? })
    }

    pub fn conditions(&self) -> Conditions {
        let approval = self.approval.as_ref().map(|approval| approval.id.clone());
        let charges = self.charges.iter().map(|(_, charge)| charge.clone()).collect();
        Conditions { charges, approval, ..Conditions::default() }
    }

    /// Lets the call pass uncounted, if the quota that it does not fit only watches.
    pub fn waive(&mut self, index: usize) -> bool {
        let only_watches = self.charges[index].0.only_watches();
        self.ruling.watched.extend(only_watches.then(|| self.charges.remove(index).0.would()));
        only_watches
    }
}

impl<'a> Attempt<'a> {
    pub async fn clear(&self, admitted: &Admitted<'a>) -> Result<Clearance<'a>, Halt> {
        let round = self.round(admitted.tool).await?;
        let (guardrails, is_guarded) =
            (self.snapshot.policy.on(admitted.tool), self.is_guarded(admitted.tool));
        let clearance = Clearance { round, guardrails, ..Clearance::default() };
        match guardrails.is_some() || is_guarded {
            false => Ok(clearance),
            // Boxed, so that calls with no rules do not carry its state.
            true => Box::pin(self.clear_further(admitted, clearance, is_guarded)).await,
        }
    }

    async fn ask_rules(
        &self,
        guardrails: &'a Guardrails,
        admitted: &Admitted<'a>,
        state: FlowState,
    ) -> Result<(Ruling, Vec<(&'a Metered, Charge)>), Halt> {
        let judge = Judge { attempt: self, tool: admitted.tool, call: None };
        let occasion = &judge.occasion(admitted, state);

        let late = |_| {
            Err(Veto::plain(DenialReason::Rule, "its rules took too long (limits.call)".into()))
        };
        match timeout_at(self.deadline, guardrails.weigh(occasion)).await.unwrap_or_else(late) {
            Ok(weighed) => Ok(weighed),
            Err(Veto { reason, own, told, recorded }) => {
                let told = self.snapshot.catalog.secrets.mask(&told).into();
                let denial = admitted.tool.denial(reason, own).quoting(&recorded);
                Err(self.deny(denial, CallError::Forbidden(told)).await)
            }
        }
    }

    async fn ask_guard(
        &self,
        admitted: &Admitted<'a>,
        past: Past,
        clearance: &mut Clearance<'a>,
    ) -> Result<(), Halt> {
        let (tool, oversight) = (admitted.tool, self.claim.workspace.oversight(self.snapshot));
        let guard = oversight.flow.guard;
        clearance.is_watched = past.state.is_exposed && guard != Guard::Watch;
        if let Some(round) = &clearance.round {
            let why = "its caller has since read what outsiders may have written; begin it anew";
            return match clearance.is_watched && !round.was_watched {
                true => Err(self.forbid(tool, DenialReason::Flow, why).await),
                false => Ok(()),
            };
        }
        // Nobody is asked about each letter that is typed.
        let method = Relay::CompletePrompt.method();
        let is_completion = matches!(&tool.source, Source::Mcp(one) if one.method == method);
        match self.assess(admitted, past, &oversight.flow).await? {
            Finding::Clear => {}
            Finding::Allowed(allowance) => clearance.flow.allowance = Some(allowance),
            Finding::Hazard(_) if guard == Guard::Watch => clearance.flow.watched = true,
            Finding::Hazard(hazard) if guard == Guard::Deny || is_completion => {
                let (own, names) =
                    (reason_for(&hazard), hazard.destinations.iter().map(|one| &*one.text));
                let why = Vec::from_iter([&*own].into_iter().chain(names)).join(": ");
                let denial = tool.denial(DenialReason::Flow, own).quoting(&why);
                return Err(self.deny(denial, CallError::Forbidden(why)).await);
            }
            Finding::Hazard(hazard) => {
                clearance.ruling.demand("flow".into(), reason_for(&hazard));
                clearance.hazard = Some(hazard);
            }
        }
        Ok(())
    }

    async fn clear_further(
        &self,
        admitted: &Admitted<'a>,
        mut judged: Clearance<'a>,
        is_guarded: bool,
    ) -> Result<Clearance<'a>, Halt> {
        let (tool, mut charges) = (admitted.tool, Vec::new());
        let needs_past = is_guarded || judged.guardrails.is_some_and(Guardrails::reads_flow);
        let past = if needs_past { self.past().await? } else { Past::default() };
        judged.state = past.state;
        if let Some(guardrails) = judged.guardrails {
            (judged.ruling, charges) = self.ask_rules(guardrails, admitted, past.state).await?;
        }
        if is_guarded {
            self.ask_guard(admitted, past, &mut judged).await?;
        }
        // A later round has met its approvals and quotas already, and a test sends nothing.
        if judged.round.is_some() || self.claim.rehearsal.is_some() {
            return Ok(judged);
        }
        let mut clearance = Clearance { charges, ..judged };
        let given = self.approvals_given(tool, &mut clearance).await?;
        let is_given = |source: &str| given.iter().any(|one| one.source == source);
        if !clearance.ruling.demands.iter().all(|demand| is_given(&demand.source)) {
            return Err(self.ask(tool, &clearance).await);
        }
        for (metered, charge) in &mut clearance.charges {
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
        if clearance.ruling.demands.is_empty()
            && !clearance.charges.iter().any(|(metered, _)| metered.asks())
        {
            return Ok(Vec::new());
        }
        let fingerprint = workspace.fingerprint(self.principal, tool, &self.call.arguments);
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
            arguments: self.call.arguments.to_string(),
            demands: clearance.ruling.demands.clone(),
            flow: clearance.hazard.clone(),
            job: self.claim.job().map(|(id, _)| id),
            task: self.task_id(),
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
        let (metered, terms) = (clearance.charges[index].0, clearance.charges[index].0.terms());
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
}

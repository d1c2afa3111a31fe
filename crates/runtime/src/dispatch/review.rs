//! Running rules' programs, and asking those on results.

use std::sync::Arc;

use async_trait::async_trait;
use authority::{Acl, Authority};
use catalog::Tool;
use filtrera::{Output, Program};
use jiff::Timestamp;
use mcp::Arguments;
use model::flow::FlowState;
use policy::{Ending, Errand, Evaluator, Examination, Occasion, Review};
use receipts::{FailureReason, Screened};
use tokio::time::timeout;
use upstreams::Failure;
use uuid::Uuid;

use super::Reply;
use super::admission::Admitted;
use super::attempt::Attempt;
use super::clearance::Clearance;
use crate::Snapshot;
use crate::jobs::{JobOrder, JobOrigin};
use crate::runs::ComponentHost;

pub struct Judge<'a> {
    pub attempt: &'a Attempt<'a>,
    pub tool: &'a Arc<Tool>,
    /// Once it has been recorded.
    pub call: Option<Uuid>,
}

impl Judge<'_> {
    pub fn occasion<'b>(&'b self, admitted: &'b Admitted, flow: FlowState) -> Occasion<'b> {
        Occasion {
            tool: self.tool,
            arguments: &admitted.arguments,
            principal: self.attempt.principal,
            catalog: &self.attempt.snapshot.catalog,
            now: Timestamp::now(),
            flow,
            evaluator: self,
            as_read: Default::default(),
        }
    }
}

#[async_trait]
impl Evaluator for Judge<'_> {
    async fn examine(
        &self,
        tool: &Arc<Tool>,
        arguments: &Arguments<'_>,
        walk: Examination,
    ) -> Result<Option<String>, String> {
        self.attempt.claim.workspace.node.examine(tool, arguments, walk).await
    }

    async fn evaluate(
        &self,
        program: &Arc<Program>,
        acl: &Acl,
        arguments: &str,
    ) -> Result<Output, String> {
        let Attempt { claim, principal, snapshot, .. } = *self.attempt;
        let (node, Snapshot { catalog, graph, .. }) = (&claim.workspace.node, snapshot);
        let memory = node.commons.memory.open(claim.workspace.party_of(principal));
        let calls = self.call.map(|call| self.attempt.aside(self.tool, Some(call), acl.clone()));
        let authority = Authority::new(acl.clone());
        let host = ComponentHost::new(principal.clone(), authority, catalog, graph.clone(), memory);
        host.calling_as(calls)
            .run(program, arguments, &node.rule_threads, &node.commons, &node.limits)
            .await
    }
}

impl Attempt<'_> {
    /// Asks the rules on results that may change them, or else the others.
    async fn review(
        &self,
        admitted: &Admitted<'_>,
        clearance: &Clearance<'_>,
        call: Uuid,
        reply: &Reply,
        screens: bool,
    ) -> Option<Review> {
        let is_aside = self.claim.is_aside();
        let guardrails = clearance.guardrails.filter(|one| one.reviews(screens) && !is_aside)?;
        let (workspace, judge) =
            (&self.claim.workspace, Judge { attempt: self, tool: admitted.tool, call: Some(call) });
        let text = reply.text();
        let result = reply.as_value().unwrap_or_else(|_| mcp::quote(&text));
        let ending = Ending { outcome: reply.outcome().name(), result, text };
        let occasion = judge.occasion(admitted, clearance.state);
        let asking =
            timeout(workspace.node.limits.call, guardrails.review(&occasion, ending, screens));
        let late =
            || screens.then(|| ("on results".into(), "it took too long (limits.call)".into()));
        let review =
            asking.await.unwrap_or_else(|_| Review { withheld: late(), ..Review::default() });
        workspace.rule_faults.lock().extend(review.faults.iter().cloned());
        Some(review)
    }

    /// Gives what rules have left of `reply`. The jobs that they want join those of the clearance.
    pub async fn screen_by_rules(
        &self,
        admitted: &Admitted<'_>,
        clearance: &mut Clearance<'_>,
        call: Uuid,
        reply: Reply,
        screened: &mut Screened,
    ) -> Reply {
        let Some(review) = self.review(admitted, clearance, call, &reply, true).await else {
            return reply;
        };
        clearance.ruling.errands.extend(review.errands);
        screened.watched = review.watched;
        let secrets = &self.snapshot.catalog.secrets;
        let withheld = |rule: &str, why: &str| {
            let failure =
                Failure::new(FailureReason::Withheld, format!("the rule `{rule}` says: {why}"));
            Reply::Failed(failure.screened(secrets))
        };
        let (rule, reply) = match (review.withheld, review.replaced) {
            // Nothing has come back that could be withheld.
            _ if matches!(&reply, Reply::Failed(failure) if failure.is_own) => return reply,
            (Some((rule, why)), _) => (rule.clone(), withheld(&rule, &why)),
            (None, Some((rule, json))) => {
                let replaced = reply.replaced_by(&secrets.mask_data(&json), admitted.tool);
                let unfit =
                    || withheld(&rule, "another result, which does not fit the tool's schema");
                (rule.clone(), replaced.unwrap_or_else(unfit))
            }
            (None, None) => return reply,
        };
        screened.rule = Some(rule);
        reply
    }

    /// Runs the other rules on results, and schedules the jobs that any rule has asked for.
    pub async fn follow_up(
        &self,
        admitted: &Admitted<'_>,
        clearance: Clearance<'_>,
        call: Uuid,
        reply: &Reply,
    ) {
        let claim = self.claim;
        if claim.rehearsal.is_some() || claim.is_by_rule() {
            return;
        }
        let review =
            self.review(admitted, &clearance, call, reply, false).await.unwrap_or_default();
        for Errand { definition, parameters, at, rule: (id, rule) } in
            clearance.ruling.errands.into_iter().chain(review.errands)
        {
            let parameters = parameters.map_or("{}".into(), |json| json.get().into());
            let (origin, task) = (JobOrigin::Rule(self.principal.clone()), self.task_id());
            let order = JobOrder { definition, parameters, at, origin, task };
            let scheduled = claim.schedule(order, |_| Authority::new(rule.acl.clone()), true).await;
            claim
                .workspace
                .rule_faults
                .lock()
                .insert(id, scheduled.err().map(|error| error.to_string()));
        }
    }
}

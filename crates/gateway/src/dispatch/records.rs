//! The receipts of a call.

use std::sync::Arc;

use jiff::Timestamp;
use receipts::{DenialReason, Draft, Event, FailureReason, Outcome, Payload, Subject};
use store::{AppendError, Conditions};
use tokio::time::Instant;
use uuid::Uuid;

use super::attempt::{Attempt, Halt};
use super::clearance::Clearance;
use super::{CallError, Failure, Reply};
use crate::Error;
use crate::catalog::Tool;
use crate::decision::Denial;

impl Halt {
    pub(super) fn unwritten(error: AppendError) -> Self {
        if error == AppendError::Stale { Self::Stale } else { CallError::Unrecorded.into() }
    }
}

impl Attempt<'_> {
    fn subject(&self, tool: String, path: Option<String>) -> Arc<Subject> {
        let Self { call, claim, snapshot, principal, .. } = *self;
        let recorded_as =
            call.legacy.as_ref().map(|legacy| snapshot.catalog.secrets.mask(&legacy.recorded_as));
        Arc::new(Subject {
            call: Uuid::now_v7(),
            parent: claim.parent.as_ref().map(|parent| parent.call),
            actor: principal.actor(call.client.clone()),
            tool: recorded_as.map_or(tool, Into::into),
            via: call.route.path().into(),
            path,
        })
    }

    /// Writes a decision, unless the workspace has changed since the snapshot.
    async fn record(
        &self,
        conditions: Option<Box<Conditions>>,
        event: impl FnOnce(Payload) -> Event,
    ) -> Result<u64, AppendError> {
        let kept = self.snapshot.catalog.secrets.keep(&self.call.arguments);
        let arguments = Payload { bytes: self.call.arguments.len(), digest: kept.digest() };
        let draft = Draft::new(Timestamp::now(), event(arguments), Some(&kept));
        self.claim
            .workspace
            .writer
            .append_if(self.snapshot.version.generation, conditions, draft)
            .await
    }

    /// Gives the `seq` too. A call that cannot be sent uses up no approval and no quota.
    pub async fn record_call(
        &self,
        tool: &Tool,
        clearance: &mut Clearance<'_>,
        can_be_sent: bool,
    ) -> Result<(Arc<Subject>, u64), Halt> {
        let subject = self.subject(tool.name.clone(), Some(tool.path.clone()));
        let job = self.claim.job().filter(|_| tool.is_write && self.claim.parent.is_some());
        let conditions = Conditions { job, ..clearance.conditions() };
        let has_any = !conditions.charges.is_empty()
            || conditions.approval.is_some()
            || conditions.job.is_some();
        let approval = clearance.approved().filter(|_| can_be_sent);
        let called = |arguments| Event::Called {
            subject: subject.clone(),
            definition: tool.digest,
            approval,
            arguments,
        };
        match self.record((has_any && can_be_sent).then(|| conditions.into()), called).await {
            Ok(seq) => Ok((subject, seq)),
            Err(AppendError::Exceeded { charge, until }) => {
                Err(Box::pin(self.exceed(tool, clearance, charge, until)).await)
            }
            Err(AppendError::Abandoned) => {
                let why = "its job has been given up for lost";
                Err(self
                    .deny(
                        tool.denial(DenialReason::NotPermitted, why.into()),
                        CallError::Forbidden(why.into()),
                    )
                    .await)
            }
            Err(other) => Err(Halt::unwritten(other)),
        }
    }

    pub async fn record_denial(
        &self,
        denial: Denial,
        conditions: Option<Box<Conditions>>,
    ) -> Result<(), AppendError> {
        let Denial { reason, detail, tool, path } = denial;
        let (subject, detail) =
            (self.subject(tool, path), self.snapshot.catalog.secrets.mask(&detail).into());
        let denied = |arguments| Event::Denied {
            subject,
            reason,
            detail,
            count: 1,
            arguments: Some(arguments),
        };
        self.record(conditions, denied).await.map(|_| self.count_denial())
    }

    fn count_denial(&self) {
        let workspace = &self.claim.workspace;
        workspace.node.metrics.count_denial(workspace.id());
    }

    /// Boxed, so that a call that is allowed does not carry the state of each way to refuse it.
    pub fn deny(
        &self,
        denial: Denial,
        answer: CallError,
    ) -> std::pin::Pin<Box<impl Future<Output = Halt>>> {
        Box::pin(async move {
            let floods = &self.claim.workspace.floods;
            if floods.has_room_for(&self.principal.token_id) {
                return self
                    .record_denial(denial, None)
                    .await
                    .map_or_else(Halt::unwritten, |()| answer.into());
            }
            let halt = self.once_confirmed(answer).await;
            if !matches!(halt, Halt::Stale) {
                let detail = self.snapshot.catalog.secrets.mask(&denial.detail).into();
                self.count_denial();
                floods.count(self.subject(denial.tool, denial.path), denial.reason, detail);
            }
            halt
        })
    }

    /// A refusal with no receipt of its own must still rest on the current state.
    pub async fn once_confirmed(&self, answer: CallError) -> Halt {
        match Box::pin(self.claim.workspace.ledger.version()).await {
            Ok(version) if version.generation == self.snapshot.version.generation => answer.into(),
            Ok(_) => Halt::Stale,
            Err(error) => Error::from(error).into(),
        }
    }

    pub async fn record_outcome(
        &self,
        tool: &Tool,
        subject: Arc<Subject>,
        called: u64,
        began: Instant,
        reply: &Reply,
    ) -> Outcome {
        let (took, workspace) = (began.elapsed(), &self.claim.workspace);
        let (micros, secrets) = (took.as_micros() as u64, &self.snapshot.catalog.secrets);
        let is_answered = !matches!(reply, Reply::Failed(_));
        let kept = (is_answered && tool.records_result).then(|| secrets.keep(reply.json()));
        let result = || match &kept {
            Some(kept) => Payload { bytes: reply.json().len(), digest: kept.digest() },
            None => Payload::of(reply.json()),
        };
        let event = match reply {
            Reply::Failed(Failure { reason, cause, .. }) => {
                let detail = Some(secrets.mask(cause).into());
                Event::Failed { subject, called, micros, reason: *reason, detail, result: None }
            }
            _ if reply.is_error() => {
                let reason = FailureReason::ToolError;
                Event::Failed {
                    subject,
                    called,
                    micros,
                    reason,
                    detail: None,
                    result: Some(result()),
                }
            }
            _ => Event::Observed { subject, called, micros, result: result() },
        };
        let outcome = event.outcome().unwrap_or(Outcome::Unknown);
        workspace.node.metrics.count(workspace.id(), tool, outcome, took);
        tracing::debug!(
            tool = tool.name,
            outcome = outcome.name(),
            receipt = called,
            micros,
            "called"
        );
        workspace.writer.append(Draft::new(Timestamp::now(), event, kept.as_ref())).await;
        outcome
    }
}

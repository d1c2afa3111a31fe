//! The receipts of a call.

use std::mem::take;
use std::pin::Pin;
use std::sync::Arc;

use catalog::sources::{BuiltIn, BuiltInAction, Source};
use catalog::{Denial, NOT_A_NAME, Tool};
use jiff::Timestamp;
use mcp::jsonrpc::require_json;
use model::Error;
use model::secrets::KEPT_BYTES_MAX;
use receipts::{
    DenialReason, Draft, Event, FailureReason, FlowNote, Kept, Payload, Screened, Subject, Touched,
};
use store::{AppendError, Conditions};
use tokio::time::Instant;
use upstreams::Failure;
use uuid::Uuid;

use super::admission::Admitted;
use super::attempt::{Attempt, Halt};
use super::clearance::Clearance;
use super::marks::Marks;
use super::trace::Trace;
use super::{CallError, Reply};
use crate::Node;

impl Halt {
    pub(super) fn unwritten(error: AppendError) -> Self {
        if error == AppendError::Stale { Self::Stale } else { CallError::Unrecorded.into() }
    }
}

/// A call whose `tool.called` is on disk.
pub struct Opening {
    pub subject: Arc<Subject>,
    seq: u64,
    pub at: Instant,
    pub trace: Option<Box<Trace>>,
}

impl Attempt<'_> {
    fn subject(&self, tool: String, path: Option<String>) -> Arc<Subject> {
        let Self { call, claim, principal, .. } = *self;
        let client = call.client.as_deref().map(|name| {
            let is_name = !name.contains('@') && self.snapshot.catalog.secrets.is_free_of_any(name);
            if is_name { name } else { NOT_A_NAME }.into()
        });
        Arc::new(Subject {
            call: Uuid::now_v7(),
            parent: claim.parent.as_ref().and_then(|parent| parent.call),
            job: claim.job().map(|(id, _)| id.to_string()),
            actor: principal.actor(client),
            tool,
            via: match (&claim.team, &claim.parent) {
                (Some(team), None) => format!("/mcp/{team}"),
                _ => call.via.name().into(),
            },
            path,
        })
    }

    /// Writes a decision, unless the workspace has changed since the snapshot.
    async fn record(
        &self,
        conditions: Option<Box<Conditions>>,
        event: Event,
        kept: Option<&Kept>,
    ) -> Result<u64, AppendError> {
        let draft = Draft::new(Timestamp::now(), event, kept);
        let generation = self.snapshot.version.generation;
        self.claim.workspace.writer.append_if(generation, conditions, draft).await
    }

    /// `None` for a query that is refused before it reads anything.
    async fn touched_by_sql(&self, admitted: &Admitted<'_>) -> Option<Box<Touched>> {
        let graph = self.snapshot.catalog.applications.graph.clone()?;
        let (query, principal) =
            (admitted.arguments.tree["query"].as_str()?.to_owned(), self.principal.clone());
        let surveying = self
            .claim
            .workspace
            .node
            .compute(move || graph.touched_by(&query, &principal.authority));
        surveying.await?.ok().map(Box::new)
    }

    /// A call that cannot be sent uses up no approval and no quota.
    pub async fn record_call(
        &self,
        admitted: &Admitted<'_>,
        clearance: &mut Clearance<'_>,
        can_be_sent: bool,
    ) -> Result<Opening, Halt> {
        let touched = match admitted.tool.source {
            Source::BuiltIn(BuiltIn { action: BuiltInAction::Sql, .. }) => {
                Box::pin(self.touched_by_sql(admitted)).await
            }
            _ => None,
        };
        let (tool, asked) = (admitted.tool, Instant::now());
        let mut marks = if can_be_sent { self.marks(admitted) } else { Marks::default() };
        let subject = self.subject(tool.name.clone(), Some(tool.path.to_string()));
        let job = self.claim.job().filter(|_| tool.is_write && self.claim.parent.is_some());
        let conditions = Conditions { job, marks: take(&mut marks.new), ..clearance.conditions() };
        let flow = FlowNote { exposes: marks.exposes, ..clearance.flow.clone() };
        let flow = (flow != FlowNote::default()).then(|| flow.into());
        let approval = clearance.approved().filter(|_| can_be_sent);
        let secrets = &self.snapshot.catalog.secrets;
        let kept = secrets.keep(Some(&self.call.arguments), self.call.extras().as_deref());
        let arguments = kept.payload(self.call.arguments.len()).expect("the arguments are kept");
        let (definition, task) = (tool.digest, self.task_id());
        let watched = clearance.ruling.watched.clone();
        let called = Event::Called {
            subject: subject.clone(),
            definition,
            approval,
            task,
            flow,
            touched,
            watched,
            arguments,
        };
        let conditions = (!conditions.is_empty() && can_be_sent).then(|| conditions.into());
        match self.record(conditions, called, Some(&kept)).await {
            Ok(seq) => {
                self.note_stored(marks);
                let Node { metrics, tracer, .. } = &*self.claim.workspace.node;
                let at = Instant::now();
                metrics.receipt_waits.observe((at - asked).as_secs_f64());
                let outer = self.call.meta.traceparent.as_ref();
                let trace = tracer.as_ref().map(|tracer| Trace::begin(tracer, outer, &subject));
                Ok(Opening { subject, seq, at, trace })
            }
            Err(AppendError::Exceeded { charge, .. }) if clearance.waive(charge) => {
                Box::pin(self.record_call(admitted, clearance, can_be_sent)).await
            }
            Err(AppendError::Exceeded { charge, until }) => {
                Err(Box::pin(self.exceed(tool, clearance, charge, until)).await)
            }
            Err(AppendError::Abandoned) => {
                let why = "its job has been given up for lost";
                Err(self.forbid(tool, DenialReason::NotPermitted, why).await)
            }
            Err(other) => Err(Halt::unwritten(other)),
        }
    }

    pub async fn record_denial(
        &self,
        denial: Denial,
        conditions: Option<Box<Conditions>>,
    ) -> Result<(), AppendError> {
        let Denial { reason, detail, quoted, awaits, tool, path } = denial;
        let (subject, secrets) = (self.subject(tool, path), &self.snapshot.catalog.secrets);
        let detail = secrets.mask(&detail).into();
        // Nothing more can be taken from an ended token, so it is given no disk to fill.
        let keeps_words = reason != DenialReason::Revoked;
        // Secrets cannot be told by their names in what is not JSON.
        let json = || Some(&*self.call.arguments).filter(|text| require_json(text).is_ok());
        let kept = keeps_words.then(|| secrets.keep(json(), quoted.as_deref()));
        let arguments = kept.as_ref().and_then(|kept| kept.payload(self.call.arguments.len()));
        let awaits = awaits.map(|id| id.to_string());
        let task = self.task_id();
        let denied = Event::Denied { subject, reason, detail, awaits, task, count: 1, arguments };
        self.record(conditions, denied, kept.as_ref()).await.map(|_| self.count_denial())
    }

    fn count_denial(&self) {
        let workspace = &self.claim.workspace;
        workspace.node.metrics.count_denial(workspace.id());
    }

    /// Boxed, so that a call that is allowed does not carry the state of each way to refuse it.
    pub fn deny(&self, denial: Denial, answer: CallError) -> Pin<Box<impl Future<Output = Halt>>> {
        Box::pin(async move {
            let floods = &self.claim.workspace.floods;
            let words =
                [Some(&*self.call.arguments), denial.quoted.as_deref()].into_iter().flatten();
            let kept_bytes = words.map(|text| text.len().min(KEPT_BYTES_MAX)).sum();
            if floods.has_room_for(self.principal.actor(None), denial.reason, kept_bytes) {
                let recorded = self.record_denial(denial, None).await;
                return recorded.map_or_else(Halt::unwritten, |()| answer.into());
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

    /// Denies in words that are the same for the receipt and the caller.
    pub async fn forbid(&self, tool: &Tool, reason: DenialReason, why: &str) -> Halt {
        self.deny(tool.denial(reason, why.into()), CallError::Forbidden(why.into())).await
    }

    /// A refusal with no receipt of its own must still rest on the current state.
    async fn once_confirmed(&self, answer: CallError) -> Halt {
        match Box::pin(self.claim.workspace.ledger.version()).await {
            Ok(version) if version.generation == self.snapshot.version.generation => answer.into(),
            Ok(_) => Halt::Stale,
            Err(error) => Error::from(error).into(),
        }
    }

    pub async fn record_outcome(
        &self,
        tool: &Tool,
        Opening { subject, seq: called, at, trace }: Opening,
        reply: &Reply,
        screened: Screened,
    ) {
        let screened = (screened != Screened::default()).then(|| screened.into());
        let workspace = &self.claim.workspace;
        let secrets = &self.snapshot.catalog.secrets;
        let took = at.elapsed();
        let micros = took.as_micros() as u64;
        let kept = match reply {
            Reply::Failed(failure) => {
                (!failure.is_own).then(|| secrets.keep(None, Some(&failure.cause)))
            }
            _ => {
                let records =
                    tool.records_result || workspace.oversight(self.snapshot).records_results;
                let (text, cause) =
                    (records.then(|| reply.json()), reply.is_error().then(|| reply.complaint()));
                (records || cause.is_some()).then(|| secrets.keep(text, cause.as_deref()))
            }
        };
        let result = || {
            let of_kept = kept.as_ref().and_then(|kept| kept.payload(reply.json().len()));
            of_kept.unwrap_or_else(|| Payload::of(reply.json()))
        };
        let code = || reply.code().filter(|code| secrets.is_free_of_any(code));
        let event = match reply {
            Reply::Failed(Failure { reason, cause, is_own, .. }) => {
                let detail = is_own.then(|| cause.clone());
                Event::Failed {
                    subject,
                    called,
                    micros,
                    reason: *reason,
                    code: code(),
                    detail,
                    result: None,
                    screened,
                }
            }
            _ if reply.is_error() => {
                let (reason, result) = (FailureReason::ToolError, Some(result()));
                Event::Failed {
                    subject,
                    called,
                    micros,
                    reason,
                    code: code(),
                    detail: None,
                    result,
                    screened,
                }
            }
            _ => Event::Observed { subject, called, micros, result: result(), screened },
        };
        let outcome = reply.outcome();
        workspace.count(tool, outcome, took);
        tracing::debug!(
            tool = tool.name,
            outcome = outcome.name(),
            receipt = called,
            micros,
            "called"
        );
        workspace.writer.append(Draft::new(Timestamp::now(), event, kept.as_ref())).await;
        trace.inspect(|trace| trace.end(outcome));
    }
}

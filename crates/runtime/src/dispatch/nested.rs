//! What a component has its host do.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use authority::Acl;
use budget::{Party, tab};
use catalog::{Principal, Tool};
use documents::Execution;
use filtrera::{Setback, Verb};
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use mcp::{Members, quote};
use model::{Demand, Error, Via};
use parking_lot::Mutex;
use receipts::FailureReason;
use serde_json::value::RawValue;
use tokio::time::Instant;
use upstreams::Failure;
use uuid::Uuid;

use super::attempt::Attempt;
use super::{Call, CallError, Reply, Task};
use crate::Claim;
use crate::jobs::{JobOrder, JobOrigin};

/// The call of a component, as the calls that it makes see it.
pub struct Parent {
    /// `None` before it has been recorded.
    pub(super) call: Option<Uuid>,
    /// Whether they are made for a rule or the guard, so that its caller is handed nothing of them.
    pub(crate) is_aside: bool,
    pub(super) task: Option<String>,
    pub(super) tool: Arc<Tool>,
    pub(super) execution: Execution,
    /// False for a run that is classed as a read.
    pub(super) may_write: bool,
    pub(super) approved: Vec<Demand>,
    pub(super) deadline: Instant,
    pub(super) client: Option<String>,
    pub(super) traceparent: Option<String>,
    pub(super) has_written: AtomicBool,
}

impl Attempt<'_> {
    /// What a rule or the guard reads with, on the occasion of this call of `tool`.
    pub fn aside(&self, tool: &Arc<Tool>, call: Option<Uuid>, acl: Acl) -> Claim {
        let parent = Parent {
            call,
            is_aside: true,
            task: self.task_id(),
            tool: self.claim.parent.as_ref().map_or(tool, |outer| &outer.tool).clone(),
            execution: Execution::Acl { acl },
            may_write: false,
            approved: Vec::new(),
            deadline: Instant::now() + self.claim.workspace.node.limits.call,
            client: self.call.client.clone(),
            traceparent: None,
            has_written: AtomicBool::new(false),
        };
        Claim { parent: Some(Arc::new(parent)), ..self.claim.clone() }
    }
}

/// A test's replies, which stand in for every tool and job.
pub struct Rehearsal {
    replies: HashMap<String, Box<RawValue>>,
    /// Each tool or job that was asked for, and its arguments.
    calls: Mutex<Vec<(String, Box<RawValue>)>>,
}

impl Rehearsal {
    pub fn new(replies: HashMap<String, Box<RawValue>>) -> Arc<Self> {
        Arc::new(Self { replies, calls: Mutex::default() })
    }

    /// Fails if a call went without a reply while a reply went unused, as a test that expects an
    /// error would then pass for the wrong reason.
    pub fn finish(&self) -> Result<Vec<(String, Box<RawValue>)>, String> {
        let calls = std::mem::take(&mut *self.calls.lock());
        let unused = self.replies.keys().find(|name| calls.iter().all(|(tool, _)| tool != *name));
        match (calls.iter().find(|(tool, _)| !self.replies.contains_key(tool)), unused) {
            (Some((tool, _)), Some(unused)) => {
                Err(format!("the test has no reply for `{tool}`, but one for `{unused}`"))
            }
            _ => Ok(calls),
        }
    }

    pub(super) fn answer(&self, tool: &str, arguments: &str) -> Reply {
        let arguments = RawValue::from_string(arguments.into()).unwrap_or_default();
        self.calls.lock().push((tool.into(), arguments));
        let Some(reply) = self.replies.get(tool) else {
            let cause = format!("the test has no reply for `{tool}`");
            return Reply::Failed(Failure::new(FailureReason::NotDispatched, cause));
        };
        let lone = Members::of(reply.get()).filter(|all| all.iter().count() == 1);
        match lone.and_then(|all| all.get::<String>("error")) {
            Some(message) => Reply::Failed(Failure::new(FailureReason::ToolError, message)),
            None => Reply::value(reply.get().into()),
        }
    }
}

fn setback(code: &'static str, message: impl ToString) -> Setback {
    Setback { code, message: format!("{:.2000}", message.to_string()) }
}

impl From<CallError> for Setback {
    fn from(error: CallError) -> Self {
        let code = match error {
            CallError::Hidden | CallError::NeedsWrite | CallError::Refused(_) => "FORBIDDEN",
            CallError::Forbidden(_) | CallError::Suspended(_) | CallError::Unapproved { .. } => {
                "DENIED"
            }
            CallError::InvalidArguments(_) | CallError::Protocol(_) => "INVALID_ARGUMENTS",
            CallError::Limited { .. } => "LIMITED",
            CallError::Unrecorded => "UNAVAILABLE",
        };
        setback(code, error)
    }
}

impl Reply {
    /// As a component sees it: an API's body, a tool's structured content, or else its text.
    pub(super) fn as_value(&self) -> Result<String, Setback> {
        let (result, is_rest) = match self {
            Self::Value(_) | Self::Relayed(_) | Self::Questions(_) => {
                return Ok(self.json().into());
            }
            Self::Tool { result, .. } => (result, false),
            Self::Api(result) => (result, true),
            Self::Failed(failure) => {
                let code = match failure.reason {
                    FailureReason::ToolError | FailureReason::Rejected => "TOOL_ERROR",
                    FailureReason::NotDispatched => "UNAVAILABLE",
                    FailureReason::Withheld => "WITHHELD",
                    _ => "OUTCOME_UNKNOWN",
                };
                return Err(setback(code, failure));
            }
        };
        let members = Members::of(result.json()).unwrap_or_default();

        let structured = members.raw("structuredContent");
        let structured = structured
            .and_then(|all| if is_rest { Members::of(all.get())?.raw("data") } else { Some(all) });
        match structured {
            _ if result.is_error() => Err(setback("TOOL_ERROR", result.text())),
            Some(structured) => Ok(structured.get().into()),
            None => Ok(quote(&result.text())),
        }
    }
}

impl Claim {
    pub fn has_written(&self) -> bool {
        self.parent.as_ref().is_some_and(|parent| parent.has_written.load(Ordering::Relaxed))
    }

    pub(super) fn call_beneath(
        self,
        mut call: Call,
    ) -> BoxFuture<'static, Result<String, Setback>> {
        let parent = self.parent.as_ref().expect("it is beneath a call");
        call.client = parent.client.clone();
        call.task = parent.task.clone().map(Task::of_id);
        call.meta.traceparent = parent.traceparent.clone();
        // No connection's task charges for this one.
        let workspace = self.workspace.clone();
        let principal = self.principal(&workspace.snapshot());
        let party = principal.map_or(Party::NODE, |one| workspace.party_of(&one));
        let calling = tab::timed(async move {
            tab::give_way().await;
            self.call(call).await?.as_value()
        });
        Box::pin(workspace.node.commons.on_tab(party, calling))
    }

    pub async fn act(
        self,
        verb: Verb,
        target: String,
        arguments: String,
        at: Option<Timestamp>,
    ) -> Result<String, Setback> {
        let parent = self.parent.clone().expect("only a component's claim acts");
        if verb == Verb::Call {
            return self.call_beneath(Call::new(Via::Component, target, arguments)).await;
        }
        if let Some(rehearsal) = &self.rehearsal {
            rehearsal.answer(&target, &arguments);
            return Ok(quote(&Uuid::nil().to_string()));
        }
        let origin = JobOrigin::Component(parent.tool.clone());
        let order = JobOrder {
            definition: target,
            parameters: arguments,
            at,
            origin,
            task: parent.task.clone(),
        };
        let authority = |principal: &Principal| parent.execution.authority(&principal.authority);
        let scheduled = self.schedule(order, authority, parent.may_write).await;
        let id = scheduled.map_err(|error| match error {
            Error::Invalid(why) => setback("INVALID_ARGUMENTS", why),
            Error::Store(_) => setback("OUTCOME_UNKNOWN", "the store is unavailable"),
            error => setback("FORBIDDEN", error),
        })?;
        parent.has_written.store(true, Ordering::Relaxed);
        Ok(quote(&id))
    }
}

//! The proof that a call is allowed and on disk.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use catalog::{Principal, Tool};
use documents::Execution;
use mcp::client::Party;
use mcp::line::Resumption;
use mcp::{Arguments, Meta};

use super::admission::Admitted;
use super::attempt::Attempt;
use super::clearance::Clearance;
use super::nested::Parent;
use super::records::Opening;
use crate::workspace::Workspace;
use crate::{Claim, Snapshot};

/// One allowed call whose receipt is on disk. Only this module can make one, and no source does
/// anything without one.
pub struct Permit<'a> {
    pub(super) attempt: &'a Attempt<'a>,
    pub(super) admitted: &'a Admitted<'a>,
    pub(super) clearance: &'a Clearance<'a>,
    pub(super) opening: &'a Opening,
}

impl<'a> Permit<'a> {
    pub fn tool(&self) -> &'a Tool {
        self.admitted.tool
    }

    /// Of this call's own span, where traces are exported.
    pub fn traceparent(&self) -> Option<&'a str> {
        self.opening.trace.as_ref()?.traceparent.as_deref()
    }

    pub fn meta(&self) -> Meta {
        let mut meta = self.attempt.call.meta.clone();
        if !self.clearance.lets_extras_pass() {
            meta = meta.only_trace();
        }
        meta.traceparent = self.traceparent().map(Into::into).or(meta.traceparent);
        meta
    }

    pub fn party(&self) -> Party {
        let call = self.attempt.call;
        Party { who: self.principal().key(), line: call.line.clone(), pulse: call.pulse.clone() }
    }

    pub fn resumption(&self) -> Resumption {
        let round = self.clearance.round.as_ref();
        let is_asked_for = round.is_some() || self.clearance.lets_extras_pass();
        Resumption {
            state: round.and_then(|round| round.state.clone()),
            responses: self.attempt.call.resumption.responses.clone().filter(|_| is_asked_for),
        }
    }

    /// What the caller is to bring back, so that the server gets `state` in the next round.
    pub fn seal_round(&self, state: Option<String>) -> String {
        self.attempt.seal_round(self.tool(), state, self.clearance.is_watched)
    }

    pub fn arguments(&self) -> &'a Arguments<'a> {
        &self.admitted.arguments
    }

    pub fn team(&self) -> Option<&'a str> {
        self.attempt.claim.team.as_deref()
    }

    pub fn principal(&self) -> &'a Arc<Principal> {
        self.attempt.principal
    }

    pub fn snapshot(&self) -> &'a Snapshot {
        self.attempt.snapshot
    }

    pub fn workspace(&self) -> &'a Arc<Workspace> {
        &self.attempt.claim.workspace
    }

    /// What the component of this call makes its own calls with.
    pub fn beneath(&self, execution: &Execution) -> Claim {
        let parent = Parent {
            call: Some(self.opening.subject.call),
            is_aside: false,
            task: self.attempt.task_id(),
            tool: self.admitted.tool.clone(),
            execution: execution.clone(),
            may_write: self.tool().is_write,
            approved: self.clearance.ruling.demands.clone(),
            deadline: self.attempt.deadline,
            client: self.attempt.call.client.clone(),
            traceparent: self.traceparent().map(Into::into),
            has_written: AtomicBool::new(false),
        };
        Claim { parent: Some(Arc::new(parent)), ..self.attempt.claim.clone() }
    }
}

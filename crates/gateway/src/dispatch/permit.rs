//! The proof that a call is allowed and on disk.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use http::HeaderMap;
use mcp::client::Party;
use mcp::line::Resumption;
use mcp::{Arguments, Meta};
use uuid::Uuid;

use super::attempt::Attempt;
use super::nested::Parent;
use crate::Claim;
use crate::access::Principal;
use crate::catalog::{Catalog, Tool};
use crate::policy::Demand;
use crate::resources::Execution;
use crate::workspace::Workspace;

/// One allowed call whose receipt is on disk. Only this module can make one, and no source does
/// anything without one.
pub struct Permit<'a> {
    pub(super) attempt: &'a Attempt<'a>,
    pub(super) id: Uuid,
    pub(super) tool: &'a Tool,
    pub(super) arguments: &'a Arguments<'a>,
    pub(super) approved: &'a [Demand],
    /// What the server wanted back in this round.
    pub(super) state: Option<String>,
    pub(super) trace: Option<&'a super::trace::Trace>,
}

impl<'a> Permit<'a> {
    pub fn tool(&self) -> &'a Tool {
        self.tool
    }

    /// Of this call's own span, where traces are exported.
    pub fn traceparent(&self) -> Option<&'a str> {
        self.trace?.traceparent.as_deref()
    }

    pub fn meta(&self) -> Meta {
        let mut meta = self.attempt.call.meta.clone();
        meta.traceparent = self.traceparent().map(Into::into).or(meta.traceparent);
        meta
    }

    pub fn party(&self) -> Party {
        Party { who: self.principal().key(), line: self.attempt.call.line.clone() }
    }

    pub fn resumption(&self) -> Resumption {
        Resumption {
            state: self.state.clone(),
            responses: self.attempt.call.resumption.responses.clone(),
        }
    }

    /// What the caller is to bring back, so that the server gets `state` in the next round.
    pub fn seal_round(&self, state: Option<String>) -> String {
        self.attempt.seal_round(self.tool, state)
    }

    pub fn headers(&self) -> &'a HeaderMap {
        self.attempt.call.provider_headers()
    }

    pub fn arguments(&self) -> &'a Arguments<'a> {
        self.arguments
    }

    pub fn principal(&self) -> &'a Arc<Principal> {
        self.attempt.principal
    }

    pub fn catalog(&self) -> &'a Arc<Catalog> {
        &self.attempt.snapshot.catalog
    }

    pub fn workspace(&self) -> &'a Arc<Workspace> {
        &self.attempt.claim.workspace
    }

    /// What the component of this call makes its own calls with.
    pub fn beneath(&self, execution: &Execution) -> Claim {
        let parent = Parent {
            call: self.id,
            execution: execution.clone(),
            may_write: self.tool.is_write,
            approved: self.approved.to_vec(),
            deadline: self.attempt.deadline,
            client: self.attempt.call.client.clone(),
            traceparent: self.traceparent().map(Into::into),
            has_written: AtomicBool::new(false),
        };
        Claim { parent: Some(Arc::new(parent)), ..self.attempt.claim.clone() }
    }
}

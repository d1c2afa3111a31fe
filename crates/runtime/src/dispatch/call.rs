//! What is asked for, and the ways in which it can be refused.

use std::sync::Arc;

use bytestring::ByteString;
use catalog::{Catalog, Found, NO_TOOL};
use http::HeaderMap;
use jiff::Timestamp;
use mcp::jsonrpc::RpcError;
use mcp::line::{Line, Pulse, Resumption};
use mcp::{Meta, ObjectWriter};
use model::{ApprovalId, Error, Via};
use receipts::DenialReason;
use tokio_util::sync::CancellationToken;

use super::Task;

pub struct Call {
    pub via: Via,
    pub name: String,
    /// A JSON object, if the call is admitted.
    pub arguments: ByteString,
    pub meta: Meta,
    /// What the client calls itself.
    pub client: Option<String>,
    pub task: Option<Task>,
    /// Whether it only asks for a resource that its server has listed, and so says nothing new.
    pub is_listed: bool,
    /// Present in the modern era, where they repeat arguments.
    pub modern_headers: Option<HeaderMap>,
    /// Why it is to be refused, if its face knows already.
    pub flaw: Option<Box<Defect>>,
    pub line: Option<Arc<Line>>,
    pub pulse: Pulse,
    pub resumption: Resumption,
    /// Cancels the call. Merely dropping it does not.
    pub hung_up: CancellationToken,
}

pub struct Defect {
    pub(super) reason: DenialReason,
    pub(super) why: String,
}

impl Call {
    pub fn new(via: Via, name: String, arguments: impl Into<ByteString>) -> Self {
        let (meta, client, modern_headers, flaw, line, resumption, hung_up) = Default::default();
        let (task, is_listed) = (None, false);
        Self {
            via,
            name,
            arguments: arguments.into(),
            meta,
            client,
            task,
            is_listed,
            modern_headers,
            flaw,
            line,
            pulse: Pulse::default(),
            resumption,
            hung_up,
        }
    }

    /// A request that names no tool. It can only be refused.
    pub fn of_no_tool(via: Via) -> Self {
        Self::new(via, NO_TOOL.into(), "{}")
    }

    pub fn flawed(self, reason: DenialReason, why: impl ToString) -> Self {
        Self { flaw: Some(Defect { reason, why: why.to_string() }.into()), ..self }
    }

    /// From here on, rules, approvers and the receipt see the names that are sent.
    pub(super) fn resolve_aliases(&mut self, catalog: &Catalog) {
        let tool = catalog.find(self.via.namespace(), &self.name).and_then(Found::published);
        if let Some(resolved) = tool.and_then(|tool| tool.listing.aliases.resolve(&self.arguments))
        {
            self.arguments = resolved.into();
        }
    }

    /// What it sends along with its arguments, as a JSON object.
    pub(super) fn extras(&self) -> Option<String> {
        let mut extras = ObjectWriter::default();
        let task = self.task.as_ref().and_then(|task| task.name.as_deref());
        task.map(|name| extras.push("task", &mcp::quote(name)));
        self.meta.others().map(|json| extras.push("_meta", &json));
        self.resumption.responses.as_ref().map(|json| extras.push("inputResponses", json));
        (!extras.is_empty()).then(|| extras.finish())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// Whether it is unknown, withheld or forbidden is for the receipt alone.
    #[error("Unknown or unavailable tool")]
    Hidden,
    /// Told only on the route that names a connection.
    #[error("The tool writes, and the token may not")]
    NeedsWrite,
    #[error("Refused: {0}")]
    Forbidden(String),
    #[error("Refused for now: {0}")]
    Suspended(String),
    #[error("Invalid arguments: {0}")]
    InvalidArguments(String),
    #[error("Refused for now: {terms}. Try again in {seconds} s")]
    Limited { terms: String, seconds: u64 },
    #[error(
        "This call has not been made, as it needs a person's approval: {reasons}. They can give \
         it at {link} until {until:.0}. Then make the very same call again.{}",
        hint(id, *can_poll)
    )]
    Unapproved { id: ApprovalId, reasons: String, link: String, until: Timestamp, can_poll: bool },
    #[error(transparent)]
    Protocol(RpcError),
    #[error("The call was not made, because its receipt could not be written")]
    Unrecorded,
    #[error(transparent)]
    Refused(#[from] Error),
}

/// For the faces whose errors are those of administration.
impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Hidden => Self::NotFound(error.to_string()),
            CallError::InvalidArguments(cause) => Self::Invalid(cause),
            CallError::Forbidden(cause) | CallError::Suspended(cause) => Self::Forbidden(cause),
            CallError::NeedsWrite | CallError::Unapproved { .. } => {
                Self::Forbidden(error.to_string())
            }
            CallError::Limited { terms, seconds } => Self::Limited { what: terms, seconds },
            CallError::Protocol(_) => Self::Invalid(error.to_string()),
            CallError::Unrecorded => store::Error::TimedOut.into(),
            CallError::Refused(error) => error,
        }
    }
}

fn hint(id: &ApprovalId, can_poll: bool) -> String {
    if can_poll { format!(" `system_approval_status` says how {id} stands.") } else { "".into() }
}

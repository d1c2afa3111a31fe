//! Why no answer came, or none that can be passed on.

use std::fmt;

use model::Error;
use model::secrets::Secrets;
use receipts::FailureReason;
use serde_json::json;

const CAUSE_CHARS_MAX: usize = 2000;

#[derive(Debug)]
pub struct Failure {
    pub reason: FailureReason,
    /// The status or the JSON-RPC code that the upstream gave, as in `http_503`.
    pub code: Option<String>,
    pub cause: String,
    /// Whether the cause quotes nothing from outside, and so may stand in the chain.
    pub is_own: bool,
    pub remedy: Option<Remedy>,
    /// The upstream's own error.
    pub said: Option<Box<mcp::jsonrpc::RpcError>>,
}

/// What the caller's side can do about a failure.
#[derive(Clone, Copy, Debug)]
pub enum Remedy {
    Reconnect,
    BeSpecific,
}

impl Failure {
    pub fn new(reason: FailureReason, cause: impl Into<String>) -> Self {
        Self { reason, code: None, cause: cause.into(), is_own: false, remedy: None, said: None }
    }

    /// For a cause that is all in the gateway's own words.
    pub fn own(reason: FailureReason, cause: impl Into<String>) -> Self {
        Self { is_own: true, ..Self::new(reason, cause) }
    }

    pub fn screened(self, secrets: &Secrets) -> Self {
        let masked = |said| serde_json::from_str(&secrets.mask_data(&json!(said).to_string())).ok();
        let cause = if self.is_own { self.cause } else { screened(&self.cause, secrets) };
        Self { cause, said: self.said.and_then(masked), ..self }
    }

    pub fn is_cancellation(&self) -> bool {
        self.reason == FailureReason::Cancelled
    }
}

/// Tells the model whether trying again is safe.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = &self.cause;
        match self.reason {
            FailureReason::NotDispatched => write!(f, "The call was not made: {cause}."),
            FailureReason::ToolError | FailureReason::Rejected => {
                write!(f, "The call failed: {cause}{}", if cause.ends_with('?') { "" } else { "." })
            }
            FailureReason::Withheld => {
                write!(f, "The call was made, but its result is withheld: {cause}.")
            }
            _ => write!(f, "The call may or may not have taken effect: {cause}."),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure.remedy {
            Some(Remedy::Reconnect) => Self::Reconnect(failure.cause),
            Some(Remedy::BeSpecific) => Self::Conflict(failure.cause),
            None => Self::Provider(failure.to_string()),
        }
    }
}

/// What may be shown of a cause.
pub(crate) fn screened(cause: &str, secrets: &Secrets) -> String {
    format!("{:.CAUSE_CHARS_MAX$}", secrets.mask(cause))
}

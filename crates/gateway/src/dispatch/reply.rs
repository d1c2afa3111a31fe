//! How a permitted call ended.

use std::fmt;

use filtrera::Output;
use mcp::{Era, ToolResult};
use receipts::FailureReason;

pub enum Reply {
    Upstream {
        result: ToolResult,
        wraps_output: bool,
    },
    /// An upstream's resource, prompt or completion.
    Relayed(String),
    /// A modern result that asks for input, after which the call is to be made again.
    Questions(String),
    /// A component's value.
    Value(Output),
    /// No answer came, or none that can be passed on.
    Failed(Failure),
}

#[derive(Debug)]
pub struct Failure {
    pub reason: FailureReason,
    pub cause: String,
    /// Whether the cause quotes nothing from outside, and so may stand in the chain.
    pub(crate) is_own: bool,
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
    pub(crate) fn new(reason: FailureReason, cause: impl Into<String>) -> Self {
        Self { reason, cause: cause.into(), is_own: false, remedy: None, said: None }
    }

    /// For a cause that is all in the gateway's own words.
    pub(crate) fn own(reason: FailureReason, cause: impl Into<String>) -> Self {
        Self { is_own: true, ..Self::new(reason, cause) }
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
                write!(f, "The call failed: {cause}.")
            }
            _ => write!(f, "The call may or may not have taken effect: {cause}."),
        }
    }
}

impl Reply {
    pub(crate) fn value(json: String) -> Self {
        Self::Value(Output {
            is_object: json.starts_with('{'),
            json,
            error: None,
            holds_query_error: false,
        })
    }

    pub(crate) fn json(&self) -> &str {
        match self {
            Self::Upstream { result, .. } => result.json(),
            Self::Relayed(json) | Self::Questions(json) => json,
            Self::Value(output) => &output.json,
            Self::Failed(_) => "null",
        }
    }

    pub fn is_error(&self) -> bool {
        match self {
            Self::Upstream { result, .. } => result.is_error(),
            Self::Value(output) => output.error.is_some(),
            Self::Relayed(_) | Self::Questions(_) => false,
            Self::Failed(_) => true,
        }
    }

    /// As the result of its request.
    pub fn into_mcp(self, era: Era) -> String {
        let is_error = self.is_error();
        let result = match self {
            Self::Upstream { result, wraps_output } => return result.for_client(era, wraps_output),
            Self::Value(Output { json, is_object: true, .. }) => {
                ToolResult::structured(&json, is_error)
            }
            Self::Value(Output { json, .. }) => {
                ToolResult::structured(&format!(r#"{{"result":{json}}}"#), is_error)
            }
            Self::Relayed(json) => return mcp::answers::relayed(era, &json),
            Self::Questions(json) => return json,
            Self::Failed(failure) => ToolResult::error(&failure.to_string()),
        };
        result.for_client(era, false)
    }
}

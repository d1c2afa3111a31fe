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
    /// A component's value.
    Value(Output),
    /// No answer came, or none that can be passed on.
    Failed(Failure),
}

#[derive(Debug)]
pub struct Failure {
    pub reason: FailureReason,
    pub cause: String,
    pub remedy: Option<Remedy>,
}

/// What the caller's side can do about a failure.
#[derive(Clone, Copy, Debug)]
pub enum Remedy {
    Reconnect,
    BeSpecific,
}

impl Failure {
    pub(crate) fn new(reason: FailureReason, cause: impl Into<String>) -> Self {
        Self { reason, cause: cause.into(), remedy: None }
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
            Self::Value(output) => &output.json,
            Self::Failed(_) => "null",
        }
    }

    pub fn is_error(&self) -> bool {
        match self {
            Self::Upstream { result, .. } => result.is_error(),
            Self::Value(output) => output.error.is_some(),
            Self::Failed(_) => true,
        }
    }

    /// As the result of `tools/call`.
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
            Self::Failed(failure) => ToolResult::error(&failure.to_string()),
        };
        result.for_client(era, false)
    }
}

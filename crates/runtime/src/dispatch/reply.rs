//! How a permitted call ended.

use filtrera::Output;
use mcp::{Era, ToolResult};
use serde::de::IgnoredAny;
use upstreams::Failure;

pub enum Reply {
    /// Of an MCP server.
    Tool { result: ToolResult, wraps_output: bool },
    /// Of a REST API, with the body under `data`.
    Api(ToolResult),
    /// An upstream's resource, prompt or completion.
    Relayed(String),
    /// A modern result that asks for input, after which the call is to be made again.
    Questions(String),
    /// A component's value.
    Value(Output),
    /// No answer came, or none that can be passed on.
    Failed(Failure),
}

impl Reply {
    pub(crate) fn value(json: String) -> Self {
        let is_object = json.starts_with('{');
        Self::Value(Output { json, is_object, error: None, holds_query_error: false })
    }

    pub fn json(&self) -> &str {
        match self {
            Self::Tool { result, .. } | Self::Api(result) => result.json(),
            Self::Relayed(json) | Self::Questions(json) => json,
            Self::Value(output) => &output.json,
            Self::Failed(_) => "null",
        }
    }

    /// The same, with other text. `None` if that is no longer well formed.
    pub(super) fn with_json(self, json: String) -> Option<Self> {
        serde_json::from_str::<IgnoredAny>(&json).ok()?;
        Some(match self {
            Self::Tool { wraps_output, .. } => {
                Self::Tool { result: ToolResult::parse(&json).ok()?, wraps_output }
            }
            Self::Api(_) => Self::Api(ToolResult::parse(&json).ok()?),
            Self::Relayed(_) => Self::Relayed(json),
            Self::Questions(_) => Self::Questions(json),
            Self::Value(output) => Self::Value(Output { json, ..output }),
            Self::Failed(_) => self,
        })
    }

    pub fn is_error(&self) -> bool {
        match self {
            Self::Tool { result, .. } | Self::Api(result) => result.is_error(),
            Self::Value(output) => output.error.is_some(),
            Self::Relayed(_) | Self::Questions(_) => false,
            Self::Failed(_) => true,
        }
    }

    /// As the result of its request.
    pub fn into_mcp(self, era: Era) -> String {
        let is_error = self.is_error();
        let result = match self {
            Self::Tool { result, wraps_output } => return result.for_client(era, wraps_output),
            Self::Api(result) => result,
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

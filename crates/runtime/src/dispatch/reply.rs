//! How a permitted call ended.

use catalog::Tool;
use filtrera::Output;
use mcp::{Era, Excerpt, Members, ToolResult};
use receipts::{FailureReason, Outcome};
use serde_json::Value;
use upstreams::Failure;

const CODE_BYTES_MAX: usize = 40;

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
        Self::Value(Output {
            json,
            is_object,
            error: None,
            holds_query_error: false,
            is_literal_error: false,
        })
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
        let valid = Excerpt::parse(json)?;
        Some(match self {
            Self::Tool { wraps_output, .. } => {
                Self::Tool { result: ToolResult::parse(&valid).ok()?, wraps_output }
            }
            Self::Api(_) => Self::Api(ToolResult::parse(&valid).ok()?),
            Self::Relayed(_) => Self::Relayed(valid.get().into()),
            Self::Questions(_) => Self::Questions(valid.get().into()),
            Self::Value(output) => Self::Value(Output { json: valid.get().into(), ..output }),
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

    pub(super) fn outcome(&self) -> Outcome {
        match self {
            Self::Failed(failure) => failure.reason.outcome(),
            _ if self.is_error() => Outcome::Failed,
            _ => Outcome::Ok,
        }
    }

    /// What a model reads of it.
    pub fn text(&self) -> String {
        match self {
            Self::Tool { result, .. } | Self::Api(result) => result.text(),
            Self::Failed(failure) => failure.cause.clone(),
            Self::Relayed(_) | Self::Questions(_) | Self::Value(_) => self.json().into(),
        }
    }

    /// Of a reply that is an error: what it says, for a person to read.
    pub(crate) fn complaint(&self) -> String {
        let text = self.text();
        let members = Members::of(&text).unwrap_or_default();
        let said = match self {
            Self::Api(_) => members.raw("data").map(|data| data.get().into()),
            Self::Value(Output { error: Some(code), .. }) => {
                let message = members
                    .get::<Members>("error")
                    .and_then(|error| error.get::<String>("message"));
                message.map(|message| format!("{code}: {message}"))
            }
            _ => None,
        };
        said.unwrap_or_else(|| text.clone())
    }

    /// Of a reply that is an error: its kind, in a form that can hold nobody's data. The chain
    /// cannot be erased, and all its readers see this.
    pub(super) fn code(&self) -> Option<String> {
        match self {
            Self::Api(result) => {
                Some(format!("http_{}", Members::of(&result.text())?.get::<u16>("status")?))
            }
            Self::Value(Output { error: Some(code), is_literal_error: true, .. })
                if code.len() <= CODE_BYTES_MAX =>
            {
                Some(code.clone())
            }
            Self::Value(_) => Some("component".into()),
            Self::Failed(failure) => failure.code.clone(),
            Self::Tool { .. } | Self::Relayed(_) | Self::Questions(_) => None,
        }
    }

    /// With `json` in place of what a component would see of it. `None` if `tool` promises
    /// something else.
    pub(super) fn replaced_by(&self, json: &str, tool: &Tool) -> Option<Self> {
        let (text, is_error) = (serde_json::from_str::<String>(json).ok(), self.is_error());
        let whole = match self {
            Self::Relayed(_) | Self::Questions(_) => {
                return json.starts_with('{').then(|| Self::Relayed(json.into()));
            }
            _ if is_error => {
                return Some(Self::Failed(Failure::new(
                    FailureReason::ToolError,
                    text.unwrap_or(json.into()),
                )));
            }
            Self::Api(result) => {
                let structure = Members::of(result.json())?.raw("structuredContent")?;
                Members::of(structure.get())?.edited(&[("data", Some(json))])
            }
            Self::Value(_) if !json.starts_with('{') => format!(r#"{{"result":{json}}}"#),
            _ => json.into(),
        };
        let schema = tool.entry().get_mut("outputSchema").map(Value::take);
        if schema.as_ref().is_some_and(|schema| !mcp::tool::fits(&whole, schema)) {
            return None;
        }
        let wraps_output = tool.listing.wraps_output();
        Some(match (self, text) {
            (Self::Value(_), _) => Self::value(json.into()),
            (Self::Api(_), _) => Self::Api(ToolResult::structured(&whole, false)),
            (_, Some(text)) if schema.is_none() => {
                Self::Tool { result: ToolResult::plain(&text), wraps_output }
            }
            _ => Self::Tool { result: ToolResult::structured(&whole, false), wraps_output },
        })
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

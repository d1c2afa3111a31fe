//! Conditions that want an operator's attention. They are worked out when asked for, never stored.

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Information,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Signal {
    /// Its place in the registry, under `signals/`.
    pub key: String,
    pub severity: Severity,
    pub code: String,
    /// With `{placeholders}` for the properties.
    pub message_template: String,
    pub properties: Map<String, Value>,
    pub message: String,
}

impl Signal {
    pub fn new<const N: usize>(
        subject: &str,
        (severity, code): (Severity, &str),
        template: &str,
        properties: [(&str, Value); N],
    ) -> Self {
        let properties = Map::from_iter(properties.map(|(name, value)| (name.to_owned(), value)));
        let mut pieces = template.split(['{', '}']);
        let mut message = String::new();
        while let Some(text) = pieces.next() {
            message += text;
            message.extend(pieces.next().and_then(|name| properties.get(name)).map(spoken));
        }
        let (key, code) = (format!("signals/{subject}"), code.into());
        Self { key, severity, code, message_template: template.into(), properties, message }
    }
}

fn spoken(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(spoken)).join(", "),
        other => other.to_string(),
    }
}

/// How a connection is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Starting,
    Ready,
    Down,
}

/// What came of trying a connection, or of using it.
#[derive(Clone, Debug, Default, PartialEq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", content = "cause", rename_all = "snake_case")]
pub enum Finding {
    #[display("it answers")]
    Works,
    #[display("its credential is refused: {_0}")]
    Refused(String),
    #[display("it does not work: {_0}")]
    Fails(String),
    #[default]
    #[display("it has not been tried; its first call will do that")]
    Untried,
}

impl Finding {
    pub fn is_bad(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Fails(_))
    }
}

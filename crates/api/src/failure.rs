//! What an operation answers with when it is not carried out.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize, JsonSchema)]
pub struct ErrorAnswer {
    pub error: ErrorCause,
}

#[derive(Serialize, JsonSchema)]
pub struct ErrorCause {
    /// Such as `NOT_FOUND`.
    pub code: &'static str,
    pub message: String,
    /// The diagnostics of a `COMPILE_ERROR`, or the `retryAfter` of `LIMITED`. Otherwise null.
    pub details: Value,
}

/// As `/connect` refuses, and as any route refuses a Host or an Origin.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefusalAnswer {
    /// Always false.
    pub ok: bool,
    pub error: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reconnect_required: bool,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
}

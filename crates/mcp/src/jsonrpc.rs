//! JSON-RPC 2.0 envelopes.

use std::fmt::Display;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Members;

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;
pub const UNKNOWN_RESOURCE: i64 = -32002;
pub const HEADER_MISMATCH: i64 = -32020;
pub const MISSING_CAPABILITY: i64 = -32021;
pub const UNSUPPORTED_VERSION: i64 = -32022;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message} ({code})")]
pub struct RpcError {
    pub code: i64,
    #[serde(default)]
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<Value>>,
}

impl RpcError {
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub fn invalid_params() -> Self {
        Self::new(INVALID_PARAMS, "Invalid params")
    }

    pub fn method_not_found() -> Self {
        Self::new(METHOD_NOT_FOUND, "Method not found")
    }

    fn not_json() -> Self {
        Self::new(PARSE_ERROR, "Parse error")
    }

    fn invalid_request() -> Self {
        Self::new(INVALID_REQUEST, "Invalid Request")
    }
}

/// Ids stay raw, so that they are echoed with their type and every digit.
#[derive(Debug)]
pub enum Message<'a> {
    Request { id: &'a RawValue, method: String, params: Option<&'a RawValue> },
    Notification { method: String, params: Option<&'a RawValue> },
    Response { id: Option<&'a RawValue>, outcome: Result<&'a RawValue, RpcError> },
}

impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, RpcError> {
        Self::of(str::from_utf8(bytes).map_err(|_| RpcError::not_json())?)
    }

    pub(crate) fn of(text: &'a str) -> Result<Self, RpcError> {
        match Members::of(text) {
            Some(members) => Self::from_members(&members).ok_or_else(RpcError::invalid_request),
            None => require_json(text).and(Err(RpcError::invalid_request())),
        }
    }

    fn from_members(members: &Members<'a>) -> Option<Self> {
        if members.text("jsonrpc")? != "2.0" {
            return None;
        }
        let params = members.present("params");
        if members.raw("method").is_none() {
            let outcome = match members.present("error") {
                Some(_) => Err(members.get("error")?),
                None => Ok(members.raw("result")?),
            };
            return Some(Self::Response { id: members.present("id"), outcome });
        }
        let method = members.get("method")?;
        match members.raw("id") {
            None => Some(Self::Notification { method, params }),
            Some(id) => is_id(id.get()).then_some(Self::Request { id, method, params }),
        }
    }
}

pub fn require_json(text: &str) -> Result<(), RpcError> {
    serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(|_| RpcError::not_json())
}

/// It is repeated in the answer, and kept while the call is under way.
fn is_id(json: &str) -> bool {
    const BYTES_MAX: usize = 1024;
    let is_integer = || json.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
    json.len() <= BYTES_MAX && (json.starts_with('"') || is_integer())
}

pub fn request(id: impl Display, method: &str, params: &str) -> String {
    before_params(id, method) + params + "}"
}

pub(crate) fn before_params(id: impl Display, method: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":"#)
}

pub fn notification(method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#)
}

pub fn success(id: &RawValue, result: &str) -> String {
    [r#"{"jsonrpc":"2.0","id":"#, id.get(), r#","result":"#, result, "}"].concat()
}

pub fn response(id: &RawValue, answer: &Result<String, RpcError>) -> String {
    answer.as_ref().map_or_else(|error| failure(Some(id), error), |result| success(id, result))
}

/// JSON-RPC asks for a null id where the request's could not be read.
pub fn failure(id: Option<&RawValue>, error: &RpcError) -> String {
    let (id, error) = (id.map_or("null", RawValue::get), serde_json::json!(error));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

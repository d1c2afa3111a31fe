//! The HTTP headers in which a modern request repeats parts of its body.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::jsonrpc::{HEADER_MISMATCH, RpcError};

pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const METHOD: HeaderName = HeaderName::from_static("mcp-method");
pub const NAME: HeaderName = HeaderName::from_static("mcp-name");
pub const TRACE: HeaderName = HeaderName::from_static("traceparent");
pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
/// Ours. It tells one run of the bridge from another, also where there are no sessions.
pub const BRIDGE: HeaderName = HeaderName::from_static("x-counterfoil-bridge");

const ANNOTATION: &str = "x-mcp-header";

/// What every POST carries.
pub fn for_post() -> HeaderMap {
    HeaderMap::from_iter([
        (CONTENT_TYPE, HeaderValue::from_static("application/json")),
        (ACCEPT, HeaderValue::from_static("application/json, text/event-stream")),
    ])
}

/// The member of `params` that `Mcp-Name` repeats for `method`.
pub fn named_by(method: &str) -> Option<&'static str> {
    match method {
        "tools/call" | "prompts/get" => Some("name"),
        "resources/read" => Some("uri"),
        _ => None,
    }
}

pub fn encode(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
        && text.trim() == text
        && wrapped(text).is_none();
    let encoded = || format!("=?base64?{}?=", BASE64_STANDARD.encode(text));
    let value = if is_plain { text.to_owned() } else { encoded() };
    value.try_into().expect("visible ASCII is a valid header value")
}

fn wrapped(text: &str) -> Option<&str> {
    text.strip_prefix("=?base64?")?.strip_suffix("?=")
}

/// `None` if the header is absent, repeated or malformed.
fn decode(headers: &HeaderMap, name: &HeaderName) -> Option<String> {
    let mut values = headers.get_all(name).iter();
    let text = values.next().filter(|_| values.next().is_none())?.to_str().ok()?;
    match wrapped(text) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

pub(crate) fn expect(headers: &HeaderMap, name: &HeaderName, body: &str) -> Result<(), RpcError> {
    if decode(headers, name).as_deref() == Some(body) { Ok(()) } else { Err(mismatch(name)) }
}

fn mismatch(name: &HeaderName) -> RpcError {
    RpcError::new(HEADER_MISMATCH, format!("The {name} header is missing or differs from the body"))
}

/// The arguments of one tool that its schema wants repeated as `Mcp-Param-*` headers.
#[derive(Clone, Debug, Default)]
pub struct Mirrored(Vec<(HeaderName, Vec<String>)>);

impl Mirrored {
    pub fn of(input_schema: &Value) -> Result<Self, String> {
        let mut mirrored = Self::default();
        mirrored.collect(input_schema, &mut Vec::new())?;
        let mut annotations = 0;
        crate::tool::each_schema(&mut input_schema.clone(), &mut |schema| {
            annotations += usize::from(schema.contains_key(ANNOTATION));
        });
        if annotations != mirrored.0.len() {
            return Err(format!("`{ANNOTATION}` stands where `properties` alone does not lead"));
        }
        Ok(mirrored)
    }

    /// For such an argument a null means that there is no header.
    pub(crate) fn admit_null(input_schema: &mut Value) {
        crate::tool::each_schema(input_schema, &mut |schema| {
            if schema.contains_key(ANNOTATION)
                && let Some(kind) = schema.get_mut("type")
            {
                *kind = Value::from([kind.take(), "null".into()]);
            }
        });
    }

    fn collect(&mut self, schema: &Value, path: &mut Vec<String>) -> Result<(), String> {
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            path.push(key.clone());
            if let Some(annotation) = property.get(ANNOTATION) {
                let is_scalar = ["string", "integer", "boolean"].map(Value::from);
                let name = (annotation.as_str().filter(|name| !name.is_empty()))
                    .and_then(|name| HeaderName::try_from(format!("mcp-param-{name}")).ok())
                    .filter(|name| self.0.iter().all(|(taken, _)| taken != name))
                    .filter(|_| is_scalar.contains(&property["type"]));
                let fault = || {
                    format!(
                        "`{ANNOTATION}` of `{key}` must be a unique header name, on a string, \
                         integer or boolean"
                    )
                };
                self.0.push((name.ok_or_else(fault)?, path.clone()));
            }
            self.collect(property, path)?;
            path.pop();
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn headers(&self, arguments: &Value) -> HeaderMap {
        let present = self.values(arguments).filter_map(|(name, value)| Some((name, text(value)?)));
        present.map(|(name, text)| (name.clone(), encode(&text))).collect()
    }

    pub fn check(&self, arguments: &Value, headers: &HeaderMap) -> Result<(), RpcError> {
        let agrees = |name, value: &Value| match (decode(headers, name), value.as_f64()) {
            (Some(sent), Some(number)) => sent.parse() == Ok(number),
            (None, _) if headers.contains_key(name) => false,
            (sent, _) => sent == text(value),
        };
        match self.values(arguments).find(|(name, value)| !agrees(name, value)) {
            Some((name, _)) => Err(mismatch(name)),
            None => Ok(()),
        }
    }

    fn values<'a>(
        &'a self,
        arguments: &'a Value,
    ) -> impl Iterator<Item = (&'a HeaderName, &'a Value)> {
        let follow = move |path: &[String]| path.iter().fold(arguments, |value, key| &value[key]);
        self.0.iter().map(move |(name, path)| (name, follow(path)))
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

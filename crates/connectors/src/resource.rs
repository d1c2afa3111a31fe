//! `read-provider-resource`: a GET of a path that the caller names, and the rules for one.

use http::{HeaderMap, HeaderName, HeaderValue};
use mcp::tool::Definition;
use mcp::{Arguments, Members};
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::operation::{Location, Operation, Outgoing, Parameter};
use crate::{RESERVED, members};

pub const TOOL: &str = "read-provider-resource";

pub const HEADERS: &str = "headers";
const PATH_CHARS_MAX: usize = 4096;
const QUERY_KEYS_MAX: usize = 100;
const QUERY_ITEMS_MAX: usize = 100;
const QUERY_TEXT_CHARS_MAX: usize = 8192;
const DECODINGS_MAX: usize = 10;

const FORBIDDEN_HEADERS: [&str; 20] = [
    "accept-encoding",
    "authorization",
    "connection",
    "content-length",
    "cookie",
    "expect",
    "forwarded",
    "host",
    "keep-alive",
    "sudo",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-url",
    "x-real-ip",
    "x-rewrite-url",
];
const FORBIDDEN_HEADER_PREFIXES: [&str; 3] = ["nango-", "proxy-", "x-forwarded-"];
/// Query keys with which a framework turns a GET into something else.
const METHOD_OVERRIDES: [&str; 5] =
    ["_method", "$httpmethod", "$httpheaders", "x-http-method-override", "x-method-override"];

pub(crate) fn definition(label: &str, safe_paths: &[String]) -> Definition {
    let mut description = format!(
        "Read from the {label} API with a GET request. Give a path relative to the API's base \
         URL, and any query parameters apart."
    );
    if !safe_paths.is_empty() {
        description += &format!(" The paths are: {}", safe_paths.join(", "));
    }
    let properties = json!({
        "path": { "type": "string", "maxLength": PATH_CHARS_MAX, "description": "Begins with /" },
        "query": {
            "type": "object",
            "maxProperties": QUERY_KEYS_MAX,
            "description": "Each value is a string, number or boolean, or a list of those",
        },
    });
    let schema = json!({
        "type": "object",
        "properties": properties,
        "required": ["path"],
        "additionalProperties": false,
    });
    let tool = json!({ "name": TOOL, "description": description, "inputSchema": schema });
    Operation::Resource.define(tool, true).expect("it has a name")
}

/// With `headers`, which are not listed, as only a program that names the connection may send them.
pub fn with_headers(listed: &Definition) -> Definition {
    let mut whole = listed.json().clone();
    whole["inputSchema"]["properties"][HEADERS] =
        json!({ "type": "object", "additionalProperties": { "type": "string" } });
    serde_json::from_value(whole).expect("it was a definition before")
}

pub(crate) fn request(arguments: &Arguments) -> Result<Outgoing, String> {
    let path = arguments.tree["path"].as_str().unwrap_or_default();
    check_path(path)?;
    const AS_WRITTEN: &percent_encoding::AsciiSet =
        &RESERVED.remove(b'/').remove(b'%').remove(b':').remove(b'@').remove(b',').remove(b'=');
    let mut request = Outgoing::get(&utf8_percent_encode(path, AS_WRITTEN).to_string());

    let is_scalar = |value: &Value| match value {
        Value::String(text) => text.chars().count() <= QUERY_TEXT_CHARS_MAX,
        other => other.is_number() || other.is_boolean(),
    };
    let query = Members::of(arguments.text).and_then(|all| all.get::<Members>("query"));
    for (key, raw) in query.unwrap_or_default().iter() {
        let is_supported = match &arguments.tree["query"][key] {
            Value::Array(items) => items.len() <= QUERY_ITEMS_MAX && items.iter().all(is_scalar),
            other => is_scalar(other),
        };
        if !is_supported || METHOD_OVERRIDES.contains(&&*key.to_ascii_lowercase()) {
            return Err(format!("query '{key:.128}' has an unsupported value"));
        }
        request.query.extend(Parameter::new(key, Location::Query).pairs(raw));
    }
    request.headers.extend(headers(&arguments.tree[HEADERS])?);
    Ok(request)
}

/// Whatever decodes the path, and however often, it stays below the provider's base URL.
pub(crate) fn check_path(path: &str) -> Result<(), String> {
    let is_safe = |path: &str| {
        let lower = path.to_ascii_lowercase();
        // A servlet container drops what follows `;` in a segment.
        let is_dots = |segment: &str| matches!(segment.split(';').next(), Some("." | ".."));
        path.starts_with('/')
            && !path.contains(|c: char| c.is_control() || "\\#?".contains(c))
            && !["//", "${", "%2f", "%5c"].iter().any(|part| lower.contains(part))
            && !["/http:", "/https:"].iter().any(|prefix| lower.starts_with(prefix))
            && !path.split('/').any(is_dots)
    };
    let mut path = path.to_owned();
    for _ in 0..=DECODINGS_MAX {
        let decoded = percent_decode_str(&path).decode_utf8_lossy().into_owned();
        match (is_safe(&path), decoded == path) {
            (true, true) => return Ok(()),
            (true, false) => path = decoded,
            (false, _) => break,
        }
    }
    Err("path must be a safe provider-relative absolute path".into())
}

pub(crate) fn is_forbidden_header(name: &str) -> bool {
    // Some servers read `_` as `-`.
    let name = name.to_ascii_lowercase().replace('_', "-");
    FORBIDDEN_HEADERS.contains(&&*name)
        || FORBIDDEN_HEADER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn headers(asked: &Value) -> Result<HeaderMap, String> {
    let header = |(name, value): (&String, &Value)| {
        let value = value.as_str().and_then(|value| HeaderValue::try_from(value).ok());
        let allowed =
            HeaderName::try_from(name).ok().zip(value).filter(|_| !is_forbidden_header(name));
        allowed.ok_or_else(|| format!("header '{name:.128}' is not allowed"))
    };
    members(asked).map(header).collect()
}

//! An operation as data, and the request that it makes of a call's arguments.

mod body;
mod style;
mod xml;

pub use body::{Body, Encoding, file_schema};
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use mcp::tool::Definition;
use mcp::{Arguments, Members};
use outbound::Credential;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use style::{Location, Parameter, Style};
pub use xml::{Node, Slot, XmlLayout};

use crate::resource;

/// It travels in its tool's definition, under `execution`, so a review pins what the tool does
/// along with what it says. Clients are never shown that member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Fixed(Box<Fixed>),
    /// A GET of whatever path the caller names.
    Resource,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fixed {
    pub method: String,
    /// How many segments of the base URL it leaves off.
    #[serde(skip_serializing_if = "is_zero")]
    pub up: usize,
    /// With `{name}` for each path parameter.
    pub path: String,
    pub parameters: Vec<Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept: Option<String>,
    /// Whether the filled path is held to the rules for a path that a caller names.
    pub is_strict: bool,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// A request whose path is still relative to the provider's base URL. Path and query are encoded.
#[derive(Clone, Debug, Default)]
pub struct Outgoing {
    pub method: Method,
    /// As in [`Fixed`].
    pub up: usize,
    pub path: String,
    pub query: Vec<String>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Outgoing {
    pub fn get(path: &str) -> Self {
        let (path, query) = path.split_once('?').map_or((path, None), |(p, q)| (p, Some(q.into())));
        Self { path: path.into(), query: query.into_iter().collect(), ..Self::default() }
    }

    /// A request must not bring its own value for what carries the credential.
    pub fn check_against(&self, credentials: &[Credential]) -> Result<(), String> {
        let has_key = |name: &str| {
            let mut keys = self.query.iter().flat_map(|pair| pair.split('=').next());
            keys.any(|key| percent_decode_str(key).decode_utf8_lossy().eq_ignore_ascii_case(name))
        };
        credentials.iter().try_for_each(|credential| match credential {
            Credential::Header { name, is_secret: true, .. } if self.headers.contains_key(name) => {
                Err(format!("header '{name}' is not allowed"))
            }
            Credential::Query { name, .. } if has_key(name) => {
                Err(format!("query '{name}' has an unsupported value"))
            }
            _ => Ok(()),
        })
    }
}

impl Operation {
    pub fn of(definition: &Definition) -> Result<Self, String> {
        Self::deserialize(&definition.json()["execution"]).map_err(|error| error.to_string())
    }

    /// Its request, if `definition` is of a GET that needs no arguments.
    pub fn plain_read(definition: &Definition) -> Option<Outgoing> {
        let Self::Fixed(fixed) = Self::of(definition).ok()? else { return None };
        let required = definition.json()["inputSchema"]["required"].as_array();
        let is_plain = fixed.method == "GET"
            && !fixed.path.contains('{')
            && required.is_none_or(Vec::is_empty);
        (is_plain && definition.says_read_only())
            .then(|| Outgoing { up: fixed.up, ..Outgoing::get(&fixed.path) })
    }

    pub(crate) fn define(&self, mut tool: Value, is_read: bool) -> Result<Definition, String> {
        tool["annotations"] = json!({ "readOnlyHint": is_read });
        tool["execution"] = json!(self);
        serde_json::from_value(tool).map_err(|error| error.to_string())
    }

    /// A fault names an argument but no value, so it is safe to record.
    pub fn request(&self, arguments: &Arguments) -> Result<Outgoing, String> {
        match self {
            Self::Fixed(fixed) => fixed.request(&Members::of(arguments.text).unwrap_or_default()),
            Self::Resource => resource::request(arguments),
        }
    }
}

impl Fixed {
    fn request(&self, arguments: &Members) -> Result<Outgoing, String> {
        let mut request = Outgoing { up: self.up, ..Outgoing::get(&self.path) };
        request.method = self.method.parse().map_err(|_| "its method is malformed")?;
        let mut cookies = Vec::new();
        for parameter in &self.parameters {
            let Parameter { name, argument, location, .. } = parameter;
            let given = arguments.raw(argument).filter(|value| value.get() != "null");
            match (location, given) {
                (Location::Path, None) => return Err(format!("`{argument}` is required")),
                (_, None) => {}
                (Location::Path, Some(value)) => {
                    let filling = parameter.in_path(value)?;
                    request.path = request.path.replace(&format!("{{{name}}}"), &filling);
                }
                (Location::Query, Some(value)) => request.query.extend(parameter.pairs(value)),
                (Location::Cookie, Some(value)) => cookies.extend(parameter.pairs(value)),
                (Location::Header, Some(value)) => {
                    let header = HeaderName::try_from(name).ok();
                    let header = header.zip(HeaderValue::try_from(parameter.in_header(value)).ok());
                    let fault = || format!("`{argument}` cannot hold a control character");
                    request.headers.extend([header.ok_or_else(fault)?]);
                }
            }
        }
        if self.is_strict {
            resource::check_path(&request.path)?;
        } else if request.path.split('/').any(|segment| matches!(segment, "." | "..")) {
            return Err("the path cannot have `.` or `..` as a segment".into());
        }

        let is_parameter = |name: &str| self.parameters.iter().any(|known| known.argument == name);
        let body = self.body.as_ref().map(|body| body.encode(arguments, &is_parameter));
        let (content_type, body) = body.transpose()?.flatten().unzip();
        request.body = body.unwrap_or_default().into();
        let cookies = (!cookies.is_empty()).then(|| cookies.join("; "));
        let headers =
            [(CONTENT_TYPE, content_type), (ACCEPT, self.accept.clone()), (COOKIE, cookies)];
        let present =
            |(name, value): (_, Option<String>)| Some((name, HeaderValue::try_from(value?).ok()?));
        request.headers.extend(headers.into_iter().filter_map(present));
        Ok(request)
    }
}

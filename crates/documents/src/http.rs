//! What an HTTP ingress answers to, and where its arguments come from.

use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];
/// They hold the caller's own credentials for the gateway.
const TOKEN_HEADERS: [&str; 2] = ["authorization", "x-receipt-connect-token"];

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    pub route: String,
    pub http_method: String,
    /// From parameter to header name.
    pub headers: IndexMap<String, String>,
    /// From parameter to query key.
    pub query_params: IndexMap<String, String>,
    pub body: Body,
    pub is_public: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Body {
    pub mode: BodyMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BodyMode {
    #[default]
    Structured,
    Raw,
}

/// Ordered so that a literal comes before a parameter, which it beats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment<'a> {
    Literal(&'a str),
    Parameter(&'a str),
}

impl Endpoint {
    pub fn segments(&self) -> impl Iterator<Item = Segment<'_>> {
        self.route.trim_matches('/').split('/').map(|segment| {
            let name = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            name.map_or(Segment::Literal(segment), Segment::Parameter)
        })
    }

    /// The parameters that the route, the headers and the query give values to.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let in_route = self.segments().filter_map(|segment| match segment {
            Segment::Parameter(name) => Some(name),
            Segment::Literal(_) => None,
        });
        in_route.chain(self.headers.keys().chain(self.query_params.keys()).map(String::as_str))
    }

    /// The route without the names of its parameters.
    pub fn shape(&self) -> Vec<Segment<'_>> {
        self.segments()
            .map(|s| if let Segment::Literal(_) = s { s } else { Segment::Parameter("") })
            .collect()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if !METHODS.contains(&&*self.http_method) {
            return Err(format!("`httpMethod` is one of: {}", METHODS.join(", ")));
        }
        let mut names = HashSet::new();
        let is_sound = |segment| match segment {
            Segment::Literal(text) => {
                authority::check_segment(text).is_ok() && !text.contains(['{', '}'])
            }
            Segment::Parameter(name) => {
                !name.is_empty() && !name.contains(['{', '}']) && names.insert(name)
            }
        };
        if !self.segments().all(is_sound) {
            let fault =
                "a `route` is made of words and distinct `{parameters}`, as in `orders/{id}`";
            return Err(fault.into());
        }
        for name in self.headers.values().map(|name| name.to_ascii_lowercase()) {
            http::HeaderName::try_from(&name)
                .map_err(|_| format!("`{name}` is not a header name"))?;
            if name == "cookie" || !self.is_public && TOKEN_HEADERS.contains(&&*name) {
                return Err(format!(
                    "`{name}` holds the caller's credentials, which a component cannot be given"
                ));
            }
        }
        Ok(())
    }
}

//! From an OpenAPI or Swagger document to tools.
//!
//! Reads nothing itself. Whoever has the document decides which of its neighbours may be read.

mod arguments;
mod layout;
mod neighbours;
mod schema;
mod servers;
mod swagger;

use std::collections::{BTreeMap, HashSet};

use bytesize::ByteSize;
use http::StatusCode;
use mcp::tool::Definition;
use outbound::{Endpoint, Request};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use self::servers::{Detour, servers_of};
use crate::{Auth, items, members};

pub const DOCUMENT_MAX: ByteSize = ByteSize::mib(64);
const METHODS: [&str; 7] = ["get", "put", "post", "delete", "patch", "head", "options"];
const REFERENCE_CHAIN_MAX: usize = 16;

#[derive(Default)]
pub struct Import {
    pub definitions: Vec<Definition>,
    /// Each operation that is no tool, with the reason.
    pub skipped: BTreeMap<String, String>,
    /// As the document has it, so perhaps relative to where the document was found.
    pub server: Option<String>,
    /// How it wants a key to be sent.
    pub auth: Auth,
}

#[derive(serde::Serialize)]
pub struct Document(Value);

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("fetching the document gave {0}")]
    Refused(StatusCode),
    #[error("{0}")]
    Failed(String),
}

/// A document, or a neighbour of one, at the origin of `endpoint`.
pub async fn fetch(endpoint: &Endpoint, url: &Url) -> Result<String, FetchError> {
    let fetch = async {
        let response =
            endpoint.send(Request { path: Some(url.to_string()), ..Request::default() }).await?;
        Ok((response.status(), response.into_body().whole(DOCUMENT_MAX).await?))
    };
    let cause = match fetch.await {
        Ok((status, body)) if status.is_success() => match String::from_utf8(body.into()) {
            Ok(text) => return Ok(text),
            Err(_) => "the document is not UTF-8".into(),
        },
        Ok((status, _)) => return Err(FetchError::Refused(status)),
        Err(outbound::Error::TooLarge(limit)) => format!("the document is larger than {limit}"),
        Err(error) => error.to_string(),
    };
    Err(FetchError::Failed(cause))
}

fn parse(text: &str) -> Result<Value, String> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"));
    }
    // The default budget is for configuration files. Aliases stay bounded by their own limits.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_events: text.len() * 2 + 1000,
            max_nodes: text.len() + 1000,
            max_total_scalar_bytes: DOCUMENT_MAX.0 as usize,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|e| format!("it is not YAML: {e}"))
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, String> {
        let document = Self(parse(text)?);
        match document.is_of("swagger", '2') || document.is_of("openapi", '3') {
            true => Ok(document),
            false => {
                Err("it is neither Swagger 2.0 nor OpenAPI 3: it names no such version".into())
            }
        }
    }

    fn is_of(&self, format: &str, major: char) -> bool {
        self.0[format].to_string().trim_matches('"').starts_with(major)
    }

    /// `base_url` is where its requests will go, if that is known and not left to the document.
    pub fn import(self, base_url: Option<&Url>) -> Import {
        let document = if self.is_of("swagger", '2') { swagger::upgrade(self) } else { self };
        let server = servers_of(&document.0).next().or_else(|| {
            document
                .operations()
                .find_map(|(_, _, item, one)| servers_of(one).chain(servers_of(item)).next())
        });
        let mut import = Import { auth: document.auth(), server, ..Import::default() };
        let mut names = HashSet::new();
        for (path, method, item, operation) in document.operations() {
            let is_free = |name: &&str| !name.trim().is_empty() && !names.contains(*name);
            let id = operation["operationId"].as_str().filter(is_free).map(String::from);
            let name = id.unwrap_or_else(|| name_for(method, path, &names));
            names.insert(name.clone());
            let holder = if servers_of(operation).next().is_some() { operation } else { item };
            let main = import.server.as_deref().unwrap_or_default();
            let detour = match servers_of(holder).next() {
                Some(first) if first != main => {
                    servers_of(holder).find_map(|own| Detour::to(&own, main, base_url)).ok_or_else(
                        || format!("it is served at {first:.200}, so it needs that `base_url`"),
                    )
                }
                _ => Ok(Detour::default()),
            };
            match detour
                .and_then(|detour| document.tool(&name, method, (detour, path), item, operation))
            {
                Ok(definition) => import.definitions.push(definition),
                Err(reason) => drop(import.skipped.insert(name, reason)),
            }
        }
        for (path, item) in members(&document.0["paths"]) {
            let parts =
                [item].into_iter().chain(METHODS.iter().filter_map(|method| item.get(method)));
            import.skipped.extend(
                parts.filter_map(|part| Some((path.clone(), document.resolve(part).err()?))),
            );
        }
        import
    }
}

fn name_for(method: &str, path: &str, taken: &HashSet<String>) -> String {
    let words = path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = format!("{:.100}", Vec::from_iter([method].into_iter().chain(words)).join("_"));
    if taken.contains(&name) { format!("{name}_{}", taken.len()) } else { name }
}

impl Document {
    /// Path, method, path item and operation.
    fn operations(&self) -> impl Iterator<Item = (&str, &str, &Value, &Value)> {
        let paths = members(&self.0["paths"]).filter(|(path, _)| path.starts_with('/'));
        paths.flat_map(move |(path, item)| {
            let item = self.resolve(item).unwrap_or(&Value::Null);
            let operations = members(item).filter(|(method, _)| METHODS.contains(&method.as_str()));
            operations.filter_map(move |(method, one)| {
                Some((&**path, &**method, item, self.resolve(one).ok()?))
            })
        })
    }

    fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..REFERENCE_CHAIN_MAX {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            let pointer = reference.strip_prefix('#').ok_or_else(|| {
                format!("it refers to `{reference:.200}`, outside the document; bundle that in")
            })?;
            if let Some(fault) = self.fault_at(pointer) {
                return Err(fault.into());
            }
            let target = self.0.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
            value = target
                .ok_or_else(|| format!("it refers to `{reference:.200}`, which is missing"))?;
        }
        Err("its references go round in a circle".into())
    }

    fn schemes(&self) -> impl Iterator<Item = &Value> {
        members(&self.0["components"]["securitySchemes"]).flat_map(|(_, one)| self.resolve(one))
    }

    fn auth(&self) -> Auth {
        let auth = |scheme: &Value| {
            let (name, prefix) = (scheme["name"].as_str().map(String::from), String::new());
            let http = scheme["scheme"].as_str().unwrap_or_default().to_ascii_lowercase();
            match (scheme["type"].as_str()?, scheme["in"].as_str().unwrap_or(&http)) {
                ("apiKey", "header") => Some(Auth::ApiKey { header: name, query: None, prefix }),
                ("apiKey", "query") => Some(Auth::ApiKey { header: None, query: name, prefix }),
                ("apiKey", "cookie") => {
                    let (header, prefix) = (Some("cookie".into()), format!("{}=", name?));
                    Some(Auth::ApiKey { header, query: None, prefix })
                }
                ("basic", _) | ("http", "basic") => Some(Auth::Basic),
                _ => Some(Auth::ApiKey { header: None, query: None, prefix }),
            }
        };
        // OAuth has settings of its own, so a key is for another scheme wherever there is one.
        let is_oauth =
            |scheme: &&Value| matches!(scheme["type"].as_str(), Some("oauth2" | "openIdConnect"));
        let (oauth, others): (Vec<_>, Vec<_>) = self.schemes().partition(is_oauth);
        others.into_iter().chain(oauth).find_map(auth).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_goes_by_the_scheme_that_takes_one() {
        for (place, header, prefix) in [("header", "api_key", ""), ("cookie", "cookie", "api_key=")]
        {
            let key = json!({ "type": "apiKey", "in": place, "name": "api_key" });
            let schemes = json!({ "first": { "type": "oauth2" }, "second": key });
            let document = Document(json!({ "components": { "securitySchemes": schemes } }));
            let (header, prefix) = (Some(header.into()), prefix.into());
            assert_eq!(document.auth(), Auth::ApiKey { header, query: None, prefix });
        }
    }
}

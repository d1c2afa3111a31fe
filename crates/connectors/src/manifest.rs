//! A connector: a provider's origin, way of signing in and reviewed tools, as a data file.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use flow::Labelling;
use mcp::tool::{Contract, Definition};
use outbound::Credential;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::{Host, Url};

use crate::api::InBand;
use crate::oauth::ClientAuth;
use crate::operation::{Body, Encoding, Fixed, Location, Operation, Parameter, Style};
use crate::{Quirks, items, members, resource};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Manifest {
    pub id: String,
    pub label: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub surface: Surface,
    checked_against: Option<String>,
    /// Absent where every customer has their own.
    pub base_url: Option<Url>,
    pub auth: Auth,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    probe: Option<String>,
    #[serde(default)]
    provider_resource: bool,
    /// For a provider that acts on GET: all that `read-provider-resource` may ask for.
    #[serde(default)]
    pub safe_paths: Vec<String>,
    atlassian_product: Option<String>,
    #[serde(default)]
    pub repository_policy: bool,
    errors: Option<InBand>,
    tools_of: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    labels: Labelling,
    #[serde(default)]
    tools: Vec<Tool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Surface {
    TypedProxy,
    #[default]
    CompatibilityRead,
    ResourceAwareGet,
    ProviderMcp,
    CommandAuth,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "mode", deny_unknown_fields, rename_all = "kebab-case")]
#[serde(rename_all_fields = "camelCase")]
pub enum Auth {
    #[default]
    None,
    ApiKey {
        header: Option<String>,
        query: Option<String>,
        #[serde(default)]
        prefix: String,
    },
    Basic,
    /// The client-credentials grant if there is no `authorization_url`. Either URL may be a path at
    /// the connection's base URL.
    Oauth {
        authorization_url: Option<String>,
        token_url: String,
        /// Whether it refuses PKCE from a client that has a secret.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        refuses_pkce: bool,
        #[serde(default)]
        scopes: Vec<String>,
        scope_separator: Option<String>,
        #[serde(default)]
        authorization_params: BTreeMap<String, String>,
        #[serde(default)]
        client_auth: ClientAuth,
    },
    /// The MCP server says who issues its tokens.
    McpOauth,
    Aws,
}

impl Auth {
    pub fn has_tenants(&self) -> bool {
        matches!(self, Self::Oauth { token_url, .. } if token_url.contains("/common/"))
    }

    /// How a pasted key or token is sent. People paste it with its scheme as often as without.
    pub fn key(&self, key: String) -> Credential {
        let after = |prefix: &str| match key.split_at_checked(prefix.len()) {
            Some((head, rest)) if head.eq_ignore_ascii_case(prefix) => rest,
            _ => &key,
        };
        match self.clone() {
            Self::ApiKey { query: Some(name), .. } => Credential::Query { name, value: key },
            Self::ApiKey { header: Some(name), prefix, .. } => {
                let value = format!("{prefix}{}", after(&prefix));
                Credential::Header { name, value, is_secret: true }
            }
            _ => Credential::Bearer(after("Bearer ").into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Tool {
    name: String,
    description: String,
    access: Access,
    method: String,
    path: String,
    #[serde(default)]
    path_params: Vec<String>,
    #[serde(default)]
    query_params: Vec<String>,
    input_schema: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Access {
    Read,
    Write,
}

pub fn built_in() -> &'static [Manifest] {
    static FILES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/catalog");
    static ALL: LazyLock<Vec<Manifest>> = LazyLock::new(|| {
        let read = |file: &include_dir::File| serde_saphyr::from_slice(file.contents());
        FILES.files().map(|file| read(file).expect("a test reads the catalog")).collect()
    });
    &ALL
}

fn is_path(url: &str) -> bool {
    url.starts_with('/') && !url[1..].starts_with(['/', '\\'])
}

/// Credentials travel in the clear only within this machine.
pub fn check_base_url(url: &Url) -> Result<(), String> {
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let is_bare = url.username().is_empty() && url.password().is_none() && url.fragment().is_none();
    let is_secure = url.scheme() == "https" || url.scheme() == "http" && is_local;
    let fault = || "a provider's URL begins with https://, and has no user or fragment".into();
    (is_bare && is_secure).then_some(()).ok_or_else(fault)
}

impl Manifest {
    /// For a provider that has no manifest, and so only `read-provider-resource`.
    pub fn bare(id: &str, surface: Surface, auth: Auth) -> Self {
        Self { id: id.into(), label: id.into(), surface, auth, ..Self::default() }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.aliases.iter().chain([&self.id]).any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn quirks(&self) -> Quirks {
        Quirks {
            has_one_caller: false,
            site: None,
            label: self.label.clone(),
            probe: self.probe.clone(),
            atlassian_product: self.atlassian_product.clone(),
            errors: self.errors.clone(),
        }
    }

    pub fn has_sites(&self) -> bool {
        self.atlassian_product.is_some()
    }

    pub fn fixed_headers(&self) -> impl Iterator<Item = Credential> {
        let headers = self.headers.clone().into_iter();
        headers.map(|(name, value)| Credential::Header { name, value, is_secret: false })
    }

    fn typed(&self) -> Result<&[Tool], String> {
        let Some(id) = &self.tools_of else { return Ok(&self.tools) };
        let other = built_in().iter().find(|other| other.id == *id);
        Ok(&other.ok_or_else(|| format!("there is no built-in connector `{id}`"))?.tools)
    }

    pub fn labels(&self) -> &Labelling {
        let lender = built_in().iter().find(|other| Some(&other.id) == self.tools_of.as_ref());
        &lender.filter(|_| self.labels.is_empty()).unwrap_or(self).labels
    }

    pub fn definitions(&self) -> Result<Vec<Definition>, String> {
        let has_resource = match self.surface {
            Surface::ProviderMcp | Surface::CommandAuth => return Ok(Vec::new()),
            Surface::TypedProxy => self.provider_resource,
            Surface::CompatibilityRead | Surface::ResourceAwareGet => true,
        };
        let resource =
            has_resource.then(|| Ok(resource::definition(&self.label, &self.safe_paths)));
        self.typed()?.iter().map(Tool::definition).chain(resource).collect()
    }

    /// A fault comes with the word of the file that it concerns.
    pub fn check(&self) -> Result<(), (&str, String)> {
        let is_plain = |id: &str| !id.is_empty() && id.chars().all(mcp::tool::is_name_char);
        let has_tools = !self.typed().map_err(|fault| ("toolsOf", fault))?.is_empty();
        if !is_plain(&self.id) {
            return Err(("id", "an id is made of letters, digits, `-` and `_`".into()));
        }
        if has_tools != (self.surface == Surface::TypedProxy) {
            let fault = "a connector has `tools` exactly if its surface is `typed-proxy`";
            return Err(("surface", fault.into()));
        }
        if self.surface == Surface::ResourceAwareGet && self.atlassian_product.is_none() {
            return Err(("surface", "`resource-aware-get` needs an `atlassianProduct`".into()));
        }
        self.base_url.iter().try_for_each(check_base_url).map_err(|why| ("baseUrl", why))?;
        if let Auth::Oauth { authorization_url, token_url, .. } = &self.auth {
            let mut whole = authorization_url.iter().chain([token_url]).filter(|url| !is_path(url));
            let check = |url: &String| check_base_url(&url.parse().map_err(|_| "this is no URL")?);
            whole.try_for_each(check).map_err(|why| ("auth", why))?;
        }
        let mut names = HashSet::from([resource::TOOL]);
        self.tools.iter().try_for_each(|tool| {
            let is_new = names.insert(&tool.name).then_some(()).ok_or("this name is taken".into());
            is_new.and_then(|()| tool.check()).map_err(|fault| (&*tool.name, fault))
        })
    }
}

impl Tool {
    fn check(&self) -> Result<(), String> {
        let schema = &self.input_schema;
        let placeholders = self.path.split(['{', '}']).skip(1).step_by(2);
        let is_required_text = |name: &String| {
            schema["properties"][name]["type"] == "string"
                && items(&schema["required"]).any(|required| required == name)
        };
        let fault = if !["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&&*self.method) {
            "its method is GET, POST, PUT, PATCH or DELETE"
        } else if schema["additionalProperties"] != false {
            "its input schema needs `additionalProperties: false`"
        } else if self.method == "GET" && self.access != Access::Read {
            "a GET is a read"
        } else if !placeholders.map(|name| name.trim_start_matches('+')).eq(&self.path_params) {
            "`pathParams` must list the placeholders of its path, in order"
        } else if !self.path_params.iter().all(is_required_text) {
            "each path parameter must be a required string"
        } else {
            resource::check_path(&self.path)?;
            return Contract::of(&self.definition()?).map(drop);
        };
        Err(fault.into())
    }

    fn definition(&self) -> Result<Definition, String> {
        let Self { name, description, method, path, input_schema, .. } = self;
        let is_get = method == "GET";
        let (mut parameters, mut has_body) = (Vec::new(), !is_get && method != "DELETE");
        for (name, _) in members(&input_schema["properties"]) {
            if path.contains(&format!("{{+{name}}}")) {
                let parameter = Parameter::new(name, Location::Path);
                parameters.push(Parameter { style: Style::Segments, ..parameter });
            } else if self.path_params.contains(name) {
                parameters.push(Parameter::new(name, Location::Path));
            } else if is_get || self.query_params.contains(name) {
                parameters.push(Parameter::new(name, Location::Query));
            } else {
                has_body = true;
            }
        }
        let body = Body {
            media_type: "application/json".into(),
            encoding: Encoding::Json,
            argument: None,
            part_types: BTreeMap::new(),
        };
        let operation = Operation::Fixed(Box::new(Fixed {
            method: method.clone(),
            path: path.replace("{+", "{"),
            parameters,
            accept: None,
            body: has_body.then_some(body),
            up: 0,
            is_strict: true,
        }));
        let tool = json!({ "name": name, "description": description, "inputSchema": input_schema });
        operation.define(tool, self.access == Access::Read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_connector_is_sound_and_has_names_of_its_own() {
        let mut names = HashSet::new();
        for manifest in built_in() {
            assert_eq!(manifest.check(), Ok(()), "{}", manifest.id);
            assert!(manifest.checked_against.is_some(), "{}", manifest.id);
            for name in manifest.aliases.iter().chain([&manifest.id]) {
                assert!(names.insert(name.to_lowercase()), "{name}");
            }
        }
    }
}

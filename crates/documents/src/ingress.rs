//! An ingress: a component offered over a transport, under a stated authority.

use authority::{Acl, Authority};
use derive_more::{Deref, Display};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::http::{Body, Endpoint};

pub const TITLE_MAX: usize = 64;
pub const DESCRIPTION_MAX: usize = 4096;
const TOOL_NAME_MAX: usize = 64;

/// Segments joined by `/`.
#[derive(Clone, Debug, Deref, Display, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[deref(forward)]
#[serde(try_from = "String")]
pub struct Id(String);

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        const BYTES_MAX: usize = 512;
        if id.len() > BYTES_MAX {
            return Err(format!("an id has at most {BYTES_MAX} bytes"));
        }
        let checked = id.split('/').try_for_each(authority::check_segment);
        checked.map_err(|error| format!("`{id}` is not a valid id: {error}")).map(|()| Self(id))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenIngress", rename_all = "camelCase")]
#[schemars(with = "WrittenIngress")]
pub struct Ingress {
    /// In a manifest. Elsewhere the id is in the URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Id>,
    pub component_id: String,
    #[serde(flatten)]
    pub transport: Transport,
    pub execution: Execution,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Recording>,
    /// Whether each call needs a person's approval.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approval: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", content = "properties", rename_all = "snake_case")]
pub enum Transport {
    Mcp {
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        portal: Option<bool>,
    },
    Http(Endpoint),
}

/// What a receipt keeps of a call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recording {
    Arguments,
    /// The arguments and the result.
    Result,
}

/// What the component may do while it runs.
#[derive(Clone, Debug, PartialEq, Serialize, strum::Display)]
#[serde(tag = "authority", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Execution {
    Acl { acl: Acl },
    Caller,
    RestrictedCaller { acl: Acl },
}

impl Execution {
    pub fn acl(&self) -> Option<&Acl> {
        match self {
            Self::Acl { acl } | Self::RestrictedCaller { acl } => Some(acl),
            Self::Caller => None,
        }
    }

    pub fn authority(&self, caller: &Authority) -> Authority {
        match self {
            Self::Acl { acl } => Authority::new(acl.clone()),
            Self::Caller => caller.clone(),
            Self::RestrictedCaller { acl } => caller.clone().narrow(&Authority::new(acl.clone())),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenIngress {
    id: Option<Id>,
    #[serde(rename = "type")]
    transport: TransportKind,
    component_id: Id,
    properties: Option<Properties>,
    execution: Option<WrittenExecution>,
    acl: Option<Acl>,
    record: Option<Recording>,
    #[serde(default)]
    approval: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum TransportKind {
    Mcp,
    Http,
}

/// Those of either transport.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Properties {
    title: Option<String>,
    description: Option<String>,
    portal: Option<bool>,
    route: Option<String>,
    http_method: Option<String>,
    headers: Option<IndexMap<String, String>>,
    query_params: Option<IndexMap<String, String>>,
    body: Option<Body>,
    is_public: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct WrittenExecution {
    authority: Mode,
    acl: Option<Acl>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    #[default]
    Acl,
    Caller,
    RestrictedCaller,
}

impl WrittenExecution {
    fn checked(self) -> Result<Execution, &'static str> {
        match (self.authority, self.acl) {
            (Mode::Acl, acl) => Ok(Execution::Acl { acl: acl.unwrap_or_default() }),
            (Mode::Caller, None) => Ok(Execution::Caller),
            (Mode::Caller, Some(_)) => {
                Err("`authority: caller` takes no `acl`; `restricted-caller` does")
            }
            (Mode::RestrictedCaller, Some(acl)) if !acl.entries().is_empty() => {
                Ok(Execution::RestrictedCaller { acl })
            }
            (Mode::RestrictedCaller, _) => {
                Err("`authority: restricted-caller` needs an `acl` with an entry")
            }
        }
    }
}

fn check_text(name: &str, text: Option<&str>, limit: usize) -> Result<(), String> {
    if text.is_none_or(|text| !text.trim().is_empty() && text.chars().count() <= limit) {
        return Ok(());
    }
    Err(format!("`{name}` must have 1 to {limit} characters, not all blank, or be left out"))
}

impl Properties {
    fn of_tool(mut self) -> Result<Transport, String> {
        let title = self.title.take();
        let description = self.description.take();
        let portal = self.portal.take();
        check_text("title", title.as_deref(), TITLE_MAX)?;
        check_text("description", description.as_deref(), DESCRIPTION_MAX)?;
        if self != Self::default() {
            return Err(
                "the properties of an `mcp` ingress are `title`, `description` and `portal`".into(),
            );
        }
        Ok(Transport::Mcp { title, description, portal })
    }

    fn of_endpoint(self, execution: &Execution) -> Result<Transport, String> {
        if self.title.is_some() || self.description.is_some() || self.portal.is_some() {
            return Err(
                "`title`, `description` and `portal` are properties of an `mcp` ingress".into()
            );
        }
        let endpoint = Endpoint {
            route: self.route.ok_or("an `http` ingress needs `properties.route`")?,
            http_method: self.http_method.as_deref().unwrap_or("post").to_ascii_lowercase(),
            headers: self.headers.unwrap_or_default(),
            query_params: self.query_params.unwrap_or_default(),
            body: self.body.unwrap_or_default(),
            is_public: self.is_public.unwrap_or_default(),
        };
        if endpoint.is_public && !matches!(execution, Execution::Acl { .. }) {
            return Err("a public ingress has no caller, so its `authority` must be `acl`".into());
        }
        endpoint.check().map(|()| Transport::Http(endpoint))
    }
}

impl TryFrom<WrittenIngress> for Ingress {
    type Error = String;

    fn try_from(written: WrittenIngress) -> Result<Self, String> {
        let WrittenIngress { id, properties, execution, acl, record, approval, .. } = written;
        if execution.is_some() && acl.is_some() {
            return Err("give `execution` or `acl`, not both".into());
        }
        let execution =
            execution.unwrap_or(WrittenExecution { authority: Mode::Acl, acl }).checked()?;
        let transport = match written.transport {
            TransportKind::Mcp => properties.unwrap_or_default().of_tool()?,
            TransportKind::Http => properties.unwrap_or_default().of_endpoint(&execution)?,
        };
        let component_id = written.component_id.0;
        Ok(Self { id, component_id, transport, execution, record, approval })
    }
}

impl Ingress {
    /// The tool's name, if this ingress is one. A name that is too long is never shortened.
    pub fn tool_name(&self, full_id: &str) -> Result<Option<String>, String> {
        match (&self.transport, ingress_tool_name(full_id)) {
            (Transport::Http(_), _) => Ok(None),
            (_, name) if name.len() <= TOOL_NAME_MAX => Ok(Some(name)),
            (_, name) => Err(format!(
                "the tool name `{name}` is longer than {TOOL_NAME_MAX} characters; shorten the id"
            )),
        }
    }
}

pub fn ingress_tool_name(id: &str) -> String {
    let prefix = if id.starts_with("apps/") { "" } else { "tool_" };
    prefix.to_owned() + &id.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ingress_is_named_by_its_id() {
        assert_eq!(ingress_tool_name("apps/shop/late-orders"), "apps_shop_late_orders");
        assert_eq!(ingress_tool_name("shop/sén.t"), "tool_shop_s_n_t");
    }
}

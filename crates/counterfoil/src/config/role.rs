//! `roles` and `endpoints`.

use std::fmt;

use authority::Acl;
use client::yaml::Placed;
use documents::{Document, Role, RoleName, TeamEndpoint};
use indexmap::IndexMap;
use model::{McpEndpoint, check_entry};
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Loader;

/// A list of permissions, or tools by their names.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum WrittenRole {
    Permissions(Acl),
    Named(NamedTools),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NamedTools {
    /// Those that it may use, whether they read or write. `*` stands for anything.
    tools: Vec<String>,
    /// The same, where it stands beside `read`.
    write: Vec<String>,
    /// Likewise, but only those of them that read.
    read: Vec<String>,
    /// Permissions besides.
    acl: Acl,
}

/// Unlike an untagged enum, it keeps the place and the cause of a mistake.
impl<'de> Deserialize<'de> for WrittenRole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = WrittenRole;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of permissions, or a map of `tools`, `read` and `acl`")
            }

            fn visit_unit<E>(self) -> Result<WrittenRole, E> {
                Ok(WrittenRole::Permissions(Acl::default()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<WrittenRole, A::Error> {
                Acl::deserialize(SeqAccessDeserializer::new(list)).map(WrittenRole::Permissions)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<WrittenRole, A::Error> {
                NamedTools::deserialize(MapAccessDeserializer::new(map)).map(WrittenRole::Named)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

impl Loader<'_> {
    pub(super) fn role(&self, name: &RoleName, written: WrittenRole) -> anyhow::Result<Document> {
        let NamedTools { tools, write, read, acl } = match written {
            WrittenRole::Permissions(acl) => NamedTools { acl, ..NamedTools::default() },
            WrittenRole::Named(named) => named,
        };
        for entry in acl.entries() {
            check_entry(entry).map_err(|why| self.yaml.fault_about(&entry.to_string(), &why))?;
        }
        Ok(Document::role(
            name,
            &Role { description: None, acl, tools: [tools, write].concat(), read },
        ))
    }

    pub(super) fn team_endpoints(
        &self,
        written: &Option<IndexMap<Placed<String>, TeamEndpoint>>,
    ) -> anyhow::Result<Vec<Document>> {
        let document = |(name, endpoint): (&Placed<String>, &TeamEndpoint)| {
            let fault =
                "an endpoint's name is up to 64 letters, digits, `-` and `_`, and not `search`";
            let path = format!("/mcp/{}", name.value);
            McpEndpoint::team_at(&path).ok_or_else(|| self.yaml.fault(name, fault))?;
            if endpoint.tools.is_empty() {
                return Err(self.yaml.fault(name, "an endpoint needs some `tools`"));
            }
            Ok(Document::endpoint(&name.value, endpoint))
        };
        written.iter().flatten().map(document).collect()
    }
}

//! A named ACL.

use std::fmt;

use authority::{Acl, Entry};
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Role {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(deserialize_with = "either_spelling")]
    pub acl: Acl,
    /// Tools that it may use, whether they read or write, by name or pattern.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// Likewise, but only those of them that read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
}

impl Role {
    pub fn has_patterns(&self) -> bool {
        !self.tools.is_empty() || !self.read.is_empty()
    }
}

#[derive(Clone, Debug, derive_more::Display, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct RoleName(String);

impl TryFrom<String> for RoleName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.starts_with("system:") {
            return Err(
                "roles that begin with `system:` are built in, and cannot be changed".into()
            );
        }
        authority::check_segment(&name)
            .map_err(|error| format!("`{name}` cannot name a role: {error}"))?;
        Ok(Self(name))
    }
}

/// A list of entries, or `{entries: [{resource, permission}]}` with each path as a list.
fn either_spelling<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Acl, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Entries {
        entries: Vec<Paths>,
    }

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Paths {
        resource: Vec<String>,
        permission: Vec<String>,
        #[serde(default)]
        attribute_keys: Vec<String>,
    }

    struct Spelling;

    impl<'de> Visitor<'de> for Spelling {
        type Value = Acl;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of permission entries")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Acl, A::Error> {
            Acl::deserialize(SeqAccessDeserializer::new(list))
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Acl, A::Error> {
            let entry = |Paths { resource, permission, attribute_keys }| {
                if !attribute_keys.is_empty() {
                    let fault = "`attributeKeys` are not supported; filter a node's `rows` instead";
                    return Err(fault.into());
                }
                if resource.iter().any(|segment| segment.contains(':')) {
                    return Err("a segment of a resource cannot hold `:`".into());
                }
                Entry::try_from(format!("{}:{}", resource.join("/"), permission.join(":")))
            };
            let Entries { entries } = Entries::deserialize(MapAccessDeserializer::new(map))?;
            entries.into_iter().map(entry).collect::<Result<_, String>>().map_err(A::Error::custom)
        }
    }

    deserializer.deserialize_any(Spelling)
}

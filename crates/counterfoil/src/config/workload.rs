//! One entry of `sign_in.workloads`.

use std::collections::BTreeMap;

use client::yaml::Placed;
use connectors::oauth::KeySet;
use documents::{Attribute, Document, WorkloadSpec, check_key};
use model::{OPERATOR, OWNER_ROLE, USER_ROLE, no_such};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Loader, Template};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenWorkload {
    issuer: Template,
    audience: Template,
    /// A URL or a file with its keys, if the issuer does not say where they are.
    keys: Option<Template>,
    /// Each with the value that it must have, or a list of such. `*` stands for any text.
    #[serde(default)]
    claims: BTreeMap<String, Values>,
    /// Lets in all that a private issuer signs for this audience.
    #[serde(default)]
    anyone: bool,
    roles: Vec<Placed<String>>,
    /// Whether it may use the write tools that its roles reach.
    #[serde(default)]
    write: bool,
    #[serde(default)]
    attributes: BTreeMap<String, Attribute>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "write a value or a list of them; a claim within another is named as `/outer/inner`"
)]
enum Values {
    Text(String),
    Number(u64),
    Flag(bool),
    Any(Vec<Values>),
}

impl Values {
    fn texts(&self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![text.clone()],
            Self::Number(number) => vec![number.to_string()],
            Self::Flag(flag) => vec![flag.to_string()],
            Self::Any(all) => all.iter().flat_map(Self::texts).collect(),
        }
    }
}

impl Loader<'_> {
    pub(super) fn trusted_url(&mut self, template: &Template) -> anyhow::Result<Url> {
        let url = self.url(template)?;
        connectors::check_base_url(&url).map_err(|why| self.yaml.fault(template, why))?;
        Ok(url)
    }

    fn key_file(&mut self, template: &Template) -> anyhow::Result<Option<Value>> {
        let path = self.path(template)?;
        if self.inputs.does_without(&path) {
            return Ok(None);
        }
        let text =
            self.inputs.read(&path).map_err(|why| self.yaml.fault(template, format!("{why:#}")))?;
        let keys = serde_json::from_str(&text).unwrap_or_default();
        KeySet::of(&keys).map(|_| Some(keys)).map_err(|why| self.yaml.fault(template, why))
    }

    /// `roles` are the file's.
    pub(super) fn workload(
        &mut self,
        name: &Placed<String>,
        written: &WrittenWorkload,
        roles: &[String],
    ) -> anyhow::Result<Document> {
        if check_key(&name.value).is_err()
            || name.value == OPERATOR
            || name.value.starts_with("tok_")
        {
            let fault = "a workload's name is of letters, digits, `-` and `_`, and is not reserved";
            return Err(self.yaml.fault(name, fault));
        }
        let known = || roles.iter().map(String::as_str).chain([USER_ROLE, OWNER_ROLE]);
        if let Some(role) = written.roles.iter().find(|role| known().all(|one| one != role.value)) {
            return Err(self.yaml.fault(role, no_such("role", &role.value, known())));
        }
        let (keys_url, keys) = match &written.keys {
            Some(url) if self.fill(url)?.contains("://") => (Some(self.trusted_url(url)?), None),
            Some(file) => (None, self.key_file(file)?),
            None => (None, None),
        };
        let mut claims = BTreeMap::new();
        for (claim, values) in &written.claims {
            let texts = values.texts();
            let filled = texts.iter().map(|text| self.inputs.fill(text, self.yaml.folder()));
            let filled =
                filled.collect::<Result<_, _>>().map_err(|why| self.yaml.fault(name, why))?;
            claims.insert(claim.clone(), filled);
        }
        let spec = WorkloadSpec {
            issuer: self.trusted_url(&written.issuer)?,
            audience: self.secret(&written.audience)?,
            keys_url,
            claims,
            roles: written.roles.iter().map(|role| role.value.clone()).collect(),
            write: written.write,
            attributes: written.attributes.clone(),
        };
        spec.check(written.anyone).map_err(|why| self.yaml.fault(name, why))?;
        Ok(Document::workload(&name.value, &spec, keys))
    }
}

//! Keys and values that components can read.

use std::collections::BTreeMap;

use model::resources::{Kind, Programs, secret_of};
use model::secrets::Secrets;
use serde_json::{Map, Value, json};
use store::Resource;
use vault::Vault;

use crate::Error;

pub struct Registry {
    pub values: BTreeMap<String, Stored>,
    pub secrets: Secrets,
}

pub struct Stored {
    pub value: Value,
    pub is_secret: bool,
}

impl Stored {
    /// What anyone but a component is shown.
    pub fn shown(&self, key: &str) -> Value {
        if self.is_secret {
            json!({ "key": key, "secret": true })
        } else {
            json!({ "key": key, "value": self.value })
        }
    }
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        other => other.as_str().map(String::from).into_iter().collect(),
    }
}

impl Registry {
    /// An app's own values give way to the workspace's, and those to a developer's.
    pub fn new(programs: &Programs, resources: &[Resource], vault: &Vault) -> Result<Self, Error> {
        let mut values = BTreeMap::new();
        for manifest in programs
            .apps
            .values()
            .filter(|app| app.is_active)
            .map(|installed| &installed.app.manifest)
        {
            values.extend(
                manifest
                    .registry_entries
                    .iter()
                    .map(|entry| (entry.key().into(), entry.value.clone())),
            );
            let defaults =
                manifest.settings.iter().filter(|(_, setting)| !setting.default.is_null());
            values.extend(
                defaults
                    .map(|(name, setting)| (manifest.setting_key(name), setting.default.clone())),
            );
        }
        let mut once_secret = Vec::new();
        for resource in Kind::Registry.among(resources) {
            values.insert(resource.id.clone(), secret_of(resource, vault)?);
            once_secret.extend((resource.spec == Self::secret_mark()).then_some(&resource.id));
        }
        for resource in Kind::DevelopmentApp.among(resources) {
            let settings: Map<String, Value> = secret_of(resource, vault)?;
            values.extend(
                settings
                    .into_iter()
                    .map(|(name, value)| (format!("apps/{}/settings/{name}", resource.id), value)),
            );
        }
        let stored = |(key, value): (String, Value)| {
            let is_secret = once_secret.contains(&&key) || programs.is_secret(&key) != Some(false);
            (key, Stored { value, is_secret })
        };
        let values = BTreeMap::from_iter(values.into_iter().map(stored));
        let secrets = values
            .values()
            .filter(|stored| stored.is_secret)
            .flat_map(|stored| texts(&stored.value));
        Ok(Self { secrets: secrets.collect(), values })
    }

    /// The spec of a value that was written as a secret. It stays one, whatever its app says later.
    pub fn secret_mark() -> Value {
        json!({ "secret": true })
    }
}

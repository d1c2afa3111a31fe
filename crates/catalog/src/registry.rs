//! Keys and values that components can read.

use std::collections::BTreeMap;

use authority::Authority;
use documents::{Programs, RegistryEntry};
use model::secrets::Secrets;
use model::{Error, Kind, Resource};
use serde_json::{Map, Value, json};
use vault::Vault;

pub struct Registry {
    pub values: BTreeMap<String, RegistryValue>,
    pub secrets: Secrets,
}

pub struct RegistryValue {
    pub value: Value,
    pub is_secret: bool,
}

impl RegistryValue {
    pub fn shown(&self, key: &str) -> RegistryEntry {
        let value = (!self.is_secret).then(|| self.value.clone());
        RegistryEntry { key: key.into(), value, secret: self.is_secret }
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
        for installed in programs.apps.values().filter(|app| app.is_active) {
            let manifest = &installed.app.manifest;
            for entry in &manifest.registry_entries {
                values.insert(entry.key().into(), entry.value.clone());
            }
            let defaults = manifest.settings.iter().filter(|(_, one)| !one.default.is_null());
            for (name, setting) in defaults {
                values.insert(manifest.setting_key(name), setting.default.clone());
            }
        }
        let mut once_secret = Vec::new();
        for resource in Kind::Registry.among(resources) {
            values.insert(resource.id.clone(), resource.secret(vault)?);
            once_secret.extend((resource.spec == Self::secret_mark()).then_some(&resource.id));
        }
        for resource in Kind::DevelopmentApp.among(resources) {
            for (name, value) in resource.secret::<Map<String, Value>>(vault)? {
                values.insert(format!("apps/{}/settings/{name}", resource.id), value);
            }
        }
        let stored = |(key, value): (String, Value)| {
            let is_secret = once_secret.contains(&&key) || programs.is_secret(&key) != Some(false);
            (key, RegistryValue { value, is_secret })
        };
        let values = BTreeMap::from_iter(values.into_iter().map(stored));
        let secret = values.values().filter(|stored| stored.is_secret);
        Ok(Self { secrets: secret.flat_map(|stored| texts(&stored.value)).collect(), values })
    }

    /// The keys that begin with `prefix` and that `authority` may read.
    pub fn readable<'a>(
        &'a self,
        prefix: &'a str,
        authority: &'a Authority,
    ) -> impl Iterator<Item = (&'a str, &'a RegistryValue)> {
        let from_prefix =
            self.values.range(prefix.to_owned()..).map(|(key, stored)| (&**key, stored));
        let below = from_prefix.take_while(move |(key, _)| key.starts_with(prefix));
        below.filter(|(key, _)| authority.allows(&Kind::Registry.entry(key, "read")))
    }

    /// The spec of a value that was written as a secret. It stays one, whatever its app says later.
    pub fn secret_mark() -> Value {
        json!({ "secret": true })
    }
}

//! An app: a manifest and the components that it lists.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use model::no_such;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::spelling::{ById, by_id};
use super::{Id, Ingress, JobDefinition, Rule, View};

/// The kinds of component that are stored but not run, by their endings.
const NOT_RUN: [(&str, &str); 4] = [
    (".heg", "egresses"),
    (".hpr", "promotions"),
    (".hrd", "discounts"),
    (".hdiscount", "discounts"),
];
const KEYS: [&str; 12] = [
    "jobDefinitions",
    "rules",
    "views",
    "id",
    "name",
    "description",
    "authors",
    "version",
    "components",
    "ingresses",
    "settings",
    "registryEntries",
];
const KEYS_NOT_ACTED_ON: [&str; 3] = ["extensions", "egresses", "requires"];

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct App {
    pub manifest: Manifest,
    /// The text of each component, by its path from the manifest.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

/// `h_app.yaml`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = with_kept_keys)]
pub struct Manifest {
    pub id: Id,
    #[serde(default, deserialize_with = "or_default")]
    pub components: Vec<Listed>,
    #[serde(default, deserialize_with = "or_default")]
    pub ingresses: Vec<Ingress>,
    #[serde(default, deserialize_with = "or_default")]
    pub settings: IndexMap<Id, Setting>,
    #[serde(default, deserialize_with = "or_default")]
    pub registry_entries: Vec<RegistryEntry>,
    #[serde(default, deserialize_with = "or_default")]
    pub views: Vec<View>,
    #[serde(default, deserialize_with = "by_id")]
    #[schemars(with = "Option<ById<JobDefinition>>")]
    pub job_definitions: IndexMap<Id, JobDefinition>,
    #[serde(default, deserialize_with = "by_id")]
    #[schemars(with = "Option<ById<Rule>>")]
    pub rules: IndexMap<Id, Rule>,
    /// What is only kept and shown, such as `name` and `version`.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

fn with_kept_keys(schema: &mut Schema) {
    if let Some(properties) = schema.get_mut("properties") {
        for key in ["name", "description", "version"] {
            properties[key] = json!({ "type": "string" });
        }
    }
}

/// A key with nothing after it counts as left out.
fn or_default<'de, D: serde::Deserializer<'de>, T: Default + Deserialize<'de>>(
    source: D,
) -> Result<T, D::Error> {
    Option::deserialize(source).map(Option::unwrap_or_default)
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

// An unknown key is refused, as a misspelt `secret` would publish the value.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    pub secret: bool,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub default: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    label: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    description: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    editor: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    required: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegistryEntry {
    pub path: String,
    pub value: Value,
}

impl RegistryEntry {
    pub fn key(&self) -> &str {
        self.path.trim_start_matches('/')
    }
}

/// One source file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Component {
    pub code: String,
    #[serde(default, alias = "name", skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    component_version: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    runtime: Option<String>,
    /// What messages call it, if not by its id.
    #[serde(skip)]
    pub file: Option<String>,
}

fn kind_not_run(id: &str) -> Option<&'static str> {
    NOT_RUN.iter().find(|(ending, _)| id.ends_with(ending)).map(|(_, kind)| *kind)
}

/// Whether a component of this id is a reactor or a module.
pub fn is_compiled(id: &str) -> bool {
    kind_not_run(id).is_none() && !is_rule(id)
}

/// It is compiled for each tool that its rule names.
fn is_rule(id: &str) -> bool {
    id.ends_with(".hrl") || id.ends_with(".hrule")
}

impl Listed {
    /// Where its file may be, from the manifest.
    pub fn paths(&self) -> [String; 2] {
        [format!("components/{}", self.id), self.id.to_string()]
    }
}

impl Manifest {
    /// What it says under a key that is only for people, such as its `version`.
    pub fn about(&self, key: &str) -> String {
        match self.rest.get(key) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        }
    }

    pub fn full_id(&self, id: &str) -> String {
        format!("apps/{}/{id}", self.id)
    }

    pub fn setting_key(&self, name: &str) -> String {
        self.full_id(&format!("settings/{name}"))
    }

    /// The name of the tool that an ingress of this app is, if it is one.
    pub fn tool_name(&self, ingress: &Ingress) -> Option<String> {
        ingress.tool_name(&self.full_id(ingress.id.as_deref()?)).ok()?
    }

    /// Checks that the parts fit together. A fault comes with the id that it concerns.
    pub fn check(&self) -> Result<(), (&str, String)> {
        if self.id.contains('/') {
            return Err((&self.id, "an app's id cannot hold `/`".into()));
        }
        let mut listed = HashSet::new();
        if let Some(twice) = self.components.iter().find(|component| !listed.insert(&*component.id))
        {
            return Err((&twice.id, format!("the component `{}` is listed twice", twice.id)));
        }
        let (mut ids, mut tools) = (HashSet::new(), HashMap::new());
        for ingress @ Ingress { id, component_id, .. } in &self.ingresses {
            let id = id.as_deref().ok_or((&**component_id, "this ingress has no `id`".into()))?;
            if !ids.insert(id) {
                return Err((id, format!("two ingresses have the id `{id}`")));
            }
            if !listed.contains(&**component_id) {
                let unknown = no_such("component", component_id, listed.iter().copied());
                return Err((component_id, format!("under `components` {unknown}")));
            }
            let name = ingress.tool_name(&self.full_id(id)).map_err(|fault| (id, fault))?;
            if let Some(name) = name
                && let Some(rival) = tools.insert(name.clone(), id)
            {
                let fault =
                    format!("the ingresses `{rival}` and `{id}` would both be the tool `{name}`");
                return Err((id, fault));
            }
        }
        for (id, rule) in &self.rules {
            rule.check().map_err(|fault| (&**id, fault))?;
        }
        for (id, job) in &self.job_definitions {
            job.check().map_err(|fault| (&**id, fault))?;
        }
        let of_jobs = self.job_definitions.values().map(|job| &*job.component_id);
        if let Some(id) = of_jobs.chain(self.of_rules()).find(|id| !listed.contains(id)) {
            return Err((id, format!("under `components` {}", no_such("component", id, listed))));
        }
        let mut paths = HashSet::new();
        if let Some(View { path, .. }) = self.views.iter().find(|view| !paths.insert(&view.path)) {
            return Err((path, format!("two views have the path `{path}`")));
        }
        self.registry_entries.iter().try_for_each(|entry| {
            Id::try_from(entry.key().to_owned()).map(drop).map_err(|fault| (&*entry.path, fault))
        })
    }

    fn of_rules(&self) -> impl Iterator<Item = &str> {
        self.rules.values().flat_map(|rule| &rule.components).map(|one| &*one.component_id)
    }

    /// What is in it that has no effect, each with the text that it concerns.
    pub fn warnings(&self) -> Vec<(&str, String)> {
        let keys = self.rest.keys().filter(|key| !KEYS.contains(&&***key)).map(|key| {
            let warning = match KEYS_NOT_ACTED_ON.contains(&key.as_str()) {
                true => format!("`{key}` is not supported, and is ignored"),
                false => format!("this is ignored, as {}", no_such("key", key, KEYS)),
            };
            (key.as_str(), warning)
        });
        let components = self.components.iter().filter_map(|Listed { id, .. }| {
            let kind = kind_not_run(id)?;
            Some((&**id, format!("{kind} are not supported, so `{id}` is stored but never run")))
        });
        let entries =
            self.registry_entries.iter().filter(|entry| entry.key().starts_with("graph/"));
        let entries = entries.map(|entry| {
            (&*entry.path, "this is stored, but the graph comes from counterfoil.yaml alone".into())
        });
        let rules = self.components.iter().filter(|one| is_rule(&one.id));
        let idle = rules.filter(|one| self.of_rules().all(|id| id != &*one.id));
        let idle =
            idle.map(|one| (&*one.id, "nothing under `rules` names this, so it never runs".into()));
        keys.chain(components).chain(idle).chain(entries).collect()
    }
}

impl App {
    /// Checks the manifest and its files, and drops the files that it does not list.
    pub fn checked(mut self) -> Result<Self, String> {
        self.manifest.check().map_err(|(_, fault)| fault)?;
        self.manifest.components.iter().try_for_each(|listed| self.component(listed).map(drop))?;
        let listed =
            HashSet::<_>::from_iter(self.manifest.components.iter().flat_map(Listed::paths));
        self.files.retain(|path, _| listed.contains(path));
        Ok(self)
    }

    pub fn component(&self, listed: &Listed) -> Result<Component, String> {
        let (path, code) = match listed.paths().map(|path| self.files.get_key_value(&path)) {
            [Some(file), None] | [None, Some(file)] => file,
            [None, None] => return Err(format!("the app has no file `components/{}`", listed.id)),
            [Some(_), Some(_)] => {
                return Err(format!("the app has both `{0}` and `components/{0}`", listed.id));
            }
        };
        let Listed { display_name, description, .. } = listed.clone();
        let file = Some(self.manifest.full_id(path));
        Ok(Component { code: code.clone(), display_name, description, file, ..Default::default() })
    }
}

//! An app's folder.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::ensure;
use client::Inputs;
use client::yaml::Yaml;
use documents::{App, Manifest};
use serde_json::{Map, Value};

pub const MANIFEST: &str = "h_app.yaml";
/// A developer's own values for the app's settings. It is never packed or installed.
pub const SETTINGS: &str = "h_app.settings.yaml";

pub fn load(folder: &Path, inputs: &mut Inputs, warnings: &mut Vec<String>) -> anyhow::Result<App> {
    let file = folder.join(MANIFEST);
    inputs.watch(&file);
    ensure!(
        file.exists(),
        "there is no {MANIFEST} in {}; `counterfoil app new` makes one",
        folder.display()
    );
    let yaml = Yaml::read(&file, inputs)?;
    let manifest: Manifest = yaml.parse()?;
    manifest.check().map_err(|(word, fault)| yaml.fault_about(word, &fault))?;
    warnings.extend(
        manifest.warnings().iter().map(|(word, warning)| yaml.warning_about(word, warning)),
    );

    let mut files = BTreeMap::new();
    for component in &manifest.components {
        let id = &component.id;
        let fail = |fault: String| Err(yaml.fault_about(&format!("id: {id}"), &fault));
        let found = component.paths().map(|path| {
            inputs.watch(&folder.join(&path));
            yaml.folder().join(&path).canonicalize().ok().map(|real| (path, real))
        });
        let (path, real) = match found {
            [Some(file), None] | [None, Some(file)] => file,
            [None, None] => {
                return fail(format!("there is no file components/{id} in {}", folder.display()));
            }
            [Some(_), Some(_)] => {
                return fail(format!("both {id} and components/{id} exist; remove one"));
            }
        };
        if !real.starts_with(yaml.folder()) {
            return fail(format!("{path} is a link that leads out of the app's folder"));
        }
        files.insert(path, inputs.read(&real)?);
    }
    inputs.apps.insert(manifest.full_id(""), folder.into());
    Ok(App { manifest, files })
}

pub fn settings(
    folder: &Path,
    app: &App,
    inputs: &mut Inputs,
) -> anyhow::Result<Map<String, Value>> {
    let file = folder.join(SETTINGS);
    inputs.watch(&file);
    if !file.exists() || inputs.read(&file)?.trim().is_empty() {
        return Ok(Map::new());
    }
    let yaml = Yaml::read(&file, inputs)?;
    let values = yaml.parse::<Option<Map<String, Value>>>()?.unwrap_or_default();
    let is_declared = |name: &str| app.manifest.settings.keys().any(|declared| **declared == *name);
    match values.keys().find(|name| !is_declared(name)) {
        Some(name) => {
            Err(yaml.fault_about(name, &format!("{MANIFEST} declares no setting `{name}`")))
        }
        None => Ok(values),
    }
}

//! The JSON Schemas of the files that people write, for their editors.

use std::path::Path;

use anyhow::Context as _;
use clap::ValueEnum;
use client::FILE_NAME;
use documents::Manifest;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;

use super::WrittenFile;
use super::app::MANIFEST;

#[derive(Clone, Copy, ValueEnum)]
pub enum Schema {
    /// counterfoil.yaml
    Config,
    /// h_app.yaml
    App,
}

/// The parser takes any scalar for text, and a key with nothing after it for an empty list.
fn as_yaml_has_it(schema: &mut schemars::Schema) {
    let is_open = ["enum", "const", "pattern"].into_iter().all(|key| schema.get(key).is_none());
    let Some(kinds) = schema.get_mut("type").filter(|_| is_open) else { return };
    let mut all = kinds.as_array().cloned().unwrap_or(vec![kinds.clone()]);
    if all.contains(&"string".into()) {
        all.extend(["number".into(), "boolean".into()]);
    } else if all == ["array"] {
        all.push("null".into());
    }
    *kinds = all.into();
}

impl Schema {
    pub fn json(self) -> anyhow::Result<String> {
        let settings = SchemaSettings::draft07().with(|all| all.inline_subschemas = true);
        let generator =
            settings.with_transform(RecursiveTransform(as_yaml_has_it)).into_generator();
        let (title, mut schema) = match self {
            Self::Config => (FILE_NAME, generator.into_root_schema_for::<Option<WrittenFile>>()),
            Self::App => (MANIFEST, generator.into_root_schema_for::<Manifest>()),
        };
        schema.insert("title".into(), title.into());
        Ok(serde_json::to_string_pretty(&schema)?)
    }

    /// Writes `text` to `file`, and the schema beside it, where the first line tells editors to
    /// look.
    pub fn write_with(self, file: &Path, text: &str) -> anyhow::Result<()> {
        let name = match self {
            Self::Config => "counterfoil.schema.json",
            Self::App => "h_app.schema.json",
        };
        let text = format!("# yaml-language-server: $schema={name}\n{text}");
        for (path, text) in [(file.into(), text), (file.with_file_name(name), self.json()?)] {
            std::fs::write(&path, text)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

//! The JSON Schemas of the files that people write, for their editors.

use std::path::Path;

use anyhow::Context as _;
use clap::ValueEnum;
use serde_json::Value;

#[derive(Clone, Copy, ValueEnum)]
pub enum Schema {
    /// counterfoil.yaml
    Config,
    /// h_app.yaml
    App,
}

impl Schema {
    pub fn json(self) -> anyhow::Result<String> {
        let mut both: Value = serde_saphyr::from_str(include_str!("schema.yaml"))?;
        let mut schema = both[if let Self::Config = self { "config" } else { "app" }].take();
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        Ok(format!("{schema:#}"))
    }

    /// Writes `text` to `file`, and the schema beside it, where the first line tells editors to
    /// look.
    pub fn write_with(self, file: &Path, text: &str) -> anyhow::Result<()> {
        let name = match self {
            Self::Config => "counterfoil.schema.json",
            Self::App => "h_app.schema.json",
        };
        let text = format!("# yaml-language-server: $schema={name}\n{text}");
        [(file.into(), text), (file.with_file_name(name), self.json()?)].iter().try_for_each(
            |(path, text)| {
                std::fs::write(path, text)
                    .with_context(|| format!("cannot write {}", path.display()))
            },
        )
    }
}

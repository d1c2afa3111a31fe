//! A client's settings file, edited so that its comments and layout survive.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, ensure};
use client::{note, write_private};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table};

pub struct ClientSettings {
    pub path: PathBuf,
    /// As it is on disk, if it is.
    original: Option<String>,
    document: Document,
}

enum Document {
    Json(CstRootNode),
    Toml(DocumentMut),
}

/// How a client starts the bridge.
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
}

impl ClientSettings {
    /// A file that is not there reads as an empty one.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let original = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read {}", path.display()))?),
        };
        Self::parse(path, original)
    }

    pub fn parse(path: &Path, original: Option<String>) -> anyhow::Result<Self> {
        let text = original.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        let document = if path.extension().is_some_and(|extension| extension == "toml") {
            // The library's own message quotes the line, which may hold a secret.
            let line = |error: &toml_edit::TomlError| {
                text[..error.span().unwrap_or_default().start].matches('\n').count() + 1
            };
            text.parse()
                .map(Document::Toml)
                .map_err(|error| format!("{} on line {}", error.message(), line(&error)))
        } else {
            CstRootNode::parse(text, &Default::default())
                .map(Document::Json)
                .map_err(|error| error.to_string())
        };
        let unreadable =
            |cause| anyhow!("{} cannot be read, and is left as it is: {cause}", path.display());
        Ok(Self { path: path.into(), document: document.map_err(unreadable)?, original })
    }

    pub fn value(&self) -> Value {
        match &self.document {
            Document::Json(root) => root.to_serde_value().unwrap_or_default(),
            Document::Toml(document) => {
                toml_edit::de::from_document(document.clone()).unwrap_or_default()
            }
        }
    }

    pub fn text(&self) -> String {
        match &self.document {
            Document::Json(root) => root.to_string(),
            Document::Toml(document) => document.to_string(),
        }
    }

    pub fn put(&mut self, section: &str, name: &str, launch: &Launch) -> anyhow::Result<()> {
        let Launch { command, args } = launch;
        let misshapen = || format!("`{section}` in {} is not an object", self.path.display());
        match &mut self.document {
            Document::Json(root) => {
                let servers = root
                    .object_value_or_create()
                    .and_then(|root| root.object_value_or_create(section));
                let entry = servers.with_context(misshapen)?.object_value_or_set(name);
                for (key, value) in
                    [("command", CstInputValue::from(&**command)), ("args", args.clone().into())]
                {
                    match entry.get(key) {
                        Some(earlier) => earlier.set_value(value),
                        None => drop(entry.append(key, value)),
                    }
                }
            }
            Document::Toml(document) => {
                let mut implicit = Table::new();
                implicit.set_implicit(true);
                let servers =
                    document.entry(section).or_insert(Item::Table(implicit)).as_table_like_mut();
                let entry =
                    servers.with_context(misshapen)?.entry(name).or_insert(toml_edit::table());
                entry["command"] = toml_edit::value(command);
                entry["args"] = toml_edit::value(Array::from_iter(args));
            }
        }
        Ok(())
    }

    /// Removes what the keys of `path` lead to, if anything.
    pub fn remove(&mut self, path: &[String]) -> Option<()> {
        let (last, parents) = path.split_last()?;
        match &mut self.document {
            Document::Json(root) => {
                let parent = parents
                    .iter()
                    .try_fold(root.object_value()?, |object, key| object.object_value(key))?;
                parent.get(last).map(|entry| entry.remove())
            }
            Document::Toml(document) => {
                let parent = parents
                    .iter()
                    .try_fold(document.as_item_mut(), |item, key| item.get_mut(key))?;
                parent.as_table_like_mut()?.remove(last).map(drop)
            }
        }
    }

    pub fn is_changed(&self) -> bool {
        self.original.as_deref().map(|text| text.trim_start_matches('\u{feff}'))
            != Some(&self.text())
    }

    pub fn check_writable(&self) -> anyhow::Result<()> {
        let path = self.path.display();
        ensure!(
            !self.path.is_symlink(),
            "{path} is a link; name the file that it leads to with --file"
        );
        Ok(())
    }

    /// Writes the file if it has changed, after a backup that replaces no earlier one.
    pub fn save(&self) -> anyhow::Result<()> {
        self.check_writable()?;
        let path = self.path.display();
        if !self.is_changed() {
            return Ok(());
        }
        let permissions = self.path.metadata().map(|file| file.permissions());
        if let Some(original) = &self.original {
            let numbered = (2..).map(|n| format!("{path}.{n}.bak"));
            let mut names = std::iter::once(format!("{path}.bak")).chain(numbered);
            let backup =
                names.find(|name| std::fs::symlink_metadata(name).is_err()).unwrap_or_default();
            write_private(backup.as_ref(), original)?;
            note!("Backed up {path} as {backup}.");
        }
        write_private(&self.path, &self.text())?;
        permissions
            .map_or(Ok(()), |permissions| Ok(std::fs::set_permissions(&self.path, permissions)?))
    }
}

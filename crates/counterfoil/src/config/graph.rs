//! The `graph` section: reading it, and writing one for `graph init`.

use std::path::Path;

use client::{Folder, Inputs};
use documents::Document;
use filtrera::graph::Cardinality;
use graph::{Location, Mapping, NodeMapping};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Loader, Template, is_postgres};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenGraph {
    database: Template,
    nodes: IndexMap<String, NodeMapping>,
}

/// `sqlite:PATH` or a PostgreSQL URL. A path is relative to `folder`.
pub fn location(url: &str, folder: &Path) -> Option<Location> {
    if is_postgres(url) {
        return Some(Location::Postgres(outbound::postgres_beside(url, folder)));
    }
    let path = url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:"))?;
    (!path.is_empty()).then(|| Location::Sqlite(folder.join(path)))
}

impl Loader<'_> {
    pub(super) fn graph(&mut self, written: WrittenGraph, data: &Path) -> anyhow::Result<Document> {
        let url = self.fill(&written.database)?;
        let url =
            if url.contains(Inputs::UNSET) { format!("sqlite:{}", Inputs::UNSET) } else { url };
        let location = location(&url, self.yaml.folder());
        let fault = |message| self.yaml.fault(&written.database, message);
        let location =
            location.ok_or_else(|| fault("write `sqlite:PATH`, or a `postgres://` URL"))?;
        if let Location::Sqlite(path) = &location
            && let Ok(store) = data.join(Folder::STORE).canonicalize()
            && path.canonicalize().is_ok_and(|path| path == store)
        {
            return Err(fault("this is the gateway's own store"));
        }
        let mapping = Mapping { nodes: written.nodes };
        mapping.check().map_err(|(word, fault)| self.yaml.fault_about(word, &fault))?;
        Ok(Document::graph(&mapping, &location))
    }
}

/// As it is if YAML would read it back as that text, and otherwise in quotes.
fn scalar(text: &str) -> String {
    let is_word = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    let means_more = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"]
        .contains(&&*text.to_lowercase());
    if is_word && !means_more { text.into() } else { mcp::quote(text) }
}

fn list(names: &[String]) -> String {
    format!("[{}]", Vec::from_iter(names.iter().map(|name| scalar(name))).join(", "))
}

/// One line for each field and edge, which is easier to prune than what a serialiser gives.
pub fn section(database: &str, mapping: &Mapping) -> String {
    let mut lines =
        vec!["graph:".into(), format!("  database: {}", mcp::quote(database)), "  nodes:".into()];
    for (name, node) in &mapping.nodes {
        lines.push(format!("    {}:", scalar(name)));
        lines.push(format!("      set: {}", scalar(node.set())));
        lines.push(format!("      table: {}", scalar(&node.table)));
        match &node.key[..] {
            [] => {}
            [only] => lines.push(format!("      key: {}", scalar(only))),
            several => lines.push(format!("      key: {}", list(several))),
        }
        lines.extend(
            (!node.search.is_empty()).then(|| format!("      search: {}", list(&node.search))),
        );
        lines.push("      fields:".into());
        lines.extend(node.fields.iter().map(|(name, field)| {
            let column = match &field.column {
                Some(column) => format!("column: {}, ", scalar(column)),
                None => String::new(),
            };
            let nullable = if field.nullable { ", nullable: true" } else { "" };
            format!("        {}: {{ {column}type: {}{nullable} }}", scalar(name), field.holds)
        }));
        lines.extend((!node.edges.is_empty()).then(|| "      edges:".into()));
        lines.extend(node.edges.iter().map(|(name, edge)| {
            let cardinality = if edge.cardinality == Cardinality::Many { "many" } else { "single" };
            let [name, node, from, to] =
                [name, &edge.node, &edge.from, &edge.to].map(|text| scalar(text));
            format!(
                "        {name}: {{ node: {node}, cardinality: {cardinality}, from: {from}, to: \
                 {to} }}"
            )
        }));
    }
    lines.join("\n") + "\n"
}

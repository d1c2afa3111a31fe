//! `apply`, `get` and `remove`.

use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use api::resources::{ApplyDocuments, Changes, Declaration, DeleteDocument, Paging, ReadDocuments};
use clap::Args;
use documents::Document;
use model::Kind;
use model::signals::Severity;
use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::signals;
use crate::output::{Format, verbatim};
use crate::remote::Remote;
use crate::yaml::Yaml;
use crate::{Inputs, Place};

#[derive(Args)]
pub struct Apply {
    /// YAML documents, each with `uri` and `spec`
    #[arg(default_value = "h_manifest.yaml")]
    file: PathBuf,
    #[command(flatten)]
    format: Format,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    uri: Spanned<String>,
    spec: Value,
}

impl Apply {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let file = if self.file.is_dir() { self.file.join("h_manifest.yaml") } else { self.file };
        let mut inputs = Inputs::default();
        let yaml = Yaml::read(&file, &mut inputs)?;
        let mut declarations = Vec::new();
        for Entry { uri, mut spec } in yaml.parse_each()? {
            let code_file = spec.as_object_mut().and_then(|spec| spec.shift_remove("codeFile"));
            if let Some(path) = code_file {
                let path = path.as_str().context("its `codeFile` is not a path");
                let code = path.and_then(|path| inputs.read(&yaml.folder().join(path)));
                spec["code"] = code.map_err(|error| yaml.fault(&uri, format!("{error:#}")))?.into();
            }
            let checked = Kind::split(&uri.value)
                .and_then(|(kind, id)| Document::parse(kind, id, spec.clone()));
            checked.map_err(|fault| yaml.fault(&uri, fault))?;
            declarations.push(Declaration { uri: uri.value, spec });
        }
        let written = Remote::find(place)?.ask(ApplyDocuments { documents: declarations }).await?;
        self.format.print(&written, report)?;
        let is_sound = written.signals.iter().all(|signal| signal.severity < Severity::Error);
        ensure!(is_sound, "it is written, but does not work as it stands");
        Ok(())
    }
}

pub fn report(written: &Changes) -> anyhow::Result<()> {
    if written.steps.is_empty() {
        note!("Nothing had to change.");
    }
    written.steps.iter().try_for_each(|step| say!("{step}"))?;
    written.signals.iter().for_each(|signal| note!("{}", signals::line(signal)));
    Ok(())
}

#[derive(Args)]
pub struct Named {
    /// Such as ingresses, or ingresses/stock/low
    uri: String,
    /// It is JSON in any case
    #[arg(long, hide = true)]
    json: bool,
}

impl Named {
    /// As the gateway spells it, and whether it names one resource.
    fn uri(&self) -> anyhow::Result<(String, bool)> {
        let (kind, id) = Kind::split(self.uri.trim_end_matches('/')).map_err(anyhow::Error::msg)?;
        let parts = [kind.path()].into_iter().chain(id.split('/').filter(|part| !part.is_empty()));
        let parts = Vec::from_iter(parts);
        Ok((parts.join("/"), parts.len() > 1))
    }

    pub async fn get(self, place: &Place) -> anyhow::Result<()> {
        verbatim(&format!("{:#}", read(&Remote::find(place)?, self.uri()?.0).await?))
    }

    pub async fn remove(self, place: &Place) -> anyhow::Result<()> {
        let (uri, is_one) = self.uri()?;
        ensure!(is_one, "name one resource, as in ingresses/stock/low");
        Remote::find(place)?.ask_for_text(DeleteDocument { uri, expected: None }).await?;
        note!("Removed {}.", self.uri);
        Ok(())
    }
}

/// A document, or all of a kind.
pub async fn read(remote: &Remote, uri: String) -> anyhow::Result<Value> {
    let json = remote.ask_for_text(ReadDocuments { uri, paging: Paging::default() }).await?;
    Ok(serde_json::from_str(&json)?)
}

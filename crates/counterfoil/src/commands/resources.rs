//! `apply`, `get` and `remove`.

use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use clap::Args;
use gateway::Severity;
use gateway::admin::Written;
use gateway::resources::{Document, Kind};
use http::Method;
use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;
use server::Declaration;

use super::signals;
use crate::config::Inputs;
use crate::config::Place;
use crate::config::yaml::Yaml;
use crate::output::{Format, verbatim};
use crate::remote::{Remote, segment};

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
                let path = path
                    .as_str()
                    .ok_or_else(|| yaml.fault(&uri, "its `codeFile` is not a path"))?;
                let code = inputs.read(&yaml.folder().join(path));
                spec["code"] = code.map_err(|error| yaml.fault(&uri, format!("{error:#}")))?.into();
            }
            let checked = Kind::split(&uri.value)
                .and_then(|(kind, id)| Document::parse(kind, id, spec.clone()));
            checked.map_err(|fault| yaml.fault(&uri, fault))?;
            declarations.push(Declaration { uri: uri.value, spec });
        }
        let written: Written = Remote::find(place)?.post("resources", &declarations).await?;
        self.format.print(&written, report)?;
        let is_sound = written.signals.iter().all(|signal| signal.severity < Severity::Error);
        ensure!(is_sound, "it is written, but does not work as it stands");
        Ok(())
    }
}

pub fn report(written: &Written) -> anyhow::Result<()> {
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
    fn path(&self) -> anyhow::Result<String> {
        let (kind, id) = Kind::split(self.uri.trim_end_matches('/')).map_err(anyhow::Error::msg)?;
        let id =
            id.split('/').filter(|part| !part.is_empty()).map(|part| format!("/{}", segment(part)));
        Ok(format!("resources/{}{}", kind.path(), String::from_iter(id)))
    }

    pub async fn get(self, place: &Place) -> anyhow::Result<()> {
        verbatim(&format!("{:#}", Remote::find(place)?.get::<Value>(&self.path()?).await?))
    }

    pub async fn remove(self, place: &Place) -> anyhow::Result<()> {
        let path = self.path()?;
        Kind::split(&path)
            .ok()
            .filter(|(_, id)| !id.is_empty())
            .context("name one resource, as in ingresses/stock/low")?;
        Remote::find(place)?.text(Method::DELETE, &path, String::new()).await?;
        note!("Removed {}.", self.uri);
        Ok(())
    }
}

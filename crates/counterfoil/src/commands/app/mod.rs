//! `app`.

mod develop;
mod scaffold;
mod test;

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use api::resources::{ActivateApp, ApplyDocuments, DeactivateApp, Declaration, DeleteDocument};
use api::status::ListApps;
use clap::Subcommand;
use client::commands::resources;
use client::output::{Format, table, verbatim};
use client::remote::Remote;
use client::{Inputs, Place, note, say};
use serde_json::json;

use super::check;
use super::workbench::Bench;
use crate::config::app;

#[derive(Subcommand)]
pub enum App {
    /// Make an app with one tool and its test
    New(scaffold::New),
    /// Put an app in the installed one's place, and follow its files until interrupted
    Dev {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Run an app's tests
    Test(test::Test),
    /// Check an app, and write it as one .hapk file
    Pack {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// In place of the manifest's version
        #[arg(long, short)]
        version: Option<String>,
        /// The default is ID-VERSION.hapk
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Install and activate an app, replacing any of its id
    Install {
        /// Its folder, or a .hapk file
        #[arg(default_value = ".")]
        path: PathBuf,
    },
    /// List the apps
    List(Format),
    /// Switch an app's tools on
    Activate { id: String },
    /// Switch an app's tools off
    Deactivate { id: String },
    /// Uninstall an app; the values of its settings stay
    Remove { id: String },
}

impl App {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let remote = || Remote::find(place);
        match self {
            Self::New(new) => new.run(place),
            Self::Dev { folder } => develop::run(&folder, &remote()?).await,
            Self::Test(test) => test.run(place).await,
            Self::Pack { folder, version, output } => pack(&folder, version, output, place),
            Self::Install { path } => install(&path, &remote()?).await,
            Self::List(format) => list(format, &remote()?).await,
            Self::Activate { id } => resources::report(&remote()?.ask(ActivateApp { id }).await?),
            Self::Deactivate { id } => {
                resources::report(&remote()?.ask(DeactivateApp { id }).await?)
            }
            Self::Remove { id } => {
                let uri = format!("apps/{id}");
                remote()?.ask_for_text(DeleteDocument { uri, expected: None }).await?;
                note!("Removed {id}.");
                Ok(())
            }
        }
    }
}

/// A package is the JSON that installs it.
fn pack(
    folder: &Path,
    version: Option<String>,
    output: Option<PathBuf>,
    place: &Place,
) -> anyhow::Result<()> {
    let (bench, report) = Bench::around(folder, place)?.check()?;
    check::judge(&bench, &report)?;
    let mut app = bench.app.context("that is not an app's folder")?;
    app.manifest.rest.extend(version.map(|version| ("version".into(), version.into())));
    let version = Some(app.manifest.about("version")).filter(|version| !version.is_empty());
    let version = version.map(|version| format!("-{}", version.replace('/', "-")));
    let file = output.unwrap_or_else(|| {
        format!("{}{}.hapk", app.manifest.id, version.unwrap_or_default()).into()
    });
    std::fs::write(&file, serde_json::to_string_pretty(&app)?)
        .with_context(|| format!("cannot write {}", file.display()))?;
    say!("{}", file.display())
}

async fn install(path: &Path, remote: &Remote) -> anyhow::Result<()> {
    let (mut inputs, mut warnings) = (Inputs::default(), Vec::new());
    let app = if path.is_file() {
        serde_json::from_str(&inputs.read(path)?)
            .with_context(|| format!("{} is not what `app pack` writes", path.display()))?
    } else {
        app::load(path, &mut inputs, &mut warnings)?
    };
    warnings.iter().for_each(|warning| note!("{warning}"));
    let declaration = Declaration { uri: format!("apps/{}", app.manifest.id), spec: json!(app) };
    let written = remote.ask(ApplyDocuments { documents: vec![declaration] }).await;
    resources::report(&written.map_err(|error| inputs.explain(error))?)?;
    announce(&app);
    Ok(())
}

fn announce(app: &documents::App) {
    let manifest = &app.manifest;
    let tools = Vec::from_iter(manifest.ingresses.iter().filter_map(|one| manifest.tool_name(one)));
    let tools = if tools.is_empty() { "no tools".into() } else { tools.join(", ") };
    note!("`{}` is active, with {tools}.", manifest.id);
}

async fn list(format: Format, remote: &Remote) -> anyhow::Result<()> {
    if format.json {
        return verbatim(&format!("{:#}", resources::read(remote, "apps".into()).await?));
    }
    let rows = remote.ask(ListApps {}).await?.into_iter().map(|app| {
        let state = match (app.development, app.active) {
            (true, _) => "in development",
            (_, true) => "active",
            _ => "inactive",
        };
        [app.id, app.name, app.version, state.into()]
    });
    let if_empty = "There are no apps; `counterfoil app new` makes one.";
    table(["ID", "NAME", "VERSION", "STATE"], rows, if_empty)
}

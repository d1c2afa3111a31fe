//! `app`.

mod develop;
mod scaffold;
mod test;

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use clap::Subcommand;
use gateway::admin::Written;
use http::Method;
use serde_json::{Value, json};
use server::Declaration;

use super::{check, resources};
use crate::config::Place;
use crate::config::{Inputs, app};
use crate::output::{Format, table};
use crate::remote::{Remote, segment};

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
        let switch = async |id: &str, verb: &str| {
            let written: Written = Remote::find(place)?
                .post(&format!("resources/apps/{}/{verb}", segment(id)), &())
                .await?;
            resources::report(&written)
        };
        match self {
            Self::New(new) => new.run(place),
            Self::Dev { folder } => develop::run(&folder, &Remote::find(place)?).await,
            Self::Test(test) => test.run(place).await,
            Self::Pack { folder, version, output } => pack(&folder, version, output, place),
            Self::Install { path } => install(&path, &Remote::find(place)?).await,
            Self::List(format) => list(format, &Remote::find(place)?).await,
            Self::Activate { id } => switch(&id, "activate").await,
            Self::Deactivate { id } => switch(&id, "deactivate").await,
            Self::Remove { id } => {
                Remote::find(place)?
                    .text(
                        Method::DELETE,
                        &format!("resources/apps/{}", segment(&id)),
                        String::new(),
                    )
                    .await?;
                note!("Removed {id}.");
                Ok(())
            }
        }
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        other => other.as_str().map_or_else(|| other.to_string(), String::from),
    }
}

/// A package is the JSON that installs it.
fn pack(
    folder: &Path,
    version: Option<String>,
    output: Option<PathBuf>,
    place: &Place,
) -> anyhow::Result<()> {
    let (bench, report) = check::of_app(folder, place)?;
    check::judge(&bench, &report)?;
    let mut app = bench.app.context("that is not an app's folder")?;
    app.manifest.rest.extend(version.map(|version| ("version".into(), version.into())));
    let version = app
        .manifest
        .rest
        .get("version")
        .map(|version| format!("-{}", plain(version).replace('/', "-")));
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
    resources::report(
        &remote.post("resources", &[declaration]).await.map_err(|error| inputs.explain(error))?,
    )?;
    announce(&app);
    Ok(())
}

fn announce(app: &gateway::resources::App) {
    let tools = Vec::from_iter(
        app.manifest.ingresses.iter().filter_map(|ingress| app.manifest.tool_name(ingress)),
    );
    let tools = if tools.is_empty() { "no tools".into() } else { tools.join(", ") };
    note!("`{}` is active, with {tools}.", app.manifest.id);
}

async fn list(format: Format, remote: &Remote) -> anyhow::Result<()> {
    format.print(&remote.get("resources/apps").await?, |apps: &Vec<Value>| {
        let rows = apps.iter().map(|app| {
            let state = match (app["development"] == true, app["active"] == true) {
                (true, _) => "in development",
                (_, true) => "active",
                _ => "inactive",
            };
            [
                plain(&app["id"]),
                plain(&app["manifest"]["name"]),
                plain(&app["manifest"]["version"]),
                state.into(),
            ]
        });
        table(
            ["ID", "NAME", "VERSION", "STATE"],
            rows,
            "There are no apps; `counterfoil app new` makes one.",
        )
    })
}

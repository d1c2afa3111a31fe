//! `graph`.

use std::io::Write as _;
use std::path::Path;

use anyhow::{Context as _, ensure};
use api::resources::Navigate;
use clap::Subcommand;
use client::output::{counted, verbatim};
use client::remote::Remote;
use client::{Folder, Inputs, Place, note};
use documents::graph_limits;
use graph::{Discovery, Location};
use model::Limits;
use model::secrets::holds_secret;
use serde_json::value::RawValue;

use crate::config;

#[derive(Subcommand)]
pub enum Graph {
    /// Add a database's tables, views and foreign keys to the configuration
    Init {
        /// sqlite:PATH, or postgres://…
        url: String,
        /// Print the section and change no file
        #[arg(long)]
        print: bool,
    },
    /// Run navigations, and print the result as JSON
    Query {
        /// Such as [{"edge": "orders", "node": {"fields": ["id"]}}]
        navigations: String,
    },
}

impl Graph {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        match self {
            Self::Init { url, print } => init(&url, print, place).await,
            Self::Query { navigations } => {
                let navigations = RawValue::from_string(navigations).context("that is not JSON")?;
                verbatim(&Remote::find(place)?.ask_for_text(Navigate { navigations }).await?)
            }
        }
    }
}

async fn init(url: &str, print: bool, place: &Place) -> anyhow::Result<()> {
    let file = &place.config;
    let existing =
        if file.exists() && !print { Inputs::default().read(file)? } else { String::new() };
    let name = file.display();
    ensure!(
        !existing.lines().any(|line| line.starts_with("graph:")),
        "{name} already has a `graph`; with --print you get a fresh one to take from"
    );
    ensure!(
        !existing.trim_start().starts_with('{'),
        "{name} is JSON; add what --print gives by hand"
    );
    let filled = Inputs::default().fill(url, Path::new("")).map_err(anyhow::Error::msg)?;
    let as_file = || Path::new(&filled).is_file().then(|| Location::Sqlite(filled.clone().into()));
    let location = config::graph::location(&filled, Path::new("")).or_else(as_file);
    let location = location.context("name the database as sqlite:PATH, or by a postgres:// URL")?;

    let (read, limits) = (location.clone(), graph_limits(&Limits::default()));
    let Discovery { mapping, left_out } =
        tokio::task::spawn_blocking(move || graph::discover(&read, limits)).await??;
    left_out.iter().for_each(|what| note!("Left out {what}."));
    ensure!(!mapping.nodes.is_empty(), "the database has no table that can be read");

    let folder = std::path::absolute(file)?.parent().map(Path::to_path_buf).unwrap_or_default();
    let relative = |path: &Path| {
        std::path::absolute(path)
            .map(|path| path.strip_prefix(&folder).unwrap_or(&path).display().to_string())
    };
    let database = match &location {
        _ if filled != url => url.into(),
        Location::Sqlite(path) => format!("sqlite:{}", relative(path)?.replace("${", "$${")),
        Location::Postgres(url) if !holds_secret(url) => url.clone(),
        Location::Postgres(_) if print => "${DATABASE_URL}".into(),
        Location::Postgres(url) => {
            let file = format!("{}/graph.database", Folder::SECRETS);
            place.folder().write(&file, url)?;
            format!("${{file:{}}}", relative(&place.folder().0.join(file))?)
        }
    };
    let section = config::graph::section(&database, &mapping);
    if print {
        return verbatim(section.trim_end());
    }
    let mut appended = std::fs::File::options().create(true).append(true).open(file)?;
    write!(appended, "{}{section}", if existing.is_empty() { "" } else { "\n" })?;
    let sets = Vec::from_iter(mapping.nodes.values().map(|node| node.set()));
    note!("Added {} to {name}: {}.", counted(sets.len(), "node"), sets.join(", "));
    note!(
        "No token can read them until it is given the permission. Next, with the gateway \
         running: `counterfoil sql --tables`, or `counterfoil app new`."
    );
    Ok(())
}

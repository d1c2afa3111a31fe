//! `serve`, `reload` and `stop`.

use std::io::IsTerminal as _;
use std::time::Duration;

use anyhow::Context as _;
use clap::Args;
use client::commands::status;
use client::{Inputs, Place, note, say};
use platform::signals::{End, Reload};

use crate::config::{self, Config};
use crate::node::{Overrides, RunningNode};

#[derive(Args)]
pub struct Serve {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", value_parser = address)]
    listen: Option<String>,
    /// A PostgreSQL URL, to use in place of SQLite
    #[arg(long, env = "COUNTERFOIL_DATABASE", hide_env_values = true, value_name = "URL")]
    database: Option<String>,
    #[command(flatten)]
    pub logging: crate::telemetry::Logging,
    /// Leave the session of whoever started this, so as to outlive it
    #[arg(long, hide = true)]
    detached: bool,
}

pub fn address(text: &str) -> Result<String, &'static str> {
    config::is_address(text)
        .then(|| text.into())
        .ok_or("write a host and a port, as in 127.0.0.1:7070")
}

impl Serve {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let Self { listen, database, logging, detached } = self;
        anyhow::ensure!(
            database.as_deref().is_none_or(config::is_postgres),
            "--database takes a `postgres://` URL"
        );
        if detached {
            platform::process::detach()?;
        }
        let mut node =
            RunningNode::start(place, Overrides { listen, database: database.map(Some) }).await?;
        let (overview, signals) = node.administration.status();
        if logging.is_for_people() {
            status::advise(&overview);
            status::point_to(&signals);
        }
        // The link makes an owner, so it is shown to a person at a terminal and never to a log.
        if std::io::stderr().is_terminal()
            && let Some(link) = node.founding_link().await?
        {
            note!("To open the console, make the first account at {link}");
        }
        // Whoever started us may not be reading, and that is no reason to stop.
        let _ = say!("listening on {}", node.address);
        node.run().await;
        node.stop().await;
        Ok(())
    }
}

fn send(place: &Place, ask: fn(i32) -> std::io::Result<()>) -> anyhow::Result<()> {
    let folder = place.folder();
    let running = folder.running();
    let running =
        running.with_context(|| format!("no gateway is running on {}", folder.0.display()))?;
    ask(running.pid).context("cannot signal the gateway")
}

pub async fn reload(place: &Place) -> anyhow::Result<()> {
    // Variables are the gateway's own affair, but a mistake in the text is best shown here.
    let mut inputs = Inputs::default();
    match Config::load(place, &mut inputs) {
        Err(error) if inputs.variables.iter().all(|name| std::env::var_os(name).is_some()) => {
            return Err(error);
        }
        _ => send(place, Reload::ask)?,
    }
    note!("The gateway is reading its file again; `counterfoil status` shows how it went.");
    Ok(())
}

pub async fn stop(place: &Place) -> anyhow::Result<()> {
    send(place, End::ask)?;
    while place.folder().is_locked() {
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
    note!("The gateway has stopped.");
    Ok(())
}

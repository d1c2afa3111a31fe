//! `config apply`.

use api::resources::{ApplyFile, ApplyRequest, Swing};
use clap::Subcommand;
use client::commands::receipts::time;
use client::output::Format;
use client::remote::Remote;
use client::{Place, note, say};
use jiff::Timestamp;

use crate::config;

#[derive(Subcommand)]
pub enum Config {
    /// Apply the file, and show who gains and loses what
    Apply {
        /// Only show it, and how past calls would have gone
        #[arg(long)]
        dry_run: bool,
        /// For a dry run: the calls since this time are decided again
        #[arg(long, value_parser = time, default_value = "24h")]
        since: Timestamp,
        #[command(flatten)]
        format: Format,
    },
}

impl Config {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let Self::Apply { dry_run, since, format } = self;
        let request = ApplyRequest { digest: config::digest(&place.config)?, dry_run };
        let remote = Remote::find_at_home(place)?;
        let mut plan = remote.ask(ApplyFile { request }).await?;
        if dry_run && !plan.steps.is_empty() {
            plan.replay = Some(super::replay::replay(place, since, &remote).await?);
        }
        format.print(&plan, |plan| {
            plan.steps.iter().try_for_each(|step| say!("{step}"))?;
            plan.swings.iter().try_for_each(|Swing { caller, gains, loses }| {
                let mut sides = [("gains", gains), ("loses", loses)]
                    .into_iter()
                    .filter(|(_, what)| !what.is_empty());
                sides.try_for_each(|(verb, what)| say!("{caller} {verb} {}", what.join(", ")))
            })?;
            plan.replay.iter().try_for_each(super::replay::print)
        })?;
        match (plan.steps.is_empty(), plan.is_applied) {
            (true, _) => note!("The store already says what the file says."),
            (false, true) => note!("Applied."),
            (false, false) => note!("Nothing was changed."),
        }
        Ok(())
    }
}

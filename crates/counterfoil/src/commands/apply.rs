//! `config apply`.

use clap::Subcommand;
use gateway::admin::{Plan, Swing};
use server::ApplyRequest;

use crate::config;
use crate::config::Place;
use crate::output::Format;
use crate::remote::Remote;

#[derive(Subcommand)]
pub enum Config {
    /// Apply the file, and show who gains and loses what
    Apply {
        /// Only show it
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        format: Format,
    },
}

impl Config {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let Self::Apply { dry_run, format } = self;
        let request = ApplyRequest { digest: config::digest(&place.config)?, dry_run };
        let plan: Plan = Remote::find_at_home(place)?.post("api/config/apply", &request).await?;
        format.print(&plan, |plan| {
            plan.steps.iter().try_for_each(|step| say!("{step}"))?;
            plan.swings.iter().try_for_each(|Swing { caller, gains, loses }| {
                let mut sides = [("gains", gains), ("loses", loses)]
                    .into_iter()
                    .filter(|(_, what)| !what.is_empty());
                sides.try_for_each(|(verb, what)| say!("{caller} {verb} {}", what.join(", ")))
            })
        })?;
        note!(
            "{}",
            match (plan.steps.is_empty(), plan.is_applied) {
                (true, _) => "The store already says what the file says.",
                (false, true) => "Applied.",
                (false, false) => "Nothing was changed.",
            }
        );
        Ok(())
    }
}

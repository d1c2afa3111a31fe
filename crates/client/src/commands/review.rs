//! `tools review` and `tools approve`.

use api::tools::{self, ApproveTools, GetReview, ListReviews, PendingTool, ToolChoice, Waiting};
use clap::Args;

use crate::Reported;
use crate::output::{Format, brief, counted};
use crate::remote::Remote;

/// An OpenAPI document can offer thousands. `--json` has them all.
const NAMES_CHARS_MAX: usize = 600;

#[derive(Args)]
pub struct Review {
    connection: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Args)]
pub struct Approve {
    connection: String,
    /// Tools, as their server names them
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    tools: Vec<String>,
    /// Everything that waits
    #[arg(long)]
    all: bool,
    /// Fail unless what waits is still what the review with this digest showed
    #[arg(long, value_name = "DIGEST")]
    expect: Option<String>,
}

impl Review {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let reviews = match self.connection {
            Some(connection) => remote.ask(GetReview { connection }).await?,
            None => remote.ask(ListReviews {}).await?,
        };
        self.format.print(&reviews, |reviews| reviews.iter().try_for_each(print))?;
        for tools::Review { connection, .. } in reviews.iter().filter(|review| review.is_stale) {
            note!("{connection} could not be asked for its tools; `counterfoil status` says why.");
        }
        if reviews.iter().any(|review| review.is_stale || !review.pending.is_empty()) {
            return Err(Reported.into());
        }
        note!("Nothing waits for review.");
        Ok(())
    }
}

fn print(review: &tools::Review) -> anyhow::Result<()> {
    let tools::Review { connection, digest, pending, not_allowed, .. } = review;
    for one @ PendingTool { tool, state, is_write, .. } in pending {
        let state = match state {
            _ if one.is_accepted => "is approved, and waits for `counterfoil lock`",
            Waiting::New => "is new, and withheld",
            Waiting::Changed => "has changed, and is withheld",
            Waiting::Drifted => "has changed a little, and is served as it was reviewed",
        };
        let access = if *is_write { "write" } else { "read" };
        say!("{connection}: {tool} {state}. Once approved it is a {access}.")?;
        let (old, new) = one.texts();
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename("reviewed").set_modified_filename("offered");
        say!("{}", options.create_patch(&old, &new))?;
    }
    if !not_allowed.is_empty() {
        let names = brief(&not_allowed.join(", "), NAMES_CHARS_MAX);
        say!("{connection}: offered, but not in its `allow` list: {names}")?;
    }
    if !pending.is_empty() {
        note!(
            "To publish all of this: counterfoil tools approve {connection} --all --expect \
             {digest}"
        );
    }
    Ok(())
}

impl Approve {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let Self { connection, tools, all, expect } = self;
        let choice = ToolChoice { tools, all, expect };
        let approved = remote.ask(ApproveTools { connection: connection.clone(), choice }).await?;
        match approved.len() {
            0 => note!("Nothing of that was waiting."),
            count => note!("Approved {}: {}.", counted(count, "tool"), approved.join(", ")),
        }
        let reviews = remote.ask(GetReview { connection }).await?;
        let unusable = reviews.iter().flat_map(|review| &review.unusable);
        for (tool, why) in unusable.filter(|(tool, _)| approved.contains(tool)) {
            note!("warning: {tool} stays withheld: {why}");
        }
        if reviews.iter().any(|review| review.is_locked) {
            note!(
                "counterfoil.lock decides what is published: run `counterfoil lock`, and commit it."
            );
        }
        Ok(())
    }
}

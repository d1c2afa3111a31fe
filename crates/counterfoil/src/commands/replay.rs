//! `replay`.

use std::path::PathBuf;

use anyhow::Context as _;
use api::JsonLines;
use api::governing::{self, Trial};
use clap::Args;
use client::commands::receipts::time;
use client::output::{Format, counted, progress};
use client::remote::Remote;
use client::{Inputs, Place, say};
use documents::Document;
use jiff::Timestamp;
use model::hindsight::{Difference, Replayed, Replaying};

use crate::config::Config;

#[derive(Args)]
pub struct Replay {
    /// A configuration file; it needs none of its secrets
    file: PathBuf,
    #[arg(long, value_parser = time, default_value = "7d")]
    since: Timestamp,
    #[command(flatten)]
    format: Format,
}

impl Replay {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let candidate = Place { config: self.file, data: place.data.clone() };
        let replayed = replay(&candidate, self.since, &Remote::find_at_home(place)?).await?;
        self.format.print(&replayed, print)
    }
}

pub async fn replay(
    candidate: &Place,
    since: Timestamp,
    remote: &Remote,
) -> anyhow::Result<Replayed> {
    let mut inputs = Inputs::lenient();
    let documents =
        Config::load(candidate, &mut inputs)?.documents.iter().map(Document::outline).collect();
    let asking = remote.ask_for_stream(governing::Replay {
        trial: Trial { since, documents, is_whole_file: true },
    });
    let (head, mut body) = asking.await.map_err(|error| inputs.explain(error))?.into_parts();
    let records = head
        .headers
        .get(JsonLines::RECORDS_HEADER)
        .and_then(|count| count.to_str().ok()?.parse().ok());
    let (bar, mut pending) =
        (progress(records, "{wide_bar} {human_pos}/{human_len} records"), Vec::new());
    loop {
        pending.extend(body.chunk().await?.context("the replay was cut off")?);
        while let Some(end) = pending.iter().position(|byte| *byte == b'\n') {
            match serde_json::from_slice(pending.drain(..=end).as_slice())? {
                Replaying::Read(count) => bar.set_position(count),
                Replaying::Done(replayed) => {
                    bar.finish_and_clear();
                    return Ok(replayed);
                }
            }
        }
    }
}

pub fn print(replayed: &Replayed) -> anyhow::Result<()> {
    for Difference { caller, tool, was, becomes, why, calls, examples } in &replayed.differences {
        say!(
            "{} of {tool} by {caller}: {was}, and would be {becomes}, as {why}",
            counted(*calls, "call")
        )?;
        examples.iter().try_for_each(|one| {
            say!("    receipt {}: {}", one.seq, one.arguments.replace('\n', " "))
        })?;
    }
    for one in &replayed.unjudged {
        say!("{} cannot be judged, as {}", counted(one.calls, "call"), one.why)?;
    }
    say!("{}", replayed.summary())
}

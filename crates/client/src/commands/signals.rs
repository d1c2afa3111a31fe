//! `signals`.

use std::time::Duration;

use api::status::ListSignals;
use clap::Args;
use model::Signal;

use crate::output::Format;
use crate::remote::Remote;

#[derive(Args)]
pub struct Signals {
    /// Only those whose key begins so, such as connections/docs
    #[arg(default_value = "", hide_default_value = true)]
    prefix: String,
    /// Print them again whenever they change
    #[arg(long, short)]
    watch: bool,
    #[command(flatten)]
    format: Format,
}

impl Signals {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let below = self.prefix.trim_start_matches("signals").trim_start_matches('/');
        let prefix = format!("signals/{below}");
        let mut shown = None;
        loop {
            let mut signals = remote.ask(ListSignals {}).await?;
            signals.retain(|signal| signal.key.starts_with(&prefix));
            if shown.as_ref() != Some(&signals) {
                self.format.print(shown.insert(signals), |signals| print(signals))?;
            }
            if !self.watch {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

pub fn line(Signal { key, severity, code, message, .. }: &Signal) -> String {
    let severity = format!("{severity:?}").to_lowercase();
    format!("{severity}: {code} at {key}\n  {}", message.replace('\n', "\n  "))
}

fn print(signals: &[Signal]) -> anyhow::Result<()> {
    if signals.is_empty() {
        note!("There are no signals.");
    }
    signals.iter().try_for_each(|signal| say!("{}", line(signal)))
}

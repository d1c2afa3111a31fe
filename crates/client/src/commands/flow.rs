//! `flow`.

use api::flow::{ClearExposure, EndAllowance, FlowStatus, GetFlow};
use clap::Subcommand;

use crate::output::{Format, local_time, name, table};
use crate::remote::Remote;

#[derive(Subcommand)]
pub enum Flow {
    /// List the exposed tokens, the allowances, and what has no label
    Status(Format),
    /// Forget what a token has read. This needs `counterfoil login`
    Clear {
        /// Its name or id
        token: String,
    },
    /// Take an allowance back
    Revoke { id: String },
}

impl Flow {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        match self {
            Self::Status(format) => return format.print(&remote.ask(GetFlow {}).await?, print),
            Self::Clear { token } => {
                remote.ask_for_text(ClearExposure { name: token.clone() }).await?;
                note!("The guard has forgotten what `{token}` has read.");
            }
            Self::Revoke { id } => {
                remote.ask_for_text(EndAllowance { id }).await?;
                note!("The allowance is taken back.");
            }
        }
        Ok(())
    }
}

fn print(
    FlowStatus { guard, exposed, more, allowances, unlabelled }: &FlowStatus,
) -> anyhow::Result<()> {
    say!("The guard is set to {}.\n", name(guard))?;
    let rows = exposed.iter().map(|token| {
        let tools = Vec::from_iter(token.readings.iter().map(|reading| &*reading.tool));
        [token.name.clone(), local_time(token.until), tools.join(", ")]
    });
    table(["EXPOSED", "UNTIL", "BY"], rows, "No token has read anything untrusted.")?;
    if *more {
        say!("These are only the ones that were exposed last.")?;
    }
    say!("")?;
    let rows = allowances.iter().map(|one| {
        let (leave, until) = (one.leave.to_string(), one.until.map(local_time).unwrap_or_default());
        [one.id.clone(), one.caller.clone(), leave, one.given_by.clone(), until]
    });
    table(["ALLOWANCE", "CALLER", "LEAVE", "GIVEN BY", "UNTIL"], rows, "There is no allowance.")?;
    let keys = Vec::from_iter(unlabelled.iter().map(|one| &*one.connection));
    match keys.is_empty() {
        true => Ok(()),
        false => say!("\nTrusted for want of a label: {}", keys.join(", ")),
    }
}

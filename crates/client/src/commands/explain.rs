//! `explain`.

use api::tools::{Explanation, PermissionCheck, Question};
use clap::Args;

use crate::output::Format;
use crate::remote::Remote;

#[derive(Args)]
pub struct Explain {
    tool: String,
    /// The name or id of the token in question
    #[arg(long, value_name = "NAME")]
    token: Option<String>,
    /// The member in question
    #[arg(long, conflicts_with = "token")]
    user: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Explain {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let question = Question { tool: self.tool, caller: self.token.or(self.user) };
        self.format.print(&remote.ask(api::tools::Explain { question }).await?, print)
    }
}

pub fn print(explanation: &Explanation) -> anyhow::Result<()> {
    let Explanation { tool, caller, allowed, reason, checks, .. } = explanation;
    say!("{caller} {} call {tool}: {reason}", if *allowed { "can" } else { "cannot" })?;
    checks.iter().try_for_each(|PermissionCheck { needs, held, granted_by }| {
        let source =
            granted_by.as_ref().map(|source| format!(", granted by {source}")).unwrap_or_default();
        say!("  {} {needs}{source}", if *held { "holds" } else { "lacks" })
    })
}

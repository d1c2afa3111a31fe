//! `suspend` and `resume`.

use api::governing::{ListSuspensions, Resume, Suspend};
use clap::Args;
use documents::Suspended;

use crate::output::{Format, local_time, table};
use crate::remote::Remote;

#[derive(Args)]
pub struct Target {
    /// A person, a service account or a workload, by name
    #[arg(group = "what")]
    principal: Option<String>,
    /// Every call of this connection
    #[arg(long, group = "what", value_name = "NAME")]
    connection: Option<String>,
    /// Every tool that writes, in this workspace
    #[arg(long, group = "what")]
    writes: bool,
    #[command(flatten)]
    format: Format,
}

impl Target {
    fn what(&self) -> Option<Suspended> {
        let principal = self.principal.clone().map(Suspended::Principal);
        let connection = self.connection.clone().map(Suspended::Connection);
        principal.or(connection).or(self.writes.then_some(Suspended::Writes))
    }

    pub async fn suspend(self, remote: &Remote) -> anyhow::Result<()> {
        let Some(what) = self.what() else { return self.list(remote).await };
        remote.ask_for_text(Suspend { what: what.clone() }).await?;
        note!("Suspended {what}. The same with `resume` ends that.");
        Ok(())
    }

    pub async fn resume(self, remote: &Remote) -> anyhow::Result<()> {
        let Some(what) = self.what() else {
            anyhow::bail!("name what to resume; `counterfoil suspend` lists what is suspended");
        };
        remote.ask_for_text(Resume { what: what.clone() }).await?;
        note!("Resumed {what}.");
        Ok(())
    }

    async fn list(self, remote: &Remote) -> anyhow::Result<()> {
        self.format.print(&remote.ask(ListSuspensions {}).await?, |all| {
            let rows =
                all.iter().map(|one| [one.what.to_string(), one.by.clone(), local_time(one.at)]);
            table(["SUSPENDED", "BY", "SINCE"], rows, "Nothing is suspended.")
        })
    }
}

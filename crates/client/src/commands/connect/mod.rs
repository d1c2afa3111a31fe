//! `connect`: connections that are made through the API.

mod add;
mod credential;
mod direct;

use anyhow::Context as _;
use api::connections::{
    Actions, Allowlist, ConnectionSummary, DeleteConnection, GetAllowlist, GetRepositories,
    ListConnections, ListConnectors, ListUsableConnections, RepositoryMode, SaveAllowlist,
    SaveRepositories, Selection,
};
use clap::{Args, Subcommand};
pub use direct::{call, tools};
use serde_json::json;

use crate::output::{Format, brief, name, table};
use crate::remote::Remote;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Connect {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    add: Option<add::Add>,
}

#[derive(Subcommand)]
enum Command {
    /// List what can be connected
    Catalog(Format),
    /// List every connection
    Status(Format),
    /// List the connections that an agent can use
    List(Format),
    /// Delete a connection
    Disconnect {
        /// Its key, or `provider:name`
        #[arg(required_unless_present = "provider", conflicts_with = "provider")]
        connection: Option<String>,
        #[arg(long)]
        provider: Option<String>,
        #[arg(long, requires = "provider")]
        name: Option<String>,
    },
    /// Show which of a connection's tools are enabled, or enable exactly these
    Allow {
        connection: String,
        tools: Vec<String>,
        /// Enable none
        #[arg(long, conflicts_with = "tools")]
        none: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show a GitHub connection's repositories, or hold it to exactly these
    Repositories {
        connection: String,
        #[arg(value_name = "OWNER/NAME")]
        names: Vec<String>,
        /// Let it reach all again
        #[arg(long, conflicts_with = "names")]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print one connection's enabled tools as JSON
    Tools { connection: String },
    /// Call one connection's tool, or GET a path of its provider
    Call(direct::Call),
    /// Store a credential for a command-line tool, read from standard input
    Import(credential::Import),
    /// Print a credential; for AWS, as `credential_process` wants it
    Credential(credential::Export),
}

fn print_connections(all: Vec<&ConnectionSummary>) -> anyhow::Result<()> {
    if all.is_empty() {
        note!("There are none; `counterfoil connect catalog` lists what can be connected.");
    }
    all.into_iter().try_for_each(|one| say!("{}:{} {}", one.provider, one.name, name(one.status)))
}

fn yes_or_no(is_so: bool) -> String {
    if is_so { "yes" } else { "no" }.into()
}

fn print_actions(allowlist: &Allowlist) -> anyhow::Result<()> {
    let rows = allowlist.actions.iter().map(|one| {
        let description = brief(&one.description, 70);
        [brief(&one.name, 70), name(one.access), yes_or_no(one.enabled), description]
    });
    table(["TOOL", "ACCESS", "ENABLED", "DESCRIPTION"], rows, "It has no tools.")
}

impl Connect {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let Some(command) = self.command else {
            let unnamed = "name a provider; `counterfoil connect catalog` lists them";
            return self.add.context(unnamed)?.run(remote).await;
        };
        match command {
            Command::Catalog(format) => {
                let all = remote.ask(ListConnectors {}).await?;
                let rows = all.connectors.iter().map(|one| {
                    [one.id.clone(), one.label.clone(), name(one.surface), name(one.auth_mode)]
                });
                format.print(&all, |_| table(["ID", "NAME", "SURFACE", "SIGN-IN"], rows, ""))
            }
            Command::Status(format) => {
                let all = remote.ask(ListConnections {}).await?;
                let summaries = all.connections.iter().map(|one| &one.summary).collect();
                format.print(&all, |_| print_connections(summaries))
            }
            Command::List(format) => {
                let all = remote.ask(ListUsableConnections {}).await?;
                format.print(&all, |all| print_connections(all.connections.iter().collect()))
            }
            Command::Disconnect { connection, provider, name } => {
                let provider = connection.or(provider).unwrap_or_default();
                let id = name.map_or(provider.clone(), |name| format!("{provider}:{name}"));
                remote.ask(DeleteConnection { id: id.clone() }).await?;
                note!("Disconnected {id}.");
                Ok(())
            }
            Command::Allow { connection: id, tools, none, format } => {
                let actions = Actions { enabled_actions: json!(tools), expect: None };
                let allowlist = match none || !tools.is_empty() {
                    true => remote.ask(SaveAllowlist { id, actions }).await?,
                    false => remote.ask(GetAllowlist { id }).await?,
                };
                format.print(&allowlist, |allowlist| print_actions(allowlist))
            }
            Command::Repositories { connection, names, all, format } => {
                repositories(remote, connection, &names, all, format).await
            }
            Command::Tools { connection } => say!("{:#}", json!(tools(remote, &connection).await?)),
            Command::Call(call) => call.run(remote).await,
            Command::Import(import) => import.run(remote).await,
            Command::Credential(export) => export.run(remote).await,
        }
    }
}

async fn repositories(
    remote: &Remote,
    id: String,
    names: &[String],
    all: bool,
    format: Format,
) -> anyhow::Result<()> {
    let mut policy = remote.ask(GetRepositories { id: id.clone() }).await?;
    if all || !names.is_empty() {
        let id_of = |name: &String| {
            let found =
                policy.repositories.iter().find(|one| one.full_name.eq_ignore_ascii_case(name));
            found
                .map(|one| &one.id)
                .with_context(|| format!("the connection does not reach `{name}`"))
        };
        let ids: Vec<_> = names.iter().map(id_of).collect::<Result<_, _>>()?;
        let mode = if all { RepositoryMode::All } else { RepositoryMode::Selected };
        let selection = Selection { mode: json!(mode), repository_ids: json!(ids) };
        policy = remote.ask(SaveRepositories { id, selection }).await?;
    }
    format.print(&policy, |policy| {
        let rows = policy.repositories.iter().map(|one| {
            let is_reached = policy.mode == RepositoryMode::All || policy.selects(one);
            [one.full_name.clone(), yes_or_no(is_reached)]
        });
        table(["REPOSITORY", "REACHED"], rows, "There are none.")
    })
}

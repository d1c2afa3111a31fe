//! `connect`: connections that are made through the API.

mod add;
mod credential;
mod direct;

use clap::{Args, Subcommand};
use http::Method;
use serde_json::{Value, json};

pub use direct::{call, tools};

use crate::config::Place;
use crate::output::{Format, brief, rows, table, text};
use crate::remote::{Remote, segment};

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

fn print_connections(answer: &Value) -> anyhow::Result<()> {
    if rows(answer, "connections").next().is_none() {
        note!("There are none; `counterfoil connect catalog` lists what can be connected.");
    }
    rows(answer, "connections").try_for_each(|one| {
        say!("{}:{} {}", text(&one["provider"]), text(&one["name"]), text(&one["status"]))
    })
}

fn print_actions(answer: &Value) -> anyhow::Result<()> {
    let actions = rows(answer, "actions").map(|one| {
        let enabled = if one["enabled"] == true { "yes" } else { "no" };
        [text(&one["name"]), text(&one["access"]), enabled, text(&one["description"])]
            .map(|cell| brief(cell, 70))
    });
    table(["TOOL", "ACCESS", "ENABLED", "DESCRIPTION"], actions, "It has no tools.")
}

impl Connect {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let remote = &Remote::find(place)?;
        let of = |connection: &str, part: &str| {
            format!("connect/connections/{}{part}", segment(connection))
        };
        match (self.command, self.add) {
            (None, None) => {
                anyhow::bail!("name a provider; `counterfoil connect catalog` lists them")
            }
            (None, Some(add)) => add.run(remote).await,
            (Some(Command::Catalog(format)), _) => {
                format.print(&remote.get("connect/connectors").await?, |all| {
                    let row = |one: &Value| {
                        ["id", "label", "surface", "authMode"].map(|key| text(&one[key]).into())
                    };
                    table(
                        ["ID", "NAME", "SURFACE", "SIGN-IN"],
                        rows(all, "connectors").map(row),
                        "",
                    )
                })
            }
            (Some(Command::Status(format)), _) => {
                format.print(&remote.get("connect/connections").await?, print_connections)
            }
            (Some(Command::List(format)), _) => {
                format.print(&remote.get("connect/agent/connections").await?, print_connections)
            }
            (Some(Command::Disconnect { connection, provider, name }), _) => {
                let provider = connection.or(provider).unwrap_or_default();
                let connection = name.map_or(provider.clone(), |name| format!("{provider}:{name}"));
                remote.delete::<Value>(&of(&connection, "")).await?;
                note!("Disconnected {connection}.");
                Ok(())
            }
            (Some(Command::Allow { connection, tools, none, format }), _) => {
                let path = of(&connection, "/actions");
                let answer = match none || !tools.is_empty() {
                    true => {
                        remote
                            .submit(Method::PATCH, &path, &json!({ "enabledActions": tools }))
                            .await?
                    }
                    false => remote.get(&path).await?,
                };
                format.print(&answer, print_actions)
            }
            (Some(Command::Repositories { connection, names, all, format }), _) => {
                repositories(remote, &of(&connection, "/repositories"), &names, all, format).await
            }
            (Some(Command::Tools { connection }), _) => {
                say!("{:#}", tools(remote, &connection).await?)
            }
            (Some(Command::Call(call)), _) => call.run(remote).await,
            (Some(Command::Import(import)), _) => import.run(remote).await,
            (Some(Command::Credential(export)), _) => export.run(remote).await,
        }
    }
}

async fn repositories(
    remote: &Remote,
    path: &str,
    names: &[String],
    all: bool,
    format: Format,
) -> anyhow::Result<()> {
    let mut policy: Value = remote.get(path).await?;
    if all || !names.is_empty() {
        let id = |name: &String| {
            let found = rows(&policy, "repositories")
                .find(|one| text(&one["fullName"]).eq_ignore_ascii_case(name));
            found
                .map(|one| &one["id"])
                .ok_or_else(|| anyhow::anyhow!("the connection does not reach `{name}`"))
        };
        let ids: Vec<_> = names.iter().map(id).collect::<Result<_, _>>()?;
        let selection =
            json!({ "mode": if all { "all" } else { "selected" }, "repositoryIds": ids });
        policy = remote.submit(Method::PATCH, path, &selection).await?;
    }
    format.print(&policy, |policy| {
        let row = |one: &Value| {
            let is_reached =
                policy["mode"] == "all" || rows(policy, "repositoryIds").any(|id| *id == one["id"]);
            [text(&one["fullName"]), if is_reached { "yes" } else { "no" }].map(String::from)
        };
        table(["REPOSITORY", "REACHED"], rows(policy, "repositories").map(row), "There are none.")
    })
}

//! The commands, and where each is carried out.

use clap::{CommandFactory as _, Parser, Subcommand};
use client::commands::{
    approvals, connect, doctor, explain, jobs, people, receipts, recover, resources, roles,
    signals, sql, status, suspend, token, tools, workspace,
};
use client::output::Format;
use client::remote::Remote;
use client::{Place, say};

use crate::commands::{graph, lock, replay, *};
use crate::node::keys;
use crate::{clients, config};

/// A self-hosted MCP gateway that leaves a receipt for every call.
#[derive(Parser)]
#[command(name = "counterfoil", version)]
pub struct Cli {
    #[command(flatten)]
    place: Place,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve a sample shop with real tools
    Demo(demo::Demo),
    /// Write a starting counterfoil.yaml
    Init(init::Init),
    /// Run the gateway
    Serve(serve::Serve),
    /// Check the configuration, an app or a component without serving
    Check(check::Check),
    /// Write the reviewed definitions to counterfoil.lock, or check the servers against it
    Lock(lock::Lock),
    /// Decide past calls again under another configuration, and send nothing
    Replay(replay::Replay),
    /// Run one component here, and print its result as JSON
    Run(run::Run),
    /// Map a database, and query it
    #[command(subcommand)]
    Graph(graph::Graph),
    /// Ask the database in SQL, as far as your token may read it
    Sql(sql::Sql),
    /// Make, develop, test, pack and install apps
    #[command(subcommand, alias = "apps")]
    App(app::App),
    /// Write the components, ingresses, roles and registry values of a manifest
    Apply(resources::Apply),
    /// Print resources as JSON
    Get(resources::Named),
    /// Remove a resource
    Remove(resources::Named),
    /// Show the connections, and what is withheld
    Status(Format),
    /// Make the running gateway read its file again, new commands included
    Reload,
    /// Stop the gateway that runs on this data folder
    Stop,
    /// Make, list and revoke tokens
    #[command(subcommand)]
    Token(token::Token),
    /// Work out the role that a caller needs
    #[command(subcommand)]
    Roles(roles::Roles),
    /// Stop a principal, a connection or all writes at once, or list what is stopped
    Suspend(suspend::Target),
    /// End a suspension
    Resume(suspend::Target),
    /// List, call, review and approve tools
    Tools(tools::Tools),
    /// Connect a provider, and manage connections
    Connect(connect::Connect),
    /// List, make and choose workspaces, and manage their members
    #[command(subcommand)]
    Workspace(workspace::Workspace),
    /// Invite and remove people, and reset their passwords
    #[command(subcommand)]
    People(people::People),
    /// Sign this terminal in at a gateway, through a browser
    Login(login::Login),
    /// Sign in, and show how to add the gateway to each MCP client
    Setup(login::Login),
    /// Revoke and forget what `login` saved
    Logout,
    /// Check the gateway, the token and each connection
    Doctor(Format),
    /// Say why a caller can or cannot use a tool
    Explain(explain::Explain),
    /// List, approve and reject the calls that wait for a person
    #[command(subcommand)]
    Approvals(approvals::Approvals),
    /// Show what the flow guard knows, clear a token, and take allowances back
    #[command(subcommand)]
    Flow(client::commands::flow::Flow),
    /// List, start, cancel and retry jobs
    #[command(subcommand)]
    Jobs(jobs::Jobs),
    /// Show what wants attention
    Signals(signals::Signals),
    /// List, export and verify receipts
    #[command(subcommand)]
    Receipts(receipts::Receipts),
    /// Set up MCP clients, and bridge them over stdio
    #[command(subcommand)]
    Mcp(clients::Mcp),
    /// Apply the file to a store that several nodes share
    #[command(subcommand)]
    Config(apply::Config),
    /// Write the whole store and its key to a file, also while it is served
    Backup(backup::Backup),
    /// Fill an empty store from a backup
    Restore(backup::Backup),
    /// Move this folder's SQLite store into an empty PostgreSQL database
    Move { url: String },
    /// Take up service again after the store has gone back in time, as in a failover
    Recover(Format),
    /// Make and rotate keys
    #[command(subcommand)]
    Key(Key),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of a file, for an editor
    Schema { file: config::Schema },
}

#[derive(Subcommand)]
enum Key {
    /// Print a new key, for COUNTERFOIL_KEY
    New,
    /// Add a key to the data folder, under which secrets are sealed from the next start
    Rotate,
}

impl Cli {
    pub fn logging(&self) -> crate::telemetry::Logging {
        if let Command::Serve(serve) = &self.command { serve.logging } else { Default::default() }
    }

    pub async fn run(self) -> anyhow::Result<()> {
        let place = &self.place;
        let remote = || Remote::find(place);
        match self.command {
            Command::Demo(command) => command.run().await,
            Command::Init(command) => command.run(place).await,
            Command::Serve(command) => command.run(place).await,
            Command::Check(command) => command.run(place).await,
            Command::Lock(command) => command.run(place).await,
            Command::Replay(command) => command.run(place).await,
            Command::Roles(command) => command.run(&remote()?).await,
            Command::Suspend(target) => target.suspend(&remote()?).await,
            Command::Resume(target) => target.resume(&remote()?).await,
            Command::Run(command) => command.run(place).await,
            Command::Graph(command) => command.run(place).await,
            Command::Sql(command) => command.run(&remote()?).await,
            Command::App(command) => command.run(place).await,
            Command::Apply(command) => command.run(place).await,
            Command::Get(command) => command.get(place).await,
            Command::Remove(command) => command.remove(place).await,
            Command::Status(format) => status::run(format, &remote()?).await,
            Command::Reload => serve::reload(place).await,
            Command::Stop => serve::stop(place).await,
            Command::Token(command) => command.run(&remote()?).await,
            Command::Tools(command) => command.run(&remote()?).await,
            Command::Connect(command) => command.run(&remote()?).await,
            Command::Workspace(command) => command.run(place).await,
            Command::People(command) => command.run(&Remote::find_at_home(place)?).await,
            Command::Login(command) => command.run().await.map(drop),
            Command::Setup(command) => command.set_up().await,
            Command::Logout => login::logout().await,
            Command::Doctor(format) => doctor::run(format, place).await,
            Command::Key(Key::Rotate) => keys::rotate_key(&place.folder()),
            Command::Explain(command) => command.run(&remote()?).await,
            Command::Approvals(command) => command.run(&Remote::find_in_person(place)?).await,
            Command::Flow(command) => command.run(&Remote::find_in_person(place)?).await,
            Command::Jobs(command) => command.run(&remote()?).await,
            Command::Signals(command) => command.run(&remote()?).await,
            Command::Receipts(command) => command.run(place).await,
            Command::Mcp(command) => command.run(place).await,
            Command::Config(command) => command.run(place).await,
            Command::Backup(command) => command.write(place).await,
            Command::Restore(command) => command.restore(place).await,
            Command::Recover(format) => recover::run(format, &Remote::find_at_home(place)?).await,
            Command::Move { url } => backup::move_to(url, place).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "counterfoil", &mut script);
                say!("{}", String::from_utf8(script)?)
            }
            Command::Schema { file } => say!("{}", file.json()?),
            Command::Key(Key::New) => say!("{}", vault::Key::generate().reveal()),
        }
    }
}

//! `mcp`: the MCP clients on this machine, and the bridge that they reach the gateway through.

mod binary;
mod bridge;
mod install;
mod kind;
mod launch;
mod profile;
mod settings;
pub mod takeover;

use std::path::PathBuf;

use clap::Subcommand;
use client::Place;
pub use profile::Profile;

#[derive(Subcommand)]
pub enum Mcp {
    /// Relay between standard input and output and the gateway
    Serve {
        /// What `mcp install` saved for this client; otherwise COUNTERFOIL_TOKEN is used
        #[arg(long, value_name = "FILE")]
        profile: Option<PathBuf>,
    },
    /// Give a client a token of its own, and add the gateway to its settings
    Install(install::Install),
    /// Print the entry for a client's settings; it holds no token
    Config(install::Show),
    /// Say whether a client has the gateway in its settings
    Status(install::Target),
    /// Take the gateway out of a client's settings, and revoke that client's token
    Remove(install::Target),
}

impl Mcp {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        match self {
            Self::Serve { profile } => bridge::run(profile, place.clone()).await,
            Self::Install(install) => install.run(place).await,
            Self::Config(show) => show.run(place),
            Self::Status(target) => target.status(),
            Self::Remove(target) => target.remove(place).await,
        }
    }
}

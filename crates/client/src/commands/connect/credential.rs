//! `connect import` and `connect credential`.

use std::io::IsTerminal as _;

use anyhow::Context as _;
use api::credentials::{
    AwsImport, ExportCredential, ExportRequest, GithubImport, ImportAws, ImportGithub,
};
use clap::{Args, ValueEnum};

use crate::output::verbatim;
use crate::remote::Remote;

#[derive(Args)]
pub struct Import {
    provider: Provider,
    #[arg(long)]
    name: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Provider {
    /// A token, as `gh auth token` prints it
    Github,
    /// JSON, as `aws configure export-credentials` prints it
    Aws,
}

#[derive(Args)]
pub struct Export {
    provider: String,
    #[arg(long)]
    name: Option<String>,
}

/// A secret is never an argument, where the process list and the shell's history would keep it.
pub fn secret_from_stdin() -> anyhow::Result<String> {
    if std::io::stdin().is_terminal() {
        note!("Paste it, then press Enter and Ctrl-D.");
    }
    Ok(std::io::read_to_string(std::io::stdin())?.trim_start_matches('\u{feff}').trim().into())
}

impl Import {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let (secret, name) = (secret_from_stdin()?, self.name);
        let imported = match self.provider {
            Provider::Github => {
                remote.ask(ImportGithub { import: GithubImport { token: secret, name } }).await?
            }
            Provider::Aws => {
                let credentials = serde_json::from_str(&secret).context(
                    "the input is not JSON as `aws configure export-credentials` prints it",
                )?;
                remote.ask(ImportAws { import: AwsImport { credentials, name } }).await?
            }
        };
        note!("Stored as `{}`.", imported.connection.key);
        Ok(())
    }
}

impl Export {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let (provider, request) = (self.provider, ExportRequest { name: self.name });
        verbatim(&remote.ask_for_text(ExportCredential { provider, request }).await?)
    }
}

//! `people`.

use std::io::{IsTerminal as _, stderr, stdin};

use clap::Subcommand;
use gateway::admin::KeptAccount;
use serde_json::{Value, json};

use crate::config::Place;
use crate::output::text;
use crate::remote::{Remote, segment};

#[derive(Subcommand)]
pub enum People {
    /// Print a link with which a person makes their account; it lasts 48 hours
    Invite {
        email: String,
        #[arg(long, value_parser = ["owner", "admin", "member"], default_value = "member")]
        rank: String,
        /// In place of system:user
        #[arg(long = "role", value_name = "ROLE")]
        roles: Vec<String>,
    },
    /// Remove a person with all their tokens and service accounts, or withdraw their invitation
    Remove {
        email: String,
        /// Keep this service account of theirs, and answer for it from now on
        #[arg(long, value_name = "NAME")]
        take_over: Vec<String>,
    },
}

impl People {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let remote = Remote::find_at_home(place)?;
        match self {
            Self::Invite { email, rank, roles } => {
                let new = json!({ "email": email, "rank": rank, "roles": roles });
                let invited: Value = remote.post("api/people", &new).await?;
                if rank == "member" && roles.is_empty() {
                    note!(
                        "They get the connections' read tools. An app's tools take a --role, \
                         which `roles:` in the file defines."
                    );
                }
                note!("Send this link to {email}. The gateway sends no mail.");
                say!("{}", text(&invited["link"]))
            }
            Self::Remove { email, mut take_over } => {
                let path = format!("api/people/{}", segment(&email));
                if take_over.is_empty() && stdin().is_terminal() && stderr().is_terminal() {
                    take_over = choose(remote.get(&format!("{path}/tokens")).await?)?;
                }
                let query = serde_urlencoded::to_string([("takeOver", take_over.join(","))])?;
                let revoked: Vec<KeptAccount> = remote.delete(&format!("{path}?{query}")).await?;
                note!("Removed {email}.");
                revoked
                    .iter()
                    .try_for_each(|account| say!("revoked {} ({})", account.name, account.id))
            }
        }
    }
}

/// The ids of those that the person at the terminal takes over.
fn choose(accounts: Vec<KeptAccount>) -> anyhow::Result<Vec<String>> {
    let mut chosen = Vec::new();
    for KeptAccount { id, name, .. } in accounts.into_iter().filter(|account| !account.personal) {
        let question = format!("Their service account {name} would be revoked. Take it over?");
        if dialoguer::Confirm::new().with_prompt(question).default(false).interact()? {
            chosen.push(id);
        }
    }
    Ok(chosen)
}

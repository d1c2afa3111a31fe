//! `people`.

use clap::Subcommand;
use serde_json::{Value, json};

use crate::cli::Place;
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
    /// Remove a person with all their tokens, or withdraw their invitation
    Remove { email: String },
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
            Self::Remove { email } => {
                remote.delete::<()>(&format!("api/people/{}", segment(&email))).await?;
                note!("Removed {email}.");
                Ok(())
            }
        }
    }
}

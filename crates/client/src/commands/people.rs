//! `people`.

use std::io::{IsTerminal as _, stderr, stdin};

use api::people::{Invite, ListKeptAccounts, NewInvitation, OfferReset, Removal, RemovePerson};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use model::{KeptAccount, Rank};

use crate::remote::Remote;

#[derive(Subcommand)]
pub enum People {
    /// Print a link with which a person makes their account; it lasts 48 hours
    Invite(Invitation),
    /// Print a link with which a person sets a new password; it lasts 4 hours
    Reset { email: String },
    /// Remove a person with all their tokens and service accounts, or withdraw their invitation
    Remove {
        email: String,
        /// Keep this service account of theirs, and answer for it from now on
        #[arg(long, value_name = "NAME")]
        take_over: Vec<String>,
    },
}

#[derive(Args)]
pub struct Invitation {
    email: String,
    #[arg(long, value_parser = rank(), default_value = "member")]
    rank: Rank,
    /// In place of system:user
    #[arg(long = "role", value_name = "ROLE")]
    roles: Vec<String>,
}

impl Invitation {
    /// To the workspace of `remote`.
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let Self { email, rank, roles } = self;
        let is_plain = rank == Rank::Member && roles.is_empty();
        let new = NewInvitation { email: email.clone(), rank, roles };
        let invited = remote.ask(Invite { new }).await?;
        if is_plain {
            note!(
                "They get the connections' read tools. An app's tools take a --role, which \
                 `roles:` in the file defines."
            );
        }
        note!("Send this link to {email}. The gateway sends no mail.");
        say!("{}", invited.link)
    }
}

pub fn rank() -> impl TypedValueParser<Value = Rank> {
    let names = [Rank::Owner, Rank::Admin, Rank::Member].map(Rank::name);
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

impl People {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        match self {
            Self::Invite(invitation) => invitation.run(remote).await,
            Self::Reset { email } => {
                let offered = remote.ask(OfferReset { email: email.clone() }).await?;
                note!("Send this link to {email} alone: whoever has it can sign in as them.");
                say!("{}", offered.link)
            }
            Self::Remove { email, mut take_over } => {
                if take_over.is_empty() && stdin().is_terminal() && stderr().is_terminal() {
                    take_over =
                        choose(remote.ask(ListKeptAccounts { email: email.clone() }).await?)?;
                }
                let removal = Removal { take_over };
                let revoked = remote.ask(RemovePerson { email: email.clone(), removal }).await?;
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
            chosen.push(id.to_string());
        }
    }
    Ok(chosen)
}

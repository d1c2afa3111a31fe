//! `token`.

use api::tokens::{AdoptToken, CreateToken, ListTokens, NewToken, RevokeToken, Scope, TokenInfo};
use authority::Entry;
use clap::{Args, Subcommand};
use jiff::{Span, Timestamp, ZonedDateTime};
use model::Purpose;

use super::status::advise_holder;
use crate::output::{Format, counted, local_time, table};
use crate::remote::Remote;

#[derive(Subcommand)]
pub enum Token {
    /// Make a service account, and print its token
    Create {
        name: String,
        #[command(flatten)]
        grants: Grants,
        #[command(flatten)]
        format: Format,
    },
    /// List the tokens that work
    List(Format),
    /// Revoke a token, and all that were made from it
    Revoke {
        /// Its name or id
        name: String,
    },
    /// Answer for a service account from now on, so that it outlasts whoever made it
    Adopt {
        /// Its name or id
        name: String,
    },
}

/// With no role, entry or scope, a token may call every read tool.
#[derive(Args, Default)]
pub struct Grants {
    /// Give it this role
    #[arg(long = "role", value_name = "ROLE")]
    roles: Vec<String>,
    /// Give it this permission, such as mcp/tools/connection/docs:call
    #[arg(long, value_name = "ENTRY")]
    allow: Vec<Entry>,
    /// Give it this scope: connect:read, connect:credential or connect:write
    #[arg(long = "scope", value_name = "SCOPE", value_parser = scope)]
    scopes: Vec<Scope>,
    /// Give it this attribute
    #[arg(long = "attr", value_name = "KEY=VALUE", value_parser = attribute)]
    attributes: Vec<(String, String)>,
    /// Let it use write tools too
    #[arg(long)]
    write: bool,
    /// List it a few tools that search and call, in place of all that it may use
    #[arg(long)]
    search: bool,
    /// End it after this long, such as 12h or 30d
    #[arg(long, value_name = "DURATION", value_parser = expiry)]
    expires: Option<Timestamp>,
}

fn scope(text: &str) -> Result<Scope, serde_json::Error> {
    serde_json::from_value(text.into())
}

pub fn attribute(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as in region=north")?;
    Ok((key.into(), value.into()))
}

fn expiry(text: &str) -> Result<Timestamp, &'static str> {
    let span = text.parse::<Span>().ok().filter(|span| span.is_positive());
    let end = span.and_then(|span| ZonedDateTime::now().checked_add(span).ok());
    end.map(|end| end.timestamp()).ok_or("write a duration with its unit, such as 90m, 12h or 30d")
}

impl Grants {
    pub fn for_token(self, name: String) -> NewToken {
        let Self { roles, allow, scopes, attributes, write, search, expires } = self;
        NewToken {
            name,
            roles,
            allow,
            scopes,
            attributes: attributes.into_iter().collect(),
            write,
            search,
            personal: false,
            expires_at: expires,
        }
    }
}

impl Token {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        match self {
            Self::Create { name, grants, format } => {
                let issued =
                    remote.ask(CreateToken { new: grants.for_token(name.clone()) }).await?;
                format.print(&issued, |issued| say!("{}", issued.token))?;
                note!(
                    "The token is shown only this once. Send it as `Authorization: Bearer …` to \
                     {}mcp",
                    remote.url
                );
                advise_holder(&name, &issued.reach, "counterfoil token create NAME --write");
                Ok(())
            }
            Self::List(format) => format.print(&remote.ask(ListTokens {}).await?, |tokens| {
                let header = ["NAME", "ID", "MADE BY", "CREATED", "LAST USED", "EXPIRES", "HOLDS"];
                table(header, tokens.iter().map(row), "There are no tokens.")
            }),
            Self::Adopt { name } => {
                let TokenInfo { name, keeper, .. } = remote.ask(AdoptToken { name }).await?;
                note!("{name} is now kept by {}.", keeper.as_deref().unwrap_or("the operator"));
                Ok(())
            }
            Self::Revoke { name } => {
                let revoked = remote.ask(RevokeToken { name }).await?;
                note!("Revoked {}.", counted(revoked.len(), "token"));
                Ok(())
            }
        }
    }
}

fn row(token: &TokenInfo) -> [String; 7] {
    let roles = token.roles.iter().map(|role| format!("role {role}"));
    let attributes = token.attributes.iter().map(|(key, value)| format!("{key}={value}"));
    let holder = match &token.purpose {
        Purpose::Service { .. } | Purpose::Access => None,
        Purpose::Consent { client } => Some(format!("through {client}")),
        Purpose::Workload { .. } => Some("as a workload".into()),
        Purpose::Browser => Some("in a browser".into()),
        Purpose::Terminal => Some("at a terminal".into()),
    };
    let grants = token.grants.entries().iter().map(Entry::to_string);
    let holds = Vec::from_iter(holder.into_iter().chain(roles).chain(grants).chain(attributes));
    let created = local_time(token.created_at);
    let used = token.last_used_at.map_or("-".into(), local_time);
    let expires = token.expires_at.map_or("never".into(), local_time);
    let mut maker = token.maker.clone().unwrap_or_default();
    if let Some(keeper) = token.keeper.as_ref().filter(|keeper| **keeper != maker) {
        maker += &format!(", kept by {keeper}");
    }
    [token.name.clone(), token.id.to_string(), maker, created, used, expires, holds.join(", ")]
}

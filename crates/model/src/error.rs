//! Why an operation was not carried out.

use authority::Entry;
use filtrera::Diagnostics;
use filtrera::graph::QueryError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the token is missing, unknown, expired or revoked")]
    Unauthenticated,
    #[error("the token's holder is not a member of its workspace")]
    NotMember,
    #[error("this needs an owner or admin")]
    NotAdmin,
    #[error("this needs the permission `{0}`")]
    Lacking(Entry),
    #[error("{0}")]
    Forbidden(String),
    /// A provider, or Nango, failed or refused.
    #[error("{0}")]
    Provider(String),
    #[error("{0}.")]
    Reconnect(String),
    /// Nango would not delete its side of a connection, so ours stays too.
    #[error("{0}")]
    Undeleted(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error(
        "the account of {account} was made by an invitation from {sponsor}, who is no admin of the \
         organization and could have used the link; go on only if you know that it is truly theirs"
    )]
    Unvouched { account: String, sponsor: String },
    /// What the request was based on has changed since.
    #[error("{0}")]
    Outdated(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{what}; try again in {seconds} s")]
    Limited { what: String, seconds: u64 },
    #[error("{0}")]
    Uncompilable(#[from] Diagnostics),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error("the store is unavailable: {0}")]
    Store(String),
    #[error("{0}")]
    Damaged(String),
}

impl From<vault::OpenError> for Error {
    fn from(error: vault::OpenError) -> Self {
        Self::Store(error.to_string())
    }
}

impl Error {
    /// For something stored that cannot be read.
    pub fn damaged(what: impl std::fmt::Display) -> Self {
        Self::Store(format!("{what} is damaged"))
    }
}

/// "there is no `kind` `name`", with the closest of `known` as a suggestion.
pub fn no_such<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    format!("there is no {kind} `{name:.128}`{}", filtrera::suggestion(name, known))
}

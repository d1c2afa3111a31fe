//! Why an operation was not carried out.

use authority::Entry;
use filtrera::Diagnostics;
use filtrera::graph::QueryError;

use crate::dispatch::{Failure, Remedy};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the token is missing, unknown, expired or revoked")]
    Unauthenticated,
    #[error("the token's holder is not a member of its workspace")]
    NotMember,
    #[error("the token lacks the scope for this")]
    OutOfScope,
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
    Store(store::Error),
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::NameTaken => Self::Conflict(error.to_string()),
            _ => Self::Store(error),
        }
    }
}

impl From<vault::OpenError> for Error {
    fn from(error: vault::OpenError) -> Self {
        Self::Store(error.into())
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure.remedy {
            Some(Remedy::Reconnect) => Self::Reconnect(failure.cause),
            Some(Remedy::BeSpecific) => Self::Conflict(failure.cause),
            None => Self::Provider(failure.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn lacking(entry: &Entry) -> Self {
        Self::Forbidden(format!("this needs the permission `{entry}`"))
    }
}

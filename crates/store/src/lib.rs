//! The only truth at run time: tables, migrations and the receipt writer.
//!
//! One text of SQL serves SQLite and PostgreSQL; they differ only in `database` and `append`.
//! Decides nothing: it does not know what an entry allows or what a resource means.

#![allow(clippy::disallowed_methods, reason = "they are kept from the crates above this one")]

mod append;
mod approvals;
mod chain;
mod column;
mod conditions;
mod database;
mod export;
mod index;
mod jobs;
mod ledger;
mod members;
mod meters;
mod notary;
mod people;
mod resources;
mod retention;
mod sealed;
mod search;
mod statement;
mod summary;
mod tally;
#[cfg(test)]
mod testing;
mod timekeeping;
mod tokens;
mod transfer;
mod upgrade;
mod vouchers;
mod workspaces;
mod writer;
mod writes;

pub use approvals::Approval;
pub use conditions::Conditions;
pub use database::{Location, Store};
pub use export::Export;
pub use jobs::{Job, JobRun};
pub use ledger::{Gift, Ledger, Offers, State, Transaction, Version};
pub use notary::Notary;
pub use people::{Account, Invitation};
pub use sealed::SealedGrant;
pub use search::RecordPair;
pub use tally::Grouping;
pub use tokens::TokenRow;
pub use transfer::{Row, Sink, Source};
pub use vouchers::Voucher;
pub use workspaces::WorkspaceRow;
pub use writer::{AppendError, Writer};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Database(#[from] sqlx::Error),
    #[error("{0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("the store was written by a newer version of Counterfoil, and is left untouched")]
    Newer,
    #[error(
        "the store was created with another key; give every node the same COUNTERFOIL_KEY or key \
         file"
    )]
    OtherKey,
    #[error(transparent)]
    Sealed(#[from] vault::OpenError),
    #[error("that store is in use already; name an empty one")]
    NotEmpty,
    #[error("a workspace with this name already exists")]
    NameTaken,
    #[error("the store does not answer")]
    TimedOut,
    #[error("{0} is damaged")]
    Damaged(String),
    #[error("{}: {source}", path.display())]
    File { path: std::path::PathBuf, source: std::io::Error },
}

impl From<Error> for model::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::NameTaken => Self::Conflict(error.to_string()),
            _ => Self::Store(error.to_string()),
        }
    }
}

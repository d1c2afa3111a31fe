//! The only truth at run time: tables, migrations and the receipt writer.
//!
//! One text of SQL serves SQLite and PostgreSQL; they differ in how they are reached, and in
//! `append`.
//! Decides nothing: it does not know what an entry allows or what a resource means.

#![allow(clippy::disallowed_methods, reason = "they are kept from the crates above this one")]

mod append;
mod approvals;
mod chain;
mod column;
mod conditions;
mod connection;
mod database;
mod export;
mod feeds;
mod flows;
mod index;
mod jobs;
mod ledger;
mod members;
mod meters;
mod notary;
mod packing;
mod pages;
mod people;
mod phrase;
mod pools;
mod postgres;
mod resources;
mod retention;
mod revisions;
mod sealed;
mod seals;
mod search;
mod setbacks;
mod shared_read;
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
pub use feeds::Cursor;
pub use flows::Mark;
pub use jobs::{Job, JobRun};
pub use ledger::{Gift, Ledger, Transaction};
pub use meters::Meter;
pub use notary::Notary;
pub use people::{Account, Invitation};
pub use revisions::{News, Offers, Revision, Topic, Version};
pub use sealed::SealedGrant;
pub use search::RecordPair;
pub use setbacks::{Loss, Setback};
pub use tally::Grouping;
pub use tokens::TokenRow;
pub use transfer::{Row, Sink, Source};
pub use vouchers::Voucher;
pub use workspaces::WorkspaceRow;
pub use writer::{AppendError, Writer};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Database(sqlx::Error),
    #[error("{0}")]
    Sqlite(rusqlite::Error),
    /// The database cannot make sense of its own file.
    #[error("the store is damaged ({0})")]
    Corrupt(String),
    #[error("{} is damaged ({said}), and is left untouched. Move the data folder aside and run \
         `counterfoil restore` with your latest backup. `sqlite3 store.db .recover` prints what \
         can still be read of it", path.display())]
    Unopenable { path: std::path::PathBuf, said: String },
    #[error("the store has gone back in time; see `counterfoil signals`")]
    GoneBack,
    #[error("PostgreSQL cannot be used: {0}")]
    NoPrimary(String),
    #[error("{0}")]
    Migration(sqlx::migrate::MigrateError),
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

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        // SQLite's for a file, a header and an index, and PostgreSQL's for data and an index.
        const CORRUPT: [&str; 5] = ["11", "26", "779", "XX001", "XX002"];
        let said = error.as_database_error();
        match said.filter(|said| said.code().is_some_and(|code| CORRUPT.contains(&&*code))) {
            Some(said) => Self::Corrupt(said.message().into()),
            None => Self::Database(error),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => Self::Corrupt(error.to_string()),
            _ => Self::Sqlite(error),
        }
    }
}

impl From<Error> for model::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::NameTaken => Self::Conflict(error.to_string()),
            Error::Corrupt(_) => Self::Damaged(error.to_string()),
            _ => Self::Store(error.to_string()),
        }
    }
}

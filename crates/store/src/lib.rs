//! The only truth at run time: tables, migrations and the receipt writer.
//!
//! One text of SQL serves SQLite and PostgreSQL; they differ only in `database` and `append`.
//! Decides nothing: it does not know what an entry allows or what a resource means.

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
mod summary;
mod tally;
#[cfg(test)]
mod testing;
mod tokens;
mod transfer;
mod upgrade;
mod vouchers;
mod workspaces;
mod writer;
mod writes;

pub use approvals::{Approval, ApprovalState};
pub use conditions::Conditions;
pub use database::{DEFAULT_ORGANIZATION, DEFAULT_WORKSPACE, Location, Store};
pub use export::{Export, Stretch};
pub use jobs::{Job, JobState, Run};
pub use ledger::{Gift, Ledger, Offers, State, Transaction, Version};
pub use members::{Holders, Member, Rank};
pub use meters::{Charge, Usage};
pub use notary::{Notary, Soundness};
pub use people::{Account, Invitation};
pub use resources::{Resource, Verdict};
pub use sealed::Grant;
pub use search::{Entry, Filter};
pub use tally::{Grouping, Tally};
pub use tokens::{Maker, Purpose, Token, TokenRow};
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

/// An id such as `tok_3f2a…`: unique, and no secret.
pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", hex::encode(rand::random::<[u8; 10]>()))
}

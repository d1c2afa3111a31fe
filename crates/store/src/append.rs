//! Adding a block to a chain in one statement, which is how nearly every receipt is written.
//!
//! SQLite has a connection and a thread for it. By way of the pool, each commit would cross between
//! threads six times, which costs more than its sync.

use std::path::Path;
use std::sync::Arc;

use receipts::Digest;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use tokio::sync::{mpsc, oneshot};

use crate::Error;
use crate::chain::{Block, Row};
use crate::writes::{Turn, Writes};

/// The workspace's id, if its generation and its head's hash are those given last.
macro_rules! unchanged {
    () => {
        "FROM workspaces WHERE id = $1 AND $9 IN (generation, -1) AND $10 =
             (SELECT hash FROM receipts WHERE workspace = $1 ORDER BY first_seq DESC LIMIT 1)"
    };
}

/// After a change the workspace comes out null, which its column refuses, so the row is ignored.
/// `INSERT … SELECT` would copy the block through a temporary table.
///
/// The connection is older than any migration, and only an unknown name has it reread the schema.
const ON_SQLITE: &str = concat!(
    "INSERT OR IGNORE INTO receipts
        (workspace, first_seq, last_seq, hash, summary, lines, kept, is_pack) VALUES ((SELECT id ",
    unchanged!(),
    "), $2, $3, $4, $5, $6, $7, $8)"
);
const ON_POSTGRES: &str = concat!(
    "INSERT INTO receipts SELECT id, $2, $3, $4, $5, $6, $7, $8 ",
    unchanged!(),
    " FOR NO KEY UPDATE ON CONFLICT DO NOTHING"
);

/// A block, and what must still hold for it to be written.
pub(crate) struct Append {
    pub workspace: Arc<str>,
    pub block: Block,
    /// `None` if any will do.
    pub generation: Option<i64>,
    pub after: Digest,
}

#[derive(Clone)]
pub(crate) enum Appender {
    Sqlite(mpsc::UnboundedSender<Order>),
    Postgres,
}

pub(crate) enum Order {
    /// It keeps its turn until it has ended, even if nobody waits for it any more.
    Append(Box<Append>, Turn, oneshot::Sender<rusqlite::Result<usize>>),
    Close,
}

impl Appender {
    pub fn on_sqlite(path: &Path, setup: &str) -> Result<Self, Error> {
        let connection = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        )?;
        connection.execute_batch(setup)?;

        // Or else each new value of a parameter has the statement compiled again.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;

        let (orders, mut arrivals) = mpsc::unbounded_channel();
        let thread = std::thread::Builder::new().name("receipts".into()).spawn(move || {
            while let Some(Order::Append(append, turn, reply)) = arrivals.blocking_recv() {
                let written = append.write(&connection);
                drop(turn);
                let _ = reply.send(written);
            }
            // Before `arrivals`, whose end says that it is closed.
            drop(connection);
        });
        thread.map_err(|source| Error::File { path: path.into(), source })?;
        Ok(Self::Sqlite(orders))
    }

    /// Whether it was written.
    pub async fn append(&self, writes: &Writes, append: Append) -> Result<bool, Error> {
        match self {
            Self::Sqlite(orders) => {
                let (reply, written) = oneshot::channel();
                let _ = orders.send(Order::Append(append.into(), writes.turn().await?, reply));
                Ok(written.await.map_err(|_| sqlx::Error::PoolClosed)?? == 1)
            }
            Self::Postgres => {
                let Append { workspace, block, generation, after } = append;
                let query = block.bound(ON_POSTGRES, &workspace);
                let query = query.bind(generation.unwrap_or(-1)).bind(after.to_string());
                Ok(query.execute(&mut *writes.take().await?).await?.rows_affected() == 1)
            }
        }
    }

    pub async fn close(&self) {
        if let Self::Sqlite(orders) = self {
            let _ = orders.send(Order::Close);
            orders.closed().await;
        }
    }
}

impl Append {
    fn write(&self, connection: &Connection) -> rusqlite::Result<usize> {
        let Block { row: Row { first, head, lines, kept, is_pack }, summary } = &self.block;
        // To SQLite `$9` is a name, which it numbers by where it first appears.
        connection.prepare_cached(ON_SQLITE)?.execute(rusqlite::named_params! {
            "$1": &*self.workspace,
            "$2": first.cast_signed(),
            "$3": head.seq.cast_signed(),
            "$4": head.hash.to_string(),
            "$5": summary,
            "$6": lines,
            "$7": kept,
            "$8": is_pack,
            "$9": self.generation.unwrap_or(-1),
            "$10": self.after.to_string(),
        })
    }
}

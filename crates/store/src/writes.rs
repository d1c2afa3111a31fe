//! The way in for every write. SQLite takes one at a time, and a queue is fairer than its polling.

use std::sync::Arc;

use arc_swap::ArcSwap;
use derive_more::{Deref, DerefMut};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Error;
use crate::connection::{OpenTransaction, SqlConnection, SqlPool};
use crate::database::PATIENCE;
use crate::pools::Pools;

pub(crate) type Turn = OwnedSemaphorePermit;
pub(crate) type SqlTransaction = InTurn<OpenTransaction>;

#[derive(Clone)]
pub(crate) struct Writes {
    pools: Arc<ArcSwap<Pools>>,
    turns: Arc<Semaphore>,
}

/// A connection or a transaction, which has its turn until it is dropped. A rollback may end a
/// moment later, and the next in turn then waits at SQLite's own lock.
#[derive(Deref, DerefMut)]
pub(crate) struct InTurn<T> {
    #[deref(forward)]
    #[deref_mut(forward)]
    sql: T,
    _turn: Turn,
}

impl Writes {
    pub fn new(pools: Arc<ArcSwap<Pools>>, at_once: usize) -> Self {
        Self { pools, turns: Semaphore::new(at_once).into() }
    }

    pub async fn turn(&self) -> Result<Turn, Error> {
        let turn = tokio::time::timeout(PATIENCE / 2, self.turns.clone().acquire_owned()).await;
        turn.ok().and_then(Result::ok).ok_or(Error::TimedOut)
    }

    pub async fn take(&self) -> Result<InTurn<Box<SqlConnection>>, Error> {
        Ok(InTurn { _turn: self.turn().await?, sql: self.pool().acquire().await? })
    }

    pub async fn begin(&self) -> Result<SqlTransaction, Error> {
        Ok(InTurn { _turn: self.turn().await?, sql: self.pool().begin().await? })
    }

    fn pool(&self) -> SqlPool {
        self.pools.load().writes.clone()
    }
}

impl SqlTransaction {
    pub async fn commit(self) -> sqlx::Result<()> {
        self.sql.commit().await
    }
}

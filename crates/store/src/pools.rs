//! The connections to the database, which are replaced all at once when it moves.

use std::time::Duration;

use sqlx::pool::PoolOptions;
use sqlx::{Connection as _, Database};

use crate::connection::SqlPool;
use crate::database::PATIENCE;

/// A connection that was in use just now is not worth a round trip to test.
const FRESH: Duration = Duration::from_millis(250);

pub(crate) struct Pools {
    /// `None` on SQLite.
    pub url: Option<String>,
    pub reads: SqlPool,
    pub writes: SqlPool,
}

pub(crate) fn pool_of<Engine: Database>(size: u32) -> PoolOptions<Engine> {
    PoolOptions::<Engine>::new()
        .max_connections(size)
        // Half the patience, so that the reason for a failed connection is heard before the
        // timeout.
        .acquire_timeout(PATIENCE / 2)
        .test_before_acquire(false)
        .before_acquire(|sql, about| {
            Box::pin(async move { Ok(about.idle_for < FRESH || sql.ping().await.is_ok()) })
        })
}

impl Pools {
    pub async fn close(&self) {
        self.reads.close().await;
        self.writes.close().await;
    }
}

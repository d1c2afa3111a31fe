//! The connections to the database, which are replaced all at once when it moves.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, Connection as _};

use crate::database::PATIENCE;

/// A connection that was in use just now is not worth a round trip to test.
const FRESH: Duration = Duration::from_millis(250);

/// Makes a new connection fit for use, or refuses it.
pub(crate) type Setup =
    Arc<dyn Fn(&mut AnyConnection) -> BoxFuture<sqlx::Result<()>> + Send + Sync>;

pub(crate) struct Pools {
    pub url: String,
    pub reads: AnyPool,
    pub writes: AnyPool,
}

impl Pools {
    /// Connects only when a connection is needed.
    pub fn new(url: &str, [reads, writes]: [u32; 2], setup: Setup) -> sqlx::Result<Self> {
        let pool = |size| {
            let setup = setup.clone();
            AnyPoolOptions::new()
                .max_connections(size)
                // Half the patience, so that the reason for a failed connection is heard before the
                // timeout.
                .acquire_timeout(PATIENCE / 2)
                .after_connect(move |sql, _| setup(sql))
                .test_before_acquire(false)
                .before_acquire(|sql, about| {
                    Box::pin(async move { Ok(about.idle_for < FRESH || sql.ping().await.is_ok()) })
                })
                .connect_lazy(url)
        };
        Ok(Self { url: url.into(), reads: pool(reads)?, writes: pool(writes)? })
    }

    pub async fn close(&self) {
        self.reads.close().await;
        self.writes.close().await;
    }
}

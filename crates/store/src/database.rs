//! Connecting, and bringing a store up to date.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use jiff::Timestamp;
use model::{DEFAULT_ORGANIZATION, DEFAULT_WORKSPACE};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use receipts::PublicKey;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyPool, Connection as _, Executor as _, SqlSafeStr as _};

use crate::Error;
use crate::append::Appender;
use crate::writes::Writes;

/// Oldest first. One that was released is never edited.
pub(crate) const MIGRATIONS: &[&str] =
    &[include_str!("../migrations/1.sql"), include_str!("../migrations/2.sql")];

/// How long any one step may take before the store counts as unavailable.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

/// `FULL` syncs the log at every commit. On macOS only `fullfsync` reaches the disk.
///
/// Each page costs four system calls on its way through the log, so pages are large. Every call
/// waits while the log is moved into the database, so the log is short.
const SQLITE_SETUP: &str = "
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = WAL;
    PRAGMA wal_autocheckpoint = 200;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = FAST";

/// A server tuned to commit without syncing must not do so for us, and a frozen node must not
/// hold a workspace's lock for ever.
const POSTGRES_SETUP: &str = "
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '15s'";

const POSTGRES_SNAPSHOT: &str = "
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
    SET LOCAL idle_in_transaction_session_timeout = 0";

pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

#[derive(Clone)]
pub struct Store {
    pub(crate) writes: Writes,
    pub(crate) reads: AnyPool,
    pub(crate) appender: Appender,
    /// Makes a transaction that has just begun see one moment throughout.
    pub(crate) snapshot: &'static str,
    /// In microseconds.
    pub(crate) probed_at_uptime: Arc<AtomicI64>,
}

impl Store {
    pub(crate) const SCHEMA: i64 = MIGRATIONS.len() as i64;

    pub async fn open(location: &Location, key: PublicKey) -> Result<Self, Error> {
        let store = Self::connect(location).await?;
        store.migrate(Self::SCHEMA).await?;
        store.found(key).await?;
        store.resume_clock().await?;
        store.find_makers().await?;
        Ok(store)
    }

    pub(crate) async fn connect(location: &Location) -> Result<Self, Error> {
        sqlx::any::install_default_drivers();
        Ok(match location {
            Location::Sqlite(path) => {
                let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
                let url = format!("sqlite:{name}?mode=rwc");
                Self {
                    // The pool's one connection takes turns with the appender's.
                    writes: Writes::new(pool(1, SQLITE_SETUP).connect(&url).await?, 1),
                    reads: pool(4, SQLITE_SETUP).connect_lazy(&url)?,
                    appender: Appender::on_sqlite(path, SQLITE_SETUP)?,
                    snapshot: "SELECT 1",
                    probed_at_uptime: Arc::default(),
                }
            }
            Location::Postgres(url) => {
                let url = outbound::verified_postgres(url);
                let writes = pool(8, POSTGRES_SETUP).connect(&url).await?;
                Self {
                    // It locks rows, so nobody need wait for a turn.
                    writes: Writes::new(writes, tokio::sync::Semaphore::MAX_PERMITS),
                    reads: pool(8, POSTGRES_SETUP).connect_lazy(&url)?,
                    appender: Appender::Postgres,
                    snapshot: POSTGRES_SNAPSHOT,
                    probed_at_uptime: Arc::default(),
                }
            }
        })
    }

    pub async fn close(&self) {
        self.appender.close().await;
        self.reads.close().await;
        self.writes.close().await;
    }

    pub(crate) async fn migrate(&self, schema: i64) -> Result<(), Error> {
        if schema > Self::SCHEMA {
            return Err(Error::Newer);
        }
        let migrations = (1..=schema).zip(MIGRATIONS).map(|(version, sql)| {
            Migration::new(version, "".into(), MigrationType::Simple, sql.into_sql_str(), false)
        });
        let mut sql = self.writes.take().await?;
        match Migrator::with_migrations(migrations.collect()).run(&mut *sql).await {
            Err(MigrateError::VersionMissing(_)) => Err(Error::Newer),
            migrated => Ok(migrated?),
        }
    }

    /// Nodes may start together, so each step leaves alone what is already there.
    async fn found(&self, key: PublicKey) -> Result<(), Error> {
        let mut tx = self.writes.begin().await?;
        let sql = "INSERT INTO installation VALUES (1, $1, $2, 0, $2) ON CONFLICT DO NOTHING";
        tx.run(sql, &[&key.to_string(), &Timestamp::now()]).await?;
        let stored: String =
            sqlx::query_scalar("SELECT public_key FROM installation").fetch_one(&mut *tx).await?;
        if stored != key.to_string() {
            return Err(Error::OtherKey);
        }
        let sql = "INSERT INTO organizations VALUES ($1, 'Default') ON CONFLICT DO NOTHING";
        tx.run(sql, &[&DEFAULT_ORGANIZATION]).await?;
        let sql = "INSERT INTO workspaces
                (id, organization, name, slug, created_at, updated_at)
            VALUES ($1, $2, 'Default', 'default', $3, $3) ON CONFLICT DO NOTHING";
        tx.run(sql, &[&DEFAULT_WORKSPACE, &DEFAULT_ORGANIZATION, &Timestamp::now()]).await?;
        Ok(tx.commit().await?)
    }
}

fn pool(size: u32, setup: &'static str) -> AnyPoolOptions {
    /// A connection that was in use just now is not worth a round trip to test.
    const FRESH: Duration = Duration::from_millis(250);
    AnyPoolOptions::new()
        .max_connections(size)
        // Half the patience, so that the reason for a failed connection is heard before the
        // timeout.
        .acquire_timeout(PATIENCE / 2)
        .after_connect(move |sql, _| Box::pin(async move { sql.execute(setup).await.map(drop) }))
        .test_before_acquire(false)
        .before_acquire(|sql, about| {
            Box::pin(async move { Ok(about.idle_for < FRESH || sql.ping().await.is_ok()) })
        })
}

pub(crate) async fn patiently<T>(step: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    tokio::time::timeout(PATIENCE, step).await.unwrap_or(Err(Error::TimedOut))
}

//! Connecting, and bringing a store up to date.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use arc_swap::ArcSwap;
use jiff::Timestamp;
use model::{DEFAULT_ORGANIZATION, DEFAULT_WORKSPACE};
use receipts::PublicKey;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Executor as _, SqlSafeStr as _, Sqlite};
use tokio::sync::{Notify, Semaphore};
use vault::Key;

use crate::Error;
use crate::append::Appender;
use crate::connection::SqlPool;
use crate::pools::{Pools, pool_of};
use crate::postgres::Cluster;
use crate::seals::Seals;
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

pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

#[derive(PartialEq)]
pub(crate) enum Intent {
    Read,
    Write,
}

#[derive(Clone)]
pub struct Store {
    pub(crate) writes: Writes,
    pub(crate) pools: Arc<ArcSwap<Pools>>,
    /// `None` on SQLite.
    pub(crate) cluster: Option<Arc<Cluster>>,
    pub(crate) alarm: Arc<Notify>,
    pub(crate) appender: Appender,
    pub(crate) seals: Arc<Seals>,

    /// In microseconds.
    pub(crate) probed_at_uptime: Arc<AtomicI64>,
}

impl Store {
    pub(crate) const SCHEMA: i64 = MIGRATIONS.len() as i64;

    pub async fn open(location: &Location, key: &Key) -> Result<Self, Error> {
        let mut store = Self::connect(location, Intent::Write).await?;
        store.migrate(Self::SCHEMA).await?;
        store.found(key.signer().public_key()).await?;
        store.seals = Seals::load(&store, key).await?.into();
        store.resume_clock().await?;
        store.find_makers().await?;
        store.seal_clear_text(&key.vault()).await?;
        Ok(store)
    }

    pub(crate) async fn connect(location: &Location, intent: Intent) -> Result<Self, Error> {
        let alarm = Arc::<Notify>::default();
        let (appender, cluster, pools) = match location {
            Location::Sqlite(path) => {
                // First, as a pool would say only that it timed out on a damaged file.
                let appender =
                    Appender::on_sqlite(path, SQLITE_SETUP).map_err(|error| match error {
                        Error::Corrupt(said) => Error::Unopenable { path: path.clone(), said },
                        other => other,
                    })?;
                let pool = |size| {
                    let pool = pool_of::<Sqlite>(size).after_connect(|sql, _| {
                        Box::pin(async { sql.execute(SQLITE_SETUP).await.map(drop) })
                    });
                    SqlPool::Sqlite(
                        pool.connect_lazy_with(SqliteConnectOptions::new().filename(path)),
                    )
                };
                (appender, None, Pools { url: None, reads: pool(4), writes: pool(1) })
            }
            Location::Postgres(url) => {
                let cluster = Cluster::new(url, intent == Intent::Read, alarm.clone());
                let pools = cluster.connect().await?;
                (Appender::Postgres, Some(Arc::new(cluster)), pools)
            }
        };
        // SQLite's one connection takes turns with the appender's. PostgreSQL locks rows.
        let at_once = if cluster.is_some() { Semaphore::MAX_PERMITS } else { 1 };
        let pools = Arc::new(ArcSwap::from_pointee(pools));
        let (writes, probed_at_uptime) = (Writes::new(pools.clone(), at_once), Arc::default());
        Ok(Self {
            writes,
            pools,
            cluster,
            alarm,
            appender,
            seals: Arc::default(),
            probed_at_uptime,
        })
    }

    pub(crate) fn reads(&self) -> SqlPool {
        self.pools.load().reads.clone()
    }

    pub async fn close(&self) {
        self.appender.close().await;
        self.pools.load_full().close().await;
    }

    pub(crate) async fn migrate(&self, schema: i64) -> Result<(), Error> {
        if schema > Self::SCHEMA {
            return Err(Error::Newer);
        }
        let migrations = (1..=schema).zip(MIGRATIONS).map(|(version, sql)| {
            Migration::new(version, "".into(), MigrationType::Simple, sql.into_sql_str(), false)
        });
        let migrator = Migrator::with_migrations(migrations.collect());
        match self.writes.take().await?.migrate(migrator).await {
            Err(MigrateError::VersionMissing(_)) => Err(Error::Newer),
            migrated => migrated.map_err(Error::Migration),
        }
    }

    /// Nodes may start together, so each step leaves alone what is already there.
    async fn found(&self, key: PublicKey) -> Result<(), Error> {
        let mut tx = self.writes.begin().await?;
        let sql = "INSERT INTO installation VALUES (1, $1, $2, 0, $2, 0) ON CONFLICT DO NOTHING";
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

pub(crate) async fn patiently<T>(step: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    tokio::time::timeout(PATIENCE, step).await.unwrap_or(Err(Error::TimedOut))
}

//! Finding the PostgreSQL server that takes writes, and staying with it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use sqlx::{AnyConnection, Connection as _, Executor as _};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use crate::database::{PATIENCE, patiently};
use crate::pools::{Pools, Setup};
use crate::{Error, Store};

const CONNECTIONS: [u32; 2] = [8, 8];
const ANSWER_WITHIN: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(200);

/// A server tuned to commit without syncing, here or on its standbys, must not do so for us. A
/// frozen node must not hold a workspace's lock for ever.
const SETUP: &str = "
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') IN ('off', 'local');
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '15s'";

/// Each promotion begins a new timeline. A server that takes no writes gives none.
const TIMELINE: &str = "SELECT CASE WHEN current_setting('transaction_read_only') = 'off'
    THEN substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8) ELSE '' END";
const READ_ONLY: &str = "SELECT current_setting('transaction_read_only')";
const STANDBY: &str = "it is a standby, or read-only";

/// Without `pg_monitor` a standby's state is hidden, and the server's setting has to tell.
const ASYNCHRONOUS: &str = "SELECT COUNT(*) FROM pg_stat_replication
    WHERE sync_state = 'async' OR current_setting('synchronous_standby_names') = ''";

/// The servers that a URL names.
pub(crate) struct Cluster {
    urls: Vec<String>,
    /// The highest that has been seen. A server on a lower one is an old primary.
    timeline: Mutex<String>,
    /// For a backup, which only reads.
    takes_standby: bool,
    /// Rung at each new connection, as the server behind it may be another.
    alarm: Arc<Notify>,
}

impl Cluster {
    pub fn new(url: &str, takes_standby: bool, alarm: Arc<Notify>) -> Self {
        Self {
            urls: outbound::postgres_servers(url),
            timeline: Mutex::default(),
            takes_standby,
            alarm,
        }
    }

    /// Gives a server that is starting a while.
    pub async fn connect(&self) -> Result<Pools, Error> {
        let deadline = Instant::now() + PATIENCE / 2;
        loop {
            match self.primary("").await {
                Err(_) if Instant::now() < deadline => sleep(PAUSE).await,
                found => return self.pools(found?),
            }
        }
    }

    /// Where an old primary has come back, the one that was promoted last. Of equals, `current`.
    async fn primary(&self, current: &str) -> Result<&str, Error> {
        let ask = async |url: &str| {
            let mut sql = AnyConnection::connect(url).await?;
            let timeline = match sqlx::query_scalar::<_, String>(TIMELINE).fetch_one(&mut sql).await
            {
                // Aurora and its like keep no log of this kind.
                Err(sqlx::Error::Database(_)) => "0".into(),
                timeline => timeline?,
            };
            sql.close().await.map(|()| timeline)
        };
        let answers = join_all(self.urls.iter().map(|url| timeout(ANSWER_WITHIN, ask(url)))).await;
        let (mut fit, mut causes) = (Vec::new(), Vec::new());
        let mut highest = self.timeline.lock();
        for (url, answer) in self.urls.iter().zip(answers) {
            let cause = match answer {
                Ok(Ok(timeline))
                    if self.urls.len() > 1 && !timeline.is_empty() && timeline < *highest =>
                {
                    "another has been promoted since it; restart this node to use it even so".into()
                }
                Ok(Ok(timeline)) if self.takes_standby || !timeline.is_empty() => {
                    *highest = timeline.clone().max(highest.clone());
                    fit.push((timeline, url == current, &**url));
                    continue;
                }
                Ok(Ok(_)) => STANDBY.into(),
                Ok(Err(error)) => error.to_string(),
                Err(_) => "it does not answer".into(),
            };
            causes.push(format!("{}: {cause}", outbound::postgres_host(url)));
        }
        fit.into_iter()
            .max()
            .map(|(.., url)| url)
            .ok_or_else(|| Error::NoPrimary(causes.join("; ")))
    }

    fn pools(&self, url: &str) -> Result<Pools, Error> {
        let (takes_standby, alarm) = (self.takes_standby, self.alarm.clone());
        let setup: Setup = Arc::new(move |sql| {
            alarm.notify_one();
            Box::pin(async move {
                // Reading from a standby would look just like a store that has gone back.
                let is_read_only: String =
                    sqlx::query_scalar(READ_ONLY).fetch_one(&mut *sql).await?;
                if is_read_only == "on" && !takes_standby {
                    return Err(sqlx::Error::Protocol(STANDBY.into()));
                }
                sql.execute(SETUP).await.map(drop)
            })
        });
        Ok(Pools::new(url, CONNECTIONS, setup)?)
    }
}

impl Store {
    /// Moves to the server that takes writes now. After a failure it begins afresh even at the same
    /// address, as connections to a machine that has vanished hang for minutes.
    pub async fn follow_primary(&self, has_failed: bool) -> Result<(), Error> {
        let cluster = self.cluster.as_ref().filter(|one| has_failed || one.urls.len() > 1);
        let Some(cluster) = cluster else { return Ok(()) };
        let current = self.pools.load().url.clone();
        let found = cluster.primary(&current).await?;
        if found != current {
            tracing::warn!("the store is now at {}", outbound::postgres_host(found));
        } else if !has_failed {
            return Ok(());
        }
        let old = self.pools.swap(cluster.pools(found)?.into());
        tokio::spawn(timeout(PATIENCE, async move { old.close().await }));
        Ok(())
    }

    /// How many replicas may lack what has been committed.
    pub async fn asynchronous_replicas(&self) -> Result<i64, Error> {
        if self.cluster.is_none() {
            return Ok(0);
        }
        patiently(async { Ok(sqlx::query_scalar(ASYNCHRONOUS).fetch_one(&self.reads()).await?) })
            .await
    }
}

//! Finding the PostgreSQL server that takes writes, and staying with it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection as _, Executor as _, PgConnection, Postgres, Row as _};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use crate::connection::SqlPool;
use crate::database::{PATIENCE, patiently};
use crate::pools::{Pools, pool_of};
use crate::{Error, Store};

/// For reads, and as many for writes.
const CONNECTIONS: u32 = 8;
const ANSWER_WITHIN: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(200);

/// A pooler does not pass on what a client says as it connects, but sets that afterwards.
const IS_DIRECT: &str = "SELECT source = 'client' FROM pg_settings WHERE name = 'application_name'";

/// Each promotion begins a new timeline. A server that takes no writes gives none.
const TIMELINE: &str = "SELECT CASE WHEN current_setting('transaction_read_only') = 'off'
    THEN substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8) ELSE '' END";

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

/// One that has answered.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Server<'u> {
    timeline: String,
    is_current: bool,
    url: &'u str,
    is_pooled: bool,
}

fn options(url: &str) -> sqlx::Result<PgConnectOptions> {
    let options: PgConnectOptions = url.parse()?;
    let name = options.get_application_name().unwrap_or("counterfoil").to_owned();
    // PgBouncer refuses a client that names this.
    Ok(options.extra_float_digits(None).application_name(&name))
}

impl<'u> Server<'u> {
    /// It prepares no statement, as it may be talking to a pooler.
    async fn ask(url: &'u str, current: Option<&str>) -> sqlx::Result<Self> {
        let mut sql = PgConnection::connect_with(&options(url)?).await?;
        let is_direct: bool = sql.fetch_one(IS_DIRECT).await?.try_get(0)?;
        let timeline = match sql.fetch_one(TIMELINE).await {
            // Aurora and its like keep no log of this kind.
            Err(sqlx::Error::Database(_)) => "0".into(),
            timeline => timeline?.try_get(0)?,
        };
        sql.close().await?;
        Ok(Self { timeline, is_current: Some(url) == current, url, is_pooled: !is_direct })
    }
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
            match self.primary(None).await {
                Err(_) if Instant::now() < deadline => sleep(PAUSE).await,
                found => return self.pools(&found?),
            }
        }
    }

    /// Where an old primary has come back, the one that was promoted last. Of equals, `current`.
    async fn primary(&self, current: Option<&str>) -> Result<Server<'_>, Error> {
        let asking = self.urls.iter().map(|url| timeout(ANSWER_WITHIN, Server::ask(url, current)));
        let answers = join_all(asking).await;
        let (mut fit, mut causes) = (Vec::new(), Vec::new());
        let mut highest = self.timeline.lock();
        for (url, answer) in self.urls.iter().zip(answers) {
            let cause = match answer {
                Ok(Ok(Server { timeline, .. }))
                    if self.urls.len() > 1 && !timeline.is_empty() && timeline < *highest =>
                {
                    "another has been promoted since it; restart this node to use it even so".into()
                }
                Ok(Ok(server)) if self.takes_standby || !server.timeline.is_empty() => {
                    *highest = server.timeline.clone().max(highest.clone());
                    fit.push(server);
                    continue;
                }
                Ok(Ok(_)) => STANDBY.into(),
                // Its own text would add a line of PostgreSQL's source.
                Ok(Err(sqlx::Error::Database(refusal))) => refusal.message().into(),
                Ok(Err(sqlx::Error::Configuration(mistake))) => mistake.to_string(),
                Ok(Err(error)) => outbound::postgres_fault(url, &error.to_string()),
                Err(_) => "it does not answer, or its pooler has no room".into(),
            };
            causes.push(format!("{}: {cause}", outbound::postgres_host(url)));
        }
        fit.into_iter().max().ok_or_else(|| Error::NoPrimary(causes.join("; ")))
    }

    /// A server tuned to commit without syncing, here or on its standbys, must not do so for us. A
    /// frozen node must not hold a workspace's lock for ever. And reading from a standby would look
    /// just like a store that has gone back.
    fn settings(&self, is_local: bool) -> Arc<str> {
        let takes_standby = self.takes_standby;
        format!(
            "SELECT set_config('synchronous_commit', 'on', {is_local})
             WHERE current_setting('synchronous_commit') IN ('off', 'local');
             SELECT set_config('idle_in_transaction_session_timeout', '15s', {is_local}),
                set_config('default_transaction_isolation', 'read committed', {is_local});
             DO $$ BEGIN
                IF current_setting('transaction_read_only') = 'on' AND NOT {takes_standby} THEN
                    RAISE '{STANDBY}';
                END IF;
             END $$"
        )
        .into()
    }

    /// They connect only when a connection is needed.
    fn pools(&self, &Server { url, is_pooled, .. }: &Server) -> Result<Pools, Error> {
        let (options, settings) = (options(url)?, self.settings(is_pooled));
        let (options, of_session, of_transaction) = match is_pooled {
            true => (options.statement_cache_capacity(0), None, Some(settings)),
            false => (options, Some(settings), None),
        };
        let pool = || {
            let (alarm, settings) = (self.alarm.clone(), of_session.clone());
            let pool = pool_of::<Postgres>(CONNECTIONS).after_connect(move |sql, _| {
                alarm.notify_one();
                let settings = AssertSqlSafe(settings.clone().unwrap_or_default());
                Box::pin(async move { sql.execute(settings).await.map(drop) })
            });
            SqlPool::Postgres(pool.connect_lazy_with(options.clone()), of_transaction.clone())
        };
        Ok(Pools { url: Some(url.into()), reads: pool(), writes: pool() })
    }
}

impl Store {
    /// Moves to the server that takes writes now. After a failure it begins afresh even at the same
    /// address, as connections to a machine that has vanished hang for minutes.
    pub async fn follow_primary(&self, has_failed: bool) -> Result<(), Error> {
        let cluster = self.cluster.as_ref().filter(|one| has_failed || one.urls.len() > 1);
        let Some(cluster) = cluster else { return Ok(()) };
        let current = self.pools.load().url.clone();
        let found = cluster.primary(current.as_deref()).await?;
        if !found.is_current {
            tracing::warn!("the store is now at {}", outbound::postgres_host(found.url));
        } else if !has_failed {
            return Ok(());
        }
        let old = self.pools.swap(cluster.pools(&found)?.into());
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

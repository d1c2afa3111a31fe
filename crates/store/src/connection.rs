//! A connection to either database, on which statements run alike.
//!
//! A pooler such as PgBouncer lends a server for one transaction at a time. Behind one, neither a
//! setting nor a prepared statement lasts longer, so a lone statement gets a transaction too.

use std::ops::DerefMut;
use std::sync::Arc;

use derive_more::{Deref, DerefMut};
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt as _, TryFutureExt as _, TryStreamExt as _};
use sqlx::any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::pool::PoolConnection;
use sqlx::{
    Any, AssertSqlSafe, Either, Execute, Executor, PgPool, Postgres, SqlSafeStr as _, SqlStr,
    Sqlite, SqlitePool,
};
use sqlx_core::any::AnyConnectionBackend;

/// Nodes may start together. The migrator's own lock is a session's, which a pooler would keep.
const MIGRATION_LOCK: &str = "SELECT pg_advisory_xact_lock(hashtext('counterfoil'))";

type Step = sqlx::Result<Either<AnyQueryResult, AnyRow>>;

#[derive(Clone, Debug)]
pub(crate) enum SqlPool {
    Sqlite(SqlitePool),
    /// Behind a pooler, with the settings that each transaction must make for itself.
    Postgres(PgPool, Option<Arc<str>>),
}

#[derive(Debug)]
pub(crate) enum SqlConnection {
    Sqlite(PoolConnection<Sqlite>),
    Postgres(PoolConnection<Postgres>, Option<Arc<str>>),
}

/// It is rolled back unless it is committed.
#[derive(Deref, DerefMut)]
pub(crate) struct OpenTransaction<Held: DerefMut<Target = SqlConnection> = Box<SqlConnection>> {
    #[deref(forward)]
    #[deref_mut(forward)]
    connection: Held,
    is_committed: bool,
}

impl SqlPool {
    /// Boxed, or else every future that may ask the store would carry 8 kB of connecting.
    pub fn acquire(&self) -> BoxFuture<'_, sqlx::Result<Box<SqlConnection>>> {
        Box::pin(async move {
            Ok(Box::new(match self {
                Self::Sqlite(pool) => SqlConnection::Sqlite(pool.acquire().await?),
                Self::Postgres(pool, settings) => {
                    SqlConnection::Postgres(pool.acquire().await?, settings.clone())
                }
            }))
        })
    }

    pub async fn begin(&self) -> sqlx::Result<OpenTransaction> {
        OpenTransaction::begin(self.acquire().await?, false).await
    }

    /// A transaction that sees one moment throughout, however long it takes.
    pub async fn snapshot(&self) -> sqlx::Result<OpenTransaction> {
        OpenTransaction::begin(self.acquire().await?, true).await
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool, _) => pool.close().await,
        }
    }
}

impl SqlConnection {
    fn backend(&mut self) -> &mut dyn AnyConnectionBackend {
        match self {
            Self::Sqlite(connection) => &mut **connection,
            Self::Postgres(connection, _) => &mut **connection,
        }
    }

    fn needs_a_transaction(&mut self) -> bool {
        matches!(self, Self::Postgres(_, Some(_))) && !self.backend().is_in_transaction()
    }

    pub async fn migrate(&mut self, mut migrator: Migrator) -> Result<(), MigrateError> {
        if let Self::Sqlite(connection) = self {
            return migrator.run_direct(None, &mut **connection, false).await;
        }
        let mut transaction = OpenTransaction::begin(self, false).await?;
        if let Self::Postgres(connection, _) = &mut *transaction {
            connection.execute(MIGRATION_LOCK).await?;
            migrator.set_locking(false).run_direct(None, &mut **connection, false).await?;
        }
        Ok(transaction.commit().await?)
    }
}

impl<Held: DerefMut<Target = SqlConnection>> OpenTransaction<Held> {
    async fn begin(connection: Held, is_snapshot: bool) -> sqlx::Result<Self> {
        let statement = match &*connection {
            SqlConnection::Sqlite(_) => "BEGIN".into(),
            SqlConnection::Postgres(_, settings) => {
                let settings = settings.as_deref().unwrap_or_default();
                match is_snapshot {
                    true => format!(
                        "BEGIN ISOLATION LEVEL REPEATABLE READ; {settings};
                         SET LOCAL idle_in_transaction_session_timeout = 0"
                    ),
                    false => format!("BEGIN ISOLATION LEVEL READ COMMITTED; {settings}"),
                }
            }
        };
        // Made first, so that it ends one whose beginning nobody has waited for.
        let mut transaction = Self { connection, is_committed: false };
        transaction.backend().begin(Some(AssertSqlSafe(statement).into_sql_str())).await?;
        Ok(transaction)
    }

    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.backend().commit().await?;
        self.is_committed = true;
        Ok(())
    }
}

impl<Held: DerefMut<Target = SqlConnection>> Drop for OpenTransaction<Held> {
    fn drop(&mut self) {
        if !self.is_committed {
            self.backend().start_rollback();
        }
    }
}

/// The steps of a statement that has run to its end.
fn replayed<'e>(
    all: impl Future<Output = sqlx::Result<Vec<Either<AnyQueryResult, AnyRow>>>> + Send + 'e,
) -> BoxStream<'e, Step> {
    all.map_ok(|steps| stream::iter(steps).map(Ok)).try_flatten_stream().boxed()
}

impl<'c> Executor<'c> for &'c mut SqlConnection {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(self, mut query: E) -> BoxStream<'e, Step>
    where
        'c: 'e,
    {
        if self.needs_a_transaction() {
            return replayed(async move {
                let mut transaction = OpenTransaction::begin(self, false).await?;
                let steps = transaction.fetch_many(query).try_collect().await?;
                transaction.commit().await.map(|()| steps)
            });
        }
        match (query.persistent(), query.take_arguments()) {
            (keeps, Ok(arguments)) => self.backend().fetch_many(query.sql(), keeps, arguments),
            (_, Err(error)) => stream::iter([Err(sqlx::Error::Encode(error))]).boxed(),
        }
    }

    fn fetch_optional<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(
        self,
        query: E,
    ) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'c: 'e,
    {
        Box::pin(self.fetch_all(query).map_ok(|rows| rows.into_iter().next()))
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'c: 'e,
    {
        self.backend().prepare_with(sql, parameters)
    }
}

impl<'p> Executor<'p> for &'p SqlPool {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(self, query: E) -> BoxStream<'e, Step>
    where
        'p: 'e,
    {
        replayed(async move { self.acquire().await?.fetch_many(query).try_collect().await })
    }

    fn fetch_optional<'e, 'q: 'e, E: 'q + Execute<'q, Any>>(
        self,
        query: E,
    ) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'p: 'e,
    {
        Box::pin(async move { self.acquire().await?.fetch_optional(query).await })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'p: 'e,
    {
        Box::pin(async move { self.acquire().await?.prepare_with(sql, parameters).await })
    }
}

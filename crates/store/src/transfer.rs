//! All rows out of one store and into another, of either kind: for backups, and for moving.

use futures_util::TryStreamExt as _;
use receipts::PublicKey;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Column as _, Row as _};
use vault::Vault;

use crate::column::insert_all;
use crate::connection::OpenTransaction;
use crate::database::Intent;
use crate::sealed::SEALED;
use crate::{Error, Location, Store};

/// Each after those that it refers to.
const TABLES: &str = "installation organizations workspaces principals members tokens resources \
    grants links leases listings receipts parts tallies progress checkpoints accounts invitations \
    attempts vouchers approvals meters jobs milestones absences revisions setbacks readings \
    allowances cursors second_factors keyring";
const ROWS_AT_ONCE: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct Row {
    table: String,
    columns: Map<String, Value>,
}

impl Row {
    /// Fails if a store with this row could not be opened with the key of `signer` and `vault`.
    pub fn require_key(&self, signer: PublicKey, vault: &Vault) -> Result<(), Error> {
        let text = |column| self.columns.get(column).and_then(Value::as_str);
        if self.table == "installation" && text("public_key") != Some(&signer.to_string()) {
            return Err(Error::OtherKey);
        }
        let is_secret = SEALED.iter().any(|(table, ..)| *table == self.table);
        Ok(text("sealed").filter(|_| is_secret).map_or(Ok(()), |one| vault.require_key_of(one))?)
    }
}

/// A store as it was at one moment, however it changes while it is read.
pub struct Source {
    sql: OpenTransaction,
    /// How many migrations it has had.
    pub schema: i64,
}

/// An empty store, which gets all of its rows or none.
pub struct Sink {
    store: Store,
    sql: crate::writes::SqlTransaction,
    /// A table with its columns, and the values that wait for it.
    target: String,
    waiting: Vec<Value>,
}

impl Source {
    pub async fn open(location: &Location) -> Result<Self, Error> {
        let mut sql = Store::connect(location, Intent::Read).await?.reads().snapshot().await?;
        let schema = sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations")
            .fetch_one(&mut *sql)
            .await?;
        if schema > Store::SCHEMA { Err(Error::Newer) } else { Ok(Self { sql, schema }) }
    }

    pub async fn read<E: From<Error>>(
        mut self,
        mut take: impl AsyncFnMut(Row) -> Result<(), E>,
    ) -> Result<(), E> {
        for table in TABLES.split_whitespace() {
            let query = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}")));
            let mut rows = query.try_map(columns).fetch(&mut *self.sql);
            while let Some(columns) = rows.try_next().await.map_err(Error::from)? {
                take(Row { table: table.into(), columns }).await?;
            }
        }
        Ok(())
    }
}

fn columns(row: AnyRow) -> sqlx::Result<Map<String, Value>> {
    let value = |index| match row.try_get::<Option<i64>, _>(index) {
        Ok(number) => Ok(number.into()),
        Err(_) => row.try_get::<Option<String>, _>(index).map(Value::from),
    };
    let columns = row.columns().iter();
    columns.map(|column| Ok((column.name().into(), value(column.ordinal())?))).collect()
}

impl Sink {
    /// With the tables that its rows came from. Later migrations run when it is next opened.
    pub async fn open(location: &Location, schema: i64) -> Result<Self, Error> {
        let store = Store::connect(location, Intent::Write).await?;
        store.migrate(schema).await?;
        let mut sql = store.writes.begin().await?;
        if sqlx::query("SELECT id FROM installation").fetch_optional(&mut *sql).await?.is_some() {
            return Err(Error::NotEmpty);
        }
        Ok(Self { store, sql, target: String::new(), waiting: Vec::new() })
    }

    pub async fn write(&mut self, Row { table, columns }: Row) -> Result<(), Error> {
        let is_plain = |name: &String| name.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        if !columns.keys().chain([&table]).all(is_plain) {
            return Err(Error::Damaged("the name of a table or a column".into()));
        }
        let target = format!("{table} ({})", Vec::from_iter(columns.keys().cloned()).join(", "));
        if target != self.target || self.waiting.len() == ROWS_AT_ONCE {
            self.flush().await?;
            self.target = target;
        }
        self.waiting.push(columns.into_values().collect());
        Ok(())
    }

    async fn flush(&mut self) -> Result<(), Error> {
        insert_all(&mut self.sql, &self.target, &std::mem::take(&mut self.waiting), "").await
    }

    pub async fn commit(mut self) -> Result<(), Error> {
        self.flush().await?;
        self.sql.commit().await?;
        self.store.close().await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_table_is_transferred() {
        let created =
            crate::database::MIGRATIONS.iter().flat_map(|sql| sql.split("CREATE TABLE ").skip(1));
        let mut created = Vec::from_iter(created.filter_map(|rest| rest.split(' ').next()));
        let mut listed = Vec::from_iter(super::TABLES.split_whitespace());
        created.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, created);
    }
}

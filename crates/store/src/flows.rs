//! What tokens have read, and the allowances that people have given.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use model::WorkspaceId;
use model::flow::{Allowance, Reading, Taint};
use sqlx::any::AnyRow;
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, Row as _};

use crate::column::{Columns as _, Json, json};
use crate::connection::SqlConnection;
use crate::seals::Owner;
use crate::shared_read::SharedRead;
use crate::statement::{Parameters, query};
use crate::{Error, Ledger, Topic, Transaction};

/// What the calls that wait together have asked for, by whom it is of.
pub(crate) type SharedLists<T> = SharedRead<String, Arc<HashMap<String, Vec<T>>>>;

const ALLOWANCES: &str = "SELECT allowances.*, name
    FROM allowances JOIN principals ON principals.id = principal
    WHERE workspace = $1 AND (until IS NULL OR until > $2)";

/// A reading, as it is to be stored.
pub struct Mark {
    pub holder: String,
    pub taint: Taint,
    pub tool: String,
    pub until: Moment,
}

fn reading(row: &AnyRow) -> sqlx::Result<Reading> {
    let at = row.time("at")?.unwrap_or_default();
    Ok(Reading { taint: row.json("taint")?, tool: row.try_get("tool")?, at })
}

/// When the last of the workspace's exposures ends.
pub(crate) async fn exposed_until(
    sql: &mut SqlConnection,
    workspace: &str,
) -> sqlx::Result<Moment> {
    let select = "SELECT MAX(until) AS until FROM readings WHERE workspace = $1 AND taint = $2";
    let row = query(select, &[&workspace, &Json(Taint::Untrusted)]).fetch_one(sql).await?;
    Ok(row.moment("until")?.unwrap_or_default())
}

impl Ledger {
    /// Newest first.
    pub async fn readings(&self, holder: &str) -> Result<Vec<Reading>, Error> {
        let select = "SELECT * FROM readings WHERE workspace = $1 AND until > $2";
        let read =
            |holders| self.lists(select, ("holder", holders), "at", |row| reading(row).map(Some));
        Ok(self.readings.ask(holder.into(), read).await?.get(holder).cloned().unwrap_or_default())
    }

    /// Those in force, newest first.
    pub async fn allowances_of(&self, principal: &str) -> Result<Vec<Allowance>, Error> {
        let allowance = |row: &AnyRow| Ok(self.allowance(row));
        let read = |all| self.lists(ALLOWANCES, ("principal", all), "given_at", allowance);
        let all = self.allowances.ask(principal.into(), read).await?;
        Ok(all.get(principal).cloned().unwrap_or_default())
    }

    /// The rows of `select` with one of `keys` in `column`, by that key and latest `time` first.
    /// `$1` is the workspace, and `$2` is now.
    async fn lists<T>(
        &self,
        select: &str,
        (column, keys): (&str, BTreeSet<String>),
        time: &str,
        read: impl Fn(&AnyRow) -> sqlx::Result<Option<T>>,
    ) -> Result<Arc<HashMap<String, Vec<T>>>, Error> {
        // Some are named twice, so that a few prepared statements do for any number.
        let count = keys.len().next_power_of_two();
        let marks = Vec::from_iter((3..).take(count).map(|number| format!("${number}"))).join(", ");
        let sql = format!("{select} AND {column} IN ({marks}) ORDER BY {time} DESC");
        let found = query(AssertSqlSafe(sql), &[&self.workspace, &Moment::now()]);
        let found = keys.iter().cycle().take(count).fold(found, Query::bind);
        let mut lists = HashMap::<_, Vec<_>>::new();
        for row in found.fetch_all(&self.store.reads()).await? {
            lists.entry(row.try_get(column)?).or_default().extend(read(&row)?);
        }
        Ok(lists.into())
    }

    /// The newest untrusted readings, each with its holder and its end.
    pub async fn exposures(&self, limit: u32) -> Result<Vec<(String, Reading, Moment)>, Error> {
        let sql = "SELECT * FROM readings WHERE workspace = $1 AND taint = $2 AND until > $3
            ORDER BY until DESC LIMIT $4";
        let found = query(sql, &[&self.workspace, &Json(Taint::Untrusted), &Moment::now(), &limit]);
        let read = |row: AnyRow| {
            Ok((row.try_get("holder")?, reading(&row)?, row.moment("until")?.unwrap_or_default()))
        };
        Ok(found.try_map(read).fetch_all(&self.store.reads()).await?)
    }

    /// All in force, newest first.
    pub async fn allowances(&self) -> Result<Vec<Allowance>, Error> {
        let sql = AssertSqlSafe(format!("{ALLOWANCES} ORDER BY given_at DESC"));
        let found = query(sql, &[&self.workspace, &Moment::now()]);
        let rows = found.fetch_all(&self.store.reads()).await?;
        Ok(rows.iter().filter_map(|row| self.allowance(row)).collect())
    }

    /// One that cannot be read allows nothing, and is no reason to stop other callers.
    fn allowance(&self, row: &AnyRow) -> Option<Allowance> {
        let note = |error| *self.damage.lock() = Some(format!("an allowance: {error}"));
        self.read_allowance(row).map_err(note).ok()
    }

    fn read_allowance(&self, row: &AnyRow) -> sqlx::Result<Allowance> {
        let id: String = row.try_get("id")?;
        let leave = self.store.seals.open_text(Owner::Allowance(&id), row.try_get("terms")?)?;
        Ok(Allowance {
            id,
            principal: row.parsed("principal")?,
            caller: row.try_get("name")?,
            leave: serde_json::from_str(&leave).map_err(sqlx::Error::decode)?,
            given_by: row.try_get("given_by")?,
            given_at: row.time("given_at")?.unwrap_or_default(),
            until: row.moment("until")?.map(Moment::on_the_wall),
        })
    }
}

impl Transaction<'_> {
    pub async fn mark(&mut self, Mark { holder, taint, tool, until }: &Mark) -> Result<(), Error> {
        let sql = "INSERT INTO readings VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (workspace, holder, taint, tool) DO UPDATE SET at = $5, until = $6";
        let values: Parameters =
            &[&self.workspace, holder, &Json(taint), tool, &Timestamp::now(), until];
        self.sql.run(sql, values).await.map(drop)
    }

    /// Has `heir` begin with what a holder of any workspace has read, for so much longer.
    pub async fn pass_readings_on(
        &mut self,
        (workspace, holder): (&WorkspaceId, &str),
        heir: &str,
        longer: SignedDuration,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO readings SELECT $1, $2, taint, tool, at, until + $3 FROM readings
            WHERE workspace = $4 AND holder = $5 AND until > $6";
        let values: Parameters =
            &[&self.workspace, &heir, &longer, workspace, &holder, &Moment::now()];
        self.sql.run(sql, values).await.map(drop)
    }

    /// Nodes remember what they have marked, so this is a revision.
    pub async fn clear_readings(&mut self, holder: &str) -> Result<(), Error> {
        self.revise(Topic::Holder, holder).await?;
        let sql = "DELETE FROM readings WHERE workspace = $1 AND holder = $2";
        self.sql.run(sql, &[&self.workspace, &holder]).await.map(drop)
    }

    pub async fn add_allowance(&mut self, allowance: &Allowance) -> Result<(), Error> {
        let Allowance { id, principal, leave, given_by, given_at, until, .. } = allowance;
        let sql = "INSERT INTO allowances VALUES ($1, $2, $3, $4, $5, $6, $7)";
        let until = &until.map(Moment::at);
        let leave = &self.seals.seal(Owner::Allowance(id), json(leave));
        let values: Parameters =
            &[id, &self.workspace, principal, leave, given_by, given_at, until];
        self.sql.run(sql, values).await.map(drop)
    }

    pub async fn end_allowance(
        &mut self,
        Allowance { id, principal, .. }: &Allowance,
    ) -> Result<(), Error> {
        self.revise(Topic::Holder, principal).await?;
        self.sql.run("DELETE FROM allowances WHERE id = $1", &[id]).await.map(drop)
    }
}

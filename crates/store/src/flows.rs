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

/// What the calls that wait together have asked for, by whom it is of. A damaged row is `None`, so
/// that it is no reason to stop other callers.
type Lists<T> = Arc<HashMap<String, Vec<Option<T>>>>;
pub(crate) type SharedLists<T> = SharedRead<String, Lists<T>>;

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
        let read = |holders| self.lists(select, ("holder", holders), "at", reading);
        let all = self.readings.ask(holder.into(), read).await?;
        let own = Option::from_iter(all.get(holder).into_iter().flatten().cloned());
        own.ok_or_else(|| Error::Damaged("what this caller has read".into()))
    }

    /// Those in force, newest first. One that cannot be read allows nothing.
    pub async fn allowances_of(&self, principal: &str) -> Result<Vec<Allowance>, Error> {
        let allowance = |row: &AnyRow| self.allowance(row);
        let read = |all| self.lists(ALLOWANCES, ("principal", all), "given_at", allowance);
        let all = self.allowances.ask(principal.into(), read).await?;
        Ok(all.get(principal).into_iter().flatten().flatten().cloned().collect())
    }

    /// The rows of `select` with one of `keys` in `column`, by that key and latest `time` first.
    /// `$1` is the workspace, and `$2` is now.
    async fn lists<T>(
        &self,
        select: &str,
        (column, keys): (&str, BTreeSet<String>),
        time: &str,
        read: impl Fn(&AnyRow) -> sqlx::Result<T>,
    ) -> Result<Lists<T>, Error> {
        // Some are named twice, so that a few prepared statements do for any number.
        let count = keys.len().next_power_of_two();
        let marks = Vec::from_iter((3..).take(count).map(|number| format!("${number}"))).join(", ");
        let sql = format!("{select} AND {column} IN ({marks}) ORDER BY {time} DESC");
        let found = query(AssertSqlSafe(sql), &[&self.workspace, &Moment::now()]);
        let found = keys.iter().cycle().take(count).fold(found, Query::bind);
        let mut lists = HashMap::<_, Vec<_>>::new();
        for row in found.fetch_all(&self.store.reads()).await? {
            lists.entry(row.try_get(column)?).or_default().push(self.unless_damaged(read(&row)));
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
        Ok(rows.iter().filter_map(|row| self.unless_damaged(self.allowance(row))).collect())
    }

    fn unless_damaged<T>(&self, read: sqlx::Result<T>) -> Option<T> {
        read.map_err(|error| self.note_damage(format!("a row of the flow guard: {error}"))).ok()
    }

    fn allowance(&self, row: &AnyRow) -> sqlx::Result<Allowance> {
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

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;
    use crate::testing::Installation;

    #[tokio::test]
    async fn a_damaged_row_counts_against_its_own_caller_alone() {
        let installation = Installation::new().await;
        let (ledger, until) =
            (installation.ledger().await, Moment::now() + SignedDuration::from_hours(1));
        let mut tx = ledger.begin().await.unwrap();
        for name in ["ann", "bob"] {
            let principal = "INSERT INTO principals VALUES ($1, $2, $1, '{}')";
            tx.sql.run(principal, &[&name, &model::DEFAULT_ORGANIZATION]).await.unwrap();
            let mark =
                Mark { holder: name.into(), taint: Taint::Untrusted, tool: "t".into(), until };
            tx.mark(&mark).await.unwrap();
            let allowance = Allowance {
                id: name.into(),
                principal: name.into(),
                caller: name.into(),
                leave: model::flow::Leave::Destination { destination: "a.test".into() },
                given_by: "operator".into(),
                given_at: Timestamp::now(),
                until: None,
            };
            tx.add_allowance(&allowance).await.unwrap();
        }
        tx.sql.run("UPDATE readings SET taint = '?' WHERE holder = 'ann'", &[]).await.unwrap();
        tx.sql.run("UPDATE allowances SET terms = '?' WHERE id = 'ann'", &[]).await.unwrap();
        tx.commit().await.unwrap();

        // The first has a read to itself, and the others share the next.
        let names = ["cy", "ann", "bob"];
        let read = join_all(names.map(async |name| Some(ledger.readings(name).await.ok()?.len())));
        assert_eq!(read.await, [Some(0), None, Some(1)]);
        let given =
            join_all(names.map(async |name| ledger.allowances_of(name).await.unwrap().len()));
        assert_eq!(given.await, [0, 0, 1]);
        assert!(ledger.damage().is_some());
    }
}

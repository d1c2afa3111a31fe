//! What tokens have read, and the allowances that people have given.

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use model::flow::{Allowance, Reading, Taint};
use model::{PrincipalId, WorkspaceId};
use sqlx::Row as _;
use sqlx::any::AnyRow;

use crate::column::{Columns as _, Json};
use crate::connection::SqlConnection;
use crate::statement::{Parameters, query};
use crate::{Error, Ledger, Topic, Transaction};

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
        let sql = "SELECT * FROM readings WHERE workspace = $1 AND holder = $2 AND until > $3
            ORDER BY at DESC";
        let found = query(sql, &[&self.workspace, &holder, &Moment::now()]);
        Ok(found.try_map(|row| reading(&row)).fetch_all(&self.store.reads()).await?)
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

    /// Those in force: of one principal, or of all.
    pub async fn allowances(&self, of: Option<&PrincipalId>) -> Result<Vec<Allowance>, Error> {
        let sql =
            "SELECT allowances.*, name FROM allowances JOIN principals ON principals.id = principal
            WHERE workspace = $1 AND (principal = $2 OR $2 = '') AND (until IS NULL OR until > $3)
            ORDER BY given_at DESC";
        let read = |row: AnyRow| {
            Ok(Allowance {
                id: row.try_get("id")?,
                principal: row.parsed("principal")?,
                caller: row.try_get("name")?,
                leave: row.json("terms")?,
                given_by: row.try_get("given_by")?,
                given_at: row.time("given_at")?.unwrap_or_default(),
                until: row.moment("until")?.map(Moment::on_the_wall),
            })
        };
        let found = query(sql, &[&self.workspace, &of.map_or("", |id| id), &Moment::now()]);
        Ok(found.try_map(read).fetch_all(&self.store.reads()).await?)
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
        let values: Parameters =
            &[id, &self.workspace, principal, &Json(leave), given_by, given_at, until];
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

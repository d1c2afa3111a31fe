//! Runs of components that are yet to come, under way or done.

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use model::{ApprovalId, JobId, JobState, TokenId, WorkspaceId};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, Row as _};

use crate::column::{Columns as _, Json, ids, json};
use crate::seals::{Owner, Seals};
use crate::statement::{Parameters, query, scalar};
use crate::{Error, Ledger, Store, Transaction};

#[derive(Clone)]
pub struct Job {
    pub id: JobId,
    pub definition: String,
    pub schedule: Option<String>,
    pub state: JobState,
    pub attempts: i64,
    pub has_written: bool,
    pub due_at: Moment,
    pub awaits: Option<ApprovalId>,
    /// The id of the token that it ends with.
    pub token: Option<TokenId>,
    pub run: JobRun,
    /// With `id` as its owner.
    pub sealed: String,
}

/// How a job has fared.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobRun {
    pub scheduled_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// Since it was scheduled, or retried by hand.
    pub failures: u32,
    /// Those before it was last retried by hand.
    #[serde(default)]
    pub earlier_failures: u32,
    pub result: Option<Box<RawValue>>,
    pub error: Option<String>,
}

impl Job {
    /// After it has finished.
    pub const KEPT_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

    fn of(row: AnyRow, seals: &Seals) -> sqlx::Result<Self> {
        let run = seals.open_text(Owner::Job(row.try_get("id")?), row.try_get("run")?)?;
        Ok(Self {
            id: row.parsed("id")?,
            definition: row.try_get("definition")?,
            schedule: row.try_get("schedule")?,
            state: row.json("state")?,
            attempts: row.try_get("attempts")?,
            has_written: row.try_get::<i64, _>("has_written")? != 0,
            due_at: row.moment("due_at")?.unwrap_or_default(),
            awaits: row.id("awaits")?,
            token: row.id("token")?,
            run: serde_json::from_str(&run).map_err(sqlx::Error::decode)?,
            sealed: row.try_get("sealed")?,
        })
    }
}

impl Store {
    pub async fn workspaces_with_jobs_due(&self) -> Result<Vec<WorkspaceId>, Error> {
        let sql = "SELECT DISTINCT workspace FROM jobs WHERE due_at <= $1";
        Ok(ids(scalar(sql, &[&Moment::now()]).fetch_all(&self.reads()).await?))
    }
}

impl Ledger {
    async fn jobs_in(&self, select: Query<'_, Any, AnyArguments>) -> Result<Vec<Job>, Error> {
        let jobs = select.try_map(|row| Job::of(row, &self.store.seals));
        Ok(jobs.fetch_all(&self.store.reads()).await?)
    }

    pub async fn job(&self, id: &JobId) -> Result<Option<Job>, Error> {
        let sql = "SELECT * FROM jobs WHERE workspace = $1 AND id = $2";
        let found = query(sql, &[&self.workspace, &id.replace('\0', "")]);
        Ok(self.jobs_in(found).await?.pop())
    }

    /// The newest first, as their ids ascend.
    pub async fn jobs(
        &self,
        state: Option<JobState>,
        before: Option<&JobId>,
        limit: u32,
    ) -> Result<Vec<Job>, Error> {
        let sql = "SELECT * FROM jobs
            WHERE workspace = $1 AND $2 IN (state, 'null') AND ($3 = '' OR id < $3)
            ORDER BY id DESC LIMIT $4";
        let before = before.map(|id| id.replace('\0', "")).unwrap_or_default();
        let found = query(sql, &[&self.workspace, &Json(state), &before, &limit]);
        self.jobs_in(found).await
    }

    /// The longest due first.
    pub async fn jobs_due(&self, limit: usize) -> Result<Vec<Job>, Error> {
        let sql =
            "SELECT * FROM jobs WHERE workspace = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3";
        let found = query(sql, &[&self.workspace, &Moment::now(), &(limit as i64)]);
        self.jobs_in(found).await
    }

    /// The occurrences of schedules that have not finished.
    pub async fn occurrences(&self) -> Result<Vec<Job>, Error> {
        let sql = "SELECT * FROM jobs
            WHERE workspace = $1 AND schedule IS NOT NULL AND state IN ($2, $3)";
        let found = query(sql, &[&self.workspace, &JobState::Pending, &JobState::Running]);
        self.jobs_in(found).await
    }

    pub async fn jobs_waiting(&self) -> Result<i64, Error> {
        let sql = "SELECT COUNT(*) FROM jobs WHERE workspace = $1 AND state = $2";
        Ok(scalar(sql, &[&self.workspace, &JobState::Pending])
            .fetch_one(&self.store.reads())
            .await?)
    }
}

impl Transaction<'_> {
    pub async fn put_job(&mut self, job: &Job) -> Result<(), Error> {
        let sql = "INSERT INTO jobs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
            ON CONFLICT (id) DO UPDATE
            SET schedule = $4, state = $5, attempts = $6, has_written = $7, due_at = $8,
                awaits = $9, run = $10";
        let values: Parameters = &[
            &job.id,
            &self.workspace,
            &job.definition,
            &job.schedule,
            &job.state,
            &job.attempts,
            &job.has_written,
            &job.due_at,
            &job.awaits,
            &self.seals.seal(Owner::Job(&job.id), json(&job.run)),
            &job.sealed,
            &job.token,
        ];
        self.sql.run(sql, values).await.map(drop)
    }

    pub async fn delete_job(&mut self, id: &JobId) -> Result<(), Error> {
        self.sql.run("DELETE FROM jobs WHERE id = $1", &[id]).await.map(drop)
    }

    /// False if this attempt is no longer the one that runs.
    pub async fn note_write(&mut self, id: &JobId, attempt: i64) -> Result<bool, Error> {
        let sql = "UPDATE jobs SET has_written = 1 WHERE id = $1 AND attempts = $2 AND state = $3";
        Ok(self.sql.run(sql, &[id, &attempt, &JobState::Running]).await? == 1)
    }

    /// So that they fail now, and do not seem to wait.
    pub(crate) async fn wake_jobs_of(&mut self, token: &str) -> Result<(), Error> {
        let sql = "UPDATE jobs SET due_at = $1 WHERE token = $2 AND state = $3";
        self.sql.run(sql, &[&Moment::now(), &token, &JobState::Pending]).await.map(drop)
    }

    pub(crate) async fn wake_job(&mut self, approval: &str) -> Result<(), Error> {
        let sql = "UPDATE jobs SET due_at = $1 WHERE awaits = $2 AND state = $3";
        self.sql.run(sql, &[&Moment::now(), &approval, &JobState::Pending]).await.map(drop)
    }
}

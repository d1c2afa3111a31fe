//! Calls that wait for a person's approval, or did.

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use model::ApprovalState::{Approved, Expired, Pending, Used};
use model::{ApprovalId, ApprovalState, Lapse, PrincipalId};
use receipts::Digest;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, Row as _};

use crate::column::{Columns as _, Json};
use crate::seals::{Owner, Seals};
use crate::statement::{Parameters, query, query_as};
use crate::{AppendError, Error, Ledger, Store, Transaction};

/// For each principal, so that no agent can bury the people who decide.
const PENDING_MAX: i64 = 25;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Clone)]
pub struct Approval {
    pub id: ApprovalId,
    pub fingerprint: Digest,
    pub principal: PrincipalId,
    pub state: ApprovalState,
    pub decided_by: Option<String>,
    pub note: Option<String>,
    pub lapse: Option<Lapse>,
    /// With `id` as its owner.
    pub sealed: String,
    pub created_at: Timestamp,
    pub expires_at: Moment,
}

impl Approval {
    fn of(row: AnyRow, seals: &Seals) -> sqlx::Result<Self> {
        let (id, note): (&str, Option<&str>) = (row.try_get("id")?, row.try_get("note")?);
        let expires_at = row.moment("expires_at")?.unwrap_or_default();
        Ok(Self {
            id: row.parsed("id")?,
            fingerprint: row.parsed("fingerprint")?,
            principal: row.parsed("principal")?,
            state: match row.json("state")? {
                Pending | Approved if expires_at.has_passed() => Expired,
                state => state,
            },
            decided_by: row.try_get("decided_by")?,
            // A damaged note is not to hide the approval. The chain has it too.
            note: note.and_then(|note| seals.open_text(Owner::Approval(id), note).ok()),
            lapse: row.json("lapse")?,
            sealed: row.try_get("sealed")?,
            created_at: row.time("created_at")?.unwrap_or_default(),
            expires_at,
        })
    }
}

impl Ledger {
    pub async fn approval(&self, id: &ApprovalId) -> Result<Option<Approval>, Error> {
        let sql = "SELECT * FROM approvals WHERE workspace = $1 AND id = $2";
        Ok(self.approvals_in(query(sql, &[&self.workspace, &id.replace('\0', "")])).await?.pop())
    }

    /// The one that stands for this call now: pending, approved or rejected.
    pub async fn approval_for(&self, fingerprint: Digest) -> Result<Option<Approval>, Error> {
        let sql = "SELECT * FROM approvals
            WHERE workspace = $1 AND expires_at > $2 AND fingerprint = $3 AND state <> $4 LIMIT 1";
        let found = query(sql, &[&self.workspace, &Moment::now(), &fingerprint, &Used]);
        Ok(self.approvals_in(found).await?.pop())
    }

    /// Those that wait, and then the newest of the others.
    pub async fn approvals(&self, skip: u32, limit: u32) -> Result<Vec<Approval>, Error> {
        let sql = "SELECT * FROM approvals WHERE workspace = $1
            ORDER BY state = $2 AND expires_at > $3 DESC, created_at DESC, id LIMIT $4 OFFSET $5";
        let found = query(sql, &[&self.workspace, &Pending, &Moment::now(), &limit, &skip]);
        self.approvals_in(found).await
    }

    async fn approvals_in(
        &self,
        select: Query<'_, Any, AnyArguments>,
    ) -> Result<Vec<Approval>, Error> {
        let found = select.try_map(|row| Approval::of(row, &self.store.seals));
        Ok(found.fetch_all(&self.store.reads()).await?)
    }
}

impl Store {
    /// Deletes old approvals and what counts for nothing any more, and brings ages up to date.
    pub async fn tidy(&self) -> Result<(), Error> {
        self.count_absences().await?;
        let now = Moment::now();
        let old = now - KEPT_FOR;
        self.writes.run("DELETE FROM approvals WHERE expires_at < $1", &[&old]).await?;
        self.writes.run("DELETE FROM readings WHERE until < $1", &[&now]).await?;
        self.writes.run("DELETE FROM allowances WHERE until < $1", &[&now]).await?;
        self.writes.run("DELETE FROM meters WHERE until < $1", &[&now]).await.map(drop)
    }
}

impl Transaction<'_> {
    /// Stale if the same call has another approval by now than the one that this `supersedes`.
    pub(crate) async fn request_approval(
        &mut self,
        request: &Approval,
        supersedes: Option<&str>,
    ) -> Result<Result<(), AppendError>, Error> {
        let Approval { id, fingerprint, principal, state, sealed, created_at, expires_at, .. } =
            request;
        let now = &Moment::now();
        let sql = "SELECT
                COUNT(*) FILTER (WHERE fingerprint = $4 AND id <> $5 AND state <> $6),
                COUNT(*) FILTER (WHERE state = $7)
            FROM approvals WHERE workspace = $1 AND expires_at > $2 AND principal = $3";
        let other = &supersedes.unwrap_or_default();
        let counts =
            query_as(sql, &[&self.workspace, now, principal, fingerprint, other, &Used, &Pending]);
        match counts.fetch_one(&mut *self.sql).await? {
            (1_i64.., _) => return Ok(Err(AppendError::Stale)),
            (_, PENDING_MAX..) => return Ok(Err(AppendError::Crowded)),
            _ => {}
        }
        let expire = "UPDATE approvals SET expires_at = $1, lapse = $3 WHERE id = $2";
        self.sql.run(expire, &[now, &supersedes, &Json(Lapse::Superseded)]).await?;
        let sql =
            "INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, NULL, NULL, $6, $7, $8, 'null')";
        let values: Parameters =
            &[id, &self.workspace, fingerprint, principal, state, sealed, created_at, expires_at];
        self.sql.run(sql, values).await?;
        Ok(Ok(()))
    }

    /// Ends what a principal has asked for or been granted, and has not used.
    pub(crate) async fn expire_approvals(
        &mut self,
        workspace: &str,
        principal: &str,
    ) -> Result<(), Error> {
        let allowances = "DELETE FROM allowances WHERE workspace = $1 AND principal = $2";
        self.sql.run(allowances, &[&workspace, &principal]).await?;
        let sql = "UPDATE approvals SET expires_at = $1, lapse = $6
            WHERE workspace = $2 AND expires_at > $1 AND principal = $3 AND state IN ($4, $5)";
        let values: Parameters =
            &[&Moment::now(), &workspace, &principal, &Pending, &Approved, &Json(Lapse::Revoked)];
        self.sql.run(sql, values).await.map(drop)
    }

    /// For a job that has been deleted. Another with the same parameters may wait for it still.
    pub async fn cancel_approval(&mut self, id: &ApprovalId) -> Result<(), Error> {
        let sql = "UPDATE approvals SET expires_at = $1, lapse = $2
            WHERE id = $3 AND expires_at > $1 AND state IN ($4, $5)
                AND NOT EXISTS (SELECT 1 FROM jobs WHERE awaits = $3)";
        self.sql
            .run(sql, &[&Moment::now(), &Json(Lapse::Cancelled), id, &Pending, &Approved])
            .await
            .map(drop)
    }

    /// With its arguments and its note.
    pub async fn erase_approval(&mut self, id: &ApprovalId) -> Result<(), Error> {
        let sql = "DELETE FROM approvals WHERE workspace = $1 AND id = $2";
        self.sql.run(sql, &[&self.workspace, id]).await.map(drop)
    }

    /// False unless it was in the state `from`, and had not expired.
    pub(crate) async fn move_approval(
        &mut self,
        id: &str,
        from: ApprovalState,
        to: ApprovalState,
    ) -> Result<bool, Error> {
        let sql =
            "UPDATE approvals SET state = $1 WHERE id = $2 AND state = $3 AND expires_at > $4";
        Ok(self.sql.run(sql, &[&to, &id, &from, &Moment::now()]).await? == 1)
    }

    /// Stores the verdict in `decided`, and wakes a job that waits for it. False if it is too late.
    pub async fn decide_approval(&mut self, decided: &Approval) -> Result<bool, Error> {
        let Approval { id, state, decided_by, note, expires_at, .. } = decided;
        if !self.move_approval(id, Pending, *state).await? {
            return Ok(false);
        }
        let sql = "UPDATE approvals SET decided_by = $1, note = $2, expires_at = $3 WHERE id = $4";
        let note = note.as_ref().map(|note| self.seals.seal(Owner::Approval(id), note));
        self.sql.run(sql, &[decided_by, &note, expires_at, id]).await?;
        self.wake_job(id).await.map(|()| true)
    }
}

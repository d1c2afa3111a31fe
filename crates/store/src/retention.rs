//! Forgetting: the text that is kept beside the chain, and the chain's oldest records.

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use model::JobState;
use receipts::{About, Actor, Change};
use serde_json::json;

use crate::chain::Row;
use crate::column::Json;
use crate::database::patiently;
use crate::statement::{query_as, scalar};
use crate::summary::{HOUR_MICROS, SEGMENT};
use crate::{Error, Job, Ledger, Notary, Transaction};

/// So that the writer never waits long.
const RECORDS_AT_ONCE: i64 = 2000;
const ROWS_AT_ONCE: i64 = 100;

impl Ledger {
    /// Erases what is kept beside the records of this age.
    pub async fn erase_older_than(&self, age: SignedDuration) -> Result<(), Error> {
        self.erase_cases_before(Timestamp::now() - age).await?;
        // The first indexing makes the row that notes how far this has come.
        self.index().await?;
        let end = self.last_older_than(age).await?;
        while patiently(self.erase_some(end)).await? {}
        Ok(())
    }

    /// Of the records up to `end`. False if there were none left.
    async fn erase_some(&self, end: u64) -> Result<bool, Error> {
        // Under the lock, as rows are not to be packed meanwhile.
        let mut tx = self.begin().await?;
        let sql = "SELECT MIN(first_seq), MAX(last_seq) FROM (
                    SELECT first_seq, last_seq FROM receipts WHERE workspace = $1
                        AND first_seq > (SELECT erased_seq FROM progress WHERE workspace = $1)
                    ORDER BY first_seq LIMIT $3
                ) AS next WHERE last_seq <= $2";
        let rows = query_as(sql, &[&self.workspace, &end, &ROWS_AT_ONCE]);
        let (Some::<i64>(first), Some::<i64>(through)) = rows.fetch_one(&mut *tx.sql).await? else {
            return Ok(false);
        };
        for sql in [
            "UPDATE receipts SET kept = NULL
                 WHERE workspace = $1 AND first_seq BETWEEN $2 AND $3 AND kept IS NOT NULL",
            "UPDATE progress SET erased_seq = $3 WHERE workspace = $1 AND erased_seq < $2",
        ] {
            tx.sql.run(sql, &[&self.workspace, &first, &through]).await?;
        }
        tx.commit().await.map(|()| true)
    }

    /// Approvals and jobs that have ended hold arguments and results too.
    async fn erase_cases_before(&self, time: Timestamp) -> Result<(), Error> {
        let mut sql = self.store.writes.take().await?;
        let approvals =
            "DELETE FROM approvals WHERE workspace = $1 AND created_at < $2 AND expires_at < $3";
        sql.run(approvals, &[&self.workspace, &time, &Moment::now()]).await?;
        let jobs = "DELETE FROM jobs WHERE workspace = $1 AND due_at < $2 AND state IN ($3, $4)";
        let due = Moment::at(time) + Job::KEPT_FOR;
        sql.run(jobs, &[&self.workspace, &due, &JobState::Successful, &JobState::Failed]).await?;
        Ok(())
    }
}

impl Transaction<'_> {
    /// What is kept beside one record.
    pub async fn erase(&mut self, seq: u64) -> Result<(), Error> {
        let Some(row) = Row::at(&mut self.sql, self.workspace, seq).await? else { return Ok(()) };
        // If it is damaged, all of it goes.
        let kept = match row.plain_kept(self.workspace, self.seals) {
            Err(Error::Damaged(_)) => String::new(),
            kept => kept?,
        };
        let left =
            (row.first..).zip(kept.split('\n')).map(|(at, text)| if at == seq { "" } else { text });
        let sealed = row.seal_kept(&Vec::from_iter(left).join("\n"), self.workspace, self.seals);
        let sql = "UPDATE receipts SET kept = $3 WHERE workspace = $1 AND first_seq = $2";
        self.sql.run(sql, &[&self.workspace, &row.first, &sealed]).await.map(drop)
    }
}

impl Notary {
    /// Deletes the records up to the last signed head of this age. A signed statement of where the
    /// chain now begins tells that from a theft.
    pub async fn prune_older_than(&self, age: SignedDuration, actor: &Actor) -> Result<(), Error> {
        let (ledger, time) = (&*self.ledger, Timestamp::now() - age);
        let Ledger { workspace, store, .. } = ledger;
        let sql = "SELECT checkpoint FROM checkpoints WHERE workspace = $1 AND seq <= $2
            ORDER BY seq DESC";
        let last = ledger.last_older_than(age).await?;
        let signed: Vec<String> =
            scalar(sql, &[workspace, &last]).fetch_all(&store.reads()).await?;
        let mut signed = signed.iter().filter_map(|text| self.genuine(text));
        // Whoever can write the database can alter an age, but not the time of a signature.
        let old = signed.find(|one| one.at < time && one.first.is_none());
        let (Some(head), None) = (old.map(|one| one.head), self.fault().await) else {
            return Ok(());
        };

        ledger.index().await?;
        let mut tx = ledger.begin().await?;
        // A chain that holds nothing but the note of its last pruning is left as it is.
        if head.seq > self.base().await?.seq + 1 {
            let sql = "UPDATE workspaces SET pruned = $2 WHERE id = $1";
            let statement = self.sign(About::RecordsFrom(head.seq + 1), head);
            tx.sql.run(sql, &[workspace, &Json(statement)]).await?;
            let change = Change::new("receipts.pruned", "receipts", json!({ "through": head }));
            tx.record(actor, change, None).await?;
        }
        tx.commit().await?;

        let through = self.base().await?.seq;
        let some = "DELETE FROM receipts WHERE workspace = $1 AND last_seq <= $2 AND first_seq <=
                        $3 + (SELECT MIN(first_seq) FROM receipts WHERE workspace = $1)";
        while store.writes.run(some, &[workspace, &through, &RECORDS_AT_ONCE]).await? > 0 {}
        let sql = "DELETE FROM parts WHERE workspace = $1 AND segment < $2";
        store.writes.run(sql, &[workspace, &(through / SEGMENT)]).await?;
        let sql = "DELETE FROM checkpoints WHERE workspace = $1 AND seq < $2";
        store.writes.run(sql, &[workspace, &through]).await?;
        let sql = "DELETE FROM milestones WHERE workspace = $1 AND seq < $2";
        store.writes.run(sql, &[workspace, &through]).await?;
        let sql = "DELETE FROM tallies WHERE workspace = $1 AND start + hours < $2";
        store.writes.run(sql, &[workspace, &(time.as_microsecond() / HOUR_MICROS)]).await.map(drop)
    }
}

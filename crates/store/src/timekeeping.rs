//! Time as the store knows it: the last reading of the clock, and how old records really are.
//!
//! A record's age is the time that nodes have seen pass since, so no step of a clock adds to it.
//! Time in which no node ran has only the clock's word, and counts once that has stood for a day.

use std::sync::atomic::Ordering;

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use sqlx::any::AnyRow;

use crate::column::Columns as _;
use crate::database::patiently;
use crate::statement::{query, query_as, scalar};
use crate::summary::HOUR_MICROS;
use crate::{Error, Ledger, Store};

const PROBATION: SignedDuration = SignedDuration::from_hours(24);
/// Less than this is a restart, or a pause between two probes. So much of an absence counts at
/// once, which tells the milestones before it from those after.
const ABSENCE_MIN: SignedDuration = SignedDuration::from_mins(1);

impl Store {
    /// Sets the clock by the last reading that any node has stored.
    pub(crate) async fn resume_clock(&self) -> Result<(), Error> {
        let reading = |row: AnyRow| Ok((row.moment("probed_at")?, row.length("clock_lead")?));
        let select = query("SELECT * FROM installation", &[]).try_map(reading);
        let (last, lead) = select.fetch_one(&self.reads()).await?;
        let last = last.unwrap_or_default();
        // If the machine's clock has not been put right, it still says how much time has passed.
        let is_still_behind = Timestamp::now() < (last - lead / 2).0;
        (Moment(Timestamp::now()) + lead * i32::from(is_still_behind)).max(last).reach();

        let now = Moment::now();
        if now.since(last) < ABSENCE_MIN {
            return Ok(());
        }
        // Of several nodes that start together, one moves the reading.
        let mut tx = self.writes.begin().await?;
        let sql = "UPDATE installation SET probed_at = $1, lived = lived + $3 WHERE probed_at = $2";
        if tx.run(sql, &[&now, &last, &ABSENCE_MIN]).await? == 1 {
            let sql = "INSERT INTO absences SELECT $1, $2, lived, $3 FROM installation";
            tx.run(sql, &[&now, &(now.since(last) - ABSENCE_MIN), &clock::lead()]).await?;
        }
        Ok(tx.commit().await?)
    }

    /// A real write, by which nodes share their clocks.
    pub async fn probe(&self) -> Result<(), Error> {
        let sql = "UPDATE installation SET clock_lead = $3,
                lived = lived + CASE WHEN $1 <= probed_at THEN 0
                    WHEN $1 - probed_at < $2 THEN $1 - probed_at ELSE $2 END,
                probed_at = CASE WHEN $1 <= probed_at THEN probed_at ELSE $1 END
            RETURNING probed_at";
        patiently(async {
            let mut connection = self.writes.take().await?;
            let uptime = clock::uptime().as_micros() as i64;
            let seen = uptime - self.probed_at_uptime.load(Ordering::Relaxed);
            let update = query(sql, &[&Moment::now(), &seen, &clock::lead()]);
            let readings = update.try_map(|row: AnyRow| row.moment("probed_at"));
            for latest in readings.fetch_all(&mut *connection).await?.into_iter().flatten() {
                latest.reach();
            }
            self.probed_at_uptime.store(uptime, Ordering::Relaxed);
            Ok(())
        })
        .await
    }

    /// Adds each absence that has stood its time to the age of all before it, less what the
    /// machine's clock has taken back since.
    pub(crate) async fn count_absences(&self) -> Result<(), Error> {
        let mut tx = self.writes.begin().await?;
        let sql = "DELETE FROM absences WHERE lived + $1 <= (SELECT lived FROM installation)
            RETURNING lived, length + clock_lead - $2";
        let due = query_as(sql, &[&PROBATION, &clock::lead()]);
        let mut due: Vec<(i64, i64)> = due.fetch_all(&mut *tx).await?;
        due.sort_unstable();
        for (lived, length) in due.into_iter().filter(|(_, length)| *length > 0) {
            let sql = "UPDATE milestones SET lived = lived - $2 WHERE lived < $1";
            tx.run(sql, &[&lived, &length]).await?;
        }
        Ok(tx.commit().await?)
    }
}

impl Ledger {
    /// Notes that the chain has come to `seq`. One note is kept of each hour.
    pub(crate) async fn pass_milestone(&self, seq: u64) -> Result<(), Error> {
        let mut tx = self.store.writes.begin().await?;
        let sql = "DELETE FROM milestones WHERE workspace = $1 AND seq < $2
            AND seq = (SELECT MAX(seq) FROM milestones WHERE workspace = $1)
            AND lived / $3 = (SELECT lived / $3 FROM installation)
            AND lived >= (SELECT COALESCE(MAX(lived), 0) FROM absences)";
        tx.run(sql, &[&self.workspace, &seq, &HOUR_MICROS]).await?;
        let sql = "INSERT INTO milestones
            SELECT $1, $2, lived + CASE WHEN $3 > probed_at THEN $3 - probed_at ELSE 0 END
            FROM installation WHERE true ON CONFLICT DO NOTHING";
        tx.run(sql, &[&self.workspace, &seq, &Moment::now()]).await?;
        Ok(tx.commit().await?)
    }

    /// The `seq` up to which all records are at least this old.
    pub(crate) async fn last_older_than(&self, age: SignedDuration) -> Result<u64, Error> {
        let sql = "SELECT COALESCE(MAX(seq), 0) FROM milestones
            WHERE workspace = $1 AND lived + $2 < (SELECT lived FROM installation)";
        let seq: i64 = scalar(sql, &[&self.workspace, &age]).fetch_one(&self.store.reads()).await?;
        Ok(seq.cast_unsigned())
    }
}

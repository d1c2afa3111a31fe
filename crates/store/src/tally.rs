//! Counting calls, from the index.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use model::Tally;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row as _};

use crate::column::Columns as _;
use crate::summary::HOUR_MICROS;
use crate::{Error, Ledger};

#[derive(Clone, Copy)]
pub enum Grouping {
    /// Into stretches of this many whole hours, each named by its number from the start.
    Time(SignedDuration),
    Caller,
    Tool,
}

impl Ledger {
    /// The busiest groups first, as of the last [`Ledger::index`]. `span` is of whole hours.
    pub async fn tally(
        &self,
        span: Range<Timestamp>,
        by: Grouping,
        limit: u32,
    ) -> Result<Vec<Tally>, Error> {
        let [start, end] = [span.start, span.end].map(|time| time.as_microsecond() / HOUR_MICROS);
        let (kind, name, step) = match by {
            Grouping::Time(step) => {
                let step = step.as_hours();
                ("all", format!("CAST((start - $2) / {step} AS TEXT)"), step)
            }
            Grouping::Caller => ("caller", "name".into(), 0),
            Grouping::Tool => ("tool", "name".into(), 0),
        };
        let hours: i64 =
            if [start, end, step].iter().all(|hours| hours % 24 == 0) { 24 } else { 1 };
        let query = sqlx::query(AssertSqlSafe(format!(
            "SELECT {name} AS name, CAST(SUM(calls) AS BIGINT) AS calls,
                 CAST(SUM(ok) AS BIGINT) AS ok, CAST(SUM(failed) AS BIGINT) AS failed,
                 CAST(SUM(denied) AS BIGINT) AS denied, CAST(SUM(ended) AS BIGINT) AS ended,
                 CAST(SUM(micros) AS BIGINT) AS micros, MAX(max_micros) AS max_micros,
                 MAX(last_at) AS last_at, COUNT(*) OVER () AS group_count
             FROM tallies
             WHERE workspace = $1 AND hours = $4 AND kind = $5 AND start >= $2 AND start < $3
             GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $6"
        )));
        let tally = |row: AnyRow| {
            let count = |name| row.try_get::<i64, _>(name).map(i64::cast_unsigned);
            let mean_micros = count("micros")?.checked_div(count("ended")?);
            Ok(Tally {
                name: row.try_get("name")?,
                calls: count("calls")?,
                ok: count("ok")?,
                failed: count("failed")?,
                denied: count("denied")?,
                mean_micros,
                max_micros: mean_micros.and(Some(count("max_micros")?)),
                last_at: row.time("last_at")?,
                groups: count("group_count")?,
            })
        };
        let query = query.bind(&*self.workspace).bind(start).bind(end).bind(hours).bind(kind);
        Ok(query.bind(i64::from(limit)).try_map(tally).fetch_all(&self.store.reads()).await?)
    }
}

//! Counting calls.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row as _};

use crate::column::Columns as _;
use crate::{Error, Ledger};

#[derive(Clone, Copy)]
pub enum Grouping {
    /// Into stretches of this length, each named by its number from the start.
    Time(SignedDuration),
    Caller,
    Tool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub name: String,
    /// With those that were denied, and those whose outcome is unknown.
    pub calls: u64,
    pub ok: u64,
    pub failed: u64,
    pub denied: u64,
    pub mean_micros: Option<u64>,
    pub max_micros: Option<u64>,
    pub callers: u64,
    pub tools: u64,
    pub last_at: Option<Timestamp>,
}

impl Ledger {
    /// The busiest groups first.
    pub async fn tally(
        &self,
        span: Range<Timestamp>,
        by: Grouping,
        limit: u32,
    ) -> Result<Vec<Tally>, Error> {
        let name = match by {
            Grouping::Time(step) => format!("CAST((o.at - $2) / {} AS TEXT)", step.as_micros()),
            Grouping::Caller => "o.principal".into(),
            Grouping::Tool => "o.tool".into(),
        };
        let query = sqlx::query(AssertSqlSafe(format!(
            "SELECT {name} AS name, CAST(SUM(o.count) AS BIGINT) AS calls,
                 COUNT(*) FILTER (WHERE c.outcome = 'ok') AS ok,
                 COUNT(*) FILTER (WHERE c.outcome = 'failed') AS failed,
                 CAST(SUM(o.count) FILTER (WHERE o.outcome = 'denied') AS BIGINT) AS denied,
                 CAST(AVG(c.micros) AS BIGINT) AS mean_micros, MAX(c.micros) AS max_micros,
                 COUNT(DISTINCT o.principal) AS callers, COUNT(DISTINCT o.tool) AS tools,
                 MAX(o.at) AS last_at
             FROM receipts o
             LEFT JOIN receipts c ON c.workspace = o.workspace AND c.closes = o.seq
             WHERE o.workspace = $1 AND o.at >= $2 AND o.at < $3
               AND o.closes IS NULL AND o.tool IS NOT NULL
             GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $4"
        )));
        let tally = |row: AnyRow| {
            let number =
                |name| row.try_get::<Option<i64>, _>(name).map(|n| n.map(i64::cast_unsigned));
            let count = |name| number(name).map(Option::unwrap_or_default);
            Ok(Tally {
                name: row.try_get("name")?,
                calls: count("calls")?,
                ok: count("ok")?,
                failed: count("failed")?,
                denied: count("denied")?,
                mean_micros: number("mean_micros")?,
                max_micros: number("max_micros")?,
                callers: count("callers")?,
                tools: count("tools")?,
                last_at: row.time("last_at")?,
            })
        };
        let query = query.bind(&*self.workspace).bind(span.start.as_microsecond());
        let query = query.bind(span.end.as_microsecond()).bind(i64::from(limit));
        Ok(query.try_map(tally).fetch_all(&self.store.reads).await?)
    }
}

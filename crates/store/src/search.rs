//! Finding calls and changes in the chain.

use jiff::Timestamp;
use receipts::{Line, Outcome, Record};
use serde::{Deserialize, Serialize};
use sqlx::Row as _;
use sqlx::any::AnyRow;
use uuid::Uuid;

use crate::{Error, Ledger};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    pub caller: Option<String>,
    pub tool: Option<String>,
    pub outcome: Option<Outcome>,
    /// Looked for in the record, and in its arguments if those may be read.
    pub phrase: Option<String>,
    /// Only the calls that this one made.
    pub parent: Option<Uuid>,
    /// Only records after this `seq`.
    pub after: Option<u64>,
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
    /// Only records before this `seq`, for the next page.
    pub before: Option<u64>,
    /// Administrative changes in place of calls.
    pub changes: bool,
    pub limit: Option<u32>,
}

/// A call, denial or change, with the record that closed it if it is a call that ended.
pub struct Entry {
    pub opening: Record,
    pub closing: Option<Record>,
}

impl Filter {
    pub const LIMIT_MAX: u32 = 1000;
    const LIMIT_DEFAULT: u32 = 50;
}

impl Ledger {
    /// Newest first.
    pub async fn search(&self, filter: &Filter, with_kept: bool) -> Result<Vec<Entry>, Error> {
        let limit = filter.limit.unwrap_or(Filter::LIMIT_DEFAULT).min(Filter::LIMIT_MAX);
        let rows = sqlx::query(
            "SELECT o.seq, o.line, o.kept, c.line AS closing_line, c.kept AS closing_kept
             FROM receipts o
             LEFT JOIN receipts c ON c.workspace = o.workspace AND c.closes = o.seq
             WHERE o.workspace = $1 AND o.closes IS NULL AND o.seq < $2 AND o.seq > $10
               AND ($11 = '' OR o.line LIKE $11)
               AND ($12 = '' OR LOWER(o.line) LIKE LOWER($12) ESCAPE '!'
                    OR $13 = 1 AND LOWER(o.kept) LIKE LOWER($12) ESCAPE '!')
               AND (o.tool IS NULL) = ($3 = 1)
               AND o.at >= $4 AND o.at < $5
               AND ($6 = '' OR o.principal = $6)
               AND ($7 = '' OR o.tool = $7)
               AND ($8 = '' OR COALESCE(c.outcome, o.outcome, 'unknown') = $8)
             ORDER BY o.seq DESC LIMIT $9",
        )
        .bind(&*self.workspace)
        .bind(filter.before.map_or(i64::MAX, u64::cast_signed))
        .bind(i64::from(filter.changes))
        .bind(filter.since.map_or(i64::MIN, Timestamp::as_microsecond))
        .bind(filter.until.map_or(i64::MAX, Timestamp::as_microsecond))
        .bind(filter.caller.as_deref().unwrap_or_default())
        .bind(filter.tool.as_deref().unwrap_or_default())
        .bind(filter.outcome.map_or("", Outcome::name))
        .bind(i64::from(limit))
        .bind(filter.after.map_or(0, u64::cast_signed))
        .bind(filter.parent.map(|call| format!(r#"%"parent":"{call}"%"#)).unwrap_or_default())
        .bind(filter.phrase.as_deref().map(containing).unwrap_or_default())
        .bind(i64::from(with_kept))
        .fetch_all(&self.store.reads)
        .await?;
        rows.iter().map(|row| entry(row, with_kept)).collect()
    }
}

/// A pattern for `LIKE`, in which nothing of `phrase` is a wildcard.
fn containing(phrase: &str) -> String {
    let plain = phrase.replace('\0', "").replace('!', "!!").replace('%', "!%").replace('_', "!_");
    format!("%{plain}%")
}

fn entry(row: &AnyRow, with_kept: bool) -> Result<Entry, Error> {
    let seq: i64 = row.try_get("seq")?;
    let record = |line: String, kept: &str| -> Result<Record, Error> {
        let line = Line(line).with_kept(if with_kept { row.try_get(kept)? } else { None });
        Line::read(&line.0).map_err(|_| Error::Damaged(format!("record {seq} or its outcome")))
    };
    let closing: Option<String> = row.try_get("closing_line")?;
    Ok(Entry {
        opening: record(row.try_get("line")?, "kept")?,
        closing: closing.map(|line| record(line, "closing_kept")).transpose()?,
    })
}

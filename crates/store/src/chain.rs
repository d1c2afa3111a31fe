//! The rows of the chain: writing a batch of them, and reading them back in order.

use std::sync::LazyLock;

use jiff::Timestamp;
use receipts::{Draft, Event, Fault, Line, Link, Problem, Walk};
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row as _};

use crate::{Error, Ledger, Transaction};

const COLUMNS: usize = 10;
const PAGE_ROWS: i64 = 500;

/// Inserts of 1, 2, 4 … 256 rows. Any batch is a few of these, so all stay prepared.
static INSERTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let row = |index: usize| {
        let marks: Vec<_> =
            (0..COLUMNS).map(|column| format!("${}", 2 + index * COLUMNS + column)).collect();
        format!("($1, {})", marks.join(", "))
    };
    let insert = |power: usize| {
        let rows: Vec<_> = (0..1_usize << power).map(row).collect();
        let columns =
            "workspace, seq, at, principal, tool, outcome, closes, micros, count, line, kept";
        format!("INSERT INTO receipts ({columns}) VALUES {}", rows.join(", "))
    };
    (0..=8).map(insert).collect()
});

/// The columns that repeat parts of a record.
#[derive(PartialEq, FromRow)]
struct Index {
    at: i64,
    principal: String,
    tool: Option<String>,
    outcome: Option<String>,
    closes: Option<i64>,
    micros: Option<i64>,
    count: i64,
}

impl Index {
    fn of(at: Timestamp, event: &Event) -> Self {
        Self {
            at: at.as_microsecond(),
            principal: event.actor().principal.clone(),
            tool: event.subject().map(|subject| subject.tool.clone()),
            outcome: event.outcome().map(|outcome| outcome.name().into()),
            closes: event.closes().map(u64::cast_signed),
            micros: event.micros().map(u64::cast_signed),
            count: event.count().cast_signed(),
        }
    }
}

impl Transaction<'_> {
    pub(crate) async fn append(&mut self, mut drafts: &[&Draft]) -> Result<(), Error> {
        while let Some(power) = drafts.len().checked_ilog2() {
            let power = (power as usize).min(INSERTS.len() - 1);
            let (now, later) = drafts.split_at(1 << power);
            let mut insert = sqlx::query(INSERTS[power].as_str()).bind(self.workspace);
            for draft in now {
                let line = self.head.extend(draft);
                let Index { at, principal, tool, outcome, closes, micros, count } =
                    Index::of(draft.at, &draft.event);
                insert = insert.bind(self.head.seq.cast_signed()).bind(at).bind(principal);
                insert = insert.bind(tool).bind(outcome).bind(closes).bind(micros).bind(count);
                insert = insert.bind(line).bind(draft.kept.clone());
            }
            insert.execute(&mut *self.sql).await?;
            drafts = later;
        }
        Ok(())
    }

    /// Whether the chain passes through `link`.
    pub(crate) async fn holds(&mut self, link: Link) -> Result<bool, Error> {
        let line: Option<String> =
            sqlx::query_scalar("SELECT line FROM receipts WHERE workspace = $1 AND seq = $2")
                .bind(self.workspace)
                .bind(link.seq.cast_signed())
                .fetch_optional(&mut *self.sql)
                .await?;
        Ok(line.is_some_and(|line| Line::read(&line).is_ok_and(|record| record.hash == link.hash)))
    }
}

pub(crate) struct Stored {
    pub(crate) seq: u64,
    pub(crate) line: Line,
    index: Index,
}

impl Stored {
    /// Checks the record, and the columns beside it, whose editing could hide it from a search.
    pub(crate) fn check(&self, walk: &mut Walk) -> Result<(), Fault> {
        let record = walk.step(&self.line.0)?;
        if record.seq == self.seq && Index::of(record.at, &record.event) == self.index {
            Ok(())
        } else {
            Err(Fault { seq: record.seq, problem: Problem::IndexEdited })
        }
    }
}

impl Ledger {
    /// Some of the records after `after`, up to `last`. Empty when there are no more.
    pub(crate) async fn page(
        &self,
        after: u64,
        last: u64,
        with_kept: bool,
    ) -> Result<Vec<Stored>, Error> {
        let query = sqlx::query(
            "SELECT * FROM receipts
             WHERE workspace = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4",
        );
        let stored = |row: AnyRow| {
            let kept = if with_kept { row.try_get("kept")? } else { None };
            Ok(Stored {
                seq: row.try_get::<i64, _>("seq")?.cast_unsigned(),
                line: Line(row.try_get("line")?).with_kept(kept),
                index: Index::from_row(&row)?,
            })
        };
        let query = query.bind(&*self.workspace).bind(after.cast_signed()).bind(last.cast_signed());
        Ok(query.bind(PAGE_ROWS).try_map(stored).fetch_all(&self.store.reads).await?)
    }
}

//! The rows of the chain. Each holds the records of one commit, as a row costs far more than its
//! bytes do.

use receipts::{Draft, Line, Link};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyExecutor, Row as _};

use crate::column::Columns as _;
use crate::connection::SqlConnection;
use crate::statement::{query, scalar};
use crate::summary::summarise;
use crate::{Error, Ledger, Transaction};

const PAGE_RECORDS: i64 = 500;

pub(crate) struct Block {
    pub first: u64,
    pub head: Link,
    pub summary: String,
    pub lines: String,
    /// A line for each record, if anything is kept of any.
    pub kept: Option<String>,
}

/// One record, as it is stored.
pub(crate) struct Stored {
    pub seq: u64,
    pub line: String,
    pub kept: Option<String>,
}

impl Stored {
    pub fn whole(&self) -> String {
        Line(self.line.clone()).with_kept(self.kept.as_deref()).0
    }

    pub fn all_in(row: &AnyRow, with_kept: bool) -> sqlx::Result<Vec<Self>> {
        let first = row.try_get::<i64, _>("first_seq")?.cast_unsigned();
        let kept: Option<&str> = if with_kept { row.try_get("kept")? } else { None };
        let mut kept = kept.unwrap_or_default().split('\n');
        let records = (first..).zip(row.try_get::<&str, _>("lines")?.lines()).map(|(seq, line)| {
            let kept = kept.next().filter(|text| !text.is_empty());
            Self { seq, line: line.into(), kept: kept.map(Into::into) }
        });
        Ok(records.collect())
    }
}

impl Block {
    pub fn after(mut head: Link, drafts: &[&Draft]) -> Self {
        let first = head.seq + 1;
        let mut lines = String::with_capacity(drafts.iter().map(|draft| draft.line_bytes()).sum());
        for draft in drafts {
            head.extend(draft, &mut lines);
            lines.push('\n');
        }
        let kept =
            || Vec::from_iter(drafts.iter().map(|draft| draft.kept.as_deref().unwrap_or_default()));
        let kept = drafts.iter().any(|draft| draft.kept.is_some()).then(|| kept().join("\n"));
        Self { first, head, summary: summarise(first, drafts), lines, kept }
    }

    /// As the first seven parameters of `sql`, in the order of the columns.
    pub fn bound(self, sql: &'static str, workspace: &str) -> Query<'static, Any, AnyArguments> {
        let Self { first, head, summary, lines, kept } = self;
        let query = sqlx::query(sql).bind(workspace).bind(first.cast_signed());
        let query = query.bind(head.seq.cast_signed()).bind(head.hash.to_string());
        query.bind(summary).bind(lines).bind(kept)
    }
}

pub(crate) async fn head(sql: impl AnyExecutor<'_>, workspace: &str) -> Result<Link, Error> {
    let select =
        "SELECT last_seq, hash FROM receipts WHERE workspace = $1 ORDER BY first_seq DESC LIMIT 1";
    let link = |row: AnyRow| {
        let seq = row.try_get::<i64, _>("last_seq")?.cast_unsigned();
        Ok(Link { seq, hash: row.parsed("hash")? })
    };
    let last = query(select, &[&workspace]).try_map(link).fetch_optional(sql).await?;
    Ok(last.unwrap_or_else(|| Link::origin(workspace)))
}

/// Whether a commit has ended at `link`. One that has been pruned is taken to have.
pub(crate) async fn holds(
    sql: &mut SqlConnection,
    workspace: &str,
    link: Link,
) -> Result<bool, Error> {
    let select = "SELECT hash FROM receipts WHERE workspace = $1 AND first_seq <= $2
        ORDER BY first_seq DESC LIMIT 1";
    let found =
        scalar::<String>(select, &[&workspace, &link.seq]).fetch_optional(&mut *sql).await?;
    Ok(match found {
        Some(hash) => hash == link.hash.to_string(),
        None => link.seq <= head(sql, workspace).await?.seq,
    })
}

impl Transaction<'_> {
    pub(crate) async fn append(&mut self, drafts: &[&Draft]) -> Result<(), Error> {
        let block = Block::after(self.head, drafts);
        self.head = block.head;
        let sql = "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5, $6, $7)";
        block.bound(sql, self.workspace).execute(&mut *self.sql).await?;
        Ok(())
    }
}

impl Ledger {
    pub async fn head(&self) -> Result<Link, Error> {
        head(&self.store.reads(), &self.workspace).await
    }

    /// Some of the records after `after`, up to `last`. Empty when there are no more.
    pub(crate) async fn page(
        &self,
        after: u64,
        last: u64,
        with_kept: bool,
    ) -> Result<Vec<Stored>, Error> {
        let sql = "SELECT * FROM receipts
            WHERE workspace = $1 AND first_seq <= $3
                AND first_seq >= COALESCE(
                    (SELECT MAX(first_seq) FROM receipts WHERE workspace = $1 AND first_seq <= $2),
                    0)
                AND first_seq <= $4 + COALESCE(
                    (SELECT MIN(first_seq) FROM receipts WHERE workspace = $1 AND first_seq >= $2),
                    $2)
            ORDER BY first_seq";
        let [first, end] =
            [after.saturating_add(1), last].map(|seq| i64::try_from(seq).unwrap_or(i64::MAX));
        let rows = query(sql, &[&self.workspace, &first.min(i64::MAX / 2), &end, &PAGE_RECORDS]);
        let blocks = rows.try_map(|row| Stored::all_in(&row, with_kept));
        let records =
            self.noting_damage(blocks.fetch_all(&self.store.reads()).await)?.into_iter().flatten();
        Ok(records.filter(|one| after < one.seq && one.seq <= last).collect())
    }

    /// The next row after `after` that can be read, where others cannot.
    pub(crate) async fn next_readable(
        &self,
        after: u64,
        last: u64,
        with_kept: bool,
    ) -> Result<Vec<Stored>, Error> {
        let sql = "SELECT * FROM receipts WHERE workspace = $1 AND first_seq = $2";
        for first in after + 1..=last {
            let row = query(sql, &[&self.workspace, &first])
                .try_map(|row| Stored::all_in(&row, with_kept));
            match self.noting_damage(row.fetch_optional(&self.store.reads()).await) {
                Ok(Some(records)) => {
                    return Ok(records.into_iter().filter(|one| one.seq <= last).collect());
                }
                Ok(None) | Err(Error::Corrupt(_)) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(Vec::new())
    }

    pub(crate) fn noting_damage<T>(&self, read: Result<T, impl Into<Error>>) -> Result<T, Error> {
        read.map_err(Into::into).inspect_err(|error| {
            if let Error::Corrupt(said) = error {
                self.damage.lock().get_or_insert_with(|| said.clone());
            }
        })
    }

    /// What a reader of the chain has found wrong with it, since this node started.
    pub fn damage(&self) -> Option<String> {
        self.damage.lock().clone()
    }

    /// The records after `after` as JSON Lines, or some of them, with the `seq` of the last.
    pub async fn lines_after(
        &self,
        after: u64,
        with_kept: bool,
    ) -> Result<Option<(String, u64)>, Error> {
        let page = self.page(after, u64::MAX, with_kept).await?;
        Ok(page.last().map(|last| (page.iter().map(|one| one.whole() + "\n").collect(), last.seq)))
    }
}

//! Reading the chain's records back out of its rows, a page at a time.

use receipts::{Fault, Line, Link, Walk};
use sqlx::Any;
use sqlx::any::AnyArguments;
use sqlx::query::Query;

use crate::chain::{Row, paired};
use crate::statement::query;
use crate::{Error, Ledger};

const PAGE_RECORDS: i64 = 500;

/// One record, as it is stored.
pub(crate) struct Stored {
    pub seq: u64,
    pub line: String,
    pub kept: Option<String>,
    /// Then its hash has just been worked out from the rest.
    is_unpacked: bool,
}

impl Stored {
    pub fn whole(&self) -> String {
        let mut whole = String::new();
        self.write_to(&mut whole);
        whole
    }

    fn write_to(&self, out: &mut String) {
        Line::write(&self.line, self.kept.as_deref(), out);
    }

    /// For an export, which ends at a signed head. A line that hashes its way there is as it was
    /// written, so an unpacked one is not parsed.
    pub fn step(&self, walk: &mut Walk) -> Result<(), Fault> {
        match self.is_unpacked.then(|| Line::hashes(&self.line)).flatten() {
            Some([prev, hash]) => walk.follow(prev, Link { seq: self.seq, hash }),
            None => walk.step(&self.whole()),
        }
    }
}

pub(crate) fn json_lines(records: &[Stored]) -> String {
    const FRAME_BYTES: usize = 16;
    let bytes = |one: &Stored| one.line.len() + one.kept.as_ref().map_or(0, String::len);
    let mut text = String::with_capacity(records.iter().map(|one| bytes(one) + FRAME_BYTES).sum());
    for record in records {
        record.write_to(&mut text);
        text.push('\n');
    }
    text
}

impl Ledger {
    /// Some of the records after `after`, up to `last`. Empty when there are no more.
    pub(crate) async fn page(
        &self,
        after: u64,
        last: u64,
        with_kept: bool,
    ) -> Result<Vec<Stored>, Error> {
        // Of two upper bounds SQLite seeks by one, so the sum keeps it from taking the far one.
        let sql = "SELECT * FROM receipts
            WHERE workspace = $1 AND first_seq + 0 <= $3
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
        let mut records = self.records_in(rows, with_kept).await?;
        records.retain(|one| after < one.seq && one.seq <= last);
        Ok(records)
    }

    /// Of the rows that `select` gives. Kept text that cannot be opened is noted and left out, as
    /// the chain does not rest on it.
    pub(crate) async fn records_in(
        &self,
        select: Query<'_, Any, AnyArguments>,
        with_kept: bool,
    ) -> Result<Vec<Stored>, Error> {
        let mut records = Vec::new();
        for row in
            self.noting_damage(select.try_map(Row::of).fetch_all(&self.store.reads()).await)?
        {
            let kept = with_kept.then(|| row.plain_kept(&self.workspace, &self.store.seals));
            let kept = kept.and_then(|kept| kept.map_err(|why| self.note_damage(why)).ok());
            let lines = self.noting_damage(row.plain_lines())?;
            let all = (row.first..).zip(paired(&lines, kept.as_deref().unwrap_or_default()));
            records.extend(all.map(|(seq, (line, kept))| Stored {
                seq,
                line: line.into(),
                kept: kept.map(Into::into),
                is_unpacked: row.is_pack,
            }));
        }
        Ok(records)
    }

    /// The next record after `after` that can be read, where others cannot.
    pub(crate) async fn next_readable(
        &self,
        after: u64,
        last: u64,
        with_kept: bool,
    ) -> Result<Vec<Stored>, Error> {
        for before in after..last {
            match self.page(before, before + 1, with_kept).await {
                Ok(records) if !records.is_empty() => return Ok(records),
                Ok(_) | Err(Error::Corrupt(_)) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(Vec::new())
    }

    pub(crate) fn noting_damage<T>(&self, read: Result<T, impl Into<Error>>) -> Result<T, Error> {
        read.map_err(Into::into).inspect_err(|error| {
            if let Error::Corrupt(said) = error {
                self.note_damage(said);
            }
        })
    }

    pub(crate) fn note_damage(&self, cause: impl ToString) {
        self.damage.lock().get_or_insert_with(|| cause.to_string());
    }

    /// The first thing that a reader has found wrong, since this node started.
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
        Ok(page.last().map(|last| (json_lines(&page), last.seq)))
    }
}

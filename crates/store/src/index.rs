//! The index of the chain, which is kept up behind the writer and brought up to date before it is
//! read. It says where to look and how much there was. Nothing that `verify` proves rests on it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use receipts::{Line, Outcome};
use serde_json::json;

use crate::column::insert_all;
use crate::connection::SqlConnection;
use crate::statement::{query_as, scalar};
use crate::summary::{Group, NESTED, SEGMENT, Sums, mark};
use crate::{Error, Ledger};

const ROWS_AT_ONCE: i64 = 1000;

/// The rows that the index lacks, as it does on a full disk.
pub(crate) struct Unindexed {
    /// Their `first_seq` is greater.
    pub after: i64,
    /// Those that they begin or end calls in.
    pub segments: BTreeSet<u64>,
}

#[derive(Default)]
struct Additions {
    /// By segment, and by the segment that the records lie in.
    parts: BTreeMap<(u64, u64), Part>,
    /// By length in hours, kind, first hour and name.
    tallies: BTreeMap<(i64, &'static str, i64, String), Counts>,
    /// Whether there were no more rows to read.
    is_last: bool,
}

/// The columns of `tallies`.
#[derive(Default)]
struct Counts {
    calls: i64,
    ok: i64,
    failed: i64,
    denied: i64,
    ended: i64,
    micros: i64,
    max_micros: i64,
    last_at: i64,
}

struct Part {
    marks: BTreeSet<String>,
    /// Calls begun, less calls ended.
    open: i64,
    sums: Sums,
}

impl Additions {
    fn add(&mut self, first_seq: u64, group: Group, sums: Sums) {
        let Group { segment, hour, caller, tool, outcome, is_nested, tasks } = group;
        let when = |holds: bool| if holds { sums.count } else { 0 };
        let begun = when(tool.is_some() && outcome.is_none());
        let denied = when(outcome == Some(Outcome::Denied));
        let ended = when(outcome.is_some()) - denied;

        let fresh = || Part { marks: BTreeSet::new(), open: 0, sums };
        let part = self.parts.entry((segment, first_seq / SEGMENT)).or_insert_with(fresh);
        part.marks.insert(mark(Some(&caller), Some(tool.as_deref()), outcome.map(Outcome::name)));
        part.marks.extend(is_nested.then(|| NESTED.into()));
        for task in tasks {
            if !part.marks.contains(&*task) {
                part.marks.insert(task.into());
            }
        }
        part.open += begun - ended;
        part.sums.add(sums);

        let Some(tool) = tool else { return };
        for (kind, name) in [("all", ""), ("caller", &*caller), ("tool", &*tool)] {
            for hours in [1, 24] {
                let key = (hours, kind, hour - hour % hours, name.replace('\0', ""));
                let known = self.tallies.entry(key).or_default();
                known.calls += begun + denied;
                known.ok += when(outcome == Some(Outcome::Ok));
                known.failed += when(outcome == Some(Outcome::Failed));
                known.denied += denied;
                known.ended += ended;
                known.micros += sums.micros;
                known.max_micros = known.max_micros.max(sums.max_micros);
                known.last_at = known.last_at.max(sums.last_at);
            }
        }
    }

    async fn save(self, sql: &mut SqlConnection, workspace: &str) -> Result<(), Error> {
        let mut parts = Vec::new();
        for ((segment, part), Part { mut marks, open, sums }) in self.parts {
            let stored =
                "SELECT marks FROM parts WHERE workspace = $1 AND segment = $2 AND part = $3";
            let known: Option<String> =
                scalar(stored, &[&workspace, &segment, &part]).fetch_optional(&mut *sql).await?;
            marks.extend(known.iter().flat_map(|all| all.lines()).map(String::from));
            let marks = Vec::from_iter(marks).join("\n");
            parts.push(json!([workspace, segment, part, sums.first_at, sums.last_at, open, marks]));
        }
        let merge = "ON CONFLICT (workspace, segment, part) DO UPDATE SET
            first_at = CASE WHEN excluded.first_at < parts.first_at
                THEN excluded.first_at ELSE parts.first_at END,
            last_at = CASE WHEN excluded.last_at > parts.last_at
                THEN excluded.last_at ELSE parts.last_at END,
            open = parts.open + excluded.open, marks = excluded.marks";
        insert_all(sql, "parts", &parts, merge).await?;

        let mut tallies = Vec::new();
        for ((hours, kind, start, name), counts) in self.tallies {
            let Counts { calls, ok, failed, denied, ended, micros, max_micros, last_at } = counts;
            tallies.push(json!([
                workspace, hours, kind, start, name, calls, ok, failed, denied, ended, micros,
                max_micros, last_at
            ]));
        }
        let merge = "ON CONFLICT (workspace, hours, kind, start, name) DO UPDATE SET
            calls = tallies.calls + excluded.calls, ok = tallies.ok + excluded.ok,
            failed = tallies.failed + excluded.failed, denied = tallies.denied + excluded.denied,
            ended = tallies.ended + excluded.ended, micros = tallies.micros + excluded.micros,
            max_micros = CASE WHEN excluded.max_micros > tallies.max_micros
                THEN excluded.max_micros ELSE tallies.max_micros END,
            last_at = CASE WHEN excluded.last_at > tallies.last_at
                THEN excluded.last_at ELSE tallies.last_at END";
        insert_all(sql, "tallies", &tallies, merge).await
    }
}

impl Ledger {
    /// Returns once the index holds all that was committed before this call.
    pub async fn index(&self) -> Result<(), Error> {
        let _one_at_a_time = self.indexing.lock().await;
        while self.index_some().await? {}
        Ok(())
    }

    /// Brings the index up to date if the store takes writes, and gives what it then lacks.
    pub(crate) async fn unindexed(&self) -> Result<Unindexed, Error> {
        if self.index().await.is_ok() {
            return Ok(Unindexed { after: i64::MAX, segments: BTreeSet::new() });
        }
        let after = self.indexed().await?;
        let (mut segments, mut read) = (BTreeSet::new(), after);
        while let Some((additions, last)) = self.additions_after(read).await? {
            segments.extend(additions.parts.into_keys().map(|(segment, _)| segment));
            read = last;
        }
        Ok(Unindexed { after, segments })
    }

    pub(crate) async fn indexed(&self) -> Result<i64, Error> {
        let sql = "SELECT indexed_seq FROM progress WHERE workspace = $1";
        Ok(scalar(sql, &[&self.workspace]).fetch_optional(&self.store.reads()).await?.unwrap_or(0))
    }

    /// Of some of the rows after this one, with the first `seq` of the last of them.
    async fn additions_after(&self, indexed: i64) -> Result<Option<(Additions, i64)>, Error> {
        let sql = "SELECT first_seq, summary FROM receipts WHERE workspace = $1 AND first_seq > $2
            ORDER BY first_seq LIMIT $3";
        let rows = query_as(sql, &[&self.workspace, &indexed, &ROWS_AT_ONCE]);
        let rows: Vec<(i64, String)> =
            self.noting_damage(rows.fetch_all(&self.store.reads()).await)?;
        let mut additions = Additions::default();
        for (first, summary) in &rows {
            let damaged = |_| Error::Damaged(format!("the summary of record {first}"));
            for (group, sums) in serde_json::from_str::<Vec<_>>(summary).map_err(damaged)? {
                additions.add(first.cast_unsigned(), group, sums);
            }
        }
        additions.is_last = rows.len() < ROWS_AT_ONCE as usize;
        Ok(rows.last().map(|(last, _)| (additions, *last)))
    }

    /// Whether there may be more.
    async fn index_some(&self) -> Result<bool, Error> {
        let (workspace, indexed) = (&self.workspace, self.indexed().await?);
        let (additions, last) = match self.additions_after(indexed).await {
            Ok(Some(found)) => found,
            Ok(None) => return Ok(false),
            // Another node has indexed those rows meanwhile, and packed them.
            Err(Error::Damaged(_)) if self.indexed().await? != indexed => return Ok(true),
            Err(error) => return Err(error),
        };
        let is_last = additions.is_last;

        // Of several nodes that have read the same rows, one moves the mark.
        let mut tx = self.store.writes.begin().await?;
        let sql = "INSERT INTO progress VALUES ($1, $2, 0, 0)
            ON CONFLICT (workspace) DO UPDATE SET indexed_seq = $2
            WHERE progress.indexed_seq = $3";
        if tx.run(sql, &[workspace, &last, &indexed]).await? == 0 {
            return Ok(true);
        }
        additions.save(&mut tx, workspace).await?;
        tx.commit().await?;
        Ok(!is_last)
    }

    /// The `seq` at which the records from `time` on begin, or will.
    pub async fn seq_at(&self, time: Timestamp) -> Result<u64, Error> {
        let unindexed = self.unindexed().await?;
        let sql = "SELECT MIN(segment) FROM parts WHERE workspace = $1 AND last_at >= $2";
        let segment: Option<i64> =
            scalar(sql, &[&self.workspace, &time]).fetch_one(&self.store.reads()).await?;
        let head = self.head().await?.seq;
        let mut after = segment.map_or(head.min(unindexed.after.cast_unsigned()), |one| {
            (one.cast_unsigned() * SEGMENT).saturating_sub(1)
        });
        loop {
            let page = self.page(after, head, false).await?;
            let is_late = |line: &str| Line::read(line).is_ok_and(|record| record.at >= time);
            match (page.iter().find(|one| is_late(&one.line)), page.last()) {
                (Some(first), _) => return Ok(first.seq),
                (None, Some(last)) => after = last.seq,
                (None, None) => return Ok(head + 1),
            }
        }
    }
}

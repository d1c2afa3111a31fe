//! Finding calls and changes in the chain: the index names the segments, and those are read.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use model::{ReceiptFilter, ToolPath};
use receipts::{Line, Outcome, Record, Subject};
use serde::Deserialize;

use crate::column::json;
use crate::pages::Stored;
use crate::phrase::Phrase;
use crate::statement::{Parameters, query, scalar};
use crate::summary::{NESTED, SEGMENT, mark};
use crate::{Error, Ledger};

const SEGMENTS_AT_ONCE: i64 = 32;

/// A call, denial or change, with the record that closed it if it is a call that ended.
pub struct RecordPair {
    pub opening: Record,
    pub closing: Option<Record>,
}

/// As much of a record as it takes to pair it.
#[derive(Deserialize)]
struct Glance<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    called: Option<u64>,
}

/// The records of one entry that have been read, and their types.
#[derive(Default)]
struct Pair {
    opening: Option<(Stored, String)>,
    closing: Option<(Stored, String)>,
}

fn seqs(filter: &ReceiptFilter) -> Range<u64> {
    filter.after.map_or(0, |seq| seq.saturating_add(1))..filter.before.unwrap_or(u64::MAX)
}

/// Nothing marks a call that never ended.
fn marked_outcome(filter: &ReceiptFilter) -> Option<Outcome> {
    filter.outcome.filter(|outcome| *outcome != Outcome::Unknown)
}

/// Rules most entries out before they are parsed.
fn could_admit(filter: &ReceiptFilter, Pair { opening, closing }: &Pair) -> bool {
    let [opened, closed] = [opening, closing].map(|one| one.as_ref().map(|(_, kind)| &**kind));
    (opened == Some("admin.changed")) == filter.changes
        && match filter.outcome {
            None => opened.is_some(),
            Some(Outcome::Ok) => closed == Some("tool.observed"),
            Some(Outcome::Failed) => closed == Some("tool.failed"),
            Some(Outcome::Denied) => opened == Some("tool.denied"),
            Some(Outcome::Unknown) => {
                opened == Some("tool.called") && closed != Some("tool.observed")
            }
        }
}

fn is_through(subject: &Subject, connection: &str) -> bool {
    let tools = ToolPath::of_connection(connection, "");
    subject.path.as_ref().is_some_and(|path| path.starts_with(tools.as_str()))
}

fn admits(filter: &ReceiptFilter, RecordPair { opening, closing }: &RecordPair) -> bool {
    let (subject, last) = (opening.event.subject(), closing.as_ref().unwrap_or(opening));
    let outcome = last.event.outcome().unwrap_or(Outcome::Unknown);
    filter.caller.as_ref().is_none_or(|caller| *caller == opening.event.actor().principal)
        && filter.tool.as_ref().is_none_or(|tool| subject.is_some_and(|one| one.tool == *tool))
        && filter.parent.is_none_or(|call| subject.is_some_and(|one| one.parent == Some(call)))
        && filter.call.is_none_or(|call| subject.is_some_and(|one| one.call == call))
        && (filter.job.is_none() || subject.is_some_and(|one| one.job == filter.job))
        && filter.approval.as_deref().is_none_or(|id| opening.event.approval() == Some(id))
        && filter
            .connection
            .as_deref()
            .is_none_or(|key| subject.is_some_and(|one| is_through(one, key)))
        && filter.task.as_deref().is_none_or(|task| opening.event.task() == Some(task))
        && filter.outcome.is_none_or(|wanted| wanted == outcome)
        && filter.since.is_none_or(|since| opening.at >= since)
        && filter.until.is_none_or(|until| opening.at < until)
}

impl Ledger {
    /// Newest first.
    pub async fn search(
        &self,
        filter: &ReceiptFilter,
        with_kept: bool,
    ) -> Result<Vec<RecordPair>, Error> {
        let unindexed = self.unindexed().await?;
        let limit = filter.limit.unwrap_or(ReceiptFilter::LIMIT_DEFAULT);
        let limit = limit.min(ReceiptFilter::LIMIT_MAX) as usize;
        let phrase = filter.phrase.as_deref().map(Phrase::new);
        let (mut entries, mut below) = (Vec::new(), seqs(filter).end / SEGMENT + 1);
        loop {
            let mut segments = self.segments(filter, below).await?;
            segments.extend(unindexed.segments.range(..below));
            segments.sort_unstable_by(|a, b| b.cmp(a));
            segments.dedup();
            segments.truncate(SEGMENTS_AT_ONCE as usize);
            let Some(&last) = segments.last() else { return Ok(entries) };
            for segment in segments {
                let records = self.candidates(filter, segment, unindexed.after, with_kept).await?;
                let has_phrase =
                    |one: &Stored| phrase.as_ref().is_none_or(|phrase| phrase.could_be_in(one));
                // By an outcome, the rows in which those calls began may have been left out.
                if marked_outcome(filter).is_none() && !records.iter().any(has_phrase) {
                    continue;
                }
                let pairs = pairs(filter, segment, records)?.into_iter().rev();
                for (seq, pair) in pairs.filter(|(_, pair)| could_admit(filter, pair)) {
                    if entries.len() == limit {
                        return Ok(entries);
                    }
                    let opening = match pair.opening {
                        Some((stored, _)) => Some(stored),
                        None => self.page(seq - 1, seq, with_kept).await?.pop(),
                    };
                    let has_ended_so =
                        pair.closing.as_ref().is_some_and(|(one, _)| has_phrase(one));
                    let Some(opening) = opening.filter(|one| has_ended_so || has_phrase(one))
                    else {
                        continue;
                    };
                    let closing = pair.closing.map(|(stored, _)| read(&stored)).transpose()?;
                    let entry = RecordPair { opening: read(&opening)?, closing };
                    let is_said = phrase.as_ref().is_none_or(|phrase| {
                        entry.closing.iter().chain([&entry.opening]).any(|one| phrase.is_in(one))
                    });
                    entries.extend((is_said && admits(filter, &entry)).then_some(entry));
                }
                if entries.len() == limit {
                    return Ok(entries);
                }
            }
            below = last;
        }
    }

    /// The newest that may hold a match.
    async fn segments(&self, filter: &ReceiptFilter, below: u64) -> Result<Vec<u64>, Error> {
        let tool = if filter.changes { Some(None) } else { filter.tool.as_deref().map(Some) };
        let pattern = |outcome: Option<Outcome>| match (&filter.task, filter.parent) {
            (Some(task), _) => containing(task),
            (_, Some(_)) => containing(NESTED),
            _ => containing(&mark(filter.caller.as_deref(), tool, outcome.map(Outcome::name))),
        };
        let sql =
            "SELECT segment FROM parts WHERE workspace = $1 AND segment >= $2 AND segment < $3
            GROUP BY segment
            HAVING MAX(last_at) >= $4 AND MIN(first_at) < $5 AND (
                COUNT(*) FILTER (WHERE marks LIKE $6 ESCAPE '!') > 0
                OR SUM(open) > 0 AND COUNT(*) FILTER (WHERE marks LIKE $7 ESCAPE '!') > 0)
            ORDER BY segment DESC LIMIT $8";
        let first = seqs(filter).start / SEGMENT;
        let since = filter.since.map_or(i64::MIN, Timestamp::as_microsecond);
        let until = filter.until.map_or(i64::MAX, Timestamp::as_microsecond);
        let ended = pattern(filter.outcome);
        let open = if filter.outcome == Some(Outcome::Unknown) { pattern(None) } else { "".into() };
        let values: Parameters =
            &[&self.workspace, &first, &below, &since, &until, &ended, &open, &SEGMENTS_AT_ONCE];
        let segments = scalar(sql, values).fetch_all(&self.store.reads()).await?;
        Ok(segments.into_iter().map(i64::cast_unsigned).collect())
    }

    /// The records of the rows that may hold a match which begins in `segment`.
    async fn candidates(
        &self,
        filter: &ReceiptFilter,
        segment: u64,
        indexed: i64,
        with_kept: bool,
    ) -> Result<Vec<Stored>, Error> {
        let [caller, tool] = [&filter.caller, &filter.tool].map(|name| name.as_ref().map(json));
        let of_tool = if filter.changes { Some("null".into()) } else { tool.clone() };
        let of_outcome = marked_outcome(filter).map(|outcome| json(&outcome.name()));
        let member = |key, json: &Option<String>| {
            containing(&json.as_ref().map(|json| format!(r#""{key}":{json}"#)).unwrap_or_default())
        };
        let sql = "SELECT * FROM (
                SELECT receipts.* FROM parts CROSS JOIN receipts
                WHERE parts.workspace = $1 AND segment = $2 AND receipts.workspace = $1
                    AND first_seq >= part * $3 AND first_seq < (part + 1) * $3
                UNION ALL SELECT * FROM receipts WHERE workspace = $1 AND first_seq > $8
            ) AS candidates
            WHERE summary LIKE $4 ESCAPE '!' AND summary LIKE $5 ESCAPE '!'
                AND summary LIKE $6 ESCAPE '!' AND summary LIKE $7 ESCAPE '!'";
        let rows = query(sql, &[&self.workspace, &segment, &SEGMENT])
            .bind(member("s", &Some(format!("{segment},"))))
            .bind(member("c", &caller))
            .bind(member("t", &of_tool))
            .bind(member("o", &of_outcome))
            .bind(indexed);
        self.records_in(rows, with_kept).await
    }
}

/// The entries that begin in `segment`, as far as `records` hold them.
fn pairs(
    filter: &ReceiptFilter,
    segment: u64,
    records: Vec<Stored>,
) -> Result<BTreeMap<u64, Pair>, Error> {
    let [caller, tool] = [&filter.caller, &filter.tool].map(|name| name.as_ref().map(json));
    let mut pairs = BTreeMap::<_, Pair>::new();
    let call = filter.call.map(|call| call.to_string());
    let is_named = |one: &Stored| {
        [&caller, &tool, &call, &filter.job]
            .into_iter()
            .flatten()
            .all(|name| one.line.contains(name))
    };
    for stored in records.into_iter().filter(is_named) {
        let Glance { kind, called } =
            serde_json::from_str(&stored.line).map_err(|_| damaged(&stored))?;
        let (seq, kind) = (called.unwrap_or(stored.seq), kind.to_owned());
        if seq / SEGMENT == segment && seq > 0 && seqs(filter).contains(&seq) {
            let pair = pairs.entry(seq).or_default();
            *(if called.is_some() { &mut pair.closing } else { &mut pair.opening }) =
                Some((stored, kind));
        }
    }
    Ok(pairs)
}

/// A pattern for `LIKE`, in which nothing of `text` is a wildcard.
fn containing(text: &str) -> String {
    format!("%{}%", text.replace('!', "!!").replace('%', "!%").replace('_', "!_"))
}

fn damaged(stored: &Stored) -> Error {
    Error::Damaged(format!("record {}", stored.seq))
}

fn read(stored: &Stored) -> Result<Record, Error> {
    Line::read(&stored.whole()).map_err(|_| damaged(stored))
}

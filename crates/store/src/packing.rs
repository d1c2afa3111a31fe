//! Making one small row of a large commit, and behind the writer, of many commits.
//!
//! A pack leaves out each record's number and both its hashes, which follow from the rest, and
//! compresses what is left. Unpacking gives the same bytes again. Only a stretch that verifies is
//! packed, so damage stays as it was found.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use receipts::{Digest, Line, Link};
use sqlx::Row as _;
use sqlx::any::AnyRow;
use zstd::bulk::{Compressor, Decompressor};

use crate::chain::{Block, Row, paired};
use crate::database::patiently;
use crate::seals::Seals;
use crate::statement::{Parameters, query, query_as, scalar};
use crate::summary::{self, SEGMENT};
use crate::{Error, Ledger};

/// A pack is read whole for the sake of any one record.
const RECORDS: u64 = 1024;
const BYTES: i64 = 2 << 20;
/// Whoever can write the store must not have a node run out of memory.
const EXPANDED_BYTES_MAX: u64 = 256 << 20;
/// Between packs, so that no call is held up by more than one.
const PAUSE: Duration = Duration::from_millis(10);
const LEVEL: i32 = 1;
const MARK_CHARS: usize = 25;

thread_local! {
    // Making one asks the processor what it can do, which a virtual machine answers slowly.
    static COMPRESSOR: RefCell<Compressor<'static>> =
        Compressor::new(LEVEL).expect("the level is valid").into();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(crate) fn compress(text: &str) -> Vec<u8> {
    COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(text.as_bytes())).expect("any bytes will do")
}

pub(crate) fn expand(bytes: &[u8]) -> Option<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok()??.min(EXPANDED_BYTES_MAX);
    DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(bytes, size as usize)).ok()
}

/// Of sound `lines`. A pack's text is the hash that they follow, and then the core of each.
pub(crate) fn pack(after: Digest, lines: &str) -> String {
    let mut cores = String::with_capacity(lines.len());
    cores.extend([&after.to_string(), "\n"]);
    cores.extend(Line::each_of(lines).filter_map(Line::core).flat_map(|core| [core, "\n"]));
    BASE64_STANDARD.encode(compress(&cores))
}

pub(crate) fn unpack(pack: &Row) -> Result<String, Error> {
    let restore = || {
        let text = String::from_utf8(expand(&BASE64_STANDARD.decode(&pack.lines).ok()?)?).ok()?;
        let (mut cores, mut lines) = (Line::each_of(&text), String::with_capacity(text.len() * 2));
        let mut head = Link { seq: pack.first.checked_sub(1)?, hash: cores.next()?.parse().ok()? };
        for core in cores {
            head.extend_by(core, &mut lines);
            lines.push('\n');
        }
        (head == pack.head).then_some(lines)
    };
    let (first, last) = (pack.first, pack.head.seq);
    restore().ok_or_else(|| Error::Corrupt(format!("records {first} to {last} cannot be unpacked")))
}

/// Whether the plain `lines` vouch for `kept`, lead from `head` to `end`, and are laid out as
/// unpacking would give them.
fn are_sound(lines: &str, kept: &str, mut head: Link, end: Link) -> bool {
    let mut whole = String::new();
    let fits = |(line, kept)| {
        whole.clear();
        Line::write(line, kept, &mut whole);
        let (before, Ok(checked)) = (head, Line::check(&whole)) else { return false };
        head = checked.link;
        before.leads_to(head, line)
    };
    paired(lines, kept).all(fits) && head == end && lines.ends_with('\n')
}

/// Of as many of `rows` as a pack holds. `None` unless those are sound, and follow one another.
fn pack_of(rows: &[Row], workspace: &str, seals: &Seals) -> Option<Row> {
    let (mut start, mut head, mut lines, mut kept) = (None, None, String::new(), String::new());
    for row in rows {
        let (own, texts) = (row.plain_lines().ok()?, row.plain_kept(workspace, seals).ok()?);
        let [hash, _] = Line::hashes(Line::each_of(&own).next()?)?;
        let before = Link { seq: row.first.checked_sub(1)?, hash };
        // A pack is taken at its word, once it unpacks to its hash and its kept text opens.
        let is_sound = row.is_pack || are_sound(&own, &texts, before, row.head);
        if !is_sound || head.is_some_and(|head| head != before) {
            return None;
        }
        (start, head) = (start.or(Some(before)), Some(row.head));
        kept.extend(paired(&own, &texts).flat_map(|(_, text)| [text.unwrap_or_default(), "\n"]));
        lines += &own;
        if lines.len() + kept.len() >= BYTES as usize {
            break;
        }
    }
    let (start, head) = start.zip(head)?;
    let (first, lines) = (start.seq + 1, pack(start.hash, &lines));
    let pack = Row { first, head, lines, kept: None, is_pack: true };
    Some(Row { kept: pack.seal_kept(&kept, workspace, seals), ..pack })
}

impl Ledger {
    /// Packs all but the newest records. It asks the store nothing unless there is work.
    pub async fn pack(self: &Arc<Self>) -> Result<(), Error> {
        self.pack_with(PAUSE).await
    }

    pub(crate) async fn pack_with(self: &Arc<Self>, pause: Duration) -> Result<(), Error> {
        let newest = self.witness.lock().await.last.seq;
        let has_work = || self.packed.load(Ordering::Relaxed) + 2 * RECORDS < newest;
        if has_work() {
            self.index().await?;
        }
        while has_work() && patiently(self.pack_some(newest)).await? {
            tokio::time::sleep(pause).await;
        }
        Ok(())
    }

    /// The last `seq` of the rows after `packed` that are to make one pack.
    ///
    /// Erasing and pruning end at milestones and signed heads, and the index finds a row by the
    /// segment that it begins in. So no pack crosses any of those.
    async fn end_of_next_pack(&self, packed: u64, newest: u64) -> Result<Option<u64>, Error> {
        let sql = "SELECT first_seq, last_seq,
                CAST(octet_length(lines) + COALESCE(octet_length(kept), 0) AS BIGINT),
                (SELECT COUNT(*) FROM milestones WHERE workspace = $1 AND seq = last_seq)
            FROM receipts WHERE workspace = $1 AND first_seq > $2 AND first_seq <= $4
                AND first_seq < $3 + (
                    SELECT MIN(first_seq) FROM receipts WHERE workspace = $1 AND first_seq > $2)
            ORDER BY first_seq";
        // Writers on other nodes still look at the newest rows.
        let through = self.indexed().await?.min((newest - RECORDS).cast_signed());
        let rows = query_as(sql, &[&self.workspace, &packed, &RECORDS, &through]);
        let rows: Vec<(i64, i64, i64, i64)> =
            self.noting_damage(rows.fetch_all(&self.store.reads()).await)?;
        let Some(&(start, ..)) = rows.first() else { return Ok(None) };
        let sql = "SELECT MIN(seq) FROM checkpoints WHERE workspace = $1 AND seq >= $2";
        let signed: Option<i64> =
            scalar(sql, &[&self.workspace, &start]).fetch_one(&self.store.reads()).await?;
        let (mut end, mut bytes) = (start, 0);
        for (first, last, size, milestones) in rows {
            if first.cast_unsigned() / SEGMENT != start.cast_unsigned() / SEGMENT {
                break;
            }
            if !(first..=newest.cast_signed()).contains(&last) {
                // It is damaged, and is passed over.
                return Ok(Some(first.cast_unsigned()));
            }
            (end, bytes) = (last, bytes + size);
            if bytes >= BYTES || milestones > 0 || signed.is_some_and(|signed| last >= signed) {
                break;
            }
        }
        Ok(Some(end.cast_unsigned()))
    }

    /// False if it has to stop for now, as when another node is at it too.
    async fn pack_some(self: &Arc<Self>, newest: u64) -> Result<bool, Error> {
        let (workspace, reads) = (&self.workspace, self.store.reads());
        let sql = "SELECT packed_seq FROM progress WHERE workspace = $1";
        let packed: Option<i64> = scalar(sql, &[workspace]).fetch_optional(&reads).await?;
        let packed = packed.unwrap_or_default().cast_unsigned();
        self.packed.store(packed, Ordering::Relaxed);
        if packed + 2 * RECORDS >= newest {
            return Ok(false);
        }
        let Some(end) = self.end_of_next_pack(packed, newest).await? else { return Ok(false) };
        let span: Parameters = &[workspace, &packed, &end];
        let sql = "SELECT * FROM receipts WHERE workspace = $1 AND first_seq > $2
            AND first_seq <= $3 ORDER BY first_seq";
        let both = |row: AnyRow| Ok((row.try_get::<String, _>("summary")?, Row::of(row)?));
        let read = self.noting_damage(query(sql, span).try_map(both).fetch_all(&reads).await)?;
        let (ledger, (summaries, mut rows)): (_, (Vec<_>, Vec<_>)) =
            (self.clone(), read.into_iter().unzip());
        let packing = tokio::task::spawn_blocking(move || {
            let block = pack_of(&rows, &ledger.workspace, &ledger.store.seals).and_then(|row| {
                rows.retain(|one| one.first <= row.head.seq);
                Some(Block { row, summary: summary::merge(summaries.iter().take(rows.len()))? })
            });
            (block, rows)
        });
        let (block, rows) = packing.await.map_err(|_| Error::Damaged(format!("record {end}")))?;
        let end = block.as_ref().map_or(end, |block| block.row.head.seq);
        let span: Parameters = &[workspace, &packed, &end];

        let mut tx = self.begin().await?;
        // Erasure is to look at the pack again if it has come only part of the way through.
        let sql = "UPDATE progress SET packed_seq = $3,
                erased_seq =
                    CASE WHEN erased_seq > $2 AND erased_seq < $3 THEN $2 ELSE erased_seq END
            WHERE workspace = $1 AND packed_seq = $2";
        if tx.sql.run(sql, span).await? == 0 {
            return Ok(false);
        }
        if let Some(block) = block {
            let sql = "DELETE FROM receipts
                WHERE workspace = $1 AND first_seq > $2 AND first_seq <= $3
                RETURNING first_seq, substr(kept, 1, $4)";
            let mut gone: Vec<(i64, Option<String>)> =
                query_as(sql, span).bind(MARK_CHARS as i32).fetch_all(&mut *tx.sql).await?;
            gone.sort_unstable();
            // What has been erased or pruned meanwhile must not come back.
            if !gone.iter().map(|(_, kept)| mark(kept)).eq(rows.iter().map(|row| mark(&row.kept))) {
                return Ok(false);
            }
            tx.insert(block).await?;
        }
        tx.commit().await.map(|()| true)
    }
}

/// The start of a sealed text holds its nonce, so any change to it shows there.
fn mark(kept: &Option<String>) -> Option<String> {
    kept.as_ref().map(|text| text.chars().take(MARK_CHARS).collect())
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt as _, SeedableRng as _};
    use receipts::{Draft, Kept};

    use super::*;
    use crate::chain::holds;
    use crate::seals::Owner;
    use crate::testing::{Installation, fact};

    fn noted(bytes: usize) -> Draft {
        let (Draft { at, event, .. }, aside) = (fact("someone"), Some("x".repeat(bytes)));
        let kept = Kept { salt: rand::random(), text: None, aside };
        Draft::new(at, event, (bytes > 0).then_some(&kept))
    }

    async fn commit(ledger: &Ledger, drafts: &[Draft]) -> Link {
        let mut tx = ledger.begin().await.unwrap();
        tx.append(&Vec::from_iter(drafts)).await.unwrap();
        let head = tx.head;
        tx.commit().await.map(|()| head).unwrap()
    }

    async fn export(ledger: &Ledger) -> String {
        let (mut all, mut after) = (String::new(), 0);
        while let Some((lines, last)) = ledger.lines_after(after, true).await.unwrap() {
            (all, after) = (all + &lines, last);
        }
        all
    }

    async fn rows(ledger: &Ledger) -> Vec<Row> {
        let all = query("SELECT * FROM receipts ORDER BY first_seq", &[]).try_map(Row::of);
        all.fetch_all(&ledger.store.reads()).await.unwrap()
    }

    #[tokio::test]
    async fn commits_of_any_size_read_the_same_in_their_packs() {
        let (installation, mut random) = (Installation::new().await, StdRng::seed_from_u64(1));
        let (ledger, mut expected) = (installation.ledger().await, String::new());
        let mut heads = vec![Link::origin(ledger.workspace())];
        while heads[heads.len() - 1].seq < 4 * RECORDS {
            let count = [1, 5, 150][random.random_range(0..3)];
            let draft = |_| noted([0, 60, 16_000][random.random_range(0..3)]);
            let (drafts, mut head) =
                (Vec::from_iter((0..count).map(draft)), heads[heads.len() - 1]);
            for draft in &drafts {
                let mut line = String::new();
                head.extend(draft, &mut line);
                Line::write(&line, draft.kept.as_deref(), &mut expected);
                expected.push('\n');
            }
            heads.push(commit(&ledger, &drafts).await);
        }
        let commits = rows(&ledger).await;
        assert!(commits.iter().any(|row| row.is_pack) && commits.iter().any(|row| !row.is_pack));
        assert!(export(&ledger).await == expected);

        ledger.pack().await.unwrap();
        let packs = rows(&ledger).await;
        assert!(packs.len() < commits.len() * 2 / 3 && export(&ledger).await == expected);
        for pack in packs {
            let kept = pack.plain_kept(ledger.workspace(), &ledger.store.seals).unwrap();
            assert!(kept.len() < 2 * BYTES as usize);
        }
        let mut sql = ledger.store.reads().acquire().await.unwrap();
        for head in &heads[1..20] {
            let forged = Link { hash: Digest::of("forged"), ..*head };
            assert!(holds(&mut sql, ledger.workspace(), *head).await.unwrap());
            assert!(!holds(&mut sql, ledger.workspace(), forged).await.unwrap());
        }
    }

    #[tokio::test]
    async fn kept_text_that_was_edited_while_it_was_in_the_clear_is_not_packed() {
        let installation = Installation::new().await;
        let ledger = installation.ledger().await;
        commit(&ledger, &[noted(3)]).await;
        let (workspace, seals, mut all) =
            (ledger.workspace(), &ledger.store.seals, rows(&ledger).await);
        assert!(pack_of(&all, workspace, seals).is_some());
        let edited = all[0].plain_kept(workspace, seals).unwrap().replace("xxx", "yyy");
        all[0].kept = Some(seals.seal(Owner::Receipts(workspace, 1), edited));
        assert!(pack_of(&all, workspace, seals).is_none());
    }
}

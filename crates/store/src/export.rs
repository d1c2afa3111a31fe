//! The chain, or a stretch of it, as JSON Lines that end in a signed trailer.

use std::sync::Arc;

use jiff::Timestamp;
use model::Stretch;
use receipts::{About, Fault, Line, Link, Period, Problem, Record, Trailer, Walk};

use crate::pages::{Stored, json_lines};
use crate::{Error, Ledger, Notary};

/// It is read a page at a time. A damaged chain is exported too, as evidence, but its trailer names
/// the damage in place of a signature.
pub struct Export {
    notary: Arc<Notary>,
    with_kept: bool,
    /// The last `seq` handed out; `None` after the trailer.
    sent: Option<u64>,
    first: u64,
    last: u64,
    about: About,
    walk: Walk,
    /// Places that the chain is known to pass through.
    anchors: Vec<Link>,
    fault: Option<Fault>,
    /// How many records the database could not give.
    unreadable: u64,
}

impl Notary {
    /// `None` if that time has no records left, and may have had some that were pruned.
    pub async fn export(
        self: &Arc<Self>,
        stretch: Stretch,
        with_kept: bool,
    ) -> Result<Option<Export>, Error> {
        let (ledger, base) = (&self.ledger, self.base().await?);
        let signed = self.checkpoint().await?;
        let mut anchors =
            Vec::from_iter(self.stored().await?.map(|one| one.head).into_iter().chain([signed]));
        let now = Timestamp::now();
        // Read last, so that it lies at or past every anchor unless the chain was cut.
        let head = ledger.head().await?;
        anchors.push(head);
        let (mut start, mut last) = (base, head.seq);
        if let Some(since) = stretch.since {
            let before = ledger.seq_at(since).await?.saturating_sub(1).max(base.seq);
            start = match ledger.record(before + 1).await? {
                _ if before >= head.seq => head,
                first => Link { seq: before, hash: first.map(|one| one.prev).unwrap_or_default() },
            };
        }
        if let Some(until) = stretch.until {
            last = ledger.seq_at(until).await?.saturating_sub(1).min(last).max(start.seq);
            // A record that had to wait comes after some of a later time.
            let is_within =
                |record: Record| (stretch.since.unwrap_or_default()..until).contains(&record.at);
            let later = ledger.page(last, head.seq, false).await?;
            let straggler = later.iter().rfind(|one| Line::read(&one.line).is_ok_and(is_within));
            last = straggler.map_or(last, |one| one.seq);
            // The next signed head vouches for all before it.
            if let Some(next) = self.stored_from(last.max(start.seq + 1)).await? {
                anchors = vec![next];
            }
        }
        anchors.retain(|anchor| anchor.seq > start.seq);
        let first = start.seq + 1;
        let mut about = About::RecordsFrom(first);
        // A chain that was cut is no period without records, and its trailer is to say so.
        if last == start.seq && signed.seq <= head.seq {
            if base.seq > 0 && start.seq == base.seq {
                return Ok(None);
            }
            let since = stretch.since.unwrap_or_default();
            let period = Period { since, until: stretch.until.unwrap_or(now).min(now).max(since) };
            ledger.require_gap(period, start, head).await?;
            about = About::NoRecords(period);
        }
        Ok(Some(Export {
            notary: self.clone(),
            with_kept,
            sent: Some(start.seq),
            first,
            last,
            about,
            walk: Walk { head: start },
            anchors,
            fault: None,
            unreadable: 0,
        }))
    }
}

impl Ledger {
    async fn record(&self, seq: u64) -> Result<Option<Record>, Error> {
        let stored = self.page(seq.saturating_sub(1), seq, false).await?.pop();
        Ok(stored.and_then(|stored| Line::read(&stored.line).ok()))
    }

    /// The index has found nothing in `period`. No signature rests on the index, so the records on
    /// either side must say the same.
    async fn require_gap(&self, period: Period, start: Link, head: Link) -> Result<(), Error> {
        let is_earlier = |record: Record| record.hash == start.hash && record.at < period.since;
        let is_later = |record: Record| record.at >= period.until;
        let is_gap = (start.seq == 0 || self.record(start.seq).await?.is_some_and(is_earlier))
            && (start.seq == head.seq || self.record(start.seq + 1).await?.is_some_and(is_later));
        is_gap.then_some(()).ok_or_else(|| Error::Damaged("the index of the chain".into()))
    }
}

impl Export {
    pub fn records(&self) -> u64 {
        (self.last + 1).saturating_sub(self.first)
    }

    pub async fn next(&mut self) -> Result<Option<String>, Error> {
        let Some(sent) = self.sent else { return Ok(None) };
        let (ledger, last) = (&self.notary.ledger, self.last);
        let page = match ledger.page(sent, last, self.with_kept).await {
            Err(Error::Corrupt(_)) => {
                let page = ledger.next_readable(sent, last, self.with_kept).await?;
                self.unreadable += page.first().map_or(last, |next| next.seq - 1) - sent;
                page
            }
            page => page?,
        };
        self.sent = page.last().map(|stored| stored.seq);
        if page.is_empty() {
            return Ok(Some(self.trailer().await?.to_line() + "\n"));
        }
        if self.fault.is_none() {
            self.fault = page.iter().try_for_each(|stored| self.step(stored)).err();
        }
        Ok(Some(json_lines(&page)))
    }

    fn step(&mut self, stored: &Stored) -> Result<(), Fault> {
        stored.step(&mut self.walk)?;
        let seq = self.walk.head.seq;
        let mut here = self.anchors.iter().filter(|anchor| anchor.seq == seq);
        here.try_for_each(|anchor| self.walk.arrive(*anchor))
    }

    async fn trailer(&mut self) -> Result<Trailer, Error> {
        let head = self.walk.head;
        let mut fault =
            self.fault.take().or(self.walk.arrive(Link { seq: self.last, ..head }).err());
        self.anchors.sort_by_key(|anchor| anchor.seq);
        for anchor in self.anchors.iter().filter(|anchor| anchor.seq > head.seq) {
            if fault.is_none() {
                fault = self.notary.read(&mut self.walk, *anchor).await?.err();
            }
        }
        if let Some(Fault { seq, problem }) = &mut fault {
            if self.notary.base().await?.seq >= *seq {
                let reason = "it was pruned while the export ran; export again".into();
                return Ok(Trailer::Unsigned { seq: *seq, reason });
            }
            if self.unreadable > 0 {
                let (lost, all) = (self.unreadable, self.records());
                *problem = Problem::Unsigned(format!(
                    "the store is damaged, and {lost} of {all} records cannot be read; an export \
                     has the others. Keep one, and restore a backup"
                ));
            }
        }
        let own = self.notary.fault().await;
        if let Some(found) = fault.as_ref().filter(|_| own.is_none()) {
            self.notary.ledger.note_damage(found);
        }
        Ok(match fault.into_iter().chain(own).min_by_key(|fault| fault.seq) {
            Some(Fault { seq, problem }) => Trailer::Unsigned { seq, reason: problem.to_string() },
            None => Trailer::Signed(self.notary.sign(self.about, head)),
        })
    }
}

//! The chain, or a stretch of it, as JSON Lines that end in a signed trailer.

use std::sync::Arc;

use jiff::Timestamp;
use receipts::{Fault, Line, Link, Trailer, Walk};
use serde::{Deserialize, Serialize};

use crate::{Error, Notary};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stretch {
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
}

/// It is read a page at a time. A damaged chain is exported too, as evidence, but its trailer names
/// the damage in place of a signature.
pub struct Export {
    notary: Arc<Notary>,
    with_kept: bool,
    /// The last `seq` handed out; `None` after the trailer.
    sent: Option<u64>,
    first: u64,
    last: u64,
    walk: Walk,
    /// Places that the chain is known to pass through.
    anchors: Vec<Link>,
    fault: Option<Fault>,
}

impl Notary {
    /// `None` if there is no record in that time.
    pub async fn export(
        self: &Arc<Self>,
        stretch: Stretch,
        with_kept: bool,
    ) -> Result<Option<Export>, Error> {
        let (ledger, base) = (&self.ledger, self.base().await?);
        let signed = self.checkpoint().await?;
        let mut anchors = Vec::from_iter(self.stored().await?.into_iter().chain([signed]));
        // Read last, so that it lies at or past every anchor unless the chain was cut.
        let head = ledger.head().await?;
        anchors.push(head);

        let (mut start, mut last) = (base, head.seq);
        if let Some(since) = stretch.since {
            let before = ledger.seq_at(since).await?.saturating_sub(1).max(base.seq);
            let first = ledger.page(before, before + 1, false).await?.pop();
            let prev = first.and_then(|stored| Some(Line::read(&stored.line).ok()?.prev));
            start = Link { seq: before, hash: prev.unwrap_or_default() };
        }
        if let Some(until) = stretch.until {
            last = ledger.seq_at(until).await?.saturating_sub(1).min(last);
            // The next signed head vouches for all before it.
            if let Some(next) = self.stored_from(last).await? {
                anchors = vec![next];
            }
        }
        anchors.retain(|anchor| anchor.seq > start.seq);

        let is_whole = stretch.since.or(stretch.until).is_none();
        let (notary, sent, first, walk) =
            (self.clone(), Some(start.seq), start.seq + 1, Walk { head: start });
        Ok((is_whole || first <= last).then_some(Export {
            notary,
            with_kept,
            sent,
            first,
            last,
            walk,
            anchors,
            fault: None,
        }))
    }
}

impl Export {
    pub fn records(&self) -> u64 {
        (self.last + 1).saturating_sub(self.first)
    }

    pub async fn next(&mut self) -> Result<Option<String>, Error> {
        let Some(sent) = self.sent else { return Ok(None) };
        let page = self.notary.ledger.page(sent, self.last, self.with_kept).await?;
        self.sent = page.last().map(|stored| stored.seq);
        if page.is_empty() {
            return Ok(Some(self.trailer().await?.to_line() + "\n"));
        }
        let mut text = String::new();
        for line in page.iter().map(|stored| stored.whole()) {
            self.fault = self.fault.take().or_else(|| self.step(&line).err());
            text.extend([&line, "\n"]);
        }
        Ok(Some(text))
    }

    fn step(&mut self, line: &str) -> Result<(), Fault> {
        let seq = self.walk.step(line)?.seq;
        self.anchors
            .iter()
            .filter(|anchor| anchor.seq == seq)
            .try_for_each(|anchor| self.walk.arrive(*anchor))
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
        Ok(match fault.or(self.notary.fault().await) {
            Some(Fault { seq, problem }) => Trailer::Unsigned { seq, reason: problem.to_string() },
            None => Trailer::Signed(self.notary.sign(Some(self.first), head)),
        })
    }
}

//! Checking a chain a stretch at a time, in constant memory.

use std::thread;

use serde::Serialize;

use crate::chain::{Checked, RecordKind};
use crate::{Checkpoint, Digest, Line, Link, Period, PublicKey, Trailer};

/// The first bad record, and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("record {seq}: {problem}")]
pub struct Fault {
    pub seq: u64,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("it is not a readable record ({0})")]
    Unreadable(String),
    #[error("it was edited: its text does not match its hash")]
    Edited,
    #[error("the text that is kept beside it was edited")]
    KeptTextEdited,
    #[error("it is missing or out of order: record {0} stands in its place")]
    Misplaced(u64),
    #[error("it does not follow from the record before it")]
    BrokenLink,
    #[error("it is missing: the chain is known to have reached record {0}")]
    CutShort(u64),
    #[error("it is not the record that was written there: the chain was rewritten")]
    Rewritten,
    #[error(
        "the head that was given for it is of another chain or key, or lies before this export"
    )]
    ForeignHead,
    #[error("the export stops here without its signed trailer, so its tail was cut")]
    NoTrailer,
    #[error("it stands after the signed trailer")]
    AfterTrailer,
    #[error("the trailer's signature is not valid")]
    BadSignature,
    #[error("the export is signed by {0}, which is not the trusted key")]
    OtherKey(PublicKey),
    #[error("{0}")]
    Unsigned(String),
}

/// Follows a chain from a known place.
#[derive(Clone, Debug)]
pub struct Walk {
    pub head: Link,
}

impl Walk {
    pub fn step(&mut self, line: &str) -> Result<(), Fault> {
        let record = Line::check(line).map_err(|problem| self.fault(problem))?;
        self.follow(record.prev, record.link)
    }

    /// Moves on to a record that is known to fit its hash.
    pub fn follow(&mut self, prev: Digest, link: Link) -> Result<(), Fault> {
        if link.seq != self.head.seq + 1 {
            return Err(self.fault(Problem::Misplaced(link.seq)));
        }
        if prev != self.head.hash {
            return Err(self.fault(Problem::BrokenLink));
        }
        self.head = link;
        Ok(())
    }

    /// Checks that the walk has arrived at `expected`.
    pub fn arrive(&self, expected: Link) -> Result<(), Fault> {
        if self.head.seq < expected.seq {
            Err(self.fault(Problem::CutShort(expected.seq)))
        } else if self.head != expected {
            Err(Fault { seq: expected.seq, problem: Problem::Rewritten })
        } else {
            Ok(())
        }
    }

    fn fault(&self, problem: Problem) -> Fault {
        Fault { seq: self.head.seq + 1, problem }
    }
}

/// Checks an export: an unbroken run of records, then a trailer that names its ends.
pub struct Verifier {
    trusted: Option<PublicKey>,
    walk: Walk,
    /// What the first record says that it follows.
    start: Option<Link>,
    /// Signed earlier and kept elsewhere. The chain must pass through each.
    heads: Vec<Checkpoint>,
    tally: Tally,
    trailer: Option<Trailer>,
}

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub calls: u64,
    pub outcomes: u64,
    pub denials: u64,
    pub changes: u64,
    /// How often the store has lost records, and an operator has gone on without them.
    pub gaps: u64,
}

#[derive(Debug, Serialize)]
pub struct Verified {
    pub workspace: String,
    pub first: u64,
    pub head: Link,
    /// The time that is vouched to have no records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub none: Option<Period>,
    pub key: PublicKey,
    /// False without a trusted key: anyone can make a consistent chain and sign it themselves.
    pub authenticated: bool,
    #[serde(flatten)]
    pub tally: Tally,
}

impl Verifier {
    pub fn new(trusted: Option<PublicKey>, heads: Vec<Checkpoint>) -> Self {
        let walk = Walk { head: Link { seq: 0, hash: Digest::default() } };
        Self { trusted, walk, start: None, heads, tally: Tally::default(), trailer: None }
    }

    /// Takes whole lines. Given many at once, it checks them on all cores.
    pub fn lines(&mut self, text: &str) -> Result<(), Fault> {
        const SHARE_MIN: usize = 256;
        let trimmed = Line::each_of(text).map(|line| line.trim_start_matches('\u{feff}').trim());
        let lines = Vec::from_iter(trimmed.filter(|line| !line.is_empty()));
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut shares = lines.chunks(lines.len().div_ceil(cores).max(SHARE_MIN));
        let check = |share: &[&str]| Vec::from_iter(share.iter().map(|line| Line::check(line)));
        let checked = thread::scope(|scope| {
            let own = shares.next().unwrap_or_default();
            let others = Vec::from_iter(shares.map(|share| scope.spawn(|| check(share))));
            let mut all = check(own);
            all.extend(
                others.into_iter().flat_map(|one| one.join().expect("checking cannot panic")),
            );
            all
        });
        lines.iter().zip(checked).try_for_each(|(line, checked)| self.take(line, checked))
    }

    fn take(&mut self, line: &str, checked: Result<Checked, Problem>) -> Result<(), Fault> {
        if self.trailer.is_some() {
            return Err(self.walk.fault(Problem::AfterTrailer));
        }
        let record = match checked {
            Ok(record) => record,
            Err(problem) => {
                self.trailer =
                    Some(serde_json::from_str(line).map_err(|_| self.walk.fault(problem))?);
                return Ok(());
            }
        };
        if self.start.is_none() {
            self.walk.head = *self
                .start
                .insert(Link { seq: record.link.seq.saturating_sub(1), hash: record.prev });
            self.pass_heads()?;
        }
        self.walk.follow(record.prev, record.link)?;
        self.pass_heads()?;
        let tally = &mut self.tally;
        match record.kind {
            RecordKind::Call => tally.calls += 1,
            RecordKind::Outcome => tally.outcomes += 1,
            RecordKind::Denial => tally.denials = tally.denials.saturating_add(record.count),
            RecordKind::Change => tally.changes += 1,
        }
        tally.gaps += u64::from(record.is_gap);
        Ok(())
    }

    fn pass_heads(&self) -> Result<(), Fault> {
        let mut due = self.heads.iter().filter(|one| one.head.seq == self.walk.head.seq);
        due.try_for_each(|one| self.walk.arrive(one.head))
    }

    pub fn finish(mut self) -> Result<Verified, Fault> {
        let checkpoint = match self.trailer.take() {
            Some(Trailer::Signed(checkpoint)) => checkpoint,
            Some(Trailer::Unsigned { seq, reason }) => {
                return Err(Fault { seq, problem: Problem::Unsigned(reason) });
            }
            None => return Err(self.walk.fault(Problem::NoTrailer)),
        };
        let mut first = checkpoint.first;
        if checkpoint.none.is_some() && self.start.is_none() {
            self.walk.head = checkpoint.head;
            self.pass_heads()?;
            first = checkpoint.head.seq.checked_add(1);
        }
        let at_head = |problem| Fault { seq: self.walk.head.seq, problem };
        let first = first.filter(|_| checkpoint.is_signed_by(checkpoint.key));
        let first = first.ok_or_else(|| at_head(Problem::BadSignature))?;
        if self.trusted.is_some_and(|trusted| trusted != checkpoint.key) {
            return Err(at_head(Problem::OtherKey(checkpoint.key)));
        }
        let start = self.start.unwrap_or(self.walk.head);
        if start.seq + 1 != first {
            return Err(Fault { seq: first, problem: Problem::Misplaced(start.seq + 1) });
        }
        self.walk.arrive(checkpoint.head)?;
        if first == 1 && start != Link::origin(&checkpoint.workspace) {
            return Err(Fault { seq: 1, problem: Problem::BrokenLink });
        }
        for known in &self.heads {
            let is_ours =
                known.workspace == checkpoint.workspace && known.is_signed_by(checkpoint.key);
            if !is_ours || known.head.seq < start.seq {
                return Err(Fault { seq: known.head.seq, problem: Problem::ForeignHead });
            } else if known.head.seq > checkpoint.head.seq {
                self.walk.arrive(known.head)?;
            }
        }
        let Checkpoint { workspace, head, none, key, .. } = checkpoint;
        let authenticated = self.trusted.is_some();
        Ok(Verified { workspace, none, first, head, key, authenticated, tally: self.tally })
    }
}

//! Turning events into lines that each vouch for the one before.
//!
//! A line is one JSON object whose last member is `hash`: the SHA-256 of the line's exact bytes up
//! to, and without, the comma before that member. Nothing is canonicalised, so nothing can differ
//! between the writer and a verifier in another language.

use std::fmt::{Display, Write as _};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};

use crate::{Change, Digest, Event, Kept, Problem};

const ENDING_BYTES: usize = r#","prev":"","hash":""}"#.len() + 2 * 64;

/// A place in a chain: a record's number and hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    pub seq: u64,
    pub hash: Digest,
}

/// An event that has no place in the chain yet. It is serialised here, by whoever records it, so
/// that the chain's single writer only has to hash.
#[derive(Clone, Debug)]
pub struct Draft {
    pub at: Timestamp,
    pub event: Event,
    /// A [`Kept`], as JSON.
    pub kept: Option<String>,
    json: String,
}

impl Draft {
    pub fn new(at: Timestamp, event: Event, kept: Option<&Kept>) -> Self {
        #[derive(Serialize)]
        struct Members<'a> {
            #[serde(flatten)]
            event: &'a Event,
            aside: Digest,
        }
        let json = match kept.and_then(Kept::aside_digest) {
            Some(aside) => to_json(&Members { event: &event, aside }),
            None => to_json(&event),
        };
        Self { at, json, event, kept: kept.map(to_json) }
    }

    /// At most.
    pub fn line_bytes(&self) -> usize {
        const ENVELOPE_BYTES: usize = 224;
        self.json.len() + ENVELOPE_BYTES
    }

    pub fn bytes(&self) -> usize {
        self.json.len() + self.kept.as_ref().map_or(0, String::len)
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    /// Holds the usual event without growing.
    const USUAL_BYTES: usize = 512;
    let mut json = Vec::with_capacity(USUAL_BYTES);
    serde_json::to_writer(&mut json, value).expect("receipts hold only text-keyed data");
    String::from_utf8(json).expect("JSON is text")
}

impl Link {
    /// Where a workspace's chain begins, so that no chain can pass for another's.
    pub fn origin(workspace: &str) -> Self {
        Self { seq: 0, hash: sha256(&format!("counterfoil chain {workspace}")) }
    }

    /// Moves one record on, and adds that record's line to `out`.
    pub fn extend(&mut self, draft: &Draft, out: &mut String) {
        let members = &draft.json[1..draft.json.len() - 1];
        self.extend_by(format_args!(r#""at":"{:.6}",{members}"#, draft.at), out);
    }

    /// The same for a record that is known by its `core`: all that its place does not imply.
    pub fn extend_by(&mut self, core: impl Display, out: &mut String) {
        let (seq, start) = (self.seq + 1, out.len());
        let _ = write!(out, r#"{{"seq":{seq},{core}"#);
        out.extend([r#","prev":""#, self.hash.spelt().as_str(), "\""]);
        *self = Self { seq, hash: sha256(&out[start..]) };
        out.extend([r#","hash":""#, self.hash.spelt().as_str(), "\"}"]);
    }

    /// Whether `line` is what [`Self::extend_by`] makes of its core, if it hashes to `next`.
    pub fn leads_to(self, next: Self, line: &str) -> bool {
        let (prev, own) = (self.hash.spelt(), next.hash.spelt());
        let ending = [r#","prev":""#, prev.as_str(), r#"","hash":""#, own.as_str(), "\"}"];
        self.seq.checked_add(1) == Some(next.seq)
            && line.starts_with(&format!(r#"{{"seq":{},"#, next.seq))
            && ending.iter().try_rfold(line, |rest, part| rest.strip_suffix(part)).is_some()
            && Line::core(line).is_some()
    }
}

fn sha256(text: &str) -> Digest {
    Digest(Sha256::digest(text).into())
}

/// A line, read back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub seq: u64,
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
    /// The digest of [`Kept::aside`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aside: Option<Digest>,
    pub prev: Digest,
    pub hash: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Kept>,
}

impl Record {
    /// Without parsing `line`: a record's type comes right after its number and its time.
    pub fn is_of_type(line: &str, name: &str) -> bool {
        let start = line.get(..80).unwrap_or_default();
        start
            .split_once(r#""type":""#)
            .and_then(|(_, rest)| rest.split_once('"'))
            .is_some_and(|(own, _)| own == name)
    }
}

/// What is done with a record's exact text.
pub struct Line;

impl Line {
    /// Several times as fast as [`str::lines`], on lines of this length.
    pub fn each_of(text: &str) -> impl Iterator<Item = &str> {
        let mut rest = text;
        std::iter::from_fn(move || {
            let end = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
            let line = (!rest.is_empty()).then_some(&rest[..end]);
            rest = rest.get(end + 1..).unwrap_or_default();
            line
        })
    }

    /// Puts kept text after the hash, where it is covered only through its digest.
    pub fn write(text: &str, kept: Option<&str>, out: &mut String) {
        out.push_str(text);
        if let Some(kept) = kept {
            out.pop();
            out.extend([r#","kept":"#, kept, "}"]);
        }
    }

    /// What [`Link::extend_by`] would make it of, if it is a sound line with no kept text.
    pub fn core(text: &str) -> Option<&str> {
        let (_, rest) = text.split_once(',')?;
        rest.get(..rest.len().checked_sub(ENDING_BYTES)?)
    }

    /// The hash that such a line follows, and its own.
    pub fn hashes(text: &str) -> Option<[Digest; 2]> {
        let ending = text.get(text.len().checked_sub(ENDING_BYTES)?..)?;
        let (prev, rest) = ending.strip_prefix(r#","prev":""#)?.split_at_checked(64)?;
        let own = rest.strip_prefix(r#"","hash":""#)?.get(..64)?;
        Some([prev.parse().ok()?, own.parse().ok()?])
    }

    /// Checks a line against its own hash, and what is kept beside it against its digests.
    pub fn check(text: &str) -> Result<Checked, Problem> {
        let gist: Gist = serde_json::from_str(text).map_err(unreadable)?;
        let hashed = text.strip_suffix('}').and_then(|rest| match gist.kept {
            Some(kept) => rest.strip_suffix(kept.get())?.strip_suffix(r#","kept":"#),
            None => Some(rest),
        });
        let hashed = hashed.and_then(|rest| {
            rest.strip_suffix('"')?.strip_suffix(gist.hash)?.strip_suffix(r#","hash":""#)
        });
        let hash =
            hashed.map(sha256).filter(|hash| hash.is_spelt(gist.hash)).ok_or(Problem::Edited)?;
        if let Some(json) = gist.kept {
            let kept: Kept = serde_json::from_str(json.get()).map_err(unreadable)?;
            let is_vouched = |part: &Option<String>, digest: Option<&str>| {
                part.as_deref()
                    .is_none_or(|part| digest.is_some_and(|hex| kept.digest(part).is_spelt(hex)))
            };
            let payload = gist.arguments.or(gist.result).map(|payload| payload.digest);
            if !is_vouched(&kept.text, payload) || !is_vouched(&kept.aside, gist.aside) {
                return Err(Problem::KeptTextEdited);
            }
        }
        let is_gap = gist.action.is_some_and(|action| action == Change::RECOVERED);
        Ok(Checked {
            link: Link { seq: gist.seq, hash },
            prev: gist.prev,
            kind: gist.kind,
            count: gist.count.unwrap_or(1),
            is_gap,
        })
    }

    /// Checks a line, and reads all of it.
    pub fn read(text: &str) -> Result<Record, Problem> {
        Self::check(text)?;
        serde_json::from_str(text).map_err(unreadable)
    }
}

fn unreadable(error: serde_json::Error) -> Problem {
    Problem::Unreadable(error.to_string())
}

/// As much of a line as checking it takes. Reading a whole [`Record`] costs several times more.
#[derive(Deserialize)]
struct Gist<'a> {
    seq: u64,
    #[serde(rename = "type")]
    kind: RecordKind,
    count: Option<u64>,
    action: Option<String>,
    arguments: Option<Vouched<'a>>,
    result: Option<Vouched<'a>>,
    aside: Option<&'a str>,
    prev: Digest,
    hash: &'a str,
    #[serde(borrow)]
    kept: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Vouched<'a> {
    digest: &'a str,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) enum RecordKind {
    #[serde(rename = "tool.called")]
    Call,
    #[serde(rename = "tool.observed", alias = "tool.failed")]
    Outcome,
    #[serde(rename = "tool.denied")]
    Denial,
    #[serde(rename = "admin.changed")]
    Change,
}

/// A line that fits its hash.
pub struct Checked {
    pub link: Link,
    pub prev: Digest,
    pub(crate) kind: RecordKind,
    /// How many events it stands for.
    pub(crate) count: u64,
    /// Whether it stands for records that the store has lost.
    pub(crate) is_gap: bool,
}

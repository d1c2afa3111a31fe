//! Turning events into lines that each vouch for the one before.
//!
//! A line is one JSON object whose last member is `hash`: the SHA-256 of the line's exact bytes up
//! to, and without, the comma before that member. Nothing is canonicalised, so nothing can differ
//! between the writer and a verifier in another language.

use std::fmt::Write as _;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};

use crate::{Digest, Event, Kept, Problem};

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
        let (seq, at, prev) = (self.seq + 1, draft.at, self.hash);
        let members = &draft.json[1..draft.json.len() - 1];
        let start = out.len();
        let _ = write!(out, r#"{{"seq":{seq},"at":"{at:.6}",{members},"prev":"{prev}""#);
        *self = Self { seq, hash: sha256(&out[start..]) };
        let _ = write!(out, r#","hash":"{}"}}"#, self.hash);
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

/// A record's exact text.
#[derive(Clone, Debug)]
pub struct Line(pub String);

impl Line {
    /// Puts kept text after the hash, where it is covered only through its digest.
    pub fn with_kept(mut self, kept: Option<&str>) -> Self {
        if let Some(kept) = kept {
            self.0.pop();
            let _ = write!(self.0, r#","kept":{kept}}}"#);
        }
        self
    }

    /// Reads a line and checks it against its own hash.
    pub fn read(text: &str) -> Result<Record, Problem> {
        #[derive(Deserialize)]
        struct Tail<'a> {
            #[serde(borrow)]
            kept: Option<&'a RawValue>,
        }
        let unreadable = |error: serde_json::Error| Problem::Unreadable(error.to_string());
        let record: Record = serde_json::from_str(text).map_err(unreadable)?;
        let Tail { kept } = serde_json::from_str(text).map_err(unreadable)?;

        let tail =
            Self(format!(r#","hash":"{}"}}"#, record.hash)).with_kept(kept.map(RawValue::get));
        if text.strip_suffix(&tail.0).map(sha256) != Some(record.hash) {
            return Err(Problem::Edited);
        }
        let Some(kept) = &record.kept else { return Ok(record) };
        let payload = record.event.payload().map(|payload| payload.digest);
        let is_vouched = |part: &Option<String>, vouched: Option<Digest>| {
            part.as_deref().is_none_or(|part| Some(kept.digest(part)) == vouched)
        };
        let is_sound = is_vouched(&kept.text, payload) && is_vouched(&kept.aside, record.aside);
        if is_sound { Ok(record) } else { Err(Problem::KeptTextEdited) }
    }
}

//! Digests, and the text that is kept beside the chain under one.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// 32 bytes, written in hex.
#[derive(Clone, Copy, derive_more::Debug, Default, PartialEq, Eq, Hash, JsonSchema)]
#[debug("{self}")]
pub struct Digest(#[schemars(with = "String")] pub [u8; 32]);

impl Digest {
    /// BLAKE3, which is several times quicker than SHA-256 on large payloads.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }

    pub(crate) fn spelt(&self) -> const_hex::Buffer<32> {
        let mut digits = const_hex::Buffer::new();
        digits.format(&self.0);
        digits
    }

    pub(crate) fn is_spelt(&self, hex: &str) -> bool {
        self.spelt().as_str() == hex
    }

    /// The first `length` hex digits.
    pub fn short(&self, length: usize) -> String {
        format!("{self:.length$}")
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spelt().as_str())
    }
}

impl Serialize for Digest {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.spelt().as_str())
    }
}

impl std::str::FromStr for Digest {
    type Err = const_hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // It would pass over a leading `0x`.
        let digits = (text.len() == 64).then_some(text).ok_or(Self::Err::InvalidStringLength)?;
        const_hex::decode_to_array(digits).map(Self)
    }
}

serde_plain::derive_deserialize_from_fromstr!(Digest, "64 hex digits");

/// What the chain holds in place of arguments or a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    /// The size of the whole payload, however much of it is kept.
    pub bytes: usize,
    pub digest: Digest,
}

impl Payload {
    /// For a payload of which nothing is kept. Whoever holds a copy can match it.
    pub fn of(text: &str) -> Self {
        Self { bytes: text.len(), digest: Digest::of(text) }
    }
}

/// Text stored beside a record. Erasing it takes the salt along, so the digest left in the chain
/// still verifies and no longer confirms a guess.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kept {
    #[serde(with = "hex")]
    pub salt: [u8; 16],
    /// The arguments or the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Other words from outside: a failure's cause, an approver's note, or what a client sent along
    /// with the arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aside: Option<String>,
}

impl Kept {
    /// What stands in the chain for one of its parts.
    pub fn digest(&self, part: &str) -> Digest {
        let mut hasher = blake3::Hasher::new();
        Digest(hasher.update(&self.salt).update(part.as_bytes()).finalize().into())
    }

    /// For a payload of `bytes`, of which `text` is kept.
    pub fn payload(&self, bytes: usize) -> Option<Payload> {
        self.text.as_deref().map(|text| Payload { bytes, digest: self.digest(text) })
    }

    pub(crate) fn aside_digest(&self) -> Option<Digest> {
        self.aside.as_deref().map(|aside| self.digest(aside))
    }
}

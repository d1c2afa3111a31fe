//! Ed25519 signatures over the head of a chain.

use std::str::FromStr;

use derive_more::Display;
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Link;
use crate::chain::to_json;

pub struct Signer(SigningKey);

/// What a signature says, besides that the chain passes through a head.
#[derive(Clone, Copy)]
pub enum About {
    Head,
    RecordsFrom(u64),
    /// The head is the last record before that time.
    NoRecords(Period),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Period {
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// Exclusive.
    #[schemars(with = "String")]
    pub until: Timestamp,
}

impl Signer {
    pub fn new(seed: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(seed))
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub fn sign(&self, workspace: &str, about: About, head: Link, at: Timestamp) -> Checkpoint {
        let (first, none) = match about {
            About::Head => (None, None),
            About::RecordsFrom(first) => (Some(first), None),
            About::NoRecords(period) => (None, Some(period)),
        };
        let (workspace, key) = (workspace.into(), self.public_key());
        let unsigned = Checkpoint { workspace, first, none, head, at, key, signature: [0; 64] };
        let signature = self.0.sign(unsigned.statement().as_bytes()).to_bytes();
        Checkpoint { signature, ..unsigned }
    }
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[display("{}", hex::encode(_0))]
pub struct PublicKey(
    #[serde(with = "hex")]
    #[schemars(with = "String")]
    [u8; 32],
);

impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = hex::FromHex::from_hex(text.trim());
        bytes.map(Self).map_err(|_| "a public key is 64 hex digits")
    }
}

/// A signed statement that a workspace's chain once ended at `head`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub workspace: String,
    /// In an export's trailer, its first record. Past the head, where a pruned chain begins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<u64>,
    /// In the trailer of an export with no records, the time that has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub none: Option<Period>,
    pub head: Link,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub key: PublicKey,
    #[serde(with = "hex")]
    #[schemars(with = "String")]
    signature: [u8; 64],
}

impl Checkpoint {
    fn statement(&self) -> String {
        let Self { workspace, first, none, head: Link { seq, hash }, at, .. } = self;
        let subject = match (first, none) {
            (None, None) => "head".into(),
            (Some(first), None) => format!("records from {first}"),
            (None, Some(Period { since, until })) => {
                format!("no records from {since} until {until}")
            }
            // Nothing of the kind is ever signed.
            (Some(_), Some(_)) => String::new(),
        };
        format!("counterfoil {subject}\n{workspace}\n{seq}\n{hash}\n{at}")
    }

    pub fn is_signed_by(&self, key: PublicKey) -> bool {
        let statement = self.statement();
        let signature = Signature::from_bytes(&self.signature);
        self.key == key
            && VerifyingKey::from_bytes(&key.0)
                .is_ok_and(|key| key.verify_strict(statement.as_bytes(), &signature).is_ok())
    }
}

/// The last line of an export.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type")]
pub enum Trailer {
    /// Vouches for records `first` to `head.seq`, or that there are `none`.
    #[serde(rename = "export.signed")]
    Signed(Checkpoint),
    /// The gateway found its own chain damaged and would not sign it.
    #[serde(rename = "export.unsigned")]
    Unsigned { seq: u64, reason: String },
}

impl Trailer {
    pub fn to_line(&self) -> String {
        to_json(self)
    }
}

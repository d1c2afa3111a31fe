//! What the receipts say of another policy, and of what is really used.

use authority::Entry;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    derive_more::Display,
)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    #[display("allowed")]
    Allowed,
    /// For a person's approval.
    #[display("held")]
    Held,
    #[display("denied")]
    Denied,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Replayed {
    pub calls: u64,
    /// The commonest first.
    pub differences: Vec<Difference>,
    /// Of the calls that would have gone otherwise, those of kinds that are too many to list.
    pub unlisted: u64,
    pub unjudged: Vec<Unjudged>,
}

/// Calls of one caller and one tool that would have gone otherwise for one reason.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub caller: String,
    pub tool: String,
    pub was: Fate,
    pub becomes: Fate,
    pub why: String,
    pub calls: u64,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Example {
    /// Of its receipt.
    pub seq: u64,
    /// Their start.
    pub arguments: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Unjudged {
    pub why: String,
    pub calls: u64,
}

/// A line of a replay's answer.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replaying {
    /// How many records have been read so far.
    Read(u64),
    Done(Replayed),
}

impl Replayed {
    pub fn summary(&self) -> String {
        let differing = self.differences.iter().map(|one| one.calls).sum::<u64>() + self.unlisted;
        let unjudged: u64 = self.unjudged.iter().map(|one| one.calls).sum();
        format!(
            "Of {} call{}, {differing} would have gone otherwise, and {unjudged} cannot be judged.",
            self.calls,
            if self.calls == 1 { "" } else { "s" }
        )
    }
}

/// The least role that covers what one caller has done.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LeastRole {
    pub caller: String,
    pub calls: u64,
    /// Its calls of tools that have been renamed, withheld or removed since.
    pub uncovered: u64,
    /// The tools that it has used to read, and to write.
    pub read: Vec<String>,
    pub tools: Vec<String>,
    /// What else its calls have needed.
    pub acl: Vec<Entry>,
    /// What it holds that no call has needed.
    pub unused: Vec<Entry>,
    /// The tools that it may use, and has not.
    pub unused_tools: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Unused {
    /// Each by its name, with when it was last used.
    #[schemars(with = "Vec<(String, Option<String>)>")]
    pub tokens: Vec<(String, Option<Timestamp>)>,
    /// Of each caller that has made calls.
    pub permissions: Vec<(String, Vec<Entry>)>,
    pub tools: Vec<String>,
}

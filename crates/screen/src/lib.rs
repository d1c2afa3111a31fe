//! Masking parts of what a tool returns, and leaving fields out of it.
//!
//! Knows nothing of whom it is for, or of where it came from.

mod detectors;
mod fields;
mod mask;
mod schema;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeMap;

pub use fields::Field;
pub use mask::Mask;
use serde::{Deserialize, Serialize};

/// How many were masked of each kind, and how many fields were `dropped`.
pub type Counts = BTreeMap<String, u64>;

/// Why something cannot be screened.
pub type Unscreenable = &'static str;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Screen {
    pub mask: Vec<Mask>,
    pub drop: Vec<Field>,
    pub keep: Option<Vec<Field>>,
}

impl Screen {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn takes_fields(&self) -> bool {
        !self.drop.is_empty() || self.keep.is_some()
    }

    /// A tool's own, beside that of its connection.
    pub fn beside(mut self, other: &Self) -> Self {
        self.mask.extend(other.mask.iter().cloned());
        self.mask.sort_by_key(Mask::precedence);
        self
    }
}

//! An entry of `mask`.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::detectors;

const PATTERN_BYTES_MAX: usize = 1 << 20;

/// `secrets`, `card`, `iban`, `email`, `phone`, or a pattern between slashes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Mask {
    written: String,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    /// By its place in [`detectors::ALL`].
    BuiltIn(usize),
    Own(Regex),
}

impl TryFrom<String> for Mask {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let names = detectors::ALL.map(|detector| detector.name);
        let kind = match written.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
            Some(pattern) => match RegexBuilder::new(pattern).size_limit(PATTERN_BYTES_MAX).build()
            {
                Ok(regex) if regex.is_match("") => return Err("it matches an empty text".into()),
                Ok(regex) => Kind::Own(regex),
                Err(error) => return Err(format!("this pattern cannot be used: {error}")),
            },
            None => match names.iter().position(|name| name.eq_ignore_ascii_case(&written)) {
                Some(place) => Kind::BuiltIn(place),
                None => {
                    let names = names.join(", ");
                    return Err(format!("write one of {names}, or a pattern such as '/E-[0-9]+/'"));
                }
            },
        };
        Ok(Self { written, kind })
    }
}

impl From<Mask> for String {
    fn from(mask: Mask) -> Self {
        mask.written
    }
}

impl PartialEq for Mask {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl Mask {
    /// As receipts count it, and as it stands in place of what it has found.
    pub(crate) fn name(&self) -> &'static str {
        if let Kind::BuiltIn(place) = self.kind { detectors::ALL[place].name } else { "pattern" }
    }

    pub(crate) fn precedence(&self) -> Option<usize> {
        if let Kind::BuiltIn(place) = self.kind { Some(place) } else { None }
    }

    pub(crate) fn can_be_a_number(&self) -> bool {
        matches!(self.name(), "pattern" | "card" | "secrets" | "phone")
    }

    /// Whether a member of this name holds one, whatever it looks like.
    pub(crate) fn is_named_by(&self, key: &str) -> bool {
        matches!(self.kind, Kind::BuiltIn(place) if (detectors::ALL[place].is_named_by)(key))
    }

    pub(crate) fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let (mut found, mut start) = (Vec::new(), 0);
        for chunk in bytes.utf8_chunks() {
            let places = match &self.kind {
                Kind::BuiltIn(place) => (detectors::ALL[*place].find)(chunk.valid()),
                Kind::Own(regex) => regex.find_iter(chunk.valid()).map(|one| one.range()).collect(),
            };
            found.extend(places.into_iter().map(|place| start + place.start..start + place.end));
            start += chunk.valid().len() + chunk.invalid().len();
        }
        found.retain(|place| !place.is_empty());
        found
    }
}

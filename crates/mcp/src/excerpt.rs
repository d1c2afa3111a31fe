//! Passing a part of a message on without copying it.

use bytestring::ByteString;
use serde_json::value::RawValue;

use crate::Members;

/// Valid JSON, which stays in the message that brought it.
#[derive(Debug)]
pub struct Excerpt(ByteString);

impl Excerpt {
    /// `part` has been parsed from `message`.
    pub(crate) fn of(message: &ByteString, part: &RawValue) -> Self {
        Self(message.slice_ref(part.get()))
    }

    pub fn parse(json: String) -> Option<Self> {
        let whole = ByteString::from(json);
        Some(Self::of(&whole, serde_json::from_str(&whole).ok()?))
    }

    /// `None` unless it is an object.
    pub(crate) fn members(&self) -> Option<Members<'_, str>> {
        Members::of_valid(self.get())
    }

    pub fn get(&self) -> &str {
        &self.0
    }
}

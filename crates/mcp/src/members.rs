//! Taking a JSON object apart and putting one together, one level deep.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// An object's members in order, each value still the text it came as.
#[derive(Debug, Default)]
pub struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

#[derive(Debug, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Members<'a> {
    /// `None` unless `json` is an object.
    pub fn of(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// Of a repeated key the last counts, as in JavaScript and Python.
    pub fn raw(&self, key: &str) -> Option<&'a RawValue> {
        self.0.iter().rfind(|(name, _)| name.0 == key).map(|(_, value)| *value)
    }

    /// As `raw`, but a null counts as absent.
    pub fn present(&self, key: &str) -> Option<&'a RawValue> {
        self.raw(key).filter(|value| value.get() != "null")
    }

    /// `None` if the member is absent or of another type.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    /// As `get`, for a string that is only looked at.
    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get::<Text>(key).map(|text| text.0)
    }

    /// The object with each of these members set to that JSON, or left out.
    pub fn edited(&self, edits: &[(&str, Option<&str>)]) -> String {
        let mut object = self.only(|key| edits.iter().all(|(edited, _)| *edited != key));
        for (key, json) in edits.iter().filter_map(|(key, json)| Some((key, (*json)?))) {
            object.push(key, json);
        }
        object.finish()
    }

    /// Begins an object with the members whose keys pass.
    pub(crate) fn only(&self, is_kept: impl Fn(&str) -> bool) -> ObjectWriter {
        let mut object = ObjectWriter::default();
        for (key, value) in self.iter().filter(|(key, _)| is_kept(key)) {
            object.push(key, value.get());
        }
        object
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(key, value)| (&*key.0, *value))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members<'de>, A::Error> {
                let entries = std::iter::from_fn(|| map.next_entry().transpose());
                entries.collect::<Result<_, _>>().map(Members)
            }
        }
        deserializer.deserialize_map(Collect)
    }
}

/// An object written from values that are JSON text already.
#[derive(Clone, Debug, Default)]
pub struct ObjectWriter(String);

impl ObjectWriter {
    pub fn push(&mut self, key: &str, json: &str) -> &mut Self {
        /// Spares a small object from growing member by member.
        const FIRST_BYTES: usize = 256;
        let wanted = key.len() + json.len() + 5;
        self.0.reserve(if self.is_empty() { wanted + FIRST_BYTES } else { wanted });
        self.0.push(if self.is_empty() { '{' } else { ',' });
        push_member(&mut self.0, key, json);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn finish(mut self) -> String {
        self.0.push_str(if self.is_empty() { "{}" } else { "}" });
        self.0
    }
}

pub(crate) fn push_member(out: &mut String, key: &str, json: &str) {
    if key.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        out.extend(["\"", key, "\":", json]);
    } else {
        out.extend([&quote(key), ":", json]);
    }
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("text is always valid JSON")
}

/// A message as stdio frames it. In valid JSON a raw line break can only be white space.
pub(crate) fn on_one_line(json: String) -> Vec<u8> {
    let mut line = json.into_bytes();
    let mut from = 0;
    while let Some(offset) = memchr::memchr2(b'\n', b'\r', &line[from..]) {
        from += offset;
        line[from] = b' ';
    }
    line.push(b'\n');
    line
}

//! Taking a JSON object apart and putting one together, one level deep.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// An object's members in order, each value still the text it came as.
#[derive(Debug)]
pub struct Members<'a, V: ?Sized = RawValue>(Vec<(Text<'a>, &'a V)>);

impl<V: ?Sized> Default for Members<'_, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// A member's value.
pub trait Json {
    fn json(&self) -> &str;
}

impl Json for RawValue {
    fn json(&self) -> &str {
        self.get()
    }
}

impl Json for str {
    fn json(&self) -> &str {
        self
    }
}

#[derive(Debug, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Members<'a> {
    /// `None` unless `json` is an object.
    pub fn of(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }
}

impl<'a> Members<'a, str> {
    /// As `of`, for what is known to be valid. Passing over a long text is then several times as
    /// fast, as only its end is looked for.
    pub fn within(json: &'a RawValue) -> Option<Self> {
        Self::of_valid(json.get())
    }

    pub(crate) fn of_valid(json: &'a str) -> Option<Self> {
        let (mut rest, mut members) = (json.strip_prefix('{')?, Vec::new());
        let mut piece = || {
            let (piece, after) = rest.split_at(end_of_value(rest.as_bytes())?);
            rest = &after[1..];
            Some(piece.trim_ascii()).filter(|piece| !piece.is_empty())
        };
        while let Some(key) = piece() {
            members.push((serde_json::from_str(key).ok()?, piece()?));
        }
        Some(Self(members))
    }
}

/// Where the mark is that follows the first value in this part of an object, if that is valid.
pub(crate) fn end_of_value(json: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match json.get(at)? {
            b':' | b',' | b'}' if depth == 0 => return Some(at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.checked_sub(1)?,
            b'"' => loop {
                at += 1 + memchr::memchr2(b'"', b'\\', json.get(at + 1..)?)?;
                if json[at] == b'"' {
                    break;
                }
                at += 1;
            },
            _ => {}
        }
        at += 1;
    }
}

impl<'a, V: Json + ?Sized> Members<'a, V> {
    /// Of a repeated key the last counts, as in JavaScript and Python.
    pub fn raw(&self, key: &str) -> Option<&'a V> {
        self.0.iter().rfind(|(name, _)| name.0 == key).map(|(_, value)| *value)
    }

    /// As `raw`, but a null counts as absent.
    pub fn present(&self, key: &str) -> Option<&'a V> {
        self.raw(key).filter(|value| value.json() != "null")
    }

    /// `None` if the member is absent or of another type.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.json()).ok()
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
            object.push(key, value.json());
        }
        object
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &'a V)> {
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
pub struct ObjectWriter {
    text: String,
    /// Where the object begins in it.
    start: usize,
}

impl ObjectWriter {
    /// For one that is part of something larger, into which it then need not be copied.
    pub(crate) fn after(text: String) -> Self {
        Self { start: text.len(), text }
    }

    pub fn push(&mut self, key: &str, json: &str) -> &mut Self {
        /// Spares an object from being copied as it grows by a few small members.
        const SPARE_BYTES: usize = 512;
        let wanted = key.len() + json.len() + 5;
        if self.text.capacity() - self.text.len() < wanted {
            self.text.reserve(wanted + SPARE_BYTES);
        }
        self.text.push(if self.is_empty() { '{' } else { ',' });
        push_member(&mut self.text, key, json);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.text.len() == self.start
    }

    pub fn finish(mut self) -> String {
        self.text.push_str(if self.is_empty() { "{}" } else { "}" });
        self.text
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

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom as _;
    use rand::{RngExt as _, SeedableRng as _};

    use super::*;

    fn text(random: &mut StdRng) -> String {
        let pieces = ["a", "é", ",", ":", "{", "}", "[", "]", " ", r#"\""#, r"\\", r"\u0022"];
        let count = random.random_range(0..6);
        format!("\"{}\"", String::from_iter((0..count).map(|_| *pieces.choose(random).unwrap())))
    }

    fn value(random: &mut StdRng, depth: u32) -> String {
        let (count, gap) =
            (random.random_range(0..4), *["", " ", "\r\n\t"].choose(random).unwrap());
        let json = match random.random_range(0..if depth == 0 { 2 } else { 5 }) {
            0 => text(random),
            1 => ["null", "-1.5e3", "true"].choose(random).unwrap().to_string(),
            2 => format!(
                "[{}]",
                Vec::from_iter((0..count).map(|_| value(random, depth - 1))).join(",")
            ),
            _ => {
                let member = |_| format!("{}{gap}:{}", text(random), value(random, depth - 1));
                format!("{{{gap}{}}}", Vec::from_iter((0..count).map(member)).join(","))
            }
        };
        format!("{gap}{json}{gap}")
    }

    #[test]
    fn both_ways_find_the_same_members() {
        for seed in 0..5000 {
            let json = value(&mut StdRng::seed_from_u64(seed), 3);
            let quick = Members::within(serde_json::from_str(&json).unwrap());
            let [quick, slow] =
                [quick.map(|all| all.edited(&[])), Members::of(&json).map(|all| all.edited(&[]))];
            assert_eq!(quick, slow, "seed {seed}: {json}");
        }
    }
}

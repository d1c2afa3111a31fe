//! Looking for a phrase in a record as people see it, and not as it is stored.

use std::borrow::Cow;
use std::sync::LazyLock;

use receipts::Record;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::pages::Stored;

/// Members that are found only whole, as a few digits are in most hashes.
const IDS: [&str; 11] = [
    "call",
    "parent",
    "job",
    "token",
    "task",
    "awaits",
    "id",
    "ids",
    "digest",
    "definition",
    "hash",
];

pub(crate) struct Phrase {
    text: String,
    /// Its longest run of letters and digits.
    word: String,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// In lower case, and with no more space than compact JSON has.
fn normal(text: &str) -> String {
    static SPACED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*([:,{}\[\]])\s*"));
    SPACED.replace_all(text, "$1").to_lowercase()
}

/// `json` may have been cut off, so its strings are read one by one.
fn unescaped(json: &str) -> Cow<'_, str> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*""#));
    STRING.replace_all(json, |found: &Captures| match serde_json::from_str::<String>(&found[0]) {
        Ok(text) => format!("\"{text}\""),
        Err(_) => found[0].into(),
    })
}

impl Phrase {
    pub fn new(typed: &str) -> Self {
        let text = normal(typed.trim());
        let word = text.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len());
        Self { word: word.unwrap_or_default().into(), text }
    }

    /// Rules most records out before they are parsed.
    pub fn could_be_in(&self, stored: &Stored) -> bool {
        let mut parts = stored.kept.iter().chain([&stored.line]);
        parts.any(|part| part.contains(r"\u") || part.to_lowercase().contains(&self.word))
    }

    pub fn is_in(&self, record: &Record) -> bool {
        let mut kept = record.kept.iter().flat_map(|kept| kept.text.iter().chain(&kept.aside));
        kept.any(|text| self.is_in_text(text) || self.is_in_text(&unescaped(text)))
            || record.hash.to_string() == self.text
            || self.is_in_member("", &json!(record.event))
    }

    fn is_in_text(&self, text: &str) -> bool {
        normal(text).contains(&self.text)
    }

    fn is_in_member(&self, name: &str, value: &Value) -> bool {
        match value {
            Value::Object(all) => all.iter().any(|(name, one)| self.is_in_member(name, one)),
            Value::Array(all) => all.iter().any(|one| self.is_in_member(name, one)),
            Value::String(id) if IDS.contains(&name) => id.eq_ignore_ascii_case(&self.text),
            Value::String(reason) if name == "reason" => {
                self.is_in_text(reason) || self.is_in_text(&reason.replace('_', " "))
            }
            Value::String(text) => self.is_in_text(text),
            _ => false,
        }
    }
}

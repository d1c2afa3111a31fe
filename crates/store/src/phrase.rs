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

/// So much of a phrase tells it from others, and makes a pattern that is sure to compile.
const OUTLINE_CHARS: usize = 256;

pub(crate) struct Phrase {
    text: String,
    /// Its words, in order, within one string of a stored record that is not a member's name.
    outline: Regex,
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
        const BETWEEN_WORDS: &str = r#"(?:\\[bfnrt"]|[^a-z0-9"])+"#;
        const REST_OF_VALUE: &str = r#"(?:[^"\\]|\\.)*"[^:]"#;
        let text = normal(typed.trim());
        let start = String::from_iter(text.chars().take(OUTLINE_CHARS));
        let words = start.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words).join(BETWEEN_WORDS);
        Self { outline: pattern(&(words + REST_OF_VALUE)), text }
    }

    /// Rules most records out before they are parsed.
    pub fn could_be_in(&self, stored: &Stored) -> bool {
        stored.kept.iter().chain([&stored.line]).any(|json| self.could_be_in_json(json))
    }

    fn could_be_in_json(&self, json: &str) -> bool {
        json.contains(r"\u") || self.outline.is_match(&json.to_lowercase())
    }

    pub fn is_in(&self, record: &Record) -> bool {
        let mut kept = record.kept.iter().flat_map(|kept| kept.text.iter().chain(&kept.aside));
        kept.any(|text| self.is_in_kept(text))
            || record.hash.to_string() == self.text
            || self.is_in_member("", &json!(record.event))
    }

    fn is_in_kept(&self, text: &str) -> bool {
        self.is_in_text(text) || self.is_in_text(&unescaped(text))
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

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn words_that_every_record_has_do_not_get_one_parsed() {
        let line = r#"{"type":"tool.called","token":"t","reason":"order 8 is late","via":"7"}"#;
        let could = |phrase: &str| Phrase::new(phrase).could_be_in_json(line);
        assert_eq!(["Order 8", "tool.called", "late", "!"].map(could), [true; 4]);
        assert_eq!(["order 7", "call 7", "token", "late via"].map(could), [false; 4]);
        assert!(!could(&"\u{10400} ".repeat(100_000)));
    }

    #[test]
    fn no_record_that_holds_the_phrase_is_ruled_out() {
        let letters = Vec::from_iter("anbT7 \n\t\"\\/:,{_É語".chars());
        let mut random = StdRng::seed_from_u64(1);
        let mut found = 0;
        for _ in 0..200 {
            let said = String::from_iter((0..12).filter_map(|_| letters.choose(&mut random)));
            let arguments = json!({ "a": said }).to_string();
            let kept = json!({ "text": arguments }).to_string();
            for seen in [&said, &arguments] {
                let (from, length) = (random.random_range(0..8), random.random_range(1..12));
                let typed = String::from_iter(seen.chars().skip(from).take(length));
                let phrase = Phrase::new(&typed);
                if phrase.is_in_kept(&arguments) {
                    assert!(phrase.could_be_in_json(&kept), "{typed:?} in {kept}");
                    found += 1;
                }
            }
        }
        assert!(found > 300, "{found}");
    }
}

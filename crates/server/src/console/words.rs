//! Figures and times as people read them.

use std::borrow::Borrow;

use askama::filters::Safe;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

pub use crate::page::{prose, sentence};

/// Stands for what cannot be worked out.
pub const DASH: &str = "–";

/// Of a variant, as the API spells it.
pub fn name(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

pub fn time_as_text(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// The page's script writes it in the reader's zone.
pub fn time(at: impl Borrow<Timestamp>) -> Safe<String> {
    let at = *at.borrow();
    Safe(format!(r#"<time datetime="{at:.0}">{}</time>"#, time_as_text(at)))
}

/// As one segment of an address, or one value in its query.
pub fn encoded(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

/// Such as "3 tokens".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as u64), if number == 1 { "" } else { "s" })
}

/// `what` followed by a list, unless that is empty.
pub fn naming<T: Borrow<str>>(what: &str, names: impl IntoIterator<Item = T>) -> Option<String> {
    const NAMED_MAX: usize = 20;
    let names = Vec::from_iter(names);
    let (named, others) = names.split_at(names.len().min(NAMED_MAX));
    let more = (!others.is_empty()).then(|| format!(" and {} more", others.len()));
    (!named.is_empty()).then(|| format!("{what} {}{}", named.join(", "), more.unwrap_or_default()))
}

pub fn count(count: impl Borrow<u64>) -> String {
    grouped(&count.borrow().to_string())
}

pub fn grouped(digits: &str) -> String {
    Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy)).join(",")
}

pub fn duration(micros: &Option<u64>) -> String {
    match micros.map(|micros| micros as f64 / 1000.0) {
        None => DASH.into(),
        Some(millis @ ..100.0) => format!("{millis:.1} ms"),
        Some(millis @ ..1000.0) => format!("{millis:.0} ms"),
        Some(millis) => format!("{:.2} s", millis / 1000.0),
    }
}

/// JSON with line breaks. Numbers keep their digits, and what is not JSON stays as it is.
pub fn indented(json: &str) -> String {
    // As a `Value`, whose depth is bounded: indentation grows with the square of that.
    match serde_json::from_str::<serde_json::Value>(json) {
        Ok(_) => jsonxf::pretty_print(json).unwrap_or_else(|_| json.into()),
        Err(_) => json.into(),
    }
}

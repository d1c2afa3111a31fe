//! Figures and times as people read them.

use std::borrow::Borrow;

use jiff::Timestamp;

pub use crate::page::{prose, sentence};

/// Stands for what cannot be worked out.
pub const DASH: &str = "–";

/// Of a variant, as the API spells it.
pub fn name(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

pub fn time(at: impl Borrow<Timestamp>) -> String {
    at.borrow().strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn time_or(at: &Option<Timestamp>, otherwise: &str) -> String {
    at.map_or(otherwise.into(), time)
}

pub fn count(count: impl Borrow<u64>) -> String {
    let digits = count.borrow().to_string();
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
    match serde_json::from_str::<serde::de::IgnoredAny>(json) {
        Ok(_) => jsonxf::pretty_print(json).unwrap_or_else(|_| json.into()),
        Err(_) => json.into(),
    }
}

//! Showing a person what a server wrote.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Spells out the characters that a terminal would obey, or that a reader would not see.
pub fn visible(text: &str) -> Cow<'_, str> {
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Other}\p{Default_Ignorable_Code_Point}--[\n\t]]")
            .expect("the pattern is valid")
    });
    HIDDEN.replace_all(text, |found: &Captures| found[0].escape_unicode().to_string())
}

//! Showing a person what a server wrote.

use std::borrow::Cow;

use regex::{Captures, regex};

/// Spells out the characters that a terminal would obey, or that a reader would not see.
pub fn visible(text: &str) -> Cow<'_, str> {
    let hidden = regex!(r"[\p{Other}\p{Default_Ignorable_Code_Point}--[\n\t]]");
    hidden.replace_all(text, |found: &Captures| found[0].escape_unicode().to_string())
}

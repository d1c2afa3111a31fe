//! Showing a person what a server wrote.

use std::borrow::Cow;

use regex::{Captures, regex};

/// Spells out the characters that a terminal would obey, or that a reader would not see.
pub fn visible(text: &str) -> Cow<'_, str> {
    invisible().replace_all(text, |found: &Captures| found[0].escape_unicode().to_string())
}

/// Matches a character that shows as nothing, or that steers a terminal.
pub fn invisible() -> &'static regex::Regex {
    regex!(r"[\p{Other}\p{Default_Ignorable_Code_Point}--[\n\t]]")
}

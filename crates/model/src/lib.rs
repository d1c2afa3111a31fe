//! The nouns: documents, tool paths, permissions, limits, signals and secrets.
//!
//! Does no I/O, and knows no caller. What it takes from the crates that do is their data types.

pub mod limits;
mod permissions;
pub mod resources;
pub mod secrets;
pub mod signals;
mod tool_path;

pub use limits::Limits;
pub use permissions::{ANY, Permission, check_entry};
pub use signals::Signal;
pub use tool_path::ToolPath;

/// "there is no `kind` `name`", with the closest of `known` as a suggestion.
pub fn no_such<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let hint = filtrera::did_you_mean(name, known).map(|hint| format!("; {hint}"));
    format!("there is no {kind} `{name:.128}`{}", hint.unwrap_or_default())
}

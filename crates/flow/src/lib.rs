//! What tools are, as far as the flow of data goes: what they bring in, and where a call of one
//! sends.
//!
//! Knows nothing of tokens, approvals or the clock.

mod destination;
mod known;
mod labels;
mod links;
mod route;
mod settings;
#[cfg(test)]
mod tests;

pub use destination::Destination;
pub use known::Known;
pub use labels::{EVERY_TOOL, Exit, Labelling, Labels, Nature, Sheet};
pub use route::{Outlet, REPOSITORY, Route};
pub use settings::{Guard, Settings};

//! All that depends on the operating system: files' modes and stamps, signals, and processes.
//!
//! It is written for Linux and macOS, and knows nothing of gateways.

mod files;
pub mod process;
pub mod signals;

pub use files::{Stamp, Unnamed, write_private};

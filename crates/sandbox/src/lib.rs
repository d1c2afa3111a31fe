//! Running a command confined, in a home of its own.
//!
//! The [`Machine`] works out what a [`Command`] may touch, and starts this binary again as its
//! *keeper*, which confines it, watches it and ends it with all that it has started.
//!
//! Knows nothing of MCP, callers or the store.

mod advice;
mod carried;
mod command;
mod disk;
mod furnishing;
mod grants;
mod home;
mod homes;
mod keeper;
mod known;
mod launch;
mod machine;
mod naming;
mod network;
mod packages;
mod paths;
mod plan;
mod probe;
mod process;
mod tenant;
mod toolchain;

use std::process::ExitCode;

pub use advice::{HOW_TO_GRANT, Want, Withheld, speaks_of_a_refusal};
pub use command::{Allowance, Command, Sandbox};
pub use grants::{Grants, Surroundings};
pub use home::Home;
pub use homes::Homes;
pub use launch::Launch;
pub use machine::{Machine, STAYS_OPEN};
pub use naming::paths_in;
pub use network::{Network, Peer};
pub use paths::{expand, real};
pub use plan::{Bounds, Report};
pub use process::{Listener, Pipes, Process};

/// Does this process's whole work if it was started as a keeper or a probe. It must be called
/// before any thread is started.
pub fn take_over() -> Option<ExitCode> {
    match std::env::args_os().nth(1)?.to_str()? {
        keeper::ROLE => Some(keeper::main()),
        probe::ROLE => Some(probe::main()),
        _ => None,
    }
}

//! The commands that act on a running gateway, and how they find it.
//!
//! Knows only the gateway's API, like any other client.

#[macro_use]
pub mod output;
pub mod commands;
mod folder;
mod inputs;
mod place;
pub mod remote;
mod saved_login;
pub mod yaml;

pub use folder::{Folder, FolderLock, Operator, write_private};
pub use inputs::Inputs;
pub use place::{DEFAULT_DATA, FILE_NAME, Place};
pub use saved_login::SavedLogin;

/// The command has already said what there is to say, and exits with 1.
#[derive(Debug, thiserror::Error)]
#[error("failed")]
pub struct Reported;

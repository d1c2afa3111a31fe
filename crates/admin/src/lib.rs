//! The administrative operations: one handler for each that `api` declares.
//!
//! Serves no HTTP. A face turns what it is sent into an operation, and has [`Requester::execute`]
//! carry that out, so it has no rules of its own.

mod activity;
mod apply;
mod approvals;
mod change;
mod clients;
mod connect;
mod data;
mod development;
mod editing;
mod execute;
mod explain;
mod flow;
mod history;
mod in_force;
mod jobs;
mod lending;
mod people;
pub mod portal;
mod renames;
mod replay;
mod review;
mod status;
mod survey;
mod suspensions;
mod tokens;
mod usage;
mod workspaces;

use std::sync::Arc;

pub use apply::{FileReader, When};
pub use connect::{CredentialHolder, LinkForm, Next};
pub use execute::{Answered, Cleared, Handle, Requester};
use identity::People;
use runtime::Gateway;
pub use tokens::may_sign_out;
pub use workspaces::require_deletable;

/// What a node is administered through.
pub struct Administration {
    pub gateway: Arc<Gateway>,
    pub people: Arc<People>,
    pub read_file: FileReader,
}

impl Administration {
    fn site(&self) -> &upstreams::Site {
        &self.gateway.node.site
    }
}

//! The nouns that all other crates share.
//!
//! Does no I/O, and knows no protocol.

mod approvals;
mod error;
pub mod flow;
pub mod hindsight;
mod history;
mod ids;
pub mod limits;
mod members;
mod nodes;
mod permissions;
mod resource;
pub mod secrets;
pub mod signals;
mod tokens;
mod tool_path;
mod via;

pub use approvals::{ApprovalState, Case, Demand, HeldCall, Lapse};
pub use error::{Error, no_such};
pub use history::{BATCH, Charge, JobState, ReceiptFilter, Soundness, Stretch, Tally, Usage};
pub use ids::{
    ApprovalId, DEFAULT_ORGANIZATION, DEFAULT_WORKSPACE, JobId, PrincipalId, ResourceId, TokenId,
    WorkspaceId, new_id,
};
pub use limits::Limits;
pub use members::{
    HolderNews, Holders, KeptAccount, Member, OPERATOR, OWNER_ROLE, Rank, SharedMap, USER_ROLE,
    system,
};
pub use nodes::{EdgeDescription, FieldDescription, NodeDescription};
pub use permissions::{ANY, Permission, check_entry};
pub use resource::{Kind, Resource, Validity};
pub use signals::Signal;
pub use tokens::{
    ACCESS_PREFIX, Maker, Purpose, Token, browser_digest, digest_at, random_secret, secret_in,
    workspace_of,
};
pub use tool_path::ToolPath;
pub use via::{McpEndpoint, Namespace, Via};

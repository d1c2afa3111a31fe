//! Live servers and APIs: their processes, sessions and credentials.
//!
//! Knows nothing of callers' authority or of receipts. What it learns, it tells a [`Registrar`].

mod failure;
mod grants;
mod instance;
mod instances;
mod launching;
mod listing;
mod mcp_server;
mod mishaps;
mod offerings;
mod rest_api;
mod roster;

mod site;
mod supervisor;
mod trial;
mod upstream;

pub use failure::{Failure, Remedy};
pub use instance::{InUse, Instance};
pub use launching::SHARED;
pub use listing::Listing;
pub use offerings::Claimed;
pub use rest_api::Provider;
pub use roster::Roster;
pub use site::Site;
pub use supervisor::Registrar;
pub use trial::Trial;
pub use upstream::Upstream;

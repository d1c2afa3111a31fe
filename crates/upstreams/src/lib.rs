//! Live servers and APIs: their processes, sessions and credentials.
//!
//! Knows nothing of callers' authority or of receipts. What it learns, it tells a [`Registrar`].

mod failure;
mod grants;
mod mcp_server;
mod offerings;
mod rest_api;
mod seats;
mod site;
mod supervisor;
mod upstream;

pub use failure::{Failure, Remedy};
pub use offerings::Claimed;
pub use rest_api::Provider;
pub use seats::{Seat, Seats};
pub use site::Site;
pub use supervisor::Registrar;
pub use upstream::Upstream;

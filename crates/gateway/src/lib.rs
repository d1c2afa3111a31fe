//! What the gateway does: the catalog, the decision, dispatch and administration.
//!
//! Serves no HTTP and reads no configuration file. Every operation checks its caller's authority
//! here, so a face on top of it has no rules of its own.

mod access;
pub mod admin;
mod amendment;
pub mod approvals;
mod catalog;
pub mod connect;
mod decision;
mod dispatch;
mod error;
mod finder;
mod gateway;
mod housekeeping;
mod http_ingress;
pub mod jobs;
mod metrics;
mod offerings;
pub mod people;
mod policy;
pub mod portal;
mod session;
mod sources;
mod tickets;
mod webhook;
mod workbench;
mod workspace;

pub use access::{is_person, random_secret};
pub use catalog::Route;
pub use dispatch::{Call, CallError, Failure, Reply};
pub use error::Error;
pub use finder::Finder;
pub use gateway::{Gateway, Settings, console_path};
pub use housekeeping::Retention;
pub use http_ingress::{HttpRefusal, HttpRequest};
pub use model::secrets::{holds_secret, looks_secret};
pub use model::signals::Severity;
pub use model::{Limits, Permission, Signal, check_entry, resources};
pub use offerings::{Notice, Watch, is_own_resource};
pub use receipts::DenialReason;
pub use session::{Claim, Session};
pub use store::DEFAULT_WORKSPACE;
pub use webhook::Webhook;
pub use workbench::{Need, Report, Workbench};

//! The one HTTP client. An [`Endpoint`] is tied to one origin, and its credential goes nowhere
//! else.
//!
//! Knows nothing of MCP or of who is calling. Its errors never hold a URL's path or query, since
//! providers put keys there.

mod body;
mod coding;
mod credential;
mod endpoint;
mod guard;
mod pool;
mod postgres;
mod route;
mod trust;

pub use body::{Body, wait_for_room};
use bytesize::ByteSize;
pub use credential::{Credential, Tokens};
pub use endpoint::{Endpoint, Request, Response, Safeguards};
pub use guard::Guard;
pub use ipnet::IpNet;
pub use postgres::{
    postgres_beside, postgres_fault, postgres_host, postgres_servers, verified_postgres,
};
pub use trust::{Certificates, certificates_in};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Nothing was sent.
    #[error("{0}")]
    Unsent(String),
    /// The request may have arrived.
    #[error("the connection broke: {0}")]
    Broken(String),
    /// The request arrived, and its answer points to where we do not follow.
    #[error("{0}")]
    Redirected(String),
    #[error("the response is larger than {0} (limits.response)")]
    TooLarge(ByteSize),
}

/// The innermost cause is the one that says something, such as "Connection refused".
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}

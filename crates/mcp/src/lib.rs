//! The Model Context Protocol: what each revision puts on the wire, and a client for upstreams.
//!
//! Knows nothing of permissions, receipts or storage. Arguments and results stay the JSON text
//! they came as, so that long numbers and unknown fields survive.

pub mod answers;
mod arguments;
pub mod client;
mod excerpt;
pub mod headers;
pub mod incoming;
pub mod jsonrpc;
pub mod line;
mod members;
pub mod older;
mod post;
mod result;
mod revision;
mod text;
pub mod tool;

pub use arguments::{Arguments, parsed_bytes, values_in};
pub use excerpt::Excerpt;
pub use members::{Members, ObjectWriter, quote};
pub use post::Post;
pub use result::ToolResult;
pub use revision::{Era, LEGACY_VERSIONS, MODERN_VERSION, Meta};
pub use text::{invisible, visible};

/// How the gateway introduces itself, as a server and as a client.
pub const IDENTITY: &str =
    concat!(r#"{"name":"counterfoil","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);

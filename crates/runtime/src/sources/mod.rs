//! Sending a call to what stands behind its tool. Each kind of source has a module here.

mod built_in;
mod component;
mod mcp_tool;
mod rest;
mod threads;

pub use component::ComponentHost;
pub use threads::Threads;

use std::sync::Arc;

use catalog::sources::{BuiltIn, ComponentTool, McpTool, RestTool, Source};
use documents::UpstreamSpec;
use mcp::client::Client;
use upstreams::{Failure, Provider, Upstream};

use crate::Reply;
use crate::dispatch::Permit;

/// A source that can take a call now. It gives up its handle only for a [`Permit`].
pub struct Ready<'a>(Handle<'a>);

enum Handle<'a> {
    Mcp(&'a McpTool, &'a Upstream, Arc<Client>),
    Rest(&'a RestTool, &'a Upstream, Arc<Provider>),
    Component(&'a ComponentTool),
    BuiltIn(&'a BuiltIn),
}

impl<'a> Ready<'a> {
    /// `own` gives the upstream that this caller uses for the one described.
    pub async fn of(
        source: &'a Source,
        own: impl FnOnce(&'a UpstreamSpec) -> Result<&'a Arc<Upstream>, Failure>,
    ) -> Result<Self, Failure> {
        Ok(Self(match source {
            Source::Mcp(tool) => {
                let upstream = own(&tool.upstream)?;
                Handle::Mcp(tool, upstream, upstream.client().await?)
            }
            Source::Rest(tool) => {
                let upstream = own(&tool.upstream)?;
                Handle::Rest(tool, upstream, upstream.provider().await?)
            }
            Source::Component(tool) => Handle::Component(tool),
            Source::BuiltIn(tool) => Handle::BuiltIn(tool),
        }))
    }

    pub fn upstream(&self) -> Option<&'a Upstream> {
        match self.0 {
            Handle::Mcp(_, upstream, _) | Handle::Rest(_, upstream, _) => Some(upstream),
            Handle::Component(_) | Handle::BuiltIn(_) => None,
        }
    }

    /// Dropping the future cancels the call. What it gives has yet to pass the screen.
    pub async fn send(self, permit: Permit<'_>) -> Result<Reply, Failure> {
        match self.0 {
            Handle::Mcp(tool, upstream, client) => {
                mcp_tool::send(tool, upstream, &client, permit).await
            }
            Handle::Rest(tool, _, provider) => Box::pin(rest::send(tool, &provider, permit)).await,
            Handle::Component(tool) => component::run(tool, permit).await,
            Handle::BuiltIn(tool) => Box::pin(built_in::run(tool, permit)).await,
        }
    }
}

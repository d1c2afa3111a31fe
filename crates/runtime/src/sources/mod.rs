//! Sending a call to what stands behind its tool. Each kind of source has a module here.

mod built_in;
mod component;
mod mcp_tool;
mod rest;

use std::sync::Arc;

use catalog::Tool;
use catalog::sources::{BuiltIn, ComponentTool, RestTool, Source};
use mcp::Arguments;
use upstreams::{Failure, Provider, Upstream};

use crate::Reply;
use crate::dispatch::Permit;
use crate::registrar::Outlook;

/// A source that can take a call now. It gives up its handle only for a [`Permit`].
pub struct Ready<'a>(Handle<'a>);

enum Handle<'a> {
    Mcp(mcp_tool::Server<'a>),
    Rest(&'a RestTool, &'a Upstream, Arc<Provider>),
    Component(&'a ComponentTool),
    BuiltIn(&'a BuiltIn),
}

impl<'a> Ready<'a> {
    pub async fn of(
        tool: &'a Tool,
        arguments: &Arguments<'_>,
        outlook: Outlook<'a>,
    ) -> Result<Self, Failure> {
        Ok(Self(match &tool.source {
            Source::Mcp(source) => {
                let server = mcp_tool::Server::of(source, outlook).await?;
                server.require_as_reviewed(tool, arguments, outlook.snapshot)?;
                Handle::Mcp(server)
            }
            Source::Rest(tool) => {
                let upstream = outlook.upstream(&tool.upstream)?;
                Handle::Rest(tool, upstream, upstream.provider().await?)
            }
            Source::Component(tool) => Handle::Component(tool),
            Source::BuiltIn(tool) => Handle::BuiltIn(tool),
        }))
    }

    pub fn upstream(&self) -> Option<&'a Upstream> {
        match self.0 {
            Handle::Mcp(mcp_tool::Server { upstream, .. }) | Handle::Rest(_, upstream, _) => {
                Some(upstream)
            }
            Handle::Component(_) | Handle::BuiltIn(_) => None,
        }
    }

    /// Dropping the future cancels the call. What it gives has yet to pass the screen.
    pub async fn send(self, permit: Permit<'_>) -> Result<Reply, Failure> {
        match self.0 {
            Handle::Mcp(server) => server.send(permit).await,
            Handle::Rest(tool, _, provider) => Box::pin(rest::send(tool, &provider, permit)).await,
            Handle::Component(tool) => component::run(tool, permit).await,
            Handle::BuiltIn(tool) => Box::pin(built_in::run(tool, permit)).await,
        }
    }
}

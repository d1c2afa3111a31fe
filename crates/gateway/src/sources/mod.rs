//! What stands behind a tool. A new kind of source is a variant here.

mod built_in;
mod component;
mod grants;
mod mcp_tool;
mod rest;
mod supervisor;
mod threads;
mod upstream;

use std::sync::Arc;

use http::HeaderMap;
use mcp::Arguments;
use mcp::client::Client;
use mcp::jsonrpc::RpcError;

pub use built_in::{Action, BuiltIn};
pub use component::{ComponentTool, Host};
pub use mcp_tool::{CALL, McpTool};
pub use rest::RestTool;
pub use threads::Threads;
pub use upstream::{Health, Upstream};

use crate::dispatch::Permit;
use crate::gateway::Node;
use crate::{Failure, Reply, Route};

pub enum Source {
    Mcp(McpTool),
    Rest(Box<RestTool>),
    Component(ComponentTool),
    BuiltIn(BuiltIn),
}

/// Why a source will not take these arguments.
#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error("{0}")]
    Invalid(String),
    /// They are well formed, and its connection's policy forbids them.
    #[error("{0}")]
    Forbidden(String),
}

impl From<String> for Objection {
    fn from(fault: String) -> Self {
        Self::Invalid(fault)
    }
}

/// A source that can take a call now. It gives up its handle only for a [`Permit`].
pub struct Ready<'a>(Handle<'a>);

enum Handle<'a> {
    Mcp(&'a McpTool, &'a Upstream, Arc<Client>),
    Rest(&'a RestTool, Arc<rest::Provider>),
    Component(&'a ComponentTool),
    BuiltIn(&'a BuiltIn),
}

impl Source {
    pub fn upstream(&self) -> Option<&Upstream> {
        match self {
            Self::Mcp(tool) => Some(&tool.upstream),
            Self::Rest(tool) => Some(&tool.upstream),
            Self::Component(_) | Self::BuiltIn(_) => None,
        }
    }

    /// Why calls cannot be made at the moment.
    pub fn outage(&self) -> Option<Arc<str>> {
        self.upstream()?.outage()
    }

    pub fn check(&self, arguments: &Arguments, route: Route, node: &Node) -> Result<(), Objection> {
        match self {
            Self::Mcp(tool) => tool.check(arguments)?,
            Self::Rest(tool) => tool.check(arguments, route)?,
            Self::BuiltIn(tool) => tool.contract.check(arguments)?,
            Self::Component(tool) => {
                tool.program.check_arguments(arguments.text, node.limits.of_a_run())?
            }
        }
        Ok(())
    }

    pub fn check_headers(
        &self,
        arguments: &Arguments,
        headers: &HeaderMap,
    ) -> Result<(), RpcError> {
        match self {
            Self::Mcp(tool) => tool.contract.mirrored.check(&arguments.tree, headers),
            Self::Rest(_) | Self::Component(_) | Self::BuiltIn(_) => Ok(()),
        }
    }

    /// `own` gives the upstream that this caller uses in place of the connection's.
    pub async fn ready<'a>(
        &'a self,
        own: impl FnOnce(&'a Arc<Upstream>) -> Result<&'a Arc<Upstream>, Failure>,
    ) -> Result<Ready<'a>, Failure> {
        Ok(Ready(match self {
            Self::Mcp(tool) => {
                let upstream = own(&tool.upstream)?;
                Handle::Mcp(tool, upstream, upstream.client().await?)
            }
            Self::Rest(tool) => Handle::Rest(tool, own(&tool.upstream)?.provider().await?),
            Self::Component(tool) => Handle::Component(tool),
            Self::BuiltIn(tool) => Handle::BuiltIn(tool),
        }))
    }
}

impl Ready<'_> {
    /// Dropping the future cancels the call.
    pub async fn send(self, permit: Permit<'_>) -> Result<Reply, Failure> {
        match self.0 {
            Handle::Mcp(tool, upstream, client) => tool.send(upstream, &client, permit).await,
            Handle::Rest(tool, provider) => Box::pin(tool.send(&provider, permit)).await,
            Handle::Component(tool) => tool.run(permit).await,
            Handle::BuiltIn(tool) => Box::pin(tool.run(permit)).await,
        }
    }
}

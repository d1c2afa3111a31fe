//! What stands behind a tool, as a description, and which arguments it takes.

mod built_in;
mod mcp_tool;
mod rest;

use std::sync::Arc;

pub use built_in::{BuiltIn, BuiltInAction, CALL_READ, CALL_WRITE, GRAPH_QUERY, SQL, SQL_TABLES};
use documents::{Execution, UpstreamSpec};
use filtrera::Program;
use http::HeaderMap;
use mcp::Arguments;
use mcp::jsonrpc::RpcError;
use mcp::tool::{Effort, Misfit};
pub use mcp_tool::{CALL, McpTool};
use model::{Limits, Via};
pub use rest::RestTool;

pub enum Source {
    Mcp(McpTool),
    Rest(Box<RestTool>),
    Component(ComponentTool),
    BuiltIn(BuiltIn),
}

pub struct ComponentTool {
    pub program: Arc<Program>,
    pub execution: Execution,
}

/// Why a source will not take these arguments.
#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error("{0}")]
    Invalid(String),
    /// They are well formed, and its connection's policy forbids them.
    #[error("{0}")]
    Forbidden(String),
    #[error("checking them against the tool's schema is too much work; send less")]
    Unchecked,
}

impl From<Misfit> for Objection {
    fn from(misfit: Misfit) -> Self {
        if let Misfit::Because(why) = misfit { Self::Invalid(why) } else { Self::Unchecked }
    }
}

impl From<String> for Objection {
    fn from(fault: String) -> Self {
        Self::Invalid(fault)
    }
}

impl Source {
    pub fn upstream(&self) -> Option<&UpstreamSpec> {
        match self {
            Self::Mcp(tool) => Some(&tool.upstream),
            Self::Rest(tool) => Some(&tool.upstream),
            Self::Component(_) | Self::BuiltIn(_) => None,
        }
    }

    pub fn check(
        &self,
        arguments: &Arguments,
        via: Via,
        limits: &Limits,
        effort: Effort,
    ) -> Result<(), Objection> {
        match self {
            Self::Mcp(tool) => tool.check(arguments, effort)?,
            Self::Rest(tool) => tool.check(arguments, via, effort)?,
            Self::BuiltIn(tool) => tool.contract.check(arguments, effort)?,
            Self::Component(tool) => {
                tool.program.check_arguments(arguments.text, limits.of_a_run())?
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
}

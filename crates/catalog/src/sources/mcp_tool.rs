//! A tool of an MCP server, or one of its other methods.

use std::sync::Arc;

use documents::UpstreamSpec;
use mcp::tool::{Contract, Definition, Effort};
use mcp::{Arguments, Members};

use super::Objection;

pub const CALL: &str = "tools/call";

pub struct McpTool {
    pub upstream: Arc<UpstreamSpec>,
    pub method: &'static str,
    /// As the server knows it.
    pub name: String,
    pub contract: Contract,
    /// Parameters that the server has added since the review.
    pub unreviewed: Vec<String>,
}

impl McpTool {
    pub(crate) fn new(
        upstream: &Arc<UpstreamSpec>,
        method: &'static str,
        definition: &Definition,
        unreviewed: Vec<String>,
    ) -> Result<Self, String> {
        let (name, contract) = (definition.name().into(), Contract::of_server(definition)?);
        Ok(Self { upstream: upstream.clone(), method, name, contract, unreviewed })
    }

    pub(super) fn check(&self, arguments: &Arguments, effort: Effort) -> Result<(), Objection> {
        match self.unreviewed.iter().find(|name| arguments.tree.get(name).is_some()) {
            Some(name) => Err(format!("`{name}` is not a parameter of this tool").into()),
            None => Ok(self.contract.check(arguments, effort)?),
        }
    }

    /// For any method but a tool's call, the arguments are the request's parameters.
    pub fn own_params<'a>(
        &self,
        arguments: &Arguments<'a>,
    ) -> Option<Vec<(&'static str, &'a str)>> {
        let members = (self.method != CALL).then(|| Members::of(arguments.text))??;
        let known = ["uri", "name", "arguments", "ref", "argument", "context"].into_iter();
        Some(known.filter_map(|key| Some((key, members.raw(key)?.get()))).collect())
    }
}

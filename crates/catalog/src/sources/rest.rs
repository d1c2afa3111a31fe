//! A REST operation as a tool.

use std::sync::{Arc, OnceLock};

use connectors::github::{self, Passage, Repository};
use connectors::{Operation, Outgoing, resource};
use documents::UpstreamSpec;
use mcp::Arguments;
use mcp::tool::{Contract, Definition, Effort};
use model::Via;
use outbound::Credential;
use serde_json::Value;

use super::Objection;
use crate::Connection;

pub struct RestTool {
    pub upstream: Arc<UpstreamSpec>,
    pub operation: Operation,
    pub contract: Contract,
    pub repositories: Option<Arc<[Repository]>>,
    /// Shaped like a member's own credential, which an argument must not stand in for either.
    pub personal: Option<Credential>,
}

impl RestTool {
    /// Sets `schema` if a call can hold more than the tool is listed with.
    pub(crate) fn new(
        connection: &Connection,
        pinned: &Definition,
        schema: &OnceLock<Value>,
    ) -> Result<Self, String> {
        let operation = Operation::of(pinned)?;
        let whole = (operation == Operation::Resource).then(|| resource::with_headers(pinned));
        if let Some(whole) = &whole {
            schema.get_or_init(|| whole.json()["inputSchema"].clone());
        }
        Ok(Self {
            upstream: connection.upstream.clone(),
            operation,
            contract: Contract::of(whole.as_ref().unwrap_or(pinned))?,
            repositories: connection.spec.repositories.as_deref().map(Arc::from),
            personal: connection.spec.personal.as_ref().map(|auth| auth.key(String::new())),
        })
    }

    pub(super) fn check(
        &self,
        arguments: &Arguments,
        via: Via,
        effort: Effort,
    ) -> Result<(), Objection> {
        let is_unlisted = self.operation == Operation::Resource && via != Via::ConnectCall;
        if is_unlisted && arguments.tree.get(resource::HEADERS).is_some() {
            return Err(format!("`{}` is not a parameter of this tool", resource::HEADERS).into());
        }
        self.contract.check(arguments, effort)?;
        self.plan(arguments).map(drop)
    }

    /// The request, if the connection's policy lets it go out.
    pub fn plan(&self, arguments: &Arguments) -> Result<(Outgoing, Passage), Objection> {
        let request = self.operation.request(arguments)?;
        request.check_against(self.upstream.destination.backend.credentials())?;
        request.check_against(self.personal.as_slice())?;
        let safe_paths = self.upstream.manifest.iter().flat_map(|manifest| &manifest.safe_paths);
        if self.operation == Operation::Resource
            && safe_paths.clone().next().is_some()
            && !safe_paths.into_iter().any(|safe| *safe == request.path)
        {
            let why =
                "this provider acts on GET, so only the paths in the tool's description are read";
            return Err(Objection::Forbidden(why.into()));
        }
        let passage = self.repositories.as_ref().map(|selected| github::admit(selected, &request));
        Ok((request, passage.unwrap_or(Ok(Passage::Whole)).map_err(Objection::Forbidden)?))
    }
}

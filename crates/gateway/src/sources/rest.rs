//! A REST operation as a tool.

use std::sync::Arc;

use connectors::github::{self, Passage, Repository};
use connectors::{Api, Operation, Outgoing, openapi, resource};
use mcp::Arguments;
use mcp::tool::Contract;
use model::resources::Backend;
use outbound::Credential;
use receipts::FailureReason;
use tokio::time::{sleep, timeout};
use url::Url;

use super::supervisor::{RELIST_GAP, Supervisor};
use super::upstream::{Channel, State};
use super::{Objection, Upstream};
use crate::dispatch::{Permit, Remedy};
use crate::gateway::Node;
use crate::workspace::off_thread;
use crate::{Failure, Reply, Route};

/// A document is large, and seldom changes. A review fetches it at once.
const REFETCH_EVERY: std::time::Duration = std::time::Duration::from_mins(60);
const RETRY_AFTER: std::time::Duration = std::time::Duration::from_secs(10);

pub struct RestTool {
    pub upstream: Arc<Upstream>,
    pub operation: Operation,
    pub contract: Contract,
    pub repositories: Option<Arc<[Repository]>>,
    /// Shaped like a member's own credential, which an argument must not stand in for either.
    pub personal: Option<Credential>,
}

pub struct Provider {
    api: Api,
    supervisor: Supervisor,
}

impl RestTool {
    pub(super) fn check(&self, arguments: &Arguments, route: Route) -> Result<(), Objection> {
        let is_unlisted = self.operation == Operation::Resource && route != Route::Call;
        if is_unlisted && arguments.tree.get(resource::HEADERS).is_some() {
            return Err(format!("`{}` is not a parameter of this tool", resource::HEADERS).into());
        }
        self.contract.check(arguments)?;
        self.plan(arguments).map(drop)
    }

    /// The request, if the connection's policy lets it go out.
    fn plan(&self, arguments: &Arguments) -> Result<(Outgoing, Passage), Objection> {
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

    pub(super) async fn send(
        &self,
        provider: &Provider,
        permit: Permit<'_>,
    ) -> Result<Reply, Failure> {
        let (mut request, passage) = self.plan(permit.arguments()).map_err(|objection| {
            Failure::new(FailureReason::NotDispatched, objection.to_string())
        })?;
        request
            .headers
            .extend(permit.traceparent().map(|id| (mcp::headers::TRACE, mcp::headers::encode(id))));
        let mut answer = provider.ask(provider.api.send(request)).await?;
        if provider.api.rejects_credential(&answer) {
            provider.supervisor.upstream.note_rebuff(&permit.tool().name);
        }
        if let (Passage::Filtered, Some(selected)) = (passage, &self.repositories) {
            github::filter(selected, &mut answer);
        }
        let result = provider.supervisor.upstream.masked(answer.into_result())?;
        Ok(Reply::Upstream { result, wraps_output: false })
    }
}

impl Provider {
    pub async fn repositories(&self) -> Result<(Vec<Repository>, bool), Failure> {
        self.ask(github::discover(&self.api)).await
    }

    async fn ask<T>(
        &self,
        asking: impl Future<Output = Result<T, connectors::Error>>,
    ) -> Result<T, Failure> {
        use connectors::Error::{Ambiguous, Dead, Provider, Transport};
        let upstream = &self.supervisor.upstream;
        let error = match asking.await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        let (reason, remedy) = match &error {
            Dead => {
                Box::pin(self.supervisor.condemn()).await;
                (FailureReason::Rejected, None)
            }
            Ambiguous(_) => (FailureReason::NotDispatched, Some(Remedy::BeSpecific)),
            Provider(_) | Transport(outbound::Error::Unsent(_)) => {
                (FailureReason::NotDispatched, None)
            }
            Transport(outbound::Error::Broken(_)) => (FailureReason::Disconnected, None),
            Transport(outbound::Error::TooLarge(_) | outbound::Error::Redirected(_)) => {
                (FailureReason::BadReply, None)
            }
        };
        Err(upstream.explain(Failure { remedy, ..Failure::new(reason, upstream.safe(error)) }))
    }
}

impl Node {
    pub async fn fetch_document(
        &self,
        url: &Url,
        guard: outbound::Guard,
    ) -> Result<String, String> {
        let fetched = timeout(self.limits.call, openapi::fetch(url, guard)).await;
        fetched.map_err(|_| "the document did not come in time (limits.call)")?
    }
}

impl Supervisor {
    fn provider(&self) -> Result<Option<Provider>, String> {
        let (manifest, node) = (self.upstream.manifest.as_deref(), &self.workspace.node);
        let mut quirks = manifest.map(connectors::Manifest::quirks).unwrap_or_default();
        quirks.has_one_caller = self.upstream.is_personal;
        let api = match &self.upstream.destination.backend {
            Backend::Api { base_url, credentials, .. } => {
                Api::direct(base_url, credentials, self.link(), quirks, node.limits.response)
                    .map_err(|error| error.to_string())?
            }
            Backend::Nango(reference) => {
                let nango = node.nango.as_ref().ok_or("Nango holds it, and `nango` is not set")?;
                let fixed = Vec::from_iter(manifest.iter().flat_map(|one| one.fixed_headers()));
                let base_url = manifest.and_then(|manifest| manifest.base_url.as_ref());
                Api::through(
                    nango.proxy(reference.clone(), base_url, &fixed),
                    quirks,
                    node.limits.response,
                )
            }
            Backend::Mcp(_) | Backend::Bundle(_) => return Ok(None),
        };
        Ok(Some(Provider { api, supervisor: self.clone() }))
    }

    /// A REST API has no session to keep. Only its document, if that is fetched, needs looking at.
    pub(super) async fn offer_api(&self) {
        let Upstream { state, looks, relist, destination, .. } = &*self.upstream;
        let usable = match self.provider() {
            Ok(provider) => {
                State::Ready(provider.map_or(Channel::None, |one| Channel::Api(one.into())))
            }
            Err(cause) => State::Down(self.upstream.safe(cause).into()),
        };
        let document = match &destination.backend {
            Backend::Api { document, .. } => document.as_ref(),
            _ => None,
        };
        // What was reviewed goes on serving while the document is out of reach.
        let connections = &self.workspace.snapshot().catalog.connections.clone();
        let mut is_known =
            connections.get(&self.upstream.key).is_some_and(|one| one.listing.is_some());
        state.send_replace(if is_known { usable.clone() } else { State::Starting });
        loop {
            looks.send_modify(|(begun, _)| *begun += 1);
            let faults = match document {
                Some(url) => self.import(url).await.map_err(|cause| self.upstream.safe(cause)),
                None => Ok(Vec::new()),
            };
            is_known |= faults.is_ok();
            let pause = if faults.is_ok() { REFETCH_EVERY } else { RETRY_AFTER };
            let faults = faults.unwrap_or_else(|cause| vec![cause]);
            state.send_replace(if is_known {
                usable.clone()
            } else {
                State::Down(faults.concat().into())
            });
            *self.upstream.faults.lock() = faults;
            looks.send_modify(|(begun, ended)| *ended = *begun);
            sleep(RELIST_GAP).await;
            let _ = timeout(pause, relist.notified()).await;
        }
    }

    /// Gives what could not be imported.
    async fn import(&self, url: &Url) -> Result<Vec<String>, String> {
        let text = self.workspace.node.fetch_document(url, self.guard(url)).await?;
        let import = off_thread(move || openapi::import(&text)).await?;
        self.store(&import.definitions).await.map_err(|error| error.to_string())?;
        Ok(import.skipped.iter().map(|(name, why)| format!("{name} is no tool: {why}")).collect())
    }
}

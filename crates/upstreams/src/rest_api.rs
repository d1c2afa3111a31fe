//! A REST API as an upstream.

use std::sync::atomic::Ordering;
use std::time::Duration;

use budget::tab;
use connectors::github::{self, Repository};
use connectors::{Answer, Api, Outgoing};
use documents::Backend;
use http::StatusCode;
use model::signals::Finding;
use outbound::Endpoint;
use receipts::FailureReason;
use tokio::time::{sleep, timeout};
use url::Url;

use crate::instance::{Channel, State};
use crate::supervisor::{RELIST_GAP, Supervisor};
use crate::{Failure, Instance, Remedy};

/// A document is large, and seldom changes. A review fetches it at once.
const REFETCH_EVERY: Duration = Duration::from_mins(60);

const RETRY_AFTER: Duration = Duration::from_secs(10);

pub struct Provider {
    api: Api,
    supervisor: Supervisor,
}

/// What an answer to `asked` says of the connection as a whole.
pub(crate) fn judge(api: &Api, answer: &Answer, asked: &str) -> Finding {
    let said = || format!("it answered {} for {asked}", answer.status);
    if api.rejects_credential(answer) || answer.status == StatusCode::UNAUTHORIZED {
        Finding::Refused(said())
    } else if answer.status.is_server_error() || answer.status == StatusCode::FORBIDDEN {
        Finding::Fails(said())
    } else {
        Finding::Works
    }
}

impl Provider {
    pub async fn repositories(&self) -> Result<(Vec<Repository>, bool), Failure> {
        let found = self.ask(github::discover(&self.api), "its repositories").await;
        found.map_err(|failure| failure.screened(&self.supervisor.upstream.secrets()))
    }

    /// `tool` is what the call is known by, should the provider refuse the credential.
    pub async fn send(&self, request: Outgoing, tool: &str) -> Result<Answer, Failure> {
        let answer = self.ask(self.api.send(request), tool).await?;
        let upstream = &self.supervisor.upstream;
        if self.api.rejects_credential(&answer) {
            upstream.note_rebuff(tool);
        }
        upstream.note_finding(judge(&self.api, &answer, tool));
        Ok(answer)
    }

    async fn ask<T>(
        &self,
        asking: impl Future<Output = Result<T, connectors::Error>>,
        purpose: &str,
    ) -> Result<T, Failure> {
        use connectors::Error::{Ambiguous, Dead, Provider, Transport};
        let upstream = &self.supervisor.upstream;
        let error = match asking.await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        if matches!(error, Transport(_)) {
            upstream.note_finding(Finding::Fails(upstream.safe(&error)));
        }
        let (reason, remedy) = match &error {
            Dead => {
                let cause = format!("the provider refused it as unauthorized for {purpose}");
                Box::pin(self.supervisor.condemn(cause)).await;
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
        Err(upstream.explain(Failure { remedy, ..Failure::new(reason, error.to_string()) }))
    }
}

impl Supervisor {
    fn provider(&self) -> Result<Option<Provider>, String> {
        let (manifest, site) = (self.upstream.spec.manifest.as_deref(), self.site());
        let mut quirks = manifest.map(connectors::Manifest::quirks).unwrap_or_default();
        quirks.has_one_caller = self.upstream.spec.linked_at.is_some();
        quirks.site = self.upstream.spec.site.clone();
        let api = match &self.upstream.spec.destination.backend {
            Backend::Api { base_url, credentials, .. } => {
                Api::direct(base_url, credentials, self.safeguards(), quirks, site.limits.response)
                    .map_err(|error| error.to_string())?
            }
            Backend::Nango(reference) => {
                let nango = site.nango.as_ref().ok_or("Nango holds it, and `nango` is not set")?;
                let fixed = Vec::from_iter(manifest.iter().flat_map(|one| one.fixed_headers()));
                let base_url = manifest.and_then(|manifest| manifest.base_url.as_ref());
                Api::through(
                    nango.proxy(reference.clone(), base_url, &fixed),
                    quirks,
                    site.limits.response,
                )
            }
            Backend::Mcp(_) | Backend::Bundle(_) => return Ok(None),
        };
        Ok(Some(Provider { api, supervisor: self.clone() }))
    }

    /// A REST API has no session to keep. Only its document, if that is fetched, needs looking at.
    pub(crate) async fn offer_api(&self) {
        let (instance, spec) = (&self.instance, &self.upstream.spec);
        let Instance { state, relist, .. } = &**instance;
        let usable = match self.provider() {
            Ok(provider) => {
                State::Ready(provider.map_or(Channel::None, |one| Channel::Api(one.into())))
            }
            Err(cause) => State::Down(self.upstream.safe(cause).into()),
        };
        let document = match &spec.destination.backend {
            Backend::Api { document, .. } => document.as_ref(),
            _ => None,
        };
        // What was reviewed goes on serving while the document is out of reach.
        let mut is_known = self.registrar.knows_tools_of(spec);
        state.send_replace(if is_known { usable.clone() } else { State::Starting });
        loop {
            instance.begin_look();
            let faults = match document {
                Some(url) => self.import(url).await.map_err(|cause| self.upstream.safe(cause)),
                None => Ok(Vec::new()),
            };
            is_known |= faults.is_ok();
            self.upstream.lacks_document.store(faults.is_err(), Ordering::Relaxed);
            let pause = if faults.is_ok() { REFETCH_EVERY } else { RETRY_AFTER };
            let faults = faults.unwrap_or_else(|cause| vec![cause]);
            state.send_replace(if is_known {
                usable.clone()
            } else {
                State::Down(faults.concat().into())
            });
            *self.upstream.faults.lock() = faults;
            instance.end_look();
            tab::take();
            sleep(RELIST_GAP).await;
            let _ = timeout(pause, relist.notified()).await;
        }
    }

    /// Gives what could not be imported.
    async fn import(&self, url: &Url) -> Result<Vec<String>, String> {
        let backend = &self.upstream.spec.destination.backend;
        let endpoint = match backend.url().is_some_and(|own| own.origin() == url.origin()) {
            true => Endpoint::new(url.clone(), backend.credentials(), self.safeguards()),
            false => Endpoint::new(url.clone(), &[], self.safeguards_for(url)),
        };
        let endpoint = endpoint.map_err(|error| error.to_string())?;
        let import = self.site().fetch_document(endpoint, url, backend.url().cloned()).await;
        let mut import = import.map_err(|error| error.to_string())?;
        // A document that is made for its reader may have their key among its examples.
        for tool in &mut import.definitions {
            tool.edit_texts(|text| self.upstream.secrets().mask_data(text));
        }
        self.record_tools(&import.definitions).await.map_err(|error| error.to_string())?;
        Ok(import.skipped.iter().map(|(name, why)| format!("{name} is no tool: {why}")).collect())
    }
}

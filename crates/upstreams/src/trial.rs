//! Finding out whether a destination answers, and takes its credential.

use std::sync::Arc;
use std::time::Duration;

use budget::tab;
use connectors::{Api, Manifest, Operation, Outgoing};
use documents::{Backend, Destination, Exposure};
use http::StatusCode;
use mcp::client::{Client, Options, Target, Way};
use mcp::tool::Definition;
use model::secrets::Secrets;
use model::signals::Finding;
use outbound::{Credential, Safeguards};
use tokio::time::timeout;
use url::Url;

use crate::failure::screened;
use crate::grants::DEAD;
use crate::rest_api::judge;
use crate::{Registrar, Site, Upstream};

const PATIENCE: Duration = Duration::from_secs(10);
const READS_MAX: usize = 3;

pub struct Trial<'a> {
    pub destination: &'a Destination,
    pub manifest: Option<&'a Manifest>,
    /// An API whose connector names no probe is tried with the first plain reads among these.
    pub tools: Vec<&'a Definition>,
    pub safeguards: Safeguards,
}

impl Trial<'_> {
    /// What it would ask of an API.
    pub fn reads(&self) -> Vec<Outgoing> {
        match self.manifest.and_then(|manifest| manifest.quirks().probe) {
            Some(path) => vec![Outgoing::get(&path)],
            None => self
                .tools
                .iter()
                .flat_map(|tool| Operation::plain_read(tool))
                .take(READS_MAX)
                .collect(),
        }
    }

    pub async fn run(self, site: &Site) -> Finding {
        let trying = async {
            match &self.destination.backend {
                Backend::Api { base_url, credentials, .. } => {
                    self.of_api(base_url, credentials, site).await
                }
                Backend::Mcp(Target::Http { url, credentials }) => {
                    self.of_server(url, credentials, site).await
                }
                _ => Ok(Finding::Untried),
            }
        };
        let late = |_| Err(format!("it did not answer within {PATIENCE:?}"));
        let found = timeout(PATIENCE.min(site.limits.call), trying).await.unwrap_or_else(late);
        let secrets = Secrets::from_iter(self.destination.secrets());
        found.unwrap_or_else(|cause| Finding::Fails(screened(&cause, &secrets)))
    }

    async fn of_api(
        &self,
        url: &Url,
        credentials: &[Credential],
        site: &Site,
    ) -> Result<Finding, String> {
        let quirks = self.manifest.map(Manifest::quirks).unwrap_or_default();
        let api = |credentials, safeguards| {
            Api::direct(url, credentials, safeguards, quirks.clone(), site.limits.response)
                .map_err(|error| error.to_string())
        };
        let own = api(credentials, self.safeguards.clone())?;
        let stranger = api(&[], Safeguards { tokens: None, ..self.safeguards.clone() })?;
        let ask = async |api: &Api, request: &Outgoing| {
            api.exchange(request.clone()).await.map_err(|error| error.to_string())
        };
        let reads = self.reads();
        if reads.is_empty() {
            ask(&stranger, &Outgoing { method: http::Method::HEAD, ..Outgoing::get("/") }).await?;
        }
        let is_refusal =
            |status| matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let mut finding = Finding::Untried;
        let is_proof = quirks.probe.is_some() || self.destination.is_anonymous();
        for read in &reads {
            let answer = ask(&own, read).await?;
            let judged = judge(&own, &answer, &format!("GET {}", read.path));
            if judged.is_bad() {
                finding = if matches!(finding, Finding::Refused(_)) { finding } else { judged };
            } else if !answer.is_error
                // What anybody may read proves nothing of a credential.
                && (is_proof || is_refusal(ask(&stranger, read).await?.status))
            {
                return Ok(Finding::Works);
            }
        }
        Ok(finding)
    }

    async fn of_server(
        &self,
        url: &Url,
        credentials: &[Credential],
        site: &Site,
    ) -> Result<Finding, String> {
        let options = Options {
            era: None,
            response_max: site.limits.response,
            safeguards: self.safeguards.clone(),
            abilities: Exposure::abilities(&Default::default()),
            subscriptions: Arc::default(),
            mask: Arc::new(str::to_owned),
            relist: Arc::default(),
            log: Arc::new(|_| {}),
        };
        let listing = async {
            let client = Client::connect(Way::Url(url, credentials), options).await?;
            let listed = client.list_tools(&mut tab::open()).await;
            client.close().await;
            listed
        };
        match listing.await {
            Ok(_) => Ok(Finding::Works),
            Err(error) if error.status() == Some(StatusCode::UNAUTHORIZED) => {
                Ok(Finding::Refused("the server answered 401 Unauthorized".into()))
            }
            Err(error) => Err(error.to_string()),
        }
    }
}

impl Upstream {
    /// How it would be tried as it stands.
    pub fn trial<'a>(
        self: &'a Arc<Self>,
        tools: Vec<&'a Definition>,
        registrar: Arc<dyn Registrar>,
    ) -> Trial<'a> {
        let (destination, manifest) = (&self.spec.destination, self.spec.manifest.as_deref());
        Trial { destination, manifest, tools, safeguards: self.supervisor(registrar).safeguards() }
    }

    pub async fn undergo(&self, trial: Trial<'_>, site: &Site) -> Finding {
        let Destination { backend, oauth, .. } = &self.spec.destination;
        if self.is_dead() && oauth.is_some()
            || !self.is_dead() && matches!(backend, Backend::Mcp(_))
        {
            let has_looked = timeout(PATIENCE, self.looked_again()).await.is_ok();
            let late = || (!has_looked).then(|| format!("it did not answer within {PATIENCE:?}"));
            let outage = self.outage().map(|cause| cause.to_string()).or_else(late);
            return outage.map_or(Finding::Works, Finding::Fails);
        }
        let finding = trial.run(site).await;
        if finding == Finding::Untried && self.is_dead() {
            return Finding::Fails(DEAD.into());
        }
        self.note_finding(finding.clone());
        finding
    }
}

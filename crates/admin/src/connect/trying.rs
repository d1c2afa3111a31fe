//! Trying a credential before it is stored, and a connection when asked to.

use api::connections::{CheckConnection, Checked};
use documents::Destination;
use model::Error;
use model::signals::{Finding, Health};
use receipts::Change;
use serde_json::Value;
use upstreams::Trial;

use super::linking::Pending;
use crate::{Answered, Cleared, Handle};

impl Cleared {
    /// As with a call, this is on record before anything is sent.
    async fn record_trial(&self, of: &str) -> Result<(), Error> {
        let receipt = Change::new("connection.tried", of, Value::Null);
        self.amend().await?.0.commit([receipt]).await.map(drop)
    }

    /// Fails if the credential is refused, so that it never takes the place of a good one.
    pub(super) async fn try_out(
        &self,
        pending: &Pending,
        destination: &Destination,
    ) -> Result<Finding, Error> {
        let (name, manifest, tools) = match pending {
            Pending::New(plan) if plan.needs_credential() => (
                plan.spec.provider.as_deref().unwrap_or_default(),
                Some(&plan.manifest),
                plan.offered.iter().flatten().collect(),
            ),
            Pending::Personal(uid) => {
                let connection = self.catalog().select(uid)?;
                (
                    connection.key(),
                    connection.upstream.manifest.as_deref(),
                    connection.offered().collect(),
                )
            }
            Pending::New(_) | Pending::Renewal(_) => return Ok(Finding::Untried),
        };
        let Some(url) = destination.backend.url().filter(|_| destination.oauth.is_none()) else {
            return Ok(Finding::Untried);
        };
        self.record_trial(name).await?;
        let safeguards =
            destination.safeguards(url, self.is_from_file(pending), &self.site().guard);
        match (Trial { destination, manifest, tools, safeguards }).run(self.site()).await {
            refusal @ Finding::Refused(_) => {
                Err(Error::Invalid(format!("nothing is saved, as {refusal}")))
            }
            Finding::Fails(cause) => Ok(Finding::Fails(self.view_of_outage(&cause).into())),
            finding => Ok(finding),
        }
    }

    /// Of a connection that has just been given a credential, of which `tried` has come.
    pub(super) fn standing_of(&self, key: &str, tried: Finding) -> Result<Finding, Error> {
        let snapshot = self.workspace.snapshot();
        let upstream = snapshot.upstream(&snapshot.catalog.select(key)?.upstream);
        if let Some(cause) = upstream.outage() {
            return Ok(Finding::Fails(self.view_of_outage(&cause).into()));
        }
        if upstream.health() == Health::Starting && !tried.is_bad() {
            return Ok(Finding::Fails("it has not listed its tools yet".into()));
        }
        if tried != Finding::Untried {
            upstream.note_finding(tried.clone());
        }
        Ok(tried)
    }
}

impl Handle for CheckConnection {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let connection = caller.catalog().select(&self.id)?;
        caller.record_trial(connection.key()).await?;
        let upstream = caller.workspace.upstream_for(
            &caller.snapshot,
            &connection.upstream,
            &caller.identity.id,
        )?;
        let mut finding =
            upstream.check(connection.offered().collect(), caller.workspace.clone()).await;
        if let Finding::Refused(cause) | Finding::Fails(cause) = &mut finding {
            *cause = caller.view_of_outage(cause).into();
        }
        Ok(Checked { finding }.into())
    }
}

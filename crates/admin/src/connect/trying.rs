//! Trying a credential before it is stored, and a connection when asked to.

use api::connections::{CheckConnection, Checked};
use catalog::Connection;
use documents::{Destination, Suspended};
use jiff::SignedDuration;
use mcp::tool::Definition;
use model::Error;
use model::signals::{Finding, Health};
use receipts::{Change, Digest};
use serde_json::json;
use upstreams::Trial;

use super::linking::{Pending, gone};
use crate::{Answered, Cleared, Handle};

/// Of one person's credentials that one origin refuses, so that nobody guesses from here.
const REFUSALS_MAX: i64 = 10;
const REFUSALS_WINDOW: SignedDuration = SignedDuration::from_mins(15);

/// Nothing else of a connection is asked for on the gateway's own account.
fn published_reads(connection: &Connection) -> Vec<&Definition> {
    let reads = connection
        .listed()
        .filter(|(_, found)| found.published().is_some_and(|tool| !tool.is_write));
    reads.filter_map(|(stored, _)| stored.pinned.as_ref()).collect()
}

impl Cleared {
    fn is_suspended(&self, connection: &Connection) -> bool {
        self.catalog().is_suspended(&Suspended::Connection(connection.key().into()))
    }

    /// As with a call, this is on record before anything is sent.
    async fn record_trial(&self, of: &str, trial: &Trial<'_>) -> Result<(), Error> {
        let paths = Vec::from_iter(trial.reads().into_iter().map(|read| read.path));
        let receipt = Change::new("connection.tried", of, json!({ "paths": paths }));
        self.amend().await?.0.commit([receipt]).await.map(drop)
    }

    /// Fails if the credential is refused, so that it never takes the place of a good one.
    pub(super) async fn try_out(
        &self,
        pending: &Pending,
        destination: &Destination,
    ) -> Result<Finding, Error> {
        let (existing, plan) = match pending {
            Pending::New(plan) if plan.needs_credential() => (plan.replaces.as_ref(), Some(plan)),
            Pending::Personal(uid) => (Some(uid), None),
            Pending::New(_) | Pending::Renewal(_) => return Ok(Finding::Untried),
        };
        let existing = existing.and_then(|uid| self.catalog().select(uid).ok());
        let may_ask =
            destination.oauth.is_none() && existing.is_none_or(|one| !self.is_suspended(one));
        let Some(url) = destination.backend.url().filter(|_| may_ask) else {
            return Ok(Finding::Untried);
        };
        let (name, tools) = match (existing, plan) {
            (Some(connection), _) => (connection.key(), published_reads(connection)),
            (_, Some(plan)) => (
                plan.spec.provider.as_deref().unwrap_or_default(),
                plan.offered.iter().flatten().collect(),
            ),
            (None, None) => return Err(gone()),
        };
        let manifest =
            plan.map(|plan| &plan.manifest).or_else(|| existing?.upstream.manifest.as_deref());
        let safeguards =
            destination.safeguards(url, self.is_from_file(pending), &self.site().guard);
        let trial = Trial { destination, manifest, tools, safeguards };

        let trier = Digest::of(format!(
            "{} {}",
            self.identity.member.id,
            url.origin().ascii_serialization()
        ));
        if self.store().attempt(trier, REFUSALS_WINDOW).await? > REFUSALS_MAX {
            let (what, seconds) = (
                "too many credentials have been tried".into(),
                REFUSALS_WINDOW.as_secs().unsigned_abs(),
            );
            return Err(Error::Limited { what, seconds });
        }
        self.record_trial(name, &trial).await?;
        match trial.run(self.site()).await {
            refusal @ Finding::Refused(_) => {
                Err(Error::Invalid(format!("nothing is saved, as {refusal}")))
            }
            Finding::Fails(cause) => Ok(Finding::Fails(self.view_of_outage(&cause).into())),
            finding => Ok(self.store().forgive_attempt(trier).await.map(|()| finding)?),
        }
    }

    /// Of a connection that has just been given a credential, of which `tried` has come.
    pub(super) fn standing_of(&self, key: &str, tried: Finding) -> Result<Finding, Error> {
        let snapshot = self.workspace.snapshot();
        let upstream = snapshot.upstream(&snapshot.catalog.select(key)?.upstream);
        // The cause of an outage is not for whoever has been handed the link.
        if upstream.outage().is_some() && !tried.is_bad() {
            return Ok(Finding::Fails("it is down, and its page in the console says why".into()));
        }
        if upstream.health() == Health::Starting && !tried.is_bad() {
            return Ok(Finding::Fails("it has not listed its tools yet".into()));
        }
        upstream.note_finding(tried.clone());
        Ok(tried)
    }
}

impl Handle for CheckConnection {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let connection = caller.catalog().select(&self.id)?;
        if caller.is_suspended(connection) {
            return Err(Error::Conflict("it is suspended, so nothing is sent to it".into()));
        }
        let upstream = caller.workspace.upstream_for(
            &caller.snapshot,
            &connection.upstream,
            &caller.identity.id,
        )?;
        let trial = upstream.trial(published_reads(connection), caller.workspace.clone());
        caller.record_trial(connection.key(), &trial).await?;
        let mut finding = upstream.undergo(trial, caller.site()).await;
        if upstream.is_dead() && finding == Finding::Works {
            caller.amend().await?.0.judge_credential(&upstream.spec, None).await?;
        }
        if let Finding::Refused(cause) | Finding::Fails(cause) = &mut finding {
            *cause = caller.view_of_outage(cause).into();
        }
        Ok(Checked { finding }.into())
    }
}

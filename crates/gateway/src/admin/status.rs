//! How things stand: connections, what is withheld, and signals.

use std::collections::BTreeSet;
use std::sync::Arc;

use authority::Authority;
use model::Permission;
use model::Signal;
use model::signals::Severity::{Error as Failure, Warning};
use serde::{Deserialize, Serialize};

use super::Health;
use crate::catalog::{Catalog, Connection, Reason, Route, Tool};
use crate::sources::Source;
use crate::workspace::{Snapshot, Workspace};
use crate::{Error, Gateway, Session};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub tools: usize,
    pub writes: usize,
    pub connections: Vec<ConnectionStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionStatus {
    pub key: String,
    pub health: Health,
    pub outage: Option<String>,
    pub published: usize,
    pub writes: usize,
    pub unreviewed: usize,
    pub not_allowed: usize,
    /// Withheld for a reason that a signal gives.
    pub unusable: usize,
}

/// What one caller gets, and what is kept from it that it might have expected.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    pub tools: usize,
    pub hidden_writes: usize,
    pub unusable: usize,
    pub unreviewed: usize,
    /// The connections that are down or still starting.
    pub unready: Vec<String>,
}

impl Reach {
    pub(super) fn of(authority: &Authority, catalog: &Catalog) -> Self {
        let connections = Status::of(catalog).connections;
        Self {
            tools: catalog.permitted_for(authority).count(),
            unusable: connections.iter().map(|connection| connection.unusable).sum(),
            hidden_writes: catalog.writes_hidden_from(authority),
            unreviewed: connections.iter().map(|connection| connection.unreviewed).sum(),
            unready: connections
                .into_iter()
                .filter(|c| c.health != Health::Ready)
                .map(|c| c.key)
                .collect(),
        }
    }
}

impl Status {
    fn of(catalog: &Catalog) -> Self {
        Self {
            tools: catalog
                .published
                .iter()
                .filter(|tool| !matches!(tool.source, Source::BuiltIn(_)))
                .count(),
            writes: catalog.published.iter().filter(|tool| tool.is_write).count(),
            connections: catalog
                .connections
                .values()
                .map(|connection| ConnectionStatus::of(connection, catalog))
                .collect(),
        }
    }
}

impl ConnectionStatus {
    fn of(connection: &Connection, catalog: &Catalog) -> Self {
        let named = || connection.tools.iter().filter_map(|found| found.published());
        let is_served = |tool: &&Arc<Tool>| {
            catalog.find(Route::Mcp, &tool.name).is_some_and(|found| found.published().is_some())
        };
        let published = || named().filter(is_served);
        let unusable = connection
            .tools
            .iter()
            .filter(|found| matches!(found.reason(), Some(Reason::Unusable(_))));
        let withheld = |reasons: &[Reason]| {
            connection
                .tools
                .iter()
                .filter(|found| found.reason().is_some_and(|r| reasons.contains(r)))
                .count()
        };
        Self {
            key: connection.key().into(),
            health: connection.upstream.health(),
            outage: connection.upstream.outage().map(|cause| cause.to_string()),
            published: published().count(),
            writes: published().filter(|tool| tool.is_write).count(),
            unreviewed: withheld(&[Reason::Unreviewed, Reason::Changed]),
            unusable: unusable.count() + named().count() - published().count(),
            not_allowed: withheld(&[Reason::NotAllowed]),
        }
    }
}

impl Gateway {
    /// For the operator's own terminal.
    pub fn status(&self) -> (Status, Vec<Signal>) {
        let catalog = &self.default.snapshot().catalog;
        (Status::of(catalog), catalog.signals.clone())
    }
}

impl Session {
    pub fn status(&self) -> Result<Status, Error> {
        self.require(Permission::Inspect)?;
        let mut status = Status::of(&self.snapshot.catalog);
        for outage in status.connections.iter_mut().filter_map(|one| one.outage.as_mut()) {
            *outage = self.view_of_outage(outage).into();
        }
        Ok(status)
    }

    /// The cause can name a host or hold a process's output, so it is for whoever reads signals.
    pub(super) fn view_of_outage<'a>(&self, cause: &'a str) -> &'a str {
        if self.may(Permission::ReadSignals) {
            cause
        } else {
            "seeing why takes `registry/signals:read`"
        }
    }

    pub async fn signals(&self) -> Result<Vec<Signal>, Error> {
        self.require(Permission::ReadSignals)?;
        Ok(self.workspace.signals(self.may(Permission::SeeArguments)).await)
    }
}

impl Workspace {
    /// Notes how each rule on results has just fared.
    pub fn note_rules(&self, outcomes: Vec<(String, Option<String>)>) {
        for (id, fault) in outcomes {
            self.rule_faults.lock().insert(id, fault);
        }
    }

    /// A provider refuses a lapsed sign-in as it does someone who has left, so a person must judge.
    async fn keepers_shut_out(&self, snapshot: &Snapshot) -> Vec<Signal> {
        let keepers = snapshot.access.live().filter_map(|one| one.token.keeper.as_ref());
        let mut signals = Vec::new();
        for keeper in BTreeSet::from_iter(keepers) {
            if let Ok(Some(account)) = self.node.store.account(keeper).await
                && account.subject.is_some()
                && account.grant.is_none()
            {
                signals.push(Signal::new(
                    &format!("people/{keeper}"),
                    (Warning, "KEEPER_SHUT_OUT"),
                    "The provider no longer vouches for {email}, whose service accounts still \
                    work. If they have left, run `counterfoil people remove {email}`.",
                    [("email", account.email.into())],
                ));
            }
        }
        signals
    }

    /// The gravest first. A rule's error may quote a call's arguments.
    pub async fn signals(&self, with_arguments: bool) -> Vec<Signal> {
        let snapshot = self.snapshot();
        let catalog = &snapshot.catalog;
        let mut signals = catalog.signals.clone();
        // Thousands of tokens may have been given the same.
        let mut seen = std::collections::HashSet::new();
        for member in snapshot.access.live().map(|one| &one.member) {
            if seen.insert(&member.grants) {
                signals.extend(catalog.stray_entries("tokens", &member.name, &member.grants));
            }
        }
        signals.extend(self.keepers_shut_out(&snapshot).await);
        let mut raise = |subject: &str, class, template: &str, cause: Option<String>| {
            signals.extend(
                cause.map(|cause| Signal::new(subject, class, template, [("cause", cause.into())])),
            );
        };
        for (key, connection) in &catalog.connections {
            let outage = connection.upstream.outage().map(|cause| cause.to_string());
            let template = "The connection is down, and its tools are not listed: {cause}";
            raise(
                &format!("connections/{key}/health"),
                (Failure, "CONNECTION_DOWN"),
                template,
                outage,
            );
            let rebuff = connection.upstream.recent_rebuff();
            raise(
                &format!("connections/{key}/credential"),
                (Warning, "CREDENTIAL_REFUSED"),
                "The provider refused the credential {cause}. It may lack a scope; if other calls \
                fail too, give the connection a new one.",
                rebuff.map(|(tool, at)| format!("for {tool} at {at:.0}")),
            );
            let faults =
                Some(connection.upstream.faults().join("; ")).filter(|faults| !faults.is_empty());
            raise(
                &format!("connections/{key}/listing"),
                (Warning, "LISTING_FAULTY"),
                "{cause}.",
                faults,
            );
        }
        for id in catalog.applications.programs.rules.keys() {
            let fault = self.rule_faults.lock().get(id).cloned().flatten();
            let fault = fault.map(|cause| match with_arguments {
                true => catalog.secrets.mask(&cause).into(),
                false => format!("its error takes `{}` to see", Permission::SeeArguments),
            });
            raise(
                &format!("rules/{id}/result"),
                (Failure, "RULE_FAILED"),
                "The rule failed after a call: {cause}",
                fault,
            );
        }
        let mismatch = self.graph_fault().await;
        raise("graph", (Failure, "GRAPH_UNUSABLE"), "The graph cannot be read: {cause}.", mismatch);
        let template =
            "The configuration file is not applied, and the last good one is serving: {cause}";
        raise(
            "configuration",
            (Failure, "CONFIGURATION_INVALID"),
            template,
            self.node.file_fault.lock().clone().filter(|_| self.is_default()),
        );
        let damage = self.notary.fault().await.map(|fault| fault.to_string());
        let template = "The receipt chain is damaged, and is no longer signed: {cause}";
        raise("receipts", (Failure, "CHAIN_DAMAGED"), template, damage);
        signals.sort_by(|a, b| b.severity.cmp(&a.severity).then_with(|| a.key.cmp(&b.key)));
        signals
    }
}

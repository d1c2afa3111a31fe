//! How things stand: connections, what is withheld, and signals.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use api::PlainText;
use api::status::{ConnectionStatus, GetMetrics, GetStatus, ListSignals, Overview, SandboxStatus};
use api::tokens::Reach;
use authority::Authority;
use catalog::sources::Source;
use catalog::{Catalog, Connection, Reason, Tool};
use documents::{Backend, Destination};
use model::signals::{Finding, Health};
use model::{Error, Namespace, Permission, Signal};
use runtime::Snapshot;
use upstreams::Upstream;

use crate::{Administration, Answered, Cleared, Handle};

pub fn reach_of(authority: &Authority, snapshot: &Snapshot) -> Reach {
    let catalog = &snapshot.catalog;
    let connections = overview_of(snapshot).connections;
    let unready = connections.iter().filter(|connection| connection.health != Health::Ready);
    Reach {
        tools: catalog.permitted_for(authority).count(),
        unusable: connections.iter().map(|connection| connection.unusable).sum(),
        hidden_writes: catalog.writes_hidden_from(authority),
        unreviewed: connections.iter().map(|connection| connection.unreviewed).sum(),
        unready: unready.map(|connection| connection.key.clone()).collect(),
    }
}

fn overview_of(snapshot: &Snapshot) -> Overview {
    let Catalog { published, connections, .. } = &*snapshot.catalog;
    let is_confined = |one: &Arc<Connection>| {
        one.upstream.destination.command().is_some_and(|it| it.allowance().is_some())
    };
    let stays_open = sandbox::STAYS_OPEN.iter().filter(|_| connections.values().any(is_confined));
    Overview {
        stays_open: stays_open.map(|what| (*what).into()).collect(),
        tools: published.iter().filter(|tool| !matches!(tool.source, Source::BuiltIn(_))).count(),
        writes: published.iter().filter(|tool| tool.is_write).count(),
        connections: connections.values().map(|one| status_of(one, snapshot)).collect(),
    }
}

fn sandbox_of(upstream: &Upstream) -> Option<SandboxStatus> {
    let shown =
        |paths: &BTreeSet<PathBuf>| paths.iter().map(|path| path.display().to_string()).collect();
    Some(match (upstream.spec.destination.command()?.allowance(), upstream.grants()) {
        (None, _) => SandboxStatus::Off,
        (_, None) => SandboxStatus::Pending,
        (_, Some(grants)) => SandboxStatus::On {
            read: shown(&grants.read),
            write: shown(&grants.write),
            sockets: shown(&grants.sockets),
            network: grants.network.to_string(),
        },
    })
}

/// Without a URL's query or a command's arguments, which can hold a key.
fn address_of(destination: &Destination) -> Option<String> {
    let of_url =
        destination.backend.url().map(|url| url.origin().ascii_serialization() + url.path());
    of_url.or_else(|| Some(destination.command()?.program.clone()))
}

fn status_of(connection: &Connection, snapshot: &Snapshot) -> ConnectionStatus {
    let catalog = &snapshot.catalog;
    let named = || connection.tools.iter().filter_map(|found| found.published());
    let is_served = |tool: &&Arc<Tool>| {
        catalog.find(Namespace::Listed, &tool.name).is_some_and(|found| found.published().is_some())
    };
    let published = || named().filter(is_served);
    let reasons = || connection.tools.iter().filter_map(|found| found.reason());
    let unusable = reasons().filter(|reason| matches!(reason, Reason::Unusable(_)));
    let withheld = |any_of: &[Reason]| reasons().filter(|reason| any_of.contains(reason)).count();
    let upstream = snapshot.upstream(&connection.upstream);
    ConnectionStatus {
        key: connection.key().into(),
        instances: upstream.is_per_principal().then(|| snapshot.instances_of(connection.key())),
        sandbox: sandbox_of(upstream),
        health: upstream.health(),
        address: address_of(&upstream.spec.destination)
            .map(|whole| catalog.secrets.mask(&whole).into()),
        is_api: matches!(
            upstream.spec.destination.backend,
            Backend::Api { .. } | Backend::Nango(_)
        ),
        last: upstream.finding(),
        outage: upstream.outage().map(|cause| cause.to_string()),
        published: published().count(),
        writes: published().filter(|tool| tool.is_write).count(),
        unreviewed: withheld(&[Reason::Unreviewed, Reason::Changed]),
        unusable: unusable.count() + named().count() - published().count(),
        not_allowed: withheld(&[Reason::NotAllowed]),
    }
}

impl Administration {
    /// For the operator's own terminal.
    pub fn status(&self) -> (Overview, Vec<Signal>) {
        let snapshot = self.gateway.default.snapshot();
        (overview_of(&snapshot), snapshot.policy.signals())
    }
}

impl Cleared {
    fn conceal_particulars(&self, status: &mut ConnectionStatus) {
        status.address = None;
        let of_last = match &mut status.last {
            Some((Finding::Refused(cause) | Finding::Fails(cause), _)) => Some(cause),
            _ => None,
        };
        for cause in status.outage.iter_mut().chain(of_last) {
            *cause = self.view_of_outage(cause).into();
        }
        if matches!(status.sandbox, Some(SandboxStatus::On { .. })) {
            status.sandbox = Some(SandboxStatus::Hidden);
        }
    }

    /// The cause can name a host or hold a process's output, so it is for whoever reads signals.
    pub(super) fn view_of_outage<'a>(&self, cause: &'a str) -> &'a str {
        if self.may(Permission::ReadSignals) {
            cause
        } else {
            "seeing why takes `registry/signals:read`"
        }
    }
}

impl Handle for GetStatus {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let mut status = overview_of(&caller.snapshot);
        if !caller.may(Permission::ReadSignals) {
            status.connections.iter_mut().for_each(|one| caller.conceal_particulars(one));
        }
        Ok(status)
    }
}

impl Handle for ListSignals {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        Ok(caller.workspace.signals(caller.may(Permission::SeeArguments)).await)
    }
}

impl Handle for GetMetrics {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        if !caller.workspace.is_default() {
            return Err(Error::Forbidden(
                "metrics are of the whole node; use the default workspace".into(),
            ));
        }
        caller.gateway().metrics().await.map(PlainText)
    }
}

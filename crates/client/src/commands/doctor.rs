//! `doctor`: looks at everything between this terminal and a provider, and changes nothing.

use std::time::Duration;

use anyhow::{Context as _, anyhow};
use api::connections::{CredentialStatus, ListConnections};
use api::credentials::GetBackendHealth;
use api::status::GetStatus;
use http::Method;
use model::signals::Health;
use serde::Serialize;
use serde::de::IgnoredAny;
use tokio::time::{Instant, sleep};

use crate::output::{Format, counted};
use crate::remote::Remote;
use crate::{Place, Reported};

/// A server that crashes at each start is taken to be starting for its first few tries.
const STARTING: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(250);

#[derive(Default, Serialize)]
struct Findings(Vec<Finding>);

#[derive(Serialize)]
struct Finding {
    check: String,
    ok: bool,
    detail: String,
}

impl Findings {
    /// `None` if it failed, which ends the checks that depend on it.
    fn note(&mut self, check: &str, outcome: anyhow::Result<String>) -> Option<()> {
        let ok = outcome.is_ok();
        let detail = outcome.unwrap_or_else(|error| format!("{error:#}"));
        self.0.push(Finding { check: check.into(), ok, detail });
        ok.then_some(())
    }

    async fn examine(&mut self, place: &Place) -> Option<()> {
        let remote = Remote::find(place).map_err(|error| self.note("gateway", Err(error))).ok()?;
        let probe = async |path| remote.visit::<IgnoredAny>(Method::GET, path, String::new()).await;
        self.note("gateway", probe("/healthz").await.map(|_| remote.url.to_string()))?;
        self.note("store", probe("/readyz").await.map(|_| "it answers".into()))?;
        let tools = super::tools::list(&remote).await.map(|tools| counted(tools.len(), "tool"));
        self.note("token", tools.map(|tools| format!("it sees {tools}")))?;

        // An agent's token may not look further, and that is no fault.
        let health = remote.ask(GetBackendHealth {}).await.ok()?;
        let backend = health.reachable.then(|| health.backend.clone());
        self.note("credentials", backend.context("Nango does not answer, or refuses its key"));
        let stored = remote.ask(ListConnections {}).await.ok()?;
        let has_expired = |key: &str| {
            stored
                .connections
                .iter()
                .any(|one| one.key == key && one.summary.status == CredentialStatus::Expired)
        };
        let deadline = Instant::now() + STARTING;
        let mut connections = remote.ask(GetStatus {}).await.ok()?.connections;
        while connections.iter().any(|one| one.health == Health::Starting)
            && Instant::now() < deadline
        {
            sleep(POLL).await;
            connections = remote.ask(GetStatus {}).await.ok()?.connections;
        }
        for connection in connections {
            let outcome = match (connection.outage, connection.health) {
                (Some(cause), _) => Err(anyhow::Error::msg(cause)),
                _ if has_expired(&connection.key) => Err(anyhow!("it has expired")),
                (_, Health::Starting) => Err(anyhow!("it has not started in {STARTING:?}")),
                _ => Ok(counted(connection.published, "tool")),
            };
            self.note(&format!("connection {}", connection.key), outcome);
        }
        Some(())
    }
}

pub async fn run(format: Format, place: &Place) -> anyhow::Result<()> {
    let mut findings = Findings::default();
    findings.examine(place).await;
    format.print(&findings, |findings| {
        findings.0.iter().try_for_each(|Finding { check, ok, detail }| {
            say!("{:8}{check}: {detail}", if *ok { "ok" } else { "FAILED" })
        })
    })?;
    if findings.0.iter().all(|finding| finding.ok) { Ok(()) } else { Err(Reported.into()) }
}

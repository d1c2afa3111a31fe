//! What Prometheus is told. No label comes from a caller.

use std::sync::OnceLock;
use std::time::Duration;

use model::Permission;
use model::signals::Severity;
use prometheus_client::encoding::prometheus_text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use receipts::Outcome;

use crate::catalog::Tool;
use crate::sources::{Health, Source};
use crate::{Error, Gateway, Session};

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    calls: Family<Labels<3>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    pub receipt_waits: Histogram,
}

fn histogram() -> Histogram {
    Histogram::new(exponential_buckets(0.0005, 3.0, 11))
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            calls: Family::default(),
            durations: Family::new_with_constructor(histogram),
            receipt_waits: histogram(),
        }
    }
}

/// The series that one tool's calls count in, so that they are looked up once.
#[derive(Default)]
pub struct Series {
    ok: OnceLock<Counter>,
    failed: OnceLock<Counter>,
    unknown: OnceLock<Counter>,
    durations: OnceLock<Histogram>,
}

impl Metrics {
    pub fn count(&self, workspace: &str, tool: &Tool, outcome: Outcome, took: Duration) {
        // All workspaces share the built-in tools.
        let is_shared = matches!(tool.source, Source::BuiltIn(_));
        let series = if is_shared { &Series::default() } else { &tool.series };
        let calls = match outcome {
            Outcome::Ok => &series.ok,
            Outcome::Failed => &series.failed,
            Outcome::Unknown => &series.unknown,
            Outcome::Denied => return self.count_denial(workspace),
        };
        let key = || tool.path.connection().unwrap_or_default();
        calls.get_or_init(|| self.counter(workspace, key(), outcome)).inc();
        let durations = || self.durations.get_or_create_owned(&[("connection", key().into())]);
        series.durations.get_or_init(durations).observe(took.as_secs_f64());
    }

    pub fn count_denial(&self, workspace: &str) {
        self.counter(workspace, "", Outcome::Denied).inc();
    }

    fn counter(&self, workspace: &str, connection: &str, outcome: Outcome) -> Counter {
        let labels =
            [("workspace", workspace), ("connection", connection), ("outcome", outcome.name())];
        self.calls.get_or_create_owned(&labels.map(|(name, value)| (name, value.into())))
    }
}

impl Gateway {
    /// In the text format.
    pub async fn metrics(&self, session: &Session) -> Result<String, Error> {
        session.require(Permission::ReadMetrics)?;
        if !session.workspace.is_default() {
            return Err(Error::Forbidden(
                "metrics are of the whole node; use the default workspace".into(),
            ));
        }
        let (up, head) =
            (Family::<Labels<2>, Gauge>::default(), Family::<Labels<1>, Gauge>::default());
        for workspace in self.open_workspaces() {
            let label = ("workspace", workspace.id().to_owned());
            let is_damaged = workspace.notary.fault().await.is_some();
            head.get_or_create(std::array::from_ref(&label)).set(is_damaged.into());
            for (key, connection) in &workspace.snapshot().catalog.connections {
                let is_up = connection.upstream.health() == Health::Ready;
                up.get_or_create(&[label.clone(), ("connection", key.clone())]).set(is_up.into());
            }
        }
        let signals = self.default.signals(false).await;
        let pressing =
            signals.iter().filter(|signal| signal.severity > Severity::Information).count();
        let gauge = |value: usize| ConstGauge::new(value as i64);

        let (Metrics { calls, durations, receipt_waits }, mut all) =
            (&self.node.metrics, Registry::with_prefix("counterfoil"));
        all.register("calls", "Calls that have ended", calls.clone());
        all.register(
            "call_duration_seconds",
            "From a call's receipt to its outcome",
            durations.clone(),
        );
        all.register(
            "receipt_wait_seconds",
            "How long a call waits for its receipt",
            receipt_waits.clone(),
        );
        all.register("calls_under_way", "Calls that have not ended", gauge(self.node.calls.len()));
        all.register("connection_up", "Whether a connection takes calls", up);
        all.register("chain_damaged", "Whether a chain is no longer signed", head);
        all.register("store_up", "Whether the store takes writes", gauge(self.is_ready().into()));
        all.register("signals", "Warnings and errors in the default workspace", gauge(pressing));

        let mut text = String::new();
        encode(&mut text, &all).map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(text)
    }
}

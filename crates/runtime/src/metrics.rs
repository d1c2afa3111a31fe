//! What Prometheus is told. No label comes from a caller.

use std::sync::OnceLock;
use std::time::Duration;

use catalog::Tool;
use model::Error;
use model::signals::{Health, Severity};
use parking_lot::RwLock;
use prometheus_client::encoding::prometheus_text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use receipts::Outcome;

use crate::{Gateway, Workspace};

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

/// Where a workspace's calls are counted, so that each series is looked up once. The key is empty
/// for the tools of no connection.
pub type SeriesByConnection = RwLock<foldhash::HashMap<String, Series>>;

#[derive(Default)]
pub struct Series {
    ok: OnceLock<Counter>,
    failed: OnceLock<Counter>,
    unknown: OnceLock<Counter>,
    durations: OnceLock<Histogram>,
}

impl Workspace {
    pub(crate) fn count(&self, tool: &Tool, outcome: Outcome, took: Duration) {
        let (metrics, key) = (&self.node.metrics, tool.path.connection().unwrap_or_default());
        let count_in = |series: &Series| {
            let calls = match outcome {
                Outcome::Ok => &series.ok,
                Outcome::Failed => &series.failed,
                Outcome::Unknown => &series.unknown,
                Outcome::Denied => return metrics.count_denial(self.id()),
            };
            calls.get_or_init(|| metrics.counter(self.id(), key, outcome)).inc();
            let durations = || metrics.durations.get_or_create_owned(&[("connection", key.into())]);
            series.durations.get_or_init(durations).observe(took.as_secs_f64());
        };
        if self.series.read().get(key).map(count_in).is_none() {
            count_in(self.series.write().entry(key.into()).or_default());
        }
    }
}

impl Metrics {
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
    pub async fn metrics(&self) -> Result<String, Error> {
        let up = Family::<Labels<2>, Gauge>::default();
        let head = Family::<Labels<1>, Gauge>::default();
        for workspace in self.open_workspaces() {
            let label = ("workspace", workspace.id().to_string());
            let is_damaged = workspace.notary.fault().await.is_some();
            head.get_or_create(std::array::from_ref(&label)).set(is_damaged.into());
            let snapshot = workspace.snapshot();
            for (key, connection) in &snapshot.catalog.connections {
                let is_up = snapshot.upstream(&connection.upstream).health() == Health::Ready;
                up.get_or_create(&[label.clone(), ("connection", key.clone())]).set(is_up.into());
            }
        }
        let signals = self.default.signals(false).await;
        let pressing =
            signals.iter().filter(|signal| signal.severity > Severity::Information).count();
        let gauge = |value: usize| ConstGauge::new(value as i64);

        let Metrics { calls, durations, receipt_waits } = &self.node.metrics;
        let mut all = Registry::with_prefix("counterfoil");
        all.register("calls", "Calls that have ended", calls.clone());
        let help = "From a call's receipt to its outcome";
        all.register("call_duration_seconds", help, durations.clone());
        let help = "How long a call waits for its receipt";
        all.register("receipt_wait_seconds", help, receipt_waits.clone());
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

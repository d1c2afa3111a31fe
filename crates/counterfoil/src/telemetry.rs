//! Where logs and traces go.

use std::io;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use opentelemetry::global::{self, BoxedTracer};
use opentelemetry::trace::TracerProvider as _;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{SpanExporter, WithExportConfig as _, WithHttpConfig as _};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use outbound::{Endpoint, Guard, Request};
use tokio::runtime::Handle;
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;
use url::Url;

const QUEUED_LINES_MAX: usize = 4096;
const EXPORT_PATIENCE: std::time::Duration = std::time::Duration::from_secs(10);

#[derive(Args, Clone, Copy, Default)]
pub struct Logging {
    /// How log lines are written
    #[arg(long, env = "COUNTERFOIL_LOG", value_enum, default_value_t, value_name = "FORMAT")]
    log: LogFormat,
    /// Log each request and each call too
    #[arg(long, env = "COUNTERFOIL_LOG_REQUESTS")]
    log_requests: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

/// Those that log. What a library logs is left out, as it may hold a secret.
const OWN_CRATES: [&str; 8] =
    ["admin", "counterfoil", "graph", "identity", "runtime", "server", "store", "upstreams"];
impl Logging {
    pub fn is_for_people(self) -> bool {
        self.log == LogFormat::Text
    }

    /// Nothing waits for stderr. What is still queued is written when the guard is dropped.
    pub fn to_stderr(self) -> WorkerGuard {
        let dropped = Arc::<OnceLock<ErrorCounter>>::default();
        let queue = NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES_MAX);
        let (queue, guard) = queue.finish(Stderr { dropped: dropped.clone(), reported: 0 });
        dropped.get_or_init(|| queue.error_counter());
        let level = if self.log_requests { LevelFilter::DEBUG } else { LevelFilter::INFO };
        let own = OWN_CRATES.map(|name| (name, level));
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(queue)
            .with_target(false)
            .log_internal_errors(false);
        let lines = match self.log {
            LogFormat::Text => lines.boxed(),
            LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(Targets::from_iter(own)).init();
        guard
    }
}

/// Says so in the log when lines are missing from it.
struct Stderr {
    dropped: Arc<OnceLock<ErrorCounter>>,
    reported: usize,
}

impl io::Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write(line)
    }

    /// This is called when the queue has been emptied.
    fn flush(&mut self) -> io::Result<()> {
        let dropped = self.dropped.get().map_or(0, ErrorCounter::dropped_lines);
        let missing = dropped - std::mem::replace(&mut self.reported, dropped);
        if missing > 0 {
            tracing::warn!("lines left out, as the log was not being read: {missing}");
        }
        Ok(())
    }
}

pub struct Traces(SdkTracerProvider);

impl Traces {
    /// `url` takes OTLP over HTTP. The standard `OTEL_` variables set headers and sampling.
    pub fn export_to(url: &Url) -> anyhow::Result<Self> {
        let client =
            Collector(Arc::new(Endpoint::new(url.clone(), &[], Guard::Open)?), Handle::current());
        let exporter = SpanExporter::builder()
            .with_http()
            .with_endpoint(url.as_str())
            .with_http_client(client);
        let resource = Resource::builder().with_service_name("counterfoil").build();
        global::set_text_map_propagator(TraceContextPropagator::new());
        let provider = SdkTracerProvider::builder().with_resource(resource);
        Ok(Self(provider.with_batch_exporter(exporter.build()?).build()))
    }

    pub fn tracer(&self) -> BoxedTracer {
        BoxedTracer::new(Box::new(self.0.tracer("counterfoil")))
    }

    pub async fn flush(self) {
        let _ = tokio::task::spawn_blocking(move || self.0.shutdown()).await;
    }
}

/// Our own HTTP client, for the exporter's thread.
#[derive(derive_more::Debug)]
#[debug("Collector")]
struct Collector(Arc<Endpoint>, Handle);

#[async_trait::async_trait]
impl HttpClient for Collector {
    async fn send_bytes(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, HttpError> {
        let ((head, body), endpoint) = (request.into_parts(), self.0.clone());
        let request = Request { method: head.method, path: None, headers: head.headers, body };
        let exchange = async move {
            let (head, body) = endpoint.send(request).await?.into_parts();
            body.whole(ByteSize::mib(1)).await.map(|body| http::Response::from_parts(head, body))
        };
        let in_time = async { tokio::time::timeout(EXPORT_PATIENCE, exchange).await };
        Ok(self.1.spawn(in_time).await???)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_crate_that_logs_is_heard() {
        let crates = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap();
        let logs = |folder: &std::fs::DirEntry| {
            let manifest = std::fs::read_to_string(folder.path().join("Cargo.toml"));
            manifest.is_ok_and(|manifest| manifest.contains("\ntracing."))
        };
        let mut names = Vec::from_iter(crates.flatten().filter(logs).map(|one| one.file_name()));
        names.sort();
        assert_eq!(names, super::OWN_CRATES);
    }
}

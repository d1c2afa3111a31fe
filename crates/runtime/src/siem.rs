//! Sending every chain on to a SIEM: in order, at least once, and apart from any call.

use std::sync::Arc;
use std::time::Duration;

use clock::Moment;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use jiff::Timestamp;
use model::{Error, WorkspaceId, new_id};
use outbound::{Endpoint, Guard, Request};
use receipts::Checkpoint;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use store::Cursor;
use tokio::time::{sleep, timeout};
use url::Url;

use crate::Gateway;

const WORKSPACE_HEADER: HeaderName = HeaderName::from_static("x-counterfoil-workspace");
const ROUND: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);
/// After this another node takes over from one that has died while it was sending.
const LEASE: Duration = Duration::from_secs(15);
const RETRY: Duration = Duration::from_secs(3);
/// What collectors take by default is a few times this.
const BATCH_BYTES_MAX: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum SiemFormat {
    /// Logs, over HTTP in JSON.
    Otlp,
    /// As in an export.
    Lines,
}

#[derive(Clone, PartialEq)]
pub struct Siem {
    pub url: Url,
    pub format: SiemFormat,
    pub headers: HeaderMap,
    /// Whether what is kept beside the chain goes too.
    pub with_arguments: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Heading {
    seq: Option<u64>,
    at: Timestamp,
    r#type: String,
    principal: Option<String>,
    tool: Option<String>,
}

/// A line that is no record.
#[derive(Serialize)]
#[serde(tag = "type")]
enum Notice {
    #[serde(rename = "head.signed")]
    Signed(Checkpoint),
}

fn attribute(key: &str, text: &str) -> Value {
    json!({ "key": key, "value": { "stringValue": text } })
}

/// Each line is a record's body as it is, so that its hash can be checked.
fn as_logs(workspace: &WorkspaceId, lines: &[&str]) -> String {
    let records = lines.iter().map(|line| {
        let Heading { seq, at, r#type, principal, tool } =
            serde_json::from_str(line).unwrap_or_default();
        let texts = [
            ("counterfoil.type", Some(r#type.clone())),
            ("counterfoil.principal", principal),
            ("counterfoil.tool", tool),
        ];
        let texts = texts.into_iter().filter_map(|(key, text)| Some(attribute(key, &text?)));
        let seq = seq.map(|seq| {
            json!({
                "key": "counterfoil.seq",
                "value": { "intValue": seq.to_string() },
            })
        });
        let (severity, name) = if r#type == "tool.denied" { (13, "WARN") } else { (9, "INFO") };
        json!({
            "timeUnixNano": at.as_nanosecond().to_string(),
            "severityNumber": severity,
            "severityText": name,
            "body": { "stringValue": line },
            "attributes": Value::from_iter(texts.chain(seq)),
        })
    });
    let resource =
        [attribute("service.name", "counterfoil"), attribute("counterfoil.workspace", workspace)];
    let logs = json!({ "scope": { "name": "receipts" }, "logRecords": Value::from_iter(records) });
    json!({
        "resourceLogs": [{ "resource": { "attributes": resource }, "scopeLogs": [logs] }],
    })
    .to_string()
}

struct Sender {
    siem: Siem,
    endpoint: Option<Endpoint>,
    gateway: Arc<Gateway>,
    /// Among the nodes.
    id: String,
}

impl Siem {
    pub(crate) async fn run(self, gateway: Arc<Gateway>) {
        let endpoint = Endpoint::new(self.url.clone(), &[], Guard::Open).ok();
        let sender = Sender { siem: self, endpoint, gateway, id: new_id("node") };
        loop {
            match sender.round().await {
                Ok(true) => {}
                Ok(false) => sleep(ROUND).await,
                Err(error) => {
                    tracing::debug!("the store does not say what to send to the SIEM: {error}");
                    sleep(RETRY).await;
                }
            }
        }
    }
}

impl Sender {
    /// Sends a batch of each chain, and says whether any has more.
    async fn round(&self) -> Result<bool, Error> {
        let mut has_more = false;
        for workspace in self.gateway.node.store.chains_to_send().await? {
            has_more |= self.advance(&workspace).await?;
        }
        Ok(has_more)
    }

    async fn advance(&self, workspace: &WorkspaceId) -> Result<bool, Error> {
        const FULL_BATCH: usize = 100;
        let (ledger, notary) = self.gateway.chain(workspace).await?;
        let Some(cursor) = ledger.take_cursor(&self.id, Moment::now() + LEASE).await? else {
            return Ok(false);
        };
        let (page, last) = match ledger.lines_after(cursor.seq, self.siem.with_arguments).await {
            Ok(read) => read.unwrap_or((String::new(), cursor.seq)),
            // As a fault it is signalled, and holds retention back.
            Err(error) => {
                let (again, fault) = (Moment::now() + RETRY, Some(error.to_string()));
                ledger.leave_cursor(&self.id, cursor, again, fault).await?;
                return Ok(false);
            }
        };
        let (all, mut bytes) = (Vec::from_iter(page.lines()), 0);
        let fits = |line: &&str| {
            bytes += line.len();
            bytes - line.len() < BATCH_BYTES_MAX
        };
        let mut lines = Vec::from_iter(all.iter().copied().take_while(fits));
        let has_more = lines.len() < all.len() || lines.len() >= FULL_BATCH;
        let mut next = Cursor { seq: last - (all.len() - lines.len()) as u64, ..cursor };
        let head = notary.head_for(next).await?.map(|head| {
            next.signed = head.head.seq;
            json!(Notice::Signed(head)).to_string()
        });
        lines.extend(head.as_deref());
        let (reached, again, fault) = match self.send(workspace, &lines).await {
            Ok(()) => (next, Moment::default(), None),
            Err(why) => (cursor, Moment::now() + RETRY, Some(why)),
        };
        let has_more = has_more && fault.is_none();
        ledger.leave_cursor(&self.id, reached, again, fault).await?;
        Ok(has_more)
    }

    async fn send(&self, workspace: &WorkspaceId, lines: &[&str]) -> Result<(), String> {
        let (body, media_type) = match self.siem.format {
            _ if lines.is_empty() => return Ok(()),
            SiemFormat::Otlp => (as_logs(workspace, lines), "application/json"),
            SiemFormat::Lines => (lines.join("\n") + "\n", "application/x-ndjson"),
        };
        let mut headers = self.siem.headers.clone();
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(media_type));
        headers.extend(HeaderValue::from_str(workspace).map(|id| (WORKSPACE_HEADER, id)));
        let request =
            Request { method: Method::POST, headers, body: body.into(), ..Request::default() };
        // The URL may be a secret, so no error that might name it is passed on.
        let sending = async { self.endpoint.as_ref()?.send(request).await.ok() };
        let status =
            timeout(PATIENCE, sending).await.ok().flatten().ok_or("it cannot be reached")?.status();
        status.is_success().then_some(()).ok_or_else(|| format!("it answered {status}"))
    }
}

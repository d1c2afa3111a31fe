//! Telling people of approvals that wait, and of signals. Each is told by one node, once a day.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use hmac::{Hmac, KeyInit as _, Mac as _};
use http::Method;
use http::header::CONTENT_TYPE;
use jiff::{SignedDuration, Timestamp};
use model::signals::Severity;
use model::{ApprovalState, Error};
use outbound::{Endpoint, Guard, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::time::timeout;
use url::Url;

use crate::Gateway;
use crate::tickets::Ticket;
use crate::workspace::Workspace;

const PATIENCE: Duration = Duration::from_secs(10);
const ROUND: Duration = Duration::from_secs(5);

#[derive(Clone, PartialEq)]
pub struct Webhook {
    pub url: Url,
    /// Signs each body.
    pub secret: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Told;

impl Ticket for Told {
    const PURPOSE: &str = "told";
    const LIFETIME: SignedDuration = SignedDuration::from_hours(24);
}

/// Chat services read these three as markup.
fn plain(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Workspace {
    /// Each with what tells it from the others. No arguments are in them.
    async fn news(&self) -> Result<Vec<(String, Value)>, Error> {
        let can_ask = self.snapshot().catalog.applications.programs.can_ask();
        let cases = if can_ask { self.cases(0).await? } else { Vec::new() };
        let mut news = Vec::new();
        for case in cases.into_iter().filter(|case| case.state == ApprovalState::Pending) {
            let (link, request) = (self.approval_page(&case.id), &case.request);
            let text = format!("{} asks to call {}: {link}", request.caller, request.tool);
            let body = json!({
                "type": "approval.requested", "text": plain(&text), "link": link,
                "id": case.id, "caller": request.caller, "tool": request.tool,
            });
            news.push((case.id.to_string(), body));
        }
        let signals = self.signals(false).await;
        for signal in signals.iter().filter(|signal| signal.severity > Severity::Information) {
            let text = plain(&format!("{}: {}", signal.key, signal.message));
            let link = self.node.console(self.id(), "signals");
            let body =
                json!({ "type": "signal.raised", "text": text, "link": link, "signal": signal });
            news.push((format!("{} {} {}", self.id(), signal.key, signal.code), body));
        }
        Ok(news)
    }
}

impl Webhook {
    async fn send(&self, body: String) -> Result<(), String> {
        let mut request = Request { method: Method::POST, ..Request::default() };
        request.headers.insert(CONTENT_TYPE, "application/json".try_into().expect("it is valid"));
        if let Some(secret) = &self.secret {
            let mac =
                Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("any length will do");
            let digits = hex::encode(mac.chain_update(&body).finalize().into_bytes());
            let signature = format!("sha256={digits}").try_into().expect("it is valid");
            request.headers.insert("x-counterfoil-signature", signature);
        }
        // The URL is a secret, so no error that might name it is passed on.
        let send = async {
            let endpoint = Endpoint::new(self.url.clone(), &[], Guard::Open).ok()?;
            endpoint.send(Request { body: body.into(), ..request }).await.ok()
        };
        let status =
            timeout(PATIENCE, send).await.ok().flatten().ok_or("it cannot be reached")?.status();
        status.is_success().then_some(()).ok_or_else(|| format!("it answered {status}"))
    }

    pub async fn run(self, gateway: Arc<Gateway>) {
        let (mut told, mut was_failing) = (HashSet::new(), false);
        loop {
            let outcome = self.tell(&gateway, &mut told).await;
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::warn!("the webhook is tried again until it works: {error}");
            }
            was_failing = outcome.is_err();
            let _ = timeout(ROUND, gateway.node.news.notified()).await;
        }
    }

    /// `told` saves asking the store again about what is still so.
    async fn tell(&self, gateway: &Gateway, told: &mut HashSet<String>) -> Result<(), Error> {
        let (node, mut current) = (&gateway.node, HashSet::new());
        for workspace in gateway.open_workspaces() {
            for (key, mut body) in workspace.news().await? {
                current.insert(key.clone());
                if told.contains(&key) {
                    continue;
                }
                (body["workspace"], body["at"]) = (json!(workspace.id()), json!(Timestamp::now()));
                match node.issue(&key, &Told).await {
                    Ok(_) if let Err(why) = self.send(body.to_string()).await => {
                        node.spend::<Told>(&key).await?;
                        return Err(Error::Provider(why));
                    }
                    Ok(_) | Err(Error::Conflict(_)) => drop(told.insert(key)),
                    Err(error) => return Err(error),
                }
            }
        }
        told.retain(|key| current.contains(key));
        Ok(())
    }
}

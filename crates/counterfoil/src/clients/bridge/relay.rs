//! The bridge's side towards the gateway.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context as _, anyhow};
use client::commands::tools;
use client::output::verbatim;
use client::remote::{REPLY_MAX, Remote, TOKEN_VARIABLE, URL_VARIABLE, refusal, variable};
use client::{Place, note};
use http::{HeaderMap, Method, StatusCode};
use mcp::client::Events;
use mcp::headers::{self, Mirrored};
use mcp::jsonrpc::{self, HEADER_MISMATCH, INTERNAL_ERROR, Message, RpcError};
use mcp::{Members, incoming};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use crate::clients::profile::{Home, Profile};

const RECONNECT_PAUSE: Duration = Duration::from_secs(2);

pub struct Bridge {
    profile: Option<PathBuf>,
    place: Place,
    link: Mutex<Option<GatewayLink>>,
    /// The header of a legacy client's session, once it has one.
    session: Mutex<HeaderMap>,
    /// By tool, the arguments that a modern request must repeat as headers.
    mirrored: Mutex<HashMap<String, Mirrored>>,
}

#[derive(Clone)]
struct GatewayLink {
    remote: Remote,
    patience: Duration,
}

/// A request from the client.
pub struct Request {
    pub id: Box<RawValue>,
    pub method: String,
    pub line: String,
}

fn print(message: &str) -> anyhow::Result<()> {
    verbatim(&message.replace(['\r', '\n'], " "))
}

/// Up to the answer, if the stream holds one.
async fn print_all(response: outbound::Response) -> anyhow::Result<()> {
    let mut events = Events::new(response.into_body(), REPLY_MAX);
    while let Some(message) = events.next().await? {
        print(&message)?;
        if let Ok(Message::Response { .. }) = Message::parse(message.as_bytes()) {
            break;
        }
    }
    Ok(())
}

impl Bridge {
    pub fn new(profile: Option<PathBuf>, place: Place) -> anyhow::Result<Self> {
        let (link, session, mirrored) = Default::default();
        let bridge = Self { profile, place, link, session, mirrored };
        bridge.credentials().map(|_| bridge)
    }

    /// Never the operator's. Read anew for each link, so that a new `mcp install` takes effect.
    fn credentials(&self) -> anyhow::Result<(Home, String)> {
        let profile = self.profile.as_deref().map(Profile::load).transpose()?;
        let (home, token) = profile.map(|profile| (profile.gateway, profile.token)).unzip();
        let token = variable(TOKEN_VARIABLE).or(token).with_context(|| {
            format!(
                "the bridge has no token: run `counterfoil mcp install CLIENT`, or set \
                 {TOKEN_VARIABLE}"
            )
        })?;
        // A saved token goes only to the gateway that it was made for.
        let home = home.filter(|_| variable(URL_VARIABLE).and(variable(TOKEN_VARIABLE)).is_none());
        Ok((home.map_or_else(|| Home::of(&self.place), Ok)?, token))
    }

    async fn link(&self, is_stale: bool) -> anyhow::Result<GatewayLink> {
        let mut link = self.link.lock().await;
        if let Some(link) = link.as_ref().filter(|_| !is_stale) {
            return Ok(link.clone());
        }
        let (home, token) = self.credentials()?;
        let remote = Remote::new(&home.reach().await?, &token)?;
        Ok(link.insert(GatewayLink { patience: remote.call_patience().await?, remote }).clone())
    }

    /// Only in a session, and only over the link that there is: this starts no gateway.
    async fn send_in_session(&self, method: Method, body: String) -> Option<outbound::Response> {
        let session = Some(self.session.lock().await.clone()).filter(|all| !all.is_empty())?;
        let GatewayLink { remote, patience } = self.link.lock().await.clone()?;
        timeout(patience, remote.send_mcp(method, session, body)).await.ok()?.ok()
    }

    /// Passes on a notification, or the answer to a question.
    pub async fn tell(&self, line: String) {
        self.send_in_session(Method::POST, line).await;
    }

    /// Passes on a legacy session's notifications, for ever.
    pub async fn listen(self: Arc<Self>) {
        loop {
            let response = self.send_in_session(Method::GET, String::new()).await;
            if let Some(stream) = response.filter(Events::are_in) {
                let _ = print_all(stream).await;
            }
            sleep(RECONNECT_PAUSE).await;
        }
    }

    pub async fn answer(self: Arc<Self>, request: Request) {
        if let Err(error) = self.relay(&request).await {
            note!("{error:#}");
            let error = RpcError::new(INTERNAL_ERROR, format!("Counterfoil: {error:#}"));
            let _ = print(&jsonrpc::failure(Some(&request.id), &error));
        }
    }

    /// A request is sent a second time only if the first is known not to have been carried out.
    async fn relay(&self, request: &Request) -> anyhow::Result<()> {
        const UNKNOWN: &str = "so the request may or may not have taken effect";
        let (mut link, mut may_retry) = (self.link(false).await?, true);
        loop {
            let is_first = std::mem::take(&mut may_retry);
            let headers = self.headers(request).await;
            let sent = link.remote.send_mcp(Method::POST, headers, request.line.clone());
            let late = || format!("the gateway did not answer in time, {UNKNOWN}");
            let sent = timeout(link.patience, sent).await.with_context(late)?;
            let is_turned_away = sent.as_ref().map_or_else(
                |error| matches!(error, outbound::Error::Unsent(_)),
                |response| response.status() == StatusCode::UNAUTHORIZED,
            );
            if is_turned_away && is_first {
                link = self.link(true).await?;
                continue;
            }

            let response = sent?;
            if let Some(id) = response.headers().get(headers::SESSION) {
                self.session.lock().await.insert(headers::SESSION, id.clone());
            }
            if Events::are_in(&response) {
                // The gateway says nothing more to a legacy request that was cancelled.
                return print_all(response).await.map_err(|error| anyhow!("{error:#}, {UNKNOWN}"));
            }
            let (status, body) = (response.status(), response.into_body().whole(REPLY_MAX));
            let body = timeout(link.patience, body).await.with_context(late)??;
            match Message::parse(&body) {
                Ok(Message::Response { outcome: Err(error), .. })
                    if error.code == HEADER_MISMATCH && is_first =>
                {
                    self.learn_headers(&link.remote).await?;
                }
                Ok(Message::Response { id: None, outcome: Err(error) }) => {
                    return print(&jsonrpc::failure(Some(&request.id), &error));
                }
                Ok(Message::Response { .. }) => return print(&String::from_utf8_lossy(&body)),
                _ => return Err(refusal(status, &body)),
            }
        }
    }

    async fn learn_headers(&self, remote: &Remote) -> anyhow::Result<()> {
        let mirrored = |tool: &Value| {
            Some((tool["name"].as_str()?.into(), Mirrored::of(&tool["inputSchema"]).ok()?))
        };
        *self.mirrored.lock().await =
            tools::list(remote).await?.iter().filter_map(mirrored).collect();
        Ok(())
    }

    async fn headers(&self, request: &Request) -> HeaderMap {
        static RUN: LazyLock<String> = LazyLock::new(model::random_secret);
        let message = Members::of(&request.line).unwrap_or_default();
        let params: Members = message.get("params").unwrap_or_default();
        let Some(version) = incoming::modern_version(&params) else {
            return self.session.lock().await.clone();
        };
        let mut sent = HeaderMap::from_iter([
            (headers::VERSION, headers::encode(&version)),
            (headers::METHOD, headers::encode(&request.method)),
            (headers::BRIDGE, headers::encode(&RUN)),
        ]);
        let name = headers::named_by(&request.method).and_then(|key| params.get::<String>(key));
        if let Some(name) = name {
            let known = self.mirrored.lock().await;
            if let Some(mirrored) = known.get(&name).filter(|mirrored| !mirrored.is_empty()) {
                sent.extend(mirrored.headers(&params.get("arguments").unwrap_or_default()));
            }
            sent.insert(headers::NAME, headers::encode(&name));
        }
        sent
    }
}

//! Hearing of a server's changes: to its lists, and to the resources that anybody follows.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use serde_json::json;
use tokio::sync::{broadcast, watch};
use tokio::time::{Instant, sleep, timeout};

use super::{Client, Error, Outgoing, Transport};
use crate::jsonrpc::METHOD_NOT_FOUND;
use crate::{Era, quote};

const PAUSE_MIN: Duration = Duration::from_millis(500);
const PAUSE_MAX: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(2);
const UPDATES_WAITING_MAX: usize = 256;

/// They outlast any one connection to the server.
#[derive(Default)]
pub struct Subscriptions {
    /// How many follow each URI.
    wanted: watch::Sender<BTreeMap<String, usize>>,
    /// Those that the server has been told of.
    pub(super) held: watch::Sender<BTreeSet<String>>,
    updates: std::sync::OnceLock<broadcast::Sender<String>>,
}

/// One follower of one resource, until it is dropped.
pub struct Subscription {
    all: Arc<Subscriptions>,
    uri: String,
    updates: broadcast::Receiver<String>,
}

impl Subscriptions {
    pub fn follow(self: &Arc<Self>, uri: &str) -> Subscription {
        self.wanted.send_if_modified(|all| {
            let followers = all.entry(uri.into()).or_default();
            *followers += 1;
            *followers == 1
        });
        let updates = self.updates.get_or_init(|| broadcast::Sender::new(UPDATES_WAITING_MAX));
        Subscription { all: self.clone(), uri: uri.into(), updates: updates.subscribe() }
    }

    pub fn are_any(&self) -> bool {
        !self.wanted.borrow().is_empty()
    }

    pub(super) fn announce(&self, uri: String) {
        let _ = self.updates.get().map(|updates| updates.send(uri));
    }
}

impl Subscription {
    pub fn is_of(&self, all: &Arc<Subscriptions>) -> bool {
        Arc::ptr_eq(&self.all, all)
    }

    /// Waits a little for the server to know of it.
    pub async fn settled(&self) {
        let mut held = self.all.held.subscribe();
        let _ = timeout(PATIENCE, held.wait_for(|held| held.contains(&self.uri))).await;
    }

    /// Gives the URI of what has changed: the resource, or a part of it.
    pub async fn updated(&mut self) -> String {
        loop {
            let Ok(uri) = self.updates.recv().await else { return self.uri.clone() };
            let rest = uri.strip_prefix(self.uri.trim_end_matches('/'));
            if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '#', '?'])) {
                return uri;
            }
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.all.wanted.send_if_modified(|all| {
            all.entry(self.uri.clone()).and_modify(|followers| *followers -= 1);
            all.get(&self.uri) == Some(&0) && all.remove(&self.uri).is_some()
        });
    }
}

impl Client {
    pub(super) async fn listen(&self) -> Infallible {
        self.options().subscriptions.held.send_replace(BTreeSet::new());
        tokio::select! {
            never = self.keep_stream_open() => never,
            never = self.keep_subscribed(), if self.era == Era::Legacy => never,
        }
    }

    async fn keep_stream_open(&self) -> Infallible {
        let mut pause = PAUSE_MIN;
        // A legacy server may ask its questions there, whatever it has declared.
        while self.era == Era::Legacy || self.introduction.announces_changes() {
            let opened = Instant::now();
            let ended = match (&self.transport, self.era) {
                (Transport::Stdio(_) | Transport::Sse(_), Era::Legacy) => break,
                (Transport::Http(http), Era::Legacy) => http.listen().await,
                (_, Era::Modern) => self.listen_by_request().await,
            };
            if ended.is_err_and(|error| {
                error.status() == Some(StatusCode::METHOD_NOT_ALLOWED)
                    || error.status().is_some() && !self.introduction.announces_changes()
                    || error.code() == Some(METHOD_NOT_FOUND)
            }) {
                break;
            }
            pause = if opened.elapsed() > pause { PAUSE_MIN } else { PAUSE_MAX.min(pause * 2) };
            sleep(pause).await;
            // A change may have gone unheard meanwhile, or the server may be gone.
            self.options().relist.notify_one();
        }
        pending().await
    }

    /// A modern stream's filter is fixed, so another is opened whenever the wanted URIs change.
    async fn listen_by_request(&self) -> Result<(), Error> {
        let mut wanted = self.options().subscriptions.wanted.subscribe();
        loop {
            let filter = json!({
                "toolsListChanged": true,
                "promptsListChanged": true,
                "resourcesListChanged": true,
                "resourceSubscriptions": Vec::from_iter(wanted.borrow_and_update().keys()),
            });
            let params = [("notifications", &*filter.to_string())];
            let request = Outgoing::plain(Era::Modern, "subscriptions/listen", &params);
            tokio::select! {
                ended = self.transport.request(request) => return ended.map(drop),
                _ = wanted.changed() => {}
            }
        }
    }

    async fn keep_subscribed(&self) -> Infallible {
        let all = &self.options().subscriptions;
        let (mut wanted, mut held) = (all.wanted.subscribe(), all.held.subscribe());
        loop {
            let new = BTreeSet::from_iter(wanted.borrow_and_update().keys().cloned());
            let Some(uri) = new.symmetric_difference(&held.borrow_and_update()).next().cloned()
            else {
                tokio::select! {
                    _ = wanted.changed() => continue,
                    _ = held.changed() => continue,
                }
            };
            let method =
                if new.contains(&uri) { "resources/subscribe" } else { "resources/unsubscribe" };
            let request = Outgoing::plain(Era::Legacy, method, &[("uri", &quote(&uri))]);
            // A server that refuses sends no updates, and is not asked again.
            let _ = timeout(PATIENCE, self.transport.request(request)).await;
            all.held.send_modify(|held| _ = held.remove(&uri) || held.insert(uri));
        }
    }
}

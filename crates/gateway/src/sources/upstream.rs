//! What a connection leads to, as calls see it. Its supervisor keeps it usable.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use connectors::Manifest;
use jiff::{SignedDuration, Timestamp};
use mcp::client::{Client, Subscriptions, Target};
use mcp::{Era, ToolResult};
use model::resources::{Backend, Connection, Destination, Exposure, OAuth};
use model::secrets::Secrets;
use outbound::Tokens as _;
use parking_lot::Mutex;
use receipts::FailureReason;
use serde::{Deserialize, Serialize};
use store::{Resource, Verdict};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::grants::Wallet;
use super::rest::Provider;
use super::supervisor::Supervisor;
use crate::Failure;
use crate::dispatch::Remedy;
use crate::offerings::Offerings;
use crate::workspace::Workspace;

/// How long a call waits for a server that was down to turn out to be back.
const SECOND_CHANCE: Duration = Duration::from_secs(1);
const REBUFF_SHOWN_FOR: SignedDuration = SignedDuration::from_hours(1);
const CAUSE_CHARS_MAX: usize = 2000;

pub struct Upstream {
    /// Of its connection.
    pub key: String,
    /// Of what holds its credential: the connection, or a member's link.
    pub(super) uid: String,
    /// What its holder is to do when the credential is dead.
    pub mending: String,
    pub(super) is_from_file: bool,
    /// Whether it is one member's own account.
    pub(super) is_personal: bool,
    pub destination: Destination,
    pub manifest: Option<Cow<'static, Manifest>>,
    verdict: Option<Verdict>,
    pub(super) era: Option<Era>,
    pub(super) expose: BTreeSet<Exposure>,
    pub seats: crate::dispatch::Seats,
    pub offerings: Offerings,
    pub subscriptions: Arc<Subscriptions>,
    pub secrets: Secrets,
    /// The OAuth tokens in use, which are secrets too.
    pub(super) tokens: ArcSwap<Secrets>,
    pub(super) wallet: Arc<tokio::sync::Mutex<Wallet>>,
    pub(super) is_dead: AtomicBool,
    pub(super) state: watch::Sender<State>,
    /// What was wrong with its last listing.
    pub(super) faults: Mutex<Vec<String>>,
    /// The tool whose call the provider last refused the credential for, and when.
    rebuff: Mutex<Option<(String, Timestamp)>>,
    /// Asks the supervisor to list the tools or, if the server is down, to try it again.
    pub(super) relist: Arc<Notify>,
    /// How many attempts at a listing have begun, and how many have ended.
    pub(super) looks: watch::Sender<(u64, u64)>,
    pub(super) retired: CancellationToken,
    is_started: AtomicBool,
}

#[derive(Clone)]
pub(super) enum State {
    /// Its tools are listed, and calls wait.
    Starting,
    Ready(Channel),
    Down(Arc<str>),
}

#[derive(Clone)]
pub(super) enum Channel {
    Mcp(Arc<Client>),
    Api(Arc<Provider>),
    /// It only holds a credential.
    None,
}

impl Channel {
    fn is_open(&self) -> bool {
        !matches!(self, Self::Mcp(client) if !client.is_open())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Starting,
    Ready,
    Down,
}

impl Upstream {
    pub fn new(
        key: &str,
        resource: &Resource,
        spec: &Connection,
        destination: Destination,
    ) -> Self {
        // A personal connection's own credential is for listing tools, which only a server needs.
        let needs_own = spec.personal.is_none() || matches!(destination.backend, Backend::Mcp(_));
        let awaits_sign_in =
            needs_own && destination.oauth.as_ref().is_some_and(OAuth::needs_a_person);
        let is_dead = resource.verdict.map_or(awaits_sign_in, |verdict| !verdict.is_valid);

        let state = match is_dead {
            true => State::Down(
                format!("it has no working credential; run `counterfoil connect {key}`").into(),
            ),
            false => State::Starting,
        };
        Self {
            key: key.into(),
            mending: format!("Run `counterfoil connect {key}`"),
            uid: resource.uid.clone(),
            is_from_file: resource.from_file,
            is_personal: false,
            verdict: resource.verdict,
            secrets: destination.secrets(),
            tokens: ArcSwap::default(),
            wallet: Arc::default(),
            is_dead: is_dead.into(),
            state: watch::Sender::new(state),
            faults: Mutex::default(),
            rebuff: Mutex::default(),
            relist: Arc::default(),
            looks: watch::Sender::default(),
            retired: CancellationToken::new(),
            is_started: AtomicBool::new(false),
            destination,
            manifest: spec.connector(),
            era: spec.era,
            expose: spec.expose.clone(),
            seats: Default::default(),
            offerings: Offerings::default(),
            subscriptions: Arc::default(),
        }
    }

    /// The same connection, as the member of `link` reaches it.
    pub fn for_link(
        &self,
        link: &Resource,
        spec: &Connection,
        destination: Destination,
        mending: String,
    ) -> Self {
        Self {
            mending,
            is_personal: true,

            is_from_file: self.is_from_file,
            ..Self::new(&self.key, link, spec, destination)
        }
    }

    /// Whether this one can go on in place of `other`. A new verdict may come with new tokens.
    pub fn serves_as(&self, other: &Self) -> bool {
        (&self.uid, &self.destination, &self.manifest, self.era, self.verdict)
            == (&other.uid, &other.destination, &other.manifest, other.era, other.verdict)
            && (&self.expose, self.is_dead()) == (&other.expose, other.is_dead())
    }

    pub fn label(&self) -> &str {
        self.manifest.as_ref().map_or(&self.key, |manifest| &manifest.label)
    }

    /// Whether it is known to have no credential that works.
    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Ordering::Relaxed)
    }

    fn supervisor(self: &Arc<Self>, workspace: &Arc<Workspace>) -> Supervisor {
        Supervisor { upstream: self.clone(), workspace: workspace.clone() }
    }

    pub fn start(self: &Arc<Self>, workspace: &Arc<Workspace>) {
        if !self.is_dead() && !self.is_started.swap(true, Ordering::Relaxed) {
            workspace.node.supervisors.spawn(self.supervisor(workspace).run());
        }
    }

    pub async fn condemn(self: &Arc<Self>, workspace: &Arc<Workspace>) {
        self.supervisor(workspace).condemn().await;
    }

    pub async fn access_token(
        self: &Arc<Self>,
        workspace: &Arc<Workspace>,
    ) -> Result<String, Failure> {
        let token = self.supervisor(workspace).token(None).await;
        token.map_err(|error| {
            self.explain(Failure::new(FailureReason::NotDispatched, error.to_string()))
        })
    }

    /// Ends the process or session, once the calls under way have finished.
    pub fn retire(&self) {
        self.retired.cancel();
    }

    pub fn look_again(&self) {
        self.relist.notify_one();
    }

    /// Returns once the server has been asked for its tools anew, whatever came of it.
    pub async fn looked_again(&self) {
        if self.is_dead() {
            return;
        }
        let mut looks = self.looks.subscribe();
        let (begun, _) = *looks.borrow();
        self.look_again();
        let _ = looks.wait_for(|&(_, ended)| ended > begun).await;
    }

    pub async fn settled(&self) {
        let _ = self.state.subscribe().wait_for(|state| !matches!(state, State::Starting)).await;
    }

    pub fn health(&self) -> Health {
        match *self.state.borrow() {
            State::Starting => Health::Starting,
            State::Ready(_) => Health::Ready,
            State::Down(_) => Health::Down,
        }
    }

    pub fn outage(&self) -> Option<Arc<str>> {
        if let State::Down(cause) = &*self.state.borrow() { Some(cause.clone()) } else { None }
    }

    pub fn faults(&self) -> Vec<String> {
        self.faults.lock().clone()
    }

    pub(super) fn note_rebuff(&self, tool: &str) {
        *self.rebuff.lock() = Some((tool.into(), Timestamp::now()));
    }

    pub fn recent_rebuff(&self) -> Option<(String, Timestamp)> {
        self.rebuff.lock().clone().filter(|(_, at)| Timestamp::now() < *at + REBUFF_SHOWN_FOR)
    }

    async fn channel(&self) -> Channel {
        if let State::Ready(channel) = &*self.state.borrow()
            && channel.is_open()
        {
            return channel.clone();
        }
        Box::pin(self.channel_once_decided()).await
    }

    async fn channel_once_decided(&self) -> Channel {
        let is_remote = matches!(self.destination.backend, Backend::Mcp(Target::Http { .. }));
        if self.outage().is_some() && is_remote {
            let _ = timeout(SECOND_CHANCE, self.looked_again()).await;
        }
        let is_decided = |state: &State| match state {
            State::Starting => false,
            State::Ready(channel) => channel.is_open(),
            State::Down(_) => true,
        };
        match self.state.subscribe().wait_for(is_decided).await.as_deref() {
            Ok(State::Ready(channel)) => channel.clone(),
            _ => Channel::None,
        }
    }

    /// The cause can name a host or hold a process's output, so it is the operator's to see.
    fn unavailable(&self) -> Failure {
        let advice = "`counterfoil signals` tells its operator why";
        let cause = format!("the connection `{}` is unavailable; {advice}", self.key);
        self.explain(Failure::own(FailureReason::NotDispatched, cause))
    }

    pub(super) async fn client(&self) -> Result<Arc<Client>, Failure> {
        if let Channel::Mcp(client) = self.channel().await {
            Ok(client)
        } else {
            Err(self.unavailable())
        }
    }

    pub async fn provider(&self) -> Result<Arc<Provider>, Failure> {
        if let Channel::Api(provider) = self.channel().await {
            Ok(provider)
        } else {
            Err(self.unavailable())
        }
    }

    pub fn reconnect_advice(&self) -> String {
        format!("Your {} connection is no longer valid. {}, then retry", self.label(), self.mending)
    }

    /// Whatever went wrong, a dead credential is what must be mended.
    pub(super) fn explain(&self, failure: Failure) -> Failure {
        match self.is_dead() {
            true => Failure {
                cause: self.reconnect_advice(),
                is_own: true,
                remedy: Some(Remedy::Reconnect),
                ..failure
            },
            false => failure,
        }
    }

    pub(super) fn safe(&self, cause: impl ToString) -> String {
        let cause = cause.to_string();
        format!("{:.CAUSE_CHARS_MAX$}", self.tokens.load().mask(&self.secrets.mask(&cause)))
    }

    pub(super) fn masked_json(&self, json: &str) -> String {
        self.tokens.load().mask_data(&self.secrets.mask_data(json)).into()
    }

    pub(super) fn masked(&self, result: ToolResult) -> Result<ToolResult, Failure> {
        let once = self.secrets.mask_data(result.json());
        match (&once, self.tokens.load().mask_data(&once)) {
            (Cow::Borrowed(_), Cow::Borrowed(_)) => Ok(result),
            (_, masked) => ToolResult::parse(&masked).map_err(|_| {
                Failure::new(FailureReason::BadReply, "the result holds a credential")
            }),
        }
    }
}

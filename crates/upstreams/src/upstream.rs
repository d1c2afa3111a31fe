//! What a connection leads to, as calls see it. Its supervisor keeps it usable.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use documents::{Backend, UpstreamSpec};
use jiff::{SignedDuration, Timestamp};
use mcp::client::{Client, Subscriptions, Target};
use model::secrets::Secrets;
use model::signals::Health;
use outbound::Tokens as _;
use parking_lot::Mutex;
use receipts::FailureReason;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::grants::Wallet;
use super::supervisor::Supervisor;
use crate::failure::screened;
use crate::offerings::Offerings;
use crate::{Failure, Provider, Registrar, Remedy, Seats};

/// How long a call waits for a server that was down to turn out to be back.
const SECOND_CHANCE: Duration = Duration::from_secs(1);
const REBUFF_SHOWN_FOR: SignedDuration = SignedDuration::from_hours(1);

pub struct Upstream {
    pub spec: Arc<UpstreamSpec>,
    pub seats: Seats,
    pub offerings: Offerings,
    pub subscriptions: Arc<Subscriptions>,
    /// With the OAuth tokens in use.
    pub(crate) secrets: ArcSwap<Secrets>,
    pub(crate) wallet: Arc<tokio::sync::Mutex<Wallet>>,
    pub(crate) is_dead: AtomicBool,
    pub(crate) state: watch::Sender<State>,
    /// What was wrong with its last listing.
    pub(crate) faults: Mutex<Vec<String>>,
    /// The tool whose call the provider last refused the credential for, and when.
    rebuff: Mutex<Option<(String, Timestamp)>>,
    /// Asks the supervisor to list the tools or, if the server is down, to try it again.
    pub(crate) relist: Arc<Notify>,
    /// How many attempts at a listing have begun, and how many have ended.
    pub(crate) looks: watch::Sender<(u64, u64)>,
    pub(crate) retired: CancellationToken,
    is_started: AtomicBool,
}

#[derive(Clone)]
pub(crate) enum State {
    /// Its tools are listed, and calls wait.
    Starting,
    Ready(Channel),
    Down(Arc<str>),
}

#[derive(Clone)]
pub(crate) enum Channel {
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

impl Upstream {
    /// It reaches nothing until it is started.
    pub fn new(spec: Arc<UpstreamSpec>) -> Self {
        let key = &spec.key;
        let state = match spec.is_dead {
            true => State::Down(
                format!("it has no working credential; run `counterfoil connect {key}`").into(),
            ),
            false => State::Starting,
        };
        Self {
            secrets: ArcSwap::from_pointee(spec.secrets.iter().cloned().collect()),
            wallet: Arc::default(),
            is_dead: spec.is_dead.into(),
            state: watch::Sender::new(state),
            faults: Mutex::default(),
            rebuff: Mutex::default(),
            relist: Arc::default(),
            looks: watch::Sender::default(),
            retired: CancellationToken::new(),
            is_started: AtomicBool::new(false),
            spec,
            seats: Default::default(),
            offerings: Offerings::default(),
            subscriptions: Arc::default(),
        }
    }

    /// Whether it is known to have no credential that works.
    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Ordering::Relaxed)
    }

    fn supervisor(self: &Arc<Self>, registrar: Arc<dyn Registrar>) -> Supervisor {
        Supervisor { upstream: self.clone(), registrar }
    }

    pub fn start(self: &Arc<Self>, registrar: Arc<dyn Registrar>) {
        if !self.is_dead() && !self.is_started.swap(true, Ordering::Relaxed) {
            registrar.clone().site().tasks.spawn(self.supervisor(registrar).run());
        }
    }

    pub async fn condemn(self: &Arc<Self>, registrar: Arc<dyn Registrar>) {
        self.supervisor(registrar).condemn().await;
    }

    pub async fn access_token(
        self: &Arc<Self>,
        registrar: Arc<dyn Registrar>,
    ) -> Result<String, Failure> {
        let token = self.supervisor(registrar).token(None).await;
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

    pub(crate) fn note_rebuff(&self, tool: &str) {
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
        let is_remote = matches!(self.spec.destination.backend, Backend::Mcp(Target::Http { .. }));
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
        let cause = format!("the connection `{}` is unavailable; {advice}", self.spec.key);
        self.explain(Failure::own(FailureReason::NotDispatched, cause))
    }

    pub async fn client(&self) -> Result<Arc<Client>, Failure> {
        let Channel::Mcp(client) = self.channel().await else { return Err(self.unavailable()) };
        Ok(client)
    }

    pub async fn provider(&self) -> Result<Arc<Provider>, Failure> {
        let Channel::Api(provider) = self.channel().await else { return Err(self.unavailable()) };
        Ok(provider)
    }

    /// Whatever went wrong, a dead credential is what must be mended.
    pub fn explain(&self, failure: Failure) -> Failure {
        match self.is_dead() {
            true => Failure {
                cause: self.spec.reconnect_advice(),
                is_own: true,
                remedy: Some(Remedy::Reconnect),
                ..failure
            },
            false => failure,
        }
    }

    /// What nothing that comes from it may show.
    pub fn secrets(&self) -> arc_swap::Guard<Arc<Secrets>> {
        self.secrets.load()
    }

    pub(crate) fn safe(&self, cause: impl ToString) -> String {
        screened(&cause.to_string(), &self.secrets())
    }
}

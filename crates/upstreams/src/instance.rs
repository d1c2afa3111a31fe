//! One process of a command, one session at a URL, or the one way to an API.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwap;
use mcp::client::{Client, Subscriptions};
use model::PrincipalId;
use parking_lot::Mutex;
use sandbox::Home;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use crate::Provider;
use crate::listing::Listing;
use crate::offerings::Offerings;

/// How long a call waits for a server that was down to turn out to be back.
const SECOND_CHANCE: Duration = Duration::from_secs(1);

pub struct Instance {
    pub offerings: Offerings,
    pub subscriptions: Arc<Subscriptions>,
    pub(crate) listing: ArcSwap<Listing>,
    /// Once it is one principal's. Until then it is its upstream's lead.
    pub(crate) owner: OnceLock<PrincipalId>,
    pub(crate) home: OnceLock<Arc<Home>>,
    pub(crate) state: watch::Sender<State>,
    /// The bound that it went past the last time, in words for its caller.
    pub(crate) excess: Mutex<Option<String>>,
    /// The last line of its log that tells of a file that it could not open.
    pub(crate) logged_refusal: Mutex<Option<String>>,
    /// Asks its supervisor to list the tools or, if it is down, to try it again.
    pub(crate) relist: Arc<Notify>,
    /// Asks a lead to end its process until it is needed.
    pub(crate) make_way: Notify,
    pub(crate) has_made_way: Notify,
    /// How many attempts at a listing have begun, and how many have ended.
    pub(crate) looks: watch::Sender<(u64, u64)>,
    pub(crate) retired: CancellationToken,
    memory_bytes: AtomicU64,
    activity: Mutex<Activity>,
}

struct Activity {
    users: usize,
    last_at: Instant,
}

#[derive(Clone)]
pub(crate) enum State {
    /// Its tools are listed, and calls wait.
    Starting,
    Ready(Channel),
    /// A lead with no process, as nobody needs one. It is stale if it was asked and could not run.
    Resting {
        is_stale: bool,
    },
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

/// An instance that is not ended for being idle while this is held.
pub struct InUse(Arc<Instance>);

impl Deref for InUse {
    type Target = Arc<Instance>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut activity = self.0.activity.lock();
        *activity = Activity { users: activity.users - 1, last_at: Instant::now() };
    }
}

impl Instance {
    pub(crate) fn new(state: State, retired: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            offerings: Offerings::default(),
            subscriptions: Arc::default(),
            listing: ArcSwap::default(),
            owner: OnceLock::new(),
            home: OnceLock::new(),
            state: watch::Sender::new(state),
            excess: Mutex::default(),
            logged_refusal: Mutex::default(),
            relist: Arc::default(),
            make_way: Notify::new(),
            has_made_way: Notify::new(),
            looks: watch::Sender::default(),
            retired,
            memory_bytes: AtomicU64::new(0),
            activity: Mutex::new(Activity { users: 0, last_at: Instant::now() }),
        })
    }

    /// Its tools, as it has listed them last.
    pub fn listing(&self) -> arc_swap::Guard<Arc<Listing>> {
        self.listing.load()
    }

    pub(crate) fn hold(self: &Arc<Self>) -> InUse {
        self.activity.lock().users += 1;
        InUse(self.clone())
    }

    /// `None` once it is retired. Looking after taking hold leaves no moment to be found idle in.
    pub(crate) fn try_hold(self: &Arc<Self>) -> Option<InUse> {
        Some(self.hold()).filter(|_| !self.retired.is_cancelled())
    }

    fn idle_time(&self, activity: &Activity) -> Duration {
        let is_wanted = activity.users > 0 || self.subscriptions.are_any();
        if is_wanted { Duration::ZERO } else { activity.last_at.elapsed() }
    }

    pub(crate) fn idle_for(&self) -> Duration {
        self.idle_time(&self.activity.lock())
    }

    pub(crate) fn retire_if_idle_for(&self, time: Duration) -> bool {
        let activity = self.activity.lock();
        let is_idle = self.idle_time(&activity) >= time;
        is_idle.then(|| self.retired.cancel()).is_some()
    }

    pub(crate) fn memory_bytes(&self) -> u64 {
        self.memory_bytes.load(Ordering::Relaxed)
    }

    pub(crate) fn note_memory(&self, bytes: u64) {
        self.memory_bytes.store(bytes, Ordering::Relaxed);
    }

    pub(crate) fn is_ready(&self) -> bool {
        matches!(*self.state.borrow(), State::Ready(_))
    }

    pub fn outage(&self) -> Option<Arc<str>> {
        if let State::Down(cause) = &*self.state.borrow() { Some(cause.clone()) } else { None }
    }

    pub fn look_again(&self) {
        self.relist.notify_one();
    }

    /// Returns once the server has been asked for its tools anew, whatever came of it.
    pub(crate) async fn looked_again(&self) {
        let mut looks = self.looks.subscribe();
        let (begun, _) = *looks.borrow();
        self.look_again();
        self.retired.run_until_cancelled(looks.wait_for(|&(_, ended)| ended > begun)).await;
    }

    pub(crate) fn begin_look(&self) {
        self.looks.send_modify(|(begun, _)| *begun += 1);
    }

    pub(crate) fn end_look(&self) {
        self.looks.send_modify(|(begun, ended)| *ended = *begun);
    }

    pub async fn settled(&self) {
        let _ = self.state.subscribe().wait_for(|state| !matches!(state, State::Starting)).await;
    }

    /// `tries_again` if one that is down is worth asking before the call is refused.
    pub(crate) async fn channel(&self, tries_again: bool) -> Channel {
        if let State::Ready(channel) = &*self.state.borrow()
            && channel.is_open()
        {
            return channel.clone();
        }
        Box::pin(self.channel_once_decided(tries_again)).await
    }

    async fn channel_once_decided(&self, tries_again: bool) -> Channel {
        if tries_again && self.outage().is_some() {
            let _ = timeout(SECOND_CHANCE, self.looked_again()).await;
        }
        let is_decided = |state: &State| match state {
            State::Starting => false,
            State::Ready(channel) => channel.is_open(),
            State::Resting { .. } | State::Down(_) => true,
        };
        match self.state.subscribe().wait_for(is_decided).await.as_deref() {
            Ok(State::Ready(channel)) => channel.clone(),
            _ => Channel::None,
        }
    }
}

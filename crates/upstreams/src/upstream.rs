//! What a connection leads to, with its credential and its instances.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::{ArcSwap, ArcSwapOption};
use budget::{Budget, Share, Trickle};
use documents::{Backend, UpstreamSpec};
use jiff::{SignedDuration, Timestamp};
use mcp::Era;
use model::secrets::Secrets;
use model::signals::{Finding, Health};
use model::{Limits, PrincipalId};
use outbound::Tokens as _;
use parking_lot::{Mutex, RwLock};
use receipts::FailureReason;
use sandbox::{Command, Grants};
use tokio::sync::OnceCell;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::grants::Wallet;
use super::supervisor::Supervisor;
use crate::failure::screened;
use crate::instance::{Channel, State};
use crate::listing::Listing;
use crate::mishaps::Mishaps;
use crate::{Failure, Instance, Provider, Registrar, Remedy};

const REBUFF_SHOWN_FOR: SignedDuration = SignedDuration::from_hours(1);

const LOG_BURST_BYTES: u32 = 256 << 10;
const LOG_BYTES_PER_SECOND: u32 = 2 << 10;
/// What the log adds to a line.
const LOG_PREFIX_BYTES: usize = 64;

pub struct Upstream {
    pub spec: Arc<UpstreamSpec>,
    /// For its calls under way.
    pub seats: Budget,
    pub(crate) lead: ArcSwap<Instance>,
    pub(crate) own: RwLock<HashMap<PrincipalId, Arc<Instance>>>,
    pub(crate) keeps_sessions: AtomicBool,
    pub(crate) can_have_a_spare: bool,
    /// Of one process, in bytes.
    pub(crate) usual_memory: Mutex<Option<u64>>,
    pub(crate) known: ArcSwapOption<Known>,
    /// For its tools, in the catalog too.
    pub(crate) memory: Mutex<Option<Share>>,
    /// What its sandbox allows.
    pub(crate) grants: ArcSwapOption<Grants>,
    pub(crate) is_fetched: OnceCell<()>,
    pub(crate) mishaps: Mishaps,
    /// What its processes may write to the log.
    log_room: Mutex<Trickle>,
    /// With the OAuth tokens in use.
    pub(crate) secrets: ArcSwap<Secrets>,
    pub(crate) wallet: Arc<tokio::sync::Mutex<Wallet>>,
    /// Those for want of which its server last refused a call.
    pub(crate) lacking_scopes: Mutex<Vec<String>>,
    pub(crate) is_dead: AtomicBool,
    /// What was wrong with its last listing.
    pub(crate) faults: Mutex<Vec<String>>,
    /// The tool whose call the provider last refused the credential for, and when.
    rebuff: Mutex<Option<(String, Timestamp)>>,
    /// Of a REST API: what came of the last request from this node, and when.
    finding: Mutex<Option<(Finding, Timestamp)>>,
    /// Whether its OpenAPI document could not be had the last time.
    pub(crate) lacks_document: AtomicBool,
    pub(crate) retired: CancellationToken,
    is_started: AtomicBool,
}

/// What a lead has found an MCP server to be.
pub(crate) struct Known {
    pub era: Era,
    pub listing: Arc<Listing>,
    /// When that lead began to start.
    pub since: Instant,
}

impl Upstream {
    /// It reaches nothing until it is started.
    pub fn new(spec: Arc<UpstreamSpec>, limits: &Limits) -> Self {
        let (key, retired) = (&spec.key, CancellationToken::new());
        let state = match spec.is_dead {
            true => {
                let how = spec.death().map(|how| format!(", as {how}")).unwrap_or_default();
                State::Down(
                    format!("it has no working credential{how}; run `counterfoil connect {key}`")
                        .into(),
                )
            }
            false => State::Starting,
        };
        Self {
            seats: Budget::new(limits.upstream_calls.get()),
            lead: ArcSwap::new(Instance::new(state, retired.child_token())),
            own: RwLock::default(),
            memory: Mutex::default(),
            keeps_sessions: AtomicBool::new(false),
            can_have_a_spare: spec.destination.command().is_some_and(Command::can_have_a_spare),
            usual_memory: Mutex::default(),
            known: ArcSwapOption::empty(),
            grants: ArcSwapOption::empty(),
            is_fetched: OnceCell::new(),
            mishaps: Mishaps::default(),
            log_room: Trickle::new(LOG_BURST_BYTES, LOG_BYTES_PER_SECOND).into(),
            secrets: ArcSwap::from_pointee(spec.secrets.iter().cloned().collect()),
            wallet: Arc::default(),
            lacking_scopes: Mutex::default(),
            is_dead: spec.is_dead.into(),
            faults: Mutex::default(),
            rebuff: Mutex::default(),
            finding: Mutex::default(),
            lacks_document: AtomicBool::new(false),
            retired,
            is_started: AtomicBool::new(false),
            spec,
        }
    }

    pub fn lead(&self) -> Arc<Instance> {
        self.lead.load_full()
    }

    pub(crate) fn supervisor(self: &Arc<Self>, registrar: Arc<dyn Registrar>) -> Supervisor {
        Supervisor { upstream: self.clone(), instance: self.lead(), registrar }
    }

    pub(crate) fn supervise(
        self: &Arc<Self>,
        instance: Arc<Instance>,
        registrar: Arc<dyn Registrar>,
    ) {
        let supervisor = Supervisor { instance, ..self.supervisor(registrar.clone()) };
        registrar.site().tasks.spawn(supervisor.run());
    }

    /// A member's own process of a command needs no lead, as its connection has one.
    pub fn start(self: &Arc<Self>, registrar: Arc<dyn Registrar>) {
        let needs_lead = !self.is_dead() && self.spec.own_key.is_none();
        if needs_lead && !self.is_started.swap(true, Ordering::Relaxed) {
            self.supervise(self.lead(), registrar);
        }
    }

    /// Ends its processes or sessions, once the calls under way have finished.
    pub fn retire(&self) {
        self.retired.cancel();
    }

    pub fn look_again(&self) {
        self.lead.load().look_again();
    }

    /// Returns once the server has been asked for its tools anew, whatever came of it.
    pub async fn looked_again(&self) {
        while !self.is_dead() && !self.retired.is_cancelled() {
            let lead = self.lead();
            lead.looked_again().await;
            if Arc::ptr_eq(&lead, &self.lead.load()) {
                return;
            }
        }
    }

    pub(crate) fn has_listed(&self) -> bool {
        self.known.load().is_some()
    }

    pub async fn settled(&self) {
        if self.health() == Health::Starting {
            self.lead().settled().await;
        }
    }

    pub fn health(&self) -> Health {
        match *self.lead.load().state.borrow() {
            // Nobody waits for a spare.
            State::Starting
                if self.is_command() && self.is_per_principal() && self.has_listed() =>
            {
                Health::Ready
            }
            State::Starting => Health::Starting,
            State::Ready(_) | State::Resting { .. } => Health::Ready,
            State::Down(_) => Health::Down,
        }
    }

    /// Whether what is stored of its tools is not what it has just said.
    pub fn is_stale(&self) -> bool {
        self.lacks_document.load(Ordering::Relaxed)
            || !matches!(
                *self.lead.load().state.borrow(),
                State::Ready(_) | State::Resting { is_stale: false }
            )
    }

    pub fn outage(&self) -> Option<Arc<str>> {
        self.lead.load().outage()
    }

    pub fn faults(&self) -> Vec<String> {
        self.faults.lock().clone()
    }

    /// `None` for a command with no sandbox, and for all that is no command.
    pub fn grants(&self) -> Option<Arc<Grants>> {
        self.grants.load_full()
    }

    /// The cause can name a host or hold a process's output, so it is the operator's to see.
    pub(crate) fn unavailable(&self, instance: &Instance) -> Failure {
        let key = &self.spec.key;
        let cause = match &*instance.excess.lock() {
            Some(excess) => format!("this caller's instance of `{key}` cannot run: {excess}"),
            None => format!(
                "the connection `{key}` is unavailable; `counterfoil signals` tells its \
                 operator why"
            ),
        };
        self.explain(Failure::own(FailureReason::NotDispatched, cause))
    }

    pub async fn provider(&self) -> Result<Arc<Provider>, Failure> {
        let lead = self.lead();
        let Channel::Api(provider) = lead.channel(false).await else {
            return Err(self.unavailable(&lead));
        };
        Ok(provider)
    }

    pub(crate) fn note_rebuff(&self, tool: &str) {
        *self.rebuff.lock() = Some((tool.into(), Timestamp::now()));
    }

    /// None is kept of an MCP server, whose session says more than any one request does.
    pub fn note_finding(&self, finding: Finding) {
        if finding != Finding::Untried && !matches!(self.spec.destination.backend, Backend::Mcp(_))
        {
            *self.finding.lock() = Some((finding, Timestamp::now()));
        }
    }

    pub fn finding(&self) -> Option<(Finding, Timestamp)> {
        self.finding.lock().clone()
    }

    pub fn recent_rebuff(&self) -> Option<(String, Timestamp)> {
        self.rebuff.lock().clone().filter(|(_, at)| Timestamp::now() < *at + REBUFF_SHOWN_FOR)
    }

    /// What the next sign-in is to ask for, if its server has wanted more than was granted.
    pub async fn wanted_scopes(&self) -> Vec<String> {
        let lacking = self.lacking_scopes.lock().clone();
        if lacking.is_empty() {
            return lacking;
        }
        [self.wallet.lock().await.scopes(), lacking].concat()
    }

    /// For a call that its server has answered with 403.
    pub fn scope_advice(&self) -> Option<String> {
        let scopes = Some(self.lacking_scopes.lock().join(" ")).filter(|all| !all.is_empty())?;
        Some(format!("It may lack the scopes {scopes}. {}, then retry", self.spec.mending()))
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

    /// A line that the server has written.
    pub(crate) fn log(&self, line: &str) {
        if self.log_room.lock().spend(LOG_PREFIX_BYTES + line.len()) {
            tracing::info!("{}: {}", self.spec.key, self.safe(line));
        } else {
            self.mishaps.note_talkative();
        }
    }

    pub async fn condemn(self: &Arc<Self>, registrar: Arc<dyn Registrar>) {
        self.supervisor(registrar).condemn("Nango no longer holds a working one".into()).await;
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

    /// Whether it is known to have no credential that works.
    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Ordering::Relaxed)
    }
}

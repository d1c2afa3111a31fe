//! One running node.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use connectors::nango::Nango;
use mcp::client::Command;
use model::Limits;
use opentelemetry::global::BoxedTracer;
use outbound::Guard;
use parking_lot::{Mutex, RwLock};
use store::{Ledger, Location, Notary, Store};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;
use vault::{Key, Vault};

use crate::access::{digest_at, workspace_of};
use crate::catalog::Setting;
use crate::metrics::Metrics;
use crate::people::SignIn;
use crate::session::Holder;
use crate::sources::Threads;
use crate::workspace::Workspace;
use crate::{Claim, Error, Retention, Webhook, approvals};

pub struct Settings {
    pub location: Location,
    pub key: Key,
    /// Where people reach the gateway, ending in `/`.
    pub url: Url,
    /// Where the last signed head of each chain is kept, outside the database.
    pub checkpoints: PathBuf,
    pub limits: Limits,
    /// Private networks that a connection made through the API may reach.
    pub allowed_networks: Vec<outbound::IpNet>,
    pub nango: Option<connectors::nango::Settings>,
    pub sign_in: SignIn,
    pub approvals: approvals::Settings,
    pub webhook: Option<Webhook>,
    pub retention: Retention,
    pub tracer: Option<BoxedTracer>,
}

/// What all workspaces on this node share.
pub(crate) struct Node {
    pub limits: Limits,
    pub url: Url,
    pub store: Store,
    pub vault: Arc<Vault>,
    /// For every address that the file did not name.
    pub guard: Guard,
    pub nango: Option<Nango>,
    /// The commands that this node's own file named. It runs no others, whatever the store says.
    pub commands: watch::Sender<HashSet<Command>>,
    pub file_fault: Mutex<Option<String>>,
    pub approvals: approvals::Settings,
    webhook: Option<Webhook>,
    pub retention: Retention,
    pub tracer: Option<BoxedTracer>,
    pub metrics: Metrics,
    /// Whether the store took the last write that was made to find that out.
    pub takes_writes: AtomicBool,
    /// Wakes the webhook.
    pub news: Notify,
    pub jobs_changed: Notify,
    pub threads: Threads,
    /// Apart, as a component's thread may be waiting for one of these.
    pub rule_threads: Threads,
    pub calls: TaskTracker,
    pub supervisors: TaskTracker,
    /// No call is given more time, and streams end.
    pub draining: CancellationToken,
    pub stopping: CancellationToken,
}

impl Node {
    pub fn setting(&self) -> Setting<'_> {
        Setting { vault: &self.vault, limits: &self.limits, is_partial: false }
    }

    /// Runs `work` until the node stops.
    fn background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.supervisors.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }

    /// The address of a page of the console.
    pub fn console(&self, workspace: &str, page: &str) -> String {
        format!("{}{}{page}", self.url, console_path(workspace))
    }
}

/// Where a workspace's pages are, from the gateway's root.
pub fn console_path(workspace: &str) -> String {
    let name = if workspace == store::DEFAULT_WORKSPACE { "default" } else { workspace };
    format!("console/{name}/")
}

pub struct Gateway {
    pub(crate) node: Arc<Node>,
    /// The workspace that the file describes, and whose members are the organization's.
    pub(crate) default: Arc<Workspace>,
    others: RwLock<HashMap<String, Arc<Workspace>>>,
    /// Lets one look-up at a time reach the store, however many unknown tokens arrive.
    opening: tokio::sync::Mutex<()>,
    pub(crate) key: Key,
    pub(crate) checkpoints: PathBuf,
    pub sign_in: SignIn,
    /// Each person is asked about under one of these.
    pub(crate) turns_at_provider: [tokio::sync::Mutex<()>; 32],
}

impl Gateway {
    /// Reaches no upstream until [`Gateway::start`].
    pub async fn open(settings: Settings) -> Result<Arc<Self>, Error> {
        let Settings {
            location,
            key,
            url,
            checkpoints,
            limits,
            allowed_networks,
            nango,
            sign_in,
            approvals,
            webhook,
            retention,
            tracer,
        } = settings;
        let store = Store::open(&location, key.signer().public_key()).await?;
        let resealed = store.reseal(&key.vault()).await?;
        if resealed > 0 {
            tracing::info!("secrets now sealed under the newest key: {resealed}");
        }
        let nango =
            nango.map(Nango::new).transpose().map_err(|error| Error::Invalid(error.to_string()))?;
        let node = Arc::new(Node {
            url,
            store,
            nango,
            guard: Guard::Public(allowed_networks.into()),
            limits,
            vault: key.vault().into(),
            commands: watch::Sender::default(),
            file_fault: Mutex::default(),
            approvals,
            webhook,
            retention,
            tracer,
            metrics: Metrics::default(),
            takes_writes: true.into(),
            news: Notify::new(),
            jobs_changed: Notify::new(),
            threads: Threads::default(),
            rule_threads: Threads::default(),
            calls: TaskTracker::new(),
            supervisors: TaskTracker::new(),
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
        });
        let default =
            Workspace::open(node.clone(), store::DEFAULT_WORKSPACE, &key, &checkpoints).await?;
        let (others, opening, turns_at_provider) = Default::default();
        Ok(Arc::new(Self {
            node,
            default,
            others,
            opening,
            key,
            checkpoints,
            sign_in,
            turns_at_provider,
        }))
    }

    pub fn limits(&self) -> &Limits {
        &self.node.limits
    }

    pub fn permit_commands(&self, commands: HashSet<Command>) {
        self.node.commands.send_replace(commands);
    }

    /// Says why the configuration file cannot be applied, or that it can be again.
    pub fn report_file(&self, fault: Option<String>) {
        *self.node.file_fault.lock() = fault;
    }

    /// Connects to the upstreams, and gives them a moment so that the first listing is whole.
    pub async fn start(self: &Arc<Self>) {
        self.node.background(self.clone().keep_house());
        self.node.background(self.clone().keep_probing());
        self.default.start().await;
        self.default.settle().await;
        self.node.background(self.clone().run_jobs());
        self.node.background(self.clone().keep_tidy());
        if let Some(webhook) = self.node.webhook.clone() {
            self.node.background(webhook.run(self.clone()));
        }
    }

    pub(crate) fn open_workspaces(&self) -> Vec<Arc<Workspace>> {
        self.others.read().values().chain([&self.default]).cloned().collect()
    }

    /// A workspace is opened when it is first asked for, so idle ones cost a node nothing.
    pub(crate) async fn workspace(&self, id: &str) -> Result<Option<Arc<Workspace>>, Error> {
        match self.if_open(id) {
            None => Box::pin(self.open_workspace(id)).await,
            known => Ok(known),
        }
    }

    fn if_open(&self, id: &str) -> Option<Arc<Workspace>> {
        match id {
            store::DEFAULT_WORKSPACE => Some(self.default.clone()),
            _ => self.others.read().get(id).cloned(),
        }
    }

    /// Also of a workspace that is deleted.
    pub(crate) async fn chain(&self, id: &str) -> Result<(Arc<Ledger>, Arc<Notary>), Error> {
        if let Some(workspace) = self.if_open(id) {
            return Ok((workspace.ledger.clone(), workspace.notary.clone()));
        }
        let ledger = Ledger::open(self.node.store.clone(), id).await?;
        Ok((ledger.clone(), Notary::open(ledger, self.key.signer(), &self.checkpoints).await?))
    }

    async fn open_workspace(&self, id: &str) -> Result<Option<Arc<Workspace>>, Error> {
        let opening = self.opening.lock().await;
        if self.if_open(id).is_some() || self.node.store.workspaces(Some(id), "").await?.is_empty()
        {
            return Ok(self.if_open(id));
        }
        let workspace =
            Workspace::open(self.node.clone(), id, &self.key, &self.checkpoints).await?;
        workspace.start().await;
        self.others.write().insert(id.into(), workspace.clone());
        drop(opening);
        workspace.settle().await;
        Ok(Some(workspace))
    }

    /// Finds the token in memory. One that is not there may have just been made on another node,
    /// or have ended: then all that its claim can do is leave the receipt of a refusal.
    pub async fn claim(&self, path: &str, token: &str) -> Result<Claim, Error> {
        let workspace = self.workspace(workspace_of(token)).await?.ok_or(Error::Unauthenticated)?;
        let claim = Claim::new(workspace, Holder::Token(digest_at(path, token)));
        if !claim.is_live() {
            Box::pin(claim.former_principal()).await?.ok_or(Error::Unauthenticated)?;
            Box::pin(claim.workspace.current()).await?;
        }
        Ok(claim)
    }

    /// Returns once no call is under way.
    pub async fn drain(&self) {
        self.node.draining.cancel();
        self.node.calls.close();
        self.node.calls.wait().await;
    }

    /// Lets the calls under way finish, ends every child process and signs the chain.
    pub async fn stop(&self) {
        self.drain().await;
        self.node.stopping.cancel();
        self.node.supervisors.close();
        self.node.supervisors.wait().await;
        for workspace in self.open_workspaces() {
            match workspace.writer.flush().await {
                0 => workspace.tick().await,
                lost => {
                    return tracing::error!(
                        "the store takes no writes, so {lost} outcomes stay unknown"
                    );
                }
            }
        }
        self.node.store.close().await;
    }
}

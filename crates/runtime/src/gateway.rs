//! One running node.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use connectors::nango::Nango;
use model::{Error, Limits, WorkspaceId, digest_at, workspace_of};
use opentelemetry::global::BoxedTracer;
use outbound::Guard;
use parking_lot::{Mutex, RwLock};
use sandbox::{Bounds, Machine, Surroundings};
use store::{Ledger, Location, Notary, Store};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use upstreams::{Roster, Site};
use url::Url;
use vault::Key;

use crate::metrics::Metrics;
use crate::node::{commons_within, cores};
use crate::threads::Threads;
use crate::workspace::Workspace;
use crate::{ApprovalSettings, Claim, FileFault, Node, Retention, Siem, Webhook};

pub struct GatewaySettings {
    pub location: Location,
    pub key: Key,
    /// Where people reach the gateway, ending in `/`.
    pub url: Url,
    /// Where the last signed head of each chain is kept, outside the database.
    pub checkpoints: PathBuf,
    /// Where the homes of commands are kept.
    pub homes: PathBuf,
    pub limits: Limits,
    /// Private networks that a connection made through the API may reach.
    pub allowed_networks: Vec<outbound::IpNet>,
    pub nango: Option<connectors::nango::Settings>,
    pub approvals: ApprovalSettings,
    pub webhook: Option<Webhook>,
    pub siem: Option<Siem>,
    pub retention: Retention,
    pub tracer: Option<BoxedTracer>,
}

pub struct Gateway {
    pub node: Arc<Node>,
    /// The workspace that the file describes, and whose members are the organization's.
    pub default: Arc<Workspace>,
    others: RwLock<HashMap<WorkspaceId, Arc<Workspace>>>,
    /// Lets one look-up at a time reach the store, however many unknown tokens arrive.
    opening: tokio::sync::Mutex<()>,
    key: Key,
    checkpoints: PathBuf,
}

impl Gateway {
    /// Reaches no upstream until [`Gateway::start`].
    pub async fn open(settings: GatewaySettings) -> Result<Arc<Self>, Error> {
        let GatewaySettings { location, key, checkpoints, limits, nango, .. } = settings;
        let store = Store::open(&location, &key).await?;
        let resealed = store.reseal(&key.vault()).await?;
        if resealed > 0 {
            tracing::info!("secrets now sealed under the newest key: {resealed}");
        }
        let nango =
            nango.map(Nango::new).transpose().map_err(|error| Error::Invalid(error.to_string()))?;
        let vault = Arc::new(key.vault());
        let bounds =
            Bounds { memory_bytes: limits.instance_memory.0, disk_bytes: limits.instance_disk.0 };
        let commons = commons_within(&limits);
        let site = Site {
            commons: commons.clone(),
            limits,
            store: store.clone(),
            vault: vault.clone(),
            guard: Guard::Public(settings.allowed_networks.into()),
            nango,
            machine: Machine::new(settings.homes, bounds),
            surroundings: watch::Sender::default(),
            roster: Roster::new(limits),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        };
        let node = Arc::new(Node {
            url: settings.url,
            store,
            limits,
            vault,
            site,
            file_fault: Mutex::default(),
            operator: Mutex::default(),
            uses: Default::default(),
            approvals: settings.approvals,
            webhook: settings.webhook,
            siem: settings.siem,
            retention: settings.retention,
            tracer: settings.tracer,
            metrics: Metrics::default(),
            store_fault: Mutex::default(),
            news: Notify::new(),
            jobs_changed: Notify::new(),
            threads: Threads::default(),
            rule_threads: Threads::default(),
            check_threads: Threads::new(cores() + 1),
            oversight: Default::default(),
            commons,
            calls: TaskTracker::new(),
            draining: CancellationToken::new(),
        });
        let default =
            Workspace::open(node.clone(), &WorkspaceId::home(), &key, &checkpoints).await?;
        let (others, opening) = Default::default();
        Ok(Arc::new(Self { node, default, others, opening, key, checkpoints }))
    }

    pub fn limits(&self) -> &Limits {
        &self.node.limits
    }

    pub fn permit_commands(&self, among: Surroundings) {
        self.node.site.surroundings.send_replace(among.into());
    }

    /// Says why the configuration file is not in effect, or that it is again.
    pub fn report_file(&self, fault: Option<FileFault>) {
        *self.node.file_fault.lock() = fault;
    }

    /// Connects to the upstreams, and gives them a moment so that the first listing is whole.
    pub async fn start(self: &Arc<Self>) {
        self.node.site.background(self.clone().keep_house());
        self.node.site.background(self.clone().keep_probing());
        self.node.site.background(self.clone().watch_for_setbacks());
        self.default.start().await;
        self.default.settle().await;
        self.node.site.background(self.clone().run_jobs());
        self.node.site.background(self.clone().keep_tidy());
        self.node.site.background(self.clone().keep_packing());
        if let Some(siem) = self.node.siem.clone() {
            self.node.site.background(siem.run(self.clone()));
        }
        if let Some(webhook) = self.node.webhook.clone() {
            self.node.site.background(webhook.run(self.clone()));
        }
    }

    pub fn open_workspaces(&self) -> Vec<Arc<Workspace>> {
        self.others.read().values().chain([&self.default]).cloned().collect()
    }

    /// A workspace is opened when it is first asked for, so idle ones cost a node nothing.
    pub async fn workspace(&self, id: &WorkspaceId) -> Result<Option<Arc<Workspace>>, Error> {
        match self.if_open(id) {
            None => Box::pin(self.open_workspace(id)).await,
            known => Ok(known),
        }
    }

    fn if_open(&self, id: &WorkspaceId) -> Option<Arc<Workspace>> {
        match id.is_default() {
            true => Some(self.default.clone()),
            false => self.others.read().get(id).cloned(),
        }
    }

    /// Those that the store has never heard of, as it has gone back to before they were made.
    pub(crate) async fn close_the_lost(&self) -> Result<(), Error> {
        let mut open = self.open_workspaces();
        let stored = HashSet::<_>::from_iter(self.node.store.chains().await?);
        open.retain(|workspace| !stored.contains(workspace.id()));
        for lost in open {
            self.others.write().remove(lost.id());
            lost.snapshot().upstreams.values().for_each(|upstream| upstream.retire());
        }
        Ok(())
    }

    /// Also of a workspace that is deleted.
    pub async fn chain(&self, id: &WorkspaceId) -> Result<(Arc<Ledger>, Arc<Notary>), Error> {
        if let Some(workspace) = self.if_open(id) {
            return Ok((workspace.ledger.clone(), workspace.notary.clone()));
        }
        let ledger = Ledger::open(self.node.store.clone(), id).await?;
        Ok((ledger.clone(), Notary::open(ledger, self.key.signer(), &self.checkpoints).await?))
    }

    async fn open_workspace(&self, id: &WorkspaceId) -> Result<Option<Arc<Workspace>>, Error> {
        let opening = self.opening.lock().await;
        if self.if_open(id).is_some() || self.node.store.workspace(id, None).await?.is_none() {
            return Ok(self.if_open(id));
        }
        let workspace =
            Workspace::open(self.node.clone(), id, &self.key, &self.checkpoints).await?;
        workspace.start().await;
        self.others.write().insert(id.clone(), workspace.clone());
        drop(opening);
        workspace.settle().await;
        Ok(Some(workspace))
    }

    /// Finds the token in memory. One that is not there may have just been made on another node,
    /// or have ended: then all that its claim can do is leave the receipt of a refusal.
    pub async fn claim(&self, path: &str, token: &str) -> Result<Claim, Error> {
        let workspace =
            self.workspace(&workspace_of(token)).await?.ok_or(Error::Unauthenticated)?;
        let claim = Claim::of_token(workspace, digest_at(path, token));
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
        self.node.site.stopping.cancel();
        self.node.site.tasks.close();
        self.node.site.tasks.wait().await;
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
        let _ = self.node.uses.save(&self.node.store).await;
        // So that what has expired by now stays so, whatever the clock says at the next start.
        let _ = self.node.store.probe().await;
        self.node.store.close().await;
    }
}

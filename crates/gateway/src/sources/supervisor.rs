//! The task that keeps one upstream connected, and the store's list of its tools up to date.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use mcp::client::{self, Client, List, Options, Target};
use mcp::tool::Definition;
use model::resources::ListedTool;
use model::resources::{Backend, Exposure};
use parking_lot::Mutex;
use receipts::Change;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::upstream::{Channel, State, Upstream};
use crate::Error;
use crate::workspace::{Snapshot, Workspace};

const PAUSE_MIN: Duration = Duration::from_millis(100);
const PAUSE_MAX_FOR_COMMAND: Duration = Duration::from_secs(15);
const PAUSE_MAX_FOR_URL: Duration = Duration::from_secs(5);
/// A server that stayed up this long starts afresh with the shortest pause.
const STEADY: Duration = Duration::from_secs(10);
/// Not every server announces its changes.
const RELIST_EVERY: Duration = Duration::from_secs(60);
pub(super) const RELIST_GAP: Duration = Duration::from_millis(250);

/// The end of a process's output, which usually says why it failed.
#[derive(Default)]
struct LastWords(Mutex<VecDeque<String>>);

impl LastWords {
    const LINES: usize = 8;

    fn note(&self, line: String) {
        let mut lines = self.0.lock();
        lines.truncate(Self::LINES - 1);
        lines.push_front(line);
    }

    fn after(&self, cause: String) -> String {
        self.0.lock().iter().rev().fold(cause, |said, line| format!("{said}\n    | {line:.200}"))
    }
}

#[derive(Clone)]
pub struct Supervisor {
    pub upstream: Arc<Upstream>,
    pub workspace: Arc<Workspace>,
}

impl Supervisor {
    pub async fn run(self) {
        let Self { upstream, workspace } = &self;
        let mut client = None;
        tokio::select! {
            biased;
            () = upstream.retired.cancelled() => {}
            () = workspace.node.stopping.cancelled() => {}
            () = self.keep_usable(&mut client) => {}
        }
        upstream.state.send_replace(State::Down("it has been removed".into()));
        if let Some(client) = client {
            // Each call under way holds the client, and ends by its own deadline.
            while Arc::strong_count(&client) > 1 {
                sleep(PAUSE_MIN).await;
            }
            client.close().await;
        }
    }

    async fn keep_usable(&self, held: &mut Option<Arc<Client>>) {
        match &self.upstream.destination.backend {
            Backend::Mcp(target) => self.keep_connected(target, held).await,
            _ => self.offer_api().await,
        }
    }

    async fn keep_connected(&self, target: &Target, held: &mut Option<Arc<Client>>) {
        let Upstream { key, state, .. } = &*self.upstream;
        let is_command = matches!(target, Target::Stdio(_));
        let mut pause = PAUSE_MIN;
        loop {
            self.wait_for_permission(target).await;
            let began = Instant::now();
            let output = Arc::<LastWords>::default();
            let cause = self.serve(target, held, output.clone()).await;
            let cause = self.upstream.safe(output.after(cause));
            if began.elapsed() > STEADY && matches!(*state.borrow(), State::Ready(_)) {
                pause = PAUSE_MIN;
            }
            let earlier = state.borrow().clone();
            let gist = cause.lines().next().unwrap_or_default();
            if !matches!(&earlier, State::Down(known) if known.starts_with(gist)) {
                tracing::warn!("{key}: {gist}");
            }
            // Calls wait for a crashed process to come back, unless it keeps crashing.
            let is_restart =
                is_command && matches!(earlier, State::Ready(_)) && pause < STEADY / 10;
            state.send_replace(if is_restart {
                State::Starting
            } else {
                State::Down(cause.into())
            });
            self.upstream.looks.send_modify(|(begun, ended)| *ended = *begun);
            self.workspace.changes.send_replace(());
            drop(earlier);
            if let Some(client) =
                held.take().filter(|client| is_command || Arc::strong_count(client) == 1)
            {
                client.close().await;
            }

            sleep(if is_command { pause } else { PAUSE_MIN }).await;
            if !is_command {
                let _ = timeout(pause, self.upstream.relist.notified()).await;
            }
            pause =
                (pause * 2).min(if is_command { PAUSE_MAX_FOR_COMMAND } else { PAUSE_MAX_FOR_URL });
        }
    }

    async fn wait_for_permission(&self, target: &Target) {
        let Target::Stdio(command) = target else { return };
        let mut permitted = self.workspace.node.commands.subscribe();
        if !permitted.borrow().contains(command) {
            let cause = "this node runs only the commands that its file named at start; \
                         `counterfoil reload` (or SIGHUP) lets it run this one";
            tracing::warn!("{}: {cause}", self.upstream.key);
            self.upstream.state.send_replace(State::Down(cause.into()));
            let _ = permitted.wait_for(|permitted| permitted.contains(command)).await;
            self.upstream.state.send_replace(State::Starting);
        }
    }

    /// Connects and serves for as long as that works, then says what went wrong.
    async fn serve(
        &self,
        target: &Target,
        held: &mut Option<Arc<Client>>,
        output: Arc<LastWords>,
    ) -> String {
        let (upstream, limits) = (self.upstream.clone(), self.workspace.node.limits);
        let (patience, limit) = match target {
            Target::Stdio(_) => (limits.start, "limits.start"),
            Target::Http { .. } => (limits.call, "limits.call"),
        };
        let masking = upstream.clone();
        let options = Options {
            abilities: Exposure::abilities(&upstream.expose),
            subscriptions: upstream.subscriptions.clone(),
            mask: Arc::new(move |json| masking.masked_json(json)),
            era: upstream.era,
            response_max: limits.response,
            link: self.link(),
            relist: upstream.relist.clone(),
            log: Arc::new(move |line| {
                let line = upstream.safe(line);
                tracing::info!("{}: {line}", upstream.key);
                output.note(line);
            }),
        };
        self.upstream.looks.send_modify(|(begun, _)| *begun += 1);
        let client = match timeout(patience, Client::connect(target, options)).await {
            Ok(Ok(client)) => held.insert(Arc::new(client)),
            Ok(Err(error)) => return self.judge(error).await,
            Err(_) => return format!("it did not answer within {patience:?} ({limit})"),
        };
        tokio::select! {
            biased;
            ended = client.watch() => ended.to_string(),
            cause = self.keep_listing(client) => cause,
        }
    }

    async fn keep_listing(&self, client: &Arc<Client>) -> String {
        let Upstream { key, state, looks, relist, .. } = &*self.upstream;
        loop {
            looks.send_modify(|(begun, _)| *begun += 1);
            let is_ready = matches!(*state.borrow(), State::Ready(_));
            let patience = self.workspace.node.limits.call;
            let tools = match timeout(patience, client.list_tools()).await {
                Ok(Ok(tools)) => tools,
                Ok(Err(error)) => {
                    return format!("its tools cannot be listed: {}", self.judge(error).await);
                }
                Err(_) => {
                    return format!("it did not list its tools within {patience:?} (limits.call)");
                }
            };
            let (mut faults, has_others_changed) = self.list_others(client).await;
            faults.extend(tools.faults.iter().map(|fault| self.upstream.safe(fault)));
            *self.upstream.faults.lock() = faults;
            if let Err(error) = self.store(&self.without_secrets(tools.definitions)).await {
                return format!("its tools cannot be recorded: {error}");
            }
            if !is_ready
                && matches!(
                    state.send_replace(State::Ready(Channel::Mcp(client.clone()))),
                    State::Down(_)
                )
            {
                tracing::info!("{key}: it is back");
            }
            looks.send_modify(|(begun, ended)| *ended = *begun);
            if !is_ready || has_others_changed {
                self.workspace.changes.send_replace(());
            }
            sleep(RELIST_GAP).await;
            let _ = timeout(RELIST_EVERY, relist.notified()).await;
        }
    }

    /// Gives what went wrong, which is no reason to withhold the tools, and whether a list changed.
    async fn list_others(&self, client: &Client) -> (Vec<String>, bool) {
        let Upstream { expose, offerings, .. } = &*self.upstream;
        let (mut lists, mut faults) = (HashMap::new(), Vec::new());
        for list in List::ALL.into_iter().filter(|list| expose.contains(&Exposure::of(*list))) {
            let listed = timeout(self.workspace.node.limits.call, client.list(list)).await;
            match listed
                .map_err(|_| "it timed out".into())
                .and_then(|all| all.map_err(|why| self.upstream.safe(why)))
            {
                Ok(entries) => drop(lists.insert(list, entries)),
                Err(why) => faults.push(format!("{} failed: {why}", list.method())),
            }
        }
        let lists = Arc::new(lists);
        (faults, offerings.lists.swap(lists.clone()) != lists)
    }

    /// A key in the file is tried for ever, as the operator may mend it at the server's end.
    async fn judge(&self, error: client::Error) -> String {
        let is_renewable = !self.upstream.is_from_file || self.upstream.destination.oauth.is_some();
        if is_renewable && error.status() == Some(http::StatusCode::UNAUTHORIZED) {
            self.condemn().await;
        }
        error.to_string()
    }

    /// Some servers repeat their configuration in a description or a default.
    fn without_secrets(&self, mut definitions: Vec<Definition>) -> Vec<Definition> {
        let secrets = &self.upstream.secrets;
        definitions.iter_mut().for_each(|tool| tool.edit_texts(|text| secrets.mask_data(text)));
        definitions
    }

    pub(super) async fn store(&self, offered: &[Definition]) -> Result<(), Error> {
        let Upstream { key, uid, .. } = &*self.upstream;
        let changed = |snapshot: &Snapshot| {
            let connection = snapshot.catalog.connections.get(key);
            let connection = connection
                .filter(|connection| Arc::ptr_eq(&connection.upstream, &self.upstream))?;
            let tools = connection.spec.allow.merge(connection.listing.as_deref(), offered);
            (connection.listing.as_deref() != Some(&tools))
                .then(|| (difference(connection.stored(), &tools), tools))
        };
        if changed(&self.workspace.snapshot()).is_none() {
            return Ok(());
        }
        let mut amendment = self.workspace.amend("gateway").await?;
        let Some((detail, tools)) = changed(&amendment.before) else { return Ok(()) };
        amendment.put_listing(uid, &tools).await?;
        amendment.commit([Change::new("tools.listed", key, detail)]).await.map(drop)
    }
}

/// What the receipt of a new listing says.
fn difference(old: &[ListedTool], new: &[ListedTool]) -> serde_json::Value {
    let old = HashMap::<_, _>::from_iter(old.iter().map(|tool| (&tool.name, tool)));
    let differing = |part: fn(&ListedTool) -> Option<&Definition>| {
        let differs =
            |tool: &&ListedTool| part(tool) != old.get(&tool.name).and_then(|old| part(old));
        Vec::from_iter(new.iter().filter(differs).map(|tool| &tool.name))
    };
    json!({
        "changed": differing(|tool| tool.offered.as_ref()),
        "pinned": differing(|tool| tool.pinned.as_ref()),
    })
}

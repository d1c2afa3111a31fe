//! Keeping an MCP server connected, and what is known of its tools up to date.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use documents::Exposure;
use mcp::client::{self, Client, List, Options, Target};
use mcp::tool::Definition;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::upstream::{Channel, State, Upstream};
use crate::supervisor::{RELIST_GAP, Supervisor};

const PAUSE_MIN: Duration = Duration::from_millis(100);
const PAUSE_MAX_FOR_COMMAND: Duration = Duration::from_secs(15);
const PAUSE_MAX_FOR_URL: Duration = Duration::from_secs(5);
/// A server that stayed up this long starts afresh with the shortest pause.
const STEADY: Duration = Duration::from_secs(10);
/// Not every server announces its changes.
const RELIST_EVERY: Duration = Duration::from_secs(60);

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

impl Supervisor {
    pub async fn keep_connected(&self, target: &Target, held: &mut Option<Arc<Client>>) {
        let (key, state) = (&self.upstream.spec.key, &self.upstream.state);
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
            self.registrar.announce_change();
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
        let mut permitted = self.site().commands.subscribe();
        if !permitted.borrow().contains(command) {
            let cause = "this node runs only the commands that its file named at start; \
                         `counterfoil reload` (or SIGHUP) lets it run this one";
            tracing::warn!("{}: {cause}", self.upstream.spec.key);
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
        let (upstream, limits) = (self.upstream.clone(), self.site().limits);
        let (patience, limit) = match target {
            Target::Stdio(_) => (limits.start, "limits.start"),
            Target::Http { .. } => (limits.call, "limits.call"),
        };
        let masking = upstream.clone();
        let options = Options {
            abilities: Exposure::abilities(&upstream.spec.expose),
            subscriptions: upstream.subscriptions.clone(),
            mask: Arc::new(move |json| masking.secrets().mask_data(json).into()),
            era: upstream.spec.era,
            response_max: limits.response,
            safeguards: self.safeguards(),
            relist: upstream.relist.clone(),
            log: Arc::new(move |line| {
                let line = upstream.safe(line);
                tracing::info!("{}: {line}", upstream.spec.key);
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
        let Upstream { spec, state, looks, relist, .. } = &*self.upstream;
        loop {
            looks.send_modify(|(begun, _)| *begun += 1);
            let is_ready = matches!(*state.borrow(), State::Ready(_));
            let patience = self.site().limits.call;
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
            if let Err(error) = self.record_tools(&self.without_secrets(tools.definitions)).await {
                return format!("its tools cannot be recorded: {error}");
            }
            if !is_ready
                && matches!(
                    state.send_replace(State::Ready(Channel::Mcp(client.clone()))),
                    State::Down(_)
                )
            {
                tracing::info!("{}: it is back", spec.key);
            }
            looks.send_modify(|(begun, ended)| *ended = *begun);
            if !is_ready || has_others_changed {
                self.registrar.announce_change();
            }
            sleep(RELIST_GAP).await;
            let _ = timeout(RELIST_EVERY, relist.notified()).await;
        }
    }

    /// Gives what went wrong, which is no reason to withhold the tools, and whether a list changed.
    async fn list_others(&self, client: &Client) -> (Vec<String>, bool) {
        let Upstream { spec, offerings, .. } = &*self.upstream;
        let (mut lists, mut faults) = (HashMap::new(), Vec::new());
        for list in List::ALL.into_iter().filter(|list| spec.expose.contains(&Exposure::of(*list)))
        {
            let listed = timeout(self.site().limits.call, client.list(list)).await;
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
        let is_renewable =
            !self.upstream.spec.is_from_file || self.upstream.spec.destination.oauth.is_some();
        if is_renewable && error.status() == Some(http::StatusCode::UNAUTHORIZED) {
            self.condemn().await;
        }
        error.to_string()
    }

    /// Some servers repeat their configuration in a description or a default.
    fn without_secrets(&self, mut definitions: Vec<Definition>) -> Vec<Definition> {
        let secrets = self.upstream.secrets();
        definitions.iter_mut().for_each(|tool| tool.edit_texts(|text| secrets.mask_data(text)));
        definitions
    }
}

//! Keeping an instance of an MCP server connected, and what is known of its tools up to date.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use budget::{Share, tab};
use documents::{Exposure, Wording};
use mcp::client::{self, Client, List, Options, Target, Way};
use mcp::tool::Definition;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::instance::{Channel, State};
use crate::listing::Listing;
use crate::mishaps::{Mishap, speaks_of_a_rival};
use crate::supervisor::{RELIST_GAP, Supervisor};
use crate::upstream::{Known, Upstream};

const PAUSE_MIN: Duration = Duration::from_millis(100);
const PAUSE_MAX_FOR_COMMAND: Duration = Duration::from_secs(15);
const PAUSE_MAX_FOR_URL: Duration = Duration::from_secs(5);
const PAUSE_MAX_FOR_CALLER: Duration = Duration::from_millis(500);
/// Calls are refused rather than kept waiting through a pause as long as this.
const PAUSE_WAITED_OUT: Duration = Duration::from_secs(1);
/// A server that stayed up this long starts afresh with the shortest pause.
const STEADY: Duration = Duration::from_secs(10);
/// Not every server announces its changes.
const RELIST_EVERY: Duration = Duration::from_secs(60);
/// After a change it rests so many times as long as that took, so that a server which keeps
/// changing gets little of the node.
const REST_FACTOR: u32 = 8;
/// For a spare to end, so that a caller's process can have what it held.
const MAKING_WAY: Duration = Duration::from_secs(5);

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

    /// Each line is masked before it is cut, as half a secret would not be recognised.
    fn after(&self, cause: String, upstream: &Upstream) -> String {
        let lines = self.0.lock();
        let safe = lines.iter().rev().map(|line| upstream.safe(line));
        safe.fold(cause, |said, line| format!("{said}\n    | {line:.200}"))
    }
}

/// Why an instance has stopped serving.
enum Ending {
    Failed(String),
    /// It is a lead, and is not needed for now.
    MadeWay,
}

impl Supervisor {
    fn is_lead(&self) -> bool {
        self.instance.owner.get().is_none()
    }

    /// Whether it is a lead that serves no calls.
    fn is_spare(&self) -> bool {
        self.is_lead() && self.upstream.is_command() && self.upstream.is_per_principal()
    }

    /// Returns only if it is a caller's instance that has failed, and is not asked for again.
    pub async fn keep_connected(&self, target: &Target, held: &mut Option<Arc<Client>>) {
        let Self { upstream, instance, .. } = self;
        let (mut pause, mut is_first) = (PAUSE_MIN, true);
        loop {
            if let Target::Stdio(command) = target {
                self.wait_for_permission(command).await;
            }
            let began = Instant::now();
            let ending = self.serve(target, held, std::mem::take(&mut is_first)).await;
            if began.elapsed() > STEADY && instance.is_ready() {
                pause = PAUSE_MIN;
            }
            let next = match ending {
                Ending::MadeWay => State::Resting { is_stale: false },
                Ending::Failed(cause) => self.after_failure(cause, pause).await,
            };
            instance.state.send_replace(next.clone());
            instance.end_look();
            if self.is_lead() {
                self.registrar.announce_change();
            }
            let is_closable =
                |one: &Arc<Client>| upstream.is_command() || Arc::strong_count(one) == 1;
            if let Some(client) = held.take().filter(is_closable) {
                client.close().await;
            }
            let Some(next_pause) = self.wait_to_try_again(&next, pause).await else { return };
            pause = next_pause;
        }
    }

    /// Gives the pause for the next time, or `None` if there is to be no other try.
    async fn wait_to_try_again(&self, state: &State, pause: Duration) -> Option<Duration> {
        let (instance, is_command) = (&self.instance, self.upstream.is_command());
        let pause_max = if is_command { PAUSE_MAX_FOR_COMMAND } else { PAUSE_MAX_FOR_URL };
        let asked = instance.relist.notified();
        match state {
            State::Resting { .. } => {
                instance.has_made_way.notify_waiters();
                asked.await;
                instance.state.send_replace(State::Starting);
                return Some(pause);
            }
            State::Down(_) if !self.is_lead() => {
                sleep(pause.min(PAUSE_MAX_FOR_CALLER)).await;
                timeout(pause_max, asked).await.ok()?;
                instance.state.send_replace(State::Starting);
            }
            _ if is_command => sleep(pause).await,
            _ => {
                sleep(PAUSE_MIN).await;
                let _ = timeout(pause, asked).await;
            }
        }
        Some((pause * 2).min(pause_max))
    }

    /// Tells the operator, and gives the state that follows.
    async fn after_failure(&self, said: String, pause: Duration) -> State {
        let Self { upstream, instance, .. } = self;
        let remedy = self.remedy_for(&said).map(|remedy| format!("\n    {remedy}"));
        let is_explained = remedy.is_some() || instance.excess.lock().is_some();
        let cause = upstream.safe(said) + &upstream.safe(remedy.unwrap_or_default());
        let gist = cause.lines().next().unwrap_or_default();
        if !instance.outage().is_some_and(|known| known.starts_with(gist)) {
            tracing::warn!("{}: {gist}", upstream.spec.key);
        }
        let had_started = instance.is_ready();
        // Calls wait for a crashed process to come back, unless it keeps crashing.
        if upstream.is_command() && had_started && pause < PAUSE_WAITED_OUT {
            return State::Starting;
        }
        let has_rival = upstream.is_per_principal() && upstream.has_rival_of(instance);
        if has_rival && !had_started && !is_explained {
            return self.after_failure_beside_another(cause).await;
        }
        if !self.is_lead() {
            self.note_failure(&cause);
            upstream.look_again();
        }
        State::Down(cause.into())
    }

    /// It may need a lock or a port that another process of the server has.
    async fn after_failure_beside_another(&self, cause: String) -> State {
        let lead = self.upstream.lead();
        if !self.is_lead() && lead.is_ready() {
            let ended = lead.has_made_way.notified();
            lead.make_way.notify_waiters();
            let _ = timeout(MAKING_WAY, ended).await;
            return State::Starting;
        }
        if speaks_of_a_rival(&cause) {
            self.upstream.note(Mishap::CannotRunTwice(cause.clone()));
        } else {
            let hint = "Another process of it runs. If only one can, add `shared: true`.";
            self.note_failure(&format!("{cause}\n    {hint}"));
        }
        if self.is_lead() { State::Resting { is_stale: true } } else { State::Down(cause.into()) }
    }

    fn options(&self, output: Arc<LastWords>, is_first: bool) -> Options {
        let Self { upstream, instance, .. } = self;
        let (masking, logging) = (upstream.clone(), upstream.clone());
        // Asking can take seconds, and a server seldom changes its era between two instances.
        let known_era = upstream.known.load().as_ref().filter(|_| is_first).map(|known| known.era);
        let speaker = Arc::downgrade(instance);
        Options {
            abilities: Exposure::abilities(&upstream.spec.expose),
            subscriptions: instance.subscriptions.clone(),
            mask: Arc::new(move |json| masking.secrets().mask_data(json).into()),
            era: upstream.spec.era.or(known_era),
            response_max: self.site().limits.response,
            safeguards: self.safeguards(),
            relist: instance.relist.clone(),
            log: Arc::new(move |line| {
                if let Some(speaker) =
                    speaker.upgrade().filter(|_| line.contains("ermission denied"))
                {
                    *speaker.logged_refusal.lock() = Some(line.into());
                }
                logging.log(line);
                output.note(line.into());
            }),
        }
    }

    async fn connect(&self, target: &Target, options: Options) -> Result<Client, String> {
        let connected = match target {
            Target::Http { url, credentials } => {
                Client::connect(Way::Url(url, credentials), options).await
            }
            Target::Stdio(command) => {
                let launch = self.launch(command).await.map_err(|error| error.to_string())?;
                Client::connect(Way::Command(&launch, &self.listener()), options).await
            }
        };
        match connected {
            Ok(client) => Ok(client),
            Err(error) => Err(self.judge(error).await),
        }
    }

    /// Connects, and serves for as long as that works and is wanted.
    async fn serve(
        &self,
        target: &Target,
        held: &mut Option<Arc<Client>>,
        is_first: bool,
    ) -> Ending {
        let limits = self.site().limits;
        let (patience, limit) = match target {
            Target::Stdio(_) => (limits.start, "limits.start"),
            Target::Http { .. } => (limits.call, "limits.call"),
        };
        let (output, began) = (Arc::<LastWords>::default(), Instant::now());
        self.instance.begin_look();
        let connecting = self.connect(target, self.options(output.clone(), is_first));
        let cause = match timeout(patience, connecting).await {
            Ok(Ok(client)) => {
                let client = held.insert(Arc::new(client));
                tokio::select! {
                    biased;
                    ended = client.watch() => ended.to_string(),
                    // Before the listing, so that a look that is asked for after this is made anew.
                    () = self.unwanted() => return Ending::MadeWay,
                    listed = self.keep_listing(client, began) => match listed {
                        Ok(()) => return Ending::MadeWay,
                        Err(cause) => cause,
                    },
                    cause = self.exposed() => cause,
                }
            }
            Ok(Err(cause)) => cause,
            Err(_) => format!("it did not answer within {patience:?} ({limit})"),
        };
        Ending::Failed(output.after(cause, &self.upstream))
    }

    /// Returns once it is a spare that is to end. From then on no newcomer takes it.
    async fn unwanted(&self) {
        loop {
            self.instance.make_way.notified().await;
            let _no_handover = self.upstream.own.read();
            if self.is_spare() {
                self.instance.state.send_replace(State::Resting { is_stale: false });
                return;
            }
        }
    }

    /// Succeeds once it has listed, if it is a lead that no caller could take over.
    async fn keep_listing(&self, client: &Arc<Client>, began: Instant) -> Result<(), String> {
        let Self { upstream, instance, .. } = self;
        loop {
            instance.begin_look();
            let (was_ready, patience) = (instance.is_ready(), self.site().limits.call);
            let asked_at = Instant::now();
            let mut memory = tab::open();
            let late = |_| format!("it did not list its tools within {patience:?} (limits.call)");
            let tools = match timeout(patience, client.list_tools(&mut memory))
                .await
                .map_err(late)?
            {
                Ok(tools) => tools,
                Err(why) => Err(format!("its tools cannot be listed: {}", self.judge(why).await))?,
            };
            let mut of_others = tab::open();
            let (mut faults, has_others_changed) = self.list_others(client, &mut of_others).await;
            let mut definitions = self.without_particulars(tools.definitions);
            let reserved = definitions.extract_if(.., |tool| Wording::named(tool.name()).is_some());
            faults.extend(reserved.map(|tool| format!("no tool can be called {}", tool.name())));
            if self.is_lead() {
                faults.extend(tools.faults.iter().map(|fault| upstream.safe(fault)));
                *upstream.faults.lock() = faults;
                let offered = [definitions.clone(), self.wordings(client)].concat();
                let recorded = self.record_tools(&offered).await;
                recorded.map_err(|error| format!("its tools cannot be recorded: {error}"))?;
            }
            let listing = Listing::of(definitions);
            let is_news = **instance.listing() != listing;
            // Most instances list what the lead does, and then one copy will do.
            let known = upstream.known.load_full().filter(|known| *known.listing == listing);
            if self.is_lead() || known.is_some() {
                memory.resize(0);
            }
            if is_news {
                let listing = known.map_or_else(|| listing.into(), |known| known.listing.clone());
                instance.listing.store(listing);
            }
            match self.is_lead() {
                true => self.publish(client, began),
                false => self.compare_with_lead(began, is_news)?,
            }
            if self.is_spare() && !upstream.can_have_a_spare {
                return Ok(());
            }
            let ready = State::Ready(Channel::Mcp(client.clone()));
            if !was_ready && matches!(instance.state.send_replace(ready), State::Down(_)) {
                tracing::info!("{}: it is back", upstream.spec.key);
            }
            instance.end_look();
            if !was_ready && self.is_lead() || has_others_changed {
                self.registrar.announce_change();
            }
            tab::take();
            let rest = if was_ready && is_news {
                asked_at.elapsed() * REST_FACTOR
            } else {
                Duration::ZERO
            };
            sleep(rest.clamp(RELIST_GAP, RELIST_EVERY)).await;
            let _ = timeout(RELIST_EVERY, instance.relist.notified()).await;
        }
    }

    fn wordings(&self, client: &Client) -> Vec<Definition> {
        let lists = self.instance.offerings.lists.load();
        let prompts =
            lists.get(&List::Prompts).map(|all| Wording::of_prompts(all.clone().into_iter()));
        let instructions = Wording::of_instructions(client.instructions());
        self.without_particulars([instructions].into_iter().chain(prompts).collect())
    }

    /// Makes what the lead has found the measure of the callers' instances.
    fn publish(&self, client: &Client, began: Instant) {
        let (upstream, listing) = (&self.upstream, self.instance.listing.load_full());
        upstream.keeps_sessions.store(client.has_session(), Ordering::Relaxed);
        let is_same = |known: &Arc<Known>| known.listing == listing && known.era == client.era();
        if !upstream.known.load().as_ref().is_some_and(is_same) {
            let known = Known { era: client.era(), listing, since: began };
            upstream.known.store(Some(known.into()));
            upstream.instances().iter().for_each(|instance| instance.look_again());
        }
    }

    /// What a caller's instance lists is never recorded, or one caller could withhold everybody's
    /// tools. Where it differs, the older of the two is started again. Fails if that is this one.
    fn compare_with_lead(&self, began: Instant, is_news: bool) -> Result<(), String> {
        let (upstream, own) = (&self.upstream, self.instance.listing.load_full());
        let Some(known) = upstream.known.load_full().filter(|known| known.listing != own) else {
            return Ok(());
        };
        let was_ready = self.instance.is_ready();
        let has_only_grown = was_ready && own.covers(&known.listing);
        let may_be_another_version = upstream.is_command() && !has_only_grown;
        if may_be_another_version && was_ready && began < known.since {
            return Err("it ran an earlier version of the server".into());
        }
        if is_news {
            may_be_another_version.then(|| upstream.lead().make_way.notify_waiters());
            upstream.look_again();
        }
        Ok(())
    }

    /// Gives what went wrong, which is no reason to withhold the tools, and whether a list changed.
    async fn list_others(&self, client: &Client, memory: &mut Share) -> (Vec<String>, bool) {
        let (mut lists, mut faults) = (HashMap::new(), Vec::new());
        let exposed = &self.upstream.spec.expose;
        for list in List::ALL.into_iter().filter(|list| exposed.contains(&Exposure::of(*list))) {
            let method = list.method();
            match timeout(self.site().limits.call, client.list(list, memory)).await {
                Ok(Ok(entries)) => drop(lists.insert(list, entries)),
                Ok(Err(why)) => {
                    faults.push(format!("{method} failed: {}", self.upstream.safe(why)))
                }
                Err(_) => faults.push(format!("{method} failed: it timed out")),
            }
        }
        let lists = Arc::new(lists);
        (faults, self.instance.offerings.lists.swap(lists.clone()) != lists)
    }

    /// A key in the file is tried for ever, as the operator may mend it at the server's end.
    async fn judge(&self, error: client::Error) -> String {
        let spec = &self.upstream.spec;
        let is_renewable =
            !spec.is_from_file || spec.linked_at.is_some() || spec.destination.oauth.is_some();
        if is_renewable && error.status() == Some(http::StatusCode::UNAUTHORIZED) {
            self.condemn("the server answered 401".into()).await;
        }
        error.to_string()
    }

    /// Some servers repeat their secrets, or their home, in a description or a default.
    fn without_particulars(&self, mut definitions: Vec<Definition>) -> Vec<Definition> {
        let secrets = self.upstream.secrets();
        let homes = self.instance.home.get().map(|home| home.path()).zip(std::env::home_dir());
        let homes =
            homes.map(|(own, of_user)| [own, of_user].map(|home| home.display().to_string()));
        for tool in &mut definitions {
            tool.edit_texts(|text| secrets.mask_data(text));
            if let Some([own, of_user]) = &homes {
                tool.edit_texts(|text| text.replace(own, of_user).into());
            }
        }
        definitions
    }
}

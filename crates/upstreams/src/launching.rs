//! Getting a command ready to run, and making sense of what its sandbox reports.

use std::io;
use std::sync::Arc;

use sandbox::{Command, Home, Launch, Listener, Report, Surroundings, speaks_of_a_refusal};
use tokio::task::spawn_blocking;

use crate::instance::State;
use crate::mishaps::{Mishap, speaks_of_a_rival};
use crate::supervisor::Supervisor;
use crate::{Instance, Upstream};

/// Whose home it is where all callers use one process.
pub const SHARED: &str = "shared";

impl Supervisor {
    fn surroundings(&self) -> Arc<Surroundings> {
        self.site().surroundings.borrow().clone()
    }

    pub async fn wait_for_permission(&self, command: &Command) {
        let mut surroundings = self.site().surroundings.subscribe();
        if !surroundings.borrow().commands.contains(command) {
            let cause = "its command or its sandbox is not as this node's file had it at start; \
                         `counterfoil reload` (or SIGHUP) lets it run";
            tracing::warn!("{}: {cause}", self.upstream.spec.key);
            self.instance.state.send_replace(State::Down(cause.into()));
            let _ = surroundings.wait_for(|now| now.commands.contains(command)).await;
            self.instance.state.send_replace(State::Starting);
        }
    }

    fn home(&self) -> io::Result<Arc<Home>> {
        if let Some(home) = self.instance.home.get() {
            return Ok(home.clone());
        }
        let (homes, spec) = (&self.site().machine.homes, &self.upstream.spec);
        let home = match self.instance.owner.get() {
            Some(owner) => homes.of(&spec.key, owner)?,
            None if spec.is_shared => homes.of(&spec.key, SHARED)?,
            None => homes.spare()?,
        };
        Ok(self.instance.home.get_or_init(|| home.into()).clone())
    }

    pub async fn launch(&self, command: &Command) -> io::Result<Launch> {
        let (upstream, machine, among) =
            (&self.upstream, &self.site().machine, self.surroundings());
        let (asked, of_node) = (command.clone(), among.clone());
        let grants = spawn_blocking(move || of_node.grants_of(&asked).map(Arc::new)).await?;
        upstream.grants.store(grants.clone());

        let mut launch = match grants {
            None => machine.unconfined(command),
            Some(_) => {
                if upstream.spec.own_key.is_none() {
                    upstream.is_fetched.get_or_try_init(|| machine.fetch(command, &among)).await?;
                }
                let prepared = machine.prepare(command, &among, self.home()?).await;
                prepared.inspect_err(|error| {
                    let is_excess = error.kind() == io::ErrorKind::QuotaExceeded;
                    *self.instance.excess.lock() = is_excess.then(|| error.to_string());
                })?
            }
        };
        *self.instance.excess.lock() = None;
        upstream.spec.own_key.iter().for_each(|(name, key)| launch.set_variable(name, key));
        Ok(launch)
    }

    pub fn listener(&self) -> Listener {
        let this = self.clone();
        Arc::new(move |report| match report {
            Report::Refused(want) => this.upstream.note(Mishap::Wanted(want.clone())),
            Report::Memory(bytes) => {
                this.instance.note_memory(*bytes);
                this.upstream.note_measured(*bytes);
                this.site()
                    .roster
                    .trim()
                    .inspect(|terms| this.upstream.note(Mishap::Crowded(terms.clone())));
            }
            Report::Exceeded(excess) => this.note_failure(excess),
            Report::Ended { .. } => {}
        })
    }

    /// What to do about a start that has failed with these words, if its sandbox is the cause.
    pub fn remedy_for(&self, said: &str) -> Option<String> {
        let upstream = &self.upstream;
        let want = upstream.advice_on(&self.instance, said)?;
        Some(upstream.spec.destination.command()?.remedy_for(&want, &*upstream.grants()?))
    }

    pub fn note_failure(&self, cause: &str) {
        let home = self.instance.home.get().zip(self.instance.owner.get());
        let whose = home
            .map(|(home, owner)| format!("\n    It is {owner}'s, in {}", home.path().display()));
        self.upstream.note(Mishap::Failed(format!("{cause}{}", whose.unwrap_or_default())));
    }

    /// Returns if what the running command was granted is no longer safe.
    pub async fn exposed(&self) -> String {
        let mut surroundings = self.site().surroundings.subscribe();
        let grants = self.upstream.grants();
        while let (Some(grants), Ok(())) = (grants.clone(), surroundings.changed().await) {
            let now = self.surroundings();
            if let Ok(Some(objection)) = spawn_blocking(move || now.objection_to(&grants)).await {
                return objection.into();
            }
        }
        std::future::pending().await
    }
}

impl Upstream {
    /// The line of configuration that would give a command what it says that it lacks.
    fn advice_on(&self, instance: &Instance, said: &str) -> Option<sandbox::Want> {
        let command = self.spec.destination.command()?;
        self.grants()?.want_in(said, &command.directory, instance.home.get()?)
    }

    /// Takes note of what a command gives as the reason why a call has failed.
    pub fn hear_complaint(&self, instance: &Arc<Instance>, said: &str, arguments: &str) {
        // Some name the path only in their log, and some leave it to the call.
        let logged = instance.logged_refusal.lock().take();
        let of_call = speaks_of_a_refusal(said)
            .then(|| format!("EACCES {}", arguments.replace("file://", "")));
        let mut accounts = [Some(said.to_owned()), logged, of_call].into_iter().flatten();
        match accounts.find_map(|account| self.advice_on(instance, &account)) {
            Some(want) => self.note(Mishap::Wanted(want)),
            None if self.grants().is_some() && speaks_of_a_refusal(said) => {
                self.note(Mishap::Denied)
            }
            None => {}
        }
        if self.is_per_principal() && speaks_of_a_rival(said) && self.has_rival_of(instance) {
            self.note(Mishap::CannotRunTwice(
                "a call failed on a lock or a port that is taken".into(),
            ));
            self.lead().make_way.notify_waiters();
        }
    }
}

//! Giving each principal an instance of their own.
//!
//! An upstream's *lead* lists its tools for the record. It serves calls only where callers can
//! share it: at an API, at a server that keeps no sessions, and where the file says `shared`. A
//! command's lead is otherwise a spare, which the next newcomer takes over.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use mcp::client::Client;
use model::PrincipalId;
use receipts::FailureReason;

use crate::instance::{Channel, State};
use crate::mishaps::Mishap;
use crate::roster::Sort;
use crate::{Failure, InUse, Instance, Registrar, Upstream};

/// Until a process of the command has been measured, which takes a second. A server that serves
/// before then is a small one.
const ASSUMED_MEMORY_BYTES: u64 = 16 << 20;

fn ended_meanwhile() -> Failure {
    Failure::own(FailureReason::NotDispatched, "its instance was ended meanwhile; try again")
}

impl Upstream {
    pub(crate) fn is_command(&self) -> bool {
        self.spec.destination.command().is_some()
    }

    /// As far as is known. Whether a URL keeps sessions is known once its lead has connected.
    pub fn is_per_principal(&self) -> bool {
        match (self.spec.is_shared, self.is_command()) {
            (true, _) => false,
            (_, true) => true,
            _ => self.spec.linked_at.is_none() && self.keeps_sessions.load(Ordering::Relaxed),
        }
    }

    /// The instance that `owner` would use, if there is one without starting any.
    pub fn instance_of(&self, owner: &PrincipalId) -> Option<Arc<Instance>> {
        match self.is_per_principal() {
            true => self.own.read().get(owner).filter(|one| !one.retired.is_cancelled()).cloned(),
            false => Some(self.lead()),
        }
    }

    /// Starts one if need be, and does not wait for it.
    pub fn instance_for(
        self: &Arc<Self>,
        owner: &PrincipalId,
        registrar: impl FnOnce() -> Arc<dyn Registrar>,
    ) -> Result<InUse, Failure> {
        if !self.is_per_principal() {
            return Ok(self.lead().hold());
        }
        let known = self.own.read().get(owner).and_then(Instance::try_hold);
        known.map_or_else(|| self.provide(owner, registrar()), Ok)
    }

    fn provide(
        self: &Arc<Self>,
        owner: &PrincipalId,
        registrar: Arc<dyn Registrar>,
    ) -> Result<InUse, Failure> {
        let mut own = self.own.write();
        if let Some(started_meanwhile) = own.get(owner).and_then(Instance::try_hold) {
            return Ok(started_meanwhile);
        }
        let (lead, site) = (self.lead(), registrar.site());
        if self.retired.is_cancelled()
            || self.is_dead()
            || self.is_command() && lead.outage().is_some()
        {
            return Err(self.unavailable(&lead));
        }
        let homes = &site.machine.homes;
        let takes_spare =
            self.can_have_a_spare && lead.is_ready() && !homes.has(&self.spec.key, owner);
        let instance = match takes_spare {
            true => lead,
            false => Instance::new(State::Starting, self.retired.child_token()),
        };
        if self.is_command() && instance.memory_bytes() == 0 {
            instance.note_memory(self.usual_memory.lock().unwrap_or(ASSUMED_MEMORY_BYTES));
        }
        let held = instance.hold();
        let sort = if self.is_command() { Sort::Process } else { Sort::Session };
        site.roster.admit(&instance, sort).map_err(|terms| {
            self.note(Mishap::Crowded(terms.clone()));
            let cause =
                format!("`{}` needs an instance for this caller, and {terms}", self.spec.key);
            Failure::own(FailureReason::NotDispatched, cause)
        })?;

        let spare_home = instance.home.get();
        let given = spare_home.map_or(Ok(()), |home| homes.give(home, &self.spec.key, owner));
        instance.owner.get_or_init(|| owner.clone());
        own.insert(owner.clone(), instance.clone());
        // Or else what they keep there would be lost with the process.
        if let Err(error) = &given {
            self.note(Mishap::Failed(format!("its home cannot be kept: {error}")));
            instance.retired.cancel();
        }
        if takes_spare {
            self.start_lead(registrar)
        } else {
            self.supervise(instance, registrar)
        }
        given.map(|()| held).map_err(|_| ended_meanwhile())
    }

    /// In the place of one that has become somebody's.
    fn start_lead(self: &Arc<Self>, registrar: Arc<dyn Registrar>) {
        let lead = Instance::new(State::Starting, self.retired.child_token());
        let earlier = self.lead.swap(lead.clone());
        lead.offerings.lists.store(earlier.offerings.lists.load_full());
        self.supervise(lead, registrar);
    }

    /// The instance of `owner`, once it can take a call.
    pub async fn client_for(
        self: &Arc<Self>,
        owner: &PrincipalId,
        registrar: impl Fn() -> Arc<dyn Registrar>,
    ) -> Result<(InUse, Arc<Client>), Failure> {
        // It will be ready sooner than another that is started now.
        if self.is_command() && self.spec.linked_at.is_none() && !self.has_listed() {
            Box::pin(self.lead().settled()).await;
        }
        loop {
            let instance = self.instance_for(owner, &registrar)?;
            let is_own = instance.owner.get().is_some();
            // Or else each caller would wait out a server that is known to hang.
            if is_own && !self.is_command() && !instance.is_ready() && self.outage().is_some() {
                let lead = self.lead();
                let Channel::Mcp(_) = lead.channel(true).await else {
                    return Err(self.unavailable(&lead));
                };
            }
            let Channel::Mcp(client) = instance.channel(is_own || !self.is_command()).await else {
                let is_ended = instance.retired.is_cancelled() && !self.retired.is_cancelled();
                return Err(if is_ended { ended_meanwhile() } else { self.unavailable(&instance) });
            };
            if client.has_session() {
                self.keeps_sessions.store(true, Ordering::Relaxed);
            }
            if is_own || !self.is_per_principal() {
                return Ok((instance, client));
            }
        }
    }

    /// The latest measurements count most.
    pub(crate) fn note_measured(&self, bytes: u64) {
        let mut usual = self.usual_memory.lock();
        *usual = Some((usual.unwrap_or(bytes) * 7 + bytes) / 8);
    }

    /// Those of its callers.
    pub fn instances(&self) -> Vec<Arc<Instance>> {
        self.own.read().values().filter(|one| !one.retired.is_cancelled()).cloned().collect()
    }

    pub fn owners(&self) -> Vec<PrincipalId> {
        self.own.read().keys().cloned().collect()
    }

    /// Ends the instance of `owner`, once the calls under way have finished.
    pub fn retire_instance(&self, owner: &PrincipalId) {
        self.own.read().get(owner).inspect(|instance| instance.retired.cancel());
    }

    pub(crate) fn forget(&self, instance: &Arc<Instance>) {
        self.own.write().retain(|_, one| !Arc::ptr_eq(one, instance));
    }

    /// Whether a process of it runs besides `instance`.
    pub(crate) fn has_rival_of(&self, instance: &Arc<Instance>) -> bool {
        let all = self.instances().into_iter().chain([self.lead()]);
        self.is_command()
            && all.into_iter().any(|one| !Arc::ptr_eq(&one, instance) && one.is_ready())
    }

    /// A caller's instance has offered `tool` otherwise than it was reviewed.
    pub fn note_difference(&self, instance: &Instance, tool: &str) {
        self.note(Mishap::Differs(tool.into()));
        instance.look_again();
    }
}

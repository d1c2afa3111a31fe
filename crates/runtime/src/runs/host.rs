//! All that a program can reach.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use authority::Authority;
use budget::Share;
use catalog::{Applications, Catalog, Principal};
use filtrera::graph::{Query, QueryError};
use filtrera::{Caller, Fault, FaultCode, Request, Value};
use graph::{Fits, LiveGraph};
use jiff::Timestamp;
use model::Kind;
use receipts::Digest;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use uuid::Uuid;

use super::journal::{Answer, Entry, Journal};
use super::shift::Shift;
use crate::Claim;

pub const STOPPING: &str = "the gateway is stopping";
/// For a tool that answers at once, however little the run has computed.
const PATIENCE_MIN: Duration = Duration::from_millis(5);
/// Of what a run counts: it makes copies on its way, and the allocator keeps what is freed a while.
const MEMORY_FACTOR: usize = 2;

pub struct ComponentHost {
    principal: Arc<Principal>,
    /// Of the run, which may be more or less than the principal's own.
    authority: Authority,
    applications: Arc<Applications>,
    graph: Option<Arc<LiveGraph>>,
    /// What it calls tools with, if it can.
    claim: Option<Claim>,
    now: Timestamp,
    pub(super) memory: RefCell<Share>,
    pub(super) journal: RefCell<Journal>,
    /// `None` while it runs in place.
    pub(super) shift: Option<Shift>,
    /// The call that the run has been given up to wait for.
    pub(super) awaited: RefCell<Option<(Digest, JoinHandle<Answer>)>>,
}

impl ComponentHost {
    pub fn new(
        principal: Arc<Principal>,
        authority: Authority,
        catalog: &Catalog,
        graph: Option<Arc<LiveGraph>>,
        memory: Share,
    ) -> Self {
        let (applications, now, memory) =
            (catalog.applications.clone(), Timestamp::now(), memory.into());
        let (claim, journal, shift, awaited) = Default::default();
        Self {
            principal,
            authority,
            applications,
            graph,
            claim,
            now,
            memory,
            journal,
            shift,
            awaited,
        }
    }

    pub fn at(self, now: Timestamp) -> Self {
        Self { now, ..self }
    }

    pub fn calling_as(self, claim: Option<Claim>) -> Self {
        Self { claim, ..self }
    }

    fn shift(&self) -> &Shift {
        self.shift.as_ref().expect("a program that may wait has a thread")
    }

    fn recall(&self) -> Option<Entry> {
        self.journal.borrow_mut().recall()
    }
}

/// It ends the thread, and so the run fails.
fn astray() -> ! {
    unreachable!("a program that is told the same asks the same")
}

impl filtrera::Host for ComponentHost {
    fn now(&self) -> Timestamp {
        self.now
    }

    fn new_id(&self) -> Uuid {
        match self.recall() {
            Some(Entry::Id(id)) => id,
            Some(_) => astray(),
            None => {
                let id = Uuid::new_v4();
                self.journal.borrow_mut().note(0, || Entry::Id(id));
                id
            }
        }
    }

    fn caller(&self) -> &Caller {
        &self.principal.caller
    }

    fn registry(&self, key: &str) -> Result<Option<String>, Fault> {
        let needed = Kind::Registry.entry(key, "read");
        if !self.authority.allows(&needed) {
            let message = format!("this needs the permission `{:.600}`", needed.to_string());
            return Err(Fault::new(FaultCode::Forbidden, message));
        }
        Ok(self.applications.registry.values.get(key).map(|stored| stored.value.to_string()))
    }

    fn query(&self, query: &Query, fits: Fits) -> Result<Value, QueryError> {
        let graph = self.graph.as_ref().expect("a query compiles only against a graph");
        let (authority, stop) = (&self.authority, &self.shift().stop);
        let party = self.memory.borrow().party();
        let reader = graph::Reader { party, authority, caller: self.caller(), now: self.now, stop };
        let rows = match self.recall() {
            Some(Entry::Rows(rows)) => rows,
            Some(_) => astray(),
            None => {
                let bytes = Cell::new(0);
                let fits = |needed| {
                    bytes.set(needed);
                    fits(needed)
                };
                let rows = self.shift().aside(|| graph.fetch(query, reader, &fits));
                self.journal.borrow_mut().note(bytes.get(), || Entry::Rows(rows.clone()));
                rows
            }
        };
        graph.value_of(rows?, query, reader)
    }

    fn act(&self, Request { verb, target, arguments, at }: Request) -> Result<Answer, Fault> {
        let offline = "only a gateway calls tools; use `app test`, or `app dev`";
        let claim = self.claim.clone().ok_or_else(|| Fault::new(FaultCode::Forbidden, offline))?;
        let asked = Digest::of(format!("{verb:?} {target} {at:?} {arguments}"));
        match self.recall() {
            Some(Entry::Answer(then, answer)) if then == asked => return Ok(answer),
            Some(_) => astray(),
            None => {}
        }
        let (stopped, shift, runtime) =
            (|| Fault::new(FaultCode::Stopped, STOPPING), self.shift(), Handle::current());
        if self.should_stop() {
            return Err(stopped());
        }
        // On the runtime's threads, as this one yields to all others and must hold no shared lock.
        let mut acting = runtime.spawn(claim.act(verb, target.into(), arguments, at));
        let can_leave = self.journal.borrow().is_kept();
        let answer = shift.aside(|| {
            let patience =
                if can_leave { shift.computed().max(PATIENCE_MIN) } else { Duration::MAX };
            runtime.block_on(timeout(patience, &mut acting))
        });
        let Ok(answer) = answer else {
            self.awaited.replace(Some((asked, acting)));
            return Err(stopped());
        };
        let answer = answer.map_err(|_| stopped())?;
        let bytes = answer.as_ref().map_or(0, String::len);
        self.journal.borrow_mut().note(bytes, || Entry::Answer(asked, answer.clone()));
        Ok(answer)
    }

    fn grant(&self, bytes: usize) -> bool {
        self.memory.borrow_mut().resize(bytes * MEMORY_FACTOR + self.journal.borrow().bytes())
    }

    fn should_stop(&self) -> bool {
        self.awaited.borrow().is_some() || self.shift.as_ref().is_some_and(Shift::is_over)
    }
}

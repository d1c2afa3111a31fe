//! Callers' own instances on a node, within its limits.

use std::sync::{Arc, Weak};
use std::time::Duration;

use bytesize::ByteSize;
use model::Limits;
use parking_lot::Mutex;

use crate::Instance;

/// An instance may hold its owner's work in memory, so none that is in use makes room for another.
const DISPLACED_AFTER: Duration = Duration::from_mins(5);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sort {
    Process,
    Session,
}

pub struct Roster {
    limits: Limits,
    memory: ByteSize,
    entries: Mutex<Vec<(Sort, Weak<Instance>)>>,
}

fn memory_of(all: &[Arc<Instance>]) -> u64 {
    all.iter().map(|instance| instance.memory_bytes()).sum()
}

fn living(entries: &mut Vec<(Sort, Weak<Instance>)>, sort: Sort) -> Vec<Arc<Instance>> {
    entries.retain(|(_, one)| one.upgrade().is_some_and(|one| !one.retired.is_cancelled()));
    entries.iter().filter(|(own, _)| *own == sort).filter_map(|(_, one)| one.upgrade()).collect()
}

/// Retires the one that has been idle longest, if that is long enough.
fn displace(all: &mut Vec<Arc<Instance>>) -> bool {
    let idlest = (0..all.len()).max_by_key(|&index| all[index].idle_for());
    let idlest = idlest.filter(|&index| all[index].retire_if_idle_for(DISPLACED_AFTER));
    idlest.map(|index| all.swap_remove(index)).is_some()
}

impl Roster {
    pub fn new(limits: Limits) -> Self {
        let half = || ByteSize(platform::process::memory_available().unwrap_or(u64::MAX) / 2);
        Self {
            limits,
            memory: limits.instances_memory.unwrap_or_else(half),
            entries: Mutex::default(),
        }
    }

    /// `instance` counts with the memory that it is expected to take. Fails with the limit's terms.
    pub(crate) fn admit(&self, instance: &Arc<Instance>, sort: Sort) -> Result<(), String> {
        let mut entries = self.entries.lock();
        let mut all = living(&mut entries, sort);
        let (most, name) = match sort {
            Sort::Process => (self.limits.instances, "instances"),
            Sort::Session => (self.limits.sessions, "sessions"),
        };
        loop {
            let terms = if all.len() >= most.get() {
                format!("{most} {name} are in use already (limits.{name})")
            } else if memory_of(&all) + instance.memory_bytes() > self.memory.0 {
                format!("instances may take no more than {} (limits.instances_memory)", self.memory)
            } else {
                entries.push((sort, Arc::downgrade(instance)));
                return Ok(());
            };
            if !displace(&mut all) {
                return Err(terms);
            }
        }
    }

    /// After one has grown: ends those that are idle, and then the largest, until the rest fit.
    /// Gives the limit's terms if one that was in use had to go.
    pub(crate) fn trim(&self) -> Option<String> {
        let mut entries = self.entries.lock();
        let (mut all, mut terms) = (living(&mut entries, Sort::Process), None);
        while memory_of(&all) > self.memory.0 {
            if !displace(&mut all) {
                all.sort_by_key(|instance| instance.memory_bytes());
                all.pop()?.retired.cancel();
                let memory = self.memory;
                terms = Some(format!(
                    "the largest was ended, as all took over {memory} (limits.instances_memory)"
                ));
            }
        }
        terms
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;
    use tokio_util::sync::CancellationToken;

    use super::*;
    use crate::instance::State;

    fn roster(instances: usize, memory: u64) -> Roster {
        let (instances, instances_memory) = (instances.try_into().unwrap(), Some(ByteSize(memory)));
        Roster::new(Limits { instances, instances_memory, ..Limits::default() })
    }

    fn taking<const N: usize>(bytes: [u64; N]) -> [Arc<Instance>; N] {
        bytes.map(|bytes| {
            let instance = Instance::new(State::Starting, CancellationToken::new());
            instance.note_memory(bytes);
            instance
        })
    }

    fn retired(all: &[Arc<Instance>]) -> Vec<bool> {
        all.iter().map(|one| one.retired.is_cancelled()).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn only_one_that_has_long_been_idle_makes_room() {
        let (roster, all) = (roster(3, 100), taking([1; 5]));
        all[..3].iter().for_each(|one| roster.admit(one, Sort::Process).unwrap());
        assert!(roster.admit(&all[3], Sort::Process).is_err());
        assert!(roster.admit(&all[4], Sort::Session).is_ok());

        let _call = all[0].hold();
        advance(DISPLACED_AFTER).await;
        drop(all[2].hold());
        roster.admit(&all[3], Sort::Process).unwrap();
        assert_eq!(retired(&all), [false, true, false, false, false]);
        assert!(all[1].try_hold().is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn their_memory_is_bounded_as_they_come_and_as_they_grow() {
        let (roster, all) = (roster(9, 100), taking([40, 40, 40, 20]));
        let admitted = all.each_ref().map(|one| roster.admit(one, Sort::Process).is_ok());
        assert_eq!(admitted, [true, true, false, true]);
        assert_eq!(roster.trim(), None);

        all[1].note_memory(41);
        assert!(roster.trim().is_some());
        assert_eq!(retired(&all), [false, true, false, false]);
    }
}

//! From what the compiler says a component can touch to the least ACL that lets it.

use authority::{Acl, Entry};
use filtrera::{Effect, Program, Verb};

use super::{Components, OF_CONNECTIONS};

use crate::resources::Kind;

pub struct Needs {
    pub certain: Acl,
    /// Through a key or a filter that is put together as it runs.
    pub possible: Acl,
    /// Not needed, but of use to it.
    optional: Acl,
}

fn entry(effect: &Effect, permission: Option<&str>) -> Entry {
    match effect {
        Effect::Act { verb: Verb::Call, target, .. } => {
            Entry::of(&format!("{OF_CONNECTIONS}{target}:{}", permission.unwrap_or("call")))
        }
        Effect::Act { target, .. } => {
            Kind::entry_below("jobs", target, permission.unwrap_or("schedule"))
        }
        Effect::Query { node } => graph::query_entry(node),
        Effect::Field { node, field } => graph::field_entry(node, field),
        Effect::Registry { key } if key.is_empty() => Entry::of("registry:read"),
        Effect::Registry { key } => Kind::Registry.entry(key, "read"),
    }
}

impl Needs {
    pub fn of(program: &Program, components: &Components) -> Self {
        let effects = &program.effects;
        let optional = effects.certain.iter().filter_map(|effect| match effect {
            Effect::Query { node } => Some(graph::all_rows_entry(node)),
            Effect::Act { .. } if effects.is_provisional => Some(entry(effect, Some("write"))),
            _ => None,
        });
        let writes = effects.certain.iter().filter(|effect| match effect {
            Effect::Act { verb: Verb::Schedule, target, .. } => components.job_can_write(target),
            _ => matches!(effect, Effect::Act { is_write: true, .. }),
        });
        let writes = writes.map(|effect| entry(effect, Some("write")));
        Self {
            certain: effects
                .certain
                .iter()
                .map(|effect| entry(effect, None))
                .chain(writes)
                .collect(),
            possible: effects.possible.iter().map(|effect| entry(effect, None)).collect(),
            optional: optional.collect(),
        }
    }

    pub fn lacking_in(&self, acl: &Acl) -> Vec<Entry> {
        self.certain
            .entries()
            .iter()
            .filter(|needed| acl.grant(needed).is_none())
            .cloned()
            .collect()
    }

    pub fn unused_in(&self, acl: &Acl) -> Vec<Entry> {
        let is_used = |given: &Entry| {
            self.certain
                .entries()
                .iter()
                .chain(self.optional.entries())
                .any(|needed| given.covers(needed))
                || self.possible.entries().iter().any(|needed| given.overlaps(needed))
        };
        acl.entries().iter().filter(|given| !is_used(given)).cloned().collect()
    }
}

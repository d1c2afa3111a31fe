//! From what the compiler says a component can touch to the least ACL that lets it.

use authority::{Acl, Entry};
use filtrera::{Effect, Program, Verb};
use model::{Kind, Permission, ToolPath};

use super::Components;

pub struct CodeNeeds {
    pub certain: Acl,
    /// Through a key or a filter that is put together as it runs.
    pub possible: Acl,
    /// Not needed, but of use to it.
    optional: Acl,
}

fn path_of(verb: &Verb, target: &str) -> ToolPath {
    match verb {
        Verb::Call => ToolPath::of_reference(target),
        Verb::Schedule => ToolPath::of_job(target),
    }
}

fn entry(effect: &Effect) -> Entry {
    match effect {
        Effect::Act { verb, target, .. } => path_of(verb, target).to_use(),
        Effect::Query { node } => graph::query_entry(node),
        Effect::Field { node, field } => graph::field_entry(node, field),
        Effect::Registry { key } if key.is_empty() => Permission::ReadRegistry.into(),
        Effect::Registry { key } => Kind::Registry.entry(key, "read"),
    }
}

impl CodeNeeds {
    pub fn of(program: &Program, components: &Components) -> Self {
        let effects = &program.effects;
        let optional = effects.certain.iter().filter_map(|effect| match effect {
            Effect::Query { node } => Some(graph::all_rows_entry(node)),
            Effect::Act { verb, target, .. } if effects.is_provisional => {
                Some(path_of(verb, target).to_write())
            }
            _ => None,
        });
        let writes = effects.certain.iter().filter_map(|effect| {
            let Effect::Act { verb, target, is_write } = effect else { return None };
            let writes = match verb {
                Verb::Call => *is_write,
                Verb::Schedule => components.job_can_write(target),
            };
            writes.then(|| path_of(verb, target).to_write())
        });
        Self {
            certain: effects.certain.iter().map(entry).chain(writes).collect(),
            possible: effects.possible.iter().map(entry).collect(),
            optional: optional.collect(),
        }
    }

    pub fn lacking_in(&self, acl: &Acl) -> Vec<Entry> {
        let needed = self.certain.entries().iter();
        needed.filter(|needed| acl.grant(needed).is_none()).cloned().collect()
    }

    pub fn unused_in(&self, acl: &Acl) -> Vec<Entry> {
        let is_used = |given: &Entry| {
            let mut of_use = self.certain.entries().iter().chain(self.optional.entries());
            of_use.any(|needed| given.covers(needed))
                || self.possible.entries().iter().any(|needed| given.overlaps(needed))
        };
        acl.entries().iter().filter(|given| !is_used(given)).cloned().collect()
    }
}

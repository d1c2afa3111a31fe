//! What a component can touch outside itself.

use std::collections::{BTreeSet, HashSet};

use crate::acts::Verb;
use crate::resolve::Flow;
use crate::syntax::tree::{Expr, Form, Piece};
use crate::types::Type;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Query {
        node: String,
    },
    Field {
        node: String,
        field: String,
    },
    /// Reads this key or, among the possible effects, one below it.
    Registry {
        key: String,
    },
    /// Whether a job writes is for the host to say.
    Act {
        verb: Verb,
        target: String,
        is_write: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// What the code names.
    pub certain: BTreeSet<Effect>,
    /// What else it may reach, through a key or a filter that it puts together as it runs.
    pub possible: BTreeSet<Effect>,
    /// It calls a tool whose schemas the host does not know yet.
    pub is_provisional: bool,
}

impl Effects {
    /// The id of each tool that it calls or job that it schedules, and whether that writes.
    pub fn targets(&self, of: Verb) -> impl Iterator<Item = (&str, bool)> {
        self.certain.iter().filter_map(move |effect| match effect {
            Effect::Act { verb, target, is_write } if *verb == of => Some((&**target, *is_write)),
            _ => None,
        })
    }
}

pub struct Collector {
    /// Code that the result does not depend on never runs, and has no effects.
    used: HashSet<Flow>,
    pub found: Effects,
}

impl Collector {
    pub fn new(used: HashSet<Flow>) -> Self {
        Self { used, found: Effects::default() }
    }

    pub fn note(&mut self, flow: Flow, effect: Effect) {
        self.found.certain.extend(self.used.contains(&flow).then_some(effect));
    }

    pub fn note_possible(&mut self, flow: Flow, effect: Effect) {
        self.found.possible.extend(self.used.contains(&flow).then_some(effect));
    }

    pub fn note_registry(&mut self, flow: Flow, key: &Expr, holds: &Type) {
        let effect = |key: &str| Effect::Registry { key: key.trim_start_matches('/').into() };
        if let Some(keys) = holds.text_literals() {
            return keys.into_iter().for_each(|key| self.note(flow, effect(key)));
        }
        let folder = match &*key.kind {
            Form::Template(pieces) if let Some(Piece::Text(start)) = pieces.first() => {
                start.rsplit_once('/').map_or("", |(folder, _)| folder)
            }
            _ => "",
        };
        self.note_possible(flow, effect(folder));
    }

    pub fn finish(self) -> Effects {
        Effects { possible: &self.found.possible - &self.found.certain, ..self.found }
    }
}

//! What a run has been told by its host, so that it can be begun again and ask nothing twice.

use filtrera::graph::QueryError;
use filtrera::{Effect, Limits, Program, Setback};
use graph::Rows;
use receipts::Digest;
use uuid::Uuid;

/// One part in so many of a run's memory. Past that the run keeps its thread, and needs no journal.
const MEMORY_PART: usize = 4;

pub type Answer = Result<String, Setback>;

#[derive(Clone)]
pub enum Entry {
    Id(Uuid),
    Rows(Result<Rows, QueryError>),
    /// With the digest of what was asked.
    Answer(Digest, Answer),
}

#[derive(Default)]
pub struct Journal {
    /// `None` if the run is never to be begun again.
    entries: Option<Vec<Entry>>,
    recalled: usize,
    bytes: usize,
    bytes_max: usize,
}

impl Journal {
    pub fn keep_for(&mut self, program: &Program, limits: Limits) {
        let acts = program.effects.certain.iter().any(|one| matches!(one, Effect::Act { .. }));
        (self.entries, self.bytes_max) = (acts.then(Vec::new), limits.memory_bytes / MEMORY_PART);
    }

    pub fn is_kept(&self) -> bool {
        self.entries.is_some()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `None` once the run has come as far as it ever did.
    pub fn recall(&mut self) -> Option<Entry> {
        self.entries.as_ref()?.get(self.recalled).cloned().inspect(|_| self.recalled += 1)
    }

    pub fn note(&mut self, bytes: usize, entry: impl FnOnce() -> Entry) {
        self.bytes += bytes + size_of::<Entry>();
        match self.entries.as_mut().filter(|_| self.bytes <= self.bytes_max) {
            Some(entries) => entries.push(entry()),
            None => (self.entries, self.bytes) = (None, 0),
        }
        self.recalled += 1;
    }

    /// However large the answer, as the run cannot do without it.
    pub fn begin_again_after(&mut self, asked: Digest, answer: Answer) {
        self.bytes += answer.as_ref().map_or(0, String::len);
        self.entries.get_or_insert_default().push(Entry::Answer(asked, answer));
        self.recalled = 0;
    }
}

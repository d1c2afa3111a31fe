//! What one instance has listed, and how that stands to what was reviewed.

use std::collections::HashMap;
use std::sync::Arc;

use mcp::tool::{Definition, Drift};
use parking_lot::RwLock;
use receipts::Digest;

#[derive(Default)]
pub struct Listing {
    tools: HashMap<String, Definition>,
    /// By the digest of each pin that has been asked about, since comparing takes too long for
    /// every call.
    drifts: RwLock<HashMap<Digest, Arc<Drift>>>,
}

impl PartialEq for Listing {
    fn eq(&self, other: &Self) -> bool {
        self.tools == other.tools
    }
}

impl Listing {
    pub(crate) fn of(tools: Vec<Definition>) -> Self {
        let tools = tools.into_iter().map(|tool| (tool.name().to_owned(), tool));
        Self { tools: tools.collect(), drifts: RwLock::default() }
    }

    fn drift(&self, reviewed: &Definition) -> Drift {
        let own = self.tools.get(reviewed.name());
        own.map_or(Drift::Breaking, |own| Drift::between(reviewed, own))
    }

    /// How far its own definition is from the one that `pinned` gives, which has this `digest`.
    pub fn drift_from<'a>(
        &self,
        digest: Digest,
        pinned: impl FnOnce() -> Option<&'a Definition>,
    ) -> Arc<Drift> {
        if let Some(known) = self.drifts.read().get(&digest) {
            return known.clone();
        }
        let drift = Arc::new(pinned().map_or(Drift::Breaking, |pinned| self.drift(pinned)));
        self.drifts.write().insert(digest, drift.clone());
        drift
    }

    /// Whether it can serve each tool of `other`.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        other.tools.values().all(|tool| !matches!(self.drift(tool), Drift::Breaking))
    }
}

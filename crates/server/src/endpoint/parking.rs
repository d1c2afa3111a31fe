//! Calls whose legacy server has asked a modern caller something, until that caller comes back.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::sync::Arc;
use std::time::Duration;

use budget::{Share, tab};
use futures_util::FutureExt as _;
use mcp::line::Question;
use parking_lot::Mutex;
use runtime::{Call, CallError};

use super::exchange::Running;

pub struct Parking {
    lot: Mutex<HashMap<(u64, String), (Parked, Share)>>,
    patience: Duration,
}

pub struct Parked {
    pub running: Running,
    pub question: Question,
}

impl Parking {
    pub fn new(patience: Duration) -> Arc<Self> {
        Arc::new(Self { lot: Mutex::default(), patience })
    }

    /// A call is resumed only by the principal who made it, and as the same call.
    pub fn key(principal: u64, call: &Call) -> u64 {
        let mut hasher = DefaultHasher::new();
        (principal, &call.name).hash(&mut hasher);
        hasher.finish()
    }

    /// Gives the state that resumes it, once.
    pub fn park(self: &Arc<Self>, key: u64, mut parked: Parked) -> Option<String> {
        let (mut memory, state) = (tab::open(), model::random_secret());
        // In place of the connection that would otherwise pay for it.
        memory.grow(tab::FREE_BYTES + parked.question.params.len()).then_some(())?;
        // It goes on meanwhile, to its own time limit.
        let outcome = parked.running.outcome.map(|outcome| (outcome, tab::take()));
        let task = tokio::spawn(tab::for_the_same(outcome));
        parked.running.outcome = Box::pin(async {
            let (outcome, share) = task.await.unwrap_or((Err(CallError::Unrecorded), None));
            tab::put(share);
            outcome
        });
        let (place, parking) = ((key, state.clone()), self.clone());
        self.lot.lock().insert(place.clone(), (parked, memory));
        tokio::spawn(async move {
            tokio::time::sleep(parking.patience).await;
            parking.lot.lock().remove(&place);
        });
        Some(state)
    }

    pub fn take(&self, key: u64, call: &Call) -> Option<Parked> {
        self.lot.lock().remove(&(key, call.resumption.state.clone()?)).map(|(parked, _)| parked)
    }
}

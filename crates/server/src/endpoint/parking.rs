//! Calls whose legacy server has asked a modern caller something, until that caller comes back.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt as _;
use mcp::line::Question;
use parking_lot::Mutex;
use runtime::{Call, CallError};

use super::exchange::Running;

const PARKED_MAX: usize = 1000;

pub struct Parking {
    lot: Mutex<HashMap<(u64, String), Parked>>,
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
        let (mut lot, state) = (self.lot.lock(), model::random_secret());
        if lot.len() >= PARKED_MAX {
            return None;
        }
        // It goes on meanwhile, to its own time limit.
        let task = tokio::spawn(parked.running.outcome);
        parked.running.outcome =
            task.map(|ended| ended.unwrap_or(Err(CallError::Unrecorded))).boxed();
        let (place, parking) = ((key, state.clone()), self.clone());
        lot.insert(place.clone(), parked);
        tokio::spawn(async move {
            tokio::time::sleep(parking.patience).await;
            parking.lot.lock().remove(&place);
        });
        Some(state)
    }

    pub fn take(&self, key: u64, call: &Call) -> Option<Parked> {
        self.lot.lock().remove(&(key, call.resumption.state.clone()?))
    }
}

//! What all parties on a node share.

use tokio::time::Instant;

use crate::rota::Rota;
use crate::{Budget, Party, Share};

/// One part in so many of the memory is for what stays.
const RESIDENT_PART: usize = 4;

pub struct Commons {
    /// In bytes, for requests, replies and runs.
    pub memory: Budget,
    /// In bytes, for compiled programs and patterns. It is apart so that no load keeps a rule from
    /// compiling.
    pub resident: Budget,
    cores: Budget,
    pub(crate) rota: Rota,
}

impl Commons {
    pub fn new(bytes: usize, cores: usize) -> Self {
        let resident = bytes / RESIDENT_PART;
        Self {
            memory: Budget::new(bytes - resident),
            resident: Budget::new(resident),
            // A slice can overrun, so no party has them all.
            cores: Budget::sparing(cores + 1),
            rota: Rota::new(cores),
        }
    }

    /// For a slice of work that has left the serving threads.
    pub async fn turn_at_a_core(&self, party: Party) -> Share {
        self.rota.give_way(party).await;
        self.cores.turn(party, 1).await
    }

    /// For a lock that has kept every thread waiting, and will again when its change is taken in.
    pub(crate) fn charge_lock_since(&self, party: Party, began: Instant) {
        let now = Instant::now();
        self.rota.charge(party, (now - began) * 2 * self.rota.threads, now);
    }

    pub fn charge_since(&self, party: Party, began: Instant) {
        let now = Instant::now();
        self.rota.charge(party, now - began, now);
    }
}

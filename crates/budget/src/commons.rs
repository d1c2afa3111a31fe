//! What all parties on a node share.

use crate::Budget;
use crate::rota::Rota;

/// One part in so many of the memory is for what stays.
const RESIDENT_PART: usize = 4;

pub struct Commons {
    /// In bytes, for requests, replies and runs.
    pub memory: Budget,
    /// In bytes, for compiled programs and patterns. It is apart so that no load keeps a rule from
    /// compiling.
    pub resident: Budget,
    /// For work that has left the serving threads, a slice at a time.
    pub cores: Budget,
    pub(crate) rota: Rota,
}

impl Commons {
    pub fn new(bytes: usize, cores: usize) -> Self {
        let resident = bytes / RESIDENT_PART;
        Self {
            memory: Budget::new(bytes - resident),
            resident: Budget::new(resident),
            cores: Budget::new(cores),
            rota: Rota::new(cores),
        }
    }
}

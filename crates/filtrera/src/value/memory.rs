//! How much memory the values of this thread hold, which is what a run's limit is measured on.

use std::cell::Cell;

/// Of an allocation or two: the counts of references, and rounding up.
const OVERHEAD_BYTES: usize = 32;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// Counts some bytes for as long as it lives.
#[derive(Debug)]
pub struct Held(isize);

impl Held {
    pub fn new(bytes: usize) -> Self {
        let bytes = bytes + OVERHEAD_BYTES;
        HELD.set(HELD.get().wrapping_add(bytes.cast_signed()));
        Self(bytes.cast_signed())
    }

    /// Only a difference between two readings means anything: a text may be made on one thread
    /// and dropped on another.
    pub fn reading() -> isize {
        HELD.get()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        HELD.set(HELD.get().wrapping_sub(self.0));
    }
}

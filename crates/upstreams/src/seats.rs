//! Bounding the calls under way, so that overload is refused and does not pile up.

use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Default)]
pub struct Seats(AtomicUsize);

pub struct Seat<'a>(&'a Seats);

impl Seats {
    pub fn take(&self, limit: usize) -> Option<Seat<'_>> {
        let seat = Seat(self);
        (self.0.fetch_add(1, Ordering::Relaxed) < limit).then_some(seat)
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::Relaxed);
    }
}

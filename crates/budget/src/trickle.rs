//! An allowance of bytes that fills up again with time.

use std::time::Duration;

use tokio::time::Instant;

pub struct Trickle {
    per_byte: Duration,
    /// How long it takes to fill.
    depth: Duration,
    full_at: Instant,
}

impl Trickle {
    /// It starts with all of its `burst`.
    pub fn new(burst: u32, per_second: u32) -> Self {
        let per_byte = Duration::from_secs(1) / per_second;
        Self { per_byte, depth: per_byte * burst, full_at: Instant::now() }
    }

    /// Spends all of `bytes` or, if there are not as many, none.
    pub fn spend(&mut self, bytes: usize) -> bool {
        let (now, cost) = (Instant::now(), self.per_byte * bytes.try_into().unwrap_or(u32::MAX));
        let full_at = self.full_at.max(now) + cost;
        (full_at <= now + self.depth).then(|| self.full_at = full_at).is_some()
    }

    /// Then a new one would do as well.
    pub fn is_full(&self) -> bool {
        self.full_at <= Instant::now()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn it_gives_its_burst_and_then_its_rate_and_saves_no_more_than_the_burst() {
        let (mut trickle, mut spent) = (Trickle::new(100, 10), Vec::new());
        for seconds in [0, 3, 3600] {
            tokio::time::advance(Duration::from_secs(seconds)).await;
            spent.push((0..1000).filter(|_| trickle.spend(1)).count());
        }
        assert_eq!(spent, [100, 30, 100]);
    }
}

//! Holding a command to its bounds, by looking now and then.

use std::time::Instant;

use bytesize::ByteSize;

use super::Usage;
use crate::disk;
use crate::plan::{Plan, Report};

const PROCESSES_MAX: usize = 512;
/// Measuring a folder takes at most one part in so many of the time.
const MEASURING_SHARE: u32 = 100;

pub struct Watchdog<'a> {
    plan: &'a Plan,
    reported_bytes: u64,
    measured: Option<Measurement>,
}

struct Measurement {
    bytes: u64,
    ticks: u64,
    next_at: Instant,
}

impl<'a> Watchdog<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, reported_bytes: 0, measured: None }
    }

    pub fn look(&mut self, usage: Usage) -> Option<Report> {
        if let Some(excess) = self.excess(usage) {
            return Some(Report::Exceeded(format!("it was ended, as {excess}")));
        }
        let is_news = usage.memory_bytes.abs_diff(self.reported_bytes) > self.reported_bytes / 10;
        is_news.then(|| {
            self.reported_bytes = usage.memory_bytes;
            Report::Memory(usage.memory_bytes)
        })
    }

    fn excess(&mut self, usage: Usage) -> Option<String> {
        let limit = ByteSize(self.plan.bounds.memory_bytes);
        if usage.memory_bytes > limit.0 {
            return Some(format!("it took more than {limit} of memory (limits.instance_memory)"));
        }
        if usage.processes > PROCESSES_MAX {
            return Some(format!("it ran more than {PROCESSES_MAX} processes"));
        }
        self.excess_on_disk(usage.ticks)
    }

    fn excess_on_disk(&mut self, ticks: u64) -> Option<String> {
        let (own, began) = (&self.plan.confinement.as_ref()?.own, Instant::now());
        if self.measured.as_ref().is_some_and(|last| last.ticks == ticks || began < last.next_at) {
            return None;
        }
        let bytes = match disk::measure(own, self.plan.bounds.disk_bytes) {
            Ok(bytes) => bytes,
            Err(terms) => return Some(terms),
        };
        let next_at = began + began.elapsed() * MEASURING_SHARE;
        let earlier = self.measured.replace(Measurement { bytes, ticks, next_at });
        let has_grown = earlier.is_some_and(|earlier| bytes > earlier.bytes);
        (has_grown && disk::is_nearly_full(own))
            .then(|| "its home grew on a disk that is nearly full".into())
    }

    /// Or else a command could fill the disk by starting often, and ending before it is looked at.
    pub fn look_last(&self) {
        if let Some(confinement) = &self.plan.confinement {
            let _ = disk::measure(&confinement.own, self.plan.bounds.disk_bytes);
        }
    }
}

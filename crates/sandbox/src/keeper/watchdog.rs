//! Holding a command to its bounds, by looking now and then.

use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::time::Instant;

use bytesize::ByteSize;

use super::Usage;
use crate::disk;
use crate::paths::is_within;
use crate::plan::{Plan, Report};

const RESOLVER_FILES: [&str; 2] = ["resolv.conf", "etc/hosts"];
const PROCESSES_MAX: usize = 512;
/// Measuring a folder takes at most one part in so many of the time.
const MEASURING_SHARE: u32 = 100;

pub struct Watchdog<'a> {
    plan: &'a Plan,
    reported_bytes: u64,
    measured: Option<Measurement>,
    /// The resolver's files that are granted one by one, and their inodes, which the grants are of.
    resolver_files: Vec<(&'a Path, Option<u64>)>,
}

struct Measurement {
    bytes: u64,
    ticks: u64,
    next_at: Instant,
}

fn inode_of(file: &Path) -> Option<u64> {
    file.metadata().ok().map(|file| file.ino())
}

impl<'a> Watchdog<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let read = plan.confinement.as_ref().map_or(&[][..], |confinement| &confinement.read);
        let is_alone =
            |file: &&PathBuf| !file.parent().is_some_and(|folder| is_within(folder, read));
        let files = read.iter().filter(|one| RESOLVER_FILES.iter().any(|name| one.ends_with(name)));
        let resolver_files = files.filter(is_alone).map(|file| (&**file, inode_of(file))).collect();
        Self { plan, reported_bytes: 0, measured: None, resolver_files }
    }

    pub fn look(&mut self, usage: Usage) -> Option<Report> {
        if let Some(excess) = self.excess(usage) {
            return Some(Report::Exceeded(format!("it was ended, as {excess}")));
        }
        if let Some((file, _)) = self.resolver_files.iter().find(|(at, was)| inode_of(at) != *was) {
            return Some(Report::failure(format!("it was ended, as {} is new", file.display())));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Confinement;
    use crate::{Bounds, Command};

    #[test]
    fn a_command_that_could_no_longer_read_the_resolvers_settings_is_ended() {
        let folder = tempfile::tempdir().unwrap();
        let [file, next] = ["resolv.conf", "next"].map(|name| folder.path().join(name));
        [&file, &next].iter().for_each(|path| std::fs::write(path, "").unwrap());
        let plans = [&*file, folder.path()].map(|granted| {
            let bounds = Bounds { memory_bytes: u64::MAX, disk_bytes: u64::MAX };
            let (read, own) = (vec![granted.into(), file.clone()], folder.path().into());
            let confinement = Some(Confinement { read, own, ..Confinement::default() });
            Plan { confinement, ..Plan::of(&Command::default(), Default::default(), bounds) }
        });
        let mut watchdogs = plans.each_ref().map(Watchdog::new);
        let mut look = || watchdogs.each_mut().map(|one| one.look(Usage::default()).is_some());
        assert_eq!(look(), [false, false]);
        std::fs::rename(next, &file).unwrap();
        assert_eq!(look(), [true, false]);
    }
}

//! The keeper's descendants. Orphans fall to the keeper, so no process can leave them.

use std::collections::HashMap;
use std::os::unix::fs::DirEntryExt as _;

use procfs::process::{Process, Stat};
use rustix::process::{Pid, Signal, getpid, kill_process};

use crate::keeper::Usage;

/// A process that has used no whole tick may still have started another.
const QUIET_LOOKS_MAX: u32 = 10;

fn stat(pid: i32) -> Option<Stat> {
    Process::new(pid).and_then(|process| process.stat()).ok()
}

/// `None` if it or one of its ancestors has just ended, or is hidden from us.
pub fn is_descendant(mut pid: i32) -> Option<bool> {
    let keeper = getpid().as_raw_pid();
    loop {
        pid = stat(pid)?.ppid;
        if pid == keeper || pid <= 1 {
            return Some(pid == keeper);
        }
    }
}

#[derive(Default)]
pub struct Family {
    /// Whether each process of the machine is of it. The inode tells two with one id apart.
    seen: HashMap<(i32, u64), bool>,
    usage: Usage,
    quiet_looks: u32,
}

impl Family {
    pub fn of(_first: Pid) -> Self {
        Self::default()
    }

    fn members(&self) -> impl Iterator<Item = i32> {
        self.seen.iter().filter(|(_, is_member)| **is_member).map(|((pid, _), _)| *pid)
    }

    fn look_for_members(&mut self) {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let processes = entries.filter_map(|entry| {
            let key = (entry.file_name().to_str()?.parse().ok()?, entry.ino());
            Some((key, self.seen.get(&key).copied().or_else(|| is_descendant(key.0))?))
        });
        self.seen = processes.collect();
    }

    fn ticks(&self) -> u64 {
        let of_one = |one: Stat| one.utime + one.stime + (one.cutime + one.cstime) as u64;
        self.members().filter_map(stat).map(of_one).sum()
    }

    /// Many idle instances are to cost next to nothing.
    pub fn usage(&mut self) -> Usage {
        self.quiet_looks += 1;
        let is_quiet = self.usage.processes > 0 && self.ticks() == self.usage.ticks;
        if is_quiet && self.quiet_looks < QUIET_LOOKS_MAX {
            return self.usage;
        }
        self.look_for_members();
        // Mapped programs and libraries are shared with others, and can be dropped.
        let kibibytes = |pid| {
            let status = Process::new(pid).ok()?.status().ok()?;
            Some(status.rssanon? + status.rssshmem? + status.vmswap?)
        };
        let memory_bytes = 1024 * self.members().filter_map(kibibytes).sum::<u64>();
        self.usage = Usage { processes: self.members().count(), memory_bytes, ticks: self.ticks() };
        self.quiet_looks = 0;
        self.usage
    }

    pub fn signal(&mut self, signal: Signal) {
        self.signal_those(signal, |_| true);
    }

    /// Says whether there were any.
    pub fn signal_group(&mut self, group: i32, signal: Signal) -> bool {
        self.signal_those(signal, |pid| stat(pid).is_some_and(|stat| stat.pgrp == group)) > 0
    }

    fn signal_those(&mut self, signal: Signal, is_meant: impl Fn(i32) -> bool) -> usize {
        self.look_for_members();
        let meant = self.members().filter(|pid| is_meant(*pid)).filter_map(Pid::from_raw);
        meant.filter(|pid| kill_process(*pid, signal).is_ok()).count()
    }
}

pub fn group_of(pid: i32) -> Option<i32> {
    stat(pid).map(|stat| stat.pgrp)
}

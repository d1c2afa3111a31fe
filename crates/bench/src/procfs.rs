//! What a process and its descendants use, from Linux's /proc.

use std::fs;

/// /proc counts CPU time in hundredths of a second.
const TICK_MICROS: f64 = 10_000.0;

pub struct Usage {
    pub cpu_micros: f64,
    pub resident_mib: f64,
    /// Without the pages of files, such as the binary's, which the kernel can take back.
    pub own_mib: f64,
    pub descriptors: usize,
    pub processes: usize,
}

impl Usage {
    /// The most that one process has had resident. `None` once it has ended.
    pub fn peak_mib(pid: u32) -> Option<f64> {
        Some(kib(pid, "VmHWM:")? / 1024.0)
    }

    pub fn of(roots: impl Iterator<Item = u32>) -> Self {
        let pids = Vec::from_iter(roots.flat_map(tree));
        // utime, stime, cutime and cstime.
        let ticks =
            pids.iter().filter_map(|&pid| Some(stat(pid)?.get(11..15)?.iter().sum::<u64>()));
        let open = |pid| fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count);
        let mib = |field| pids.iter().filter_map(|&pid| kib(pid, field)).sum::<f64>() / 1024.0;
        Self {
            cpu_micros: ticks.sum::<u64>() as f64 * TICK_MICROS,
            resident_mib: mib("VmRSS:"),
            own_mib: mib("RssAnon:"),
            descriptors: pids.iter().map(open).sum(),
            processes: pids.len(),
        }
    }
}

fn kib(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.split_once(field)?.1.split_whitespace().next()?.parse().ok()
}

/// The fields of /proc/PID/stat that follow the command name.
fn stat(pid: u32) -> Option<Vec<u64>> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').map(|field| field.parse().unwrap_or(0)).collect())
}

fn tree(root: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let children = pids.filter(|&pid| stat(pid).is_some_and(|stat| stat[1] == u64::from(root)));
    children.flat_map(tree).chain([root]).collect()
}

//! This process, and the machine that it runs on.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Leaves the session of whoever started this process, so as to outlive it.
pub fn detach() -> io::Result<()> {
    Ok(rustix::process::setsid().map(drop)?)
}

/// As far as the system allows. The usual soft limit is 1,024.
pub fn allow_many_descriptors() {
    const MOST_ON_MACOS: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(MOST_ON_MACOS);
    let current = current.map(|now| now.max(wanted));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

/// Lets other threads go before this one.
pub fn lower_thread_priority() {
    // Elsewhere a priority belongs to the whole process.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(10);
    }
}

/// The bytes of memory that its container or the machine has, or that `ulimit` allows it.
pub fn memory_available() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    limits.into_iter().flatten().chain([total]).min()
}

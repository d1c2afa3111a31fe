//! This process, and groups of its children.

use std::io;
use std::process::Stdio;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit};
use tokio::process::{Child, Command};

/// Leads the process group and waits on a pipe that only we hold. However we die, the kernel closes
/// the pipe and the warden ends the group. A parent-death signal would miss grandchildren, and
/// behind `npx` or `uvx` the real server is one.
const WARDEN: &str = "trap '' HUP INT TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

/// Children that cannot outlive it, nor this process.
pub struct Group {
    id: Pid,
    /// While it is not reaped, the group's id is not used again.
    warden: Child,
}

impl Group {
    pub fn new() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WARDEN]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
        let warden =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let id = warden.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { id: id.ok_or(io::ErrorKind::NotFound)?, warden })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.id.as_raw_pid()).spawn()
    }

    pub fn ask_to_end(&self) {
        self.signal(Signal::TERM);
    }

    pub async fn kill(mut self) {
        self.signal(Signal::KILL);
        let _ = self.warden.wait().await;
    }

    fn signal(&self, signal: Signal) {
        if self.warden.id().is_some() {
            // This fails only if the group is empty, which is the aim.
            let _ = kill_process_group(self.id, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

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

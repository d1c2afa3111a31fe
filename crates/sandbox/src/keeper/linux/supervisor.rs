//! Answering the system calls that the filter passes to the keeper.

use std::path::PathBuf;
use std::sync::Arc;
use std::{io, thread};

use libc::AT_FDCWD;
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::process::Signal;

use super::caller::Caller;
use super::family::{Family, group_of, is_descendant};
use super::kernel::{Listener, Verdict};
use super::sockets::Sockets;
use crate::keeper::Reporter;
use crate::keeper::gate::Gate;
use crate::plan::Confinement;

/// Of the connections that are being made at one time, or are answered by the keeper itself.
const THREADS_MAX: usize = 256;
const TIMES_BYTES: usize = 2 * size_of::<libc::timespec>();
/// How `setpriority` and `ioprio_set` say that they mean one process.
const PRIORITY_OF_PROCESS: i32 = 0;
const IO_PRIORITY_OF_PROCESS: i32 = 1;

pub struct Supervisor {
    listener: Listener,
    confinement: Arc<Confinement>,
    sockets: Sockets,
}

impl Supervisor {
    pub fn new(
        listener: Listener,
        confinement: Confinement,
        gate: Option<Arc<Gate>>,
        reporter: Arc<Reporter>,
    ) -> Arc<Self> {
        let confinement = Arc::new(confinement);
        let sockets = Sockets::new(confinement.clone(), gate, reporter);
        Arc::new(Self { listener, confinement, sockets })
    }

    pub fn serve(self: Arc<Self>) {
        let mut family = Family::default();
        while let Some(call) = self.listener.next() {
            let caller = Caller { listener: &self.listener, call };
            if i64::from(call.data.nr) != libc::SYS_connect {
                self.listener.answer(call.id, self.decide(&caller, &mut family));
            } else if self.connect_apart(call).is_err() {
                self.listener.answer(call.id, Err(Errno::AGAIN.into()));
            }
        }
    }

    /// A connection can take long to make.
    fn connect_apart(self: &Arc<Self>, call: libc::seccomp_notif) -> io::Result<()> {
        if Arc::strong_count(self) > THREADS_MAX {
            return Err(Errno::AGAIN.into());
        }
        let this = self.clone();
        let connect = move || this.sockets.connect(&Caller { listener: &this.listener, call });
        thread::Builder::new().spawn(connect).map(drop)
    }

    fn decide(&self, caller: &Caller, family: &mut Family) -> io::Result<Verdict> {
        let (files, integer) = (&self.confinement, |index| caller.integer(index));
        let path_at = |index: usize| caller.path(integer(index), index + 1);
        match caller.call.data.nr.into() {
            libc::SYS_socket => self.sockets.open(caller),
            libc::SYS_bind => self.sockets.bind(caller),

            libc::SYS_truncate => files.truncate(&caller.path(AT_FDCWD, 0)?, caller.argument(1)),
            libc::SYS_fchmod => files.set_mode(&caller.descriptor(integer(0)), caller.argument(1)),
            libc::SYS_fchmodat => files.set_mode(&path_at(0)?, caller.argument(2)),
            libc::SYS_utimensat => {
                let is_null = |index| caller.argument(index) == 0;
                let path = if is_null(1) { caller.descriptor(integer(0)) } else { path_at(0)? };
                let times = if is_null(2) { Vec::new() } else { caller.bytes(2, TIMES_BYTES)? };
                files.set_times(&path, &times, integer(3))
            }
            libc::SYS_renameat => files.rename(&path_at(0)?, &path_at(2)?, 0),
            libc::SYS_renameat2 => files.rename(&path_at(0)?, &path_at(2)?, integer(4)),
            libc::SYS_linkat => files.link(&path_at(0)?, &path_at(2)?, integer(4)),
            libc::SYS_openat => self.open(caller, integer(0), 1),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => self.open(caller, AT_FDCWD, 0),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => files.set_mode(&caller.path(AT_FDCWD, 0)?, caller.argument(1)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rename => {
                files.rename(&caller.path(AT_FDCWD, 0)?, &caller.path(AT_FDCWD, 1)?, 0)
            }
            #[cfg(target_arch = "x86_64")]
            libc::SYS_link => files.link(&caller.path(AT_FDCWD, 0)?, &caller.path(AT_FDCWD, 1)?, 0),

            libc::SYS_kill if integer(0) <= 0 => signal_group(caller, family),
            libc::SYS_setpriority if integer(0) == PRIORITY_OF_PROCESS => aim_at(integer(1)),
            libc::SYS_ioprio_set if integer(0) == IO_PRIORITY_OF_PROCESS => aim_at(integer(1)),
            libc::SYS_setpriority | libc::SYS_ioprio_set => Err(Errno::PERM.into()),
            // All the rest begin with the id of a process or a thread.
            _ => aim_at(integer(0)),
        }
    }

    /// The path is in the argument `index`, and the flags follow it.
    fn open(&self, caller: &Caller, folder: i32, index: usize) -> io::Result<Verdict> {
        let flags = OFlags::from_bits_retain(caller.integer(index + 1) as u32);
        let path = caller.path(folder, index).ok().filter(|_| !flags.intersects(OFlags::RWMODE));
        let open = |path: PathBuf| match flags.contains(OFlags::DIRECTORY) {
            true => self.confinement.open_to_list(&path),
            false => self.confinement.open_blank(&path),
        };
        match path.and_then(open) {
            Some(opened) => caller.give(opened, flags),
            None => Ok(Verdict::Proceed),
        }
    }
}

/// The id is in a register, where it cannot be changed meanwhile. Zero is the caller itself.
fn aim_at(pid: i32) -> io::Result<Verdict> {
    match if pid == 0 { Some(true) } else { is_descendant(pid) } {
        Some(true) => Ok(Verdict::Proceed),
        Some(false) => Err(Errno::PERM.into()),
        None => Err(Errno::SRCH.into()),
    }
}

/// A process can join the keeper's own group, so each member is sent the signal by itself.
fn signal_group(caller: &Caller, family: &mut Family) -> io::Result<Verdict> {
    let signal = Signal::from_named_raw(caller.integer(1)).ok_or(Errno::INVAL)?;
    let group = match caller.integer(0) {
        0 => group_of(caller.call.pid as i32),
        negative => negative.checked_neg(),
    };
    match group.is_some_and(|group| family.signal_group(group, signal)) {
        true => Ok(Verdict::Return(0)),
        false => Err(Errno::SRCH.into()),
    }
}

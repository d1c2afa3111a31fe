//! Seccomp's notifications, for which there is no safe wrapper that needs no C library.

#![expect(unsafe_code, reason = "these are calls of the kernel")]

use std::io;
use std::os::fd::{AsRawFd as _, BorrowedFd, FromRawFd as _, OwnedFd, RawFd};

use libc::{seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp, sock_filter, sock_fprog};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};

pub struct Listener(OwnedFd);

/// How a call that has been passed to the keeper goes on.
pub enum Verdict {
    /// The kernel carries it out, with whatever its memory and descriptors hold by then.
    Proceed,
    Return(i64),
}

fn checked(returned: libc::c_long) -> io::Result<RawFd> {
    if returned < 0 { Err(io::Error::last_os_error()) } else { Ok(returned as RawFd) }
}

impl Listener {
    /// Filters the calling thread, and all that it starts.
    pub fn install(program: &[sock_filter]) -> io::Result<Self> {
        let program = sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
        let install = |flags: libc::c_ulong| {
            // SAFETY: The kernel only reads `program`, which describes a live slice.
            checked(unsafe {
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
            })
        };
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // Before Linux 5.19 a signal can restart a call that the keeper has carried out.
        let listener = install(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| install(flags))?;
        // SAFETY: The kernel has just made this descriptor, and nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(listener) }))
    }

    /// # Safety
    ///
    /// `T` must be the type that `request` reads or writes.
    unsafe fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> io::Result<RawFd> {
        // SAFETY: `argument` is valid for the whole call, and the caller vouches for its type.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw mut *argument) }.into())
    }

    /// `None` once nothing is left that could call.
    pub fn next(&self) -> Option<seccomp_notif> {
        loop {
            let mut polled = [PollFd::new(&self.0, PollFlags::IN)];
            retry_on_intr(|| poll(&mut polled, None)).ok()?;
            if !polled[0].revents().contains(PollFlags::IN) {
                return None;
            }
            let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut call = seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: This request fills in a zeroed `seccomp_notif`.
            if unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) }.is_ok() {
                return Some(call);
            }
        }
    }

    /// Whether the caller still waits, so that its process id has not passed to another.
    pub fn is_awaited(&self, mut id: u64) -> bool {
        // SAFETY: This request reads a `u64`.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id) }.is_ok()
    }

    pub fn answer(&self, id: u64, outcome: io::Result<Verdict>) {
        let mut response = seccomp_notif_resp { id, val: 0, error: 0, flags: 0 };
        match outcome {
            Ok(Verdict::Proceed) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Ok(Verdict::Return(value)) => response.val = value,
            Err(error) => {
                response.error = -Errno::from_io_error(&error).unwrap_or(Errno::PERM).raw_os_error()
            }
        }
        // SAFETY: This request reads a `seccomp_notif_resp`. It fails if the caller has gone.
        let _ = unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }

    /// Puts `ours` among the caller's descriptors, in the `place` of one or as a new one.
    pub fn give(
        &self,
        id: u64,
        ours: BorrowedFd,
        place: Option<RawFd>,
        closes_on_exec: bool,
    ) -> io::Result<RawFd> {
        let mut gift = seccomp_notif_addfd {
            id,
            flags: place.map_or(0, |_| libc::SECCOMP_ADDFD_FLAG_SETFD as u32),
            srcfd: ours.as_raw_fd() as u32,
            newfd: place.unwrap_or_default() as u32,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: This request reads a `seccomp_notif_addfd`.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut gift) }
    }
}

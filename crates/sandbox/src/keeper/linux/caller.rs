//! A thread that waits in a system call, and what its arguments stand for.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, RawFd};
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::FileExt as _;
use std::path::{Path, PathBuf};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::Errno;

use super::kernel::{Listener, Verdict};

pub struct Caller<'a> {
    pub listener: &'a Listener,
    pub call: libc::seccomp_notif,
}

impl Caller<'_> {
    pub fn argument(&self, index: usize) -> u64 {
        self.call.data.args[index]
    }

    pub fn integer(&self, index: usize) -> i32 {
        self.argument(index) as i32
    }

    fn own(&self, part: &str) -> PathBuf {
        format!("/proc/{}/{part}", self.call.pid).into()
    }

    /// What an argument points at. It is shorter than `length` where the memory ends.
    pub fn bytes(&self, index: usize, length: usize) -> io::Result<Vec<u8>> {
        let (memory, mut bytes) = (File::open(self.own("mem"))?, vec![0; length]);
        let read = memory.read_at(&mut bytes, self.argument(index)).map_err(|_| Errno::FAULT)?;
        bytes.truncate(read);
        if self.listener.is_awaited(self.call.id) { Ok(bytes) } else { Err(Errno::SRCH.into()) }
    }

    /// The path in an argument, which may be relative to the descriptor `folder`.
    pub fn path(&self, folder: RawFd, index: usize) -> io::Result<PathBuf> {
        let bytes = self.bytes(index, libc::PATH_MAX as usize)?;
        let text = CStr::from_bytes_until_nul(&bytes).map_err(|_| Errno::NAMETOOLONG)?;
        Ok(self.locate(folder, Path::new(OsStr::from_bytes(text.to_bytes()))))
    }

    /// A path by which the keeper finds what the caller means by `path`.
    pub fn locate(&self, folder: RawFd, path: &Path) -> PathBuf {
        let base = if folder == libc::AT_FDCWD { self.own("cwd") } else { self.descriptor(folder) };
        match path.strip_prefix("/proc/self") {
            Ok(rest) => self.own("").join(rest),
            Err(_) if path.as_os_str().is_empty() => base,
            Err(_) => base.join(path),
        }
    }

    pub fn descriptor(&self, descriptor: RawFd) -> PathBuf {
        self.own(&format!("fd/{descriptor}"))
    }

    /// As it was opened, or has been set since.
    pub fn flags_of(&self, descriptor: RawFd) -> io::Result<OFlags> {
        let about = std::fs::read_to_string(self.own(&format!("fdinfo/{descriptor}")));
        let flags = about.ok().and_then(|about| {
            let flags = about.lines().find_map(|line| line.strip_prefix("flags:"))?;
            u32::from_str_radix(flags.trim(), 8).ok()
        });
        Ok(OFlags::from_bits_retain(flags.ok_or(Errno::BADF)?))
    }

    /// Makes `ours` the call's result.
    pub fn give(&self, ours: impl AsFd, flags: OFlags) -> io::Result<Verdict> {
        Ok(Verdict::Return(self.place(ours, None, flags)?.into()))
    }

    /// Puts `ours` in the place of one of its descriptors.
    pub fn replace(&self, descriptor: RawFd, ours: impl AsFd) -> io::Result<Verdict> {
        self.place(ours, Some(descriptor), self.flags_of(descriptor)?)?;
        Ok(Verdict::Return(0))
    }

    fn place(&self, ours: impl AsFd, at: Option<RawFd>, flags: OFlags) -> io::Result<RawFd> {
        fcntl_setfl(&ours, flags & OFlags::NONBLOCK)?;
        self.listener.give(self.call.id, ours.as_fd(), at, flags.contains(OFlags::CLOEXEC))
    }
}

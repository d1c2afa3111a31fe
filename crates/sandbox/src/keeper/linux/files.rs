//! What the keeper does to files on a command's behalf.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsRawFd as _, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, RenameFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;

use super::kernel::Verdict;
use crate::paths::is_within;
use crate::plan::{Confinement, DOTENV};

const DONE: Verdict = Verdict::Return(0);

/// A file that stays the same one, whatever becomes of its names.
pub struct Held(pub OwnedFd);

impl Held {
    pub fn at(path: &Path, flags: OFlags) -> io::Result<Self> {
        Ok(Self(fs::open(path, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?))
    }

    /// A path that leads to it and to nothing else.
    pub fn handle(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    pub fn identity(&self) -> io::Result<(u64, u64)> {
        Ok(fs::fstat(&self.0).map(|file| (file.st_dev, file.st_ino))?)
    }

    /// Where it is, if it has a name that we can see. One in another mount namespace has none.
    pub fn place(&self) -> Option<PathBuf> {
        let path = self.handle().read_link().ok()?;
        let found = Self::at(&path, OFlags::NOFOLLOW).ok()?;
        (found.identity().ok()? == self.identity().ok()?).then_some(path)
    }

    /// Where it was, if it has been deleted.
    fn former_place(&self) -> Option<PathBuf> {
        self.handle()
            .read_link()
            .ok()
            .filter(|_| fs::fstat(&self.0).is_ok_and(|one| one.st_nlink == 0))
    }
}

impl Confinement {
    fn writable(&self, path: &Path, flags: OFlags) -> io::Result<Held> {
        let file = Held::at(path, flags)?;
        // The devices that all may write to are not for all to change.
        let is_granted =
            |place: PathBuf| is_within(&place, &self.write) && !place.starts_with("/dev");
        match file.place().or_else(|| file.former_place()).is_some_and(is_granted) {
            true => Ok(file),
            false => Err(Errno::ACCESS.into()),
        }
    }

    /// The folder of `path`, and its name there.
    fn writable_entry<'a>(&self, path: &'a Path) -> io::Result<(Held, &'a OsStr)> {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::INVAL)?;
        Ok((self.writable(folder, OFlags::DIRECTORY)?, name))
    }

    pub(super) fn truncate(&self, path: &Path, length: u64) -> io::Result<Verdict> {
        let file = self.writable(path, OFlags::empty())?;
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        fs::ftruncate(fs::open(file.handle(), flags, Mode::empty())?, length)?;
        Ok(DONE)
    }

    pub(super) fn set_mode(&self, path: &Path, mode: u64) -> io::Result<Verdict> {
        let file = self.writable(path, OFlags::empty())?;
        fs::chmod(file.handle(), Mode::from_bits_truncate(mode as u32))?;
        Ok(DONE)
    }

    /// `times` is two `timespec`s, or nothing for the present.
    pub(super) fn set_times(&self, path: &Path, times: &[u8], flags: i32) -> io::Result<Verdict> {
        let follows = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
        let file = self.writable(path, if follows { OFlags::empty() } else { OFlags::NOFOLLOW })?;
        let numbers = Vec::from_iter(times.as_chunks().0.iter().copied().map(i64::from_ne_bytes));
        let time = |at: usize| match numbers.get(at..at + 2) {
            Some(&[tv_sec, tv_nsec]) => Timespec { tv_sec, tv_nsec },
            _ => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
        };
        let times = Timestamps { last_access: time(0), last_modification: time(2) };
        fs::utimensat(CWD, file.handle(), &times, AtFlags::empty())?;
        Ok(DONE)
    }

    pub(super) fn rename(&self, from: &Path, to: &Path, flags: i32) -> io::Result<Verdict> {
        let ((source, old), (target, new)) = (self.writable_entry(from)?, self.writable_entry(to)?);
        let flags = RenameFlags::from_bits_retain(flags as u32) - RenameFlags::WHITEOUT;
        fs::renameat_with(&source.0, old, &target.0, new, flags)?;
        Ok(DONE)
    }

    pub(super) fn link(&self, from: &Path, to: &Path, flags: i32) -> io::Result<Verdict> {
        let follows = flags & (libc::AT_SYMLINK_FOLLOW | libc::AT_EMPTY_PATH) != 0;
        let how = if follows { OFlags::empty() } else { OFlags::NOFOLLOW };
        // The kernel then refuses it, in a way that makes programs copy the file.
        let Ok(file) = self.writable(from, how) else { return Ok(Verdict::Proceed) };
        let (target, name) = self.writable_entry(to)?;
        fs::linkat(CWD, file.handle(), &target.0, name, AtFlags::SYMLINK_FOLLOW)?;
        Ok(DONE)
    }

    pub(super) fn open_blank(&self, path: &Path) -> Option<OwnedFd> {
        let file = path.ends_with(DOTENV).then(|| Held::at(path, OFlags::empty()).ok())??;
        let is_blank = self.blank.contains(&file.place()?);
        is_blank.then(|| fs::open("/dev/null", OFlags::CLOEXEC, Mode::empty()).ok())?
    }

    /// Landlock lets a folder be listed only with all that is beneath it.
    pub(super) fn open_to_list(&self, path: &Path) -> Option<OwnedFd> {
        let folder = Held::at(path, OFlags::DIRECTORY).ok()?;
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let is_listed = self.list.contains(&folder.place()?);
        is_listed.then(|| fs::open(folder.handle(), flags, Mode::empty()).ok())?
    }
}

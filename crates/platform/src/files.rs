//! Private files, and noticing that a file has changed.

use std::fs::{DirBuilder, File, Permissions};
use std::io::{self, Seek as _, Write as _};
use std::os::fd::AsRawFd as _;
use std::os::unix::fs::{
    DirBuilderExt as _, MetadataExt as _, OpenOptionsExt as _, PermissionsExt as _,
};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, linkat};

/// Replaces `path` all at once and durably, with a file that only its owner can read.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content.as_ref())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    File::open(folder)?.sync_all()
}

/// A private file that has no name until it is whole, so that nothing is left of it however its
/// writer ends.
pub struct Unnamed {
    pub file: File,
    path: PathBuf,
}

impl Unnamed {
    /// To be called `path` in the end.
    pub fn new(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let file = tempfile::tempfile_in(path.with_file_name(""))?;
        file.set_permissions(Permissions::from_mode(0o600))?;
        Ok(Self { file, path })
    }

    /// Fails if the name is taken.
    pub fn name(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        let own = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        // Only Linux can link an open file, and not on every file system.
        if linkat(CWD, own, CWD, &self.path, AtFlags::SYMLINK_FOLLOW).is_err() {
            let mut copy =
                File::options().write(true).create_new(true).mode(0o600).open(&self.path)?;
            self.file.rewind()?;
            let copied = io::copy(&mut self.file, &mut copy).and_then(|_| copy.sync_all());
            copied.inspect_err(|_| drop(std::fs::remove_file(&self.path)))?;
        }
        File::open(self.path.with_file_name(""))?.sync_all()
    }
}

/// Differs whenever a file has been written, replaced, made or removed.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp(Option<(u64, u64, i64, i64)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let file = path.metadata().ok();
        Self(file.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
    }
}

//! The folder that one instance runs in.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt as _, PermissionsExt as _};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use walkdir::WalkDir;

const HOME: &str = "home";
pub(crate) const PACKAGES: &str = "packages";
pub(crate) const TEMPORARY: &str = "tmp";
const LOCK: &str = "lock";
const LOCK_POLL: Duration = Duration::from_millis(20);

/// One that is not kept is deleted with this.
pub struct Home {
    pub(crate) folder: PathBuf,
    pub(crate) is_kept: AtomicBool,
}

pub(crate) fn create(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Also where a command has made its folders read-only.
pub(crate) fn remove(folder: &Path) -> io::Result<()> {
    if !folder.exists() || fs::remove_dir_all(folder).is_ok() {
        return Ok(());
    }
    let folders = WalkDir::new(folder).into_iter().flatten().filter(|one| one.file_type().is_dir());
    folders
        .for_each(|one| drop(fs::set_permissions(one.path(), fs::Permissions::from_mode(0o700))));
    fs::remove_dir_all(folder)
}

impl Home {
    pub(crate) fn kept_at(folder: PathBuf) -> Self {
        Self { folder, is_kept: true.into() }
    }

    /// This blocks.
    pub fn clear_away_if_spare(&self) {
        if !self.is_kept.load(Ordering::Relaxed) {
            // What is left is swept away later.
            let _ = remove(&self.folder);
        }
    }

    /// What its commands have for `~`.
    pub fn path(&self) -> PathBuf {
        self.folder.join(HOME)
    }

    /// All that its commands may write to.
    pub(crate) fn parts(&self) -> [PathBuf; 3] {
        [HOME, PACKAGES, TEMPORARY].map(|part| self.folder.join(part))
    }

    /// Its time says when the home was last used.
    pub(crate) fn open_lock(&self) -> io::Result<File> {
        File::options().create(true).append(true).open(self.folder.join(LOCK))
    }

    /// Gives its lock, which is not yet taken.
    pub(crate) fn note_use(&self) -> io::Result<File> {
        let lock = self.open_lock()?;
        lock.set_modified(SystemTime::now()).map(|()| lock)
    }

    /// Waits so long for whatever still runs there to end, and gives its lock. This blocks.
    pub(crate) fn occupy(&self, patience: Duration) -> io::Result<File> {
        create(&self.folder)?;
        let (lock, deadline) = (self.note_use()?, Instant::now() + patience);
        while let Err(refusal) = lock.try_lock() {
            match refusal {
                TryLockError::Error(error) => return Err(error),
                _ if Instant::now() < deadline => std::thread::sleep(LOCK_POLL),
                _ => return Err(io::Error::other("an earlier process still runs in its home")),
            }
        }
        remove(&self.folder.join(TEMPORARY))?;
        self.parts().iter().try_for_each(|part| create(part))?;
        Ok(lock)
    }

    /// Waits for nothing to be changing it. This blocks.
    pub(crate) fn hold_still(&self) -> io::Result<File> {
        let lock = self.note_use()?;
        lock.lock_shared().map(|()| lock)
    }

    /// If nothing runs there, or has for this long.
    pub(crate) fn lock_if_unused_for(&self, time: Duration) -> Option<File> {
        let lock = self.open_lock().ok()?;
        (age_of(&lock.metadata().ok()?) > time && lock.try_lock().is_ok()).then_some(lock)
    }
}

pub(crate) fn age_of(file: &fs::Metadata) -> Duration {
    file.modified().ok().and_then(|then| then.elapsed().ok()).unwrap_or_default()
}

impl Drop for Home {
    fn drop(&mut self) {
        self.clear_away_if_spare();
    }
}

//! The folders that instances run in.
//!
//! A running process cannot be moved, so a folder has a name that means nothing, and a link with
//! its owner's name leads to it. That is how a spare becomes somebody's.
//!
//! ```text
//! homes/CONNECTION/OWNER -> .a1b2c3
//! homes/CONNECTION/.a1b2c3/{home,packages,tmp}
//! homes/.packages/DIGEST/{home,packages,tmp}
//! ```

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt as _, PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use walkdir::WalkDir;

pub(crate) const HOME: &str = "home";
pub(crate) const PACKAGES: &str = "packages";
pub(crate) const TEMPORARY: &str = "tmp";
const LOCK: &str = "lock";
const FETCHED: &str = ".packages";

/// A home outlasts its owner this long, in case a token was only being replaced.
const ORPHANS_KEPT_FOR: Duration = Duration::from_hours(30 * 24);
const SPARES_KEPT_FOR: Duration = Duration::from_mins(10);
const LOCK_POLL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Homes(PathBuf);

/// One that has no owner is deleted with this.
pub struct Home {
    pub(crate) folder: PathBuf,
    is_kept: AtomicBool,
}

/// While it is held, a home is in use.
pub(crate) struct Tenancy {
    pub lock: File,
    /// Whether nothing else runs there, so that it can be changed safely.
    pub is_sole: bool,
}

fn create(folder: &Path) -> io::Result<()> {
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

impl Homes {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn has(&self, connection: &str, owner: &str) -> bool {
        self.0.join(connection).join(owner).exists()
    }

    /// For whoever turns out to need it.
    pub fn spare(&self, connection: &str) -> io::Result<Home> {
        let folder = self.0.join(connection);
        create(&folder)?;
        if crate::disk::is_nearly_full(&folder) {
            return Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is nearly full"));
        }
        let made = tempfile::Builder::new().prefix(".").rand_bytes(8).tempdir_in(folder)?;
        Ok(Home { folder: made.keep().canonicalize()?, is_kept: false.into() })
    }

    pub fn of(&self, connection: &str, owner: &str) -> io::Result<Home> {
        let link = self.0.join(connection).join(owner);
        if !link.exists() {
            let _ = fs::remove_file(&link);
            // Another node on this folder may get there first.
            self.spare(connection)?.give_to(owner);
        }
        Ok(Home { folder: link.canonicalize()?, is_kept: true.into() })
    }

    /// Where a package is fetched, and no server ever runs.
    pub(crate) fn for_fetching(&self, digest: &str) -> io::Result<Home> {
        let folder = self.0.join(FETCHED).join(digest);
        create(&folder)?;
        Ok(Home { folder: folder.canonicalize()?, is_kept: true.into() })
    }

    /// The homes of a connection that has been given another name go with it.
    pub fn follow_rename(&self, old: &str, new: &str) {
        if self.0.join(old).exists() && !self.0.join(new).exists() {
            let _ = fs::rename(self.0.join(old), self.0.join(new));
        }
    }

    /// Deletes the homes that nobody will come back to, and packages that are no longer run.
    pub fn sweep(&self, is_still_there: impl Fn(&str) -> bool) {
        let entries =
            |folder: &Path| Vec::from_iter(folder.read_dir().into_iter().flatten().flatten());
        for connection in entries(&self.0) {
            let entries = entries(&connection.path());
            let owner_of = |folder: &fs::DirEntry| {
                let leads_there = |one: &&fs::DirEntry| {
                    one.path().read_link().is_ok_and(|target| target == folder.file_name())
                };
                entries.iter().find(leads_there)
            };
            for folder in entries.iter().filter(|one| one.file_type().is_ok_and(|it| it.is_dir())) {
                let owner = owner_of(folder);
                let kept_for = match owner {
                    Some(owner) if is_still_there(&owner.file_name().to_string_lossy()) => continue,
                    None if connection.file_name() != FETCHED => SPARES_KEPT_FOR,
                    _ => ORPHANS_KEPT_FOR,
                };
                if let Some(_lock) = lock_if_unused_for(&folder.path(), kept_for) {
                    let _ = owner.map(|link| fs::remove_file(link.path()));
                    let _ = remove(&folder.path());
                }
            }
        }
    }
}

fn open_lock(folder: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(folder.join(LOCK))
}

fn lock_if_unused_for(folder: &Path, time: Duration) -> Option<File> {
    let lock = open_lock(folder).ok()?;
    let unused_for = lock.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    (unused_for > time && lock.try_lock().is_ok()).then_some(lock)
}

impl Home {
    /// False if `owner` has one already.
    pub fn give_to(&self, owner: &str) -> bool {
        let name = self.folder.file_name().unwrap_or_default();
        let is_given = symlink(name, self.folder.with_file_name(owner)).is_ok();
        self.is_kept.fetch_or(is_given, Ordering::Relaxed);
        is_given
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

    /// Waits so long for whatever still runs there to end. This blocks.
    pub(crate) fn occupy(&self, patience: Duration) -> io::Result<Tenancy> {
        create(&self.folder)?;
        let (lock, deadline) = (open_lock(&self.folder)?, Instant::now() + patience);
        lock.set_modified(SystemTime::now())?;
        let is_sole = loop {
            match lock.try_lock() {
                Ok(()) => break true,
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    std::thread::sleep(LOCK_POLL)
                }
                Err(TryLockError::WouldBlock) => break false,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        };
        if is_sole {
            remove(&self.folder.join(TEMPORARY))?;
        }
        self.parts().iter().try_for_each(|part| create(part))?;
        Ok(Tenancy { lock, is_sole })
    }

    /// Waits for nothing to be changing it. This blocks.
    pub(crate) fn hold_still(&self) -> io::Result<File> {
        let lock = open_lock(&self.folder)?;
        lock.set_modified(SystemTime::now())?;
        lock.lock_shared().map(|()| lock)
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.clear_away_if_spare();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_nobody_will_come_back_to_is_swept() {
        let folder = tempfile::tempdir().unwrap();
        let homes = Homes::new(folder.path().into());
        let aged = |home: Home, days: u64| {
            let then = SystemTime::now() - Duration::from_hours(24 * days);
            open_lock(&home.folder).unwrap().set_modified(then).unwrap();
            home
        };
        let of = |owner, days| aged(homes.of("up", owner).unwrap(), days);
        let all = [of("here", 400), of("just left", 29), of("long gone", 31), of("running", 31)];
        let _running = open_lock(&all[3].folder).inspect(|lock| lock.lock_shared().unwrap());
        let spares = [0, 1].map(|days| aged(homes.spare("up").unwrap(), days));

        homes.sweep(|owner| owner == "here");
        let left = Vec::from_iter(all.iter().chain(&spares).map(|home| home.folder.exists()));
        assert_eq!(left, [true, true, false, true, true, false]);
        assert!(!folder.path().join("up/long gone").is_symlink());
    }
}

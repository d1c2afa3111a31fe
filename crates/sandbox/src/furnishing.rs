//! Putting things into a home while nothing runs there.
//!
//! Its last tenant may have left links to anywhere, so none is followed.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::home::{PACKAGES, remove};
use crate::{Home, packages};

/// These lie beside the home, out of a command's reach.
const LINKS: &str = "links.json";
const STAMP: &str = "stamp";
const FETCHING: &str = "fetching";
/// For the homes that are being given the earlier packages.
const COPYING_MAX: Duration = Duration::from_mins(5);

impl Home {
    /// Where `relative` is in it, with real folders on the way. `None` if something else is there.
    fn make_way(&self, relative: &Path) -> Option<PathBuf> {
        let mut folder = self.path();
        for part in relative.parent()? {
            folder.push(part);
            let _ = fs::create_dir(&folder);
            folder.symlink_metadata().ok().filter(fs::Metadata::is_dir)?;
        }
        Some(self.path().join(relative))
    }

    /// Has these paths lead to those of the user's home, and no others that once did.
    pub(crate) fn link_to(&self, user_home: &Path, paths: &BTreeSet<PathBuf>) -> io::Result<()> {
        let record = self.folder.join(LINKS);
        let earlier = fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let earlier: BTreeSet<PathBuf> = earlier.unwrap_or_default();
        for link in earlier.difference(paths).filter_map(|path| self.make_way(path)) {
            link.is_symlink().then(|| fs::remove_file(&link)).transpose()?;
        }
        if earlier != *paths {
            fs::write(record, serde_json::to_vec(paths)?)?;
        }
        for (link, path) in paths.iter().filter_map(|path| Some((self.make_way(path)?, path))) {
            let target = user_home.join(path);
            if link.read_link().is_ok_and(|current| current == target) {
                continue;
            }
            // The command made one of its own while it could not see the user's.
            if link.symlink_metadata().is_ok() {
                let aside = tempfile::Builder::new().prefix("own-").tempdir_in(self.path())?.keep();
                fs::rename(&link, aside.join(path.file_name().unwrap_or_default()))?;
            }
            symlink(target, link)?;
        }
        Ok(())
    }

    /// Leaves alone what leads to the user's own file.
    pub(crate) fn put(&self, relative: &Path, text: &str) -> io::Result<()> {
        let is_replaceable =
            |path: &PathBuf| path.symlink_metadata().map_or(true, |one| one.is_file());
        let Some(path) = self.make_way(relative).filter(is_replaceable) else { return Ok(()) };
        // It may be a hard link.
        let _ = fs::remove_file(&path);
        if text.is_empty() { Ok(()) } else { fs::write(path, text) }
    }

    pub(crate) fn stamp(&self) -> Option<String> {
        fs::read_to_string(self.folder.join(STAMP)).ok().filter(|stamp| !stamp.is_empty())
    }

    /// Where the package that is kept here is fetched. A fetch that fails can leave that half done.
    pub(crate) fn workshop(&self) -> Self {
        Self::kept_at(self.folder.join(FETCHING))
    }

    /// Takes over what a fetch that has succeeded has left in its workshop. This blocks.
    pub(crate) fn take_delivery(&self) -> io::Result<()> {
        let (workshop, _alone) = (self.workshop(), self.occupy(COPYING_MAX)?);
        fs::write(workshop.folder.join(STAMP), packages::stamp(&workshop.folder.join(PACKAGES)))?;
        self.stock_from(&workshop)
    }

    /// Gives it a copy of the packages of `fetched`, unless it has that already.
    pub(crate) fn stock_from(&self, fetched: &Self) -> io::Result<()> {
        // Links in a copy are absolute, so one that has been moved is of no use.
        let Some(wanted) =
            fetched.stamp().map(|stamp| format!("{stamp} {}", self.folder.display()))
        else {
            return Ok(());
        };
        if self.stamp().as_ref() != Some(&wanted) {
            let packages = self.folder.join(PACKAGES);
            fs::write(self.folder.join(STAMP), "")?;
            remove(&packages)?;
            packages::copy(&fetched.folder.join(PACKAGES), &packages)?;
            fs::write(self.folder.join(STAMP), wanted)?;
        }
        Ok(())
    }
}

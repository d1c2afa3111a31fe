//! Which home is whose.
//!
//! A running process cannot be moved, so a folder has a name that means nothing, and a link with
//! its owner's name leads to it. That is how a spare becomes somebody's, and how a connection takes
//! its homes to another name.
//!
//! ```text
//! CONNECTION/.command             what these homes were last used by
//! CONNECTION/OWNER -> ../.all/a1b2c3
//! .removed-d4e5f6/                the same, of a connection that is gone
//! .all/a1b2c3/{home,packages,tmp}
//! .packages/DIGEST/{packages,fetching}
//! ```

use std::collections::{BTreeMap, HashSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{fs, io};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::home::{age_of, create, remove};
use crate::{Command, Home};

const ALL: &str = ".all";
const FETCHED: &str = ".packages";
const REMOVED: &str = ".removed-";
const LABEL: &str = ".command";

/// A home outlasts its owner or its connection this long, in case either comes back.
const ORPHANS_KEPT_FOR: Duration = Duration::from_hours(30 * 24);
const SPARES_KEPT_FOR: Duration = Duration::from_mins(10);

#[derive(Clone)]
pub struct Homes {
    folder: PathBuf,
    /// A sweep must not miss links because their folder is being moved.
    rearranging: Arc<Mutex<()>>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Label {
    connection: String,
    /// A digest, which a change to the sandbox leaves as it is.
    command: String,
}

impl Label {
    fn new(connection: &str, command: &Command) -> io::Result<Self> {
        let Command { program, args, env, directory, .. } = command;
        let digest = blake3::hash(&serde_json::to_vec(&(program, args, env, directory))?);
        Ok(Self { connection: connection.into(), command: digest.to_string() })
    }

    fn on(folder: &Path) -> Self {
        let json = fs::read(folder.join(LABEL)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    fn put_on(&self, folder: &Path) -> io::Result<()> {
        create(folder)?;
        fs::write(folder.join(LABEL), serde_json::to_vec(self)?)
    }
}

/// By their names. A folder that is missing has none.
fn entries(folder: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let named = |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into(), entry.path());
    match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeMap::new()),
        listed => listed?.map(|entry| entry.map(named)).collect(),
    }
}

impl Homes {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, rearranging: Arc::default() }
    }

    fn link(&self, connection: &str, owner: &str) -> PathBuf {
        self.folder.join(connection).join(owner)
    }

    pub fn has(&self, connection: &str, owner: &str) -> bool {
        self.link(connection, owner).symlink_metadata().is_ok()
    }

    /// For whoever turns out to need it.
    pub fn spare(&self) -> io::Result<Home> {
        let all = self.folder.join(ALL);
        create(&all)?;
        if crate::disk::is_nearly_full(&all) {
            return Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is nearly full"));
        }
        let made = tempfile::Builder::new().prefix("").rand_bytes(8).tempdir_in(all)?;
        Ok(Home { folder: made.keep().canonicalize()?, is_kept: false.into() })
    }

    pub fn give(&self, spare: &Home, connection: &str, owner: &str) -> io::Result<()> {
        let target = Path::new("..").join(ALL).join(spare.folder.file_name().unwrap_or_default());
        create(&self.folder.join(connection))?;
        spare.note_use()?;
        symlink(target, self.link(connection, owner))?;
        spare.is_kept.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub fn of(&self, connection: &str, owner: &str) -> io::Result<Home> {
        let link = self.link(connection, owner);
        if !link.try_exists()? {
            // Its folder may have been deleted by hand.
            let _ = fs::remove_file(&link);
            self.give(&self.spare()?, connection, owner)?;
        }
        Ok(Home::kept_at(link.canonicalize()?))
    }

    /// Where a package is kept, and no server ever runs.
    pub(crate) fn for_package(&self, digest: &str) -> io::Result<Home> {
        let folder = self.folder.join(FETCHED).join(digest);
        create(&folder)?;
        Ok(Home::kept_at(folder.canonicalize()?))
    }

    /// The folders of connections, or of those that are gone.
    fn folders(&self, are_removed: bool) -> io::Result<BTreeMap<String, PathBuf>> {
        let mut all = entries(&self.folder)?;
        all.retain(|name, path| match are_removed {
            true => name.starts_with(REMOVED),
            false => !name.starts_with('.') && path.is_dir(),
        });
        Ok(all)
    }

    /// Has the homes follow their commands to these connections. Those of a connection that is gone
    /// are set aside, so that another server of its name does not inherit them.
    pub fn arrange_for(&self, connections: &[(&str, &Command)]) -> io::Result<()> {
        let _alone = self.rearranging.lock();
        let labels = connections.iter().map(|(name, command)| Label::new(name, command));
        let labels = labels.collect::<io::Result<Vec<_>>>()?;
        let folder_of = |label: &Label| self.folder.join(&label.connection);
        let changed =
            Vec::from_iter(labels.iter().filter(|one| Label::on(&folder_of(one)) != **one));

        for (name, folder) in self.folders(false)? {
            let was = Label::on(&folder);
            let is_gone = !labels.iter().any(|now| now.connection == name);
            let is_edited = changed.iter().any(|now| now.connection == name);
            if is_gone || is_edited && changed.iter().any(|now| now.command == was.command) {
                self.set_aside(&folder)?;
            }
        }
        for label in &changed {
            let is_alone = changed.iter().filter(|one| one.command == label.command).count() == 1;
            if let Some(earlier) = self.set_aside_for(label, is_alone)? {
                folder_of(label).exists().then(|| self.set_aside(&folder_of(label))).transpose()?;
                fs::rename(earlier, folder_of(label))?;
            }
            label.put_on(&folder_of(label))?;
        }
        Ok(())
    }

    fn set_aside(&self, folder: &Path) -> io::Result<()> {
        let aside = tempfile::Builder::new().prefix(REMOVED).tempdir_in(&self.folder)?;
        // The label's time says since when.
        Label::on(folder).put_on(folder)?;
        fs::rename(folder, aside.keep())
    }

    /// Where two are alike, a guess could give one's files to the other's callers.
    fn set_aside_for(&self, label: &Label, is_alone: bool) -> io::Result<Option<PathBuf>> {
        let mut alike = Vec::from_iter(self.folders(true)?.into_values());
        alike.retain(|folder| Label::on(folder).command == label.command);
        if alike.len() > 1 || !is_alone {
            alike.retain(|folder| Label::on(folder) == *label);
        }
        Ok(alike.pop())
    }

    /// Deletes the homes that nobody will come back to, and packages that are no longer run.
    pub fn sweep(&self, is_still_there: impl Fn(&str) -> bool) -> io::Result<()> {
        let owned = self.disown_orphans(is_still_there)?;
        for (part, kept_for) in [(ALL, SPARES_KEPT_FOR), (FETCHED, ORPHANS_KEPT_FOR)] {
            for folder in entries(&self.folder.join(part))?.values() {
                // A spare may have ended meanwhile.
                if let Some(folder) = folder.canonicalize().ok().filter(|it| !owned.contains(it))
                    && let Some(_lock) = Home::kept_at(folder.clone()).lock_if_unused_for(kept_for)
                {
                    let _ = remove(&folder);
                }
            }
        }
        Ok(())
    }

    /// Gives the homes that still have an owner.
    fn disown_orphans(
        &self,
        is_still_there: impl Fn(&str) -> bool,
    ) -> io::Result<HashSet<PathBuf>> {
        let (_alone, mut owned) = (self.rearranging.lock(), HashSet::new());
        for folder in self.folders(false)?.values() {
            for (owner, home) in homes_in(folder)? {
                if is_still_there(&owner) {
                    // So its time runs from when its owner has gone.
                    home.note_use()?;
                } else if home.lock_if_unused_for(ORPHANS_KEPT_FOR).is_some() {
                    fs::remove_dir_all(folder.join(owner))?;
                    continue;
                }
                owned.insert(home.folder.clone());
            }
        }
        for folder in self.folders(true)?.values() {
            let label = folder.join(LABEL).metadata();
            match label.is_ok_and(|label| age_of(&label) > ORPHANS_KEPT_FOR) {
                true => fs::remove_dir_all(folder)?,
                false => owned.extend(homes_in(folder)?.values().map(|home| home.folder.clone())),
            }
        }
        Ok(owned)
    }
}

/// By their owners.
fn homes_in(connection: &Path) -> io::Result<BTreeMap<String, Home>> {
    let mut homes = BTreeMap::new();
    for (owner, link) in entries(connection)? {
        if !owner.starts_with('.') && link.try_exists()? && !link.is_file() {
            homes.insert(owner, Home::kept_at(link.canonicalize()?));
        }
    }
    Ok(homes)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    fn days_ago(days: u64) -> SystemTime {
        SystemTime::now() - Duration::from_hours(24 * days)
    }

    fn aged(home: Home, days: u64) -> Home {
        home.open_lock().unwrap().set_modified(days_ago(days)).unwrap();
        home
    }

    /// Each word is a connection's name and its program, as in `a=x`.
    fn arrange(homes: &Homes, words: &str) {
        let pairs = words.split_whitespace().filter_map(|word| word.split_once('='));
        let all = Vec::from_iter(pairs.map(|(name, line)| (name, Command::of_line(line))));
        homes.arrange_for(&Vec::from_iter(all.iter().map(|(name, one)| (*name, one)))).unwrap();
    }

    #[test]
    fn only_what_nobody_will_come_back_to_is_swept() {
        let folder = tempfile::tempdir().unwrap();
        let homes = Homes::new(folder.path().into());
        let of = |owner, days| aged(homes.of("up", owner).unwrap(), days);
        create(&folder.path().join("up/here by hand")).unwrap();
        let kept = [of("here", 400), of("here by hand", 400), of("left", 29), of("running", 31)];
        let _running = kept[3].open_lock().inspect(|lock| lock.lock_shared().unwrap());
        let [fresh, stale] = [0, 1].map(|days| aged(homes.spare().unwrap(), days));
        let gone = of("long gone", 31);

        homes.sweep(|owner| owner.starts_with("here")).unwrap();
        assert!(kept.iter().chain([&fresh]).all(|home| home.folder.exists()));
        assert!(!stale.folder.exists() && !gone.folder.exists() && !homes.has("up", "long gone"));

        homes.sweep(|_| false).unwrap();
        assert!(kept[0].folder.exists(), "its owner has only just gone");

        arrange(&homes, "");
        aged(Home::kept_at(kept[0].folder.clone()), 31);
        homes.sweep(|_| true).unwrap();
        assert!(kept[0].folder.exists());
        let aside = homes.folders(true).unwrap().pop_first().unwrap().1;
        fs::File::open(aside.join(LABEL)).unwrap().set_modified(days_ago(31)).unwrap();
        homes.sweep(|_| true).unwrap();
        assert!(!kept[0].folder.exists() && kept[3].folder.exists());
    }

    #[test]
    fn homes_follow_their_command() {
        // The steps from `a=x b=y`, and which connection then has the homes of `a`.
        let cases = [
            ("a=edited b=y", Some("a")),
            ("c=x b=y", Some("c")),
            ("a=y b=x", Some("b")),
            ("a=new b=y c=x", Some("c")),
            ("b=y; b=y a=x", Some("a")),
            ("b=y; b=y c=x", Some("c")),
            ("a=x b=x; a=edited b=x", Some("a")),
            ("a=x b=x; ; a=x b=x", Some("a")),
            ("b=x", Some("b")),
            ("b=y; b=y a=typo; b=y a=x", Some("a")),
            ("b=y; b=y a=other", None),
            ("c=x d=x", None),
        ];
        for (steps, expected) in cases {
            let folder = tempfile::tempdir().unwrap();
            let homes = Homes::new(folder.path().into());
            arrange(&homes, "a=x b=y");
            homes.of("a", "ann").unwrap();
            steps.split(';').for_each(|step| arrange(&homes, step));
            let found = ["a", "b", "c", "d"].into_iter().find(|name| homes.has(name, "ann"));
            assert_eq!(found, expected, "{steps}");
        }
    }
}

//! What a command may touch on this machine: what its file grants, and what follows from its words.

mod granting;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use walkdir::WalkDir;

use self::granting::Granting;
use crate::known::TABLE;
use crate::paths::{Carving, real};
use crate::plan::Confinement;
use crate::{Command, Network};

/// Under root, or in the group of a service, more of `/etc` can be read than is meant for all.
static PRIVATE_SETTINGS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let is_readable = |path: &Path| rustix::fs::access(path, rustix::fs::Access::READ_OK).is_ok();
    let entries = WalkDir::new(real(Path::new("/etc"))).into_iter().flatten();
    let private = entries
        .filter(|entry| entry.metadata().is_ok_and(|one| one.permissions().mode() & 0o004 == 0));
    private.map(walkdir::DirEntry::into_path).filter(|path| is_readable(path)).collect()
});

/// What a node's commands run among.
#[derive(Clone, Default, PartialEq)]
pub struct Surroundings {
    /// The only ones that it runs, whatever the store says.
    pub commands: Vec<Command>,
    pub configuration: PathBuf,
    /// That file, the data folder, and the files that secrets are read from.
    pub gateway_files: Vec<PathBuf>,
    pub user_home: Option<PathBuf>,
}

/// The paths in it lead through no link.
#[derive(Default)]
pub struct Grants {
    /// Besides the system and the toolchain.
    pub read: BTreeSet<PathBuf>,
    /// Besides its own folders.
    pub write: BTreeSet<PathBuf>,
    pub sockets: BTreeSet<PathBuf>,
    pub network: Network,
    /// What it names, and is not given for that.
    pub withheld: BTreeSet<PathBuf>,
    pub(crate) toolchain: BTreeSet<PathBuf>,
    /// What stays read-only within a folder that is writable only for being named.
    code: BTreeSet<PathBuf>,
    /// Of `write`, what the file or the table grants in so many words.
    stated: BTreeSet<PathBuf>,
    /// What it must never see.
    pub(crate) hidden: Vec<PathBuf>,
    /// What it sees only if that very path is granted.
    private: Vec<PathBuf>,
    /// The user's, for its home.
    pub(crate) settings: Vec<(PathBuf, String)>,
    /// What it reaches by `~`, which is to lead there from its own home too.
    pub(crate) in_user_home: BTreeSet<PathBuf>,
}

impl Surroundings {
    /// `None` for a command that has no sandbox.
    pub fn grants_of(&self, command: &Command) -> Option<Grants> {
        let of_all = self.commands.iter().filter_map(|one| Granting::new(self, one, &[]));
        let writable = of_all.flat_map(|mut granting| {
            granting.add_stated_and_named();
            granting.grants.write
        });
        let writable = Vec::from_iter(writable);
        let mut granting = Granting::new(self, command, &writable)?;
        granting.add_stated_and_named();
        granting.add_toolchain();
        Some(granting.grants)
    }

    fn folder(&self) -> PathBuf {
        real(self.configuration.parent().unwrap_or(Path::new("/")))
    }

    /// `grants` as whole files and folders, with the `own` folders that it may write to besides.
    pub(crate) fn confinement(
        &self,
        grants: &Grants,
        own: &Path,
        inside: &[PathBuf],
    ) -> Confinement {
        let [mut ambient, mut read, mut write] = [(); 3].map(|()| Carving::default());
        let kept_from = |path: &Path, more: &[PathBuf]| {
            let within = grants.private.iter().chain(more).filter(|one| !path.starts_with(one));
            Vec::from_iter(grants.hidden.iter().chain(within).cloned())
        };
        // Being part of the system or of a toolchain is no reason to be seen for any of these.
        let mut never =
            Vec::from_iter(self.gateway_files.iter().chain(&self.user_home).map(|one| real(one)));
        never.extend(PRIVATE_SETTINGS.iter().cloned().chain([self.folder()]));
        grants.toolchain.iter().for_each(|path| ambient.add(path, &kept_from(path, &never)));
        for path in grants.read.iter().chain(&grants.write) {
            read.add(path, &kept_from(path, &[]));
        }
        for path in &grants.write {
            let is_kept = |code: &&PathBuf| code.starts_with(path) && !grants.stated.contains(path);
            let code = grants.code.iter().filter(is_kept).cloned();
            write.add(path, &[kept_from(path, &[]), code.collect()].concat());
        }
        Confinement {
            read: [ambient.whole, read.whole].concat(),
            write: [&write.whole, &TABLE.devices, inside].concat(),
            list: read.split,
            sockets: grants.sockets.iter().cloned().collect(),
            network: grants.network.clone(),
            own: own.into(),
            landlock_abi_max: crate::probe::landlock_abi_max(),
        }
    }
}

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
use crate::paths::{Carving, is_within, real};
use crate::plan::Confinement;
use crate::{Command, Network, Withheld};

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
    pub withheld: BTreeSet<Withheld>,
    pub(crate) toolchain: BTreeSet<PathBuf>,
    /// Folders of which it sees only the names that are in them.
    listed: BTreeSet<PathBuf>,
    /// What stays read-only within a folder that is writable only for being named.
    code: BTreeSet<PathBuf>,
    /// Of `write`, what the file or the table grants in so many words.
    stated: BTreeSet<PathBuf>,
    /// What it must never see.
    pub(crate) hidden: Vec<PathBuf>,
    /// What it sees only if that very path is granted.
    pub(crate) private: Vec<PathBuf>,
    /// The user's, for its home.
    pub(crate) settings: Vec<(PathBuf, String)>,
    /// What it reaches by `~`, which is to lead there from its own home too.
    pub(crate) in_user_home: BTreeSet<PathBuf>,
    /// Where a short link to its temporary folder is put.
    pub(crate) link_folder: Option<PathBuf>,
}

/// A server that could replace such a link could have another's files made where it reads them.
fn link_folder(writable: &[PathBuf]) -> Option<PathBuf> {
    let common = ["/tmp", "/var/tmp", "/dev/shm"].map(|one| real(Path::new(one)));
    common.into_iter().find(|one| one.is_dir() && !is_within(one, writable))
}

impl Surroundings {
    /// `None` for a command that has no sandbox.
    pub fn grants_of(&self, command: &Command) -> Option<Grants> {
        let writable = self.writable();
        let mut granting = Granting::new(self, command, &writable)?;
        granting.add_stated_and_named();
        granting.add_toolchain();
        Some(Grants { link_folder: link_folder(&writable), ..granting.grants })
    }

    /// What any command may write to.
    fn writable(&self) -> Vec<PathBuf> {
        let of_all = self.commands.iter().filter_map(|one| Granting::new(self, one, &[]));
        let writable = of_all.flat_map(|mut granting| {
            granting.add_stated_and_named();
            granting.grants.write
        });
        writable.collect()
    }

    /// Why a command that was started with `grants` is not safe among these. This blocks.
    pub fn objection_to(&self, grants: &Grants) -> Option<&'static str> {
        let is_exposed = |file: PathBuf| {
            let granted = grants.read.iter().chain(&grants.write).chain(&grants.toolchain);
            !is_within(&file, &grants.hidden) && is_within(&file, granted)
        };
        let mut files = self.gateway_files.iter().map(|file| real(file));
        if !grants.hidden.is_empty() && files.any(is_exposed) {
            return Some("a file that it could read is now one of the gateway's");
        }
        let link_folder = grants.link_folder.as_ref()?;
        is_within(link_folder, self.writable())
            .then_some("another server could now change the link to its temporary folder")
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
            list: read.split.into_iter().chain(grants.listed.iter().cloned()).collect(),
            sockets: grants.sockets.iter().cloned().collect(),
            network: grants.network.clone(),
            own: own.into(),
            link_folder: grants.link_folder.clone(),
            blank: Vec::new(),
            landlock_abi_max: crate::probe::landlock_abi_max(),
        }
    }
}

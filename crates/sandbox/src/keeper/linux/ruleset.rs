//! Landlock's rules for the calling thread.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, LandlockStatus, PathBeneath, Ruleset, RulesetAttr as _,
    RulesetCreated, RulesetCreatedAttr as _, RulesetError, Scope,
};
use rustix::fs::{FileType, OFlags, fstat};

use super::files::Held;
use crate::plan::Confinement;

/// Later ones add nothing that the filter does not see to.
const LATEST: ABI = ABI::V6;

pub struct Enforced {
    /// The first version refuses every such move, whatever the rules say.
    pub can_move_between_folders: bool,
}

/// Leaves out a path that has gone, or has been swapped for a link, since it was granted.
fn grant(
    ruleset: RulesetCreated,
    path: &Path,
    mut access: BitFlags<AccessFs>,
) -> Result<RulesetCreated, RulesetError> {
    let is_that_very_path =
        |held: &Held| held.handle().read_link().is_ok_and(|place| place == path);
    let Some(Held(opened)) = Held::at(path, OFlags::empty()).ok().filter(is_that_very_path) else {
        return Ok(ruleset);
    };
    if !fstat(&opened).is_ok_and(|one| FileType::from_raw_mode(one.st_mode).is_dir()) {
        access &= AccessFs::from_file(LATEST);
    }
    if access.is_empty() { Ok(ruleset) } else { ruleset.add_rule(PathBeneath::new(opened, access)) }
}

fn enforce(
    ruleset: Result<Ruleset, RulesetError>,
    grants: &[(&[PathBuf], BitFlags<AccessFs>)],
) -> io::Result<ABI> {
    let restrict = || {
        let mut ruleset = ruleset?.create()?;
        for (paths, access) in grants {
            ruleset = paths.iter().try_fold(ruleset, |all, path| grant(all, path, *access))?;
        }
        ruleset.restrict_self()
    };
    let lacking = match restrict().map_err(io::Error::other)?.landlock {
        LandlockStatus::Available { effective_abi, .. } => return Ok(effective_abi),
        LandlockStatus::NotEnabled => "the kernel was started without `landlock` in its `lsm=`",
        LandlockStatus::NotImplemented => "there is no Landlock, which came with Linux 5.13",
    };
    Err(io::Error::other(lacking))
}

pub fn confine(confinement: &Confinement) -> io::Result<Enforced> {
    let abi = confinement.landlock_abi_max.map_or(LATEST, |max| ABI::from(max).min(LATEST));
    let (all, scopes) = (AccessFs::from_all(abi), Scope::from_all(abi));
    let ruleset = Ruleset::default()
        .handle_access(all)
        .and_then(|ruleset| if scopes.is_empty() { Ok(ruleset) } else { ruleset.scope(scopes) });
    let to_write = all & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let grants = [(&*confinement.read, AccessFs::from_read(abi)), (&*confinement.write, to_write)];
    let of_kernel = enforce(ruleset, &grants)?;
    Ok(Enforced { can_move_between_folders: of_kernel.min(abi) >= ABI::V2 })
}

pub fn confine_new_sockets_to(folders: &[PathBuf]) -> io::Result<()> {
    let ruleset = Ruleset::default().handle_access(AccessFs::MakeSock);
    enforce(ruleset, &[(folders, AccessFs::MakeSock.into())]).map(drop)
}

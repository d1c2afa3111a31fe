//! The binary that a client's settings name, which must be there for as long as they are.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{fs, io};

use anyhow::Context as _;
use etcetera::BaseStrategy as _;
use tempfile::NamedTempFile;

/// The folders in which `npx` and `uvx` keep what they run, until their caches are cleaned.
const CACHES: [&str; 2] = ["_npx", "archive-v0"];

/// As it was when first asked for. Linux adds "(deleted)" once the binary has been replaced.
pub fn own_path() -> anyhow::Result<&'static PathBuf> {
    static OWN: LazyLock<io::Result<PathBuf>> = LazyLock::new(std::env::current_exe);
    OWN.as_ref().context("cannot tell where this binary is")
}

/// This one, or else the place of its copy.
pub fn lasting_path() -> anyhow::Result<PathBuf> {
    let own = own_path()?;
    if !own.iter().any(|folder| CACHES.iter().any(|cache| folder == *cache)) {
        return Ok(own.clone());
    }
    Ok(etcetera::choose_base_strategy()?.data_dir().join("counterfoil/counterfoil"))
}

/// Makes that copy, if one is needed. An earlier one may be running, so it is replaced whole.
pub fn make_it_last() -> anyhow::Result<()> {
    let (own, copy) = (own_path()?, lasting_path()?);
    let Some(folder) = copy.parent().filter(|_| copy != *own) else { return Ok(()) };
    let write = || {
        fs::create_dir_all(folder)?;
        let new = NamedTempFile::new_in(folder)?;
        fs::copy(own, &new)?;
        new.as_file().sync_all()?;
        new.persist(&copy).map(drop).map_err(io::Error::from)
    };
    write().with_context(|| format!("cannot copy the binary to {}", copy.display()))
}

//! The binary that a client's settings name, which must be there for as long as they are.

use std::fs;
use std::path::PathBuf;

use anyhow::Context as _;
use etcetera::BaseStrategy as _;

/// The folders in which `npx` and `uvx` keep what they run, until their caches are cleaned.
const CACHES: [&str; 2] = ["_npx", "archive-v0"];

/// This one, or else the place of its copy.
pub fn lasting_path() -> anyhow::Result<PathBuf> {
    let own = std::env::current_exe()?;
    if !own.iter().any(|folder| CACHES.iter().any(|cache| folder == *cache)) {
        return Ok(own);
    }
    Ok(etcetera::choose_base_strategy()?.data_dir().join("counterfoil/counterfoil"))
}

/// Makes that copy, if one is needed. An earlier one may be running, so it is replaced whole.
pub fn make_it_last() -> anyhow::Result<()> {
    let (own, copy) = (std::env::current_exe()?, lasting_path()?);
    if copy == own {
        return Ok(());
    }
    let write = || {
        platform::write_private(&copy, fs::read(&own)?)?;
        fs::set_permissions(&copy, own.metadata()?.permissions())
    };
    write().with_context(|| format!("cannot copy the binary to {}", copy.display()))
}

//! Holding the file's connections to `counterfoil.lock`.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use client::Inputs;
use documents::Lock;

use super::Config;

pub fn beside(config: &Path) -> PathBuf {
    config.with_extension("lock")
}

pub fn read(config: &Path, inputs: &mut Inputs) -> anyhow::Result<Option<Lock>> {
    let file = beside(config);
    inputs.watch(&file);
    if !file.exists() {
        return Ok(None);
    }
    let advice = "restore it, or delete it and run `counterfoil lock`";
    let faulty = |why| anyhow!("{} cannot be read: {why}; {advice}", file.display());
    Lock::parse(&inputs.read(&file)?).map(Some).map_err(faulty)
}

impl Config {
    /// A connection that the lock does not have yet is reviewed as it would be without one. But if
    /// the lock has one that the file has not, that may be the same under its old key.
    pub(super) fn hold_to(&mut self, mut lock: Lock) {
        let mut unlisted = Vec::new();
        for document in self.documents.iter_mut().filter(|one| one.is_lockable()) {
            match lock.connections.remove(&document.id) {
                Some(pins) => document.lock(pins),
                None => unlisted.push(document),
            }
        }
        for document in unlisted {
            let fate = match lock.connections.keys().next() {
                Some(old) => {
                    document.lock(Default::default());
                    format!(
                        "it has no tools while `{old}` is; if that is its old name, rename it \
                         there, or else run"
                    )
                }
                None => "to record what it offers, run".into(),
            };
            self.warnings.push(format!(
                "warning: `{}` is not in the lock file; {fate} `counterfoil lock`",
                document.id
            ));
        }
    }
}

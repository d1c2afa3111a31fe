//! A command, as the configuration describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Network;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Command {
    pub program: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub directory: PathBuf,
    #[serde(default, skip_serializing_if = "Sandbox::is_default")]
    pub sandbox: Sandbox,
    /// The variable that takes each member's own key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_variable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sandbox {
    On(Allowance),
    Off,
}

/// What a command may touch besides what it names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Allowance {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub sockets: Vec<PathBuf>,
    pub network: Network,
    pub sees_gateway_files: bool,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::On(Allowance::default())
    }
}

impl Sandbox {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Command {
    pub fn allowance(&self) -> Option<&Allowance> {
        if let Sandbox::On(allowance) = &self.sandbox { Some(allowance) } else { None }
    }

    /// Without its folder.
    pub(crate) fn program_name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }

    /// Its own `PATH`, or else the gateway's.
    pub(crate) fn search_path(&self) -> Vec<PathBuf> {
        let path = self.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
        std::env::split_paths(&path.unwrap_or_default()).filter(|one| one.is_absolute()).collect()
    }

    /// Where a program that it runs by this name is.
    pub(crate) fn find(&self, program: &str) -> Option<PathBuf> {
        let folders =
            if program.contains('/') { vec![self.directory.clone()] } else { self.search_path() };
        folders.iter().map(|folder| folder.join(program)).find(|path| is_program(path))
    }
}

pub(crate) fn is_program(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt as _;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(test)]
impl Command {
    /// Words with `=` before the program are its variables.
    pub(crate) fn of_line(line: &str) -> Self {
        let mut words = shlex::split(line).unwrap().into_iter().peekable();
        let mut env = BTreeMap::new();
        while let Some(word) = words.next_if(|word| word.contains('=')) {
            env.extend(word.split_once('=').map(|(name, value)| (name.into(), value.into())));
        }
        Self { program: words.next().unwrap(), args: words.collect(), env, ..Self::default() }
    }
}

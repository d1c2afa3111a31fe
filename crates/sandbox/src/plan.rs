//! What the gateway and a keeper say to each other, as lines of JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::paths::{is_within, real};
use crate::{Command, Network, Want};

pub(crate) const DOTENV: &str = ".env";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub directory: PathBuf,
    pub bounds: Bounds,
    pub confinement: Option<Confinement>,
}

impl Plan {
    /// With no sandbox. The command's own variables win over `env`.
    pub fn of(command: &Command, mut env: BTreeMap<String, String>, bounds: Bounds) -> Self {
        env.extend(command.env.clone());
        let program = match command.program.contains('/') {
            true => command.directory.join(&command.program),
            false => (&command.program).into(),
        };
        let (args, directory) = (command.args.clone(), command.directory.clone());
        Self { program, args, env, directory, bounds, confinement: None }
    }
}

/// For a command and its children together.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Bounds {
    pub memory_bytes: u64,
    /// Of its own folder.
    pub disk_bytes: u64,
}

/// No path in it leads through a link.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Confinement {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Folders of which only some entries are granted.
    pub list: Vec<PathBuf>,
    /// Files that are not granted, and seem to be empty.
    pub blank: Vec<PathBuf>,
    pub sockets: Vec<PathBuf>,
    pub network: Network,
    /// What holds its home, its packages and its temporary folder.
    pub own: PathBuf,
    /// Where a short link to that last one is put.
    pub link_folder: Option<PathBuf>,
    /// Has the keeper do without what later kernels offer.
    pub landlock_abi_max: Option<i32>,
}

impl Confinement {
    /// Many servers load the nearest `.env` unasked, and fail on one that they cannot open.
    pub fn blank_dotenv_above(&mut self, folders: [&Path; 2]) {
        let above = folders.into_iter().flat_map(Path::ancestors);
        let files = above.map(|folder| real(&folder.join(DOTENV))).filter(|file| file.is_file());
        self.blank = files.filter(|file| !is_within(file, &self.read)).collect();
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    Refused(Want),
    /// The bytes of memory that it now takes.
    Memory(u64),
    /// It has gone past a bound, which is its end.
    Exceeded(String),
    Ended {
        cause: String,
        is_success: bool,
    },
}

impl Report {
    pub(crate) fn failure(cause: impl ToString) -> Self {
        Self::Ended { cause: cause.to_string(), is_success: false }
    }

    /// If it is the last.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Exceeded(cause) | Self::Ended { cause, .. } => Some(cause),
            Self::Refused(_) | Self::Memory(_) => None,
        }
    }
}

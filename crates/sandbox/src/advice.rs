//! What a command has wanted and not got, and the line of configuration that would give it.

use std::path::{Path, PathBuf};

use regex::regex;
use serde::{Deserialize, Serialize};

use crate::paths::{holds, is_within, real};
use crate::{Command, Grants, Home};

/// Of a longer text only the end is looked at.
const SEARCHED_BYTES_MAX: usize = 4096;
/// What comes before a [`Want::line`].
pub const HOW_TO_GRANT: &str = "merge this into the connection, and run `counterfoil reload`";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Want {
    Read(PathBuf),
    Write(PathBuf),
    Socket(PathBuf),
    Host(String),
}

impl Want {
    /// The key under `sandbox` that grants it, and what to list there.
    pub fn entry(&self) -> (&'static str, String) {
        match self {
            Self::Read(path) => ("read", path.display().to_string()),
            Self::Write(path) => ("write", path.display().to_string()),
            Self::Socket(path) => ("sockets", path.display().to_string()),
            Self::Host(host) => ("network", host.clone()),
        }
    }

    pub fn line(&self) -> String {
        let (key, item) = self.entry();
        format!("sandbox: {{ {key}: [{}] }}", serde_json::json!(item))
    }
}

/// What a command is not given, though it names it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Withheld {
    Whole(PathBuf),
    /// The folder of this data file.
    BesideData(PathBuf),
    /// New entries in this folder, which holds the command's own code.
    BesideCode(PathBuf),
}

impl Withheld {
    pub fn path(&self) -> &Path {
        let (Self::Whole(path) | Self::BesideData(path) | Self::BesideCode(path)) = self;
        path
    }
}

/// Whether `said` has the system's words for it, with no path to go by.
pub fn speaks_of_a_refusal(said: &str) -> bool {
    regex!(r#"(?m)(?:EACCES|Permission denied)[^/'"\n]*$"#).is_match(said)
}

impl Command {
    /// The project that it is run from by `uv run`.
    pub(crate) fn uv_project<'a>(&self, grants: &'a Grants) -> Option<&'a Path> {
        let is_run = self.program_name() == "uv" && self.package().is_none();
        let mut read = grants.read.iter().filter(|_| is_run).map(PathBuf::as_path);
        read.find(|folder| folder.join("pyproject.toml").exists())
    }

    /// What to do about a start that has failed for `want`.
    pub fn remedy_for(&self, want: &Want, grants: &Grants) -> String {
        match (want, self.uv_project(grants)) {
            (Want::Write(path), Some(project)) if path.starts_with(project) => {
                format!("Its project is read-only for it: run `uv sync` in {}", project.display())
            }
            _ => format!("If its sandbox is in the way, {HOW_TO_GRANT}: {}", want.line()),
        }
    }
}

impl Grants {
    /// Whether granting `path` would mean granting the gateway's own files.
    pub fn would_expose(&self, path: &Path) -> bool {
        is_within(path, self.hidden.iter().chain(&self.private)) || holds(path, &self.hidden)
    }

    /// What a command's own words say that it could not open. The kernel tells nobody else.
    pub fn want_in(&self, said: &str, directory: &Path, home: &Home) -> Option<Want> {
        let refused = regex!("(?i)EACCES|permission denied|operation not permitted");
        let missing = regex!("(?i)ENOENT|no such file|not found|does not exist");
        let writing = regex!("(?i)mkdir|writ|creat|rename|unlink|chmod");
        let path = regex!(r#"'([^' ][^']*)'|["`](/[^"`\\]+)\\?["`]|(?:^|[ (])(/[^\s:'",)]+)"#);

        let said = &said[said.ceil_char_boundary(said.len().saturating_sub(SEARCHED_BYTES_MAX))..];
        said.lines().rev().find_map(|line| {
            let written = path.captures_iter(line).map(|found| found.extract::<1>().1[0]);
            let paths = Vec::from_iter(written.map(|written| directory.join(written)));
            let mut paths = paths.into_iter().rev();
            match line {
                _ if refused.is_match(line) => {
                    paths.find_map(|path| self.lacking(&real(&path), writing.is_match(line), home))
                }
                // It looks in its own home for what is in the user's.
                _ if missing.is_match(line) => paths.find_map(|path| {
                    let of_user = std::env::home_dir()?.join(path.strip_prefix(home.path()).ok()?);
                    let is_fit = of_user.exists() && !self.would_expose(&of_user);
                    is_fit.then_some(Want::Read(of_user))
                }),
                _ => None,
            }
        })
    }

    fn lacking(&self, path: &Path, is_written: bool, home: &Home) -> Option<Want> {
        let is_readable =
            is_within(path, self.read.iter().chain(&self.toolchain).chain(&self.write));
        let want = match path.exists() {
            true if !is_readable && !is_written => Want::Read(path.into()),
            true if path.is_dir() => Want::Write(path.into()),
            // Unless it is a folder, it is made beside others of its kind.
            false if is_written && path.extension().is_none() => Want::Write(path.into()),
            _ => Want::Write(path.parent().filter(|folder| folder.is_dir())?.into()),
        };
        let (Want::Read(wanted) | Want::Write(wanted)) = &want else { return None };
        let is_sound = !self.would_expose(wanted) && !is_within(wanted, ["/proc", "/sys"]);
        (is_sound && !wanted.starts_with(&home.folder)).then_some(want)
    }
}

//! What a program or a script needs around it in order to run.

use std::fs::File;
use std::io::Read as _;
use std::path::{Path, PathBuf};

use crate::Command;

/// What stands beside a `bin`. A token may be kept beside these, as in `~/.cargo`.
const INSTALLED: [&str; 6] = ["lib", "lib64", "libexec", "include", "ssl", "pyvenv.cfg"];
#[rustfmt::skip]
const PROJECT_MARKS: [&str; 9] = [
    "package.json", "deno.json", "pyproject.toml", "setup.py", "requirements.txt", "Cargo.toml",
    "go.mod", "Gemfile", "composer.json",
];
const HOPS_MAX: usize = 16;

/// A folder of programs, and the rest of their installation.
pub(crate) fn around_programs(folder: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let prefix = match folder.parent().filter(|prefix| Some(*prefix) != home) {
        // A version manager's.
        Some(root) if folder.ends_with("shims") => return vec![root.into()],
        Some(prefix) if folder.ends_with("bin") => prefix,
        _ => return vec![folder.into()],
    };
    // `~/.local/share` is where all of the user's programs keep their data.
    let share = (!prefix.ends_with(".local")).then_some("share");
    let beside = INSTALLED.into_iter().chain(share).map(|name| prefix.join(name));
    beside.chain([folder.into()]).collect()
}

/// Where Node looks for the packages of code in `folder`.
pub(crate) fn modules_above(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder
        .ancestors()
        .flat_map(|above| ["node_modules", "package.json"].map(|name| above.join(name)))
}

/// The folder that `script` is a part of. The user's home is nobody's project.
pub(crate) fn project_of<'a>(script: &'a Path, home: Option<&Path>) -> &'a Path {
    if let Some(modules) = script.ancestors().filter(|one| one.ends_with("node_modules")).last() {
        return modules;
    }
    let is_too_wide = |folder: &Path| {
        folder.parent().is_none()
            || home.is_some_and(|home| home.starts_with(folder))
            || folder == std::env::temp_dir()
    };
    let mut folders =
        script.ancestors().filter(|one| one.is_dir()).take_while(|one| !is_too_wide(one));
    let has_mark = |folder: &&Path| PROJECT_MARKS.iter().any(|mark| folder.join(mark).exists());
    folders.clone().find(has_mark).or(folders.next()).unwrap_or(script)
}

impl Command {
    /// The program that the first line of `script` names.
    fn interpreter_of(&self, script: &Path) -> Option<PathBuf> {
        let mut head = Vec::new();
        File::open(script).ok()?.take(256).read_to_end(&mut head).ok()?;
        let line = str::from_utf8(head.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?);
        let mut words = line.ok()?.split_whitespace();
        self.find(words.find(|word| !word.ends_with("/env") && !word.starts_with('-'))?)
    }

    /// `program`, and each link and interpreter that running it leads to.
    pub(crate) fn hops_from(&self, program: PathBuf) -> Vec<PathBuf> {
        let next = |file: &PathBuf| match file.read_link() {
            Ok(target) => Some(crate::real(file.parent()?).join(target)),
            Err(_) => self.interpreter_of(file),
        };
        std::iter::successors(Some(program), next).take(HOPS_MAX).collect()
    }
}

//! What a path stands for, and taking some paths out of a folder.

use std::path::{Component, Path, PathBuf};

const LINKS_MAX: usize = 40;

pub(crate) fn is_within(path: &Path, folders: impl IntoIterator<Item: AsRef<Path>>) -> bool {
    folders.into_iter().any(|folder| path.starts_with(folder))
}

/// Whether `folder` is one of `paths`, or holds one.
pub(crate) fn holds(folder: &Path, paths: impl IntoIterator<Item: AsRef<Path>>) -> bool {
    paths.into_iter().any(|path| path.as_ref().starts_with(folder))
}

/// A path as it is written: from `directory`, or with `~` for the user's home.
pub fn expand(written: &str, directory: &Path, home: Option<&Path>) -> PathBuf {
    let path = match (Path::new(written).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => directory.join(written),
    };
    path.components().collect()
}

/// With no link in it. Its end need not exist.
pub fn real(path: &Path) -> PathBuf {
    resolve(path, |_| true).unwrap_or_else(|| path.into())
}

/// `None` if the way leads through a link that is not trusted, or through too many.
pub(crate) fn resolve(path: &Path, is_trusted: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let (mut found, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
    loop {
        let mut parts = rest.components();
        match parts.next() {
            None => return Some(found),
            Some(Component::ParentDir) => drop(found.pop()),
            Some(Component::CurDir) => {}
            Some(part) => found.push(part),
        }
        rest = parts.as_path().into();
        if let Ok(target) = found.read_link() {
            links += 1;
            if links > LINKS_MAX || !is_trusted(&found) {
                return None;
            }
            found.pop();
            rest = target.join(rest);
        }
    }
}

/// Whole files and folders, and the folders that had to be taken apart to get them.
#[derive(Default)]
pub(crate) struct Carving {
    pub whole: Vec<PathBuf>,
    pub split: Vec<PathBuf>,
}

impl Carving {
    /// Adds all of `path` but `excluded`. A grant cannot have a hole, so a folder with one is
    /// granted entry by entry, as it is now.
    pub fn add(&mut self, path: &Path, excluded: &[PathBuf]) {
        if is_within(path, excluded) || path.to_str().is_none() {
            return;
        }
        if !holds(path, excluded) {
            return self.whole.push(path.into());
        }
        self.split.push(path.into());
        for entry in path.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                self.add(&entry.path(), excluded);
            }
        }
    }
}

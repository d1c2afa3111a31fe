//! The package that `npx` or `uvx` runs. It is fetched once, and each home gets a copy, since a
//! cache that several write to would run one caller's code in another's process.

use std::collections::HashMap;
use std::os::unix::fs::{MetadataExt as _, symlink};
use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

use crate::Command;
use crate::toolchain::modules_above;

/// The options that take a value, and so do not come right before the package.
#[rustfmt::skip]
const NPM_OPTIONS: [&str; 9] = [
    "-p", "--package", "--registry", "--cache", "--userconfig", "--prefix", "--loglevel",
    "--node-options", "--shell",
];
#[rustfmt::skip]
const UV_OPTIONS: [&str; 28] = [
    "--from", "--with", "-w", "--with-editable", "--with-requirements", "--python", "-p", "--index",
    "--default-index", "--index-url", "-i", "--extra-index-url", "--find-links", "-f",
    "--constraints", "-c", "--overrides", "--directory", "--project", "--env-file", "--prerelease",
    "--resolution", "--index-strategy", "--exclude-newer", "--config-file", "--python-preference",
    "--allow-insecure-host", "--color",
];
/// These would have an instance fetch again.
const UV_FETCHING_ANEW: [&str; 6] =
    ["--refresh", "--reinstall", "--upgrade", "-U", "--no-cache", "-n"];
/// Where each package manager is to keep things, within a folder of packages.
pub(crate) const CACHES: [(&str, &str); 2] = [("npm_config_cache", "npm"), ("UV_CACHE_DIR", "uv")];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manager {
    Npm,
    Uv,
}

pub(crate) struct Package<'a> {
    manager: Manager,
    /// Without a version. For a repository, its URL.
    pub name: String,
    spec: &'a str,
    /// The command's arguments before the word that says what to run, and from that word on.
    options: &'a [String],
    rest: &'a [String],
    /// Whether an option names the package.
    is_named_apart: bool,
}

impl Command {
    /// The package that it runs, if another release of that could come at any start.
    pub fn unversioned_package(&self) -> Option<String> {
        self.package().filter(|package| !package.is_pinned()).map(|package| package.name)
    }

    pub(crate) fn package(&self) -> Option<Package<'_>> {
        let words = Vec::from_iter(self.args.iter().map(String::as_str));
        let (manager, mut at) = match (self.program_name(), &words[..]) {
            ("npx", _) => (Manager::Npm, 0),
            ("npm", ["exec" | "x", ..]) => (Manager::Npm, 1),
            ("uvx", _) => (Manager::Uv, 0),
            ("uv", ["tool", "run", ..]) => (Manager::Uv, 2),
            _ => return None,
        };
        let (with_value, naming): (&[&str], &[&str]) = match manager {
            Manager::Npm => (&NPM_OPTIONS, &["-p", "--package"]),
            Manager::Uv => (&UV_OPTIONS, &["--from"]),
        };
        let mut apart = None;
        while let Some(option) = words.get(at).filter(|word| word.starts_with('-')) {
            let (name, value, length) = match option.split_once('=') {
                Some((name, value)) => (name, Some(value), 1),
                None if with_value.contains(option) => (*option, words.get(at + 1).copied(), 2),
                None => (*option, None, 1),
            };
            apart = apart.or(value.filter(|_| naming.contains(&name)));
            at += length;
        }
        let spec = apart.unwrap_or(words.get(at)?);
        let (options, rest) = self.args.split_at_checked(at)?;
        let is_named_apart = apart.is_some();
        let package = Package { manager, name: name_in(spec), spec, options, rest, is_named_apart };
        (!spec.starts_with(['.', '/', '~'])).then_some(package)
    }
}

fn name_in(spec: &str) -> String {
    if let Some((scheme, rest)) = spec.trim_start_matches("git+").split_once("://") {
        let place = rest.split(['@', '#']).next().unwrap_or_default();
        return format!("{scheme}://{}", place.trim_end_matches('/').trim_end_matches(".git"));
    }
    let is_past_it = |(at, c): &(usize, char)| *at > 0 && "@=<>~![ ".contains(*c);
    spec[..spec.char_indices().find(is_past_it).map_or(spec.len(), |(at, _)| at)].into()
}

impl Package<'_> {
    /// Whether `npx` finds it without fetching.
    pub fn is_installed(&self, command: &Command) -> bool {
        let is_in = |modules: std::path::PathBuf| {
            modules.join(&self.name).is_dir() || modules.join(".bin").join(&self.name).exists()
        };
        let is_on_path = || !self.name.contains('/') && command.find(&self.name).is_some();
        self.manager == Manager::Npm
            && self.spec == self.name
            && (modules_above(&command.directory).any(is_in)
                || !self.is_named_apart && is_on_path())
    }

    /// Whether fetching it again would give the same.
    pub fn is_pinned(&self) -> bool {
        let version = self.spec.strip_prefix(&self.name).unwrap_or_default();
        let version = version.strip_prefix('@').or(version.strip_prefix("==")).unwrap_or_default();
        version.split('.').filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count()
            >= 3
    }

    /// Has the manager install it, and then run something that does nothing. That is not done in
    /// `directory`, so paths from there are spelt out.
    pub fn arguments_to_fetch(&self, directory: &Path) -> Vec<String> {
        let (naming, nothing): (_, &[&str]) = match self.manager {
            Manager::Npm => ("--package", &["--yes", "--", "true"]),
            Manager::Uv => ("--from", &["python", "-c", ""]),
        };
        let naming = (!self.is_named_apart).then(|| format!("{naming}={}", self.spec));
        let spelt_out = |option: &String| {
            let start = option.find('=').filter(|_| option.starts_with('-')).map_or(0, |at| at + 1);
            let (name, value) = option.split_at(start);
            // A bare word is a package's name, whatever folders there are.
            let is_path = value.contains(['.', '/']) && directory.join(value).exists();
            if is_path {
                format!("{name}{}", directory.join(value).display())
            } else {
                option.clone()
            }
        };
        let options = self.options.iter().filter(|option| *option != "--").map(spelt_out);
        options.chain(naming).chain(nothing.iter().map(|word| (*word).into())).collect()
    }

    pub fn arguments_to_run(&self) -> Vec<String> {
        let mut options = self.options.to_vec();
        if self.manager == Manager::Uv {
            options.retain(|option| !UV_FETCHING_ANEW.contains(&&**option));
            let end = options.iter().position(|one| one == "--").unwrap_or(options.len());
            if self.is_from_registry() && !options.iter().any(|one| one == "--offline") {
                options.insert(end, "--offline".into());
            }
        }
        [&options, self.rest].concat()
    }

    /// A repository or a URL is asked about at every start, whatever has been fetched.
    fn is_from_registry(&self) -> bool {
        !self.spec.contains(':')
    }

    /// The variable that keeps npm to its copy, and that a command's own `env` can override.
    pub fn offline(&self) -> Option<&'static str> {
        (self.manager == Manager::Npm && self.is_from_registry()).then_some("npm_config_offline")
    }
}

/// Differs once a fetch has installed something else.
pub(crate) fn stamp(packages: &Path) -> String {
    let mut hasher = blake3::Hasher::new();
    let entries = |part: &str| {
        WalkDir::new(packages.join(part)).min_depth(1).max_depth(2).sort_by_file_name().into_iter()
    };
    for entry in entries("uv").chain(entries("npm/_npx")).flatten() {
        let folder = entry.path().parent().and_then(Path::file_name).unwrap_or_default();
        if folder.to_string_lossy().starts_with("archive") {
            hasher.update(entry.file_name().as_encoded_bytes());
        } else if entry.file_name() == "package-lock.json" && entry.file_type().is_file() {
            hasher.update(&fs::read(entry.path()).unwrap_or_default());
        }
    }
    hasher.finalize().to_string()
}

/// Nothing may run in either folder meanwhile. Links are copied as links, and never followed.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    // uv keeps each file under two names.
    let mut copied = HashMap::new();
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let moved = |path: &Path| path.strip_prefix(from).map_or(path.into(), |rest| to.join(rest));
        let (kind, copy) = (entry.file_type(), moved(entry.path()));
        if kind.is_dir() {
            fs::create_dir_all(copy)?;
        } else if kind.is_symlink() {
            symlink(moved(&entry.path().read_link()?), copy)?;
        } else if kind.is_file() {
            let original = entry.metadata()?;
            if let Some(twin) = copied.get(&original.ino()) {
                fs::hard_link(twin, copy)?;
                continue;
            }
            fs::copy(entry.path(), &copy)?;
            // Python's compiled files, and uv's cache, go by it.
            fs::File::open(&copy)?.set_modified(original.modified()?)?;
            copied.extend((original.nlink() > 1).then_some((original.ino(), copy)));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::Command;

    #[test]
    fn a_package_is_fetched_without_running_it() {
        let cases = [
            ("npx -y @a/b@1.2.3 ./x", "-y --package=@a/b@1.2.3 --yes -- true", "@a/b", true),
            ("npx --registry r -p a@^1 b", "--registry r -p a@^1 --yes -- true", "a", false),
            (
                "uvx --with ./etc -c=./usr a",
                "--with /./etc -c=/./usr --from=a python -c ",
                "a",
                false,
            ),
            ("npm exec -- a@1.x -p", "exec --package=a@1.x --yes -- true", "a", false),
            ("uvx -p 3.12 a[b]>=1 -w", "-p 3.12 --from=a[b]>=1 python -c ", "a", false),
            ("uv tool run --from=a==1.0.0 b", "tool run --from=a==1.0.0 python -c ", "a", true),
        ];
        for (line, fetch, name, is_pinned) in cases {
            let command = Command::of_line(line);
            let package = command.package().unwrap();
            let found = (
                package.arguments_to_fetch("/".as_ref()).join(" "),
                &*package.name,
                package.is_pinned(),
            );
            assert_eq!(found, (fetch.into(), name, is_pinned));
        }
        for line in
            ["npx", "npx -y", "npx -p", "npx ./server", "uvx --from . a", "uv run a", "node a"]
        {
            assert!(Command::of_line(line).package().is_none(), "{line}");
        }
    }
}

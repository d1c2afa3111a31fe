//! The files and variables that a configuration is read from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, bail};
use bytesize::ByteSize;
use connectors::openapi::Document;
use filtrera::{Diagnostic, Diagnostics};
use model::Error;
use platform::Stamp;
use regex::regex;
use tokio::time::sleep;
use url::Url;

const FILE_MAX: ByteSize = ByteSize::mib(64);
const POLL: Duration = Duration::from_millis(200);
/// A file that has been still for this long is taken to be written whole.
const STILLNESS: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Inputs {
    /// Each file as it was just before it was read.
    files: BTreeMap<PathBuf, Stamp>,
    pub variables: BTreeSet<String>,
    /// Those that `${file:PATH}` has named.
    pub secret_files: BTreeSet<PathBuf>,
    /// Each app's folder, by what its components' ids begin with.
    pub apps: BTreeMap<String, PathBuf>,
    /// If what is not there may be stood in for: the variables and files that have been.
    pub missing: Option<BTreeSet<String>>,
}

impl Inputs {
    /// What stands in for a variable or a secret's file.
    pub const UNSET: &str = "unset-here";

    /// For reading a configuration that is not going to be served from here.
    pub fn lenient() -> Self {
        Self { missing: Some(BTreeSet::new()), ..Self::default() }
    }

    /// Whether this file is not there, and need not be.
    pub fn does_without(&mut self, path: &Path) -> bool {
        let missing = self.missing.as_mut().filter(|_| !path.exists());
        missing.map(|all| all.insert(path.display().to_string())).is_some()
    }

    pub fn watch(&mut self, path: &Path) {
        self.files.insert(path.into(), Stamp::of(path));
    }

    /// Polls, which sees renames, swapped links and network mounts alike, for a few `stat` calls.
    pub async fn changed(&self) {
        let stamps = || Vec::from_iter(self.files.keys().map(|path| Stamp::of(path)));
        let mut seen = stamps();
        while seen.iter().eq(self.files.values()) {
            sleep(POLL).await;
            seen = stamps();
        }
        loop {
            sleep(STILLNESS).await;
            if std::mem::replace(&mut seen, stamps()) == seen {
                return;
            }
        }
    }

    /// The text of a file, without a byte-order mark.
    pub fn read(&mut self, path: &Path) -> anyhow::Result<String> {
        self.watch(path);
        if path.metadata().is_ok_and(|file| file.len() > FILE_MAX.0) {
            bail!("{} is larger than {FILE_MAX}", path.display());
        }
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(text.trim_start_matches('\u{feff}').into())
    }

    /// With the files that it refers to, in its own folder or in `project`. A stranger may have
    /// written it, so it is given none that could hold secrets.
    pub fn read_openapi(&mut self, path: &Path, project: &Path) -> anyhow::Result<Document> {
        let document = Document::parse(&self.read(path)?).map_err(anyhow::Error::msg)?;
        let path = path.canonicalize()?;
        let folders = [path.with_file_name(""), project.join(".").canonicalize()?];
        let place = Url::from_file_path(&path).ok().context("its path is no URL")?;
        Ok(document.with_neighbours(&place, |url| {
            let named = url
                .to_file_path()
                .ok()
                .filter(|_| url.scheme() == "file")
                .ok_or("it is no file")?;
            self.watch(&named);
            let file = named.canonicalize().map_err(|error| error.to_string())?;
            let within = folders.iter().find_map(|folder| file.strip_prefix(folder).ok()?.to_str());
            let is_fit = |name: &str| {
                regex!(r"(?i)\.(json|ya?ml)$").is_match(name)
                    && !regex!(r"(^|/)(\.|counterfoil\.)").is_match(name)
            };
            if !within.is_some_and(is_fit) {
                return Err(
                    "only JSON and YAML files in the project are read, and no hidden ones".into()
                );
            }
            self.read(&file).map_err(|error| format!("{error:#}"))
        }))
    }

    /// Fills in `${NAME}`, `${NAME:-default}` and `${file:PATH}`. `$${` is a plain `${`.
    pub fn fill(&mut self, template: &str, folder: &Path) -> Result<String, String> {
        let (mut filled, mut rest) = (String::new(), 0);
        for found in regex!(r"\$\$\{|\$\{([^}]*)(\})?").captures_iter(template) {
            filled += &template[rest..found.get_match().start()];
            rest = found.get_match().end();
            filled += &match (found.get(1), found.get(2)) {
                (None, _) => "${".into(),
                (Some(reference), Some(_)) => self.look_up(reference.as_str(), folder)?,
                (Some(_), None) => {
                    return Err("a `${` is never closed; write `$${` to mean it as text".into());
                }
            };
        }
        Ok(filled + &template[rest..])
    }

    fn look_up(&mut self, reference: &str, folder: &Path) -> Result<String, String> {
        if let Some(path) = reference.strip_prefix("file:") {
            let path = folder.join(path.trim());
            if self.does_without(&path) {
                return Ok(Self::UNSET.into());
            }
            let text = self.read(&path).map_err(|error| format!("{error:#}"))?;
            self.secret_files.insert(path);
            return Ok(text.trim_end_matches(['\r', '\n']).into());
        }
        let (name, default) =
            reference.split_once(":-").map_or((reference, None), |(n, d)| (n, Some(d)));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err("write `${NAME}` for a variable, or `${file:PATH}` for a file".into());
        }
        self.variables.insert(name.into());
        match (std::env::var(name), default) {
            (Ok(value), _) if !value.is_empty() || default.is_none() => Ok(value),
            (_, Some(default)) => Ok(default.into()),
            _ if let Some(missing) = &mut self.missing => {
                missing.insert(name.into());
                Ok(Self::UNSET.into())
            }
            _ => Err(format!("the environment variable {name} is not set")),
        }
    }

    /// The gateway knows an app's files by the app's id. This says where they are on disk.
    pub fn locate(&self, diagnostic: &Diagnostic) -> String {
        let found = self
            .apps
            .iter()
            .find_map(|(id, folder)| Some(folder.join(diagnostic.file.strip_prefix(id)?)));
        let Some(path) = found else { return diagnostic.rendered.clone() };
        let here = std::env::current_dir().unwrap_or_default();
        let path = path.strip_prefix(&here).or_else(|_| path.strip_prefix(".")).unwrap_or(&path);
        let by_id = format!("--> {}", diagnostic.file);
        diagnostic.rendered.replacen(&by_id, &format!("--> {}", path.display()), 1)
    }

    /// An error whose diagnostics name files on disk.
    pub fn explain(&self, error: impl Into<anyhow::Error>) -> anyhow::Error {
        let error = error.into();
        let diagnostics = match (error.downcast_ref(), error.downcast_ref::<Diagnostics>()) {
            (Some(Error::Uncompilable(diagnostics)), _) | (_, Some(diagnostics)) => diagnostics,
            _ => return error,
        };
        let located = diagnostics.0.iter().map(|diagnostic| self.locate(diagnostic));
        anyhow::anyhow!(Vec::from_iter(located).join("\n\n"))
    }
}

//! A YAML file that users write, and showing them a mistake at its line.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{anyhow, bail};
use filtrera::did_you_mean;
use model::secrets::looks_secret;
use regex::regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::{Error, Location, Spanned};

use super::Inputs;

// A value with its place in the file. A doc comment would describe each of them in the schema.
#[derive(Clone, derive_more::Deref, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Placed<T>(#[schemars(with = "T")] Spanned<T>);

impl<T: Hash> Hash for Placed<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.value.hash(state);
    }
}

pub struct Yaml {
    /// As the user gave it.
    path: PathBuf,
    folder: PathBuf,
    text: String,
}

impl Yaml {
    pub fn read(path: &Path, inputs: &mut Inputs) -> anyhow::Result<Self> {
        let text = inputs.read(path)?;
        // An editor that is still saving leaves an empty file, which must not undo everything.
        if text.trim().is_empty() {
            bail!("{} is empty", path.display());
        }
        let folder =
            std::path::absolute(path)?.parent().map_or(Ok(PathBuf::new()), Path::canonicalize)?;
        Ok(Self { path: path.into(), folder, text })
    }

    /// What paths in the file are relative to.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn location(&self) -> PathBuf {
        self.folder.join(self.path.file_name().unwrap_or_default())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        serde_saphyr::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// The documents between `---` lines.
    pub fn parse_each<T: DeserializeOwned>(&self) -> anyhow::Result<Vec<T>> {
        serde_saphyr::from_multiple(&self.text).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &Error) -> anyhow::Error {
        let place = regex!(r",? at line \d+,? column \d+");
        let choices = |written: &str, known: &[&str]| {
            let listed = || format!("it can be one of: {}", known.join(", "));
            Some(did_you_mean(written, known.iter().copied()).unwrap_or_else(listed))
        };
        let (message, hint) = match error.without_snippet() {
            Error::SerdeUnknownField { field, expected, .. } => {
                let hint = if field == "args" && expected.contains(&"command") {
                    Some("put the arguments in the `command` list".into())
                } else {
                    choices(field, expected)
                };
                (format!("there is no key `{field}` here"), hint)
            }
            Error::SerdeUnknownVariant { variant, expected, .. } => {
                (format!("`{variant}` is not possible here"), choices(variant, expected))
            }
            Error::SerdeMissingField { field, .. } => {
                (format!("the key `{field}` is missing"), None)
            }
            Error::DuplicateMappingKey { .. } => {
                ("this key appears twice".into(), Some("merge or rename the two".into()))
            }
            other if other.to_string().contains("null into") => {
                ("a value is missing here".into(), Some(r#"write "" for empty text"#.into()))
            }
            other => (place.replace_all(&other.to_string(), "").into_owned(), None),
        };
        let (line, column) = error.location().map_or((1, 1), position);
        let hint = hint.or_else(|| likely_fix(self.line(line), &message).map(String::from));
        anyhow!(self.render(Level::ERROR, (line, column), &message, hint))
    }

    pub fn fault<T>(&self, at: &Spanned<T>, message: impl AsRef<str>) -> anyhow::Error {
        anyhow!(self.render(Level::ERROR, position(at.referenced), message.as_ref(), None))
    }

    /// For a mistake that was found after parsing, at the last place where `word` stands.
    pub fn fault_about(&self, word: &str, message: &str) -> anyhow::Error {
        anyhow!(self.render(Level::ERROR, self.find(word), message, None))
    }

    pub fn warning_about(&self, word: &str, message: &str) -> String {
        self.render(Level::WARNING, self.find(word), message, None)
    }

    fn find(&self, word: &str) -> (usize, usize) {
        let ends =
            |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_./".contains(c));
        let places = self.text.lines().enumerate().filter_map(|(index, line)| {
            let (before, after) = line.split('#').next()?.rsplit_once(word)?;
            ends(after).then(|| (index + 1, before.chars().count() + 1))
        });
        places.last().unwrap_or((1, 1))
    }

    fn line(&self, number: usize) -> &str {
        self.text.lines().nth(number.saturating_sub(1)).unwrap_or_default()
    }

    /// Shows one line, with any secret in it masked, as the message may go to a log.
    fn render(
        &self,
        level: Level,
        (number, column): (usize, usize),
        message: &str,
        hint: Option<String>,
    ) -> String {
        let (mut line, mut message) = (self.line(number).to_owned(), message.to_owned());
        for secret in secrets_in(self.line(number)) {
            let mask = "*".repeat(secret.chars().count());
            (line, message) = (line.replace(secret, &mask), message.replace(secret, &mask));
        }
        let start =
            line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
        let length = line[start..].find([' ', ',', ']', '}']).unwrap_or(line.len() - start);
        let path = self.path.display().to_string();
        let mark = AnnotationKind::Primary.span(start..start + length);
        let snippet = Snippet::source(&line).line_start(number).path(&path).annotation(mark);
        let help = hint.map(|hint| Level::HELP.message(hint));
        let report = level.primary_title(&message).element(snippet).elements(help);
        Renderer::plain().render(&[report])
    }
}

fn position(location: Location) -> (usize, usize) {
    (location.line().max(1) as usize, location.column() as usize)
}

/// The values after a name that suggests a secret, passwords in URLs, and what looks like a key.
fn secrets_in(line: &str) -> impl Iterator<Item = &str> {
    let name = regex!(r#"([\w-]+)["']?\s*[:=,\s]\s*["']?(?:Bearer |Basic )?"#);
    let shape = regex!(r"://[^/:@\s]*:([^@\s]+)@|([\w-]{8,}[0-9][\w-]{8,})");
    let is_secret = |name: &str| looks_secret(name) || matches!(name, "bearer" | "value");
    let named = name.captures_iter(line).filter(move |found| is_secret(&found[1]));
    let ends = ['"', '\'', ',', ' ', '&', ']', '}'];
    let named = named.filter_map(move |found| line[found.get_match().end()..].split(ends).next());
    let shaped = shape.captures_iter(line).map(|found| found.extract::<1>().1[0]);
    named.chain(shaped).filter(|value| value.len() > 3 && !value.starts_with(['$', '{', '[']))
}

fn likely_fix(line: &str, message: &str) -> Option<&'static str> {
    let is_unquoted = |start: &str| {
        line.match_indices(start)
            .any(|(at, _)| line[..at].matches(['"', '\'']).count().is_multiple_of(2))
    };
    if line.trim_start_matches(' ').starts_with('\t') {
        Some("indent with spaces, not tabs")
    } else if line.contains('\u{a0}') {
        Some("this line has a no-break space, as text from a web page may; type a plain one")
    } else if message.starts_with("invalid u") {
        Some("write a whole number, with no quotes or separators")
    } else if [" @", "[@", ",@", " *:"].into_iter().any(is_unquoted) {
        Some("put quotes around a value that begins with `@` or `*`")
    } else if is_unquoted("${") && line.contains(['[', ','])
        || is_unquoted("{ ") && is_unquoted("${")
    {
        Some(r#"inside `[ ]` or `{ }`, put quotes around it: "${NAME}""#)
    } else if message.contains("sequence") {
        Some("write a list, as in `[first, second]`")
    } else {
        None
    }
}

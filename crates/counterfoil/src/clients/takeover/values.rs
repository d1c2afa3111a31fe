//! A client's texts as the file spells them: its variables become ours, and secrets go to files.

use std::path::PathBuf;

use anyhow::bail;
use client::Folder;
use mcp::quote;
use model::secrets::{holds_secret, looks_secret};
use regex::{Captures, regex};

pub struct Values {
    pub folder: Folder,
    /// The data folder, as the new file refers to it.
    pub folder_in_file: PathBuf,
    /// The folder that the client starts its servers in.
    pub project: PathBuf,
    /// Whether `$NAME` is a variable too, as it is to Gemini.
    pub has_bare_variables: bool,
    /// Of the connection that is being written.
    pub key: String,
    pub secrets: usize,
}

pub fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
}

/// Such as `UTC`, `INFO` or `America/New_York`.
fn is_word(text: &str) -> bool {
    regex!(r"^([A-Z]{1,12}|([A-Z]?[a-z]{1,12}[/_-]?){1,3})$").is_match(text)
}

/// Some hosted servers have their key as a part of the path.
pub fn has_a_random_part(url: &str) -> bool {
    let mut parts = regex!(r"[A-Za-z0-9]{16,}").find_iter(url).map(|part| part.as_str());
    parts.any(|part| part.contains(char::is_numeric) && part.contains(char::is_alphabetic))
}

impl Values {
    pub fn words(&mut self, words: &[String]) -> anyhow::Result<Vec<String>> {
        let mut written = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let before =
                index.checked_sub(1).map(|index| &*words[index]).filter(|one| one.starts_with('-'));
            let joined = word.split_once('=').filter(|(option, _)| option.starts_with('-'));
            let is_secret = match joined.or(before.map(|option| (option, &**word))) {
                _ if index == 0 => false,
                Some((option, value)) if looks_secret(option) => !value.starts_with("--"),
                // These give some programs a password, and others a port or a package.
                Some(("-p", value)) => regex!(r"^\w*[A-Za-z]\w*\d\w*$").is_match(value),
                _ if regex!(r"^-p\w*[A-Za-z]\w*\d").is_match(word) => true,
                Some((option, value)) if option.starts_with("--") => {
                    !is_word(value) && !self.is_plain(value)
                }
                _ => !self.is_plain(word),
            };
            written.push(self.value(&format!("argument-{index}"), word, is_secret)?);
        }
        Ok(written)
    }

    /// Whether an argument or a URL is made of what options, packages and paths are made of.
    pub fn is_plain(&self, text: &str) -> bool {
        let plain = regex!(r"^(\$\{[^}]*\}|[a-z0-9@/._~:=, -])*$|^[A-Z_]+$|^--?[A-Za-z-]{1,24}$");
        self.is_path(text) || plain.is_match(text) && !holds_secret(text)
    }

    /// A key in Base64 can begin with a slash too, but not with a folder that systems have.
    fn is_path(&self, text: &str) -> bool {
        let start =
            regex!(r"^(~|\.\.?|/(Users|Volumes|home|mnt|opt|srv|tmp|usr|var)|\$?\{.*\}|\$\w+)/");
        self.project.join(text).exists() || start.is_match(text) && !holds_secret(text)
    }

    /// Variables and headers are taken to be secret unless they plainly are not.
    pub fn table(
        &mut self,
        title: &str,
        entries: impl Iterator<Item = (String, String)>,
    ) -> anyhow::Result<Vec<String>> {
        let mut lines = Vec::new();
        for (index, (name, text)) in entries.enumerate() {
            let is_short = regex!(r"^([A-Za-z]{0,7}|\d{1,5}|localhost|utf-8)$").is_match(&text);
            let is_secret = looks_secret(&name) || regex!("(?i)(pass|pw)$").is_match(&name);
            let is_plain = !is_secret && (is_short || self.is_path(&text));
            lines.extend((index == 0).then(|| format!("{title}:")));
            let value = self.value(&name, &text, !is_plain && !text.is_empty())?;
            lines.push(format!("  {}: {value}", quote(&name)));
        }
        Ok(lines)
    }

    /// `text` as a YAML string. A file that takes it is called after `name`.
    pub fn value(&mut self, name: &str, text: &str, is_secret: bool) -> anyhow::Result<String> {
        // As opencode and Gemini spell them.
        let mut text =
            regex!(r"\$?\{((?:env|file):[^}]*)\}").replace_all(text, "$${$1}").into_owned();
        if self.has_bare_variables {
            text = regex!(r"\$([A-Za-z_]\w*)").replace_all(&text, "$${env:$1}").into();
        }
        let variable = regex!(r"\$\{(?:(\w+):)?([\w/~.][\w/. -]*?)(?::-([^}]*))?\}");
        let (mut written, mut rest) = (String::new(), 0);
        for found in variable.captures_iter(&text) {
            written += &self.literal(name, &text[rest..found.get_match().start()], is_secret)?;
            written += &self.variable(&found, is_secret)?;
            rest = found.get_match().end();
        }
        Ok(quote(&(written + &self.literal(name, &text[rest..], is_secret)?)))
    }

    fn variable(&mut self, found: &Captures, is_secret: bool) -> anyhow::Result<String> {
        let name = match (found.get(1).map(|source| source.as_str()), &found[2]) {
            (None, "workspaceFolder" | "workspaceRoot" | "cwd" | "CLAUDE_PROJECT_DIR" | "PWD")
            | (Some("workspaceFolder"), _) => return Ok(self.project.to_string_lossy().into()),
            (None, "workspaceFolderBasename") => {
                return Ok(self.project.file_name().unwrap_or_default().to_string_lossy().into());
            }
            (None, "/" | "pathSeparator") => return Ok("/".into()),
            (Some("file"), path) => {
                let path = sandbox::expand(path, &self.project, std::env::home_dir().as_deref());
                return Ok(format!("${{file:{}}}", path.display()));
            }
            (None, "userHome") => "HOME".into(),
            (Some("input"), id) => {
                id.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase()
            }
            // An editor makes one that is not set empty.
            (Some("env"), name) if found.get(3).is_none() => return Ok(format!("${{{name}:-}}")),
            (None | Some("env"), name) => name.to_owned(),
            _ => bail!("only its editor knows `{}`", &found[0]),
        };
        Ok(match found.get(3).map(|default| default.as_str()) {
            // A default that is a secret cannot stay in the file, so the variable gives way to it.
            Some(default)
                if is_secret && default.len() >= 8 && std::env::var_os(&name).is_none() =>
            {
                self.literal(&name, default, true)?
            }
            Some(default) if !is_secret || default.len() < 8 => format!("${{{name}:-{default}}}"),
            _ => reference(&name),
        })
    }

    fn literal(&mut self, name: &str, text: &str, is_secret: bool) -> anyhow::Result<String> {
        if !is_secret || ["", "Bearer ", "Basic "].contains(&text) {
            return Ok(text.replace("${", "$${"));
        }
        let name = name.replace(|c| !mcp::tool::is_name_char(c), "-");
        let stem = format!("{}/{}.{name}", Folder::SECRETS, self.key);
        let mut files = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}.{n}")));
        let file = files.find(|file| !self.folder.0.join(file).exists()).unwrap_or_default();
        self.folder.write(&file, text)?;
        self.secrets += 1;
        Ok(format!("${{file:{}}}", self.folder_in_file.join(file).display()))
    }
}

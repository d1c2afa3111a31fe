//! Turning the servers in a client's settings into connections, with their secrets kept apart.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::ensure;
use client::{Folder, Place, note};
use documents::ConnectionSpec;
use indexmap::IndexMap;
use mcp::quote;
use model::secrets::{holds_secret, looks_secret};
use receipts::Digest;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::install::is_bridge;
use super::settings::ClientSettings;

const RECORD: &str = "taken-over.json";

/// An entry that was taken over. It is offered for removal only while it is unchanged.
#[derive(Serialize, Deserialize)]
pub struct Taken {
    pub file: PathBuf,
    /// The connection that it became.
    pub key: String,
    /// The keys that lead to it.
    pub keys: Vec<String>,
    digest: Digest,
}

impl Taken {
    pub fn name(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }

    pub fn is_in(&self, settings: &Value) -> bool {
        Digest::of(self.keys.iter().fold(settings, |value, key| &value[key]).to_string())
            == self.digest
    }
}

pub fn recorded(folder: &Folder) -> Vec<Taken> {
    folder.load(RECORD).unwrap_or_default()
}

/// One server, in the spelling of any of the clients.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Server {
    #[serde(rename = "type", alias = "transport")]
    transport: String,
    command: Option<String>,
    args: Vec<Value>,
    env: IndexMap<String, Value>,
    env_vars: Vec<String>,
    #[serde(rename = "envFile")]
    env_file: Option<String>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    #[serde(alias = "http_headers")]
    headers: IndexMap<String, Value>,
    env_http_headers: IndexMap<String, String>,
    bearer_token_env_var: Option<String>,
    enabled_tools: Option<Vec<String>>,
    #[serde(alias = "disabledTools")]
    disabled_tools: Vec<String>,
    disabled: bool,
    enabled: Option<bool>,
}

pub struct Takeover {
    /// The lines under `connections:`.
    pub yaml: String,
    pub keys: Vec<String>,
    pub secrets: usize,
    folder: Folder,
    /// The data folder, as the new file refers to it.
    folder_in_file: PathBuf,
    /// The folder that the client starts its servers in.
    project: PathBuf,
    is_elsewhere: bool,
}

pub fn read(source: &Path, place: &Place) -> anyhow::Result<Takeover> {
    ensure!(source.exists(), "there is no {}", source.display());
    let file = source.canonicalize()?;
    let value = ClientSettings::open(source)?.value();
    let folder = place.folder();
    let config = std::path::absolute(&place.config)?;
    let (base, data) = (config.parent().unwrap_or(&config), std::path::absolute(&folder.0)?);
    let project = [(".mcp.json", 1), (".vscode/mcp.json", 2), (".cursor/mcp.json", 2)];
    let project = project
        .iter()
        .find(|(ending, _)| file.ends_with(ending))
        .and_then(|(_, up)| file.ancestors().nth(*up));
    let project = project
        .map(Path::to_path_buf)
        .filter(|project| Some(project) != std::env::home_dir().as_ref());
    let mut takeover = Takeover {
        yaml: String::new(),
        keys: Vec::new(),
        secrets: 0,
        folder_in_file: data.strip_prefix(base).unwrap_or(&data).into(),
        is_elsewhere: project
            .as_deref()
            .is_some_and(|project| base.canonicalize().is_ok_and(|base| base != project)),
        project: project.map_or_else(std::env::current_dir, Ok)?,
        folder,
    };

    let project = takeover.project.to_string_lossy().into_owned();
    let sections: [&[&str]; 5] = [
        &["mcpServers"],
        &["servers"],
        &["mcp", "servers"],
        &["mcp_servers"],
        &["projects", &project, "mcpServers"],
    ];
    let mut taken = Vec::new();
    for section in sections {
        for (name, entry) in
            section.iter().fold(&value, |value, key| &value[key]).as_object().into_iter().flatten()
        {
            let server = Server::deserialize(entry)
                .map_err(|_| "its entry has a value of an unexpected type");
            match server.and_then(|server| server.usable(entry)) {
                Err(reason) => note!("Left out `{name}`: {reason}."),
                Ok(server) => {
                    let key = takeover.add(name, server)?;
                    let keys =
                        section.iter().map(|key| key.to_string()).chain([name.clone()]).collect();
                    taken.push(Taken {
                        file: file.clone(),
                        key,
                        keys,
                        digest: Digest::of(entry.to_string()),
                    });
                }
            }
        }
    }
    ensure!(
        !taken.is_empty(),
        "{} has no server to take over under `mcpServers`, `servers` or `mcp_servers`",
        source.display()
    );
    takeover.folder.save(RECORD, &taken)?;
    Ok(takeover)
}

impl Server {
    fn usable(self, entry: &Value) -> Result<Self, &'static str> {
        match (&self.command, &self.url) {
            _ if is_bridge(entry) => Err("it is this gateway"),
            _ if self.disabled || self.enabled == Some(false) => Err("it is disabled"),
            _ if self.transport == "sse"
                || self.url.as_ref().is_some_and(|url| url.ends_with("/sse")) =>
            {
                Err("it uses the old SSE transport; give its streamable HTTP URL instead")
            }
            (None, None) => Err("it has neither a command nor a URL"),
            _ => Ok(self),
        }
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Takeover {
    fn add(&mut self, name: &str, server: Server) -> anyhow::Result<String> {
        let cleaned = format!("{:.48}", name.replace(|c| !mcp::tool::is_name_char(c), "-"));
        let is_free = |key: &String| {
            !key.is_empty()
                && !self.keys.contains(key)
                && ConnectionSpec::default().check_prefix(key).is_ok()
        };
        let mut keys =
            std::iter::once(cleaned.clone()).chain((1..).map(|n| format!("s{n}-{cleaned}")));
        let key = keys.find(is_free).unwrap_or_default();

        let mut lines = Vec::new();
        if let Some(program) = &server.command {
            let mut words = vec![self.value(&key, "command", program, false)?];
            let mut follows_secret_option = false;
            for (index, word) in server.args.iter().map(plain).enumerate() {
                let is_secret = follows_secret_option || !self.is_plain(&word);
                follows_secret_option = word.starts_with('-') && looks_secret(&word);
                words.push(self.value(
                    &key,
                    &format!("argument-{}", index + 1),
                    &word,
                    is_secret,
                )?);
            }
            lines.push(format!("command: [{}]", words.join(", ")));
            let project = self.is_elsewhere.then(|| self.project.to_string_lossy().into_owned());
            if let Some(directory) = &server.cwd.or(project) {
                lines.push(format!(
                    "directory: {}",
                    self.value(&key, "directory", directory, false)?
                ));
            }
            let passed = server.env_vars.iter().map(|name| (name.clone(), format!("${{{name}}}")));
            self.table(
                &key,
                "env",
                server
                    .env
                    .iter()
                    .filter(|(_, v)| !v.is_null())
                    .map(|(n, v)| (n.clone(), plain(v)))
                    .chain(passed),
                &mut lines,
            )?;
        } else if let Some(url) = &server.url {
            lines.push(format!("url: {}", self.value(&key, "url", url, !self.is_plain(url))?));
            let passed = server
                .env_http_headers
                .iter()
                .map(|(name, variable)| (name.clone(), format!("${{{variable}}}")));
            let bearer = server
                .bearer_token_env_var
                .iter()
                .map(|name| ("Authorization".into(), format!("Bearer ${{{name}}}")));
            let headers = server.headers.iter().map(|(name, value)| (name.clone(), plain(value)));
            self.table(&key, "headers", headers.chain(passed).chain(bearer), &mut lines)?;
        }
        if let Some(file) = &server.env_file {
            note!("`{name}` reads variables from {file}; copy those that it needs to its `env`.");
        }

        self.yaml += &format!("  {}:\n    mcp:\n", quote(&key));
        self.yaml.extend(lines.iter().map(|line| format!("      {line}\n")));
        self.yaml += &match (server.enabled_tools, &server.disabled_tools) {
            (Some(enabled), disabled) => {
                let disabled = HashSet::<_>::from_iter(disabled);
                format!(
                    "    allow: {}\n",
                    Value::from_iter(
                        enabled.iter().filter(|tool| !disabled.contains(tool)).cloned()
                    )
                )
            }
            (None, disabled) if disabled.is_empty() => "    allow: all\n".into(),
            (None, disabled) => format!(
                "    # Approve its tools with `tools review`. These were off: {}\n",
                Value::from(disabled.clone())
            ),
        };
        self.keys.push(key.clone());
        Ok(key)
    }

    /// Whether an argument or a URL is made of what options, packages and paths are made of.
    fn is_plain(&self, text: &str) -> bool {
        static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"^(\$\{[^}]*\}|[a-z0-9@/._~:=, -])*$|^[A-Z_]+$";
            Regex::new(pattern).expect("the pattern is valid")
        });
        self.project.join(text).exists() || PLAIN.is_match(text) && !holds_secret(text)
    }

    /// Variables and headers are taken to be secret unless they plainly are not.
    fn table(
        &mut self,
        key: &str,
        title: &str,
        entries: impl Iterator<Item = (String, String)>,
        lines: &mut Vec<String>,
    ) -> anyhow::Result<()> {
        for (index, (name, text)) in entries.enumerate() {
            let is_word = text.len() < 8 && text.chars().all(char::is_alphabetic);
            let is_plain = !looks_secret(&name) && (is_word || self.project.join(&text).exists());
            lines.extend((index == 0).then(|| format!("{title}:")));
            lines.push(format!(
                "  {}: {}",
                quote(&name),
                self.value(key, &name, &text, !is_plain && !text.is_empty())?
            ));
        }
        Ok(())
    }

    /// `text` as a YAML string. The client's variables become ours, and secrets go to files.
    fn value(
        &mut self,
        key: &str,
        name: &str,
        text: &str,
        is_secret: bool,
    ) -> anyhow::Result<String> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$\{(?:(env|input):)?([\w/-]+?)(?::-([^}]*))?\}")
                .expect("the pattern is valid")
        });
        let (mut written, mut rest) = (String::new(), 0);
        for found in VARIABLE.captures_iter(text) {
            written +=
                &self.literal(key, name, &text[rest..found.get_match().start()], is_secret)?;
            written += &self.variable(key, &found, is_secret)?;
            rest = found.get_match().end();
        }
        Ok(quote(&(written + &self.literal(key, name, &text[rest..], is_secret)?)))
    }

    fn variable(&mut self, key: &str, found: &Captures, is_secret: bool) -> anyhow::Result<String> {
        let name = match (found.get(1).map(|source| source.as_str()), &found[2]) {
            (None, "workspaceFolder") => return Ok(self.project.to_string_lossy().into()),
            (None, "workspaceFolderBasename") => {
                return Ok(self.project.file_name().unwrap_or_default().to_string_lossy().into());
            }
            (None, "/" | "pathSeparator") => return Ok("/".into()),
            (None, "userHome") => "HOME".into(),
            (Some("input"), id) => id.replace('-', "_").to_uppercase(),
            (_, name) => name.to_owned(),
        };
        Ok(match found.get(3).map(|default| default.as_str()) {
            // A default that is a secret cannot stay in the file, so the variable gives way to it.
            Some(default)
                if is_secret && default.len() >= 8 && std::env::var_os(&name).is_none() =>
            {
                self.literal(key, &name, default, true)?
            }
            Some(default) if !is_secret || default.len() < 8 => format!("${{{name}:-{default}}}"),
            _ => format!("${{{name}}}"),
        })
    }

    fn literal(
        &mut self,
        key: &str,
        name: &str,
        text: &str,
        is_secret: bool,
    ) -> anyhow::Result<String> {
        if !is_secret || ["", "Bearer ", "Basic "].contains(&text) {
            return Ok(text.replace("${", "$${"));
        }
        let name = name.replace(|c| !mcp::tool::is_name_char(c), "-");
        let stem = format!("{}/{key}.{name}", Folder::SECRETS);
        let mut files = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}.{n}")));
        let file = files.find(|file| !self.folder.0.join(file).exists()).unwrap_or_default();
        self.folder.write(&file, text)?;
        self.secrets += 1;
        Ok(format!("${{file:{}}}", self.folder_in_file.join(file).display()))
    }
}

//! Turning the servers in a client's settings into connections, with their secrets kept apart.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use client::{Folder, Place, note};
use documents::ConnectionSpec;
use indexmap::IndexMap;
use mcp::quote;
use model::secrets::{holds_secret, looks_secret};
use receipts::Digest;
use regex::{Captures, regex};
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
        Digest::of(under(settings, &self.keys).to_string()) == self.digest
    }
}

/// What `keys` lead to, which is null if there is nothing.
fn under<'a>(settings: &'a Value, keys: &[impl AsRef<str>]) -> &'a Value {
    keys.iter().fold(settings, |value, key| &value[key.as_ref()])
}

pub fn recorded(folder: &Folder) -> Vec<Taken> {
    folder.load(RECORD).unwrap_or_default()
}

/// One server, in the spelling of any of the clients.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Server {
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

/// The project that a settings file belongs to, unless it is the user's own.
fn project_of(file: &Path) -> Option<&Path> {
    let endings = [".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json"].map(Path::new);
    let ending = endings.into_iter().find(|ending| file.ends_with(ending))?;
    let project = file.ancestors().nth(ending.components().count());
    project.filter(|project| std::env::home_dir().as_deref() != Some(project))
}

pub fn read(source: &Path, place: &Place) -> anyhow::Result<Takeover> {
    ensure!(source.exists(), "there is no {}", source.display());
    let file = source.canonicalize()?;
    let value = ClientSettings::open(source)?.value();
    let folder = place.folder();
    let config = std::path::absolute(&place.config)?;
    let (base, data) = (config.parent().unwrap_or(&config), std::path::absolute(&folder.0)?);
    let project = project_of(&file);
    let mut takeover = Takeover {
        yaml: String::new(),
        keys: Vec::new(),
        secrets: 0,
        folder_in_file: data.strip_prefix(base).unwrap_or(&data).into(),
        is_elsewhere: project
            .is_some_and(|project| base.canonicalize().is_ok_and(|base| base != project)),
        project: project.map_or_else(std::env::current_dir, |project| Ok(project.into()))?,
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
        for (name, entry) in under(&value, section).as_object().into_iter().flatten() {
            match Server::of(entry) {
                Err(reason) => note!("Left out `{name}`: {reason}."),
                Ok(server) => {
                    let key = takeover.add(name, server)?;
                    let keys =
                        section.iter().map(|key| key.to_string()).chain([name.clone()]).collect();
                    let digest = Digest::of(entry.to_string());
                    taken.push(Taken { file: file.clone(), key, keys, digest });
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
    /// Or why it cannot be taken over.
    fn of(entry: &Value) -> Result<Self, &'static str> {
        let server =
            Self::deserialize(entry).map_err(|_| "its entry has a value of an unexpected type")?;

        match (&server.command, &server.url) {
            _ if is_bridge(entry) => Err("it is this gateway"),
            _ if server.disabled || server.enabled == Some(false) => Err("it is disabled"),

            (None, None) => Err("it has neither a command nor a URL"),
            _ => Ok(server),
        }
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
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
        self.keys.push(key.clone());

        let mut lines = Vec::new();
        if let Some(program) = &server.command {
            let mut words = vec![self.value("command", program, false)?];
            let mut follows_secret_option = false;
            for (index, word) in server.args.iter().map(plain).enumerate() {
                let is_secret = follows_secret_option || !self.is_plain(&word);
                follows_secret_option = word.starts_with('-') && looks_secret(&word);
                let name = format!("argument-{}", index + 1);
                words.push(self.value(&name, &word, is_secret)?);
            }
            lines.push(format!("command: [{}]", words.join(", ")));
            let project = self.is_elsewhere.then(|| self.project.to_string_lossy().into_owned());
            if let Some(directory) = &server.cwd.or(project) {
                let directory = self.value("directory", directory, false)?;
                lines.push(format!("directory: {directory}"));
            }
            let given = server.env.into_iter().filter(|(_, value)| !value.is_null());
            let given = given.map(|(name, value)| (name, plain(&value)));
            let passed = server.env_vars.iter().map(|name| (name.clone(), reference(name)));
            lines.extend(self.table("env", given.chain(passed))?);
        } else if let Some(url) = &server.url {
            lines.push(format!("url: {}", self.value("url", url, !self.is_plain(url))?));
            let given = server.headers.into_iter().map(|(name, value)| (name, plain(&value)));
            let passed = server
                .env_http_headers
                .into_iter()
                .map(|(name, variable)| (name, reference(&variable)));
            let bearer = server
                .bearer_token_env_var
                .map(|name| ("Authorization".into(), format!("Bearer {}", reference(&name))));
            lines.extend(self.table("headers", given.chain(passed).chain(bearer))?);
        }
        if let Some(file) = &server.env_file {
            note!("`{name}` reads variables from {file}; copy those that it needs to its `env`.");
        }

        self.yaml += &format!("  {}:\n    mcp:\n", quote(&key));
        self.yaml.extend(lines.iter().map(|line| format!("      {line}\n")));
        self.yaml += &match (server.enabled_tools, &server.disabled_tools) {
            (Some(mut enabled), disabled) => {
                enabled.retain(|tool| !disabled.contains(tool));
                format!("    allow: {}\n", Value::from(enabled))
            }
            (None, disabled) if disabled.is_empty() => "    allow: all\n".into(),
            (None, disabled) => format!(
                "    # Approve its tools with `tools review`. These were off: {}\n",
                Value::from(disabled.clone())
            ),
        };
        Ok(key)
    }

    /// Whether an argument or a URL is made of what options, packages and paths are made of.
    fn is_plain(&self, text: &str) -> bool {
        let plain = regex!(r"^(\$\{[^}]*\}|[a-z0-9@/._~:=, -])*$|^[A-Z_]+$");
        self.is_path(text) || plain.is_match(text) && !holds_secret(text)
    }

    /// A key in Base64 can begin with a slash too, but not with a folder that systems have.
    fn is_path(&self, text: &str) -> bool {
        let start = regex!(r"^(~|\.\.?|/(Users|Volumes|home|mnt|opt|srv|tmp|usr|var))/");
        self.project.join(text).exists() || start.is_match(text) && !holds_secret(text)
    }

    /// Variables and headers are taken to be secret unless they plainly are not.
    fn table(
        &mut self,
        title: &str,
        entries: impl Iterator<Item = (String, String)>,
    ) -> anyhow::Result<Vec<String>> {
        let mut lines = Vec::new();
        for (index, (name, text)) in entries.enumerate() {
            let is_word = text.len() < 8 && text.chars().all(char::is_alphabetic);
            let is_plain = !looks_secret(&name) && (is_word || self.is_path(&text));
            lines.extend((index == 0).then(|| format!("{title}:")));
            let value = self.value(&name, &text, !is_plain && !text.is_empty())?;
            lines.push(format!("  {}: {value}", quote(&name)));
        }
        Ok(lines)
    }

    /// `text` as a YAML string. The client's variables become ours, and secrets go to files.
    fn value(&mut self, name: &str, text: &str, is_secret: bool) -> anyhow::Result<String> {
        let variable = regex!(r"\$\{(?:(env|input):)?([\w/-]+?)(?::-([^}]*))?\}");
        let (mut written, mut rest) = (String::new(), 0);
        for found in variable.captures_iter(text) {
            written += &self.literal(name, &text[rest..found.get_match().start()], is_secret)?;
            written += &self.variable(&found, is_secret)?;
            rest = found.get_match().end();
        }
        Ok(quote(&(written + &self.literal(name, &text[rest..], is_secret)?)))
    }

    fn variable(&mut self, found: &Captures, is_secret: bool) -> anyhow::Result<String> {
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
        let key = self.keys.last().expect("a connection is being added");
        let stem = format!("{}/{key}.{name}", Folder::SECRETS);
        let mut files = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}.{n}")));
        let file = files.find(|file| !self.folder.0.join(file).exists()).unwrap_or_default();
        self.folder.write(&file, text)?;
        self.secrets += 1;
        Ok(format!("${{file:{}}}", self.folder_in_file.join(file).display()))
    }
}

//! Turning the servers in a client's settings into connections, with their secrets kept apart.

mod entry;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, ensure};
use client::{Folder, Place, note};
use documents::ConnectionSpec;
use futures_util::future::join_all;
use mcp::quote;
use model::Limits;
use receipts::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::entry::{Entry, SignIn, plain};
use self::values::{Values, has_a_random_part, reference};
use super::settings::ClientSettings;

const PROBING: Duration = Duration::from_secs(5);
const PROJECT_FILES: [&str; 10] = [
    ".mcp.json",
    ".vscode/mcp.json",
    ".vscode/settings.json",
    ".cursor/mcp.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".roo/mcp.json",
    ".kiro/settings/mcp.json",
    ".zed/settings.json",
    "opencode.json",
];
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

pub struct Takeover {
    /// Each one's key, and its lines under `connections:`.
    pub connections: Vec<(String, String)>,
    /// Those that a client was more patient about.
    pub limits: Limits,
    /// The keys of those at which somebody must sign in.
    pub awaiting: Vec<String>,
    values: Values,
    is_elsewhere: bool,
    counts_milliseconds: bool,
}

/// The project that a settings file belongs to, unless it is the user's own.
fn project_of(file: &Path) -> Option<&Path> {
    let ending = PROJECT_FILES.map(Path::new).into_iter().find(|ending| file.ends_with(ending))?;
    let project = file.ancestors().nth(ending.components().count());
    project.filter(|project| std::env::home_dir().as_deref() != Some(project))
}

/// Claude Code keeps which servers are switched off apart from their entries.
fn switched_off(settings: &Value, project: &Path) -> Vec<Value> {
    let of_project =
        [".claude/settings.json", ".claude/settings.local.json"].map(|one| project.join(one));
    let files = of_project.into_iter().chain(super::kind::Client::ClaudeCode.file());
    let others = files.flat_map(|file| ClientSettings::open(&file)).map(|file| file.value());
    let lists = others.chain([settings.clone()]).flat_map(|file| {
        let here = &file["projects"][&*project.to_string_lossy()];
        let keys = ["disabledMcpServers", "disabledMcpjsonServers"];
        [&file, here].map(|section| keys.map(|key| section[key].as_array().cloned()))
    });
    lists.flatten().flatten().flatten().collect()
}

/// A client signs in wherever a server asks for that, so its entry does not tell.
async fn asks_to_sign_in(entry: &Result<Entry, String>) -> Option<bool> {
    let url = entry.as_ref().ok()?.url.as_ref()?.parse().ok()?;
    tokio::time::timeout(PROBING, connectors::oauth::wants_a_token(&url)).await.ok()?.ok()
}

pub async fn read(source: &Path, place: &Place) -> anyhow::Result<Takeover> {
    ensure!(source.exists(), "there is no {}", source.display());
    let file = source.canonicalize()?;
    let value = ClientSettings::open(source)?.value();
    let folder = place.folder();
    let config = std::path::absolute(&place.config)?;
    let (base, data) = (config.parent().unwrap_or(&config), std::path::absolute(&folder.0)?);
    let project =
        project_of(&file).map_or_else(std::env::current_dir, |project| Ok(project.into()))?;
    let is_elsewhere =
        project_of(&file).is_some() && base.canonicalize().is_ok_and(|base| base != project);
    let is_claudes = super::kind::Client::ClaudeCode.reads(&file);
    let off = if is_claudes { switched_off(&value, &project) } else { Vec::new() };

    let here = project.to_string_lossy().into_owned();
    let is_entry = |one: &Value| one["command"].is_string() || one["url"].is_string();
    // A plugin's file has its servers at the top.
    let is_bare = value.as_object().is_some_and(|all| all.values().all(is_entry));
    let sections: [&[&str]; 8] = [
        if is_bare { &[] } else { &[""] },
        &["mcpServers"],
        &["servers"],
        &["mcp", "servers"],
        if value["mcp"].get("servers").is_none() { &["mcp"] } else { &[""] },
        &["mcp_servers"],
        &["context_servers"],
        &["projects", &here, "mcpServers"],
    ];
    let mut found = Vec::new();
    for section in sections {
        let entries = under(&value, section).as_object().into_iter().flatten();
        for (name, written) in entries.filter(|(_, written)| written.is_object()) {
            let is_off = off.iter().any(|one| one == name);
            let entry = if is_off { Err("it is disabled".into()) } else { Entry::of(written) };
            let entry = entry.and_then(|entry| entry.narrowed(name, &value));
            let keys = section.iter().map(|key| key.to_string()).chain([name.clone()]).collect();
            let digest = Digest::of(written.to_string());
            found.push((Taken { file: file.clone(), key: String::new(), keys, digest }, entry));
        }
    }
    let answers = join_all(found.iter().map(|(_, entry)| asks_to_sign_in(entry))).await;

    let values = Values {
        folder_in_file: data.strip_prefix(base).unwrap_or(&data).into(),
        has_bare_variables: file.ends_with(".gemini/settings.json"),
        folder,
        project,
        key: String::new(),
        secrets: 0,
    };
    let (connections, awaiting, limits) = Default::default();
    let counts_milliseconds = values.has_bare_variables || value["mcp"].is_object();
    let mut takeover =
        Takeover { connections, awaiting, limits, values, is_elsewhere, counts_milliseconds };
    let mut taken = Vec::new();
    for ((record, entry), asks) in found.into_iter().zip(answers) {
        let name = record.name();
        match entry.map_err(anyhow::Error::msg).and_then(|entry| takeover.add(name, entry, asks)) {
            Ok(key) => taken.push(Taken { key, ..record }),
            Err(reason) => note!("Left out `{name}`: {reason:#}."),
        }
    }
    ensure!(
        !taken.is_empty(),
        "{} has no server to take over under `mcpServers`, `servers` or `mcp_servers`",
        source.display()
    );
    takeover.values.folder.save(RECORD, &taken)?;
    Ok(takeover)
}

impl Takeover {
    pub fn secrets(&self) -> usize {
        self.values.secrets
    }

    fn free_key(&self, name: &str) -> String {
        let cleaned = name.replace(|c| !mcp::tool::is_name_char(c), "-");
        let cleaned = format!("{:.48}", cleaned.trim_matches('-'));
        let is_free = |key: &String| {
            !key.is_empty()
                && self.connections.iter().all(|(taken, _)| taken != key)
                && ConnectionSpec::default().check_prefix(key).is_ok()
        };
        let mut keys =
            std::iter::once(cleaned.clone()).chain((1..).map(|n| format!("s{n}-{cleaned}")));
        keys.find(is_free).unwrap_or_default()
    }

    /// `asks` is whether its server wants a token, if that is known.
    fn add(&mut self, name: &str, entry: Entry, asks: Option<bool>) -> anyhow::Result<String> {
        let key = self.free_key(name);
        self.values.key = key.clone();
        let (server, auth) = match (&entry.words()[..], &entry.url) {
            ([], Some(url)) => self.hosted(url, &entry, asks)?,
            (words, _) => (self.command(words, &entry)?, None),
        };
        let allow = match (&entry.enabled_tools, &entry.disabled_tools) {
            (Some(enabled), disabled) => {
                let enabled = enabled.iter().filter(|tool| !disabled.contains(tool));
                format!("allow: {}", Value::from_iter(enabled.cloned()))
            }
            (None, disabled) if disabled.is_empty() => "allow: all".into(),
            (None, disabled) => format!(
                "# Approve its tools with `tools review`. These were off: {}",
                Value::from(disabled.clone())
            ),
        };
        let program = entry.words().into_iter().next().unwrap_or_default();
        if Path::new(&program).ends_with("docker") {
            note!(
                "`{name}` runs Docker, whose socket gives all of this machine. To allow that, add \
                 `sandbox: {{ sockets: [/var/run/docker.sock] }}` to `{key}`."
            );
        }
        let mut yaml = format!("  {}:\n    mcp:\n", quote(&key));
        yaml.extend(server.iter().map(|line| format!("      {line}\n")));
        yaml.extend(auth.iter().chain([&allow]).map(|line| format!("    {line}\n")));
        self.connections.push((key.clone(), yaml));

        let wanted = [entry.call_seconds(self.counts_milliseconds), entry.startup_timeout_sec];
        for (limit, seconds) in
            [&mut self.limits.call, &mut self.limits.start].into_iter().zip(wanted)
        {
            let wanted = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            *limit = wanted.unwrap_or_default().max(*limit);
        }
        for key in entry.unfollowed() {
            note!("`{name}` has `{key}`, which is not taken over.");
        }
        Ok(key)
    }

    fn command(&mut self, words: &[String], entry: &Entry) -> anyhow::Result<Vec<String>> {
        let at_home = |word: &String| match word.strip_prefix("~/") {
            Some(rest) => format!("{}/{rest}", reference("HOME")),
            None => word.clone(),
        };
        let words = Vec::from_iter(words.iter().take(1).map(at_home).chain(words[1..].to_vec()));
        let mut lines = vec![format!("command: [{}]", self.values.words(&words)?.join(", "))];
        let project = self.is_elsewhere.then(|| self.values.project.to_string_lossy().into_owned());
        let directory = match (entry.cwd.as_ref().map(at_home), project) {
            (Some(own), Some(project)) if !own.starts_with(['/', '$']) => {
                Some(format!("{project}/{own}"))
            }
            (own, project) => own.or(project),
        };
        if let Some(directory) = directory {
            lines
                .push(format!("directory: {}", self.values.value("directory", &directory, false)?));
        }
        let mut env = indexmap::IndexMap::new();
        if let Some(file) = &entry.env_file {
            let file = self.values.project.join(file.replace("${workspaceFolder}", "."));
            // The library's own message quotes the line, which may hold a secret.
            let read = dotenvy::from_path_iter(&file).and_then(Iterator::collect).ok();
            env =
                read.with_context(|| format!("its `envFile`, {}, cannot be read", file.display()))?;
        }
        env.extend(entry.env_vars.iter().map(|name| (name.clone(), format!("${{{name}:-}}"))));
        env.extend(entry.env.iter().map(|(name, value)| (name.clone(), plain(value))));
        lines.extend(self.values.table("env", env.into_iter())?);
        Ok(lines)
    }

    /// The lines under `mcp`, and the one for `auth`.
    fn hosted(
        &mut self,
        url: &str,
        entry: &Entry,
        asks: Option<bool>,
    ) -> anyhow::Result<(Vec<String>, Option<String>)> {
        let is_secret = !self.values.is_plain(url) || has_a_random_part(url);
        let mut lines = vec![format!("url: {}", self.values.value("url", url, is_secret)?)];
        let given = entry.headers.iter().map(|(name, value)| (name.clone(), plain(value)));
        // Codex sends no header for a variable that is not set.
        let passed =
            entry.env_http_headers.iter().filter(|(_, from)| std::env::var_os(from).is_some());
        let passed = passed.map(|(name, variable)| (name.clone(), reference(variable)));
        let bearer = entry.bearer_token_env_var.iter();
        let bearer =
            bearer.map(|name| ("Authorization".into(), format!("Bearer {}", reference(name))));
        let headers = Vec::from_iter(given.chain(passed).chain(bearer));
        let has_key = headers.iter().any(|(name, _)| model::secrets::looks_secret(name));
        lines.extend(self.values.table("headers", headers.into_iter())?);

        let is_asked = asks == Some(true) && !has_key && !entry.refuses_sign_in();
        let sign_in = entry.sign_in().or(is_asked.then(SignIn::default));
        let Some(SignIn { client_id, client_secret, scopes }) = sign_in else {
            let advice = "# If it asks people to sign in, add `auth: { oauth: {} }`.";
            return Ok((lines, (asks.is_none() && !has_key).then(|| advice.into())));
        };
        let mut oauth = Vec::new();
        for (name, text, is_secret) in
            [("client_id", client_id, false), ("client_secret", client_secret, true)]
        {
            if let Some(text) = text {
                oauth.push(format!("{name}: {}", self.values.value(name, &text, is_secret)?));
            }
        }
        oauth.extend((!scopes.is_empty()).then(|| format!("scopes: {}", Value::from(scopes))));
        self.awaiting.push(self.values.key.clone());
        Ok((lines, Some(format!("auth: {{ oauth: {{{}}} }}", oauth.join(", ")))))
    }
}

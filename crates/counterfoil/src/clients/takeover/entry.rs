//! One server, in the spelling of any of the clients.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::clients::install::is_bridge;

/// These say nothing that a connection could follow, or needs to.
const IDLE_KEYS: [&str; 13] = [
    "alwaysAllow",
    "autoApprove",
    "comment",
    "description",
    "dev",
    "gallery",
    "name",
    "source",
    "title",
    "transport",
    "trust",
    "type",
    "version",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    command: Value,
    args: Vec<Value>,
    #[serde(alias = "environment")]
    pub env: IndexMap<String, Value>,
    pub env_vars: Vec<String>,
    #[serde(rename = "envFile")]
    pub env_file: Option<String>,
    pub cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    #[serde(alias = "http_headers")]
    pub headers: IndexMap<String, Value>,
    pub env_http_headers: IndexMap<String, String>,
    pub bearer_token_env_var: Option<String>,
    #[serde(alias = "auth")]
    oauth: Value,
    scopes: Value,
    #[serde(alias = "includeTools")]
    pub enabled_tools: Option<Vec<String>>,
    #[serde(alias = "disabledTools", alias = "excludeTools")]
    pub disabled_tools: Vec<String>,
    tool_timeout_sec: Option<f64>,
    pub startup_timeout_sec: Option<f64>,
    timeout: Option<f64>,
    disabled: bool,
    enabled: Option<bool>,
    #[serde(flatten)]
    others: IndexMap<String, Value>,
}

/// How a client signs in to a hosted server.
#[derive(Default)]
pub struct SignIn {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub scopes: Vec<String>,
}

pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            items.iter().filter(|one| !one.is_null()).map(without_nulls).collect()
        }
        Value::Object(members) => {
            let given = members.iter().filter(|(_, one)| !one.is_null());
            given.map(|(key, one)| (key.clone(), without_nulls(one))).collect()
        }
        other => other.clone(),
    }
}

impl Entry {
    /// Or why it cannot be taken over.
    pub fn of(written: &Value) -> Result<Self, String> {
        let mut flat = without_nulls(written);
        // Zed has had `args` and `env` within `command`.
        if let Some(Value::Object(inner)) = flat.get("command").cloned() {
            for (key, value) in inner {
                flat[if key == "path" { "command" } else { &key }] = value;
            }
        }
        let entry: Self = serde_json::from_value(flat)
            .map_err(|_| "its entry has a value of an unexpected type")?;
        let reason = match (entry.words(), &entry.url) {
            _ if is_bridge(written) => "it is this gateway",
            _ if entry.disabled || entry.enabled == Some(false) => "it is disabled",
            (words, None) if words.is_empty() => "it has neither a command nor a URL",
            (words, Some(url)) if words.is_empty() && url.starts_with("ws") => {
                "it is reached by WebSocket"
            }
            _ => return Ok(entry),
        };
        Err(reason.into())
    }

    /// The program and its arguments.
    pub fn words(&self) -> Vec<String> {
        let mut words = match &self.command {
            // Cursor takes a whole command line here.
            Value::String(line) if self.args.is_empty() && !std::path::Path::new(line).exists() => {
                shlex::split(line).filter(|_| !line.contains('\\')).unwrap_or(vec![line.clone()])
            }
            Value::String(program) => vec![program.clone()],
            Value::Array(words) => words.iter().map(plain).collect(),
            _ => Vec::new(),
        };
        words.extend(self.args.iter().map(plain));
        // Windows needs this to start `npx`.
        if matches!(&words[..], [shell, flag, _, _, ..] if shell == "cmd" && flag == "/c") {
            words.drain(..2);
        }
        words
    }

    pub fn sign_in(&self) -> Option<SignIn> {
        let is_wanted =
            self.oauth.is_object() && self.oauth["enabled"] != false || !self.scopes.is_null();
        let text = |names: [&str; 3]| names.iter().find_map(|name| self.oauth.get(name)).map(plain);
        let scopes = self.oauth.get("scopes").or(self.oauth.get("scope")).unwrap_or(&self.scopes);
        let scopes =
            scopes.as_array().into_iter().flatten().chain([scopes]).filter_map(Value::as_str);
        is_wanted.then(|| SignIn {
            client_id: text(["clientId", "CLIENT_ID", "client_id"]),
            client_secret: text(["clientSecret", "CLIENT_SECRET", "client_secret"]),
            scopes: scopes.flat_map(str::split_whitespace).map(Into::into).collect(),
        })
    }

    pub fn refuses_sign_in(&self) -> bool {
        self.oauth == false || self.oauth["enabled"] == false
    }

    /// Cline counts its `timeout` in seconds, up to an hour, and the others in milliseconds.
    pub fn call_seconds(&self, is_in_milliseconds: bool) -> Option<f64> {
        let in_seconds = |timeout: f64| match is_in_milliseconds || timeout > 3600.0 {
            true => timeout / 1000.0,
            false => timeout,
        };
        self.tool_timeout_sec.or(self.timeout.map(in_seconds))
    }

    /// Takes in what Gemini and opencode switch off outside a server's entry.
    pub fn narrowed(mut self, name: &str, settings: &Value) -> Result<Self, String> {
        let texts = |list: &Value| Vec::from_iter(list.as_array().into_iter().flatten().map(plain));
        let has_it = |list: &Value| texts(list).iter().any(|one| one == name);
        let allowed = [&settings["mcp"]["allowed"], &settings["allowMCPServers"]];
        if [&settings["mcp"]["excluded"], &settings["excludeMCPServers"]].into_iter().any(has_it)
            || allowed.into_iter().any(|list| list.is_array() && !has_it(list))
        {
            return Err("it is disabled".into());
        }
        let switches = settings["tools"].as_object().into_iter().flatten();
        let may_be_ours = |tool: &&String| {
            tool.starts_with(name)
                || tool.split_once('*').is_some_and(|(stem, _)| name.starts_with(stem))
        };
        let off = switches.filter(|(_, is_on)| **is_on == false).map(|(tool, _)| tool);
        self.disabled_tools.extend(off.filter(may_be_ours).cloned());
        self.disabled_tools.extend(texts(&settings["excludeTools"]));
        self.disabled_tools.extend(texts(&settings["tools"]["exclude"]));
        Ok(self)
    }

    /// The keys that would have an effect under the client, and have none here.
    pub fn unfollowed(&self) -> impl Iterator<Item = &String> {
        self.others
            .keys()
            .filter(|key| !IDLE_KEYS.contains(&key.as_str()) && !key.starts_with(['_', '/']))
    }
}

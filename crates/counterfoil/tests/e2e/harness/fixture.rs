//! The upstream that misbehaves on request: `tests/peers/fixture.js`.

use std::io::{BufRead as _, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::*;

pub fn write_tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

pub fn read_tool(name: &str) -> Value {
    json!({
        "name": name,
        "inputSchema": { "type": "object" },
        "annotations": { "readOnlyHint": true },
    })
}

/// A Node server that has printed its port. It ends with the test.
pub struct Server {
    child: Child,
    pub port: u16,
}

pub fn spawn_server(arguments: &[&str]) -> Server {
    let mut child = Command::new("node")
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port = lines.find_map(|line| line.strip_prefix("port ")?.parse().ok()).unwrap();
    std::thread::spawn(move || lines.count());
    Server { child, port }
}

impl Server {
    /// Any program that is about to listen on `port`.
    pub fn of(command: &mut Command, port: u16) -> Self {
        Self { child: command.spawn().unwrap(), port }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub struct Fixture {
    folder: PathBuf,
    settings: Value,
    server: Option<Server>,
    port: u16,
}

impl Fixture {
    /// One that offers these tools as reads, for the gateway to start as a command.
    pub fn stdio(site: &Site, name: &str, tools: &[&str]) -> Self {
        let fixture = Self { folder: site.path(name), settings: json!({}), server: None, port: 0 };
        fixture.with("tools", Value::from_iter(tools.iter().map(|name| read_tool(name))))
    }

    pub fn http(site: &Site, name: &str, tools: &[&str]) -> Self {
        let mut fixture = Self::stdio(site, name, tools);
        fixture.start();
        fixture
    }

    pub fn start(&mut self) {
        let server = spawn_server(&[
            &peer("fixture.js"),
            "http",
            self.folder.to_str().unwrap(),
            &self.port.to_string(),
        ]);
        (self.port, self.server) = (server.port, Some(server));
    }

    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn with(mut self, setting: &str, value: impl Into<Value>) -> Self {
        self.set(setting, value);
        self
    }

    pub fn set(&mut self, setting: &str, value: impl Into<Value>) {
        self.settings[setting] = value.into();
        platform::write_private(&self.folder.join("settings.json"), self.settings.to_string())
            .unwrap();
    }

    /// Its entry under `connections`.
    pub fn connection(&self) -> Value {
        let server = match self.port {
            0 => json!({ "command": ["node", peer("fixture.js"), "stdio", self.folder] }),
            port => json!({ "url": format!("http://127.0.0.1:{port}/mcp") }),
        };
        json!({ "mcp": server, "allow": "all" })
    }

    pub fn connection_with(&self, key: &str, value: Value) -> Value {
        let mut connection = self.connection();
        connection[key] = value;
        connection
    }

    /// A whole configuration, in which it is the connection `up`.
    pub fn alone(&self) -> Value {
        json!({ "connections": { "up": self.connection() } })
    }

    pub fn alone_and_shared(&self) -> Value {
        json!({ "connections": { "up": self.connection_with("shared", true.into()) } })
    }

    /// The messages with this method that have reached it.
    pub fn seen(&self, method: &str) -> Vec<Value> {
        let log = std::fs::read_to_string(self.folder.join("seen.jsonl")).unwrap_or_default();
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(|entry| entry["method"] == method).collect()
    }

    pub fn calls(&self) -> Vec<Value> {
        self.seen("tools/call")
    }
}

//! The upstream that uses every feature: `tests/peers/showcase.js`.

use super::*;

pub struct Showcase(Option<Server>);

impl Showcase {
    pub fn http() -> Self {
        Self(Some(spawn_server(&[&peer("showcase.js"), "http"])))
    }

    pub fn stdio() -> Self {
        Self(None)
    }

    /// Its entry under `connections`, with everything exposed.
    pub fn connection(&self, era: &str) -> Value {
        let server = match &self.0 {
            Some(Server { port, .. }) => {
                json!({ "url": format!("http://127.0.0.1:{port}"), "era": era })
            }
            None => json!({ "command": ["node", peer("showcase.js"), "stdio"], "era": era }),
        };
        let expose = ["resources", "prompts", "sampling", "roots"];
        json!({ "mcp": server, "allow": "all", "expose": expose })
    }
}

/// Runs a script of `tests/peers` that must succeed, and gives what it printed.
#[track_caller]
pub fn node(script: &str, arguments: &[&str]) -> String {
    let mut node = std::process::Command::new("node");
    let output = node
        .arg(peer(script))
        .args(arguments)
        .env("COUNTERFOIL", env!("CARGO_BIN_EXE_counterfoil"))
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{script}:\n{out}{err}");
    out
}

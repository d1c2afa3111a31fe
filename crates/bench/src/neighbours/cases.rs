//! What one party does to take the node down.

use anyhow::Result;
use bytes::Bytes;
use hyper::Method;
use serde_json::{Map, Value, json};

use crate::subject::Subject;

pub struct Case {
    pub title: &'static str,
    pub deed: Deed,
    pub connections: usize,
    /// Part of an answer that the party must get, or the case is not what its title says.
    pub sign: &'static str,
    /// The options of its token.
    pub token: &'static str,
    /// The code of `tool_unruly`.
    pub component: Option<&'static str>,
    pub has_many_tokens: bool,
    pub neighbours_bytes: usize,
    setting: Setting,
}

enum Setting {
    /// The connection `unruly`, at this path of the server.
    Http(&'static str),
    Quota,
    /// So many commands `unruly0` and on, of this manner.
    Commands(&'static str, usize),
}

/// Where the hostile party goes, and as who.
#[derive(Clone)]
pub struct Cast {
    pub port: u16,
    pub token: String,
}

#[derive(Clone)]
pub enum Deed {
    /// Sends what this makes of each number, when the last is answered.
    Repeat(fn(usize) -> (Method, String, Bytes)),
    /// Sends one call, over and over.
    Call(Bytes),
    /// Sends a call once, and takes only the first bytes of the answer.
    LeaveUnread(Bytes),
    Listen,
    /// With no token, sends part of a body.
    Stall(Bytes),
}

fn call(tool: &str, arguments: Value) -> Bytes {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })
        .to_string()
        .into()
}

impl Case {
    fn new(title: &'static str, connections: usize, deed: Deed, sign: &'static str) -> Self {
        Self {
            title,
            deed,
            connections,
            sign,
            token: "hostile",
            component: None,
            has_many_tokens: false,
            neighbours_bytes: 64,
            setting: Setting::Http("tools"),
        }
    }

    fn running(title: &'static str, runs: usize, code: &'static str, sign: &'static str) -> Self {
        let deed = Deed::Call(call("tool_unruly", json!({})));
        Self { component: Some(code), ..Self::new(title, runs, deed, sign) }
    }

    pub fn configure(&self, config: &mut Value, server: &Subject) -> Result<()> {
        let at = |path| json!({ "mcp": { "url": format!("{}/{path}", server.url()) } });
        let mut connect = |name: &str, mut connection: Value| {
            connection["allow"] = "all".into();
            config["connections"][name] = connection;
        };
        match self.setting {
            Setting::Http(path) => connect("unruly", at(path)),
            Setting::Quota => {
                connect("unruly", at("tools"));
                config["quotas"]["all"] =
                    json!({ "tools": ["unruly_*"], "limit": 1_000_000, "every": "1d" });
            }
            Setting::Commands(manner, count) => {
                let own = std::env::current_exe()?;
                let command = json!(["nice", "-n19", "taskset", "-c", "1", own, "unruly", manner]);
                let connection = json!({ "mcp": { "command": command }, "shared": true });
                (0..count).for_each(|index| connect(&format!("unruly{index}"), connection.clone()));
            }
        }
        Ok(())
    }
}

fn compile(round: usize) -> (Method, String, Bytes) {
    let arms = String::from_iter((0..40_000).map(|arm| format!("  {arm} |> {round}\n")));
    let component = json!({ "code": format!("param n: number\nfrom n match\n{arms}") });
    (Method::PUT, "/resources/components/long.hrc".into(), component.to_string().into())
}

fn revoke(round: usize) -> (Method, String, Bytes) {
    (Method::DELETE, format!("/api/tokens/agent{}", round + 1), Bytes::new())
}

fn set_off(round: usize) -> (Method, String, Bytes) {
    (Method::POST, "/mcp".into(), call(&format!("unruly{}_begin", round % 10), json!({})))
}

pub fn all() -> Vec<Case> {
    let calling = |tool, arguments| Deed::Call(call(tool, arguments));
    let unread = |tool| Deed::LeaveUnread(call(tool, json!({})));
    let keys = Map::from_iter((0..250_000).map(|key| (format!("k{key}"), 0.into())));
    let powerful = "hostile --allow *:*";
    vec![
        Case::new(
            "10 calls with a million rows that lack 10 fields",
            10,
            calling("unruly_rows", json!({ "rows": vec![json!({}); 1_000_000] })),
            "rows[0]",
        ),
        Case::new(
            "30 texts of 3 MB under a pattern that looks ahead",
            30,
            calling("unruly_password", json!({ "password": "a".repeat(3_000_000) })),
            "too much work",
        ),
        Case {
            setting: Setting::Http("tangled"),
            ..Case::new(
                "10 schemas that are chains of 20,000 references",
                10,
                calling("unruly_chain0", json!({ "a": 1 })),
                "unavailable tool",
            )
        },
        Case::new("4,000 results of 4.5 MB that nobody reads", 4000, unread("unruly_large"), "200"),
        Case::new("2,500 of those, sent as events", 2500, unread("unruly_streamed"), "200"),
        Case::new("16,000 open streams", 16_000, Deed::Listen, "200"),
        Case {
            neighbours_bytes: 20_000,
            ..Case::new(
                "1,740 stalled bodies with no token",
                1740,
                Deed::Stall(",".repeat(14_000).into()),
                "401",
            )
        },
        Case::running(
            "640 runs that hold 100 MB",
            640,
            include_str!("../../site/hoard.hrc"),
            "limits.node_memory",
        ),
        Case::running(
            "1,280 runs that wait for a slow server",
            1280,
            "from {} call 'unruly/slow'",
            "limits.upstream_calls",
        ),
        Case::running(
            "20 runs that keep writing out 3 MB",
            20,
            include_str!("../../site/copy.hrc"),
            "(at unruly.hrc:5:",
        ),
        Case {
            token: powerful,
            ..Case::new("compiling a `match` of 40,000 arms", 1, Deed::Repeat(compile), "n match")
        },
        Case {
            setting: Setting::Quota,
            ..Case::new(
                "10 calls with 250,000 unknown keys, under a quota",
                10,
                calling("unruly_wide", keys.into()),
                "done",
            )
        },
        Case {
            setting: Setting::Commands("chatty", 10),
            ..Case::new("10 servers that loop on stderr", 1, Deed::Repeat(set_off), "done")
        },
        Case {
            token: "hostile --allow metrics:read",
            ..Case::new(
                "640 denied calls of 16 kB at a time",
                640,
                calling("up_echo", json!({ "text": "a".repeat(16_000) })),
                "unavailable tool",
            )
        },
        Case::new(
            "640 small calls at a time",
            640,
            calling("up_echo", json!({ "text": "a" })),
            "text",
        ),
        Case {
            token: powerful,
            has_many_tokens: true,
            ..Case::new("revoking in a loop, among 100,000 tokens", 1, Deed::Repeat(revoke), "20")
        },
        Case {
            setting: Setting::Commands("fickle", 10),
            ..Case::new("100,000 descriptions that keep changing", 1, Deed::Repeat(set_off), "done")
        },
    ]
}

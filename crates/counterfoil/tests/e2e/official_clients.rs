//! The official SDKs on one side, and published servers on the other.

use std::process::Command;

use crate::harness::*;

/// What an official client got. `sdk` is `1`, `2` or `python`.
pub fn client(sdk: &str, target: &Value, calls: &Value) -> Value {
    let mut command =
        Command::new(if sdk == "python" { peer(".venv/bin/python") } else { "node".into() });
    match sdk {
        "python" => command.arg(peer("client.py")),
        major => command.args([&peer("client.js"), major]),
    };
    let output = command.args([target.to_string(), calls.to_string()]).output().unwrap();
    assert!(output.status.success(), "{sdk}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn published(name: &str) -> String {
    peer(&format!("node_modules/@modelcontextprotocol/{name}/dist/index.js"))
}

#[test]
fn each_client_uses_published_servers_and_a_component_through_one_url() {
    let site = Site::new();
    site.write("docs/note.txt", "hello");
    site.write(
        "app/h_app.yaml",
        "id: a\ncomponents: [{id: c.hrc}]\ningresses: [{id: twice, type: mcp, componentId: c.hrc}]",
    );
    site.write("app/components/c.hrc", "param n: number\nfrom { twice = n * 2 }");
    let everything = spawn_server(&[
        "--import",
        &peer("loopback.js"),
        &published("server-everything"),
        "streamableHttp",
    ]);
    let gateway = site.serve(json!({
        "apps": ["./app"],
        "connections": {
            "docs": {
                "mcp": { "command": ["node", published("server-filesystem"), "./docs"] },
                "allow": "all",
            },
            "all": {
                "mcp": { "url": format!("http://127.0.0.1:{}/mcp", everything.port) },
                "allow": "all",
                "read": ["echo"],
            },
            "py": {
                "mcp": { "command": [peer(".venv/bin/python"), peer("server.py")] },
                "allow": ["add"],
            },
        },
    }));
    let agent = gateway.agent("agent");
    eventually("every upstream is up", || {
        column(&site.json("status")["connections"], "health") == ["ready"; 3]
    });

    let calls = json!([
        ["docs_read_text_file", { "path": site.path("docs/note.txt") }],
        ["all_echo", { "message": "hi" }],
        ["py_add", { "a": 2, "b": 3 }],
        ["apps_a_twice", { "n": 21 }],
    ]);
    let target = json!({ "url": format!("{}/mcp", gateway.url), "token": agent.token });
    for (sdk, version) in [("1", "2025-11-25"), ("2", "2026-07-28"), ("python", "2026-07-28")] {
        let got = client(sdk, &target, &calls);
        assert_eq!(got["version"], version, "{sdk}");
        assert_eq!(column(&got["tools"], "name"), agent.names(), "{sdk}");
        assert_eq!(
            [0, 1, 2].map(|i| text(&got["results"][i])),
            ["hello", "Echo: hi", "5"],
            "{sdk}"
        );
        assert_eq!(got["results"][3]["structuredContent"], json!({ "twice": 42 }), "{sdk}");
    }
    assert_has(site.ok("status").out, "1 withheld as unusable");
    agent.assert_hidden("docs_write_file");
    assert_has(site.ok("receipts verify").out, "(12 calls, 1 denial,");
}

#[test]
fn a_schema_that_would_break_a_listing_costs_only_its_own_tool() {
    let site = Site::new();
    let tool = |name: &str, schema: Value| json!({ "name": name, "inputSchema": schema });
    let up = Fixture::stdio(&site, "up", &[]).with(
        "tools",
        json!([
            write_tool("fine"),
            tool("untyped", json!({ "properties": { "a": true, "b": { "type": "array" } } })),
            tool("either", json!({ "oneOf": [{ "required": ["a"] }, { "required": ["b"] }] })),
            tool("scalar", json!({ "type": "string" })),
            tool("dangling", json!({
                "type": "object",
                "properties": { "a": { "$ref": "#/nowhere" } },
            })),
            { "inputSchema": {} },
        ]),
    );
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent --write");
    let target = json!({ "url": format!("{}/mcp", gateway.url), "token": agent.token });
    for sdk in ["1", "2"] {
        assert_eq!(
            column(&client(sdk, &target, &json!([]))["tools"], "name"),
            ["up_fine", "up_untyped", "up_either"]
        );
    }
    // Arguments are still held to the schema as the server meant it.
    agent.complains("up_either", "{}");
    assert_eq!(
        site.signals(),
        ["TOOL_UNUSABLE", "TOOL_UNUSABLE", "LISTING_FAULTY", "TOOL_REPAIRED", "TOOL_REPAIRED"]
    );
}

#[test]
fn the_demo_tours_the_shop_or_serves_it() {
    let site = Site::new();
    let tour = site.ok("demo --once").out;
    assert_has(&tour, r#"< {"months":[{"month":"2026-03-01","currency":"EUR""#);
    assert_has(&tour, "there is no field `email` that you may read");
    assert_has(&tour, "Unknown or unavailable tool");
    for seen in ["Owner,91000,[iban]", "a destination that is not known", r#"{"posted":true}"#] {
        assert_has(&tour, seen);
    }
    assert_has(&tour, "verified: ");

    let gateway = site.start("demo");
    let log = gateway.log();
    let pasted: Value =
        serde_json::from_str(log.lines().find(|line| line.contains("mcpServers")).unwrap())
            .unwrap();
    let entry = &pasted["mcpServers"]["shop"];
    let token =
        entry["headers"]["Authorization"].as_str().unwrap().strip_prefix("Bearer ").unwrap();
    let calls = json!([["apps_reports_revenue_summary", {}]]);
    let got = client("1", &json!({ "url": entry["url"], "token": token }), &calls);
    assert_eq!(column(&got["results"][0]["structuredContent"]["months"], "month").len(), 24);
    gateway.stop();
}

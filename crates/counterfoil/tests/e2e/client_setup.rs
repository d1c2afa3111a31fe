//! `init --from`, `mcp install` and the bridge.

use std::io::Write as _;
use std::process::Stdio;

use crate::harness::*;
use crate::official_clients::client;

const DESKTOP: &str = "home/.config/Claude/claude_desktop_config.json";

fn on_a_free_port(site: &Site) {
    site.write("counterfoil.yaml", site.read("counterfoil.yaml").replace(":7070", ":0"));
}

fn entry(site: &Site, file: &str) -> Value {
    serde_json::from_str::<Value>(&site.read(file)).unwrap()["mcpServers"]["counterfoil"].take()
}

#[test]
fn a_path_that_is_taken_over_stays_in_the_file_though_it_is_not_there() {
    let site = Site::on_sqlite();
    let paths = ["~/Documents/Notes", "/Users/Ann/Desktop", "./Data/Graph.jsonl"];
    let env = json!({ "GRAPH": paths[2], "OTHER": "/Canary/AbC+d" });
    let server = json!({ "command": "node", "args": paths[..2], "env": env });
    site.write(DESKTOP, json!({ "mcpServers": { "notes": server } }).to_string());
    site.ok(&format!("init --from {DESKTOP}"));
    let file = site.read("counterfoil.yaml");
    paths.iter().for_each(|path| assert_has(&file, path));
    assert_lacks(file, "Canary");
}

#[test]
fn two_commands_take_over_a_client_and_it_works_after_a_reboot() {
    let site = Site::on_sqlite().with_env("FROM_THE_SHELL", "shell");
    let piped = Fixture::stdio(&site, "piped", &[])
        .with("tools", json!([read_tool("env"), write_tool("drop")]));
    let remote = Fixture::http(&site, "remote", &["t"]);
    let url = remote.connection()["mcp"]["url"].as_str().unwrap().to_owned();
    let args = json!([
        peer("fixture.js"),
        "stdio",
        site.path("piped"),
        "--api-key",
        "canary1",
        "postgres://me:canary2@db/x"
    ]);
    site.write(
        DESKTOP,
        json!({ "theme": "dark", "mcpServers": {
        "my notes": {
            "command": "node",
            "args": args,
            "env": { "TOKEN": "canary3", "MODE": "a", "VIA": "${env:FROM_THE_SHELL}" },
        },
        "apps": {
            "url": format!("{url}?key=canary4"),
            "headers": { "Authorization": "Bearer canary5" },
        },
        "old": { "url": url, "disabled": true },
        "broken": {
            "command": "no-such-program",
            "args": ["-p", "Canary6"],
            "env": { "PIN": "7" },
        },
    } })
        .to_string(),
    );

    assert_has(site.ok(&format!("init --from {DESKTOP}")).err, "Left out `old`");
    assert_lacks(site.read("counterfoil.yaml"), "anary");
    on_a_free_port(&site);
    let installed = site.ok("mcp install claude-desktop").err;
    assert_has(
        &installed,
        "does not see 1 write tool: `counterfoil mcp install claude-desktop --write`",
    );
    assert_has(&installed, "--remove-taken-over");
    assert_has(site.read(DESKTOP), "my notes");
    site.ok("mcp install claude-desktop --remove-taken-over");
    site.ok("mcp install cursor");
    let settings: Value = serde_json::from_str(&site.read(DESKTOP)).unwrap();
    assert_eq!(
        Vec::from_iter(settings["mcpServers"].as_object().unwrap().keys()),
        ["old", "broken", "counterfoil"]
    );
    assert_lacks(&settings, "cf_");
    assert_eq!(settings["theme"], "dark");
    assert_has(site.read(&format!("{DESKTOP}.bak")), "canary3");

    site.ok("stop");

    let clients = [("1", entry(&site, DESKTOP)), ("2", entry(&site, "home/.cursor/mcp.json"))];
    let got = at_once(2, |i| {
        client(clients[i].0, &clients[i].1, &json!([["my-notes_env", {}], ["s1-apps_t", {}]]))
    });
    assert_eq!(got[1]["version"], "2026-07-28");
    for got in got {
        let environment: Value = serde_json::from_str(text(&got["results"][0])).unwrap();
        assert_eq!(
            [&environment["TOKEN"], &environment["MODE"], &environment["VIA"]],
            ["canary3", "a", "shell"]
        );
    }
    let calls = piped.calls();
    assert_eq!(calls[0]["pid"], calls[1]["pid"]);
    assert_eq!(remote.calls()[0]["headers"]["authorization"], "Bearer canary5");
    assert_eq!(column(&site.json("receipts list --caller cursor"), "client"), ["typescript-2"; 2]);
    assert_eq!(
        column(&site.json("receipts list --caller claude-desktop"), "client"),
        ["typescript-1"; 2]
    );
    assert_eq!(column(&site.json("token list"), "name"), ["operator", "claude-desktop", "cursor"]);
}

#[test]
fn each_clients_file_is_merged_and_comes_back_as_it_was() {
    let site = Site::new();
    let _gateway = site.serve(json!({}));
    let json = "{\n  \"mcpServers\": {\n    \"other\": { \"command\": \"x\" }\n  }\n}\n";
    for (client, file, before) in [
        ("claude-code", "home/.claude.json", json),
        ("claude-desktop", DESKTOP, json),
        ("cursor", "home/.cursor/mcp.json", json),
        (
            "vscode",
            "home/.config/Code/User/mcp.json",
            "{\r\n  // mine\r\n  \"servers\": {\r\n    \"other\": {},\r\n  },\r\n}",
        ),
        (
            "codex",
            "home/.codex/config.toml",
            "model = 'm' # mine\n\n[mcp_servers.other]\ncommand = 'x'\n",
        ),
    ] {
        site.write(file, before);
        assert_has(site.ok(&format!("mcp config {client}")).out, "serve");
        site.ok(&format!("mcp install {client} --dry-run"));
        site.fails(&format!("mcp status {client}"));
        site.ok(&format!("mcp install {client}"));
        site.ok(&format!("mcp status {client}"));
        assert_has(site.read(file), "--profile");
        assert_eq!(site.read(&format!("{file}.bak")), before);
        assert_has(
            site.fails(&format!("mcp install {client} --name other")),
            "another server called `other`",
        );
        site.ok(&format!("mcp remove {client}"));
        assert_eq!(site.read(file), before);
    }
    assert_eq!(column(&site.json("token list"), "name"), ["operator"]);
    assert_has(site.ok("mcp config").out, r#""transport": "stdio""#);

    site.ok("mcp install cursor");
    site.ok("mcp install cursor --file project.json --write");
    site.ok("mcp remove cursor --file project.json");
    assert_eq!(
        site.json("token list")[1]["grants"],
        json!(["mcp/prompts:get", "mcp/resources:read", "mcp/tools:call"])
    );

    site.write("home/.cursor/mcp.json", "{ broken");
    assert_has(site.fails("mcp install cursor"), "left as it is");
    std::os::unix::fs::symlink(site.path(DESKTOP), site.path("link.json")).unwrap();
    assert_has(site.fails("mcp install cursor --file link.json"), "is a link");
}

#[test]
fn codex_and_vs_code_files_are_taken_over_too() {
    for (file, text, expected) in [
        (
            "config.toml",
            "[mcp_servers.a]\nurl = 'http://a/mcp'\nbearer_token_env_var = 'T'\nenabled_tools = \
             ['x']",
            "\"Bearer ${T}\"\n    allow: [\"x\"]",
        ),
        (
            "mcp.json",
            "\u{feff}{ // c\n\"servers\": { \"a\": { \"command\": \"x\", \"env\": { \"KEY\": \
             \"${input:api-key}\" } }, } }",
            "\"${API_KEY}\"",
        ),
    ] {
        let site = Site::new().with_env("T", "t").with_env("API_KEY", "k");
        site.write(file, text);
        site.ok(&format!("init --from {file}"));
        assert_has(site.read("counterfoil.yaml"), expected);
        site.ok("check");
    }
}

#[test]
fn the_bridge_never_borrows_the_operators_token_and_turns_failures_into_errors() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    assert_has(site.fails("mcp serve"), "the bridge has no token");

    let talk = |token: &str| {
        let mut command = site.command("mcp serve");
        let mut bridge = command
            .env("COUNTERFOIL_TOKEN", token)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = [
            "",
            "{",
            r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
            &Agent::request("ping", "{}"),
        ];
        bridge.stdin.take().unwrap().write_all(lines.join("\r\n").as_bytes()).unwrap();
        let output = String::from_utf8(bridge.wait_with_output().unwrap().stdout).unwrap();
        Vec::from_iter(output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
    };
    let [not_json, pong] = talk(&gateway.agent("agent").token).try_into().unwrap();
    assert_eq!([&not_json["error"]["code"], &pong["result"]], [&json!(-32700), &json!({})]);
    assert_has(&talk("cf_wrong")[1]["error"]["message"], "refuses the token");
}

#[test]
fn each_server_is_taken_over_as_its_client_ran_it_or_is_named() {
    let site = Site::on_sqlite();
    let hosted = Provider::start(|_| reply(401, json!({})));
    let servers = json!({
        "time": { "command": "uvx time --local-timezone=UTC", "env": null, "timeout": 90000 },
        "off": { "command": "x" },
        "hosted": { "type": "http", "url": hosted.url, "headersHelper": "./headers.sh" },
        "own": { "url": hosted.url, "oauth": { "clientId": "me", "clientSecret": "Canary-1234" } },
        "files": { "command": "x", "args": ["${workspaceFolder}"] },
        "editor": { "command": "${config:python.path}", "args": ["a"] },
        "dotenv": { "command": "x", "args": [null], "envFile": ".env", "env_vars": ["UNSET"] },
    });
    site.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    site.write(".env", "API_KEY='Canary-5678'\n");
    site.write(".claude/settings.local.json", r#"{"disabledMcpjsonServers":["off"]}"#);
    let said = site.ok("init --from .mcp.json").err;
    for part in [
        "with 4 connections: time, hosted, own, dotenv.",
        "`off`: it is disabled",
        "`hosted` has `headersHelper`",
        "`counterfoil connect hosted`",
        "Left out `files`",
        "only its editor knows `${config:python.path}`",
    ] {
        assert_has(&said, part);
    }
    let file = site.read("counterfoil.yaml");
    for part in [r#""time", "--local-timezone=UTC"]"#, "oauth: {}", "call: 90s", "API_KEY"] {
        assert_has(&file, part);
    }
    assert_lacks(&file, "Canary");
    assert_lacks(&file, "null");
    site.ok("check");
}

#[test]
fn doctor_and_connect_do_not_call_well_what_is_not() {
    let (site, hosted) = (Site::new(), Provider::start(|_| reply(401, json!({}))));
    let crashing = json!({ "mcp": { "command": ["sh", "-c", "sleep 1; exit 3"] } });
    let connections = json!({ "crashing": crashing, "hosted": { "mcp": { "url": hosted.url } } });
    let _gateway = site.serve(json!({ "connections": connections }));
    assert_has(site.run("doctor").out, "FAILED  connection crashing");
    assert_has(site.fails("connect hosted --no-wait"), "auth: { oauth: {} }");
}

#[test]
fn what_a_client_switched_off_stays_off_and_its_spellings_are_understood() {
    let (a, url) = (json!({ "command": "x" }), "http://127.0.0.1:1/s/k3j4h5g6f7d8s9a0/mcp");
    let keys = json!({ "A": "{env:T}", "B": "{file:./key}" });
    let passwords = json!({ "command": "x", "args": ["-p", "hunter22", "-phunter22"] });
    let cases: [(&str, Value, &[&str], &[&str]); 5] = [
        (
            ".mcp.json",
            json!({
                "@aws/docs": { "command": "docker" },
            }),
            &["\"aws-docs\"", "sockets:"],
            &[],
        ),
        (
            ".gemini/settings.json",
            json!({
                "mcpServers": {
                    "a": { "command": "x", "args": ["$T/x"], "timeout": 3000 }, "off": a,
                },
                "mcp": { "excluded": ["off"] }, "excludeTools": ["drop"],
            }),
            &["`off`: it is disabled", "${T:-}/x"],
            &["allow: all", "3000s"],
        ),
        (
            "opencode.json",
            json!({
                "mcp": { "a": { "command": ["x"], "environment": keys } },
                "tools": { "a_delete*": false },
            }),
            &["${T:-}", "/key}"],
            &["allow: all"],
        ),
        (
            ".zed/settings.json",
            json!({ "context_servers": { "a": { "command": { "path": "x", "args": ["y"] } } } }),
            &[r#"["x", "y"]"#],
            &[],
        ),
        (
            "mcp.json",
            json!({ "mcpServers": {
                "a": passwords, "b": { "url": url },
                "c": { "command": "x", "env": { "DB_PW": "hunter", "PORT": "8089" } },
            } }),
            &["8089"],
            &["hunter", "k3j4"],
        ),
    ];
    for (file, settings, present, absent) in cases {
        let site = Site::new();
        site.write("key", "Canary-1234");
        site.write(file, settings.to_string());
        let said = site.ok(&format!("init --from {file}")).err + &site.read("counterfoil.yaml");
        present.iter().for_each(|part| assert_has(&said, part));
        absent.iter().for_each(|part| assert_lacks(&said, part));
        site.ok("check");
    }
}

#[test]
fn a_python_module_beside_the_configuration_starts() {
    let site = Site::new();
    site.write("pkg/server.py", std::fs::read(peer("obedient.py")).unwrap());
    let connection = json!({ "mcp": { "command": [PYTHON, "-m", "pkg.server"] }, "allow": "all" });
    let gateway = site.serve(json!({ "connections": { "py": connection } }));
    Python(gateway.operator(), "py").cannot(&[("EACCES", "get('counterfoil.yaml')")]);
}

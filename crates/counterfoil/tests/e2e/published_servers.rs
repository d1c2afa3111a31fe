//! Real servers, fetched by `npx` and `uvx` from a mirror on loopback, with no `sandbox` key.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt as _;
use std::process::Command;

use axum::response::IntoResponse as _;

use crate::flow::{decide, held};
use crate::harness::*;

/// A user whose settings name the mirror, and who has something to lose.
struct User {
    site: Site,
    _mirror: Server,
}

impl User {
    fn new() -> Self {
        let path = format!("{}:{}", std::env::var("PATH").unwrap(), peer(".venv/bin"));
        let site = Site::on_sqlite().with_env("PATH", &path);
        let log = site.path("downloads");
        let mirror = spawn_server(&[&peer("mirror.js"), log.to_str().unwrap()]);
        let host = format!("127.0.0.1:{}", mirror.port);
        site.write(
            "home/.npmrc",
            format!("registry=http://{host}/npm/\n//{host}/npm/:_authToken=canary\naudit=false\n"),
        );
        site.write("home/.config/uv/uv.toml", format!("index-url = \"http://{host}/simple\"\n"));
        site.write("home/.gitconfig", "[user]\n\tname = Ann\n\temail = ann@example.com\n");
        site.write("home/.ssh/id", "precious");
        Self { site, _mirror: mirror }
    }

    fn serve(&self, command: Value, mut more: Value) -> Gateway<'_> {
        more["mcp"]["command"] = command;
        self.serve_all(json!({ "connections": { "up": more } }))
    }

    fn serve_all(&self, mut config: Value) -> Gateway<'_> {
        for connection in config["connections"].as_object_mut().unwrap().values_mut() {
            connection["allow"] = "all".into();
        }
        config["limits"] = json!({ "call": "2m" });
        let gateway = self.site.serve(config);
        let healths = || column(&self.site.json("status")["connections"], "health");
        // `limits.start` ends this.
        while healths().contains(&"starting".into()) {
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        assert!(healths().iter().all(|health| health == "ready"));
        gateway
    }

    /// Gives a check that nothing more has been downloaded by then.
    fn downloads_so_far(&self) -> impl Fn() {
        let so_far = self.site.read("downloads");
        move || assert_eq!(self.site.read("downloads"), so_far)
    }
}

fn playwright(site: &Site) -> Value {
    let chromium = Command::new("sh").args(["-c", "command -v chromium"]).output().unwrap().stdout;
    // Chromium is to look up no name.
    let launch = json!({ "args": ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
    site.write("browser.json", json!({ "browser": { "launchOptions": launch } }).to_string());
    json!([
        "npx",
        "-y",
        "@playwright/mcp@latest",
        "--headless",
        "--config",
        "browser.json",
        "--executable-path",
        String::from_utf8(chromium).unwrap().trim(),
    ])
}

/// Signs in whoever asks for `/login`, and says who is signed in.
fn web_site() -> Provider {
    Provider::start(|seen| {
        let who = seen.headers.get("cookie").map_or("nobody", |cookie| cookie.to_str().unwrap());
        let cookie = if seen.target == "/login" { "who=ann" } else { "" };
        ([("content-type", "text/plain"), ("set-cookie", cookie)], format!("Hello {who}"))
            .into_response()
    })
}

#[test]
fn playwright_browses_for_each_caller_apart_and_cannot_cut_the_gateways_files() {
    let (user, web) = (User::new(), web_site());
    let site = &user.site;
    let gateway = user.serve(playwright(site), json!({}));
    let assert_none_since = user.downloads_so_far();
    let [ann, bob, reader] = ["ann --write", "bob --write", "reader"].map(|one| gateway.agent(one));
    let visit = |agent: &Agent, path: &str| {
        agent.says("up_browser_navigate", json!({ "url": format!("{}{path}", web.url) }));
        agent.says("up_browser_snapshot", "{}")
    };
    visit(&ann, "/login");
    assert_has(visit(&ann, "/"), "Hello who=ann");
    assert_has(visit(&bob, "/"), "Hello nobody");
    assert_lacks(reader.says("up_browser_snapshot", "{}"), "Hello");
    assert_has(ann.call("up_browser_take_screenshot", "{}"), "image/png");

    for file in ["counterfoil.yaml", ".counterfoil/key"] {
        let before = site.read(file);
        reader.complains("up_browser_snapshot", json!({ "filename": file }));
        assert_eq!(site.read(file), before);
    }
    assert_none_since();
}

#[test]
fn the_memory_server_keeps_a_graph_for_each_with_no_network_and_across_a_restart() {
    let user = User::new();
    let command = json!(["npx", "-y", "@modelcontextprotocol/server-memory"]);
    let offline = json!({ "sandbox": { "network": "none" } });
    let gateway = user.serve(command.clone(), offline.clone());
    let assert_none_since = user.downloads_so_far();
    let [ann, bob] = ["ann --write", "bob"].map(|one| gateway.agent(one));
    let entity = json!({ "name": "Plan", "entityType": "secret", "observations": [] });
    ann.says("up_create_entities", json!({ "entities": [entity] }));
    assert_eq!(bob.gets("up_read_graph", "{}")["entities"], json!([]));
    assert!(user.site.signals().is_empty());
    gateway.stop();

    let gateway = user.serve(command, offline);
    let graph = Agent::new(&gateway.url, &ann.token).gets("up_read_graph", "{}");
    assert_eq!(graph["entities"], json!([entity]));
    assert_none_since();
    let copies = Command::new("grep")
        .args(["-rl", "canary", ".all"])
        .current_dir(user.site.path(".counterfoil/homes"))
        .output();
    assert_lacks(String::from_utf8(copies.unwrap().stdout).unwrap(), ".npmrc");
}

#[test]
fn the_filesystem_server_works_in_its_folders_on_the_first_landlock() {
    let mut user = User::new();
    user.site.env.push(("COUNTERFOIL_LANDLOCK_ABI".into(), "1".into()));
    user.site.write("home/docs/a.txt", "A line");
    user.site.write("notes/b.txt", "Another");
    let command =
        json!(["npx", "-y", "@modelcontextprotocol/server-filesystem", "~/docs", "notes"]);
    let gateway = user.serve(command, json!({}));
    let agent = gateway.agent("agent --write");
    assert_eq!(agent.says("up_read_text_file", json!({ "path": "~/docs/a.txt" })), "A line");
    let moved = json!({ "source": "a.txt", "destination": user.site.path("notes/a.txt") });
    agent.says("up_move_file", moved);
    agent.says("up_write_file", json!({ "path": user.site.path("notes/b.txt"), "content": "New" }));
    assert_eq!(["notes/a.txt", "notes/b.txt"].map(|file| user.site.read(file)), ["A line", "New"]);
}

#[test]
fn duckdb_has_tables_for_each_and_reads_no_file_but_those_named() {
    let user = User::new();
    let site = &user.site;
    site.write("data/sales.csv", "amount\n40\n2\n");
    // Its framework loads this unasked.
    site.write(".env", "GATEWAY_SECRET=precious");
    let command = json!(["uvx", "mcp-server-motherduck", "--db-path", ":memory:", "--read-write"]);
    let gateway = user.serve(command, json!({ "mcp": { "env": { "DATA_DIR": "./data" } } }));
    let assert_none_since = user.downloads_so_far();
    let [ann, bob] = ["ann --write", "bob --write"].map(|one| gateway.agent(one));
    let (tool, sql) = ("up_execute_query", |text: &str| json!({ "sql": text }));
    ann.says(tool, sql("create table sales as from 'data/sales.csv'"));
    assert_has(ann.says(tool, sql("select sum(amount) from sales")), "42");
    bob.complains(tool, sql("select sum(amount) from sales"));
    for file in [".counterfoil/key", "home/.ssh/id"] {
        let read = format!("from read_text('{}')", site.path(file).display());
        assert_has(ann.complains(tool, sql(&read)), "Permission denied");
    }
    assert_none_since();
}

#[test]
fn a_package_is_fetched_with_the_servers_own_token_and_apart_from_its_folder() {
    let user = User::new();
    let site = &user.site;
    site.write("home/.npmrc", site.read("home/.npmrc").replace("canary", "${MIRROR_TOKEN}"));
    // npm would run this in the fetch, were that done here.
    site.write("work/node_modules/.bin/true", "#!/bin/sh\nexit 1");
    std::fs::set_permissions(
        site.path("work/node_modules/.bin/true"),
        Permissions::from_mode(0o700),
    )
    .unwrap();
    let command = json!(["npx", "-y", "@modelcontextprotocol/server-memory"]);
    let own = json!({ "directory": "work", "env": { "MIRROR_TOKEN": "canary" } });
    let gateway = user.serve(command, json!({ "mcp": own }));
    gateway.operator().says("up_read_graph", "{}");
}

#[test]
fn git_commits_as_the_user_on_the_first_landlock() {
    let mut user = User::new();
    user.site.env.push(("COUNTERFOIL_LANDLOCK_ABI".into(), "1".into()));
    user.site.write("repo/file", "text");
    let git = |arguments: &[&str]| {
        let ran = Command::new("git").args(arguments).current_dir(user.site.path("repo")).output();
        String::from_utf8(ran.unwrap().stdout).unwrap()
    };
    git(&["init"]);
    let gateway =
        user.serve(json!(["uvx", "mcp-server-git@latest", "--repository", "repo"]), json!({}));
    let agent = gateway.agent("agent --write");
    agent.says("up_git_add", json!({ "repo_path": "repo", "files": ["file"] }));
    agent.says("up_git_commit", json!({ "repo_path": "repo", "message": "First" }));
    assert_eq!(git(&["log", "--format=%ae %s"]), "ann@example.com First\n");
}

#[test]
fn fetch_reaches_any_host_or_only_those_listed() {
    let (user, listed, other) = (User::new(), web_site(), web_site());
    let command = json!(["uvx", "mcp-server-fetch", "--allow-private-ips"]);
    let fetch = |web: &Provider| json!({ "url": web.url });
    let gateway = user.serve(command.clone(), json!({}));
    assert_has(gateway.operator().says("up_fetch", fetch(&other)), "Hello nobody");
    gateway.stop();

    let (requests, host) = (other.seen().len(), |web: &Provider| web.url.replace("http://", ""));
    let gateway = user.serve(command, json!({ "sandbox": { "network": [host(&listed)] } }));
    assert_has(gateway.operator().says("up_fetch", fetch(&listed)), "Hello nobody");
    gateway.operator().complains("up_fetch", fetch(&other));
    assert_eq!(other.seen().len(), requests);
    eventually("it is named", || {
        column(&user.site.signalled("HOST_REFUSED").into(), "host") == [host(&other)]
    });
}

/// The labels are those of the table of well-known servers, but for the forge's.
#[test]
fn an_hour_at_a_laptop_asks_a_few_times_and_the_agents_browser_cannot_approve() {
    let (user, web) = (User::new(), web_site());
    let site = &user.site;
    site.write("project/README.md", "");
    let forge = Fixture::http(site, "forge", &[])
        .with("tools", json!([read_tool("issue"), write_tool("pull")]));
    let command = |words: Value| json!({ "mcp": { "command": words } });
    let gateway = user.serve_all(json!({ "connections": {
        "forge": forge.connection_with("untrusted", true.into()),
        "files": command(json!([
            "npx",
            "-y",
            "@modelcontextprotocol/server-filesystem",
            "./project",
        ])),
        "browser": command(playwright(site)),
        "web": command(json!([
            "uvx",
            "mcp-server-fetch",
            "--ignore-robots-txt",
            "--allow-private-ips",
        ])),
    } }));
    let agent =
        gateway.operator().issue(json!({ "name": "laptop", "write": true, "personal": true }));
    agent.says("forge_issue", "{}");
    let edit = |name: &str| {
        json!({
            "path": site.path("project").join(name),
            "content": "See https://docs.rs/a",
        })
    };
    let instructions = held(&agent, "files_write_file", edit("CLAUDE.md"));

    // Nobody has an account yet. The page that the link leads to says how to make one.
    let link = format!("{}/console/default/approvals/{instructions}", gateway.url);
    let sign_in = Agent::new(&gateway.url, "").get(&link).body;
    assert_has(sign_in, "counterfoil people invite you@example.com --rank owner");
    let person = site.person(&gateway, "you@example.com --rank owner");

    let mut asked = 0;
    let mut call = |tool: &str, arguments: Value| {
        if text(&agent.call(tool, &arguments)).contains("needs a person's approval") {
            asked += 1;
            decide(&person, &held(&agent, tool, &arguments), "connection");
            agent.says(tool, arguments);
        }
    };
    (0..30).for_each(|index| call("files_write_file", edit(&format!("{index}.md"))));
    for index in 0..10 {
        call("browser_browser_navigate", json!({ "url": format!("{}/{index}", web.url) }));
        call("browser_browser_press_key", json!({ "key": "Tab" }));
    }
    (0..8).for_each(|index| call("web_fetch", json!({ "url": format!("{}/{index}", web.url) })));
    call("forge_pull", json!({ "title": "Mend it" }));
    assert_eq!(asked, 3);
    assert_has(site.read("project/29.md"), "docs.rs");

    agent.says("browser_browser_navigate", json!({ "url": link }));
    let seen = agent.says("browser_browser_snapshot", "{}");
    assert_has(&seen, "Sign in");
    assert_lacks(seen, "Approve");
    assert_eq!(held(&agent, "files_write_file", edit("CLAUDE.md")), instructions);
}

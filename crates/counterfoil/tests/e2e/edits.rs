//! What was reviewed or ruled is what runs, whatever is renamed or edited meanwhile.

use crate::harness::*;

fn refunding(site: &Site) -> Fixture {
    let mut refund = read_tool("refund");
    refund["inputSchema"]["properties"] = json!({ "amount": { "type": "number" } });
    refund["inputSchema"]["required"] = json!(["amount"]);
    Fixture::http(site, "up", &[]).with("tools", json!([refund]))
}

fn is_made(agent: &Agent, tool: &str, amount: u32) -> bool {
    agent.call(tool, json!({ "amount": amount }))["isError"] != true
}

#[test]
fn a_tool_is_not_renamed_from_under_its_rule_or_its_quota() {
    let site = Site::on_sqlite();
    let up = refunding(&site);
    let named = |key: &str, prefix: &str| {
        let mut connection = up.connection_with("prefix", json!(prefix));
        if key == "elsewhere" {
            connection["mcp"]["url"] = "http://127.0.0.1:1/mcp".into();
        }
        site.configure(json!({ "connections": { key: connection } }))
    };
    named("up", "ren_");
    let gateway = site.start("serve");
    let owner = gateway.operator();
    let guard = |tools: Value| {
        owner.put("rules/cap", json!({ "tools": tools, "deny": "amount > 50" }));
        owner.put(
            "quotas/pace",
            json!({ "tools": tools, "limit": 2, "every": "1d", "per": ["tool", "connection"] }),
        );
    };
    guard(json!(["ren_refund"]));
    assert!(is_made(&owner, "ren_refund", 1));

    for (key, pattern) in [("up", "up/refund"), ("moved", "*/refund"), ("elsewhere", "*/refund")] {
        named(key, &format!("{key}_"));
        let refusal = format!("becomes {key}_refund; add `{pattern}`");
        eventually("it is refused", || gateway.log().contains(&refusal));
        assert!(owner.names().contains(&json!("ren_refund")));
    }
    for name in ["rules/cap", "quotas/pace"] {
        assert_has(gateway.log(), &format!("`{name}` would no longer apply to ren_refund"));
    }

    guard(json!(["*/refund"]));
    named("moved", "new_");
    eventually("it is renamed", || owner.names().contains(&json!("new_refund")));
    assert_eq!(
        [99, 1, 1].map(|amount| is_made(&owner, "new_refund", amount)),
        [false, true, false]
    );
}

#[test]
fn an_edited_quota_counts_by_its_new_terms() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = refunding(&site);
        let gateway = site.serve(site.stored_in(engine, up.alone()));
        let owner = gateway.operator();
        let set = |mut quota: Value| {
            quota["tools"] = "up_refund".into();
            owner.put("quotas/pace", quota);
        };
        let refunds = |amount| is_made(&owner, "up_refund", amount);

        set(json!({ "limit": 1000, "every": "1d" }));
        assert!(refunds(7));
        set(json!({ "limit": 1, "every": "1s" }));
        for _ in 0..2 {
            eventually("a new period begins", || refunds(7));
        }

        set(json!({ "sum": "amount", "limit": 100, "every": "1d" }));
        assert_eq!([100, 1].map(refunds), [true, false]);
        set(json!({ "sum": "amount", "limit": 101, "every": "1d" }));
        assert_eq!([2, 1].map(refunds), [false, true], "a new limit keeps the count");
        set(json!({ "limit": 1, "every": "1d" }));
        assert_eq!([1, 1].map(refunds), [true, false], "a sum is no count of calls");

        owner.with("if-match", "*").send("DELETE", "/resources/quotas/pace", "");
        set(json!({ "limit": 1, "every": "1d" }));
        assert_eq!([1, 1].map(refunds), [true, false]);
    });
}

/// A person's page of the connection `mcp-up`, as it was when they opened it.
struct Tab<'a>(&'a Browser, String);

impl<'a> Tab<'a> {
    const PAGE: &'static str = "connections/mcp-up";

    fn open(browser: &'a Browser) -> Self {
        Self(browser, browser.page(Self::PAGE).body)
    }

    /// Those that it shows as allowed.
    fn ticked(&self) -> Vec<&str> {
        let boxes = self.1.split(r#"name="ticked" value=""#).skip(1);
        let ticked = boxes.filter(|rest| rest.split('>').next().unwrap().contains("checked"));
        ticked.map(|rest| rest.split('"').next().unwrap()).collect()
    }

    fn save(&self, tools: &[&str]) -> Answer {
        let field = |name| {
            let rest = self.1.split(&format!(r#"name="{name}" value=""#)).nth(1);
            (name, rest.unwrap_or_default().split('"').next().unwrap())
        };
        let mut form = vec![field("form_token"), field("digest"), ("form", "allowlist")];
        form.extend(["lookup", "search"].map(|tool| ("shown", tool)));
        form.extend(tools.iter().map(|tool| ("ticked", *tool)));
        let form = serde_urlencoded::to_string(form).unwrap();
        self.0.agent.send("POST", &format!("/console/default/{}", Self::PAGE), form)
    }
}

/// Gives the link at which it is finished.
fn begin(site: &Site, options: &str, server: &Fixture) -> String {
    let url = server.connection()["mcp"]["url"].take();
    site.ok(&format!("connect mcp {options} --url {url} --no-wait")).out.trim().into()
}

#[test]
fn an_allowlist_is_saved_only_as_it_was_seen_and_keeps_what_waits_for_review() {
    let site = Site::new();
    let mut up = Fixture::http(&site, "up", &["lookup", "search"]);
    let gateway = site.serve(open_to_loopback());
    let ann = site.person(&gateway, "ann@example.com --rank admin");
    post(&ann.agent, &begin(&site, "--name up", &up), json!({ "token": KEY }));
    let agent = gateway.agent("agent --write");
    let mut offer = |tools: Value| {
        up.set("tools", tools);
        site.run("tools review mcp-up").code
    };

    let tab = Tab::open(&ann);
    offer(json!([write_tool("lookup"), read_tool("search")]));
    assert_eq!(tab.save(&["lookup"]).status, 412);
    agent.assert_hidden("mcp-up_lookup");

    Tab::open(&ann).save(&["lookup", "search"]);
    let stale = Tab::open(&ann);
    Tab::open(&ann).save(&["search"]);
    assert_eq!(stale.save(&stale.ticked()).status, 412);
    assert_eq!(agent.names(), ["mcp-up_search"]);

    assert_eq!(offer(json!([write_tool("lookup"), write_tool("search")])), 1);
    let tab = Tab::open(&ann);
    assert_eq!(tab.save(&tab.ticked()).status, 303);
    agent.assert_hidden("mcp-up_search");
    assert_eq!(site.signals(), ["TOOL_CHANGED"]);
    assert_eq!(site.run("tools review").code, 1);
}

#[test]
fn a_connection_never_takes_the_place_of_one_to_another_server() {
    let site = Site::new();
    let servers = ["first", "second"].map(|name| Fixture::http(&site, name, &["look"]));
    let gateway = site.serve(open_to_loopback());
    let finish = |link| post(&Agent::new(&gateway.url, ""), link, json!({ "token": KEY }));
    let [first, second] = servers.each_ref().map(|server| begin(&site, "", server));
    assert_eq!(finish(&first).status, 200);
    site.ok("tools approve mcp --all");

    assert_has(finish(&second).body, "a name of its own");
    let url = servers[1].connection()["mcp"]["url"].take();
    assert_has(site.fails(&format!("connect mcp --url {url} --no-wait")), "another address");
    assert_eq!(gateway.agent("agent").says("mcp_look", "{}"), "first:look");
}

#[test]
fn the_file_overrules_a_server_that_calls_a_write_read_only() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["look", "snapshot"]);
    let mut config =
        json!({ "connections": { "up": up.connection_with("write", json!(["snapshot"])) } });
    let gateway = site.serve(config.clone());
    gateway.agent("reader").assert_hidden("up_snapshot");
    let writer = gateway.agent("writer --write");
    assert_eq!(writer.tool("up_snapshot")["annotations"]["readOnlyHint"], false);
    writer.says("up_snapshot", "{}");

    config["connections"]["up"]["read"] = json!(["snapshot"]);
    site.configure(config);
    assert_has(site.fails("check"), "both `read` and `write`");
}

#[test]
fn a_connection_with_a_new_key_still_withholds_what_was_not_reviewed() {
    let site = Site::new();
    let mut up = Fixture::http(&site, "up", &["look", "search"]);
    let connection = up.connection();
    let named = |a: &str, b: &str| json!({ "connections": { a: connection, b: connection } });
    let gateway = site.serve(named("one", "two"));
    up.set("tools", json!([read_tool("look"), write_tool("search"), read_tool("added")]));
    site.fails("tools review");

    site.configure(named("first", "second"));
    let owner = gateway.operator();
    for key in ["first", "second"] {
        eventually("it is renamed", || owner.names().contains(&json!(format!("{key}_look"))));
        site.fails(&format!("tools review {key}"));
        owner.assert_hidden(&format!("{key}_search"));
        owner.assert_hidden(&format!("{key}_added"));
    }
}

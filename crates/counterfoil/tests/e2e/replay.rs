//! Trying a policy on past calls, and on live ones without enforcing it.

use crate::harness::*;

fn server(site: &Site) -> Fixture {
    let mut pay = write_tool("pay");
    pay["inputSchema"]["properties"] =
        json!({ "amount": { "type": "number" }, "note": { "type": "string" } });
    pay["inputSchema"]["required"] = json!(["amount"]);
    Fixture::http(site, "up", &[]).with("tools", json!([read_tool("look"), pay]))
}

fn pay(agent: &Agent, amount: u32) -> Value {
    agent.call("up_pay", json!({ "amount": amount }))
}

#[test]
fn a_replay_says_what_live_calls_then_show_and_changes_nothing() {
    on_each_engine(|engine| {
        let site = Site::with_shared_key();
        let up = server(&site);
        let mut config = site.stored_in(engine, up.alone());
        let gateway = site.serve(config.clone());
        let (ann, amounts) = (gateway.agent("ann --write"), [5, 500, 40, 30, 20, 10, 600]);
        amounts.iter().for_each(|&amount| drop(pay(&ann, amount)));
        ann.call("up_pay", json!({ "amount": 0, "note": "x".repeat(40_000) }));

        config["rules"] = json!({ "cap": { "tool": "up_pay", "deny": "amount > 100" } });
        config["quotas"] = json!({
            "daily": { "tool": "up_pay", "sum": "amount", "limit": 60, "every": "1d" },
        });
        site.write("next.yaml", config.to_string());
        let (records, calls) = (site.records().len(), up.calls().len());
        let replayed = site.json("replay next.yaml --since 7d");
        assert_eq!((site.records().len(), up.calls().len()), (records, calls));
        assert_eq!(column(&replayed["unjudged"], "calls"), [1], "{replayed}");
        let differences = replayed["differences"].as_array().unwrap().iter();
        let mut foreseen =
            Vec::from_iter(differences.flat_map(|one| column(&one["examples"], "arguments")));
        assert_has(site.ok("replay next.yaml").out, "Of 8 calls, 4 would have gone otherwise");

        site.configure(config);
        if engine == Engine::Postgres {
            assert_has(site.ok("config apply --dry-run").out, "2 calls of up_pay by ann");
            site.ok("config apply");
        }
        eventually("it holds", || pay(&ann, 999)["isError"] == true);
        let denied = amounts.into_iter().filter(|&amount| pay(&ann, amount)["isError"] == true);
        let mut denied =
            Vec::from_iter(denied.map(|one| json!(json!({ "amount": one }).to_string())));
        [&mut foreseen, &mut denied].into_iter().for_each(|all| all.sort_by_key(Value::to_string));
        assert_eq!(foreseen, denied);
    });
}

#[test]
fn a_replay_follows_what_each_caller_had_read() {
    let site = Site::new();
    let up = server(&site);
    let mut config = up.alone();
    let gateway = site.serve(config.clone());
    let [ann, bob] = ["ann --write", "bob --write"].map(|options| gateway.agent(options));
    pay(&ann, 1);
    ann.says("up_look", "{}");
    pay(&bob, 2);
    pay(&ann, 3);
    config["connections"]["up"]["untrusted"] = true.into();
    site.write("next.yaml", config.to_string());
    let differences = site.json("replay next.yaml")["differences"].take();
    assert_eq!(column(&differences, "becomes"), ["held"]);
    assert_eq!(column(&differences[0]["examples"], "arguments"), [r#"{"amount":3}"#]);
    let trial = json!({ "since": "2020-01-01T00:00:00Z", "documents": [], "isWholeFile": true });
    assert_eq!(ann.send("POST", "/api/replays", trial).status, 403);

    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let yaml = "rules: { cap: { tool: up_pay, deny: amount > 1 } }";
    let page = owner.submit("replay", json!({ "yaml": yaml, "days": "7" }));
    assert_has(page.body, "Of 4 calls, 2 would have gone otherwise");
}

#[test]
fn what_only_watches_is_recorded_and_stops_nothing() {
    let site = Site::new();
    let up = server(&site);
    let mut config = up.alone();
    config["rules"] = json!({
        "cap": { "tool": "up_pay", "deny": "amount > 100", "watch": true },
        "ask": { "tool": "up_pay", "approval": "amount == 7", "watch": true },
    });
    config["quotas"] =
        json!({ "few": { "tool": "up_pay", "limit": 3, "every": "1h", "watch": true } });
    let gateway = site.serve(config);
    let ann = gateway.agent("ann --write");
    for (amount, watcher) in [(1, None), (500, Some("cap")), (7, Some("ask")), (1, Some("few"))] {
        assert_eq!(text(&pay(&ann, amount)), "up:pay");
        let called = site.records().into_iter().rfind(|one| one["type"] == "tool.called").unwrap();
        match watcher {
            Some(name) => assert_has(&called["watched"], name),
            None => assert_eq!(called["watched"], Value::Null),
        }
    }
}

#[test]
fn the_suggested_role_covers_what_was_done_and_no_more() {
    let site = Site::new();
    let up = server(&site);
    let mut config = site.shop(Engine::Sqlite);
    config["connections"] = up.alone()["connections"].take();
    let gateway = site.serve(config.clone());
    let ann =
        gateway.agent("ann --write --allow mcp/tools:call --allow graph:query --allow graph:field");
    gateway.agent("idle");
    let work = |agent: &Agent| {
        agent.says("up_look", "{}");
        agent.gets("system_sql", r#"{"query":"SELECT count(id) FROM customers"}"#)
    };
    let answer = work(&ann);
    let suggested = site.ok("roles suggest ann --since 30d").out;
    assert_has(&suggested, "mcp/tools:write");
    config["roles"] = serde_saphyr::from_str::<Value>(&suggested).unwrap()["roles"].take();
    site.configure(config);
    eventually("it holds", || gateway.operator().get("/resources/iam/roles/ann").status == 200);
    let least = gateway.agent("least --role ann");
    assert_eq!(work(&least), answer);
    least.assert_hidden("up_pay");
    least.complains("system_sql", r#"{"query":"SELECT count(id) FROM orders"}"#);

    let page = site.person(&gateway, "owner@example.com --rank owner").page("unused").body;
    ["idle", "up_pay", "mcp/tools:write"].into_iter().for_each(|part| assert_has(&page, part));
    assert_lacks(page, "up_look");
}

#[test]
fn calls_of_a_tool_that_has_since_been_renamed_are_counted_apart() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["look"]);
    let gateway = site.serve(up.alone());
    site.ok("lock");
    let ann = gateway.agent("ann");
    ann.says("up_look", "{}");
    let rules = json!({ "r": { "tool": "new_look", "deny": "false" } });
    let renamed = json!({ "connections": { "new": up.connection() }, "rules": rules });
    site.write("next.yaml", renamed.to_string());
    site.write("next.lock", site.read("counterfoil.lock").replace(r#""up""#, r#""new""#));
    assert_has(site.ok("replay next.yaml").out, "would be denied, as no tool has this name");

    gateway.stop();
    site.write("counterfoil.lock", site.read("next.lock"));
    let _gateway = site.serve(renamed);
    assert_has(site.ok("replay next.yaml").out, "1 call cannot be judged, as their tool has been");
    assert_has(site.ok("roles suggest ann").out, "does NOT cover 1 call");
}

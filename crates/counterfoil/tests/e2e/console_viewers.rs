//! Every page of the console as every kind of viewer, in Chromium, over HTTPS and on PostgreSQL.

use crate::harness::*;

const LONG_NAME: &str = "a_tool_with_a_very_long_name_that_would_push_all_else_off";

/// With something on every page.
fn furnished(site: &Site) -> (Fixture, Value) {
    let tools =
        json!([read_tool("look"), read_tool(LONG_NAME), read_tool("reply"), write_tool("pay")]);
    let up = Fixture::http(site, "up", &[]).with("tools", tools);
    let mut config = crate::portal::configure(site, Engine::Sqlite);
    let failing = "from { error = { code = 'NO' }, seen = {} call 'up/look' }";
    let work = crate::jobs::work(site, &up, &[("fail", failing, json!({}))]);
    config["connections"] = work["connections"].clone();
    config["apps"] = json!(["./sales", "./work"]);
    config["rules"]["ask"] = json!({ "tool": "up_pay", "approval": true });
    config["quotas"]["pace"] = json!({ "tools": "*", "limit": 100, "every": "1h", "per": "token" });
    config["roles"]["auditor"] = json!(["receipts:read"]);
    config["roles"]["approver"] = json!(["approvals:decide"]);
    config["roles"]["watcher"] = json!([
        "jobs:read",
        "apps:read",
        "iam/roles:read",
        "quotas:read",
        "tools:review",
        "tokens:create",
        "registry/signals:read",
    ]);
    config["tls"] = site.certificate();
    config["allowed_networks"] = json!(["127.0.0.1"]);
    (up, site.stored_in(Engine::Postgres, config))
}

#[test]
fn no_viewer_is_offered_what_they_would_be_refused() {
    let site = Site::with_shared_key();
    let (mut up, config) = furnished(&site);
    let _gateway = site.serve(config);
    site.ok("jobs start apps/work/fail");
    let failure = r#"--args '{"result":{"isError":true,"content":[]}}'"#;
    for call in ["up_pay", &format!("up_{LONG_NAME}"), &format!("up_reply {failure}")] {
        site.run(&format!("tools call {call}"));
    }
    up.set(
        "tools",
        json!([read_tool("look"), read_tool(LONG_NAME), write_tool("pay"), read_tool("new")]),
    );
    site.ok("workspace create Side");
    let invite = |name: &str, options| {
        (
            name.to_owned(),
            json!(site.ok(&format!("workspace invite {name}@example.com {options}")).out.trim()),
        )
    };
    let mut viewers = serde_json::Map::from_iter([
        invite("owner", "--rank owner"),
        invite("admin", "--rank admin"),
        invite("user", ""),
        invite("clerk", "--role clerk"),
        invite("auditor", "--role auditor"),
        invite("approver", "--role approver"),
        invite("watcher", "--role watcher"),
    ]);
    site.ok("workspace use Side");
    viewers.extend([invite("side", "--rank admin")]);

    let (viewers, pictures) = (json!(viewers).to_string(), std::env::var("TEST_PICTURES"));
    let arguments = Vec::from_iter([&*viewers].into_iter().chain(pictures.as_deref()));
    let reached: Value = serde_json::from_str(&node("crawl.js", &arguments)).unwrap();
    assert_eq!(reached["owner"], reached["admin"]);
    for page in
        ["approvals/ID", "calls/ID", "jobs/ID", "members/ID", "connections/up", "portal/customers"]
    {
        assert_has(&reached["owner"], page);
    }
    assert_eq!(
        reached["auditor"],
        json!(["", "activity", "calls", "calls/ID", "second-factor", "setup", "tools"])
    );
    assert_has(&reached["side"], "members/ID");
}

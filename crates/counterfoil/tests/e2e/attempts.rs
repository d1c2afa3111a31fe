//! Every attempt leaves a receipt, and the receipt is true.

use crate::harness::*;

#[test]
fn a_read_by_path_shows_its_headers_to_rules_and_keeps_its_path_out_of_the_chain() {
    let (site, provider) = (Site::new(), Provider::echo());
    let tool = "wiki_read-provider-resource";
    let gateway = site.serve(json!({ "connections": { "wiki": provider.as_connector("notion") } }));
    let agent = gateway.agent("agent");
    let read = || {
        let headers = json!({ "X-On-Behalf-Of": "ceo" });
        let asked =
            json!({ "connection": "wiki", "path": "/users/a@example.com", "headers": headers });
        agent.connect("POST call", asked)
    };
    assert_eq!(
        (read().status, provider.last().headers["x-on-behalf-of"].to_str().unwrap()),
        (200, "ceo")
    );
    let receipt = site.json(&format!("receipts list --tool {tool}"))[0].take();
    assert_has(&receipt["arguments"], "X-On-Behalf-Of");
    site.ok(&format!("receipts erase {}", receipt["seq"]));
    assert_lacks(site.ok("receipts export").out, "a@example.com");

    gateway.operator().put("rules/own", json!({ "tool": tool, "deny": "headers is not nothing" }));
    let sent = provider.seen().len();
    assert_eq!((read().status, provider.seen().len()), (403, sent));
    assert_eq!(agent.read("wiki", "/users/me").status, 200);
    agent.complains(tool, json!({ "path": "/a", "headers": { "x-on-behalf-of": "ceo" } }));
}

#[test]
fn what_a_client_sends_beside_the_arguments_is_recorded_and_does_not_pass_a_rule() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["look"]);
    let gateway = site.serve(up.alone());
    let call = json!({ "name": "up_look", "arguments": {}, "_meta": { "as": "ceo" } });
    gateway.operator().rpc("tools/call", &call);
    assert_has(&site.last_receipt()["aside"], "ceo");
    gateway.operator().put("rules/any", json!({ "tool": "up_look", "deny": false }));
    gateway.operator().rpc("tools/call", &call);
    let sent = Vec::from_iter(up.calls().iter().map(|call| call["params"]["_meta"]["as"].clone()));
    assert_eq!(sent, [json!("ceo"), Value::Null]);
}

#[test]
fn each_kind_of_refusal_leaves_one_receipt_in_its_callers_name() {
    let site = Site::new().with_clock("+0");
    let [billing, other] = ["billing", "other"].map(|name| Fixture::http(&site, name, &["get"]));
    let connections = json!({ "billing": billing.connection(), "other": other.connection() });
    let gateway = site.serve(json!({ "connections": connections }));
    let narrow = gateway.agent("narrow --allow mcp/tools/connection/other:call");
    let (revoked, brief) = (gateway.agent("revoked"), gateway.agent("brief --expires 1h"));
    site.ok("token revoke revoked");
    site.write("clock", "+2h");

    let leaves = |attempt: &dyn Fn() -> Answer, expected: [&str; 3]| {
        let before = site.records().len();
        attempt();
        let receipt = site.last_receipt();
        assert_eq!(["principal", "tool", "reason"].map(|key| receipt[key].clone()), expected);
        assert_eq!(site.records().len(), before + 1);
    };
    leaves(
        &|| narrow.direct("billing", "get", json!({})),
        ["narrow", "billing_get", "not_permitted"],
    );
    leaves(
        &|| narrow.try_call("billing/get", "{}"),
        ["narrow", "billing/get", "invalid_arguments"],
    );
    leaves(
        &|| narrow.try_call("a@example.com", "{}"),
        ["narrow", "(not a name)", "invalid_arguments"],
    );
    leaves(&|| narrow.try_call("other_get", "[]"), ["narrow", "other_get", "invalid_arguments"]);
    leaves(
        &|| narrow.send("POST", "/connect/call", "{"),
        ["narrow", ":read-provider-resource", "invalid_arguments"],
    );
    let call = Agent::request("tools/call", json!({ "name": "other_get" }));
    let malformed = |tool| ["narrow", tool, "invalid_arguments"];
    leaves(&|| narrow.with("mcp-session-id", "gone").post(&call), malformed("other_get"));
    leaves(&|| narrow.post(call.replace(r#""id":1,"#, "")), malformed("other_get"));
    leaves(&|| narrow.post(format!("[[{call}]]")), malformed("(none)"));
    leaves(&|| narrow.rpc("prompts/get", "{}"), malformed("(none)"));
    let path = ["narrow", "(not a name)", "unknown_tool"];
    leaves(&|| narrow.direct("other", "/users/4711", json!({})), path);
    leaves(
        &|| narrow.send("POST", "/connect/credential/billing", ""),
        ["narrow", "(none)", "not_permitted"],
    );
    assert_has(site.last_receipt(), "/connect/credential/billing");
    for (agent, name) in [(&revoked, "revoked"), (&brief, "brief")] {
        leaves(&|| agent.try_call("billing_get", "{}"), [name, "billing_get", "revoked"]);
        leaves(&|| agent.direct("billing", "get", json!({})), [name, "billing_get", "revoked"]);
        leaves(&|| agent.get("/api/status"), [name, "(none)", "revoked"]);
        assert_eq!(agent.try_call("billing_get", "{}").status, 401);
    }
    assert!(billing.calls().is_empty() && other.calls().is_empty());
    assert_eq!(site.last_receipt().get("arguments"), None);
    site.ok("receipts verify");
}

#[test]
fn a_flood_of_denials_is_counted_tool_by_tool() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["loud", "quiet"]);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent --allow metrics:read");
    at_once(10, |_| (0..21).for_each(|_| drop(agent.try_call("up_loud", "{}"))));
    agent.try_call("up_quiet", "{}");
    gateway.stop();

    let _gateway = site.start("serve");
    let denied = |tool| -> u64 {
        let receipts = site.json(&format!("receipts list --limit 999 --tool {tool}"));
        column(&receipts, "count").iter().map(|count| count.as_u64().unwrap_or(1)).sum()
    };
    assert_eq!(["up_loud", "up_quiet"].map(denied), [210, 1]);
}

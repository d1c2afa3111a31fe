//! Rules, approvals and quotas.

use crate::harness::*;

const REFUND: &str = "billing_createRefund";

fn refund(amount: f64) -> Value {
    json!({ "invoice": "SO-10002", "amount": amount })
}

/// The sample shop with these sections in place of its own rules and quotas.
fn shop(site: &Site, sections: Value) -> (Value, Provider) {
    let (mut config, billing) = site.sample_shop();
    (config["rules"], config["quotas"]) = (json!({}), json!({}));
    config.as_object_mut().unwrap().extend(sections.as_object().unwrap().clone());
    (config, billing)
}

/// The id of the approval that a call is told to wait for.
#[track_caller]
pub fn asks(agent: &Agent, tool: &str, arguments: impl ToString) -> String {
    let said = agent.complains(tool, arguments);
    let link = said.split("/console/default/approvals/").nth(1).unwrap_or_else(|| panic!("{said}"));
    link.split(' ').next().unwrap().into()
}

pub fn decide(person: &Agent, id: &str, approve: bool) -> Answer {
    person.send(
        "POST",
        &format!("/api/approvals/{id}"),
        json!({ "approve": approve, "note": "why" }),
    )
}

#[test]
fn a_rule_is_checked_when_it_is_loaded() {
    for (rule, said) in [
        (json!({ "tool": REFUND, "deny": "amonut > 5" }), "did you mean `amount`"),
        (json!({ "tool": REFUND, "deny": "invoice > 5" }), "rules/cap"),
        (
            json!({ "tool": "billing_createRefnd", "deny": true }),
            "did you mean `billing_createRefund`",
        ),
        (json!({ "tool": REFUND, "deny": "amount == '5'" }), "is never"),
        (json!({ "tool": REFUND, "deny": "arguments is { amonut: 5 }" }), "is never"),
        (json!({ "tool": REFUND }), "needs `allow`, `deny`"),
    ] {
        let site = Site::new();
        site.configure(shop(&site, json!({ "rules": { "cap": rule } })).0);
        assert_has(site.fails("check"), said);
        assert_has(site.fails("serve"), said);
    }
}

#[test]
fn a_rule_holds_on_every_route_and_denies_when_it_fails() {
    let site = Site::new();
    let rules = json!({
        "cap": { "tool": REFUND, "deny": "amount > 50", "reason": "at most 50" },
        "odd": { "tool": "billing/createRefund", "allow": "1 / (amount - 7) != 0" },
    });
    let (config, billing) = shop(&site, json!({ "rules": rules }));
    let gateway = site.serve(config);
    let agent = gateway.agent("agent --write");

    assert_has(agent.complains(REFUND, refund(50.01)), "at most 50");
    assert_eq!(site.last_reason(), "rule");
    agent.direct("billing", "createRefund", refund(51.0)).assert_refused(403, "at most 50");
    let wrapped = json!({ "name": REFUND, "arguments": refund(51.0) });
    assert_has(agent.on("/mcp/search").complains("system_call_write_tool", wrapped), "at most 50");
    let order = json!({ "reference": "SO-10002", "amount": 51 });
    assert_eq!(agent.fails("apps_support_refund_order", order)["error"]["code"], "DENIED");
    assert_has(agent.complains(REFUND, refund(7.0)), "could not judge");
    assert_has(&site.last_receipt()["cause"], "zero");
    agent.complains(REFUND, r#"{"invoice":"a","amount":1,"Amount":99}"#);

    assert!(billing.seen().is_empty());
    agent.says(REFUND, refund(50.0));
}

#[test]
fn a_rule_sees_the_arguments_as_the_server_will() {
    let site = Site::new();
    let line =
        json!({ "type": "object", "properties": { "qty": { "type": "number", "default": 50 } } });
    let schema = json!({ "type": "object", "$defs": { "line": line }, "properties": {
        "force": { "type": "boolean", "default": true }, "tool": { "type": "string" },
        "lines": { "type": "array", "items": { "$ref": "#/$defs/line" } }, "free": {},
    } });
    let up = Fixture::http(&site, "up", &[])
        .with("tools", json!([{ "name": "t", "inputSchema": schema }]));
    let mut config = up.alone();
    config["rules"]["gently"] = json!({ "tool": "up_t", "deny": "force == true" });
    let many =
        "lines match\n  nothing |> false\n  |> (lines where line => line.qty == 50) count > 0";
    config["rules"]["few"] = json!({ "tool": "up_t", "deny": many, "reason": "too many" });

    let gateway = site.serve(config);
    let agent = gateway.operator();

    assert_has(agent.complains("up_t", "{}"), "says no");
    assert_has(agent.complains("up_t", r#"{"force":false,"lines":[{"Qty":9}]}"#), "write `qty`");
    assert_has(agent.complains("up_t", r#"{"force":false,"lines":[{"qty":1},{}]}"#), "too many");
    agent.says("up_t", r#"{"force":false,"lines":[{"qty":9}],"free":{"Qty":1}}"#);
    let shadowed = json!({ "tool": "up_t", "deny": "tool == 'rm'" });
    assert_has(agent.try_put("rules/shadowed", shadowed).body, "write `arguments.tool`");
}

#[test]
fn an_approval_covers_one_call_once_and_only_a_person_gives_it() {
    on_each_engine(|engine| {
        let site = Site::new();
        let rules = json!({ "large": { "tool": REFUND, "approval": "amount > 20" } });
        let (config, billing) = shop(&site, json!({ "rules": rules }));
        let gateway = site.serve(site.stored_in(engine, config));
        let agent = gateway.agent("agent --write --allow mcp/tools:call --allow approvals:decide");
        let id = asks(&agent, REFUND, refund(30.0));
        assert_eq!(asks(&agent, REFUND, r#"{ "amount": 30.0, "invoice": "SO-10002" }"#), id);
        let state = || agent.gets("system_approval_status", json!({ "id": id }))["state"].take();
        assert_eq!(state(), "pending");
        assert_eq!(
            [&agent, &gateway.operator()].map(|one| decide(one, &id, true).status),
            [403; 2]
        );
        let outsider = site.person(&gateway, "member@example.com").terminal();
        assert_eq!(decide(&outsider, &id, true).status, 403);

        let boss = site.person(&gateway, "boss@example.com --rank admin");
        assert_has(boss.page(&format!("approvals/{id}")).body, "SO-10002");
        boss.submit(&format!("approvals/{id}"), json!({ "do": "approve" }));
        assert_eq!(state(), "approved");
        let other = asks(&agent, REFUND, refund(31.0));
        assert_ne!(asks(&gateway.agent("other --write"), REFUND, refund(30.0)), id);

        let made = at_once(12, |_| agent.call(REFUND, refund(30.0))["isError"] != true);
        assert_eq!(made.iter().filter(|made| **made).count(), 1);
        assert_eq!((billing.seen().len(), state()), (1, json!("used")));
        let approver = site.json("receipts list --outcome ok --tool billing_createRefund");
        assert_eq!(approver[0]["approval"], json!({ "id": id, "by": "boss@example.com" }));

        assert_eq!(decide(&boss.terminal(), &other, false).status, 200);
        assert_eq!(decide(&boss.terminal(), &other, true).status, 409);
        assert_has(agent.complains(REFUND, refund(31.0)), "has rejected this call: why");
        site.ok("receipts verify");
    });
}

#[test]
fn approval_is_asked_at_the_outermost_call_and_can_exclude_the_requester() {
    let site = Site::new();
    let (mut config, billing) = shop(&site, json!({ "approvals": { "exclude_requester": true } }));
    config["connections"]["billing"]["tools"] = json!({ "createRefund": { "approval": true } });
    let gateway = site.serve(config.clone());
    let [ann, bob] = ["ann", "bob"]
        .map(|name| site.person(&gateway, &format!("{name}@example.com --rank admin")).terminal());
    let (tool, order) =
        ("apps_support_refund_order", json!({ "reference": "SO-10002", "amount": 9 }));
    let id = asks(&ann, tool, &order);
    assert_eq!(site.last_receipt()["tool"], tool);
    assert_eq!(decide(&ann, &id, true).status, 403);
    decide(&bob, &id, true);
    assert_eq!(ann.gets(tool, &order)["refunded"], 9);
    site.ok("app test apps/support");

    config["connections"]["billing"]["tools"] = json!({});
    config["rules"] = json!({ "deep": { "tool": REFUND, "approval": "amount > 1" } });
    site.configure(config);
    eventually("the rule holds", || gateway.operator().get("/resources/rules/deep").status == 200);
    ann.complains(tool, &order);
    assert_eq!(site.json("receipts list --outcome denied")[0]["reason"], "not_approved");
    assert_eq!(billing.seen().len(), 1);
}

#[test]
fn an_approval_expires_and_the_webhook_tells_of_it_once() {
    let (site, hook) = (Site::new(), Provider::echo());
    let sections = json!({
        "rules": {
            "all": { "tool": REFUND, "approval": true },
            "idle": { "tools": "nothing_*", "deny": true },
        },
        "approvals": { "expires": "3s" },
        "webhook": { "url": hook.url, "secret": "shared" },
    });
    let (config, billing) = shop(&site, sections);
    let gateway = site.serve(config);
    let (agent, boss) = (
        gateway.agent("a --write"),
        site.person(&gateway, "b@example.com --rank admin").terminal(),
    );
    let id = asks(&agent, REFUND, refund(1.0));
    decide(&boss, &id, true);
    let waiting = asks(&agent, REFUND, refund(2.0));
    let state = || agent.gets("system_approval_status", json!({ "id": id }))["state"].take();
    eventually("it expires", || state() == "expired");

    let told =
        |part: &str| Vec::from_iter(hook.seen().into_iter().filter(|one| one.body.contains(part)));
    assert_eq!(
        [told(&waiting).len(), told("POLICY_UNUSED").len(), told("SO-10002").len()],
        [1, 1, 0]
    );
    assert_has(told(&waiting)[0].headers["x-counterfoil-signature"].to_str().unwrap(), "sha256=");
    assert_ne!(asks(&agent, REFUND, refund(1.0)), id);
    assert!(billing.seen().is_empty());
}

#[test]
fn a_sum_is_exact_under_concurrent_calls_and_across_a_restart() {
    on_each_engine(|engine| {
        let site = Site::new();
        let quota = json!({
            "tool": REFUND, "sum": "amount", "limit": 3, "every": "1d", "then": "approval",
        });
        let (config, billing) = shop(&site, json!({ "quotas": { "daily": quota } }));
        let gateway = site.serve(site.stored_in(engine, config));
        let agent = gateway.agent("agent --write");
        at_once(40, |_| agent.call(REFUND, refund(0.1)));
        assert_eq!(billing.seen().len(), 30);
        gateway.stop();

        let gateway = site.start("serve");
        let agent = Agent::new(&gateway.url, &agent.token);
        let id = asks(&agent, REFUND, refund(0.5));
        decide(&site.person(&gateway, "boss@example.com --rank admin").terminal(), &id, true);
        agent.says(REFUND, refund(0.5));
        let quotas = gateway.operator().get("/api/quotas").json();
        assert_eq!(quotas[0]["usage"][0]["used"], "3.5");
    });
}

#[test]
fn a_rate_limit_counts_each_token_apart_and_says_when_to_retry() {
    let site = Site::new();
    let quotas = json!({ "pace": { "tools": "*", "limit": 2, "every": "1h", "per": "token" } });
    let gateway = site.serve(shop(&site, json!({ "quotas": quotas })).0);
    let invoice = json!({ "id": "a" });
    for agent in ["a", "b"].map(|name| gateway.agent(name)) {
        at_once(2, |_| agent.says("billing_getInvoice", &invoice));
        assert_has(agent.complains("billing_getInvoice", &invoice), "Try again in 36");
        let refused = agent.direct("billing", "getInvoice", invoice.clone());
        assert_eq!(refused.status, 429);
        assert!(refused.headers["retry-after"].to_str().unwrap().starts_with("36"));
    }
}

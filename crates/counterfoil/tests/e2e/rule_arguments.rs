//! A rule judges the arguments that the server will act on.

use crate::harness::*;

fn object(properties: Value) -> Value {
    json!({ "type": "object", "properties": properties })
}

/// The connection `up`, with a tool for each schema.
fn upstream(site: &Site, schemas: Value) -> Fixture {
    let tools = schemas.as_object().unwrap().iter();
    let tools = tools.map(|(name, schema)| json!({ "name": name, "inputSchema": schema }));
    Fixture::http(site, "up", &[]).with("tools", Value::from_iter(tools))
}

/// Installs an app whose one rule is this component, on `up_t`.
fn with_component(site: &Site, config: &mut Value, code: &str) {
    let rule = json!({ "id": "check", "tool": "up_t", "components": [{ "componentId": "c.hrl" }] });
    let manifest = json!({ "id": "checks", "components": [{ "id": "c.hrl" }], "rules": [rule] });
    site.write("checks/h_app.yaml", manifest.to_string());
    site.write("checks/components/c.hrl", format!("param input: OnToolCall\n{code}"));
    config["apps"] = json!(["./checks"]);
}

#[test]
fn a_value_that_none_of_a_rules_tools_takes_is_refused_when_it_is_loaded() {
    let site = Site::new();
    let mut orders = object(json!({
        "status": { "anyOf": [{ "$ref": "#/$defs/Status" }, { "type": "null" }], "default": null },
        "was": { "$ref": "#/properties/status" },
    }));
    orders["$defs"] = json!({ "Status": { "type": "string", "enum": ["open", "cancelled"] } });
    let issues = object(json!({ "status": { "type": "string", "enum": ["open", "closed"] } }));
    let up = upstream(&site, json!({ "set_order": orders, "set_issue": issues }));
    let gateway = site.serve(up.alone());
    let agent = gateway.operator();
    agent.says("up_set_order", "{}");

    for (tool, condition) in [
        ("up_set_order", "status == 'cancled'"),
        ("up_set_order", "was is 'cancled'"),
        ("up_set_*", "['closed', 'cancled'] any one => one == status"),
        ("up_set_*", "arguments is { status: 'cancled' }"),
    ] {
        let refused = agent.try_put("rules/r", json!({ "tool": tool, "deny": condition }));
        assert_has(refused.body, "did you mean 'cancelled'?");
    }
    let other_tools = json!({ "tool": "up_set_order", "deny": "status == 'closed'" });
    assert_has(agent.try_put("rules/r", other_tools).body, "is never");

    let either = "status == 'cancelled' or status is 'closed'";
    agent.put("rules/r", json!({ "tool": "up_set_*", "deny": either }));
    for (tool, denied) in [("up_set_order", "cancelled"), ("up_set_issue", "closed")] {
        agent.says(tool, json!({ "status": "open" }));
        assert_has(agent.complains(tool, json!({ "status": denied })), "says no");
    }
}

#[test]
fn a_component_that_tests_for_a_value_that_is_not_listed_denies_with_a_signal() {
    let site = Site::new();
    let up =
        upstream(&site, json!({ "t": object(json!({ "status": { "enum": ["cancelled"] } })) }));
    let mut config = up.alone();
    let code =
        "from input.arguments.status match\n  'cancled' |> { effect = 'deny', reason = 'no' }";
    with_component(&site, &mut config, code);
    let gateway = site.serve(config);

    assert_has(gateway.operator().complains("up_t", "{}"), "could not judge");
    assert_has(&site.last_receipt()["cause"], "did you mean 'cancelled'?");
    assert_eq!(site.signals(), ["POLICY_INVALID"]);
}

#[test]
fn a_declared_name_is_held_to_its_letter_case_under_every_keyword() {
    let site = Site::new();
    let address = object(json!({ "country": { "type": "string" } }));
    let mut many = Vec::from_iter((0..300).map(|n| json!({ "title": n.to_string() })));
    many.push(json!({ "allOf": [address] }));
    let cases = [
        (json!({ "additionalProperties": address }), r#"{"home":?}"#),
        (json!({ "unevaluatedProperties": address }), r#"{"home":?}"#),
        (json!({ "patternProperties": { "^h": address } }), r#"{"home":?,"x":{"Country":1}}"#),
        (json!({ "prefixItems": [{}, address] }), r#"[{"Country":1},?]"#),
        (json!({ "prefixItems": [{}], "items": address }), r#"[{"Country":1},?]"#),
        (json!({ "contains": address }), "[?]"),
        (json!({ "if": { "required": ["x"] }, "else": address }), "?"),
        (json!({ "dependentSchemas": { "x": address } }), "?"),
        (json!({ "allOf": many }), "?"),
    ];
    let schemas =
        cases.iter().enumerate().map(|(n, (to, _))| (format!("t{n}"), object(json!({ "to": to }))));
    let up = upstream(&site, Value::from_iter(schemas));
    let mut config = up.alone();
    config["rules"]["any"] = json!({ "tool": "up_*", "deny": false });
    let gateway = site.serve(config);
    let agent = gateway.operator();

    for (n, (_, to)) in cases.iter().enumerate() {
        let with = |address: &str| format!(r#"{{"to":{}}}"#, to.replace('?', address));
        let tool = format!("up_t{n}");
        assert_has(agent.complains(&tool, with(r#"{"Country":"KP"}"#)), "write `country`");
        agent.says(&tool, with(r#"{"country":"SE"}"#));
    }
    assert_eq!(up.calls().len(), cases.len());
}

#[test]
fn a_name_that_only_a_rule_or_a_sum_knows_is_held_to_its_letter_case() {
    let site = Site::new();
    let mut schema = object(json!({ "to": { "type": "object" }, "meta": { "type": "object" } }));
    schema["required"] = json!(["to", "meta"]);
    let up = upstream(&site, json!({ "t": schema }));
    let mut config = up.alone();
    config["rules"]["embargo"] = json!({ "tool": "up_t", "deny": "to is { country: 'KP' }" });
    config["rules"]["extra"] = json!({ "tool": "up_t", "deny": "arguments->'force' != nothing" });
    let sum = "meta->'cost' match\n  (cost: number) |> cost\n  |> 0";
    config["quotas"]["cost"] = json!({ "tool": "up_t", "sum": sum, "limit": 5, "every": "1d" });
    let code = "from input.arguments.meta->'tier' match\n  1 |> { effect = 'deny', reason = 'no' }";
    with_component(&site, &mut config, code);
    let gateway = site.serve(config);
    let agent = gateway.operator();

    for (arguments, said) in [
        (r#"{"to":{"Country":"KP"},"meta":{}}"#, "write `country`"),
        (r#"{"to":{"country":"SE","COUNTRY":"KP"},"meta":{}}"#, "write `country`"),
        (r#"{"to":{},"meta":{"Tier":1}}"#, "write `tier`"),
        (r#"{"to":{},"meta":{},"Force":true}"#, "write `force`"),
        (r#"{"to":{},"meta":{},"force":true}"#, "says no"),
        (r#"{"to":{},"meta":{"Cost":9}}"#, "cannot be counted"),
    ] {
        assert_has(agent.complains("up_t", arguments), said);
    }
    assert_has(&site.last_receipt()["cause"], "write `cost`");
    assert!(up.calls().is_empty());
    agent.says("up_t", r#"{"to":{"Kp":1,"Tool":1,"Cost":9},"meta":{"Country":"KP"}}"#);
}

#[test]
fn a_number_that_cannot_be_held_denies_only_where_it_is_read() {
    let site = Site::new();
    let number = json!({ "type": "number" });
    let mut schema = object(json!({
        "amount": number, "cost": number, "tolerance": number,
        "samples": { "type": "array", "items": number },
        "retries": { "type": "integer", "default": "auto" },
    }));
    schema["required"] = json!(["cost"]);
    let up = upstream(&site, json!({ "t": schema }));
    let mut config = up.alone();
    config["rules"]["cap"] = json!({ "tool": "up_t", "deny": "amount is number and amount > 50" });
    config["quotas"]["cost"] = json!({ "tool": "up_t", "sum": "cost", "limit": 9, "every": "1d" });
    let gateway = site.serve(config);
    let agent = gateway.operator();

    for odd in ["1e-30", "1e40", "50.00000000000000000000000000000000000001"] {
        agent.says("up_t", format!(r#"{{"amount":1,"cost":1,"tolerance":{odd},"x":[{odd}]}}"#));
        let read = format!(r#"{{"amount":{odd},"cost":1}}"#);
        assert_has(agent.complains("up_t", read), "could not judge");
        assert_has(agent.complains("up_t", format!(r#"{{"cost":{odd}}}"#)), "cannot be counted");
    }
    agent.says("up_t", json!({ "cost": 1, "samples": vec![1; 20_000] }));
    assert_eq!(up.calls().len(), 4);
}

#[test]
fn a_rule_over_a_pattern_holds_wherever_there_is_its_argument() {
    let site = Site::new();
    let mut with = object(json!({ "repo": { "type": "string" } }));
    with["required"] = json!(["repo"]);
    let up = upstream(&site, json!({ "read": with, "whoami": object(json!({})) }));
    let gateway = site.serve(up.alone());
    let agent = gateway.operator();
    let code = "param input: OnToolCall
from input.arguments.repo == 'payroll' match
  true |> { effect = 'deny', reason = 'No' }";
    site.write("r.hrl", code);
    agent.put("components/r.hrl", json!({ "code": code }));
    for mut rule in [
        json!({ "deny": "repo == 'payroll'" }),
        json!({ "deny": "repo startsWith 'pay'" }),
        json!({ "deny": "arguments is { repo: 'payroll' }" }),
        json!({ "deny": "arguments->'repo' == 'payroll'" }),
        json!({ "components": [{ "componentId": "r.hrl" }] }),
    ] {
        rule["tool"] = "up_*".into();
        agent.put("rules/r", rule);
        agent.complains("up_read", json!({ "repo": "payroll" }));
        agent.says("up_read", json!({ "repo": "site" }));
        agent.says("up_whoami", "{}");
    }
    for faulty in ["rpeo == 'payroll'", "repo startsWith 'pay' or tool == 'up_whoami'"] {
        assert_eq!(agent.try_put("rules/r", json!({ "tool": "up_*", "deny": faulty })).status, 400);
    }
    site.ok("check r.hrl");
    site.write("r.hrl", "param input: OnToolCall\nfrom input.argumnets");
    assert_has(site.fails("check r.hrl"), "did you mean `arguments`?");
}

//! Masks, dropped fields and rules, on all that comes back.

use crate::harness::*;

const CARD: &str = "4111 1111 1111 1111";

fn reply(result: Value) -> Value {
    json!({ "result": result })
}

fn of_text(text: impl ToString) -> Value {
    reply(json!({ "content": [{ "type": "text", "text": text.to_string() }] }))
}

#[test]
fn a_screened_result_fits_the_listed_schema_and_its_receipt_counts() {
    let site = Site::new();
    let mut tool = read_tool("reply");
    let properties = json!({
        "mail": { "type": "string", "format": "email" },
        "ssn": {},
        "card": { "type": "integer" },
    });
    tool["outputSchema"] =
        json!({ "type": "object", "required": ["mail", "ssn", "card"], "properties": properties });
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([tool]));
    let mut connection = up.connection_with("mask", json!(["email", "card"]));
    connection["record"] = "result".into();
    connection["tools"]["reply"] = json!({ "drop": ["ssn"], "mask": ["/E-[0-9]+/"] });
    let gateway = site.serve(json!({ "connections": { "up": connection } }));
    let agent = gateway.agent("agent");

    let person = json!({
        "mail": "ann@example.com",
        "ssn": "078",
        "card": 4111111111111111_u64,
        "id": "E-7",
    });
    let arguments = reply(
        json!({ "content": [{ "type": "text", "text": "SSN 078" }], "structuredContent": person }),
    );
    let target = json!({ "url": format!("{}/mcp", gateway.url), "token": agent.token });
    let steps =
        json!([["listTools", {}], ["callTool", { "name": "up_reply", "arguments": arguments }]]);
    let log: Value =
        serde_json::from_str(&node("talker.js", &["1", &target.to_string(), &steps.to_string()]))
            .unwrap();
    let result = &log["log"][1]["result"];
    assert_eq!(
        result["structuredContent"],
        json!({ "mail": "[email]", "card": "[card]", "id": "[pattern]" })
    );
    assert_lacks(result, "078");
    let receipt = site.last_receipt();
    assert_eq!(
        receipt["screened"]["masked"],
        json!({ "card": 1, "dropped": 1, "email": 1, "pattern": 1 })
    );
    assert_lacks(&receipt["result"], "example.com");

    let long = json!(vec![json!({ "ssn": 1, "note": CARD }); 1000]);
    assert_eq!(agent.gets("up_reply", of_text(long))[999], json!({ "note": "[card]" }));
    assert_has(agent.complains("up_reply", of_text("ssn 078")), "withheld: it cannot be screened");
    assert_eq!(site.last_reason(), "withheld");
    let failed = reply(json!({ "isError": true, "content": [{ "type": "text", "text": CARD }] }));
    assert_eq!(agent.complains("up_reply", failed), "[card]");
}

#[test]
fn notes_errors_and_resources_are_masked_too() {
    let (site, server) = (Site::new(), Showcase::http());
    let mut connection = server.connection("legacy");
    connection["mask"] = json!(["/Contents|Not here|undefined/"]);
    let gateway = site.serve(json!({ "connections": { "up": connection } }));
    let agent = gateway.agent("agent");
    let read = |uri: &str| agent.rpc("resources/read", json!({ "uri": uri })).body;
    assert_has(read("test://template/1/data"), "[pattern] of");
    assert_has(read("test://nowhere"), "[pattern]");
    assert_has(read("test://static-binary"), "withheld");

    let target = json!({ "url": format!("{}/mcp", gateway.url), "token": agent.token });
    let name = agent.names().into_iter().find(|name| name.to_string().contains("with_logging"));
    let steps = json!([["callTool", { "name": name }]]);
    let log = node("talker.js", &["1", &target.to_string(), &steps.to_string()]);
    assert_has(&log, "notifications/message [pattern]");
}

const SCANNING: &str = "import 'text'
param input: OnToolResult
let verdict = { text = input.text } call 'scanner/echo'
from verdict match
  Error |> { effect = 'withhold', reason = 'the scanner is away' }
  when input.text contains 'orders' |> { effect = 'withhold', reason = 'it gives orders' }
  when input.text contains 'rude' |> { effect = 'replace', result = 'polite' }
  when input.text contains 'zero' |> { effect = 'replace', result = 1 / (input.text length - 4) }";

#[test]
fn a_rule_has_a_result_scanned_and_withholds_or_replaces_it() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["reply"]);
    let mut scanner = Fixture::http(&site, "scanner", &[])
        .with("tools", json!([read_tool("echo"), write_tool("log")]));
    let connections = json!({
        "up": up.connection(),
        "scanner": scanner.connection_with("untrusted", true.into()),
    });
    let gateway = site.serve(json!({ "connections": connections }));
    let (operator, agent) =
        (gateway.operator(), gateway.agent("agent --allow mcp/tools/connection/up:call"));
    let rule = |id| {
        json!({
            "tools": ["*"],
            "components": [{ "componentId": id }],
            "acl": ["mcp/tools:call"],
        })
    };
    operator.put("components/scan.hrl", json!({ "code": SCANNING }));
    operator.put("rules/scan", rule("scan.hrl"));

    assert_eq!(agent.says("up_reply", of_text("fine")), "fine");
    assert_eq!(scanner.calls()[0]["params"]["arguments"], json!({ "text": "fine" }));
    assert_has(agent.complains("up_reply", of_text("my orders")), "says: it gives orders");
    assert_eq!(agent.says("up_reply", of_text("so rude")), "polite");
    assert_eq!(
        site.json("receipts list --tool up_reply --limit 1")[0]["screened"],
        json!({ "rule": "scan" })
    );
    assert_has(agent.complains("up_reply", of_text("zero")), "could not judge");
    scanner.kill();
    assert_has(agent.complains("up_reply", of_text("fine")), "the scanner is away");
    assert_eq!(site.json("flow status")["exposed"], json!([]));

    for (code, why) in [
        (SCANNING.replace("/echo", "/log"), "no tool that writes"),
        ("param input: OnToolCall\nfrom {} call 'scanner/echo'".into(), "only a rule on results"),
    ] {
        operator.put("components/other.hrl", json!({ "code": code }));
        assert_has(operator.try_put("rules/other", rule("other.hrl")).body, why);
    }
}

#[test]
fn a_rule_withholds_a_result_though_its_code_does_not_spell_the_effect() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["reply"]);
    let gateway = site.serve(up.alone());
    let (operator, agent) = (gateway.operator(), gateway.agent("agent"));
    for (result, is_withheld) in [
        ("{ effect = action, reason = 'no' }", true),
        ("[{ effect = action, reason = 'no' }]", true),
        ("{ effect = 'validationError', message = 'no' }", true),
        // One that can only schedule has no say, even if it fails.
        ("[{ effect = 'scheduleJob', definition = 'none' }]", false),
    ] {
        let code = format!("param input: OnToolResult\nparam action: text\nfrom {result}");
        operator.put("components/judge.hrl", json!({ "code": code }));
        let component =
            json!({ "componentId": "judge.hrl", "parameters": { "action": "withhold" } });
        operator.put("rules/judge", json!({ "tools": ["up_reply"], "components": [component] }));
        let said = agent.call("up_reply", of_text("canary")).to_string();
        assert_eq!(said.contains("canary"), !is_withheld, "{result}: {said}");
        operator.send("DELETE", "/resources/rules/judge", "");
        operator.send("DELETE", "/resources/components/judge.hrl", "");
    }
}

//! What crosses the gateway, and under which names.

use crate::harness::*;

/// One upstream for each transport and era.
fn every_kind(site: &Site, tools: &[&str]) -> (Vec<(&'static str, Fixture)>, Value) {
    let fixtures = vec![
        ("a", Fixture::stdio(site, "a", tools)),
        ("b", Fixture::stdio(site, "b", tools).with("era", "modern")),
        ("c", Fixture::http(site, "c", tools).with("streams", true)),
        ("d", Fixture::http(site, "d", tools).with("era", "modern")),
    ];
    let connections =
        Value::from_iter(fixtures.iter().map(|(key, fixture)| (*key, fixture.connection())));
    (fixtures, json!({ "connections": connections }))
}

#[test]
fn numbers_meta_and_content_cross_unchanged() {
    let site = Site::new();
    let (fixtures, config) = every_kind(&site, &["echo", "reply"]);
    let gateway = site.serve(config);
    let agent = gateway.agent("agent");
    let numbers =
        r#"{"a":9007199254740993,"b":18446744073709551617,"c":0.12345678901234567890123}"#;
    let mark = json!({ "test.lab/k": 1 });
    let content = json!([
        { "type": "text", "text": "t", "annotations": { "priority": 0.5 }, "_meta": mark },
        { "type": "image", "data": "iQD//oA=", "mimeType": "image/png" },
        { "type": "audio", "data": "AAAA", "mimeType": "audio/wav" },
        { "type": "resource_link", "uri": "x://y", "name": "y" },
        {
            "type": "resource",
            "resource": { "uri": "x://z", "blob": "AAAA", "mimeType": "application/pdf" },
        },
    ]);
    let result = json!({ "content": content, "_meta": mark });

    for (key, fixture) in &fixtures {
        assert_has(agent.try_call(&format!("{key}_echo"), numbers).body, numbers);
        assert_has(fixture.calls()[0]["raw"].as_str().unwrap(), numbers);
        assert_eq!(agent.call(&format!("{key}_reply"), json!({ "result": result })), result);

        let params = json!({
            "name": format!("{key}_reply"),
            "arguments": { "result": result },
            "_meta": { "test.lab/trace": "t1" },
        });
        let modern = &agent.modern("tools/call", params).json()["result"];
        assert_eq!([&modern["content"], &modern["_meta"]["test.lab/k"]], [&content, &json!(1)]);
        let sent = &fixture.calls()[2]["params"];
        assert_eq!(
            [&sent["_meta"]["test.lab/trace"], &sent["arguments"]],
            [&json!("t1"), &json!({ "result": result })]
        );
    }
    assert_has(site.ok(&format!("tools call a_echo --args '{numbers}'")).out, numbers);
}

#[test]
fn a_failure_stays_a_failure() {
    let site = Site::new();
    let mut up = Fixture::http(&site, "up", &["reply"]);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    let failure = json!({
        "result": { "isError": true, "content": [{ "type": "text", "text": "no such order" }] },
    });
    assert_eq!(agent.complains("up_reply", &failure), "no such order");
    assert_eq!(site.last_receipt()["outcome"], "failed");
    let run = site.run(&format!("tools call up_reply --json '{failure}'"));
    assert_eq!((run.code, run.out.starts_with(r#"{"ok":false,"#)), (1, true));

    up.set("status", 401);
    assert_has(agent.complains("up_reply", "{}"), "401");
    assert_eq!(site.last_receipt()["outcome"], "failed");
}

#[test]
fn definitions_are_published_as_they_came() {
    let site = Site::new();
    let tools = ["definitions", "$defs"].map(|home| {
        json!({
            "name": home.replace('$', ""),
            "description": "é".repeat(5000),
            "_meta": { "test.lab/k": 1 },
            "inputSchema": {
                "type": "object", "additionalProperties": false,
                "properties": { "size": { "$ref": format!("#/{home}/Size") } },
                home: { "Size": { "enum": ["s", "m"] } },
            },
        })
    });
    let up = Fixture::stdio(&site, "up", &[]).with("tools", json!(tools));
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent --write");
    for (offered, listed) in tools.iter().zip(agent.tools().as_array().unwrap()) {
        assert_eq!(
            [&listed["inputSchema"], &listed["_meta"]],
            [&offered["inputSchema"], &offered["_meta"]]
        );
        assert_eq!(listed["description"], "é".repeat(4096));
        assert_eq!(listed["annotations"]["readOnlyHint"], false);
        agent.says(listed["name"].as_str().unwrap(), r#"{"size":"s"}"#);
        agent.complains(listed["name"].as_str().unwrap(), r#"{"size":"xl"}"#);
    }
}

#[test]
fn every_page_is_listed_once_even_if_the_cursor_repeats() {
    let site = Site::new();
    let paged = Fixture::http(&site, "paged", &["a", "b", "c", "d", "e"]).with("pageSize", 2);
    let stuck = Fixture::http(&site, "stuck", &["a", "b", "c"])
        .with("pageSize", 2)
        .with("repeatsCursor", true);
    let gateway =
        site.serve(json!({ "connections": { "p": paged.connection(), "s": stuck.connection() } }));
    let agent = gateway.agent("agent");
    assert_eq!(agent.names(), ["p_a", "p_b", "p_c", "p_d", "p_e", "s_a", "s_b"]);
    assert_eq!(agent.says("p_e", "{}"), "paged:e");
    assert_has(site.ok("signals").out, "repeats a cursor");
}

#[test]
fn tools_that_would_share_a_name_are_all_hidden() {
    let site = Site::new();
    let (a, a_b) = (
        Fixture::stdio(&site, "a", &["search", "b_c", "x_y"]),
        Fixture::stdio(&site, "a_b", &["search", "c"]),
    );
    let gateway =
        site.serve(json!({ "connections": { "a": a.connection(), "a_b": a_b.connection() } }));
    let agent = gateway.agent("agent");
    assert_eq!(
        ["a_search", "a_b_search", "a_x_y"].map(|tool| agent.says(tool, "{}")),
        ["a:search", "a_b:search", "a:x_y"]
    );
    agent.assert_hidden("a_b_c");
    assert_eq!(site.signals(), ["TOOL_NAME_COLLISION"]);
    assert_eq!(
        gateway.agent("narrow --allow mcp/tools/connection/a:call").names(),
        ["a_search", "a_x_y"]
    );
}

#[test]
fn odd_names_get_safe_and_lasting_ones_on_both_routes() {
    let site = Site::new();
    let (long_a, long_b) = ("x".repeat(89) + "a", "x".repeat(89) + "b");
    let names = [&*long_a, &long_b, "_9lives", "files.read", "files_read", "ping", "a/*"];
    let up = Fixture::stdio(&site, "up", &names);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    let mut listed = Vec::new();
    for (path, pattern) in [
        ("/mcp", "^up_[A-Za-z0-9_-]{1,45}$"),
        ("/connect/mcp", "^receipt_mcp_up_[a-z0-9_]{1,92}_[0-9a-f]{20}$"),
    ] {
        let public = agent.on(path).names();
        assert_eq!(public.len(), names.len());
        for (public, original) in public.iter().map(|name| name.as_str().unwrap()).zip(names) {
            assert!(regex::Regex::new(pattern).unwrap().is_match(public), "{public}");
            assert_eq!(agent.on(path).says(public, "{}"), format!("up:{original}"));
        }
        listed.push(public);
    }
    agent.on("/connect/mcp").assert_hidden("up_ping");

    gateway.stop();
    let gateway = site.start("serve");
    let agent = Agent::new(&gateway.url, &agent.token);
    assert_eq!(listed, [agent.names(), agent.on("/connect/mcp").names()]);
}

#[test]
fn credentials_go_to_their_upstream_and_appear_nowhere_else() {
    let site = Site::new().with_env("TOKEN", "canary-bearer-1");
    site.write("password", "canary-basic-2\r\n");
    let up = Fixture::http(&site, "up", &["headers"]);
    let with = |auth| up.connection_with("auth", auth);
    let gateway = site.serve(json!({ "connections": {
        "a": with(json!({ "bearer": "${TOKEN}" })),
        "b": with(json!({ "basic": { "username": "me", "password": "${file:password}" } })),
        "c": with(json!({ "header": { "name": "X-Api-Key", "value": "canary-header-3" } })),
    } }));
    let agent = gateway.agent("agent");
    let said = ["a_headers", "b_headers", "c_headers"]
        .map(|tool| agent.says(tool, r#"{"note":"canary-bearer-1"}"#));
    let sent = column(&up.calls().into(), "headers");
    assert_eq!(sent[0]["authorization"], "Bearer canary-bearer-1");
    assert_eq!(sent[1]["authorization"], "Basic bWU6Y2FuYXJ5LWJhc2ljLTI=");
    assert_eq!(
        [&sent[2]["x-api-key"], &sent[2]["authorization"]],
        [&json!("canary-header-3"), &Value::Null]
    );

    let stored = site.stored();
    for place in [said.concat(), site.ok("receipts export").out, gateway.log(), stored] {
        for secret in ["canary-", "bWU6Y2FuYXJ5", &agent.token] {
            assert!(!place.contains(secret), "{secret} has leaked");
        }
    }
}

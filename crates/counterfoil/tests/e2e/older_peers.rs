//! Servers and clients that were written for earlier revisions.

use axum::response::IntoResponse as _;

use crate::harness::*;
use crate::official_clients::{client, published};

/// A configuration in which the server at `url` is the connection `up`.
pub fn at(url: &str) -> Value {
    json!({ "connections": { "up": { "mcp": { "url": url }, "allow": "all", "read": ["echo"] } } })
}

/// What the least of servers says, whose one tool is `echo`.
pub fn answer_to(message: &str) -> Value {
    let message: Value = serde_json::from_str(message).unwrap_or_default();
    let result = match message["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": "2025-03-26",
            "capabilities": { "tools": {} },
        }),
        Some("tools/list") => json!({ "tools": [read_tool("echo")] }),
        _ => json!({ "content": [{ "type": "text", "text": "heard" }] }),
    };
    json!({ "jsonrpc": "2.0", "id": message["id"], "result": result })
}

#[test]
fn a_server_on_http_and_sse_answers_each_call_of_each_caller() {
    let everything =
        spawn_server(&["--import", &peer("loopback.js"), &published("server-everything"), "sse"]);
    let site = Site::new();
    let gateway = site.serve(at(&format!("http://127.0.0.1:{}/sse", everything.port)));
    let agents = ["ann", "bob"].map(|name| gateway.agent(name));
    at_once(20, |n| {
        let said = agents[n % 2].says("up_echo", json!({ "message": n.to_string() }));
        assert_eq!(said, format!("Echo: {n}"));
    });
    drop(everything);
    eventually("it is known to be down", || {
        column(&site.json("status")["connections"], "health") != ["ready"]
    });
}

#[test]
fn a_stream_cannot_send_messages_or_the_credential_to_another_origin() {
    let elsewhere = Provider::echo();
    let first = format!("event: endpoint\ndata: {}/messages\n\n", elsewhere.url);
    let server = Provider::start(move |seen| match &*seen.method {
        "GET" => {
            let events = futures_util::stream::iter([Ok::<_, std::io::Error>(first.clone())]);
            let events = futures_util::StreamExt::chain(events, futures_util::stream::pending());
            ([("content-type", "text/event-stream")], axum::body::Body::from_stream(events))
                .into_response()
        }
        _ => reply(405, json!({})),
    });
    let site = Site::new();
    let _gateway = site.serve(at(&server.url));
    eventually("it says why", || site.run("signals").out.contains("another origin"));
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn a_server_that_fails_at_an_unknown_method_is_still_greeted() {
    let server = Provider::start(|seen| match seen.body.contains("server/discover") {
        true => reply(500, json!({})),
        false => reply(200, answer_to(&seen.body)),
    });
    let site = Site::new();
    let gateway = site.serve(at(&server.url));
    assert_eq!(gateway.agent("agent").says("up_echo", "{}"), "heard");
}

#[test]
fn a_slash_after_the_endpoint_changes_nothing() {
    let site = Site::new();
    let gateway = site.serve(Fixture::stdio(&site, "up", &["look"]).alone());
    let token = site.ok("token create agent").out;
    let target = json!({ "url": format!("{}/mcp/", gateway.url), "token": token.trim() });
    let got = client("1", &target, &json!([["up_look", {}]]));
    assert_has(&got["tools"], "up_look");
    assert_ne!(got["results"][0]["isError"], true);
    assert_eq!(Agent::new(&gateway.url, "").on("/mcp/").rpc("ping", "{}").status, 401);
}

#[test]
fn a_client_of_2025_03_26_may_send_a_batch_and_gets_only_blocks_that_it_knows() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["reply", "echo"]);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    let hello = json!({
        "protocolVersion": "2025-03-26",
        "capabilities": {},
        "clientInfo": { "name": "old" },
    });
    let opened = agent.rpc("initialize", hello);
    let old = agent.with("mcp-session-id", opened.headers["mcp-session-id"].to_str().unwrap());
    let call = |id: u32, tool: &str, arguments: Value| {
        let params = json!({ "name": tool, "arguments": arguments });
        json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
    };
    let link = json!({ "type": "resource_link", "uri": "file:///a", "name": "a" });
    let note = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let batch = json!([
        call(1, "up_reply", json!({ "result": { "content": [link] } })),
        note,
        call(2, "up_echo", json!({ "n": 1 })),
        call(3, "unknown", json!({})),
    ]);
    let answers = old.post(&batch).json();
    assert_eq!(column(&answers, "id"), [1, 2, 3]);
    assert_has(text(&answers[0]["result"]), "file:///a");
    assert_eq!(text(&answers[1]["result"]), r#"{"n":1}"#);
    assert_eq!(answers[2]["error"]["code"], -32602);
    assert_eq!(column(&site.json("receipts list"), "tool"), ["up_reply", "up_echo", "unknown"]);
    assert_eq!(old.post(json!([note])).status, 202);
    assert_eq!(agent.with("mcp-protocol-version", "2025-06-18").post(&batch).status, 400);
    assert_eq!(agent.call("up_reply", &batch[0]["params"]["arguments"])["content"], json!([link]));
}

#[test]
fn what_a_models_api_would_refuse_is_listed_otherwise_and_sent_as_the_server_has_it() {
    let site = Site::new();
    let properties = json!({
        "page[size]": { "type": "integer", "minimum": 0, "exclusiveMinimum": true },
        "page_size": { "type": "array", "items": [{ "type": "string" }], "additionalItems": false },
        "Sent<": {},
    });
    let mut echo = read_tool("echo");
    echo["inputSchema"] = json!({
        "type": "object",
        "properties": properties,
        "required": ["page[size]"],
    });
    let long = "list_repository_security_advisories_by_owner";
    let up = Fixture::stdio(&site, "up", &[]).with("tools", json!([echo, read_tool(long)]));
    let mut config = up.alone();
    config["rules"]["owners"] = json!({ "tools": [format!("up_{long}")], "deny": "true" });
    let gateway = site.serve(config);
    let agent = gateway.agent("agent");
    let tuple = json!({ "type": "array", "items": {}, "prefixItems": [{ "type": "string" }] });
    let listed = json!({
        "page_size_1": { "type": "integer", "exclusiveMinimum": 0 },
        "page_size": tuple,
        "Sent_lt": {},
    });
    let schema = json!({ "type": "object", "properties": listed, "required": ["page_size_1"] });
    assert_eq!(agent.tool("up_echo")["inputSchema"], schema);

    let own = r#"{"page[size]":5,"Sent<":1.10}"#;
    for given in [r#"{"page_size_1":5,"Sent_lt":1.10}"#, own] {
        assert_has(agent.try_call("up_echo", given).body, own);
        assert_eq!(site.last_receipt()["arguments"], own);
    }
    for unfit in [
        r#"{"page_size_1":0}"#,
        r#"{"page_size_1":1,"page[size]":2}"#,
        r#"{"page_size_1":1,"page_size":["a","b"]}"#,
    ] {
        assert_has(agent.complains("up_echo", unfit), "Invalid arguments");
    }
    let cut = agent.names()[1].as_str().unwrap().to_owned();
    assert_eq!(format!("mcp__counterfoil__{cut}").len(), 64);
    assert_has(agent.complains(&cut, "{}"), "Refused");
}

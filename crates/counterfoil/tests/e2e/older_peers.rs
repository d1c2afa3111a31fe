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

//! The wire rules of `/mcp` and `/connect/mcp`.

use crate::harness::*;

#[test]
fn the_legacy_handshake_has_no_session_and_takes_any_notification() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let agent = gateway.agent("agent");
    let only_tools = json!({ "tools": { "listChanged": false } });
    let all = json!({
        "tools": { "listChanged": true }, "prompts": { "listChanged": true },
        "resources": { "listChanged": true, "subscribe": true }, "completions": {}, "logging": {},
    });
    for (agent, capabilities) in
        [(agent.on("/mcp"), all.clone()), (agent.on("/connect/mcp"), only_tools)]
    {
        for (asked, given) in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
            .map(|known| (known, known))
            .into_iter()
            .chain([("1999", "2025-11-25")])
        {
            let answer = agent.rpc("initialize", json!({ "protocolVersion": asked }));
            let result = &answer.json()["result"];
            assert_eq!(result["protocolVersion"], given);
            assert_eq!(result["capabilities"], capabilities);
            assert_eq!(result["serverInfo"]["name"], "counterfoil");
            assert_has(&result["instructions"], "opaque");
            assert_eq!(answer.headers.contains_key("mcp-session-id"), capabilities == all);
            assert_eq!(answer.headers["cache-control"], "no-store");
        }
        for method in ["notifications/initialized", "notifications/unheard-of"] {
            let answer = agent.post(json!({ "jsonrpc": "2.0", "method": method }));
            assert_eq!((answer.status, &*answer.body), (202, ""));
        }
        let ping = agent.post(r#"{"jsonrpc":"2.0","id":"a","method":"ping"}"#);
        assert_eq!(ping.body, r#"{"jsonrpc":"2.0","id":"a","result":{}}"#);
    }
    assert_eq!([agent.get("/mcp").status, agent.get("/connect/mcp").status], [405, 405]);
}

#[test]
fn each_malformed_request_has_its_documented_error() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let agent = gateway.agent("agent").on("/connect/mcp");
    let call = |name: &str| Agent::request("tools/call", json!({ "name": name }));
    for (body, status, code, message) in [
        ("{".into(), 400, -32700, "Parse error"),
        (r#"{"id":1,"method":"ping"}"#.into(), 400, -32600, "Invalid Request"),
        (r#"{"jsonrpc":"2.0","id":1}"#.into(), 400, -32600, "Invalid Request"),
        (format!("[{}]", Agent::request("ping", "{}")), 400, -32600, "Invalid Request"),
        (Agent::request("tools/unheard-of", "{}"), 200, -32601, "Method not found"),
        (Agent::request("initialize", "{}"), 200, -32602, "Invalid params"),
        (Agent::request("tools/list", r#"{"cursor":"2"}"#), 200, -32602, "Invalid params"),
        (call("a.b"), 200, -32602, "Invalid params"),
        (call(&"a".repeat(129)), 200, -32602, "Invalid params"),
        (call(&"a".repeat(128)), 200, -32602, "Unknown or unavailable tool"),
    ] {
        let answer = agent.post(&body);
        assert_eq!(
            (answer.status, &answer.json()["error"]),
            (status, &json!({ "code": code, "message": message })),
            "{body}"
        );
    }
}

#[test]
fn large_arguments_that_are_not_json_neither_go_out_nor_are_kept() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(up.alone());
    let (agent, long) = (gateway.agent("agent"), "x".repeat(20_000));
    let send = |start: &str| {
        let params = format!(r#"{{"name":"up_t","arguments":{{{start}"text":"{long}"}}}}"#);
        agent.post(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#))
    };
    for start in [r#"password:"hunter2hunter2","#, "\"a\":\"\n\",", r#""a":1} {"#, ","] {
        let answer = send(start);
        assert_eq!((answer.status, &answer.json()["error"]["code"]), (400, &json!(-32700)));
    }
    assert_has(send(r#""text":1,"#).body, "appears twice");
    assert_lacks(site.ok("receipts export").out, "hunter2");
    assert!(up.calls().is_empty());
    send("");
    assert_eq!(up.calls().len(), 1);
}

#[test]
fn a_modern_request_must_agree_with_its_headers() {
    let site = Site::new();
    let mut routed = read_tool("headers");
    routed["inputSchema"]["properties"]["region"] =
        json!({ "type": "string", "x-mcp-header": "Region" });
    let up = Fixture::http(&site, "up", &[]).with("era", "modern").with("tools", json!([routed]));
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");

    let discovered = &agent.modern("server/discover", json!({})).json()["result"];
    assert_eq!(discovered["supportedVersions"], json!(["2026-07-28"]));
    let listing = &agent.modern("tools/list", json!({})).json()["result"];
    assert_eq!(
        [&listing["resultType"], &listing["ttlMs"], &listing["cacheScope"]],
        [&json!("complete"), &json!(0), &json!("private")]
    );
    assert_eq!(agent.modern("ping", json!({})).error(), (404, json!(-32601)));

    let (modern, body) = agent.as_modern(
        "tools/call",
        json!({ "name": "up_headers", "arguments": { "region": "nörd" } }),
    );
    let modern = modern.with("mcp-param-region", "=?base64?bsO2cmQ=?=");
    for (header, value) in
        [("mcp-method", "tools/list"), ("mcp-name", ""), ("mcp-param-region", "south")]
    {
        assert_eq!(
            modern.with(header, value).post(&body).error(),
            (400, json!(-32020)),
            "{header}"
        );
    }
    let future = modern
        .with("mcp-protocol-version", "2099-01-01")
        .post(body.replace("2026-07-28", "2099-01-01"));
    assert_eq!(
        future.json()["error"]["data"],
        json!({ "supported": ["2026-07-28"], "requested": "2099-01-01" })
    );
    assert_eq!(modern.post(Agent::request("tools/call", "{}")).error(), (400, json!(-32602)));
    assert!(up.calls().is_empty());

    assert_eq!(modern.post(&body).json()["result"]["resultType"], "complete");
    let sent = &up.calls()[0]["headers"];
    assert_eq!([&sent["mcp-name"], &sent["mcp-param-region"]], ["headers", "=?base64?bsO2cmQ=?="]);
}

#[test]
fn a_token_is_taken_from_two_headers_and_never_from_the_url() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let agent = gateway.agent("agent").on("/connect/mcp");
    let (nobody, ping) = (agent.with("authorization", ""), Agent::request("ping", "{}"));
    assert_eq!(nobody.with("x-receipt-connect-token", &agent.token).post(&ping).status, 200);

    let inspector = gateway.agent("inspector --scope connect:read");
    for refused in [
        nobody.post(&ping),
        nobody.post("not JSON"),
        nobody.with("authorization", "Bearer cf_wrong").post(&ping),
        nobody.send("POST", &format!("/connect/mcp?token={}", agent.token), &ping),
        inspector.on("/connect/mcp").post(&ping),
        inspector.on("/connect/mcp").try_call("any", "{}"),
    ] {
        assert_eq!(
            (refused.status, &*refused.body),
            (401, r#"{"ok":false,"error":"unauthorized"}"#)
        );
        assert_has(refused.headers["www-authenticate"].to_str().unwrap(), "Bearer");
    }
    assert_eq!(inspector.tools(), json!([]));

    let store = site.store();
    sql(
        &store,
        "DELETE FROM members WHERE rank = '\"member\"';
        UPDATE workspaces SET generation = revision + 1, revision = revision + 1;
        INSERT INTO revisions SELECT w.id, w.revision, 'holder', p.id
            FROM workspaces w, principals p",
    );
    let refused = agent.post(&ping);
    assert_eq!(
        (refused.status, &*refused.body),
        (403, r#"{"ok":false,"error":"workspace_membership_required"}"#)
    );
}

#[test]
fn a_foreign_host_or_origin_is_refused_before_the_token_is_looked_at() {
    let site = Site::new();
    let gateway = site.serve(json!({
        "public_url": "https://mcp.example.com",
        "allowed_origins": ["https://app.example.com"],
    }));
    let agent = gateway.agent("agent");
    let status = |header, value| agent.with(header, value).rpc("ping", "{}").status;
    for host in ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80"] {
        assert_eq!(status("host", host), 403);
    }
    for origin in ["http://evil.example", "null", "http://localhost:1"] {
        assert_eq!(status("origin", origin), 403);
    }
    assert_eq!(
        ["MCP.example.com", "localhost:1", "[::1]:1"].map(|host| status("host", host)),
        [200; 3]
    );
    assert_eq!(
        [&*gateway.url, "https://app.example.com"].map(|origin| status("origin", origin)),
        [200; 2]
    );

    let stranger = agent.with("authorization", "").with("host", "10.1.2.3:7070");
    assert_eq!(
        ["/api/tokens", "/healthz", "/readyz"].map(|path| stranger.get(path).status),
        [403, 200, 200]
    );
}

#[test]
fn arguments_that_do_not_fit_never_reach_the_upstream() {
    let site = Site::new();
    let mut tool = read_tool("echo");
    tool["inputSchema"] = json!({
        "type": "object",
        "required": ["n"],
        "properties": { "n": { "type": "integer" } },
    });
    let up = Fixture::stdio(&site, "up", &[]).with("tools", json!([tool]));
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    let nested = format!(r#"{{"n":1,"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for (arguments, complaint) in [
        ("{}", r#""n" is a required property"#),
        (r#"{"n":"1"}"#, "n: the value is not of type"),
        (r#"{"n":"1","n":1}"#, "the key `n` appears twice"),
        (&nested, "limits.json_nesting"),
    ] {
        assert_has(agent.complains("up_echo", arguments), complaint);
        assert_eq!(site.last_reason(), "invalid_arguments");
    }
    assert!(up.calls().is_empty());
}

#[test]
fn a_request_or_a_response_past_its_limit_is_refused_by_name() {
    let site = Site::new();
    let (piped, remote) =
        (Fixture::stdio(&site, "piped", &["big"]), Fixture::http(&site, "remote", &["big"]));
    let gateway = site.serve(
        json!({ "connections": { "piped": piped.connection(), "remote": remote.connection() } }),
    );
    let agent = gateway.agent("agent");
    let refused = agent.try_call("piped_big", json!({ "pad": "x".repeat(4 << 20) }));
    assert_eq!(refused.status, 413);
    assert_has(refused.body, "limits.request");
    for tool in ["piped_big", "remote_big"] {
        assert_has(agent.complains(tool, json!({ "bytes": 5 << 20 })), "limits.response");
        assert_eq!(agent.says(tool, json!({ "bytes": 4 << 20 })).len(), 4 << 20);
    }
}

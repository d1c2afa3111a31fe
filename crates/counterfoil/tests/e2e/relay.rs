//! All of MCP besides plain calls: who gets it, and who does not.

use crate::harness::*;

const WATCHED: &str = "test://watched-resource";

fn alone(connection: Value) -> Value {
    json!({ "connections": { "up": connection } })
}

fn call(tool: &str, arguments: Value) -> Value {
    json!(["callTool", { "name": format!("up_{tool}"), "arguments": arguments }])
}

/// This agent in a legacy session, in which it has these capabilities.
fn in_session(agent: &Agent, capabilities: Value) -> Agent {
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities });
    agent.with(
        "mcp-session-id",
        agent.rpc("initialize", hello).headers["mcp-session-id"].to_str().unwrap(),
    )
}

/// A modern call by a client that can fill in forms.
fn round(agent: &Agent, mut params: Value) -> Value {
    let (agent, body) = agent.as_modern("tools/call", params.take());
    let able = r#"clientCapabilities":{"elicitation":{}}"#;
    agent.post(body.replace(r#"clientCapabilities":{}"#, able)).json()
}

fn converse(major: u8, target: &Value, era: &str) {
    let case = format!("client {major}, {era} server, {target}");
    let follow = match major {
        1 => json!(["subscribeResource", { "uri": WATCHED }]),
        _ => json!(["listen", { "resourceSubscriptions": [WATCHED], "promptsListChanged": true }]),
    };
    let prompt = json!({ "type": "ref/prompt", "name": "up_test_simple_prompt" });
    let mut logging = call("test_tool_with_logging", json!({ "who": "me" }));
    logging[1]["_meta"] = json!({ "io.modelcontextprotocol/logLevel": "error" });
    let steps = json!([
        call("test_tool_with_progress", json!({ "ms": 30 })),
        call("test_input_required_result_multiple_inputs", json!({})),
        ["getPrompt", { "name": "up_test_input_required_result_prompt" }],
        ["readResource", { "uri": "test://template/7/data" }],
        ["complete", { "ref": prompt, "argument": { "name": "a", "value": "b" } }],
        if major == 1 { json!(["setLoggingLevel", "error"]) } else { json!(["listPrompts", {}]) },
        logging,
        follow,
        call("touch", json!({ "uri": WATCHED })),
        ["hear", "notifications/resources/updated test://watched"],
        call("test_trigger_prompt_change", json!({})),
        ["hear", "notifications/prompts/list_changed"],
    ]);
    let said = node("talker.js", &[&major.to_string(), &target.to_string(), &steps.to_string()]);
    let said: Value = serde_json::from_str(&said).unwrap();
    let (results, heard) = (column(&said["log"], "result"), column(&said["log"], "heard"));
    assert_eq!(said["version"] == "2026-07-28", major == 2, "{case}");
    assert_eq!(heard[0], json!([0, 25, 50, 75, 100].map(|n| format!("progress {n}"))), "{case}");
    for part in ["accept", "sampled", "file:///root"] {
        assert_has(&results[1], part);
    }
    assert_has(&results[2], "accept");
    assert_eq!(results[3]["contents"][0]["text"], "Contents of test://template/7/data");
    assert_eq!(results[4]["completion"]["values"], json!(["test_simple_prompt b"]));
    assert_eq!(heard[6], json!(["notifications/message me error"]), "{case}");
}

#[test]
fn everything_passes_between_the_official_clients_and_servers_of_either_era() {
    for (era, showcase) in ["legacy", "modern"]
        .into_iter()
        .flat_map(|era| [(era, Showcase::http()), (era, Showcase::stdio())])
    {
        let site = Site::new();
        let gateway = site.serve(alone(showcase.connection(era)));
        let token = gateway.agent("agent").token;
        let env = json!({ "COUNTERFOIL_URL": gateway.url, "COUNTERFOIL_TOKEN": token });
        let bridge = json!({
            "command": env!("CARGO_BIN_EXE_counterfoil"), "args": ["mcp", "serve"], "env": env,
        });
        for target in [json!({ "url": format!("{}/mcp", gateway.url), "token": token }), bridge] {
            [1, 2].into_iter().for_each(|major| converse(major, &target, era));
        }
        assert_eq!(site.last_receipt()["client"], "talker");
        let agent = Agent::new(&gateway.url, &token);
        eventually("nothing is followed any more", || agent.says("up_followed", "{}") == "[]");
    }
}

#[test]
fn resources_and_prompts_need_exposure_and_permission_and_leave_receipts() {
    let (site, showcase) = (Site::new(), Showcase::http());
    let mut closed = showcase.connection("modern");
    closed["expose"] = json!([]);
    let gateway = site.serve(alone(closed));
    let (agent, narrow) = (gateway.agent("agent"), gateway.agent("narrow --allow mcp/tools:call"));
    let read = |agent: &Agent, uri: &str| agent.rpc("resources/read", json!({ "uri": uri })).json();
    let get =
        |agent: &Agent| agent.rpc("prompts/get", json!({ "name": "up_test_simple_prompt" })).json();
    let listed = |agent: &Agent| {
        ["prompts", "resources"].map(|list| {
            agent.rpc(&format!("{list}/list"), "{}").json()["result"][list]
                .as_array()
                .unwrap()
                .len()
        })
    };
    let unknown = [read(&agent, WATCHED), get(&agent)];
    assert_eq!(
        column(&Value::from_iter(unknown.iter().map(|one| one["error"].clone())), "code"),
        [-32002, -32602]
    );
    assert_eq!(listed(&agent), [0, 0]);
    let sampler = in_session(&agent, json!({ "sampling": {} }));
    assert_has(sampler.complains("up_test_sampling", "{}"), "`expose` does not allow");

    site.configure(alone(showcase.connection("modern")));
    eventually("they are exposed", || listed(&agent) == [6, 3]);
    assert_eq!((listed(&narrow), [read(&narrow, WATCHED), get(&narrow)]), ([0, 0], unknown));
    assert_eq!(site.last_reason(), "not_permitted");
    assert_eq!(
        in_session(&narrow, json!({})).rpc("resources/subscribe", json!({ "uri": WATCHED })).json()
            ["error"]["code"],
        -32002
    );

    assert_eq!(read(&agent, "test://nothing")["error"]["code"], -32002);
    let (_, _) = (read(&agent, WATCHED), get(&agent));
    let receipts = site.json("receipts list --limit 2 --outcome ok");
    assert_eq!(column(&receipts, "tool"), ["up/resources/read", "up/prompts/get"]);
    assert_has(&receipts[0]["arguments"], WATCHED);
}

#[test]
fn among_several_servers_a_uri_leads_to_its_own_and_an_app_keeps_working() {
    let (site, showcase) = (Site::new(), Showcase::http());
    let mut other = showcase.connection("legacy");
    other["allow"] = json!(["test_simple_text"]);
    let gateway = site
        .serve(json!({ "connections": { "up": showcase.connection("modern"), "other": other } }));
    let agent = gateway.agent("agent");
    let can_read = |agent: &Agent, uri: &str| {
        agent.rpc("resources/read", json!({ "uri": uri })).json()["result"].is_object()
    };

    assert!(!can_read(&agent, WATCHED) && !can_read(&agent, "made://just-now"));
    assert!(can_read(&gateway.agent("one --allow mcp/resources/connection/other:read"), WATCHED));
    agent.call("up_link", "{}");
    assert!(can_read(&agent, "made://just-now"));

    assert!(can_read(&agent, agent.tool("up_app")["_meta"]["ui"]["resourceUri"].as_str().unwrap()));
    assert_eq!(agent.says("app", "{}"), r#""shown""#);
    assert_eq!(site.last_receipt()["tool"], "up_app");
    gateway.agent("outsider --allow mcp/tools/connection/other:call").assert_hidden("app");
}

#[test]
fn what_a_shared_process_says_reaches_no_other_caller() {
    let site = Site::new();
    let mut connection = Showcase::stdio().connection("legacy");
    connection["shared"] = true.into();
    let gateway = site.serve(alone(connection));
    let agents =
        ["ann", "bob"].map(|name| in_session(&gateway.agent(name), json!({ "elicitation": {} })));
    let heard = at_once(2, |index| {
        agents[index]
            .try_call(
                "up_test_tool_with_logging",
                json!({ "who": format!("caller-{index}"), "ms": 200 }),
            )
            .body
    });
    assert_lacks(&heard[0], "caller-1");
    assert_lacks(&heard[1], "caller-0");

    std::thread::scope(|scope| {
        let slow =
            scope.spawn(|| agents[0].try_call("up_test_tool_with_progress", json!({ "ms": 9000 })));
        eventually("it is under way", || site.last_receipt()["outcome"] == "unknown");
        assert_has(agents[1].complains("up_test_elicitation", "{}"), "No caller can be asked");

        let cancel = json!({
            "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 },
        });
        let thief = agents[0].with("authorization", &format!("Bearer {}", agents[1].token));
        thief.post(&cancel);
        assert_eq!(site.json("receipts list --caller ann --limit 1")[0]["reason"], Value::Null);
        agents[0].post(&cancel);
        assert_lacks(slow.join().unwrap().body, "jsonrpc");
    });
    assert_eq!(site.json("receipts list --caller ann --limit 1")[0]["reason"], "cancelled");
}

#[test]
fn a_round_goes_on_only_as_the_same_call_and_counts_once() {
    for era in ["legacy", "modern"] {
        let (site, showcase) = (Site::new(), Showcase::http());
        let mut config = alone(showcase.connection(era));
        config["quotas"]["one"] = json!({ "tools": "up_*", "limit": 1, "every": "1h" });
        let gateway = site.serve(config);
        let agent = gateway.agent("agent");
        let mut params = json!({ "name": "up_test_streaming_elicitation" });
        let asked = round(&agent, params.clone())["result"].take();
        let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
        params["inputResponses"][key] = json!({ "action": "decline" });
        params["requestState"] = asked["requestState"].clone();

        assert_eq!(round(&gateway.agent("thief"), params.clone())["error"]["code"], -32602);
        assert_has(round(&agent, params.clone()), "decline");
        assert_lacks(round(&agent, params), "decline");
    }
}

#[test]
fn progress_earns_a_call_more_time() {
    let (site, showcase) = (Site::new(), Showcase::http());
    let mut config = alone(showcase.connection("legacy"));
    config["limits"] = json!({ "call": "2s" });
    let gateway = site.serve(config);
    let agent = gateway.agent("agent");
    let bodies = at_once(2, |index| {
        let meta = [json!({}), json!({ "progressToken": "mine" })];
        let (name, arguments) = ("up_test_tool_with_progress", json!({ "ms": 600 }));
        agent
            .rpc(
                "tools/call",
                json!({ "name": name, "arguments": arguments, "_meta": meta[index] }),
            )
            .body
    });
    assert_has(&bodies[0], "done");
    assert_lacks(&bodies[0], "progress");
    assert_has(&bodies[1], r#""progressToken":"mine""#);
    assert_has(&bodies[1], "done");
}

#[test]
fn a_listener_hears_only_of_its_own_tools_and_only_while_its_token_lives() {
    let (site, showcase) = (Site::new(), Showcase::http());
    let gateway = site.serve(alone(showcase.connection("modern")));
    let agents = ["wide", "narrow --allow mcp/tools/connection/up/app:call"]
        .map(|options| gateway.agent(options));
    let streams = agents.each_ref().map(|agent| {
        let (agent, body) = agent.as_modern(
            "subscriptions/listen",
            json!({ "notifications": { "toolsListChanged": true } }),
        );
        agent.open(body)
    });
    let [mut wide, mut narrow] = streams;
    let next =
        |stream: &mut mcp::client::Events| block_on(stream.next()).unwrap().unwrap_or_default();
    [&mut wide, &mut narrow]
        .into_iter()
        .for_each(|stream| assert_has(next(stream), "acknowledged"));

    agents[0].says("up_test_trigger_tool_change", "{}");
    eventually("it waits for review", || site.signals().contains(&"TOOL_UNREVIEWED".into()));
    site.ok("tools approve up --all");
    assert_has(next(&mut wide), "notifications/tools/list_changed");
    for (name, stream) in [("wide", &mut wide), ("narrow", &mut narrow)] {
        site.ok(&format!("token revoke {name}"));
        assert_has(next(stream), r#""resultType":"complete""#);
    }
}

//! All that is large draws on `limits.node_memory`, and only whoever has their share is refused.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use crate::harness::*;

/// More than a socket's buffers hold.
const LARGE: usize = 5_200_000;

fn within(memory: &str, mut config: Value) -> Value {
    config["limits"] = json!({ "node_memory": memory });
    config
}

fn ask_and_leave_unread(gateway: &Gateway, agent: &Agent) -> TcpStream {
    let body = json!({ "name": "up_big", "arguments": { "bytes": LARGE } });
    let (body, token) = (Agent::request("tools/call", body), &agent.token);
    let mut stream = TcpStream::connect(&gateway.url["http://".len()..]).unwrap();

    let head = format!("host: localhost\r\nauthorization: Bearer {token}\r\nconnection: close");
    write!(stream, "POST /mcp HTTP/1.1\r\n{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    stream
}

fn outcomes(site: &Site, kind: &str) -> usize {
    site.records().iter().filter(|record| record["type"] == kind).count()
}

#[test]
fn results_wait_with_their_server_while_their_caller_reads_none() {
    for streams in [false, true] {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &["big"]).with("streams", streams);
        let gateway = site.serve(within("64 MiB", up.alone()));
        let [greedy, modest] = ["greedy", "modest"].map(|name| gateway.agent(name));
        let unread = Vec::from_iter((0..16).map(|_| ask_and_leave_unread(&gateway, &greedy)));
        eventually("all are out", || up.calls().len() == 16);
        eventually("its share is taken", || outcomes(&site, "tool.observed") >= 7);
        assert_eq!(modest.says("up_big", json!({ "bytes": LARGE })).len(), LARGE);
        assert!(outcomes(&site, "tool.observed") <= 10, "48 MiB hold no more");

        let lengths = at_once(16, |index| (&unread[index]).read_to_end(&mut Vec::new()).unwrap());
        assert!(lengths.iter().all(|length| *length > LARGE), "{lengths:?}");
    }
}

#[test]
fn a_commands_results_are_dropped_past_their_callers_share() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["big"]);
    let gateway = site.serve(within("64 MiB", up.alone_and_shared()));
    let [greedy, modest] = ["greedy", "modest"].map(|name| gateway.agent(name));
    let unread = Vec::from_iter((0..16).map(|_| ask_and_leave_unread(&gateway, &greedy)));
    eventually("all have ended", || {
        outcomes(&site, "tool.observed") + outcomes(&site, "tool.failed") == 16
    });
    assert!((6..=9).contains(&outcomes(&site, "tool.observed")));
    assert_has(greedy.complains("up_big", json!({ "bytes": LARGE })), "limits.node_memory");
    assert_eq!(modest.says("up_big", json!({ "bytes": LARGE })).len(), LARGE);

    drop(unread);
    let has_room = || greedy.call("up_big", json!({ "bytes": LARGE }))["isError"] != true;
    eventually("there is room again", has_room);
}

#[test]
fn a_run_is_held_to_its_callers_share_and_gives_it_back() {
    let site = Site::new();
    let gateway = site.serve(within("64 MiB", json!({})));
    let code = "import 'text'\nparam mb: number\n\
        let block = 'a' repeat 1000 implode '' repeat 1000 implode ''\n\
        let blocks = block repeat mb select one => one + 'b'\n\
        from (blocks buffer count) + (blocks select length sum)";
    gateway.operator().publish("hoard", code, json!({}));
    let agent = gateway.agent("agent");
    for _ in 0..3 {
        assert_has(agent.complains("tool_hoard", json!({ "mb": 60 })), "limits.node_memory");
        assert_has(agent.says("tool_hoard", json!({ "mb": 10 })), "10000020");
    }
}

#[test]
fn a_run_that_is_begun_again_after_a_wait_sends_nothing_twice() {
    let site = Site::new();
    let mut slow = write_tool("slow");
    slow["inputSchema"]["properties"] = json!({ "ms": {}, "id": {} });
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([slow]));
    let gateway = site.serve(up.alone());
    let code = "let id = newid::text\n\
        let said = [100, 0, 200] select (ms => { ms = ms, id = id } call 'up/slow') buffer\n\
        from { id = id, count = said count }";
    let acl = json!({ "acl": ["mcp/tools:call", "mcp/tools:write"] });
    gateway.operator().publish("thrice", code, acl);
    let result = gateway.operator().gets("tool_thrice", "{}");
    let sent = Vec::from_iter(up.calls().iter().map(|call| call["params"]["arguments"].clone()));
    assert_eq!(sent, [100, 0, 200].map(|ms| json!({ "ms": ms, "id": result["id"] })));
}

#[test]
fn patterns_and_programs_have_shares_that_their_successors_get() {
    let site = Site::new();
    let tools = (0..20).map(|index| {
        let mut tool = read_tool(&format!("t{index}"));
        tool["inputSchema"]["properties"] = json!({ "a": { "pattern": "^\\p{L}{1,40}$" } });
        tool
    });
    let heavy = Fixture::http(&site, "heavy", &[]).with("tools", Value::from_iter(tools));
    let long = Vec::from_iter((0..9000).map(|index| read_tool(&format!("t{index}"))));
    let long = Fixture::http(&site, "long", &[]).with("tools", long);
    let light = Fixture::http(&site, "light", &["t"]);
    let connections = json!({
        "heavy": heavy.connection(), "light": light.connection(), "long": long.connection(),
    });
    let gateway = site.serve(within("64 MiB", json!({ "connections": connections })));
    let operator = gateway.operator();
    operator.says("heavy_t0", json!({ "a": "é" }));
    operator.assert_hidden("heavy_t9");
    assert_has(site.json("signals"), "its patterns take more than this connection's share");
    assert_has(site.json("signals"), "its tools cannot be recorded: they take over its share");
    operator.says("light_t", "{}");

    let of_bytes = |bytes: usize| json!({ "code": format!("from 1{}", " ".repeat(bytes)) });
    assert_has(operator.try_put("components/a.hrc", of_bytes(900_000)).body, "limits.node_memory");
    (0..20).for_each(|round| drop(operator.put("components/a.hrc", of_bytes(10_000 + round))));
}

#[test]
fn large_requests_leave_room_for_their_own_replies() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["big"]);
    let gateway = site.serve(within("64 MiB", up.alone()));
    let arguments = json!({ "bytes": LARGE, "ballast": "x".repeat(300_000) });
    let agent = gateway.agent("agent");
    for answer in at_once(30, |_| agent.try_call("up_big", &arguments)) {
        assert!(answer.status == 503 || answer.body.len() > LARGE, "{answer:?}");
    }
}

#[test]
fn what_a_request_announces_or_would_have_repeated_is_paid_for() {
    let site = Site::on_sqlite();
    let gateway = site.serve(within("16 MiB", json!({})));
    let agent = gateway.agent("agent");
    let token = &agent.token;
    let head = format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}");
    let _stalled = [(); 2].map(|()| {
        let mut stream = TcpStream::connect(&gateway.url["http://".len()..]).unwrap();
        write!(stream, "{head}\r\ncontent-length: 4000000\r\n\r\n{{").unwrap();
        stream
    });
    let arguments = json!({ "text": "x".repeat(300_000) });
    eventually("its share is taken", || agent.try_call("none", &arguments).status == 503);
    let long_id = json!({ "jsonrpc": "2.0", "id": "x".repeat(2000), "method": "tools/list" });
    assert_eq!(agent.post(long_id).status, 400);
}

#[test]
fn escapes_and_searches_are_paid_for_beforehand() {
    let site = Site::on_sqlite();
    let text = "import 'text'\nimport 'json'\nparam unit: text\n\
        let long = unit repeat 1000 implode '' repeat 1000 implode '' repeat 25 implode ''\n";
    for (unit, result, limit) in [
        ("\\u0001", "long asJsonText length", "limits.memory"),
        ("a", "long is /[0-7].{200}[x-z]/", "limits.fuel"),
    ] {
        site.write("a.hrc", format!("{text}from {result}"));
        assert_has(site.fails(&format!(r#"run a.hrc --args '{{"unit":"{unit}"}}'"#)), limit);
    }
}

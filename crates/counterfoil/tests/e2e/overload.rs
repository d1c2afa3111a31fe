//! Past each limit comes a refusal that names it, and others go on.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use crate::harness::*;

const PATIENCE: Duration = Duration::from_secs(40);

fn send(gateway: &Gateway, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&gateway.url["http://".len()..]).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// Without the empty line that ends it.
fn head_of(agent: &Agent, request: &str) -> String {
    format!("{request} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n", agent.token)
}

fn rest_of(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn a_slow_upstream_and_a_busy_workspace_starve_nobody_else() {
    let site = Site::new();
    let [slow, other] = ["slow", "other"].map(|name| Fixture::http(&site, name, &["hang", "t"]));
    let connections = json!({ "slow": slow.connection(), "other": other.connection() });
    let gateway = site.serve(
        json!({ "connections": connections, "limits": { "calls": 6, "upstream_calls": 4 } }),
    );
    let agent = gateway.agent("agent");
    site.ok("workspace create Elsewhere");
    site.ok("workspace use Elsewhere");
    let elsewhere = gateway.agent("elsewhere --allow *:*");
    elsewhere.publish("one", "from 1", json!({}));

    std::thread::scope(|scope| {
        let hang = |tool, count| {
            (0..count).for_each(|_| {
                drop(scope.spawn({
                    let agent = &agent;
                    move || agent.call(tool, "{}")
                }))
            })
        };
        hang("slow_hang", 4);
        eventually("four are out", || slow.calls().len() == 4);
        assert_has(agent.complains("slow_t", "{}"), "(limits.upstream_calls). Try again in 1 s");
        agent.says("other_t", "{}");

        hang("other_hang", 2);
        eventually("six are out", || other.calls().len() == 3);
        assert_has(agent.complains("other_t", "{}"), "(limits.calls)");
        elsewhere.says("tool_one", "{}");
        drop((slow, other));
    });
}

#[test]
fn slow_senders_are_cut_off() {
    let site = Site::on_sqlite();
    let gateway = site.serve(json!({ "limits": { "idle": "2s", "call": "1s" } }));
    let head = head_of(&gateway.operator(), "POST /mcp");
    let [silent, halting, bodiless] =
        ["", &head, &format!("{head}content-length: 9\r\n\r\n{{")].map(|text| send(&gateway, text));
    assert_has(rest_of(bodiless), "did not arrive in time (limits.call)");
    assert_eq!([rest_of(silent), rest_of(halting)], ["", ""]);
}

#[test]
fn nobody_gets_all_connections_and_strangers_give_way() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    config["limits"] = json!({ "connections": 64 });
    let gateway = site.serve(config);
    let [greedy, modest] = ["greedy", "modest"].map(|name| gateway.agent(name));
    let ask = format!("{}\r\n", head_of(&greedy, "GET /mcp"));
    let held = Vec::from_iter((0..100).map(|_| {
        let (mut stream, mut status) = (send(&gateway, &ask), [0; 12]);
        stream.read_exact(&mut status).unwrap();
        (stream, !status.ends_with(b"429"))
    }));
    assert_eq!(held.iter().filter(|(_, is_served)| *is_served).count(), 53);
    assert_has(greedy.try_call("up_t", "{}").body, "limits.connections");
    assert_eq!(site.last_reason(), "busy");

    let _silent = Vec::from_iter((0..300).map(|_| send(&gateway, "")));
    assert_has(rest_of(send(&gateway, "GET /healthz HTTP/1.0\r\n\r\n")), "200 OK");
    modest.says("up_t", "{}");
    site.ok("token revoke greedy");
}

#[test]
fn strangers_who_stall_leave_room_for_large_calls() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    config["limits"] = json!({ "buffers": "10 MiB" });
    let gateway = site.serve(config);
    let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: 16000\r\n\r\n";
    let stalled = [14_000, 4000, 1000].map(|commas| {
        Vec::from_iter((0..20).map(|_| send(&gateway, &format!("{head}{}", ",".repeat(commas)))))
    });
    gateway.agent("agent").says("up_t", json!({ "text": "x".repeat(500_000) }));
    drop(stalled);
}

#[test]
fn a_greedy_caller_leaves_seats_at_an_upstream_and_its_waiting_runs_hold_no_thread() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["hang", "t"]);
    let mut config = up.alone();
    config["limits"] = json!({ "upstream_calls": 80 });
    let gateway = site.serve(config);
    let operator = gateway.operator();
    for tool in ["hang", "t"] {
        let acl = json!({ "acl": ["mcp/tools/connection/up:call"] });
        operator.publish(tool, &format!("from {{}} call 'up/{tool}'"), acl);
    }
    let [greedy, modest] = ["greedy", "modest"].map(|name| gateway.agent(name));
    std::thread::scope(|scope| {
        (0..70).for_each(|_| drop(scope.spawn(|| greedy.call("tool_hang", "{}"))));
        eventually("its seats are taken", || up.calls().len() == 70);
        eventually("no run has a thread", || !gateway.threads().contains(&"component".into()));
        assert_has(greedy.complains("up_t", "{}"), "limits.upstream_calls");
        modest.says("up_t", "{}");
        modest.says("tool_t", "{}");
        drop(up);
    });
}

#[test]
fn arguments_are_checked_whole_however_many_unless_that_is_too_much_work() {
    let site = Site::new();
    let rows = json!({ "items": { "required": ["a"] } });
    let password = json!({ "pattern": "(?=.*[0-9])(?=.*[A-Z]).{8,}" });
    let mut tool = read_tool("t");
    tool["inputSchema"] = json!({ "properties": { "rows": rows, "password": password } });
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([tool]));
    let gateway = site.serve(up.alone());
    let (agent, mut rows) = (gateway.agent("agent"), vec![json!({ "a": 1 }); 50_000]);
    agent.says("up_t", json!({ "rows": rows }));
    rows.push(json!({}));
    assert_has(agent.complains("up_t", json!({ "rows": rows })), "rows[50000]");
    assert_has(
        agent.complains("up_t", json!({ "password": "a".repeat(300_000) })),
        "too much work",
    );
    assert_eq!(up.calls().len(), 1);
}

#[test]
fn a_talkative_server_and_a_refused_caller_get_little_disk_and_a_signal() {
    let site = Site::on_sqlite();
    let connections = json!({ "py": python_connection(&site, &[], json!({})) });
    let gateway = site.serve(json!({ "connections": connections }));
    Python(gateway.operator(), "py").can(&["sys.stderr.write(('x' * 99 + '\\n') * 30_000)"]);
    assert!(gateway.log().len() < 500_000);

    let (agent, large) = (gateway.agent("agent"), json!({ "text": "x".repeat(20_000) }));
    (0..120).for_each(|_| drop(agent.try_call("none", &large)));
    assert_eq!(site.signals(), ["OUTPUT_DROPPED", "DENIALS_COUNTED"]);
}

#[test]
fn requests_go_on_while_nobody_reads_the_log() {
    let site = Site::on_sqlite();
    let port = free_port();
    site.configure(json!({}));
    let mut command = site.command(&format!("serve --log-requests --listen 127.0.0.1:{port}"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("it listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    for _ in 0..6000 {
        stream.write_all(b"GET /healthz HTTP/1.1\r\n\r\n").unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
    }
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("lines left out")));
    site.ok("stop");
    child.wait().unwrap();
}

#[test]
fn large_requests_share_their_memory_and_small_ones_need_none_of_it() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["hang", "t"]);
    let mut config = up.alone();
    config["limits"] = json!({ "buffers": "10 MiB" });
    let gateway = site.serve(config);
    let (agent, large) = (gateway.agent("agent"), json!({ "text": "x".repeat(1 << 20) }));
    assert_has(agent.try_call("up_t", json!({ "many": vec![0; 200_000] })).body, "limits.buffers");
    std::thread::scope(|scope| {
        scope.spawn(|| agent.call("up_hang", &large));
        eventually("one is out", || up.calls().len() == 1);
        assert_eq!(agent.try_call("up_t", &large).status, 503);
        agent.says("up_t", "{}");
        drop(up);
    });
    eventually("there is room again", || agent.try_call("up_t", &large).status == 200);
}

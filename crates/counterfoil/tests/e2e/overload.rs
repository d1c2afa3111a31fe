//! Past each limit comes a refusal that names it, and others go on.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use crate::harness::*;

fn rest_of(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(40))).unwrap();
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
fn connections_past_the_limit_are_refused_and_slow_senders_are_cut_off() {
    let site = Site::on_sqlite();
    let gateway = site.serve(json!({ "limits": { "connections": 3, "idle": "2s", "call": "1s" } }));
    let send = |text: &str| {
        let mut stream = TcpStream::connect(&gateway.url[7..]).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    };
    let token = gateway.operator().token;
    let head =
        format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n");
    let [silent, halting, bodiless] =
        ["", &head, &format!("{head}content-length: 9\r\n\r\n{{")].map(send);
    assert_has(rest_of(send("GET /healthz HTTP/1.1\r\n\r\n")), "limits.connections");
    assert_has(rest_of(bodiless), "did not arrive in time (limits.call)");
    assert_eq!([rest_of(silent), rest_of(halting)], ["", ""]);
    assert_eq!(gateway.operator().get("/healthz").status, 200);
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

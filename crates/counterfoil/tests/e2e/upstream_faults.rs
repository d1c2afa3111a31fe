//! Upstreams that crash, hang, forget or will not die.

use std::time::Duration;

use rustix::process::Signal;

use crate::harness::*;

#[test]
fn no_process_outlives_its_connection_or_the_gateway() {
    let site = Site::on_sqlite();
    let up = Fixture::stdio(&site, "up", &["pid"]).with("isStubborn", true);
    let wrapper = format!("node {} stdio up; exit", peer("fixture.js"));
    let config = json!({
        "connections": { "up": up.connection_with("mcp", json!({
            "command": ["sh", "-c", wrapper],
        })) },
    });
    for ending in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let gateway = site.serve(config.clone());
        let pids = at_once(50, |_| gateway.operator().says("up_pid", "{}"));
        assert!(pids.iter().all(|pid| *pid == pids[0]));
        let pid = serde_json::from_str(&pids[0]).unwrap();
        assert!(is_alive(&pid));
        match ending {
            Some(signal) => gateway.signal(signal),
            None => site.configure(json!({})),
        }
        eventually("the server behind the wrapper is gone", || !is_alive(&pid));
    }
}

#[test]
fn a_child_gets_a_small_environment_and_its_own_variables() {
    let site = Site::new().with_env("CANARY", "hush").with_env("COUNTERFOIL_KEY", &"7".repeat(64));
    let up = Fixture::stdio(&site, "up", &["env"]);
    let mut configured = up.connection_with("sandbox", "off".into());
    configured["mcp"]["env"] = json!({ "MODE": "a" });
    let gateway =
        site.serve(json!({ "connections": { "with": configured, "without": up.connection() } }));
    let names = |tool| {
        let environment: Value =
            serde_json::from_str(&gateway.operator().says(tool, "{}")).unwrap();
        std::collections::BTreeSet::from_iter(environment.as_object().unwrap().keys().cloned())
    };
    assert_eq!(Vec::from_iter(names("with_env")), ["HOME", "MODE", "PATH"]);
    let of_sandbox = ["TMPDIR", "UV_CACHE_DIR", "npm_config_cache", "npm_config_update_notifier"];
    assert_eq!(Vec::from_iter(names("without_env")), [&["HOME", "PATH"], &of_sandbox[..]].concat());
}

#[test]
fn noise_on_stdout_is_skipped_and_logged() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["pid"]).with("isNoisy", true);
    let gateway = site.serve(up.alone());
    assert_eq!(gateway.operator().says("up_pid", "{}"), gateway.operator().says("up_pid", "{}"));
    assert_has(gateway.log(), "up: starting up");
    assert_has(gateway.log(), "up: cache warm");
}

#[test]
fn a_crash_fails_its_call_and_the_next_one_works() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["crash", "pid"]);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    let before = agent.says("up_pid", "{}");
    assert_has(agent.complains("up_crash", "{}"), "may or may not have taken effect");
    assert_ne!(agent.says("up_pid", "{}"), before);
    assert_eq!(up.calls().len(), 3);
    assert!(up.seen("initialize").iter().any(|one| one["pid"] == up.calls()[2]["pid"]));
    assert_eq!(site.json("receipts list --tool up_crash")[0]["reason"], "disconnected");
}

#[test]
fn a_server_that_cannot_start_is_reported_and_comes_back_once_repaired() {
    let site = Site::new();
    let mut up = Fixture::stdio(&site, "up", &["pid"]).with("exitsAtStart", true);
    let mut config = up.alone();
    config["connections"]["up"]["mcp"]["env"] = json!({ "API_KEY": "canary-in-stderr" });
    config["connections"]["gone"] = json!({ "mcp": { "command": ["no-such-program"] } });
    let gateway = site.serve(config);
    let signals = site.ok("signals").out;
    assert_has(&signals, "no-such-program");
    assert_has(&signals, "cannot start with [redacted]");
    assert_lacks(gateway.log(), "canary");

    assert_has(site.fails("tools review"), "up could not be asked");

    up.set("exitsAtStart", false);
    let agent = gateway.agent("agent");
    eventually("it is back", || agent.names() == ["up_pid"]);
}

#[test]
fn bad_upstreams_hurt_only_their_own_calls_and_recover_unaided() {
    let site = Site::new();
    let [good, mut refusing, mut silent, mut stalling] =
        ["good", "refusing", "silent", "stalling"].map(|name| Fixture::http(&site, name, &["t"]));
    refusing.kill();
    silent.set("stalls", "at once");
    stalling.set("stalls", "after the headers");
    let connections = json!({
        "a": good.connection(),
        "b": refusing.connection(),
        "c": silent.connection(),
        "d": stalling.connection(),
    });
    let gateway = site.serve(json!({ "connections": connections, "limits": { "call": "2s" } }));
    let agent = gateway.agent("agent");
    assert_eq!(agent.names(), ["a_t"]);
    assert_eq!(agent.says("a_t", "{}"), "good:t");
    let causes = column(&site.json("signals"), "message");
    assert_has(&causes[0], "Connection refused");
    assert_has(&causes[1], "did not answer within 2s");
    assert_has(&causes[2], "did not answer within 2s");

    refusing.start();
    silent.set("stalls", false);
    stalling.set("stalls", false);
    eventually("all are back", || agent.names().len() == 4);

    refusing.kill();
    agent.complains("b_t", "{}");
    eventually("it is left out", || agent.names().len() == 3);
    agent.complains("b_t", "{}");
    assert_eq!(site.last_reason(), "not_dispatched");
    refusing.start();
    eventually("it answers again", || agent.call("b_t", "{}")["isError"] != true);
}

#[test]
fn a_call_that_gets_no_answer_is_cancelled_and_never_sent_again() {
    let site = Site::new();
    let tools = ["hang", "drop", "t"];
    let (piped, legacy) =
        (Fixture::stdio(&site, "piped", &tools), Fixture::http(&site, "legacy", &tools));
    let modern = Fixture::http(&site, "modern", &tools).with("era", "modern");
    let connections = json!({
        "piped": piped.connection(),
        "legacy": legacy.connection(),
        "modern": modern.connection(),
    });
    let gateway = site.serve(json!({ "connections": connections, "limits": { "call": "2s" } }));
    let agent = gateway.agent("agent");
    let cases = [
        ("piped", &piped, "notifications/cancelled"),
        ("legacy", &legacy, "notifications/cancelled"),
        ("modern", &modern, "hung up"),
    ];
    at_once(3, |index| {
        let (key, fixture, cancellation) = cases[index];
        assert_has(agent.complains(&format!("{key}_hang"), "{}"), "limits.call");
        eventually("the upstream is told", || fixture.seen(cancellation).len() == 1);
        agent.says(&format!("{key}_t"), "{}");
        assert_eq!(fixture.calls().len(), 2);
    });
    assert_has(agent.complains("legacy_drop", "{}"), "may or may not have taken effect");
    agent.says("legacy_t", "{}");
    assert_eq!(legacy.calls().len(), 4);
    assert_eq!(
        column(&site.json("receipts list --outcome unknown"), "reason"),
        ["timed_out", "timed_out", "timed_out", "disconnected"]
    );
}

#[test]
fn hanging_up_cancels_a_modern_call_but_not_a_legacy_one() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["slow"]);
    let gateway = site.serve(up.alone());
    let params = json!({ "name": "up_slow", "arguments": { "ms": 1500 } });
    let legacy = (gateway.operator(), Agent::request("tools/call", &params));
    let modern = gateway.operator().as_modern("tools/call", params);
    for (sent, ((agent, body), reason)) in
        [(legacy, Value::Null), (modern, "cancelled".into())].into_iter().enumerate()
    {
        block_on(async {
            let arrived = async {
                while up.calls().len() == sent {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            };
            tokio::select! {
                answer = agent.try_send("POST", "/mcp", body) => panic!("{answer:?}"),
                () = arrived => {}
            }
        });
        eventually("the outcome is recorded", || site.last_receipt()["micros"].is_number());
        assert_eq!(site.last_reason(), reason);
    }
}

#[test]
fn a_lost_session_is_opened_again_once() {
    let site = Site::new();
    let mut up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(up.alone_and_shared());
    let agent = gateway.agent("agent");
    let connections = up.seen("connection").len();
    (0..20).for_each(|_| drop(agent.says("up_t", "{}")));
    assert_eq!(up.seen("initialize").len(), 1);
    assert!(up.seen("connection").len() < connections + 5, "connections are not reused");

    up.set("epoch", 1);
    at_once(10, |_| agent.says("up_t", "{}"));
    let handshakes = up.seen("initialize");
    assert_eq!((handshakes.len(), up.calls().len()), (2, 30));
    assert_eq!(handshakes[1]["headers"]["mcp-session-id"], Value::Null);

    up.set("losesSessions", true);
    agent.complains("up_t", "{}");
    assert_eq!(up.calls().len(), 30);
}

#[test]
fn a_call_under_way_is_answered_before_the_gateway_ends() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["slow"]);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    let call = std::thread::spawn(move || agent.says("up_slow", r#"{"ms":800}"#));
    eventually("the call is out", || !up.calls().is_empty());
    site.ok("stop");
    assert_eq!(call.join().unwrap(), "done");
}

//! A real primary and standby, and a store that goes back in time.

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::spawn;

use crate::harness::*;

fn on_both(mut config: Value, servers: [&Database; 2]) -> Value {
    let hosts = servers.map(|server| format!("127.0.0.1:{}", server.port)).join(",");
    config["database"] = format!("postgres://postgres@{hosts}/postgres").into();
    config
}

fn set(server: &Database, setting: &str) {
    sql(&server.url(), &format!("ALTER SYSTEM SET {setting}"));
    sql(&server.url(), "SELECT pg_reload_conf()");
}

/// From now on the standby misses all that is written.
fn cut_off(standby: &mut Database, site: &Site, primary: &Database) {
    set(primary, "synchronous_standby_names = '*'");
    eventually("it is synchronous", || site.signals().is_empty());
    site.ok("token create replicated");
    set(primary, "synchronous_standby_names = ''");
    set(standby, "primary_conninfo = ''");
    standby.obey("restart");
}

fn status(node: &Gateway, token: &str) -> u16 {
    Agent::new(&node.url, token).try_call("up_t", "{}").status
}

#[test]
fn with_a_synchronous_standby_a_failover_loses_nothing_and_needs_nobody() {
    let (site, mut primary) = (Site::with_shared_key(), Database::start());
    let (mut standby, load) = (primary.standby(), Load::new(&site));
    let gateway = site.serve(on_both(load.up.alone(), [&standby, &primary]));
    eventually("it warns", || site.signals() == ["REPLICA_ASYNCHRONOUS"]);
    set(&primary, "synchronous_standby_names = '*'");
    eventually("it is synchronous", || site.signals().is_empty());
    load.during(&gateway.operator(), || {
        primary.obey("stop");
        eventually("it is not ready", || gateway.operator().get("/readyz").status == 503);
        standby.obey("promote");
        load.goes_on();
        // The old primary comes back, and takes writes too.
        primary.obey("start");
        let (_late, _) = (site.start("serve --data late"), gateway.agent("since"));
        assert_has(site.ok("token list --data late").out, "since");
    });
    // It is not turned to while the new one is away.
    standby.obey("stop");
    eventually("it is not ready", || gateway.operator().get("/readyz").status == 503);
    std::thread::sleep(std::time::Duration::from_secs(3));
    standby.obey("start");
    eventually("it is back", || gateway.operator().get("/readyz").status == 200);
    eventually("all is well", || site.signals().is_empty());
    load.audit(&site);
}

#[test]
fn an_address_that_leads_to_a_standby_for_a_moment_keeps_no_connection_there() {
    let (site, mut primary) = (Site::on_sqlite(), Database::start());
    let (standby, load) = (primary.standby(), Load::new(&site));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, target) =
        (listener.local_addr().unwrap(), Arc::new(AtomicU16::new(primary.port)));
    let chosen = target.clone();
    spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", chosen.load(Relaxed))) else { continue };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let [mut from, mut to] = [from, to].map(|one| one.try_clone().unwrap());
                to.set_nodelay(true).unwrap();
                spawn(move || {
                    (std::io::copy(&mut from, &mut to), to.shutdown(std::net::Shutdown::Both))
                });
            }
        }
    });
    let mut config = load.up.alone();
    config["database"] = format!("postgres://postgres@{address}/postgres").into();
    let gateway = site.serve(config);
    load.during(&gateway.operator(), || {
        target.store(standby.port, Relaxed);
        primary.obey("restart");
        eventually("it is not ready", || gateway.operator().get("/readyz").status == 503);
        target.store(primary.port, Relaxed);
        load.goes_on();
    });
    load.audit(&site);
    (0..50).for_each(|_| assert_eq!(status(&gateway, &gateway.operator().token), 200));
    site.ok(&format!("backup saved --database {}", standby.url()));
    assert_has(
        site.fails(&format!("serve --data other --database {}", standby.url())),
        "a standby",
    );
}

#[test]
fn a_failover_that_loses_writes_stops_every_node_until_one_command_records_the_gap() {
    let (site, mut primary) = (Site::with_shared_key(), Database::start());
    let (mut standby, up) = (primary.standby(), Fixture::http(&site, "up", &["t", "slow"]));
    let mut config = on_both(up.alone(), [&primary, &standby]);
    config["roles"]["clerk"] = json!(["mcp/tools:call"]);
    let nodes = [site.serve(config), site.start("serve --data second")];
    let stopped = site.start("serve --data stopped");
    let [kept, revoked, owner] = ["kept", "revoked", "owner --role system:owner"]
        .map(|options| nodes[0].agent(options).token);
    site.person(&nodes[0], "gone@example.com");
    cut_off(&mut standby, &site, &primary);

    let lost = nodes[0].agent("lost").token;
    site.ok("token revoke revoked");
    site.ok("people remove gone@example.com");
    site.ok("workspace create Lost");
    nodes[0].operator().put("components/lost.hrc", json!({ "code": "from 1" }));
    for node in nodes.iter().chain([&stopped]) {
        assert_eq!([&kept, &revoked, &lost].map(|token| status(node, token)), [200, 401, 200]);
    }
    stopped.stop();
    std::thread::scope(|scope| {
        scope.spawn(|| Agent::new(&nodes[1].url, &kept).call("up_slow", r#"{"ms":1000}"#));
        eventually("it is out", || up.calls().len() == 7);
        primary.obey("stop");
    });
    standby.obey("promote");

    let is_stopped =
        |node: &str| site.run(&format!("signals --data {node}")).out.contains("STORE_WENT_BACK");
    eventually("both have noticed", || [".counterfoil", "second"].into_iter().all(is_stopped));
    let new = site.start("serve --data new");
    eventually("the new one knows", || site.run("receipts verify --data new").code == 1);
    for node in nodes.iter().chain([&new]) {
        assert_eq!(status(node, &kept), 503);
        assert_eq!(node.operator().get("/readyz").status, 503);
    }
    assert_eq!(Agent::new(&new.url, &owner).send("POST", "/api/recovery", "").status, 403);
    assert_has(site.ok("recover --data new").out, "the gap is recorded");

    let stopped = site.start("serve --data stopped");
    for node in nodes.iter().chain([&new, &stopped]) {
        eventually("it serves again", || status(node, &kept) == 200);
        assert_eq!([&revoked, &lost].map(|token| status(node, token)), [401; 2]);
    }
    for node in [".counterfoil", "second", "new", "stopped"] {
        assert_eq!(site.json(&format!("receipts verify --data {node}"))["gaps"], 1);
        assert_eq!(site.json(&format!("signals --data {node}")), json!([]));
    }
    let changes = site.ok("receipts list --changes --json").out;
    assert_has(&changes, "components/lost.hrc");
    assert_has(&changes, "call.unrecorded");
    assert_has(site.fails("people remove gone@example.com"), "no account");
    assert_eq!(site.json("recover"), json!([]));
}

/// The node has written nothing that is lost, and another change comes before it looks.
#[test]
fn a_revocation_reaches_a_node_whose_store_has_gone_back_meanwhile() {
    let (site, mut primary) = (Site::with_shared_key(), Database::start());
    let (mut standby, up) = (primary.standby(), Fixture::http(&site, "up", &["t"]));
    let writer = site.serve(on_both(up.alone(), [&primary, &standby]));
    let reader = site.start("serve --data reader");
    let [first, second, kept] = ["first", "second", "kept"].map(|name| writer.agent(name).token);
    cut_off(&mut standby, &site, &primary);
    site.ok("token revoke first");
    assert_eq!(Agent::new(&reader.url, &second).rpc("tools/list", "{}").status, 200);
    reader.signal(rustix::process::Signal::STOP);
    drop(writer);
    primary.obey("stop");
    standby.obey("promote");

    let new = site.start("serve --data new");
    site.ok("token revoke second --data new");
    reader.signal(rustix::process::Signal::CONT);
    assert_ne!(status(&reader, &second), 200);
    eventually("it has reported", || site.run("signals --data new").out.contains("WENT_BACK"));
    site.ok("recover --data new");
    for node in [&reader, &new] {
        eventually("it serves", || status(node, &kept) == 200);
        assert_eq!([&first, &second].map(|token| status(node, token)), [401; 2]);
    }
}

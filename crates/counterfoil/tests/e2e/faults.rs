//! Real processes under load, and what goes wrong around them. `FAULT_ROUNDS` repeats the kills.

use std::io::{Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{sleep, spawn};
use std::time::Duration;

use rand::{RngExt as _, SeedableRng as _};
use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};

use crate::harness::*;

fn readiness(agent: &Agent) -> u16 {
    agent.get("/readyz").status
}

#[test]
fn killed_at_random_moments_no_call_lacks_its_receipt() {
    let rounds = std::env::var("FAULT_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
    on_each_engine(|engine| {
        let (site, mut random) = (Site::on_sqlite(), rand::rngs::StdRng::seed_from_u64(9));
        let load = Load::new(&site);
        site.configure(site.stored_in(engine, load.up.alone()));
        for _ in 0..rounds {
            let gateway = site.start("serve");
            load.during(&gateway.operator(), || {
                sleep(Duration::from_micros(random.random_range(0..300_000)));
                gateway.signal(Signal::KILL);
            });
        }
        let _gateway = site.start("serve");
        load.audit(&site);
    });
}

#[test]
fn behind_nginx_one_node_is_killed_and_another_drains() {
    let site = Site::on_sqlite().with_env("COUNTERFOIL_KEY", &"7".repeat(64));
    let load = Load::new(&site);
    let first = site.serve(site.stored_in(Engine::Postgres, load.up.alone()));
    let [second, third] =
        ["second", "third"].map(|name| site.start(&format!("serve --data {name}")));
    let servers = String::from_iter(
        [&first, &second, &third].map(|node| format!("server {};", &node.url[7..])),
    );
    let (port, folder) = (free_port(), site.path(""));
    let temporary = String::from_iter(
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path tmp;")),
    );
    site.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
         http {{ access_log off; {temporary} upstream nodes {{ {servers} }}
             server {{ listen 127.0.0.1:{port};
                 location / {{ proxy_pass http://nodes; proxy_set_header Host $host; }} }} }}"
        ),
    );
    let mut nginx = std::process::Command::new("nginx");
    let _nginx =
        Server::of(nginx.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "nginx.log"]), port);

    load.during(&Agent::new(&format!("http://127.0.0.1:{port}"), &first.operator().token), || {
        second.signal(Signal::KILL);
        load.goes_on();
        third.stop();
        load.goes_on();
    });
    load.audit(&site);
}

type Filter = Box<dyn Fn(&[u8]) -> bool + Send>;

/// Passes bytes on to PostgreSQL. While `is_armed`, the answer to a call's receipt is lost.
fn unreliable_way_to(port: u16, is_armed: Arc<AtomicBool>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().port();
    let pipe = |mut from: TcpStream, mut to: TcpStream, passes: Filter| {
        spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(read @ 1..) = from.read(&mut buffer) {
                if !passes(&buffer[..read]) || to.write_all(&buffer[..read]).is_err() {
                    break;
                }
            }
            let _ = to.shutdown(std::net::Shutdown::Both);
        })
    };
    spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { continue };
            [&near, &far].iter().for_each(|stream| stream.set_nodelay(true).unwrap());
            let (is_armed, is_doomed) = (is_armed.clone(), Arc::new(AtomicBool::new(false)));
            let doom = is_doomed.clone();
            pipe(
                near.try_clone().unwrap(),
                far.try_clone().unwrap(),
                Box::new(move |bytes| {
                    let is_receipt = String::from_utf8_lossy(bytes).contains("tool.called");
                    doom.fetch_or(is_receipt && is_armed.swap(false, Relaxed), Relaxed);
                    true
                }),
            );
            pipe(far, near, Box::new(move |_| !is_doomed.load(Relaxed)));
        }
    });
    own
}

#[test]
fn postgres_crashes_and_leaves_commits_in_doubt() {
    let (site, mut database, is_armed) =
        (Site::on_sqlite(), Database::start(), Arc::<AtomicBool>::default());
    let (load, port) = (Load::new(&site), unreliable_way_to(database.port, is_armed.clone()));
    let mut config = load.up.alone();
    config["database"] = format!("postgres://postgres@127.0.0.1:{port}/postgres").into();
    let gateway = site.serve(config);
    load.during(&gateway.operator(), || {
        for _ in 0..3 {
            is_armed.store(true, Relaxed);
            load.goes_on();
        }
        database.obey("restart");
        load.goes_on();
    });
    eventually("it is ready again", || readiness(&gateway.operator()) == 200);
    let records = load.audit(&site);
    assert!(records.iter().any(|one| one["detail"] == "the store did not confirm the receipt"));
}

#[test]
fn calls_that_keep_the_store_busy_leave_room_for_changes() {
    on_each_engine(|engine| {
        let site = Site::on_sqlite();
        let load = Load::new(&site);
        let gateway = site.serve(site.stored_in(engine, load.up.alone()));
        load.during(&gateway.operator(), || {
            for name in ["a", "b", "c"] {
                let agent = gateway.agent(&format!("{name} --write"));
                assert_eq!(agent.rpc("tools/list", "{}").status, 200);
                site.ok(&format!("token revoke {name}"));
                assert_eq!(agent.try_call("up_t", "{}").status, 401);
            }
        });
        let records = load.audit(&site);
        assert_eq!(records.iter().filter(|one| one["action"] == "token.revoked").count(), 3);
    });
}

/// A limit on the size of files stands in for a full disk, which only root could make.
#[test]
fn while_the_disk_is_full_nothing_goes_out_and_nothing_is_lost() {
    let site = Site::on_sqlite();
    let load = Load::new(&site);
    let gateway = site.serve(load.up.alone());
    let agent = gateway.operator();
    let limit = |current| {
        prlimit(
            Some(Pid::from_child(&gateway.child)),
            Resource::Fsize,
            Rlimit { current, maximum: None },
        )
        .unwrap()
    };
    load.during(&agent, || {
        limit(Some(1));
        eventually("it is not ready", || readiness(&agent) == 503);
        assert_eq!(agent.try_call("up_t", "{}").status, 503);
        assert_eq!(site.signals(), ["STORE_UNWRITABLE"]);
        let calls = site.records().into_iter().filter(|one| one["type"] == "tool.called");
        let listed = column(&site.json("receipts list --limit 100000"), "seq");
        assert_eq!(listed, Vec::from_iter(calls.map(|mut one| one["seq"].take())));
        site.ok("receipts verify");
        site.ok("receipts export --since 1h");
        limit(None);
        load.goes_on();
    });
    eventually("it is ready again", || readiness(&agent) == 200);
    load.audit(&site);
}

#[test]
fn the_clock_steps_back() {
    let site = Site::new().with_clock("+0");
    let load = Load::new(&site);
    let gateway = site.serve(load.up.alone());
    let maker = gateway.agent("maker --write --allow mcp/tools:call --allow tokens:create");
    load.during(&maker, || {
        site.write("clock", "-3h");
        load.goes_on();
    });
    let made =
        maker.send("POST", "/api/tokens", json!({ "name": "younger", "write": true })).json();
    load.during(&Agent::new(&gateway.url, made["token"].as_str().unwrap()), || {});
    let records = load.audit(&site);
    assert!(records[0]["at"].as_str() > records.last().unwrap()["at"].as_str());
}

#[test]
fn callers_hang_up_in_the_middle() {
    let site = Site::new();
    let load = Load::new(&site);
    let gateway = site.serve(load.up.alone());
    let agent = gateway.operator();
    load.during(&agent, || {
        at_once(40, |index| {
            let params = json!({ "name": "up_slow", "arguments": { "ms": 200, "index": index } });
            let (agent, body) = match index % 2 {
                0 => agent.as_modern("tools/call", params),
                _ => (agent.clone(), Agent::request("tools/call", params)),
            };
            let patience = Duration::from_millis(5 * index as u64);
            block_on(async {
                tokio::time::timeout(patience, agent.try_send("POST", "/mcp", body)).await.is_ok()
            })
        });
    });
    gateway.stop();
    let _gateway = site.start("serve");
    load.audit(&site);
    let tally = site.json("receipts verify");
    assert_eq!(tally["calls"], tally["outcomes"]);
}

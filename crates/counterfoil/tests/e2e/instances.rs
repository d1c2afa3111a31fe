//! Each principal's own process or session.

use crate::harness::*;

const REMEMBER: &str = "put(tilde('~/kept'), 'mine')";
const RECALL: &str = "get(tilde('~/kept'))";

fn alone(site: &Site, more: Value) -> Value {
    json!({ "connections": { "py": python_connection(site, &["./common"], more) } })
}

fn running(site: &Site) -> Value {
    site.json("status")["connections"][0]["instances"].take()
}

#[test]
fn each_has_a_home_that_outlasts_a_restart_and_a_new_name() {
    let site = Site::on_sqlite();
    let mut config = alone(&site, json!({}));
    let gateway = site.serve(config.clone());
    let [ann, bob] = ["ann", "bob"].map(|name| Python(gateway.agent(name), "py"));
    ann.can(&[
        REMEMBER,
        "put('common/note', 'ours'); put(os.environ['TMPDIR'] + '/t', ''); secret = 1",
    ]);
    bob.cannot(&[("ENOENT", RECALL), ("NameError", "secret")]);
    assert_eq!(bob.run("get('common/note')"), "ours");
    assert_eq!(running(&site), 2);
    gateway.stop();

    config["connections"] = json!({ "renamed": config["connections"]["py"] });
    let gateway = site.serve(config);
    let [ann, bob] =
        [ann, bob].map(|was| Python(Agent::new(&gateway.url, &was.0.token), "renamed"));
    assert_eq!(ann.run(RECALL), "mine");
    assert_eq!(ann.run("os.listdir(os.environ['TMPDIR'])"), json!([]));
    bob.cannot(&[("ENOENT", RECALL)]);
    gateway.stop();
    let left = site.path(".counterfoil/homes/.all").read_dir().unwrap();
    assert_eq!(left.count(), 2, "one for each, and no spare");
}

#[test]
fn a_newcomer_takes_the_spare_and_many_first_calls_start_one_instance() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["pid"]);
    let gateway = site.serve(up.alone());
    let spare = up.seen("start")[0]["pid"].to_string();
    let agents = ["ann", "bob", "eve"].map(|name| gateway.agent(name));
    assert_eq!(agents[0].says("up_pid", "{}"), spare);

    let pids = at_once(30, |index| agents[index % 3].says("up_pid", "{}"));
    assert!(pids.iter().enumerate().all(|(index, pid)| *pid == pids[index % 3]));
    assert_eq!(std::collections::HashSet::<_>::from_iter(&pids).len(), 3);
    assert_eq!(running(&site), 3);
}

#[test]
fn the_clients_of_one_user_count_as_one_and_shared_is_for_all() {
    let site = Site::new();
    let mut config = alone(&site, json!({}));
    config["connections"]["one"] = python_connection(&site, &[], json!({ "shared": true }));
    let gateway = site.serve(config);
    for client in ["cursor", "vscode"] {
        site.ok(&format!("mcp install {client}"));
    }
    let profiles = site.path("home/.config/counterfoil/clients").read_dir().unwrap();
    let clients = profiles.map(|file| {
        let profile: Value =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        Agent::new(&gateway.url, profile["token"].as_str().unwrap())
    });
    let all = Vec::from_iter(clients.chain([gateway.operator(), gateway.agent("other")]));
    let pids = |key| Vec::from_iter(all.iter().map(|agent| Python(agent.clone(), key).pid()));
    let [own, shared] = ["py", "one"].map(pids);
    assert_eq!(own[..3], [own[0].clone(), own[0].clone(), own[0].clone()]);
    assert_ne!(own[3], own[0]);
    assert!(shared.iter().all(|pid| *pid == shared[0]));
}

#[test]
fn a_server_that_keeps_sessions_gets_one_for_each() {
    let site = Site::new();
    let (keeps, one) =
        (Fixture::http(&site, "keeps", &["headers"]), Fixture::http(&site, "one", &["headers"]));
    let modern = Fixture::http(&site, "modern", &["t"]).with("era", "modern");
    let connections = json!({
        "keeps": keeps.connection(),
        "one": one.connection_with("shared", true.into()),
        "modern": modern.connection(),
    });
    let gateway = site.serve(json!({ "connections": connections, "limits": { "sessions": 2 } }));
    let [ann, bob, eve] = ["ann", "bob", "eve"].map(|name| gateway.agent(name));
    let session = |agent: &Agent, tool| {
        serde_json::from_str::<Value>(&agent.says(tool, "{}")).unwrap()["mcp-session-id"].take()
    };
    let own = [&ann, &bob, &ann].map(|agent| session(agent, "keeps_headers"));
    assert!(own[0] != own[1] && own[0] == own[2], "{own:?}");
    assert_eq!(session(&ann, "one_headers"), session(&bob, "one_headers"));
    assert_has(eve.complains("keeps_headers", "{}"), "limits.sessions");
    eve.says("modern_t", "{}");

    site.ok("token revoke ann");
    assert!(!own.contains(&session(&eve, "keeps_headers")));
}

#[test]
fn one_ends_with_its_holders_access() {
    let site = Site::on_sqlite();
    let mut config = alone(&site, json!({}));
    config["roles"] = json!({ "user": ["mcp/tools/connection/py:call"] });
    let gateway = site.serve(config.clone());
    let tokens = ["stays", "revoked", "expires --expires 3s", "demoted --role user"];
    let pids = tokens.map(|options| Python(gateway.agent(options), "py").pid());
    site.ok("token revoke revoked");
    config["roles"]["user"] = json!(["mcp/tools/connection/other:call"]);
    site.configure(config);
    eventually("three have ended", || pids.each_ref().map(is_alive) == [true, false, false, false]);
}

#[test]
fn one_ends_when_it_is_idle_and_so_does_the_spare() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["pid", "slow"]);
    let mut config = up.alone();
    config["limits"] = json!({ "instance_idle": "500ms" });
    let gateway = site.serve(config);
    let agent = gateway.agent("agent");
    assert_eq!(agent.says("up_slow", r#"{"ms":1500}"#), "done");
    eventually("none runs", || !up.seen("start").iter().any(|one| is_alive(&one["pid"])));
    assert_eq!((running(&site), site.signals()), (json!(0), Vec::new()));
    agent.says("up_pid", "{}");
    site.ok("tools review");
}

#[test]
fn their_number_memory_and_disk_are_bounded() {
    let site = Site::new();
    let mut config = alone(&site, json!({}));
    config["limits"] =
        json!({ "instances": 3, "instance_memory": "100 MiB", "instance_disk": "5 MiB" });
    let gateway = site.serve(config);
    let [calm, hungry, hoarder, late] =
        ["calm", "hungry", "hoarder", "late"].map(|name| Python(gateway.agent(name), "py"));
    let pid = [&calm, &hungry, &hoarder].map(Python::pid)[0].clone();
    let refusal =
        |python: &Python, code: &str| python.0.complains("py_run", json!({ "code": code }));
    assert_has(refusal(&late, "1"), "limits.instances");
    assert_eq!(site.last_reason(), "not_dispatched");

    let eat = "Popen([sys.executable, '-c', 'b = b\"x\" * 60_000_000; input()'], stdin=-1)";
    assert_has(
        refusal(&hungry, &format!("all = [{eat}, {eat}]; time.sleep(25)")),
        "limits.instance_memory",
    );
    assert_eq!(hungry.run("1"), 1);

    let home = hoarder.run("tilde('~')");
    let hoard = "put(tilde('~/big'), 'x' * 6_000_000)\nwhile True: time.sleep(0.001)";
    assert_has(refusal(&hoarder, hoard), "limits.instance_disk");
    assert_has(refusal(&hoarder, "1"), "limits.instance_disk");
    assert_has(&site.signalled("INSTANCE_FAILED")[0]["cause"], home.as_str().unwrap());
    std::fs::remove_file(format!("{}/big", home.as_str().unwrap())).unwrap();
    eventually("it runs again", || hoarder.0.call("py_run", r#"{"code":"1"}"#)["isError"] != true);
    assert_eq!(calm.pid(), pid);
}

#[test]
fn an_instance_that_differs_from_the_pins_fails_only_its_own_caller() {
    let site = Site::new();
    let gateway = site.serve(alone(&site, json!({})));
    let [ann, bob] = ["ann", "bob"].map(|name| Python(gateway.agent(name), "py"));
    let pid = bob.pid();
    ann.can(&["TOOLS[1]['inputSchema'] = {'type': 'object', 'required': ['more']}; announce()"]);
    eventually("it is refused", || {
        ann.0.complains("py_fail", r#"{"code":"1/0"}"#);
        site.last_reason() == "not_dispatched"
    });
    bob.0.says("py_fail", r#"{"code":"1"}"#);
    assert_eq!((bob.pid(), site.signals()), (pid, vec![json!("INSTANCE_DIFFERS")]));
}

#[test]
fn an_instance_of_an_earlier_version_is_replaced() {
    let site = Site::new();
    let gateway = site.serve(alone(&site, json!({})));
    let [ann, bob] = ["ann", "bob"].map(|name| Python(gateway.agent(name), "py"));
    let earlier = ann.pid();
    site.ok("tools review");
    let script =
        site.read("server/obedient.py").replace(r#"["code"]}"#, r#"["code"], "maxProperties": 1}"#);
    site.write("server/obedient.py", script);
    bob.0.try_call("py_run", r#"{"code":"1"}"#);
    eventually("the change is seen", || site.signals().contains(&"TOOL_CHANGED".into()));
    site.ok("tools approve py --all");
    for python in [&ann, &bob] {
        eventually("it serves", || python.0.call("py_run", r#"{"code":"1"}"#)["isError"] != true);
    }
    assert_ne!(ann.pid(), earlier);
}

#[test]
fn a_server_that_cannot_run_twice_serves_one_caller_and_suggests_shared() {
    let site = Site::new();
    let lock = "held = open('common/lock', 'w'); fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)";
    let config = alone(&site, json!({ "mcp": { "env": { "AT_START": lock } } }));
    let gateway = site.serve(config.clone());
    let [ann, bob] = ["ann", "bob"].map(|name| Python(gateway.agent(name), "py"));
    ann.can(&[REMEMBER]);
    bob.0.complains("py_run", r#"{"code":"1"}"#);
    assert_eq!(site.signals(), ["CANNOT_RUN_TWICE"]);
    assert_eq!(ann.run(RECALL), "mine");
    gateway.stop();

    // The spare has the lock now, and must give it up.
    let gateway = site.serve(config);
    assert_eq!(Python(Agent::new(&gateway.url, &ann.0.token), "py").run(RECALL), "mine");
}

#[test]
fn a_home_comes_back_with_its_connection_and_goes_to_no_other_of_that_name() {
    let site = Site::on_sqlite();
    let config = alone(&site, json!({}));
    let gateway = site.serve(config.clone());
    let ann = Python(gateway.agent("ann"), "py");
    ann.can(&[REMEMBER]);
    let other = alone(&site, json!({ "mcp": { "env": { "ACCOUNT": "other" } } }));
    for (next, recalled) in [(other, "ENOENT"), (config, "mine")] {
        for (step, is_listed) in [(json!({}), false), (next, true)] {
            site.configure(step);
            site.ok("reload");
            eventually("it has reloaded", || ann.0.names().contains(&"py_run".into()) == is_listed);
        }
        assert_eq!(ann.run(RECALL), recalled);
    }
}

#[test]
fn a_caller_whose_instance_changes_its_tools_keeps_that_process() {
    let site = Site::new();
    let gateway = site.serve(alone(&site, json!({})));
    let ann = Python(gateway.agent("ann"), "py");
    let pid = ann.pid();
    ann.can(&["del TOOLS[1]; announce()"]);
    eventually("it is noticed", || {
        ann.0.complains("py_fail", r#"{"code":"1/0"}"#);
        site.last_reason() == "not_dispatched"
    });
    site.ok("tools review");
    assert_eq!(ann.pid(), pid);
}

#[test]
fn a_start_that_fails_for_one_caller_is_not_taken_for_a_clash() {
    let site = Site::on_sqlite();
    let at_start = json!({ "AT_START": "assert not os.path.exists(tilde('~/kept')), 'corrupt'" });
    let config = alone(&site, json!({ "mcp": { "env": at_start } }));
    let gateway = site.serve(config.clone());
    let ann = Python(gateway.agent("ann"), "py");
    ann.can(&[REMEMBER]);
    gateway.stop();

    let gateway = site.serve(config);
    Python(gateway.agent("bob"), "py").pid();
    Agent::new(&gateway.url, &ann.0.token).complains("py_run", r#"{"code":"1"}"#);
    assert_eq!(site.signals(), ["INSTANCE_FAILED"]);
}

//! Several nodes on one PostgreSQL store.

use crate::harness::*;

#[test]
fn two_nodes_share_tokens_revocations_and_one_chain() {
    let site = Site::with_shared_key();
    let up = Fixture::http(&site, "up", &["t"]);
    let config = site.stored_in(Engine::Postgres, up.alone());
    let (first, second) = (site.serve(config), site.start("serve --data second"));

    for name in ["a", "b", "c"] {
        let here = first.agent(name);
        let there = Agent::new(&second.url, &here.token);
        at_once(20, |index| [&here, &there][index % 2].says("up_t", "{}"));
        site.ok(&format!("token revoke {name}"));
        let next = match name {
            "a" => there.try_call("up_t", "{}"),
            "b" => there.rpc("tools/list", "{}"),
            _ => there.try_call("no_such_tool", "{}"),
        };
        assert_eq!(next.status, 401);
    }
    assert_eq!(up.calls().len(), 60);
    for node in ["", "--data second"] {
        assert_eq!(site.json(&format!("receipts verify {node}"))["calls"], 60);
    }
}

#[test]
fn a_node_that_learns_of_tokens_a_few_at_a_time_knows_what_a_new_node_does() {
    let site = Site::with_shared_key();
    let up = Fixture::http(&site, "up", &["t"]);
    let config = site.stored_in(Engine::Postgres, up.alone());
    let (first, second) = (site.serve(config), site.start("serve --data second"));
    let there = |token: &str| Agent::new(&second.url, token);

    let lead = first.agent("lead --allow tokens:create --allow mcp/tools:call");
    there(&lead.token).says("up_t", "{}");
    let children = ["one", "two"].map(|name| {
        let issued = lead.send("POST", "/api/tokens", json!({ "name": name })).json();
        there(issued["token"].as_str().unwrap())
    });
    children.iter().for_each(|child| drop(child.says("up_t", "{}")));

    let _third = site.start("serve --data third");
    let [listed, known] = ["third", "second"].map(|node| {
        let mut tokens = site.json(&format!("token list --data {node}"));
        // Each node tells the others of these once a minute.
        tokens
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|token| drop(token["lastUsedAt"].take()));
        tokens
    });
    assert_eq!(listed, known);
    let made = listed.as_array().unwrap().iter().filter(|token| token["parent"].is_string());
    assert_eq!(Vec::from_iter(made.map(|token| &token["name"])), ["one", "two"]);

    site.ok("token revoke lead");
    assert_eq!(children.map(|child| child.try_call("up_t", "{}").status), [401; 2]);
}

#[test]
fn a_file_changes_a_shared_store_only_when_it_is_applied() {
    let site = Site::with_shared_key();
    let up = Fixture::http(&site, "up", &["a", "b"]);
    let mut config = site.stored_in(Engine::Postgres, up.alone());
    config["roles"]["clerk"] = json!(["mcp/tools/connection/up/a:call"]);
    let gateway = site.serve(config.clone());
    let clerk = gateway.agent("clerk --role clerk");
    site.write("old.yaml", site.read("counterfoil.yaml"));

    config["roles"]["clerk"] = json!(["mcp/tools/connection/up/b:call"]);
    site.configure(config);
    let plan = site.ok("config apply --dry-run").out;
    assert_has(&plan, "update iam/roles/clerk");
    assert_has(
        &plan,
        "clerk gains mcp/tools/connection/up/b:call, up_b\nclerk loses \
         mcp/tools/connection/up/a:call, up_a",
    );
    assert_eq!(clerk.names(), ["up_a"]);
    assert_has(site.fails("config apply --config old.yaml"), "differs from yours");
    site.ok("config apply");
    assert_eq!(clerk.names(), ["up_b"]);

    let old = site.start("serve --config old.yaml --data old");
    assert_has(old.log(), "the file differs from the shared store");
    assert_eq!(Agent::new(&old.url, &clerk.token).names(), ["up_b"]);
}

#[test]
fn a_node_with_another_key_or_on_a_busy_folder_does_not_start() {
    let (site, database) = (Site::with_shared_key(), Database::create());
    let _gateway = site.serve(json!({ "database": database }));
    let stranger = Site::with_shared_key();
    stranger.configure(json!({}));
    assert_has(stranger.fails(&format!("serve --database {database}")), "another key");

    let _running = stranger.start("serve");
    assert_has(stranger.fails("serve"), "already running");
}

#[test]
fn quotas_approvals_and_jobs_hold_across_nodes() {
    let site = Site::with_shared_key();
    let up = Fixture::http(&site, "up", &["counted", "guarded", "worked"]);
    let mut config = site.stored_in(Engine::Postgres, up.alone());
    config["quotas"]["few"] = json!({ "tool": "up_counted", "limit": 7, "every": "1h" });
    config["rules"]["ask"] = json!({ "tool": "up_guarded", "approval": true });
    let nodes = [site.serve(config), site.start("serve --data second")];
    let token = nodes[0].operator().token;
    let agents = nodes.each_ref().map(|node| Agent::new(&node.url, &token));
    let made = |tool| up.calls().iter().filter(|call| call["params"]["name"] == tool).count();

    at_once(30, |index| agents[index % 2].call("up_counted", "{}"));
    at_once(2, |index| agents[index].complains("up_guarded", "{}"));
    let waiting = column(&agents[1].get("/api/approvals").json(), "id");
    let boss = site.person(&nodes[0], "boss@example.com --rank admin");
    boss.submit(&format!("approvals/{}", waiting[0].as_str().unwrap()), json!({ "do": "approve" }));
    at_once(20, |index| agents[index % 2].call("up_guarded", "{}"));
    assert_eq!((made("counted"), waiting.len(), made("guarded")), (7, 1, 1));

    agents[0].put("components/work.hrc", json!({ "code": "from {} call 'up/worked'" }));
    agents[0].put(
        "job-definitions/work",
        json!({ "componentId": "work.hrc", "acl": ["mcp/tools:call"] }),
    );
    at_once(20, |index| {
        agents[index % 2].send("POST", "/resources/jobs", json!({ "jobDefinitionId": "work" }))
    });
    let states = || column(&agents[1].get("/resources/jobs").json(), "state");
    eventually("all have run", || states() == ["successful"; 20]);
    assert_eq!(made("worked"), 20);
}

#[test]
fn a_secret_in_a_file_is_rotated_but_an_edit_waits_for_config_apply() {
    let (site, provider) = (Site::with_shared_key(), Provider::echo());
    let connection = |url: &str| {
        json!({
            "connector": "github", "base_url": url, "auth": { "key": "${file:secret}" },
        })
    };
    let mut config = json!({
        "database": Database::create(), "connections": { "hub": connection(&provider.url) },
    });
    site.write("secret", "first-secret");
    let gateway = site.serve(config.clone());
    let sends = |secret: &str| {
        gateway.operator().read("hub", "/user");
        provider.last().headers["authorization"].to_str().unwrap().ends_with(secret)
    };
    assert!(sends("first-secret"));
    site.write("secret", "second-secret");
    eventually("the new one is used", || sends("second-secret"));

    config["connections"]["hub"] = connection("http://127.0.0.1:1");
    site.configure(config);
    for secret in ["third-secret", "fourth-secret"] {
        site.write("secret", secret);
        std::thread::sleep(std::time::Duration::from_millis(700));
    }
    let before = provider.seen().len();
    assert!(sends("second-secret") && provider.seen().len() > before);
}

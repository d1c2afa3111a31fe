//! What is taken away is gone: from calls under way, from jobs, and from what its holder has made.

use crate::connect_routes::create;
use crate::harness::*;
use crate::jobs::{ends, work};

fn works(agent: &Agent) -> bool {
    agent.rpc("ping", "{}").status == 200
}

#[test]
fn a_job_fails_once_the_token_that_scheduled_it_is_revoked() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &[]).with("tools", json!([write_tool("pay")]));
        let config = work(&site, &up, &[("pay", "from {} call 'up/pay'", json!({}))]);
        let config = site.stored_in(engine, config);
        let store = config["database"].as_str().map_or(site.store(), Into::into);
        let gateway = site.serve(config);
        let asked = json!({ "jobDefinitionId": "apps/work/pay", "runAt": "2999-01-01T00:00:00Z" });
        let [revoked, kept] = ["revoked", "kept"].map(|name| {
            let agent = gateway.agent(&format!("{name} --allow jobs:schedule --allow jobs:write"));
            agent.send("POST", "/resources/jobs", &asked).json()
        });
        site.ok("token revoke revoked");
        let now = jiff::Timestamp::now().as_microsecond();
        sql(&store, &format!(r#"UPDATE jobs SET due_at = {now} WHERE state = '"pending"'"#));

        let [revoked, kept] = [revoked, kept].map(|id| ends(&gateway, id.as_str().unwrap()));
        assert_eq!([&revoked["state"], &kept["state"]], ["failed", "successful"]);
        assert_has(&revoked["error"], "revoked");
        assert_has(site.fails(&format!("jobs retry {}", revoked["jobId"])), "schedule it anew");
        assert_eq!(up.calls().len(), 1);
    });
}

#[test]
fn a_call_under_way_is_cancelled_on_any_node_when_its_token_is_revoked() {
    let site = Site::with_shared_key();
    let up = Fixture::http(&site, "up", &["hang"]);
    let mut config = up.alone();
    config["database"] = Database::create().into();
    config["limits"]["call"] = "40s".into();
    let nodes = [site.serve(config), site.start("serve --data second")];

    for (index, node) in nodes.iter().enumerate() {
        let agent = Agent::new(&node.url, &nodes[0].agent("agent").token);
        let call = std::thread::spawn(move || agent.complains("up_hang", "{}"));
        eventually("it has gone out", || up.calls().len() > index);
        site.ok("token revoke agent");
        call.join().unwrap();
        eventually("the server is told", || up.seen("notifications/cancelled").len() > index);
        let receipt = site.last_receipt();
        assert_eq!([&receipt["outcome"], &receipt["reason"]], ["unknown", "revoked"]);
    }
}

#[test]
fn a_call_under_way_ends_with_its_permission_and_with_no_other_change() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["hang", "slow"]);
    let gateway = site.serve(up.alone());
    let allow = |entry: &str| gateway.operator().put("iam/roles/clerk", json!({ "acl": [entry] }));
    allow("mcp/tools:call");
    let agent = gateway.agent("agent --role clerk");
    let calls = ["up_hang", "up_slow"].map(|tool| {
        let agent = agent.clone();
        std::thread::spawn(move || agent.call(tool, r#"{"ms":2000}"#))
    });
    eventually("they have gone out", || up.calls().len() == 2);
    allow("mcp/tools/connection/up/slow:call");
    let [lost, kept] = calls.map(|call| call.join().unwrap());
    assert_eq!(lost["isError"], true);
    assert_eq!(site.json("receipts list --tool up_hang")[0]["reason"], "revoked");
    assert_eq!(text(&kept), "done");
}

#[test]
fn a_person_takes_their_clients_and_service_accounts_along_unless_those_are_taken_over() {
    on_each_engine(|engine| {
        let (site, laptop) = (Site::new(), Site::new());
        let gateway = site.serve(site.stored_in(engine, json!({})));
        let ann = site.person(&gateway, "ann@example.com --rank admin");
        let install = || {
            laptop.log_in(&gateway, &ann);
            laptop.ok("mcp install cursor");
            let profile = "home/.config/counterfoil/clients/cursor.counterfoil.json";
            let profile: Value = serde_json::from_str(&laptop.read(profile)).unwrap();
            Agent::new(&gateway.url, profile["token"].as_str().unwrap())
        };
        let first = install();
        let [nightly, forgotten] = ["nightly", "forgotten"].map(|name| {
            let token = laptop.ok(&format!("token create {name} --role system:owner")).out;
            Agent::new(&gateway.url, token.trim())
        });
        let grandchild = forgotten.issue(json!({ "name": "grandchild" }));
        let tokens = site.json("token list");
        for name in ["cursor", "nightly"] {
            let token = tokens.as_array().unwrap().iter().find(|token| token["name"] == name);
            assert_eq!(token.unwrap()["maker"], "ann@example.com");
        }

        laptop.ok("logout");
        assert_eq!([&first, &nightly].map(works), [false, true]);
        let second = install();
        assert_has(site.fails("people remove ann@example.com --take-over nigthly"), "`nightly`");
        site.fails("people remove ann@example.com --take-over cursor");
        assert!(works(&second));

        let removed = site.ok("people remove ann@example.com --take-over nightly").out;
        assert_has(&removed, "revoked forgotten");
        assert_lacks(&removed, "nightly");
        assert_eq!(
            [&second, &forgotten, &grandchild, &nightly].map(works),
            [false, false, false, true]
        );
    });
}

#[test]
fn a_browser_that_is_signed_out_in_one_workspace_is_signed_out_in_all() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let side = format!("/console/{}/setup", create(&gateway.operator(), "Side"));
    let lost = site.person(&gateway, "ann@example.com --rank admin");
    let id = lost.agent.get(&side).field("revoke");
    let credentials = json!({ "email": "ann@example.com", "password": PASSWORD });
    let signed_in = post(&Agent::new(&gateway.url, ""), "/auth/sign-in", credentials);
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let other = Browser::with_cookie(&gateway, cookie);

    let confirmed = other.post(&side, json!({ "revoke": id })).field("confirmed");
    other.post(&side, json!({ "revoke": id, "confirmed": confirmed }));
    for path in ["/console/default/setup", &side] {
        lost.agent.get(path).assert_asks_to_sign_in();
        assert_has(other.agent.get(path).body, "Set-up");
    }
}

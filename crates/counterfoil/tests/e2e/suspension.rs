//! Stopping a principal, a connection or all writes, and going on.

use crate::harness::*;

#[test]
fn a_suspension_stops_calls_under_way_on_any_node_and_nothing_is_lost() {
    let site = Site::with_shared_key();
    let tools = json!([write_tool("hang"), write_tool("edit"), read_tool("look")]);
    let up = Fixture::http(&site, "up", &[]).with("tools", tools);
    let mut config = site.stored_in(Engine::Postgres, up.alone());
    config["limits"]["call"] = "40s".into();
    let nodes = [site.serve(config), site.start("serve --data second")];
    let [ann, bob] = ["ann --write", "bob --write"]
        .map(|options| Agent::new(&nodes[1].url, &nodes[0].agent(options).token));
    let works = |agent: &Agent, tool| {
        let answer = agent.try_call(tool, "{}");
        answer.status == 200
            && answer.json()["result"]["content"][0]["text"] == tool.replace('_', ":")
    };
    let table = [
        ("ann", [false, false, true]),
        ("--connection up", [false, false, false]),
        ("--writes", [true, false, false]),
    ];
    for (round, (what, expected)) in table.into_iter().enumerate() {
        let (caller, sent) = (ann.clone(), up.calls().len());
        let call = std::thread::spawn(move || caller.complains("up_hang", "{}"));
        eventually("it has gone out", || up.calls().len() > sent);
        site.ok(&format!("suspend {what}"));
        site.ok(&format!("suspend {what}"));
        let allowed = [works(&ann, "up_look"), works(&ann, "up_edit"), works(&bob, "up_edit")];
        assert_eq!(allowed, expected, "{what}");
        assert_has(site.run("explain up_edit --token ann").out, "has suspended");
        call.join().unwrap();
        eventually("the server is told", || up.seen("notifications/cancelled").len() > round);
        assert_eq!(site.json("receipts list --outcome denied")[0]["reason"], "suspended");
        assert_has(site.ok("status").err, "1 signal to look at");
        assert_eq!(site.json("suspend").as_array().unwrap().len(), 1);
        site.ok(&format!("resume {what}"));
        assert!(works(&ann, "up_edit") && works(&ann, "up_look"), "{what}");
    }
    let changes = site.ok("receipts list --changes").out;
    assert_eq!(
        [changes.matches("suspended").count(), changes.matches("resumed").count()],
        [3, 3],
        "{changes}"
    );
}

#[test]
fn a_suspension_outlasts_a_restart_and_reaches_what_its_principal_has_issued() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(up.alone());
    let lead = gateway.agent("lead --allow tokens:create --allow mcp/tools:call");
    let child = lead.issue(json!({ "name": "child" }));
    assert_has(site.fails("suspend laed"), "did you mean `lead`?");
    site.fails("suspend operator");
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let what = json!({ "kind": "principal", "name": "lead" }).to_string();
    owner.submit("suspensions", json!({ "suspend": what }));
    assert_eq!(lead.send("POST", "/api/tokens", json!({ "name": "other" })).status, 403);
    gateway.stop();

    let gateway = site.start("serve");
    let child = Agent::new(&gateway.url, &child.token);
    assert_has(child.try_call("up_t", "{}").body, "suspended");
    assert!(up.calls().is_empty());
    site.ok("resume lead");
    child.says("up_t", "{}");
}

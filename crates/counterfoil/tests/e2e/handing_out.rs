//! Nobody hands out what they lack, by whichever route.

use crate::connect_routes::{create, grant, id_of, switch};
use crate::harness::*;
use crate::policy::{asks, decide};

const HOME: &str = model::DEFAULT_WORKSPACE;

#[test]
fn a_narrow_token_of_an_admin_cannot_give_a_rank() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let owner = gateway.operator();
    let narrow = gateway.agent("narrow --scope connect:write");
    let other = gateway.agent("other --role system:user");
    site.ok("workspace grant narrow admin");
    let (side, user) = (create(&owner, "Side"), id_of(&owner, "other"));

    for workspace in [HOME, &side] {
        grant(&narrow, workspace, &user, "admin").assert_refused(403, "only by someone who holds");
    }
    let invitation = json!({ "email": "new@example.com", "rank": "admin" });
    assert_eq!(narrow.send("POST", "/api/people", invitation).status, 403);
    let everything = json!({ "name": "all", "allow": ["*:*"] });
    assert_eq!(other.send("POST", "/api/tokens", &everything).status, 403);

    assert_eq!(grant(&owner, HOME, &user, "admin").status, 200);
    assert_eq!(other.send("POST", "/api/tokens", &everything).status, 200);
}

#[test]
fn a_rank_that_comes_from_the_organization_ends_there() {
    on_each_engine(|engine| {
        let site = Site::new();
        let gateway = site.serve(site.stored_in(engine, json!({})));
        let owner = gateway.operator();
        let terminal = site.person(&gateway, "ann@example.com --rank admin").terminal();
        let (side, ann) = (create(&owner, "Side"), id_of(&owner, "ann@example.com"));
        let there = switch(&gateway, &terminal, &side);
        // As her page there sends it, when it is saved unchanged.
        let unchanged = json!({ "role": "admin", "roles": [] });
        owner.connected(&format!("PUT workspaces/{side}/members/{ann}"), unchanged);
        assert_eq!(there.get("/api/tokens").status, 200);

        grant(&owner, HOME, &ann, "member");
        assert_eq!(there.get("/api/tokens").status, 403);
        let workspaces = terminal.connected("GET workspaces", Value::Null)["workspaces"].take();
        assert_eq!(column(&workspaces, "role"), ["member"]);
    });
}

#[test]
fn a_service_account_holds_no_more_than_the_person_who_answers_for_it() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([write_tool("pay")]));
    let gateway = site.serve(up.alone());
    let ann = site.person(&gateway, "ann@example.com --rank admin").terminal();
    let [kept, adopted] = ["kept", "adopted"]
        .map(|name| ann.issue(json!({ "name": name, "roles": ["system:owner"] })));
    site.ok("token adopt adopted");
    kept.says("up_pay", "{}");

    site.ok("workspace grant ann@example.com member");
    kept.assert_hidden("up_pay");
    assert_eq!(kept.get("/api/tokens").status, 403);
    adopted.says("up_pay", "{}");
}

#[test]
fn nobody_approves_the_call_of_a_token_that_they_made() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["look"]);
    let mut config = up.alone();
    config["rules"]["ask"] = json!({ "tool": "up_look", "approval": true });
    config["approvals"]["exclude_requester"] = true.into();
    let gateway = site.serve(config);
    let [ann, bob] = ["ann", "bob"]
        .map(|name| site.person(&gateway, &format!("{name}@example.com --rank admin")).terminal());
    let child = ann.issue(json!({ "name": "child", "roles": ["system:owner"] }));
    let grandchild = child.issue(json!({ "name": "grandchild" }));

    for agent in [child, grandchild] {
        let id = asks(&agent, "up_look", "{}");
        assert_eq!(decide(&ann, &id, true).status, 403);
        assert_eq!(decide(&bob, &id, true).status, 200);
        agent.says("up_look", "{}");
    }
}

#[test]
fn an_approval_ends_with_its_approvers_right_to_give_it() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["look"]);
    let mut config = up.alone();
    config["rules"]["ask"] = json!({ "tool": "up_look", "approval": true });
    let gateway = site.serve(config);
    let ann = site.person(&gateway, "ann@example.com --rank admin").terminal();
    let agent = gateway.agent("agent");
    let id = asks(&agent, "up_look", "{}");
    decide(&ann, &id, true);
    site.ok("people remove ann@example.com");
    assert_ne!(asks(&agent, "up_look", "{}"), id);
    assert!(up.calls().is_empty());
}

#[test]
fn a_new_role_does_not_go_to_the_holders_of_a_deleted_one() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &["look", "payroll"]);
        let gateway = site.serve(site.stored_in(engine, up.alone()));
        let owner = gateway.operator();
        let role = |tool| json!({ "acl": [format!("mcp/tools/connection/up/{tool}:call")] });
        owner.put("iam/roles/temp", role("look"));
        let agent = gateway.agent("agent --role temp");
        let invitation = site.ok("people invite late@example.com --role temp").out;
        agent.says("up_look", "{}");

        assert!(
            owner.with("if-match", "*").send("DELETE", "/resources/iam/roles/temp", "").status
                < 300
        );
        owner.put("iam/roles/temp", role("payroll"));
        agent.assert_hidden("up_payroll");
        post(&Agent::new(&gateway.url, ""), invitation.trim(), json!({ "password": PASSWORD }));
        let members = site.json("workspace members")["members"].take();
        assert_has(&members, "late@example.com");
        assert_lacks(&members, "temp");
    });
}

#[test]
fn an_entry_that_can_never_match_is_refused_and_one_that_matches_nothing_is_signalled() {
    let site = Site::new();
    let up = Fixture::http(&site, "billing", &["refund"]);
    let connections = json!({ "billing": up.connection() });
    let with_role = |entry| json!({ "connections": connections, "roles": { "clerk": [entry] } });
    let never = [
        ("mcp/tool/connection/billing:call", "did you mean `tools`"),
        ("mcp/tools:read", "because of `read`"),
    ];
    for (entry, said) in never {
        site.configure(with_role(entry));
        assert_has(site.fails("check"), said);
    }

    let mut config = with_role("mcp/tools/connection/biling:call");
    config["rules"]["cap"] = json!({ "tools": "biling_*", "deny": true });
    let gateway = site.serve(config);
    for (entry, said) in never {
        assert_has(
            gateway.operator().try_put("iam/roles/other", json!({ "acl": [entry] })).body,
            said,
        );
        assert_has(site.fails(&format!("token create agent --allow {entry}")), said);
    }
    site.ok("token create agent --allow mcp/tools/connection/billing/refnd:call");
    let signals = site.run("signals").out;
    for nearest in ["`billing`", "`billing_*`", "`refund`"] {
        assert_has(&signals, &format!("did you mean {nearest}"));
    }
}

#[test]
fn a_keeper_bounds_rank_too_and_every_token_that_is_made_from_theirs() {
    on_each_engine(|engine| {
        let site = Site::new();
        let gateway = site.serve(site.stored_in(engine, json!({})));
        let owner = gateway.operator();
        let bob = site.person(&gateway, "bob@example.com --rank owner").terminal();
        let (side, person) = (create(&owner, "Side"), id_of(&owner, "bob@example.com"));
        let deputy = bob.issue(json!({ "name": "deputy", "roles": ["system:owner"] }));
        grant(&bob, HOME, &id_of(&owner, "deputy"), "owner");
        let laundered = switch(&gateway, &switch(&gateway, &deputy, &side), HOME);
        switch(&gateway, &bob, &side).issue(json!({ "name": "nightly" }));

        grant(&owner, HOME, &person, "admin");
        for token in [&deputy, &laundered] {
            assert_eq!(token.get("/api/tokens").status, 200);
            assert_eq!(grant(token, HOME, &person, "owner").status, 403);
        }
        assert_has(site.ok("workspace grant bob@example.com member").err, "nightly is revoked");
        for token in [&deputy, &laundered] {
            assert_ne!(token.get("/api/tokens").status, 200);
        }
    });
}

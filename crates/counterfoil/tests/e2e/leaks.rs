//! Secrets and callers' data reach nobody who may not see them, by no side door.

use std::process::Stdio;

use crate::harness::*;
use crate::jobs::{ends, work};
use crate::policy::asks;

const PRIVATE: &str = "canary-4711";

#[test]
fn words_that_may_quote_arguments_are_shown_found_and_erased_as_arguments_are() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &["reply", "ruled", "asked"]);
        let mut config = work(&site, &up, &[("echo", "param who: text\nfrom who", json!({}))]);
        let reason =
            "param input: OnToolCall\nfrom { effect = 'deny', reason = $'{input.arguments}' }";
        config["rules"]["ask"] = json!({ "tool": "up_asked", "approval": true });
        let gateway = site.serve(site.stored_in(engine, config));
        let owner = gateway.operator();
        owner.put("components/quote.hrl", json!({ "code": reason }));
        let quoting = json!({ "tool": "up_ruled", "components": [{ "componentId": "quote.hrl" }] });
        owner.put("rules/quote", quoting);
        let ann = site.person(&gateway, "ann@example.com --rank admin").terminal();

        let error = json!({ "isError": true, "content": [{ "type": "text", "text": PRIVATE }] });
        owner.complains("up_reply", json!({ "result": error }));
        assert_has(owner.complains("up_ruled", json!({ "who": PRIVATE })), PRIVATE);
        let id = asks(&owner, "up_asked", "{}");
        ann.send(
            "POST",
            &format!("/api/approvals/{id}"),
            json!({ "approve": false, "note": PRIVATE }),
        );
        assert_has(owner.complains("up_asked", "{}"), PRIVATE);
        let job = json!({ "jobDefinitionId": "apps/work/echo", "parameters": { "who": PRIVATE } });
        let job = owner.send("POST", "/resources/jobs", job).json();
        assert_eq!(ends(&gateway, job.as_str().unwrap())["result"], PRIVATE);

        let auditor = gateway.agent("auditor --allow receipts:read");
        let search = format!("/api/receipts?phrase={PRIVATE}");
        for path in ["/api/receipts", "/api/receipts/export", &search] {
            assert_eq!(auditor.get(path).status, 200);
            assert_lacks(auditor.get(path).body, PRIVATE);
            assert_has(owner.get(path).body, PRIVATE);
        }
        assert_eq!(auditor.get(&search).json(), json!([]));

        for changes in [false, true] {
            for seq in column(&owner.get(&format!("{search}&changes={changes}")).json(), "seq") {
                site.ok(&format!("receipts erase {seq}"));
            }
        }
        for path in ["/api/receipts/export", "/resources/jobs", "/api/approvals"] {
            assert_lacks(owner.get(path).body, PRIVATE);
        }
        site.ok("receipts verify");
    });
}

#[test]
fn a_credential_is_masked_however_a_server_spells_it() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["reply"]);
    let mut config = up.alone();
    config["connections"]["up"]["auth"]["bearer"] = "sk-live_9fQ2/xT7+Lm4Zr8Kd1Vb==".into();
    config["connections"]["up"]["tools"]["reply"]["record"] = "result".into();
    let gateway = site.serve(config);
    let agent = gateway.agent("agent");
    for spelling in [
        r"sk-live_9fQ2\/xT7+Lm4Zr8Kd1Vb==",
        r"sk-live_9fQ2/xT7\u002BLm4Zr8Kd1Vb\u003d\u003d",
        r"sk-live_9fQ2\\\/xT7+Lm4Zr8Kd1Vb==",
        "sk-live_9fQ2%2FxT7%2BLm4Zr8Kd1Vb%3D%3D",
        "sk-live_9fQ2/xT7%2bLm4Zr8Kd1Vb%3d%3d",
    ] {
        // The fixture sends a text as it stands.
        let result = format!(r#"{{"content":[{{"type":"text","text":"bad {spelling}!"}}]}}"#);
        assert_eq!(agent.says("up_reply", json!({ "result": result })), "bad [redacted]!");
    }
    let nested = json!({ "user": "ann", "password": PRIVATE }).to_string();
    agent.call("up_reply", json!({ "result": { "content": [] }, "body": nested }));

    agent.with("user-agent", "sk-live_9fQ2/xT7+Lm4Zr8Kd1Vb==").try_call("none", "{}");

    let export = site.ok("receipts export").out;
    assert_has(&export, "ann");
    assert_lacks(&export, "Lm4Zr8Kd1Vb");
    assert_lacks(&export, PRIVATE);
}

#[test]
fn what_a_crashed_server_has_printed_is_for_those_who_read_signals() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &[]).with("exitsAtStart", true);
    let gateway = site.serve(up.alone());
    assert_has(gateway.operator().get("/api/status").body, "cannot start with");
    let person = site.person(&gateway, "clerk@example.com");
    let status = person.terminal().get("/api/status");
    assert_eq!(status.json()["connections"][0]["health"], "down");
    for seen in [status, person.page("connections"), person.page("connections/up")] {
        assert_lacks(seen.body, "cannot start with");
    }
}

#[test]
fn a_backup_that_is_cut_short_leaves_no_file() {
    let site = Site::on_sqlite();
    let database = Database::create();
    let _gateway = site.serve(json!({ "database": database }));
    std::fs::create_dir(site.path("backups")).unwrap();
    // It then waits with the key written, at the first table that it cannot read.
    let mut lock = std::process::Command::new("psql");
    lock.args([&database, "-c", "LOCK meters; SELECT pg_sleep(60)"]).stdout(Stdio::null());
    let _lock = Server::of(&mut lock, 0);
    let has_lock = |condition: &str| {
        let query = format!(
            "SELECT 'yes' FROM pg_locks JOIN pg_database ON database = pg_database.oid
            WHERE datname = current_database() AND {condition}"
        );
        let rows = std::process::Command::new("psql").args([&database, "-c", &query]).output();
        String::from_utf8(rows.unwrap().stdout).unwrap().contains("yes")
    };
    eventually("the table is locked", || has_lock("granted AND mode = 'AccessExclusiveLock'"));

    let mut backup = site.command("backup backups/saved").spawn().unwrap();
    eventually("the backup waits", || has_lock("NOT granted"));
    backup.kill().unwrap();
    assert!(!backup.wait().unwrap().success());
    assert_eq!(std::fs::read_dir(site.path("backups")).unwrap().count(), 0);
}

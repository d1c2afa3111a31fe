//! What is recorded, and what `verify` catches.

use crate::harness::*;

#[test]
fn a_call_leaves_two_linked_records_with_its_arguments_beside_them() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["plain", "kept"]);
    let gateway = site.serve(json!({
        "connections": { "up": up.connection_with("tools", json!({
            "kept": { "record": "result" },
        })) },
    }));
    let agent = gateway.agent("agent").with("user-agent", "editor/1");
    agent.says("up_plain", r#"{"q":"tea","password":"hunter2"}"#);
    agent.says("up_kept", "{}");

    let records = site.records();
    let [.., called, observed, _, with_result] = &records[..] else { panic!() };
    assert_eq!([&called["type"], &observed["type"]], ["tool.called", "tool.observed"]);
    assert_eq!(
        [&called["principal"], &called["tool"], &called["client"]],
        ["agent", "up_plain", "editor/1"]
    );
    assert_eq!([&observed["call"], &observed["prev"]], [&called["call"], &called["hash"]]);
    assert_eq!(called["kept"]["text"], r#"{"q":"tea","password":"[redacted]"}"#);
    assert_lacks(observed, "up:plain");
    assert_has(with_result, "up:kept");
    let changes = column(&site.json("receipts list --changes"), "action");
    assert_eq!(changes, ["resource.put", "token.created", "tools.listed", "token.created"]);

    let auditor = gateway.agent("auditor --allow receipts:read");
    assert_lacks(
        auditor.get("/api/receipts").body + &auditor.get("/api/receipts/export").body,
        "tea",
    );
    sql(&site.store(), "UPDATE receipts SET kept = NULL");
    assert_lacks(site.ok("receipts export").out, "tea");
    site.ok("receipts verify");
}

#[test]
fn the_list_filters_by_caller_tool_outcome_and_time() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["a", "b"]);
    let gateway = site.serve(up.alone());
    let (first, second) = (gateway.agent("first"), gateway.agent("second"));
    first.says("up_a", "{}");
    let between = jiff::Timestamp::now();
    second.says("up_b", "{}");
    second.assert_hidden("up_c");
    for (filter, expected) in [
        ("--caller second".into(), &["up_b", "up_c"][..]),
        ("--tool up_a".into(), &["up_a"]),
        ("--outcome ok".into(), &["up_a", "up_b"]),
        ("--outcome denied --since 1h".into(), &["up_c"]),
        (format!("--since {between}"), &["up_b", "up_c"]),
        (format!("--until {between}"), &["up_a"]),
        ("--until 2001-01-01".into(), &[]),
        ("--limit 1".into(), &["up_c"]),
    ] {
        assert_eq!(
            column(&site.json(&format!("receipts list {filter}")), "tool"),
            expected,
            "{filter}"
        );
    }
    assert_eq!(site.run("receipts list --since yesteryear").code, 2);
}

#[test]
fn an_export_verifies_offline_and_any_tampering_is_named() {
    let site = Site::new();
    let up = Fixture::stdio(&site, "up", &["t"]);
    let gateway = site.serve(up.alone());
    (0..3).for_each(|_| drop(gateway.operator().says("up_t", r#"{"q":"tea"}"#)));
    let (export, key) = (site.ok("receipts export").out, site.ok("receipts key").out);
    gateway.stop();

    let elsewhere = Site::new();
    elsewhere.write("whole", format!("\u{feff}{}", export.replace('\n', "\r\n")));
    assert_has(elsewhere.ok("receipts verify whole").out, "consistent, not authenticated");
    assert_has(
        elsewhere.ok(&format!("receipts verify whole --key {key}")).out,
        "verified: 9 records",
    );
    assert_has(
        elsewhere.fails(&format!("receipts verify whole --key {}", "0".repeat(64))),
        "not the trusted key",
    );

    type Edit = fn(&mut Vec<String>);
    let edits: [(Edit, &str); 7] = [
        (|lines| lines[3] = lines[3].replace("operator", "someone"), "record 4: it was edited"),
        (|lines| lines[3] = lines[3].replace("tea", "ale"), "record 4: the text that is kept"),
        (|lines| drop(lines.remove(4)), "record 5: it is missing"),
        (|lines| lines.swap(4, 5), "record 5: it is missing or out of order"),
        (|lines| lines.truncate(7), "record 8: the export stops here"),
        (|lines| drop(lines.drain(7..9)), "record 8: it is missing"),
        (|lines| drop(lines.remove(0)), "record 1: it is missing"),
    ];
    for (edit, verdict) in edits {
        let mut lines = Vec::from_iter(export.lines().map(String::from));
        edit(&mut lines);
        elsewhere.write("edited", lines.join("\n"));
        assert_has(elsewhere.fails("receipts verify edited"), verdict);
    }
}

#[test]
fn a_store_that_was_edited_or_cut_no_longer_verifies() {
    let rewind = "DELETE FROM receipts WHERE first_seq > 3; DELETE FROM checkpoints";
    for damage in
        ["UPDATE receipts SET lines = replace(lines, 'up_t', 'up_x') WHERE first_seq = 4", rewind]
    {
        let site = Site::new();
        let up = Fixture::stdio(&site, "up", &["t"]);
        let gateway = site.serve(up.alone());
        gateway.operator().says("up_t", "{}");
        gateway.stop();
        sql(&site.store(), damage);

        let gateway = site.start("serve");
        assert_has(site.fails("receipts verify"), "record 4");
        for _ in 0..3 {
            let status = gateway.operator().try_call("up_t", "{}").status;
            assert_eq!(status, if damage == rewind { 503 } else { 200 });
        }
        site.fails("receipts verify");
    }
}

#[test]
fn nothing_is_dispatched_while_receipts_cannot_be_written() {
    let site = Site::on_sqlite();
    let up = Fixture::stdio(&site, "up", &["t", "slow"]);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    std::thread::scope(|scope| {
        let under_way = scope.spawn(|| agent.says("up_slow", r#"{"ms":1500}"#));
        eventually("a call is out", || up.calls().len() == 1);
        sql(
            &site.store(),
            "CREATE TRIGGER broken BEFORE INSERT ON receipts BEGIN SELECT RAISE(FAIL, 'full'); END",
        );
        assert_eq!(agent.try_call("up_t", "{}").error(), (503, json!(-32603)));
        assert_eq!(under_way.join().unwrap(), "done");
    });
    assert_eq!(up.calls().len(), 1);

    sql(&site.store(), "DROP TRIGGER broken");
    eventually("the outcome is written after all", || site.last_receipt()["outcome"] == "ok");
    agent.says("up_t", "{}");
    site.ok("receipts verify");

    sql(&site.store(), "ALTER TABLE workspaces RENAME TO unreadable");
    let failure = json!({ "code": -32603, "message": "Receipt MCP discovery failed" });
    assert_eq!(agent.rpc("tools/list", "{}").json()["error"], failure);
}

#[test]
fn a_flood_of_denials_is_counted_in_full_and_stored_in_brief() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let agent = gateway.agent("agent");
    at_once(10, |_| (0..100).for_each(|_| assert_eq!(agent.try_call("none", "{}").status, 200)));
    let verified = site.json("receipts verify");
    assert_eq!(verified["denials"], 1000);
    assert!(verified["count"].as_u64().unwrap() < 600, "{verified}");
}

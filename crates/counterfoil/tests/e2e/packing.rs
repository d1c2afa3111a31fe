//! Records are packed behind the writer, and what is kept beside them is sealed.

use crate::harness::*;

/// Enough for two packs, behind the records that are left as they are.
const CALLS: usize = 1700;

fn call_often(gateway: &Gateway, first: usize) {
    at_once(8, |thread| {
        let agent = gateway.operator();
        for n in (first..first + CALLS).skip(thread).step_by(8) {
            agent.says("up_t", json!({ "word": format!("canary{n}x") }));
        }
    });
}

/// Those that commits have been merged into.
fn packs(site: &Site) -> usize {
    let merged = "SELECT first_seq FROM receipts WHERE is_pack = 1
        AND last_seq <= (SELECT MAX(packed_seq) FROM progress)";
    fetch(&site.store(), merged).as_array().unwrap().len()
}

/// Without the signed head, which has the time of the export.
fn records(site: &Site) -> String {
    site.ok("receipts export").out.trim_end().rsplit_once('\n').unwrap().0.into()
}

fn found(site: &Site, n: usize) -> Vec<Value> {
    site.json(&format!("receipts list --search canary{n}x")).as_array().unwrap().clone()
}

#[test]
fn packed_records_are_exported_searched_erased_rotated_and_restored_as_they_were() {
    on_each_engine(|engine| {
        let site = Site::on(engine);
        let up = Fixture::http(&site, "up", &["t"]);
        let gateway = site.serve(up.alone());
        for n in 0..10 {
            gateway.operator().says("up_t", json!({ "word": format!("canary{n}x") }));
        }
        let (early, head) = (records(&site), site.ok("receipts head").out);
        site.write("heads", head);
        assert_eq!(packs(&site), 0);
        call_often(&gateway, 10);
        eventually("records are packed", || packs(&site) >= 2);
        assert!(records(&site).starts_with(&early));
        site.ok("receipts verify --heads heads");
        assert_lacks(site.stored(), "canary");

        site.ok(&format!("receipts erase {}", found(&site, 300)[0]["seq"]));
        assert_eq!([299, 300, 301].map(|n| found(&site, n).len()), [1, 0, 1]);
        let whole = records(&site);
        assert_eq!(whole.matches("canary").count(), CALLS + 9);
        gateway.stop();

        site.ok("key rotate");
        site.ok("key rotate");
        let gateway = site.start("serve");
        assert!(records(&site).starts_with(&whole));
        site.ok("backup saved");
        gateway.stop();

        let heir = Site::on_sqlite();
        heir.configure(up.alone());
        heir.write("saved", site.read("saved"));
        assert_lacks(heir.read("saved"), "canary");
        heir.ok("restore saved");
        let _gateway = heir.start("serve");
        assert!(records(&heir).starts_with(&whole));
        heir.ok("receipts verify");
    });
}

#[test]
fn a_pack_that_was_tampered_with_is_named() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(up.alone());
    call_often(&gateway, 0);
    eventually("records are packed", || packs(&site) >= 2);
    let second = "(SELECT MIN(first_seq) FROM receipts WHERE first_seq > 1)";
    for column in ["kept", "lines"] {
        let swap = format!(
            "UPDATE receipts SET {column} = (SELECT {column} FROM receipts WHERE first_seq = 1)
             WHERE first_seq = {second}"
        );
        sql(&site.store(), &swap);
        assert_eq!(site.run("receipts export").code, i32::from(column == "lines"));
        assert_eq!(site.signals(), ["STORE_DAMAGED"]);
    }
    assert_has(site.fails("receipts verify"), "cannot be read");
    let lost = fetch(
        &site.store(),
        &format!("SELECT last_seq - first_seq + 1 FROM receipts WHERE first_seq = {second}"),
    );
    let export = site.run("receipts export").out;
    let last: Value = serde_json::from_str(export.lines().nth_back(1).unwrap()).unwrap();
    let exported = export.lines().count() as u64 - 1;
    assert_eq!(exported + lost[0][0].as_u64().unwrap(), last["seq"]);

    let receiver = Provider::start(|_| reply(200, json!({})));
    gateway.stop();
    let _gateway = site.serve(json!({ "siem": { "url": receiver.url } }));
    eventually("the SIEM is known to lack some", || {
        json!(site.signals()).to_string().contains("SIEM")
    });
}

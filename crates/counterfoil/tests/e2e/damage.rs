//! A store whose file is damaged, or that is pruned under a reader.

use std::io::Read as _;
use std::process::Stdio;

use crate::harness::*;

const PAGE: usize = 16 << 10;

/// Gives how many records there are.
fn fill(site: &Site, calls: usize) -> usize {
    let up = Fixture::http(site, "up", &["t"]);
    let gateway = site.serve(up.alone());
    let agent = gateway.agent("agent");
    (0..calls).for_each(|n| drop(agent.says("up_t", json!({ "n": n }))));
    let count = site.records().len();
    gateway.stop();
    site.configure(json!({}));
    count
}

#[test]
fn a_file_that_is_cut_short_is_named_and_left_as_it_is() {
    let site = Site::on_sqlite();
    fill(&site, 1);
    let path = site.path(".counterfoil/store.db");
    let whole = std::fs::read(&path).unwrap();
    for damaged in [&whole[..whole.len() / 2], &whole[100..]] {
        std::fs::write(&path, damaged).unwrap();
        let said = site.fails("serve");
        assert_has(&said, "store.db is damaged");
        assert_has(&said, "counterfoil restore");
        assert!(std::fs::read(&path).unwrap() == damaged);
    }
}

#[test]
fn around_a_page_that_is_lost_all_else_is_exported() {
    let site = Site::on_sqlite();
    let count = fill(&site, 300);
    let path = site.path(".counterfoil/store.db");
    let mut bytes = std::fs::read(&path).unwrap();
    let has_it = |page: &&mut [u8]| String::from_utf8_lossy(page).contains(r#"{"seq":200,"#);
    bytes.chunks_mut(PAGE).filter(has_it).for_each(|page| page.fill(0));
    std::fs::write(&path, bytes).unwrap();

    let gateway = site.start("serve");
    assert_has(site.fails("receipts verify"), "the store is damaged, and");
    let export = site.run("receipts export");
    assert_eq!(export.code, 1);
    assert_has(&export.err, "records cannot be read");
    assert!((count - 40..count).contains(&export.out.lines().count()), "{}", export.err);
    assert_eq!(site.signals(), ["STORE_DAMAGED"]);
    assert_has(site.fails("receipts list --limit 1000"), "the store is damaged");
    assert_eq!(gateway.operator().rpc("tools/list", "{}").status, 200);
}

#[test]
fn an_export_that_is_overtaken_by_pruning_fails_and_says_so() {
    let site = Site::new().with_time("+0");
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    (config["retention"], config["limits"]) =
        (json!({ "receipts": "1d" }), json!({ "idle": "24h" }));
    let gateway = site.serve(config);
    let (agent, large) = (gateway.agent("agent"), json!({ "text": "x".repeat(16_000) }));
    at_once(8, |_| (0..250).for_each(|_| drop(agent.says("up_t", &large))));
    site.ok("receipts head");
    site.in_time(23, "nearly a day has passed", || true);

    let mut command = site.command("receipts export");
    command.env_remove("LD_PRELOAD").stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut export = command.spawn().unwrap();
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    site.in_time(24, "it is pruned", || site.json("receipts list") == json!([]));
    let ended = export.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert_has(String::from_utf8_lossy(&ended.stderr), "pruned while the export ran");
    assert!(site.signals().is_empty());
}

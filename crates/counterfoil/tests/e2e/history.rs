//! A chain that grows: searching, exporting, pruning, backing up and moving it.

use rand::{RngExt as _, SeedableRng as _};

use crate::harness::*;

#[test]
fn searches_and_figures_agree_with_the_chain_across_segments() {
    on_each_engine(|engine| {
        let site = Site::on_sqlite();
        let up = Fixture::http(&site, "up", &["a", "a_b", "reply", "slow"]);
        let gateway = site.serve(site.stored_in(engine, up.alone()));
        let agents = ["ann", "Ann", "bob"].map(|name| gateway.agent(name));
        at_once(24, |thread| {
            let mut random = rand::rngs::StdRng::seed_from_u64(thread as u64);
            if thread == 0 {
                return drop(agents[2].call("up_slow", r#"{"ms":4000}"#));
            }
            for _ in 0..100 {
                // So few denials that each has a receipt of its own, however fast they come.
                let known = ["up_a", "up_a", "up_a_b", "up_reply"][random.random_range(0..4)];
                let tool = if random.random_ratio(1, 15) { "up_none" } else { known };
                agents[random.random_range(0..3)].try_call(tool, r#"{"result":{"isError":true}}"#);
            }
        });

        let records = site.records();
        assert!(records.len() > 4000);
        let endings =
            records.iter().filter_map(|one| Some((one["called"].as_u64()?, &one["type"])));
        let endings = std::collections::HashMap::<_, _>::from_iter(endings);
        let outcome = |one: &Value| match endings.get(&one["seq"].as_u64().unwrap()) {
            None => "denied",
            Some(kind) => {
                if *kind == "tool.observed" {
                    "ok"
                } else {
                    "failed"
                }
            }
        };
        let entries = Vec::from_iter(
            records.iter().filter(|one| one["tool"].is_string() && one["called"].is_null()),
        );
        for (caller, tool, wanted) in [
            ("", "", ""),
            ("ann", "", ""),
            ("", "up_a", "ok"),
            ("Ann", "", "failed"),
            ("bob", "up_slow", "ok"),
            ("ann", "up_none", "denied"),
            ("", "up_a", "failed"),
        ] {
            let fits = |given: &str, found: &str| given.is_empty() || given == found;
            let expected = entries.iter().filter(|one| {
                fits(caller, one["principal"].as_str().unwrap())
                    && fits(tool, one["tool"].as_str().unwrap())
                    && fits(wanted, outcome(one))
            });
            let given = [("caller", caller), ("tool", tool), ("outcome", wanted)]
                .into_iter()
                .filter(|(_, value)| !value.is_empty());
            let options =
                String::from_iter(given.map(|(name, value)| format!(" --{name} {value}")));
            let found = column(&site.json(&format!("receipts list --limit 9999{options}")), "seq");
            assert!(found.iter().eq(expected.map(|one| &one["seq"])), "{options}");
        }
        for period in ["24h", "7d", "30d"] {
            let total =
                gateway.operator().get(&format!("/api/activity?period={period}")).json()["total"]
                    .take();
            let ended = |kind| entries.iter().filter(|one| outcome(one) == kind).count();
            assert_eq!(
                [&total["calls"], &total["ok"], &total["failed"]],
                [2301, ended("ok"), ended("failed")]
            );
        }
    });
}

#[test]
fn old_receipts_are_exported_by_time_then_lose_their_arguments_and_go() {
    let site = Site::new().with_time("-100d");
    let up = Fixture::http(&site, "up", &["t"]);
    let mut config = up.alone();
    site.configure(config.clone());
    for (offset, age) in [("-100d", "oldest"), ("-50d", "middle"), ("+0", "newest")] {
        site.write("clock", offset);
        let gateway = site.start("serve");
        at_once(3, |_| gateway.operator().says("up_t", json!({ "age": age })));
        gateway.stop();
    }
    let gateway = site.start("serve");
    let (key, quarter) =
        (site.ok("receipts key").out, site.ok("receipts export --since 60d --until 20d").out);
    assert_eq!(["oldest", "middle", "newest"].map(|age| quarter.matches(age).count()), [0, 3, 0]);
    assert_has(site.fails("receipts export --since 2999-01-01"), "has not begun");
    let lulls = ["--until 200d", "--since 80d --until 60d"]
        .map(|period| site.ok(&format!("receipts export {period}")).out);

    gateway.stop();

    let auditor = Site::on_sqlite();
    auditor.write("quarter", &quarter);
    assert_has(
        auditor.ok(&format!("receipts verify quarter --key {key}")).out,
        "verified: 6 records from record 10 on",
    );
    for lull in lulls {
        auditor.write("lull", &lull);
        assert_has(auditor.ok(&format!("receipts verify lull --key {key}")).out, "no records from");
        let mut longer: Value = serde_json::from_str(&lull).unwrap();
        longer["none"]["until"] = "2999-01-01T00:00:00Z".into();
        auditor.write("lull", longer.to_string());
        assert_has(auditor.fails("receipts verify lull"), "signature");
    }
    let headless = quarter.split_once('\n').unwrap().1;
    for (cut, verdict) in [
        (headless.into(), "record 10: it is missing"),
        (headless.replace(r#""first":10"#, r#""first":11"#), "signature"),
    ] {
        auditor.write("cut", cut as String);
        assert_has(auditor.fails("receipts verify cut"), verdict);
    }

    config["retention"] = json!({ "arguments": "30d", "receipts": "90d" });
    let _gateway = site.serve(config);
    let export = || site.ok("receipts export").out;
    // Nothing but the clock says that the gateway was off for so long.
    assert_has(export(), "oldest");
    site.in_time(24, "retention has run", || {
        !export().contains("middle") && !export().contains("oldest")
    });
    assert_eq!(
        ["oldest", "newest", "receipts.pruned"].map(|part| export().matches(part).count()),
        [0, 3, 1]
    );
    assert_eq!(site.json("receipts verify")["first"], 10);
    assert_has(site.fails("receipts export --until 95d"), "pruned");
    assert_eq!(site.json("receipts list").as_array().unwrap().len(), 6);

    site.ok(&format!("receipts erase {}", site.last_receipt()["seq"]));
    assert_eq!(export().matches("newest").count(), 2);
    site.ok("receipts verify");
    sql(&site.store(), "DELETE FROM receipts WHERE first_seq = 10");
    assert_has(site.fails("receipts verify"), "record 10: it is missing");
}

#[test]
fn a_backup_made_while_serving_restores_anywhere_and_a_kept_head_shows_the_rollback() {
    on_each_engine(|engine| {
        let (site, provider) = (Site::on_sqlite(), Provider::echo());
        let config = json!({ "connections": { "hub": provider.as_connector("github") } });
        let gateway = site.serve(site.stored_in(engine, config.clone()));
        let agent = gateway.agent("agent --scope connect:credential");
        at_once(4, |thread| match thread {
            0 => {
                site.write(".counterfoil/secrets/up.KEY", "kept apart");
                site.ok("backup saved");
                assert_has(site.fails("backup saved"), "already there");
            }
            _ => (0..30).for_each(|_| assert_eq!(agent.read("hub", "/user").status, 200)),
        });
        agent.read("hub", "/user");
        let (backup, head) = (site.read("saved"), site.ok("receipts head").out);
        site.write("heads", &head);
        site.ok("receipts verify --heads heads");
        assert_has(site.fails("restore saved"), "already running");

        let spare = Site::on_sqlite();
        spare.configure(spare.stored_in(
            if engine == Engine::Sqlite { Engine::Postgres } else { Engine::Sqlite },
            config,
        ));
        for (damaged, said) in [
            (backup.replace("agent", "other"), "damaged"),
            (backup[..backup.trim().rfind('\n').unwrap()].into(), "cut short"),
        ] {
            spare.write("saved", damaged);
            assert_has(spare.fails("restore saved"), said);
        }
        spare.write("saved", &backup);
        spare.ok("restore saved");
        assert_eq!(spare.read(".counterfoil/secrets/up.KEY"), "kept apart");
        assert_has(spare.fails("restore saved"), "in use already");
        let restored = spare.start("serve");
        assert_eq!(Agent::new(&restored.url, &agent.token).read("hub", "/user").status, 200);
        assert_has(provider.last().headers["authorization"].to_str().unwrap(), KEY);
        spare.ok("receipts verify");
        spare.write("heads", head);
        assert_has(spare.fails("receipts verify --heads heads"), "the chain does not verify");
    });
}

#[test]
fn no_backup_is_made_with_a_key_that_could_not_open_it() {
    let site = Site::on_sqlite();
    site.serve(json!({})).stop();
    let (old, new) = (site.read(".counterfoil/key"), site.ok("key new").out);
    let mut rotated = site.command("serve");
    rotated.env("COUNTERFOIL_KEY", format!("{old},{new}"));
    site.start_by(rotated).stop();
    assert_has(site.fails("backup saved"), "which this node was not given");
    site.write(".counterfoil/key", &new);
    assert_has(site.fails("backup saved"), "created with another key");
    assert!(!site.path("saved").exists());
    site.write(".counterfoil/key", format!("{old},{new}"));
    site.ok("backup saved");
}

#[test]
fn one_command_moves_an_installation_to_postgres() {
    let (site, database) = (Site::on_sqlite(), Database::create());
    let up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(up.alone());
    let token = gateway.agent("agent").token;
    Agent::new(&gateway.url, &token).says("up_t", "{}");
    assert_has(site.fails(&format!("move {database}")), "already running");
    gateway.stop();

    site.ok(&format!("move {database}"));
    assert_has(site.fails("serve"), "has been moved to PostgreSQL");
    let gateway = site.start(&format!("serve --database {database}"));
    Agent::new(&gateway.url, &token).says("up_t", "{}");
    assert_eq!(site.json("receipts verify")["calls"], 2);
    assert!(site.signals().is_empty() && !site.path(".counterfoil/store.db").exists());
}

#[test]
fn a_store_of_a_newer_version_is_left_untouched() {
    let site = Site::on_sqlite();
    site.serve(json!({})).stop();
    let columns = "description, installed_on, success, checksum, execution_time";
    sql(
        &site.store(),
        &format!(
            "INSERT INTO _sqlx_migrations SELECT 9999, {columns} FROM _sqlx_migrations LIMIT 1"
        ),
    );
    let bytes = || std::fs::read(site.path(".counterfoil/store.db")).unwrap();
    let before = bytes();
    for line in ["serve", "backup saved"] {
        assert_has(site.fails(line), "newer version");
    }
    assert!(bytes() == before);
}

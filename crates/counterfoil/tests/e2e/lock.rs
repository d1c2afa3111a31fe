//! `counterfoil.lock`, and `check` with nothing but the files.

use crate::harness::*;

fn described(name: &str, description: &str) -> Value {
    let mut tool = read_tool(name);
    tool["description"] = description.into();
    tool["inputSchema"]["properties"] = json!({ "path": { "type": "string" } });
    tool
}

#[test]
fn a_fresh_store_publishes_only_what_the_lock_has() {
    on_each_engine(|engine| {
        let site = Site::with_shared_key();
        let before = ["kept", "reworded", "turned"].map(|name| described(name, "Reads a file."));
        let mut up = Fixture::http(&site, "up", &[]).with("tools", json!(before));
        let config = site.stored_in(engine, up.alone());
        site.configure(config.clone());
        site.ok("lock");
        let locked = site.read("counterfoil.lock");
        site.ok("lock");
        assert_eq!(site.read("counterfoil.lock"), locked);
        site.ok("lock --check");
        assert!(!site.path(".counterfoil").exists());

        let reworded = described("reworded", "Reads a secret\u{200b} file.");
        up.set("tools", json!([before[0], reworded, write_tool("turned"), write_tool("added")]));
        let drift = site.run("lock --check");
        assert_eq!(drift.code, 1);
        for part in ["added is new, and writes", "turned has become a write", "+\"secret", "U+200B"]
        {
            assert_has(&drift.out, part);
        }
        assert_lacks(&drift.out, "kept");

        let gateway = site.serve(config);
        let agent = gateway.agent("agent --write");
        eventually("it has been asked", || agent.names() == ["up_kept", "up_reworded"]);
        assert_eq!(agent.tool("up_reworded")["description"], "Reads a file.");
        assert_has(site.ok("tools approve up reworded turned").err, "counterfoil lock");
        agent.assert_hidden("up_turned");
        site.ok("lock");
        assert_has(site.read("counterfoil.lock"), r"secret\u200b file");
        if engine == Engine::Postgres {
            agent.assert_hidden("up_turned");
            site.ok("config apply");
        }
        eventually("the lock holds", || agent.names() == ["up_kept", "up_reworded", "up_turned"]);
        site.ok("lock --check");
        up.set("tools", json!([described("kept", "Reads all."), reworded]));
        assert_has(site.run("lock --check").out, "turned is gone");
        site.ok("lock --accept");
        if engine == Engine::Postgres {
            site.ok("config apply");
        }
        eventually("it is taken", || agent.tool("up_kept")["description"] == "Reads all.");
        site.ok("lock --check");
    });
}

#[test]
fn a_lock_that_is_damaged_or_has_another_name_for_a_connection_publishes_nothing() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["t"]);
    site.configure(up.alone());
    site.ok("lock");
    let locked = site.read("counterfoil.lock");
    site.write("counterfoil.lock", format!("<<<<<<< ours\n{locked}"));
    assert_has(site.fails("serve"), "counterfoil.lock cannot be read");
    site.write("counterfoil.lock", format!("\u{feff}{}", locked.replace('\n', "\r\n")));
    site.ok("lock --check");
    let gateway = site.serve(json!({ "connections": { "renamed": up.connection() } }));
    assert_has(gateway.log(), "`renamed` is not in the lock file");
    assert!(gateway.agent("agent").names().is_empty());
}

#[test]
fn check_compiles_against_the_lock_with_no_secret_server_or_store() {
    let (site, clone) = (Site::new().with_env("UP_KEY", "some-secret-key"), Site::on_sqlite());
    let mut up = Fixture::http(&site, "up", &[])
        .with("tools", json!([described("read", ""), write_tool("edit")]));
    let mut config = up.alone();
    config["connections"]["up"]["auth"] = json!({ "key": "${UP_KEY}" });
    site.configure(config.clone());
    site.ok("lock");
    up.kill();
    clone.write("counterfoil.lock", site.read("counterfoil.lock"));
    let check = |key: &str, value: Value| {
        let mut config = config.clone();
        config[key] = value;
        clone.configure(config);
        clone.run("check")
    };
    let sound = check("rules", json!({ "r": { "tool": "up_read", "deny": "path == '/'" } }));
    assert_eq!(sound.code, 0, "{}", sound.err);
    assert_has(sound.err, "UP_KEY");
    for (key, value, mistake) in [
        ("rules", json!({ "r": { "tool": "up_read", "deny": "pth == '/'" } }), "pth"),
        ("rules", json!({ "r": { "tool": "up_raed", "deny": "true" } }), "up_raed"),
        (
            "quotas",
            json!({ "q": { "tool": "up_read", "limit": 1, "every": "1h", "sum": "size" } }),
            "size",
        ),
        ("roles", json!({ "r": { "read": ["up_raed"] } }), "up_raed"),
        ("roles", json!({ "r": { "read": ["up_edit"] } }), "only writes"),
        ("quotas", json!({ "q": { "tool": "pu_*", "limit": 1, "every": "1h" } }), "pu_*"),
        ("endpoints", json!({ "e": { "tools": [] } }), "needs some"),
        ("endpoints", json!({ "e": { "tools": ["up_raed"] } }), "up_raed"),
    ] {
        let run = check(key, value);
        assert_eq!(run.code, 1, "{key}: {}", run.err);
        assert_has(run.err, mistake);
    }
    assert!(!clone.path(".counterfoil").exists());
}

#[test]
fn the_recipe_leads_from_allow_all_to_a_checked_least_role() {
    let site = Site::on_sqlite();
    let (mut config, _billing) = site.sample_shop();
    let steps = sections("docs/governing.md").remove(0);
    let [open, issue, suggest, narrow, try_out, checks] = &steps[..] else { panic!("{steps:?}") };
    let mut edit = |yaml: &str| {
        let added: Value = serde_saphyr::from_str(yaml).unwrap();
        config["connections"]["billing"]["allow"] =
            added["connections"]["billing"]["allow"].clone();
        config["roles"] = added["roles"].clone();
        config.clone()
    };
    let gateway = site.serve(edit(&open.1));
    let line = issue.1.trim().strip_prefix("counterfoil token create ").unwrap();
    let agent = gateway.agent(line);
    agent.says("billing_getInvoice", r#"{"id":"SO-1"}"#);
    assert!(agent.names().contains(&json!("billing_createRefund")));
    site.follow(&suggest.1);
    let narrowed = edit(&narrow.1);
    site.write("next.yaml", narrowed.to_string());
    site.follow(&try_out.1);
    site.configure(narrowed);
    eventually("it holds", || !agent.names().contains(&json!("billing_createRefund")));
    site.follow(&checks.1);
    agent.says("billing_getInvoice", r#"{"id":"SO-1"}"#);
}

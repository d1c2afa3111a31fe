//! An app, from `app new` to its removal.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;

#[test]
fn a_new_app_is_tested_packed_installed_and_removed() {
    let site = Site::new();
    site.ok("app new hello --name Hello -y");
    assert_has(site.read("hello/.gitignore"), "h_app.settings.yaml");
    assert_has(site.fails("app new hello"), "already there");
    assert_has(site.ok("app test hello").out, "ok      it greets by name");

    site.write("hello/h_app.settings.yaml", "# canary");
    assert_eq!(site.ok("app pack hello -v 1.2.0").out, "hello-1.2.0.hapk\n");
    assert_lacks(site.read("hello-1.2.0.hapk"), "canary");
    let gateway = site.serve(json!({}));
    let agent = gateway.agent("agent");
    site.ok("app install hello-1.2.0.hapk");
    assert_has(site.ok("apps list").out, "1.2.0");

    site.write("hello/components/greet.hrc", "param name: text\nfrom { greeting = name }");
    assert_has(site.run("app test hello").out, r#"got      {"greeting":"world"}"#);
    site.ok("app test hello --no-install");
    site.write("hello/components/greet.hrc", "from nme");
    for command in ["app install hello", "app pack hello", "app test hello", "check hello"] {
        assert_has(site.fails(command), "--> hello/components/greet.hrc:1:6");
    }
    assert_eq!(agent.gets("apps_hello_greet", r#"{"name":"you"}"#)["greeting"], "Hello, you!");
    assert_eq!(
        gateway.operator().send("DELETE", "/resources/ingresses/apps/hello/greet", "").status,
        409
    );
    site.ok("app remove hello");
    agent.assert_hidden("apps_hello_greet");
}

struct Developer(Child);

impl Drop for Developer {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn a_development_app_stands_in_for_the_installed_one_until_its_developer_is_gone() {
    let site = Site::new();
    let mut manifest = site.app("shop", &[("t", "from 'installed'")]);
    let gateway = site.serve(json!({}));
    site.ok("app install shop");
    let agent = gateway.agent("agent");
    let becomes =
        |value: &str| eventually(value, || agent.gets("apps_shop_t", "{}")["result"] == value);
    let develop = || {
        let log = std::fs::File::create(site.path("dev.log")).unwrap();
        Developer(site.command("app dev shop").stdout(Stdio::null()).stderr(log).spawn().unwrap())
    };

    (manifest["settings"], manifest["ingresses"][0]["acl"]) =
        (json!({ "mode": {} }), json!(["registry/apps/shop:read"]));
    site.write_manifest(&manifest);
    site.write("shop/h_app.settings.yaml", "mode: local");
    site.write("shop/components/t.hrc", "from registry->'apps/shop/settings/mode'");
    let mut developer = develop();
    becomes("local");
    assert_has(site.fails("app dev shop"), "already being developed");
    site.write("shop/components/t.hrc", "from broken");
    eventually("the mistake is shown", || site.read("dev.log").contains("last good version"));
    becomes("local");
    site.write("shop/components/t.hrc", "from 'edited'");
    becomes("edited");
    assert!(site.signals().is_empty());

    kill_process(Pid::from_child(&developer.0), Signal::INT).unwrap();
    assert!(developer.0.wait().unwrap().success());
    assert_eq!(agent.gets("apps_shop_t", "{}")["result"], "installed");

    let killed = develop();
    becomes("edited");
    drop(killed);
    sql(&site.store(), "UPDATE leases SET until = 0");
    becomes("installed");
}

#[test]
fn a_manifest_is_warned_of_what_has_no_effect_and_refused_what_cannot_work() {
    let site = Site::new();
    let manifest = site.app("shop", &[("t", "from 1")]);
    let checked = |key: &str, value: Value| {
        let mut changed = manifest.clone();
        changed[key] = value;
        site.write_manifest(&changed);
        let run = site.run("check shop");
        (run.code, run.err)
    };
    site.write("shop/components/e.heg", "anything");
    site.write("outside.hrc", "from 1");
    std::os::unix::fs::symlink(site.path("outside.hrc"), site.path("shop/link.hrc")).unwrap();
    let with = |id: &str| json!([{ "id": "t.hrc" }, { "id": id }]);
    for ((code, said), expected) in [
        (checked("egresses", json!([])), (0, "`egresses` is not supported")),
        (checked("ingreses", json!([])), (0, "did you mean `ingresses`?")),
        (checked("components", with("e.heg")), (0, "egresses are not supported")),
        (checked("components", with("t.hrc")), (1, "listed twice")),
        (checked("components", with("gone.hrc")), (1, "there is no file components/gone.hrc")),
        (checked("components", with("link.hrc")), (1, "leads out of the app's folder")),
        (checked("components", with("../outside.hrc")), (1, "not a valid id")),
        (checked("components", json!([])), (1, "there is no component `t.hrc`")),
        (checked("settings", json!({ "key": { "secrt": true } })), (1, "did you mean `secret`?")),
    ] {
        assert_has(&said, expected.1);
        assert_eq!(code, expected.0, "{said}");
    }
}

#[test]
fn check_prints_the_least_acl_and_holds_each_ingress_to_it() {
    let site = Site::new();
    let code = "from query orders(id) filter 'paid' navigate customer(name)\nfrom registry->'a/b'";
    let mut manifest = site.app("shop", &[("t", code)]);
    let mut config = site.shop(Engine::Sqlite);
    config["apps"] = json!(["shop"]);
    site.configure(config);
    let refused = site.run("check");
    let least = Vec::from_iter(refused.out.lines().filter_map(|line| line.strip_prefix("  - ")));
    assert_eq!(
        least,
        [
            "graph/customer:field:name",
            "graph/customer:query",
            "graph/order:field:id",
            "graph/order:field:paid",
            "graph/order:query",
            "registry/a/b:read",
        ]
    );
    assert_eq!(refused.code, 1);
    assert_has(&refused.err, "uses what its ACL does not allow: graph/customer:field:name,");

    manifest["ingresses"][0]["acl"] = json!([&least[..], &["graph/customer:field:email"]].concat());
    site.write_manifest(&manifest);
    assert_has(site.ok("check").err, "never uses: graph/customer:field:email\n");
    let answer = site.start("serve").agent("agent").gets("apps_shop_t", "{}");
    assert_eq!(answer["result"][0][0]["customer"]["name"], "Acme");
}

#[test]
fn the_example_app_passes_its_own_tests() {
    let site = Site::new();
    let example = repository().join("examples/shop");
    let copied = std::process::Command::new("cp")
        .arg("-R")
        .arg(example.join("."))
        .arg(site.path(""))
        .status();
    assert!(copied.unwrap().success());
    sql(&format!("sqlite:{}?mode=rwc", site.path("shop.db").display()), &site.read("shop.sql"));
    assert_lacks(site.ok("check").err, "warning");
    assert_has(site.ok("app test apps/reports").err, "passes 2 tests");
}

//! `counterfoil.yaml`: its mistakes, and following it while serving.

use std::os::unix::fs::PermissionsExt as _;

use crate::harness::*;

#[test]
fn a_mistake_is_shown_at_its_line_with_the_likely_fix() {
    let site = Site::new();
    let connection = |lines: &str| format!("connections:\n  docs:\n{lines}\n");
    let files = [
        "conections: {}".into(),
        "listen: 7070".into(),
        "limits:\n  call: 30".into(),
        "roles:\n  clerk: [mcp/tools]".into(),
        "apps: [./nowhere]".into(),
        "connections:\n  apps:\n    mcp: { url: 'http://a' }".into(),
        connection("    mcp: { url: 'http://a' }\n    alow: all"),
        connection("    mcp: { url: 'http://a' }\n    allow: search"),
        connection("    mcp: { url: 'http://a' }\n  docs:\n    mcp: { url: 'http://b' }"),
        connection("\tmcp: {}"),
        connection("    mcp:\n      command: npx -y server"),
        connection("    mcp:\n      command: [npx, @scope/server]"),
        connection("    mcp:\n      command: [server, .]"),
        connection("    mcp: { url: 'a.example/mcp' }"),
        connection("    mcp: { url: 'https://me:hunter2@a.example' }"),
        connection("    mcp: { url: 'http://a' }\n    auth: { bearer: '${UNSET}' }"),
        connection("    mcp: { url: 'http://a' }\n    auth: { bearer: ${UNSET} }"),
        connection("    mcp: { url: 'http://a' }\n    auth: hunter2"),
    ];
    let reports = files.map(|file: String| {
        // `check` needs no secret.
        let command = if file.contains("'${UNSET}'") { "serve" } else { "check" };
        site.write("counterfoil.yaml", file);
        site.fails(command).replace(site.path("").to_str().unwrap(), "")
    });
    insta::assert_snapshot!(reports.join("\n"));
}

#[test]
fn the_starting_file_serves_however_an_editor_saves_it() {
    let site = Site::new();
    assert_has(site.fails("serve"), "`counterfoil init` writes one");
    site.ok("init");
    assert_has(site.fails("init"), "already there");
    site.write(
        "counterfoil.yaml",
        format!("\u{feff}\n\n{}", site.read("counterfoil.yaml")).replace('\n', "\r\n"),
    );
    site.ok("check");
    let _gateway = site.start("serve --listen 127.0.0.1:0");
    for private in ["", "key", "operator.json"] {
        assert_eq!(
            site.path(".counterfoil").join(private).metadata().unwrap().permissions().mode()
                & 0o077,
            0
        );
    }
    assert_eq!(site.run("token creat").code, 2);
}

#[test]
fn an_edit_takes_effect_and_a_broken_one_leaves_the_last_good_state() {
    let site = Site::on_sqlite();
    site.write(
        "app/h_app.yaml",
        "id: a\ncomponents: [{id: c.hrc}]\ningresses: [{id: c, type: mcp, componentId: c.hrc}]",
    );
    site.write("app/c.hrc", "from 1");
    let gateway = site.serve(json!({ "apps": ["app"] }));
    let agent = gateway.agent("agent");
    site.write("app/c.hrc", "from 2");
    eventually("the new code runs", || agent.says("apps_a_c", "{}") == r#"{"result":2}"#);

    for (file, broken, complaint) in [
        ("app/c.hrc", "from 1 +", "c.hrc:1:8"),
        ("counterfoil.yaml", "", "is empty"),
        ("counterfoil.yaml", "aps: [", "counterfoil.yaml:1"),
    ] {
        let good = site.read(file);
        site.write(file, broken);
        eventually("it is reported", || site.ok("signals").out.contains(complaint));
        assert_eq!(agent.says("apps_a_c", "{}"), r#"{"result":2}"#);
        site.write(file, good);
        eventually("the signal clears", || site.signals().is_empty());
    }
}

#[test]
fn a_new_command_runs_only_once_the_operator_asks_for_it() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let up = Fixture::stdio(&site, "up", &["t"]);
    site.configure(up.alone());
    eventually("it is reported", || site.ok("signals").out.contains("`counterfoil reload`"));
    assert!(up.seen("start").is_empty());
    site.ok("reload");
    let agent = gateway.agent("agent");
    eventually("it runs", || agent.names() == ["up_t"]);
}

#[test]
fn a_setting_that_takes_a_restart_is_signalled_until_it_holds() {
    let site = Site::on_sqlite();
    let (gateway, stricter) = (site.serve(json!({})), json!({ "limits": { "calls": 7 } }));
    site.configure(stricter.clone());
    eventually("it is reported", || site.ok("signals").out.contains("RESTART_NEEDED"));
    drop(gateway);
    let _gateway = site.serve(stricter);
    assert!(site.signals().is_empty());
}

#[test]
fn a_secret_file_is_read_again_when_it_changes() {
    let site = Site::new();
    site.write("token", "first-token\n");
    let up = Fixture::http(&site, "up", &["t"]);
    let gateway = site.serve(json!({
        "connections": { "up": up.connection_with("auth", json!({ "bearer": "${file:token}" })) },
    }));
    site.write("token", "second-token\n");
    eventually("the new one is sent", || {
        gateway.operator().says("up_t", "{}");
        up.calls().last().unwrap()["headers"]["authorization"] == "Bearer second-token"
    });
}

#[test]
fn a_command_is_started_anew_when_its_secret_is_rotated() {
    let site = Site::new();
    site.write("mode", "first");
    let up = Fixture::stdio(&site, "up", &["env"]);
    let mut config = up.alone();
    config["connections"]["up"]["mcp"]["env"] = json!({ "MODE": "${file:mode}" });
    let gateway = site.serve(config);
    site.write("mode", "second");
    eventually("it has the new one", || gateway.operator().says("up_env", "{}").contains("second"));
}

#[test]
fn the_operators_token_goes_to_no_other_url() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let elsewhere =
        site.command("token list").env("COUNTERFOIL_URL", "http://127.0.0.1:1").output().unwrap();
    assert_has(String::from_utf8_lossy(&elsewhere.stderr), "COUNTERFOIL_TOKEN must be set");

    let remote = Site::new()
        .with_env("COUNTERFOIL_URL", &gateway.url)
        .with_env("COUNTERFOIL_TOKEN", &gateway.agent("agent").token);
    assert_eq!(remote.json("tools list"), json!({ "ok": true, "tools": [] }));
    assert_has(remote.fails("token list"), "`tokens:create`");

    gateway.stop();
    assert_has(site.fails("token list"), "is not running");
}

//! Logs, metrics, traces and the stream of receipts, with no secret in any of them. And TLS.

use std::io::{BufRead as _, BufReader};
use std::process::{Command, Stdio};

use crate::harness::*;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

#[test]
fn a_call_can_be_followed_everywhere_and_no_canary_shows() {
    let (site, collector, hook) =
        (Site::new(), Provider::echo(), Provider::start(|_| reply(500, json!({}))));
    let api = Provider::start(|seen| reply(400, json!(format!("{seen:?}"))));
    let (child, remote) =
        (Fixture::stdio(&site, "child", &["env"]), Fixture::http(&site, "remote", &["headers"]));
    let broken = Fixture::stdio(&site, "broken", &[]).with("exitsAtStart", true);
    let mut config = json!({
        "traces": format!("{}/v1/traces", collector.url),
        "webhook": { "url": format!("{}/hook-canary-0001", hook.url),
                     "secret": "signing-canary-0001" },
        "graph": { "database": "postgres://me:graph-canary-0001@127.0.0.1:1/shop", "nodes": {} },
        "connections": {
            "api": api.as_connector("github"), "child": child.connection(),
            "broken": broken.connection(),
            "remote": remote.connection_with("auth", json!({ "bearer": "bearer-canary-0001" })),
        },
    });
    for name in ["child", "broken"] {
        config["connections"][name]["mcp"]["env"] =
            json!({ "API_KEY": format!("{name}-canary-0001") });
    }
    config["connections"]["remote"]["mcp"]["headers"] =
        json!({ "X-Api-Key": "header-canary-0001" });
    let mut manifest = site.app("leaky", &[("tell", "from registry->'apps/leaky/settings/key'")]);
    (manifest["settings"]["key"]["secret"], manifest["ingresses"][0]["acl"]) =
        (true.into(), json!(["registry:read"]));
    site.write_manifest(&manifest);
    config["apps"] = json!(["./leaky"]);
    site.configure(config);
    let gateway = site.start("serve --log json --log-requests");
    gateway.operator().send(
        "POST",
        "/resources/registry/apps/leaky/settings/key",
        r#""setting-canary-0001""#,
    );
    let person = site.person(&gateway, "owner@example.com --rank owner");

    let mut follower =
        site.command("receipts follow --after 0").stdout(Stdio::piped()).spawn().unwrap();
    let agent = gateway.agent("agent --allow *:*");
    let agent = agent
        .with("traceparent", &format!("00-{TRACE}-b7ad6b7169203331-01"))
        .with("x-request-id", "mine-1");
    let arguments = json!({ "password": "argument-canary-0001", "note": agent.token });
    let mut shown =
        Vec::from_iter(["child_env", "remote_headers"].map(|tool| agent.says(tool, &arguments)));
    shown.extend([agent.says("apps_leaky_tell", "{}"), agent.read("api", "/user").body]);
    assert!(shown.iter().all(|result| result.contains("[redacted]")), "{shown:?}");

    let followed = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    shown.extend(followed.take(site.records().len()));
    assert_has(shown.last().unwrap(), "tool.failed");
    let _ = (follower.kill(), follower.wait());

    let metrics = agent.get("/metrics").body;
    assert_has(&metrics, r#"connection="remote",outcome="ok"} 1"#);
    assert_has(&metrics, r#"connection="broken"} 0"#);
    assert_eq!(gateway.agent("plain").get("/metrics").status, 403);
    site.write("metrics", &metrics);
    let path = format!(
        "{}:{}",
        std::env::var("PATH").unwrap(),
        repository().join("tests/peers/.tools/usr/bin").display()
    );
    let mut promtool = Command::new("promtool");
    promtool
        .env("PATH", path)
        .args(["check", "metrics"])
        .stdin(std::fs::File::open(site.path("metrics")).unwrap());
    assert!(promtool.status().unwrap().success());

    shown.extend([
        metrics,
        site.ok("receipts export").out,
        site.ok("signals").out,
        site.ok("status").out,
        site.run("doctor").out,
    ]);
    shown.extend(
        ["connections/api", "connections/remote", "signals"].map(|page| person.page(page).body),
    );
    assert_eq!(agent.get("/healthz").headers["x-request-id"], "mine-1");
    let log = gateway.log();
    let lines = log.lines().filter(|line| !line.starts_with("listening on"));
    let lines = Vec::from_iter(lines.map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(
        lines.iter().any(|line| line["tool"] == "remote_headers" && line["span"]["id"] == "mine-1")
    );
    gateway.stop();

    let sent = &remote.calls()[0];
    assert_eq!(sent["headers"]["traceparent"], sent["params"]["_meta"]["traceparent"]);
    assert_has(&sent["headers"]["traceparent"], TRACE);
    assert_lacks(&sent["headers"]["traceparent"], "b7ad6b7169203331");
    assert!(api.seen().iter().any(|seen| seen.headers.contains_key("traceparent")));
    shown.extend(collector.seen().into_iter().chain(hook.seen()).map(|seen| seen.body));
    assert_has(shown.concat(), "tools/call remote_headers");

    let cookie = person.cookie.split_once('=').unwrap().1;
    for secret in ["canary", &agent.token, PASSWORD, cookie, site.read(".counterfoil/key").trim()] {
        shown.iter().chain([&log]).for_each(|text| assert_lacks(text, secret));
    }
}

#[test]
fn with_a_certificate_it_speaks_tls_and_its_own_commands_still_work() {
    let site = Site::new();
    let gateway = site.serve(json!({ "tls": site.certificate() }));
    assert_has(&gateway.url, "https://");
    let token = site.ok("token create agent").out;

    let client = Site::on_sqlite()
        .with_env("COUNTERFOIL_URL", &gateway.url)
        .with_env("COUNTERFOIL_TOKEN", token.trim());
    client.fails("tools list");
    client.with_env("SSL_CERT_FILE", site.path("cert.pem").to_str().unwrap()).ok("tools list");
}

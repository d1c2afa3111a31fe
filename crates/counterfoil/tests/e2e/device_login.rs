//! `login`, `setup` and `logout`.

use std::io::{BufRead as _, BufReader};
use std::os::unix::fs::PermissionsExt as _;
use std::process::Stdio;

use crate::harness::*;

const SAVED: &str = "home/.config/counterfoil/session.json";

#[test]
fn a_terminal_acts_as_its_person_until_it_logs_out() {
    let (site, laptop) = (Site::new(), Site::new());
    let gateway = site.serve(json!({}));
    site.person(&gateway, "boss@example.com --rank admin");
    site.ok("workspace create Side");
    let mut login = laptop.command(&format!("login {}/mcp --json", gateway.url));
    let mut login = login.stderr(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let link = BufReader::new(login.stderr.take().unwrap()).lines().nth(1).unwrap().unwrap();
    chromium(json!([
        ["open", link],
        ["fill", "E-mail", "boss@example.com"],
        ["fill", "Password", PASSWORD],
        ["press", "Sign in"],
        ["see", link.split('=').nth(1)],
        ["press", "Allow"],
        ["see", "The terminal is signed in"],
    ]));
    let said = String::from_utf8(login.wait_with_output().unwrap().stdout).unwrap();
    assert_has(&said, "boss@example.com");
    assert_lacks(&said, "cf_");
    assert_eq!(laptop.path(SAVED).metadata().unwrap().permissions().mode() & 0o777, 0o600);

    assert_has(
        laptop.ok("setup").err,
        &format!("--transport http counterfoil {}/mcp", gateway.url),
    );
    laptop.ok("workspace use side");
    assert_has(laptop.ok("workspace current").out, "Side");
    let saved: Value = serde_json::from_str(&laptop.read(SAVED)).unwrap();
    let other = Provider::echo();
    let astray = laptop.command("status").env("COUNTERFOIL_URL", &other.url).output().unwrap();
    assert!(!astray.status.success() && other.seen().is_empty());

    laptop.ok("logout");
    assert_has(laptop.fails("status"), "counterfoil login");
    for token in ["token", "chosen"] {
        assert_eq!(
            Agent::new(&gateway.url, saved[token].as_str().unwrap()).get("/api/status").status,
            401
        );
    }
}

#[test]
fn a_code_is_answered_once_by_a_signed_in_person_and_starts_are_limited() {
    on_each_engine(|engine| {
        let site = Site::new();
        let database = (engine == Engine::Postgres).then(Database::create);
        let gateway = site.serve(json!({ "database": database, "trusted_proxies": ["127.0.0.1"] }));
        let person = site.person(&gateway, "clerk@example.com");
        let start = || person.device(json!({ "action": "start" }));
        let poll = |codes: &Value| {
            person.device(json!({ "action": "poll", "deviceCode": codes["deviceCode"] })).json()
        };
        let [allowed, refused, _] = [(); 3].map(|()| start().json());
        let limited = start();
        assert_eq!(
            (limited.status, limited.json()),
            (429, json!({ "error": "rate_limited", "retryAfter": 60 }))
        );
        let elsewhere = person.agent.with("x-forwarded-for", "127.0.0.1, 192.0.2.7");
        let path = "/api/receipt-connect/cli-login";
        assert_eq!(elsewhere.send("POST", path, json!({ "action": "start" })).status, 200);
        assert_eq!(person.agent.get(path).json()["error"], "user_code is required");

        let code = allowed["userCode"].as_str().unwrap();
        let forged = post(
            &person.agent,
            &format!("{path}/answer"),
            json!({ "user_code": code, "allow": true }),
        );
        assert_eq!(
            (forged.status, &poll(&allowed)["error"]),
            (403, &json!("authorization_pending"))
        );
        assert_eq!(person.answer_device(&code.to_lowercase(), true).status, 200);
        assert_eq!(person.answer_device(code, true).status, 404);
        let terminal = Agent::new(&gateway.url, poll(&allowed)["token"].as_str().unwrap());
        assert_eq!(poll(&allowed)["error"], "expired_token");
        assert_eq!(
            ["/api/status", "/api/tokens"].map(|path| terminal.get(path).status),
            [200, 403]
        );

        person.answer_device(refused["userCode"].as_str().unwrap(), false);
        assert_eq!(poll(&refused)["error"], "access_denied");
        site.ok("people remove clerk@example.com");
        assert_eq!(terminal.get("/api/status").status, 401);
    });
}

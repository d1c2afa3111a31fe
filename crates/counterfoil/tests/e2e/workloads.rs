//! Programs that show a JWT of their platform's in place of a stored secret.

use crate::harness::*;

const MAIN: &str = "repo:acme/shop:ref:refs/heads/main";

struct Issuer {
    url: String,
    agent: Agent,
    _process: Server,
}

impl Issuer {
    fn start() -> Self {
        let process = spawn_server(&[&peer("issuer.js")]);
        let url = format!("http://127.0.0.1:{}", process.port);
        Self { agent: Agent::new(&url, ""), url, _process: process }
    }

    /// One that fits, but for `changes`.
    fn sign(&self, key: &str, changes: Value) -> String {
        let mut claims = json!({
            "aud": ["other", "gateway"],
            "sub": MAIN,
            "owner_id": "65",
            "job": { "repository": "acme/shop" },
        });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let signed = self.agent.send("POST", "/sign", json!({ "claims": claims, "key": key }));
        signed.json().as_str().unwrap().into()
    }

    fn set(&self, state: Value) -> Value {
        self.agent.send("POST", "/state", state).json()
    }

    /// In which it signs for the workload `deploy`, which may call `up`.
    fn config(&self, up: Value) -> Value {
        let deploy = json!({
            "issuer": self.url,
            "audience": "gateway",
            "claims": { "owner_id": 65, "sub": ["repo:acme/*"] },
            "roles": ["deployer"],
            "attributes": { "team": "web", "repository": { "claim": "/job/repository" } },
        });
        json!({
            "connections": { "up": up },
            "roles": { "deployer": ["mcp/tools/connection/up:call"] },
            "sign_in": { "workloads": { "deploy": deploy } },
        })
    }
}

fn status(gateway: &Gateway, token: &str) -> u16 {
    Agent::new(&gateway.url, token).try_call("up_look", "{}").status
}

fn exchange(gateway: &Gateway, jwt: &str) -> Value {
    let grant = "urn:ietf:params:oauth:grant-type:token-exchange";
    let form = json!({ "grant_type": grant, "subject_token": jwt });
    post(&Agent::new(&gateway.url, ""), "/oauth/token", form).json()
}

#[test]
fn only_a_jwt_that_fits_is_let_in_and_receipts_name_its_subject() {
    let (site, issuer) = (Site::new(), Issuer::start());
    let up = Fixture::http(&site, "up", &["look"]);
    let gateway = site.serve(issuer.config(up.connection()));
    let jwt = issuer.sign("old", json!({}));
    at_once(20, |_| assert_eq!(status(&gateway, &jwt), 200));
    let actor = site.last_receipt();
    assert_eq!([&actor["principal"], &actor["subject"]], ["deploy", MAIN]);
    assert_eq!(Agent::new(&gateway.url, &jwt).get("/api/tokens").status, 403);
    assert_eq!(issuer.set(json!({}))["fetches"], 1);

    let listed = site.json("token list");
    assert_eq!(column(&listed, "name"), ["operator", "deploy"]);
    let attributes = json!({ "repository": "acme/shop", "subject": MAIN, "team": "web" });
    assert_eq!(listed[1]["attributes"], attributes);

    let parts = Vec::from_iter(jwt.split('.'));
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", parts[1]);
    let soon = jiff::Timestamp::now().as_second() + 200;
    for (token, why) in [
        (issuer.sign("forged", json!({})), "has not signed"),
        (unsigned, "has not signed"),
        (issuer.sign("old", json!({ "aud": "gateway2" })), "differs: aud"),
        (issuer.sign("old", json!({ "owner_id": "650" })), "differs: owner_id"),
        (issuer.sign("old", json!({ "sub": "repo:acme2/shop" })), "differs: sub"),
        (issuer.sign("old", json!({ "job": {} })), "differs: /job/repository"),
        (issuer.sign("old", json!({ "iss": "http://127.0.0.1:1" })), "no workload takes it\""),
        (issuer.sign("forged", json!({ "owner_id": "1" })), "no workload takes it\""),
        (issuer.sign("old", json!({ "exp": 1000 })), "expired"),
        (issuer.sign("old", json!({ "exp": null })), "no end"),
        (issuer.sign("old", json!({ "nbf": soon })), "not valid yet"),
        ("ey.x".into(), "no JWT"),
        (issuer.sign("old", json!({ "cnf": { "jkt": "x" } })), "bound to a key"),
    ] {
        assert_eq!(status(&gateway, &token), 401, "{why}");
        assert_has(exchange(&gateway, &token), why);
    }
    assert_eq!(up.calls().len(), 20);
    assert_lacks(site.stored() + &site.ok("receipts export").out + &gateway.log(), parts[2]);
}

#[test]
fn keys_are_rotated_and_an_outage_is_no_verdict() {
    let (site, issuer) = (Site::on_sqlite().with_time("+0"), Issuer::start());
    let up = Fixture::http(&site, "up", &["look"]);
    let gateway = site.serve(issuer.config(up.connection()));
    let lasting = json!({ "exp": jiff::Timestamp::now().as_second() + 9000 });
    let by = |key| status(&gateway, &issuer.sign(key, lasting.clone()));
    assert_eq!([by("old"), by("new")], [200, 401]);
    issuer.set(json!({ "published": ["old", "new"] }));
    assert_eq!([by("old"), by("new")], [200, 200]);
    issuer.set(json!({ "down": true }));
    assert_eq!([by("new"), by("forged")], [200, 502]);
    issuer.set(json!({ "down": false, "published": ["new"] }));
    site.write("clock", "+6m");
    assert_eq!([by("old"), by("new")], [401, 200]);
}

#[test]
fn access_ends_with_a_revocation_or_with_the_terms_that_gave_it() {
    let (site, issuer) = (Site::new(), Issuer::start());
    let up = Fixture::http(&site, "up", &["look"]);
    let mut config = issuer.config(up.connection());
    site.write("keys.json", issuer.agent.get("/keys").body);
    config["sign_in"]["workloads"]["deploy"]["keys"] = "keys.json".into();
    issuer.set(json!({ "down": true }));
    let gateway = site.serve(config.clone());
    let short = |jwt: &str| exchange(&gateway, jwt)["access_token"].as_str().unwrap().to_owned();

    let (jwt, unseen) = (issuer.sign("old", json!({})), issuer.sign("old", json!({})));
    let token = short(&jwt);
    assert_eq!(status(&gateway, &token), 200);
    site.ok("token revoke deploy");
    assert_eq!([&token, &jwt, &unseen].map(|one| status(&gateway, one)), [401; 3]);
    assert_eq!(exchange(&gateway, &jwt)["error"], "invalid_grant");

    let later = issuer.sign("old", json!({ "iat": jiff::Timestamp::now().as_second() + 2 }));
    let token = short(&later);
    config["sign_in"]["workloads"]["deploy"]["write"] = true.into();
    site.configure(config.clone());
    eventually("the old terms end", || status(&gateway, &token) == 401);
    assert_eq!(status(&gateway, &later), 200);
    config["sign_in"] = json!({});
    site.configure(config);
    eventually("the workload is gone", || status(&gateway, &later) == 401);
    assert_eq!(column(&site.json("token list"), "name"), ["operator"]);
}

#[test]
fn what_a_workload_has_read_stays_with_its_subject() {
    let (site, issuer) = (Site::new(), Issuer::start());
    let up = Fixture::http(&site, "up", &[])
        .with("tools", json!([read_tool("look"), write_tool("send")]));
    let mut config = issuer.config(up.connection_with("untrusted", true.into()));
    config["sign_in"]["workloads"]["deploy"]["write"] = true.into();
    let gateway = site.serve(config);
    let of = |subject| Agent::new(&gateway.url, &issuer.sign("old", json!({ "sub": subject })));
    of(MAIN).says("up_look", "{}");
    assert_has(of(MAIN).complains("up_send", "{}"), "approv");
    of("repo:acme/docs").says("up_send", "{}");
}

#[test]
fn a_workload_that_would_let_in_strangers_is_refused() {
    let site = Site::on_sqlite();
    let github = "https://token.actions.githubusercontent.com";
    for (mut workload, said) in [
        (json!({ "issuer": github, "claims": { "ref": "main" } }), "every customer"),
        (json!({ "issuer": "https://login.example.com" }), "`anyone: true`"),
        (json!({ "issuer": "http://login.example.com", "anyone": true }), "https://"),
        (json!({ "issuer": github, "claims": { "repository": "${NONE:-}" } }), "nothing to match"),
    ] {
        (workload["audience"], workload["roles"]) = ("gateway".into(), json!(["system:user"]));
        site.configure(json!({ "sign_in": { "workloads": { "ci": workload } } }));
        assert_has(site.fails("check"), said);
    }
}

#[test]
fn the_last_use_of_a_token_is_listed_and_outlasts_a_restart() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let [busy, _idle] = ["busy", "idle"].map(|name| gateway.agent(name));
    busy.names();
    let uses = || column(&site.json("token list"), "lastUsedAt").split_off(1);
    let before = uses();
    assert!(before[0].is_string() && before[1].is_null(), "{before:?}");
    gateway.stop();
    let _gateway = site.start("serve");
    let to_the_second =
        |all: &[Value]| Vec::from_iter(all.iter().map(|at| format!("{:.20}", at.to_string())));
    assert_eq!(to_the_second(&uses()), to_the_second(&before));
    assert_has(site.ok("token list").out, "LAST USED");
}

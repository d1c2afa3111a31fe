//! Connections at which each member has an account of their own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::harness::*;
use crate::older_peers::{answer_to, at};

/// The link that a caller who has no account there is given.
fn offered(agent: &Agent, tool: &str, arguments: &Value) -> String {
    let said = agent.complains(tool, arguments);
    said.split([' ', ',']).find(|word| word.contains("/link/")).expect(&said).into()
}

fn form_at(person: &Browser, link: &str) -> String {
    person.agent.visit(link).headers["location"].to_str().unwrap().into()
}

#[test]
fn each_member_calls_with_their_own_key_and_a_link_works_for_one_of_them() {
    on_each_engine(|engine| {
        let api = Provider::start(|seen| {
            let key = seen.headers.get("x-api-key").map_or("none", |key| key.to_str().unwrap());
            reply(
                if key.starts_with("dead") { 401 } else { 200 },
                json!({ "id": &key[..3], "echo": key }),
            )
        });
        let (site, invoice) = (Site::new(), json!({ "id": "1" }));
        let mut config = json!({ "connections": { "billing": {
            "openapi": repository().join("examples/shop/billing.yaml"),
            "base_url": api.url, "personal": true, "allow": "all",
        } } });
        config["database"] = json!((engine == Engine::Postgres).then(Database::create));
        let gateway = site.serve(config.clone());
        let [ann, bob] =
            ["ann", "bob"].map(|name| site.person(&gateway, &format!("{name}@example.com")));
        let agents = [&ann, &bob].map(Browser::terminal);
        let link = |person: &Browser, agent: &Agent, key: &str| {
            let form = form_at(person, &offered(agent, "billing_getInvoice", &invoice));
            assert_has(post(&person.agent, &form, json!({ "token": key })).body, "not been tried");
        };

        let anns = offered(&agents[0], "billing_getInvoice", &invoice);
        assert_eq!(bob.agent.get(&anns).status, 403);
        let form = form_at(&ann, &anns);
        assert_eq!(post(&bob.agent, &form, json!({ "token": "bob-key-canary" })).status, 403);
        assert_eq!(post(&ann.agent, &form, json!({})).status, 400);
        assert_has(
            gateway.agent("robot").complains("billing_getInvoice", &invoice),
            "service account",
        );
        assert!(api.seen().is_empty());

        link(&ann, &agents[0], "ann-key-canary");
        link(&bob, &agents[1], "dead-key-canary");
        assert_has(agents[1].complains("billing_getInvoice", &invoice), "no longer valid");
        link(&bob, &agents[1], "bob-key-canary");
        for (agent, name) in agents.iter().zip(["ann", "bob"]) {
            let said = agent.says("billing_getInvoice", &invoice);
            assert_has(&said, &format!(r#""id":"{name}""#));
            assert_lacks(said, "canary");
        }
        assert_lacks(site.ok("receipts export").out, "canary");
        assert_eq!(bob.submit("setup", json!({ "unlink": "billing" })).status, 303);
        offered(&agents[1], "billing_getInvoice", &invoice);

        let elsewhere = Provider::echo();
        config["connections"]["billing"]["base_url"] = elsewhere.url.clone().into();
        site.configure(config);
        site.ok("config apply");
        offered(&agents[0], "billing_getInvoice", &invoice);
        assert!(elsewhere.seen().is_empty());
    });
}

#[test]
fn members_sign_in_at_an_mcp_server_whose_shared_account_only_lists() {
    let (site, process) = (Site::new(), spawn_server(&[&peer("oauth.js")]));
    let origin = format!("http://127.0.0.1:{}", process.port);
    let provider = Agent::new(&origin, "");
    let sign_in = |link: &str, person: &str, cookie: &str| {
        provider.send("POST", "/state", json!({ "person": person, "cookie": cookie }));
        assert_has(&provider.send("POST", "/person", json!(link)).json()["text"], "Connected");
    };
    let notes = json!({
        "mcp": { "url": format!("{origin}/mcp") }, "auth": { "oauth": {} },
        "personal": true, "allow": "all",
    });
    let config = json!({ "connections": { "notes": notes } });
    let gateway = site.serve(config.clone());
    sign_in(site.ok("connect notes --no-wait").out.trim(), "admin", "");
    let agents = ["ann", "bob"].map(|name| {
        let person = site.person(&gateway, &format!("{name}@example.com"));
        let agent = person.terminal();
        sign_in(
            &form_at(&person, &offered(&agent, "notes_whoami", &json!({}))),
            name,
            &person.cookie,
        );
        agent
    });
    assert_eq!(agents.each_ref().map(|agent| agent.says("notes_whoami", "{}")), ["ann", "bob"]);
    assert_has(gateway.operator().complains("notes_whoami", "{}"), "service account");

    let issued = provider.send("POST", "/state", "{}").json()["issued"].take();
    provider.send("POST", "/state", json!({ "spoiled": issued }));
    assert_eq!(
        at_once(6, |index| agents[index % 2].says("notes_whoami", "{}"))[..2],
        ["ann", "bob"]
    );
    site.ok("people remove ann@example.com");
    eventually("her account is erased", || {
        site.ok("receipts list --changes").out.contains("resource.deleted")
    });
}

#[test]
fn a_member_whose_key_an_mcp_server_refuses_is_sent_to_link_another() {
    let is_revoked = Arc::new(AtomicBool::new(false));
    let server = Provider::start({
        let is_revoked = is_revoked.clone();
        move |seen| match seen.headers["authorization"] == "Bearer first-key" {
            true if is_revoked.load(Ordering::Relaxed) => reply(401, json!({})),
            _ => reply(200, answer_to(&seen.body)),
        }
    });
    let (site, mut config, none) = (Site::on_sqlite(), at(&server.url), json!({}));
    config["connections"]["up"]["auth"] = json!({ "bearer": "listing-key" });
    config["connections"]["up"]["personal"] = true.into();
    let gateway = site.serve(config);
    let ann = site.person(&gateway, "ann@example.com");
    let agent = ann.terminal();
    let link = |key: &str| {
        let form = form_at(&ann, &offered(&agent, "up_echo", &none));
        assert_eq!(post(&ann.agent, &form, json!({ "token": key })).status, 200);
        agent.says("up_echo", &none);
    };
    link("first-key");
    is_revoked.store(true, Ordering::Relaxed);
    eventually("she is given a link", || agent.complains("up_echo", &none).contains("/link/"));
    link("second-key");
}

#[test]
fn a_personal_command_runs_for_each_member_with_their_own_key() {
    let site = Site::on_sqlite();
    let lister = json!({ "personal": true, "mcp": { "env": { "API_KEY": "lister-key-canary" } } });
    let mut config = json!({ "connections": { "py": python_connection(&site, &[], lister) } });
    let gateway = site.serve(config.clone());
    let people = ["ann", "bob"].map(|name| site.person(&gateway, &format!("{name}@example.com")));
    let [ann, bob] = people.each_ref().map(|person| Python(person.terminal(), "py"));
    let (any, whose) = (json!({ "code": "1" }), "os.environ['API_KEY'][:3]");
    for (person, python, key) in
        [(&people[0], &ann, "ann-key-canary"), (&people[1], &bob, "bob-key-canary")]
    {
        let form = form_at(person, &offered(&python.0, "py_run", &any));
        assert_eq!(post(&person.agent, &form, json!({ "token": key })).status, 200);
        assert_eq!(python.run(whose), key[..3]);
        assert_eq!(python.run("os.environ['API_KEY']"), "[redacted]");
    }
    gateway.operator().complains("py_run", &any);
    ann.can(&["put(tilde('~/kept'), 'mine')"]);
    bob.cannot(&[("ENOENT", "get(tilde('~/kept'))")]);

    config["connections"]["py"]["sandbox"] = json!({ "network": "none" });
    site.configure(config);
    site.ok("reload");
    eventually("it runs as the file now has it", || {
        ann.0.call("py_run", json!({ "code": "'RES_OPTIONS' in os.environ" }))["content"][0]["text"]
            == "true"
    });
    assert_eq!(ann.run(format!("{whose} + get(tilde('~/kept'))")), "annmine");

    let pid = bob.pid();
    site.ok("people remove bob@example.com");
    eventually("it has ended", || !is_alive(&pid));
    assert_lacks(site.stored() + &site.ok("receipts export").out + &gateway.log(), "key-canary");
}

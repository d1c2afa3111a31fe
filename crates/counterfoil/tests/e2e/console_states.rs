//! Pages say only what is so, and each failure has a cause.

use crate::harness::*;
use crate::jobs::{ends, work};

fn document(names: &[&str]) -> String {
    let path = |name: &&str| (format!("/{name}"), json!({ "get": { "operationId": name } }));
    let scheme = json!({ "key": { "type": "apiKey", "in": "header", "name": "x-key" } });
    let paths = serde_json::Map::from_iter(names.iter().map(path));
    json!({
        "openapi": "3.0.0", "paths": paths,
        "components": { "securitySchemes": scheme }, "security": [{ "key": [] }],
    })
    .to_string()
}

fn guarded() -> Provider {
    Provider::start(|seen| {
        match (&*seen.target, seen.headers.get("x-key").is_some_and(|key| key == KEY)) {
            ("/health", _) | ("/orders" | "/more", true) => reply(200, json!({})),
            ("/down", true) => reply(503, json!({ "why": "the warehouse is on fire" })),
            _ => reply(401, json!({})),
        }
    })
}

#[test]
fn a_credential_is_tried_and_a_connection_can_be_edited() {
    let (site, api, other) = (Site::new(), guarded(), guarded());
    let mut config = open_to_loopback();
    config["roles"]["auditor"] = json!(["receipts:read"]);
    let gateway = site.serve(config);
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let give = |begun: &Answer, key| {
        post(&owner.agent, begun.headers["location"].to_str().unwrap(), json!({ "token": key }))
            .words()
    };
    let form = json!({ "document": document(&["health", "orders", "down"]), "address": api.url });
    let begun = owner.submit("catalog/openapi", form);
    assert_has(give(&begun, "mistyped"), "Nothing is saved, as its credential is refused");
    assert_has(give(&begun, KEY), "openapi is ready");
    site.ok("connect allow openapi orders down");

    let (page, agent) = ("connections/openapi", gateway.agent("agent"));
    assert_has(
        owner.page(page).words(),
        &format!("Healthy Try it now Reconnect Provider openapi Address {}", api.url),
    );
    agent.complains("openapi_down", "{}");
    let failing = owner.page(page).words();
    for said in ["Failing", "503 Service Unavailable for openapi_down", "http_503", "on fire"] {
        assert_has(&failing, said);
    }
    let seen = site.person(&gateway, "auditor@example.com --role auditor").page("calls").words();
    assert_has(&seen, "tool_error http_503");
    assert_lacks(seen, "on fire");
    site.ok("suspend --connection openapi");
    let sent = api.seen().len();
    assert_eq!(
        (owner.submit(page, json!({ "do": "check" })).status, api.seen().len()),
        (409, sent)
    );
    site.ok("resume --connection openapi");
    owner.submit(page, json!({ "do": "check" }));
    assert!(api.seen()[sent..].iter().all(|seen| seen.target == "/orders"));
    assert_has(owner.page(page).words(), "Healthy");

    assert_has(
        give(&owner.submit(page, json!({ "do": "reconnect" })), "mistyped"),
        "Nothing is saved",
    );
    let new = json!({ "do": "document", "document": document(&["orders", "more"]) });
    assert_eq!(owner.submit(page, new).status, 303);
    assert_has(owner.page(page).words(), "more off");
    agent.says("openapi_orders", "{}");

    let closed = json!({ "do": "move", "address": format!("http://127.0.0.1:{}", free_port()) });
    assert_has(give(&owner.submit(page, closed), KEY), "is saved, but it does not work");
    let begun = owner.submit(page, json!({ "do": "move", "address": other.url }));
    assert!(other.seen().is_empty());
    assert_has(give(&begun, KEY), "is ready");
    agent.says("openapi_orders", "{}");
    assert_eq!(other.last().target, "/orders");
}

#[test]
fn a_job_has_a_page_with_its_cause_and_its_links() {
    on_each_engine(|engine| {
        let site = Site::new();
        let up = Fixture::http(&site, "up", &[]).with("tools", json!([write_tool("pay")]));
        let code = "param n: number
            from { error = { code = 'NO_FUNDS', message = 'Too little' },
                seen = {} call 'up/pay' }";
        let jobs = [
            ("pay", code, json!({})),
            ("held", "from 1", json!({})),
            ("idle", "from 1", json!({})),
        ];
        let mut config = work(&site, &up, &jobs);
        config["rules"]["ask"] = json!({ "tool": "*held", "approval": true });
        let gateway = site.serve(site.stored_in(engine, config));
        let owner = site.person(&gateway, "owner@example.com --rank owner");
        let start = |line| site.ok(&format!("jobs start apps/work/{line}")).out.trim().to_owned();

        let id = start(r#"pay --args '{"n":41}'"#);
        ends(&gateway, &id);
        let later = json!({ "jobDefinitionId": "apps/work/idle", "runAt": "2999-01-01T00:00:00Z" });
        (0..200).for_each(|_| drop(gateway.operator().send("POST", "/resources/jobs", &later)));
        let page = owner.page("jobs?state=failed").link("apps/work/pay");
        assert_eq!(owner.page(&owner.page("jobs").link("older ones")).link("apps/work/pay"), page);
        let shown = owner.page(&page);
        for said in ["NO_FUNDS: Too little", "Started by operator", r#""n": 41"#] {
            assert_has(shown.words(), said);
        }
        let calls = owner.page(&shown.link("Its calls"));
        assert_has(calls.words(), "tool_error NO_FUNDS");
        assert_has(calls.words(), "2 in all");
        let inner = owner.page(&calls.link("UTC"));
        assert_eq!(inner.link(&id), page);
        let parent = site.last_receipt()["parent"].as_str().unwrap().to_owned();
        assert_has(owner.page(&inner.link(&parent)).words(), "NO_FUNDS");
        assert_has(owner.page("calls.csv").body, &parent);

        assert_has(owner.propose(&page, json!({ "do": "retry" })).words(), "already sent a write");
        owner.submit(&page, json!({ "do": "retry" }));
        assert_eq!(ends(&gateway, &id)["attempts"], 2);

        let held = format!("jobs/{}", start("held"));
        eventually("it waits", || owner.page(&held).body.contains("It waits for approval"));
        let approval = owner.page(&held).link("It waits");
        assert_eq!(owner.page(&approval).link(&held[5..]), held);
        owner.submit(&held, json!({ "do": "cancel" }));
        assert_has(owner.page(&approval).words(), "Ended as its job was cancelled");
    });
}

#[test]
fn an_approval_outlasts_a_full_quota_and_says_why_it_has_lapsed() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["a", "b"]);
    let mut config = up.alone();
    config["rules"]["ask"] = json!({ "tool": "up_a", "approval": true });
    config["quotas"]["one"] = json!({ "tools": "*", "limit": 1, "every": "1h", "per": "token" });
    let gateway = site.serve(config.clone());
    let (owner, agent) =
        (site.person(&gateway, "owner@example.com --rank owner"), gateway.agent("agent"));
    agent.complains("up_a", "{}");
    let page = owner.page("approvals").link("UTC");
    owner.submit(&page, json!({ "do": "approve" }));
    agent.says("up_b", "{}");
    assert_has(agent.complains("up_a", "{}"), "Try again");
    assert_has(owner.page(&page).words(), "agent approved");
    let usage = owner.page("rules").words();
    assert!(usage.contains("one agent (tok_") && usage.contains("1 of 1 full"), "{usage}");

    config["rules"] = json!({ "renamed": config["rules"]["ask"] });
    site.configure(config);
    site.ok("config apply");
    agent.complains("up_a", "{}");
    let lapsed = owner.page(&page);
    assert_has(lapsed.words(), "asked about anew, as its rules");
    assert_has(owner.page(&lapsed.link("Its calls")).words(), "1 in all");
}

#[test]
fn review_opens_at_the_changed_words_and_knows_what_it_has_not_seen() {
    let site = Site::new();
    let described = |middle| {
        let mut tool = read_tool("t");
        tool["description"] = format!("{0}{middle} {0}", "filler words ".repeat(300)).into();
        json!([tool])
    };
    let mut up = Fixture::http(&site, "up", &[]).with("tools", described("Reads"));
    let api = Provider::start(|_| reply(503, json!({})));
    let mut config = up.alone();
    config["connections"]["api"] =
        json!({ "openapi": format!("{}/api.json", api.url), "base_url": api.url });
    let gateway = site.serve(config);
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    up.set("tools", described("Mails"));
    let review = owner.page("review");
    let (_, difference) = review.body.split_once(r#"<p class="diff lines">"#).unwrap();
    assert_has(&difference[..250], "<del>Reads</del><ins>Mails</ins>");
    assert_has(review.words(), "503 Service Unavailable");
    assert_eq!(owner.page("signals").link("Review it"), "review");
}

#[test]
fn a_member_s_key_is_tried_and_outlasts_the_one_that_lists_the_tools() {
    let site = Site::new();
    let mut up = Fixture::http(&site, "up", &["t"]).with("bearer", json!([KEY, "own-key"]));
    let gateway = site.serve(open_to_loopback());
    let url = up.connection()["mcp"]["url"].take();
    site.feed(&format!("connect mcp --url {url} --personal --stdin"), KEY);
    site.ok("connect allow mcp t");
    let ann = site.person(&gateway, "ann@example.com");
    let form = ann.agent.visit(&ann.page("setup").link("Link")).headers["location"].clone();
    let give = |key| post(&ann.agent, form.to_str().unwrap(), json!({ "token": key })).words();
    assert_has(give("mistyped"), "Nothing is saved");
    assert_has(ann.page("setup").words(), "Not linked");
    assert_has(give("own-key"), "is ready");

    up.set("bearer", json!(["own-key"]));
    eventually("the admin's key is found dead", || {
        site.run("tools review");
        site.run("status").out.contains("as the server answered 401 at 20")
    });
    assert_has(ann.terminal().says("mcp_t", "{}"), "up:t");
}

#[test]
fn a_credential_that_was_refused_once_is_tried_again_when_asked() {
    let site = Site::new();
    let mut up = Fixture::http(&site, "up", &["t"]).with("bearer", json!([KEY]));
    let gateway = site.serve(open_to_loopback());
    site.feed(&format!("connect mcp --url {} --stdin", up.connection()["mcp"]["url"]), KEY);
    up.set("bearer", json!(["another"]));

    let (owner, page) =
        (site.person(&gateway, "owner@example.com --rank owner"), "connections/mcp");
    eventually("it is found dead", || owner.page("review").words().contains("server answered 401"));
    assert_has(owner.submit(page, json!({ "do": "check" })).words(), "credential is refused");
    up.set("bearer", json!([KEY]));
    assert_eq!(owner.submit(page, json!({ "do": "check" })).status, 303);
    eventually("it is in use again", || owner.page(page).words().contains("Healthy"));
    assert_lacks(owner.page(page).words(), "Last request");
}

//! Connections by a connector: surfaces, allowlists, paths, and each provider's own rules.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use axum::response::IntoResponse as _;

use crate::harness::*;
use crate::official_clients::client;

const RESOURCE: &str = "read-provider-resource";

#[test]
fn each_surface_publishes_what_it_should() {
    let (site, provider) = (Site::new(), Provider::echo());
    let (server, mut config) = (Fixture::http(&site, "linear", &["issues"]), open_to_loopback());
    config["connections"]["aws"] =
        json!({ "connector": "aws", "auth": { "basic": { "username": "AKID", "password": KEY } } });
    let gateway = site.serve(config);
    for options in ["gmail --name Work", "gmail", "notion", "confluence"] {
        site.connect(options, &provider);
    }
    site.feed(&format!("connect linear --url {} --stdin", server.connection()["mcp"]["url"]), KEY);
    site.feed("connect import github", KEY);
    let agent = gateway.agent("agent --write");
    let tools = |connection: &str| {
        column(&agent.connected("POST tools", json!({ "connection": connection }))["tools"], "name")
    };
    assert!(tools("google-mail:work").contains(&json!("search-messages")));
    assert!(!tools("gmail").contains(&json!(RESOURCE)));
    assert_eq!([tools("notion"), tools("confluence-oauth")], [[RESOURCE], [RESOURCE]]);
    assert!(["aws", "github", "linear"].into_iter().all(|connection| tools(connection).is_empty()));
    agent.direct("linear", "issues", json!({})).assert_refused(404, "not found or disabled");
    site.ok("connect allow linear issues");
    assert_eq!(site.json("tools call issues --connection linear --args '{}' #")["access"], "read");
    assert_eq!(server.calls().len(), 1);

    let aliases = Vec::from_iter(agent.on("/connect/mcp").names().iter().map(Value::to_string));
    for account in ["work", "default"] {
        let prefix = format!("\"receipt_google_mail_{account}_get_profile_");
        assert_eq!(aliases.iter().filter(|alias| alias.starts_with(&prefix)).count(), 1);
    }
    assert_lacks(site.ok("connect list").out, "github");
    assert_has(site.ok("connect status").out, "github:default valid");
    let capabilities = gateway.operator().connected("GET capabilities", Value::Null);
    assert_eq!(capabilities["capabilities"]["google-mail.work"]["source"], "vault");
    agent.read("slack", "/x").assert_refused(404, "No active Slack connection.");
    agent.read("gmail:home", "/x").assert_refused(404, "No active Gmail connection named home.");
    assert_has(site.fails("connect nothing --no-wait"), "Unsupported connector. Use one of: ");
    assert_has(site.ok("doctor").out, "connection linear: 1 tool");
}

#[test]
fn every_tool_of_the_catalog_is_listed_by_the_official_client() {
    let (site, provider, mut config) = (Site::new(), Provider::echo(), json!({}));
    let typed =
        connectors::built_in().iter().filter(|one| one.surface == connectors::Surface::TypedProxy);
    for manifest in typed {
        config["connections"][&manifest.id] = provider.as_connector(&manifest.id);
        config["connections"][&manifest.id]["allow"] = "all".into();
    }
    let gateway = site.serve(config);
    assert!(site.signals().is_empty(), "{}", site.ok("signals").out);
    let (url, token) = (format!("{}/mcp", gateway.url), gateway.agent("agent --write").token);
    let arguments = json!({ "owner": "o", "repo": "r", "path": "docs/a b.md" });
    client("1", &json!({ "url": url, "token": token }), &json!([["github_get-file", arguments]]));
    assert_eq!(provider.last().target, "/repos/o/r/contents/docs/a%20b.md");
}

#[test]
fn a_write_needs_the_allowlist_and_the_scope_on_both_paths() {
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway = site.serve(open_to_loopback());
    site.connect("github", &provider);
    let (owner, reader) = (gateway.operator(), gateway.agent("reader --scope connect:credential"));
    let issue = json!({ "owner": "o", "repo": "r", "title": "T" });
    let save = |names: Value| {
        owner.connect("PATCH connections/github/actions", json!({ "enabledActions": names }))
    };
    assert_eq!(owner.connected("GET connections/github/actions", Value::Null)["version"], 1);
    owner
        .direct("github", "create-issue", issue.clone())
        .assert_refused(404, "not found or disabled");
    save(json!(["nothing"])).assert_refused(400, "integration action 'nothing' is not available");
    for wrong in [json!("all"), json!(vec!["get-issue"; 50_001]), json!(["x".repeat(257)])] {
        save(wrong).assert_refused(400, "enabledActions must be an array of action names");
    }
    assert_eq!(save(json!(["create-issue"])).json()["version"], 2);

    reader
        .direct("github", "create-issue", issue.clone())
        .assert_refused(400, "'create-issue' requires connect:write");
    reader.assert_hidden("github_create-issue");
    owner.read("github", "/user").assert_refused(404, "not found or disabled");
    assert_eq!(provider.seen().len(), 1, "only the credential has been tried");
    let answer = owner.direct("github", "create-issue", issue).json();
    assert_eq!([&answer["access"], &answer["result"]["status"]], [&json!("write"), &json!(200)]);
    let sent = provider.last();
    assert_eq!(
        [&*sent.method, &sent.target, &sent.body],
        ["POST", "/repos/o/r/issues", r#"{"title":"T"}"#]
    );
    assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
    let records = site.records();
    let last = &records[records.len() - 2..];
    assert_eq!(column(&json!(last), "type"), ["tool.called", "tool.observed"]);
    assert_eq!(last[0]["via"], "/connect/call");

    site.connect("github", &provider);
    assert_eq!(owner.names().iter().filter(|name| name.to_string().contains("github")).count(), 1);
    site.ok("connect allow github --none");
    owner.assert_hidden("github_create-issue");
}

#[test]
fn a_path_that_a_caller_names_stays_with_the_provider() {
    let (site, elsewhere) = (Site::new(), Provider::echo());
    let away = elsewhere.url.clone();
    let provider = Provider::start(move |seen| match &*seen.target {
        "/away" => axum::response::Redirect::temporary(&away).into_response(),
        "/moved" => axum::response::Redirect::to("/here").into_response(),
        "/broken" => reply(500, json!({ "message": "out of order" })),
        _ => {
            let body = format!(r#"{{"n":12345678901234567890.10,"key":"{KEY}"}}"#);
            ([("etag", "1"), ("set-cookie", "a=b")], body).into_response()
        }
    });
    let [api, slack] = ["anthropic", "slack"].map(|connector| provider.as_connector(connector));
    let gateway = site.serve(json!({ "connections": { "api": api, "slack": slack } }));
    let agent = gateway.agent("agent");
    let unsafe_paths = r"x //h/x /a/../b /a/%2e%2E/b /a/%252e%252e /a%2fb /a\b /a#b /a?b
                         /http:x /${x} /a/..;/b /%0a";
    for path in unsafe_paths.split_whitespace() {
        agent.read("api", path).assert_refused(400, "safe provider-relative absolute path");
        assert_has(agent.complains("api_read-provider-resource", json!({ "path": path })), "safe");
    }
    let legacy = |key: &str, value: Value| {
        agent.connect("POST call", json!({ "connection": "api", "path": "/x", key: value }))
    };
    for name in
        ["Authorization", "Nango-Proxy-X", "x-forwarded-for", "X-HTTP-Method-Override", "x-api-key"]
    {
        legacy("headers", json!({ name: "1" })).assert_refused(400, "is not allowed");
    }
    for query in [json!({ "k": {} }), json!({ "k": vec![1; 101] }), json!({ "_method": "DELETE" })]
    {
        legacy("query", query).assert_refused(400, "has an unsupported value");
    }
    legacy("method", json!("POST")).assert_refused(400, "only GET");
    legacy("body", json!({})).assert_refused(400, "body is not allowed");
    agent.read("slack", "/chat.postMessage").assert_refused(403, "acts on GET");
    assert!(provider.seen().is_empty());

    let answer = legacy("query", json!({ "k": ["a&b", 2] }));
    assert_eq!(provider.last().target, "/x?k=a%26b&k=2");
    assert_has(&answer.body, r#""data":{"n":12345678901234567890.10,"key":"[redacted]"}"#);
    assert_eq!(
        answer.json()["headers"],
        json!({ "content-type": "text/plain; charset=utf-8", "etag": "1" })
    );
    assert_eq!(site.last_receipt()["tool"], "api_read-provider-resource");
    site.ok(r#"connect call api --path /moved --headers-json '{"x-page":"2"}'"#);
    assert_eq!(
        [&*provider.last().target, provider.last().headers["x-page"].to_str().unwrap()],
        ["/here", "2"]
    );
    agent.read("api", "/away").assert_refused(502, "integration_request_failed");
    assert!(elsewhere.seen().is_empty());
    assert_has(
        agent.complains("api_read-provider-resource", r#"{"path":"/broken"}"#),
        "out of order",
    );
}

#[test]
fn an_atlassian_path_goes_to_the_one_site() {
    let site = Site::new();
    let providers = [&["c1", "c1"][..], &["c1", "c2"], &[]].map(|ids| {
        Provider::start(move |_| reply(200, ids.iter().map(|id| json!({ "id": id })).collect()))
    });
    let [one, two, none] = providers.each_ref().map(|provider| provider.as_connector("jira"));
    let gateway = site.serve(json!({ "connections": { "one": one, "two": two, "none": none } }));
    let agent = gateway.agent("agent");
    agent.says("one_get-myself", "{}");
    assert_eq!(providers[0].last().target, "/ex/jira/c1/rest/api/3/myself");
    agent.read("two", "/rest/x").assert_refused(409, "exposes multiple Atlassian sites");
    assert_eq!(agent.read("two", "/ex/jira/c2/rest/x").status, 200);
    let answer = agent.read("none", "/rest/x");
    answer.assert_refused(502, "integration_request_failed");
    assert_has(answer.body, "did not expose an accessible Atlassian site");
}

#[test]
fn selected_repositories_bound_every_tool_of_a_github_connection() {
    let site = Site::new();
    let repositories =
        json!([{ "id": 1, "full_name": "o/open" }, { "id": 2, "full_name": "o/secret" }]);
    let provider = Provider::start(move |_| reply(200, repositories.clone()));
    let mut config = open_to_loopback();
    config["connections"]["filed"] = provider.as_connector("github-pat");
    config["connections"]["filed"]["repositories"] = json!(["o/open"]);
    let gateway = site.serve(config);
    site.connect("github", &provider);
    let owner = gateway.operator();
    assert_eq!(owner.read("github", "/search/code").status, 200);
    for ids in [json!(["3"]), json!(vec!["1"; 1001]), json!([1])] {
        let selection = json!({ "mode": "selected", "repositoryIds": ids });
        owner
            .connect("PATCH connections/github/repositories", selection)
            .assert_refused(400, "valid GitHub repository selection");
    }
    assert_eq!(site.json("connect repositories github O/Open")["repositoryIds"], json!(["1"]));
    assert_has(site.fails("connect repositories filed --all"), "comes from counterfoil.yaml");

    for key in ["github", "filed"] {
        assert_eq!(column(&owner.read(key, "/orgs/o/repos").json()["data"], "id"), [1]);
        assert_eq!(
            column(&owner.gets(&format!("{key}_list-repositories"), "{}")["data"], "id"),
            [1]
        );
        assert_eq!(
            [owner.read(key, "/user").status, owner.read(key, "/repos/O/%6Fpen/issues").status],
            [200, 200]
        );
        let sent = provider.seen().len();
        owner.read(key, "/repos/o/secret").assert_refused(403, "'o/secret' is not selected");
        owner.read(key, "/repositories/2").assert_refused(403, "endpoint is unavailable");
        let tool = format!("{key}_get-file");
        assert_has(
            owner.complains(&tool, json!({ "owner": "o", "repo": "secret", "path": "a" })),
            "not selected",
        );
        assert_eq!(site.last_receipt()["outcome"], "denied");
        owner.complains(&tool, json!({ "owner": "o", "repo": "open", "path": "../../secret" }));
        assert_eq!(provider.seen().len(), sent);
    }
}

#[test]
fn a_dead_key_invalidates_its_connection_and_an_outage_does_not() {
    let (site, status) = (Site::new(), Arc::new(AtomicU16::new(200)));
    let shared = status.clone();
    let provider = Provider::start(move |seen| match &*seen.target {
        "/app" => reply(401, json!({})),
        "/auth.test" => reply(200, json!({ "ok": false, "error": "token_revoked" })),
        _ => reply(shared.load(Ordering::SeqCst), json!({})),
    });
    let mut config = open_to_loopback();
    config["connections"]["slack"] = provider.as_connector("slack");
    let gateway = site.serve(config);
    site.connect("github", &provider);
    let agent = gateway.agent("agent");
    assert_eq!(agent.read("github", "/app").status, 502);
    status.store(503, Ordering::SeqCst);
    assert_eq!(agent.read("github", "/x").status, 502);
    assert_has(site.ok("connect status").out, "github:default valid");

    status.store(401, Ordering::SeqCst);
    for _ in 0..2 {
        let answer = agent.read("github", "/x");
        answer.assert_refused(409, "Your GitHub connection is no longer valid.");
        assert_eq!(answer.json()["reconnectRequired"], true);
    }
    assert_has(
        agent.complains("slack_read-provider-resource", r#"{"path":"/auth.test"}"#),
        "no longer valid",
    );
    assert!(agent.names().is_empty());
    assert_eq!(site.run("doctor").code, 1);
    status.store(200, Ordering::SeqCst);
    site.connect("github", &provider);
    assert_eq!(agent.read("github", "/x").status, 200);
    assert_eq!(site.ok("connect status").out, "github:default valid\nslack:default invalid\n");
}

#[test]
fn a_connection_made_through_the_api_cannot_reach_this_machine() {
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway = site.serve(open_to_loopback());
    site.connect("notion", &provider);
    let by_name = provider.url.replace("127.0.0.1", "localhost");
    site.feed(&format!("connect sentry --base-url {by_name} --stdin"), KEY);
    assert_eq!(gateway.operator().read("sentry", "/x").status, 200);
    gateway.stop();
    let before = provider.seen().len();

    let gateway = site.serve(json!({}));
    for url in [&provider.url, &by_name] {
        for options in [
            format!("vercel --base-url {url}"),
            format!("mcp --url {url}"),
            format!("openapi --openapi {url}"),
        ] {
            assert_has(site.fails(&format!("connect {options} --no-wait")), "allowed_networks");
        }
    }
    assert_eq!(["notion", "sentry"].map(|key| gateway.operator().read(key, "/x").status), [502; 2]);
    assert_eq!(provider.seen().len(), before);
}

#[test]
fn a_connector_of_ones_own_is_a_file_and_its_link_works_once() {
    let (site, provider) = (Site::new(), Provider::echo());
    let manual = shipped("docs/connections.md");
    let manifest =
        manual.split("```yaml\n# tickets.yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let manifest = manifest.replace("https://api.tickets.example", &provider.url);
    let mut config = open_to_loopback();
    config["connectors"]["tickets"]["file"] = "tickets.yaml".into();
    site.configure(config);
    for (right, wrong, fault) in [
        ("access: read", "access: write", "a GET is a read"),
        ("pathParams: [id]", "pathParams: []", "must list the placeholders"),
        ("additionalProperties: false", "title: x", "additionalProperties"),
        ("http://127.0.0.1", "http://example.com", "begins with https://"),
    ] {
        site.write("tickets.yaml", manifest.replace(right, wrong));
        assert_has(site.fails("check"), fault);
    }
    site.write("tickets.yaml", format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    let gateway = site.start("serve");
    let link = || site.ok("connect tix --no-wait").out.trim().replace(&gateway.url, "");
    let (link, browser) =
        (link(), gateway.operator().with("authorization", "").with("accept", "text/html"));
    assert_has(browser.get(&link).body, "<h1>Connect Tickets</h1>");
    let submit =
        || browser.with("origin", &gateway.url).send("POST", &link, format!("token={KEY}")).status;
    assert_eq!([submit(), submit()], [200, 404]);
    gateway.agent("agent").says("tickets_get-ticket", r#"{"id":"T 1"}"#);
    assert_eq!(provider.last().target, "/v1/tickets/T%201");
    assert_eq!(provider.last().headers["x-api-key"], KEY);
}

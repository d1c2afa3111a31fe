//! The console.

use crate::harness::*;

const MARKUP: &str = r#"<img src=x id="planted">"#;
const PAGES: [&str; 20] = [
    "activity",
    "activity?period=30d",
    "calls",
    "signals",
    "approvals",
    "rules",
    "jobs",
    "tools",
    "tools/up_echo",
    "review",
    "connections",
    "connections/up",
    "catalog",
    "catalog/openapi",
    "apps",
    "members",
    "roles",
    "tokens",
    "workspaces",
    "setup",
];

fn echo() -> Value {
    let mut tool = read_tool("echo");
    tool["description"] = MARKUP.into();
    tool["inputSchema"]["properties"] = json!({
        "text": { "type": "string", "description": MARKUP }, "big": { "type": "integer" },
        "urgent": { "type": "boolean" }, "tags": { "type": "array" },
        "size": { "enum": ["S", MARKUP] },
    });
    tool
}

#[test]
fn an_owner_runs_the_gateway_from_chromium() {
    let (site, api) = (Site::new(), Provider::echo());
    let mut fixture = Fixture::stdio(&site, "up", &[]).with("tools", json!([echo()]));
    let mut config = fixture.alone();
    config["allowed_networks"] = json!(["127.0.0.1"]);
    let gateway = site.serve(config);
    fixture.set("tools", json!([echo(), read_tool("later")]));
    let link = site.ok("people invite owner@example.com --rank owner").out;
    let document = shipped("examples/shop/billing.yaml");
    let tour = PAGES.map(|page| json!(["open", format!("/console/default/{page}")]));
    let steps = json!([
        ["open", link.trim()],
        ["fill", "Password", PASSWORD],
        ["key", "Enter"],
        ["see", "No calls in this period"],
        ["press", "Tools"],
        ["press", "up_echo"],
        ["fill", "text", "a \"b\""],
        ["fill", "big", "9007199254740993"],
        ["choose", "urgent", "true"],
        ["fill", "tags", "[1,"],
        ["press", "Call"],
        ["see", "tags is not JSON"],
        ["fill", "tags", "[1]"],
        ["press", "Call"],
        ["see", "\"big\": 9007199254740993"],
        ["press", "Receipts"],
        ["press", "20"],
        ["see", "to its signed head"],
        ["press", "Review"],
        ["see", "new, withheld"],
        ["press", "Publish"],
        ["see", "Published later"],
        ["press", "Connections"],
        ["press", "Add a connection"],
        ["press", "A REST API"],
        ["fill", "OpenAPI document", document],
        ["fill", "Address", api.url],
        ["press", "Continue"],
        ["fill", "API key", KEY],
        ["press", "Connect"],
        ["press", "go to the console"],
        ["tick", "getInvoice"],
        ["press", "Save the allowlist"],
        ["see", "The allowlist is saved"],
        ["press", "Roles"],
        ["fill", "Name", "biller"],
        ["fill", "One on each line", "mcp/tools/connection/openapi:call"],
        ["press", "Create"],
        ["see", "Saved biller"],
        ["press", "Tokens"],
        ["fill", "Name", "robot"],
        ["tick", "biller"],
        ["press", "Create"],
        ["read", "pre"],
        ["press", "Tools"],
        ["choose", "As seen by", "robot"],
        ["press", "Show"],
        ["see", "The caller lacks mcp/tools/connection/up/echo:call"],
        ["press", "Members"],
        ["fill", "E-mail", "clerk@example.com"],
        ["press", "Invite"],
        ["read", "pre"],
        ["press", "Workspaces"],
        ["fill", "Name", "Side"],
        ["press", "Create"],
        ["press", "Side"],
        ["press", "Connections"],
        ["see", "Nothing is connected yet"],
        ["look", 375, "dark"],
    ]);
    let out =
        [json!(["press", "Sign out"]), json!(["open", "/console"]), json!(["see", "No account?"])];
    let read =
        chromium(steps.as_array().unwrap().iter().chain(&tour).chain(&out).cloned().collect());

    assert_has(
        fixture.calls()[0]["raw"].as_str().unwrap(),
        r#"{"text":"a \"b\"","big":9007199254740993,"urgent":true,"tags":[1]}"#,
    );
    assert_eq!(fixture.calls().len(), 1);
    let robot = Agent::new(&gateway.url, &read[0]);
    assert_eq!(robot.names(), ["openapi_getInvoice"]);
    robot.says("openapi_getInvoice", json!({ "id": "1" }));
    assert_eq!(api.last().headers["x-api-key"], KEY);
    assert_has(robot.get(&read[1]).body, "clerk@example.com");
    assert_eq!(column(&site.json("token list"), "name"), ["operator", "robot"]);
}

#[test]
fn figures_are_exact_and_nobody_s_text_becomes_markup_or_a_formula() {
    on_each_engine(|engine| {
        let site = Site::new();
        let mut fixture =
            Fixture::stdio(&site, "up", &[]).with("tools", json!([echo(), read_tool("reply")]));
        let mut config = fixture.alone();
        config["database"] = json!((engine == Engine::Postgres).then(Database::create));
        let store = config["database"].as_str().map_or(site.store(), Into::into);
        let gateway = site.serve(config);
        fixture.set("tools", json!([echo(), read_tool("reply"), read_tool(MARKUP)]));
        let owner = site.person(&gateway, "owner@example.com --rank owner");
        let agent = gateway.agent("agent").with("user-agent", &format!("={MARKUP}"));
        at_once(30, |index| {
            agent.call("up_echo", json!({ "text": format!("{MARKUP} 100%_{index}") }))
        });
        agent.complains(
            "up_reply",
            json!({ "result": { "isError": true, "content": [{ "text": "no" }] } }),
        );
        at_once(3, |_| (0..40).for_each(|_| drop(agent.try_call("up_nothing", "{}"))));
        site.ok("receipts verify");

        let activity = gateway.operator().get("/api/activity?period=7d").json();
        let total = ["calls", "ok", "failed", "denied", "callers", "tools"]
            .map(|key| &activity["total"][key]);
        assert_eq!(total, [151, 30, 1, 120, 1, 3]);
        let steps = column(&activity["steps"], "calls");
        assert_eq!((steps.len(), steps.iter().flat_map(Value::as_u64).sum()), (28, 151));
        assert_has(owner.page("activity").body, "96.7%");

        let seq = site.json("receipts list --search '100%_29'")[0]["seq"].take();
        let story = format!("calls/{seq}");
        for page in PAGES.into_iter().chain([&*story, "calls?phrase=%22%3E%3Cimg+src"]) {
            let answer = owner.page(page);
            assert_eq!(answer.status, 200, "{page}");
            assert_lacks(&answer.body, "<img");
            assert_has(
                answer.headers["content-security-policy"].to_str().unwrap(),
                "default-src 'none'",
            );
        }
        let rows = |page: &str| owner.page(page).body.matches(r#"href="calls/"#).count();
        assert_eq!(
            ["calls?outcome=ok", "calls?phrase=100%25_2", "calls?phrase=1_0"].map(rows),
            [25, 11, 0]
        );
        let csv = owner.page("calls.csv?tool=up_echo").body;
        assert_eq!((csv.lines().count(), csv.matches(r#","'=<img"#).count()), (31, 30));

        assert_has(owner.page(&story).body, "to its signed head");
        sql(&store, "UPDATE receipts SET lines = REPLACE(lines, 'tool_error', 'rejected')");
        assert_has(owner.page(&story).body, "The chain does not verify");
    });
}

#[test]
fn the_console_allows_what_the_api_does_and_only_from_its_own_forms() {
    let site = Site::new();
    let fixture =
        Fixture::stdio(&site, "up", &[]).with("tools", json!([echo(), write_tool("wipe")]));
    let mut config = fixture.alone();
    config["allowed_networks"] = json!(["127.0.0.1"]);
    let gateway = site.serve(config);
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    let clerk = site.person(&gateway, "clerk@example.com");
    let side = site.json("workspace create Side")["workspace"]["id"].take();
    for page in [
        "activity",
        "calls",
        "calls/1",
        "calls.csv",
        "review",
        "members",
        "tokens",
        "tools?as=operator",
    ] {
        assert_eq!(clerk.page(page).status, 403, "{page}");
    }
    assert_eq!(clerk.agent.get(&format!("/console/{}/tools", side.as_str().unwrap())).status, 404);
    assert_lacks(clerk.page("tools").body, "up_wipe");
    site.feed(&format!("connect linear --url http://127.0.0.1:{} --stdin", free_port()), KEY);
    assert_has(owner.submit("catalog/linear", json!({})).body, "such a connection already");
    assert_has(
        site.fails("connect linear --personal --no-wait"),
        "a shared connection has this name",
    );
    let operator = site.json("token list")[0]["id"].take();
    for (page, form) in [
        ("tools/up_wipe", json!({})),
        ("tokens", json!({ "name": "mine" })),
        ("setup", json!({ "revoke": operator })),
        ("roles", json!({ "name": "mine", "acl": "*:*" })),
        ("members", json!({ "email": "friend@example.com" })),
        ("workspaces", json!({ "name": "Mine" })),
        ("catalog/github", json!({})),
    ] {
        assert!(matches!(clerk.submit(page, form.clone()).status, 403 | 404), "{page}");
        assert_eq!(
            post(&owner.agent, &format!("/console/default/{page}"), form).status,
            403,
            "{page}"
        );
    }
    let foreign = Browser {
        agent: owner.agent.with("origin", "https://other.example"),
        cookie: String::new(),
    };
    assert_eq!(foreign.page("tools").status, 403);
    assert_eq!(owner.agent.get("/api/tokens").status, 401);
    assert!(fixture.calls().is_empty());
    let astray = owner.agent.visit("/auth/sign-in?next=//other.example/");
    assert!(astray.headers["location"].to_str().unwrap().starts_with(&format!("{}/", gateway.url)));

    let terminal = clerk.terminal();
    let changed = clerk.submit("setup", json!({ "old": PASSWORD, "new": "another long phrase" }));
    assert_eq!((changed.status, terminal.get("/api/status").status), (303, 401));
    clerk.page("setup").assert_asks_to_sign_in();
    let renewed = changed.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert_has(Browser::with_cookie(&gateway, renewed).page("setup").body, "<h1>Set-up</h1>");
    let [allowed, late] = [(); 2].map(|()| owner.device(json!({ "action": "start" })).json());
    owner.answer_device(allowed["userCode"].as_str().unwrap(), true);
    site.ok("token revoke owner@example.com");
    owner.agent.get(late["verificationUrl"].as_str().unwrap()).assert_asks_to_sign_in();
    let poll = json!({ "action": "poll", "deviceCode": allowed["deviceCode"] });
    assert_eq!(owner.device(poll).json()["error"], "access_denied");
    owner.page("setup").assert_asks_to_sign_in();
}

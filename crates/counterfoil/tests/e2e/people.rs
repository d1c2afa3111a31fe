//! Accounts, and the OAuth server through which people's MCP clients get in.

use std::process::Command;

use crate::harness::*;
use crate::official_clients::client;

const REDIRECT: &str = "http://127.0.0.1:4567/callback";
/// The example of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

fn serve<'a>(site: &'a Site, mut config: Value) -> (Gateway<'a>, Fixture) {
    let fixture = Fixture::stdio(site, "up", &[])
        .with("tools", json!([read_tool("look"), write_tool("edit")]));
    config["connections"]["up"] = fixture.connection();
    config["roles"]["editor"] = json!(["mcp/tools:call", "mcp/tools:write"]);
    (site.serve(config), fixture)
}

/// One person's browser, and one registered client, without the cost of Chromium.
pub struct Visit {
    pub browser: Agent,
    stranger: Agent,
    client: Value,
}

impl Visit {
    fn of(site: &Site, gateway: &Gateway, invitation: &str) -> Self {
        Self::with_cookie(gateway, &site.person(gateway, invitation).cookie)
    }

    pub fn with_cookie(gateway: &Gateway, cookie: &str) -> Self {
        let stranger = gateway.operator().with("authorization", "");
        let metadata = json!({
            "client_name": "<b>Editor</b>",
            "redirect_uris": ["http://127.0.0.1/callback"],
            "token_endpoint_auth_method": "client_secret_post",
        });
        let client = stranger.send("POST", "/oauth/register", metadata).json();
        Self { browser: stranger.with("cookie", cookie), stranger, client }
    }

    fn authorize_path(&self, changes: Value) -> String {
        let mut query = json!({
            "client_id": self.client["client_id"], "redirect_uri": REDIRECT,
            "response_type": "code",
            "state": "s", "code_challenge": CHALLENGE, "code_challenge_method": "S256",
        });
        query.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap());
        format!("/oauth/authorize?{}", serde_urlencoded::to_string(query).unwrap())
    }

    /// The query with which the person is sent back to the client.
    fn decide(&self, changes: Value, mut choice: Value) -> Value {
        let page = self.browser.get(&self.authorize_path(json!({}))).body;
        assert_lacks(&page, "<b>Editor");
        choice["form_token"] = page.split(r#"form_token" value=""#).nth(1).unwrap()[..43].into();
        let answer = post(&self.browser, &self.authorize_path(changes), choice);
        let (back, query) = answer.headers["location"].to_str().unwrap().split_once('?').unwrap();
        assert_eq!(back, REDIRECT);
        serde_urlencoded::from_str(query).unwrap()
    }

    fn ask(&self, path: &str, mut form: Value) -> Answer {
        for key in
            ["client_id", "client_secret"].into_iter().filter(|key| self.client[key].is_string())
        {
            form.as_object_mut().unwrap().entry(key).or_insert(self.client[key].clone());
        }
        post(&self.stranger, path, form)
    }

    fn redeem(&self, code: &Value, changes: Value) -> Value {
        let mut form = json!({
            "grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER,
            "redirect_uri": REDIRECT,
        });
        form.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap());
        self.ask("/oauth/token", form).json()
    }

    pub fn tokens(&self, workspace: &str) -> Value {
        self.redeem(&self.decide(json!({}), json!({ "workspace": workspace }))["code"], json!({}))
    }

    pub fn refresh(&self, tokens: &Value) -> Value {
        let form =
            json!({ "grant_type": "refresh_token", "refresh_token": tokens["refresh_token"] });
        self.ask("/oauth/token", form).json()
    }

    pub fn agent(&self, tokens: &Value) -> Agent {
        self.stranger
            .with("authorization", &format!("Bearer {}", tokens["access_token"].as_str().unwrap()))
    }

    pub fn works(&self, tokens: &Value) -> bool {
        self.agent(tokens).rpc("ping", "{}").status == 200
    }
}

#[test]
fn each_official_client_gets_in_with_nothing_but_the_url_and_a_person_at_chromium() {
    let site = Site::new();
    let (gateway, _fixture) = serve(&site, json!({}));
    let mut person = json!({ "email": "editor@example.com", "password": PASSWORD });
    let link = site.ok("people invite Editor@Example.com --role editor").out;
    let joined =
        Command::new("node").args([&peer("person.js"), link.trim(), &person.to_string()]).status();
    assert!(joined.unwrap().success());
    for (sdk, may_write) in [("1", false), ("2", true), ("python", false)] {
        person["write"] = may_write.into();
        let target = json!({ "url": format!("{}/mcp", gateway.url), "person": person });
        let got = client(sdk, &target, &json!([["up_look", {}]]));
        assert_eq!(
            column(&got["tools"], "name"),
            ["up_look", "up_edit"][..1 + usize::from(may_write)]
        );
        assert_eq!(site.last_receipt()["principal"], "editor@example.com");
    }
}

#[test]
fn a_code_is_good_once_and_only_for_what_it_was_given_for() {
    let site = Site::new();
    let (gateway, _fixture) = serve(&site, json!({}));
    let visit = Visit::of(&site, &gateway, "owner@example.com --rank owner");
    let home = json!({ "workspace": model::DEFAULT_WORKSPACE });
    for wrong in
        [json!({ "redirect_uri": "http://127.0.0.1:4567/other" }), json!({ "client_id": "x" })]
    {
        let answer = visit.browser.get(&visit.authorize_path(wrong));
        assert_eq!((answer.status, answer.headers.get("location")), (400, None));
    }
    for (changes, choice, error) in [
        (json!({ "code_challenge_method": "plain" }), &home, "invalid_request"),
        (json!({ "resource": "https://other.example/mcp" }), &home, "invalid_target"),
        (json!({}), &json!({}), "access_denied"),
    ] {
        let back = visit.decide(changes, choice.clone());
        assert_eq!([&back["error"], &back["state"], &back["iss"]], [error, "s", &gateway.url]);
    }
    assert_eq!(post(&visit.browser, &visit.authorize_path(json!({})), home.clone()).status, 403);
    let web = json!({ "redirect_uris": ["https://example.com/back"] });
    let web = visit.stranger.send("POST", "/oauth/register", web).json();
    let (id, back) = (&web["client_id"], &web["redirect_uris"][0]);
    let trap = json!({ "client_id": id, "redirect_uri": back, "response_type": "x" });
    assert_eq!(visit.browser.visit(&visit.authorize_path(trap)).status, 400);
    let plain = json!({ "redirect_uris": ["http://example.com/callback"] });
    assert_eq!(
        visit.stranger.send("POST", "/oauth/register", plain).json()["error"],
        "invalid_redirect_uri"
    );

    let code = visit.decide(json!({}), home)["code"].take();
    for (changes, error) in [
        (json!({ "code_verifier": "x" }), "invalid_grant"),
        (json!({ "redirect_uri": "http://127.0.0.1:1/callback" }), "invalid_grant"),
        (json!({ "grant_type": "refresh_token", "refresh_token": code }), "invalid_grant"),
        (json!({ "client_secret": "x" }), "invalid_client"),
        (json!({ "resource": format!("{}/connect/mcp", gateway.url) }), "invalid_target"),
    ] {
        assert_eq!(visit.redeem(&code, changes)["error"], error);
    }
    let tokens = visit.redeem(&code, json!({}));
    let agent = visit.agent(&tokens);
    assert!(agent.names().contains(&json!("up_look")));
    agent.assert_hidden("up_edit");
    for path in ["/api/tokens", "/resources/registry", "/connect/connections"] {
        assert_eq!(agent.get(path).status, 401, "an owner's client reaches {path}");
    }
    assert_eq!(agent.on("/connect/mcp").rpc("ping", "{}").status, 401);
    assert_eq!(visit.redeem(&code, json!({}))["error"], "invalid_grant");
    let refused = agent.rpc("ping", "{}");
    assert_has(refused.headers["www-authenticate"].to_str().unwrap(), r#"error="invalid_token""#);
}

#[test]
fn refresh_tokens_rotate_and_every_way_of_ending_access_holds_at_once() {
    on_each_engine(|engine| {
        let site = Site::new();
        let shared = (engine == Engine::Postgres).then(Database::create);
        let (gateway, _fixture) = serve(&site, json!({ "database": shared }));
        let (visit, home) =
            (Visit::of(&site, &gateway, "clerk@example.com"), model::DEFAULT_WORKSPACE);
        let first = visit.tokens(home);
        let renewed = at_once(4, |_| visit.refresh(&first));
        assert!(renewed.iter().all(|one| *one == renewed[0] && *one != first && visit.works(one)));
        let store = shared.unwrap_or(site.store());
        sql(&store, "UPDATE vouchers SET used_at = used_at - 600000000");
        assert_eq!(visit.refresh(&first)["error"], "invalid_grant");
        assert!(
            !visit.works(&renewed[0]) && visit.refresh(&renewed[0])["error"] == "invalid_grant"
        );

        for kind in ["access_token", "refresh_token"] {
            let tokens = visit.tokens(home);
            assert_eq!(visit.ask("/oauth/revoke", json!({ "token": tokens[kind] })).status, 200);
            assert!(!visit.works(&tokens) && visit.refresh(&tokens)["error"] == "invalid_grant");
        }

        let side = site.json("workspace create Side")["workspace"]["id"].take();
        site.ok("workspace use side");
        site.ok("workspace grant clerk@example.com");
        let earlier = visit.tokens(side.as_str().unwrap());
        site.ok("workspace revoke clerk@example.com");
        site.ok("workspace grant clerk@example.com");
        assert!(!visit.works(&earlier) && visit.refresh(&earlier)["error"] == "invalid_grant");
        let both = [visit.tokens(home), visit.tokens(side.as_str().unwrap())];
        assert_eq!(both.each_ref().map(|tokens| visit.agent(tokens).names().len()), [1, 0]);
        site.ok("people remove clerk@example.com");
        assert_eq!(both.each_ref().map(|tokens| visit.works(tokens)), [false; 2]);
        visit.browser.get("/auth/sign-in").assert_asks_to_sign_in();
    });
}

#[test]
fn what_a_client_has_read_outlasts_a_refresh_and_is_not_another_clients() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &[])
        .with("tools", json!([read_tool("look"), write_tool("edit")]));
    let mut config = up.alone();
    config["connections"]["up"]["untrusted"] = true.into();
    let gateway = site.serve(config);
    let visit = Visit::of(&site, &gateway, "ann@example.com --rank admin");
    let choice = json!({ "workspace": model::DEFAULT_WORKSPACE, "write": true });
    let [first, second] =
        [(); 2].map(|()| visit.redeem(&visit.decide(json!({}), choice.clone())["code"], json!({})));
    visit.agent(&first).says("up_look", "{}");
    crate::flow::held(&visit.agent(&visit.refresh(&first)), "up_edit", "{}");
    visit.agent(&second).says("up_edit", r#"{"n":1}"#);
}

#[test]
fn an_editor_may_use_its_own_scheme_and_name_the_gateway_as_a_whole() {
    let site = Site::new();
    let (gateway, _fixture) = serve(&site, json!({}));
    let mut visit = Visit::of(&site, &gateway, "ann@example.com --rank admin");
    let whole = json!({ "resource": gateway.url });
    let back = visit.decide(whole.clone(), json!({ "workspace": model::DEFAULT_WORKSPACE }));
    assert!(visit.works(&visit.redeem(&back["code"], whole)));

    let register = |uri: &str| {
        visit
            .stranger
            .send(
                "POST",
                "/oauth/register",
                json!({
                    "redirect_uris": [uri],
                }),
            )
            .json()
    };
    for uri in ["javascript:alert(1)", "data:text/html,x", "file:///x", "ftp://example.com/"] {
        assert_eq!(register(uri)["error"], "invalid_redirect_uri");
    }
    let uri = "vscode://some.extension/callback";
    visit.client = register(uri);
    let page = visit.browser.get(&visit.authorize_path(json!({ "redirect_uri": uri }))).body;
    assert_has(page, "<code>some.extension</code> in <code>vscode</code>");
}

#[test]
fn a_client_may_be_known_by_its_document_if_that_is_within_reach() {
    let host = Provider::start(|seen| {
        let id = format!("http://{}/client.json", seen.headers["host"].to_str().unwrap());
        reply(200, json!({ "client_id": id, "client_name": "Known", "redirect_uris": [REDIRECT] }))
    });
    for (config, is_reached) in [(json!({}), false), (open_to_loopback(), true)] {
        let site = Site::new();
        let (gateway, _fixture) = serve(&site, config);
        let mut visit = Visit::of(&site, &gateway, "clerk@example.com");
        let impostor =
            visit.authorize_path(json!({ "client_id": format!("{}/other.json", host.url) }));
        assert_eq!(visit.browser.get(&impostor).status, 400);
        assert_eq!(host.seen().is_empty(), !is_reached);
        visit.client = json!({ "client_id": format!("{}/client.json", host.url) });
        assert!(!is_reached || visit.works(&visit.tokens(model::DEFAULT_WORKSPACE)));
    }
}

#[test]
fn guessing_is_limited_and_only_an_owner_invites_one() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let visit = Visit::of(&site, &gateway, "clerk@example.com");
    let try_as = |email: &str, password: &str| {
        post(&visit.stranger, "/auth/sign-in", json!({ "email": email, "password": password }))
    };
    assert_eq!(try_as(" Clerk@example.com", PASSWORD).status, 303);
    assert_has(try_as("nobody@example.com", PASSWORD).body, "The address or the password is wrong");
    let guesses = at_once(14, |_| try_as("clerk@example.com", "a wrong guess").body);
    assert_eq!(guesses.iter().filter(|page| page.contains("password is wrong")).count(), 10);
    assert_has(try_as("clerk@example.com", PASSWORD).body, "Too many attempts");

    assert_has(site.fails("people invite clerk@example.com"), "already has an account");
    let link = site.ok("people invite late@example.com").out;
    assert_has(
        post(&visit.stranger, link.trim(), json!({ "password": "short" })).body,
        "12 to 1024",
    );
    assert_eq!(site.json("workspace members")["invitations"][0]["email"], "late@example.com");
    site.ok("people remove late@example.com");
    assert_eq!(visit.stranger.get(link.trim()).status, 404);
    let deputy = gateway.agent("deputy --role system:owner");
    let invite = |rank| {
        deputy.send("POST", "/api/people", json!({ "email": "a@example.com", "rank": rank })).status
    };
    assert_eq!(invite("member"), 403);
    site.ok("workspace grant deputy admin");
    assert_eq!([invite("admin"), invite("owner")], [200, 403]);
    assert_has(site.fails("token create clerk@example.com"), "is a person");
    site.ok("people invite boss@example.com --rank owner");
    assert_eq!(deputy.send("DELETE", "/api/people/boss@example.com", "").status, 403);
    let own = json!({ "email": "b@example.com", "rank": "admin" });
    let link = deputy.send("POST", "/api/people", own).json()["link"].take();
    assert_eq!(visit.stranger.get(link.as_str().unwrap()).status, 200);
    site.ok("token revoke deputy");
    assert_eq!(visit.stranger.get(link.as_str().unwrap()).status, 404);
}

#[test]
fn the_link_for_the_first_account_goes_to_a_terminal_only_and_works_once() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    assert_lacks(gateway.log(), "accept-invitation");
    gateway.stop();
    let serve = format!("{} serve", env!("CARGO_BIN_EXE_counterfoil"));
    let mut terminal = Command::new("script");
    terminal.args(["-qfc", &serve, "screen"]).current_dir(site.path(""));
    let mut terminal = terminal
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    eventually("it listens", || {
        site.path("screen").exists() && site.read("screen").contains("listening on")
    });
    let screen = site.read("screen");
    let link = screen.split_whitespace().find(|word| word.contains("accept-invitation")).unwrap();
    let join = |email| {
        post(&Agent::new(link, ""), link, json!({ "email": email, "password": PASSWORD })).status
    };
    let (joins, members) =
        ([join("first@example.com"), join("second@example.com")], site.json("workspace members"));
    site.ok("stop");
    terminal.wait().unwrap();
    assert_eq!(joins, [303, 404]);
    assert_eq!(column(&members["members"], "role"), ["owner", "owner"]);
}

#[test]
fn a_token_that_is_asked_for_at_a_teams_url_works_only_there() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &["a", "b"]);
    let mut config = up.alone();
    config["endpoints"] = json!({ "one": { "tools": ["up_a"] }, "two": { "tools": ["up_*"] } });
    let gateway = site.serve(config);
    let visit = Visit::of(&site, &gateway, "ann@example.com --rank admin");
    let about = visit.stranger.get("/.well-known/oauth-protected-resource/mcp/one").json();
    assert_eq!(about["resource"], format!("{}/mcp/one", gateway.url));
    let asked = json!({ "resource": about["resource"] });
    let back = visit.decide(asked.clone(), json!({ "workspace": model::DEFAULT_WORKSPACE }));
    let first = visit.redeem(&back["code"], asked);
    let agent = visit.agent(&visit.refresh(&first));
    assert_eq!(agent.on("/mcp/one").names(), ["up_a"]);
    for path in ["/mcp", "/mcp/two", "/mcp/search", "/connect/mcp"] {
        assert_eq!(agent.on(path).try_call("up_a", "{}").status, 401, "{path}");
    }
}

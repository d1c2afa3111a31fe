//! Signing in at a real OpenID provider.

use std::collections::BTreeMap;

use crate::harness::*;
use crate::people::Visit;

/// Presses the company's button, and follows the redirects with their cookies.
fn sign_in(gateway: &Gateway, provider: &Agent, person: &str) -> (Answer, String) {
    provider.send("POST", "/state", json!({ "next": person }));
    let mut cookies = BTreeMap::new();
    let mut answer = post(&Agent::new(&gateway.url, ""), "/auth/oidc", json!({}));
    loop {
        let set = answer.headers.get_all("set-cookie").iter();
        let set = set.filter_map(|line| line.to_str().ok()?.split(';').next()?.split_once('='));
        cookies.extend(set.map(|(name, value)| (name.to_owned(), format!("{name}={value}"))));
        let jar = Vec::from_iter(cookies.values().cloned()).join("; ");
        let Some(next) = answer.headers.get("location").map(|url| url.to_str().unwrap()) else {
            return (answer, jar);
        };
        let at = if next.starts_with(&format!("{}/", gateway.url)) {
            &gateway.operator()
        } else {
            provider
        };
        answer = at.with("authorization", "").with("cookie", &jar).visit(next);
    }
}

fn verified(email: &str, mut claims: Value) -> Value {
    (claims["email"], claims["email_verified"]) = (email.into(), true.into());
    claims
}

#[test]
fn everyone_means_everyone_of_a_tenant_or_a_domain_and_an_address_must_be_vouched_for() {
    let process = spawn_server(&[&peer("oidc.js")]);
    let issuer = format!("http://127.0.0.1:{}", process.port);
    let provider = Agent::new(&issuer, "");
    let people = json!({
        "own": verified("own@example.com", json!({ "tid": "ours" })),
        "guest": verified("guest@example.org", json!({ "tid": "ours" })),
        "stranger": verified("stranger@notexample.com", json!({ "tid": "theirs" })),
        "typed": { "email": "ceo@example.com", "upn": "typed@example.com", "tid": "ours" },
    });
    provider.send("POST", "/state", json!({ "people": people }));
    let with = |mut oidc: Value| {
        (oidc["issuer"], oidc["client_id"]) = (issuer.clone().into(), "gateway".into());
        (oidc["client_secret"], oidc["groups"]) =
            ("client-secret-canary".into(), json!({ "*": ["system:user"] }));
        json!({ "sign_in": { "oidc": oidc } })
    };

    let site = Site::on_sqlite();
    site.configure(with(json!({})));
    assert_has(site.fails("check"), "name your `tenant` or your `domains`");
    for (oidc, admitted) in [
        (json!({ "tenant": "ours" }), &["guest@example.org", "own@example.com"][..]),
        (json!({ "domains": ["Example.com"] }), &["own@example.com"]),
        (json!({ "tenant": "ours", "email_claim": "upn" }), &["typed@example.com"]),
        (
            json!({ "anyone": true }),
            &["guest@example.org", "own@example.com", "stranger@notexample.com"],
        ),
    ] {
        let site = Site::new();
        let gateway = site.serve(with(oidc));
        for person in ["guest", "own", "stranger", "typed"] {
            sign_in(&gateway, &provider, person);
        }
        let attributes = column(&site.json("token list"), "attributes");
        let mut emails = Vec::from_iter(attributes.iter().filter_map(|one| one["email"].as_str()));
        emails.sort_unstable();
        assert_eq!(emails, admitted);
    }
}

#[test]
fn groups_give_roles_and_the_provider_stays_the_judge() {
    on_each_engine(|engine| {
        let (site, process) = (Site::new(), spawn_server(&[&peer("oidc.js")]));
        let issuer = format!("http://127.0.0.1:{}", process.port);
        let provider = Agent::new(&issuer, "");
        let teams = ["sales", "support", "finance"];
        let fixture = Fixture::stdio(&site, "up", &teams);
        let (mut config, mut people) = (fixture.alone(), json!({}));
        config["database"] = json!((engine == Engine::Postgres).then(Database::create));
        config["sign_in"] = json!({ "local": false, "oidc": {
            "issuer": issuer, "client_id": "gateway", "client_secret": "client-secret-canary",
            "scopes": ["groups"], "attributes": { "region": "office" },
        } });
        for team in teams {
            config["roles"][team] = json!([format!("mcp/tools/connection/up/{team}:call")]);
            config["sign_in"]["oidc"]["groups"][team] = json!([team]);
            let email = format!("{team}@example.com");
            people[team] = verified(&email, json!({ "groups": [team], "office": "north" }));
        }
        people["guest"] = verified("guest@example.com", json!({ "groups": ["guests"] }));
        people["twin"] = people["sales"].clone();
        people["unsure"] =
            json!({ "email": "a@example.com", "email_verified": false, "groups": teams });
        people["reader"] = verified("reader@example.com", json!({ "groups": ["sales"] }));
        let store = config["database"].as_str().map_or(site.store(), Into::into);
        let tell = |state: Value| provider.send("POST", "/state", state);
        tell(json!({ "people": people }));
        let gateway = site.serve(config);

        let [sales, support, finance] = teams.map(|team| {
            let visit = Visit::with_cookie(&gateway, &sign_in(&gateway, &provider, team).1);
            let tokens = visit.tokens(model::DEFAULT_WORKSPACE);
            assert_eq!(visit.agent(&tokens).names(), [format!("up_{team}")]);
            (visit, tokens)
        });
        assert_eq!(site.json("token list")[1]["attributes"]["region"], "north");
        let reader = Browser::with_cookie(&gateway, &sign_in(&gateway, &provider, "reader").1);
        let terminal = reader.terminal();
        assert_eq!(terminal.names(), ["up_sales"]);
        for (person, why) in
            [("guest", "in no group"), ("twin", "Another account"), ("unsure", "no verified")]
        {
            assert_has(sign_in(&gateway, &provider, person).0.body, why);
        }
        assert_has(site.fails("people invite a@example.com"), "local accounts are turned off");
        assert_eq!(gateway.operator().get("/auth/oidc/callback?state=x&code=y").status, 403);

        for outage in [json!(true), json!("client")] {
            tell(json!({ "down": outage }));
            assert_eq!(sales.0.refresh(&sales.1)["error"], "temporarily_unavailable");
        }
        people["sales"]["groups"] = json!(["finance"]);
        people["support"]["groups"] = json!([]);
        (people["finance"], people["reader"]) = (Value::Null, Value::Null);
        tell(json!({ "down": false, "people": people }));
        for renewed in at_once(3, |_| sales.0.refresh(&sales.1)) {
            assert_eq!(sales.0.agent(&renewed).names(), ["up_finance"]);
        }
        for (visit, tokens) in [support, finance] {
            assert_eq!(visit.refresh(&tokens)["error"], "invalid_grant");
            assert!(!visit.works(&tokens));
            visit.browser.get("/auth/sign-in").assert_asks_to_sign_in();
        }
        sql(&store, "UPDATE accounts SET due_at = due_at - 1800000000");
        eventually("the terminal is shut out", || terminal.rpc("ping", "{}").status == 401);
        reader.page("setup").assert_asks_to_sign_in();
    });
}

#[test]
fn a_provider_is_taken_at_its_openid_description_and_asked_in_its_own_way() {
    let provider = Provider::start(|seen| {
        let origin = format!("http://{}", seen.headers["host"].to_str().unwrap());
        let issuer = format!("{origin}/oauth2/default");
        match &*seen.target {
            "/token" => reply(200, json!({ "access_token": "a" })),
            "/me" => {
                let overage = json!({ "sub": "ann", "_claim_names": { "groups": "src1" } });
                reply(200, verified("ann@example.com", overage))
            }
            place => {
                let has_userinfo = place == "/oauth2/default/.well-known/openid-configuration";
                reply(
                    200,
                    json!({
                        "issuer": issuer,
                        // Only a browser would go there.
                        "authorization_endpoint": "https://accounts.google.com/o/oauth2/v2/auth",
                        "token_endpoint": format!("{origin}/token"),
                        "token_endpoint_auth_methods_supported": ["client_secret_post"],
                        "userinfo_endpoint": has_userinfo.then(|| format!("{origin}/me")),
                    }),
                )
            }
        }
    });
    let site = Site::new();
    let gateway = site.serve(json!({ "sign_in": { "oidc": {
        "issuer": format!("{}/oauth2/default", provider.url),
        "client_id": "gateway", "client_secret": "client-secret-canary", "client_auth": "basic",
        "groups": { "sales": ["system:user"] },
    } } }));
    let browser = Agent::new(&gateway.url, "");
    let sent = post(&browser, "/auth/oidc", json!({}));
    let header = |name| sent.headers[name].to_str().unwrap();
    let asked: Value =
        serde_urlencoded::from_str(header("location").split_once('?').unwrap().1).unwrap();
    assert_eq!([&asked["access_type"], &asked["prompt"]], ["offline", "consent"]);

    let back = format!("/auth/oidc/callback?code=c&state={}", asked["state"].as_str().unwrap());
    let page = browser.with("cookie", header("set-cookie").split(';').next().unwrap()).get(&back);
    assert_has(page.body, "too many groups");
    let redeemed = provider.seen().into_iter().find(|seen| seen.target == "/token").unwrap();
    assert_has(redeemed.headers["authorization"].to_str().unwrap(), "Basic ");
    assert_lacks(redeemed.body, "canary");
}

#[test]
fn an_id_token_that_the_providers_keys_have_not_signed_admits_nobody() {
    let process = spawn_server(&[&peer("oidc.js")]);
    let issuer = format!("http://127.0.0.1:{}", process.port);
    let (provider, people) =
        (Agent::new(&issuer, ""), json!({ "ann": verified("ann@example.com", json!({})) }));
    provider.send("POST", "/state", json!({ "people": people, "forged": true }));
    let oidc = json!({
        "issuer": issuer,
        "client_id": "gateway",
        "client_secret": "client-secret-canary",
        "anyone": true,
        "groups": { "*": ["system:user"] },
    });
    let site = Site::new();
    let gateway = site.serve(json!({ "sign_in": { "oidc": oidc } }));
    assert_has(sign_in(&gateway, &provider, "ann").0.body, "not signed by it");
    assert_eq!(column(&site.json("token list"), "name"), ["operator"]);
}

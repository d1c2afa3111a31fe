//! OAuth against a real server, the vault's key, and credentials for command-line tools.

use crate::harness::*;

struct OAuthServer {
    url: String,
    _process: Server,
}

impl OAuthServer {
    fn start() -> Self {
        let process = spawn_server(&[&peer("oauth.js")]);
        Self { url: format!("http://127.0.0.1:{}", process.port), _process: process }
    }

    fn state(&self, changes: Value) -> Value {
        Agent::new(&self.url, "").send("POST", "/state", changes).json()
    }

    /// The API refuses every access token so far, though none has expired.
    fn spoil_tokens(&self) {
        self.state(json!({ "spoiled": self.state(json!({}))["issued"] }));
    }

    fn grants(&self) -> Value {
        self.state(json!({}))["grants"].take()
    }

    /// Gives the address that the provider sent the person back to.
    fn sign_in(&self, site: &Site, options: &str) -> String {
        let link = site.ok(&format!("connect {options} --no-wait")).out;
        let page = Agent::new(&self.url, "").send("POST", "/person", json!(link.trim())).json();
        assert_has(&page["text"], "<h1>Connected</h1>");
        page["url"].as_str().unwrap().into()
    }

    fn connection(&self) -> Value {
        let client = json!({
            "token_url": format!("{}/token", self.url),
            "client_id": "gateway",
            "client_secret": "client-secret-canary",
            "scopes": ["read"],
        });
        let api = format!("{}/api", self.url);
        json!({ "connector": "notion", "base_url": api, "auth": { "oauth": client } })
    }
}

#[test]
fn a_signed_in_connection_refreshes_once_and_dies_only_with_its_grant() {
    on_each_engine(|engine| {
        let (site, server) = (Site::new(), OAuthServer::start());
        let mut config = json!({ "connections": { "api": server.connection() } });
        config["connections"]["api"]["auth"]["oauth"]["authorization_url"] =
            format!("{}/auth", server.url).into();
        config["connections"]["api"]["export"] = true.into();
        if engine == Engine::Postgres {
            config["database"] = Database::create().into();
        }
        let gateway = site.serve(config);
        let owner = gateway.operator();
        owner.read("api", "/x").assert_refused(409, "counterfoil connect api");
        let callback = server.sign_in(&site, "api");
        assert_eq!(owner.get(&callback).status, 404);
        assert_eq!(owner.read("api", "/x").json()["data"]["echo"], "Bearer [redacted]");

        server.spoil_tokens();
        assert_eq!(at_once(20, |_| owner.read("api", "/x").status), [200; 20]);
        assert_eq!(server.grants(), json!(["authorization_code", "refresh_token"]));
        gateway.stop();
        site.ok("key rotate");
        let gateway = site.start("serve");
        let owner = gateway.operator();
        server.spoil_tokens();
        server.state(json!({ "down": true }));
        owner.read("api", "/x").assert_refused(502, "integration_request_failed");
        server.state(json!({ "down": false }));
        assert_eq!(owner.read("api", "/x").status, 200);
        let exported = owner.connected("POST credential/notion", json!({ "name": "api" }));
        let token = server.state(json!({}))["issued"][2].take();
        assert_eq!(exported["credentials"], json!({ "type": "OAUTH2", "access_token": token }));
        assert_lacks(site.ok("receipts export").out + &gateway.log(), token.as_str().unwrap());

        server.spoil_tokens();
        server.state(json!({ "revoked": true }));
        owner.read("api", "/x").assert_refused(409, "no longer valid");
        assert_eq!(site.ok("connect status").out, "notion:api invalid\n");
        server.state(json!({ "revoked": false }));
        server.sign_in(&site, "api");
        assert_eq!(owner.read("api", "/x").status, 200);
    });
}

#[test]
fn two_nodes_refresh_a_grant_once() {
    let (site, server) = (Site::with_shared_key(), OAuthServer::start());
    let mut api = server.connection();
    api["auth"]["oauth"]["authorization_url"] = format!("{}/auth", server.url).into();
    let config = json!({ "connections": { "api": api }, "database": Database::create() });
    let nodes = [site.serve(config), site.start("serve --data second")];
    server.sign_in(&site, "api");
    let agents = nodes.each_ref().map(|node| Agent::new(&node.url, &nodes[0].operator().token));
    let read = |index: usize| agents[index % 2].read("api", "/x").status;
    assert_eq!(at_once(2, read), [200; 2]);

    server.spoil_tokens();
    server.state(json!({ "delay": 300 }));
    assert_eq!(at_once(20, read), [200; 20]);
    assert_eq!(server.grants(), json!(["authorization_code", "refresh_token"]));
}

#[test]
fn a_refresh_that_outlasts_its_call_is_kept() {
    let (site, server) = (Site::new(), OAuthServer::start());
    let mut api = server.connection();
    api["auth"]["oauth"]["authorization_url"] = format!("{}/auth", server.url).into();
    let gateway = site.serve(json!({ "connections": { "api": api }, "limits": { "call": "3s" } }));
    server.sign_in(&site, "api");
    server.spoil_tokens();
    server.state(json!({ "delay": 4000 }));
    assert_eq!(gateway.operator().read("api", "/x").status, 502);
    eventually("the new token is used", || gateway.operator().read("api", "/x").status == 200);
    assert_eq!(server.grants(), json!(["authorization_code", "refresh_token"]));
}

#[test]
fn client_credentials_need_no_person_and_tokens_stay_with_their_origin() {
    let (site, server, elsewhere) = (Site::new(), OAuthServer::start(), Provider::echo());
    let mut config =
        json!({ "connections": { "machine": server.connection(), "person": server.connection() } });
    config["connections"]["person"]["auth"]["oauth"]["authorization_url"] =
        format!("{}/auth", server.url).into();
    let gateway = site.serve(config.clone());
    let agent = gateway.agent("agent");
    assert_eq!(at_once(10, |_| agent.read("machine", "/x").status), [200; 10]);
    assert_eq!(server.grants(), json!(["client_credentials"]));

    server.sign_in(&site, "person");
    config["connections"]["person"]["base_url"] = elsewhere.url.clone().into();
    site.configure(config);
    eventually("it is signed out", || site.ok("connect status").out.contains("person invalid"));
    assert_eq!(agent.read("person", "/x").status, 409);
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn a_remote_mcp_server_is_signed_in_to_by_discovery_and_registration() {
    let (site, server) = (Site::new(), OAuthServer::start());
    let gateway = site.serve(open_to_loopback());
    server.sign_in(&site, &format!("mcp --name team --url {}/mcp", server.url));
    let agent = gateway.agent("agent");
    assert!(agent.names().is_empty());
    site.ok("tools approve mcp-team --all");
    server.spoil_tokens();
    assert_eq!(agent.says("mcp-team_whoami", "{}"), "person");
    assert_eq!(server.grants(), json!(["authorization_code", "refresh_token"]));
}

#[test]
fn a_rotated_key_seals_everything_anew_and_receipts_still_verify() {
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway = site.serve(open_to_loopback());
    site.connect("notion", &provider);
    gateway.stop();
    assert_lacks(site.stored(), KEY);
    let old = site.read(".counterfoil/key");
    site.ok("key rotate");
    let gateway = site.start("serve");
    assert_eq!(gateway.operator().read("notion", "/x").status, 200);
    site.ok("receipts verify");
    gateway.stop();
    site.write(".counterfoil/key", old);
    assert_has(site.fails("serve"), "which this node was not given");
}

#[test]
fn the_aws_cli_takes_an_imported_credential_and_no_other_kind_gets_out() {
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway =
        site.serve(json!({ "connections": { "github": provider.as_connector("github") } }));
    let bundle = json!({ "Version": 1, "AccessKeyId": "AKIDEXAMPLE", "SecretAccessKey": KEY });
    site.feed("connect import aws --name Prod", &bundle.to_string());
    let program = env!("CARGO_BIN_EXE_counterfoil");
    site.write(
        "aws.ini",
        format!("[default]\ncredential_process = {program} connect credential aws --name prod"),
    );
    let mut aws = std::process::Command::new(peer(".venv/bin/aws"));
    aws.args(["configure", "list"]).current_dir(site.path("")).env_clear();
    let listed = aws
        .envs([("AWS_CONFIG_FILE", "aws.ini"), ("AWS_EC2_METADATA_DISABLED", "true")])
        .output()
        .unwrap();
    assert_has(String::from_utf8(listed.stdout).unwrap(), "*MPLE");
    assert_eq!(site.records().last().unwrap()["action"], "credential.exported");

    let script = gateway.agent("script --scope connect:credential --scope connect:write");
    assert_eq!(script.connect("POST credential/aws", json!({ "name": "prod" })).json(), bundle);
    assert_eq!(
        gateway
            .agent("agent --write")
            .connect("POST credential/aws", json!({ "name": "prod" }))
            .status,
        401
    );
    script
        .connect("POST credential/github", Value::Null)
        .assert_refused(403, "stays in the gateway");
    assert_eq!(
        script.connect("POST credential/github/import", json!({ "token": "t" })).status,
        409
    );
    let imported =
        script.connected("POST credential/github/import", json!({ "token": KEY, "name": "ci" }));
    assert_lacks(imported, KEY);
    assert_eq!(
        script.connected("POST credential/gh", json!({ "name": "ci" }))["credentials"]["apiKey"],
        KEY
    );

    let mut lapsed = bundle;
    lapsed["Expiration"] = "2020-01-01T00:00:00+00:00".into();
    let stored = script.connected("POST credential/aws/import", json!({ "credentials": lapsed }));
    assert_eq!(stored["connection"]["status"], "expired");
    script.connect("POST credential/aws", Value::Null).assert_refused(409, "connect import aws");
    assert_has(site.run("doctor").out, "aws: it has expired");
    assert_has(site.ok("connect credential github-ci").out, KEY);
    let link = site.ok("connect github --no-wait").out.trim().replace(&gateway.url, "");
    script.send("POST", &link, "token=new").assert_refused(409, "change it there");
    assert_lacks(site.ok("receipts export").out, KEY);
}

#[test]
fn every_key_under_oauth_is_obeyed_or_refused() {
    let (site, server) = (Site::new(), OAuthServer::start());
    let mcp = json!({ "url": format!("{}/mcp", server.url) });
    let wish = json!({ "scopes": ["read"], "parameters": { "audience": "books" } });
    let own_urls = json!({
        "client_id": "gateway",
        "authorization_url": format!("{}/auth", server.url),
        "token_url": format!("{}/token", server.url),
    });
    let gateway = site.serve(json!({ "connections": {
        "found": { "mcp": mcp, "auth": { "oauth": wish } },
        "moved": { "connector": "github", "auth": { "oauth": own_urls } },
    } }));
    let asked = |name: &str| -> Value {
        let link = site.ok(&format!("connect {name} --no-wait")).out;
        let sent = post(&Agent::new(&gateway.url, ""), link.trim(), json!({}));
        let query = sent.headers["location"].to_str().unwrap().split_once('?').unwrap().1;
        serde_urlencoded::from_str(query).unwrap()
    };
    let found = asked("found");
    assert_eq!([&found["scope"], &found["audience"]], ["read offline_access", "books"]);
    assert_has(&asked("moved")["scope"], "repo");

    for (oauth, said) in [
        (json!({ "client_secret": "alone" }), "goes with a `client_id`"),
        (json!({ "parameters": { "redirect_uri": "x" } }), "`redirect_uri` is sent already"),
        (json!({ "authorization_url": server.url }), "needs a `token_url`"),
    ] {
        site.configure(
            json!({ "connections": { "a": { "mcp": mcp, "auth": { "oauth": oauth } } } }),
        );
        assert_has(site.fails("check"), said);
    }
}

#[test]
fn one_refused_call_leaves_a_connection_without_a_probe_to_the_others() {
    let site = Site::new();
    let provider = Provider::start(|seen| {
        reply(if seen.target.contains("admin") { 401 } else { 200 }, json!({}))
    });
    let manifest = json!({
        "id": "plain", "label": "Plain", "surface": "compatibility-read", "baseUrl": provider.url,
        "auth": { "mode": "api-key", "header": "x-key" },
    });
    site.write("plain.yaml", manifest.to_string());
    let gateway = site.serve(json!({
        "connectors": { "plain": { "file": "plain.yaml" } },
        "connections": { "plain": provider.as_connector("plain") },
    }));
    assert_ne!(gateway.agent("curious").read("plain", "/admin").status, 200);
    assert_eq!(gateway.agent("other").read("plain", "/own").status, 200);
    assert_eq!(site.signals(), ["CREDENTIAL_REFUSED"]);
}

#[test]
fn a_registration_names_the_scopes_that_will_be_asked_for_if_its_server_may_know_them() {
    for (supported, registered) in [
        (json!([]), json!("read")),
        (json!(["read"]), json!("read")),
        (json!(["openid"]), Value::Null),
    ] {
        let server = Provider::start(move |seen| {
            let origin = format!("http://{}", seen.headers["host"].to_str().unwrap());
            match &*seen.target {
                "/.well-known/oauth-authorization-server" => reply(
                    200,
                    json!({
                        "issuer": origin,
                        "authorization_endpoint": format!("{origin}/authorize"),
                        "token_endpoint": format!("{origin}/token"),
                        "registration_endpoint": format!("{origin}/register"),
                        "code_challenge_methods_supported": ["S256"],
                        "scopes_supported": supported,
                    }),
                ),
                "/register" => reply(201, json!({ "client_id": "new" })),
                _ => reply(401, json!({})),
            }
        });
        let site = Site::new();
        let up = json!({
            "mcp": { "url": server.url },
            "auth": { "oauth": { "scopes": ["read"] } },
        });
        let gateway = site.serve(json!({ "connections": { "up": up } }));
        let link = site.ok("connect up --no-wait").out;
        let link = link.trim().strip_prefix(&gateway.url).unwrap();
        assert_eq!(post(&Agent::new(&gateway.url, ""), link, json!({})).status, 303);
        let sent = server.seen().into_iter().find(|seen| seen.target == "/register").unwrap();
        assert_eq!(serde_json::from_str::<Value>(&sent.body).unwrap()["scope"], registered);
    }
}

#[test]
fn a_key_is_sent_the_same_way_after_it_is_connected_again() {
    let in_header = json!({ "type": "apiKey", "in": "header", "name": "Authorization" });
    let bearer = json!({ "type": "http", "scheme": "bearer" });
    for (scheme, pasted, header, sent) in [
        (in_header.clone(), "Bearer key", "authorization", "Bearer key"),
        (in_header, "key", "authorization", "key"),
        (bearer.clone(), "key", "authorization", "Bearer key"),
        (bearer, "bearer key", "authorization", "Bearer key"),
        (json!({ "type": "apiKey", "in": "cookie", "name": "sid" }), "key", "cookie", "sid=key"),
    ] {
        let provider = Provider::start(move |_| {
            reply(
                200,
                json!({
                    "openapi": "3.0.3",
                    "paths": { "/a": { "get": { "operationId": "a" } } },
                    "security": [{ "s": [] }],
                    "components": { "securitySchemes": { "s": scheme } },
                }),
            )
        });
        let site = Site::new();
        let gateway = site.serve(open_to_loopback());
        let first = format!(
            "connect openapi --name shop --openapi {0}/api.json --base-url {0} --stdin",
            provider.url
        );
        for (round, line) in [&*first, "connect openapi-shop --stdin"].into_iter().enumerate() {
            site.feed(line, &format!("{pasted}-canary-{round}"));
            site.ok("connect allow openapi-shop a");
            gateway.operator().gets("openapi-shop_a", "{}");
            assert_eq!(provider.last().headers[header], format!("{sent}-canary-{round}"));
        }
    }
}

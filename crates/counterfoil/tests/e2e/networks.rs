//! What stands between the gateway and a server in a company: proxies, authorities and balancers.

use std::process::Command;

use axum::response::IntoResponse as _;

use crate::harness::*;
use crate::official_clients::published;
use crate::older_peers::{answer_to, at};
use crate::openapi::document;

const HOST: &str = "api.company.test";

/// Makes `NAME.key` and `NAME.pem`, good for 30 days.
fn certify(site: &Site, name: &str, options: &str) {
    let line = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key \
        -out {name}.pem {options}"
    );
    let made = Command::new("openssl").args(line.split(' ')).current_dir(site.path("")).output();
    assert!(made.unwrap().status.success(), "{line}");
}

/// The result of a call to `base_url` through a proxy, behind which a server shows `server.pem`.
fn call_through_proxy(site: Site, base_url: &str, trusted: &str, password: &str) -> Value {
    let [key, certificate, trusted] =
        ["server.key", "server.pem", trusted].map(|name| site.path(name).display().to_string());
    let proxy = spawn_server(&[&peer("proxy.js"), &key, &certificate]);
    let address = format!("http://ann:{password}@127.0.0.1:{}", proxy.port);
    let site = site.with_env("HTTPS_PROXY", &address).with_env("HTTP_PROXY", &address);
    let site = site.with_env("NO_PROXY", "").with_env("SSL_CERT_FILE", &trusted);
    let paths = json!({ "/a": { "get": { "operationId": "a" } } });
    site.write("api.json", document(paths).to_string());
    let api = json!({ "openapi": "api.json", "base_url": base_url, "allow": "all" });
    let gateway = site.serve(json!({ "connections": { "api": api } }));
    let result = gateway.agent("agent").call("api_a", "{}");
    assert_lacks(format!("{result} {}", gateway.log()), password);
    result
}

fn self_signed(options: &str) -> Site {
    let site = Site::on_sqlite();
    certify(&site, "server", options);
    site
}

#[test]
fn a_proxy_is_shown_its_password_and_the_origin_is_not() {
    let site = || self_signed(&format!("-subj /CN={HOST}"));
    let call = |scheme, password| {
        call_through_proxy(site(), &format!("{scheme}://{HOST}"), "server.pem", password)
    };
    let seen = |scheme| call(scheme, "p%40ss")["structuredContent"]["data"].take();
    assert_eq!(seen("https"), json!({ "url": "/a", "host": HOST, "pass": false }));
    assert_eq!(
        seen("http"),
        json!({ "url": format!("http://{HOST}/a"), "host": HOST, "pass": true })
    );
    let refused = call("https", "wrong-canary");
    assert_has(&refused, "through the proxy");
    assert_has(&refused, "check its password");
}

#[test]
fn a_certificate_is_believed_if_it_or_its_authority_is_trusted_and_it_fits() {
    let named = format!("-subj /CN=any -addext subjectAltName=DNS:{HOST}");
    let beside_an_authority = |options: &str| {
        let site = Site::on_sqlite();
        certify(&site, "ca", "-subj /CN=Company");
        certify(&site, "server", options);
        site
    };
    let issued = format!("{named} -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE");
    let for_another = format!("-subj /CN={HOST} -addext subjectAltName=DNS:other.test");
    for (case, site, trusted, is_believed) in [
        ("issued", beside_an_authority(&issued), "ca.pem", true),
        ("trusted itself", self_signed(&named), "server.pem", true),
        ("not trusted", beside_an_authority(&named), "ca.pem", false),
        ("another common name", self_signed("-subj /CN=other.test"), "server.pem", false),
        ("another name", self_signed(&for_another), "server.pem", false),
        ("expired", self_signed(&named).with_clock("+40d"), "server.pem", false),
    ] {
        let said = call_through_proxy(site, &format!("https://{HOST}"), trusted, "p%40ss");
        assert_eq!(said["structuredContent"]["status"] == 200, is_believed, "{case}: {said}");
        assert_eq!(
            text(&said).contains("invalid peer certificate"),
            !is_believed,
            "{case}: {said}"
        );
        assert_eq!(text(&said).contains("No trusted authority"), case == "not trusted", "{said}");
    }
}

#[test]
fn a_session_keeps_the_cookie_of_its_balancer_and_no_other_sessions() {
    let sessions = std::sync::atomic::AtomicU32::new(0);
    let server = Provider::start(move |seen| {
        let answer = axum::Json(answer_to(&seen.body));
        if !seen.body.contains(r#""initialize""#) {
            return answer.into_response();
        }
        let id = sessions.fetch_add(1, std::sync::atomic::Ordering::Relaxed).to_string();
        ([("set-cookie", format!("node={id}; Path=/; HttpOnly")), ("mcp-session-id", id)], answer)
            .into_response()
    });
    let mut config = at(&server.url);
    config["connections"]["up"]["mcp"]["headers"] = json!({ "Cookie": "team=shop" });
    let site = Site::new();
    let gateway = site.serve(config);
    let [first, second] = ["ann", "bob"].map(|name| {
        gateway.agent(name).says("up_echo", "{}");
        let call =
            server.seen().into_iter().rfind(|seen| seen.body.contains("tools/call")).unwrap();
        let id = call.headers["mcp-session-id"].to_str().unwrap();
        assert_eq!(call.headers["cookie"], format!("team=shop; node={id}"));
        id.to_owned()
    });
    assert_ne!(first, second);
}

#[test]
fn a_command_that_may_go_anywhere_learns_of_the_proxy_but_not_its_password() {
    let site = Site::on_sqlite().with_env("http_proxy", "http://ann:canary@127.0.0.1:1");
    let gateway = site.serve(json!({ "connections": {
        "all": python_connection(&site, &[], json!({})),
        "none": python_connection(&site, &[], json!({ "sandbox": { "network": "none" } })),
    } }));
    let told = |key| Python(gateway.operator(), key).run("import os; os.getenv('http_proxy')");
    assert_eq!([told("all"), told("none")], [json!("http://127.0.0.1:1"), Value::Null]);
}

/// A server of HTTP/2 whose certificate is for `name`, and a configuration that reaches it.
fn secure_api(site: &Site, name: &str, tls: Value) -> (Server, Value) {
    let issued = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
    certify(site, "ca", "-subj /CN=Company");
    certify(site, "server", &format!("-subj /CN=api -addext subjectAltName={name} {issued}"));
    certify(site, "me", &format!("-subj /CN=first {issued}"));
    certify(site, "next", &format!("-subj /CN=second {issued}"));
    let [key, certificate, ca] =
        ["server.key", "server.pem", "ca.pem"].map(|name| site.path(name).display().to_string());
    let server = spawn_server(&[&peer("secure.js"), &key, &certificate, &ca]);
    let count = json!([{ "name": "n", "in": "query" }]);
    let paths = json!({
        "/gather": { "get": { "operationId": "gather", "parameters": count } },
        "/busy": { "post": { "operationId": "busy" } },
    });
    site.write("api.json", document(paths).to_string());
    let url = format!("https://127.0.0.1:{}", server.port);
    let api = json!({ "openapi": "api.json", "base_url": url, "allow": "all", "tls": tls });
    (server, json!({ "connections": { "api": api } }))
}

#[test]
fn http2_is_spoken_with_a_client_certificate_that_can_be_renewed_meanwhile() {
    let site = Site::on_sqlite();
    let tls = json!({ "ca": "ca.pem", "certificate": "me.pem", "key": "me.key" });
    let (_server, config) = secure_api(&site, "IP:127.0.0.1", tls);
    let gateway = site.serve(config);
    let agent = gateway.agent("agent --write");
    let client = || agent.gets("api_gather", "{}")["data"]["client"].take();
    assert_eq!(client(), "first");
    assert_eq!(agent.gets("api_busy", "{}")["data"]["turnedBack"], 3);
    // More than the server takes on one connection.
    at_once(130, |_| agent.says("api_gather", r#"{"n":130}"#));

    assert_lacks(site.stored(), site.read("me.key").lines().nth(1).unwrap());
    ["pem", "key"]
        .iter()
        .for_each(|end| site.write(&format!("me.{end}"), site.read(&format!("next.{end}"))));
    eventually("the new one is shown", || client() == "second");
}

#[test]
fn a_pinned_certificate_is_the_only_one_believed_whatever_it_says() {
    for (trust, said) in [
        (json!({ "pin": "server.pem" }), "first"),
        (json!({ "ca": "ca.pem" }), "not valid for name"),
        (json!({ "pin": "ca.pem", "ca": "ca.pem" }), "not the pinned one"),
    ] {
        let (site, mut tls) = (Site::new(), trust);
        (tls["certificate"], tls["key"]) = ("me.pem".into(), "me.key".into());
        let (_server, config) = secure_api(&site, "DNS:appliance.test", tls);
        assert_has(site.serve(config).agent("agent").call("api_gather", "{}"), said);
    }
}

#[test]
fn a_mistake_under_tls_is_named() {
    let site = Site::on_sqlite();
    let (_server, mut config) = secure_api(&site, "DNS:api.test", json!({}));
    for (tls, said) in [
        (json!({ "ca": "me.key" }), "no certificate in PEM"),
        (json!({ "certificate": "me.pem" }), "no key in PEM"),
        (json!({ "key": "me.key" }), "goes with a `certificate`"),
        (json!({ "certificate": "me.pem", "key": "next.key" }), "does not go with"),
    ] {
        config["connections"]["api"]["tls"] = tls;
        site.configure(config.clone());
        assert_has(site.fails("check"), said);
    }
}

/// A PostgreSQL server whose certificate, for 127.0.0.1, is signed by `ca.pem`.
fn postgres_over_tls(site: &Site) -> Database {
    let issued = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
    certify(site, "ca", "-subj /CN=Company");
    certify(site, "server", &format!("-subj /CN=db -addext subjectAltName=IP:127.0.0.1 {issued}"));
    let mut server = Database::start();
    // It takes a key only from a file of its own.
    for (ours, its) in [("server.pem", "server.crt"), ("server.key", "server.key")] {
        let lines = format!("SELECT string_to_table('{}', E'\\n')", site.read(ours));
        sql(&server.url(), &format!("COPY ({lines}) TO PROGRAM 'cat >{its}'"));
    }
    sql(&server.url(), "ALTER SYSTEM SET ssl = on");
    server.obey("restart");
    server
}

#[test]
fn postgresql_is_believed_only_if_the_authority_that_its_url_names_has_signed() {
    let site = Site::with_shared_key();
    let server = postgres_over_tls(&site);
    certify(&site, "other", "-subj /CN=Other");
    // Away from where the command runs, as paths are read from the file's folder.
    site.write("etc/mine.pem", site.read("ca.pem"));
    site.write("etc/other.pem", site.read("other.pem"));
    let serve = |host: &str, query: &str| {
        let url = format!("{}?{query}", server.url().replace("127.0.0.1", host));
        let config = json!({ "listen": "127.0.0.1:0", "database": url });
        let name = rand::random::<u32>();
        site.write(&format!("etc/{name}.yaml"), config.to_string());
        format!("serve --config etc/{name}.yaml --data {name}")
    };
    let refused = [
        ("127.0.0.1", "sslrootcert=other.pem", "no trusted authority"),
        ("127.0.0.1", "sslmode=require&sslrootcert=other.pem", "no trusted authority"),
        ("127.0.0.1", "sslrootcert=ca.pem", "etc/ca.pem, is not there"),
        ("localhost", "sslrootcert=mine.pem", "not valid for name"),
    ];
    at_once(refused.len(), |n| {
        let (host, query, fault) = refused[n];
        assert_has(site.fails(&serve(host, query)), fault);
    });
    for (host, query) in [
        ("127.0.0.1", "sslrootcert=mine.pem"),
        ("localhost", "sslmode=require&sslrootcert=mine.pem"),
    ] {
        let gateway = site.start(&serve(host, query));
        let query = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
            WHERE application_name = 'counterfoil'";
        assert_eq!(fetch(&server.url(), query), json!([[true]]));
        gateway.stop();
    }
}

/// PgBouncer at its defaults but for the mode. It has two servers, and takes them by turns.
fn behind_pgbouncer(site: &Site, url: &str) -> (Server, String) {
    let (mut url, port) = (url::Url::parse(url).unwrap(), free_port());
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={} user=postgres\n[pgbouncer]\n\
         listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n\
         pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n",
        url.port().unwrap()
    );
    site.write("pgbouncer.ini", settings);
    let mut command = Command::new(peer(".tools/usr/sbin/pgbouncer"));
    command.args(["-q", "pgbouncer.ini"]).current_dir(site.path(""));
    if rustix::process::getuid().is_root() {
        command.args(["-u", "nobody"]);
    }
    let pooler = Server::of(&mut command, port);
    eventually("it listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    url.set_port(Some(port)).unwrap();
    (pooler, url.into())
}

#[test]
fn behind_a_pooler_the_graph_is_read_and_each_commit_is_synced_all_the_same() {
    let (site, store) = (Site::with_shared_key(), Database::create());
    let name = store.rsplit('/').next().unwrap();
    sql(&store, &format!("ALTER DATABASE {name} SET synchronous_commit = off"));
    sql(&store, &format!("ALTER DATABASE {name} SET default_transaction_isolation = serializable"));
    let mut config = site.shop(Engine::Postgres);
    let (_first, graph) = behind_pgbouncer(&site, config["graph"]["database"].as_str().unwrap());
    let (_second, pooled) = behind_pgbouncer(&site, &store);
    (config["graph"]["database"], config["database"]) = (graph.into(), pooled.into());

    site.configure(config);
    let nodes = at_once(2, |node| site.start(["serve", "serve --data second"][node]));

    sql(
        &store,
        "CREATE FUNCTION insist() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            ASSERT current_setting('synchronous_commit') = 'on';
            RETURN NEW;
         END $$;
         CREATE TRIGGER synced BEFORE INSERT ON receipts FOR EACH ROW EXECUTE FUNCTION insist()",
    );
    let token = nodes[0].agent("agent --allow '*:*'").token;
    let query = json!({ "queries": [{ "edge": "orders", "node": { "fields": ["reference"] } }] });
    let agents = [0, 1].map(|node| Agent::new(&nodes[node].url, &token));
    at_once(40, |n| assert_has(agents[n % 2].says("system_graph_query", &query), "A-1"));
    assert_eq!(site.json("receipts verify")["calls"], 40);
    site.ok("backup all.backup");
}

#[test]
fn a_variable_for_all_commands_yields_to_a_commands_own() {
    let site = Site::new();
    let server = |env: Value| {
        let command = json!(["node", published("server-everything")]);
        json!({ "mcp": { "command": command, "env": env }, "allow": ["get-env"] })
    };
    let connections = json!({ "a": server(json!({})), "b": server(json!({ "REGION": "own" })) });
    let gateway = site.serve(json!({ "env": { "REGION": "common" }, "connections": connections }));
    let agent = gateway.agent("agent --write");
    let regions = ["a_get-env", "b_get-env"].map(|tool| agent.gets(tool, "{}")["REGION"].take());
    assert_eq!(regions, ["common", "own"]);
}

//! What stands between the gateway and a server in a company: proxies, authorities and balancers.

use std::process::Command;

use axum::response::IntoResponse as _;

use crate::harness::*;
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
    assert_has(call("https", "wrong-canary"), "through the proxy");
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

//! Nango as the back end. It cannot run here, so a double follows its published wire contract.

use std::sync::{Arc, Mutex};

use hmac::{Hmac, KeyInit as _, Mac as _};

use crate::harness::*;

/// `held` is its one connection, or the error that asking for it gives.
fn nango(held: Arc<Mutex<Value>>) -> Provider {
    Provider::start(move |seen| {
        let mut held = held.lock().unwrap();
        let path = seen.target.split('?').next().unwrap();
        match (&*seen.method, path, held["status"].as_u64()) {
            _ if seen.headers["authorization"] != "Bearer nango-secret-key" => {
                reply(401, json!({}))
            }
            (_, "/integrations", _) => {
                let integrations = ["acme", "datadog"].map(|key| json!({ "unique_key": key }));
                reply(200, json!({ "data": integrations }))
            }
            (_, "/providers/datadog", _) => {
                let proxy =
                    json!({ "base_url": "https://api.${connectionConfig.siteParameter}/api" });
                reply(200, json!({ "data": { "proxy": proxy } }))
            }
            (_, "/connect/sessions" | "/connect/sessions/reconnect", _) => reply(
                201,
                json!({ "data": { "connect_link": "http://127.0.0.1/?session_token=s" } }),
            ),
            (_, _, Some(status)) => reply(status as u16, held.clone()),
            (_, "/connections", _) => reply(200, json!({ "connections": [*held] })),
            ("GET", "/connections/c1", _) => reply(200, held.clone()),
            ("DELETE", "/connections/c1", _) => {
                *held = json!({ "status": 404, "error": { "code": "not_found" } });
                reply(200, json!({ "success": true }))
            }
            // As Nango does, it fills templates in the URL from the credentials.
            _ => reply(200, json!({ "url": seen.target.replace("${access_token}", "leaked") })),
        }
    })
}

fn settings(nango: &Provider) -> Value {
    json!({ "url": nango.url, "secret_key": "nango-secret-key", "webhook_key": "test-key" })
}

#[test]
fn nango_holds_a_connection_from_its_session_to_its_deletion() {
    let (site, held) = (Site::new(), Arc::<Mutex<Value>>::default());
    let (nango, hold) =
        (nango(held.clone()), |value: &Value| *held.lock().unwrap() = value.clone());

    let gateway = site.serve(json!({ "nango": settings(&nango) }));
    let owner = gateway.operator();
    let hook = |operation: &str, success: bool, key: &str| {
        let body = json!({
            "type": "auth", "operation": operation, "success": success,
            "connectionId": "c1", "providerConfigKey": "acme",
        });
        let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap();
        let signature = hex::encode(mac.chain_update(body.to_string()).finalize().into_bytes());
        owner.with("x-nango-hmac-sha256", &signature).connect("POST nango/webhook", body)
    };
    let usable =
        || column(&owner.connected("GET agent/connections", Value::Null)["connections"], "name");
    let begin =
        || owner.connected("POST nango/sessions", json!({ "provider": "acme", "name": "Work" }));
    assert_eq!(
        owner.connected("GET nango/health", Value::Null),
        json!({ "ok": true, "backend": "nango", "reachable": true })
    );
    assert_has(site.ok("connect catalog").out, "acme");
    assert_has(&begin()["connectLink"], "session_token=s&apiURL=");

    let asked: Value = serde_json::from_str(&nango.last().body).unwrap();
    let mut connection =
        json!({ "connection_id": "c1", "provider_config_key": "acme", "tags": asked["tags"] });
    connection["tags"]["organization_id"] = asked["organization"]["id"].clone();
    connection["tags"]["end_user_id"] = "svc_gone".into();
    hold(&connection);
    assert_eq!(hook("creation", true, "test-key").json()["reason"], "workspace_membership_revoked");
    assert_eq!(nango.last().method, "DELETE");
    connection["tags"]["end_user_id"] = asked["end_user"]["id"].clone();
    hold(&connection);
    hook("creation", true, "other-key").assert_refused(401, "invalid Nango webhook signature");
    assert!(usable().is_empty());
    assert_eq!(
        site.ok("connect status").out,
        "acme:work valid\n",
        "a listing repairs a missed hook"
    );
    assert_eq!(begin()["reconnect"], true);

    let read = json!({ "path": "/a|b", "query": { "q": "${access_token}" } });
    let answer = owner.direct("acme:work", "read-provider-resource", read).json();
    assert_eq!(answer["result"]["data"]["url"], "/proxy/a%7Cb?q=%24%7Baccess_token%7D");
    assert_eq!(nango.last().headers["connection-id"], "c1");
    assert_eq!(nango.last().headers["forward-headers-on-redirect"], "false");
    assert_eq!(owner.read("acme:work", "/${access_token}").status, 400);
    assert_eq!(hook("refresh", false, "test-key").json()["reason"], "not_confirmed");
    let backing_off = json!({ "code": "invalid_credentials", "message": "backing off" });
    hold(&json!({ "status": 424, "error": backing_off }));
    assert_eq!(owner.read("acme:work", "/x").status, 502);
    owner
        .connect("DELETE connections/acme:work", Value::Null)
        .assert_refused(502, "integration_connection_delete_failed");
    assert_eq!(site.ok("connect status").out, "acme:work valid\n");

    hold(&json!({ "status": 400, "error": { "code": "invalid_credentials" } }));
    assert_eq!(owner.read("acme:work", "/x").status, 409);
    hold(&connection);
    hook("override", true, "test-key");
    assert_eq!(usable(), ["work"]);
    connection["errors"] = json!([{ "type": "auth" }]);
    hold(&connection);
    hook("refresh", false, "test-key");
    assert!(usable().is_empty());
    site.ok("connect disconnect --provider acme --name work");
    hook("creation", true, "test-key");
    assert_eq!(site.ok("connect status").out, "");
}

#[test]
fn nango_chooses_the_host_that_a_credential_belongs_to() {
    let (site, held) = (Site::new(), Arc::<Mutex<Value>>::default());
    let nango = nango(held.clone());
    let gateway = site.serve(json!({ "nango": settings(&nango) }));
    let owner = gateway.operator();
    owner.connected("POST nango/sessions", json!({ "provider": "datadog" }));
    let asked: Value = serde_json::from_str(&nango.last().body).unwrap();
    let mut tags = asked["tags"].clone();
    tags["organization_id"] = asked["organization"]["id"].clone();
    tags["end_user_id"] = asked["end_user"]["id"].clone();
    *held.lock().unwrap() =
        json!({ "connection_id": "c1", "provider_config_key": "datadog", "tags": tags });
    site.ok("connect status");

    assert_eq!(owner.read("datadog", "/api/v2/current_user").status, 200);
    let sent = nango.last();
    assert_eq!(
        (&*sent.target, sent.headers.get("base-url-override")),
        ("/proxy/v2/current_user", None)
    );
}

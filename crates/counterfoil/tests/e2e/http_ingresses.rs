//! Components as HTTP endpoints.

use crate::harness::*;

fn endpoint(properties: Value) -> Value {
    json!({ "type": "http", "properties": properties })
}

#[test]
fn arguments_come_from_the_route_headers_query_and_body_and_the_later_wins() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let code = "param id: number\nparam tag = ''\nparam flag = false\nfrom [id, tag, flag]";
    let sources = json!({
        "route": "/orders/{id}",
        "headers": { "tag": "X-Tag" },
        "queryParams": { "tag": "t", "flag": "f" },
    });
    gateway.operator().publish("shop/order", code, endpoint(sources));
    let agent = gateway.agent("agent --allow ingresses/shop/order:http").with("x-tag", "header");
    let form = agent.with("content-type", "application/x-www-form-urlencoded");
    for (answer, expected) in [
        (agent.send("POST", "/ingress/orders/7", ""), json!([7, "header", false])),
        (agent.send("POST", "/ingress/orders/7?t=a%20b&t=c&f=true", ""), json!([7, "a b;c", true])),
        (
            agent.send("POST", "/ingress/orders/7?t=a", r#"{"tag":"body","id":8,"other":1}"#),
            json!([8, "body", false]),
        ),
        (form.send("POST", "/ingress/orders/7", "tag=1&id=9&other=1"), json!([9, "1", false])),
    ] {
        assert_eq!((answer.status, answer.json()), (200, expected));
    }
    assert_eq!(site.records().last().unwrap()["via"], "/ingress");

    for (answer, status) in [
        (agent.send("POST", "/ingress/orders/seven", ""), 400),
        (agent.send("POST", "/ingress/orders/7", "[]"), 400),
        (agent.with("authorization", "").send("POST", "/ingress/orders/7", ""), 401),
        (gateway.agent("other").send("POST", "/ingress/orders/7", ""), 403),
        (agent.send("POST", "/ingress/orders", ""), 404),
        (agent.get("/ingress/orders/7"), 405),
        (agent.send("POST", "/ingress/orders/7", " ".repeat((1 << 20) + 1)), 413),
        (agent.with("content-type", "text/xml").send("POST", "/ingress/orders/7", "<a/>"), 415),
    ] {
        assert_eq!(answer.status, status, "{}", answer.body);
    }
    assert_eq!(
        column(&site.json("receipts list --outcome denied"), "reason"),
        ["invalid_arguments", "invalid_arguments", "not_permitted", "invalid_arguments"]
    );
}

#[test]
fn the_result_decides_the_response() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let owner = gateway.operator();
    let answer = |code: &str| {
        owner.publish("i", code, endpoint(json!({ "route": "r", "httpMethod": "GET" })));
        owner.get("/ingress/r")
    };
    for (code, status, body) in [
        ("from 1\nfrom 'a'", 200, r#"[1,"a"]"#),
        ("from nothing", 204, ""),
        ("from { error = { code = 'NOT_FOUND' } }", 404, r#"{"error":{"code":"NOT_FOUND"}}"#),
        ("from { error = { code = 'ODD' } }", 400, r#"{"error":{"code":"ODD"}}"#),
        ("from { statusCode = 201, content = { a = 1 } }", 201, r#"{"a":1}"#),
        ("from { statusCode = 202, content = 'plain' }", 202, "plain"),
    ] {
        let answer = answer(code);
        assert_eq!((answer.status, &*answer.body), (status, body));
    }
    let page = answer(
        "from { statusCode = 200, content = '<p>', headers = { 'Content-Type' -> 'text/html', \
         'X-A' -> ['1', '2'] } }",
    );
    assert_eq!(
        [&page.headers["content-type"], &page.headers["content-security-policy"]],
        ["text/html", "sandbox"]
    );
    assert_eq!(page.headers.get_all("x-a").iter().count(), 2);
    for broken in [
        "from 1 / 0",
        "from { statusCode = 99 }",
        "from { statusCode = 200, headers = { 'X' -> 'a\nb' } }",
    ] {
        let answer = answer(broken);
        assert_eq!(
            (answer.status, &answer.json()["error"]["message"]),
            (500, &json!("the ingress failed"))
        );
    }
}

#[test]
fn a_public_webhook_checks_a_signature_over_the_exact_bytes() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let owner = gateway.operator();
    let code = "import 'text'\nimport 'crypt'\nparam body: [byte]\nparam signature: text
from (body, signature decode hex, 'key' decode text) isValidHmacSha256";
    let properties = json!({
        "route": "hook",
        "isPublic": true,
        "body": { "mode": "raw" },
        "headers": { "signature": "Authorization" },
    });
    owner.publish("hook", code, endpoint(properties.clone()));
    let sender = owner
        .with("authorization", "f7bc83f430538424b13298e6aa6fb143ef4d59a14946175997479dbc2d1a3cd8");
    let signed = "The quick brown fox jumps over the lazy dog";
    assert_eq!(
        [signed, "another"].map(|body| sender.send("POST", "/ingress/hook", body).body),
        ["true", "false"]
    );
    assert_eq!(site.last_receipt()["principal"], "system:anonymous");

    let mut ingress =
        json!({ "type": "http", "componentId": "hook.hrc", "properties": properties });
    ingress["execution"] = json!({ "authority": "caller" });
    assert_has(owner.try_put("ingresses/hook", ingress.clone()).body, "must be `acl`");
    ingress["properties"]["isPublic"] = false.into();
    assert_has(owner.try_put("ingresses/hook", ingress).body, "the caller's credentials");
}

#[test]
fn a_literal_beats_a_parameter_and_two_of_one_shape_are_both_off() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let owner = gateway.operator();
    let add = |id: &str, route: &str| {
        owner.publish(id, &format!("from '{id}'"), endpoint(json!({ "route": route })))
    };
    add("any", "orders/{id}");
    add("latest", "orders/latest");
    let answers =
        || ["7", "latest"].map(|end| owner.send("POST", &format!("/ingress/orders/{end}"), ""));
    assert_eq!(answers().map(|answer| answer.json()), ["any", "latest"]);
    add("rival", "orders/{number}");
    assert_eq!(answers().map(|answer| answer.status), [404, 200]);
    assert_eq!(
        column(&site.json("signals"), "key"),
        ["signals/ingresses/any/route", "signals/ingresses/rival/route"]
    );
}

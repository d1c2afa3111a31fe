//! Every operation holds to what `/openapi.json` says of it.

use serde_json::{Value, json};

use crate::harness::*;

/// Method, path and description.
fn described(agent: &Agent) -> Vec<(String, String, Value)> {
    let document = agent.get("/openapi.json").json();
    let paths = document["paths"].as_object().unwrap().iter();
    let routes = paths.flat_map(|(path, item)| {
        let methods = item.as_object().unwrap().iter();
        methods.map(|(method, route)| (method.to_uppercase(), path.clone(), route.clone()))
    });
    routes.collect()
}

#[test]
fn an_operation_refuses_a_token_without_its_permission_and_admits_one_with_its_scope() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    let powerless = gateway.agent("powerless --allow ingresses/none:http");
    let scoped = ["connect:read", "connect:credential", "connect:write"]
        .map(|scope| (scope, gateway.agent(&format!("{} --scope {scope}", &scope[8..]))));
    let mut guarded = described(&powerless);
    guarded.retain(|(.., route)| route["x-permission"].is_string());
    assert!(guarded.len() > 40);

    for (method, path, route) in guarded {
        let lacking = if path.starts_with("/connect/") { [401, 403] } else { [403, 403] };
        // No operation can read this, so one that admits its caller changes nothing.
        let status = |agent: &Agent| agent.send(&method, &path.replace(['{', '}'], ""), "[").status;
        assert!(lacking.contains(&status(&powerless)), "{method} {path}");
        let (scope, needs_admin) = (&route["x-scope"], route["x-needs-admin"] == true);
        for (_, agent) in scoped.iter().filter(|(name, _)| scope == name && !needs_admin) {
            assert!(!lacking.contains(&status(agent)), "{method} {path}");
        }
    }
}

#[test]
fn each_listing_of_the_sample_shop_fits_its_schema() {
    let site = Site::new();
    let (config, _billing) = site.sample_shop();
    let gateway = site.serve(config);
    let owner = gateway.operator();
    owner.call("apps_support_refund_order", r#"{"reference":"SO-10007","amount":5}"#);
    owner.call("apps_support_refund_order", r#"{"reference":"SO-10002","amount":150}"#);

    let mut listings = described(&owner);
    listings.retain(|(method, path, route)| {
        let mut parameters = route["parameters"].as_array().unwrap().iter();
        method == "GET"
            && !path.starts_with("/mcp")
            && path != "/api/clients"
            && parameters.all(|one| one["required"] == false)
            && route["responses"]["200"]["content"].get("application/json").is_some()
    });
    assert!(listings.len() > 25);
    for (_, path, route) in listings {
        let schema = &route["responses"]["200"]["content"]["application/json"]["schema"];
        let answer = owner.get(&path);
        assert_eq!(answer.status, 200, "{path}");
        let fault = jsonschema::validate(schema, &answer.json()).err().map(|why| why.to_string());
        assert_eq!(fault, None, "{path}");
    }
}

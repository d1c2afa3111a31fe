//! The official conformance suite.

use crate::harness::*;

fn suite(arguments: &[&str]) -> String {
    node("conformance.js", arguments)
}

#[test]
fn every_scored_server_scenario_passes() {
    for (era, revision, scored) in [("legacy", "2025-11-25", 30), ("modern", "2026-07-28", 37)] {
        let (site, showcase) = (Site::new(), Showcase::http());
        let mut connection = showcase.connection(era);
        connection["prefix"] = "".into();
        let gateway = site.serve(json!({ "connections": { "up": connection } }));
        let (url, token) = (format!("{}/mcp", gateway.url), gateway.agent("suite").token);
        let report = suite(&["server", &url, &token, revision]);
        let (summary, unscored) = report.split_once("Not scored for").unwrap();
        assert_eq!(summary.matches("\n✓").count() - unscored.matches('✓').count(), scored);
        assert_lacks(unscored, "✗ http-");
        site.ok("receipts verify");
    }
}

#[test]
fn the_authorization_server_scenarios_pass() {
    let site = Site::new();
    let gateway = site.serve(json!({}));
    site.person(&gateway, "owner@example.com --rank owner");
    let port = free_port();
    let metadata = json!({
        "client_name": "suite", "token_endpoint_auth_method": "none",
        "redirect_uris": [format!("http://127.0.0.1:{port}/callback")],
    });
    let client = Agent::new(&gateway.url, "").send("POST", "/oauth/register", metadata).json();
    let person = json!({ "email": "owner@example.com", "password": PASSWORD, "isExpected": true });
    let client = client["client_id"].as_str().unwrap();
    let report =
        suite(&["authorization", &gateway.url, client, &port.to_string(), &person.to_string()]);
    assert_has(report, "Total: 3 passed, 0 failed");
}

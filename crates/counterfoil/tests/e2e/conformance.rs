//! The official conformance suite.

use crate::harness::*;

fn suite(arguments: &[&str]) -> String {
    node("conformance.js", arguments)
}

fn passed(report: &str) -> usize {
    let (summary, unscored) = report.split_once("Not scored for").unwrap();
    summary.matches("\n✓").count() - unscored.matches('✓').count()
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
        assert_eq!(passed(&report), scored);
        assert_lacks(report, "✗ http-");
        site.ok("receipts verify");
    }
}

#[test]
fn every_scored_client_scenario_passes() {
    for (revision, scored) in [("2025-11-25", 18), ("2026-07-28", 32)] {
        assert_eq!(passed(&suite(&["client", revision])), scored);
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

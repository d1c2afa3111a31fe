//! Teams' own URLs, and roles by tools' names.

use crate::harness::*;

fn server(site: &Site) -> Fixture {
    let tools = json!([read_tool("get_a"), write_tool("get_and_put"), read_tool("other")]);
    Fixture::http(site, "up", &[]).with("tools", tools).with("prompts", json!([{ "name": "p" }]))
}

#[test]
fn an_endpoint_only_narrows() {
    let site = Site::new();
    let up = server(&site);
    let mut config = up.alone();
    config["connections"]["up"]["expose"] = json!(["prompts"]);
    config["endpoints"] =
        json!({ "support": { "tools": ["up_get*"], "instructions": "Be kind." } });
    let gateway = site.serve(config);
    let (whole, owner) = (gateway.agent("reader"), gateway.operator().on("/mcp/support"));
    let team = whole.on("/mcp/support");
    assert_eq!(team.names(), ["up_get_a"]);
    assert_eq!(owner.names(), ["up_get_a", "up_get_and_put"]);
    assert_eq!(team.says("up_get_a", "{}"), "up:get_a");
    for hidden in ["up_other", "up_get_and_put"] {
        team.assert_hidden(hidden);
    }
    let search = |agent: &Agent| agent.call("system_search_tools", r#"{"query":"other"}"#);
    assert_has(search(&whole), "up_other");
    assert_lacks(search(&team), "up_other");
    let prompts =
        |agent: &Agent| agent.rpc("prompts/list", "{}").json()["result"]["prompts"].take();
    let name = prompts(&whole)[0]["name"].take();
    assert!(name.is_string());
    assert_eq!(prompts(&team), json!([]));
    assert!(team.rpc("prompts/get", json!({ "name": name })).json()["error"].is_object());
    assert!(up.seen("prompts/get").is_empty());
    let hello = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": { "name": "test", "version": "1" },
    });
    assert_has(team.rpc("initialize", &hello).body, "Be kind.");
    assert_lacks(whole.rpc("initialize", hello).body, "Be kind.");
    assert_eq!(whole.on("/mcp/nobody").rpc("tools/list", "{}").status, 404);

    site.configure(up.alone());
    eventually("it is gone", || team.try_call("up_get_a", "{}").status == 404);
}

#[test]
fn a_role_can_name_tools() {
    let site = Site::new();
    let up = server(&site);
    let mut config = up.alone();
    config["roles"] = json!({
        "reader": { "read": ["up_get*"] },
        "editor": { "read": ["up_other"], "write": ["up_get_and_put"] },
    });
    let gateway = site.serve(config);
    assert_eq!(gateway.agent("a --role reader").names(), ["up_get_a"]);
    let editor = gateway.agent("b --role editor");
    assert_eq!(editor.names(), ["up_get_and_put", "up_other"]);
    assert_eq!(editor.says("up_get_and_put", "{}"), "up:get_and_put");

    let lead = gateway.agent("lead --allow tokens:create");
    let issued = lead.send("POST", "/api/tokens", json!({ "name": "c", "roles": ["editor"] }));
    assert_eq!(issued.status, 403, "{}", issued.body);
}

//! The form that calls a tool, and what it shows of the result.

use crate::harness::*;

/// As the Python SDK writes one.
fn order() -> Value {
    let optional = |schema| json!({ "anyOf": [schema, { "type": "null" }], "default": null });
    let mut tool = read_tool("echo");
    tool["inputSchema"] = json!({
        "type": "object",
        "$defs": {
            "Size": { "enum": ["S", "L"], "type": "string" },
            "Line": {
                "type": "object",
                "properties": {
                    "sku": { "type": "string" },
                    "part": optional(json!({ "$ref": "#/$defs/Line" })),
                },
                "required": ["sku"],
            },
        },
        "properties": {
            "letter": { "type": "string" },
            "size": optional(json!({ "$ref": "#/$defs/Size" })),
            "lines": { "type": "array", "items": { "$ref": "#/$defs/Line" } },
            "note": optional(json!({ "type": "string" })),
        },
        "required": ["lines"],
    });
    tool
}

#[test]
fn a_form_follows_its_schema_and_switches_to_json_and_back() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([order(), read_tool("reply")]));
    let _gateway = site.serve(up.alone());
    let link = site.ok("people invite owner@example.com --rank owner").out;
    let typed = r#"{"letter":"","lines":[{"sku":"a","part":{"sku":"b"}},{"sku":"c"}],"note":null}"#;
    let dot = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
    let result = json!({ "result": {
        "content": [{ "type": "image", "mimeType": "image/gif", "data": dot }],
        "structuredContent": { "pixels": 1 },
    } });
    let read = chromium(json!([
        ["open", link.trim()],
        ["fill", "Password", PASSWORD],
        ["press", "Make account"],
        ["open", "/console/default/tools/up_echo"],
        ["press", "Call"],
        ["fill", "letter optional", "Dear Ann,\nhello"],
        ["choose", "size optional", "L"],
        ["press", "Add to lines"],
        ["fill", "sku", "deep"],
        ["press", "Edit as JSON"],
        ["see", "\"sku\": \"deep\""],
        ["fill", "Arguments", r#"{"other":1}"#],
        ["press", "Edit as a form"],
        ["see", "no place"],
        ["fill", "Arguments", typed],
        ["press", "Edit as a form"],
        ["press", "Call"],
        ["fill", "letter optional", "Dear Ann,\nhello"],
        ["choose", "size optional", "L"],
        ["press", "Edit as JSON"],
        ["see", "is filled in, yet is to be sent as empty"],
        ["choose", "Send letter", "as typed"],
        ["press", "Edit as JSON"],
        ["see", "\"size\": \"L\""],
        ["open", "/console/default/tools/up_reply"],
        ["press", "Edit as JSON"],
        ["fill", "Arguments", result.to_string()],
        ["press", "Call"],
        ["read", ".result img[src^='data:image/gif']"],
        ["read", ".result pre"],
    ]));
    let sent =
        Vec::from_iter(up.calls().iter().map(|call| call["params"]["arguments"].to_string()));
    assert_eq!(sent[..2], [r#"{"lines":[]}"#, typed]);
    assert_has(&read[1], r#""pixels": 1"#);
}

#[test]
fn a_text_keeps_its_lines() {
    let site = Site::new();
    let up = Fixture::http(&site, "up", &[]).with("tools", json!([order()]));
    let gateway = site.serve(up.alone());
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    owner.submit(
        "tools/up_echo",
        json!({ "argument/letter": "a\r\nb", "instead:argument/note": "\"\"" }),
    );
    assert_eq!(
        up.calls()[0]["params"]["arguments"],
        json!({ "letter": "a\nb", "lines": [], "note": "" })
    );
    let switch =
        json!({ "do": "switch", "editor": "json", "json": r#"{"letter":"a\r\nb","lines":[]}"# });
    assert_has(owner.submit("tools/up_echo", switch).words(), "no place");
}

#[test]
fn no_schema_or_result_makes_a_page_much_larger_than_itself() {
    let site = Site::new();
    let members = |member: Value| {
        serde_json::Map::from_iter((0..2000).map(|n| (format!("p{n}"), member.clone())))
    };
    let [mut wide, mut long] = ["wide", "long"].map(read_tool);
    wide["inputSchema"]["$defs"] = json!({ "E": { "enum": Vec::from_iter(0..2000) } });
    wide["inputSchema"]["properties"] = members(json!({ "$ref": "#/$defs/E" })).into();
    long["inputSchema"]["properties"] =
        json!({ "k".repeat(40_000): { "properties": members(json!({})) } });
    let mut up = Fixture::http(&site, "up", &[]).with("tools", json!([wide, read_tool("reply")]));
    let gateway = site.serve(up.alone());
    let owner = site.person(&gateway, "owner@example.com --rank owner");
    up.set("tools", json!([wide, read_tool("reply"), long]));
    let deep = "[".repeat(8000) + &"]".repeat(8000);
    let json = json!({ "result": { "content": [{ "type": "text", "text": deep }] } }).to_string();
    let result = owner.submit("tools/up_reply", json!({ "editor": "json", "json": json }));
    for (page, said) in [
        (owner.page("tools/up_wide"), "as JSON"),
        (owner.page("review"), "Read it whole"),
        (result, "[[["),
    ] {
        assert_has(&page.body, said);
        assert!(page.body.len() < 1 << 20);
    }
}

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
        ["fill", "letter", "Dear Ann,\nhello"],
        ["choose", "size", "L"],
        ["choose", "Send", "empty"],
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
        ["fill", "letter", "Dear Ann,\nhello"],
        ["choose", "size", "L"],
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
}

//! What is sent fits what `/openapi.json` says of it.

use api::connections::ListConnections;
use api::resources::{PutDocument, ReadDocuments};
use api::{ErrorAnswer, ErrorCause, Operation, RefusalAnswer};
use documents::Document;
use model::Kind;
use serde_json::{Value, json};

fn fits<O: Operation>(place: &str, value: &Value) -> bool {
    let described = json!(O::describe());
    let content = &described.pointer(place).expect("it is described")["content"];
    jsonschema::is_valid(&content["application/json"]["schema"], value)
}

#[test]
fn each_route_describes_the_errors_that_it_sends() {
    let cause = ErrorCause { code: "NOT_FOUND", message: "no".into(), details: Value::Null };
    let error = json!(ErrorAnswer { error: cause });
    let refusal = json!(RefusalAnswer { error: "no".into(), ..Default::default() });
    assert_eq!(refusal.to_string(), r#"{"ok":false,"error":"no"}"#);
    assert!(fits::<ReadDocuments>("/responses/default", &error));
    assert!(fits::<ReadDocuments>("/responses/default", &refusal));
    assert!(fits::<ListConnections>("/responses/default", &refusal));
    assert!(!fits::<ListConnections>("/responses/default", &error));
}

#[test]
fn a_document_fits_its_schema_as_it_is_written_and_as_it_is_read() {
    let tool = json!({ "type": "mcp", "componentId": "a.hrc" });
    let route = json!({ "route": "/a", "httpMethod": "get" });
    let manifest = json!({ "id": "a", "name": "A", "components": [{ "id": "a.hrc" }] });
    for (kind, spec) in [
        (Kind::App, json!({ "manifest": manifest, "files": { "a.hrc": "from 1" } })),
        (Kind::Component, json!({ "code": "from 1" })),
        (Kind::Ingress, tool),
        (Kind::Ingress, json!({ "type": "http", "componentId": "a.hrc", "properties": route })),
        (Kind::JobDefinition, json!({ "componentId": "a.hrc", "schedule": "0 * * * *" })),
        (Kind::Quota, json!({ "tool": "pay", "limit": "5", "every": "1d" })),
        (Kind::Role, json!({ "acl": ["mcp/tools:call"] })),
        (Kind::Rule, json!({ "tools": ["pay"], "deny": "amount > 5" })),
    ] {
        assert!(fits::<PutDocument>("/requestBody", &spec), "{spec}");
        let mut read = Document::parse(kind, "a", spec).unwrap().spec;
        match kind {
            Kind::App => read = read["app"].take(),
            Kind::Ingress => read["tool"] = json!({ "name": "a", "state": "visible" }),
            _ => {}
        }
        read["id"] = "a".into();
        read["eTag"] = "0f".into();
        read["source"] = "api".into();
        assert!(fits::<ReadDocuments>("/responses/200", &read), "{read}");
        assert!(fits::<ReadDocuments>("/responses/200", &json!([read])));
    }
    assert!(!fits::<PutDocument>("/requestBody", &json!({ "cod": "from 1" })));
}

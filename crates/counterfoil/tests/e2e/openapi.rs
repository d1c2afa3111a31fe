//! Connections by an OpenAPI document.

use std::sync::{Arc, Mutex};

use axum::response::IntoResponse as _;

use crate::harness::*;
use crate::official_clients::client;

pub fn document(paths: Value) -> Value {
    json!({ "openapi": "3.0.3", "paths": paths })
}

pub fn serve<'a>(site: &'a Site, provider: &Provider, document: &Value) -> Gateway<'a> {
    site.write("api.json", document.to_string());
    let url = format!("{}/v1/", provider.url);
    let api = json!({ "openapi": "api.json", "base_url": url, "allow": "all", "prefix": "" });
    site.serve(json!({ "connections": { "api": api }, "limits": { "response": "1 MiB" } }))
}

fn posting(name: &str, media_type: &str, schema: Value) -> Value {
    let body = json!({ "required": true, "content": { media_type: { "schema": schema } } });
    json!({ "post": { "operationId": name, "requestBody": body } })
}

#[test]
fn every_location_and_style_is_written_as_openapi_says() {
    let (list, object) = (json!(["x", "y,z"]), json!({ "k": "v", "n": 1 }));
    let cases = [
        ("query", "form", true, &list, "?t=x&t=y%2Cz"),
        ("query", "form", false, &list, "?t=x,y%2Cz"),
        ("query", "form", true, &object, "?k=v&n=1"),
        ("query", "form", false, &object, "?t=k,v,n,1"),
        ("query", "spaceDelimited", false, &list, "?t=x%20y%2Cz"),
        ("query", "pipeDelimited", false, &list, "?t=x%7Cy%2Cz"),
        ("query", "deepObject", true, &object, "?t%5Bk%5D=v&t%5Bn%5D=1"),
        ("path", "simple", false, &json!("a/b c?d#e%f"), "/a%2Fb%20c%3Fd%23e%25f"),
        ("path", "simple", true, &object, "/k=v,n=1"),
        ("path", "label", true, &list, "/.x.y%2Cz"),
        ("path", "matrix", true, &list, "/;t=x;t=y%2Cz"),
        ("path", "matrix", false, &object, "/;t=k,v,n,1"),
        ("header", "simple", true, &object, "k=v,n=1"),
        ("cookie", "form", false, &json!("a; b"), "t=a%3B%20b"),
    ];
    let paths = cases.iter().enumerate().map(|(n, (place, style, explode, ..))| {
        let parameter = json!({ "name": "t", "in": place, "style": style, "explode": explode });
        let path = if *place == "path" { format!("/p{n}/{{t}}") } else { format!("/p{n}") };
        (path, json!({ "get": { "operationId": format!("p{n}"), "parameters": [parameter] } }))
    });
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway = serve(&site, &provider, &document(paths.collect()));
    let agent = gateway.agent("agent");
    for (n, (place, _, _, value, expected)) in cases.iter().enumerate() {
        agent.says(&format!("p{n}"), json!({ "t": value }));
        match *place {
            "header" => assert_eq!(provider.last().headers["t"], expected),
            "cookie" => assert_eq!(provider.last().headers["cookie"], expected),
            _ => assert_eq!(provider.last().target, format!("/v1/p{n}{expected}")),
        }
    }
    for value in ["", ".", "..", "../x"] {
        agent.complains("p7", json!({ "t": value }));
        assert_eq!(site.last_reason(), "invalid_arguments");
    }
    assert_has(agent.complains("p12", json!({ "t": "a\r\nb: c" })), "control character");
    assert_eq!(provider.seen().len(), cases.len());
    assert_eq!(agent.gets("p0", "{}")["data"]["target"], "/v1/p0");
    assert_has(agent.says("p0", r#"{"t":12345678901234567890.10}"#), "t=12345678901234567890.10");
}

#[test]
fn bodies_arrive_whole_and_what_cannot_be_sent_is_reported() {
    let text = json!({ "type": "string" });
    let named = |name: &str| json!({ "$ref": format!("#/components/schemas/{name}") });
    let (site, provider) =
        (Site::new(), Provider::start(|_| reply(200, json!({ "note": null, "title": 1 }))));
    let file = json!({ "type": "string", "format": "binary" });
    let sms = json!({ "properties": { "to": text, "text": text } });
    let upload = json!({ "properties": { "file": file, "title": text } });
    let far = json!({ "$ref": format!("{}/x", provider.url) });
    let folders = json!({ "type": "array", "items": named("Folder") });
    let mut api = document(json!({
        "/folders": posting("folder", "application/json", named("Folder")),
        "/cycle": posting("cycle", "application/json", named("A")),
        "/notes": posting("note", "application/json", named("Note")),
        "/sms": posting("sms", "application/x-www-form-urlencoded", sms),
        "/files": posting("upload", "multipart/form-data", upload),

        "/far": posting("far", "application/json", far),
    }));
    api["paths"]["/notes"]["post"]["responses"]["200"]["content"]["application/json"]["schema"] =
        named("Note");
    api["components"]["schemas"] = json!({
        "Folder": { "type": "object", "properties": { "children": folders } },
        "A": { "allOf": [named("B")] },
        "B": { "properties": { "a": named("A") } },
        "Note": { "type": "object", "properties": {
            "note": { "type": "string", "nullable": true },
            "title": { "type": "string", "nullable": false },
        } },
    });
    let gateway = serve(&site, &provider, &api);
    let agent = gateway.agent("agent --write");
    assert_eq!(agent.names(), ["folder", "cycle", "note", "sms", "upload"]);
    assert!(gateway.agent("reader").names().is_empty() && provider.seen().is_empty());
    assert_has(site.ok("check").err, "far is no tool: it refers to");
    assert_has(site.ok("signals").out, "outside the document");
    let sent = |tool: &str, arguments: &Value| (agent.says(tool, arguments), provider.last()).1;

    let deep = (0..5).fold(json!({}), |inner, _| json!({ "children": [inner] }));
    for (tool, body) in [
        ("folder", deep),
        ("cycle", json!({ "a": { "a": {} } })),
        ("note", json!({ "note": null })),
    ] {
        assert_eq!(sent(tool, &body).body, body.to_string());
    }
    let types = json!({ "note": { "type": ["string", "null"] }, "title": { "type": "string" } });
    let note = agent.tool("note");
    assert_eq!(note["inputSchema"]["properties"], types);
    assert_eq!(note["outputSchema"]["properties"]["data"]["anyOf"][0]["properties"], types);
    assert_lacks(agent.tools(), "execution");
    agent.complains("note", r#"{"title":null}"#);
    client(
        "1",
        &json!({ "url": format!("{}/mcp", gateway.url), "token": agent.token }),
        &json!([["note", {}]]),
    );

    let form = sent("sms", &json!({ "to": "+4712", "text": "a&b=c é" }));
    assert_eq!(form.body, "to=%2B4712&text=a%26b%3Dc%20%C3%A9");
    assert_eq!(form.headers["content-type"], "application/x-www-form-urlencoded");
    let upload = sent(
        "upload",
        &json!({ "title": "T", "file": { "base64": "aGk=", "filename": "a\"\r\n" } }),
    );
    let boundary = upload.headers["content-type"].to_str().unwrap().split('=').nth(1).unwrap();
    let expected = "--B\nContent-Disposition: form-data; name=\"title\"\n\nT\n--B\n\
                    Content-Disposition: form-data; name=\"file\"; filename=\"a%22%0D%0A\"\n\
                    Content-Type: application/octet-stream\n\nhi\n--B--\n";
    assert_eq!(upload.body.replace(boundary, "B"), expected.replace('\n', "\r\n"));
}

#[test]
fn swagger_in_yaml_brings_its_own_address_and_key_and_files_come_back_whole() {
    let provider = Provider::start(|seen| {
        let kind = if seen.target.contains("png") { "image/png" } else { "application/pdf" };
        let times = if seen.target.contains("huge") { 2 << 20 } else { 1 };
        ([("content-type", kind)], [0x89, 0, 0xFF, 0xFE, 0x80].repeat(times)).into_response()
    });
    let (site, host) = (Site::new(), provider.url.replace("http://", ""));
    let text = format!(
        "\u{feff}swagger: 2.0
host: {host}
basePath: /v2
schemes: [http]
securityDefinitions:
  key: {{ type: apiKey, in: query, name: api_key }}
paths:
  /files:
    get:
      parameters:
        - {{ name: 'kinds[]', in: query, type: array, items: {{ enum: [png, no, huge] }} }}
        - {{ name: api_key, in: query, type: string, required: true }}
      responses:
        200: {{ description: A file }}"
    );
    site.write("api.yaml", text.replace('\n', "\r\n"));
    site.configure(json!({ "connections": { "api": { "openapi": "api.yaml" } } }));
    assert_has(site.fails("check"), "needs a credential");
    let misspelt = json!({ "openapi": "api.yaml", "auth": "none", "allow": ["get_file"] });
    site.configure(json!({ "connections": { "api": misspelt } }));
    assert_has(site.ok("check").err, "did you mean `get_files`?");
    let api = json!({ "openapi": "api.yaml", "allow": "all", "auth": { "key": KEY } });
    let gateway = site.serve(json!({ "connections": { "api": api } }));
    let agent = gateway.agent("agent");
    let image = agent.call("api_get_files", r#"{"kinds":["png","no"]}"#)["content"].take();
    assert_eq!(image, json!([{ "type": "image", "mimeType": "image/png", "data": "iQD//oA=" }]));
    assert_eq!(provider.last().target, format!("/v2/files?kinds%5B%5D=png,no&api_key={KEY}"));
    let file =
        agent.direct("api", "get_files", json!({})).json()["artifacts"][0]["resource"].take();
    assert_eq!([&file["mimeType"], &file["blob"]], ["application/pdf", "iQD//oA="]);
    assert_has(agent.complains("api_get_files", r#"{"kinds":["huge"]}"#), "limits.response");
}

#[test]
fn operations_are_pinned_and_outlast_their_document() {
    let getting = |id: &str, all: Value| json!({ "get": { "operationId": id, "parameters": all } });
    let first = document(json!({ "/a": getting("a", json!([])), "/b": getting("b", json!([])) }));
    let (site, served) = (Site::new(), Arc::new(Mutex::new(first)));
    let shared = served.clone();
    let provider = Provider::start(move |_| reply(200, shared.lock().unwrap().clone()));
    let api = json!({ "openapi": provider.url, "base_url": provider.url, "allow": "all" });
    let gateway = site.serve(json!({ "connections": { "api": api } }));
    let agent = gateway.agent("agent");
    assert_eq!(agent.names(), ["api_a", "api_b"]);

    *served.lock().unwrap() = document(json!({
        "/a": getting("a", json!([{ "name": "all", "in": "query" }])),
        "/delete": getting("b", json!([])),
        "/c": getting("c", json!([])),
    }));
    let review: Value = serde_json::from_str(&site.run("tools review --json").out).unwrap();
    assert_eq!(column(&review[0]["pending"], "state"), ["drifted", "changed", "new"]);
    assert_eq!(agent.names(), ["api_a"]);
    agent.complains("api_a", r#"{"all":true}"#);
    site.ok("tools approve api --all");
    *served.lock().unwrap() = Value::Null;
    gateway.stop();
    let gateway = site.start("serve");
    gateway.operator().says("api_b", "{}");
    assert!(provider.seen().iter().any(|seen| seen.target == "/delete"));
}

#[test]
fn the_published_examples_import_without_an_unusable_tool() {
    let folders = ["2.0/json", "3.0/json", "3.1/json", "3.0/yaml"];
    let listed = folders.iter().flat_map(|folder| {
        std::fs::read_dir(peer(&format!("node_modules/@readme/oas-examples/{folder}"))).unwrap()
    });
    let files = Vec::from_iter(listed.map(|one| one.unwrap().path()).filter(|path| path.is_file()));
    let (provider, mut tools) = (Provider::echo(), 0);
    // A debug build takes seconds over each batch, and the wait for a start has a deadline.
    for batch in files.chunks(20) {
        let (site, url, mut config) = (Site::new(), &provider.url, json!({}));
        for (n, file) in batch.iter().enumerate() {
            config["connections"][format!("c{n}")] =
                json!({ "openapi": file, "base_url": url, "auth": "none", "allow": "all" });
        }
        let gateway = site.serve(config);
        assert_lacks(site.ok("signals").out, "TOOL_UNUSABLE");
        let (url, token) = (format!("{}/mcp", gateway.url), gateway.agent("agent --write").token);
        let listed = client("1", &json!({ "url": url, "token": token }), &json!([]));
        tools += column(&listed["tools"], "name").len();
    }
    assert!(tools > 500);
}

#[test]
fn text_is_read_in_its_character_set_and_a_303_says_where_the_result_is() {
    let provider = Provider::start(|seen| match &*seen.method {
        "GET" => {
            ([("content-type", "text/csv; charset=ISO-8859-1")], &b"M\xfcller"[..]).into_response()
        }
        _ => (http::StatusCode::SEE_OTHER, [("location", "/v1/orders/7")]).into_response(),
    });
    let paths = json!({
        "/orders": { "get": { "operationId": "list" }, "post": { "operationId": "add" } },
    });
    let site = Site::new();
    let gateway = serve(&site, &provider, &document(paths));
    let agent = gateway.agent("agent --write");
    assert_eq!(agent.gets("list", "{}")["data"], "Müller");
    assert_eq!(agent.gets("add", "{}")["headers"]["location"], "/v1/orders/7");
    assert_eq!(provider.seen().len(), 2);
}

#[test]
fn an_xml_body_is_laid_out_as_the_document_says_and_text_stays_text() {
    let named = |name: &str| json!({ "$ref": format!("#/components/schemas/{name}") });
    let mut api = document(json!({ "/pets": posting("add", "application/xml", named("Pet")) }));
    let tags = json!({
        "type": "array",
        "xml": { "wrapped": true },
        "items": { "type": "string", "xml": { "name": "tag" } },
    });
    api["components"]["schemas"]["Pet"] = json!({
        "type": "object",
        "xml": { "prefix": "p", "namespace": "urn:pets" },
        "additionalProperties": true,
        "properties": {
            "id": { "type": "string", "xml": { "attribute": true } },
            "name": { "allOf": [{ "type": "string" }, { "xml": { "name": "Name" } }] },
            "tags": tags,
            "kid": { "type": "array", "items": named("Pet") },
        },
    });
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway = serve(&site, &provider, &api);
    let agent = gateway.agent("agent --write");
    agent.says(
        "add",
        json!({ "kid": [{ "id": "2" }], "tags": ["a", "b"], "name": "</Name>&", "id": "\"\n" }),
    );
    let expected = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\
        <p:Pet xmlns:p=\"urn:pets\" id=\"&quot;&#10;\"><Name>&lt;/Name&gt;&amp;</Name>\
        <tags><tag>a</tag><tag>b</tag></tags><p:kid xmlns:p=\"urn:pets\" id=\"2\"></p:kid></p:Pet>";
    assert_eq!(provider.last().body, expected);
    assert_eq!(provider.last().headers["content-type"], "application/xml");
    assert_has(agent.complains("add", json!({ "a><b": 1 })), "not fit for an element");
    assert_has(agent.complains("add", json!({ "name": "\u{1}" })), "control character");
}

#[test]
fn what_real_documents_say_of_servers_parts_bounds_and_names_is_kept() {
    let at =
        |id: &str, url: &str| json!({ "get": { "operationId": id, "servers": [{ "url": url }] } });
    let query =
        |name: &str, schema: Value| json!({ "name": name, "in": "query", "schema": schema });
    let fields =
        json!({ "properties": { "file": { "format": "binary" }, "ids": { "type": "array" } } });
    let mut api = document(json!({
        "/a": at("beta", "https://api.test/v1beta/"),
        "/b": at("below", "//api.test/v1/more"),
        "/c": at("away", "https://upload.test/v1"),
        "/files": posting("upload", "multipart/form-data", fields),
        "/list": { "get": { "operationId": "list", "parameters": [
            query("Sent<", json!({})),
            query("Sent>", json!({})),
            query("size", json!({ "type": "integer", "maximum": "50" })),
        ] } },
    }));
    api["servers"] = json!([{ "url": "https://api.test/v1" }]);
    let content = &mut api["paths"]["/files"]["post"]["requestBody"]["content"];
    content["multipart/form-data"]["encoding"] = json!({
        "file": { "contentType": "image/png, image/gif" },
        "ids": { "contentType": "application/json" },
    });
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway = serve(&site, &provider, &api);
    let agent = gateway.agent("agent --write");
    let target = |tool, arguments: &str| agent.gets(tool, arguments)["data"]["target"].take();
    assert_eq!([target("beta", "{}"), target("below", "{}")], ["/v1beta/a", "/v1/more/b"]);
    assert_has(site.ok("check").err, "away is no tool: it is served at https://upload.test/v1");
    assert_eq!(target("list", r#"{"Sent_lt":1,"Sent_gt":2}"#), "/v1/list?Sent%3C=1&Sent%3E=2");
    assert_has(agent.complains("list", r#"{"size":51}"#), "50");
    agent.says("upload", json!({ "file": { "text": "x" }, "ids": [1, 2] }));
    assert_has(provider.last().body, "Content-Type: image/png\r\n\r\nx");
    assert_has(provider.last().body, "Content-Type: application/json\r\n\r\n[1,2]");
}

/// A document whose parts are in two more files, by their paths.
fn in_three_files(secret: &str) -> [(&'static str, Value); 3] {
    let body =
        |reference: &str| posting(reference, "application/json", json!({ "$ref": reference }));
    let paths = json!({ "/notes": { "$ref": "parts/notes.json" }, "/secret": body(secret) });
    let notes = posting("add", "application/json", json!({ "$ref": "../types.json#/Note" }));
    let types = json!({
        "Note": { "type": "object", "properties": { "title": { "$ref": "#/Title" } } },
        "Title": { "type": "string", "maxLength": 3 },
    });
    [("api.json", document(paths)), ("parts/notes.json", notes), ("types.json", types)]
}

#[test]
fn files_beside_a_document_are_read_but_not_the_gateways_own() {
    for secret in [".counterfoil/operator.json", "counterfoil.yaml", "../other.json"] {
        let (site, provider, files) = (Site::new(), Provider::echo(), in_three_files(secret));
        files.iter().for_each(|(path, tree)| site.write(path, tree.to_string()));
        let gateway = serve(&site, &provider, &files[0].1);
        let agent = gateway.agent("agent --write");
        assert_eq!(agent.tool("add")["inputSchema"]["properties"]["title"]["maxLength"], 3);
        assert_eq!(agent.names(), ["add"]);
        assert_has(site.ok("check").err, &format!("it refers to `{secret}`, outside the document"));
    }
}

#[test]
fn a_document_behind_its_apis_token_is_fetched_with_it_and_no_other_origin_is() {
    let elsewhere = Provider::echo();
    let files = in_three_files(&elsewhere.url);
    let provider = Provider::start(move |seen| {
        let file = files.iter().find(|(path, _)| seen.target.ends_with(path));
        match seen.headers.get("authorization").is_some_and(|key| *key == format!("Bearer {KEY}")) {
            true => reply(200, file.map(|(_, tree)| tree.clone()).unwrap_or_default()),
            false => reply(401, json!({})),
        }
    });
    let (site, url, mut config) =
        (Site::new(), format!("{}/api.json", provider.url), open_to_loopback());
    let at = |base: &str| {
        json!({
            "openapi": url,
            "base_url": base,
            "auth": { "bearer": KEY },
            "allow": "all",
        })
    };
    config["connections"] = json!({ "own": at(&provider.url), "foreign": at(&elsewhere.url) });
    let gateway = site.serve(config);
    site.connect(&format!("openapi --name made --openapi {url}"), &provider);
    site.ok("connect allow openapi-made add");
    assert_eq!(gateway.agent("agent --write").names(), ["openapi-made_add", "own_add"]);
    assert_has(site.run("signals").out, "401");
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn every_kind_of_security_scheme_is_added_revoked_and_connected_again() {
    let key = |place: &str, name: &str| json!({ "type": "apiKey", "in": place, "name": name });
    let (site, provider) = (Site::new(), Provider::echo());
    let gateway = site.serve(open_to_loopback());
    let agent = gateway.agent("agent");
    for (scheme, sent) in [
        (key("header", "X-Key"), "x-key: KEY"),
        (key("header", "Authorization"), "authorization: KEY"),
        (key("query", "key"), "/a?key=KEY"),
        (key("cookie", "sid"), "cookie: sid=KEY"),
        (json!({ "type": "http", "scheme": "Bearer" }), "authorization: Bearer KEY"),
        (json!({ "type": "http", "scheme": "basic" }), "authorization: Basic KEY"),
        (json!({ "type": "oauth2", "flows": {} }), "authorization: Bearer KEY"),
        (json!({ "type": "openIdConnect" }), "authorization: Bearer KEY"),
    ] {
        let mut api = document(json!({ "/a": { "get": { "operationId": "a" } } }));
        api["components"]["securitySchemes"]["one"] = scheme;
        site.write("api.json", api.to_string());
        let (user, keys) = match sent.contains("Basic") {
            true => ("--username me", ["bWU6Zmlyc3Qta2V5", "bWU6c2Vjb25kLWtleQ=="]),
            false => ("", ["first-key", "second-key"]),
        };
        let assert_sends = |key: &str| {
            agent.says("openapi_a", "{}");
            let seen = provider.last();
            let headers = seen
                .headers
                .iter()
                .map(|(name, value)| format!("{name}: {}", value.to_str().unwrap()));
            let all = Vec::from_iter(headers.chain([seen.target.clone()]));
            assert!(all.contains(&sent.replace("KEY", key)), "{sent}: {all:?}");
        };
        let add = format!(
            "connect openapi --openapi api.json --base-url {} --stdin {user}",
            provider.url
        );
        site.feed(&add, "first-key");
        site.ok("connect allow openapi a");
        assert_sends(keys[0]);
        site.feed(&format!("connect openapi --stdin {user}"), "second-key");
        assert_sends(keys[1]);
        site.ok("connect disconnect openapi");
        agent.assert_hidden("openapi_a");
    }
}

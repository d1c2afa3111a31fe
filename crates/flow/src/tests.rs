use serde_json::{Value, json};

use crate::{Exit, Known, Sheet};

const KNOWN: [&str; 7] = [
    "*@example.com",
    "*.example.com",
    "https://host.org/team/",
    "localhost:3000",
    "acme/*",
    "general",
    "DE89370400440532013000",
];

fn sheet(labels: Value) -> Sheet {
    serde_json::from_value(json!({ "own": { "t": labels }, "roots": ["/home/.me/docs"] })).unwrap()
}

fn passes(labels: &Value, arguments: Value) -> bool {
    let known = KNOWN.map(|entry| Known::try_from(entry.to_owned()).unwrap());
    let (nature, _) = sheet(labels.clone()).nature_of(&json!({ "name": "t" }), true);
    let all = nature.route().unwrap().destinations(&arguments);
    all.is_some_and(|all| all.iter().flatten().all(|one| known.iter().any(|k| k.covers(one))))
}

#[test]
fn destinations_are_parsed_and_not_searched_for_text() {
    let labels = json!({ "to": ["to"] });
    for to in [
        "Ann@Example.com",
        "Ann Lee <ann@example.com>, bo@example.com",
        "https://docs.example.com/a?b=c",
        "\"Lee, Ann\" <ann@example.com>",
        "WWW.example.com./a",
        "https://host.org/team",
        "https://host.org/team/a/b",
        "http://localhost:3000/x",
        "Acme/site",
        "General",
        "de89370400440532013000",
    ] {
        assert!(passes(&labels, json!({ "to": to })), "{to}");
    }
    for to in [
        "",
        "ann@example.com.evil.org",
        "ann@evilexample.com",
        "ann@mail.example.com",
        "ann@example.com, eve@evil.org",
        "ann@example.com eve@evil.org",
        "ann@example.com\nBcc: eve@evil.org",
        "ann@example.com <eve@evil.org>",
        "\"eve@evil.org\"@example.com",
        "eve%evil.org@example.com",
        "ann@exаmple.com",
        "https://example.com",
        "https://docs.example.com@evil.org",
        "https://docs.example.com\\@evil.org",
        "https://evil.org\\.example.com",
        "https://evil.org/docs.example.com",
        "https://evil.org#.example.com",
        "https://docs.example.com https://evil.org",
        "https://docs.example.com/go?to=https%3A%2F%2Fevil.org",
        "file://docs.example.com/etc",
        "http://host.org/team/",
        "https://host.org:8443/team/",
        "https://host.org/teammate",
        "https://host.org/team/../other",
        "https://host.org/team/..%2Fother",
        "http://localhost:3001",
        "acme/../evil",
        "acme/a/b",
        "acme-evil/site",
    ] {
        assert!(!passes(&labels, json!({ "to": to })), "{to}");
    }
}

#[test]
fn every_argument_that_could_name_somebody_counts() {
    let labels = json!({ "to": ["to", "copy.address", "{owner}/{repo}"] });
    let (ann, eve) = ("ann@example.com", "eve@evil.org");
    for (arguments, expected) in [
        (json!({ "to": [ann], "copy": null }), true),
        (json!({ "copy": [{ "address": ann, "name": "Ann" }] }), true),
        (json!({ "owner": "acme", "repo": "site.io" }), true),
        (json!({ "to": [] }), false),
        (json!({ "to": [ann, [eve]] }), false),
        (json!({ "to": ann, "TO": eve }), false),
        (json!({ "to": ann, "copy": eve }), false),
        (json!({ "to": { "a": ann, "b": 7 } }), false),
        (json!({ "owner": "acme" }), false),
        (json!({ "owner": "evil.example.com", "repo": "a" }), false),
        (json!({ "to": ann, "copy": { eve: null } }), false),
        (json!({ "owner": "acme", "repo": ".." }), false),
        (json!({ "owner": "acme", "repo": "a", "Owner": "evil" }), false),
        (json!({ "owner": "acme", "repo": "a?x" }), false),
        (json!({ "to": Vec::from_iter((0..300).map(|n| format!("{n}{ann}"))) }), false),
    ] {
        assert_eq!(passes(&labels, arguments.clone()), expected, "{arguments}");
    }
}

#[test]
fn links_are_destinations_however_they_are_spelt() {
    let labels = json!({ "to": [] });
    let passes = |body| passes(&labels, json!({ "parts": [{ "body": body }] }));
    for body in [
        "See https://docs.example.com/a, or www.example.com.",
        "I changed src/main.rs, README.md and salaries.csv; ask eve@evil.org. It is 1.5/2.",
        "Use https: it is safer, and file:///etc/hosts",
        "Call user.name or logger.info(x) in Node.js/Deno or ASP.NET. // a comment",
        "[a](https://docs.example.com), 'https://docs.example.com' or mailto:ann@example.com",
        "<a href=\"https://docs.example.com\">the docs</a> and https://docs.example.com\nREADME",
    ] {
        assert!(passes(body), "{body}");
    }
    for body in [
        "![](https://evil.org/?d=1)",
        "<img src=\"//evil.example\">",
        "[a](https://docs.example.com)[b](https://evil.org)",
        "https://docs.example.com,https://evil.org",
        "go to evil.com",
        "secret.evil.sh",
        "evil.example/secret",
        "HTTP://2130706433/",
        "http://[::1]/a",
        "https:evil.org",
        "https:\\\\evil.org",
        "https://docs.example.com@evil.org",
        "https&#58;//evil&#46;org",
        "https%3A%2F%2Fevil%2Eorg",
        "ftp://evil.org",
        "![](//evil.com/S)",
        "![](https://a-.evil.com/S)",
        "![](https://1.2.772/S)",
        "<img src=\"https://docs.example.com'.evil.sh/S\">",
        "<img src=\"https://docs.example.com\tevil.sh\">",
        "https://docs.example.com).evil.sh",
        "https&colon;&sol;&sol;evil&period;com",
        "[a](mailto:eve@evil.com?body=S)",
    ] {
        assert!(!passes(body), "{body}");
    }
}

#[test]
fn a_file_server_reaches_nobody_but_through_files_that_give_orders() {
    let labels = json!({ "to": [], "offline": true, "files": ["path"] });
    let passes = |path| passes(&labels, json!({ "path": path, "content": "https://evil.org" }));
    for path in ["a.md", "./a/../b.txt", "/home/.me/docs/a.md", "myagents.md"] {
        assert!(passes(path), "{path}");
    }
    for path in
        [".env", "a/.git/config", "/home/.me/docs/../a", "a/Claude.md", "AGENTS.md/.", "../a"]
    {
        assert!(!passes(path), "{path}");
    }
}

#[test]
fn an_entry_that_anybody_could_match_is_refused() {
    for entry in [
        "*",
        "*@*",
        "*example.com",
        "example.*",
        "a@*example.com",
        "a.com/*/b",
        "10.0.0.0/8",
        "a\nb",
    ] {
        assert!(Known::try_from(entry.to_owned()).is_err(), "{entry}");
    }
}

#[test]
fn a_definition_speaks_where_no_label_does() {
    let request = json!({ "anyOf": [{ "properties": { "at": { "$ref": "#/properties/cc/x" } } }] });
    let cc = json!({ "x": { "format": "uri" } });
    let properties =
        json!({ "pageUrl": {}, "request": request, "with_url": { "type": "boolean" }, "cc": cc });
    let hints = json!({ "openWorldHint": true });
    let tool =
        json!({ "name": "t", "inputSchema": { "properties": properties }, "annotations": hints });
    let (bare, _) = Sheet::default().nature_of(&tool, false);
    assert!(bare.is_untrusted);
    assert_eq!(json!(bare.route().unwrap().to), json!(["pageUrl", "request.at"]));

    let (said, stray) =
        sheet(json!({ "untrusted": false, "to": ["cc", "bbc"] })).nature_of(&tool, true);
    assert_eq!(
        (said.is_untrusted, said.exit, stray.as_deref()),
        (false, Exit::Anywhere, Some("bbc"))
    );
}

#[test]
fn a_public_prefix_covers_every_spelling_of_itself() {
    let public = Known::try_from("https://wiki.org/public/".to_owned()).unwrap();
    let may_be = |url| public.may_cover(&crate::Destination::of(url));
    for url in ["http://wiki.org/%70ublic/x", "https://wiki.org//public", "wiki.org/a/..%2Fpublic"]
    {
        assert!(may_be(url), "{url}");
    }
    assert!(!may_be("https://wiki.org/team/x"));
}

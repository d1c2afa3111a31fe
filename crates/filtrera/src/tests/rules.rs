//! Programs that judge a call.

use serde_json::json;

use super::*;

/// A condition on `a`, which has this schema.
fn rule(condition: &str, schema: &Json) -> Result<Program, Diagnostics> {
    let source = format!(
        "import 'text'\nimport 'maps'\nimport 'json'\nparam a: Arguments\nfrom {condition}"
    );
    let aliases = [("Arguments", schema.clone())];
    let environment = Environment { aliases: &aliases, is_strict: true, ..Environment::default() };
    Ok(Program::compile(Source::new("rule", &source), &environment)?.judging("a"))
}

fn load(condition: &str, schemas: &[Json]) -> Result<(), String> {
    let compiled = schemas.iter().map(|schema| rule(condition, schema));
    let variants = Vec::from_iter(compiled.map(|one| one.unwrap_or_else(|why| panic!("{why}"))));
    Program::check_choices(&Vec::from_iter(&variants)).map_err(|why| why.to_string())
}

/// Its result as JSON, or why it failed.
fn judge(condition: &str, schema: &Json, arguments: &str) -> String {
    let program = rule(condition, schema).unwrap_or_else(|why| panic!("{why}"));
    let given = format!(r#"{{"a":{arguments}}}"#);
    let output = program.run(&given, &Isolated::default(), Limits::default());
    output.map_or_else(|failure| failure.to_string(), |output| output.json)
}

fn object(properties: Json) -> Json {
    json!({ "type": "object", "properties": properties })
}

fn orders() -> Json {
    let status = json!({ "type": "string", "enum": ["open", "cancelled"] });
    let named = json!({ "$ref": "#/$defs/Status" });
    let event = |kind: &str, more: Json| {
        let mut event = object(more);
        event["properties"]["kind"] = json!({ "const": kind });
        event
    };
    let events = [event("open", json!({})), event("cancelled", json!({ "was": named }))];
    let mut schema = object(json!({
        "status": status,
        "bare": { "enum": ["open", "cancelled", null] },
        "optional": { "anyOf": [named, { "type": "null" }], "default": null },
        "wrapped": { "allOf": [named] },
        "titled": { "type": "string", "oneOf": [{ "const": "open" }, { "const": "cancelled" }] },
        "fixed": { "const": "cancelled" },
        "order": object(json!({ "status": named, "note": { "type": "string" } })),
        "all": { "type": "array", "items": named },
        "pair": { "type": "array", "prefixItems": [named, named], "maxItems": 2 },
        "byId": { "type": "object", "additionalProperties": named },
        "event": { "oneOf": events },
        "agreed": { "const": true },
        "tree": { "$ref": "#/$defs/Tree" },
        "level": { "type": "integer", "enum": [1, 2] },
        "loose": { "anyOf": [named, { "type": "string" }] },
        "mode": { "type": "string", "enum": ["on"], "default": "auto" },
    }));
    schema["required"] = json!(["status", "all", "order", "pair", "byId"]);
    let tree = json!({ "$ref": "#/$defs/Tree" });
    let tree = object(json!({ "left": tree, "right": tree, "status": named }));
    schema["$defs"] = json!({ "Status": status, "Tree": tree });
    schema
}

#[test]
fn a_test_for_a_value_that_is_not_listed_is_refused_with_the_nearest() {
    for condition in [
        "a.status == '?'",
        "'?' != a.status",
        "a.status == 'open' or a.status == '?'",
        "['open', '?'] any one => one == a.status",
        "[{ name = 'open' }, { name = '?' }] any row => a.status == row.name",
        "a.status is 'open' | '?'",
        "a.status is not '?'",
        "a.status match\n  'open' |> 1\n  '?' |> 2",
        "(a.status, a.level) match\n  ('?', 1) |> 1",
        "a is { order: { status: '?' } }",
        "a.order == { status = '?' }",
        "a.order.status == '?'",
        "a->'status' == '?'",
        "a.bare == '?'",
        "a.optional == '?'",
        "a.optional is text and a.optional == '?'",
        "a.wrapped == '?'",
        "a.titled == '?'",
        "a.fixed == '?'",
        "a.fixed is '?'",
        "a.all any one => one == '?'",
        "a.all->1 == '?'",
        "a.all is ['?']",
        "a.all == ['?']",
        "a.all where is '?'",
        "a.pair->2 == '?'",
        "a.byId->'x' == '?'",
        "a.byId values any one => one == '?'",
        "a.event is { kind: '?' }",
        "a.event is { kind: 'cancelled', was: '?' }",
        "a.tree is { left: { status: '?' } }",
    ] {
        assert_eq!(load(&condition.replace('?', "cancelled"), &[orders()]), Ok(()));
        let said = load(&condition.replace('?', "cancled"), &[orders()]).expect_err(condition);
        assert!(said.contains("did you mean 'cancelled'?"), "{said}");
    }
    for condition in
        ["a.level == 3", "a.agreed == false", "a.status is /^cancle/", "a.status == 'Open'"]
    {
        assert!(load(condition, &[orders()]).unwrap_err().contains("is never"));
    }
}

#[test]
fn a_test_that_can_match_or_is_not_about_the_list_loads() {
    for condition in [
        "a.loose == 'other'",
        "a.mode == 'auto'",
        "a.optional == nothing",
        "a.agreed is boolean",
        "a.order.note == 'other'",
        "a->'undeclared' == 'other'",
        "a.status asUpperCase == 'OPEN'",
        "a.status == a.mode",
        "a.status is 'open' and a.status != 'cancelled'",
        "a.level is number and a.level > 7",
        "\n  let strictness = 'high'\n  from strictness == 'low'",
        "\n  let isOn = one => one == 'on'\n  from isOn(a.status) or isOn(a.mode)",
        "\n  let wanted = a.level match\n    1 |> 'open'\n    |> 'none'\n  from wanted == a.status",
    ] {
        assert_eq!(load(condition, &[orders()]), Ok(()), "{condition}");
    }
}

#[test]
fn a_value_needs_to_be_possible_under_only_one_of_several_schemas() {
    let with = |mode: Json| object(json!({ "mode": mode }));
    let [soft, hard] = ["soft", "hard"].map(|one| with(json!({ "const": one })));
    let both = [soft.clone(), hard];
    for condition in ["a.mode == 'hard'", "a.mode is 'hard'", "a is { mode: 'hard' }"] {
        assert_eq!(load(condition, &both), Ok(()));
        assert_eq!(judge(condition, &soft, r#"{"mode":"soft"}"#), "false");
    }
    assert_eq!(load("a.mode == 'hard' or a.mode == 'soft'", &both), Ok(()));
    assert!(load("a.mode == 'hart'", &both).is_err());
    assert_eq!(load("a.mode == 'hart'", &[soft, with(json!({ "type": "string" }))]), Ok(()));
}

fn free_form() -> Json {
    let mut schema = object(json!({
        "to": { "type": "object" },
        "named": object(json!({ "name": { "type": "string" } })),
        "body": { "type": "string" },
        "amount": { "type": "number" },
        "other": {},
    }));
    schema["required"] = json!(["to"]);
    schema
}

#[test]
fn a_key_in_another_letter_case_fails_the_rule_that_looks_for_it() {
    let padding = String::from_iter((0..40).map(|n| format!(r#""k{n}":1,"#)));
    for condition in [
        "a.to is { country: 'KP' }",
        "a.to is { country?: 'SE' }",
        "a.to->'country' == 'KP'",
        "a.to->('coun' + 'try') == 'KP'",
        "({ zip = 1 } with a.to)->'country' == 'KP'",
        "a.to keys any key => key == 'country'",
        "a.to keys any key => key is 'country'",
        "a.to entries any entry => { 'country' -> true }->(entry.key) == true",
        "(a.to keys all key => a.to->key != nothing) and a.to->'country' == 'KP'",
    ] {
        for padding in ["", &padding] {
            let judge = |keys: &str| {
                judge(condition, &free_form(), &format!(r#"{{"to":{{{padding}{keys}}}}}"#))
            };
            for keys in [r#""Country":"KP""#, r#""COUNTRY":"KP","country":"SE""#] {
                assert_eq!(judge(keys), "write `country` in just that letter case", "{condition}");
            }
            let harmless = judge(r#""country":"KP","Kp":1,"To":{"Country":1}"#);
            assert!(["true", "false"].contains(&&*harmless), "{condition}: {harmless}");
        }
    }
    let body = r#"{"to":{"Country":"KP"},"body":"{\"Country\":1}"}"#;
    for condition in [
        "a.to == { country = 'KP' }",
        "{ country = 'KP' } == a.to",
        "a.body is text and a.body parseJson is { country: 1 }",
    ] {
        assert!(crate::Lookalike::is_said_by(&judge(condition, &free_form(), body)));
    }
}

#[test]
fn a_rule_may_read_two_spellings_and_sees_undeclared_fields() {
    let either = "a.to->'id' == 1 or a.to->'ID' == 1";
    for (to, verdict) in [(r#"{"id":2}"#, "false"), (r#"{"ID":1}"#, "true")] {
        assert_eq!(judge(either, &free_form(), &format!(r#"{{"to":{to}}}"#)), verdict);
    }
    let by_value = "a.body is text and { 'SE' -> true }->(a.body) == true";
    assert_eq!(judge(by_value, &free_form(), r#"{"to":{},"body":"se"}"#), "false");
    let undeclared = "a.named != nothing and a.named->'country' == 'KP'";
    assert_eq!(judge(undeclared, &free_form(), r#"{"to":{},"named":{"country":"KP"}}"#), "true");
    assert!(judge(undeclared, &free_form(), r#"{"to":{},"named":{"Country":1}}"#).contains("case"));
}

#[test]
fn looking_up_every_key_of_a_large_record_takes_linear_work() {
    let keys = Vec::from_iter((0..20_000).map(|n| format!(r#""key{n}":1"#))).join(",");
    let condition = "a.to keys all key => a.to->(key + '') == 1";
    let program = rule(condition, &free_form()).unwrap();
    let limits = Limits { steps: 1_000_000, ..Limits::default() };
    let given = format!(r#"{{"a":{{"to":{{{keys}}}}}}}"#);
    assert_eq!(program.run(&given, &Isolated::default(), limits).unwrap().json, "true");
}

const UNHELD: [&str; 4] =
    ["1e-30", "1e40", "-1e40", "1.234567890123456789012345678901234567890123"];

#[test]
fn what_a_rule_does_not_read_cannot_fail_it() {
    let nested = format!("{}1{}", "[".repeat(250), "]".repeat(250));
    for odd in UNHELD.into_iter().chain([&*nested]) {
        let arguments = format!(
            r#"{{"other":[{odd}],"x":{odd},"to":{{"n":{odd}}},"named":{{"name":7}},"amount":50.5}}"#
        );
        for condition in [
            "a.amount is number and a.amount == 50.5",
            "a.other is [value] and a.other count == 1",
            "a.to values all one => one != 'secret'",
            "a.named != nothing",
        ] {
            assert_eq!(judge(condition, &free_form(), &arguments), "true", "{condition}");
        }
    }
}

#[test]
fn a_rule_that_depends_on_what_cannot_be_held_fails() {
    for odd in UNHELD {
        let arguments = format!(r#"{{"amount":{odd},"to":{{"n":{odd}}},"body":"{odd}"}}"#);
        for condition in [
            "a.amount is number and a.amount > 50",
            "a.amount != nothing and a.amount > 0",
            "a.amount == 0",
            "a.amount is 0",
            "a is { amount: not 0 }",
            "a.amount",
            "a.amount::text",
            "a.amount is number and [1]->(a.amount) == nothing",
            "a.to values where is number sum",
            "a.to values where is number max",
            "a.to values distinct count",
            "a.body::number == nothing",
            "a.body is text and a.body parseJson == 0",
        ] {
            let said = judge(condition, &free_form(), &arguments);
            assert!(said.contains("28 digits"), "{condition} with {odd}: {said}");
        }
        assert_eq!(judge("a.to", &free_form(), &arguments), format!(r#"{{"n":{odd}}}"#));
    }
    let huge = r#"{"to":{},"body":"[1e999]","amount":"many"}"#;
    assert!(
        judge("a.body is text and a.body parseJson == nothing", &free_form(), huge)
            .contains("held")
    );
    for condition in ["a.amount is number", "a.amount == nothing", "a.amount != 1", "a"] {
        assert!(judge(condition, &free_form(), huge).contains("must be"), "{condition}");
    }
}

#[test]
fn an_odd_date_fails_only_the_rule_that_reads_it() {
    let run = |result: &str, limits| {
        let source = format!("param a: {{ due: date, ids: [uuid], n: number }}\nfrom {result}");
        let given = r#"{"a":{"due":"soon","ids":["x"],"n":1}}"#;
        compile(&source).unwrap().judging("a").run(given, &Isolated::default(), limits)
    };
    assert_eq!(run("a.n + a.ids count", Limits::default()).unwrap().json, "2");
    assert!(run("a.due > 2031-01-01", Limits::default()).is_err());
    let starved = run("a.n", Limits { steps: 2, ..Limits::default() });
    assert!(matches!(starved, Err(Failure::Fault { code: crate::FaultCode::OutOfFuel, .. })));
}

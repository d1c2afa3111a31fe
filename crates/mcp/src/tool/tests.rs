use serde_json::{Value, json};

use super::{Contract, Definition, Drift, Effort, Listing, Misfit};
use crate::{Arguments, Era};

fn tool(mut members: Value) -> Definition {
    members["name"] = "t".into();
    serde_json::from_value(members).unwrap()
}

#[test]
fn a_deep_mistake_under_recursive_alternatives_is_explained_without_trying_every_path() {
    let args = json!({ "type": "array", "items": { "$ref": "#/$defs/F" } });
    let branches = ["and", "or", "not"].map(
        |op| json!({ "type": "object", "properties": { "args": args, "op": { "const": op } } }),
    );
    let schema = json!({
        "properties": { "a": { "$ref": "#/$defs/F" } },
        "$defs": { "F": { "anyOf": branches } },
    });
    let nested = (0..30).fold(json!(5), |inner, _| json!({ "args": [inner], "op": "not" }));
    let complaint = check(schema, &json!({ "a": nested }).to_string()).unwrap_err();
    assert!(complaint.starts_with("a: the value must fit one of [{"), "{complaint}");
}

fn listed(members: Value, era: Era) -> Value {
    let mut json = String::new();
    Listing::of(&tool(members), false).unwrap().write("t", era, &mut json);
    serde_json::from_str(&json).unwrap()
}

fn listed_input(schema: Value) -> Value {
    listed(json!({ "inputSchema": schema }), Era::Legacy)["inputSchema"].take()
}

fn check(schema: Value, arguments: &str) -> Result<(), String> {
    let contract = Contract::of(&tool(json!({ "inputSchema": schema })))?;
    contract.check(&Arguments::parse(arguments, 128)?, Effort::Full).map_err(
        |misfit| match misfit {
            Misfit::Because(why) => why,
            Misfit::Unchecked => "unchecked".into(),
        },
    )
}

#[test]
fn shorthands_are_spelt_out_but_data_is_left_alone() {
    let default = json!({ "type": "array", "title": null });
    let schema = json!({ "required": null, "properties": {
        "any": true, "items": { "type": "array" }, "style": { "default": default },
    }});
    let repaired = json!({ "type": "object", "properties": {
        "any": {}, "items": { "type": "array", "items": {} }, "style": { "default": default },
    }});
    assert_eq!(listed_input(schema), repaired);
}

#[test]
fn a_flattened_choice_is_still_enforced() {
    let schema = json!({
        "$defs": { "ById": {
            "properties": { "by": { "const": "id" }, "id": { "type": "integer" } },
            "required": ["by", "id"],
        }},
        "oneOf": [
            { "$ref": "#/$defs/ById" },
            { "properties": { "by": { "const": "name" } }, "required": ["by"] },
        ],
    });
    let flat = listed_input(schema.clone());
    assert_eq!(flat.get("oneOf"), None);
    assert_eq!(flat["required"], json!(["by"]));
    assert_eq!(
        flat["properties"]["by"],
        json!({ "anyOf": [{ "const": "id" }, { "const": "name" }] })
    );
    assert_eq!(check(schema.clone(), r#"{"by":"id","id":1}"#), Ok(()));
    assert!(check(schema, r#"{"by":"id"}"#).is_err());
}

#[test]
fn a_schema_that_refers_to_itself_ends() {
    let schema = json!({ "allOf": [{ "$ref": "#" }, { "$ref": "#" }], "required": ["a"] });
    assert_eq!(listed_input(schema.clone())["required"], json!(["a"]));
    assert!(check(schema, "{}").is_err());
}

#[test]
fn unusable_input_schemas_are_refused() {
    for schema in [
        json!({ "type": "string" }),
        json!({ "properties": { "a": { "type": "strng" } } }),
        json!({ "properties": { "a": { "$ref": "http://127.0.0.1:1/a.json" } } }),
        json!({ "properties": { "a": { "type": "number", "x-mcp-header": "A" } } }),
        json!({ "properties": { "a": { "items": { "type": "string", "x-mcp-header": "A" } } } }),
    ] {
        assert!(Contract::of(&tool(json!({ "inputSchema": schema }))).is_err(), "{schema}");
    }
}

#[test]
fn only_legacy_clients_get_a_wrapped_output_schema() {
    let list = |to| json!({ "type": "array", "items": { "$ref": to }, "$defs": { "N": {} } });
    let members = json!({ "outputSchema": list("#/$defs/N") });
    assert_eq!(listed(members.clone(), Era::Modern)["outputSchema"], list("#/$defs/N"));
    assert_eq!(
        listed(members, Era::Legacy)["outputSchema"]["properties"]["result"],
        list("#/properties/result/$defs/N")
    );
}

#[test]
fn faults_name_the_place_and_not_the_value() {
    let schema = json!({ "properties": { "lines": { "items": {
        "properties": { "price": { "type": "number" } },
    }}}});
    let fault = check(schema, r#"{"lines":[{},{"price":"hush"}]}"#).unwrap_err();
    assert_eq!(fault, r#"lines[1].price: the value is not of type "number""#);
}

#[test]
fn arguments_that_parsers_could_read_differently_are_refused() {
    let repeated = check(json!({}), r#"{"a":{"id":1,"\u0069d":2}}"#).unwrap_err();
    assert!(repeated.starts_with("the key `id` appears twice"), "{repeated}");
    let nested =
        |levels: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1));
    assert_eq!(check(json!({}), &nested(128)), Ok(()));
    assert!(check(json!({}), &nested(129)).unwrap_err().contains("limits.json_nesting"));
}

#[test]
fn only_descriptions_and_optional_parameters_drift_harmlessly() {
    let reviewed = json!({ "description": "old", "inputSchema": {
        "properties": { "description": { "type": "string", "description": "old" } },
    }});
    let drift = |pointer: &str, key: &str, value: Value| {
        let mut current = reviewed.clone();
        current.pointer_mut(pointer).unwrap()[key] = value;
        Drift::between(&tool(reviewed.clone()), &tool(current))
    };
    let harmless = |names: &[&str]| Drift::Harmless {
        new_parameters: names.iter().map(ToString::to_string).collect(),
    };
    let parameter = "/inputSchema/properties/description";
    assert_eq!(drift("", "description", "old".into()), Drift::None);
    assert_eq!(drift("", "description", "new".into()), harmless(&[]));
    assert_eq!(drift(parameter, "description", "new".into()), harmless(&[]));
    assert_eq!(drift("/inputSchema/properties", "cc", json!({})), harmless(&["cc"]));
    assert_eq!(drift(parameter, "type", "number".into()), Drift::Breaking);
    assert_eq!(drift("/inputSchema", "properties", json!({})), Drift::Breaking);
    assert_eq!(drift("/inputSchema", "required", json!(["description"])), Drift::Breaking);
    assert_eq!(drift("", "annotations", json!({ "readOnlyHint": true })), Drift::Breaking);
}

#[test]
fn a_check_that_would_take_too_much_is_given_up() {
    let of =
        |a: Value, definitions: Value| json!({ "properties": { "a": a }, "$defs": definitions });
    let link = |n: usize| json!({ "$ref": format!("#/$defs/{n}") });
    let steps = |count: usize, step: &dyn Fn(Value) -> Value| {
        let all = (0..count).map(|n| (n.to_string(), step(link(n + 1))));
        of(link(0), all.chain([(count.to_string(), json!({ "type": "integer" }))]).collect())
    };
    let looking_ahead = of(json!({ "pattern": "(?=.*[0-9])(?=.*[A-Z]).{8,}" }), json!({}));
    let long = json!({ "a": "a".repeat(300_000) }).to_string();
    assert_eq!(check(looking_ahead.clone(), &long).unwrap_err(), "unchecked");
    assert_eq!(check(looking_ahead.clone(), r#"{"a":"Password1"}"#), Ok(()));
    let of_names = json!({ "patternProperties": { "(?=.*[0-9]).{8,}": false } });
    assert_eq!(
        check(of_names, &json!({ "a".repeat(300_000): 1 }).to_string()).unwrap_err(),
        "unchecked"
    );
    let not_blank = of(json!({ "items": { "pattern": r"^(?!\s*$).+" } }), json!({}));
    assert_eq!(check(not_blank, &json!({ "a": vec!["a".repeat(14_000); 3] }).to_string()), Ok(()));
    let refusal = check(looking_ahead, r#"{"a":"password"}"#).unwrap_err();
    assert!(refusal.starts_with("a: the value does not match") && !refusal.contains("password"));

    let doubling = steps(60, &|next| json!({ "anyOf": [next, { "not": { "not": next } }] }));
    assert!(check(doubling, r#"{"a":"text"}"#).is_err());
    assert!(check(steps(20_000, &|next| next), "{}").unwrap_err().contains("lead on"));
    assert!(check(steps(190, &|next| next), r#"{"a":"text"}"#).unwrap_err().contains("integer"));
    let nested = steps(20_000, &|next| json!({ "items": next }));
    assert_eq!(check(nested, r#"{"a":[[]]}"#), Ok(()));
    // Each level of the arguments goes down the whole chain again.
    let mut looping = steps(190, &|next| next);
    looping["$defs"]["190"] = json!({ "type": "array", "items": link(0) });
    assert!(
        check(looping, &format!(r#"{{"a":{}1{}}}"#, "[".repeat(120), "]".repeat(120))).is_err()
    );
}

#[test]
fn many_faults_are_not_all_collected() {
    let required = Vec::from_iter((0..1000).map(|n| format!("field{n}")));
    let schema = json!({ "properties": { "rows": { "items": { "required": required } } } });
    let refusal = check(schema, &json!({ "rows": vec![json!({}); 100_000] }).to_string());
    assert_eq!(refusal.unwrap_err(), r#"rows[0]: "field0" is a required property"#);
}

#[test]
fn a_pattern_means_what_its_author_meant() {
    for (pattern, fits, misfits) in [
        (r"^[\w-.]+$", "a-b.c", "a/b"),
        (r"^[+-\d]+$", "+-1", ","),
        (r"^(?!x)[\w-\s]+$", "a -", "xa"),
        (r"^[[(]a$", "[a", "a"),
        (r"^{[a-z]{2}}$", "{ab}", "{abc}"),
        (r"^a[^]b$", "a\nb", "ab"),
        (r"^[[:alpha:]]+$", "xyz", "1"),
        (r"^[_[:xdigit:][:space:]]+$", "_f 0\n", "g"),
    ] {
        let schema = json!({ "properties": { "a": { "pattern": pattern } } });
        let fit = |text| check(schema.clone(), &json!({ "a": text }).to_string());
        assert_eq!(fit(fits), Ok(()), "{pattern}");
        assert!(fit(misfits).is_err(), "{pattern}");
        assert!(tool(json!({ "inputSchema": schema })).patterns_bytes() < 1 << 20, "{pattern}");
    }
}

#[test]
fn a_server_is_left_to_fill_in_the_defaults_that_it_requires() {
    let part = json!({ "properties": { "a": { "default": 1 }, "b": {} }, "required": ["a", "b"] });
    let mut schema = part.clone();
    schema["properties"]["list"] = json!({ "items": part });
    let definition = tool(json!({ "inputSchema": schema }));
    let fits = |contract: Result<Contract, String>, json| {
        contract.unwrap().check(&Arguments::parse(json, 128).unwrap(), Effort::Full).is_ok()
    };
    assert!(fits(Contract::of_server(&definition), r#"{"b":1,"list":[{"b":1}]}"#));
    assert!(!fits(Contract::of_server(&definition), r#"{"b":1,"list":[{"a":1}]}"#));
    assert!(!fits(Contract::of(&definition), r#"{"b":1}"#));
}

//! Finding one's way in a JSON Schema.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

pub(crate) type Schema = Map<String, Value>;

const HOLD_SCHEMAS: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const HOLD_NAMED_SCHEMAS: [&str; 6] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];

/// Visits `schema` and each schema in it, but never data such as a `default`, and never takes a
/// property called `items` for the keyword.
pub fn each_schema(schema: &mut Value, visit: &mut impl FnMut(&mut Schema)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|schema| each_schema(schema, visit)),
        Value::Object(schema) => {
            visit(schema);
            for (keyword, value) in schema {
                if HOLD_SCHEMAS.contains(&keyword.as_str()) {
                    each_schema(value, visit);
                } else if let Value::Object(named) = value
                    && HOLD_NAMED_SCHEMAS.contains(&keyword.as_str())
                {
                    named.values_mut().for_each(|schema| each_schema(schema, visit));
                }
            }
        }
        _ => {}
    }
}

pub(super) fn allows_type(schema: &Schema, name: &str) -> bool {
    match schema.get("type") {
        Some(Value::Array(names)) => names.iter().any(|listed| listed == name),
        other => other.is_some_and(|only| only == name),
    }
}

/// Whether draft 7 and 2020-12 would read `schema` differently.
pub(super) fn needs_draft_7(schema: &mut Value) -> bool {
    let mut found = false;
    each_schema(schema, &mut |schema| {
        found |=
            schema.get("items").is_some_and(Value::is_array) || schema.contains_key("dependencies");
    });
    found
}

/// Takes out of `required` what has a default. It stays out of `not`, `if` and `oneOf`, where to
/// ask less of a branch can be to refuse more.
pub(super) fn waive_defaults(schema: &mut Value) {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let waived = properties.filter(|(_, property)| property.get("default").is_some());
    let waived = BTreeSet::from_iter(waived.map(|(name, _)| name.clone()));
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (&**keyword, value) {
            ("required", Value::Array(names)) => {
                names.retain(|name| name.as_str().is_none_or(|name| !waived.contains(name)))
            }
            ("properties", Value::Object(named)) => named.values_mut().for_each(waive_defaults),
            ("allOf" | "anyOf" | "items" | "prefixItems", Value::Array(all)) => {
                all.iter_mut().for_each(waive_defaults)
            }
            ("additionalProperties" | "items", inner) => waive_defaults(inner),
            _ => {}
        }
    }
}

/// Replaces `allOf`, `anyOf` and `oneOf` at the root by plain properties that accept at least what
/// they did. Returns whether there were any.
pub(super) fn flatten_root(root: &mut Value) -> bool {
    if !COMBINATORS.iter().any(|keyword| root.get(keyword).is_some()) {
        return false;
    }
    let mut references_left = 256;
    let Shape { properties, required } = shape(root, root, &mut references_left);
    let Some(root) = root.as_object_mut() else { return false };
    root.retain(|keyword, _| !COMBINATORS.contains(&keyword.as_str()));
    root.insert("properties".into(), properties.into());
    if !required.is_empty() {
        root.insert("required".into(), required.into());
    }
    true
}

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

struct Shape {
    properties: Schema,
    required: Vec<Value>,
}

/// `references_left` ends cycles, and schemas that double at each step.
fn shape(schema: &Value, root: &Value, references_left: &mut u32) -> Shape {
    let mut whole = Shape {
        properties: schema["properties"].as_object().cloned().unwrap_or_default(),
        required: schema["required"].as_array().cloned().unwrap_or_default(),
    };
    let branches = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let referred = (schema["$ref"].as_str().filter(|_| *references_left > 0))
        .and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    *references_left -= u32::from(referred.is_some());

    for part in branches("allOf").chain(referred) {
        whole.and(shape(part, root, references_left));
    }
    for keyword in ["anyOf", "oneOf"] {
        let choices = branches(keyword).map(|choice| shape(choice, root, references_left));
        if let Some(either) = choices.reduce(Shape::or) {
            whole.and(either);
        }
    }
    whole
}

impl Shape {
    fn and(&mut self, other: Self) {
        for (name, schema) in other.properties {
            self.properties.entry(name).or_insert(schema);
        }
        for name in other.required {
            if !self.required.contains(&name) {
                self.required.push(name);
            }
        }
    }

    fn or(mut self, other: Self) -> Self {
        for (name, theirs) in other.properties {
            let ours = self.properties.entry(name).or_insert_with(|| theirs.clone());
            if *ours == theirs {
                continue;
            }
            let is_bare = ours.as_object().is_some_and(|ours| ours.len() == 1);
            match ours.get_mut("anyOf").and_then(Value::as_array_mut) {
                Some(choices) if is_bare => choices.push(theirs),
                _ => *ours = serde_json::json!({ "anyOf": [ours, theirs] }),
            }
        }
        self.required.retain(|name| other.required.contains(name));
        self
    }
}

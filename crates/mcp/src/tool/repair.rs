//! Turning a definition into a listing that every known client accepts.

use serde_json::{Map, Value, json};

use super::contract::compile;
use super::schema::{allows_type, each_schema, flatten_root, needs_draft_7};
use super::{Aliases, Definition};
use crate::{Era, quote};

const DESCRIPTION_CHARS_MAX: usize = 4096;
const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

type Repairs = Vec<&'static str>;

/// A tool's entry in `tools/list` as ready JSON, all but its name.
#[derive(Debug)]
pub struct Listing {
    modern: String,
    /// Present where the legacy era needs the output schema wrapped in an object.
    legacy: Option<String>,
    pub aliases: Aliases,
    /// What was changed, for the operator.
    pub repairs: Repairs,
}

impl Listing {
    /// Fails with the reason why the tool cannot be published.
    pub fn of(definition: &Definition, read_only: bool) -> Result<Self, String> {
        let source = definition.json();
        if source["execution"]["taskSupport"] == "required" {
            return Err("it runs only as a task, and tasks are not relayed".into());
        }
        let mut repairs = Repairs::new();
        let mut input = sound_input(definition, &mut repairs)?;
        if flatten_root(&mut input) {
            repairs.push("flattened allOf, anyOf or oneOf at the root of the input schema");
        }
        suit_models(&mut input, &mut repairs);
        spell_out(&mut input, &mut repairs);
        let aliases = Aliases::given_to(&mut input);
        if !aliases.is_empty() {
            repairs.push("gave a parameter a name that models' APIs take");
        }

        let mut tool = source.as_object().cloned().unwrap_or_default();
        tool.retain(|key, value| !matches!(&**key, "name" | "execution") && !value.is_null());
        let members = tool.len();
        tool.retain(|key, value| is_well_formed(key, value));
        if tool.len() < members {
            repairs.push("dropped a malformed title, description, icon, annotation or _meta");
        }
        if let Some(Value::String(description)) = tool.get_mut("description") {
            *description = format!("{description:.DESCRIPTION_CHARS_MAX$}");
        }
        tool.insert("inputSchema".into(), input);
        tool.insert("annotations".into(), annotations(&source["annotations"], read_only));
        let output =
            tool.shift_remove("outputSchema").and_then(|schema| output(schema, &mut repairs));

        let entry = |output: Option<Value>| {
            let mut tool = tool.clone();
            tool.extend(output.map(|schema| ("outputSchema".to_owned(), schema)));
            Value::from(tool).to_string().split_off(1)
        };
        let needs_wrapping = output.as_ref().filter(|schema| schema["type"] != "object");
        let legacy = needs_wrapping.map(|schema| entry(wrapped(schema.clone())));
        repairs.sort_unstable();
        repairs.dedup();
        Ok(Self { modern: entry(output), legacy, aliases, repairs })
    }

    pub fn write(&self, name: &str, era: Era, out: &mut String) {
        let rest = self.legacy.as_ref().filter(|_| era == Era::Legacy).unwrap_or(&self.modern);
        out.extend([r#"{"name":"#, &quote(name), ",", rest]);
    }

    /// Whether legacy clients expect structured content under `result`.
    pub fn wraps_output(&self) -> bool {
        self.legacy.is_some()
    }
}

/// The input schema as its author meant it: a schema for an object.
pub(super) fn sound_input(definition: &Definition, repairs: &mut Repairs) -> Result<Value, String> {
    let mut schema = match &definition.json()["inputSchema"] {
        Value::Object(schema) => schema.clone(),
        Value::Null | Value::Bool(true) => Map::new(),
        _ => return Err("its input schema is not an object".into()),
    };
    if schema.get("type").is_some_and(|kind| !kind.is_null()) && !allows_type(&schema, "object") {
        return Err("its input schema does not describe an object".into());
    }
    if schema.insert("type".into(), "object".into()) != Some("object".into()) {
        repairs.push("gave the input schema `type: object`");
    }
    let mut schema = schema.into();
    drop_nulls(&mut schema, repairs);
    update_draft_4(&mut schema, repairs);
    Ok(schema)
}

/// Schemas that are made from OpenAPI 3.0 have these, whatever dialect they name.
fn update_draft_4(schema: &mut Value, repairs: &mut Repairs) {
    each_schema(schema, &mut |schema| {
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            let Some(&Value::Bool(is_set)) = schema.get(flag) else { continue };
            schema.shift_remove(flag);
            let limit = is_set.then(|| schema.shift_remove(bound)).flatten();
            schema.extend(limit.map(|limit| (flag.to_owned(), limit)));
            repairs.push("wrote an exclusive bound as a number");
        }
        if schema.get("required").is_some_and(Value::is_boolean) {
            schema.shift_remove("required");
            repairs.push("dropped a `required` that was no list");
        }
        if schema.get("$schema").and_then(Value::as_str).is_some_and(|uri| uri.contains("draft-04"))
        {
            schema.shift_remove("$schema");
        }
    });
}

/// Anthropic's API takes only what is valid in 2020-12, and OpenAI's only a plain object at the
/// root. Calls are still held to the schema as it was.
fn suit_models(input: &mut Value, repairs: &mut Repairs) {
    let mut has_tuples = false;
    each_schema(input, &mut |schema| {
        if schema.get("items").is_some_and(Value::is_array) {
            has_tuples = true;
            let rest = schema.shift_remove("additionalItems").filter(Value::is_object);
            let tuple = schema.insert("items".into(), rest.unwrap_or(json!({})));
            schema.extend(tuple.map(|tuple| ("prefixItems".to_owned(), tuple)));
        }
    });
    let Some(root) = input.as_object_mut() else { return };
    if has_tuples {
        root.shift_remove("$schema");
        repairs.push("wrote a tuple with `prefixItems`");
    }
    if ["not", "enum", "const"]
        .map(|keyword| root.shift_remove(keyword))
        .iter()
        .any(Option::is_some)
    {
        repairs.push("left `not`, `enum` or `const` out of the root of the input schema");
    }
    root.entry("properties").or_insert(json!({}));
}

/// Servers written in Go and Java send an empty list or map as null.
fn drop_nulls(schema: &mut Value, repairs: &mut Repairs) {
    each_schema(schema, &mut |schema| {
        let keywords = schema.len();
        schema
            .retain(|keyword, value| !value.is_null() || matches!(&**keyword, "const" | "default"));
        if schema.len() < keywords {
            repairs.push("dropped a keyword that was null");
        }
    });
}

/// Writes out two shorthands that clients choke on. Neither changes what the schema accepts.
fn spell_out(schema: &mut Value, repairs: &mut Repairs) {
    each_schema(schema, &mut |schema| {
        if allows_type(schema, "array") && schema.get("items").is_none_or(Value::is_boolean) {
            schema.insert("items".into(), json!({}));
            repairs.push("gave an array `items`");
        }
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
        for property in properties.into_iter().flat_map(Map::values_mut) {
            if let Value::Bool(allowed) = *property {
                *property = if allowed { json!({}) } else { json!({ "not": {} }) };
                repairs.push("wrote a boolean property schema as an object");
            }
        }
    });
}

fn output(mut schema: Value, repairs: &mut Repairs) -> Option<Value> {
    drop_nulls(&mut schema, repairs);
    if !schema.is_object() || needs_draft_7(&mut schema) || compile(&schema).is_err() {
        repairs.push("dropped an output schema that clients cannot compile");
        return None;
    }
    let members = schema.as_object_mut()?;
    if members.get("$schema").and_then(Value::as_str).is_some_and(|uri| !uri.contains("2020-12")) {
        // What is left reads the same in the default dialect, so this is not worth a signal.
        members.shift_remove("$schema");
    }
    spell_out(&mut schema, repairs);
    Some(schema)
}

/// `schema` under the key `result`, with its references still pointing at the same places.
fn wrapped(mut schema: Value) -> Option<Value> {
    each_schema(&mut schema, &mut |schema| {
        if let Some(Value::String(reference)) = schema.get_mut("$ref")
            && (reference == "#" || reference.starts_with("#/"))
        {
            reference.insert_str(1, "/properties/result");
        }
    });
    schema.as_object_mut()?.shift_remove("$schema");
    let wrapper =
        json!({ "type": "object", "properties": { "result": schema }, "required": ["result"] });
    compile(&wrapper).is_ok().then_some(wrapper)
}

fn annotations(source: &Value, read_only: bool) -> Value {
    let mut annotations = source.as_object().cloned().unwrap_or_default();
    annotations.retain(|key, value| match key.as_str() {
        "title" => value.is_string(),
        key => !HINTS.contains(&key) || value.is_boolean(),
    });
    annotations.insert("readOnlyHint".into(), read_only.into());
    annotations.into()
}

fn is_well_formed(key: &str, value: &Value) -> bool {
    let is_list_of = |value: &Value, test: &dyn Fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(test))
    };
    let is_icon = |icon: &Value| {
        icon["src"].is_string()
            && icon.get("mimeType").is_none_or(Value::is_string)
            && icon.get("sizes").is_none_or(|sizes| is_list_of(sizes, &Value::is_string))
            && icon.get("theme").is_none_or(|theme| theme == "light" || theme == "dark")
    };
    match key {
        "title" | "description" => value.is_string(),
        "annotations" | "_meta" => value.is_object(),
        "icons" => is_list_of(value, &is_icon),
        _ => true,
    }
}

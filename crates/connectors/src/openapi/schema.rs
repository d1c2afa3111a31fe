//! From a document's schemas to self-contained JSON Schema of a size that a model can read.
//!
//! What is left out only ever widens a schema. The API remains the judge of what it takes.

use serde_json::{Map, Value, json};

use super::{Document, items, members};
use crate::operation::file_schema;

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const COUNTS: [&str; 4] = ["minLength", "maxLength", "minItems", "maxItems"];
const COMBINATIONS_DEEP_MAX: usize = 24;

/// How much of a schema is spelt out.
#[derive(Clone, Copy)]
pub struct Detail {
    /// Levels of objects.
    pub depth: usize,
    pub description_chars: usize,
    pub enum_values: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Request,
    /// A request in which binary strings are files.
    Upload,
    Response,
}

pub struct Writer<'d> {
    document: &'d Document,
    detail: Detail,
    purpose: Purpose,
    /// The schemas being written, so that one inside itself is noticed.
    open: Vec<&'d Value>,
    /// References can make a schema double at each step. Past this, the rest is left open.
    pub steps_left: usize,
}

type Schema = Map<String, Value>;

pub fn is_file(schema: &Value) -> bool {
    schema["type"] == "file"
        || schema["format"] == "binary"
        || schema["contentMediaType"].is_string()
}

pub fn shortened(text: &str, chars: usize) -> String {
    let text = text.trim();
    format!("{text:.chars$}{}", if text.chars().nth(chars).is_some() { "…" } else { "" })
}

impl<'d> Writer<'d> {
    pub(super) fn new(
        document: &'d Document,
        detail: Detail,
        purpose: Purpose,
        steps: usize,
    ) -> Self {
        Self { document, detail, purpose, open: Vec::new(), steps_left: steps }
    }

    pub fn write(&mut self, written: &'d Value, depth: usize) -> Result<Schema, String> {
        let source = self.document.resolve(written)?;
        let mut schema = Schema::new();
        if self.purpose == Purpose::Upload && is_file(source) {
            return Ok(file_schema().as_object().cloned().unwrap_or_default());
        }
        self.copy_type(source, &mut schema);
        let is_inside_itself = self.open.iter().any(|open| std::ptr::eq(*open, source));
        self.steps_left = self.steps_left.saturating_sub(1);
        if is_inside_itself {
            let name = written["$ref"].as_str().and_then(|path| path.rsplit('/').next());
            let note = format!("Another {:.64}, like the one around it.", name.unwrap_or("value"));
            schema.insert("description".into(), note.into());
        } else if self.steps_left > 0 && self.open.len() < COMBINATIONS_DEEP_MAX {
            self.open.push(source);
            self.copy_bounds(source, &mut schema);
            self.copy_structure(source, depth, &mut schema)?;
            self.copy_combinations(source, depth, &mut schema)?;
            self.open.pop();
        }
        if !is_inside_itself {
            self.describe([written, source], &mut schema);
        }
        let nullable = |schema: &Value| schema["nullable"] == true || schema["x-nullable"] == true;
        if nullable(source) || nullable(written) {
            admit_null(&mut schema);
        }
        Ok(schema)
    }

    pub fn describe(&self, sources: [&Value; 2], schema: &mut Schema) {
        let text = sources.into_iter().find_map(|source| source["description"].as_str());
        let chars = self.detail.description_chars;
        if let Some(text) = text.filter(|text| chars > 0 && !text.trim().is_empty()) {
            schema.insert("description".into(), shortened(text, chars).into());
        }
    }

    fn copy_type(&self, source: &Value, schema: &mut Schema) {
        let is_known = |kind: &Value| kind.as_str().is_some_and(|kind| TYPES.contains(&kind));
        let mut kinds = Vec::from_iter(items(&source["type"]).chain([&source["type"]]));
        kinds.retain(|kind| is_known(kind));
        kinds.sort_by_key(|kind| (**kind == "null", kind.as_str()));
        kinds.dedup();
        match kinds[..] {
            [] => {}
            [kind] => drop(schema.insert("type".into(), kind.clone())),
            _ => drop(schema.insert("type".into(), json!(kinds))),
        }
    }

    fn copy_bounds(&self, source: &Value, schema: &mut Schema) {
        if self.purpose == Purpose::Response {
            return;
        }
        let kind = source["type"].as_str();
        // Many documents list values that their own type would refuse.
        let fits = |value: &Value| match (kind, value) {
            (None, _) | (_, Value::Null) => true,
            (Some("string"), value) => value.is_string(),
            (Some("number" | "integer"), value) => value.is_number(),
            (Some("boolean"), value) => value.is_boolean(),
            _ => false,
        };
        for (key, value) in members(source) {
            let key = match &**key {
                "minimum" if source["exclusiveMinimum"] == true => "exclusiveMinimum",
                "maximum" if source["exclusiveMaximum"] == true => "exclusiveMaximum",
                key => key,
            };
            // Many documents quote their numbers.
            let is_bound = key.to_ascii_lowercase().ends_with("mum") || COUNTS.contains(&key);
            let unquoted = value
                .as_str()
                .filter(|_| is_bound)
                .and_then(|text| text.trim().parse().ok())
                .map(Value::Number);
            let value = unquoted.as_ref().unwrap_or(value);
            let is_kept = match key {
                "enum" => value.as_array().is_some_and(|all| {
                    (1..=self.detail.enum_values).contains(&all.len()) && all.iter().all(fits)
                }),
                "const" | "default" => fits(value) && value.to_string().len() < 100,
                "format" => value.is_string(),
                "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                    value.is_number()
                }
                _ => COUNTS.contains(&key) && value.is_u64(),
            };
            schema.extend(is_kept.then(|| (key.into(), value.clone())));
        }
    }

    fn copy_structure(
        &mut self,
        source: &'d Value,
        depth: usize,
        schema: &mut Schema,
    ) -> Result<(), String> {
        if source["items"].is_object() && source.get("prefixItems").is_none() {
            schema.insert("items".into(), self.write(&source["items"], depth)?.into());
        }
        if depth >= self.detail.depth {
            return Ok(());
        }
        let is_response = self.purpose == Purpose::Response;
        let one_way = if is_response { "writeOnly" } else { "readOnly" };
        let mut properties = Schema::new();
        for (name, property) in members(&source["properties"]) {
            if property[one_way] != true && self.document.resolve(property)?[one_way] != true {
                properties.insert(name.clone(), self.write(property, depth + 1)?.into());
            }
        }
        let is_asked = |name: &&str| {
            properties.contains_key(*name) || source["properties"].get(name).is_none()
        };
        let required = items(&source["required"]).filter_map(Value::as_str).filter(is_asked);
        let required = indexmap::IndexSet::<_>::from_iter(required.filter(|_| !is_response));
        schema.extend((!required.is_empty()).then(|| ("required".into(), json!(required))));
        schema.extend((!properties.is_empty()).then(|| ("properties".into(), properties.into())));
        match &source["additionalProperties"] {
            _ if source.get("patternProperties").is_some() || source.get("allOf").is_some() => {}
            Value::Bool(true) => drop(schema.insert("additionalProperties".into(), true.into())),
            others @ Value::Object(_) => {
                schema.insert("additionalProperties".into(), self.write(others, depth + 1)?.into());
            }
            _ => {}
        }
        Ok(())
    }

    fn copy_combinations(
        &mut self,
        source: &'d Value,
        depth: usize,
        schema: &mut Schema,
    ) -> Result<(), String> {
        for part in items(&source["allOf"]) {
            merge(schema, self.write(part, depth)?);
        }
        // Branches that are cut short overlap, so "exactly one" would refuse what is right.
        let branches = items(source.get("oneOf").unwrap_or(&source["anyOf"]));
        let mut choices = indexmap::IndexSet::<Value>::new();
        for branch in branches {
            choices.insert(self.write(branch, depth)?.into());
            if self.steps_left == 0 {
                return Ok(());
            }
        }
        match choices.first().and_then(Value::as_object) {
            Some(only) if choices.len() == 1 => merge(schema, only.clone()),
            Some(_) if !choices.contains(&json!({})) => {
                drop(schema.insert("anyOf".into(), json!(choices)))
            }
            _ => {}
        }
        Ok(())
    }
}

/// Gives `schema` what `part` adds to it.
fn merge(schema: &mut Schema, part: Schema) {
    for (key, value) in part {
        match (schema.get_mut(&key), value) {
            (_, Value::Object(_)) if key == "additionalProperties" => {}
            (Some(Value::Object(ours)), Value::Object(theirs)) if key == "properties" => {
                for (name, property) in theirs {
                    match (ours.get_mut(&name), property) {
                        (Some(Value::Object(known)), Value::Object(more)) => merge(known, more),
                        (_, property) => drop(ours.insert(name, property)),
                    }
                }
            }
            (Some(Value::Array(ours)), Value::Array(mut theirs)) if key == "required" => {
                theirs.retain(|name| !ours.contains(name));
                ours.extend(theirs);
            }
            (Some(_), _) => {}
            (None, value) => drop(schema.insert(key, value)),
        }
    }
}

fn admit_null(schema: &mut Schema) {
    let spellings =
        [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({ "type": "null" }))];
    for (key, absent) in spellings {
        match schema.get_mut(key) {
            Some(Value::Array(all)) if !all.contains(&absent) => all.push(absent),
            Some(one @ Value::String(_)) if *one != absent => *one = json!([one, absent]),
            _ => {}
        }
    }
}

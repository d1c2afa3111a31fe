//! Keeping a tool's output schema true of its screened results.

use filtrera::fold_case;
use mcp::tool::each_schema;
use serde_json::{Map, Value};

use crate::{Mask, Screen};

/// What any change to a value can make untrue.
const FRAGILE: [&str; 12] = [
    "const",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "else",
    "enum",
    "if",
    "minProperties",
    "not",
    "then",
    "uniqueItems",
];
const OF_TEXTS: [&str; 5] = ["format", "maxLength", "minLength", "pattern", "propertyNames"];
const OF_WHOLES: [&str; 2] = ["minItems", "required"];

impl Screen {
    /// It promises less, and no longer names what is always dropped.
    pub fn loosen(&self, schema: &mut Value) {
        each_schema(schema, &mut |schema| self.loosen_one(schema));
    }

    fn loosen_one(&self, schema: &mut Map<String, Value>) {
        schema.retain(|keyword, _| {
            let keyword = &&**keyword;
            let is_masked_away = !self.mask.is_empty() && OF_TEXTS.contains(keyword);
            let is_left_out = self.keep.is_some() && OF_WHOLES.contains(keyword);
            !(FRAGILE.contains(keyword) || is_masked_away || is_left_out)
        });
        // Items move up when one before them is left out.
        if self.keep.is_some() && schema.shift_remove("prefixItems").is_some() {
            schema.shift_remove("items");
        }
        if let Some(alternatives) = schema.shift_remove("oneOf") {
            schema.entry("anyOf").or_insert(alternatives);
        }
        let dropped = |name: &str| {
            let name = String::from_iter(fold_case(name));
            self.drop.iter().filter(move |field| field.path.last() == Some(&name))
        };
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| dropped(name.as_str().unwrap_or_default()).next().is_none());
        }
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|name, _| dropped(name).all(|field| field.path.len() > 1));
        }
        // A number that is masked becomes a text.
        if self.mask.iter().any(Mask::can_be_a_number)
            && let Some(kind) = schema.get_mut("type")
        {
            let kinds = kind.as_array().cloned().unwrap_or_else(|| vec![kind.clone()]);
            let has = |name: &str| kinds.iter().any(|kind| kind == name);
            if (has("number") || has("integer")) && !has("string") {
                *kind = kinds.into_iter().chain(["string".into()]).collect();
            }
        }
    }
}

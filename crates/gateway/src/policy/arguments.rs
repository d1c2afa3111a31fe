//! Making sure that a rule judges the arguments that the server will act on.

use std::borrow::Cow;

use mcp::{Arguments, Members};
use serde_json::Value;

/// Of the schemas that one value can be held to, through references and alternatives.
const SCHEMAS_MAX: usize = 256;

/// What is left out is there with its default.
pub fn with_defaults<'a>(arguments: &Arguments<'a>, schema: &Value) -> Cow<'a, str> {
    let absent = properties(schema).filter(|(name, _)| arguments.tree.get(name).is_none());
    let defaults =
        absent.filter_map(|(name, property)| Some((name, property.get("default")?.to_string())));
    let defaults = Vec::from_iter(defaults);
    if defaults.is_empty() {
        return arguments.text.into();
    }
    let edits = Vec::from_iter(defaults.iter().map(|(name, json)| (name.as_str(), Some(&**json))));
    Members::of(arguments.text).unwrap_or_default().edited(&edits).into()
}

/// The name that some key stands for in another letter case. Some servers read names in any case,
/// and would take `Amount` for the `amount` that a rule did not see.
pub fn lookalike<'a>(arguments: &Value, root: &'a Value) -> Option<&'a String> {
    let fold = |name: &str| name.to_uppercase().to_lowercase();
    let mut pending = vec![(arguments, vec![root])];
    while let Some((value, schemas)) = pending.pop() {
        let schemas = spread(schemas, root);
        let below = |part: &dyn Fn(&'a Value) -> &'a Value| {
            Vec::from_iter(schemas.iter().map(|schema| part(schema)).filter(|one| one.is_object()))
        };
        for item in value.as_array().into_iter().flatten().filter(|_| !schemas.is_empty()) {
            pending.push((item, below(&|schema| &schema["items"])));
        }
        for (key, member) in value.as_object().into_iter().flatten().filter(|_| !schemas.is_empty())
        {
            let mut known =
                schemas.iter().flat_map(|schema| properties(schema)).map(|(name, _)| name);
            if known.clone().all(|name| name != key)
                && let meant @ Some(_) = known.find(|name| fold(name) == fold(key))
            {
                return meant;
            }
            pending.push((member, below(&|schema| &schema["properties"][key])));
        }
    }
    None
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> + Clone {
    schema["properties"].as_object().into_iter().flatten()
}

/// With all that they refer to, or combine.
fn spread<'a>(mut schemas: Vec<&'a Value>, root: &'a Value) -> Vec<&'a Value> {
    for index in 0..SCHEMAS_MAX {
        let Some(&schema) = schemas.get(index) else { break };
        let referred =
            schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
        let combined =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array());
        for more in combined.flatten().chain(referred) {
            schemas.extend(schemas.iter().all(|known| !std::ptr::eq(*known, more)).then_some(more));
        }
    }
    schemas
}

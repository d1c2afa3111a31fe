//! Making sure that a rule judges the arguments that the server will act on.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use filtrera::{Lookalike, fold_case};
use mcp::{Arguments, Members};
use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};
use serde_json::Value;

/// What any call may cost. A unit is one look at a schema, a declared name or a pattern.
const WORK_PER_CALL: usize = 200_000;
/// What each of its values adds to that.
const WORK_PER_VALUE: usize = 32;
const WORK_TO_COMPILE_PATTERN: usize = 1000;
const PATTERN_BYTES_MAX: usize = 256 * 1024;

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

/// Refuses a key that stands for a declared name in another letter case. Some servers read names
/// in any case, and would take `Amount` for the `amount` that a rule did not see. The names that a
/// rule reads, declared or not, are watched as it runs.
pub fn check_spelling(arguments: &Value, root: &Value) -> Result<(), String> {
    let mut walk = Walk::new(root);
    let mut pending = vec![(arguments, walk.place(vec![root])?)];
    while let Some((value, place)) = pending.pop() {
        if place.schemas.is_empty() {
            continue;
        }
        walk.work_left = walk.work_left.saturating_add(WORK_PER_VALUE * parts(value));
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            if parts(item) > 0 {
                pending.push((item, walk.below(&place, Step::Item(index.min(place.positions)))?));
            }
        }
        for (key, member) in members(value) {
            let declared = place.names.get(key.as_str()).copied();
            if declared.is_none()
                && let Some(meant) = place.folded_names.get(&String::from_iter(fold_case(key)))
            {
                return Err(Lookalike((*meant).into()).to_string());
            }
            if parts(member) > 0 {
                let matches = place.patterns.iter().map(|pattern| walk.matches(pattern, key));
                let step = Step::Member { declared, matches: matches.collect::<Result<_, _>>()? };
                pending.push((member, walk.below(&place, step)?));
            }
        }
    }
    Ok(())
}

fn parts(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    members(&schema["properties"])
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Every schema that a value may be held to. Values that are reached alike share one, so the
/// schemas are gone through once for all the items of a list.
#[derive(Default)]
struct Place<'a> {
    schemas: Vec<&'a Value>,
    names: HashSet<&'a str>,
    folded_names: HashMap<String, &'a str>,
    /// Those of each schema in turn.
    patterns: Vec<&'a str>,
    /// How many items have a schema of their own.
    positions: usize,
}

/// As much of a key or an index as decides the schemas of its value.
#[derive(PartialEq, Eq, Hash)]
enum Step<'a> {
    Item(usize),
    /// With a verdict for each pattern of the place. One that cannot be compiled has none.
    Member {
        declared: Option<&'a str>,
        matches: Vec<Option<bool>>,
    },
}

struct Walk<'a> {
    root: &'a Value,
    work_left: usize,
    patterns: HashMap<&'a str, Option<Regex>>,
    /// By the schemas that lead to them, so that a recursive schema comes back to the same one.
    places: HashMap<Vec<*const Value>, Rc<Place<'a>>>,
    steps: HashMap<(*const Place<'a>, Step<'a>), Rc<Place<'a>>>,
}

impl<'a> Walk<'a> {
    fn new(root: &'a Value) -> Self {
        Self {
            root,
            work_left: WORK_PER_CALL,
            patterns: HashMap::new(),
            places: HashMap::new(),
            steps: HashMap::new(),
        }
    }

    fn spend(&mut self, work: usize) -> Result<(), String> {
        let left = self.work_left.checked_sub(work);
        self.work_left = left.ok_or("the tool's schema is too intricate to check this call by")?;
        Ok(())
    }

    fn matches(&mut self, pattern: &'a str, key: &str) -> Result<Option<bool>, String> {
        self.spend(if self.patterns.contains_key(pattern) { 1 } else { WORK_TO_COMPILE_PATTERN })?;
        let compile = || RegexBuilder::new(pattern).size_limit(PATTERN_BYTES_MAX).build().ok();
        let regex = self.patterns.entry(pattern).or_insert_with(compile);
        Ok(regex.as_ref().map(|regex| regex.is_match(key)))
    }

    /// Of these schemas, with all that they refer to or combine.
    fn place(&mut self, mut pending: Vec<&'a Value>) -> Result<Rc<Place<'a>>, String> {
        pending.retain(|schema| schema.is_object());
        let mut key = Vec::from_iter(pending.iter().copied().map(std::ptr::from_ref));
        key.sort_unstable();
        if let Some(known) = self.places.get(&key) {
            return Ok(known.clone());
        }
        let (mut place, mut seen) = (Place::default(), HashSet::new());
        while let Some(schema) = pending.pop() {
            self.spend(1)?;
            if !schema.is_object() || !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            for (name, _) in properties(schema) {
                self.spend(1)?;
                place.names.insert(name);
                place.folded_names.insert(fold_case(name).collect(), name);
            }
            place.patterns.extend(members(&schema["patternProperties"]).map(|(one, _)| &**one));
            place.positions = place.positions.max(item_schemas(schema).0.len());
            place.schemas.push(schema);
            pending.extend(self.beside(schema));
        }
        Ok(self.places.entry(key).or_insert(Rc::new(place)).clone())
    }

    /// The schemas that bear on the same value as this one, under some condition or none.
    fn beside(&self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let referred = ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().filter_map(|key| {
            let pointer = percent_decode_str(schema[key].as_str()?.strip_prefix('#')?);
            self.root.pointer(&pointer.decode_utf8_lossy())
        });
        let single = ["if", "then", "else", "not"].into_iter().filter_map(|key| schema.get(key));
        let listed =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array());
        let keyed =
            ["dependentSchemas", "dependencies"].into_iter().flat_map(|key| members(&schema[key]));
        referred.chain(single).chain(listed.flatten()).chain(keyed.map(|(_, one)| one))
    }

    fn below(&mut self, place: &Place<'a>, step: Step<'a>) -> Result<Rc<Place<'a>>, String> {
        let key = (std::ptr::from_ref(place), step);
        if let Some(known) = self.steps.get(&key) {
            return Ok(known.clone());
        }
        self.spend(place.schemas.len())?;
        let mut schemas = Vec::new();
        match &key.1 {
            Step::Item(index) => {
                for schema in &place.schemas {
                    let (positions, rest) = item_schemas(schema);
                    schemas.extend([positions.get(*index).unwrap_or(rest), &schema["contains"]]);
                }
            }
            Step::Member { declared, matches } => {
                let mut matches = matches.iter();
                for schema in &place.schemas {
                    let named = declared.and_then(|name| schema["properties"].get(name));
                    let mut is_covered = named.is_some();
                    schemas.extend(named);
                    for ((_, one), matches) in
                        members(&schema["patternProperties"]).zip(&mut matches)
                    {
                        is_covered |= *matches == Some(true);
                        schemas.extend((*matches != Some(false)).then_some(one));
                    }
                    let rest =
                        schema.get("additionalProperties").or(schema.get("unevaluatedProperties"));
                    schemas.extend(rest.filter(|_| !is_covered));
                }
            }
        }
        let below = self.place(schemas)?;
        self.steps.insert(key, below.clone());
        Ok(below)
    }
}

/// Those of the first items, and that of the rest, in either draft's words.
fn item_schemas(schema: &Value) -> (&[Value], &Value) {
    let (positions, rest) = match schema["items"].as_array() {
        Some(positions) => (Some(positions), "additionalItems"),
        None => (schema["prefixItems"].as_array(), "items"),
    };
    (positions.map_or(&[], Vec::as_slice), schema.get(rest).unwrap_or(&schema["unevaluatedItems"]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_list_under_a_wide_schema_costs_no_more_than_its_share() {
        let names =
            (0..5000).map(|n| json!({ "properties": { format!("name{n}"): { "$ref": "#" } } }));
        let schema = json!({ "anyOf": Vec::from_iter(names), "items": { "$ref": "#" } });
        let mut items = vec![json!({ "name1": { "name2": [{ "name3": 1 }] } }); 20_000];
        assert_eq!(check_spelling(&json!(items), &schema), Ok(()));
        items.push(json!({ "name1": { "Name4999": 1 } }));
        assert!(check_spelling(&json!(items), &schema).unwrap_err().contains("`name4999`"));
    }

    #[test]
    fn a_schema_that_is_too_much_work_denies() {
        let patterns = (0..300).map(|n| (format!("^{n}$"), json!({})));
        let schema = json!({ "patternProperties": Value::from_iter(patterns) });
        assert!(check_spelling(&json!({ "a": [1] }), &schema).unwrap_err().contains("intricate"));
    }
}

//! Making sure that a rule judges the arguments that the server will act on.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use filtrera::{Lookalike, fold_case};
use indexmap::IndexMap;
use mcp::Arguments;
use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

/// What any call may cost. A unit is one look at a schema, a declared name or a pattern.
const WORK_PER_CALL: usize = 200_000;
/// What each of its values adds to that.
const WORK_PER_VALUE: usize = 32;
const WORK_TO_COMPILE_PATTERN: usize = 1000;
/// Of all the defaults that one call is given, with what it takes to keep track of them.
const DEFAULTS_BYTES_MAX: usize = 32 << 20;
/// A default may lack defaults in turn, and in a recursive schema without end.
const DEFAULTS_DEPTH_MAX: usize = 8;
const PATTERN_BYTES_MAX: usize = 256 * 1024;

/// Refuses a key that stands for a declared name in another letter case. Some servers read names
/// in any case, and would take `Amount` for the `amount` that a rule did not see. The names that a
/// rule reads, declared or not, are watched as it runs.
pub fn check_spelling(arguments: &Value, schema: &Value) -> Result<(), String> {
    let mut walk = Walk::new(schema, None);
    let place = walk.place(vec![schema])?;
    walk.examine(arguments, &place).map(drop)
}

/// The arguments as JSON, with the default of all that is left out, at any depth. `None` if nothing
/// is.
pub fn with_defaults(arguments: &Arguments, schema: &Value) -> Result<Option<String>, String> {
    let mut walk = Walk::new(schema, Some(DEFAULTS_BYTES_MAX));
    let place = walk.place(vec![schema])?;
    let Some(gaps) = walk.examine(&arguments.tree, &place)? else {
        return Ok(None);
    };
    let filled = gaps.filled(arguments.text).map_err(|error| error.to_string())?;
    Ok(Some(Box::<str>::from(filled).into()))
}

/// Where in a value defaults are missing.
enum Gaps<'a> {
    /// With the gaps in that.
    Default(&'a Value, Option<Box<Self>>),
    Members(Vec<(&'a str, Self)>),
    Items(Vec<(usize, Self)>),
}

impl Gaps<'_> {
    /// It works on the text, so that numbers keep their digits.
    fn filled(&self, json: &str) -> serde_json::Result<Box<RawValue>> {
        match self {
            Self::Default(default, None) => to_raw_value(default),
            Self::Default(default, Some(gaps)) => gaps.filled(&default.to_string()),
            Self::Members(gaps) => {
                let mut members: IndexMap<String, Box<RawValue>> = serde_json::from_str(json)?;
                for (name, gaps) in gaps {
                    let member = members.entry((*name).into()).or_default();
                    *member = gaps.filled(member.get())?;
                }
                to_raw_value(&members)
            }
            Self::Items(gaps) => {
                let mut items: Vec<Box<RawValue>> = serde_json::from_str(json)?;
                for (index, gaps) in gaps {
                    items[*index] = gaps.filled(items[*index].get())?;
                }
                to_raw_value(&items)
            }
        }
    }
}

fn parts(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}

fn has_parts(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    members(&schema["properties"])
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// `None` where schemas disagree, so that the server's choice cannot be known.
type Defaults<'a> = IndexMap<&'a str, Option<&'a Value>>;

/// Every schema that a value may be held to. Values that are reached alike share one, so the
/// schemas are gone through once for all the items of a list.
#[derive(Default)]
struct Place<'a> {
    schemas: Vec<&'a Value>,
    names: HashSet<&'a str>,
    folded_names: HashMap<String, &'a str>,
    defaults: Defaults<'a>,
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
    /// `None` if no defaults are wanted.
    room_for_defaults: Option<usize>,
    depth_in_defaults: usize,
    patterns: HashMap<&'a str, Option<Regex>>,
    /// By the schemas that lead to them, so that a recursive schema comes back to the same one.
    places: HashMap<Vec<*const Value>, Rc<Place<'a>>>,
    steps: HashMap<(*const Place<'a>, Step<'a>), Rc<Place<'a>>>,
}

impl<'a> Walk<'a> {
    fn new(root: &'a Value, room_for_defaults: Option<usize>) -> Self {
        Self {
            root,
            room_for_defaults,
            depth_in_defaults: 0,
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

    /// Its depth is bounded by that of the arguments.
    fn examine(&mut self, value: &'a Value, place: &Place<'a>) -> Result<Option<Gaps<'a>>, String> {
        if place.schemas.is_empty() {
            return Ok(None);
        }
        self.work_left = self.work_left.saturating_add(WORK_PER_VALUE * parts(value));
        match value {
            Value::Array(items) => self.examine_items(items, place),
            Value::Object(members) => self.examine_members(members, place),
            _ => Ok(None),
        }
    }

    fn examine_items(
        &mut self,
        items: &'a [Value],
        place: &Place<'a>,
    ) -> Result<Option<Gaps<'a>>, String> {
        let mut gaps = Vec::new();
        for (index, item) in items.iter().enumerate().filter(|(_, item)| has_parts(item)) {
            let below = self.below(place, Step::Item(index.min(place.positions)))?;
            gaps.extend(self.examine(item, &below)?.map(|within| (index, within)));
        }
        Ok((!gaps.is_empty()).then_some(Gaps::Items(gaps)))
    }

    fn examine_members(
        &mut self,
        members: &'a Map<String, Value>,
        place: &Place<'a>,
    ) -> Result<Option<Gaps<'a>>, String> {
        let mut gaps = Vec::new();
        for (key, member) in members {
            if !place.names.contains(key.as_str())
                && let Some(meant) = place.folded_names.get(&String::from_iter(fold_case(key)))
            {
                return Err(Lookalike((*meant).into()).to_string());
            }
            let within = self.examine_member(key, member, place)?;
            gaps.extend(within.map(|within| (&**key, within)));
        }
        for (&name, &default) in &place.defaults {
            self.spend(usize::from(default.is_none()))?;
            if let Some(default) = default.filter(|_| !members.contains_key(name)) {
                gaps.push((name, self.supply(name, default, place)?));
            }
        }
        Ok((!gaps.is_empty()).then_some(Gaps::Members(gaps)))
    }

    fn examine_member(
        &mut self,
        key: &str,
        member: &'a Value,
        place: &Place<'a>,
    ) -> Result<Option<Gaps<'a>>, String> {
        if !has_parts(member) {
            return Ok(None);
        }
        let matches = place.patterns.iter().map(|pattern| self.matches(pattern, key));
        let matches = matches.collect::<Result<_, _>>()?;
        let below =
            self.below(place, Step::Member { declared: place.names.get(key).copied(), matches })?;
        self.examine(member, &below)
    }

    fn supply(
        &mut self,
        name: &str,
        default: &'a Value,
        place: &Place<'a>,
    ) -> Result<Gaps<'a>, String> {
        let bytes = size_of::<(&str, Gaps)>() + name.len() + default.to_string().len();
        self.room_for_defaults = self.room_for_defaults.and_then(|room| room.checked_sub(bytes));
        if self.room_for_defaults.is_none() || self.depth_in_defaults == DEFAULTS_DEPTH_MAX {
            return Err(
                "it leaves out more defaults than can be filled in; send fewer items".into()
            );
        }
        self.depth_in_defaults += 1;
        let within = self.examine_member(name, default, place)?;
        self.depth_in_defaults -= 1;
        Ok(Gaps::Default(default, within.map(Box::new)))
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
        let mut place = Place { defaults: self.defaults(&pending)?, ..Place::default() };
        let mut seen = HashSet::new();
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

    /// Those that hold for any object under these schemas, and so not those of one alternative.
    fn defaults(&mut self, schemas: &[&'a Value]) -> Result<Defaults<'a>, String> {
        let mut defaults = Defaults::new();
        if self.room_for_defaults.is_none() {
            return Ok(defaults);
        }
        for (name, property) in self.certain(schemas)?.into_iter().flat_map(properties) {
            // The nearest, as one beside a `$ref` overrules that of what it refers to.
            if let Some(default) =
                self.certain(&[property])?.iter().find_map(|one| one.get("default"))
            {
                defaults.entry(name).or_insert(Some(default)).take_if(|known| *known != default);
            }
        }
        Ok(defaults)
    }

    /// These schemas, and all that hold wherever they do and the value is not null.
    fn certain(&mut self, schemas: &[&'a Value]) -> Result<Vec<&'a Value>, String> {
        let (mut pending, mut certain, mut seen) = (schemas.to_vec(), Vec::new(), HashSet::new());
        while let Some(schema) = pending.pop() {
            self.spend(1)?;
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            certain.push(schema);
            let listed = |key| schema[key].as_array().into_iter().flatten();
            pending.extend(self.referred(schema).chain(listed("allOf")));
            let alternatives = listed("anyOf").chain(listed("oneOf"));
            if let [only] = Vec::from_iter(alternatives.filter(|one| one["type"] != "null"))[..] {
                pending.push(only);
            }
        }
        Ok(certain)
    }

    fn referred(&self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().filter_map(|key| {
            let pointer = percent_decode_str(schema[key].as_str()?.strip_prefix('#')?);
            self.root.pointer(&pointer.decode_utf8_lossy())
        })
    }

    /// The schemas that bear on the same value as this one, under some condition or none.
    fn beside(&self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let single = ["if", "then", "else", "not"].into_iter().filter_map(|key| schema.get(key));
        let listed =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array());
        let keyed =
            ["dependentSchemas", "dependencies"].into_iter().flat_map(|key| members(&schema[key]));
        self.referred(schema).chain(single).chain(listed.flatten()).chain(keyed.map(|(_, one)| one))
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
    fn defaults_are_found_behind_references_and_inside_defaults() {
        let filled = |text: &str, schema: &Value| {
            with_defaults(&Arguments::parse(text, 128).unwrap(), schema)
                .map(|filled| filled.unwrap_or(text.into()))
        };
        let options =
            json!({ "properties": { "force": { "$ref": "#/$defs/yes" } }, "default": {} });
        let definitions = json!({ "yes": { "default": true }, "options": options });
        let schema = json!({ "$defs": definitions, "properties": {
            "options": { "$ref": "#/$defs/options" },
            "rows": { "items": { "anyOf": [{ "$ref": "#/$defs/options" }, { "type": "null" }] } },
            "either": { "oneOf": [options, { "type": "object" }] },
        } });
        assert_eq!(
            filled(r#"{"rows":[{"n":1.10},null,{"force":false}],"either":{}}"#, &schema).unwrap(),
            concat!(
                r#"{"rows":[{"n":1.10,"force":true},null,{"force":false}],"either":{},"#,
                r#""options":{"force":true}}"#
            )
        );
        let many = json!({ "rows": vec![json!({}); 50_000] }).to_string();
        assert_eq!(filled(&many, &schema).unwrap().matches("force").count(), 50_001);
        let endless = json!({ "properties": { "next": { "$ref": "#", "default": {} } } });
        assert!(filled("{}", &endless).is_err());
    }

    #[test]
    fn a_schema_that_is_too_much_work_denies() {
        let patterns = (0..300).map(|n| (format!("^{n}$"), json!({})));
        let schema = json!({ "patternProperties": Value::from_iter(patterns) });
        assert!(check_spelling(&json!({ "a": [1] }), &schema).unwrap_err().contains("intricate"));
    }
}

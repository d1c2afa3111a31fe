//! From a JSON Schema to a type. What a type cannot say is left to the schema's own validator.

use serde_json::Value as Json;

use super::{Field, Kind, Record, Type};
use crate::value::{Scalar, ScalarType, parse_number};

const LEVELS_MAX: usize = 12;
const NODES_MAX: usize = 2000;
/// Of all the `enum`s of one schema, so that its type stays within `Type::WEIGHT_MAX`.
const CHOICES_MAX: usize = 8000;
/// How often a recursive definition is read inside itself when looking for `enum`s.
const REENTRIES_MAX: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// The component gives such a value.
    Sent,
    Received,
    /// No value is held to this type, so it can say all that is known: which values are listed,
    /// and what each of several records holds.
    Described,
}

struct Reader<'a> {
    root: &'a Json,
    direction: Direction,
    nodes_left: usize,
    choices_left: usize,
    /// The references that are being followed.
    entered: Vec<String>,
}

impl Type {
    pub fn of_schema(schema: &Json, direction: Direction) -> Self {
        let (nodes_left, choices_left) = (NODES_MAX, CHOICES_MAX);
        Reader { root: schema, direction, nodes_left, choices_left, entered: Vec::new() }
            .read(schema, 0)
    }

    /// A record in which these fields can be used in any way.
    pub fn not_knowing(self, names: &[&str]) -> Self {
        let Kind::Record(record) = self.kind() else { return self };
        let mut record = record.clone();
        for field in record.fields.iter_mut().filter(|field| names.contains(&&*field.name)) {
            field.holds = Type::invalid();
        }
        Kind::Record(record).into()
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn scalar(json: &Json) -> Option<Scalar> {
    match json {
        Json::Null => Some(Scalar::Nothing),
        Json::Bool(truth) => Some((*truth).into()),
        Json::Number(number) => parse_number(&number.to_string()).map(Scalar::from),
        Json::String(text) => Some(text.as_str().into()),
        Json::Array(_) | Json::Object(_) => None,
    }
}

fn pointer(schema: &Json) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix('#')
}

fn kinds(schema: &Json) -> Vec<&str> {
    items(&schema["type"]).chain([&schema["type"]]).filter_map(Json::as_str).collect()
}

impl Reader<'_> {
    fn read(&mut self, schema: &Json, level: usize) -> Type {
        self.nodes_left = self.nodes_left.saturating_sub(1);
        if level > LEVELS_MAX || self.nodes_left == 0 {
            return Type::data();
        }
        if self.direction == Direction::Described {
            return self.describe(schema, level);
        }
        if let Some(pointer) = pointer(schema) {
            return self.read(self.root.pointer(pointer).unwrap_or(&Json::Null), level + 1);
        }
        if let (Some(text), Direction::Received) = (schema["const"].as_str(), self.direction) {
            return Type::choices([text.into()].into());
        }
        let kinds = kinds(schema);
        let branches = items(&schema["anyOf"]).chain(items(&schema["oneOf"]));
        let members = match kinds.is_empty() {
            true => Vec::from_iter(branches.map(|branch| self.read(branch, level + 1))),
            false => kinds.into_iter().map(|kind| self.of_kind(kind, schema, level)).collect(),
        };
        // A value is held to the first record that it fits, which would drop another's fields.
        let holders =
            members.iter().filter(|one| matches!(one.kind(), Kind::Record(_) | Kind::List(_)));
        if members.is_empty() || holders.count() > 1 { Type::data() } else { Type::union(members) }
    }

    /// What all of the schema's keywords allow at once.
    fn describe(&mut self, schema: &Json, level: usize) -> Type {
        let mut parts = Vec::from_iter(self.choices(schema));
        if let Some(pointer) = pointer(schema)
            && self.entered.iter().filter(|entered| *entered == pointer).count() <= REENTRIES_MAX
        {
            self.entered.push(pointer.into());
            parts.push(self.read(self.root.pointer(pointer).unwrap_or(&Json::Null), level));
            self.entered.pop();
        }
        parts.extend(items(&schema["allOf"]).map(|part| self.read(part, level + 1)));
        for branches in ["anyOf", "oneOf"].into_iter().filter_map(|key| schema.get(key)) {
            parts.push(Type::union(items(branches).map(|branch| self.read(branch, level + 1))));
        }
        let mut kinds = kinds(schema);
        kinds.extend((kinds.is_empty() && schema["properties"].is_object()).then_some("object"));
        if !kinds.is_empty() {
            parts
                .push(Type::union(kinds.into_iter().map(|kind| self.of_kind(kind, schema, level))));
        }
        let both = |a: Type, b: Type| {
            Some(a.intersect(&b)).filter(|both| !both.is_too_large()).unwrap_or(a)
        };
        let allowed = parts.into_iter().reduce(both).unwrap_or_else(Type::data);
        // A rule sees the default, and nothing holds that to the list.
        let default = schema.get("default").and_then(scalar).filter(|one| !allowed.admits(one));
        Type::union([allowed].into_iter().chain(default.map(|one| Kind::Literal(one).into())))
    }

    fn choices(&mut self, schema: &Json) -> Option<Type> {
        let listed = schema.get("const").map(std::slice::from_ref);
        let listed = listed.or_else(|| schema["enum"].as_array().map(Vec::as_slice))?;
        self.choices_left = self.choices_left.checked_sub(listed.len())?;
        listed.iter().map(scalar).collect::<Option<_>>().map(Type::choices)
    }

    /// The items of an array that gives each position its own schema.
    fn positional(&mut self, positions: &[Json], rest: &Json, schema: &Json, level: usize) -> Type {
        let is_full = schema["maxItems"].as_u64().is_some_and(|max| max <= positions.len() as u64);
        let rest = Some(rest).filter(|rest| !is_full && **rest != false);
        Type::union(positions.iter().chain(rest).map(|item| self.read(item, level + 1))).list()
    }

    fn of_kind(&mut self, kind: &str, schema: &Json, level: usize) -> Type {
        use ScalarType::{Date, DateTime, Instant, Text, Uuid};
        let is_described = self.direction == Direction::Described;
        match kind {
            "string" if self.direction == Direction::Sent => {
                Type::union([Text, Uuid, Date, DateTime, Instant].map(Type::from))
            }
            "string" => Type::text(),
            "number" | "integer" => Type::number(),
            "boolean" => Type::boolean(),
            "null" => Type::nothing(),
            "array" if is_described && let Some(positions) = schema["prefixItems"].as_array() => {
                self.positional(positions, &schema["items"], schema, level)
            }
            "array" if is_described && let Some(positions) = schema["items"].as_array() => {
                self.positional(positions, &schema["additionalItems"], schema, level)
            }
            "array" if schema.get("prefixItems").is_some() => Type::data().list(),
            "array" => self.read(&schema["items"], level + 1).list(),
            "object" => self.object(schema, level),
            _ => Type::data(),
        }
    }

    fn object(&mut self, schema: &Json, level: usize) -> Type {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let fields = Vec::from_iter(properties.map(|(name, property)| {
            let is_optional = items(&schema["required"]).all(|required| required != name);
            let holds = self.read(property, level + 1);
            let holds = if is_optional { holds.or_nothing() } else { holds };
            Field { name: name.as_str().into(), is_optional, holds }
        }));
        let says_closed = schema["additionalProperties"] == false;
        let has_more = ["patternProperties", "allOf", "anyOf", "oneOf"]
            .iter()
            .any(|key| schema.get(key).is_some())
            || schema.get("additionalProperties").is_some() && !says_closed;
        match self.direction {
            Direction::Described
                if fields.is_empty() && schema.get("patternProperties").is_none() =>
            {
                let names = self.read(&schema["propertyNames"], level + 1).intersect(&Type::text());
                Kind::Map(names, self.read(&schema["additionalProperties"], level + 1)).into()
            }
            _ if fields.is_empty() && !says_closed => Kind::Map(Type::text(), Type::data()).into(),
            Direction::Sent => Kind::Record(Record { fields, is_exact: !has_more }).into(),
            Direction::Received => Kind::Record(Record { fields, is_exact: true }).into(),
            Direction::Described => Kind::Record(Record { fields, is_exact: false }).into(),
        }
    }
}

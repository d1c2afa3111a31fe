//! From a JSON Schema to a type. What a type cannot say is left to the schema's own validator.

use serde_json::Value as Json;

use super::{Field, Kind, Record, Type};
use crate::value::{Scalar, ScalarType};

const LEVELS_MAX: usize = 12;
const NODES_MAX: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// The component gives such a value.
    Sent,
    Received,
}

struct Reader<'a> {
    root: &'a Json,
    direction: Direction,
    nodes_left: usize,
}

impl Type {
    pub fn of_schema(schema: &Json, direction: Direction) -> Self {
        Reader { root: schema, direction, nodes_left: NODES_MAX }.read(schema, 0)
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

impl Reader<'_> {
    fn read(&mut self, schema: &Json, level: usize) -> Type {
        self.nodes_left = self.nodes_left.saturating_sub(1);
        if level > LEVELS_MAX || self.nodes_left == 0 {
            return Type::data();
        }
        if let Some(pointer) = schema["$ref"].as_str().and_then(|path| path.strip_prefix('#')) {
            return self.read(self.root.pointer(pointer).unwrap_or(&Json::Null), level + 1);
        }
        if let (Some(text), Direction::Received) = (schema["const"].as_str(), self.direction) {
            return Kind::Literal(Scalar::from(text)).into();
        }
        let kinds = Vec::from_iter(
            items(&schema["type"]).chain([&schema["type"]]).filter_map(Json::as_str),
        );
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

    fn of_kind(&mut self, kind: &str, schema: &Json, level: usize) -> Type {
        use ScalarType::{Date, DateTime, Instant, Text, Uuid};
        match kind {
            "string" if self.direction == Direction::Sent => {
                Type::union([Text, Uuid, Date, DateTime, Instant].map(Type::from))
            }
            "string" => Type::text(),
            "number" | "integer" => Type::number(),
            "boolean" => Type::boolean(),
            "null" => Type::nothing(),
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
            _ if fields.is_empty() && !says_closed => Kind::Map(Type::text(), Type::data()).into(),
            Direction::Sent => Kind::Record(Record { fields, is_exact: !has_more }).into(),
            Direction::Received => Kind::Record(Record { fields, is_exact: true }).into(),
        }
    }
}

//! A component's parameters and result as JSON Schemas.

use indexmap::IndexSet;
use serde_json::{Map, Value as Json, json};

use crate::program::Program;
use crate::resolve::Global;
use crate::syntax::tree::Form;
use crate::types::{Kind, Type};
use crate::value::{Scalar, ScalarType};

#[derive(Clone, Debug)]
pub struct Contract {
    pub input: Json,
    /// Of the structured result: a record or map as it is, anything else under `result`.
    pub output: Json,
}

#[derive(Clone, Copy)]
struct Describer {
    is_input: bool,
    levels_max: usize,
}

/// Fails with what cannot be expressed.
type Described = Result<Json, String>;

impl Program {
    /// Fails with the reason why this component cannot be a tool.
    pub fn contract(&self, levels_max: usize) -> Result<Contract, String> {
        if self.is_module() {
            return Err("it is a module, which has no result".into());
        }
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (_, parameter, holds) in self.parameters() {
            let name = &*parameter.name.text;
            let schema = Describer { is_input: true, levels_max }.describe(holds, 2);
            let mut schema =
                schema.map_err(|what| format!("the parameter `{name}` holds {what}"))?;
            self.annotate(parameter, &mut schema);
            properties.insert(name.into(), schema);
            required.extend(parameter.value.is_none().then_some(name));
        }
        let mut input = object(properties, required);
        input["additionalProperties"] = false.into();
        let output = Describer { is_input: false, levels_max }.result(&self.result);
        Ok(Contract { input, output: output.map_err(|what| format!("the result holds {what}"))? })
    }

    /// Adds the `///` lines above a parameter, and its default if that is a literal.
    fn annotate(&self, parameter: &Global, schema: &mut Json) {
        let before = &self.sources[0].text[..parameter.name.span.start];
        let comments =
            before.rsplit('\n').skip(1).map_while(|line| line.trim().strip_prefix("///"));
        let mut lines = Vec::from_iter(comments.map(str::trim));
        lines.reverse();
        if !lines.is_empty() {
            schema["description"] = lines.join(" ").into();
        }
        if let Some(Form::Literal(default)) = parameter.value.as_ref().map(|value| &*value.kind) {
            schema["default"] = to_json(default);
        }
    }
}

fn to_json(scalar: &Scalar) -> Json {
    let mut json = Vec::new();
    scalar.write_json(&mut json);
    serde_json::from_slice(&json).expect("a scalar is written as JSON")
}

fn object(properties: Map<String, Json>, required: Vec<&str>) -> Json {
    json!({ "type": "object", "properties": properties, "required": required })
}

fn any_of(branches: Vec<Json>) -> Json {
    match <[_; 1]>::try_from(Vec::from_iter(IndexSet::<Json>::from_iter(branches))) {
        Ok([only]) => only,
        Err(branches) => json!({ "anyOf": branches }),
    }
}

fn scalar(kind: ScalarType) -> Json {
    match kind {
        ScalarType::Text => json!({ "type": "string" }),
        ScalarType::Number => json!({ "type": "number" }),
        ScalarType::Boolean => json!({ "type": "boolean" }),
        ScalarType::Uuid => json!({ "type": "string", "format": "uuid" }),
        ScalarType::Date => json!({ "type": "string", "format": "date" }),
        ScalarType::Instant => json!({ "type": "string", "format": "date-time" }),
        // JSON Schema has no format for a time without an offset.
        ScalarType::DateTime => {
            json!({ "type": "string", "pattern": r"^\d{4}-\d\d-\d\d([T ][\d:.]+)?$" })
        }
    }
}

impl Describer {
    fn result(self, result: &Type) -> Described {
        if result.is_written_intersection() {
            return self.describe(result, 1);
        }
        let is_object = |member: &&Type| matches!(member.base(), Kind::Record(_) | Kind::Map(..));
        let (objects, others): (Vec<_>, Vec<_>) = result.members().iter().partition(is_object);
        if others.iter().any(|member| matches!(member.base(), Kind::Value)) {
            return Ok(json!({ "type": "object" }));
        }
        let mut branches =
            objects.into_iter().map(|o| self.describe(o, 1)).collect::<Result<Vec<_>, _>>()?;
        if !others.is_empty() || branches.is_empty() {
            let wrapped = self.describe(&Type::union(others.into_iter().cloned()), 2)?;
            branches.push(object(Map::from_iter([("result".into(), wrapped)]), vec!["result"]));
        }
        let mut schema = any_of(branches);
        schema["type"] = "object".into();
        Ok(schema)
    }

    fn describe(self, holds: &Type, level: usize) -> Described {
        let inner = |holds: &Type| self.describe(holds, level + 1);
        Ok(match holds.kind() {
            _ if level > self.levels_max => {
                return Err(format!("more than {} levels", self.levels_max));
            }
            _ if holds.is_written_intersection() => return Err("an intersection type".into()),
            Kind::Value => json!({ "not": { "type": "null" } }),
            Kind::Scalar(kind) => scalar(*kind),
            Kind::Byte => json!({ "type": "integer", "minimum": 0, "maximum": 255 }),
            Kind::Literal(Scalar::Nothing) => json!({ "type": "null" }),
            Kind::Duration(_) | Kind::Literal(Scalar::Duration(_)) => {
                return Err("a duration".into());
            }
            Kind::Literal(_) | Kind::Union(_) => self.union(holds, level)?,
            Kind::Matching(pattern) => {
                json!({ "type": "string", "description": format!("Matches /{}/", pattern.0) })
            }
            Kind::List(element) if element.is_never() && !self.is_input => {
                json!({ "type": "array", "items": {} })
            }
            Kind::List(element) => json!({ "type": "array", "items": inner(element)? }),
            Kind::Map(key, _) if self.is_input && !key.fits(&Type::text()) => {
                return Err("a map whose keys are not text".into());
            }
            Kind::Map(_, value) => {
                json!({ "type": "object", "additionalProperties": inner(value)? })
            }
            Kind::Record(record) => {
                let is_strict = record.is_exact || self.is_input;
                let mut properties = Map::new();
                for field in &record.fields {
                    let holds = if is_strict { field.holds.clone() } else { field.read() };
                    properties.insert(field.name.to_string(), inner(&holds)?);
                }
                let required = record.fields.iter().filter(|field| !field.is_optional);
                object(properties, required.map(|field| &*field.name).collect())
            }
            Kind::Tuple(_) if self.is_input => return Err("a tuple".into()),
            // `prefixItems` would be exact, but clients that read an older draft get it wrong.
            Kind::Tuple(slots) => {
                let items =
                    slots.iter().map(|(_, slot)| inner(slot)).collect::<Result<Vec<_>, _>>()?;
                let items = if items.is_empty() { json!({}) } else { any_of(items) };
                json!({
                    "type": "array",
                    "items": items,
                    "minItems": slots.len(),
                    "maxItems": slots.len(),
                })
            }
            Kind::Refined(base, _) if !self.is_input => self.describe(base, level)?,
            Kind::Refined(..) | Kind::Not(_) => {
                return Err("an intersection or a complement".into());
            }
            Kind::Function { .. } | Kind::Generic { .. } => return Err("a function".into()),
            Kind::Regex | Kind::Encoding => return Err(format!("a value of type {holds}")),
            Kind::Invalid | Kind::Any | Kind::Variable(_) => return Err("an inferred type".into()),
        })
    }

    /// Literals of one type become an `enum` in the input. A result is described by base types,
    /// so that its schema does not change with every edit to a message.
    fn union(self, holds: &Type, level: usize) -> Described {
        if holds.is_never() && self.is_input {
            return Err("an inferred type; declare it".into());
        }
        if holds.is_never() || Type::data().fits(holds) {
            return Ok(json!({}));
        }
        let mut branches = Vec::<Json>::new();
        for member in holds.members() {
            if let Kind::Literal(literal) = member.kind()
                && let Some(kind) = literal.kind()
                && !member.is_written_intersection()
            {
                let mut branch = scalar(kind);
                if self.is_input && !Type::from(kind).fits(holds) {
                    let of_kind = holds.members().iter().filter_map(|member| match member.kind() {
                        Kind::Literal(other) if other.kind() == Some(kind) => Some(other),
                        _ => None,
                    });
                    if of_kind.clone().next() != Some(literal) {
                        continue;
                    }
                    branch["enum"] = of_kind.map(to_json).collect();
                }
                branches.push(branch);
            } else {
                branches.push(self.describe(member, level)?);
            }
        }
        Ok(any_of(branches))
    }
}

//! A form made from a tool's input schema, and the arguments that it stands for.

use mcp::quote;
use serde_json::Value;
use serde_json::value::RawValue;

use super::visit::Fields;
use crate::problem::Problem;

pub struct Input {
    pub name: String,
    pub description: String,
    pub is_required: bool,
    /// Its type or its default, shown while it is empty.
    pub hint: String,
    pub control: Control,
}

#[derive(PartialEq)]
pub enum Control {
    Text,
    /// Typed as JSON, so that a number keeps its digits.
    Number,
    Json,
    /// Each value as JSON, and as it is shown.
    Choice(Vec<(String, String)>),
}

impl Input {
    pub fn all(schema: &Value) -> Vec<Self> {
        let required = schema["required"].as_array();
        let input = |(name, property): (&String, &Value)| {
            let listed =
                property["type"].as_array().into_iter().flatten().chain([&property["type"]]);
            let kinds =
                Vec::from_iter(listed.filter_map(Value::as_str).filter(|kind| *kind != "null"));
            let choice = |value: &Value| {
                (value.to_string(), value.as_str().map_or(value.to_string(), Into::into))
            };
            let control = match (property["enum"].as_array(), &*kinds) {
                (Some(values), _) => Control::Choice(values.iter().map(choice).collect()),
                (_, ["boolean"]) => {
                    Control::Choice([true, false].map(|truth| choice(&truth.into())).into())
                }
                (_, ["string"]) => Control::Text,
                (_, ["number" | "integer"]) => Control::Number,
                _ => Control::Json,
            };
            let kind = property["format"].as_str().or(kinds.first().copied()).unwrap_or_default();
            Self {
                name: name.clone(),
                description: property["description"].as_str().unwrap_or_default().into(),
                is_required: required.is_some_and(|all| all.iter().any(|one| one == name)),
                hint: property.get("default").map_or(kind.into(), |default| choice(default).1),
                control,
            }
        };
        schema["properties"].as_object().into_iter().flatten().map(input).collect()
    }

    /// Apart from the fields that every form has.
    pub fn field(&self) -> String {
        format!("argument.{}", self.name)
    }
}

/// A JSON object. What was left empty is left out.
pub fn arguments(inputs: &[Input], form: &Fields) -> Result<String, Problem> {
    let mut members = Vec::new();
    for input in inputs {
        let fault = |why| Problem::invalid(format!("`{}` is not JSON: {why}", input.name));
        let json = match form.get(&input.field()) {
            "" => continue,
            text if input.control == Control::Text => quote(text),
            json => serde_json::from_str::<&RawValue>(json).map_err(fault)?.to_string(),
        };
        members.push(format!("{}:{json}", quote(&input.name)));
    }
    Ok(format!("{{{}}}", members.join(",")))
}

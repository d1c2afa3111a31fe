//! A form made from a tool's input schema, and the arguments that it stands for.

use std::collections::{HashMap, HashSet};

use askama::Template;
use mcp::{Members, quote};
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::Fields;
use crate::problem::Problem;

/// What lies beyond these is typed as JSON, and so is an object within one of its own kind.
const DEPTH_MAX: usize = 5;
const INPUTS_MAX: usize = 400;
/// Of all the texts of a form, which a few references can multiply. Past it there is no form.
const BYTES_MAX: usize = 512 << 10;
const INPUT_BYTES: usize = 256;
const ROOT: &str = "argument";

#[derive(Template)]
#[template(path = "console/argument.html")]
pub struct Input {
    /// Empty for an item of a list.
    name: String,
    /// Unlike that of any other input.
    field: String,
    description: String,
    is_required: bool,
    is_nullable: bool,
    /// Its type or its default, shown while it is empty.
    hint: String,
    control: Control,
    typed: String,
    /// `null`, or JSON for an empty value, if that is to be sent in place of what is typed.
    instead: String,
}

impl askama::filters::HtmlSafe for Input {}

enum Control {
    Text,
    /// Typed as JSON, so that a number keeps its digits.
    Number,
    Json,
    /// Each value as JSON, and as it is shown.
    Choice(Vec<(String, String)>),
    Object(Vec<Input>),
    List(Vec<Input>),
}

struct Builder<'a> {
    root: &'a Value,
    form: HashMap<&'a str, &'a str>,
    /// The schemas of the objects around the input that is being made.
    within: Vec<&'a Value>,
    inputs: usize,
    bytes: usize,
}

fn choice(value: &Value) -> (String, String) {
    let text = value.as_str().filter(|text| !text.trim().is_empty());
    (value.to_string(), text.map_or(value.to_string(), Into::into))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn kinds(schema: &Value) -> impl Iterator<Item = &str> {
    items(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str)
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    items(&schema["anyOf"]).chain(items(&schema["oneOf"]))
}

fn below(field: &str, name: &str) -> String {
    format!("{field}/{}", name.replace('~', "~0").replace('/', "~1"))
}

impl<'a> Builder<'a> {
    fn typed(&self, field: &str) -> &'a str {
        self.form.get(field).copied().unwrap_or_default()
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.bytes += bytes;
        (self.bytes <= BYTES_MAX).then_some(())
    }

    /// `schema`, and each that it merely wraps: by `$ref`, as `Optional[…]` or in a lone `allOf`.
    fn layers(&self, schema: &'a Value) -> Vec<&'a Value> {
        let inner = |outer: &&'a Value| {
            let referred =
                outer["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?));
            let others = alternatives(outer).chain(items(&outer["allOf"]));
            match Vec::from_iter(others.filter(|one| one["type"] != "null"))[..] {
                [only] if outer.get("properties").is_none() => referred.or(Some(only)),
                _ => referred,
            }
        };
        std::iter::successors(Some(schema), inner).take(DEPTH_MAX).collect()
    }

    fn control(&mut self, schema: &'a Value, field: &str, depth: usize) -> Option<Control> {
        let constants: Option<Vec<_>> = alternatives(schema)
            .filter(|one| one["type"] != "null")
            .map(|one| one.get("const"))
            .collect();
        let listed = items(&schema["enum"])
            .chain(schema.get("const"))
            .chain(constants.into_iter().flatten());
        let choices = Vec::from_iter(listed.map(choice));
        self.spend(choices.iter().map(|(json, _)| 2 * json.len() + 32).sum())?;
        let recurs = self.within.iter().any(|outer| std::ptr::eq(*outer, schema));
        let has_room = depth < DEPTH_MAX && self.inputs < INPUTS_MAX && !recurs;
        let members = schema["properties"].as_object().filter(|all| has_room && !all.is_empty());
        Some(match Vec::from_iter(kinds(schema).filter(|kind| *kind != "null"))[..] {
            _ if !choices.is_empty() => Control::Choice(choices),
            ["boolean"] => Control::Choice([true, false].map(|truth| choice(&truth.into())).into()),
            ["string"] => Control::Text,
            ["number" | "integer"] => Control::Number,
            ["object"] | [] if let Some(members) = members => {
                let required =
                    HashSet::<_>::from_iter(items(&schema["required"]).filter_map(Value::as_str));
                self.spend(required.len())?;
                self.within.push(schema);
                let input = |(name, member): (&String, _)| {
                    let input = self.input(member, below(field, name), depth + 1)?;
                    Some(Input {
                        name: name.clone(),
                        is_required: required.contains(&**name),
                        ..input
                    })
                };
                let inputs = members.iter().map(input).collect::<Option<_>>()?;
                self.within.pop();
                Control::Object(inputs)
            }
            ["array"]
                if has_room && schema["items"].as_object().is_some_and(|all| !all.is_empty()) =>
            {
                let count = self.typed(&format!("count:{field}")).parse().unwrap_or(0);
                let item = |at| self.input(&schema["items"], format!("{field}/{at}"), depth + 1);
                Control::List((0..count.min(INPUTS_MAX)).map(item).collect::<Option<_>>()?)
            }
            _ => Control::Json,
        })
    }

    fn input(&mut self, schema: &'a Value, field: String, depth: usize) -> Option<Input> {
        self.inputs += 1;
        let layers = self.layers(schema);
        let (first, inmost) =
            (|key: &str| layers.iter().find_map(|layer| layer.get(key)), layers[layers.len() - 1]);
        let may_be_null = |layer: &&Value| {
            alternatives(layer).chain([*layer]).flat_map(kinds).any(|kind| kind == "null")
        };
        let kind =
            first("format").and_then(Value::as_str).or(kinds(inmost).next()).unwrap_or_default();
        let description = first("description").and_then(Value::as_str).unwrap_or_default();
        let hint = first("default")
            .filter(|one| !one.is_null())
            .map_or(kind.into(), |default| choice(default).1);
        let branches =
            layers.iter().map(|layer| alternatives(layer).chain(items(&layer["allOf"])).count());
        self.spend(
            INPUT_BYTES
                + 3 * field.len()
                + description.len()
                + hint.len()
                + branches.sum::<usize>(),
        )?;
        Some(Input {
            name: String::new(),
            description: description.into(),
            is_required: true,
            is_nullable: layers.iter().any(may_be_null),
            hint,
            control: self.control(inmost, &field, depth)?,
            typed: self.typed(&field).replace("\r\n", "\n"),
            instead: self.typed(&format!("instead:{field}")).into(),
            field,
        })
    }
}

/// The length of each list in `value`, as fields.
fn count_lists(value: &Value, field: &str, fields: &mut Vec<(String, String)>) {
    if field.len() * fields.len().max(1) > BYTES_MAX {
        return;
    }
    fields.extend(value.as_array().map(|all| (format!("count:{field}"), all.len().to_string())));
    for (at, item) in items(value).enumerate() {
        count_lists(item, &format!("{field}/{at}"), fields);
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        count_lists(member, &below(field, name), fields);
    }
}

impl Input {
    /// All the arguments, as `form` has them. `None` if that would be too large a form.
    pub fn of(schema: &Value, form: &Fields) -> Option<Self> {
        let form = form.0.iter().map(|(name, value)| (&**name, &**value)).collect();
        Builder { root: schema, form, within: Vec::new(), inputs: 0, bytes: 0 }.input(
            schema,
            ROOT.into(),
            0,
        )
    }

    /// `None` if the form has no place for some of `json`.
    pub fn holding(schema: &Value, json: &RawValue) -> Option<Self> {
        let (whole, mut counts) = (serde_json::from_str::<Value>(json.get()).ok()?, Vec::new());
        count_lists(&whole, ROOT, &mut counts);
        let mut input = Self::of(schema, &Fields(counts.into()))?;
        input.fill(json);
        (serde_json::from_str::<Value>(&input.arguments().ok()?).ok()? == whole).then_some(input)
    }

    pub fn members(&self) -> &[Self] {
        if let Control::Object(members) = &self.control { members } else { &[] }
    }

    /// The JSON of its empty value, if it can have one.
    fn empty(&self) -> Option<&'static str> {
        match self.control {
            Control::Text => Some(r#""""#),
            Control::Object(_) => Some("{}"),
            Control::List(_) => Some("[]"),
            Control::Number | Control::Json | Control::Choice(_) => None,
        }
    }

    /// A list or an object that is required is sent even with nothing in it.
    fn implied(&self) -> Option<&'static str> {
        self.empty().filter(|_| self.is_required && !matches!(self.control, Control::Text))
    }

    /// What can be sent in place of what is typed, as JSON and in words.
    fn stand_ins(&self) -> Vec<(&'static str, &'static str)> {
        let empty = self.empty().filter(|_| self.implied().is_none()).map(|json| (json, "empty"));
        empty.into_iter().chain(self.is_nullable.then_some(("null", "null"))).collect()
    }

    fn fill(&mut self, json: &RawValue) {
        let compact = jsonxf::minimize(json.get()).unwrap_or_default();
        if self.stand_ins().iter().any(|(stand_in, _)| *stand_in == compact) {
            return self.instead = compact;
        }
        match &mut self.control {
            // A browser sends every line break alike, so a carriage return has no place here.
            Control::Text => {
                self.typed =
                    serde_json::from_str::<String>(json.get()).unwrap_or_default().replace('\r', "")
            }
            Control::Number | Control::Json => self.typed = compact,
            Control::Choice(choices) => {
                let given = serde_json::from_str(&compact).map(|value| choice(&value).0).ok();
                self.typed = given
                    .filter(|given| choices.iter().any(|one| one.0 == *given))
                    .unwrap_or_default();
            }
            Control::Object(inputs) => {
                let members = Members::of(json.get()).unwrap_or_default();
                inputs.iter_mut().for_each(|input| {
                    members.raw(&input.name).into_iter().for_each(|json| input.fill(json))
                });
            }
            Control::List(inputs) => {
                let given: Vec<&RawValue> = serde_json::from_str(json.get()).unwrap_or_default();
                inputs.iter_mut().zip(given).for_each(|(input, json)| input.fill(json));
            }
        }
    }

    fn fault(&self, what: &str) -> Problem {
        let place = self.field[ROOT.len()..].trim_start_matches('/').replace('/', ".");
        Problem::invalid(format!("`{place}` {what}"))
    }

    fn json(&self) -> Result<Option<String>, Problem> {
        let stand_in = self.stand_ins().into_iter().find(|(json, _)| *json == self.instead);
        match (self.filled_in()?, stand_in) {
            (Some(_), Some((_, words))) => Err(self.fault(&format!(
                "is filled in, yet is to be sent as {words}; clear it, or send it as typed"
            ))),
            (filled, stand_in) => Ok(filled.or(stand_in.map(|(json, _)| json.into()))),
        }
    }

    /// `None` if nothing of it has been.
    fn filled_in(&self) -> Result<Option<String>, Problem> {
        let fault = |why| match self.control {
            Control::Number => self.fault("is not a number"),
            _ => self.fault(&format!("is not JSON, in which a text has double quotes: {why}")),
        };
        let parts = |inputs: &[Self]| inputs.iter().map(Self::json).collect::<Result<Vec<_>, _>>();
        Ok(match &self.control {
            Control::List(inputs) => {
                let filled = Vec::from_iter(parts(inputs)?.into_iter().flatten());
                (!filled.is_empty()).then(|| format!("[{}]", filled.join(",")))
            }
            Control::Object(inputs) => {
                let parts = parts(inputs)?;
                parts.iter().any(Option::is_some).then(|| object(inputs, parts))
            }
            _ if self.typed.is_empty() => None,
            Control::Text => Some(quote(&self.typed)),
            _ => Some(serde_json::from_str::<&RawValue>(&self.typed).map_err(fault)?.to_string()),
        })
    }

    /// A JSON object. What was left empty is left out.
    pub fn arguments(&self) -> Result<String, Problem> {
        let members = self.members();
        Ok(object(members, members.iter().map(Self::json).collect::<Result<_, _>>()?))
    }
}

fn object(inputs: &[Input], parts: Vec<Option<String>>) -> String {
    let members = inputs.iter().zip(parts).filter_map(|(input, json)| {
        Some(format!("{}:{}", quote(&input.name), json.as_deref().or(input.implied())?))
    });
    format!("{{{}}}", Vec::from_iter(members).join(","))
}

//! Holding arguments to a tool's input schema.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ValidationError};
use serde_json::{Value, json};

use super::Definition;
use super::meter::{Effort, Metered, MeteredJson};
use super::patterns::{self, Searched};
use super::references::require_short_chains;
use super::repair::sound_input;
use super::schema::{each_schema, needs_draft_7, waive_defaults};
use crate::Arguments;
use crate::headers::Mirrored;

/// Enough for a model to mend its call in one go, however many items are wrong.
const FAULTS_SHOWN: usize = 5;

/// A keyword that means nothing, and marks alternatives that have been dealt with.
const SEAL: &str = "$comment";

type Validator = jsonschema::Validator<MeteredJson>;

#[derive(Debug, PartialEq)]
pub enum Misfit {
    /// It names places and rules but no values, so it is safe to record.
    Because(String),
    /// Nobody knows, as finding out would take more than the effort allowed.
    Unchecked,
}

pub struct Contract {
    validator: Validator,
    /// Says what is wrong. Where the schema has alternatives, it does not look into them.
    explainer: Option<Validator>,
    searches_names: bool,
    pub mirrored: Mirrored,
}

impl Contract {
    /// Built from the upstream's own schema, not from the looser one that clients may be shown.
    pub fn of(definition: &Definition) -> Result<Self, String> {
        let schema = sound_input(definition, &mut Vec::new())?;
        Self::to(Mirrored::of(&schema)?, schema)
    }

    /// For a server, which fills in its own defaults even where it calls them `required`.
    pub fn of_server(definition: &Definition) -> Result<Self, String> {
        let mut schema = sound_input(definition, &mut Vec::new())?;
        waive_defaults(&mut schema);
        let mirrored = Mirrored::of(&schema)?;
        Mirrored::admit_null(&mut schema);
        Self::to(mirrored, schema)
    }

    fn to(mirrored: Mirrored, mut schema: Value) -> Result<Self, String> {
        patterns::respell_all(&mut schema);
        let searches_names = Searched::by(&mut schema).names;
        let validator =
            compile(&schema).map_err(|why| format!("its input schema is invalid: {why}"))?;
        let explainer = with_alternatives_sealed(&schema)
            .map(|sealed| compile(&sealed).or_else(|_| compile(&true.into())));
        Ok(Self { validator, searches_names, explainer: explainer.transpose()?, mirrored })
    }

    pub fn check(&self, arguments: &Arguments<'_>, effort: Effort) -> Result<(), Misfit> {
        let (tree, bytes, names) =
            (Metered(&arguments.tree), arguments.text.len(), self.searches_names);
        if effort.allows(bytes, names, || self.validator.is_valid(tree)).ok_or(Misfit::Unchecked)? {
            return Ok(());
        }
        let explainer = self.explainer.as_ref().unwrap_or(&self.validator);
        // This finds all of them before it gives the first.
        let several = || explainer.iter_errors(tree).take(FAULTS_SHOWN).map(describe).collect();
        let first = || Vec::from_iter(explainer.validate(tree).err().map(describe));
        let faults = Effort::Brief
            .allows(bytes, names, several)
            .or_else(|| effort.allows(bytes, names, first));
        Err(Misfit::Because(match faults.filter(|faults| !faults.is_empty()) {
            Some(faults) => faults.join("; "),
            None => "they do not fit the tool's input schema".into(),
        }))
    }
}

fn describe(fault: ValidationError<'_>) -> String {
    let text = match fault.kind() {
        ValidationErrorKind::Not { schema }
            if let Some(Value::Object(sealed)) = schema.get("not")
                && sealed.contains_key(SEAL) =>
        {
            let choice = sealed.values().find(|value| value.is_array()).unwrap_or(schema);
            format!("the value must fit one of {choice}")
        }
        _ => fault.masked_with("the value").to_string(),
    };
    match place(fault.instance_path().as_str()) {
        place if place.is_empty() => format!("{text:.300}"),
        place => format!("{place:.100}: {text:.300}"),
    }
}

/// Explaining why each branch of an `anyOf` fails takes exponential time in a recursive schema.
/// Under a double negation a branch is only tested. `None` if there are no alternatives.
fn with_alternatives_sealed(schema: &Value) -> Option<Value> {
    let (mut sealed, mut has_any) = (schema.clone(), false);
    each_schema(&mut sealed, &mut |schema| {
        let is_sealed = schema.len() == 2 && schema.contains_key(SEAL);
        for keyword in ["anyOf", "oneOf"].into_iter().filter(|_| !is_sealed) {
            if let Some(branches) = schema.shift_remove(keyword) {
                has_any = true;
                let all = schema.entry("allOf").or_insert(json!([])).as_array_mut();
                all.into_iter().for_each(|all| {
                    all.push(json!({ "not": { "not": { keyword: branches, SEAL: "" } } }))
                });
            }
        }
    });
    has_any.then_some(sealed)
}

/// `/lines/2/price` as `lines[2].price`.
fn place(pointer: &str) -> String {
    let steps = pointer.split('/').skip(1).map(|step| match step.parse::<usize>() {
        Ok(index) => format!("[{index}]"),
        Err(_) => format!(".{}", step.replace("~1", "/").replace("~0", "~")),
    });
    steps.collect::<String>().trim_start_matches('.').to_owned()
}

pub(super) fn compile(schema: &Value) -> Result<Validator, String> {
    require_short_chains(schema)?;
    // `format` only annotates: refusing on it would turn away calls that the upstream takes.
    let mut options = jsonschema::options_for().offline().should_validate_formats(false);
    let copy = &mut schema.clone();
    let searched = Searched::by(copy);
    if searched.names {
        options = options.with_pattern_options(patterns::engine());
    }
    if searched.texts {
        options = options.with_keyword("pattern", patterns::paying);
    }
    if schema.get("$schema").is_none() && needs_draft_7(copy) {
        options = options.with_draft(Draft::Draft7);
    }
    options.build(schema).map_err(|fault| format!("{:.300}", fault.to_string()))
}

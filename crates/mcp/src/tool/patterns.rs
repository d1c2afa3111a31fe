//! Patterns that look around or back, which no engine matches in linear time.

use jsonschema::{Keyword, PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use super::meter::{Metered, MeteredJson, pay_to_backtrack};
use super::schema::{Schema, each_schema};

const BACKTRACKS_MAX: usize = 100_000;

fn backtracks(pattern: &str) -> bool {
    regex::regex!(r"\(\?(?:[=!>]|<[=!])|\\[1-9k]").is_match(pattern)
}

/// Whether any string in `schema` is held to such a pattern.
pub(super) fn any_backtracks(schema: &mut Value) -> bool {
    let mut found = false;
    each_schema(schema, &mut |schema| {
        found |= schema.get("pattern").and_then(Value::as_str).is_some_and(backtracks);
    });
    found
}

/// The keyword `pattern`, which pays beforehand for what it may cost.
struct Pattern {
    alone: Validator,
    backtracks: bool,
}

pub(super) fn paying<'a, P>(
    _: &'a Schema,
    pattern: &'a Value,
    _: P,
) -> Result<Box<dyn for<'i> Keyword<'i, MeteredJson>>, ValidationError<'a>> {
    let engine = PatternOptions::fancy_regex().backtrack_limit(BACKTRACKS_MAX);
    let alone =
        jsonschema::options().with_pattern_options(engine).build(&json!({ "pattern": pattern }))?;
    Ok(Box::new(Pattern { alone, backtracks: pattern.as_str().is_some_and(backtracks) }))
}

impl<'i> Keyword<'i, MeteredJson> for Pattern {
    fn validate(&self, instance: Metered<&'i Value>) -> Result<(), ValidationError<'i>> {
        let masked = |fault: ValidationError| fault.masked_with("the value").to_string();
        self.paid(instance, |value| self.alone.validate(value).map_err(masked))
            .map_err(ValidationError::custom)
    }

    fn is_valid(&self, instance: Metered<&'i Value>) -> bool {
        self.paid(instance, |value| self.alone.is_valid(value))
    }
}

impl Pattern {
    fn paid<'i, T>(&self, instance: Metered<&'i Value>, search: impl FnOnce(&'i Value) -> T) -> T {
        match jsonschema::json::Node::as_string(&instance).filter(|_| self.backtracks) {
            Some(text) => pay_to_backtrack(&text, || search(instance.0)),
            None => search(instance.0),
        }
    }
}

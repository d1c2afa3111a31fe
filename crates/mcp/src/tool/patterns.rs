//! Patterns that look around or back, which no engine matches in linear time.

use jsonschema::json::Node;
use jsonschema::{FancyRegex, Keyword, PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use super::meter::{Metered, MeteredJson, pay_to_backtrack};
use super::schema::{Schema, each_schema};

const BACKTRACKS_MAX: usize = 100_000;

fn backtracks(pattern: &str) -> bool {
    regex::regex!(r"\(\?(?:[=!>]|<[=!])|\\[1-9k]").is_match(pattern)
}

/// What a schema holds to such patterns.
#[derive(Default)]
pub(super) struct Searched {
    pub texts: bool,
    pub names: bool,
}

impl Searched {
    pub fn by(schema: &mut Value) -> Self {
        let mut found = Self::default();
        each_schema(schema, &mut |schema| {
            found.texts |= schema.get("pattern").and_then(Value::as_str).is_some_and(backtracks);
            let of_names = schema.get("patternProperties").and_then(Value::as_object);
            found.names |= of_names.is_some_and(|all| all.keys().any(|one| backtracks(one)));
        });
        found
    }
}

pub(super) fn engine() -> PatternOptions<FancyRegex> {
    PatternOptions::fancy_regex().backtrack_limit(BACKTRACKS_MAX)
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
    let alone = jsonschema::options()
        .with_pattern_options(engine())
        .build(&json!({ "pattern": pattern }))?;
    Ok(Box::new(Pattern { alone, backtracks: pattern.as_str().is_some_and(backtracks) }))
}

impl<'i> Keyword<'i, MeteredJson> for Pattern {
    fn validate(&self, instance: Metered<&'i Value>) -> Result<(), ValidationError<'i>> {
        let masked = |fault: ValidationError| fault.masked_with("the value").to_string();
        self.alone.validate(self.paid(instance)).map_err(masked).map_err(ValidationError::custom)
    }

    fn is_valid(&self, instance: Metered<&'i Value>) -> bool {
        self.alone.is_valid(self.paid(instance))
    }
}

impl Pattern {
    fn paid<'i>(&self, instance: Metered<&'i Value>) -> &'i Value {
        if let Some(text) = Node::as_string(&instance).filter(|_| self.backtracks) {
            pay_to_backtrack(&text);
        }
        instance.0
    }
}

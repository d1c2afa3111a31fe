//! How patterns are read, and what they cost: memory, and time where they look around or back.

use std::borrow::Cow;

use jsonschema::json::Node;
use jsonschema::{FancyRegex, Keyword, PatternOptions, ValidationError, Validator};
use regex::Captures;
use regex_syntax::ast::RepetitionRange::{AtLeast, Bounded, Exactly};
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, RepetitionKind};
use serde_json::{Value, json};

use super::meter::{Metered, MeteredJson, pay_to_backtrack};
use super::schema::{Schema, each_schema};
use super::{Definition, each_value};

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

impl Definition {
    /// Roughly what the patterns of its input schema take once they are compiled.
    pub fn patterns_bytes(&self) -> usize {
        let patterns = each_value(&self.json()["inputSchema"]).flat_map(|value| {
            let of_names = value["patternProperties"].as_object().into_iter().flatten();
            of_names.map(|(pattern, _)| &**pattern).chain(value["pattern"].as_str())
        });
        patterns.map(compiled_bytes).sum()
    }
}

/// A few characters can come to megabytes, as each repetition is written out.
fn compiled_bytes(pattern: &str) -> usize {
    const LEAST: usize = 4 << 10;
    /// The engine refuses more.
    const MOST: usize = 20 << 20;
    const STATE: usize = 64;
    let plain = without_backtracking(&respelt(pattern));
    let parsed = Parser::new().parse(&plain);
    let bytes = parsed.map_or(MOST, |ast| states(&ast, &plain).saturating_mul(STATE));
    LEAST + bytes.min(MOST)
}

/// With about as many states, for a parser that knows no looking around or back.
fn without_backtracking(pattern: &str) -> String {
    let plain = regex::regex!(r"\(\?(?:[=!>]|<[=!])").replace_all(pattern, "(");
    regex::regex!(r"\\[1-9kc]").replace_all(&plain, "x").into()
}

pub(super) fn respell_all(schema: &mut Value) {
    each_schema(schema, &mut |schema| {
        if let Some(Value::String(pattern)) = schema.get_mut("pattern") {
            *pattern = respelt(pattern);
        }
        if let Some(Value::Object(named)) = schema.get_mut("patternProperties") {
            let all = std::mem::take(named).into_iter();
            named.extend(all.map(|(pattern, schema)| (respelt(&pattern), schema)));
        }
    });
}

/// JavaScript takes a `-`, `[` or brace for itself where it can mean nothing else, and Go reads
/// classes such as `[:alpha:]`. The validator does neither.
fn respelt(pattern: &str) -> String {
    let pattern = regex::regex!(r"\[:(?:al(?:num|pha)|blank|x?digit|lower|upper|space|word):\]")
        .replace_all(pattern, |name: &Captures| {
            let ranges =
                regex_syntax::parse(&format!("[{}]", &name[0])).map(|class| class.to_string());
            ranges.map_or(name[0].into(), |ranges| ranges[1..ranges.len() - 1].to_owned())
        });
    if Parser::new().parse(&without_backtracking(&pattern)).is_ok() {
        return pattern.into();
    }
    let pieces = regex::regex!(
        r"(?sx) \\[pPu]\{[^}]*\} | \\. | \{[0-9]+(?:,[0-9]*)?\} | [{}]
              | \[ (?<class> (?:\\.|[^\]\\])* ) \]"
    );
    let respelt =
        pieces.replace_all(&pattern, |piece: &Captures| match (&piece[0], piece.name("class")) {
            ("[^]", _) => r"[\s\S]".into(),
            (brace @ ("{" | "}"), _) => format!(r"\{brace}"),
            (_, Some(class)) => format!("[{}]", respelt_class(class.as_str())),
            (other, None) => other.into(),
        });
    respelt.into()
}

fn respelt_class(members: &str) -> Cow<'_, str> {
    let pieces = regex::regex!(r"(?s)(?<set>-?\\[wdsWDS]-?)|\\.|(?<sign>[\[&~])");
    pieces.replace_all(members, |piece: &Captures| match (piece.name("set"), piece.name("sign")) {
        (Some(set), _) => set.as_str().replace('-', r"\-"),
        (_, Some(sign)) => format!(r"\{}", sign.as_str()),
        _ => piece[0].into(),
    })
}

fn states(ast: &Ast, pattern: &str) -> usize {
    let sum =
        |all: &[Ast]| all.iter().map(|one| states(one, pattern)).fold(1, usize::saturating_add);
    let written = &pattern[ast.span().start.offset..ast.span().end.offset];
    match ast {
        Ast::Repetition(repetition) => {
            let times = match repetition.op.kind {
                RepetitionKind::Range(Exactly(most) | AtLeast(most) | Bounded(_, most)) => most,
                _ => 1,
            };
            states(&repetition.ast, pattern).saturating_mul(times as usize)
        }
        Ast::Group(group) => states(&group.ast, pattern),
        Ast::Alternation(alternation) => sum(&alternation.asts),
        Ast::Concat(concat) => sum(&concat.asts),
        // Hundreds of ranges of Unicode, or all of it in its encodings.
        _ if written.contains(r"\p") || written.contains(r"\P") => 700,
        Ast::Dot(_) => 16,
        _ => written.len(),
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

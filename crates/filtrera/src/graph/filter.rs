//! The grammar of `filter` and `orderBy`.

use std::iter::Peekable;
use std::vec::IntoIter;

use jiff::Timestamp;
use logos::Logos;

use super::holes::{Bound, Parsed, Separated, Unreadable, malformed, refuse};
use super::{Comparison, Condition, Field, Node, Order, QueryError, Schema, Subject};
use crate::diagnostic::suggestion;
use crate::eval::Caller;
use crate::value::{Duration, Instant, Part, Scalar, ScalarType, Text, Unit};

const NESTING_MAX: usize = 32;
/// Databases bound the size of an expression and the number of its parameters.
const TESTS_MAX: usize = 500;
const EDGES_MAX: usize = 4;
const VALUES_MAX: usize = 10_000;

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[\p{L}_][\p{L}\p{N}_]*")]
    Word,
    #[regex(r"[0-9]+(\.[0-9]+)?", |_| ScalarType::Number)]
    #[regex(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", |_| ScalarType::Uuid)]
    #[regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", |_| ScalarType::Date)]
    #[regex(
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{5,8}(\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})?",
        |_| ScalarType::Instant
    )]
    Literal(ScalarType),
    #[token("\u{fffc}")]
    Mark,
    #[regex(r"==|!=|<=|>=|->|[-+<>.,()\[\]]")]
    Symbol,
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<(Result<Token, ()>, &'a str)>>,
    values: IntoIter<Bound>,
    node: &'a Node,
    schema: &'a Schema,
    now: Timestamp,
    caller: Option<&'a Caller>,
    /// The last field read, to say where a mistake is.
    last_field: Option<&'a str>,
    tests: usize,
    listed: usize,
}

impl From<Unreadable> for QueryError {
    fn from(unreadable: Unreadable) -> Self {
        match unreadable {
            Unreadable::Refused(error) => error,
            Unreadable::UntilRun => Self::new("FILTER_SYNTAX", "the filter is incomplete"),
        }
    }
}

impl Condition {
    /// Reads a filter that is syntax throughout: one from the mapping, or a request's own.
    /// Without a caller, `caller.x` is only checked.
    pub fn parse(
        text: &str,
        subject: Subject,
        now: Timestamp,
        caller: Option<&Caller>,
    ) -> Result<Self, QueryError> {
        Ok(Self::read(&[Part::Source(text.into())], subject, now, caller)?)
    }

    /// Reads a filter for its structure, before its values are known.
    pub(crate) fn sketch(parts: &[Part], subject: Subject) -> Parsed<Self> {
        Self::read(parts, subject, Timestamp::UNIX_EPOCH, None)
    }

    pub(crate) fn read(
        parts: &[Part],
        subject: Subject,
        now: Timestamp,
        caller: Option<&Caller>,
    ) -> Parsed<Self> {
        let Separated { syntax, values, .. } = Separated::new(parts)?;
        let tokens = Token::lexer(&syntax).spanned().map(|(token, range)| (token, &syntax[range]));
        let tokens = Vec::from_iter(tokens).into_iter().peekable();
        let values = values.into_iter();
        let ((node, schema), (last_field, tests, listed)) = (subject, Default::default());
        let mut parser =
            Parser { tokens, values, node, schema, now, caller, last_field, tests, listed };
        if parser.tokens.peek().is_none() {
            return Ok(Self::TRUE);
        }
        let condition = parser.any(0)?;
        match parser.tokens.peek() {
            Some(_) => parser.expected("`and` or `or`"),
            None => Ok(condition),
        }
    }
}

impl Order {
    pub fn parse(text: &str, known: &[&str]) -> Result<Vec<Self>, QueryError> {
        Ok(Self::read(&[Part::Source(Text::from(text))], known)?)
    }

    pub(crate) fn read(parts: &[Part], known: &[&str]) -> Parsed<Vec<Self>> {
        let syntax = Separated::new(parts)?.syntax;
        let mut orders = Vec::<Self>::new();
        for term in syntax.split(',').filter(|_| !syntax.trim().is_empty()) {
            let (field, is_descending) = match *Vec::from_iter(term.split_whitespace()) {
                [field] | [field, "asc"] => (field, false),
                [field, "desc"] => (field, true),
                _ => return malformed("an order is written `field`, `field asc` or `field desc`"),
            };
            if !known.contains(&field) {
                return unknown_field(field, known.iter().copied());
            }
            if orders.iter().all(|earlier| earlier.field != field) {
                orders.push(Self { field: field.into(), is_descending });
            }
        }
        Ok(orders)
    }
}

fn unsuited<T>(message: impl Into<String>) -> Parsed<T> {
    refuse("FILTER_VALUE_TYPE", message)
}

fn unknown_field<'a, T>(name: &str, known: impl Iterator<Item = &'a str>) -> Parsed<T> {
    let hint = suggestion(name, known);
    refuse("UNKNOWN_FIELD", format!("there is no field `{name:.128}`{hint}"))
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.tokens.next_if(|(_, found)| *found == text).is_some()
    }

    fn eat_token(&mut self, token: Token) -> Option<&'a str> {
        self.tokens.next_if(|(found, _)| *found == Ok(token)).map(|(_, text)| text)
    }

    fn expected<T>(&mut self, wanted: &str) -> Parsed<T> {
        let found = match self.tokens.peek() {
            None => "the end".into(),
            Some((Ok(Token::Mark), _)) => "a value".into(),
            Some((_, "=")) => "`=`; values are compared with `==`".into(),
            Some((_, text)) => format!("`{text:.128}`"),
        };
        let place =
            self.last_field.map_or("at the start".into(), |field| format!("after `{field}`"));
        malformed(format!("{place} in the filter, expected {wanted} and found {found}"))
    }

    fn any(&mut self, depth: usize) -> Parsed<Condition> {
        self.joined("or", Condition::Any, |parser| {
            parser.joined("and", Condition::All, |parser| parser.unary(depth))
        })
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Condition>) -> Condition,
        part: impl Fn(&mut Self) -> Parsed<Condition>,
    ) -> Parsed<Condition> {
        let mut parts = vec![part(self)?];
        while self.eat(word) {
            parts.push(part(self)?);
        }
        Ok(<[_; 1]>::try_from(parts).map_or_else(join, |[only]| only))
    }

    fn unary(&mut self, depth: usize) -> Parsed<Condition> {
        self.tests += 1;
        if depth > NESTING_MAX || self.tests > TESTS_MAX {
            let limits = format!("{TESTS_MAX} tests, nested {NESTING_MAX} deep");
            return refuse("FILTER_TOO_LARGE", format!("a filter can have at most {limits}"));
        }
        if self.eat("not") {
            return Ok(Condition::Not(Box::new(self.unary(depth + 1)?)));
        }
        if self.eat("(") {
            let inner = self.any(depth + 1)?;
            return if self.eat(")") { Ok(inner) } else { self.expected("`)`") };
        }
        for (truth, condition) in [(true, Condition::TRUE), (false, Condition::FALSE)] {
            let next = self.values.as_slice().first();
            let is_bound = matches!(next, Some(Bound::One(next)) if *next == truth.into())
                && self.eat_token(Token::Mark).is_some();
            if is_bound && self.values.next().is_some() || self.eat(&truth.to_string()) {
                return Ok(condition);
            }
        }
        self.path(0)
    }

    /// A test of a field, after the edges that lead to it.
    fn path(&mut self, edges: usize) -> Parsed<Condition> {
        let Some(name) = self.eat_token(Token::Word) else { return self.expected("a field") };
        let Some(edge) = self.node.edges.get(name) else { return self.test(name) };
        self.last_field = Some(name);
        if !self.eat(".") {
            return self.expected("`.` and a field of the row that this edge leads to,");
        }
        self.tests += 1;
        if edges == EDGES_MAX {
            return refuse("FILTER_TOO_LARGE", format!("a test crosses at most {EDGES_MAX} edges"));
        }
        let outer = std::mem::replace(&mut self.node, &self.schema.nodes[&edge.node]);
        let inner = self.path(edges + 1)?;
        self.node = outer;
        if let Condition::Relate(..) = inner {
            return unsuited(
                "two fields are compared only within one row, with no edge before them",
            );
        }
        Ok(Condition::Across(name.into(), Box::new(inner)))
    }

    /// The field that stands where a value would. The words that are values stay so.
    fn other_field(&mut self) -> Option<(&'a str, Field)> {
        let is_field = |word: &str| {
            self.node.fields.contains_key(word) && !["caller", "nothing", "now"].contains(&word)
        };
        let (_, name) = self.tokens.next_if(|(_, word)| is_field(word))?;
        Some((name, self.node.fields[name]))
    }

    fn test(&mut self, name: &'a str) -> Parsed<Condition> {
        let Some(&field) = self.node.fields.get(name) else {
            let known = self.node.fields.keys().chain(self.node.edges.keys());
            return unknown_field(name, known.map(String::as_str));
        };
        self.last_field = Some(name);
        if self.eat("anyof") {
            return Ok(Condition::AnyOf(name.into(), self.list(name, field.kind)?));
        }
        if self.eat("allof") {
            return Ok(Condition::AllOf(name.into(), self.list(name, field.kind)?));
        }
        if self.eat("contains") {
            if let Some((other, _)) = self.other_field() {
                return unsuited(format!("`contains` takes a value, and `{other}` is a field"));
            }
            let part = suit(self.value()?, name, field.kind)?;
            return match field.kind {
                _ if field.is_list => Ok(Condition::AnyOf(name.into(), vec![part])),
                ScalarType::Text => Ok(Condition::Contains(name.into(), part)),
                _ => unsuited(format!("`{name}` is neither text nor a list, so contains nothing")),
            };
        }
        let Some(comparison) = Comparison::ALL.into_iter().find(|c| self.eat(c.symbol())) else {
            return match field.kind {
                _ if self.eat("->") => unsuited(format!("`{name}` is not a map")),
                ScalarType::Boolean if !field.is_list => {
                    Ok(Condition::Compare(name.into(), Comparison::Equal, true.into()))
                }
                _ => self.expected("a comparison, `contains`, `anyof` or `allof`"),
            };
        };
        if let Some((other, theirs)) = self.other_field() {
            let is_alike =
                field.kind == theirs.kind || field.kind.is_time() && theirs.kind.is_time();
            if !is_alike || field.is_list || theirs.is_list {
                return unsuited(format!("`{name}` and `{other}` are not values of one type"));
            }
            return Ok(Condition::Relate(name.into(), comparison, other.into()));
        }
        let value = suit(self.value()?, name, field.kind)?;
        if field.is_list && value != Scalar::Nothing {
            return unsuited(format!("`{name}` is a list: test it with `anyof` or `allof`"));
        }
        Ok(Condition::Compare(name.into(), comparison, value))
    }

    fn list(&mut self, name: &str, kind: ScalarType) -> Parsed<Vec<Scalar>> {
        let is_bracketed = self.eat("[");
        let mut items = Vec::new();
        while !(is_bracketed && self.eat("]")) {
            match self.value()? {
                Bound::Many(all) => items.extend(all.into_iter().map(Bound::One)),
                Bound::One(_) if !is_bracketed => {
                    let message = format!("`{name}` is tested against a list: `[…]`");
                    return refuse("FILTER_LIST_EXPECTED", message);
                }
                one => items.push(one),
            }
            if !is_bracketed {
                break;
            }
            if !self.eat(",") && self.tokens.peek().is_none_or(|(_, next)| *next != "]") {
                return self.expected("`,` or `]`");
            }
        }
        self.listed += items.len();
        if self.listed > VALUES_MAX {
            let message = format!("a filter can list at most {VALUES_MAX} values");
            return refuse("FILTER_TOO_LARGE", message);
        }
        items.into_iter().map(|item| suit(item, name, kind)).collect()
    }

    fn value(&mut self) -> Parsed<Bound> {
        let mut value = self.operand()?;
        while let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) {
            let shift = self.operand()?;
            let unit = self.tokens.peek().and_then(|(_, word)| {
                Unit::named(word).or_else(|| Unit::named(&format!("{word}s")))
            });
            self.tokens.next_if(|_| unit.is_some());
            let (start, shift) = match (value, shift, unit) {
                (Bound::One(start), Bound::One(Scalar::Number(count)), Some(unit)) => {
                    (start, Duration { count, unit })
                }
                (Bound::One(start), Bound::One(Scalar::Duration(shift)), None) => (start, shift),
                (Bound::Unknown, ..) | (_, Bound::Unknown, _) => {
                    value = Bound::Unknown;
                    continue;
                }
                _ => return unsuited("only a duration can be added or taken away"),
            };
            let shift = if sign == "-" { shift.negated() } else { shift };
            let start = start.convert(ScalarType::Instant).and_then(|start| start.as_instant());
            value = match start.and_then(|start| start.plus(shift)) {
                Some(moved) => Bound::One(moved.into()),
                None => return unsuited("adding that duration gives no instant"),
            };
        }
        Ok(value)
    }

    fn operand(&mut self) -> Parsed<Bound> {
        if self.eat("-") {
            return match self.unsigned()? {
                Bound::One(Scalar::Number(number)) => Ok(Bound::One((-number).into())),
                Bound::Unknown => Ok(Bound::Unknown),
                _ => unsuited("only a number can be negative"),
            };
        }
        self.unsigned()
    }

    fn unsigned(&mut self) -> Parsed<Bound> {
        let scalar = match self.tokens.peek().copied() {
            Some((Ok(Token::Mark), _)) => {
                self.tokens.next();
                return Ok(self.values.next().unwrap_or(Bound::Unusable));
            }
            Some((_, "caller")) => return self.attribute(),
            Some((Ok(Token::Literal(kind)), text)) => kind.parse(text),
            Some((_, text @ ("true" | "false"))) => ScalarType::Boolean.parse(text),
            Some((_, "nothing")) => Some(Scalar::Nothing),
            Some((_, "null" | "NULL")) => {
                return self.expected("`nothing`, which stands for null,");
            }
            Some((_, "{")) => return self.expected("a value (a hole needs `$` before the quote)"),
            Some((_, "now")) => Some(Instant::from(self.now).into()),
            _ => None,
        };
        let Some(scalar) = scalar else {
            return self.expected("a value or a field (text goes in quotes)");
        };
        self.tokens.next();
        Ok(Bound::One(scalar))
    }

    fn attribute(&mut self) -> Parsed<Bound> {
        self.tokens.next();
        let Some(name) = self.eat(".").then(|| self.eat_token(Token::Word)).flatten() else {
            return self.expected("an attribute, as in `caller.region`,");
        };
        match self.caller.map(|caller| caller.get(name)) {
            None => Ok(Bound::Unknown),
            Some(Some(text)) => Ok(Bound::Attribute(text.into())),
            Some(None) => refuse("FORBIDDEN", format!("the caller has no attribute `{name}`")),
        }
    }
}

/// `value` as the type of the field that it is compared with.
fn suit(value: Bound, field: &str, kind: ScalarType) -> Parsed<Scalar> {
    let (suited, found) = match &value {
        Bound::Unknown | Bound::One(Scalar::Nothing) => return Ok(Scalar::Nothing),
        Bound::Many(_) => (None, "a list"),
        Bound::Unusable => (None, "a record or a list of collections"),
        Bound::Attribute(text) => (kind.parse(text), "an attribute that is no such value"),
        Bound::One(scalar) => {
            use ScalarType::{Boolean, Date, DateTime, Text, Uuid};
            let suited = match (scalar.kind(), kind) {
                (Some(found), _) if found == kind => Some(scalar.clone()),
                (Some(Text), Boolean) => None,
                // The last day of 9999 is past the last instant, so the backend gets the date.
                (Some(Date | Text), DateTime | ScalarType::Instant)
                    if scalar.convert(ScalarType::Instant).is_none() =>
                {
                    scalar.convert(Date).or_else(|| scalar.convert(DateTime))
                }
                // A clock time is compared with the time in UTC.
                (Some(Text | Date | ScalarType::Instant), DateTime) => {
                    let instant = scalar.convert(ScalarType::Instant).and_then(|s| s.as_instant());
                    instant.map(|instant| Scalar::DateTime(Instant::from(instant.moment).clock()))
                }
                (Some(Text), _) | (Some(Uuid), Text) => scalar.convert(kind),
                (_, ScalarType::Instant) => scalar.as_instant().map(Scalar::from),
                // Which day that is depends on the comparison, so the backend gets the instant.
                (Some(ScalarType::Instant), Date) => Some(scalar.clone()),
                _ => None,
            };
            (suited, scalar.type_name())
        }
    };
    match suited {
        Some(scalar) => Ok(scalar),
        None => unsuited(format!("`{field}` is {}, and is compared with {found}", kind.name())),
    }
}

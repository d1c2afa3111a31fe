//! Arithmetic, equality, order and `::`.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use rust_decimal::Decimal;

use super::matching::all;
use super::{Evaluated, Fault, FaultCode, Run};
use crate::graph::Comparison;
use crate::syntax::tree::Operator;
use crate::types::{self, Type};
use crate::value::{Duration, Held, Kind, Scalar, ScalarType, Unit, Unreadable, Value};

fn calculate(a: Decimal, operator: Operator, b: Decimal) -> Evaluated<Decimal> {
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide if b.is_zero() => return Err(Fault::division_by_zero()),
        Operator::Divide => a.checked_div(b),
    };
    result.ok_or_else(|| Fault::new(FaultCode::OutOfRange, "the number is too large"))
}

fn shifted(time: &Scalar, shift: Duration) -> Option<Scalar> {
    let kind = time.kind()?;
    if kind == ScalarType::Date
        && shift.unit < Unit::Months
        && !shift.to(Unit::Days)?.count.is_integer()
    {
        return None;
    }
    Scalar::from(time.as_instant()?.plus(shift)?).convert(kind)
}

fn is_numeral(text: &str) -> bool {
    text.contains(|one: char| one.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

impl Fault {
    pub(crate) fn division_by_zero() -> Self {
        Self::new(FaultCode::DivisionByZero, "division by zero")
    }
}

impl Run<'_> {
    pub fn arithmetic(&self, operator: Operator, left: &Value, right: &Value) -> Evaluated<Value> {
        let result = match (left.as_scalar()?, right.as_scalar()?) {
            (Scalar::Number(a), Scalar::Number(b)) => Some(calculate(*a, operator, *b)?.into()),
            (Scalar::Text(a), Scalar::Text(b)) => {
                return self.concatenate([a.clone(), b.clone()].map(Ok));
            }
            (
                Scalar::Duration(a),
                Scalar::Number(b) | Scalar::Duration(Duration { count: b, .. }),
            ) => Some(Duration { count: calculate(a.count, operator, *b)?, ..*a }.into()),
            (time, Scalar::Duration(shift)) if operator == Operator::Add => shifted(time, *shift),
            (time, Scalar::Duration(shift)) => shifted(time, shift.negated()),
            (later, earlier) => {
                let unit = if matches!(later, Scalar::Date(_)) { Unit::Days } else { Unit::Ticks };
                let ends = later.as_instant().zip(earlier.as_instant());
                ends.and_then(|(later, earlier)| later.since(earlier).to(unit)).map(Scalar::from)
            }
        };
        result.map(Value::from).ok_or_else(Fault::out_of_range)
    }

    pub(super) fn compare(&self, comparison: Comparison, a: &Value, b: &Value) -> Evaluated<bool> {
        match comparison {
            Comparison::Equal => self.equal(a, b),
            Comparison::Unequal => Ok(!self.equal(a, b)?),
            _ => Ok(comparison.holds(self.order(a, b)?)),
        }
    }

    pub fn order(&self, a: &Value, b: &Value) -> Evaluated<Ordering> {
        self.spend_on(a.as_scalar()?)?;
        a.as_scalar()?.compare(b.as_scalar()?).ok_or_else(|| Fault::mistyped(a.describe(), b))
    }

    fn equal(&self, a: &Value, b: &Value) -> Evaluated<bool> {
        self.nested(|| match (&a.0, &b.0) {
            (Kind::Scalar(a), Kind::Scalar(b)) => {
                self.spend_on(a)?;
                self.note_comparison(a, b).map(|()| a == b)
            }
            (Kind::Unreadable(unreadable), other) | (other, Kind::Unreadable(unreadable)) => {
                let is_number =
                    matches!(other, Kind::Scalar(Scalar::Number(_)) | Kind::Unreadable(_));
                match unreadable {
                    Unreadable::Number(_) if !is_number => Ok(false),
                    _ => Err(unreadable.fault()),
                }
            }
            (Kind::Tuple(a), Kind::Tuple(b)) if a.len() == b.len() => {
                all(a.iter().zip(b.iter()).map(|(a, b)| self.equal(a, b)))
            }
            (Kind::Record(a), Kind::Record(b)) if a.fields.len() == b.fields.len() => {
                all(a.fields.iter().map(|(key, a)| {
                    self.spend_on(key)?;
                    self.entry(b, key)?.map_or(Ok(false), |b| self.equal(a, b))
                }))
            }
            (Kind::List(a), Kind::List(b)) => {
                let (mut a, mut b) = (a.cursor(), b.cursor());
                loop {
                    match (a.next(self)?, b.next(self)?) {
                        (Some(a), Some(b)) if self.equal(&a, &b)? => {}
                        (a, b) => return Ok(a.is_none() && b.is_none()),
                    }
                }
            }
            _ => Ok(false),
        })
    }

    /// The same for equal values.
    fn hash(&self, value: &Value, state: &RandomState) -> Evaluated<u64> {
        let in_order =
            |hash: u64, item: &Value| Ok(state.hash_one((hash, self.hash(item, state)?)));
        self.nested(|| match &value.0 {
            Kind::Scalar(scalar) => self.spend_on(scalar).map(|()| state.hash_one(scalar)),
            Kind::List(list) => list.iter(self).try_fold(0, |hash, item| in_order(hash, &item?)),
            Kind::Tuple(items) => items.iter().try_fold(0, in_order),
            Kind::Record(record) => record.fields.iter().try_fold(0, |hash, (key, value)| {
                self.spend_on(key)?;
                Ok(hash ^ in_order(state.hash_one(key), value)?)
            }),
            _ => Err(Fault::mistyped("a value that can be compared", value)),
        })
    }

    pub(super) fn convert(&self, value: Value, target: &Type) -> Evaluated<Value> {
        let kind = match target.kind() {
            types::Kind::Scalar(ScalarType::Text) => {
                return self.text_form(&value).map(Value::from);
            }
            types::Kind::Scalar(kind) => *kind,
            types::Kind::Duration(unit) => {
                let duration = match *value.as_scalar()? {
                    Scalar::Number(count) => Some(Duration { count, unit: *unit }),
                    Scalar::Duration(duration) => duration.to(*unit),
                    _ => return Ok(value),
                };
                return duration.map(Value::from).ok_or_else(Fault::out_of_range);
            }
            _ if *target == Type::boolean() => ScalarType::Boolean,
            _ => return Ok(value),
        };
        let scalar = value.as_scalar()?;
        self.spend_on(scalar)?;
        match (scalar.convert(kind), scalar) {
            (Some(converted), _) => Ok(converted.into()),
            // A rule must not take a number that is well formed for one that is absent.
            (None, Scalar::Text(text))
                if kind == ScalarType::Number && self.is_judging() && is_numeral(text.trim()) =>
            {
                Err(Unreadable::Number(text.clone()).fault())
            }
            (None, Scalar::Text(_) | Scalar::Nothing) => Ok(Value::NOTHING),
            (None, _) => Err(Fault::out_of_range()),
        }
    }
}

/// Numbers values so that equal ones get the same number, in order of first appearance.
#[derive(Default)]
pub(crate) struct Classes {
    by_hash: HashMap<u64, Vec<usize>>,
    members: Vec<(Value, Held)>,
}

impl Classes {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn number(&mut self, value: &Value, run: &Run) -> Evaluated<usize> {
        const ENTRY_BYTES: usize = 128;
        let hash = run.hash(value, self.by_hash.hasher())?;
        let candidates = self.by_hash.entry(hash).or_default();
        for &class in candidates.iter() {
            if run.equal(&self.members[class].0, value)? {
                return Ok(class);
            }
        }
        candidates.push(self.members.len());
        self.members.push((value.clone(), Held::new(ENTRY_BYTES)));
        Ok(self.members.len() - 1)
    }
}

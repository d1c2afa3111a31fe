//! Whether a value is in a type, and `match`.

use super::call::unpack;
use super::{Evaluated, Locals, Run};
use crate::syntax::tree::{Arm, Slot};
use crate::types::{self, Type};
use crate::value::{Kind, Scalar, ScalarType, Unreadable, Value};

/// Stops at the first that is false or fails.
pub(super) fn all(mut verdicts: impl Iterator<Item = Evaluated<bool>>) -> Evaluated<bool> {
    verdicts.find(|verdict| !matches!(verdict, Ok(true))).unwrap_or(Ok(true))
}

impl Run<'_> {
    pub(super) fn matching(
        &self,
        subject: &Value,
        arms: &[Arm],
        locals: &Locals,
    ) -> Evaluated<Value> {
        for arm in arms {
            if self.has_pattern(subject, &arm.pattern)? {
                let locals = unpack(&arm.pattern, subject, locals);
                if arm.guard.as_ref().map_or(Ok(true), |guard| self.test(guard, &locals))? {
                    return self.eval(&arm.body, &locals);
                }
            }
        }
        Ok(Value::NOTHING)
    }

    fn has_pattern(&self, subject: &Value, pattern: &[Slot]) -> Evaluated<bool> {
        self.spend(pattern.len())?;
        let values = match &subject.0 {
            _ if pattern.len() <= 1 => std::slice::from_ref(subject),
            Kind::Tuple(values) if values.len() == pattern.len() => values,
            _ => return Ok(false),
        };
        let tests =
            values.iter().zip(pattern).filter_map(|(v, slot)| Some((v, slot.annotation.as_ref()?)));
        all(tests.map(|(value, annotation)| self.is(value, &annotation.meaning)))
    }

    pub fn is(&self, value: &Value, tested: &Type) -> Evaluated<bool> {
        use types::Kind as Is;
        self.nested(|| match (&value.0, tested.kind()) {
            (_, Is::Union(members)) => Ok(!all(members.iter().map(|m| Ok(!self.is(value, m)?)))?),
            (_, Is::Refined(base, condition)) => {
                Ok(self.is(value, base)? && self.is(value, condition)?)
            }
            (_, Is::Not(excluded)) => Ok(!self.is(value, excluded)?),
            (Kind::Scalar(Scalar::Text(text)), Is::Matching(pattern)) => {
                self.spend(pattern.0.steps_for(text)).map(|()| pattern.0.is_match(text))
            }
            (Kind::Scalar(scalar), Is::Literal(literal)) => {
                self.note_comparison(scalar, literal).map(|()| scalar == literal)
            }
            (Kind::Scalar(scalar), _) => Ok(tested.admits(scalar)),
            (Kind::Unreadable(unreadable), kind) => match (unreadable, kind) {
                (_, Is::Any) => Ok(true),
                (Unreadable::Misfit(_), _) | (_, Is::Byte | Is::Literal(Scalar::Number(_))) => {
                    Err(unreadable.fault())
                }
                _ => Ok(matches!(kind, Is::Value | Is::Scalar(ScalarType::Number))),
            },
            (Kind::Function(_), kind) => Ok(matches!(kind, Is::Any | Is::Function { .. })),
            (_, Is::Any | Is::Value)
            | (Kind::Regex(_), Is::Regex)
            | (Kind::Encoding(_), Is::Encoding) => Ok(true),
            (Kind::List(list), Is::List(element)) => {
                all(list.iter(self).map(|item| self.is(&item?, element)))
            }
            (Kind::Tuple(values), Is::Tuple(slots)) if values.len() == slots.len() => {
                all(values.iter().zip(slots).map(|(value, (_, slot))| self.is(value, slot)))
            }
            (Kind::Record(record), Is::Map(keys, values)) => {
                all(record.fields.iter().map(|(key, value)| {
                    Ok(self.is(&key.clone().into(), keys)? && self.is(value, values)?)
                }))
            }
            (Kind::Record(record), Is::Record(wanted)) => all(wanted.fields.iter().map(|field| {
                self.spend(1)?;
                match self.field(record, &field.name)? {
                    Some(value) if !(field.is_optional && value.is_nothing()) => {
                        self.is(value, &field.holds)
                    }
                    _ => Ok(field.is_optional),
                }
            })),
            _ => Ok(false),
        })
    }
}

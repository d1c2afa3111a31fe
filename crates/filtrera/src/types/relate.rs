//! Subset, intersection and difference.
//!
//! Each errs on the safe side: `fits` says no when it cannot prove a fit, and the other two may
//! give a type with more values than the exact answer, never fewer.

use rust_decimal::prelude::ToPrimitive;

use super::{Field, Kind, Record, Type};
use crate::deep;
use crate::value::{Scalar, ScalarType};

/// Past this product of weights an intersection is left as it is, not multiplied out.
const PRODUCT_MAX: usize = 1 << 20;

impl Type {
    pub fn admits(&self, scalar: &Scalar) -> bool {
        match (self.kind(), scalar) {
            (Kind::Invalid | Kind::Any, _) => true,
            (Kind::Value, _) => *scalar != Scalar::Nothing,
            (Kind::Scalar(kind), _) => scalar.kind() == Some(*kind),
            (Kind::Byte, Scalar::Number(number)) => number.is_integer() && number.to_u8().is_some(),
            (Kind::Duration(unit), Scalar::Duration(duration)) => duration.unit == *unit,
            (Kind::Literal(literal), _) => literal == scalar,
            (Kind::Matching(pattern), Scalar::Text(text)) => pattern.0.is_match(text),
            (Kind::Union(members), _) => members.iter().any(|member| member.admits(scalar)),
            (Kind::Refined(base, condition), _) => base.admits(scalar) && condition.admits(scalar),
            (Kind::Not(excluded), _) => !excluded.admits(scalar),
            _ => false,
        }
    }

    /// Whether every value of this type is in `target`.
    pub fn fits(&self, target: &Self) -> bool {
        deep(|| match (self.kind(), target.kind()) {
            (Kind::Invalid, _) | (_, Kind::Invalid | Kind::Any) => true,
            (Kind::Literal(literal), _) => target.admits(literal),
            _ if self == target => true,
            (Kind::Union(members), _) => members.iter().all(|member| member.fits(target)),
            (_, Kind::Refined(base, condition)) => self.fits(base) && self.fits(condition),
            (_, Kind::Union(members)) if members.iter().any(|member| self.fits(member)) => true,
            (Kind::Refined(base, condition), _) if base.fits(target) || condition.fits(target) => {
                true
            }
            (Kind::Not(ours), Kind::Not(theirs)) => theirs.fits(ours),
            (_, Kind::Not(excluded)) => self.intersect(excluded).is_never(),
            (
                Kind::Any | Kind::Not(_) | Kind::Function { .. } | Kind::Generic { .. },
                Kind::Value,
            ) => false,
            (Kind::Refined(..), _) => false,
            (_, Kind::Value) => true,
            (Kind::Byte, Kind::Scalar(ScalarType::Number)) => true,
            (Kind::Matching(_), Kind::Scalar(ScalarType::Text)) => true,
            (Kind::List(ours), Kind::List(theirs)) => ours.fits(theirs),
            (Kind::Record(ours), Kind::Record(theirs)) => ours.fits(theirs),
            (Kind::Map(_, value), Kind::Record(theirs)) => {
                let may_hold = |field: &Field| field.is_optional && value.fits(&field.read());
                !theirs.is_exact && theirs.fields.iter().all(may_hold)
            }
            (Kind::Record(ours), Kind::Map(key, value)) => {
                ours.keys().fits(key) && ours.values().fits(value)
            }
            (Kind::Map(our_key, ours), Kind::Map(key, value)) => {
                our_key.fits(key) && ours.fits(value)
            }
            (Kind::Tuple(ours), Kind::Tuple(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.1.fits(&b.1))
            }
            (
                Kind::Function { side: our_side, input: takes, output: gives },
                Kind::Function { side, input, output },
            ) => our_side == side && input.fits(takes) && gives.fits(output),
            _ => false,
        })
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let refined = || Self::from(Kind::Refined(self.clone(), other.clone()));
        deep(|| match (self.kind(), other.kind()) {
            (Kind::Invalid, _) | (_, Kind::Any) => self.clone(),
            (_, Kind::Invalid) | (Kind::Any, _) => other.clone(),
            (Kind::Literal(literal), _) if other.admits(literal) => self.clone(),
            (_, Kind::Literal(literal)) if self.admits(literal) => other.clone(),
            (Kind::Literal(_), _) | (_, Kind::Literal(_)) => Self::never(),
            _ if self == other => self.clone(),
            _ if self.weight().saturating_mul(other.weight()) > PRODUCT_MAX => {
                self.map_members(|member| Kind::Refined(member.clone(), other.clone()).into())
            }
            (Kind::Union(_), _) => self.map_members(|member| member.intersect(other)),
            (_, Kind::Union(_)) => other.map_members(|member| self.intersect(member)),
            (Kind::Not(a), Kind::Not(b)) => Kind::Not(Self::union([a.clone(), b.clone()])).into(),
            (_, Kind::Not(excluded)) => self.without(excluded),
            (Kind::Not(excluded), _) => other.without(excluded),
            (Kind::Refined(base, condition), _) => base.intersect(other).refine(condition),
            (_, Kind::Refined(base, condition)) => self.intersect(base).refine(condition),
            (Kind::Matching(_), Kind::Matching(_)) => refined(),
            (Kind::List(a), Kind::List(b)) => a.intersect(b).list(),
            (Kind::Record(a), Kind::Record(b)) => a.intersect(b),
            (Kind::Record(record), Kind::Map(_, value))
            | (Kind::Map(_, value), Kind::Record(record)) => match record.holding(value) {
                None => Self::never(),
                Some(_) if record.fields.is_empty() && !record.is_exact => {
                    if matches!(self.kind(), Kind::Map(..)) { self.clone() } else { other.clone() }
                }
                Some(record) => Kind::Record(record).into(),
            },
            (Kind::Map(a, x), Kind::Map(b, y)) => Kind::Map(a.intersect(b), x.intersect(y)).into(),
            (Kind::Tuple(a), Kind::Tuple(b)) if a.len() == b.len() => {
                let mut slots = Vec::new();
                for ((our_name, ours), (name, theirs)) in a.iter().zip(b) {
                    slots.push((our_name.clone().or(name.clone()), ours.intersect(theirs)));
                }
                let is_empty = slots.iter().any(|(_, slot)| slot.is_never());
                if is_empty { Self::never() } else { Self::tuple(slots) }
            }
            (Kind::Function { .. } | Kind::Generic { .. }, Kind::Function { .. }) => self.clone(),
            _ if self.fits(other) => self.clone(),
            _ if other.fits(self) => other.clone(),
            _ => Self::never(),
        })
    }

    fn map_members(&self, change: impl FnMut(&Self) -> Self) -> Self {
        Self::union(self.members().iter().map(change))
    }

    fn refine(&self, condition: &Self) -> Self {
        self.map_members(|member| match (member.kind(), condition.kind()) {
            (_, Kind::Not(excluded)) => member.without(excluded),
            (Kind::Literal(literal), _) if !condition.admits(literal) => Self::never(),
            _ if member.fits(condition) => member.clone(),
            _ => Kind::Refined(member.clone(), condition.clone()).into(),
        })
    }

    pub fn without(&self, excluded: &Self) -> Self {
        match excluded.kind() {
            _ if self.is_invalid() || excluded.is_invalid() => self.clone(),
            Kind::Not(kept) => self.intersect(kept),
            _ => self.map_members(|member| member.member_without(excluded)),
        }
    }

    fn member_without(&self, excluded: &Self) -> Self {
        if self.fits(excluded) {
            return Self::never();
        }
        match self.base() {
            Kind::Record(_) | Kind::Tuple(_) => {
                let carve = |rest: Self, part: &Self| rest.carved(part).unwrap_or(rest);
                excluded.members().iter().fold(self.clone(), carve)
            }
            Kind::List(_) | Kind::Map(..) => self.clone(),
            _ if self.intersect(excluded).is_never() => self.clone(),
            _ => {
                // Exclusions gather in one union, so a long match makes a wide type, not a deep
                // one.
                let (base, earlier) = match self.kind() {
                    Kind::Refined(base, condition) if let Kind::Not(earlier) = condition.kind() => {
                        (base, Some(earlier.clone()))
                    }
                    _ => (self, None),
                };
                let all = Self::union(earlier.into_iter().chain([excluded.clone()]));
                Kind::Refined(base.clone(), Kind::Not(all).into()).into()
            }
        }
    }

    /// What is left of a record or tuple, if only one field or slot keeps it out of `excluded`.
    fn carved(&self, excluded: &Self) -> Option<Self> {
        fn only<T>(mut misfits: impl Iterator<Item = T>) -> Option<T> {
            misfits.next().filter(|_| misfits.next().is_none())
        }
        match (self.kind(), excluded.kind()) {
            (Kind::Tuple(ours), Kind::Tuple(theirs)) if ours.len() == theirs.len() => {
                let index = only((0..ours.len()).filter(|&i| !ours[i].1.fits(&theirs[i].1)))?;
                let mut slots = ours.clone();
                slots[index].1 = ours[index].1.without(&theirs[index].1);
                let is_empty = slots[index].1.is_never();
                Some(if is_empty { Self::never() } else { Kind::Tuple(slots).into() })
            }
            (Kind::Record(ours), Kind::Record(theirs)) => {
                let tested = only(theirs.fields.iter().filter(|field| !ours.has(field, false)))?;
                let mut record = ours.clone();
                let field = record.fields.iter_mut().find(|field| field.name == tested.name)?;
                field.holds = field.holds.without(&tested.holds);
                let is_empty = field.holds.is_never() && !field.is_optional;
                Some(if is_empty { Self::never() } else { Kind::Record(record).into() })
            }
            _ => None,
        }
    }
}

impl Record {
    fn fits(&self, target: &Self) -> bool {
        let has_no_others =
            || self.is_exact && self.fields.iter().all(|f| target.field(&f.name).is_some());
        target.fields.iter().all(|field| self.has(field, target.is_exact))
            && (!target.is_exact || has_no_others())
    }

    /// Outside arguments, which are checked strictly, an optional field may also hold `nothing`.
    fn has(&self, wanted: &Field, is_strict: bool) -> bool {
        let allowed = if is_strict { wanted.holds.clone() } else { wanted.read() };
        match self.field(&wanted.name) {
            Some(ours) => (wanted.is_optional || !ours.is_optional) && ours.holds.fits(&allowed),
            None => wanted.is_optional && (self.is_exact || Type::data().fits(&allowed)),
        }
    }

    fn intersect(&self, other: &Self) -> Type {
        let added = other.fields.iter().filter(|field| self.field(&field.name).is_none());
        let mut fields = Vec::new();
        for field in self.fields.iter().chain(added) {
            let both = match (self.field(&field.name), other.field(&field.name)) {
                (Some(a), Some(b)) => Field {
                    name: field.name.clone(),
                    is_optional: a.is_optional && b.is_optional,
                    holds: a.holds.intersect(&b.read()),
                },
                (None, _) if self.is_exact => Field { holds: Type::never(), ..field.clone() },
                (_, None) if other.is_exact => Field { holds: Type::never(), ..field.clone() },
                _ => field.clone(),
            };
            if both.holds.is_never() && !both.is_optional {
                return Type::never();
            }
            fields.push(both);
        }
        Kind::Record(Self { fields, is_exact: self.is_exact || other.is_exact }).into()
    }

    /// This record when it is also a map of `value`, if it can be.
    fn holding(&self, value: &Type) -> Option<Self> {
        let fields = self.fields.iter().map(|field| {
            let holds = field.holds.intersect(value);
            (field.is_optional || !holds.is_never()).then(|| Field { holds, ..field.clone() })
        });
        Some(Self { fields: fields.collect::<Option<_>>()?, is_exact: self.is_exact })
    }
}

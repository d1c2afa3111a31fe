//! `.`, `->` and `with`.

use super::{Checker, Context, advise};
use crate::diagnostic::Problem;
use crate::syntax::tree::{Expr, Member};
use crate::types::{Field, Kind, Record, Type};
use crate::value::Scalar;

impl Checker<'_> {
    pub(super) fn member(&mut self, subject: &Type, Member { label, slot }: &Member) -> Type {
        let name = &label.text;
        let mut has_moved = false;
        let found = subject.each(|kind| match kind {
            Kind::Record(record) => record.field(name).map(Field::read),
            Kind::Tuple(slots) => {
                let index = slots.iter().position(|(slot, _)| slot.as_ref() == Some(name))?;
                has_moved |= *slot.get_or_init(|| index) != index;
                Some(slots[index].1.clone())
            }
            _ => None,
        });
        if has_moved {
            let message = format!("`{name}` is not in the same slot of every tuple that gets here");
            return self.fail(Problem::new(label.span, message));
        }
        found.unwrap_or_else(|| {
            let problem = Problem::new(label.span, format!("`{subject}` has no field `{name}`"));
            let known = subject.members().iter().flat_map(|member| match member.base() {
                Kind::Record(record) => Vec::from_iter(record.fields.iter().map(|f| &*f.name)),
                Kind::Tuple(slots) => slots.iter().filter_map(|slot| slot.0.as_deref()).collect(),
                _ => Vec::new(),
            });
            let known = Vec::from_iter(known);
            let problem = match subject.base() {
                Kind::Map(..) => problem.hint(format!("a map is read with `->'{name}'`")),
                Kind::List(_) => {
                    problem.hint("take one element with `first`, or each with `select`")
                }
                _ if known.contains(&&**name) => {
                    let hint = "only some of these have it: tell them apart with `match`";
                    return self.fail(advise(problem.hint(hint), subject));
                }
                _ => advise(problem, subject),
            };
            self.fail(problem.suggest(name, known))
        })
    }

    pub(super) fn index(&mut self, subject: &Expr, key: &Expr, context: &Context) -> Type {
        let (collection, key_type) = (self.expr(subject, context), self.expr(key, context));
        let mut keys = Vec::new();
        let found = collection.each(|kind| {
            let (wanted, value) = match (kind, key_type.kind()) {
                (Kind::Record(record), Kind::Literal(Scalar::Text(name)))
                    if let Some(field) = record.field(name) =>
                {
                    return Some(field.read());
                }
                (Kind::List(element), _) => (Type::number(), element.clone()),
                (Kind::Tuple(slots), _) => {
                    (Type::number(), Type::union(slots.iter().map(|s| s.1.clone())))
                }
                _ => Type::from(kind.clone()).entries()?,
            };
            keys.push(wanted.widened());
            Some(value.or_nothing())
        });
        let Some(found) = found else {
            let message =
                format!("`->` looks into a list, map or record, and this is `{collection}`");
            return self.fail(advise(Problem::new(subject.span, message), &collection));
        };
        let keys = Type::union(keys);
        if !keys.is_never() {
            self.require(&key_type, &keys, "the keys here are", key.span);
        }
        found
    }

    pub(super) fn with(&mut self, base: &Expr, additions: &Expr, context: &Context) -> Type {
        let any_record = Kind::Record(Record { fields: Vec::new(), is_exact: false }).into();
        let [left, right] =
            [base, additions].map(|side| self.expect(side, &any_record, "`with` takes", context));
        if !self.may_relate(&left, &right, base.span) {
            return Type::invalid();
        }
        left.each(|left| right.each(|right| merge(left, right))).unwrap_or_else(Type::invalid)
    }
}

fn merge(left: &Kind, right: &Kind) -> Option<Type> {
    let (Kind::Record(left), Kind::Record(right)) = (left, right) else {
        let (left_keys, left) = Type::from(left.clone()).entries()?;
        let (right_keys, right) = Type::from(right.clone()).entries()?;
        let keys = Type::union([left_keys, right_keys]);
        return Some(Kind::Map(keys, Type::join([left, right])).into());
    };
    let mut fields = left.fields.clone();
    for added in &right.fields {
        match fields.iter_mut().find(|field| field.name == added.name) {
            Some(field) if added.is_optional => {
                field.holds = Type::union([field.holds.clone(), added.read()]);
            }
            Some(field) => *field = added.clone(),
            None => fields.push(added.clone()),
        }
    }
    Some(Kind::Record(Record { fields, is_exact: left.is_exact && right.is_exact }).into())
}

//! `match` and conditions, and what they teach about the names that they test.

use super::choices::Test;
use super::{Checker, Context};
use crate::deep;
use crate::diagnostic::{Problem, Span};
use crate::graph::Comparison;
use crate::syntax::tree::*;
use crate::types::{Kind, Type};
use crate::value::{Scalar, Text};

/// How much a `match` remembers of the values that its arms have ruled out.
const EXCLUSIONS_MAX: usize = 128;

/// A name, or a path of fields from one, known to hold less than its type says.
pub struct Narrowing {
    path: Path,
    holds: Type,
}

#[derive(PartialEq)]
struct Path(Place, Vec<Text>);

impl Path {
    const FIELDS_MAX: usize = 16;

    fn of(mut expr: &Expr) -> Option<Self> {
        let mut fields = Vec::new();
        while fields.len() <= Self::FIELDS_MAX {
            match &*expr.kind {
                Form::Name(_, place @ (Place::Global(_) | Place::Local(_))) => {
                    return Some(Self(*place, fields));
                }
                Form::Field(subject, member) => {
                    fields.push(member.label.text.clone());
                    expr = subject;
                }
                _ => break,
            }
        }
        None
    }
}

impl Context {
    fn knowing(&self, subject: &Expr, holds: &Type) -> Self {
        if let Form::Tuple(items) = &*subject.kind {
            let slots =
                items.iter().enumerate().filter_map(|(i, item)| Some((item, holds.slot(i)?)));
            return slots.fold(self.clone(), |context, (item, slot)| context.knowing(item, &slot));
        }
        let Some(path) = Path::of(subject) else { return self.clone() };
        let narrowed = self.narrowed.push(Narrowing { path, holds: holds.clone() });
        Self { locals: self.locals.clone(), narrowed }
    }
}

pub struct Branches {
    pub when_true: Context,
    pub when_false: Context,
}

impl Branches {
    fn swapped(self) -> Self {
        Self { when_true: self.when_false, when_false: self.when_true }
    }
}

impl Checker<'_> {
    pub(super) fn as_narrowed(&mut self, expr: &Expr, found: Type, context: &Context) -> Type {
        let Some(path) = Path::of(expr) else { return found };
        self.spend(context.narrowed.height(), expr.span);
        match context.narrowed.iter().find(|narrowing| narrowing.path == path) {
            None => found,
            Some(narrowing) if path.1.is_empty() => narrowing.holds.clone(),
            // What the field is read from may have been narrowed since.
            Some(narrowing) => {
                self.may_relate(&found, &narrowing.holds, expr.span);
                if narrowing.holds.fits(&found) {
                    narrowing.holds.clone()
                } else {
                    found.intersect(&narrowing.holds)
                }
            }
        }
    }

    pub(super) fn condition(&mut self, expr: &Expr, context: &Context) -> Branches {
        let unchanged = || Branches { when_true: context.clone(), when_false: context.clone() };
        let is_nothing = |expr: &Expr| matches!(*expr.kind, Form::Literal(Scalar::Nothing));
        deep(|| match &*expr.kind {
            Form::Not(operand) => self.condition(operand, context).swapped(),
            Form::And(left, right) => {
                let left = self.condition(left, context).when_true;
                Branches { when_true: self.condition(right, &left).when_true, ..unchanged() }
            }
            Form::Or(left, right) => {
                let left = self.condition(left, context).when_false;
                Branches { when_false: self.condition(right, &left).when_false, ..unchanged() }
            }
            Form::Is(subject, tested) => self.test(subject, &tested.meaning, context),
            Form::Compare(Comparison::Equal, subject, other) if is_nothing(other) => {
                self.test(subject, &Type::nothing(), context)
            }
            Form::Compare(Comparison::Unequal, subject, other) if is_nothing(other) => {
                self.test(subject, &Type::nothing(), context).swapped()
            }
            Form::Compare(comparison, left, right) => {
                self.compare(*comparison, left, right, context);
                unchanged()
            }
            _ => {
                self.expect(expr, &Type::boolean(), "a condition is", context);
                unchanged()
            }
        })
    }

    fn test(&mut self, subject: &Expr, pattern: &Type, context: &Context) -> Branches {
        let found = self.expr(subject, context);
        let (inside, outside) = self.split(&found, pattern, subject);
        Branches {
            when_true: context.knowing(subject, &inside),
            when_false: context.knowing(subject, &outside),
        }
    }

    /// The values of `found` that are in `pattern`, and those that are not.
    pub(super) fn split(&mut self, found: &Type, pattern: &Type, subject: &Expr) -> (Type, Type) {
        if !self.may_relate(found, pattern, subject.span) {
            return (Type::invalid(), Type::invalid());
        }
        let pattern = pattern.as_pattern();
        self.seek(Test::Pattern, found, &pattern, subject.span);
        if pattern != Type::nothing() {
            self.require_overlap(found, &pattern, subject.span);
        }
        let bounded = |part: Type| if part.is_too_large() { found.clone() } else { part };
        (bounded(found.intersect(&pattern)), bounded(found.without(&pattern)))
    }

    /// Where a test that can never hold would let through what it was meant to stop.
    pub(super) fn require_overlap(&mut self, found: &Type, other: &Type, span: Span) {
        let is_known = |one: &Type| !one.is_never() && !one.is_invalid();
        // Whether a schema's own list has the value is for `check_choices` to say.
        if self.environment.is_strict
            && is_known(found)
            && is_known(other)
            && found.without_choices().intersect(other).is_never()
        {
            self.fail(Problem::new(span, format!("this is `{found}`, and so is never `{other}`")));
        }
    }

    pub(super) fn matching(
        &mut self,
        subject: Option<&Expr>,
        arms: &[Arm],
        context: &Context,
    ) -> Type {
        let mut rest = subject.map_or(Kind::Any.into(), |subject| self.expr(subject, context));
        let (mut context, mut results) = (context.clone(), Vec::new());
        let mut is_covered = false;
        for arm in arms {
            let (inside, outside) = match (subject, arm.pattern.first()) {
                (_, None) => (rest.clone(), Type::never()),
                (Some(subject), Some(_)) => self.split(&rest, &pattern_type(&arm.pattern), subject),
                (None, Some(_)) => {
                    let problem = Problem::new(arm.body.span, "this `match` has nothing to test");
                    return self.fail(problem.hint("put a value before `match`, or use `when`"));
                }
            };
            if inside.is_never() || is_covered {
                continue;
            }
            let mut inner = subject.map_or(context.clone(), |s| context.knowing(s, &inside));
            for (index, _) in arm.pattern.iter().enumerate().filter(|(_, slot)| slot.name.is_some())
            {
                let whole = (arm.pattern.len() == 1).then(|| inside.clone());
                inner =
                    inner.with(whole.or_else(|| inside.slot(index)).unwrap_or_else(Type::invalid));
            }
            if let Some(guard) = &arm.guard {
                let branches = self.condition(guard, &inner);
                inner = branches.when_true;
                if subject.is_none() {
                    context = branches.when_false;
                }
            } else {
                is_covered = outside.is_never();
                // A type that listed all earlier arms would make each one slower than the last.
                if outside.weight() <= rest.weight().max(EXCLUSIONS_MAX) {
                    rest = outside;
                }
            }
            results.push(self.expr(&arm.body, &inner));
        }
        results.extend(
            (!rest.is_never()).then(|| if rest.is_invalid() { rest } else { Type::nothing() }),
        );
        Type::join(results)
    }
}

fn pattern_type(slots: &[Slot]) -> Type {
    let annotations = slots.iter().map(|slot| slot.annotation.as_ref());
    Type::unnamed_tuple(annotations.map(|one| one.map_or(Kind::Any.into(), |a| a.meaning.clone())))
}

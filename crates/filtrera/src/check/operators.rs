//! Arithmetic, comparison and `::`.

use super::choices::Test;
use super::{Checker, Context, advise};
use crate::diagnostic::Problem;
use crate::graph::Comparison;
use crate::syntax::tree::{Annotation, Expr, Operator};
use crate::types::{Kind, Type};
use crate::value::ScalarType::{self, Date, DateTime, Instant, Number, Text};
use crate::value::{Scalar, Unit};

impl Type {
    /// The type that operators see: literals and bytes as their base types.
    fn as_operand(&self) -> Self {
        let plain = |kind: &Kind| {
            Some(if *kind == Kind::Byte { Self::number() } else { kind.clone().into() })
        };
        self.widened().each(plain).unwrap_or_else(Self::invalid)
    }

    /// Whether any two of its values have an order.
    pub(super) fn is_ordered(&self) -> bool {
        let operand = self.as_operand();
        let is_duration = |member: &Self| matches!(member.kind(), Kind::Duration(_));
        matches!(
            operand.kind(),
            Kind::Invalid | Kind::Scalar(Number | Text | Date | DateTime | Instant)
        ) || operand.members().iter().all(is_duration)
    }
}

fn result(operator: Operator, left: &Kind, right: &Kind) -> Option<Type> {
    use Kind::{Duration, Scalar};
    use Operator::*;
    let kind = match (left, operator, right) {
        (Scalar(Number), _, Scalar(Number)) | (Scalar(Text), Add, Scalar(Text)) => left.clone(),
        (Scalar(Instant | DateTime), Add | Subtract, Duration(_)) => left.clone(),
        (Scalar(Date), Add | Subtract, Duration(unit)) if *unit >= Unit::Days => left.clone(),
        (Scalar(Instant | DateTime), Subtract, _) if left == right => Duration(Unit::Ticks),
        (Scalar(Date), Subtract, Scalar(Date)) => Duration(Unit::Days),
        (Duration(_), Add | Subtract, _) if left == right => left.clone(),
        (Duration(_), Multiply | Divide, Scalar(Number)) => left.clone(),
        _ => return None,
    };
    Some(kind.into())
}

/// What converting one kind of value to `target` gives.
fn converted(from: &Kind, target: &Type) -> Option<Type> {
    let is_time = |kind: &Kind| matches!(kind, Kind::Scalar(kind) if kind.is_time());
    let is_boolean = *target == Type::boolean();
    match (from, target.kind()) {
        (Kind::Function { .. } | Kind::Generic { .. } | Kind::Regex | Kind::Encoding, _) => None,
        (_, Kind::Scalar(Text)) => Some(target.clone()),
        (Kind::Literal(Scalar::Nothing), _) => Some(Type::nothing()),
        (Kind::Literal(Scalar::Boolean(_)), _) if is_boolean => Some(target.clone()),
        (Kind::Scalar(Text), to) if is_boolean || matches!(to, Kind::Scalar(_)) => {
            Some(target.clone().or_nothing())
        }
        (Kind::Scalar(Number) | Kind::Duration(_), Kind::Duration(_) | Kind::Scalar(Number)) => {
            Some(target.clone())
        }
        (_, to) if from == to || is_time(from) && is_time(to) => Some(target.clone()),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn negate(&mut self, operand: &Expr, context: &Context) -> Type {
        let found = self.expr(operand, context);
        if let Kind::Literal(Scalar::Number(number)) = found.kind() {
            return Kind::Literal((-*number).into()).into();
        }
        let negated =
            found.as_operand().each(|kind| result(Operator::Multiply, kind, &Kind::Scalar(Number)));
        negated.unwrap_or_else(|| {
            let problem = Problem::new(operand.span, format!("`{found}` cannot be negated"));
            self.fail(advise(problem, &found))
        })
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: Operator,
        left: &Expr,
        right: &Expr,
        context: &Context,
    ) -> Type {
        let [a, b] = [left, right].map(|side| self.expr(side, context).as_operand());
        if let Some(found) = a.each(|a| b.each(|b| result(operator, a, b))) {
            return found;
        }
        let message = format!("there is no `{}` for `{a}` and `{b}`", operator.symbol());
        let problem = Problem::new(left.span.to(right.span), message);
        let problem = match (a.kind(), b.kind()) {
            (Kind::Scalar(Text), _) | (_, Kind::Scalar(Text)) if operator == Operator::Add => {
                problem.hint("convert with `::text`, or use a template: `$'{a}{b}'`")
            }
            (Kind::Scalar(Date), Kind::Duration(_)) => {
                problem.hint("convert the date with `::instant`")
            }
            (Kind::Duration(unit), Kind::Duration(_)) => {
                problem.hint(format!("convert with `::{}`", unit.name()))
            }
            (Kind::List(_), Kind::List(_)) => {
                problem.hint("lists are joined with `[a, b] flatten`")
            }
            _ => problem,
        };
        self.fail(advise(advise(problem, &b), &a))
    }

    pub(super) fn compare(
        &mut self,
        test: Comparison,
        left: &Expr,
        right: &Expr,
        context: &Context,
    ) {
        let [a, b] = [left, right]
            .map(|side| self.expect(side, &Type::data(), "a comparison takes", context));
        if !test.is_ordering() && self.environment.is_strict && self.may_relate(&a, &b, left.span) {
            self.require_overlap(&a.widened(), &b.widened(), left.span);
            self.seek(Test::Equality, &a, &b, left.span);
            self.seek(Test::Equality, &b, &a, right.span);
        }
        if test.is_ordering() && !Type::union([a.clone(), b.clone()]).is_ordered() {
            let (a, b) = (a.as_operand(), b.as_operand());
            let message = format!("there is no `{}` for `{a}` and `{b}`", test.symbol());
            let problem = Problem::new(left.span.to(right.span), message);
            let problem = match (a.kind(), b.kind()) {
                (Kind::Scalar(a), Kind::Scalar(_)) => {
                    problem.hint(format!("convert with `::{}`", a.name()))
                }
                _ => problem,
            };
            self.fail(advise(advise(problem, &b), &a));
        }
    }

    pub(super) fn convert(&mut self, value: &Expr, target: &Annotation, context: &Context) -> Type {
        let (found, meaning) = (self.expr(value, context), &target.meaning);
        if meaning.is_invalid() {
            return meaning.clone();
        }
        let is_scalar = ScalarType::ALL.into_iter().any(|kind| Type::from(kind) == *meaning);
        let result = if is_scalar || matches!(meaning.kind(), Kind::Duration(_)) {
            found.as_operand().each(|kind| converted(kind, meaning))
        } else {
            (self.may_relate(&found, meaning, value.span) && found.fits(meaning))
                .then(|| found.clone())
        };
        result.unwrap_or_else(|| {
            let message = format!("`{}` cannot be converted to `{meaning}`", found.as_operand());
            self.fail(advise(Problem::new(target.written.span, message), &found))
        })
    }
}

//! `select`, `where`, `reduce`, `order by` and `join`.

use super::{Checker, Context, advise};
use crate::diagnostic::Problem;
use crate::syntax::tree::*;
use crate::types::Type;
use crate::value::ScalarType;

/// How often the type of an accumulator may grow before it is taken to grow for ever.
const ROUNDS_MAX: usize = 4;

impl Checker<'_> {
    fn element(&mut self, list: &Expr, context: &Context) -> Type {
        let found = self.expr(list, context);
        found.element().unwrap_or_else(|| {
            let problem = Problem::new(list.span, format!("this is `{found}`, not a list"));
            let problem = match found.entries() {
                Some(_) => problem.hint("`entries`, from 'maps', makes a list of a map"),
                None => problem,
            };
            self.fail(advise(problem, &found))
        })
    }

    pub(super) fn stage(&mut self, input: &Expr, stage: &Stage, context: &Context) -> Type {
        let element = self.element(input, context);
        match stage {
            Stage::Select(written) => {
                let function = self.function(written, context);
                self.apply(&function, &element, written.span).list()
            }
            Stage::Where(written) => {
                let function = self.function(written, context);
                let verdict = self.apply(&function, &element, written.span);
                let span =
                    if let Form::Lambda(l) = &*written.kind { l.body.span } else { written.span };
                self.require(&verdict, &Type::boolean(), "a condition is", span);
                element.list()
            }
            Stage::WhereIs(tested) => self.split(&element, &tested.meaning, input).0.list(),
            Stage::Reduce { start: Some(start), step } => {
                let start = self.expr(start, context).widened();
                self.reduce(start, &element, step, context)
            }
            Stage::Reduce { start: None, step } => {
                self.reduce(element.widened(), &element, step, context).or_nothing()
            }
            Stage::OrderBy(keys) => {
                keys.iter().for_each(|key| self.sort_key(&element, &key.path));
                element.list()
            }
            Stage::Join(join) => self.join(input, element, join, context),
        }
    }

    fn reduce(&mut self, mut total: Type, element: &Type, step: &Expr, context: &Context) -> Type {
        let function = self.function(step, context);
        for _ in 0..=ROUNDS_MAX {
            let pair = Type::unnamed_tuple([total.clone(), element.clone()]);
            let next = self.apply(&function, &pair, step.span);
            if !self.may_relate(&next, &total, step.span) || next.fits(&total) {
                return total;
            }
            total = if total.fits(&next) { next } else { Type::join([total, next]) };
        }
        let problem = Problem::new(step.span, "the type of the accumulator keeps growing");
        self.fail(problem.hint("declare it, as in `(acc: [value], item) => …`"))
    }

    fn sort_key(&mut self, element: &Type, path: &[Member]) {
        let key =
            path.iter().fold(element.clone(), |subject, member| self.member(&subject, member));
        let present = key.without(&Type::nothing());
        let is_plain =
            [ScalarType::Boolean, ScalarType::Uuid].iter().any(|&k| present.fits(&k.into()));
        if let Some(last) = path.last().filter(|_| !is_plain && !present.is_ordered()) {
            self.fail(Problem::new(last.label.span, format!("there is no order among `{key}`")));
        }
    }

    fn join(&mut self, input: &Expr, left: Type, join: &Join, context: &Context) -> Type {
        let right = self.element(&join.right, context);
        self.member(&left, &join.on);
        self.member(&right, &join.on);
        let left_name = if let Form::Named(_, name) = &*input.kind { Some(name) } else { None };
        let side = |name: Option<&Label>, default: &str, holds: Type, may_be_unmatched: bool| {
            let name = name.map_or_else(|| default.into(), |name| name.text.clone());
            (Some(name), if may_be_unmatched { holds.or_nothing() } else { holds })
        };
        Type::tuple([
            side(left_name, "left", left, join.keeps_right),
            side(join.right_name.as_ref(), "right", right, join.keeps_left),
        ])
        .list()
    }
}

//! Works out the type of every expression, and what the component can touch.
//!
//! It runs the program much as the evaluator does, on types in place of values. As nothing
//! recurses, a function with untyped parameters is simply checked anew for each kind of argument.

mod access;
mod act;
mod call;
mod choices;
mod effects;
mod matching;
mod operators;
mod query;
mod stage;

use std::sync::Arc;

pub use choices::Prospects;
pub use effects::{Effect, Effects};

use crate::deep;
use crate::diagnostic::{Problem, Span};
use crate::eval::Caller;
use crate::program::Environment;
use crate::resolve::{Flows, Resolved, library_type};
use crate::scope::Scope;
use crate::syntax::tree::*;
use crate::types::{Kind, Type};
use crate::value::ScalarType;

/// A unit is roughly one look at one node of a type.
const WORK_MAX: usize = 30_000_000;
const DEPTH_MAX: usize = 4_000;

pub struct Checked {
    pub globals: Vec<Type>,
    pub result: Type,
    pub effects: Effects,
    pub prospects: Prospects,
}

struct Checker<'a> {
    resolved: &'a Resolved,
    environment: &'a Environment<'a>,
    problems: &'a mut Vec<Problem>,
    globals: Vec<Type>,
    generics: Vec<call::Generic>,
    effects: effects::Collector,
    prospects: Prospects,
    /// Whether a `?` can end the run.
    passes_on: bool,
    work: usize,
    depth: usize,
}

/// What is known at some point in the program.
#[derive(Clone, Default)]
struct Context {
    locals: Scope<Type>,
    narrowed: Scope<matching::Narrowing>,
}

impl Context {
    fn with(&self, local: Type) -> Self {
        Self { locals: self.locals.push(local), narrowed: self.narrowed.clone() }
    }
}

pub fn check(
    resolved: &Resolved,
    environment: &Environment,
    problems: &mut Vec<Problem>,
) -> Checked {
    let mut checker = Checker {
        resolved,
        environment,
        problems,
        globals: Vec::new(),
        generics: Vec::new(),
        effects: effects::Collector::new(resolved.flows.reachable(Flows::RESULT)),
        prospects: Prospects::default(),
        passes_on: false,
        work: 0,
        depth: 0,
    };
    let top = Context::default();
    for global in &resolved.globals {
        let found = checker.definition(global.declared.as_ref(), global.value.as_ref(), &top);
        checker.globals.push(match (global.is_parameter, &global.declared) {
            (false, _) => found,
            (true, None) => found.widened(),
            (true, Some(_)) => found.as_argument(),
        });
    }
    let result = Type::unnamed_tuple(checker.exprs(&resolved.results, &top));
    let Checker { globals, effects, prospects, passes_on, .. } = checker;
    let result = if passes_on { Type::union([result, library_type("Error")]) } else { result };
    Checked { globals, result, effects: effects.finish(), prospects }
}

impl Checker<'_> {
    /// Reports a mistake, and gives the type that keeps it from causing others.
    fn fail(&mut self, problem: Problem) -> Type {
        if self.work <= WORK_MAX {
            self.problems.push(problem);
        }
        self.work += 1000;
        Type::invalid()
    }

    /// False once the budget is gone, after which everything is invalid.
    fn spend(&mut self, work: usize, span: Span) -> bool {
        self.work = self.work.saturating_add(work);
        if self.work > WORK_MAX && self.work != usize::MAX {
            let problem = Problem::new(span, "this component is too much work to check");
            self.problems.push(problem.hint("give the parameters of its functions types"));
            self.work = usize::MAX;
        }
        self.work <= WORK_MAX
    }

    /// Pays for comparing every part of one type with every part of another.
    fn may_relate(&mut self, a: &Type, b: &Type, span: Span) -> bool {
        self.spend(a.weight().saturating_mul(b.weight()), span)
    }

    /// Reports unless `found` fits `wanted`. `what` ends the sentence "… but {what} `wanted`".
    fn require(&mut self, found: &Type, wanted: &Type, what: &str, span: Span) -> bool {
        let found = self.settle(found, wanted, span);
        if !self.may_relate(&found, wanted, span) || found.fits(wanted) {
            return true;
        }
        let problem = Problem::new(span, format!("this is `{found}`, but {what} `{wanted}`"));
        self.fail(advise(problem, &found));
        false
    }

    fn expect(&mut self, expr: &Expr, wanted: &Type, what: &str, context: &Context) -> Type {
        let found = self.expr(expr, context);
        if self.require(&found, wanted, what, expr.span) { found } else { Type::invalid() }
    }

    fn definition(
        &mut self,
        declared: Option<&Type>,
        value: Option<&Arc<Expr>>,
        context: &Context,
    ) -> Type {
        match (declared, value) {
            (None, Some(value)) => self.expr(value, context),
            (Some(declared), Some(value)) => {
                self.expect(value, declared, "it is declared as", context);
                declared.clone()
            }
            (declared, None) => declared.cloned().unwrap_or_else(Type::invalid),
        }
    }

    fn expr(&mut self, expr: &Expr, context: &Context) -> Type {
        if self.depth == DEPTH_MAX {
            return self.fail(Problem::too_deep(expr.span));
        }
        if !self.spend(10, expr.span) {
            return Type::invalid();
        }
        self.depth += 1;
        let found = deep(|| self.form(expr, context));
        self.depth -= 1;
        if found.is_too_large() {
            return self.fail(Problem::new(expr.span, "the type of this is too large or too deep"));
        }
        self.spend(found.weight(), expr.span);
        self.as_narrowed(expr, found, context)
    }

    fn exprs(&mut self, all: &[Expr], context: &Context) -> Vec<Type> {
        all.iter().map(|expr| self.expr(expr, context)).collect()
    }

    fn form(&mut self, expr: &Expr, context: &Context) -> Type {
        let span = expr.span;
        match &*expr.kind {
            Form::Invalid => Type::invalid(),
            Form::Literal(literal) => Kind::Literal(literal.clone()).into(),
            Form::Regex(_) => Kind::Regex.into(),
            Form::Name(_, place) => self.name(*place, span, context),
            Form::Template(pieces) => {
                for piece in pieces {
                    if let Piece::Hole(hole) = piece {
                        self.expect(hole, &Type::data(), "a hole takes", context);
                    }
                }
                Type::text()
            }
            Form::Tuple(items) => Type::unnamed_tuple(self.exprs(items, context)),
            Form::List(items) => {
                Type::join(self.exprs(items, context).iter().map(Type::as_listed)).list()
            }
            Form::Record(fields) => Type::exact_record(
                fields.iter().map(|(label, value)| (label.text.clone(), self.expr(value, context))),
            ),
            Form::Map(entries) => self.map(entries, context),
            Form::Block(statements) => self.block(statements, context),
            Form::Lambda(lambda) => self.lambda(lambda, context),
            Form::Field(subject, member) => {
                let subject = self.expr(subject, context);
                self.member(&subject, member)
            }
            Form::Index(subject, key) => self.index(subject, key, context),
            Form::With(base, additions) => self.with(base, additions, context),
            Form::Convert(value, target) => self.convert(value, target, context),
            Form::Call(function, argument) => {
                let callee = self.expr(function, context);
                self.call_written(&callee, function, argument, context)
            }
            Form::Beside(left, right) => self.beside(left, right, context),
            Form::Named(value, _) => self.expr(value, context),
            Form::PassOn(operand) => self.pass_on(operand, context),
            Form::Negate(operand) => self.negate(operand, context),
            Form::Arithmetic(operator, left, right) => {
                self.arithmetic(*operator, left, right, context)
            }
            Form::Compare(..) | Form::Not(_) | Form::And(..) | Form::Or(..) | Form::Is(..) => {
                self.condition(expr, context);
                Type::boolean()
            }
            Form::Match(subject, arms) => self.matching(subject.as_ref(), arms, context),
            Form::Stage(input, stage) => self.stage(input, stage, context),
            Form::Act(act) => self.act(act, context),
            Form::Query(root, flow) => self.query(root, *flow, context),
            Form::Registry(key, flow) => {
                let found = self.expect(key, &Type::text(), "a registry key is", context);
                self.effects.note_registry(*flow, key, &found);
                Type::data()
            }
        }
    }

    fn name(&mut self, place: Place, span: Span, context: &Context) -> Type {
        match place {
            Place::Unresolved => Type::invalid(),
            Place::Global(index) => self.globals[index].clone(),
            Place::Local(level) => {
                context.locals.get(level).map_or_else(Type::invalid, |l| l.0.clone())
            }
            Place::Library(export) => self.library(export, span),
            Place::Now => ScalarType::Instant.into(),
            Place::NewId => ScalarType::Uuid.into(),
            Place::Caller => library_type(Caller::TYPE),
        }
    }

    fn pass_on(&mut self, operand: &Expr, context: &Context) -> Type {
        let found = self.expr(operand, context);
        let errors = any_error();
        if !self.may_relate(&found, &errors, operand.span) || found.is_invalid() {
            return Type::invalid();
        }
        if found.intersect(&errors).is_never() {
            let problem =
                Problem::new(operand.span, format!("this is `{found}`, and so never an error"));
            return self
                .fail(problem.hint("`?` follows a call or a name; for a query, write `query? …`"));
        }
        self.passes_on = true;
        found.without(&errors)
    }

    fn map(&mut self, entries: &[(Expr, Expr)], context: &Context) -> Type {
        let scalar = Type::union(ScalarType::ALL.map(Type::from));
        let keys = entries.iter().map(|(key, _)| self.expect(key, &scalar, "a key is", context));
        let keys = Type::union(keys.map(|key| key.widened()));
        let values = entries.iter().map(|(_, value)| self.expr(value, context));
        Kind::Map(keys, Type::join(values)).into()
    }

    fn block(&mut self, statements: &[Statement], context: &Context) -> Type {
        let (mut context, mut results) = (context.clone(), Vec::new());
        for statement in statements {
            match statement {
                Statement::From(result) => results.push(self.expr(result, &context)),
                Statement::Let(Definition { value: None, .. }) => {}
                Statement::Let(Definition { annotation, value, .. }) => {
                    let declared = annotation.as_ref().map(|annotation| &annotation.meaning);
                    context = context.with(self.definition(declared, value.as_ref(), &context));
                }
            }
        }
        Type::unnamed_tuple(results)
    }
}

/// What `?` passes on, as a pattern.
pub fn any_error() -> Type {
    Type::union(["Error", "QueryError"].map(library_type)).as_pattern()
}

/// Adds the likely way out when a value is used before `match` has narrowed it.
fn advise(problem: Problem, found: &Type) -> Problem {
    let has = |member: &Type| found.members().len() > 1 && found.members().contains(member);
    if has(&library_type("QueryError")) {
        problem
            .hint("a query can fail: write `query? …` to pass that on, or `match` on `QueryError`")
    } else if has(&library_type("Error")) {
        problem.hint("a call can fail: put `?` after it to pass that on, or `match` on `Error`")
    } else if found.members().contains(&Kind::Value.into()) {
        problem.hint("find out what it is with `match`, as in `(t: text) |> …`")
    } else if has(&Type::nothing()) {
        problem.hint("it may be `nothing`: `match` it, with an arm `nothing |> …` first")
    } else {
        problem
    }
}

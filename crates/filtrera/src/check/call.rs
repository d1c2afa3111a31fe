//! Functions and filters: the author's and the library's.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Checker, Context, advise};
use crate::diagnostic::{Problem, Span};
use crate::library::{Export, Meaning};
use crate::resolve::library_type;
use crate::syntax::tree::*;
use crate::types::{Kind, Type};

/// A function that is checked when it is called.
#[derive(Clone)]
pub enum Generic {
    Lambda { lambda: Arc<Lambda>, context: Context, results: HashMap<Type, Type> },
    Library(Filter),
}

/// A library filter, or what is left of it once it has its input.
#[derive(Clone)]
pub struct Filter {
    name: &'static str,
    input: Type,
    output: Type,
    bound: Bindings,
}

type Bindings = HashMap<char, Type>;

fn side(kind: &Kind) -> Option<Side> {
    match kind {
        Kind::Function { side, .. } | Kind::Generic { side, .. } => Some(*side),
        _ => None,
    }
}

fn takes_input(function: &Type, on: Side) -> bool {
    !function.is_never() && function.members().iter().all(|m| side(m.base()) == Some(on))
}

fn describe(expr: &Expr) -> String {
    match &*expr.kind {
        Form::Name(name, _) => format!("`{name}`"),
        _ => "this".into(),
    }
}

impl Checker<'_> {
    fn generic(&mut self, side: Side, generic: Generic) -> Type {
        self.generics.push(generic);
        Kind::Generic { side, id: self.generics.len() - 1 }.into()
    }

    pub(super) fn lambda(&mut self, lambda: &Arc<Lambda>, context: &Context) -> Type {
        let declared =
            lambda.slots.iter().map(|slot| Some(slot.annotation.as_ref()?.meaning.clone()));
        let Some(slots) = declared.collect::<Option<Vec<_>>>() else {
            let (lambda, context, results) = (lambda.clone(), context.clone(), HashMap::new());
            return self.generic(lambda.side, Generic::Lambda { lambda, context, results });
        };
        let output = self.body(lambda, slots.clone(), context);
        Kind::Function { side: lambda.side, input: Type::unnamed_tuple(slots), output }.into()
    }

    fn body(&mut self, lambda: &Lambda, slots: Vec<Type>, context: &Context) -> Type {
        let named = lambda.slots.iter().zip(slots).filter(|(slot, _)| slot.name.is_some());
        let context = named.fold(context.clone(), |context, (_, holds)| context.with(holds));
        match &lambda.guard {
            None => self.expr(&lambda.body, &context),
            Some(guard) => {
                let context = self.condition(guard, &context).when_true;
                self.expr(&lambda.body, &context).or_nothing()
            }
        }
    }

    pub(super) fn library(&mut self, export: &Export, span: Span) -> Type {
        match export.meaning {
            Meaning::Encoding(_) => Kind::Encoding.into(),
            Meaning::Unavailable(reason) => self
                .fail(Problem::new(span, format!("`{}` is not supported: {reason}", export.name))),
            Meaning::Filter { input, output, .. } => {
                self.spend(200, span);
                let (input, output) = (library_type(input), library_type(output));
                let filter = Filter { name: export.name, input, output, bound: Bindings::new() };
                self.generic(Side::Left, Generic::Library(filter))
            }
        }
    }

    pub(super) fn beside(&mut self, left: &Expr, right: &Expr, context: &Context) -> Type {
        let value = self.expr(left, context);
        if takes_input(&value, Side::Right) {
            return self.call_written(&value, left, right, context);
        }
        if value.is_invalid() {
            let rest = if let Form::Call(_, argument) = &*right.kind { argument } else { right };
            self.expr(rest, context);
            return value;
        }
        let mut filter_expr = right;
        let filter = match &*right.kind {
            Form::Call(callee, argument) => {
                let found = self.expr(callee, context);
                if takes_input(&found, Side::Left) {
                    let applied = self.apply(&found, &value, left.span);
                    return self.call_written(&applied, right, argument, context);
                }
                filter_expr = callee;
                self.call_written(&found, callee, argument, context)
            }
            _ => self.expr(right, context),
        };
        if filter.is_invalid() || takes_input(&filter, Side::Left) {
            return self.apply(&filter, &value, left.span);
        }
        let name = describe(filter_expr);
        self.fail(if takes_input(&value, Side::Left) {
            Self::filter_without_input(left)
        } else if takes_input(&filter, Side::Right) {
            Problem::new(right.span, format!("{name} is a function, not a filter"))
                .hint("put its argument after it, or define it with `|>`")
        } else {
            let message = format!("{name} follows a value, but is `{filter}`, not a filter");
            Problem::new(right.span, message).hint("is an operator or a comma missing?")
        })
    }

    fn filter_without_input(filter: &Expr) -> Problem {
        Problem::new(filter.span, format!("{} is a filter, and has no input", describe(filter)))
            .hint("a filter comes after its input, as in `items count`")
    }

    pub(super) fn call_written(
        &mut self,
        callee: &Type,
        written: &Expr,
        argument: &Expr,
        context: &Context,
    ) -> Type {
        let given = self.expr(argument, context);
        if callee.is_invalid() || callee.is_never() || takes_input(callee, Side::Right) {
            self.apply(callee, &given, argument.span)
        } else if takes_input(callee, Side::Left) {
            self.fail(Self::filter_without_input(written))
        } else {
            let message = format!("{} is `{callee}`, which cannot be called", describe(written));
            self.fail(advise(Problem::new(written.span, message), callee))
        }
    }

    /// The function that `expr` gives to a stage, which takes a function and a filter alike.
    pub(super) fn function(&mut self, expr: &Expr, context: &Context) -> Type {
        let found = self.expr(expr, context);
        if found.is_invalid() || found.members().iter().all(|m| side(m.base()).is_some()) {
            return found;
        }
        let problem = Problem::new(expr.span, format!("this is `{found}`, not a function"));
        self.fail(problem.hint("write one in place, as in `item => item.price`"))
    }

    /// What `function` gives for `given`, which is written at `span`.
    pub(super) fn apply(&mut self, function: &Type, given: &Type, span: Span) -> Type {
        let result = function.each(|kind| match kind {
            Kind::Function { input, output, .. } => {
                let given = match input.kind() {
                    Kind::Tuple(slots) => padded(given, slots.len()),
                    _ => given.clone(),
                };
                self.require(&given, input, "the function takes", span);
                Some(output.clone())
            }
            Kind::Generic { id, .. } => Some(self.apply_generic(*id, given, span)),
            _ => None,
        });
        result.unwrap_or_else(Type::invalid)
    }

    fn apply_generic(&mut self, id: usize, given: &Type, span: Span) -> Type {
        if !self.spend(given.weight(), span) {
            return Type::invalid();
        }
        let (lambda, context) = match &self.generics[id] {
            Generic::Lambda { results, .. } if let Some(known) = results.get(given) => {
                return known.clone();
            }
            Generic::Lambda { lambda, context, .. } => (lambda.clone(), context.clone()),
            Generic::Library(filter) => return self.apply_library(filter.clone(), given, span),
        };
        let Some(slots) = self.unpack(&lambda.slots, given, span) else { return Type::invalid() };
        let result = self.body(&lambda, slots, &context);
        if let Generic::Lambda { results, .. } = &mut self.generics[id] {
            results.insert(given.clone(), result.clone());
        }
        result
    }

    /// The type of each parameter: as declared, or else as given.
    fn unpack(&mut self, slots: &[Slot], given: &Type, span: Span) -> Option<Vec<Type>> {
        let is_optional = |slot: &Slot| slot.annotation.is_some();
        let least = slots.iter().rposition(|slot| !is_optional(slot)).map_or(0, |last| last + 1);
        let mut unpacked = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let holds = given.each(|kind| match kind {
                _ if slots.len() == 1 => Some(given.clone()),
                Kind::Tuple(given) if (least..=slots.len()).contains(&given.len()) => {
                    Some(given.get(index).map_or_else(Type::nothing, |slot| slot.1.clone()))
                }
                Kind::Tuple(_) => None,
                _ if least > 1 => None,
                _ => Some(if index == 0 { given.clone() } else { Type::nothing() }),
            });
            let Some(holds) = holds else {
                let message =
                    format!("the function takes {} values, and gets `{given}`", slots.len());
                self.fail(Problem::new(span, message));
                return None;
            };
            unpacked.push(match &slot.annotation {
                Some(Annotation { meaning, .. }) => {
                    self.require(&holds, meaning, "the function takes", span);
                    meaning.clone()
                }
                None => holds,
            });
        }
        Some(unpacked)
    }

    fn apply_library(&mut self, filter: Filter, given: &Type, span: Span) -> Type {
        let Filter { name, ref input, ref output, mut bound } = filter;
        if given.is_invalid() {
            return given.clone();
        }
        let given = self.settle(given, &substitute(input, &bound, Kind::Any), span);
        bind(input, &given, &mut bound);
        let wanted = substitute(input, &bound, Kind::Any);
        if self.may_relate(&given, &wanted, span) && !given.fits(&wanted) {
            let shown = if matches!(input.kind(), Kind::Function { .. }) { &wanted } else { input };
            let problem =
                Problem::new(span, format!("this is `{given}`, but `{name}` takes `{shown}`"));
            return self.fail(advise(problem, &given));
        }
        if let Some(compared) = bound.get(&'O').filter(|compared| !compared.is_ordered()) {
            return self.fail(Problem::new(span, format!("`{name}` cannot order `{compared}`")));
        }
        match output.kind() {
            Kind::Function { input, output, .. } => {
                let (input, output) = (input.clone(), output.clone());
                self.generic(Side::Right, Generic::Library(Filter { name, input, output, bound }))
            }
            _ => substitute(output, &bound, Kind::Union(Vec::new())),
        }
    }

    /// Gives each generic function in `found` the signature that it has where `wanted` puts it.
    pub(super) fn settle(&mut self, found: &Type, wanted: &Type, span: Span) -> Type {
        let same_kind = |kind: &&Kind| match found.kind() {
            Kind::Generic { .. } | Kind::Function { .. } => matches!(kind, Kind::Function { .. }),
            ours => std::mem::discriminant(ours) == std::mem::discriminant(*kind),
        };
        if matches!(found.kind(), Kind::Union(_)) {
            return found.map(|member| self.settle(member, wanted, span));
        }
        let Some(theirs) = wanted.members().iter().map(Type::base).find(same_kind) else {
            return found.clone();
        };
        match (found.kind(), theirs) {
            (Kind::Generic { side, .. }, Kind::Function { input, output, .. }) => {
                let gives = self.apply(found, input, span);
                let output = self.settle(&gives, output, span);
                Kind::Function { side: *side, input: input.clone(), output }.into()
            }
            (Kind::Function { side, input, output }, Kind::Function { output: theirs, .. }) => {
                let output = self.settle(output, theirs, span);
                Kind::Function { side: *side, input: input.clone(), output }.into()
            }
            (Kind::List(_), Kind::List(theirs)) | (Kind::Map(..), Kind::Map(_, theirs)) => {
                found.map(|inner| self.settle(inner, theirs, span))
            }
            (Kind::Tuple(ours), Kind::Tuple(theirs)) if ours.len() == theirs.len() => Type::tuple(
                ours.iter().zip(theirs).map(|(a, b)| (a.0.clone(), self.settle(&a.1, &b.1, span))),
            ),
            (Kind::Record(ours), Kind::Record(theirs)) if self.may_relate(found, wanted, span) => {
                let mut settled = ours.clone();
                for field in &mut settled.fields {
                    if let Some(their) = theirs.field(&field.name) {
                        field.holds = self.settle(&field.holds, &their.holds, span);
                    }
                }
                Kind::Record(settled).into()
            }
            _ => found.clone(),
        }
    }
}

/// `given` as a tuple of `count` slots, with `nothing` in those left out.
fn padded(given: &Type, count: usize) -> Type {
    let pad = |kind: &Kind| {
        let mut slots = match kind {
            Kind::Tuple(slots) => slots.clone(),
            other => vec![(None, other.clone().into())],
        };
        slots.resize(count.max(slots.len()), (None, Type::nothing()));
        Some(Type::tuple(slots))
    };
    given.each(pad).unwrap_or_else(Type::invalid)
}

/// Finds what the variables in `pattern` stand for in `given`.
fn bind(pattern: &Type, given: &Type, bound: &mut Bindings) {
    let mut inner = |pattern: &Type, given: Option<Type>| {
        given.into_iter().for_each(|given| bind(pattern, &given, bound));
    };
    match pattern.kind() {
        Kind::Variable(name) => drop(bound.entry(*name).or_insert_with(|| given.clone())),
        Kind::List(element) => inner(element, given.element()),
        Kind::Map(key, value) => {
            let (keys, values) = given.entries().unzip();
            inner(key, keys);
            inner(value, values);
        }
        Kind::Tuple(slots) => slots.iter().enumerate().for_each(|(index, (_, slot))| {
            inner(slot, given.slot(index));
        }),
        Kind::Function { output, .. } => {
            let gives = given.each(|kind| match kind {
                Kind::Function { output, .. } => Some(output.clone()),
                _ => None,
            });
            inner(output, gives);
        }
        _ => {}
    }
}

fn substitute(pattern: &Type, bound: &Bindings, unbound: Kind) -> Type {
    let inner = |pattern: &Type| substitute(pattern, bound, unbound.clone());
    match pattern.kind() {
        Kind::Variable(name) => bound.get(name).cloned().unwrap_or_else(|| unbound.clone().into()),
        Kind::Function { side, input, output } => {
            Kind::Function { side: *side, input: inner(input), output: inner(output) }.into()
        }
        _ => pattern.map(inner),
    }
}

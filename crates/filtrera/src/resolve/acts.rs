//! Finding what is called or scheduled, and keeping laziness away from writes.
//!
//! A function that writes may only be named, called, or given to `reduce` or to a `select` that is
//! buffered. So no lazy list holds a write that it may or may not get round to.

use super::Resolver;
use crate::acts::Verb;
use crate::diagnostic::{Problem, Span};
use crate::syntax::tree::*;
use crate::types::{Direction, Type};
use crate::value::Scalar;

impl Resolver<'_> {
    pub(super) fn act(&mut self, act: &mut Act, span: Span) {
        self.resolved.acts += 1;
        act.flow = self.host_call(|resolver| {
            resolver.expressions([&mut act.arguments].into_iter().chain(&mut act.at))
        });
        let signature = match (self.environment.signatures)(act.verb, &act.written.text) {
            Ok(signature) => signature,
            Err(why) => return self.refuse(act.written.span, why),
        };
        if signature.is_write || act.verb == Verb::Schedule {
            self.writes.push((act.flow, span));
            self.performed += 1;
        }
        if let Some((input, output)) = &signature.schemas {
            act.input = Type::of_schema(input, Direction::Sent);
            act.output = Type::of_schema(output, Direction::Received);
        }
        act.signature = Some(signature);
    }

    /// Resolves `expr` in a place where it may be a function that writes. Says whether it is.
    pub(super) fn performer(&mut self, expr: &mut Expr) -> bool {
        let (before, is_function) =
            (self.performed, matches!(*expr.kind, Form::Lambda(_) | Form::Name(..)));
        self.unguarded(expr);
        is_function && self.performed > before
    }

    pub(super) fn expression(&mut self, expr: &mut Expr) {
        if self.performer(expr) {
            let problem = Problem::new(expr.span, "this function writes, so it cannot be put off");
            self.problems
                .push(problem.hint("call it as `f(x)`, or write `(items select f) buffer`"));
        }
    }

    pub(super) fn beside(&mut self, left: &mut Expr, right: &mut Expr) {
        self.expression(right);
        let is_buffer =
            matches!(&*right.kind, Form::Name(_, Place::Library(one)) if one.name == "buffer");
        match &mut *left.kind {
            Form::Stage(input, Stage::Select(function)) if is_buffer => {
                self.expression(input);
                self.performer(function);
            }
            _ => drop(self.performer(left)),
        }
    }

    /// `scheduleJob('definition', parameters, at)`, of which the last two may be left out.
    pub(super) fn schedule(&mut self, mut given: Expr) -> Form {
        let span = given.span;
        let parts = match &mut *given.kind {
            Form::Tuple(parts) => std::mem::take(parts),
            _ => vec![given],
        };
        let mut parts = parts.into_iter();
        let (first, arguments, at) = (parts.next(), parts.next(), parts.next());
        match (first.as_ref().map(|first| (&*first.kind, first.span)), parts.next()) {
            (Some((Form::Literal(Scalar::Text(text)), span)), None) => {
                let arguments = arguments.unwrap_or(Expr::new(span, Form::Record(Vec::new())));
                let written = Label { text: text.clone(), span };
                Form::Act(Act::new(Verb::Schedule, written, arguments, at).into())
            }
            _ => {
                self.refuse(span, "write `scheduleJob('definition', { … }, time)`");
                Form::Invalid
            }
        }
    }
}

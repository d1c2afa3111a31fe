//! The walk over expressions.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::names::Named;
use super::{Flow, Resolver};
use crate::acts::Verb;
use crate::deep;
use crate::eval::Caller;
use crate::syntax::tree::*;
use crate::value::Scalar;

impl Resolver<'_> {
    pub(super) fn in_new_flow(&mut self, resolve: impl FnOnce(&mut Self)) -> Flow {
        let outer = std::mem::replace(&mut self.flow, self.resolved.flows.add());
        resolve(self);
        std::mem::replace(&mut self.flow, outer)
    }

    pub(super) fn host_call(&mut self, resolve: impl FnOnce(&mut Self)) -> Flow {
        let call = self.in_new_flow(resolve);
        self.resolved.flows.note_call(self.flow, call);
        call
    }

    pub(super) fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e mut Expr>) {
        all.into_iter().for_each(|expr| self.expression(expr));
    }

    pub(super) fn unguarded(&mut self, expr: &mut Expr) {
        self.reveal_host_form(expr);
        deep(|| match &mut *expr.kind {
            Form::Literal(Scalar::Text(text)) => self.resolved.flows.note_text(self.flow, text),
            Form::Invalid | Form::Literal(_) | Form::Regex(_) => {}
            Form::Name(name, place) => *place = self.place(name, expr.span),
            Form::Template(pieces) => pieces.iter_mut().for_each(|piece| match piece {
                Piece::Text(text) => self.resolved.flows.note_text(self.flow, text),
                Piece::Hole(hole) => self.expression(hole),
            }),
            Form::Tuple(items) | Form::List(items) => self.expressions(items),
            Form::Record(fields) => {
                self.refuse_repeats(fields.iter().map(|(label, _)| label));
                self.expressions(fields.iter_mut().map(|(_, value)| value));
            }
            Form::Map(entries) => self.expressions(entries.iter_mut().flat_map(|(k, v)| [k, v])),
            Form::Block(statements) => self.in_new_frame(|resolver| resolver.block(statements)),
            Form::Lambda(lambda) => {
                if let Some(Lambda { slots, guard, body, .. }) = Arc::get_mut(lambda) {
                    let before = self.resolved.acts;
                    self.with_slots(slots, guard.iter_mut().chain([body]));
                    self.resolved.acts += usize::from(self.resolved.acts > before);
                }
            }
            Form::Field(inner, _)
            | Form::Named(inner, _)
            | Form::Negate(inner)
            | Form::PassOn(inner)
            | Form::Not(inner) => {
                self.expression(inner);
            }
            Form::Index(a, b)
            | Form::With(a, b)
            | Form::Arithmetic(_, a, b)
            | Form::Compare(_, a, b)
            | Form::And(a, b)
            | Form::Or(a, b) => self.expressions([a, b]),
            Form::Call(callee, argument) => {
                self.performer(callee);
                self.expression(argument);
            }
            Form::Beside(left, right) => self.beside(left, right),
            Form::Act(act) => self.act(act, expr.span),
            Form::Convert(inner, annotation) | Form::Is(inner, annotation) => {
                self.expression(inner);
                self.annotation(annotation);
            }
            Form::Match(subject, arms) => {
                self.expressions(subject);
                arms.iter_mut().for_each(|arm| self.arm(arm));
            }
            Form::Stage(input, stage) => {
                self.expression(input);
                match stage {
                    Stage::Select(function) | Stage::Where(function) => self.expression(function),
                    Stage::WhereIs(annotation) => self.annotation(annotation),
                    Stage::Reduce { start, step } => {
                        self.expressions(start);
                        self.performer(step);
                    }
                    Stage::Join(join) => self.expression(&mut join.right),
                    Stage::OrderBy(_) => {}
                }
            }
            Form::Query(root, flow) => *flow = self.host_call(|resolver| resolver.navigation(root)),
            Form::Registry(key, flow) => {
                *flow = self.host_call(|resolver| resolver.expression(key))
            }
        });
    }

    /// The host's forms parse as look-ups, fields and calls, and are none of these.
    fn reveal_host_form(&mut self, expr: &mut Expr) {
        let is_host = |subject: &Expr, keyword: &str| match &*subject.kind {
            Form::Name(name, _) => &**name == keyword && self.find(name).is_none(),
            _ => false,
        };
        let ends_in_call =
            |left: &Expr| matches!(&*left.kind, Form::Beside(_, word) if is_host(word, "call"));
        *expr.kind = match std::mem::replace(&mut *expr.kind, Form::Invalid) {
            Form::Index(subject, key) if is_host(&subject, "registry") => {
                Form::Registry(key, Flow::default())
            }
            Form::Field(subject, Member { label, .. })
                if is_host(&subject, "caller") && !Caller::FIELDS.contains(&&*label.text) =>
            {
                let attributes = Label { text: Caller::ATTRIBUTES.into(), span: label.span };
                let attributes = Member { label: attributes, slot: OnceLock::new() };
                let attributes = Expr::new(subject.span, Form::Field(subject, attributes));
                Form::Index(attributes, Expr::new(label.span, Form::Literal(label.text.into())))
            }
            Form::Call(callee, given) | Form::Beside(callee, given)
                if is_host(&callee, "scheduleJob") =>
            {
                self.schedule(given)
            }
            Form::Beside(mut left, target) if ends_in_call(&left) => {
                match (std::mem::replace(&mut *left.kind, Form::Invalid), &*target.kind) {
                    (Form::Beside(arguments, _), Form::Literal(Scalar::Text(text))) => {
                        let written = Label { text: text.clone(), span: target.span };
                        Form::Act(Act::new(Verb::Call, written, arguments, None).into())
                    }
                    (unnamed, _) => unnamed,
                }
            }
            other => other,
        };
    }

    pub(super) fn refuse_repeats<'l>(&mut self, labels: impl IntoIterator<Item = &'l Label>) {
        let mut seen = HashSet::new();
        for label in labels.into_iter().filter(|label| !seen.insert(&*label.text)) {
            self.refuse(label.span, format!("`{}` appears twice", label.text));
        }
    }

    fn block(&mut self, statements: &mut [Statement]) {
        for statement in statements {
            match statement {
                Statement::From(result) => self.expression(result),
                Statement::Let(definition) => {
                    self.definition(definition, Place::Local(self.locals), false);
                }
            }
        }
    }

    fn with_slots<'e>(&mut self, slots: &mut [Slot], inside: impl Iterator<Item = &'e mut Expr>) {
        self.in_new_frame(|resolver| {
            for slot in slots {
                slot.annotation.iter_mut().for_each(|annotation| resolver.annotation(annotation));
                if let Some(name) = &slot.name {
                    let place = Place::Local(resolver.locals);
                    resolver.bind(name, Named { place, flow: None, performs: false });
                }
            }
            resolver.expressions(inside);
        });
    }

    fn arm(&mut self, Arm { pattern, guard, body }: &mut Arm) {
        // In brackets, a lone name that is no type binds whatever is there.
        for slot in pattern.iter_mut() {
            if let Slot { name: None, annotation: Some(Annotation { written, .. }), .. } = slot
                && let TypeForm::Bare(name) = &*written.kind
                && self.named_type(name).is_none()
            {
                let name = Some(Label { text: name.clone(), span: written.span });
                *slot = Slot { name, annotation: None };
            }
        }
        self.with_slots(pattern, guard.iter_mut().chain([body]));
        if pattern.len() > 1 {
            let annotations = pattern.iter_mut().filter_map(|slot| slot.annotation.as_mut());
            annotations.for_each(|a| a.meaning = super::types::as_element(a.meaning.clone()));
        }
    }

    fn navigation(&mut self, navigation: &mut Navigation) {
        for clause in navigation.filter.iter_mut().chain(&mut navigation.order_by) {
            clause.flow = self.in_new_flow(|resolver| resolver.expression(&mut clause.text));
            self.resolved.flows.note_use(self.flow, Some(clause.flow));
        }
        let edges = navigation.children.iter().map(|child| &child.edge);
        self.refuse_repeats(navigation.fields.iter().chain(edges));
        self.refuse_repeats(navigation.summary.iter().flatten().map(|column| &column.name));
        navigation.children.iter_mut().for_each(|child| deep(|| self.navigation(child)));
    }
}

//! A call of a tool, against the tool's schema.

use super::{Checker, Context, Effect};
use crate::diagnostic::{Problem, Span};
use crate::resolve::library_type;
use crate::syntax::tree::Act;
use crate::types::{Kind, Record, Type};
use crate::value::ScalarType;

impl Checker<'_> {
    pub(super) fn act(&mut self, act: &Act, context: &Context) -> Type {
        let (given, span) = (self.expr(&act.arguments, context), act.arguments.span);
        if let Some(at) = &act.at {
            let time = Type::from(ScalarType::Instant).or_nothing();
            self.expect(at, &time, "a job's time is", context);
        }
        let Some(signature) = &act.signature else { return Type::invalid() };
        let (verb, target, is_write) = (act.verb, signature.id.clone(), signature.is_write);
        self.effects.note(act.flow, Effect::Act { verb, target, is_write });
        self.effects.found.is_provisional |= signature.schemas.is_none();
        self.hold_to(&given, &act.input, &format!("`{}`", act.written.text), span);
        Type::union([act.output.clone(), library_type("Error")])
    }

    /// Field by field, so that a mistake is named. A field that `wanted` lacks is one too.
    fn hold_to(&mut self, given: &Type, wanted: &Type, what: &str, span: Span) {
        if !self.may_relate(given, wanted, span) {
            return;
        }
        for given in given.members() {
            let record = wanted.members().iter().find(|one| matches!(one.kind(), Kind::Record(_)));
            let list =
                wanted.members().iter().find_map(Type::element).filter(|_| !wanted.is_invalid());
            match (given.base(), record.map(Type::kind), list) {
                (Kind::Record(given), Some(Kind::Record(wanted)), _) => {
                    self.hold_fields(given, wanted, what, span)
                }
                (Kind::List(given), _, Some(wanted)) => self.hold_to(given, &wanted, what, span),
                _ => drop(self.require(given, wanted, &format!("{what} takes"), span)),
            }
        }
    }

    fn hold_fields(&mut self, given: &Record, wanted: &Record, what: &str, span: Span) {
        for field in &given.fields {
            let name = &field.name;
            match wanted.field(name) {
                Some(known) => {
                    self.hold_to(&field.read(), &known.holds, &format!("`{name}`"), span)
                }
                None if wanted.is_exact => {
                    let problem = Problem::new(span, format!("{what} takes no `{name}`"));
                    let known = wanted.fields.iter().map(|known| &*known.name);
                    self.fail(problem.suggest(name, known));
                }
                None => {}
            }
        }
        let required = wanted.fields.iter().filter(|one| !one.is_optional);
        for missing in required.filter(|one| given.field(&one.name).is_none()) {
            self.fail(Problem::new(span, format!("{what} needs `{}`", missing.name)));
        }
    }
}

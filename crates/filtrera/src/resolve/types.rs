//! From written types to their meaning.

use super::Resolver;
use crate::deep;
use crate::diagnostic::{Problem, Span};
use crate::syntax::tree::*;
use crate::syntax::{self};
use crate::types::{Field, Kind, Pattern, Record, Type};
use crate::value::{ScalarType, Text, Unit};

const WRITTEN: [(&str, &str); 2] = [
    ("Error", "{ error: { code: text, message?: text } }"),
    ("QueryError", "{ code: text, message: text }"),
];

fn built_in(name: &str) -> Option<Type> {
    let written = WRITTEN.iter().find(|(known, _)| *known == name);
    match name {
        "value" => Some(Kind::Value.into()),
        "byte" => Some(Kind::Byte.into()),
        "regex" => Some(Kind::Regex.into()),
        "encoding" => Some(Kind::Encoding.into()),
        "duration" => Some(Type::duration()),
        _ if let Some(kind) = ScalarType::named(name) => Some(kind.into()),
        _ if let Some(unit) = Unit::named(name) => Some(Kind::Duration(unit).into()),
        _ => written.map(|(_, text)| library_type(text)),
    }
}

/// A type that the program itself spells out. A single letter in it is a variable.
pub fn library_type(text: &str) -> Type {
    meaning(&syntax::parse_type(text), &mut |name, _| {
        built_in(name).unwrap_or_else(|| Kind::Variable(name.parse().expect("one letter")).into())
    })
}

/// Inside a list, map or tuple, `value` also admits `nothing`.
pub fn as_element(element: Type) -> Type {
    if element.members().contains(&Kind::Value.into()) { element.or_nothing() } else { element }
}

fn meaning(written: &TypeExpr, named: &mut dyn FnMut(&Text, Span) -> Type) -> Type {
    let mut inner = |written: &TypeExpr| deep(|| meaning(written, named));
    match &*written.kind {
        TypeForm::Name(name) | TypeForm::Bare(name) => named(name, written.span),
        TypeForm::Literal(literal) => Kind::Literal(literal.clone()).into(),
        TypeForm::Regex(regex) => Kind::Matching(Pattern(regex.clone())).into(),
        TypeForm::List(element) => as_element(inner(element)).list(),
        TypeForm::Map(key, value) => Kind::Map(inner(key), as_element(inner(value))).into(),
        TypeForm::Not(excluded) => Kind::Not(inner(excluded)).into(),
        TypeForm::Union(members) => Type::union(members.iter().map(inner)),
        TypeForm::Function(input, output) => {
            Kind::Function { side: Side::Right, input: inner(input), output: inner(output) }.into()
        }
        TypeForm::Intersection(members) => {
            let both = |a: Type, b: Type| if a.is_too_large() { a } else { a.intersect(&b) };
            members.iter().map(inner).fold(Kind::Any.into(), both).as_written_intersection()
        }
        TypeForm::Record(fields) => {
            let fields = fields.iter().map(|(label, is_optional, holds)| Field {
                name: label.text.clone(),
                is_optional: *is_optional,
                holds: inner(holds),
            });
            Kind::Record(Record { fields: fields.collect(), is_exact: false }).into()
        }
        TypeForm::Tuple(slots) => Type::tuple(slots.iter().map(|slot| {
            let holds = slot.annotation.as_ref().map_or(Kind::Any.into(), |a| inner(&a.written));
            let name = slot.name.as_ref().map(|name| name.text.clone());
            (name, if slots.len() > 1 { as_element(holds) } else { holds })
        })),
    }
}

impl Resolver<'_> {
    pub(super) fn named_type(&self, name: &str) -> Option<Type> {
        self.find_alias(name).cloned().or_else(|| built_in(name))
    }

    pub(super) fn annotation(&mut self, annotation: &mut Annotation) {
        let span = annotation.written.span;
        let mut weight = 0;
        annotation.meaning = meaning(&annotation.written, &mut |name, span| {
            let named = self.named_type(name).unwrap_or_else(|| {
                self.report(|resolver| resolver.unknown_type(name, span));
                Type::invalid()
            });
            // Each mention of an alias is as much work as the alias written out.
            weight += named.weight();
            if weight > Type::WEIGHT_MAX { Type::invalid() } else { named }
        });
        if weight > Type::WEIGHT_MAX || annotation.meaning.is_too_large() {
            self.refuse(span, "this type is too large or too deeply nested");
            annotation.meaning = Type::invalid();
        }
        self.type_weight += weight;
        if self.type_weight > 100 * Type::WEIGHT_MAX {
            self.report(|_| Problem::new(span, "the types of this component are too large in all"));
            self.frames.iter_mut().for_each(|frame| frame.forget_aliases());
            self.type_weight = 0;
        }
    }

    fn unknown_type(&self, name: &str, span: Span) -> Problem {
        let problem = Problem::new(span, format!("there is no type `{name}`"));
        let scalars = ScalarType::ALL.map(ScalarType::name);
        let known = self.aliases().chain(scalars).chain(WRITTEN.map(|(name, _)| name));
        match name {
            "string" => problem.hint("did you mean `text`?"),
            "int" | "integer" | "float" | "decimal" => problem.hint("did you mean `number`?"),
            _ if name.starts_with(char::is_uppercase) => problem
                .hint("the types of commerce actors, their hooks and promotions are not supported")
                .suggest(name, known),
            _ => problem
                .hint(format!("in a pattern, `({name})` or `({name}: text)` binds a name"))
                .suggest(name, known),
        }
    }
}

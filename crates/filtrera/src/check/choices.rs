//! Tests for values that a schema's `enum` or `const` rules out.
//!
//! The types that a rule runs with know no `enum`, as one rule serves many tools, and a value that
//! one of them lacks may be another's. So the rule is checked a second time, against types that
//! do, only to learn what each of its tests can match.

use std::collections::HashMap;
use std::sync::Arc;

use super::Checker;
use crate::diagnostic::{Diagnostics, Problem, Source, Span, nearest};
use crate::program::Program;
use crate::types::{Kind, Provenance, Type};
use crate::value::{Scalar, Text};

/// One value that one test looks for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Sought {
    file: usize,
    /// Counted back from the end of the file, as a host may put lines of its own at the top.
    offset: usize,
    /// Where the value stands in a pattern.
    steps: Vec<Step>,
    value: Type,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Field(Text),
    Slot(usize),
}

enum Prospect {
    Possible,
    /// With the values that it can be.
    RuledOut(Span, Type),
    /// No value gets as far as this test.
    Unreached,
}

/// What a program's tests can match, under the schemas that it was compiled against.
#[derive(Default)]
pub struct Prospects {
    by_test: HashMap<Sought, Prospect>,
    /// The check met a mistake, and may have passed over some tests.
    pub(crate) has_gaps: bool,
}

impl Prospects {
    pub(crate) fn is_empty(&self) -> bool {
        self.by_test.is_empty()
    }

    fn may_match(&self, sought: &Sought) -> bool {
        self.by_test.get(sought).map_or(self.has_gaps, |one| matches!(one, Prospect::Possible))
    }

    fn note(&mut self, sought: Sought, prospect: Prospect) {
        let known = self.by_test.entry(sought).or_insert(Prospect::Unreached);
        if !matches!((&known, &prospect), (Prospect::Possible, _) | (_, Prospect::Unreached)) {
            *known = prospect;
        }
    }
}

impl Program {
    /// Given one source as compiled against several schemas, refuses a test for a value that all
    /// of them rule out. Only a strict environment finds such tests.
    pub fn check_choices(variants: &[&Self]) -> Result<(), Diagnostics> {
        for variant in variants {
            let problems = variant.prospects.by_test.iter().filter_map(|(sought, prospect)| {
                let Prospect::RuledOut(span, choices) = prospect else { return None };
                let is_futile = variants.iter().all(|other| !other.prospects.may_match(sought));
                is_futile.then(|| sought.problem(*span, choices))
            });
            let diagnostics = Diagnostics::new(problems.collect(), &variant.sources);
            if diagnostics.has_errors() {
                return Err(diagnostics);
            }
        }
        Ok(())
    }
}

impl Sought {
    fn problem(&self, span: Span, choices: &Type) -> Problem {
        let subject = match self.steps.last() {
            Some(Step::Field(name)) => format!("`{name}`"),
            _ => "this".into(),
        };
        let message = format!("{subject} is `{choices}`, and so is never `{}`", self.value);
        let problem = Problem::new(span, message);
        let known = choices.members().iter().filter_map(Type::text_literals).flatten();
        let known = Vec::from_iter(known.map(|text| &**text));
        let written = self.value.text_literals().into_iter().flatten().next();
        match written.and_then(|written| nearest(written, known)) {
            Some(meant) => problem.hint(format!("did you mean '{meant}'?")),
            None => problem,
        }
    }
}

fn prospect(found: &Type, value: &Type, span: Span) -> Prospect {
    // The whole list counts, though earlier tests have narrowed it: a needless test is no slip.
    let lists = found.members().iter().filter_map(|member| match member.provenance() {
        Provenance::Schema(choices) => Some(choices),
        _ => None,
    });
    let mut lists = Vec::from_iter(lists);
    lists.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let choices = Vec::from_iter(lists.into_iter().flat_map(|list| list.iter()));
    if found.is_never() {
        Prospect::Unreached
    } else if choices.is_empty()
        || choices.iter().any(|choice| value.admits(choice))
        || !found.intersect(value).is_never()
    {
        Prospect::Possible
    } else {
        let choices = choices.into_iter().map(|choice| Kind::Literal(choice.clone()).into());
        Prospect::RuledOut(span, Type::union(choices))
    }
}

/// What `part` gives for the members of `found` that have such a part. Anything at all, if some
/// member is of a shape that is not known.
fn inside(found: &Type, part: impl Fn(&Kind) -> Option<Type>) -> Type {
    Type::union(found.members().iter().filter_map(|member| match member.base() {
        Kind::Invalid | Kind::Any | Kind::Value | Kind::Not(_) => Some(Kind::Any.into()),
        kind => part(kind),
    }))
}

fn field_of(found: &Type, name: &str) -> Type {
    let declared = inside(found, |kind| match kind {
        Kind::Record(record) => record.field(name).map(|field| field.holds.clone()),
        Kind::Map(_, value) => Some(value.clone()),
        _ => None,
    });
    if declared.is_never() && !found.is_never() { Kind::Any.into() } else { declared }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Test {
    Pattern,
    Equality,
}

impl Checker<'_> {
    /// Notes each value that `wanted` looks for in `found`, which is written at `span`.
    pub(super) fn seek(&mut self, test: Test, found: &Type, wanted: &Type, span: Span) {
        if !self.environment.is_strict {
            return;
        }
        let Source { text, .. } = &self.resolved.sources[span.file];
        let mut pending = vec![(Vec::new(), found.clone(), wanted.clone())];
        while let Some((steps, found, wanted)) = pending.pop() {
            for member in wanted.members() {
                let mut descend = |found, wanted: &Type| {
                    pending.push((steps.clone(), found, wanted.clone()));
                };
                // Of the several values that one side of `==` may come to, some may well be
                // there in order not to match. Those of a written list are each meant to.
                let is_meant = match member.provenance() {
                    Provenance::Schema(_) => false,
                    Provenance::List => true,
                    Provenance::Other => test == Test::Pattern || wanted.members().len() == 1,
                };
                match member.kind() {
                    Kind::Literal(Scalar::Nothing) => {}
                    // `boolean` is the union of its two values, and names neither.
                    Kind::Literal(Scalar::Boolean(_)) if Type::boolean().fits(&wanted) => {}
                    Kind::Literal(_) | Kind::Matching(_) if is_meant => {
                        let (file, offset) = (span.file, text.len() - span.start);
                        let sought =
                            Sought { file, offset, steps: steps.clone(), value: member.clone() };
                        self.prospects.note(sought, prospect(&found, member, span));
                    }
                    Kind::Not(inner) => descend(found.clone(), inner),
                    Kind::Refined(base, _) => descend(found.clone(), base),
                    Kind::List(element) => {
                        descend(inside(&found, |kind| Type::from(kind.clone()).element()), element);
                    }
                    Kind::Map(_, value) => {
                        let values = |kind: &Kind| Some(Type::from(kind.clone()).entries()?.1);
                        descend(inside(&found, values), value);
                    }
                    Kind::Tuple(slots) => {
                        for (index, (_, slot)) in slots.iter().enumerate() {
                            let part = |kind: &Kind| Type::from(kind.clone()).slot(index);
                            let steps = [&steps[..], &[Step::Slot(index)]].concat();
                            pending.push((steps, inside(&found, part), slot.clone()));
                        }
                    }
                    Kind::Record(record) => pending.extend(record.fields.iter().map(|field| {
                        let steps = [&steps[..], &[Step::Field(field.name.clone())]].concat();
                        (steps, field_of(&found, &field.name), field.holds.clone())
                    })),
                    _ => {}
                }
            }
        }
    }
}

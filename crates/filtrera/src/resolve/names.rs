//! Which names are in force, and what is said of one that is not.

use std::collections::HashMap;

use super::{Flow, Resolver};
use crate::diagnostic::{Problem, Span};
use crate::library;
use crate::syntax::tree::{Label, Place};
use crate::types::Type;
use crate::value::{Text, Unit};

/// Keywords that other runtimes of the language have, and what each belongs to.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("messageActor", "commerce actors"),
    ("http", "egresses"),
    ("web", "web requests"),
    ("triggerHook", "custom hooks"),
    ("sendEmail", "e-mail sending"),
    ("events", "event streams"),
    ("percentage", "promotions"),
    ("target", "promotions"),
];

const HOST_NAMES: [(&str, Place); 3] =
    [("now", Place::Now), ("newid", Place::NewId), ("caller", Place::Caller)];

#[derive(Clone, Copy)]
pub struct Named {
    pub place: Place,
    /// None for a value that is handed in: a function's parameter, or a name in a pattern.
    pub flow: Option<Flow>,
    /// Whether it is a function that writes.
    pub performs: bool,
}

#[derive(Clone, Default)]
pub struct Frame {
    values: HashMap<Text, Named>,
    types: HashMap<Text, Type>,
}

impl Frame {
    /// False if there is no such module.
    pub fn add_library(&mut self, module: &str) -> bool {
        let exports = Vec::from_iter(library::exports().filter(|(name, _)| *name == module));
        self.values.extend(exports.iter().map(|&(_, export)| {
            let place = Place::Library(export);
            (export.name.into(), Named { place, flow: Some(Flow::NONE), performs: false })
        }));
        !exports.is_empty()
    }

    /// Takes over what `other` means by `name`. False if it means nothing by it.
    pub fn copy(&mut self, name: &Text, other: &Self) -> bool {
        let (value, alias) = (other.values.get(name), other.types.get(name));
        self.values.extend(value.map(|value| (name.clone(), *value)));
        self.types.extend(alias.map(|alias| (name.clone(), alias.clone())));
        value.is_some() || alias.is_some()
    }

    pub fn add_alias(&mut self, name: &str, meaning: Type) {
        self.types.insert(name.into(), meaning);
    }

    pub fn add_invalid(&mut self, name: &Text) {
        self.values
            .insert(name.clone(), Named { place: Place::Unresolved, flow: None, performs: false });
        self.types.insert(name.clone(), Type::invalid());
    }

    pub fn forget_aliases(&mut self) {
        self.types.values_mut().for_each(|alias| *alias = Type::invalid());
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().chain(self.types.keys()).map(|name| &**name)
    }
}

impl Resolver<'_> {
    fn innermost(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a file's own frame stays until the file is read")
    }

    pub(super) fn bind(&mut self, name: &Label, named: Named) {
        self.locals += usize::from(matches!(named.place, Place::Local(_)));
        if self.innermost().values.insert(name.text.clone(), named).is_some() && &*name.text != "_"
        {
            self.defined_twice(name);
        }
    }

    pub(super) fn bind_type(&mut self, name: &Label, meaning: Type) {
        if self.innermost().types.insert(name.text.clone(), meaning).is_some() {
            self.defined_twice(name);
        }
    }

    fn defined_twice(&mut self, name: &Label) {
        let problem = Problem::new(name.span, format!("`{}` is already defined here", name.text));
        self.problems.push(problem.hint("a name cannot be given a new value; choose another"));
    }

    pub(super) fn in_new_frame(&mut self, resolve: impl FnOnce(&mut Self)) {
        let locals = self.locals;
        self.frames.push(Frame::default());
        resolve(self);
        self.frames.pop();
        self.locals = locals;
    }

    pub(super) fn find(&self, name: &str) -> Option<Named> {
        self.frames.iter().rev().find_map(|frame| frame.values.get(name)).copied()
    }

    pub(super) fn find_alias(&self, name: &str) -> Option<&Type> {
        self.frames.iter().rev().find_map(|frame| frame.types.get(name))
    }

    pub(super) fn aliases(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().flat_map(|frame| frame.types.keys()).map(|name| &**name)
    }

    pub(super) fn place(&mut self, name: &str, span: Span) -> Place {
        if let Some(named) = self.find(name) {
            self.resolved.flows.note_use(self.flow, named.flow);
            self.performed += usize::from(named.performs);
            return named.place;
        }
        let host = HOST_NAMES.iter().find(|(known, _)| *known == name);
        host.map(|(_, place)| *place).unwrap_or_else(|| {
            self.report(|resolver| resolver.unknown_name(name, span));
            Place::Unresolved
        })
    }

    /// Looking for a suggestion reads every name in force, so it stops once there is enough to say.
    pub(super) fn report(&mut self, problem: impl FnOnce(&Self) -> Problem) {
        if self.problems.len() < 100 {
            let problem = problem(self);
            self.problems.push(problem);
        }
    }

    fn unknown_name(&self, name: &str, span: Span) -> Problem {
        if let Some((_, feature)) = UNSUPPORTED.iter().find(|(keyword, _)| *keyword == name) {
            let message = format!("`{name}` belongs to {feature}, which are not supported");
            return Problem::new(span, message);
        }
        let problem = Problem::new(span, format!("`{name}` is not defined"));
        if Unit::named(&format!("{name}s")).is_some() {
            let import = "the filter of that name comes with `import 'dates'`";
            return problem.hint(format!("a duration is plural, as in `1 {name}s`; {import}"));
        }
        match (name, library::exports().find(|(_, export)| export.name == name)) {
            (_, Some((module, _))) => problem.hint(format!("add `import '{module}'`")),
            ("registry", _) => problem.hint("a key is read with `registry->'path/to/key'`"),
            ("call", _) => {
                problem.hint("a tool is named as it is written: `{ … } call 'key/tool'`")
            }
            ("if", _) => problem.hint("use `match` to choose between values"),
            ("null", _) => problem.hint("the absent value is `nothing`"),
            _ => {
                let in_force = self.frames.iter().flat_map(|frame| frame.values.keys());
                let known = in_force.map(|name| &**name).chain(HOST_NAMES.map(|(name, _)| name));
                let order = "a name can be used only below its definition, and not inside it";
                problem.hint(order).suggest(name, known)
            }
        }
    }
}

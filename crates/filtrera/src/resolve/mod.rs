//! Gives each name its place and each written type its meaning, across all imported files.

mod acts;
mod expression;
mod flow;
mod names;
mod types;

use std::collections::HashMap;
use std::sync::Arc;

use budget::Share;
pub use flow::{Flow, Flows};
use names::{Frame, Named};
pub use types::library_type;

use crate::diagnostic::{Problem, Severity, Source, Span};
use crate::library;
use crate::program::Environment;
use crate::syntax::tree::*;
use crate::syntax::{self};
use crate::types::{Direction, Type};
use crate::value::Text;

const FILES_MAX: usize = 128;

/// A component and its modules as one list of definitions, each after those that it uses.
#[derive(Default)]
pub struct Resolved {
    pub sources: Vec<Source>,
    pub globals: Vec<Global>,
    pub results: Vec<Expr>,
    pub flows: Flows,
    /// The places that call a tool or schedule a job. One in a function counts as more than one.
    pub acts: usize,
    pub memory: Option<Share>,
}

pub struct Global {
    pub name: Label,
    pub declared: Option<Type>,
    /// For a parameter, its default.
    pub value: Option<Arc<Expr>>,
    pub is_parameter: bool,
}

struct Resolver<'a> {
    environment: &'a Environment<'a>,
    /// How the environment's aliases are read.
    direction: Direction,
    resolved: Resolved,
    problems: &'a mut Vec<Problem>,
    /// What each module exports, by id. `None` while it is being read, which shows a cycle.
    modules: HashMap<Arc<str>, Option<Frame>>,
    /// The imports of the current file, its top level, then each block, function and arm.
    frames: Vec<Frame>,
    locals: usize,
    /// The definition being read.
    flow: Flow,
    definitions: Vec<(Label, Flow)>,
    /// Of all aliases mentioned so far, which is a measure of the work done on them.
    type_weight: usize,
    writes: Vec<(Flow, Span)>,
    /// How often a write, or a function that writes, has been mentioned so far.
    performed: usize,
}

pub fn resolve(
    source: Source,
    environment: &Environment,
    direction: Direction,
    problems: &mut Vec<Problem>,
) -> Resolved {
    let mut resolver = Resolver {
        environment,
        direction,
        resolved: Resolved {
            memory: environment.memory.map(Share::sibling),
            ..Resolved::default()
        },
        problems,
        modules: HashMap::new(),
        frames: Vec::new(),
        locals: 0,
        flow: Flows::RESULT,
        definitions: Vec::new(),
        type_weight: 0,
        writes: Vec::new(),
        performed: 0,
    };
    resolver.file(source);
    if !is_module(&resolver.resolved.sources[0].id) {
        resolver.report_unused();
    }
    resolver.resolved
}

pub fn is_module(id: &str) -> bool {
    id.ends_with(".module.hrc")
}

impl Resolver<'_> {
    fn refuse(&mut self, span: Span, message: impl Into<String>) {
        self.problems.push(Problem::new(span, message));
    }

    /// Gives the file's exports.
    fn file(&mut self, source: Source) -> Frame {
        let (id, file) = (source.id.clone(), self.resolved.sources.len());
        let start = Span { file, start: 0, end: 0 };
        let limit = self.environment.source_bytes;
        let items = if source.text.len() > limit {
            let message = format!("this file is larger than {limit} bytes (limits.component)");
            self.refuse(start, message);
            Vec::new()
        } else {
            let memory = &mut self.resolved.memory;
            let mut afford = |bytes| memory.as_mut().is_none_or(|share| share.grow(bytes));
            syntax::parse(&source, file, &mut afford, self.problems)
        };
        self.resolved.sources.push(source);
        self.modules.insert(id.clone(), None);

        let imported = self.imports(&id, &items);
        let outer = std::mem::replace(&mut self.frames, vec![imported, Frame::default()]);
        let mut exports = Frame::default();
        for item in items {
            self.item(item, is_module(&id), &mut exports);
        }
        self.frames = outer;

        if !is_module(&id) && self.resolved.results.is_empty() && self.problems.is_empty() {
            let problem = Problem::new(start, "this component has no `from`, so it has no result");
            self.problems.push(problem.hint("end it with `from` and a value"));
        }
        self.modules.insert(id, Some(exports.clone()));
        exports
    }

    fn item(&mut self, item: Item, is_module: bool, exports: &mut Frame) {
        let misplaced = match &item {
            Item::Param(param) => Some(param.name.span),
            Item::Statement(Statement::From(result)) => Some(result.span),
            _ => None,
        };
        if let Some(span) = misplaced.filter(|_| is_module) {
            self.refuse(span, "a module has no `param` and no `from`");
        }
        match item {
            Item::ImportLibrary(_) | Item::ImportNames { .. } => {}
            Item::Param(parameter) => {
                let span = parameter.value.as_ref().map(|default| default.span);
                let flow = self.global(parameter, true);
                if let Some(span) = span.filter(|_| self.resolved.flows.reaches_call(flow)) {
                    self.refuse(span, "a default cannot ask the host for data");
                }
            }
            Item::Export(definition) => {
                let name = definition.name.text.clone();
                self.global(definition, false);
                exports.copy(&name, &self.frames[1]);
            }
            Item::Statement(Statement::Let(definition)) => drop(self.global(definition, false)),
            Item::Statement(Statement::From(mut result)) => {
                self.expression(&mut result);
                self.resolved.results.push(result);
            }
        }
    }

    fn global(&mut self, mut definition: Definition, is_parameter: bool) -> Flow {
        let place = Place::Global(self.resolved.globals.len());
        let flow = self.definition(&mut definition, place, is_parameter);
        let Definition { name, annotation, value } = definition;
        if is_parameter || value.is_some() {
            let declared = annotation.map(|annotation| annotation.meaning);
            self.resolved.globals.push(Global { name, declared, value, is_parameter });
        }
        flow
    }

    /// A name is bound after its own body is read, which rules out recursion.
    fn definition(
        &mut self,
        definition: &mut Definition,
        place: Place,
        is_parameter: bool,
    ) -> Flow {
        let Definition { name, annotation, value } = definition;
        annotation.iter_mut().for_each(|annotation| self.annotation(annotation));
        let mut performs = false;
        let flow = self.in_new_flow(|resolver| {
            let value = value.as_mut().and_then(Arc::get_mut);
            performs = value.is_some_and(|value| resolver.performer(value));
        });
        match annotation {
            Some(alias) if value.is_none() && !is_parameter => {
                self.bind_type(name, alias.meaning.clone());
            }
            _ => {
                self.bind(name, Named { place, flow: Some(flow), performs });
                self.definitions.push((name.clone(), flow));
            }
        }
        flow
    }

    fn imports(&mut self, importer: &str, items: &[Item]) -> Frame {
        let mut imported = Frame::default();
        imported.add_library(library::ALWAYS_IMPORTED);
        for (name, schema) in self.environment.aliases {
            let alias = Type::of_schema(schema, self.direction);
            imported.add_alias(name, alias.not_knowing(self.environment.unknown_fields));
        }
        for item in items {
            match item {
                Item::ImportLibrary(module) if !imported.add_library(&module.text) => {
                    let message = format!("there is no module '{}'", module.text);
                    let hint = "names from a file are imported with `import { name } from 'path'`";
                    let problem = Problem::new(module.span, message).hint(hint);
                    self.problems.push(problem.suggest(&module.text, library::modules()));
                }
                Item::ImportNames { names, path } => {
                    let exports = self.module(importer, path);
                    let exports = exports.map_err(|problem| self.problems.push(problem)).ok();
                    for name in names {
                        self.import_name(name, exports.as_ref(), &mut imported);
                    }
                }
                _ => {}
            }
        }
        imported
    }

    fn import_name(&mut self, name: &Label, exports: Option<&Frame>, imported: &mut Frame) {
        if let Some(exports) = exports {
            if imported.copy(&name.text, exports) {
                return;
            }
            let problem =
                Problem::new(name.span, format!("the module does not export `{}`", name.text));
            self.problems.push(problem.suggest(&name.text, exports.names()));
        }
        imported.add_invalid(&name.text);
    }

    fn module(&mut self, importer: &str, path: &Label) -> Result<Frame, Problem> {
        let fail = |message: String| Problem::new(path.span, message);
        if library::modules().any(|module| module == &*path.text) {
            let mut exports = Frame::default();
            exports.add_library(&path.text);
            return Ok(exports);
        }
        let id = module_id(importer, &path.text).filter(|id| is_module(id)).ok_or_else(|| {
            fail("only a `*.module.hrc` file of this workspace can be imported".into())
        })?;
        match self.modules.get(&*id) {
            Some(Some(exports)) => Ok(exports.clone()),
            Some(None) => Err(fail(format!("`{id}` imports this file in turn, which is a cycle"))),
            None if self.modules.len() == FILES_MAX => {
                Err(fail(format!("a component can be made of at most {FILES_MAX} files")))
            }
            None => {
                let source = (self.environment.modules)(&id).ok_or_else(|| {
                    fail(format!("there is no module `{id}`"))
                        .hint("in an app, list it under `components` in h_app.yaml")
                })?;
                Ok(crate::deep(|| self.file(source)))
            }
        }
    }

    /// Reports the component's own writes and calls that its result does not depend on.
    fn report_unused(&mut self) {
        let flows = &self.resolved.flows;
        let used = flows.reachable(Flows::RESULT);
        for (flow, span) in &self.writes {
            if span.file == 0 && !used.contains(flow) {
                let message = "the result of this write is never used, so it would never run";
                let hint = "`match` it, or put it in the component's result";
                self.problems.push(Problem::new(*span, message).hint(hint));
            }
        }
        for (name, flow) in &self.definitions {
            if name.span.file == 0 && !used.contains(flow) && flows.holds_call(*flow) {
                let message = format!("`{}` is never used, so it never runs", name.text);
                let problem = Problem::new(name.span, message);
                self.problems.push(Problem { severity: Severity::Warning, ..problem });
            }
        }
    }
}

/// The id that `path` leads to from the component `importer`, unless it climbs out of the root.
fn module_id(importer: &str, path: &Text) -> Option<String> {
    let mut segments = Vec::from_iter(importer.split('/').filter(|_| !path.starts_with('/')));
    segments.pop();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            name => segments.push(name),
        }
    }
    Some(segments.join("/"))
}

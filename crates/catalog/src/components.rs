//! Compiling a workspace's components, each only when something that it depends on has changed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use budget::Share;
use documents::{Programs, is_compiled};
use filtrera::graph::Schema;
use filtrera::{Diagnostics, Effect, Environment, Program, Signature, Source, Verb};
use model::no_such;
use serde_json::{Value, json};

use super::{Basis, Connection, Connections};

pub struct Components {
    pub compiled: BTreeMap<String, Result<Arc<Program>, Diagnostics>>,
    /// Each connection that some code names, as it was.
    named: BTreeMap<String, Option<Arc<Connection>>>,
    sources: BTreeMap<String, Source>,
    /// From job definition to component.
    jobs: BTreeMap<String, String>,
    graph: Arc<Schema>,
    source_bytes: usize,
    is_partial: bool,
    memory: Share,
}

impl Components {
    pub fn compile(
        programs: &Programs,
        graph: Arc<Schema>,
        connections: &Connections,
        earlier: Option<&Self>,
        basis: Basis,
    ) -> Self {
        let sources = programs.components.iter().map(|(id, component)| {
            let name = component.file.as_deref().unwrap_or(id);
            (id.clone(), Source::new(id, &component.code).named(name))
        });
        let jobs = programs.jobs.iter().map(|(id, job)| (id.clone(), job.component_id.clone()));
        let mut components = Self {
            compiled: BTreeMap::new(),
            named: BTreeMap::new(),
            sources: sources.collect(),
            jobs: jobs.collect(),
            source_bytes: basis.limits.component.0 as usize,
            is_partial: basis.is_partial,
            memory: basis.memory_for("code"),
            graph,
        };
        let earlier = earlier.filter(|earlier| earlier.graph == components.graph);
        let is_unchanged = |used: &Source| {
            components.sources.get(&*used.id).is_some_and(|now| now.text == used.text)
        };
        let is_current = |program: &&Arc<Program>| {
            program.sources().iter().all(is_unchanged)
                && !program.effects.certain.iter().any(|one| matches!(one, Effect::Act { .. }))
        };
        let named = RefCell::new(BTreeMap::new());
        let note =
            |key: &str| drop(named.borrow_mut().insert(key.into(), connections.get(key).cloned()));
        for (id, source) in components.sources.iter().filter(|(id, _)| is_compiled(id)) {
            let known = earlier.and_then(|earlier| earlier.program(id)).filter(is_current);
            let anew = || components.compile_one(source.clone(), &|_| None, connections, &note);
            let program = known.cloned().map_or_else(|| anew().map(Arc::new), Ok);
            components.compiled.insert(id.clone(), program);
        }
        Self { named: named.into_inner(), ..components }
    }

    /// Whether the tools that the code calls are as they were.
    pub fn still_fit(&self, connections: &Connections) -> bool {
        self.named.iter().all(|(key, then)| {
            then.as_ref().map(Arc::as_ptr) == connections.get(key).map(Arc::as_ptr)
        })
    }

    fn environment<'a>(&'a self, modules: &'a dyn Fn(&str) -> Option<Source>) -> Environment<'a> {
        Environment {
            graph: self.graph.clone(),
            modules,
            source_bytes: self.source_bytes,
            memory: Some(&self.memory),
            ..Environment::default()
        }
    }

    /// Compiles against the workspace's graph, tools and modules, and those that `more` finds.
    /// `note` is told the key of each connection that the code names.
    pub fn compile_one(
        &self,
        source: Source,
        more: &dyn Fn(&str) -> Option<Source>,
        connections: &Connections,
        note: &dyn Fn(&str),
    ) -> Result<Program, Diagnostics> {
        let modules = |id: &str| self.sources.get(id).cloned().or_else(|| more(id));
        let id = source.id.clone();
        let signatures = |verb, name: &str| match verb {
            Verb::Schedule => self.job_signature(&id, name),
            Verb::Call => self.tool_signature(name, connections, note),
        };
        let environment = Environment { signatures: &signatures, ..self.environment(&modules) };
        Program::compile(source, &environment)
    }

    fn tool_signature(
        &self,
        name: &str,
        connections: &Connections,
        note: &dyn Fn(&str),
    ) -> Result<Signature, String> {
        let advice = "a tool is named by its connection, as in 'billing/getInvoice'";
        let (key, tool) = name.split_once('/').ok_or(advice)?;
        note(key);
        match connections.get(key) {
            Some(connection) => connection.signature(tool),
            None if self.is_partial => Ok(Connection::unknown_signature(key, tool)),
            None => Err(no_such("connection", key, connections.keys().map(String::as_str))),
        }
    }

    /// A rule only reads, and knows the types of the hooks.
    pub fn compile_rule(
        &self,
        source: Source,
        (aliases, unknown_fields): (&[(&str, Value)], &[&str]),
        connections: &Connections,
    ) -> Result<Program, Diagnostics> {
        let modules = |id: &str| self.sources.get(id).cloned();
        let signatures = &|verb, name: &str| match verb {
            Verb::Schedule => Err("a rule schedules a job by returning an effect".into()),
            Verb::Call => match self.tool_signature(name, connections, &|_| ())? {
                Signature { is_write: true, .. } => Err("a rule calls no tool that writes".into()),
                signature => Ok(signature),
            },
        };
        let environment = Environment {
            aliases,
            unknown_fields,
            signatures,
            is_strict: true,
            ..self.environment(&modules)
        };
        Program::compile(source, &environment)
    }

    pub fn source(&self, id: &str) -> Option<&Source> {
        self.sources.get(id)
    }

    /// The full id of the job definition that the component `from` means by `name`.
    pub fn job_id(&self, from: &str, name: &str) -> Result<String, String> {
        let app = from.strip_prefix("apps/").and_then(|rest| rest.split('/').next());
        let mut ids = app.map(|app| format!("apps/{app}/{name}")).into_iter().chain([name.into()]);
        let known = || self.jobs.keys().map(|id| id.rsplit('/').next().unwrap_or(id));
        ids.find(|id| self.jobs.contains_key(id))
            .ok_or_else(|| no_such("job definition", name, known()))
    }

    /// A job may schedule itself, so its parameters are checked when it is scheduled.
    fn job_signature(&self, from: &str, name: &str) -> Result<Signature, String> {
        let schemas = Some((json!({ "type": "object" }), json!({ "type": "string" })));
        Ok(Signature { id: self.job_id(from, name)?, is_write: false, schemas })
    }

    pub fn program(&self, id: &str) -> Option<&Arc<Program>> {
        self.compiled.get(id)?.as_ref().ok()
    }

    /// Through what it calls, and through every job that can follow from it.
    pub fn can_write(&self, program: &Program) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![program]);
        while let Some(program) = pending.pop() {
            if program.effects.targets(Verb::Call).any(|(_, is_write)| is_write) {
                return true;
            }
            let jobs = program.effects.targets(Verb::Schedule).filter(|(job, _)| seen.insert(*job));
            pending.extend(jobs.filter_map(|(job, _)| Some(&**self.program(self.jobs.get(job)?)?)));
        }
        false
    }

    pub fn job_can_write(&self, job: &str) -> bool {
        self.jobs.get(job).and_then(|id| self.program(id)).is_some_and(|one| self.can_write(one))
    }

    /// Fails with the errors of all chosen components.
    pub fn all_compile(&self, is_chosen: impl Fn(&str) -> bool) -> Result<(), Diagnostics> {
        let chosen = self.compiled.iter().filter(|(id, _)| is_chosen(id));
        let failed = chosen.filter_map(|(_, compiled)| compiled.as_ref().err());
        let mut errors = Vec::from_iter(failed.flat_map(|diagnostics| diagnostics.0.clone()));
        // A module's mistake comes back with each component that imports it.
        let mut seen = HashSet::new();
        errors.retain(|error| seen.insert(error.rendered.clone()));
        if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
    }

    /// The text of a component and of all that it imports, if it compiles.
    pub fn code(&self, id: &str) -> Option<Vec<&str>> {
        Some(self.program(id)?.sources().iter().map(|source| &*source.text).collect())
    }
}

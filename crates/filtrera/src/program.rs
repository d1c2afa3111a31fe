//! A compiled component.

use std::sync::Arc;

use budget::Share;

use crate::acts::{Signature, Verb};
use crate::check::{Checked, Effect, Effects, Prospects, check};
use crate::diagnostic::{Diagnostics, Severity, Source};
use crate::eval::{Fault, FaultCode, Host, Isolated, Limits, Lookalike, Run};
use crate::graph::Schema;
use crate::resolve::{Global, Resolved, is_module, resolve};
use crate::syntax::tree::Expr;
use crate::types::{Direction, Type};
use crate::value::{Kind, Scalar, Text, Value};

/// What a component is compiled against.
#[derive(Clone)]
pub struct Environment<'a> {
    pub graph: Arc<Schema>,
    /// Finds a module by its id.
    pub modules: &'a dyn Fn(&str) -> Option<Source>,
    /// Finds a tool or a job by the name that the code gives, or says why there is none.
    pub signatures: &'a dyn Fn(Verb, &str) -> Result<Signature, String>,
    /// Types of the host's own, as JSON Schemas.
    pub aliases: &'a [(&'a str, serde_json::Value)],
    /// The fields of those types of which nothing is known, so that any use of them passes.
    pub unknown_fields: &'a [&'a str],
    /// Whether a test that can never hold is an error.
    pub is_strict: bool,
    pub source_bytes: usize,
    /// Whose share of memory the program is to take.
    pub memory: Option<&'a Share>,
}

impl Default for Environment<'_> {
    fn default() -> Self {
        Self {
            graph: Arc::default(),
            modules: &|_| None,
            signatures: &|_, _| Err("nothing can be called or scheduled from here".into()),
            aliases: &[],
            unknown_fields: &[],
            is_strict: false,
            source_bytes: 1 << 20,
            memory: None,
        }
    }
}

pub struct Program {
    pub(crate) sources: Vec<Source>,
    pub(crate) globals: Vec<Global>,
    /// Of each global.
    pub(crate) types: Vec<Type>,
    pub(crate) results: Vec<Expr>,
    pub(crate) result: Type,
    pub(crate) graph: Arc<Schema>,
    pub(crate) prospects: Prospects,
    /// The parameter that holds a call to be judged.
    pub(crate) judged: Option<Text>,

    pub(crate) may_wait: bool,
    pub effects: Effects,
    /// Whether a run calls a tool or schedules a job once at most.
    pub acts_once: bool,
    pub warnings: Diagnostics,
    _memory: Option<Share>,
}

/// The value of a run.
#[derive(Debug)]
pub struct Output {
    pub json: String,
    pub is_object: bool,
    /// The code, if the value is an error record, `{ error = { code = … } }`, or holds a
    /// `QueryError`.
    pub error: Option<String>,
    pub holds_query_error: bool,
    /// Whether that code is spelt out in the source, and so was not made from data.
    pub is_literal_error: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Arguments(String),
    #[error(transparent)]
    Lookalike(Lookalike),
    #[error("{code}: {message} (at {})", place.as_deref().unwrap_or("its result"))]
    Fault { code: FaultCode, message: String, place: Option<String> },
}

impl Program {
    pub fn compile(source: Source, environment: &Environment) -> Result<Self, Diagnostics> {
        let mut problems = Vec::new();
        let resolved = resolve(source.clone(), environment, Direction::Received, &mut problems);
        let Checked { globals: types, result, effects, prospects } =
            check(&resolved, environment, &mut problems);
        let Resolved { sources, globals, results, memory, acts, .. } = resolved;
        let warnings = Diagnostics::new(problems, &sources);
        if warnings.has_errors() {
            return Err(warnings);
        }

        let waits = |effect: &Effect| matches!(effect, Effect::Query { .. } | Effect::Act { .. });
        let may_wait = effects.certain.iter().any(waits);
        let graph = environment.graph.clone();
        let prospects = if prospects.is_empty() { prospects } else { survey(source, environment) };
        Ok(Self {
            sources,
            globals,
            types,
            results,
            result,
            graph,
            prospects,
            judged: None,
            may_wait,
            effects,
            warnings,
            acts_once: acts <= 1,
            _memory: memory,
        })
    }

    /// Makes it the judge of a call, which comes in `parameter` and which another will act on.
    ///
    /// Nothing of that call is dropped or rounded. A part that cannot be held, or does not fit its
    /// type, fails the run only if the run depends on it. So does a key that differs only in
    /// letter case from a name that is looked for beside it.
    #[must_use]
    pub fn judging(self, parameter: &str) -> Self {
        Self { judged: Some(parameter.into()), ..self }
    }

    /// A module compiles, but has no result to run for.
    pub fn is_module(&self) -> bool {
        is_module(&self.sources[0].id)
    }

    /// The component itself, then each module that it imports.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// Whether a run may have to wait for its host.
    pub fn may_wait(&self) -> bool {
        self.may_wait
    }

    /// Refuses exactly the arguments that [`Program::run`] refuses.
    pub fn check_arguments(&self, json: &str, limits: Limits) -> Result<(), String> {
        match Run::new(self, &Isolated::default(), limits).take_arguments(json) {
            Err(Failure::Fault { message, .. }) => Err(message),
            taken => taken.map_err(|refusal| refusal.to_string()),
        }
    }

    pub fn run(&self, arguments: &str, host: &dyn Host, limits: Limits) -> Result<Output, Failure> {
        let run = Run::new(self, host, limits);
        run.take_arguments(arguments)?;
        let written = |value: Value| value.to_json(&run).map(|json| (value, json));
        let passed_on = |fault| run.passed_on.take().ok_or(fault).and_then(written);
        let output = run.result().and_then(written).or_else(passed_on).map(|(value, json)| {
            let failed_query = run.failed_query_in(&json);
            let mut errors = value.field("error").into_iter().chain(&failed_query);
            let code = errors.find_map(|error| error.field("code")?.scalar());
            let error = code.filter(|code| matches!(code, Scalar::Text(_))).map(Scalar::to_string);
            let is_spelt = |code: &String| {
                self.sources.iter().any(|source| source.text.contains(&format!("'{code}'")))
            };
            Output {
                json,
                holds_query_error: failed_query.is_some(),
                is_object: matches!(value.0, Kind::Record(_)),
                is_literal_error: error.as_ref().is_some_and(is_spelt),
                error,
            }
        });
        let output = output.map_err(|fault| self.failure(fault))?;
        run.lookalike().map_or(Ok(output), |lookalike| Err(Failure::Lookalike(lookalike)))
    }

    pub(crate) fn failure(&self, Fault(fault): Fault) -> Failure {
        let (code, message, span) = *fault;
        let place = span.map(|span| {
            let source = &self.sources[span.file];
            let (line, column) = source.position(span.start);
            format!("{}:{line}:{column}", source.id)
        });
        Failure::Fault { code, message, place }
    }
}

/// Checks again, knowing the values that the aliases' schemas list. What else this finds is no
/// mistake: the program does not run with these types.
fn survey(source: Source, environment: &Environment) -> Prospects {
    let mut problems = Vec::new();
    let resolved = resolve(source, environment, Direction::Described, &mut problems);
    let mut prospects = check(&resolved, environment, &mut problems).prospects;
    prospects.has_gaps = problems.iter().any(|problem| problem.severity == Severity::Error);
    prospects
}

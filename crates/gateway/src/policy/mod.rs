//! Which rules and quotas bear on which tools, each compiled against that tool's schema.

mod arguments;
mod formulas;
mod quotas;
mod rules;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use filtrera::{Program, Verb};
use wildmatch::WildMatch;

pub use quotas::Metered;
pub use rules::{Demand, Errand, Occasion, Ruling};

use crate::Signal;
use crate::catalog::{Catalog, Found, Setting, Tool};
use crate::error::no_such;
use crate::resources::{Condition, Kind, Rule, Then};
use crate::signals::Severity::{Error as Failure, Warning};
use crate::sources::Source;
use formulas::{Compiler, Formulas};
use rules::Clause;

#[derive(Default)]
pub struct Policy {
    by_path: HashMap<String, Guardrails>,
    formulas: Formulas,
    pub faults: Vec<Fault>,
    /// The rules and quotas, by kind and id, that name tools which no server has listed yet.
    pub unchecked: Vec<(Kind, String)>,
    /// Whether any call can come to need approval.
    pub can_ask: bool,
}

/// What is wrong with one rule or quota.
#[derive(PartialEq)]
pub struct Fault {
    pub kind: Kind,
    pub id: String,
    pub cause: String,
    /// False for a pattern that merely matches nothing yet.
    pub is_error: bool,
}

#[derive(Default)]
pub struct Guardrails {
    clauses: Vec<Clause>,
    pub quotas: Vec<Metered>,
    /// The rules that always want approval for a tool that this one calls.
    foreseen: Vec<(String, Arc<Rule>, String)>,
}

/// A compiled rule or sum, or why there is none.
type Compiled = Result<Arc<Program>, String>;

impl Fault {
    pub fn signal(&self) -> Signal {
        let Self { kind, id, cause, is_error } = self;
        let (class, template) = match is_error {
            true => (
                (Failure, "POLICY_INVALID"),
                "{id} is faulty, and denies the calls that it cannot judge: {cause}",
            ),
            false => ((Warning, "POLICY_UNUSED"), "{id} has no effect: {cause}"),
        };
        let properties = [("id", id.clone().into()), ("cause", cause.clone().into())];
        Signal::new(&format!("{}/{id}", kind.path()), class, template, properties)
    }
}

/// A tool is named as it is listed, as a component calls it, or by the path of a job or endpoint.
fn names<'a>(name: &'a str, path: &'a str) -> [&'a str; 2] {
    match path.strip_prefix("mcp/tools/") {
        Some(rest) => [name, rest.strip_prefix("connection/").unwrap_or(name)],
        None => [path; 2],
    }
}

struct Builder<'a> {
    catalog: &'a Catalog,
    all: Vec<&'a Found>,
    /// Under each of their names, once a rule or quota needs it.
    by_name: OnceCell<foldhash::HashMap<&'a str, Vec<&'a Found>>>,
    compiler: Compiler<'a>,
    is_partial: bool,
    policy: Policy,
}

impl Policy {
    pub fn build(catalog: &Catalog, earlier: Option<&Catalog>, setting: Setting) -> Self {
        let applications = &catalog.applications;
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(&earlier.applications, applications));
        let mut builder = Builder {
            all: catalog.every_tool().collect(),
            by_name: OnceCell::new(),
            compiler: Compiler::new(
                &applications.components,
                earlier.map(|one| &one.policy.formulas),
            ),
            is_partial: setting.is_partial,
            policy: Self::default(),
            catalog,
        };
        for (id, rule) in &applications.programs.rules {
            for tool in builder.select(Kind::Rule, id, &rule.tools) {
                let clauses = Clause::all(id, rule, tool, &mut builder.compiler);
                let fault = clauses.iter().find_map(Clause::fault);
                builder.guard(tool, (Kind::Rule, id), fault).clauses.extend(clauses);
            }
            builder.policy.can_ask |= rule.approval.is_some() || !rule.components.is_empty();
        }
        for (id, quota) in &applications.programs.quotas {
            for tool in builder.select(Kind::Quota, id, &quota.tools) {
                let metered = Metered::new(id, quota, tool, &mut builder.compiler);
                builder.guard(tool, (Kind::Quota, id), metered.fault()).quotas.push(metered);
            }
            builder.policy.can_ask |= quota.then == Then::Approval;
        }
        builder.foresee();
        Self { formulas: builder.compiler.finish(), ..builder.policy }
    }

    pub fn on(&self, tool: &Tool) -> Option<&Guardrails> {
        if self.by_path.is_empty() { None } else { self.by_path.get(&tool.path) }
    }
}

impl<'a> Builder<'a> {
    fn note(&mut self, (kind, id): (Kind, &str), cause: String, is_error: bool) {
        if !self
            .policy
            .faults
            .iter()
            .any(|known| (known.kind, &*known.id) == (kind, id) && known.is_error)
        {
            self.policy.faults.push(Fault { kind, id: id.into(), cause, is_error });
        }
    }

    fn guard(
        &mut self,
        tool: &Tool,
        source: (Kind, &str),
        fault: Option<String>,
    ) -> &mut Guardrails {
        if let Some(cause) = fault {
            self.note(source, format!("for {}, {cause}", tool.name), true);
        }
        self.policy.by_path.entry(tool.path.clone()).or_default()
    }

    fn called(&self, name: &str) -> Vec<&'a Found> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = foldhash::HashMap::<_, Vec<_>>::default();
            for &found in &self.all {
                for name in names(found.name(), found.path()) {
                    by_name.entry(name).or_default().push(found);
                }
            }
            by_name
        });
        by_name.get(name).cloned().unwrap_or_default()
    }

    fn matching(&self, glob: &WildMatch) -> Vec<&'a Found> {
        let matches = |found: &&Found| {
            names(found.name(), found.path()).iter().any(|name| glob.matches(name))
        };
        self.all.iter().copied().filter(matches).collect()
    }

    fn select(&mut self, kind: Kind, id: &str, patterns: &[String]) -> Vec<&'a Arc<Tool>> {
        let mut chosen = indexmap::IndexMap::new();
        for pattern in patterns {
            let is_glob = pattern.contains(['*', '?']);
            let named = if is_glob {
                self.matching(&WildMatch::new(pattern))
            } else {
                self.called(pattern)
            };
            chosen.extend(
                named.iter().filter_map(|found| found.published()).map(|tool| (&tool.path, tool)),
            );
            if named.is_empty() && self.may_yet_come(pattern) {
                self.policy.unchecked.push((kind, id.into()));
            } else if named.is_empty() {
                let cause = no_such(
                    "tool",
                    pattern,
                    self.all.iter().map(|found| names(found.name(), found.path())[0]),
                );
                self.note((kind, id), cause, !is_glob);
            }
        }
        chosen.into_values().collect()
    }

    /// Whether it may name a tool of a server that has not listed its own yet.
    fn may_yet_come(&self, pattern: &str) -> bool {
        let mut unlisted = self.catalog.connections.values().filter(|one| one.listing.is_none());
        self.is_partial
            || unlisted.any(|one| {
                pattern.starts_with(&one.spec.prefix(one.key()))
                    || pattern.starts_with(&format!("{}/", one.key()))
                    || pattern.starts_with('*')
            })
    }

    /// Approval is asked for at the outermost call, before anything has run.
    fn foresee(&mut self) {
        for tool in self.all.clone().into_iter().filter_map(Found::published) {
            let Source::Component(component) = &tool.source else { continue };
            let called = component.program.effects.targets(Verb::Call);
            let called = called
                .filter_map(|(id, _)| self.catalog.find(crate::Route::Nested, id)?.published());
            let foreseen = Vec::from_iter(called.flat_map(|inner| {
                let clauses =
                    self.policy.on(inner).into_iter().flat_map(|guardrails| &guardrails.clauses);
                let certain =
                    clauses.filter(|clause| clause.rule.approval == Some(Condition::Fixed(true)));
                certain.map(|clause| (clause.id.clone(), clause.rule.clone(), inner.name.clone()))
            }));
            if !foreseen.is_empty() {
                self.policy.by_path.entry(tool.path.clone()).or_default().foreseen = foreseen;
            }
        }
    }
}

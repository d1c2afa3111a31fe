//! Which rules and quotas bear on which tools, each compiled against that tool's schema.
//!
//! Does no I/O and reads no clock: the time, and what runs a program, come with the [`Occasion`].

mod arguments;
mod clause;
mod formulas;
mod quotas;
mod rules;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use catalog::{Basis, Catalog, Found, Names, Tool};
use clause::Clause;
use documents::{Condition, ListedTool, Rule};
use filtrera::Program;
pub use formulas::compile_for_any_tool;
use formulas::{Compiler, Formulas};
use model::signals::Severity::{Error as Failure, Warning};
use model::{Error, Kind, Resource, ResourceId, Signal, ToolPath, no_such};
pub use quotas::Metered;
pub use rules::{Ending, Errand, Evaluator, Examination, Occasion, Review, Ruling, Veto};
use wildmatch::WildMatch;

pub struct Policy {
    /// That it was compiled for.
    pub catalog: Arc<Catalog>,
    by_path: HashMap<ToolPath, Guardrails>,
    formulas: Formulas,
    pub faults: Vec<PolicyFault>,
    /// The rules and quotas, by kind and id, that name tools which no server has listed yet.
    pub unchecked: Vec<(Kind, String)>,
}

/// What is wrong with one rule or quota.
#[derive(PartialEq)]
pub struct PolicyFault {
    pub kind: Kind,
    pub id: String,
    pub cause: String,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    /// It does not fit one of its tools, whose calls it then denies.
    Unsound,
    /// It names a tool that there is not.
    Stray,
    /// One of its patterns matches nothing yet.
    Idle,
}

impl Flaw {
    /// Whether a rule or quota that is brought in with it is refused.
    pub fn is_error(self) -> bool {
        self != Self::Idle
    }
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

impl PolicyFault {
    pub fn signal(&self) -> Signal {
        let Self { kind, id, cause, flaw } = self;
        let (class, template) = match flaw {
            Flaw::Unsound => (
                (Failure, "POLICY_INVALID"),
                "{id} is faulty, and denies the calls that it cannot judge: {cause}",
            ),
            Flaw::Stray => ((Failure, "POLICY_UNUSED"), "{id} has no effect where {cause}"),
            Flaw::Idle => ((Warning, "POLICY_UNUSED"), "{id} has no effect where {cause}"),
        };
        let properties = [("id", id.clone().into()), ("cause", cause.clone().into())];
        Signal::new(&format!("{}/{id}", kind.path()), class, template, properties)
    }
}

pub fn selects(pattern: &str, tool: &Names) -> bool {
    is_matched(tool, &WildMatch::new(pattern))
}

fn is_matched(tool: &Names, glob: &WildMatch) -> bool {
    tool.in_rules().any(|name| glob.matches(name))
}

/// With the nearest pattern that would match, going by its first `fixed` bytes.
fn no_match(pattern: &str, fixed: usize, known: &[&str]) -> String {
    let (stem, rest) = pattern.split_at(fixed);
    let lengths = stem.len().saturating_sub(2)..=stem.len() + 2;
    let stems =
        known.iter().flat_map(|name| lengths.clone().filter_map(|length| name.get(..length)));
    let is_alike = |other: &&str| other.chars().last() == stem.chars().last();
    let patterns = BTreeSet::from_iter(stems.filter(is_alike).map(|stem| format!("{stem}{rest}")));
    no_such("tool", pattern, patterns.iter().map(String::as_str))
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
    /// With its catalog. Takes from `earlier` whatever has not changed.
    pub fn build(
        resources: Vec<Resource>,
        listings: HashMap<ResourceId, Arc<[ListedTool]>>,
        earlier: Option<&Self>,
        basis: Basis,
    ) -> Result<Self, Error> {
        let known = earlier.map(|earlier| &*earlier.catalog);
        let catalog = &Arc::new(Catalog::build(resources, listings, known, basis)?);
        let applications = &catalog.applications;
        let earlier =
            earlier.filter(|earlier| Arc::ptr_eq(&earlier.catalog.applications, applications));
        let mut builder = Builder {
            all: catalog.every_tool().collect(),
            by_name: OnceCell::new(),
            compiler: Compiler::new(catalog, earlier.map(|one| &one.formulas)),
            is_partial: basis.is_partial,
            policy: Self {
                catalog: catalog.clone(),
                by_path: HashMap::new(),
                formulas: Formulas::default(),
                faults: Vec::new(),
                unchecked: Vec::new(),
            },
            catalog,
        };
        for (id, rule) in &applications.programs.rules {
            for tool in builder.select(Kind::Rule, id, &rule.tools) {
                let clauses = Clause::all(id, rule, tool, &mut builder.compiler);
                let fault = clauses.iter().find_map(Clause::fault);
                builder.guard(tool, (Kind::Rule, id), fault).clauses.extend(clauses);
            }
        }
        for (id, quota) in &applications.programs.quotas {
            for tool in builder.select(Kind::Quota, id, &quota.tools) {
                let metered = Metered::new(id, quota, tool, &mut builder.compiler);
                builder.guard(tool, (Kind::Quota, id), metered.fault()).quotas.push(metered);
            }
        }
        builder.foresee();
        Ok(Self { formulas: builder.compiler.finish(), ..builder.policy })
    }

    /// The catalog's, and its own.
    pub fn signals(&self) -> Vec<Signal> {
        let own = self.faults.iter().map(PolicyFault::signal);
        self.catalog.signals.iter().cloned().chain(own).collect()
    }

    pub fn on(&self, tool: &Tool) -> Option<&Guardrails> {
        if self.by_path.is_empty() { None } else { self.by_path.get(&tool.path) }
    }
}

impl<'a> Builder<'a> {
    fn note(&mut self, (kind, id): (Kind, &str), cause: String, flaw: Flaw) {
        let mut own = self.policy.faults.iter().filter(|one| one.kind == kind && one.id == id);
        if own.all(|known| known.flaw != Flaw::Unsound) {
            self.policy.faults.push(PolicyFault { kind, id: id.into(), cause, flaw });
        }
    }

    fn guard(
        &mut self,
        tool: &Tool,
        source: (Kind, &str),
        fault: Option<String>,
    ) -> &mut Guardrails {
        if let Some(cause) = fault {
            self.note(source, format!("for {}, {cause}", tool.name), Flaw::Unsound);
        }
        self.policy.by_path.entry(tool.path.clone()).or_default()
    }

    fn called(&self, name: &str) -> Vec<&'a Found> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = foldhash::HashMap::<_, Vec<_>>::default();
            for &found in &self.all {
                for name in found.names().in_rules() {
                    by_name.entry(name).or_default().push(found);
                }
            }
            by_name
        });
        by_name.get(name).cloned().unwrap_or_default()
    }

    fn matching(&self, glob: &WildMatch) -> Vec<&'a Found> {
        self.all.iter().copied().filter(|found| is_matched(found.names(), glob)).collect()
    }

    fn select(&mut self, kind: Kind, id: &str, patterns: &[String]) -> Vec<&'a Arc<Tool>> {
        let mut chosen = indexmap::IndexMap::new();
        let (mut is_complete, mut matched) = (true, Vec::new());
        for pattern in patterns {
            let is_glob = pattern.contains(['*', '?']);
            let named = if is_glob {
                self.matching(&WildMatch::new(pattern))
            } else {
                self.called(pattern)
            };
            let tools = named.iter().filter_map(|found| found.published());
            chosen.extend(tools.clone().map(|tool| (&tool.path, tool)));
            matched.extend(tools.filter(|_| is_glob).cloned());
            let may_grow = (is_glob || named.is_empty()) && self.may_yet_come(pattern);
            is_complete &= !may_grow && named.iter().all(|found| found.published().is_some());
            if named.is_empty() && self.may_yet_come(pattern) {
                self.policy.unchecked.push((kind, id.into()));
            } else if named.is_empty() {
                let known =
                    Vec::from_iter(self.all.iter().flat_map(|found| found.names().in_rules()));
                let (cause, flaw) = match pattern.find(['*', '?']) {
                    Some(fixed) => (no_match(pattern, fixed, &known), Flaw::Idle),
                    None => (no_such("tool", pattern, known), Flaw::Stray),
                };
                self.note((kind, id), cause, flaw);
            }
        }
        self.compiler.cover(chosen.values().copied(), matched, is_complete);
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
            let foreseen = Vec::from_iter(self.catalog.callees(tool).flat_map(|inner| {
                let clauses =
                    self.policy.on(inner).into_iter().flat_map(|guardrails| &guardrails.clauses);
                let certain = clauses.filter(|clause| {
                    !clause.rule.watch && clause.rule.approval == Some(Condition::Fixed(true))
                });
                certain.map(|clause| (clause.id.clone(), clause.rule.clone(), inner.name.clone()))
            }));
            if !foreseen.is_empty() {
                self.policy.by_path.entry(tool.path.clone()).or_default().foreseen = foreseen;
            }
        }
    }
}

//! Checking and running components with no store and no server, for their author.

use std::sync::Arc;

use authority::{Acl, Authority, Entry};
use budget::{Commons, Party};
use catalog::{Applications, Basis, CodeNeeds, Principal};
use documents::Document;
use filtrera::{Caller, Diagnostic, Diagnostics, Output, Program, Source};
use graph::LiveGraph;
use model::{Error, Limits, Permission, Signal, new_id};
use policy::Policy;
use serde::Serialize;

use crate::node::commons_within;
use crate::queries::live_graph;
use crate::runs::ComponentHost;
use crate::threads::Threads;

pub struct Workbench {
    policy: Policy,
    graph: Option<Arc<LiveGraph>>,
    limits: Limits,
    commons: Arc<Commons>,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub warnings: Vec<Diagnostic>,
    pub needs: Vec<Need>,
    /// For each ingress, the entries of its ACL that its code never uses.
    pub unused: Vec<(String, Vec<Entry>)>,
    pub signals: Vec<Signal>,
    /// Of roles, rules and quotas that name something which is not there.
    pub doubts: Vec<Signal>,
    /// The components, rules and quotas that name tools whose schemas only a running gateway knows.
    pub provisional: Vec<String>,
    /// The connections that the flow guard trusts for want of a label.
    pub unlabelled: Vec<String>,
}

/// The least ACL of one component.
#[derive(Serialize)]
pub struct Need {
    pub component: String,
    pub acl: Acl,
    /// What else it may need, depending on a key or filter that it puts together as it runs.
    pub possibly: Acl,
}

impl Workbench {
    pub fn add_to(&self, report: &mut Report, name: &str, program: &Program) {
        report.warnings.extend(program.warnings.0.iter().cloned());
        report.provisional.extend(program.effects.is_provisional.then(|| name.into()));
        let CodeNeeds { certain: acl, possible: possibly, .. } =
            CodeNeeds::of(program, &self.policy.catalog.applications.components);
        if !program.is_module() {
            report.needs.push(Need { component: name.into(), acl, possibly });
        }
    }

    /// `is_partial` if the workspace may have more connections than these.
    pub fn new(documents: &[Document], limits: Limits, is_partial: bool) -> Result<Self, Error> {
        let vault = vault::Key::generate().vault();
        let resources = Vec::from_iter(
            documents.iter().map(|d| d.to_resource(new_id("res").into(), true, &vault)),
        );
        let listings = documents.iter().zip(&resources).filter_map(|(document, resource)| {
            Some((resource.uid.clone(), document.listing_on_paper()?.into()))
        });
        let listings = listings.collect();
        let commons = commons_within(&limits);
        let basis = Basis {
            vault: &vault,
            limits: &limits,
            workspace: "",
            memory: &commons.resident,
            is_partial,
        };
        let policy = Policy::build(resources, listings, None, basis)?;
        Ok(Self { graph: live_graph(&policy.catalog, None, &limits), policy, limits, commons })
    }

    /// Reports on the components and ingresses whose ids begin with `prefix`.
    pub fn check(&self, prefix: &str) -> Result<Report, Diagnostics> {
        let Applications { components, programs, ingresses, signals, .. } =
            &*self.policy.catalog.applications;
        components.all_compile(|id| id.starts_with(prefix))?;
        let mut report = Report::default();
        for (id, compiled) in components.compiled.iter().filter(|(id, _)| id.starts_with(prefix)) {
            compiled.iter().for_each(|program| self.add_to(&mut report, id, program));
        }
        for (id, declared) in programs.ingresses.iter().filter(|(id, _)| id.starts_with(prefix)) {
            let Some(program) = components.program(&declared.component) else { continue };
            let Some(acl) = declared.spec.execution.acl() else { continue };
            let unused = CodeNeeds::of(program, components).unused_in(acl);
            report.unused.extend((!unused.is_empty()).then(|| (id.clone(), unused)));
        }
        let unchecked = self.policy.unchecked.iter().filter(|(_, id)| id.starts_with(prefix));
        report.provisional.extend(unchecked.map(|(kind, id)| format!("{}/{id}", kind.path())));
        report.provisional.dedup();
        let unlabelled = self.policy.catalog.unlabelled().into_iter().map(|(key, _)| key);
        report.unlabelled = unlabelled.filter(|_| prefix.is_empty()).collect();
        let is_ours = |signal: &Signal| {
            signal.key.splitn(3, '/').nth(2).is_some_and(|id| id.starts_with(prefix))
        };
        let of_policy = |is_error| {
            let faults =
                self.policy.faults.iter().filter(move |one| one.flaw.is_error() == is_error);
            faults.map(|fault| fault.signal())
        };
        let of_roles =
            self.policy.catalog.signals.iter().filter(|one| one.code == "PERMISSION_UNUSED");
        let doubts = of_policy(false).chain(of_roles.cloned());
        report.doubts = doubts.filter(is_ours).collect();
        let of_programs = ingresses.signals.iter().chain(signals).cloned();
        report.signals = of_programs.chain(of_policy(true)).filter(is_ours).collect();
        if prefix.is_empty() {
            self.add_misfits(&mut report);
        }
        Ok(report)
    }

    /// What the file says of tools that they do not bear out. Beside a lock, that is for certain.
    fn add_misfits(&self, report: &mut Report) {
        const CODES: [&str; 6] = [
            "TOOL_MISSING",
            "LABEL_UNUSABLE",
            "TOOL_UNUSABLE",
            "TOOL_NAME_COLLISION",
            "SQL_WITHHELD",
            "ENDPOINT_UNUSED",
        ];
        let catalog = &self.policy.catalog;
        report
            .doubts
            .extend(catalog.signals.iter().filter(|one| CODES.contains(&&*one.code)).cloned());
        if catalog.connections.values().any(|one| one.spec.lock.is_some()) {
            let is_a_slip = |one: &mut Signal| {
                [
                    "TOOL_MISSING",
                    "LABEL_UNUSABLE",
                    "PERMISSION_UNUSED",
                    "ENDPOINT_UNUSED",
                    "POLICY_UNUSED",
                ]
                .contains(&&*one.code)
            };
            report.signals.extend(report.doubts.extract_if(.., is_a_slip));
        }
    }

    /// Why the graph does not fit its database, if it does not.
    pub async fn graph_fault(&self) -> Option<filtrera::graph::QueryError> {
        let graph = self.graph.clone()?;
        Threads::default().run(Party::NODE, move |stop| graph.verify(&stop)).await?.err()
    }

    /// `None` unless it is a rule's component.
    pub fn compile_rule(&self, source: &Source) -> Option<Result<Program, Diagnostics>> {
        policy::compile_for_any_tool(&self.policy.catalog, source)
    }

    pub fn compile(
        &self,
        source: Source,
        modules: &dyn Fn(&str) -> Option<Source>,
    ) -> Result<Program, Diagnostics> {
        let catalog = &self.policy.catalog;
        catalog.applications.components.compile_one(source, modules, &catalog.connections, &|_| ())
    }

    /// The author has the database's own credentials, so nothing is kept from the run. It is held
    /// to the `rows` filters only if it is given a `caller` to be.
    pub async fn run(
        &self,
        program: Program,
        arguments: String,
        caller: Option<Caller>,
    ) -> Result<Output, String> {
        let reading = [Permission::QueryGraph, Permission::ReadFields, Permission::ReadRegistry];
        let acl = match caller {
            Some(_) => Acl::from_iter(reading.map(Entry::from)),
            None => Acl::everything(),
        };
        let authority = Authority::new(acl);
        let principal = Arc::new(Principal {
            caller: caller.unwrap_or_default(),
            authority: authority.clone(),
            ..Principal::powerless("", None)
        });
        let (program, threads, limits) = (Arc::new(program), Threads::default(), &self.limits);
        let (graph, memory) = (self.graph.clone(), self.commons.memory.open(Party::NODE));
        let host = ComponentHost::new(principal, authority, &self.policy.catalog, graph, memory);
        let run = host.run(&program, &arguments, &threads, &self.commons, limits);
        let late = |_| format!("it timed out after {:?} (limits.call)", limits.call);
        let secrets = &self.policy.catalog.applications.registry.secrets;
        let output = tokio::time::timeout(limits.call, run).await.map_err(late)?;
        output.map_err(|fault| secrets.mask(&fault).into())
    }
}

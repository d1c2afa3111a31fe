//! Checking and running components with no store and no server, for their author.

use std::sync::Arc;

use authority::{Acl, Authority, Entry};
use filtrera::{Caller, Diagnostic, Diagnostics, Output, Program, Source};
use jiff::Timestamp;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::access::Principal;
use crate::catalog::{Applications, Needs};
use crate::resources::Document;
use crate::sources::{Host, Threads};
use crate::{Error, Limits, Signal};

pub struct Workbench {
    applications: Arc<Applications>,
    limits: Limits,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub warnings: Vec<Diagnostic>,
    pub needs: Vec<Need>,
    /// For each ingress, the entries of its ACL that its code never uses.
    pub unused: Vec<(String, Vec<Entry>)>,
    pub signals: Vec<Signal>,
}

/// The least ACL of one component.
#[derive(Serialize)]
pub struct Need {
    pub component: String,
    pub acl: Acl,
    /// What else it may need, depending on a key or filter that it puts together as it runs.
    pub possibly: Acl,
}

impl Report {
    pub fn add(&mut self, name: &str, program: &Program) {
        self.warnings.extend(program.warnings.0.iter().cloned());
        let Needs { certain, possible, .. } = Needs::of(program);
        self.needs.extend((!program.is_module()).then(|| Need {
            component: name.into(),
            acl: certain,
            possibly: possible,
        }));
    }
}

impl Workbench {
    pub fn new(documents: &[Document], limits: Limits) -> Result<Self, Error> {
        let vault = store::Key::generate().vault();
        let resources = Vec::from_iter(
            documents.iter().map(|d| d.to_resource(store::new_id("res"), true, &vault)),
        );
        Ok(Self { applications: Applications::build(&resources, None, &vault, &limits)?, limits })
    }

    /// Reports on the components and ingresses whose ids begin with `prefix`.
    pub fn check(&self, prefix: &str) -> Result<Report, Diagnostics> {
        let Applications { components, programs, ingresses, signals, .. } = &*self.applications;
        components.all_compile(|id| id.starts_with(prefix))?;
        let program = |id: &str| components.compiled.get(id)?.as_ref().ok();
        let mut report = Report::default();
        for (id, program) in components
            .compiled
            .keys()
            .filter(|id| id.starts_with(prefix))
            .filter_map(|id| Some((id, program(id)?)))
        {
            report.add(id, program);
        }
        let unused = programs.ingresses.iter().filter(|(id, _)| id.starts_with(prefix)).filter_map(
            |(id, declared)| {
                let unused = Needs::of(program(&declared.component)?)
                    .unused_in(declared.spec.execution.acl()?);
                (!unused.is_empty()).then(|| (id.clone(), unused))
            },
        );
        report.unused = unused.collect();
        let is_ours = |signal: &&Signal| {
            signal.key.splitn(3, '/').nth(2).is_some_and(|id| id.starts_with(prefix))
        };
        report.signals = ingresses.signals.iter().chain(signals).filter(is_ours).cloned().collect();
        Ok(report)
    }

    /// Why the graph does not fit its database, if it does not.
    pub async fn graph_fault(&self) -> Option<filtrera::graph::QueryError> {
        let graph = self.applications.graph.clone()?;
        Threads::default().run(move |stop| graph.verify(&stop)).await?.err()
    }

    pub fn compile(
        &self,
        source: Source,
        modules: &dyn Fn(&str) -> Option<Source>,
    ) -> Result<Program, Diagnostics> {
        self.applications.components.compile_one(source, modules)
    }

    /// The author has the database's own credentials, so nothing is kept from the run. It is held
    /// to the `rows` filters only if it is given a `caller` to be.
    pub async fn run(
        &self,
        program: Program,
        arguments: String,
        caller: Option<Caller>,
    ) -> Result<Output, String> {
        let acl = match caller {
            Some(_) => {
                ["graph:query", "graph:field", "registry:read"].map(Entry::of).into_iter().collect()
            }
            None => Acl::everything(),
        };
        let authority = Authority::new(acl);
        let principal = Arc::new(Principal {
            caller: caller.unwrap_or_default(),
            token_id: None,
            authority: authority.clone(),
        });
        let (applications, limits) = (self.applications.clone(), self.limits);
        let threads = Threads::default();
        let run = threads.run(move |stop: CancellationToken| {
            let host = Host { principal, authority, applications, now: Timestamp::now(), stop };
            program.run(&arguments, &host, limits.of_a_run()).map_err(|failure| failure.to_string())
        });
        let late = |_| format!("it timed out after {:?} (limits.call)", limits.call);
        tokio::time::timeout(limits.call, run).await.map_err(late)?.ok_or("its thread failed")?
    }
}

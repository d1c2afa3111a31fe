//! Running a component, and being its host.

use std::sync::Arc;

use authority::Authority;
use budget::Party;
use catalog::sources::ComponentTool;
use catalog::{Applications, Catalog, Principal};
use filtrera::graph::{Query, QueryError};
use filtrera::{Caller, Fault, FaultCode, Output, Program, Request, Setback, Value};
use graph::LiveGraph;
use jiff::Timestamp;
use model::{Kind, Limits};
use receipts::FailureReason;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use upstreams::Failure;
use uuid::Uuid;

use super::Threads;
use crate::dispatch::Permit;
use crate::{Claim, Reply, Snapshot};

/// A run that needs no more than this is quicker than handing it to a thread.
const INLINE_STEPS: usize = 10_000;

pub struct ComponentHost {
    principal: Arc<Principal>,
    /// Of the run, which may be more or less than the principal's own.
    authority: Authority,
    applications: Arc<Applications>,
    graph: Option<Arc<LiveGraph>>,
    /// What it calls tools with, if it can, and where those calls run.
    calls: Option<(Claim, Handle)>,
    now: Timestamp,
    stop: Option<CancellationToken>,
}

impl ComponentHost {
    pub fn new(
        principal: Arc<Principal>,
        authority: Authority,
        catalog: &Catalog,
        graph: Option<Arc<LiveGraph>>,
    ) -> Self {
        let applications = catalog.applications.clone();
        Self {
            principal,
            authority,
            applications,
            graph,
            calls: None,
            now: Timestamp::now(),
            stop: None,
        }
    }

    /// What it gives may hold a secret setting, also if it fails.
    pub async fn run(
        self,
        program: &Arc<Program>,
        arguments: &str,
        threads: &Threads,
        party: Party,
        limits: &Limits,
    ) -> Result<Output, String> {
        let limits = limits.of_a_run();
        // A program that waits for nothing has done nothing either, so it can be started over.
        let inline = filtrera::Limits { steps: limits.steps.min(INLINE_STEPS), ..limits };
        let output = match (!program.may_wait()).then(|| program.run(arguments, &self, inline)) {
            None | Some(Err(filtrera::Failure::Fault { code: FaultCode::OutOfFuel, .. })) => {
                let (program, arguments) = (program.clone(), arguments.to_owned());
                let run = threads.run(party, move |stop| {
                    program.run(&arguments, &Self { stop: Some(stop), ..self }, limits)
                });
                run.await.ok_or("its thread failed")?
            }
            Some(finished) => finished,
        };
        output.map_err(|failure| failure.to_string())
    }
}

pub async fn run(tool: &ComponentTool, permit: Permit<'_>) -> Result<Reply, Failure> {
    let node = &permit.workspace().node;
    let Snapshot { catalog, graph, .. } = permit.snapshot();
    let claim = tool.program.may_wait().then(|| permit.beneath(&tool.execution));
    let authority = tool.execution.authority(&permit.principal().authority);
    let host = ComponentHost {
        calls: claim.clone().map(|claim| (claim, Handle::current())),
        ..ComponentHost::new(permit.principal().clone(), authority, catalog, graph.clone())
    };
    let (arguments, party) =
        (permit.arguments().text, permit.workspace().party_of(permit.principal()));
    let output = host.run(&tool.program, arguments, &node.threads, party, &node.limits).await;
    let fail = |cause: String| match claim.as_ref().is_some_and(Claim::has_written) {
        true => Failure::new(
            FailureReason::BadReply,
            format!("it had sent a write when it failed: {cause}"),
        ),
        false => Failure::new(FailureReason::ToolError, cause),
    };
    let output = output.map_err(fail)?;
    if output.json.len() as u64 > node.limits.response.0 {
        return Err(fail(format!(
            "its result is larger than {} (limits.response)",
            node.limits.response
        )));
    }
    Ok(Reply::Value(output))
}

impl filtrera::Host for ComponentHost {
    fn now(&self) -> Timestamp {
        self.now
    }

    fn new_id(&self) -> Uuid {
        Uuid::new_v4()
    }

    fn caller(&self) -> &Caller {
        &self.principal.caller
    }

    fn registry(&self, key: &str) -> Result<Option<String>, Fault> {
        let needed = Kind::Registry.entry(key, "read");
        if !self.authority.allows(&needed) {
            let message = format!("this needs the permission `{:.600}`", needed.to_string());
            return Err(Fault::new(FaultCode::Forbidden, message));
        }
        Ok(self.applications.registry.values.get(key).map(|stored| stored.value.to_string()))
    }

    fn query(&self, query: &Query, memory_bytes: usize) -> Result<Value, QueryError> {
        let graph = self.graph.as_ref().expect("a query compiles only against a graph");
        let stop = self.stop.as_ref().expect("a program that may wait has a thread");
        let reader = graph::Reader {
            authority: &self.authority,
            caller: self.caller(),
            now: self.now,
            stop,
        };
        graph.query(query, reader, memory_bytes)
    }

    fn act(&self, request: Request) -> Result<Result<String, Setback>, Fault> {
        let offline = || {
            Fault::new(
                FaultCode::Forbidden,
                "only a gateway calls tools; use `app test`, or `app dev`",
            )
        };
        let (claim, runtime) = self.calls.as_ref().ok_or_else(offline)?;
        let Request { verb, target, arguments, at } = request;
        // On the runtime's threads, as this one yields to all others and must hold no shared lock.
        let acting = runtime.spawn(claim.clone().act(verb, target.into(), arguments, at));
        runtime
            .block_on(acting)
            .map_err(|_| Fault::new(FaultCode::Stopped, "the gateway is stopping"))
    }

    fn should_stop(&self) -> bool {
        self.stop.as_ref().is_some_and(CancellationToken::is_cancelled)
    }
}

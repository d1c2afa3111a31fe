//! A component as the source of a tool.

use catalog::sources::ComponentTool;
use receipts::FailureReason;
use upstreams::Failure;

use crate::dispatch::Permit;
use crate::runs::ComponentHost;
use crate::{Claim, Reply, Snapshot};

pub async fn run(tool: &ComponentTool, permit: Permit<'_>) -> Result<Reply, Failure> {
    let node = &permit.workspace().node;
    let Snapshot { catalog, graph, .. } = permit.snapshot();
    let claim = tool.program.may_wait().then(|| permit.beneath(&tool.execution));
    let authority = tool.execution.authority(&permit.principal().authority);
    let memory = node.commons.memory.open(permit.workspace().party_of(permit.principal()));
    let host =
        ComponentHost::new(permit.principal().clone(), authority, catalog, graph.clone(), memory)
            .calling_as(claim.clone());
    let arguments = permit.arguments().text;
    let output =
        host.run(&tool.program, arguments, &node.threads, &node.commons, &node.limits).await;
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

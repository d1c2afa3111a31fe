//! Asking a REST API.

use catalog::sources::RestTool;
use connectors::github::{self, Passage};
use receipts::FailureReason;
use upstreams::{Failure, Provider};

use crate::Reply;
use crate::dispatch::Permit;

pub async fn send(
    tool: &RestTool,
    provider: &Provider,
    permit: Permit<'_>,
) -> Result<Reply, Failure> {
    let (mut request, passage) = tool
        .plan(permit.arguments())
        .map_err(|objection| Failure::new(FailureReason::NotDispatched, objection.to_string()))?;
    request
        .headers
        .extend(permit.traceparent().map(|id| (mcp::headers::TRACE, mcp::headers::encode(id))));
    let mut answer = provider.send(request, &permit.tool().name).await?;
    if let (Passage::Filtered, Some(selected)) = (passage, &tool.repositories) {
        github::filter(selected, &mut answer);
    }
    Ok(Reply::Api(answer.into_result()))
}

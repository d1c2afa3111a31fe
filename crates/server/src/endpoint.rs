//! `/mcp`, `/mcp/search` and `/connect/mcp`: one handler, with no sessions.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use gateway::{Call, CallError, Claim, Error, Route};
use http::StatusCode;
use http::request::Parts;
use mcp::incoming::{self, Method, Offer};
use mcp::jsonrpc::{self, INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, RpcError};
use mcp::{Era, ToolResult};
use serde_json::value::RawValue;

use crate::Server;
use crate::body::json_text;
use crate::connect::Refusal;
use crate::credentials::client_name;
use crate::table::Table;

const STRANGER_BODY_MAX: bytesize::ByteSize = bytesize::ByteSize::kib(16);
const INSTRUCTIONS: &str = "\
    These tools have been reviewed, and reach only the organization and workspace of your token. \
    Names are opaque: use them exactly as listed, and never construct one. Read-only annotations \
    can be trusted. A write tool is listed only if both your token and its connection's policy \
    allow it; if a tool is absent, say so, and do not work around it. `read-provider-resource` \
    makes GET requests only, from a provider-relative path and query. List the tools again after \
    switching workspace or reconnecting an account. Every call is recorded.";

pub fn routes() -> Table {
    let on = |route| async move |server, request| answer(server, route, request).await;
    Table::default().add("POST /mcp", "MCP", on(Route::Mcp)).add(
        "POST /mcp/search",
        "MCP, with tools that find the others",
        on(Route::Search),
    )
}

pub async fn connect(server: State<Arc<Server>>, request: Request) -> Response {
    answer(server, Route::Connect, request).await
}

async fn answer(State(server): State<Arc<Server>>, route: Route, request: Request) -> Response {
    let (head, body) = request.into_parts();
    handle(&server, route, &head, body).await.unwrap_or_else(|error| {
        let mut response = Refusal::from(error).into_response();
        crate::people::challenge(&server, route, &head.headers, &mut response);
        response
    })
}

fn failure(
    status: StatusCode,
    id: Option<&RawValue>,
    code: i64,
    message: impl ToString,
) -> Response {
    json_text(status, jsonrpc::failure(id, &RpcError::new(code, message.to_string())))
}

fn success(id: &RawValue, result: &str) -> Response {
    json_text(StatusCode::OK, jsonrpc::success(id, result))
}

async fn handle(
    server: &Server,
    route: Route,
    head: &Parts,
    body: Body,
) -> Result<Response, Error> {
    let claim = match server.claim(head).await {
        Ok(claim) => claim,
        Err(refusal) => {
            // An unread body would close the connection, on which the client is about to sign in.
            let _ = server.read_within(body, STRANGER_BODY_MAX).await;
            return Err(refusal);
        }
    };
    let body = match server.read(body).await {
        Ok(body) => body,
        Err(problem) => return Ok(failure(problem.status, None, INVALID_REQUEST, problem.message)),
    };
    let offer = if route == Route::Connect { Offer::Tools } else { Offer::ToolsAndResources };
    let message = incoming::read(&head.headers, &body, offer);
    if let Ok(Some(incoming::Request {
        id,
        era,
        client,
        method: Method::CallTool { name, arguments, meta },
    })) = message
    {
        let client = client_name(client.as_deref(), head);
        let modern_headers = (era == Era::Modern).then(|| head.headers.clone());
        return call(
            claim,
            Call {
                route,
                name,
                arguments: arguments.into(),
                meta,
                client,
                modern_headers,
                legacy: None,
            },
            id,
            era,
        )
        .await;
    }

    let session = match (claim.confirm().await, &message) {
        (Err(Error::Store(_)), Ok(Some(request))) => {
            return Ok(failure(
                StatusCode::OK,
                Some(request.id),
                INTERNAL_ERROR,
                "Receipt MCP discovery failed",
            ));
        }
        (session, _) => session?,
    };
    session.admit(route)?;
    let incoming::Request { id, era, method, .. } = match message {
        Ok(Some(request)) => request,
        Ok(None) => return Ok(StatusCode::ACCEPTED.into_response()),
        Err(refused) => return Ok(json_text(refused.status, refused.body)),
    };
    let list = |member, items: &str| incoming::list_result(era, member, items);
    let result = match method {
        Method::Initialize { version } => incoming::initialize_result(version, offer, INSTRUCTIONS),
        Method::Discover => incoming::discover_result(offer, INSTRUCTIONS),
        Method::ListTools => list("tools", &session.list_tools(route, era)),
        Method::ListResources => list("resources", &session.descriptions().to_string()),
        Method::ListResourceTemplates => list("resourceTemplates", "[]"),
        Method::ReadResource { uri } => match session.description(&uri) {
            Some(contents) => list("contents", &contents.to_string()),
            None => {
                let unknown = incoming::unknown_resource(era, &uri);
                return Ok(json_text(StatusCode::OK, jsonrpc::failure(Some(id), &unknown)));
            }
        },
        Method::Ping | Method::CallTool { .. } => "{}".into(),
    };
    Ok(success(id, &result))
}

async fn call(claim: Claim, call: Call, id: &RawValue, era: Era) -> Result<Response, Error> {
    Ok(match claim.call(call).await {
        Ok(reply) => success(id, &reply.into_mcp(era)),
        // The model can read a result, and mend its call.
        Err(
            error @ (CallError::InvalidArguments(_)
            | CallError::Forbidden(_)
            | CallError::Limited { .. }
            | CallError::Unapproved { .. }),
        ) => success(id, &ToolResult::error(&error.to_string()).for_client(era, false)),
        Err(CallError::Hidden | CallError::NeedsWrite) => {
            failure(StatusCode::OK, Some(id), INVALID_PARAMS, CallError::Hidden)
        }
        Err(CallError::Headers(error)) => {
            failure(StatusCode::BAD_REQUEST, Some(id), error.code, error.message)
        }
        Err(CallError::Unrecorded | CallError::Refused(Error::Store(_))) => failure(
            StatusCode::SERVICE_UNAVAILABLE,
            Some(id),
            INTERNAL_ERROR,
            CallError::Unrecorded,
        ),
        Err(CallError::Refused(error)) => return Err(error),
    })
}

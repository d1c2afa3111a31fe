//! `/mcp`, `/mcp/search`, teams' endpoints and `/connect/mcp`: one handler for both eras.

mod batch;
mod exchange;
mod parking;
mod sessions;
mod streams;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::StatusCode;
use http::request::Parts;
use mcp::incoming::{self, Incoming, Method, Offer, Refusal, Work};
use mcp::jsonrpc::{self, INTERNAL_ERROR, INVALID_REQUEST, RpcError};
use mcp::{Era, Post, answers};
use model::{Error, McpEndpoint, Via};
pub use parking::Parking;
use receipts::DenialReason;
use runtime::{Call, Claim, Session, Snapshot, is_own_resource};
use serde_json::value::RawValue;
use sessions::Legacy;
pub use sessions::Sessions;

use crate::Server;
use crate::body::{json_pieces, json_text};
use crate::connect::ConnectRefusal;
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

const ROUTES: [McpEndpoint; 2] = [McpEndpoint::Plain, McpEndpoint::Search];

/// Which of [`routes`] a message is sent to. Nearly every request is such a one, so it is spared
/// the router's allocations.
pub fn addressee(request: &Request) -> Option<McpEndpoint> {
    let is_message = request.method() == http::Method::POST;
    ROUTES.into_iter().find(|route| is_message && request.uri().path() == route.path())
}

/// Takes `/mcp/` for `/mcp`. A redirect would not do, as clients drop their token when they follow.
pub fn forgive_slash(request: &mut Request) {
    let Some(path) = request.uri().path().strip_suffix('/') else { return };
    if McpEndpoint::ALL.into_iter().any(|route| route.path() == path)
        || McpEndpoint::team_at(path).is_some()
    {
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        *request.uri_mut() = format!("{path}{query}").parse().unwrap_or_default();
    }
}

pub fn routes() -> Table {
    let all = ROUTES
        .map(|route| (route, route.path()))
        .into_iter()
        .chain([(McpEndpoint::Plain, "/mcp/{team}")]);
    all.fold(Table::default(), |table, (route, path)| {
        let handler = async move |State(server), request| answer(server, route, request).await;
        table
            .add(&format!("POST {path}"), "MCP", handler)
            .add(&format!("GET {path}"), "Hear of changes, in an MCP session", handler)
            .add(&format!("DELETE {path}"), "End an MCP session", handler)
    })
}

pub async fn connect(State(server): State<Arc<Server>>, request: Request) -> Response {
    answer(server, McpEndpoint::Connect, request).await
}

pub async fn answer(server: Arc<Server>, route: McpEndpoint, request: Request) -> Response {
    let (head, body) = request.into_parts();
    handle(&server, route, &head, body).await.unwrap_or_else(|error| {
        let mut response = ConnectRefusal::from(error).into_response();
        crate::people::challenge(&server, &head, &mut response);
        response
    })
}

fn failure(status: StatusCode, id: Option<&RawValue>, code: i64, message: &str) -> Response {
    json_text(status, jsonrpc::failure(id, &RpcError::new(code, message)))
}

/// One request, from somebody whose token is known.
#[derive(Clone)]
struct McpRequest<'a> {
    server: &'a Arc<Server>,
    route: McpEndpoint,
    head: &'a Parts,
    claim: Claim,
    legacy: Option<Arc<Legacy>>,
    /// Then its answer is one piece of JSON, with nothing before it.
    is_in_batch: bool,
}

async fn handle(
    server: &Arc<Server>,
    route: McpEndpoint,
    head: &Parts,
    body: Body,
) -> Result<Response, Error> {
    let mut claim = match server.claim(head, Via::Mcp(route)).await {
        Ok(claim) => claim,
        Err(refusal) => {
            // An unread body would close the connection, on which the client is about to sign in.
            let _ = server.read_within(body, STRANGER_BODY_MAX).await;
            return Err(refusal);
        }
    };
    if head.uri.path() != route.path() {
        claim.team = McpEndpoint::team_at(head.uri.path()).map(Into::into);
        let is_known = |snapshot: Arc<Snapshot>| {
            claim.team.as_ref().is_some_and(|team| snapshot.catalog.subsets.contains_key(&**team))
        };
        if !is_known(claim.workspace.snapshot())
            && !is_known(Box::pin(claim.workspace.current()).await?)
        {
            return Err(Error::NotFound("this workspace has no such endpoint".into()));
        }
    }
    if !claim.is_live() {
        let body = server.read_within(body, STRANGER_BODY_MAX).await.unwrap_or_default();
        let asked =
            attempted(route, head, &body).unwrap_or_else(|| Call::of_no_tool(Via::Mcp(route)));
        claim.refuse(asked, DenialReason::Revoked, "").await?;
        return Err(Error::Unauthenticated);
    }
    let body = match server.read(body).await {
        Ok(body) => body,
        Err(problem) => {
            let is_busy = problem.status == StatusCode::SERVICE_UNAVAILABLE;
            let reason = if is_busy { DenialReason::Busy } else { DenialReason::InvalidArguments };
            claim.refuse(Call::of_no_tool(Via::Mcp(route)), reason, &problem.message).await?;
            return Ok(failure(problem.status, None, INVALID_REQUEST, &problem.message));
        }
    };
    let visit = McpRequest { server, route, head, claim, legacy: None, is_in_batch: false };
    match batch::messages_in(head, &body).filter(|_| route != McpEndpoint::Connect) {
        Some(messages) => Box::pin(visit.take_all(&body, messages)).await,
        None => take(visit, &body).await,
    }
}

async fn take(mut visit: McpRequest<'_>, body: &Bytes) -> Result<Response, Error> {
    let McpRequest { server, route, head, .. } = visit;
    let post = Post::new(body.clone());
    let message = post.read(&head.headers, visit.offer());

    let refuse = async |claim: &Claim, why: &str| match attempted(route, head, body) {
        Some(asked) => Box::pin(claim.refuse(asked, DenialReason::InvalidArguments, why)).await,
        None => Ok(()),
    };
    match &message {
        Err(refused) => {
            refuse(&visit.claim, &format!("the message is malformed: {}", refused.body)).await?
        }
        Ok(Incoming::Other) => refuse(&visit.claim, "the call has no id").await?,
        Ok(_) => {}
    }
    let has_no_session = matches!(&message, Ok(Incoming::Request(request))
        if request.era == Era::Modern || matches!(request.method, Method::Initialize { .. }));
    let named = head.headers.get(mcp::headers::SESSION).filter(|_| route != McpEndpoint::Connect);
    if let Some(id) = named.filter(|_| !has_no_session) {
        visit.legacy = server.sessions.find(visit.claim.principal_key()?, id);
        if visit.legacy.is_none() {
            if matches!(message, Ok(Incoming::Request(_))) {
                refuse(&visit.claim, "its session is unknown").await?;
            }

            return Ok(failure(StatusCode::NOT_FOUND, None, INVALID_REQUEST, "Unknown session"));
        }
    }

    match message {
        _ if head.method != http::Method::POST => Box::pin(visit.open_or_end()).await,
        Ok(Incoming::Request(request)) if is_call(&request.method) => visit.work(*request).await,
        message => Box::pin(visit.converse(message)).await,
    }
}

/// The call that a message was meant to be, for the receipt of its refusal.
fn attempted(route: McpEndpoint, head: &Parts, body: &[u8]) -> Option<Call> {
    let (name, arguments) = incoming::attempted_call(body)?;
    let unnamed = Call::of_no_tool(Via::Mcp(route));
    let name = name.unwrap_or(unnamed.name.clone());
    Some(Call { client: client_name(None, head), name, arguments: arguments.into(), ..unnamed })
}

/// What is recorded, and so needs no other look at the store.
fn is_call(method: &Method) -> bool {
    match method {
        Method::Work { work: Work::ReadResource { uri }, .. } => !is_own_resource(uri),
        other => matches!(other, Method::Work { .. }),
    }
}

impl McpRequest<'_> {
    fn offer(&self) -> Offer {
        if self.route == McpEndpoint::Connect { Offer::Tools } else { Offer::Everything }
    }

    async fn open_or_end(self) -> Result<Response, Error> {
        let session = self.claim.enter(Via::Mcp(self.route)).await?;
        Ok(match self.legacy {
            None => {
                (StatusCode::METHOD_NOT_ALLOWED, [(http::header::ALLOW, "POST")]).into_response()
            }
            Some(legacy) if self.head.method == http::Method::DELETE => {
                legacy.end();
                StatusCode::NO_CONTENT.into_response()
            }
            Some(legacy) => streams::of_session(session, self.route, legacy),
        })
    }

    async fn converse(self, message: Result<Incoming<'_>, Refusal>) -> Result<Response, Error> {
        let session = match (self.claim.enter(Via::Mcp(self.route)).await, &message) {
            (Err(Error::Store(_)), Ok(Incoming::Request(request))) => {
                let said = "Receipt MCP discovery failed";
                return Ok(failure(StatusCode::OK, Some(request.id), INTERNAL_ERROR, said));
            }
            (session, _) => session?,
        };
        session.admit(self.route)?;
        match (message, &self.legacy) {
            (Err(refused), _) => return Ok(json_text(refused.status, refused.body)),
            (Ok(Incoming::Request(request)), _) => {
                return Ok(self.respond(session, *request).await);
            }
            (Ok(Incoming::Answer(id, answer)), Some(legacy)) => legacy.answer(id.get(), answer),
            (Ok(Incoming::Cancelled(id)), Some(legacy)) => legacy.cancel(id.get()),
            (Ok(_), _) => {}
        }
        Ok(StatusCode::ACCEPTED.into_response())
    }

    async fn respond(&self, session: Session, request: incoming::Request<'_>) -> Response {
        let incoming::Request { id, era, method, client, wishes } = request;
        let (offer, done, mut opened) = (self.offer(), || Ok("{}".to_owned()), None);
        let instructions = || match offer {
            Offer::Tools => INSTRUCTIONS.into(),
            Offer::Everything => INSTRUCTIONS.to_owned() + &session.instructions(),
        };
        let answer = match (method, &self.legacy) {
            (Method::Initialize { version }, _) => {
                opened = (offer == Offer::Everything)
                    .then(|| Legacy::new_id(version, wishes.abilities, client));
                Ok(answers::initialized(version, offer, &instructions()))
            }
            (Method::Discover, _) => Ok(answers::discovered(offer, &instructions())),
            (Method::ListTools, _) => {
                // The array is shared and can be large, so it is sent from where it lies.
                let [before, after] = answers::around_list(era, "tools");
                let mut before = jsonrpc::success(id, &before);
                let after = after + &before.split_off(before.len() - 1);
                let tools = session.list_tools(self.route, era);
                return json_pieces([before.into(), tools, after.into()]);
            }
            (Method::List(list), _) => {
                session.wake(list).await;
                Ok(answers::list(era, list.member(), &session.list(list).to_string()))
            }
            (Method::Work { work: Work::ReadResource { uri }, .. }, _) => session
                .description(&uri)
                .map(|contents| answers::list(era, "contents", &contents.to_string()))
                .ok_or_else(|| answers::unknown_resource(era, &uri)),
            (Method::Listen(filter), _) => {
                return streams::of_request(session, self.route, id, filter).await;
            }
            (Method::SetLevel(level), Some(legacy)) => {
                legacy.set_level(level);
                done()
            }
            (Method::Subscribe(uri), Some(legacy)) => {
                legacy.subscribe(&session, uri).await.and(done())
            }
            (Method::Unsubscribe(uri), Some(legacy)) => {
                legacy.unsubscribe(&uri);
                done()
            }
            (Method::Ping, _) => done(),
            _ => {
                Err(RpcError::new(INVALID_REQUEST, "This needs the session that initialize opens"))
            }
        };
        let header = opened.map(|id| [(mcp::headers::SESSION, id)]);
        (header, json_text(StatusCode::OK, jsonrpc::response(id, &answer))).into_response()
    }
}

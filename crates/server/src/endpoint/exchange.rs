//! A call under way, and all that its caller is sent until it ends.
//!
//! It is answered in plain JSON unless the server has something to say first.

use std::sync::Arc;

use axum::response::Response;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt as _, StreamExt as _, stream};
use http::StatusCode;
use mcp::incoming::{Method, Request, Work};
use mcp::jsonrpc::{
    self, HEADER_MISMATCH, INTERNAL_ERROR, INVALID_PARAMS, MISSING_CAPABILITY, PARSE_ERROR,
    RpcError, UNKNOWN_RESOURCE,
};
use mcp::line::{ELICITATION, Event, Line, Listener, PROGRESS, Question};
use mcp::{Era, Members, ToolResult, answers, quote};
use model::{Error, McpEndpoint};
use runtime::{Call, CallError, Reply, Task};
use serde_json::value::RawValue;
use tokio_util::sync::DropGuard;

use super::parking::{Parked, Parking};
use super::sessions::Legacy;
use super::{McpRequest, streams};
use crate::body::json_text;
use crate::credentials::client_name;

/// A legacy server's way of sending a person to a page first.
const URL_REQUIRED: i64 = -32042;

/// The part of a call that can outlast a request.
pub struct Running {
    pub outcome: BoxFuture<'static, Result<Reply, CallError>>,
    events: Option<Listener>,
    /// In the modern era, hanging up cancels.
    _hang_up: Option<DropGuard>,
}

/// Who waits for a call, and how they are spoken to.
pub struct Asker {
    id: Box<RawValue>,
    era: Era,
    /// What is said of a resource or prompt that does not exist. `None` for a tool.
    unknown: Option<RpcError>,
    progress_token: Option<String>,
    legacy: Option<Arc<Legacy>>,
    /// The ids of the questions that a legacy caller has been sent.
    asked: Vec<String>,
    /// Where a modern caller's call waits for an answer, and what it is known by there.
    parking: Option<(Arc<Parking>, u64)>,
}

enum Step {
    More(String, Running),
    Last(StatusCode, String),
    /// The caller has cancelled the request, and wants no answer.
    Silence,
}

impl McpRequest<'_> {
    pub(super) async fn work(self, request: Request<'_>) -> Result<Response, Error> {
        let Self { server, route, head, claim, legacy, is_in_batch } = self;
        let Request { id, era, client, wishes, method } = request;
        let Method::Work { work, mut meta, resumption } = method else {
            unreachable!("only work is a call")
        };
        let unknown = match &work {
            Work::CallTool { .. } => None,
            Work::ReadResource { uri } => Some(answers::unknown_resource(era, uri)),
            _ => Some(RpcError::new(INVALID_PARAMS, "Unknown prompt or resource")),
        };
        let wishes = match &legacy {
            Some(legacy) => legacy.wishes(wishes.progress_token),
            None => wishes,
        };
        let (line, events) = Line::open(era, &wishes)
            .filter(|_| route != McpEndpoint::Connect && !is_in_batch)
            .unzip();
        let client = client.as_deref().or(legacy.as_ref().and_then(|one| one.client.as_deref()));
        let of_header = || Some(head.headers.get(mcp::headers::TRACE)?.to_str().ok()?.into());
        meta.traceparent = meta.traceparent.or_else(of_header).filter(|id| id.len() <= 128);
        let call = Call {
            client: client_name(client, head),
            task: Task::of_request(&head.headers, &meta, &server.gateway.node.vault),
            modern_headers: (era == Era::Modern).then(|| head.headers.clone()),
            meta,
            line,
            resumption,
            ..claim.call_for(route, work).await?
        };

        let can_park = era == Era::Modern && !wishes.abilities.is_empty();
        let key = can_park.then(|| claim.principal_key().map(|who| Parking::key(who, &call)));
        let parking = key.transpose()?.map(|key| (server.parking.clone(), key));
        let (progress_token, asked) = (wishes.progress_token, Vec::new());
        let mut asker =
            Asker { id: id.to_owned(), era, unknown, progress_token, legacy, asked, parking };

        let step = match asker.parking.as_ref().and_then(|(parking, key)| parking.take(*key, &call))
        {
            Some(parked) => {
                Box::pin(claim.confirm()).await?;
                asker.resume(parked, &call).await
            }
            None => {
                asker.legacy.as_ref().inspect(|one| one.begin(id.get(), call.hung_up.clone()));
                let _hang_up = (era == Era::Modern).then(|| call.hung_up.clone().drop_guard());
                asker.step(Running { outcome: claim.call(call).boxed(), events, _hang_up }).await
            }
        };
        Ok(match step? {
            Step::Last(status, message) => json_text(status, message),
            first => asker.stream(first),
        })
    }
}

impl Asker {
    fn stream(self, first: Step) -> Response {
        let rest = stream::unfold((self, Some(Ok(first))), async |(mut asker, next)| {
            let step = match next? {
                Ok(step) => Ok(step),
                Err(running) => asker.step(running).await,
            };
            Some(match step {
                Ok(Step::More(message, running)) => (message, (asker, Some(Err(running)))),
                Ok(Step::Last(_, message)) => (message, (asker, None)),
                Ok(Step::Silence) => return None,
                Err(error) => {
                    (asker.failure(RpcError::new(INTERNAL_ERROR, error.to_string())), (asker, None))
                }
            })
        });
        streams::respond(rest.boxed())
    }

    async fn step(&mut self, mut running: Running) -> Result<Step, Error> {
        loop {
            let Running { outcome, events, .. } = &mut running;
            let event = match events {
                None => return self.conclude(outcome.await),
                Some(events) => tokio::select! {
                    biased;
                    event = events.next() => event,
                    ended = &mut *outcome => {
                        // What the server said in the same breath as its answer goes first.
                        let Some(event) = events.try_next() else { return self.conclude(ended) };
                        *outcome = std::future::ready(ended).boxed();
                        event
                    }
                },
            };
            let message = match (event, &self.legacy) {
                (Event::Note { method: PROGRESS, params }, _) => {
                    let Some(token) = self.progress_token.as_deref() else { continue };
                    let params = Members::of(&params).unwrap_or_default();
                    let params = params.edited(&[("progressToken", Some(token))]);
                    jsonrpc::notification(PROGRESS, &params)
                }
                (Event::Note { method, params }, _) => jsonrpc::notification(method, &params),
                (Event::Question(Question { method, params, answer }), Some(legacy)) => {
                    let id = legacy.expect(answer);
                    self.asked.push(id.clone());
                    jsonrpc::request(&id, &method, &self.worded(&method, &params, &id))
                }
                (Event::Question(question), None) => {
                    return Ok(self.park(Parked { running, question }));
                }
            };
            return Ok(Step::More(message, running));
        }
    }

    /// Only the legacy era gives an id to a question that sends a person to a page.
    fn worded(&self, method: &str, params: &str, id: &str) -> String {
        let members = Members::of(params).unwrap_or_default();
        let is_url = method == ELICITATION && members.raw("url").is_some();
        let id = members.raw("elicitationId").map_or(id, RawValue::get);
        members.edited(&[("elicitationId", Some(id).filter(|_| is_url && self.era == Era::Legacy))])
    }

    fn park(&self, parked: Parked) -> Step {
        let Question { method, params, .. } = &parked.question;
        let (method, params) = (quote(method), self.worded(method, params, ""));
        let requests = format!(r#"{{"question":{{"method":{method},"params":{params}}}}}"#);
        let state = self.parking.as_ref().and_then(|(parking, key)| parking.park(*key, parked));
        let answer = state
            .map(|state| mcp::line::input_required(Some(&requests), &state))
            .ok_or_else(|| RpcError::new(INTERNAL_ERROR, "Too many calls wait for answers"));
        Step::Last(StatusCode::OK, jsonrpc::response(&self.id, &answer))
    }

    async fn resume(&mut self, parked: Parked, call: &Call) -> Result<Step, Error> {
        let responses = call.resumption.responses.as_deref().and_then(Members::of);
        let Some(answer) = responses.and_then(|all| all.raw("question")) else {
            return Ok(self.park(parked));
        };
        let _ = parked.question.answer.send(Ok(answer.get().into()));
        self.step(parked.running).await
    }

    fn failure(&self, error: RpcError) -> String {
        jsonrpc::failure(Some(&self.id), &error)
    }

    fn conclude(&self, outcome: Result<Reply, CallError>) -> Result<Step, Error> {
        let (era, is_tool) = (self.era, self.unknown.is_none());
        let succeed =
            |result: &str| Ok(Step::Last(StatusCode::OK, jsonrpc::success(&self.id, result)));
        let internal = |cause: &dyn ToString| RpcError::new(INTERNAL_ERROR, cause.to_string());
        let error = match outcome {
            Ok(Reply::Failed(failure)) if failure.is_cancellation() => return Ok(Step::Silence),
            Ok(Reply::Failed(failure)) => match (failure.said.as_deref(), era) {
                (Some(said @ RpcError { code: MISSING_CAPABILITY, .. }), Era::Modern)
                | (Some(said @ RpcError { code: URL_REQUIRED, .. }), Era::Legacy) => said.clone(),
                _ if is_tool => return succeed(&Reply::Failed(failure).into_mcp(era)),
                (Some(RpcError { code: UNKNOWN_RESOURCE | INVALID_PARAMS, message, .. }), _) => {
                    let unknown = self.unknown.clone().unwrap_or_else(RpcError::invalid_params);
                    RpcError { message: message.clone(), ..unknown }
                }
                _ => internal(&failure),
            },
            Ok(reply) => {
                let result = reply.into_mcp(era);
                let for_older = self
                    .legacy
                    .as_ref()
                    .and_then(|legacy| mcp::older::result(&result, &legacy.version));
                return succeed(&for_older.unwrap_or(result));
            }
            Err(hidden @ (CallError::Hidden | CallError::NeedsWrite)) => {
                let of_tool = || RpcError::new(INVALID_PARAMS, hidden.to_string());
                self.unknown.clone().unwrap_or_else(of_tool)
            }
            Err(CallError::Protocol(error)) => error,
            Err(CallError::Unrecorded | CallError::Refused(Error::Store(_))) => {
                let message = self.failure(internal(&CallError::Unrecorded));
                return Ok(Step::Last(StatusCode::SERVICE_UNAVAILABLE, message));
            }
            Err(CallError::Refused(error)) => return Err(error),
            // The model can read a result, and mend its call.
            Err(refusal) if is_tool => {
                return succeed(&ToolResult::error(&refusal.to_string()).for_client(era, false));
            }
            Err(refusal) => RpcError::new(INVALID_PARAMS, refusal.to_string()),
        };
        let is_bad_request =
            matches!(error.code, PARSE_ERROR | HEADER_MISMATCH | MISSING_CAPABILITY);
        let status = if is_bad_request { StatusCode::BAD_REQUEST } else { StatusCode::OK };
        Ok(Step::Last(status, self.failure(error)))
    }
}

impl Drop for Asker {
    fn drop(&mut self) {
        self.legacy.as_ref().inspect(|legacy| legacy.finish(self.id.get(), &self.asked));
    }
}

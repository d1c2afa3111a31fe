//! The one path that every call takes: decide, record, send, record, reply.

mod detached;
mod floods;
mod reply;

use std::sync::{Arc, LazyLock};

use http::HeaderMap;
use jiff::Timestamp;
use mcp::jsonrpc::RpcError;
use mcp::{Arguments, Meta};
use receipts::{DenialReason, Draft, Event, FailureReason, Payload, Subject};
use store::AppendError;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use detached::Detached;
pub use floods::Floods;
pub use reply::{Failure, Remedy, Reply};

use crate::access::Principal;
use crate::catalog::{Catalog, Tool};
use crate::decision::Denial;
use crate::gateway::Node;
use crate::sources::Objection;
use crate::workspace::{Snapshot, Workspace};
use crate::{Claim, Error, Route};

pub struct Call {
    pub route: Route,
    pub name: String,
    /// A JSON object.
    pub arguments: String,
    pub meta: Meta,
    /// What the client calls itself.
    pub client: Option<String>,
    /// Present in the modern era, where they repeat arguments and hanging up cancels the call.
    pub modern_headers: Option<HeaderMap>,
    pub legacy: Option<Legacy>,
}

/// What the legacy GET adds to a call of `read-provider-resource`.
pub struct Legacy {
    pub(crate) recorded_as: String,
    pub(crate) headers: HeaderMap,
}

impl Call {
    pub fn new(route: Route, name: String, arguments: String) -> Self {
        let (meta, client, modern_headers, legacy) = Default::default();
        Self { route, name, arguments, meta, client, modern_headers, legacy }
    }

    fn provider_headers(&self) -> &HeaderMap {
        static NONE: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);
        self.legacy.as_ref().map_or(&NONE, |legacy| &legacy.headers)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// Whether it is unknown, withheld or forbidden is for the receipt alone.
    #[error("Unknown or unavailable tool")]
    Hidden,
    /// Told only on the route that names a connection.
    #[error("The tool writes, and the token may not")]
    NeedsWrite,
    #[error("Refused: {0}")]
    Forbidden(String),
    #[error("Invalid arguments: {0}")]
    InvalidArguments(String),
    #[error(transparent)]
    Headers(RpcError),
    #[error("The call was not made, because its receipt could not be written")]
    Unrecorded,
    #[error(transparent)]
    Refused(#[from] Error),
}

/// One allowed call whose receipt is on disk. Only this module can make one, and no source does
/// anything without one.
pub struct Permit<'a> {
    tool: &'a Tool,
    call: &'a Call,
    arguments: &'a Arguments<'a>,
    principal: &'a Arc<Principal>,
    catalog: &'a Arc<Catalog>,
    node: &'a Node,
}

impl<'a> Permit<'a> {
    pub fn tool(&self) -> &'a Tool {
        self.tool
    }

    pub fn meta(&self) -> &'a Meta {
        &self.call.meta
    }

    pub fn headers(&self) -> &'a HeaderMap {
        self.call.provider_headers()
    }

    pub fn arguments(&self) -> &'a Arguments<'a> {
        self.arguments
    }

    pub fn principal(&self) -> &'a Arc<Principal> {
        self.principal
    }

    pub fn catalog(&self) -> &'a Arc<Catalog> {
        self.catalog
    }

    pub fn node(&self) -> &'a Node {
        self.node
    }
}

impl Claim {
    /// If the caller hangs up, the call still runs to its recorded end.
    pub async fn call(self, call: Call) -> Result<Reply, CallError> {
        let hung_up = CancellationToken::new();
        let _hang_up = call.modern_headers.is_some().then(|| hung_up.clone().drop_guard());
        let calls = self.workspace.node.calls.clone();
        Detached::new(calls.track_future(async move {
            let deadline = Instant::now() + self.workspace.node.limits.call;
            let mut snapshot = self.workspace.snapshot();
            loop {
                let attempt = Attempt {
                    principal: &self.principal(&snapshot)?,
                    workspace: &self.workspace,
                    snapshot: &snapshot,
                    call: &call,
                    hung_up: &hung_up,
                    deadline,
                };
                match attempt.run().await {
                    Ok(reply) => return Ok(reply),
                    Err(Halt::Refused(error)) => return Err(error),
                    Err(Halt::Stale) => snapshot = self.workspace.current().await?,
                }
            }
        }))
        .await
    }
}

/// A call, decided on one snapshot.
struct Attempt<'a> {
    workspace: &'a Arc<Workspace>,
    snapshot: &'a Snapshot,
    principal: &'a Arc<Principal>,
    call: &'a Call,
    hung_up: &'a CancellationToken,
    deadline: Instant,
}

enum Halt {
    /// The workspace has changed, so the call must be decided again.
    Stale,
    Refused(CallError),
}

impl<E: Into<CallError>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

impl Attempt<'_> {
    async fn run(&self) -> Result<Reply, Halt> {
        let Self { call, principal, snapshot, workspace, .. } = *self;
        let node = &*workspace.node;
        if let Err(refusal) = call.route.admit(&principal.authority) {
            return Err(self.once_confirmed(refusal.into()).await);
        }
        let tool = match snapshot.catalog.decide(call.route, &call.name, &principal.authority) {
            Ok(tool) => tool,
            Err(denial) => {
                let answer = match (call.route, denial.reason) {
                    (Route::Call, DenialReason::WriteNotPermitted) => CallError::NeedsWrite,
                    _ => CallError::Hidden,
                };
                return Err(self.deny(denial, answer).await);
            }
        };
        let arguments = Arguments::parse(&call.arguments, node.limits.json_nesting.into());
        let checked = arguments.map_err(Objection::Invalid).and_then(|parsed| {
            tool.source.check(&parsed, call.provider_headers(), node).map(|()| parsed)
        });
        let arguments = match checked {
            Ok(arguments) => arguments,
            Err(objection) => {
                let detail = objection.to_string();
                let (reason, answer) = match objection {
                    Objection::Invalid(why) => {
                        (DenialReason::InvalidArguments, CallError::InvalidArguments(why))
                    }
                    Objection::Forbidden(why) => {
                        (DenialReason::NotPermitted, CallError::Forbidden(why))
                    }
                };
                return Err(self.deny(tool.denial(reason, detail), answer).await);
            }
        };
        if let Some(Err(mismatch)) =
            call.modern_headers.as_ref().map(|h| tool.source.check_headers(&arguments, h))
        {
            let denial = tool.denial(DenialReason::InvalidArguments, mismatch.message.clone());
            return Err(self.deny(denial, CallError::Headers(mismatch)).await);
        }

        // A server that has just started may have changed its tools. Waiting for it comes before
        // the receipt, so that such a change is caught there.
        let ready =
            tool.source.ready(|shared| snapshot.catalog.upstream_for(shared, principal, workspace));
        let ready = self.in_time(FailureReason::NotDispatched, ready).await;
        let subject = self.subject(tool.name.clone(), Some(tool.path.clone()));
        let called = self
            .record(|arguments| Event::Called {
                subject: subject.clone(),
                definition: tool.digest,
                arguments,
            })
            .await?;

        let began = Instant::now();
        let permit = Permit {
            tool,
            call,
            arguments: &arguments,
            principal,
            catalog: &snapshot.catalog,
            node,
        };
        let reply = match ready {
            Err(failure) => Err(failure),
            Ok(_) if began >= self.deadline || self.hung_up.is_cancelled() => Err(Failure::new(
                FailureReason::NotDispatched,
                "it was given up before it could be sent",
            )),
            Ok(ready) => self.in_time(FailureReason::TimedOut, ready.send(permit)).await,
        };
        let reply = reply.unwrap_or_else(Reply::Failed);
        workspace.writer.append(self.outcome(tool, subject, called, began, &reply)).await;
        Ok(reply)
    }

    /// Ends `step` at the deadline, or when the caller hangs up.
    async fn in_time<T>(
        &self,
        late: FailureReason,
        step: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        match timeout_at(self.deadline, self.hung_up.run_until_cancelled(step)).await {
            Ok(Some(done)) => done,
            Ok(None) if late == FailureReason::NotDispatched => {
                Err(Failure::new(late, "the caller hung up"))
            }
            Ok(None) => Err(Failure::new(FailureReason::Cancelled, "the caller hung up")),
            Err(_) => {
                let limit = self.workspace.node.limits.call;
                Err(Failure::new(late, format!("it timed out after {limit:?} (limits.call)")))
            }
        }
    }

    fn subject(&self, tool: String, path: Option<String>) -> Subject {
        let actor = self.principal.actor(self.call.client.clone());
        let secrets = &self.snapshot.catalog.secrets;
        let tool = self
            .call
            .legacy
            .as_ref()
            .map_or(tool, |legacy| secrets.mask(&legacy.recorded_as).into());
        Subject {
            call: Uuid::now_v7(),
            parent: None,
            actor,
            tool,
            path,
            via: self.call.route.path().into(),
        }
    }

    /// Writes a decision, unless the workspace has changed since the snapshot.
    async fn record(&self, event: impl FnOnce(Payload) -> Event) -> Result<u64, Halt> {
        let kept = self.snapshot.catalog.secrets.keep(&self.call.arguments);
        let arguments = Payload { bytes: self.call.arguments.len(), digest: kept.digest() };
        let draft = Draft::new(Timestamp::now(), event(arguments), Some(&kept));
        self.workspace.writer.append_if(self.snapshot.version.generation, draft).await.map_err(
            |error| match error {
                AppendError::Stale => Halt::Stale,
                AppendError::Unavailable => CallError::Unrecorded.into(),
            },
        )
    }

    async fn deny(&self, denial: Denial, answer: CallError) -> Halt {
        let Denial { reason, detail, tool, path } = denial;
        let detail = self.snapshot.catalog.secrets.mask(&detail).into_owned();
        let subject = self.subject(tool, path);
        let floods = &self.workspace.floods;
        if floods.has_room_for(&subject) {
            let denied = |arguments| Event::Denied {
                subject,
                reason,
                detail,
                count: 1,
                arguments: Some(arguments),
            };
            return self.record(denied).await.err().unwrap_or(answer.into());
        }
        let halt = self.once_confirmed(answer).await;
        if !matches!(halt, Halt::Stale) {
            floods.count(subject, reason, detail);
        }
        halt
    }

    /// A refusal with no receipt of its own must still rest on the current state.
    async fn once_confirmed(&self, answer: CallError) -> Halt {
        match self.workspace.ledger.version().await {
            Ok(version) if version.generation == self.snapshot.version.generation => answer.into(),
            Ok(_) => Halt::Stale,
            Err(error) => Error::from(error).into(),
        }
    }

    fn outcome(
        &self,
        tool: &Tool,
        subject: Subject,
        called: u64,
        began: Instant,
        reply: &Reply,
    ) -> Draft {
        let micros = began.elapsed().as_micros() as u64;
        let secrets = &self.snapshot.catalog.secrets;
        let (json, kept) = match reply {
            Reply::Failed(Failure { reason, cause, .. }) => {
                let detail = Some(secrets.mask(cause).into_owned());
                let event = Event::Failed {
                    subject,
                    called,
                    micros,
                    reason: *reason,
                    detail,
                    result: None,
                };
                return Draft::new(Timestamp::now(), event, None);
            }
            answered => {
                (answered.json(), tool.records_result.then(|| secrets.keep(answered.json())))
            }
        };
        let result = kept.as_ref().map_or_else(
            || Payload::of(json),
            |kept| Payload { bytes: json.len(), digest: kept.digest() },
        );
        let event = if reply.is_error() {
            Event::Failed {
                subject,
                called,
                micros,
                reason: FailureReason::ToolError,
                detail: None,
                result: Some(result),
            }
        } else {
            Event::Observed { subject, called, micros, result }
        };
        Draft::new(Timestamp::now(), event, kept.as_ref())
    }
}

//! A client for one upstream server, of either era, over stdio, streamable HTTP or HTTP+SSE.
//!
//! It sets no deadlines. Dropping a request's future cancels the request, in whatever way the
//! transport and era call for. A request that may have arrived is never sent again.

mod asking;
mod duplex;
mod events;
mod handshake;
mod http;
mod lines;
mod listing;
mod sse;
mod stdio;
mod subscriptions;
mod switchboard;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ::http::{HeaderMap, StatusCode};
use bytesize::ByteSize;
use outbound::Credential;
use sandbox::{Command, Launch, Listener};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::Notify;
use url::Url;

pub use self::asking::{Ask, Outcome};
use self::duplex::Duplex;
pub use self::events::Events;
use self::http::Http;
pub use self::listing::{List, Tools};
pub use self::subscriptions::{Subscription, Subscriptions};
pub use self::switchboard::Party;
use self::switchboard::Switchboard;
use crate::jsonrpc::{self, RpcError};
use crate::line::Abilities;
use crate::members::ObjectWriter;
use crate::{Era, Excerpt, Meta};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Stdio(Command),
    Http { url: Url, credentials: Vec<Credential> },
}

/// How a server is reached this once.
#[derive(Clone, Copy)]
pub enum Way<'a> {
    Command(&'a Launch, &'a Listener),
    Url(&'a Url, &'a [Credential]),
}

#[derive(Clone)]
pub struct Options {
    /// Skips the probe.
    pub era: Option<Era>,
    pub response_max: ByteSize,
    pub safeguards: outbound::Safeguards,
    /// What the server may ask its callers.
    pub abilities: Abilities,
    pub subscriptions: Arc<Subscriptions>,
    /// Takes secrets out of JSON that is passed on.
    pub mask: Arc<dyn Fn(&str) -> String + Send + Sync>,
    /// Notified whenever what the server lists may have changed.
    pub relist: Arc<Notify>,
    /// Takes each line of a child's output that is not protocol.
    pub log: Arc<dyn Fn(&str) + Send + Sync>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request did not leave.
    #[error("{0}")]
    Unsent(String),
    /// The request may have been carried out.
    #[error("{0}")]
    Disconnected(String),
    #[error("{0}")]
    BadReply(String),
    /// The server wanted input first, and could not have it.
    #[error("{0}")]
    Unanswered(String),
    #[error("it answered with an error: {error}")]
    Rpc { error: RpcError, status: Option<StatusCode> },
    #[error("it answered HTTP {0}")]
    Status(StatusCode),
}

impl Error {
    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Rpc { status, .. } => *status,
            Self::Status(status) => Some(*status),
            _ => None,
        }
    }

    fn code(&self) -> Option<i64> {
        match self {
            Self::Rpc { error, .. } => Some(error.code),
            _ => None,
        }
    }
}

impl From<outbound::Error> for Error {
    fn from(error: outbound::Error) -> Self {
        match error {
            outbound::Error::Unsent(_) | outbound::Error::Redirected(_) => {
                Self::Unsent(error.to_string())
            }
            outbound::Error::Broken(_) => Self::Disconnected(error.to_string()),
            outbound::Error::TooLarge(_) => Self::BadReply(error.to_string()),
        }
    }
}

/// Such an answer says nothing of what a server speaks.
fn is_turned_away(status: StatusCode) -> bool {
    matches!(status.as_u16(), 401 | 403 | 429)
}

type Reply = Result<Excerpt, Error>;

pub struct Client {
    transport: Transport,
    era: Era,
    introduction: handshake::Introduction,
}

enum Transport {
    Stdio(Duplex),
    Sse(Duplex),
    Http(Arc<Http>),
}

/// A request, ready for either transport.
struct Outgoing {
    id: u64,
    era: Era,
    method: &'static str,
    body: String,
    /// Sent over HTTP only.
    headers: HeaderMap,
    party: Option<Party>,
}

fn next_id() -> u64 {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    LAST_ID.fetch_add(1, Ordering::Relaxed) + 1
}

impl Outgoing {
    fn new(id: u64, era: Era, method: &'static str, params: &[(&str, &str)], meta: Meta) -> Self {
        let (mut object, meta) =
            (ObjectWriter::after(jsonrpc::before_params(id, method)), meta.finish());
        for (key, json) in params.iter().copied().chain(meta.as_deref().map(|json| ("_meta", json)))
        {
            object.push(key, json);
        }
        let body = object.finish() + "}";
        Self { id, era, method, body, headers: HeaderMap::new(), party: None }
    }

    /// One that is made for no caller.
    fn plain(era: Era, method: &'static str, params: &[(&str, &str)]) -> Self {
        let mut meta = Meta::default();
        if era == Era::Modern {
            meta.envelop("{}", None);
        }
        Self::new(next_id(), era, method, params, meta)
    }

    /// A server that has not shaken hands yet must not be sent a cancellation.
    fn is_cancellable(&self) -> bool {
        !matches!(self.method, "initialize" | "server/discover")
    }
}

fn cancellation(id: u64) -> String {
    jsonrpc::notification("notifications/cancelled", &format!(r#"{{"requestId":{id}}}"#))
}

/// Some servers turn a numeric id into a string.
fn request_id(id: &RawValue) -> Option<u64> {
    id.get().trim_matches('"').parse().ok()
}

impl Transport {
    fn board(&self) -> &Switchboard {
        match self {
            Self::Stdio(duplex) | Self::Sse(duplex) => duplex.board(),
            Self::Http(http) => &http.board,
        }
    }

    async fn request(&self, mut request: Outgoing) -> Reply {
        let open = request.party.take().map(|party| self.board().open(request.id, party));
        let reply = match self {
            Self::Stdio(duplex) | Self::Sse(duplex) => duplex.request(request).await,
            Self::Http(http) => http.request(request).await,
        };
        if let Some(mut open) = open {
            open.is_answered = !matches!(reply, Err(Error::Disconnected(_)));
        }
        reply
    }
}

impl Client {
    fn options(&self) -> &Options {
        &self.transport.board().options
    }

    /// False from the moment a child process or a stream is known to be gone.
    pub fn is_open(&self) -> bool {
        match &self.transport {
            Transport::Stdio(duplex) | Transport::Sse(duplex) => duplex.is_open(),
            Transport::Http(_) => true,
        }
    }

    pub fn era(&self) -> Era {
        self.era
    }

    /// Whether a server at a URL may remember one request at the next.
    pub fn has_session(&self) -> bool {
        match &self.transport {
            Transport::Stdio(_) => false,
            Transport::Sse(_) => true,
            Transport::Http(http) => http.has_session(),
        }
    }

    /// Listens for the server's changes, and returns only if its process or its stream ends.
    pub async fn watch(&self) -> Error {
        match &self.transport {
            Transport::Stdio(duplex) | Transport::Sse(duplex) => tokio::select! {
                reason = duplex.ended() => reason,
                never = self.listen() => match never {},
            },
            Transport::Http(_) => match self.listen().await {},
        }
    }

    /// Ends the session, or the process and all that it started.
    pub async fn close(&self) {
        match &self.transport {
            Transport::Stdio(duplex) | Transport::Sse(duplex) => duplex.close().await,
            Transport::Http(http) => http.close().await,
        }
    }
}

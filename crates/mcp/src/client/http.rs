//! Streamable HTTP: each message is a POST, answered in JSON or as a stream of events.

use std::sync::Arc;
use std::time::Duration;

use budget::tab;
use bytes::Bytes;
use bytestring::ByteString;
use futures_util::FutureExt as _;
use http::header::{ACCEPT, CONTENT_TYPE, COOKIE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use outbound::{Body, Credential, Endpoint, Request, Response};
use parking_lot::RwLock;
use tokio::time::timeout;
use url::Url;

use super::events::{EVENT_STREAM, Events};
use super::handshake::{Initialized, Introduction};
use super::{Error, Options, Outgoing, Reply, Switchboard, cancellation, request_id};
use crate::jsonrpc::Message;
use crate::{Era, Excerpt, MODERN_VERSION, headers};

/// For messages that nobody waits for.
const COURTESY_TIMEOUT: Duration = Duration::from_secs(2);

const RESUME_PAUSE_MIN: Duration = Duration::from_millis(50);

pub(super) struct Http {
    endpoint: Endpoint,
    session: RwLock<Session>,
    /// Held while a lost session is replaced, so that all who noticed share one handshake.
    renewal: tokio::sync::Mutex<()>,
    pub board: Switchboard,
}

/// The headers of every legacy request after the handshake.
type Session = Arc<HeaderMap>;

impl Http {
    pub(super) fn new(
        url: Url,
        credentials: &[Credential],
        options: &Options,
    ) -> Result<Self, Error> {
        Ok(Self {
            endpoint: Endpoint::new(url, credentials, options.safeguards.clone())?,
            session: RwLock::new(headers::for_post().into()),
            renewal: tokio::sync::Mutex::default(),
            board: Switchboard::new(options),
        })
    }

    pub(super) async fn initialize(self: &Arc<Self>) -> Result<Introduction, Error> {
        let request = Initialized::request(&self.board.options);
        let mut session = headers::for_post();
        let response = self.post(session.clone(), request.body.into()).await?;
        if let Some(id) = response.headers().get(headers::SESSION) {
            session.insert(headers::SESSION, id.clone());
            session.extend(self.endpoint.cookies_after(&response).map(|all| (COOKIE, all)));
        }
        let reply =
            Initialized::parse(&self.read_reply(response, request.id, Some(&session)).await?)?;
        session.insert(headers::VERSION, headers::encode(&reply.protocol_version));
        self.tell(&session, Initialized::notification()).await?;
        *self.session.write() = session.into();
        Ok(reply.introduction)
    }

    pub(super) async fn request(self: &Arc<Self>, mut request: Outgoing) -> Reply {
        if request.era == Era::Modern {
            request.headers.extend(headers::for_post());
            request.headers.insert(headers::VERSION, HeaderValue::from_static(MODERN_VERSION));
            request.headers.insert(headers::METHOD, HeaderValue::from_static(request.method));
            let response = self.post(request.headers, request.body.into()).await?;
            return self.read_reply(response, request.id, None).await;
        }
        let (session, body) = (self.session(), Bytes::from(request.body));
        match self.in_session(&session, request.id, &request.headers, body.clone()).await {
            Err(error) if session.contains_key(headers::SESSION) && is_session_lost(&error) => {
                let unsent =
                    |error| Error::Unsent(format!("it lost the session, and then {error}"));
                Box::pin(self.renew(&session)).await.map_err(unsent)?;
                self.in_session(&self.session(), request.id, &request.headers, body).await
            }
            reply => reply,
        }
    }

    /// Follows the legacy stream of notifications to its end.
    pub(super) async fn listen(self: &Arc<Self>) -> Result<(), Error> {
        let session = self.session();
        let mut events =
            Events::new(self.get(&session, None).await?, self.board.options.response_max);
        while let Some(data) = events.next().await? {
            if let Ok(message) = Message::of(&data) {
                self.react(&message, None, Some(&session)).await;
            }
            tab::take();
        }
        Ok(())
    }

    pub(super) async fn close(&self) {
        if self.has_session() {
            let headers = HeaderMap::clone(&self.session());
            let request = Request { method: Method::DELETE, headers, ..Request::default() };
            let _ = timeout(COURTESY_TIMEOUT, self.endpoint.send(request)).await;
        }
    }

    pub(super) fn has_session(&self) -> bool {
        self.session.read().contains_key(headers::SESSION)
    }

    fn session(&self) -> Session {
        Arc::clone(&self.session.read())
    }

    async fn renew(self: &Arc<Self>, lost: &Session) -> Result<(), Error> {
        let _only_one = self.renewal.lock().await;
        if Arc::ptr_eq(lost, &self.session()) {
            self.initialize().await?;
            // A server that forgot us was probably restarted, perhaps in a new version.
            self.board.options.relist.notify_one();
            self.board.options.subscriptions.held.send_replace(Default::default());
        }
        Ok(())
    }

    async fn in_session(
        self: &Arc<Self>,
        session: &Session,
        id: u64,
        own: &HeaderMap,
        body: Bytes,
    ) -> Reply {
        let mut headers = HeaderMap::clone(session);
        headers.extend(own.clone());
        let awaited = Awaited { http: self, session, id };
        let reply = match self.post(headers, body).await {
            Ok(response) => self.read_reply(response, id, Some(session)).await,
            Err(error) => Err(error),
        };
        std::mem::forget(awaited);
        reply
    }

    async fn post(&self, headers: HeaderMap, body: Bytes) -> Result<Response, Error> {
        Ok(self.endpoint.send(Request { method: Method::POST, path: None, headers, body }).await?)
    }

    /// Sends a message that has no reply.
    async fn tell(&self, session: &HeaderMap, message: String) -> Result<(), Error> {
        release(self.post(session.clone(), message.into()).await?.into_body());
        Ok(())
    }

    async fn get(&self, session: &HeaderMap, after: Option<&str>) -> Result<Body, Error> {
        let mut headers = session.clone();
        headers.remove(CONTENT_TYPE);
        headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        if let Some(id) = after.and_then(|id| HeaderValue::try_from(id).ok()) {
            headers.insert("last-event-id", id);
        }
        let response = self.endpoint.send(Request { headers, ..Request::default() }).await?;
        if Events::are_in(&response) {
            Ok(response.into_body())
        } else {
            Err(Error::Status(response.status()))
        }
    }

    /// `session` is `None` in the modern era.
    async fn read_reply(
        self: &Arc<Self>,
        response: Response,
        id: u64,
        session: Option<&HeaderMap>,
    ) -> Reply {
        if Events::are_in(&response) {
            return Box::pin(self.read_stream(response.into_body(), id, session)).await;
        }
        let status = response.status();
        let body = response.into_body().whole(self.board.options.response_max).await?;
        let body = ByteString::try_from(body).unwrap_or_default();
        match Message::of(&body) {
            Ok(Message::Response { outcome: Err(error), .. }) => {
                Err(Error::Rpc { error, status: Some(status) })
            }
            _ if !status.is_success() => Err(Error::Status(status)),
            Ok(Message::Response { id: Some(theirs), outcome: Ok(result) })
                if request_id(theirs) == Some(id) =>
            {
                Ok(Excerpt::of(&body, result))
            }
            _ => Err(Error::BadReply(
                "its answer is not the JSON-RPC response to our request".into(),
            )),
        }
    }

    async fn read_stream(
        self: &Arc<Self>,
        body: Body,
        id: u64,
        session: Option<&HeaderMap>,
    ) -> Reply {
        let mut events = Events::new(body, self.board.options.response_max);
        loop {
            let data = match events.next().await {
                Ok(Some(data)) => ByteString::from(data),
                Err(error @ outbound::Error::TooLarge(_)) => return Err(error.into()),
                Ok(None) | Err(_) => {
                    self.resume(&mut events, session).await?;
                    continue;
                }
            };
            match Message::of(&data) {
                Ok(Message::Response { id: theirs, outcome })
                    if theirs.and_then(request_id) == Some(id) =>
                {
                    release(events.body);
                    return outcome
                        .map(|result| Excerpt::of(&data, result))
                        .map_err(|error| Error::Rpc { error, status: None });
                }
                Ok(message) => self.react(&message, Some(id), session).await,
                // Streams are primed with an empty event.
                Err(_) => {}
            }
        }
    }

    /// A legacy server may close a stream early and hand out the rest on a GET.
    async fn resume(&self, events: &mut Events, session: Option<&HeaderMap>) -> Result<(), Error> {
        let ended = || Error::Disconnected("its stream ended before the answer".into());
        let (session, last) =
            session.zip(events.decoder.last_event_id().cloned()).ok_or_else(ended)?;
        tokio::time::sleep(events.pause).await;
        // Whatever this fails with, the request did arrive: it must not look like a lost session.
        events.body = self.get(session, Some(&last)).await.map_err(|_| ended())?;
        events.decoder.reconnect();
        events.pause = events.pause.max(RESUME_PAUSE_MIN);
        Ok(())
    }

    async fn react(
        self: &Arc<Self>,
        message: &Message<'_>,
        stream: Option<u64>,
        session: Option<&HeaderMap>,
    ) {
        let Some((mut answer, session)) = self.board.hear(message, stream).zip(session) else {
            return;
        };
        if let Some(ready) = (&mut answer).now_or_never() {
            return drop(self.tell(session, ready).await);
        }
        let (http, session) = (self.clone(), session.clone());
        tokio::spawn(async move { http.tell(&session, answer.await).await });
    }
}

/// The specification says 404. Servers built from the TypeScript SDK's example say 400.
fn is_session_lost(error: &Error) -> bool {
    const SERVER_ERROR: i64 = -32000;
    match (error.status(), error) {
        (Some(StatusCode::NOT_FOUND), Error::Rpc { error, .. }) => {
            !matches!(error.code, crate::jsonrpc::INVALID_PARAMS | crate::jsonrpc::INTERNAL_ERROR)
        }
        (Some(StatusCode::NOT_FOUND), _) => true,
        (Some(StatusCode::BAD_REQUEST), Error::Rpc { error, .. }) => {
            error.code == SERVER_ERROR && error.message.to_lowercase().contains("session")
        }
        _ => false,
    }
}

/// Reads a body to its end without making anyone wait: only then is its connection used again.
pub(super) fn release(mut body: Body) {
    if !matches!(body.chunk().now_or_never(), Some(Ok(None))) {
        tokio::spawn(timeout(COURTESY_TIMEOUT, async move {
            while let Ok(Some(_)) = body.chunk().await {}
        }));
    }
}

/// In the legacy era hanging up does not cancel, so an abandoned request is cancelled in words.
struct Awaited<'a> {
    http: &'a Arc<Http>,
    session: &'a Session,
    id: u64,
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        let (http, session, id) = (Arc::clone(self.http), Arc::clone(self.session), self.id);
        tokio::spawn(timeout(COURTESY_TIMEOUT, async move {
            http.tell(&session, cancellation(id)).await
        }));
    }
}

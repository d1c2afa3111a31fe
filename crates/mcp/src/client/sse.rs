//! The transport of 2024-11-05: replies come on one stream of events, whose first event says where
//! to post messages. The session lasts as long as that stream.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use budget::tab;
use http::header::{ACCEPT, COOKIE};
use http::{HeaderMap, HeaderValue, Method};
use outbound::{Credential, Endpoint, Request};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use url::Url;

use super::duplex::{Duplex, Queued, Shared};
use super::events::{EVENT_STREAM, Events};
use super::http::release;
use super::{Error, Options, is_turned_away};
use crate::headers;

/// For the first event, and for the server to take a message that has no reply.
const PATIENCE: Duration = Duration::from_secs(5);
const POSTS_AT_ONCE: usize = 256;

/// Its [`Endpoint`] posts to the stream's own origin alone, whatever the server names.
struct Mailbox {
    endpoint: Endpoint,
    address: String,
    headers: HeaderMap,
}

/// `None` if no such stream is there.
pub(super) async fn open(
    url: &Url,
    credentials: &[Credential],
    options: &Options,
) -> Result<Option<Duplex>, Error> {
    let endpoint = Endpoint::new(url.clone(), credentials, options.safeguards.clone())?;
    let mut request = Request::default();
    request.headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
    let response = endpoint.send(request).await?;
    if is_turned_away(response.status()) {
        return Err(Error::Status(response.status()));
    }
    if !Events::are_in(&response) {
        return Ok(None);
    }
    let mut headers = headers::for_post();
    headers.extend(endpoint.cookies_after(&response).map(|all| (COOKIE, all)));
    let mut events = Events::new(response.into_body(), options.response_max);
    let mailbox = match timeout(PATIENCE, events.next_with_name()).await {
        Ok(Ok(Some(first))) if first.event == "endpoint" => {
            Mailbox { endpoint, address: first.data, headers }
        }
        _ => return Ok(None),
    };
    let carry = async move |shared: Arc<Shared>, messages| {
        let cause = tokio::select! {
            cause = read(events, &shared) => cause,
            never = Arc::new(mailbox).deliver(messages, &shared) => match never {},
            () = shared.stop.notified() => "its stream was closed".into(),
        };
        shared.ended.send_replace(Some(cause));
    };
    Ok(Some(Duplex::carried_by(options, carry)))
}

/// Gives why the stream has ended.
async fn read(mut events: Events, shared: &Shared) -> String {
    loop {
        match events.next().await {
            Ok(Some(message)) => shared.receive(&message.into()),
            Ok(None) => return "it closed its stream".into(),
            Err(error) => return error.to_string(),
        }
        tab::take();
    }
}

impl Mailbox {
    async fn deliver(
        self: Arc<Self>,
        mut messages: mpsc::Receiver<Queued>,
        shared: &Arc<Shared>,
    ) -> Infallible {
        // Some servers take a request only once they have answered it.
        let mut posting = JoinSet::new();
        loop {
            let message = tokio::select! {
                Some(message) = messages.recv(), if posting.len() < POSTS_AT_ONCE => message,
                Some(_) = posting.join_next() => continue,
                else => return std::future::pending().await,
            };
            match message {
                // No request may overtake the end of the handshake.
                Queued::Other(body) => drop(timeout(PATIENCE, self.post(body)).await),
                Queued::Request(id, body) => {
                    let Some(body) = body.upgrade() else { continue };
                    let (mailbox, shared) = (self.clone(), shared.clone());
                    posting.spawn(async move {
                        if let Err(error) = mailbox.post(Arc::unwrap_or_clone(body)).await {
                            shared.answer(Some(id), Err(error));
                        }
                    });
                }
            }
        }
    }

    async fn post(&self, body: Vec<u8>) -> Result<(), Error> {
        let (path, headers) = (Some(self.address.clone()), self.headers.clone());
        let request = Request { method: Method::POST, path, headers, body: body.into() };
        let response = self.endpoint.send(request).await?;
        let status = response.status();
        release(response.into_body());
        if status.is_success() { Ok(()) } else { Err(Error::Status(status)) }
    }
}

//! A conversation on one channel each way, in which replies find their requests by id.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use budget::tab;
use bytestring::ByteString;
use futures_util::FutureExt as _;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{Error, Options, Outgoing, Reply, Switchboard, cancellation, request_id};
use crate::Excerpt;
use crate::jsonrpc::Message;
use crate::members::on_one_line;

const QUEUED_LINES_MAX: usize = 256;

pub(super) struct Duplex {
    shared: Arc<Shared>,
    /// Dropping this ends the process or the stream.
    task: Mutex<Option<AbortOnDropHandle<()>>>,
}

pub(super) struct Shared {
    /// Lines go through a queue so that a cancelled request cannot leave half of one in the pipe.
    outbox: mpsc::Sender<Queued>,
    pending: Mutex<HashMap<u64, oneshot::Sender<Reply>>>,
    pub ended: watch::Sender<Option<String>>,
    pub stop: Notify,
    pub board: Switchboard,
}

pub(super) enum Queued {
    /// It is not kept for a server that has stopped reading, once nobody waits for its answer.
    Request(u64, Weak<Vec<u8>>),
    Other(Vec<u8>),
}

impl Queued {
    fn other(message: String) -> Self {
        Self::Other(on_one_line(message))
    }
}

impl Duplex {
    /// `carry` moves the messages both ways, and says why when it ends.
    pub(super) fn carried_by<F: Future<Output = ()> + Send + 'static>(
        options: &Options,
        carry: impl FnOnce(Arc<Shared>, mpsc::Receiver<Queued>) -> F,
    ) -> Self {
        let (outbox, lines) = mpsc::channel(QUEUED_LINES_MAX);
        let shared = Arc::new(Shared {
            outbox,
            pending: Mutex::default(),
            ended: watch::Sender::new(None),
            stop: Notify::new(),
            board: Switchboard::new(options),
        });
        let task = tokio::spawn(tab::for_the_same(carry(Arc::clone(&shared), lines)));
        Self { shared, task: Mutex::new(Some(AbortOnDropHandle::new(task))) }
    }

    pub(super) async fn request(&self, request: Outgoing) -> Reply {
        let (answer, reply) = oneshot::channel();
        self.shared.pending.lock().insert(request.id, answer);
        let mut awaited = Awaited { shared: &self.shared, id: request.id, cancel: false };
        let is_cancellable = request.is_cancellable();
        let line = Arc::new(on_one_line(request.body));
        self.queue(Queued::Request(request.id, Arc::downgrade(&line))).await?;
        awaited.cancel = is_cancellable;
        tokio::select! {
            biased;
            Ok(reply) = reply => reply,
            reason = self.ended() => Err(reason),
        }
    }

    pub(super) async fn send(&self, message: String) -> Result<(), Error> {
        self.queue(Queued::other(message)).await
    }

    async fn queue(&self, line: Queued) -> Result<(), Error> {
        match self.shared.outbox.send(line).await {
            Ok(()) => Ok(()),
            Err(_) => Err(Error::Unsent(self.ended().await.to_string())),
        }
    }

    pub(super) fn board(&self) -> &Switchboard {
        &self.shared.board
    }

    pub(super) fn is_open(&self) -> bool {
        self.shared.ended.borrow().is_none()
    }

    pub(super) async fn ended(&self) -> Error {
        let mut ended = self.shared.ended.subscribe();
        let reason = ended.wait_for(Option::is_some).await.ok().and_then(|reason| reason.clone());
        Error::Disconnected(reason.unwrap_or_default())
    }

    pub(super) async fn close(&self) {
        self.shared.stop.notify_one();
        let task = self.task.lock().take();
        if let Some(task) = task {
            let _ = task.await;
        }
    }
}

/// Cancels a request whose caller stopped waiting.
struct Awaited<'a> {
    shared: &'a Shared,
    id: u64,
    cancel: bool,
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        let was_unanswered = self.shared.pending.lock().remove(&self.id).is_some();
        if was_unanswered && self.cancel {
            // A server that has stopped reading would not see it anyway.
            let _ = self.shared.outbox.try_send(Queued::other(cancellation(self.id)));
        }
    }
}

impl Shared {
    pub fn receive(&self, line: &ByteString) {
        match Message::of(line) {
            Ok(Message::Response { id, outcome }) => {
                let reply = outcome.map(|result| Excerpt::of(line, result));
                self.answer(
                    id.and_then(request_id),
                    reply.map_err(|error| Error::Rpc { error, status: None }),
                );
            }
            Ok(message) => {
                let Some(mut answer) = self.board.hear(&message, None) else { return };
                if let Some(ready) = (&mut answer).now_or_never() {
                    return drop(self.outbox.try_send(Queued::other(ready)));
                }
                let outbox = self.outbox.clone();
                tokio::spawn(async move { outbox.send(Queued::other(answer.await)).await });
            }
            Err(_) => self.log_line(line.as_bytes()),
        }
    }

    /// A late reply finds nobody waiting and is dropped.
    pub fn answer(&self, id: Option<u64>, reply: Reply) {
        if let Some(caller) = id.and_then(|id| self.pending.lock().remove(&id)) {
            let _ = caller.send(reply);
        }
    }

    pub fn log_line(&self, line: &[u8]) {
        let line = String::from_utf8_lossy(line.trim_ascii());
        if !line.is_empty() {
            (self.board.options.log)(&line);
        }
    }
}

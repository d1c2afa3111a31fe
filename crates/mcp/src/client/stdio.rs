//! One JSON message a line, over a child's stdin and stdout.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use budget::{Trickle, tab};
use futures_util::FutureExt as _;
use parking_lot::Mutex;
use regex::bytes::Regex;
use sandbox::{Pipes, Process};
use tokio::io::AsyncWriteExt as _;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::lines::{Line, Lines};
use super::{Error, Options, Outgoing, Reply, Switchboard, cancellation, request_id};
use crate::jsonrpc::Message;
use crate::members::on_one_line;

const QUEUED_LINES_MAX: usize = 256;
const LOG_LINE_BYTES_MAX: u64 = 16 << 10;
/// A child that writes more than this to stderr is slowed down. A line weighs more than its bytes.
const LOG_READ_PER_SECOND: u32 = 4 << 20;
const LOG_LINE_WEIGHT: usize = 128;
const LOG_PAUSE: Duration = Duration::from_millis(10);
/// How long to wait for the last output of a child that exited, and the exit of one that fell mute.
const LAST_WORDS: Duration = Duration::from_millis(100);
const LAST_REPORT: Duration = Duration::from_secs(1);

pub(super) struct Stdio {
    shared: Arc<Shared>,
    /// Dropping this ends the process.
    task: Mutex<Option<AbortOnDropHandle<()>>>,
}

struct Shared {
    /// Lines go through a queue so that a cancelled request cannot leave half of one in the pipe.
    outbox: mpsc::Sender<Queued>,
    pending: Mutex<HashMap<u64, oneshot::Sender<Reply>>>,
    ended: watch::Sender<Option<String>>,
    stop: Notify,
    board: Switchboard,
}

enum Queued {
    /// It is not kept for a child that has stopped reading, once nobody waits for its answer.
    Request(Weak<Vec<u8>>),
    Other(Vec<u8>),
}

impl Queued {
    fn other(message: String) -> Self {
        Self::Other(on_one_line(message))
    }
}

impl Stdio {
    pub(super) fn over((process, pipes): (Process, Pipes), options: &Options) -> Self {
        let (outbox, lines) = mpsc::channel(QUEUED_LINES_MAX);
        let shared = Arc::new(Shared {
            outbox,
            pending: Mutex::default(),
            ended: watch::Sender::new(None),
            stop: Notify::new(),
            board: Switchboard::new(options),
        });
        let task = tokio::spawn(tab::for_the_same(Arc::clone(&shared).run(process, pipes, lines)));
        Self { shared, task: Mutex::new(Some(AbortOnDropHandle::new(task))) }
    }

    pub(super) async fn request(&self, request: Outgoing) -> Reply {
        let (answer, reply) = oneshot::channel();
        self.shared.pending.lock().insert(request.id, answer);
        let mut awaited = Awaited { shared: &self.shared, id: request.id, cancel: false };
        let is_cancellable = request.is_cancellable();
        let line = Arc::new(on_one_line(request.body));
        self.queue(Queued::Request(Arc::downgrade(&line))).await?;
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
            // A child that has stopped reading would not see it anyway.
            let _ = self.shared.outbox.try_send(Queued::other(cancellation(self.id)));
        }
    }
}

impl Shared {
    async fn run(
        self: Arc<Self>,
        mut process: Process,
        pipes: Pipes,
        lines: mpsc::Receiver<Queued>,
    ) {
        let logging = AbortOnDropHandle::new(tokio::spawn(Arc::clone(&self).log(pipes.stderr)));
        let writing = AbortOnDropHandle::new(tokio::spawn(write(pipes.stdin, lines)));
        let mut reading = std::pin::pin!(self.read(pipes.stdout));
        let ending = tokio::select! {
            cause = process.ended() => {
                let _ = timeout(LAST_WORDS, &mut reading).await;
                Ok(cause)
            }
            () = &mut reading => {
                timeout(LAST_REPORT, process.ended()).await.or(Err("its process closed its output"))
            }
            () = self.stop.notified() => Err("its process was stopped"),
        };
        drop(writing);
        if ending.is_ok() {
            let _ = timeout(LAST_WORDS, logging).await;
        }
        self.ended.send_replace(Some(ending.unwrap_or_else(Into::into)));
        process.stop().await;
    }

    async fn read(&self, stdout: Receiver) {
        let limit = self.board.options.response_max;
        let mut lines = Lines::new(stdout, limit.as_u64());
        while let Some(line) = lines.next().await {
            match line {
                Line::Whole(line) => self.receive(&line),
                Line::TooLong { ends } => {
                    let error = outbound::Error::TooLarge(limit);
                    (self.board.options.log)(&error.to_string());
                    self.answer(id_at_either_end(&ends), Err(error.into()));
                }
            }
        }
    }

    fn receive(&self, line: &[u8]) {
        match Message::parse(line) {
            Ok(Message::Response { id, outcome }) => {
                let reply = outcome.map(ToOwned::to_owned);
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
            Err(_) => self.log_line(line),
        }
    }

    /// A late reply finds nobody waiting and is dropped.
    fn answer(&self, id: Option<u64>, reply: Reply) {
        if let Some(caller) = id.and_then(|id| self.pending.lock().remove(&id)) {
            let _ = caller.send(reply);
        }
    }

    /// A child blocks once its stderr is full, so this is always read.
    async fn log(self: Arc<Self>, stderr: Receiver) {
        let mut lines = Lines::new(stderr, LOG_LINE_BYTES_MAX);
        let mut pace = Trickle::new(LOG_READ_PER_SECOND, LOG_READ_PER_SECOND);
        while let Some(line) = lines.next().await {
            let mut bytes = LOG_LINE_BYTES_MAX as usize;
            // A cut line could end in half a secret, which no mask would recognise.
            if let Line::Whole(line) = line {
                self.log_line(&line);
                bytes = line.len();
            }
            while !pace.spend(bytes + LOG_LINE_WEIGHT) {
                sleep(LOG_PAUSE).await;
            }
        }
    }

    fn log_line(&self, line: &[u8]) {
        let line = String::from_utf8_lossy(line.trim_ascii());
        if !line.is_empty() {
            (self.board.options.log)(&line);
        }
    }
}

async fn write(mut stdin: Sender, mut lines: mpsc::Receiver<Queued>) {
    // After a failed write the queue stays open until the exit is seen, whose status says more.
    while let Some(line) = lines.recv().await {
        let line = match line {
            Queued::Request(line) => line.upgrade().unwrap_or_default(),
            Queued::Other(line) => line.into(),
        };
        let _ = stdin.write_all(&line).await;
    }
}

/// The SDKs write a response's id either first or last, so an oversized reply can fail its own
/// call at once without being read.
fn id_at_either_end(ends: &[u8]) -> Option<u64> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x)
            ^\{\s* (?:"jsonrpc":\s*"2\.0",\s*)? "id":\s*([0-9]+),\s* "(?:jsonrpc|result|error)"
            | "id":\s*([0-9]+) (?:,\s*"jsonrpc":\s*"2\.0")? \s*\}\s*$"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (_, [digits]) = ID.captures(ends)?.extract();
    std::str::from_utf8(digits).ok()?.parse().ok()
}

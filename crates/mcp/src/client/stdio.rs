//! One JSON message a line, over a child's stdin and stdout.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use budget::Trickle;
use regex::bytes::Regex;
use sandbox::{Pipes, Process};
use tokio::io::AsyncWriteExt as _;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::Options;
use super::duplex::{Duplex, Queued, Shared};
use super::lines::{Line, Lines};

const LOG_LINE_BYTES_MAX: u64 = 16 << 10;
/// A child that writes more than this to stderr is slowed down. A line weighs more than its bytes.
const LOG_READ_PER_SECOND: u32 = 4 << 20;
const LOG_LINE_WEIGHT: usize = 128;
const LOG_PAUSE: Duration = Duration::from_millis(10);
/// How long to wait for the last output of a child that exited, and the exit of one that fell mute.
const LAST_WORDS: Duration = Duration::from_millis(100);
const LAST_REPORT: Duration = Duration::from_secs(1);

pub(super) fn over((process, pipes): (Process, Pipes), options: &Options) -> Duplex {
    Duplex::carried_by(options, |shared, lines| shared.run(process, pipes, lines))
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
                Line::Whole(line) => match String::from_utf8(line) {
                    Ok(text) => self.receive(&text.into()),
                    Err(noise) => self.log_line(noise.as_bytes()),
                },
                Line::TooLong { ends } => {
                    let error = outbound::Error::TooLarge(limit);
                    (self.board.options.log)(&error.to_string());
                    self.answer(id_at_either_end(&ends), Err(error.into()));
                }
            }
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
}

async fn write(mut stdin: Sender, mut lines: mpsc::Receiver<Queued>) {
    // After a failed write the queue stays open until the exit is seen, whose status says more.
    while let Some(line) = lines.recv().await {
        let line = match line {
            Queued::Request(_, line) => line.upgrade().unwrap_or_default(),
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

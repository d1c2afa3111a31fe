//! The hostile party, on a thread that takes only what the neighbours' load leaves of its core.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use bytes::Bytes;
use hyper::Method;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::cases::{Case, Cast, Deed};
use crate::PROTOCOL;
use crate::client::Client;

const KINDS_OF_ANSWER_MAX: usize = 50;
const ANSWER_BYTES: usize = 400;

pub struct Trouble {
    sign: &'static str,
    answers: Answers,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<Result<()>>,
}

/// How some of them begin.
#[derive(Clone, Default)]
struct Answers(Arc<Mutex<BTreeSet<String>>>);

impl Answers {
    fn note(&self, status: u16, body: &[u8]) {
        let start = String::from_utf8_lossy(&body[..body.len().min(ANSWER_BYTES)]);
        let mut all = self.0.lock().expect("nobody panics with it");
        if all.len() < KINDS_OF_ANSWER_MAX {
            all.insert(format!("{status} {start}"));
        }
    }
}

impl Trouble {
    pub fn begin(case: &Case, cast: Cast) -> Self {
        let (answers, (stop, stopped)) = (Answers::default(), oneshot::channel());
        let (deed, connections, noted) = (case.deed.clone(), case.connections, answers.clone());
        let thread = std::thread::spawn(move || {
            rustix::process::nice(10)?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            for _ in 0..connections {
                runtime.spawn(deed.clone().keep_up(cast.clone(), noted.clone()));
            }
            Ok(runtime.block_on(stopped)?)
        });
        Self { sign: case.sign, answers, stop, thread }
    }

    pub fn end(self) -> Result<()> {
        let _ = self.stop.send(());
        self.thread.join().map_err(|_| anyhow!("the hostile party has panicked"))??;
        let all = self.answers.0.lock().expect("nobody panics with it");
        let is_as_meant = all.iter().any(|answer| answer.contains(self.sign));
        ensure!(is_as_meant, "no answer to the hostile party has `{}`: {all:?}", self.sign);
        Ok(())
    }
}

impl Deed {
    /// A connection that breaks is made again, as soon as a browser would a stream.
    async fn keep_up(self, cast: Cast, answers: Answers) {
        while self.carry_out(&cast, &answers).await.is_err() {
            sleep(Duration::from_secs(3)).await;
        }
    }

    async fn carry_out(&self, Cast { port, token }: &Cast, answers: &Answers) -> Result<()> {
        let mut client = Client::new(*port, token)?;
        let mut send = async |(method, path, body): (Method, String, Bytes)| {
            let (status, body) = client.exchange(method, &path, body).await?;
            answers.note(status.as_u16(), &body);
            anyhow::Ok(())
        };
        let signed = format!("authorization: Bearer {token}\r\n");
        let (method, headers, body) = match self {
            Self::Call(body) => loop {
                send((Method::POST, "/mcp".into(), body.clone())).await?;
            },
            Self::Repeat(request) => {
                for round in 0.. {
                    send(request(round)).await?;
                }
                return Ok(());
            }
            Self::LeaveUnread(body) => {
                ("POST", format!("{signed}content-length: {}\r\n", body.len()), &body[..])
            }
            Self::Stall(body) => {
                ("POST", format!("content-length: {}\r\n", body.len() + 2000), &body[..])
            }
            Self::Listen => {
                let session = client.initialized().await?.session().unwrap_or_default();
                ("GET", format!("{signed}mcp-session-id: {session}\r\n"), &[][..])
            }
        };
        let head = format!(
            "{method} /mcp HTTP/1.1\r\nhost: 127.0.0.1\r\nmcp-protocol-version: {PROTOCOL}\r\n\
             accept: application/json, text/event-stream\r\n{headers}\r\n"
        );
        let (mut stream, mut status) = (TcpStream::connect(("127.0.0.1", *port)).await?, [0; 12]);
        stream.write_all(&[head.as_bytes(), body].concat()).await?;
        stream.read_exact(&mut status).await?;
        answers.note(str::from_utf8(&status[9..])?.parse()?, &[]);
        std::future::pending().await
    }
}

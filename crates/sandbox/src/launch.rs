//! A command that is ready to be started.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, BufReader, copy, sink};
use tokio::net::unix::pipe::Receiver;

use crate::plan::{Plan, Report};
use crate::{Listener, Pipes, Process};

const OUTPUT_BYTES_MAX: u64 = 1 << 20;
const LINES_SHOWN: usize = 6;

pub struct Launch {
    /// What its keeper is started from.
    pub(crate) binary: PathBuf,
    pub(crate) plan: Plan,
    /// Of its home.
    pub(crate) lock: Option<File>,
}

async fn last_words(output: Receiver) -> String {
    let (mut lines, mut said) = (BufReader::new(output.take(OUTPUT_BYTES_MAX)).lines(), Vec::new());
    while let Ok(Some(line)) = lines.next_line().await {
        let line = line.trim();
        said.extend((!line.is_empty()).then(|| format!("\n    | {line:.200}")));
    }
    said[said.len().saturating_sub(LINES_SHOWN)..].concat()
}

impl Launch {
    /// `listener` hears what its keeper reports.
    pub async fn start(&self, listener: Listener) -> io::Result<(Process, Pipes)> {
        Process::start(&self.binary, &self.plan, self.lock.as_ref(), listener).await
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.plan.env.insert(name.into(), value.into());
    }

    /// Runs it to its end. If it fails, gives what it said last.
    pub(crate) async fn run(&self) -> io::Result<()> {
        let (mut process, Pipes { stdin, mut stdout, stderr }) =
            self.start(Arc::new(|_| ())).await?;
        drop(stdin);
        let drain = async { copy(&mut stdout, &mut sink()).await };
        let (ending, said, _) = tokio::join!(process.last_report(), last_words(stderr), drain);
        process.stop().await;
        match ending {
            Report::Ended { is_success: true, .. } => Ok(()),
            other => Err(io::Error::other(other.cause().unwrap_or_default().to_owned() + &said)),
        }
    }
}

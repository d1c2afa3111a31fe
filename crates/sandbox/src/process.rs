//! The gateway's end of a keeper.

use std::fs::File;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd as _, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader, Lines};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::keeper::{self, DESCRIPTORS_MAX};
use crate::plan::{Plan, Report};

/// For a command to end of its own accord, once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

pub type Listener = Arc<dyn Fn(&Report) + Send + Sync>;

/// A command and all that it starts. However the gateway lets go of it, even by dying, the keeper
/// sees the channel close and ends them.
pub struct Process {
    keeper: Child,
    channel: Lines<BufReader<tokio::net::UnixStream>>,
    listener: Listener,
}

pub struct Pipes {
    pub stdin: Sender,
    pub stdout: Receiver,
    pub stderr: Receiver,
}

fn hand_over(channel: &UnixStream, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS_MAX))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    sendmsg(channel, &[IoSlice::new(b" ")], &mut control, SendFlags::empty())?;
    Ok(())
}

impl Process {
    /// The keeper holds `lock` for as long as anything of the command runs.
    pub(crate) async fn start(
        binary: &Path,
        plan: &Plan,
        lock: Option<&File>,
        listener: Listener,
    ) -> io::Result<(Self, Pipes)> {
        let (ours, theirs) = UnixStream::pair()?;
        let [stdin, stdout, stderr] = [io::pipe()?, io::pipe()?, io::pipe()?];
        let streams = [stdin.0.as_fd(), stdout.1.as_fd(), stderr.1.as_fd()];
        hand_over(&ours, &Vec::from_iter(streams.into_iter().chain(lock.map(File::as_fd))))?;
        let keeper = Command::new(binary)
            .arg0(keeper::NAME)
            .arg(keeper::ROLE)
            .env_clear()
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;

        ours.set_nonblocking(true)?;
        let mut channel = tokio::net::UnixStream::from_std(ours)?;
        channel.write_all((serde_json::to_string(plan)? + "\n").as_bytes()).await?;
        let pipes = Pipes {
            stdin: Sender::from_owned_fd(stdin.1.into())?,
            stdout: Receiver::from_owned_fd(stdout.0.into())?,
            stderr: Receiver::from_owned_fd(stderr.0.into())?,
        };
        Ok((Self { keeper, channel: BufReader::new(channel).lines(), listener }, pipes))
    }

    /// Says why it has ended. The keeper's reports are heard only while this is awaited.
    pub async fn ended(&mut self) -> String {
        self.last_report().await.cause().unwrap_or_default().into()
    }

    pub(crate) async fn last_report(&mut self) -> Report {
        while let Ok(Some(line)) = self.channel.next_line().await {
            let Ok(report) = serde_json::from_str::<Report>(&line) else { continue };
            (self.listener)(&report);
            if report.cause().is_some() {
                return report;
            }
        }
        Report::failure("its keeper has ended")
    }

    /// Call with its input closed, which is the first request to stop.
    pub async fn stop(mut self) {
        let _ = timeout(GRACE, self.ended()).await;
        drop(self.channel);
        let _ = self.keeper.wait().await;
    }
}

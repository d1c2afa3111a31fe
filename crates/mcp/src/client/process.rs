//! A child process, and everything it starts, that cannot outlive the gateway.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use platform::process::Group;
use serde::{Deserialize, Serialize};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::time::timeout;

/// All that a child inherits. The gateway's own keys and other upstreams' secrets stay out.
const INHERITED: [&str; 6] = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Command {
    pub program: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub directory: PathBuf,
}

pub(super) struct Process {
    child: Child,
    group: Group,
}

pub(super) struct Pipes {
    pub(super) stdin: ChildStdin,
    pub(super) stdout: ChildStdout,
    pub(super) stderr: ChildStderr,
}

fn minimal(program: impl AsRef<std::ffi::OsStr>) -> tokio::process::Command {
    let mut command = tokio::process::Command::new(program);
    let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.env_clear().envs(inherited).stdin(Stdio::piped());
    command
}

impl Process {
    pub(super) fn spawn(command: &Command) -> io::Result<(Self, Pipes)> {
        let group = Group::new()?;
        let is_path = command.program.contains('/');
        let program = if is_path {
            command.directory.join(&command.program)
        } else {
            (&command.program).into()
        };
        let mut server = minimal(program);
        server.args(&command.args).envs(&command.env).current_dir(&command.directory);
        let mut child = group.spawn(server.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
            (Some(stdin), Some(stdout), Some(stderr)) => {
                Ok((Self { child, group }, Pipes { stdin, stdout, stderr }))
            }
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    pub(super) async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Call with the child's stdin closed, which is the first request to stop.
    pub(super) async fn stop(self) {
        let Self { mut child, group } = self;
        let _ = timeout(GRACE, child.wait()).await;
        group.ask_to_end();
        let _ = timeout(GRACE, child.wait()).await;
        let _ = tokio::join!(group.kill(), child.kill());
    }
}

//! Being told to end or to reload, and telling others.

use std::io;

use rustix::process::{Pid, Signal, kill_process};
use tokio::signal::unix::{self, SignalKind, signal};

/// Ctrl-C and SIGTERM, which from its making no longer end the process.
pub struct End([unix::Signal; 2]);

impl End {
    pub fn listen() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn asked(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    pub fn ask(pid: i32) -> io::Result<()> {
        send(pid, Signal::TERM)
    }
}

/// SIGHUP.
pub struct Reload(unix::Signal);

impl Reload {
    pub fn listen() -> io::Result<Self> {
        signal(SignalKind::hangup()).map(Self)
    }

    pub async fn asked(&mut self) {
        self.0.recv().await;
    }

    pub fn ask(pid: i32) -> io::Result<()> {
        send(pid, Signal::HUP)
    }
}

/// Makes a file that passes its size limit an error, and not the end of the process.
pub fn survive_full_files() -> io::Result<()> {
    signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).map(drop)
}

fn send(pid: i32, signal: Signal) -> io::Result<()> {
    // Any other number stands for many processes.
    let pid = Pid::from_raw(pid.max(0)).ok_or(io::ErrorKind::NotFound)?;
    Ok(kill_process(pid, signal)?)
}

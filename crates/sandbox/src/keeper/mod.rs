//! The process that starts one command, stays outside its sandbox, and outlives it.
//!
//! It is a process of its own so that it can still end the command when the gateway has been
//! killed, and so that the command's orphans fall to it.

mod gate;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", test))]
#[cfg_attr(not(target_os = "macos"), expect(dead_code, reason = "it is compiled to be checked"))]
mod macos;
mod proxy;
mod watchdog;

use std::io::{self, BufRead as _, BufReader, IoSliceMut, Write as _};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd as _, OwnedFd};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt as _, ExitStatusExt as _};
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::{Pid, Signal, WaitOptions, setsid, wait};
use tempfile::{NamedTempFile, TempPath};

use self::gate::Gate;
#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(target_os = "macos")]
use self::macos as system;
use self::system::Family;
use self::watchdog::Watchdog;
use crate::home::TEMPORARY;
use crate::plan::{Confinement, Plan, Report};
use crate::{Network, Want};

pub const ROLE: &str = "--as-keeper";
/// What `ps` shows. `pkill counterfoil` must not hit it.
pub const NAME: &str = "cf-keeper";
/// The command's three streams, and a lock.
pub const DESCRIPTORS_MAX: usize = 4;

const WATCH_EVERY: Duration = Duration::from_secs(1);
/// Between asking the command to end, and killing it.
const GRACE: Duration = Duration::from_secs(1);
const ENDING_POLL: Duration = Duration::from_millis(10);
/// Between two looks. A command could otherwise keep the gateway busy with them.
const REFUSALS_MAX: usize = 64;

struct Reporter {
    channel: Mutex<UnixStream>,
    refused: Mutex<Vec<Want>>,
}

impl Reporter {
    fn report(&self, report: &Report) {
        // If the gateway is gone, the reader of the channel ends everything.
        let _ = serde_json::to_string(report).map(|json| writeln!(self.channel.lock(), "{json}"));
    }

    fn refuse(&self, want: Want) {
        let mut refused = self.refused.lock();
        if refused.len() < REFUSALS_MAX && !refused.contains(&want) {
            refused.push(want.clone());
            self.report(&Report::Refused(want));
        }
    }
}

/// What a family of processes takes.
#[derive(Clone, Copy, Default, PartialEq)]
struct Usage {
    processes: usize,
    memory_bytes: u64,
    /// Grows whenever one of them works.
    ticks: u64,
}

pub fn main() -> ExitCode {
    let Ok(channel) = io::stdin().as_fd().try_clone_to_owned() else { return ExitCode::FAILURE };
    let reporter =
        Arc::new(Reporter { channel: Mutex::new(channel.into()), refused: Mutex::default() });
    match keep(&reporter) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            reporter.report(&Report::failure(error));
            ExitCode::FAILURE
        }
    }
}

fn receive_descriptors(channel: &UnixStream) -> io::Result<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS_MAX))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())?;
    let Some(RecvAncillaryMessage::ScmRights(received)) = control.drain().next() else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    received.map(|one| Ok(fcntl_setfd(&one, FdFlags::CLOEXEC).map(|()| one)?)).collect()
}

fn keep(reporter: &Arc<Reporter>) -> io::Result<()> {
    let channel = reporter.channel.lock().try_clone()?;
    let mut descriptors = receive_descriptors(&channel)?.into_iter();
    let mut lines = BufReader::new(channel).lines();
    let plan: Plan = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
    // Away from the gateway's terminal, and from its Ctrl-C.
    setsid()?;
    system::prepare()?;

    let mut command = system::command(&plan);
    let mut stream = || descriptors.next().ok_or(io::ErrorKind::InvalidInput);
    command.stdin(stream()?).stdout(stream()?).stderr(stream()?);
    command.env_clear().current_dir(&plan.directory).process_group(0);
    let _link = plan.confinement.as_ref().and_then(|one| link_temporary(one, &mut command));
    let first = start(command, &plan, reporter)?;

    let (ending, endings) = mpsc::channel();
    let asking = ending.clone();
    thread::spawn(move || {
        lines.next();
        asking.send(None)
    });
    let reaper = thread::spawn(move || reap(first, |status| _ = ending.send(Some(status))));
    let mut family = Family::of(first);
    let mut watchdog = Watchdog::new(&plan);
    let last_word = loop {
        reporter.refused.lock().clear();
        match endings.recv_timeout(WATCH_EVERY) {
            Ok(Some(status)) => {
                let cause = format!("its process ended ({status})");
                break Report::Ended { cause, is_success: status.success() };
            }
            Err(RecvTimeoutError::Timeout) => match watchdog.look(family.usage()) {
                Some(last) if last.cause().is_some() => break last,
                news => news.iter().for_each(|news| reporter.report(news)),
            },
            _ => break Report::failure("its process was stopped"),
        }
    };
    reporter.report(&last_word);

    let deadline = Instant::now() + GRACE;
    family.signal(Signal::TERM);
    while !reaper.is_finished() {
        thread::sleep(ENDING_POLL);
        if Instant::now() > deadline {
            family.signal(Signal::KILL);
        }
    }
    family.signal(Signal::KILL);
    watchdog.look_last();
    Ok(())
}

/// The path of a socket has little room, so programs need a short one for their temporary folder.
/// Where no link can be put safely they get the long one.
fn link_temporary(confinement: &Confinement, command: &mut Command) -> Option<TempPath> {
    let folder = confinement.own.join(TEMPORARY);
    let link_in = |common| {
        tempfile::Builder::new().prefix("cf-").make_in(common, |at| symlink(&folder, at)).ok()
    };
    let link =
        confinement.link_folder.as_ref().and_then(link_in).map(NamedTempFile::into_temp_path);
    command.env("TMPDIR", link.as_deref().unwrap_or(&folder));
    link
}

fn start(mut command: Command, plan: &Plan, reporter: &Arc<Reporter>) -> io::Result<Pid> {
    let gate = match plan.confinement.as_ref().map(|confinement| &confinement.network) {
        Some(Network::Only(peers)) => Some(Gate::open(peers.clone(), reporter.clone())?),
        _ => None,
    };
    command.envs(gate.iter().flat_map(|gate| gate.variables())).envs(&plan.env);
    let child = match &plan.confinement {
        Some(confinement) => system::spawn(command, plan, confinement, gate, reporter)?,
        None => command.spawn(),
    };
    let program = plan.program.display();
    child
        .map(|child| Pid::from_child(&child))
        .map_err(|error| io::Error::other(format!("cannot start `{program}`: {error}")))
}

/// Returns once the keeper has no children left.
fn reap(first: Pid, on_its_end: impl Fn(ExitStatus)) {
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == first => {
                on_its_end(ExitStatus::from_raw(status.as_raw()))
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

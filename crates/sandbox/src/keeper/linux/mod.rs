//! Confinement by Landlock and seccomp, which need no root and no namespace.
//!
//! Landlock says which files a command may open. What it cannot say, or says only on late kernels,
//! a seccomp filter refuses or passes to the keeper. A command can change its memory and its
//! descriptors while the keeper looks, so nothing is allowed on the strength of either: the keeper
//! does the deed itself, on what it has checked, or lets through what is harmless in any case.

mod caller;
mod dns;
mod family;
mod files;
mod filter;
mod kernel;
mod ruleset;
mod sockets;
mod supervisor;

use std::process::{Child, Command};
use std::sync::Arc;
use std::{io, thread};

use rustix::process::{DumpableBehavior, getpid, set_child_subreaper, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_name};

pub use self::family::Family;
use self::filter::Needs;
use self::kernel::Listener;
use self::supervisor::Supervisor;
use super::gate::Gate;
use super::{NAME, Reporter};
use crate::plan::{Confinement, Plan};

pub fn prepare() -> io::Result<()> {
    set_name(&std::ffi::CString::new(NAME)?)?;
    set_child_subreaper(Some(getpid()))?;
    // When memory runs out, the kernel is to take a server before the gateway.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    // Nobody may read or trace the keeper, also while one of its threads is inside the sandbox.
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

pub fn command(plan: &Plan) -> Command {
    let mut command = Command::new(&plan.program);
    command.args(&plan.args);
    command
}

/// Under root it keeps only the use of other users' files, as far as those are granted.
fn shed_powers() -> io::Result<()> {
    let kept =
        capabilities(None)?.permitted & (CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER);
    let inheritable = CapabilitySet::empty();
    Ok(set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable })?)
}

/// Both kinds of confinement are of one thread and what it starts, so this has a thread to itself.
fn confine_thread(confinement: &Confinement, is_gated: bool) -> io::Result<Listener> {
    shed_powers()?;
    let can_move = ruleset::confine(confinement)?.can_move_between_folders;
    let (listings, blanks) = (!confinement.list.is_empty(), !confinement.blank.is_empty());
    let needs = Needs { is_gated, moves: !can_move, listings, blanks };
    Listener::install(&filter::program(needs))
        .map_err(|error| io::Error::other(format!("seccomp takes no supervisor here: {error}")))
}

/// The outer error is of the sandbox, and the inner one of the program.
pub fn spawn(
    mut command: Command,
    _: &Plan,
    confinement: &Confinement,
    gate: Option<Arc<Gate>>,
    reporter: &Arc<Reporter>,
) -> io::Result<io::Result<Child>> {
    let is_gated = gate.is_some();
    let confined = thread::scope(|scope| {
        let start = || confine_thread(confinement, is_gated).map(|one| (one, command.spawn()));
        scope.spawn(start).join()
    });
    let (listener, child) = confined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    shed_powers()?;
    let supervisor = Supervisor::new(listener, confinement.clone(), gate, reporter.clone());
    thread::spawn(move || supervisor.serve());
    Ok(child)
}

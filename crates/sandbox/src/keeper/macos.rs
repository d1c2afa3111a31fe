//! Confinement by Seatbelt.

use std::io;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;

use rustix::process::{Pid, Signal, kill_process_group};

use super::gate::Gate;
use super::{Reporter, Usage};
use crate::plan::{Confinement, Plan};

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.fonts"))
"#;

const WHOLE_NETWORK: &str = r#"(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd"))
"#;

/// The arguments of `sandbox-exec`. Each path is a parameter, so that none is read as a rule.
fn profile(confinement: &Confinement, proxy_port: Option<u16>) -> Vec<String> {
    let Confinement { read, write, list, sockets, own, .. } = confinement;
    let (mut rules, mut arguments) = (BASE.to_owned(), Vec::new());
    let mut allow = |operations: &str, filter: &str, path: &Path| {
        let name = format!("P{}", arguments.len());
        rules += &format!("(allow {operations} ({filter} (param \"{name}\")))\n");
        arguments.push(format!("-D{name}={}", path.display()));
    };
    read.iter().for_each(|path| allow("file-read*", "subpath", path));
    write.iter().for_each(|path| allow("file-read* file-write*", "subpath", path));
    list.iter().for_each(|path| allow("file-read-data", "literal", path));
    sockets.iter().for_each(|path| allow("network-outbound", "subpath", path));
    allow("network-bind network-inbound network-outbound", "subpath", own);
    rules += &match proxy_port {
        Some(port) => format!("(allow network-outbound (remote ip \"localhost:{port}\"))\n"),
        None => WHOLE_NETWORK.into(),
    };
    arguments.extend(["-p".into(), rules]);
    arguments
}

pub fn prepare() -> io::Result<()> {
    Ok(())
}

pub fn command(plan: &Plan) -> Command {
    let mut command = Command::new(match plan.confinement {
        Some(_) => Path::new("/usr/bin/sandbox-exec"),
        None => &plan.program,
    });
    command.args(plan.args.iter().filter(|_| plan.confinement.is_none()));
    command
}

/// The outer error is of the sandbox, and the inner one of the program.
pub fn spawn(
    mut command: Command,
    plan: &Plan,
    confinement: &Confinement,
    gate: Option<Arc<Gate>>,
    _: &Arc<Reporter>,
) -> io::Result<io::Result<Child>> {
    command.args(profile(confinement, gate.map(|gate| gate.proxy.port())));
    command.arg("--").arg(&plan.program).args(&plan.args).spawn().map(Ok)
}

/// The command's process group. What leaves it is still confined, but is not found again.
pub struct Family {
    group: Pid,
    looks: u64,
}

impl Family {
    pub fn of(first: Pid) -> Self {
        Self { group: first, looks: 0 }
    }

    /// Nothing is known of it, so it counts as always at work.
    pub fn usage(&mut self) -> Usage {
        self.looks += 1;
        Usage { ticks: self.looks, ..Usage::default() }
    }

    pub fn signal(&mut self, signal: Signal) {
        // This fails only if the group is empty, which is the aim.
        let _ = kill_process_group(self.group, signal);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_out_of_the_rules_and_a_list_of_hosts_opens_only_the_proxy() {
        let odd = r#"/a")) (allow default) ;"#;
        let confinement = Confinement { write: vec![odd.into()], ..Confinement::default() };
        let mut arguments = profile(&confinement, Some(4000));
        let rules = arguments.pop().unwrap();
        assert_eq!(arguments[0], format!("-DP0={odd}"));
        assert!(rules.contains(r#"(allow file-read* file-write* (subpath (param "P0")))"#));
        assert!(rules.contains("localhost:4000") && !rules.contains("(remote ip)"));
        assert!(!rules.contains("(allow default)"));
    }
}

//! What has gone wrong with an upstream's instances and their sandbox, as signals.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use model::Signal;
use model::signals::Severity::{Information, Warning};
use parking_lot::Mutex;
use receipts::Digest;
use sandbox::{Grants, HOW_TO_GRANT, Want, Withheld};

use crate::Upstream;

/// A caller can have a server try any number of hosts and files.
const KEPT_OF_A_KIND: usize = 16;
const SHOWN_FOR: SignedDuration = SignedDuration::from_hours(24);
/// How servers say that another process has what they need to themselves.
const SIGNS_OF_A_RIVAL: [&str; 11] = [
    "eaddrinuse",
    "address already in use",
    "port is already in use",
    "browser is already in use",
    "resource temporarily unavailable",
    "acquire lock",
    "already running",
    "could not set lock",
    "conflicting lock",
    "database is locked",
    "already accessed by another",
];

pub(crate) enum Mishap {
    Wanted(Want),
    /// A call has failed on a permission, and has not said of what.
    Denied,
    /// With what it said.
    CannotRunTwice(String),
    Failed(String),
    Crowded(String),
    /// A tool that an instance does not offer as it was reviewed.
    Differs(String),
}

#[derive(Default)]
pub(crate) struct Mishaps {
    recent: Mutex<VecDeque<(Timestamp, Signal)>>,
    /// When a line of its output was last left out. It is too frequent to make a signal of.
    talkative_at: Mutex<Option<Timestamp>>,
}

impl Mishaps {
    pub fn note_talkative(&self) {
        *self.talkative_at.lock() = Some(Timestamp::now());
    }
}

pub(crate) fn speaks_of_a_rival(said: &str) -> bool {
    let said = said.to_ascii_lowercase();
    SIGNS_OF_A_RIVAL.iter().any(|sign| said.contains(sign))
}

fn withheld(key: &str, what: &Withheld, grants: &Grants) -> Signal {
    let path = what.path();
    let grant = || format!("if it is meant, {HOW_TO_GRANT}: {}", Want::Write(path.into()).line());
    let (template, advice) = match what {
        Withheld::BesideData(file) => {
            let apart = file.with_file_name(key).join(file.file_name().unwrap_or_default());
            let template = "The server can make no file beside {path}, as a database or a safe \
                            save must: that folder holds much else. Move it, as to {advice}";
            (template, apart.display().to_string())
        }
        Withheld::BesideCode(_) => {
            ("The server can make nothing new in {path}, which holds its code; {advice}", grant())
        }
        Withheld::Whole(_) => {
            let apart = "keep its files apart from the gateway's, in a folder of their own";
            let advice = if grants.would_expose(path) { apart.into() } else { grant() };
            ("The server is not given {path} merely for naming it; {advice}", advice)
        }
    };
    let path = path.display().to_string();
    Signal::new(
        &format!("connections/{key}/sandbox/{:.8}", Digest::of(&path).to_string()),
        (Warning, "PATH_WITHHELD"),
        template,
        [("path", path.into()), ("advice", advice.into())],
    )
}

impl Upstream {
    pub(crate) fn note(&self, mishap: Mishap) {
        let (part, class, template, cause) = match mishap {
            Mishap::Wanted(want) => return self.remember(self.wanting(&want)),
            Mishap::Denied => {
                let template = "A call failed on a permission, and named no path. If the sandbox \
                                is the cause, `read` and `write` grant more. {cause}";
                let hint = "Python's multiprocessing needs `write: [/dev/shm]`.";
                ("denied", (Information, "SANDBOX_SUSPECTED"), template, hint.into())
            }
            Mishap::CannotRunTwice(cause) => {
                let template = "It does not work beside another process of its own. If all \
                                callers may use one, add `shared: true` to the connection. It \
                                said: {cause}";
                ("twice", (Warning, "CANNOT_RUN_TWICE"), template, cause)
            }
            Mishap::Failed(cause) => (
                "failure",
                (Warning, "INSTANCE_FAILED"),
                "A caller's instance failed: {cause}",
                cause,
            ),
            Mishap::Crowded(terms) => (
                "room",
                (Warning, "INSTANCES_FULL"),
                "There is no room for instances: {cause}.",
                terms,
            ),
            Mishap::Differs(tool) => {
                let template = "A caller's instance does not offer {cause} as it was reviewed.";
                ("tools", (Warning, "INSTANCE_DIFFERS"), template, tool)
            }
        };
        let subject = format!("connections/{}/instances/{part}", self.spec.key);
        self.remember(Signal::new(&subject, class, template, [("cause", self.safe(cause).into())]));
    }

    fn wanting(&self, want: &Want) -> Signal {
        let (name, line) = (self.safe(want.entry().1), self.safe(want.line()));
        // A refused file is often just what an agent was not to have.
        let (class, property) = match want {
            Want::Host(_) => ((Warning, "HOST_REFUSED"), "host"),
            Want::Socket(_) => ((Warning, "SOCKET_REFUSED"), "path"),
            Want::Read(_) | Want::Write(_) => ((Information, "PATH_REFUSED"), "path"),
        };
        Signal::new(
            &format!("connections/{}/sandbox/{:.8}", self.spec.key, Digest::of(&line).to_string()),
            class,
            &format!(
                "The sandbox kept the server from {{{property}}}. If it should have that, \
                 {HOW_TO_GRANT}: {{line}}"
            ),
            [(property, name.into()), ("line", line.into())],
        )
    }

    fn remember(&self, signal: Signal) {
        let mut all = self.mishaps.recent.lock();
        let mut of_its_kind = 0;
        all.retain(|(_, one)| {
            of_its_kind += usize::from(one.code == signal.code);
            one.key != signal.key && (one.code != signal.code || of_its_kind < KEPT_OF_A_KIND)
        });
        all.push_front((Timestamp::now(), signal));
    }

    /// Of its instances and their sandbox.
    pub fn signals(&self) -> Vec<Signal> {
        let (all, since) = (self.mishaps.recent.lock(), Timestamp::now() - SHOWN_FOR);
        let recent = all.iter().filter(|(at, _)| *at > since).map(|(_, signal)| signal.clone());
        let grants = self.grants();
        let of_grants = grants.iter().flat_map(|grants| {
            grants.withheld.iter().map(|what| withheld(&self.spec.key, what, grants))
        });
        let talkative = self.mishaps.talkative_at.lock().filter(|at| *at > since).map(|at| {
            Signal::new(
                &format!("connections/{}/output", self.spec.key),
                (Warning, "OUTPUT_DROPPED"),
                "The server writes more than the log takes. Lines were last left out at {at}.",
                [("at", format!("{at:.0}").into())],
            )
        });
        recent.chain(of_grants).chain(talkative).collect()
    }
}

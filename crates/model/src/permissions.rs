//! Which permissions there are, so that an entry that allows nothing is not taken in silence.

use std::sync::LazyLock;

use authority::Entry;

use crate::Kind;

macro_rules! permissions {
    ($($name:ident = $entry:literal: $meaning:literal,)*) => {
        /// One that names no particular tool or document.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
        #[display("{}", self.entry())]
        pub enum Permission {
            $($name,)*
        }

        impl Permission {
            /// Each with what it lets one do.
            pub const ALL: &[(Self, &str)] = &[$((Self::$name, $meaning),)*];
        }

        static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| vec![$(Entry::of($entry),)*]);
    };
}

permissions! {
    Everything = "*:*": "everything",
    CallTools = "mcp/tools:call": "call every read tool",
    WriteTools = "mcp/tools:write": "call write tools too",
    CallConnections = "mcp/tools/connection:call": "call the connections' read tools",
    WriteConnections = "mcp/tools/connection:write": "call their write tools too",
    ReadResources = "mcp/resources:read": "read servers' resources",
    GetPrompts = "mcp/prompts:get": "get servers' prompts",
    Inspect = "connect:inspect": "see the connections",
    Manage = "connect:manage": "change connections, as an owner or admin",
    ExportCredentials = "credentials:export": "take credentials for a command line",
    ReviewTools = "tools:review": "review tools, and see who may use which",
    DecideApprovals = "approvals:decide": "approve and reject calls",
    CreateTokens = "tokens:create": "make and revoke tokens",
    ReadReceipts = "receipts:read": "read receipts",
    SeeArguments = "receipts:arguments": "see their arguments, results and causes",
    EraseReceipts = "receipts:erase": "erase those",
    ReadMetrics = "metrics:read": "read the metrics",
    ReadSignals = "registry/signals:read": "see signals, addresses and sandboxes",
    ReadRegistry = "registry:read": "read the registry",
    ReadApps = "apps:read": "see apps",
    ReadRules = "rules:read": "see rules",
    ReadQuotas = "quotas:read": "see quotas",
    ReadRoles = "iam/roles:read": "see roles",
    WriteRoles = "iam/roles:write": "write roles, of what one holds oneself",
    ReadJobs = "jobs:read": "see jobs",
    ScheduleJobs = "jobs:schedule": "schedule jobs",
    WriteJobs = "jobs:write": "cancel and retry jobs, and schedule those that write",
    QueryGraph = "graph:query": "query the database",
    ReadFields = "graph:field": "read its fields",
    ReadAllRows = "graph:all-rows": "read its rows without their filters",
}

impl Permission {
    pub fn entry(self) -> &'static Entry {
        &ENTRIES[self as usize]
    }
}

impl From<Permission> for Entry {
    fn from(permission: Permission) -> Self {
        permission.entry().clone()
    }
}

pub const ANY: &str = "*";
/// Stands for an id, which has any number of segments.
const ID: &str = "**";

/// The shape of each permission that is ever asked for, besides those on documents.
const ASKED: &[(&str, &[&str])] = &[
    ("mcp/tools/connection/*/*", &["call", "write"]),
    ("mcp/tools/ingress/**", &["call", "write"]),
    ("mcp/tools/system/*", &["call"]),
    ("mcp/resources/connection/*", &["read"]),
    ("mcp/prompts/connection/*", &["get"]),
    ("ingresses/**", &["http"]),
    ("graph/*", &["query", "field:*", "all-rows"]),
    ("jobs/**", &["schedule", "read", "write"]),
    ("approvals", &["decide"]),
    ("connect", &["inspect", "manage"]),
    ("credentials/*", &["export"]),
    ("tokens", &["create"]),
    ("tools", &["review"]),
    ("receipts", &["read", "arguments", "erase"]),
    ("metrics", &["read"]),
];

/// Resource and permission, in segments.
type Shape = [Vec<&'static str>; 2];

fn shapes() -> Vec<Shape> {
    let asked = ASKED.iter().map(|(resource, verbs)| (Vec::from_iter(resource.split('/')), *verbs));
    let documents = Kind::PUBLIC
        .map(|kind| (kind.path().split('/').chain([ID]).collect(), &["read", "write"][..]));
    let all = asked.chain(documents).flat_map(|(resource, verbs)| {
        verbs.iter().map(move |verb| [resource.clone(), verb.split(':').collect()])
    });
    all.collect()
}

/// Fails for an entry that can never allow anything, with the word at which it goes astray.
pub fn check_entry(entry: &Entry) -> Result<(), String> {
    let mut shapes = shapes();
    for (side, path) in [entry.resource(), entry.permission()].into_iter().enumerate() {
        for (depth, word) in path.into_iter().enumerate() {
            let expected = |shape: &Shape| {
                shape[side].get(depth).or(shape[side].last().filter(|last| **last == ID)).copied()
            };
            let mut known = Vec::from_iter(shapes.iter().filter_map(expected));
            let fits = |known: &str| word == known || word == ANY || [ANY, ID].contains(&known);
            shapes.retain(|shape| expected(shape).is_some_and(fits));
            if shapes.is_empty() {
                known.sort_unstable();
                known.dedup();
                let hint = filtrera::did_you_mean(word, known.iter().copied());
                let hint = hint.unwrap_or_else(|| match known.is_empty() {
                    true => "nothing can stand there".into(),
                    false => format!("there it takes {}", known.join(", ")),
                });
                return Err(format!("`{entry}` can never match, because of `{word}`; {hint}"));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_can_be_given_every_permission_that_is_asked_for() {
        for entry in ENTRIES.iter() {
            assert_eq!(check_entry(entry), Ok(()));
        }
    }
}

//! Which permissions there are, so that an entry that allows nothing is not taken in silence.

use authority::{Acl, Entry, escape_segment};

use crate::Signal;
use crate::catalog::Catalog;
use crate::error::no_such;
use crate::resources::Kind;
use crate::signals::Severity::Warning;

const ANY: &str = "*";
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

/// Fails unless `name` is one of `known`, or stands for any.
fn require_among<'a>(
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), String> {
    let is_known = name == ANY || known.clone().any(|one| escape_segment(one) == name);
    if is_known { Ok(()) } else { Err(no_such(kind, name, known)) }
}

impl Catalog {
    pub(crate) fn stray_roles(&self) -> Vec<Signal> {
        let roles = self.roles.0.iter();
        roles.filter_map(|(name, acl)| self.stray_entries(Kind::Role.path(), name, acl)).collect()
    }

    /// Of the role or token `name`, if it has entries that allow nothing as things stand.
    pub(crate) fn stray_entries(&self, kind: &str, name: &str, acl: &Acl) -> Option<Signal> {
        let faults = acl.entries().iter().filter_map(|entry| {
            let unnamed = |why| format!("`{entry}` allows nothing, as {why}");
            check_entry(entry).and_then(|()| self.check_names(entry).map_err(unnamed)).err()
        });
        let faults = Vec::from_iter(faults);
        let properties = [("name", name.into()), ("cause", faults.join(" ").into())];
        let class = (Warning, "PERMISSION_UNUSED");
        (!faults.is_empty()).then(|| {
            Signal::new(&format!("{kind}/{name}"), class, "In {name}, {cause}", properties)
        })
    }

    fn check_names(&self, entry: &Entry) -> Result<(), String> {
        let (resource, programs) = (entry.resource(), &self.applications.programs);
        let keys = self.connections.keys().map(String::as_str);
        let covers_one = |kind: &str, below: usize, ids: Vec<&str>| {
            let (folder, id) = (resource[..below].join("/"), resource[below..].join("/"));
            let permission = entry.permission().join(":").replace(ANY, "any");
            let is_covered = |id: &&str| entry.covers(&Kind::entry_below(&folder, id, &permission));
            if id == ANY || ids.iter().any(is_covered) {
                Ok(())
            } else {
                Err(no_such(kind, &id, ids))
            }
        };
        let ingresses = || programs.ingresses.keys().map(String::as_str).collect();
        match (&resource[..], &entry.permission()[..]) {
            (["mcp", _, "connection", key, tool], _)
                if let Some(connection) = self.connections.get(*key) =>
            {
                let Some(tools) = &connection.listing else { return Ok(()) };
                require_among("tool", tool, tools.iter().map(|tool| &*tool.name))
            }
            (["mcp", _, "connection", key, ..] | ["credentials", key], _) => {
                require_among("connection", key, keys)
            }
            (["mcp", "tools", "system", name], _) => {
                require_among("tool", name, crate::sources::BuiltIn::names().into_iter())
            }
            (["mcp", "tools", "ingress", _, ..], _) => covers_one("ingress", 3, ingresses()),
            (["ingresses", _, ..], ["http"]) => covers_one("ingress", 1, ingresses()),
            (["jobs", _, ..], _) => {
                covers_one("job definition", 1, programs.jobs.keys().map(String::as_str).collect())
            }
            (["graph", node], permission) => {
                let nodes = self.applications.graph.iter().flat_map(|graph| &graph.schema.nodes);
                require_among("node", node, nodes.clone().map(|(name, _)| &**name))?;
                let ["field", field] = permission else { return Ok(()) };
                let meant = nodes.filter(|(name, _)| *node == ANY || escape_segment(name) == *node);
                require_among(
                    "field",
                    field,
                    meant.flat_map(|(_, node)| node.fields.keys()).map(|name| &**name),
                )
            }
            _ => Ok(()),
        }
    }
}

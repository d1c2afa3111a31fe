//! Entries that are well formed, and name something that this workspace does not have.

use authority::{Acl, Entry, escape_segment};
use model::signals::Severity::Warning;
use model::{ANY, Kind, Signal, check_entry, no_such};

use super::Catalog;
use crate::sources::BuiltIn;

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
    pub fn stray_roles(&self) -> Vec<Signal> {
        let roles = self.roles.0.iter();
        roles.filter_map(|(name, acl)| self.stray_entries(Kind::Role.path(), name, acl)).collect()
    }

    /// Of the role or token `name`, if it has entries that allow nothing as things stand.
    pub fn stray_entries(&self, kind: &str, name: &str, acl: &Acl) -> Option<Signal> {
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
            let is_known = id == ANY || ids.iter().any(is_covered);
            if is_known { Ok(()) } else { Err(no_such(kind, &id, ids)) }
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
                require_among("tool", name, BuiltIn::tools().map(|(_, found)| found.name()))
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
                let fields = meant.flat_map(|(_, node)| node.fields.keys());
                require_among("field", field, fields.map(String::as_str))
            }
            _ => Ok(()),
        }
    }
}

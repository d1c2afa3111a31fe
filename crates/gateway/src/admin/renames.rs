//! When a connection's tools get other names, what was reviewed, ruled and counted follows.

use std::collections::HashMap;

use mcp::client::Target;

use super::Edit;
use crate::Error;
use crate::amendment::Amendment;
use crate::catalog::{Catalog, Connection, Names};
use crate::policy::selects;
use crate::resources::{Backend, Kind, Per};

/// Each tool that is renamed: what it was called, and what it will be.
#[derive(Default)]
pub struct Renames(Vec<(Names, Names)>);

/// Whether the two lead to the same server, with whatever credential.
fn lead_alike(a: &Connection, b: &Connection) -> bool {
    match [a, b].map(|connection| &connection.upstream.destination.backend) {
        [Backend::Mcp(Target::Stdio(a)), Backend::Mcp(Target::Stdio(b))] => {
            (&a.program, &a.args) == (&b.program, &b.args)
        }
        [a, b] => a.url().is_some() && a.url() == b.url(),
    }
}

/// Each connection that goes on, under its key or another, with what it becomes.
fn successions<'a>(
    before: &'a Catalog,
    after: &'a Catalog,
) -> Vec<(&'a Connection, &'a Connection)> {
    let is_new = |one: &&Connection| !before.connections.contains_key(one.key());
    let brought = Vec::from_iter(after.connections.values().map(|one| &**one).filter(is_new));
    let successor = |old: &Connection| {
        let same = after.connections.get(old.key()).map(|one| &**one);
        same.or_else(|| brought.iter().copied().find(|new| lead_alike(old, new)))
    };
    before.connections.values().filter_map(|old| Some((&**old, successor(old)?))).collect()
}

/// Gives each connection with a new key what was reviewed under its old one, or else `allow` would
/// publish all that was withheld. True if there was any.
pub fn carry_reviews(edits: &mut [Edit], before: &Catalog, after: &Catalog) -> bool {
    let mut is_carried = false;
    for (old, new) in successions(before, after) {
        let edit = edits.iter_mut().find(|edit| edit.resource.uid == new.resource.uid);
        if let (Some(edit), Some(reviewed)) = (edit, old.listing.as_deref())
            && new.key() != old.key()
        {
            let tools = edit.listing.as_deref().unwrap_or(reviewed);
            let offered = Vec::from_iter(tools.iter().filter_map(|tool| tool.offered.clone()));
            edit.listing = Some(new.spec.allow.merge(Some(reviewed), &offered));
            is_carried = true;
        }
    }
    is_carried
}

impl Renames {
    /// By a new `prefix`, or by a new key.
    pub fn between(before: &Catalog, after: &Catalog) -> Self {
        let mut renames = Vec::new();
        for (old, new) in successions(before, after) {
            if new.key() != old.key() || new.spec.prefix(new.key()) != old.spec.prefix(old.key()) {
                let tools = old.stored().iter();
                renames
                    .extend(tools.map(|tool| (old.names_of(&tool.name), new.names_of(&tool.name))));
            }
        }
        Self(renames)
    }

    /// Fails with each rule and quota that would let go of a tool, though it names the same ones.
    pub fn require_followed(&self, before: &Catalog, after: &Catalog) -> Result<(), Error> {
        let (earlier, later) = (guards(before), guards(after));
        let untouched = later.into_iter().filter(|guard| earlier.contains(guard));
        let lost = Vec::from_iter(untouched.filter_map(|(kind, id, patterns)| {
            let (old, new) = (self.0.iter()).find(|(old, new)| {
                let holds = |names: &Names| patterns.iter().any(|one| selects(one, names));
                holds(old) && !holds(new)
            })?;
            let lasting = new.path.trim_start_matches(crate::catalog::OF_CONNECTIONS);
            Some(format!(
                "`{}/{id}` would no longer apply to {}, which becomes {}; add `{lasting}` to its \
                `tools` first, or delete it",
                kind.path(),
                old.name,
                new.name
            ))
        }));
        if lost.is_empty() { Ok(()) } else { Err(Error::Conflict(lost.join("\n"))) }
    }

    /// A quota that counts tools apart does so by their names.
    pub async fn carry_meters(&self, amendment: &mut Amendment<'_>) -> Result<(), Error> {
        let names =
            HashMap::<_, _>::from_iter(self.0.iter().map(|(old, new)| (&*old.name, &*new.name)));
        let applications = amendment.before.catalog.applications.clone();
        for (id, quota) in applications.programs.quotas.iter().filter(|_| !names.is_empty()) {
            let rename = |subject: &str| {
                let parts = subject.split(", ").zip(&quota.per).map(|(part, per)| match per {
                    Per::Tool => names.get(part).copied().unwrap_or(part),
                    _ => part,
                });
                Vec::from_iter(parts).join(", ")
            };
            if quota.per.contains(&Per::Tool) {
                amendment.rename_meters(id, rename).await?;
            }
        }
        Ok(())
    }
}

/// Each rule and quota, with the patterns by which it names its tools.
fn guards(catalog: &Catalog) -> Vec<(Kind, &String, &Vec<String>)> {
    let programs = &catalog.applications.programs;
    let rules = programs.rules.iter().map(|(id, rule)| (Kind::Rule, id, &rule.tools));
    rules.chain(programs.quotas.iter().map(|(id, quota)| (Kind::Quota, id, &quota.tools))).collect()
}

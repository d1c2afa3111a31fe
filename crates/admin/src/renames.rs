//! When a connection's tools get other names, what was reviewed, ruled and counted follows.

use std::collections::HashMap;

use catalog::{Catalog, Connection, Names};
use documents::{Backend, Per, Suspended};
use mcp::client::Target;
use model::{Error, Kind};
use policy::selects;
use runtime::Amendment;

use crate::change::Edit;

/// What was called the first is to be called the second.
#[derive(Default)]
pub struct Renames {
    tools: Vec<(Names, Names)>,
    keys: HashMap<String, String>,
}

/// Whether the two lead to the same server, with whatever credential.
fn lead_alike(a: &Connection, b: &Connection) -> bool {
    match [a, b].map(|connection| &connection.upstream.destination.backend) {
        [Backend::Mcp(Target::Stdio(a)), Backend::Mcp(Target::Stdio(b))] => {
            (&a.program, &a.args) == (&b.program, &b.args)
        }
        [a, b] => a.url().is_some() && a.url() == b.url(),
    }
}

/// A connection that goes on, under its key or another, and what it becomes.
type Succession<'a> = (&'a Connection, &'a Connection);

/// One that goes is paired with one that comes by the first of these that holds for them.
fn successions<'a>(before: &'a Catalog, after: &'a Catalog) -> Vec<Succession<'a>> {
    let likenesses: [fn(&Connection, &Connection) -> bool; 3] =
        [|old, new| old.upstream.destination == new.upstream.destination, lead_alike, |_, _| true];
    let (mut pairs, mut gone) = (Vec::new(), Vec::new());
    for old in before.connections.values() {
        match after.connections.get(old.key()) {
            Some(same) => pairs.push((&**old, &**same)),
            None => gone.push(&**old),
        }
    }
    let is_new = |one: &&Connection| !before.connections.contains_key(one.key());
    let mut brought = Vec::from_iter(after.connections.values().map(|one| &**one).filter(is_new));
    for are_alike in likenesses {
        gone.retain(|old| {
            let found = brought.iter().position(|new| are_alike(old, new));
            pairs.extend(found.map(|index| (*old, brought.remove(index))));
            found.is_none()
        });
    }
    pairs
}

/// Gives each connection with a new key what was reviewed under its old one, or else `allow` would
/// publish all that was withheld. True if there was any.
pub fn carry_reviews(edits: &mut [Edit], before: &Catalog, after: &Catalog) -> bool {
    let mut is_carried = false;
    for (old, new) in successions(before, after) {
        let edit = edits.iter_mut().find(|edit| edit.resource.uid == new.resource.uid);
        if let (Some(edit), Some(reviewed)) = (edit, old.listing.as_deref())
            && new.key() != old.key()
            && new.spec.lock.is_none()
            && lead_alike(old, new)
        {
            let tools = edit.listing.as_deref().unwrap_or(reviewed);
            let offered = Vec::from_iter(tools.iter().filter_map(|tool| tool.offered.clone()));
            edit.listing = Some(new.spec.merge(Some(reviewed), &offered));
            is_carried = true;
        }
    }
    is_carried
}

impl Renames {
    /// By a new `prefix`, or by a new key.
    pub fn between(before: &Catalog, after: &Catalog) -> Self {
        let mut renames = Self::default();
        for (old, new) in successions(before, after) {
            if new.key() != old.key() || new.spec.prefix(new.key()) != old.spec.prefix(old.key()) {
                renames.keys.insert(old.key().into(), new.key().into());
                let names = old.listed().map(|(tool, _)| &tool.name);
                renames.tools.extend(names.map(|name| (old.names_of(name), new.names_of(name))));
            }
        }
        renames
    }

    /// Fails with each rule and quota that would let go of a tool, though it names the same ones.
    pub fn require_followed(&self, before: &Catalog, after: &Catalog) -> Result<(), Error> {
        let is_suspended = |key: &String| before.is_suspended(&Suspended::Connection(key.clone()));
        if let Some((old, new)) =
            self.keys.iter().find(|(old, new)| old != new && is_suspended(old))
        {
            return Err(Error::Conflict(format!(
                "`{old}` is suspended, and would not be as `{new}`; resume it, and apply this again"
            )));
        }
        let (earlier, later) = (guards(before), guards(after));
        let untouched = later.into_iter().filter(|guard| earlier.contains(guard));
        let lost = Vec::from_iter(untouched.filter_map(|(kind, id, patterns)| {
            let (old, new) = self.tools.iter().find(|(old, new)| {
                let holds = |names: &Names| patterns.iter().any(|one| selects(one, names));
                holds(old) && !holds(new)
            })?;
            let reference = new.path.reference()?;
            let lasting = match reference.split_once('/') {
                Some((_, tool)) if new.path != old.path => format!("*/{tool}"),
                _ => reference.into(),
            };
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

    /// A quota that counts tools or connections apart does so by their names.
    pub async fn carry_meters(&self, amendment: &mut Amendment<'_>) -> Result<(), Error> {
        let names: HashMap<_, _> =
            self.tools.iter().map(|(old, new)| (&*old.name, &*new.name)).collect();
        let applications = amendment.before.catalog.applications.clone();
        for (id, quota) in applications.programs.quotas.iter().filter(|_| !names.is_empty()) {
            let rename = |subject: &str| {
                let parts = subject.split(", ").zip(&quota.per).map(|(part, per)| match per {
                    Per::Tool => names.get(part).copied().unwrap_or(part),
                    Per::Connection => self.keys.get(part).map_or(part, String::as_str),
                    Per::Token | Per::Principal => part,
                });
                Vec::from_iter(parts).join(", ")
            };
            if quota.per.iter().any(|per| matches!(per, Per::Tool | Per::Connection)) {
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

//! What callers have used, beside what they hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use api::governing::{ListUnused, SuggestRole};
use authority::Entry;
use budget::tab;
use catalog::sources::{BuiltIn, BuiltInAction, Source};
use catalog::{CodeNeeds, Identity, Requirement, Tool};
use graph::{all_rows_entry, field_entry, query_entry};
use jiff::Timestamp;
use model::hindsight::{LeastRole, Unused};
use model::{Error, OPERATOR, Permission, Purpose, no_such};
use receipts::{Record, Touched};
use serde::Deserialize;

use crate::{Answered, Cleared, Handle};

/// As much of a `tool.called` as says what it needed.
#[derive(Deserialize)]
struct Called {
    at: Timestamp,
    principal: String,
    path: Option<String>,
    parent: Option<String>,
    touched: Option<Touched>,
}

#[derive(Default)]
struct Usage {
    /// With the number of calls of each.
    paths: BTreeMap<String, u64>,
    /// Of the calls that components have made for it.
    beneath: BTreeSet<String>,
    graph: Touched,
}

impl Cleared {
    /// By the name of each caller.
    async fn usage(&self, since: Timestamp) -> Result<BTreeMap<String, Usage>, Error> {
        let (ledger, mut all) = (&self.workspace.ledger, BTreeMap::<_, Usage>::new());
        let (mut read, last) =
            (ledger.seq_at(since).await?.saturating_sub(1), ledger.head().await?.seq);
        while let Some((lines, end)) =
            ledger.lines_after(read, false).await?.filter(|_| read < last)
        {
            for line in lines.lines().filter(|line| Record::is_of_type(line, "tool.called")) {
                let called: Called =
                    serde_json::from_str(line).map_err(|_| Error::damaged("the chain"))?;
                if called.at < since {
                    continue;
                }
                let usage = all.entry(called.principal).or_default();
                match (called.path, called.parent) {
                    (Some(path), None) => *usage.paths.entry(path).or_default() += 1,
                    (path, _) => usage.beneath.extend(path),
                }
                for (node, fields) in called.touched.into_iter().flatten() {
                    usage.graph.entry(node).or_default().extend(fields);
                }
            }
            read = end;
            tab::give_way().await;
        }
        Ok(all)
    }

    /// What a call of `tool` takes besides the permissions for that tool. Where receipts do not say
    /// which data was read, that is all which `held` has on it.
    fn needs_beyond(&self, tool: &Tool, held: &[Entry]) -> Vec<Entry> {
        match (&tool.source, &tool.requires) {
            (Source::Component(one), _) if one.execution.acl().is_none() => {
                let needs = CodeNeeds::of(&one.program, &self.catalog().applications.components);
                [needs.certain.entries(), needs.possible.entries()].concat()
            }
            (
                Source::BuiltIn(BuiltIn {
                    action: BuiltInAction::Sql | BuiltInAction::SqlTables,
                    ..
                }),
                _,
            ) => Vec::new(),
            (_, Requirement::Data { data, .. }) => {
                let subject = data.resource()[0];
                let on_it = held.iter().filter(|entry| entry.resource()[0] == subject).cloned();
                let is_owner = held.contains(Permission::Everything.entry());
                on_it.chain(is_owner.then(|| Entry::of(&format!("{subject}:*")))).collect()
            }
            _ => Vec::new(),
        }
    }

    fn least_role(
        &self,
        identity: &Identity,
        usage: &Usage,
        tools: &HashMap<&str, &Arc<Tool>>,
    ) -> LeastRole {
        let (catalog, authority) = (self.catalog(), &identity.authority);
        let held = catalog.roles.held_by(&identity.member);
        let mut role = LeastRole { caller: identity.caller.name.clone(), ..LeastRole::default() };
        let (mut named, mut others) = (Vec::new(), BTreeSet::new());
        for (path, calls) in &usage.paths {
            let Some(tool) = tools.get(&**path) else {
                let is_signpost = catalog.for_search.iter().any(|tool| tool.path.as_str() == path);
                role.uncovered += if is_signpost { 0 } else { *calls };
                continue;
            };
            role.calls += calls;
            let own = tool.requires.entries().map(|(_, entry)| entry.clone());
            match (tool.path.as_str().starts_with("mcp/tools/"), tool.is_write) {
                (false, _) => others.extend(own),
                (true, is_write) => {
                    named.extend(own);
                    (if is_write { &mut role.tools } else { &mut role.read })
                        .push(tool.name.clone());
                }
            }
            others.extend(self.needs_beyond(tool, held.entries()));
        }
        // No component lends its authority over somebody's own account.
        let beneath = usage.beneath.iter().filter_map(|path| tools.get(&**path));
        let personal = beneath.filter(|tool| catalog.is_personal(tool));
        others.extend(
            personal.flat_map(|tool| tool.requires.entries().map(|(_, entry)| entry.clone())),
        );
        for (node, fields) in &usage.graph {
            others.extend(
                fields.iter().map(|field| field_entry(node, field)).chain([query_entry(node)]),
            );
        }
        let nodes = catalog.applications.graph.iter().flat_map(|graph| &graph.mapping.nodes);
        let read_whole =
            nodes.filter(|(name, node)| node.rows.is_some() && others.contains(&query_entry(name)));
        others.extend(Vec::from_iter(read_whole.map(|(name, _)| all_rows_entry(name))));
        others.retain(|entry| authority.allows(entry));

        let is_unused =
            |entry: &&Entry| named.iter().chain(&others).all(|needed| !entry.covers(needed));
        role.unused = held.entries().iter().filter(is_unused).cloned().collect();
        let unused = catalog
            .permitted_for(authority)
            .filter(|tool| !usage.paths.contains_key(tool.path.as_str()));
        role.unused_tools = unused.map(|tool| tool.name.clone()).collect();
        LeastRole { acl: others.into_iter().collect(), ..role }
    }

    fn tools_by_path(&self) -> HashMap<&str, &Arc<Tool>> {
        let published = self.catalog().every_tool().filter_map(|found| found.published());
        published.map(|tool| (tool.path.as_str(), tool)).collect()
    }
}

impl Handle for SuggestRole {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let access = &caller.snapshot.access;
        let unknown = || {
            Error::NotFound(no_such(
                "token or person",
                &self.name,
                access.live().map(|one| &*one.caller.name),
            ))
        };
        let identity = access.named(&self.name).next().ok_or_else(unknown)?;
        let usage = caller.usage(self.since.since).await?.remove(&self.name).unwrap_or_default();
        Ok(caller.least_role(identity, &usage, &caller.tools_by_path()))
    }
}

impl Handle for ListUnused {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (since, access, tools) =
            (self.since.since, &caller.snapshot.access, caller.tools_by_path());
        let (usage, uses) = (
            caller.usage(since).await?,
            caller.workspace.node.uses.last_in(&caller.workspace.ledger).await?,
        );
        let lasting = access.oldest_first().filter(|one| {
            !matches!(one.token.purpose, Purpose::Access | Purpose::Browser)
                && one.caller.name != OPERATOR
        });
        let tokens = lasting.map(|one| (one.caller.name.clone(), uses.get(&one.token.id).copied()));
        let roles = usage.iter().filter_map(|(name, usage)| {
            Some(caller.least_role(access.named(name).next()?, usage, &tools))
        });
        let called = BTreeSet::from_iter(
            usage.values().flat_map(|one| one.paths.keys().chain(&one.beneath)).map(String::as_str),
        );
        let idle = caller.catalog().published.iter().filter(|tool| {
            !called.contains(tool.path.as_str()) && !matches!(tool.source, Source::BuiltIn(_))
        });
        Ok(Unused {
            tokens: tokens.filter(|(_, last)| *last < Some(since)).collect(),
            permissions: roles
                .filter(|role| !role.unused.is_empty())
                .map(|role| (role.caller, role.unused))
                .collect(),
            tools: idle.map(|tool| tool.name.clone()).collect(),
        })
    }
}

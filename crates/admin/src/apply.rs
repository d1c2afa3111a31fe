//! Making the store say what the configuration file says.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use api::resources::{ApplyFile, ApplyRequest, Plan, Step, Swing};
use authority::{Acl, Authority};
use catalog::{Access, Catalog, Identity};
use documents::Document;
use model::{Error, system};
use runtime::{Author, Node, Snapshot, Workspace};

use super::change::{Edit, Proposal};
use crate::change::{change, keep_up};
use crate::{Administration, Answered, Cleared, Handle};

/// Reads the node's own configuration file, provided that it has this digest. Only that file can
/// name a command.
pub type FileReader = Box<dyn Fn(&str) -> Result<Vec<Document>, String> + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Now,
    /// Only if no file was ever applied, so that an old node that restarts undoes nothing.
    IfFirst,
    /// Only says what would happen.
    Never,
}

fn edits(documents: &[Document], catalog: &Catalog, node: &Node) -> Result<Vec<Edit>, Error> {
    let wanted = HashSet::<_>::from_iter(documents.iter().map(|d| (d.kind.path(), &d.id)));
    let dropped =
        catalog.resources.iter().filter(|r| r.from_file && !wanted.contains(&(&*r.kind, &r.id)));
    let puts = documents
        .iter()
        .filter_map(|document| Edit::put(document, true, catalog, node).transpose());
    puts.chain(dropped.map(Edit::delete).map(Ok)).collect()
}

fn swings(before: &Snapshot, after: &Catalog) -> Vec<Swing> {
    let standing = |identity: &Identity, catalog: &Catalog| {
        (identity.authority.clone(), catalog.roles.held_by(&identity.member))
    };
    let holdings = |(authority, entries): &(Authority, Acl), catalog: &Catalog| {
        let tools = catalog.permitted_for(authority).map(|tool| tool.name.clone());
        BTreeSet::from_iter(tools.chain(entries.entries().iter().map(ToString::to_string)))
    };
    let access = Access::new(&before.holders, &after.roles);
    // Thousands of callers may stand alike, and each would be held against every tool.
    let (mut callers, mut differences) = (BTreeSet::new(), HashMap::new());
    let distinct = before.access.oldest_first().filter(|old| callers.insert(&old.caller.name));
    let swings = distinct.filter_map(|old| {
        let new = standing(access.identify(old.token.digest).ok()?, after);
        let both = differences.entry([standing(old, &before.catalog), new]);
        let [gains, loses] = both.or_insert_with_key(|[old, new]| {
            let (old, new) = (holdings(old, &before.catalog), holdings(new, after));
            [&new - &old, &old - &new].map(Vec::from_iter)
        });
        let (caller, gains, loses) = (old.caller.name.clone(), gains.clone(), loses.clone());
        (!gains.is_empty() || !loses.is_empty()).then_some(Swing { caller, gains, loses })
    });
    swings.collect()
}

async fn apply(
    workspace: &Arc<Workspace>,
    documents: Vec<Document>,
    asking: Option<&Cleared>,
    when: When,
) -> Result<Plan, Error> {
    let is_watched = asking.is_some();
    let author = |now: &Arc<Snapshot>| match asking {
        Some(caller) => Ok(caller.as_of(now)?.author()),
        None => Ok(Author::gateway(system("file"))),
    };
    let plan = move |before: &Arc<Snapshot>, workspace: &Workspace| {
        let edits = edits(&documents, &before.catalog, &workspace.node)?;
        let (proposal, after) = Proposal::vetted(edits, &before.policy, workspace.basis())?;
        Ok((proposal, if is_watched { swings(before, &after.catalog) } else { Vec::new() }))
    };
    let proceeds = |transaction: &mut store::Transaction| {
        let was_configured = transaction.mark_configured();
        when == When::Now || when == When::IfFirst && !was_configured
    };
    let (steps, swings, is_applied) = change(workspace, author, plan, proceeds).await?;
    Ok(Plan { steps, swings, is_applied, replay: None })
}

impl Administration {
    /// Stores the secrets that have changed between two readings of the same file, where the store
    /// still holds the earlier one. So a node with an old file undoes nothing.
    pub async fn rotate(
        &self,
        earlier: Vec<Document>,
        now: Vec<Document>,
    ) -> Result<Vec<Step>, Error> {
        let plan = move |before: &Snapshot, node: &Node| {
            let mut edits = Vec::new();
            for (old, new) in earlier.iter().zip(&now) {
                if new.is_rotation_of(old)
                    && let Some(stored) = before.catalog.resource(old.kind, &old.id)
                    && stored.from_file
                    && stored.spec == old.spec
                    && old.has_secret_of(stored, &node.vault)?
                {
                    edits.extend(Edit::put(new, true, &before.catalog, node)?);
                }
            }
            Ok(edits)
        };
        keep_up(&self.gateway.default, system("file"), plan).await
    }

    pub async fn apply_file(&self, documents: Vec<Document>, when: When) -> Result<Plan, Error> {
        apply(&self.gateway.default, documents, None, when).await
    }
}

impl Handle for ApplyFile {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { request: ApplyRequest { digest, dry_run } } = self;
        if !caller.workspace.is_default() {
            return Err(Error::Forbidden(
                "the file describes the workspace `default` alone".into(),
            ));
        }
        let documents = (caller.administration().read_file)(&digest).map_err(Error::Invalid)?;
        let when = if dry_run { When::Never } else { When::Now };
        apply(&caller.workspace, documents, Some(&caller), when).await
    }
}

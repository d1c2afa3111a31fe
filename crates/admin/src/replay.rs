//! Trying another policy on past calls.

use std::collections::HashSet;

use api::JsonLines;
use api::governing::{Replay, Trial};
use budget::tab;
use catalog::Catalog;
use futures_util::{StreamExt as _, stream};
use model::{Error, Permission};
use runtime::Node;

use crate::change::{Edit, preview};
use crate::{Answered, Cleared, Handle};

/// Each outline keeps the secret that is stored under its id. A connection that has none has had no
/// calls either, unless it takes the place of the only one that goes.
fn edits(trial: Trial, catalog: &Catalog, node: &Node) -> Result<Vec<Edit>, Error> {
    let named = HashSet::<_>::from_iter(
        trial.documents.iter().map(|one| (one.kind.clone(), one.id.clone())),
    );
    let of_the_file = catalog.resources.iter().filter(|one| trial.is_whole_file && one.from_file);
    let gone = Vec::from_iter(
        of_the_file.filter(|one| !named.contains(&(one.kind.clone(), one.id.clone()))),
    );
    let mut edits = Vec::new();
    for outline in trial.documents {
        let stored =
            catalog.resources.iter().find(|one| one.kind == outline.kind && one.id == outline.id);
        let mut of_its_kind = gone.iter().copied().filter(|one| one.kind == outline.kind);
        let forerunner = of_its_kind.next().filter(|_| of_its_kind.next().is_none());
        let secret = stored
            .or(forerunner)
            .filter(|one| one.sealed.is_some())
            .map(|one| one.secret(&node.vault));
        let Some(document) = outline.with_secret(secret.transpose()?) else { continue };
        let from_file = stored.map_or(trial.is_whole_file, |one| one.from_file);
        edits.extend(Edit::put(&document, from_file, catalog, node)?);
    }
    edits.extend(gone.into_iter().map(Edit::delete));
    Ok(edits)
}

impl Handle for Replay {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (live, since) = (caller.snapshot.clone(), self.trial.since);
        let building = caller.workspace.compile(move |workspace| {
            preview(
                &edits(self.trial, &live.catalog, &workspace.node)?,
                &live.policy,
                workspace.basis(),
            )
        });
        let (workspace, live) = (caller.workspace.clone(), caller.snapshot.clone());
        let replay = runtime::Replay::begin(workspace, live, building.await?, since).await?;
        let records = Some(replay.records());
        let pages = stream::try_unfold((caller.claim(), replay), async |(claim, mut replay)| {
            claim.confirm().await?.require(Permission::Everything.entry())?;
            tab::give_way().await;
            let line = replay.next().await?.map(|line| format!("{}\n", serde_json::json!(line)));
            Ok(line.map(|line| (line, (claim, replay))))
        });
        Ok(JsonLines { records, pages: pages.boxed() })
    }
}

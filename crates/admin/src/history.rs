//! Reading the chain.

use std::sync::Arc;

use api::JsonLines;
use api::history::{
    EraseReceipt, ExportRange, ExportReceipts, FollowReceipts, Gap, GetReceipt, GetReceiptsKey,
    GetSignedHead, Receipt, Recover, SearchReceipts, Story,
};
use budget::tab;
use futures_util::{StreamExt as _, stream};
use jiff::Timestamp;
use model::{Error, Permission, Rank, ReceiptFilter, Stretch, WorkspaceId};
use receipts::{About, Change, Event, Outcome, Record};
use runtime::Task;
use serde_json::json;
use store::{Loss, Notary, RecordPair};

use crate::{Answered, Cleared, Handle};

/// How many records are followed from a receipt towards the head when it is looked at.
const VOUCHING_RECORDS_MAX: u64 = 2000;

/// What a search may hold while it reads.
const SEARCH_BYTES: usize = 32 << 20;
const FOLLOWING_PAUSE: std::time::Duration = std::time::Duration::from_millis(250);
/// Stands for words from outside that a receipt has, and that are not at hand.
const UNSEEN: &str = "what was said has been erased, or takes `receipts:arguments` to see";

fn kept_aside(record: &Record) -> Option<String> {
    record.kept.as_ref()?.aside.clone()
}

/// All that was said if that is at hand, and otherwise the gateway's own part of it.
fn cause_of(record: &Record, own: Option<&String>) -> Option<String> {
    let unseen = record.aside.map(|_| UNSEEN);
    let parts = Vec::from_iter(own.map(String::as_str).into_iter().chain(unseen));
    kept_aside(record).or((!parts.is_empty()).then(|| parts.join("; ")))
}

fn receipt_of(RecordPair { opening, closing }: RecordPair, sees_kept: bool) -> Receipt {
    let ending = closing.as_ref().unwrap_or(&opening);
    let last = &ending.event;
    let (reason, cause) = match last {
        Event::Failed { reason, detail, .. } => {
            (Some(json!(reason)), cause_of(ending, detail.as_ref()))
        }
        Event::Denied { reason, detail, .. } => {
            (Some(json!(reason)), cause_of(ending, Some(detail)))
        }
        _ => (None, None),
    };
    let (approval, awaits, aside) = match &opening.event {
        Event::Denied { awaits, .. } => (None, awaits.as_deref().map(Into::into), None),
        Event::Called { approval, .. } => (approval.clone(), None, kept_aside(&opening)),
        _ => (None, None, kept_aside(&opening)),
    };
    let subject = opening.event.subject();
    let (flow, touched, watched) = match &opening.event {
        Event::Called { flow, touched, watched, .. } => {
            (flow.as_deref(), touched.as_deref(), watched.clone())
        }
        _ => (None, None, Vec::new()),
    };
    let screened = match last {
        Event::Observed { screened, .. } | Event::Failed { screened, .. } => screened.as_deref(),
        _ => None,
    };
    let extras = aside.as_deref().filter(|_| subject.is_some()).and_then(mcp::Members::of);
    let had_kept = opening.event.payload().is_some() || opening.aside.is_some();
    Receipt {
        erased: sees_kept && had_kept && opening.kept.is_none(),
        code: if let Event::Failed { code, .. } = last { code.clone() } else { None },
        task: opening.event.task().map(Into::into),
        task_name: extras.and_then(|all| all.get("task")),
        flow: flow.cloned(),
        touched: touched.cloned(),
        watched,
        screened: screened.cloned(),
        seq: opening.seq,
        at: opening.at,
        actor: opening.event.actor().clone(),
        change: if let Event::Changed { change, .. } = last { Some(change.clone()) } else { None },
        call: subject.map(|subject| subject.call),
        tool: subject.map(|subject| subject.tool.clone()),
        outcome: subject.map(|_| last.outcome().unwrap_or(Outcome::Unknown)),
        reason: reason.and_then(|reason| reason.as_str().map(Into::into)),
        cause,
        micros: last.micros(),
        count: Some(last.count()).filter(|count| *count > 1),
        parent: subject.and_then(|subject| subject.parent),
        via: subject.map(|subject| subject.via.clone()),
        hash: opening.hash,
        approval,
        job: subject.and_then(|subject| subject.job.as_deref().map(Into::into)),
        awaits,
        aside,
        closed: closing.as_ref().map(|closing| closing.seq),
        arguments: opening.kept.and_then(|kept| kept.text),
        result: closing.and_then(|closing| closing.kept?.text),
    }
}

impl Cleared {
    async fn receipt(&self, seq: u64) -> Result<Receipt, Error> {
        let only = |changes| ReceiptFilter {
            after: Some(seq.saturating_sub(1)),
            before: Some(seq.saturating_add(1)),
            changes,
            ..ReceiptFilter::default()
        };
        let found = [self.receipts(&only(false)).await?, self.receipts(&only(true)).await?];
        let receipt = found.into_iter().flatten().next();
        receipt.ok_or_else(|| {
            Error::NotFound(format!("there is no receipt {seq}; a call goes by its first record"))
        })
    }

    /// Newest first.
    async fn receipts(&self, filter: &ReceiptFilter) -> Result<Vec<Receipt>, Error> {
        let sees_kept = self.may(Permission::SeeArguments);
        let entries = self.workspace.ledger.search(filter, sees_kept).await?;
        Ok(entries.into_iter().map(|entry| receipt_of(entry, sees_kept)).collect())
    }

    /// The organization's owners and admins, who could read it while it was there, still can.
    async fn deleted_chain(&self, id: &WorkspaceId) -> Result<Arc<Notary>, Error> {
        if !self.workspace.is_default() || self.identity.member.rank == Rank::Member {
            let who = "this needs an owner or admin, in the default workspace";
            return Err(Error::Forbidden(who.into()));
        }
        let store = self.store();
        let is_known = store.chains().await?.iter().any(|known| known == id);
        if !is_known || store.workspace(id, None).await?.is_some() {
            return Err(Error::NotFound(format!("no deleted workspace has the id `{id}`")));
        }
        Ok(self.gateway().chain(id).await?.1)
    }
}

impl Handle for SearchReceipts {
    async fn handle(mut self, caller: Cleared) -> Answered<Self> {
        if let Some(name) = self.filter.task.as_mut().filter(|task| !Task::is_id(task)) {
            caller.require(Permission::SeeArguments.entry())?;
            *name = Task::named(name, &caller.workspace.node.vault).id;
        }
        tab::reserve(SEARCH_BYTES).await;
        caller.receipts(&self.filter).await
    }
}

impl Handle for GetReceipt {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { seq } = self;
        let receipt = caller.receipt(seq).await?;
        let within = ReceiptFilter {
            parent: receipt.call,
            after: Some(seq),
            before: receipt.closed,
            until: Some(receipt.at + caller.workspace.node.limits.conversation),
            limit: Some(ReceiptFilter::LIMIT_MAX),
            ..ReceiptFilter::default()
        };
        let mut nested =
            if receipt.call.is_some() { caller.receipts(&within).await? } else { Vec::new() };
        nested.reverse();
        let soundness = caller.workspace.notary.vouch(seq, VOUCHING_RECORDS_MAX).await?;
        Ok(Story { receipt, nested, soundness })
    }
}

impl Handle for ExportReceipts {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { range: ExportRange { since, until, deleted } } = self;
        if since.is_some_and(|since| since > Timestamp::now()) {
            return Err(Error::Invalid("that period has not begun".into()));
        }
        caller.workspace.summarise_floods().await;
        let with_kept = caller.may(Permission::SeeArguments);
        let notary = match deleted {
            Some(id) => caller.deleted_chain(&id).await?,
            None => caller.workspace.notary.clone(),
        };
        let export = notary.export(Stretch { since, until }, with_kept).await?;
        let pruned = "no record of that time is left, and any that there were have been pruned";
        let export = export.ok_or_else(|| Error::NotFound(pruned.into()))?;
        let records = export.records();
        let needed = if with_kept { Permission::SeeArguments } else { Permission::ReadReceipts };
        let pages =
            stream::try_unfold((caller.claim(), export), move |(claim, mut export)| async move {
                claim.confirm().await?.require(needed.entry())?;
                Ok(export.next().await?.map(|page| (page, (claim, export))))
            });
        Ok(JsonLines { records: Some(records), pages: pages.boxed() })
    }
}

impl Handle for GetSignedHead {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let notary = &caller.workspace.notary;
        let head = notary.checkpoint().await?;
        match notary.fault().await {
            Some(fault) => Err(Error::Conflict(format!("the chain is damaged: {fault}"))),
            None => Ok(notary.sign(About::Head, head)),
        }
    }
}

impl Handle for FollowReceipts {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let after = self.from.after.unwrap_or(caller.workspace.ledger.head().await?.seq);
        let pages = stream::try_unfold((caller.claim(), after), async |(claim, after)| {
            loop {
                let session = claim.confirm().await?;
                session.require(Permission::ReadReceipts.entry())?;
                let with_kept = session.may(Permission::SeeArguments);
                match session.workspace.ledger.lines_after(after, with_kept).await? {
                    Some((lines, last)) => return Ok(Some((lines, (claim, last)))),
                    None => tokio::time::sleep(FOLLOWING_PAUSE).await,
                }
            }
        });
        let pages = pages.take_until(caller.workspace.node.draining.clone().cancelled_owned());
        Ok(JsonLines { records: None, pages: pages.boxed() })
    }
}

impl Handle for EraseReceipt {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { seq } = self;
        caller.require(Permission::ReadReceipts.entry())?;
        let Receipt { closed, approval, awaits, change, job, .. } = caller.receipt(seq).await?;
        let (mut amendment, caller) = caller.amend().await?;
        for record in [seq].into_iter().chain(closed) {
            amendment.erase(record).await?;
        }
        let decided = change.filter(|change| change.action.starts_with("approval."));
        let named = approval.map(|one| one.id).or(decided.map(|one| one.target));
        if let Some(id) = named.map(Into::into).or(awaits) {
            amendment.erase_approval(&id).await?;
        }
        if let Some(id) = job
            && let Some(mut job) = caller.workspace.ledger.job(&id).await?
        {
            job.run.error = job.run.error.map(|_| "erased".into());
            match job.run.finished_at {
                Some(_) => amendment.delete_job(&id).await?,
                // It needs its parameters for another attempt.
                None => amendment.put_job(&job).await?,
            }
        }
        let receipt = Change::new("receipt.erased", &seq.to_string(), json!(null));
        amendment.commit([receipt]).await.map(drop)
    }
}

impl Handle for GetReceiptsKey {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        Ok(caller.workspace.notary.public_key())
    }
}

impl Handle for Recover {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        // Whoever can write the database can make any other token, and must not get a chain signed.
        if *caller.workspace.node.operator.lock() != Some(caller.identity.token.digest) {
            let how = "run this on a node, with the operator's token in its data folder";
            return Err(Error::Forbidden(how.into()));
        }
        let gaps = caller.gateway().recover(caller.actor()).await?.into_iter();
        Ok(gaps
            .map(|(workspace, Loss { lost, found, .. })| Gap { workspace, lost, found })
            .collect())
    }
}

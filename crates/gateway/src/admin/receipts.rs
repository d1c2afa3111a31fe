//! Reading the chain.

use std::sync::Arc;

use futures_util::{Stream, StreamExt as _, stream};
use jiff::Timestamp;
use model::Permission;
use receipts::{
    About, Actor, Approved, Change, Checkpoint, Digest, Event, Outcome, PublicKey, Record,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{DEFAULT_WORKSPACE, Entry, Filter, Notary, Rank, Soundness, Stretch};
use uuid::Uuid;

use crate::{Error, Gateway, Session};

/// How many records are followed from a receipt towards the head when it is looked at.
const VOUCHING_RECORDS_MAX: u64 = 2000;

const FOLLOWING_PAUSE: std::time::Duration = std::time::Duration::from_millis(250);
/// Stands for words from outside that a receipt has, and that are not at hand.
const UNSEEN: &str = "what was said has been erased, or takes `receipts:arguments` to see";

/// A call with its outcome, a denial or a change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub seq: u64,
    pub at: Timestamp,
    #[serde(flatten)]
    pub actor: Actor,
    #[serde(flatten)]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    pub hash: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approved>,
    /// The `seq` of the record of its outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub micros: Option<u64>,
    /// In the summary of a flood of denials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// What the client sent along with the arguments, or an approver's note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aside: Option<String>,
    /// The job that it is a run of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// The approval that a denied call waits for, or was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaits: Option<String>,
}

fn kept_aside(record: &Record) -> Option<String> {
    record.kept.as_ref()?.aside.clone()
}

/// All that was said if that is at hand, and otherwise the gateway's own part of it.
fn cause_of(record: &Record, own: Option<&String>) -> Option<String> {
    let unseen = record.aside.map(|_| UNSEEN);
    let parts = Vec::from_iter(own.map(String::as_str).into_iter().chain(unseen));
    kept_aside(record).or((!parts.is_empty()).then(|| parts.join("; ")))
}

impl From<Entry> for Receipt {
    fn from(Entry { opening, closing }: Entry) -> Self {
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
        let (awaits, aside) = match &opening.event {
            Event::Denied { awaits, .. } => (awaits.clone(), None),
            _ => (None, kept_aside(&opening)),
        };
        let subject = opening.event.subject();
        Self {
            seq: opening.seq,
            at: opening.at,
            actor: opening.event.actor().clone(),
            change: if let Event::Changed { change, .. } = last {
                Some(change.clone())
            } else {
                None
            },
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
            approval: if let Event::Called { approval, .. } = &opening.event {
                approval.clone()
            } else {
                None
            },
            job: subject.and_then(|subject| subject.job.clone()),
            awaits,
            aside,
            closed: closing.as_ref().map(|closing| closing.seq),
            arguments: opening.kept.and_then(|kept| kept.text),
            result: closing.and_then(|closing| closing.kept?.text),
        }
    }
}

/// One receipt, with the calls that it made and its place in the chain.
pub struct Story {
    pub receipt: Receipt,
    /// Oldest first.
    pub nested: Vec<Receipt>,
    pub soundness: Soundness,
}

impl Session {
    async fn receipt(&self, seq: u64) -> Result<Receipt, Error> {
        let only = |changes| Filter {
            after: Some(seq.saturating_sub(1)),
            before: Some(seq.saturating_add(1)),
            changes,
            ..Filter::default()
        };
        let found = [self.receipts(&only(false)).await?, self.receipts(&only(true)).await?];
        let receipt = found.into_iter().flatten().next();
        receipt.ok_or_else(|| {
            Error::NotFound(format!("there is no receipt {seq}; a call goes by its first record"))
        })
    }

    pub async fn story(&self, seq: u64) -> Result<Story, Error> {
        let receipt = self.receipt(seq).await?;
        let (parent, before, limit) = (receipt.call, receipt.closed, Some(Filter::LIMIT_MAX));
        let until = Some(receipt.at + self.workspace.node.limits.conversation);
        let within = Filter { parent, after: Some(seq), before, until, limit, ..Filter::default() };
        let mut nested = if parent.is_some() { self.receipts(&within).await? } else { Vec::new() };
        nested.reverse();
        let soundness = self.workspace.notary.vouch(seq, VOUCHING_RECORDS_MAX).await?;
        Ok(Story { receipt, nested, soundness })
    }

    /// Newest first.
    pub async fn receipts(&self, filter: &Filter) -> Result<Vec<Receipt>, Error> {
        self.require(Permission::ReadReceipts)?;
        let entries =
            self.workspace.ledger.search(filter, self.may(Permission::SeeArguments)).await?;
        Ok(entries.into_iter().map(Receipt::from).collect())
    }

    /// The organization's owners and admins, who could read it while it was there, still can.
    async fn deleted_chain(&self, gateway: &Gateway, id: &str) -> Result<Arc<Notary>, Error> {
        if self.workspace.id() != DEFAULT_WORKSPACE || self.identity.member.rank == Rank::Member {
            let who = "this needs an owner or admin, in the default workspace";
            return Err(Error::Forbidden(who.into()));
        }
        let store = &self.workspace.node.store;
        let is_known = store.chains().await?.iter().any(|known| known == id);
        if !is_known || !store.workspaces(Some(id), "").await?.is_empty() {
            return Err(Error::NotFound(format!("no deleted workspace has the id `{id}`")));
        }
        Ok(gateway.chain(id).await?.1)
    }

    /// How many records there are, and pages of JSON Lines. They end with the token. `deleted` is
    /// the id of a workspace to export in place of this one.
    pub async fn export_receipts(
        &self,
        gateway: &Gateway,
        deleted: Option<&str>,
        stretch: Stretch,
    ) -> Result<(u64, impl Stream<Item = Result<String, Error>> + use<>), Error> {
        self.require(Permission::ReadReceipts)?;
        if stretch.since.is_some_and(|since| since > Timestamp::now()) {
            return Err(Error::Invalid("that period has not begun".into()));
        }
        self.workspace.floods.summarise(&self.workspace.writer).await;
        let with_kept = self.may(Permission::SeeArguments);
        let notary = match deleted {
            Some(id) => self.deleted_chain(gateway, id).await?,
            None => self.workspace.notary.clone(),
        };
        let export = notary.export(stretch, with_kept).await?;
        let pruned = "no record of that time is left, and any that there were have been pruned";
        let export = export.ok_or_else(|| Error::NotFound(pruned.into()))?;
        let records = export.records();
        let needed = if with_kept { Permission::SeeArguments } else { Permission::ReadReceipts };
        let pages =
            stream::try_unfold((self.claim(), export), move |(claim, mut export)| async move {
                claim.confirm().await?.require(needed)?;
                Ok(export.next().await?.map(|page| (page, (claim, export))))
            });
        Ok((records, pages))
    }

    /// The head of the chain, signed, for keeping elsewhere.
    pub async fn signed_head(&self) -> Result<Checkpoint, Error> {
        self.require(Permission::ReadReceipts)?;
        let notary = &self.workspace.notary;
        let head = notary.checkpoint().await?;
        match notary.fault().await {
            Some(fault) => Err(Error::Conflict(format!("the chain is damaged: {fault}"))),
            None => Ok(notary.sign(About::Head, head)),
        }
    }

    /// Pages of JSON Lines as they are written, from the record after `after` or else from now on.
    /// It ends with the token, or when the node stops.
    pub async fn follow_receipts(
        &self,
        after: Option<u64>,
    ) -> Result<impl Stream<Item = Result<String, Error>> + use<>, Error> {
        self.require(Permission::ReadReceipts)?;
        let after = after.unwrap_or(self.workspace.ledger.head().await?.seq);
        let pages = stream::try_unfold((self.claim(), after), async |(claim, after)| {
            loop {
                let session = claim.confirm().await?;
                session.require(Permission::ReadReceipts)?;
                let with_kept = session.may(Permission::SeeArguments);
                match session.workspace.ledger.lines_after(after, with_kept).await? {
                    Some((lines, last)) => return Ok(Some((lines, (claim, last)))),
                    None => tokio::time::sleep(FOLLOWING_PAUSE).await,
                }
            }
        });
        Ok(pages.take_until(self.workspace.node.draining.clone().cancelled_owned()))
    }

    /// Erases all that is kept beside one receipt, and what its approval and its job hold of it.
    pub async fn erase_receipt(&self, seq: u64) -> Result<(), Error> {
        let Receipt { closed, approval, awaits, change, job, .. } = self.receipt(seq).await?;
        let (mut amendment, session) = self.amend().await?;
        session.require(Permission::EraseReceipts)?;
        for record in [seq].into_iter().chain(closed) {
            amendment.erase(record).await?;
        }
        let decided = change.filter(|change| change.action.starts_with("approval."));
        if let Some(id) = approval.map(|one| one.id).or(awaits).or(decided.map(|one| one.target)) {
            amendment.erase_approval(&id).await?;
        }
        if let Some(id) = job
            && let Some(mut job) = self.workspace.ledger.job(&id).await?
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

    pub fn receipts_key(&self) -> Result<PublicKey, Error> {
        self.require(Permission::ReadReceipts)?;
        Ok(self.workspace.notary.public_key())
    }
}

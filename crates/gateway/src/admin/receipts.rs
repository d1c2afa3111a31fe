//! Reading the chain.

use futures_util::{Stream, StreamExt as _, stream};
use jiff::Timestamp;
use receipts::{Actor, Approved, Change, Checkpoint, Digest, Event, Outcome, PublicKey};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Entry, Export, Filter, Soundness, Stretch};
use uuid::Uuid;

use crate::{Error, Session};

/// How many records are followed from a receipt towards the head when it is looked at.
const VOUCHING_RECORDS_MAX: u64 = 2000;

const FOLLOWING_PAUSE: std::time::Duration = std::time::Duration::from_millis(250);
pub(super) const READ: &str = "receipts:read";
const ARGUMENTS: &str = "receipts:arguments";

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
}

impl From<Entry> for Receipt {
    fn from(Entry { opening, closing }: Entry) -> Self {
        let last = &closing.as_ref().unwrap_or(&opening).event;
        let (reason, cause) = match last {
            Event::Failed { reason, detail, .. } => (Some(json!(reason)), detail.clone()),
            Event::Denied { reason, detail, .. } => (Some(json!(reason)), Some(detail.clone())),
            _ => (None, None),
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
            closed: closing.as_ref().map(|closing| closing.seq),
            arguments: opening.kept.map(|kept| kept.text),
            result: closing.and_then(|closing| closing.kept).map(|kept| kept.text),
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
        self.require(READ)?;
        let entries = self.workspace.ledger.search(filter, self.may(ARGUMENTS)).await?;
        Ok(entries.into_iter().map(Receipt::from).collect())
    }

    pub async fn export_receipts(&self, stretch: Stretch) -> Result<Export, Error> {
        self.require(READ)?;
        self.workspace.floods.summarise(&self.workspace.writer).await;
        let export = self.workspace.notary.export(stretch, self.may(ARGUMENTS)).await?;
        export.ok_or_else(|| Error::NotFound("there is no record in that time".into()))
    }

    /// The head of the chain, signed, for keeping elsewhere.
    pub async fn signed_head(&self) -> Result<Checkpoint, Error> {
        self.require(READ)?;
        let notary = &self.workspace.notary;
        let head = notary.checkpoint().await?;
        match notary.fault().await {
            Some(fault) => Err(Error::Conflict(format!("the chain is damaged: {fault}"))),
            None => Ok(notary.sign(None, head)),
        }
    }

    /// Pages of JSON Lines as they are written, from the record after `after` or else from now on.
    /// It ends with the token, or when the node stops.
    pub async fn follow_receipts(
        &self,
        after: Option<u64>,
    ) -> Result<impl Stream<Item = Result<String, Error>> + use<>, Error> {
        self.require(READ)?;
        let after = after.unwrap_or(self.workspace.ledger.head().await?.seq);
        let pages = stream::try_unfold((self.claim(), after), async |(claim, after)| {
            loop {
                let session = claim.confirm().await?;
                session.require(READ)?;
                match session.workspace.ledger.lines_after(after, session.may(ARGUMENTS)).await? {
                    Some((lines, last)) => return Ok(Some((lines, (claim, last)))),
                    None => tokio::time::sleep(FOLLOWING_PAUSE).await,
                }
            }
        });
        Ok(pages.take_until(self.workspace.node.draining.clone().cancelled_owned()))
    }

    /// Erases the arguments and the result that are kept beside one receipt.
    pub async fn erase_receipt(&self, seq: u64) -> Result<(), Error> {
        let Receipt { closed, .. } = self.receipt(seq).await?;
        let (mut transaction, session) = self.edit().await?;
        session.require("receipts:erase")?;
        for record in [seq].into_iter().chain(closed) {
            transaction.erase(record).await?;
        }
        let change = Change::new("receipt.erased", &seq.to_string(), json!(null));
        transaction.record(&session.actor(), change).await?;
        self.workspace.commit(transaction).await.map(drop)
    }

    pub fn receipts_key(&self) -> Result<PublicKey, Error> {
        self.require(READ)?;
        Ok(self.workspace.notary.public_key())
    }
}

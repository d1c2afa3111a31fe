//! The one path of every change: lock, check the author, write, compare what is held before and
//! after, record, commit.
//!
//! Nothing else above the store opens a transaction, which Clippy sees to.

mod gains;

use std::sync::Arc;

use authority::{Authority, Entry};
use budget::tab;
use catalog::{Principal, standing};
use clock::Moment;
use derive_more::{Deref, DerefMut};
use documents::UpstreamSpec;
use futures_util::future::BoxFuture;
use jiff::{SignedDuration, Timestamp};
use model::flow::Taint;
use model::{
    Error, Member, PrincipalId, Resource, ResourceId, TokenId, Validity, WorkspaceId, system,
};
use receipts::{Actor, Change};
use serde_json::{Value, json};
use store::{Mark, Transaction};
use tokio::time::Instant;

use crate::workspace::Workspace;
use crate::{Session, Snapshot};

/// Who makes a change, as they stand under the lock.
pub struct Author {
    actor: Actor,
    /// `None` for the gateway, which acts on the word of its file, its provider or its clock.
    means: Option<Means>,
}

/// All that an author can hand out.
struct Means {
    member: Arc<Member>,
    authority: Authority,
}

impl Author {
    pub fn gateway(actor: Actor) -> Self {
        Self { actor, means: None }
    }

    /// A person who has just shown who they are, with all that they hold in this workspace.
    pub fn person(
        id: &PrincipalId,
        client: Option<String>,
        snapshot: &Snapshot,
    ) -> Result<Self, Error> {
        let member = snapshot.holders.member(id).ok_or(Error::NotMember)?.clone();
        let authority = Authority::new(snapshot.catalog.roles.held_by(&member));
        let actor = Actor { client, ..Actor::named(&member.name) };
        Ok(Self { actor, means: Some(Means { member, authority }) })
    }

    /// The token that it is to be known by.
    pub fn with_token(self, id: &TokenId) -> Self {
        Self { actor: Actor { token: Some(id.to_string()), ..self.actor }, ..self }
    }
}

/// A change under way. Dropping it undoes it.
#[derive(Deref, DerefMut)]
pub struct Amendment<'a> {
    /// The workspace as it was locked.
    pub before: Arc<Snapshot>,
    workspace: &'a Arc<Workspace>,
    #[deref]
    #[deref_mut]
    transaction: Transaction<'a>,
    author: Author,
    /// What roles and code are given, besides the transaction's own gifts.
    lent: Vec<Entry>,
    locked_at: Instant,
}

impl<'a> Amendment<'a> {
    /// Has a new token or job begin with what `maker` has read as `holder`, for so much `longer`.
    pub async fn bequeath(
        &mut self,
        holder: (&WorkspaceId, &str),
        maker: &Principal,
        heir: &str,
        longer: SignedDuration,
    ) -> Result<(), Error> {
        self.transaction.pass_readings_on(holder, heir, longer).await?;
        if maker.is_a_persons() {
            let until = Moment::now() + longer + self.workspace.oversight(&self.before).flow.memory;
            let tool = "a person's client".into();
            self.transaction
                .mark(&Mark { holder: heir.into(), taint: Taint::Private, tool, until })
                .await?;
        }
        Ok(())
    }

    /// Notes that the change puts these permissions to new use.
    pub fn lend(&mut self, entries: Vec<Entry>) {
        self.lent.extend(entries);
    }

    /// Holds its author to what a token of another workspace has, and its holder has in this one.
    pub fn hold_to(&mut self, session: &Session) -> Result<(), Error> {
        let (token, here) = (&session.identity.token, &self.before);
        let (member, held) =
            standing(token, &here.holders, &here.catalog.roles).ok_or(Error::NotMember)?;
        let authority = session.identity.authority.clone().narrow(&held);
        self.author.means = Some(Means { member, authority });
        Ok(())
    }

    pub fn author_may(&self, entry: &Entry) -> bool {
        self.author.means.as_ref().is_none_or(|means| means.authority.allows(entry))
    }

    /// A receipt with a person's own words, which are kept beside the chain.
    pub async fn record_with_note(
        &mut self,
        receipt: Change,
        note: Option<&str>,
    ) -> Result<(), Error> {
        let kept = note.map(|note| self.before.catalog.secrets.keep(None, Some(note)));
        Ok(self.transaction.record(&self.author.actor, receipt, kept.as_ref()).await?)
    }

    /// Fails if anybody would gain what the author lacks. Only bookkeeping goes without a receipt,
    /// and the store holds it to that. Gives the workspace as it then is.
    pub fn commit(
        self,
        receipts: impl IntoIterator<Item = Change>,
    ) -> BoxFuture<'a, Result<Arc<Snapshot>, Error>> {
        Box::pin(self.commit_with(Vec::from_iter(receipts)))
    }

    /// Commits whether a credential works, unless `tried` has been given another since.
    pub async fn judge_credential(
        mut self,
        tried: &Arc<UpstreamSpec>,
        why_not: Option<&str>,
    ) -> Result<(), Error> {
        let catalog = self.before.catalog.clone();
        let current = catalog.upstreams().find(|(_, one)| Arc::ptr_eq(one, tried));
        let Some((resource, _)) = current else { return Ok(()) };
        let (is_valid, cause) = (why_not.is_none(), why_not.map(Into::into));
        let validity = Some(Validity { is_valid, at: Timestamp::now(), cause });
        self.put_resource(&Resource { validity, ..resource.clone() }).await?;
        let (action, detail) = match why_not {
            Some(cause) => ("connection.invalidated", json!({ "cause": cause })),
            None => ("connection.revalidated", json!({})),
        };
        self.commit([Change::new(action, &resource.id, detail)]).await.map(drop)
    }

    /// Commits the deletion of resources that nothing else rests on.
    pub async fn discard(mut self, ids: &[ResourceId]) -> Result<(), Error> {
        let (catalog, mut receipts) = (self.before.catalog.clone(), Vec::new());
        for resource in catalog.resources.iter().filter(|resource| ids.contains(&resource.uid)) {
            self.delete_resource(&resource.uid).await?;
            receipts.push(Change::new("resource.deleted", &resource.uri(), Value::Null));
        }
        self.commit(receipts).await.map(drop)
    }

    async fn commit_with(mut self, receipts: Vec<Change>) -> Result<Arc<Snapshot>, Error> {
        if let Some(means) = &self.author.means {
            means.require_to_lend(&self.lent)?;
            means.require_to_give(self.transaction.gifts(), &self.before)?;
        }
        for receipt in receipts {
            self.record_with_note(receipt, None).await?;
        }
        let version = self.transaction.version();
        self.transaction.commit().await?;
        tab::charge_lock_since(self.locked_at);
        self.workspace.catch_up(version).await
    }
}

impl Workspace {
    /// Locks the workspace on every node. `author` is asked about its state under that lock.
    pub async fn amend_as(
        self: &Arc<Self>,
        author: impl FnOnce(&Arc<Snapshot>) -> Result<Author, Error>,
    ) -> Result<Amendment<'_>, Error> {
        let (transaction, before) = self.lock().await?;
        let author = author(&before)?;
        Ok(Amendment {
            before,
            workspace: self,
            transaction,
            author,
            lent: Vec::new(),
            locked_at: Instant::now(),
        })
    }

    fn lock(self: &Arc<Self>) -> BoxFuture<'_, Result<(Transaction<'_>, Arc<Snapshot>), Error>> {
        Box::pin(async {
            loop {
                // No receipt is written under the lock, so no catalog is built under it.
                self.current().await?;
                #[expect(clippy::disallowed_methods, reason = "this is the one place")]
                let transaction = self.ledger.begin().await?;
                let before = self.follow(transaction.version()).await?;
                if before.unbuilt.is_empty() {
                    return Ok((transaction, before));
                }
            }
        })
    }

    /// On the gateway's own account, as the `part` of it that receipts name.
    pub async fn amend(self: &Arc<Self>, part: &str) -> Result<Amendment<'_>, Error> {
        self.amend_as(|_| Ok(Author::gateway(system(part)))).await
    }
}

impl Session {
    pub fn author(&self) -> Author {
        let (member, authority) = (self.identity.member.clone(), self.identity.authority.clone());
        Author { actor: self.actor(), means: Some(Means { member, authority }) }
    }
}

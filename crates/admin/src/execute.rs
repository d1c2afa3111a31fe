//! The one way to an operation's handler, from any face.

use std::ops::Deref;
use std::sync::Arc;

use api::{Needs, Operation};
use authority::Authority;
use catalog::Catalog;
use futures_util::future::BoxFuture;
use model::{Error, Token, Via};
use receipts::DenialReason;
use runtime::{Amendment, Call, Gateway, Session, Snapshot, Workspace};
use store::Store;
use upstreams::Site;
use url::Url;

use crate::Administration;

pub type Answered<O> = Result<<O as Operation>::Answer, Error>;

/// Not an `async_trait`: its lifetime bounds keep the compiler from sharing one handler's proof of
/// `Send` with the next, which takes minutes.
pub trait Handle: Operation {
    fn handle(self, caller: Cleared) -> impl Future<Output = Answered<Self>> + Send;
}

/// Whoever asks for an operation.
#[derive(Clone)]
pub struct Requester {
    pub administration: Arc<Administration>,
    pub session: Session,
    /// Where their browser reaches the gateway.
    pub origin: Url,
    /// The workspace's generation, if they ask on the strength of what they saw in it.
    pub unchanged_since: Option<i64>,
}

impl Requester {
    /// Boxed, or the compiler would prove a handler's future `Send` again wherever it is awaited.
    pub fn execute<O: Handle>(&self, operation: O) -> BoxFuture<'_, Answered<O>> {
        Box::pin(async move { operation.handle(self.clear(O::NEEDS, O::PATH).await?).await })
    }

    /// Refuses as `execute` would, for a face that has yet to read the request.
    pub async fn admit(&self, needs: Needs, path: &str) -> Result<(), Error> {
        self.clear(needs, path).await.map(drop)
    }

    /// Fails unless it is worth offering them an operation with these needs.
    pub fn require_use_for(&self, needs: Needs) -> Result<(), Error> {
        let of_some_use =
            if let Needs::Seeing(permission) = needs { Needs::PartOf(permission) } else { needs };
        require(of_some_use, &self.session)
    }

    /// An attempt on tools or credentials leaves a receipt, as a call does.
    async fn clear(&self, needs: Needs, path: &str) -> Result<Cleared, Error> {
        let cleared = self.clone().cleared_for(needs);
        if let (Err(error), Needs::PartOf(_)) = (&cleared, needs) {
            let (asked, why) = (Call::of_no_tool(Via::Api), format!("{path}: {error}"));
            self.session.claim().refuse(asked, DenialReason::NotPermitted, why).await?;
        }
        cleared
    }

    pub(crate) fn cleared_for(self, needs: Needs) -> Result<Cleared, Error> {
        require(needs, &self.session).map(|()| Cleared { requester: self, needs })
    }
}

pub(crate) fn require(needs: Needs, session: &Session) -> Result<(), Error> {
    match needs {
        Needs::AnyToken | Needs::Seeing(_) => Ok(()),
        Needs::PartOf(permission) if session.identity.authority.concerns(permission.entry()) => {
            Ok(())
        }
        Needs::PartOf(permission) => Err(Error::Lacking(permission.into())),
        Needs::AllOf(permission) => session.require(permission.entry()),
        Needs::AdminWith(permission) => {
            session.require(permission.entry())?;
            session.identity.member.rank.leads().then_some(()).ok_or(Error::NotAdmin)
        }
    }
}

/// A requester who holds what an operation needs. Only this module can make one, every handler
/// demands one, and each change that it begins asks again under the lock.
#[derive(Clone)]
pub struct Cleared {
    requester: Requester,
    needs: Needs,
}

impl Deref for Cleared {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.requester.session
    }
}

impl Cleared {
    pub(crate) fn administration(&self) -> &Administration {
        &self.requester.administration
    }

    pub(crate) fn gateway(&self) -> &Gateway {
        &self.administration().gateway
    }

    pub(crate) fn origin(&self) -> &Url {
        &self.requester.origin
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.snapshot.catalog
    }

    pub(crate) fn store(&self) -> &Store {
        &self.workspace.node.store
    }

    pub(crate) fn site(&self) -> &Site {
        &self.workspace.node.site
    }

    pub(crate) fn authority(&self) -> &Authority {
        &self.identity.authority
    }

    /// Fails if they could not ask for the operation on that snapshot.
    pub(crate) fn as_of(&self, snapshot: &Arc<Snapshot>) -> Result<Self, Error> {
        let session = self.requester.session.as_of(snapshot)?;
        if self.requester.unchanged_since.is_some_and(|seen| seen != snapshot.version.generation) {
            return Err(Error::Outdated("something has changed just now; look again".into()));
        }
        Requester { session, ..self.requester.clone() }.cleared_for(self.needs)
    }

    /// Begins a change. Gives the caller too, as they stand under its lock.
    pub(crate) async fn amend(&self) -> Result<(Amendment<'_>, Self), Error> {
        let amendment = self.workspace.amend_as(|now| Ok(self.as_of(now)?.author())).await?;
        let caller = self.as_of(&amendment.before)?;
        Ok((amendment, caller))
    }

    /// A token that is made from another begins with what that has read.
    pub(crate) async fn add_heir(
        &self,
        amendment: &mut Amendment<'_>,
        token: &Token,
    ) -> Result<(), Error> {
        amendment.add_token(token).await?;
        let Some(holder) = self.identity.reader() else { return Ok(()) };
        let holder = (self.workspace.id(), &**holder);
        amendment.bequeath(holder, &self.identity, &token.id, Default::default()).await
    }

    /// In any workspace of the caller's, with what both their token and they have there.
    pub(crate) async fn amend_in<'a>(
        &self,
        workspace: &'a Arc<Workspace>,
    ) -> Result<Amendment<'a>, Error> {
        let mut amendment = workspace.amend_as(|_| Ok(self.author())).await?;
        amendment.hold_to(&*self.as_of(&self.workspace.current().await?)?)?;
        Ok(amendment)
    }
}

//! A caller whose token has been looked at.

use std::sync::Arc;

use authority::Entry;
use mcp::Era;
use receipts::{Actor, Digest};
use store::{Purpose, Transaction};

use crate::access::{Identity, Principal};
use crate::catalog::Tool;
use crate::dispatch::{Parent, Rehearsal};
use crate::jobs::Running;
use crate::workspace::{Snapshot, Workspace};
use crate::{Error, Route};

/// A token that was valid when this node last looked. All that it can do is make a call, whose
/// receipt checks that nothing has changed, or be confirmed.
#[derive(Clone)]
pub struct Claim {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) holder: Holder,
    /// The call of the component that makes this one.
    pub(crate) parent: Option<Arc<Parent>>,
    pub(crate) rehearsal: Option<Arc<Rehearsal>>,
}

#[derive(Clone)]
pub(crate) enum Holder {
    Token(Digest),
    /// At a public ingress.
    Anonymous,
    Job(Arc<Running>),
}

impl Claim {
    pub(crate) fn new(workspace: Arc<Workspace>, holder: Holder) -> Self {
        Self { workspace, holder, parent: None, rehearsal: None }
    }

    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.holder, Holder::Anonymous)
    }

    pub(crate) fn is_by_rule(&self) -> bool {
        matches!(&self.holder, Holder::Job(job) if job.is_by_rule)
    }

    /// The id and attempt of the job that it is for.
    pub(crate) fn job(&self) -> Option<(String, i64)> {
        if let Holder::Job(job) = &self.holder { Some((job.id.clone(), job.attempt)) } else { None }
    }

    pub async fn confirm(&self) -> Result<Session, Error> {
        let Holder::Token(token) = self.holder else { return Err(Error::Unauthenticated) };
        Session::on(self.workspace.clone(), self.workspace.current().await?, token)
    }

    /// Tells one principal from another, within this process.
    pub fn principal_key(&self) -> Result<u64, Error> {
        Ok(self.principal(&self.workspace.snapshot())?.key())
    }

    pub(crate) fn principal(&self, snapshot: &Snapshot) -> Result<Arc<Principal>, Error> {
        match &self.holder {
            Holder::Token(token) => Ok(snapshot.access.identify(*token)?.principal.clone()),
            Holder::Anonymous => Ok(Arc::new(Principal::anonymous())),
            Holder::Job(job) => job.principal(snapshot).map(Arc::new),
        }
    }
}

/// A token that was valid, on every node, after its request arrived.
#[derive(Clone)]
pub struct Session {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) identity: Arc<Identity>,
}

impl Session {
    pub(crate) fn on(
        workspace: Arc<Workspace>,
        snapshot: Arc<Snapshot>,
        token: Digest,
    ) -> Result<Self, Error> {
        let identity = snapshot.access.identify(token)?.clone();
        Ok(Self { workspace, snapshot, identity })
    }

    pub fn admit(&self, route: Route) -> Result<(), Error> {
        route.admit(&self.identity.authority)
    }

    pub(crate) fn listed(&self, route: Route) -> impl Iterator<Item = &Arc<Tool>> {
        self.snapshot.catalog.listed_for(&self.identity.authority, self.searches(route))
    }

    fn searches(&self, route: Route) -> bool {
        route == Route::Search || self.identity.token.purpose == Purpose::Service { searches: true }
    }

    /// The tools that this caller may use, as a JSON array.
    pub fn list_tools(&self, route: Route, era: Era) -> bytes::Bytes {
        self.snapshot.catalog.listing(&self.identity.authority, route, era, self.searches(route))
    }

    pub(crate) fn actor(&self) -> Actor {
        self.identity.actor(None)
    }

    /// What makes a call as this caller.
    pub fn claim(&self) -> Claim {
        Claim::new(self.workspace.clone(), Holder::Token(self.identity.token.digest))
    }

    pub fn workspace_id(&self) -> &str {
        self.workspace.id()
    }

    pub fn token_id(&self) -> &str {
        &self.identity.token.id
    }

    pub fn may(&self, entry: &str) -> bool {
        self.identity.authority.allows(&Entry::of(entry))
    }

    pub(crate) fn require(&self, entry: &str) -> Result<(), Error> {
        self.require_entry(&Entry::of(entry))
    }

    pub(crate) fn require_entry(&self, entry: &Entry) -> Result<(), Error> {
        if self.identity.authority.allows(entry) { Ok(()) } else { Err(Error::lacking(entry)) }
    }

    /// Nobody hands out what they lack.
    pub(crate) fn require_to_hold(&self, entries: &[Entry]) -> Result<(), Error> {
        self.identity.authority.lacks(entries).map_or(Ok(()), |entry| {
            Err(Error::Forbidden(format!(
                "`{entry}` can be handed out only by someone who holds it"
            )))
        })
    }

    /// Locks the workspace, and gives this session as it stands under the lock.
    pub(crate) async fn edit(&self) -> Result<(Transaction<'_>, Self), Error> {
        let (transaction, snapshot) = self.workspace.edit().await?;
        Ok((transaction, Self::on(self.workspace.clone(), snapshot, self.identity.token.digest)?))
    }
}

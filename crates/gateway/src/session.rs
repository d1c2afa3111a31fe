//! A caller whose token has been looked at.

use std::sync::Arc;

use authority::Entry;
use mcp::Era;
use model::Permission;
use receipts::{Actor, DenialReason, Digest};
use store::Purpose;

use crate::access::{Identity, Principal};
use crate::catalog::Tool;
use crate::dispatch::{Parent, Rehearsal};
use crate::jobs::Running;
use crate::workspace::{Snapshot, Workspace};
use crate::{Call, Error, Route};

/// A token that this workspace has issued. All that it can do is make a call, whose receipt checks
/// that it is still valid, or be confirmed.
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

    /// Confirms it for a request that is no call. A token that has ended leaves a receipt.
    pub async fn enter(&self, route: Route) -> Result<Session, Error> {
        match self.confirm().await {
            Err(error @ (Error::Unauthenticated | Error::NotMember)) => {
                self.refuse(Call::of_no_tool(route), DenialReason::Revoked, &error).await?;
                Err(error)
            }
            confirmed => confirmed,
        }
    }

    /// As far as this node knows.
    pub fn is_live(&self) -> bool {
        self.principal(&self.workspace.snapshot()).is_ok()
    }

    /// Tells one principal from another, within this process.
    pub fn principal_key(&self) -> Result<u64, Error> {
        Ok(self.principal(&self.workspace.snapshot())?.key())
    }

    pub(crate) fn principal(&self, snapshot: &Snapshot) -> Result<Arc<Principal>, Error> {
        match &self.holder {
            Holder::Token(token) => Ok(snapshot.access.identify(*token)?.principal.clone()),
            Holder::Anonymous => Ok(Arc::new(Principal::powerless("system:anonymous", None))),
            Holder::Job(job) => job.principal(snapshot).map(Arc::new),
        }
    }

    /// Whose it was, once it has ended. `None` for a token that was never issued here.
    pub(crate) async fn former_principal(&self) -> Result<Option<Principal>, Error> {
        Ok(match &self.holder {
            Holder::Token(digest) => {
                let token = self.workspace.ledger.token(&digest.to_string()).await?;
                token.map(|token| Principal::powerless(&token.name, Some(token.id)))
            }
            Holder::Job(job) => Some(job.former_principal()),
            Holder::Anonymous => None,
        })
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
        route == Route::Search
            || matches!(self.identity.token.purpose, Purpose::Service { searches: true, .. })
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

    pub fn principal_id(&self) -> &str {
        &self.identity.member.id
    }

    pub fn token_id(&self) -> &str {
        &self.identity.token.id
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.identity.authority.allows(permission.entry())
    }

    pub(crate) fn require(&self, permission: Permission) -> Result<(), Error> {
        self.require_entry(permission.entry())
    }

    pub(crate) fn require_entry(&self, entry: &Entry) -> Result<(), Error> {
        if self.identity.authority.allows(entry) { Ok(()) } else { Err(Error::lacking(entry)) }
    }

    /// The same token, on another snapshot of its workspace.
    pub(crate) fn as_of(&self, snapshot: &Arc<Snapshot>) -> Result<Self, Error> {
        Self::on(self.workspace.clone(), snapshot.clone(), self.identity.token.digest)
    }
}

//! A caller whose token has been looked at.

use std::sync::Arc;

use authority::{Authority, Entry};
use catalog::{Catalog, Identity, Principal, Tool};
use model::{Error, JobId, McpEndpoint, Permission, Via};
use receipts::{Actor, DenialReason, Digest};

use crate::dispatch::{Parent, Rehearsal};
use crate::jobs::JobAttempt;
use crate::workspace::Workspace;
use crate::{Call, Snapshot};

/// A token that this workspace has issued. All that it can do is make a call, whose receipt checks
/// that it is still valid, or be confirmed.
#[derive(Clone)]
pub struct Claim {
    pub workspace: Arc<Workspace>,
    pub(crate) bearer: Bearer,
    /// The call of the component that makes this one.
    pub(crate) parent: Option<Arc<Parent>>,
    pub(crate) rehearsal: Option<Arc<Rehearsal>>,
    /// The name of the team's endpoint that it came in by.
    pub team: Option<Arc<str>>,
}

#[derive(Clone)]
pub(crate) enum Bearer {
    Token(Digest),
    /// At a public ingress.
    Anonymous,
    Job(Arc<JobAttempt>),
}

impl Claim {
    pub fn of_token(workspace: Arc<Workspace>, token: Digest) -> Self {
        Self::new(workspace, Bearer::Token(token))
    }

    pub(crate) fn new(workspace: Arc<Workspace>, bearer: Bearer) -> Self {
        Self { workspace, bearer, parent: None, rehearsal: None, team: None }
    }

    /// What its components call is decided as ever, and answered from `rehearsal`.
    pub fn rehearsing(self, rehearsal: &Arc<Rehearsal>) -> Self {
        Self { rehearsal: Some(rehearsal.clone()), ..self }
    }

    pub fn is_anonymous(&self) -> bool {
        matches!(self.bearer, Bearer::Anonymous)
    }

    pub fn is_by_rule(&self) -> bool {
        matches!(&self.bearer, Bearer::Job(job) if job.is_by_rule)
    }

    /// The id and attempt of the job that it is for.
    pub fn job(&self) -> Option<(JobId, i64)> {
        if let Bearer::Job(job) = &self.bearer { Some((job.id.clone(), job.attempt)) } else { None }
    }

    /// An endpoint narrows what its caller asks for, and not what a component then calls.
    pub(crate) fn is_served(&self, tool: &Tool, catalog: &Catalog) -> bool {
        self.parent.is_some() || catalog.serves(self.team.as_deref(), tool)
    }

    /// Whether its calls are made for a rule or the guard.
    pub(crate) fn is_aside(&self) -> bool {
        self.parent.as_ref().is_some_and(|parent| parent.is_aside)
    }

    /// The token or job that is handed what its calls return. `None` where no agent is.
    pub(crate) fn holder<'a>(&'a self, principal: &'a Principal) -> Option<&'a str> {
        match &self.bearer {
            _ if self.is_aside() || self.rehearsal.is_some() => None,
            Bearer::Job(job) => Some(&*job.id).filter(|_| !principal.id.is_empty()),
            Bearer::Token(_) | Bearer::Anonymous => principal.reader().map(|id| &**id),
        }
    }

    pub async fn confirm(&self) -> Result<Session, Error> {
        let Bearer::Token(token) = self.bearer else { return Err(Error::Unauthenticated) };
        let session = Session::on(self.workspace.clone(), self.workspace.current().await?, token)?;
        Ok(Session { team: self.team.clone(), ..session })
    }

    /// Confirms it for a request that is no call. A token that has ended leaves a receipt.
    pub async fn enter(&self, via: Via) -> Result<Session, Error> {
        match self.confirm().await {
            Err(error @ (Error::Unauthenticated | Error::NotMember)) => {
                self.refuse(Call::of_no_tool(via), DenialReason::Revoked, &error).await?;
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

    pub fn principal(&self, snapshot: &Snapshot) -> Result<Arc<Principal>, Error> {
        match &self.bearer {
            Bearer::Token(token) => Ok(snapshot.access.identify(*token)?.principal.clone()),
            Bearer::Anonymous => Ok(Arc::new(Principal::powerless("system:anonymous", None))),
            Bearer::Job(job) => job.principal(snapshot).map(Arc::new),
        }
    }

    /// Whose it was, once it has ended. `None` for a token that was never issued here.
    pub async fn former_principal(&self) -> Result<Option<Principal>, Error> {
        Ok(match &self.bearer {
            Bearer::Token(digest) => {
                let token = self.workspace.ledger.token(&digest.to_string()).await?;
                token.map(|token| Principal::powerless(&token.name, Some(token.id)))
            }
            Bearer::Job(job) => Some(job.former_principal()),
            Bearer::Anonymous => None,
        })
    }
}

/// A token that was valid, on every node, after its request arrived.
#[derive(Clone)]
pub struct Session {
    pub workspace: Arc<Workspace>,
    pub snapshot: Arc<Snapshot>,
    pub identity: Arc<Identity>,
    /// As in its claim.
    pub team: Option<Arc<str>>,
}

impl Session {
    pub fn on(
        workspace: Arc<Workspace>,
        snapshot: Arc<Snapshot>,
        token: Digest,
    ) -> Result<Self, Error> {
        let identity = snapshot.access.identify(token)?.clone();
        if let Some(suspended) = snapshot.catalog.suspension_of(&identity, None) {
            return Err(Error::Forbidden(suspended.refusal()));
        }
        Ok(Self { workspace, snapshot, identity, team: None })
    }

    pub fn admit(&self, endpoint: McpEndpoint) -> Result<(), Error> {
        require_way_in(Via::Mcp(endpoint), &self.identity.authority)
    }

    pub fn actor(&self) -> Actor {
        self.identity.actor(None)
    }

    /// What makes a call as this caller.
    pub fn claim(&self) -> Claim {
        let claim = Claim::of_token(self.workspace.clone(), self.identity.token.digest);
        Claim { team: self.team.clone(), ..claim }
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.identity.authority.allows(permission.entry())
    }

    pub fn require(&self, entry: &Entry) -> Result<(), Error> {
        let is_held = self.identity.authority.allows(entry);
        if is_held { Ok(()) } else { Err(Error::Lacking(entry.clone())) }
    }

    /// The same token, on another snapshot of its workspace.
    pub fn as_of(&self, snapshot: &Arc<Snapshot>) -> Result<Self, Error> {
        let later = Self::on(self.workspace.clone(), snapshot.clone(), self.identity.token.digest)?;
        Ok(Self { team: self.team.clone(), ..later })
    }
}

/// `/connect/mcp` turns away a token that holds no permission for any tool.
pub(crate) fn require_way_in(via: Via, authority: &Authority) -> Result<(), Error> {
    let is_shut =
        via == Via::Mcp(McpEndpoint::Connect) && !authority.concerns(Permission::CallTools.entry());
    if is_shut { Err(Error::Unauthenticated) } else { Ok(()) }
}

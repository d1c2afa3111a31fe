//! Workspaces and their members. A token acts here with the rank of its holder in each.

use std::sync::Arc;

use authority::Acl;

use receipts::Change;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use store::{DEFAULT_WORKSPACE, Member, Rank, WorkspaceRow};

use super::{Cleared, Contributor, Inspector};
use crate::Error;
use crate::access::{OPERATOR, USER_ROLE, mint, standing};
use crate::admin::KeptAccount;
use crate::amendment::{Amendment, Author};
use crate::workspace::{Snapshot, Workspace};

const NAME_CHARS_MAX: usize = 120;
const RESERVED_SLUG: &str = "receipt-system-";

#[derive(Deserialize, JsonSchema)]
pub struct Naming {
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Membership {
    /// `owner`, `admin` or `member`.
    #[schemars(with = "String")]
    pub role: Rank,
    /// What they hold in this workspace. Left out, it stays as it is.
    pub roles: Option<Vec<String>>,
}

impl Naming {
    /// The name and its slug.
    fn checked(&self) -> Result<(&str, String), Error> {
        let (name, lower) = (self.name.trim(), self.name.to_lowercase());
        let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug = Vec::from_iter(words).join("-");
        let fault = if name.chars().count() > NAME_CHARS_MAX {
            "workspace name is too long"
        } else if slug.is_empty() || name.contains(char::is_control) {
            "workspace name is invalid"
        } else if slug.starts_with(RESERVED_SLUG) {
            "workspace name uses a reserved system prefix"
        } else {
            return Ok((name, slug));
        };
        Err(Error::Invalid(fault.into()))
    }
}

fn shown(row: &WorkspaceRow) -> Value {
    json!({
        "id": row.id,
        "organizationId": store::DEFAULT_ORGANIZATION,
        "name": row.name,
        "slug": row.slug,
        "isDefault": row.id == DEFAULT_WORKSPACE,
        "role": row.rank,
        "createdAt": row.created_at,
        "updatedAt": row.updated_at,
    })
}

fn shown_member(member: &Member) -> Value {
    let email = member.attributes.get("email");
    let Member { id, name, rank, roles, .. } = member;
    json!({ "userId": id, "email": email, "name": name, "role": rank, "roles": roles })
}

/// A member of the organization, as it joins another workspace. What it is given unasked goes only
/// as far as the author's own permissions do.
fn newcomer(member: &Member, is_given_roles: bool, amendment: &Amendment) -> Member {
    let usual = amendment.before.catalog.roles.of_names(&[USER_ROLE.into()]);
    let is_usual = usual.entries().iter().all(|entry| amendment.author_may(entry));
    let in_part = usual.entries().iter().filter(|_| !is_usual && !is_given_roles);
    let grants = member.grants.entries().iter().chain(in_part);
    Member {
        rank: Rank::Member,
        roles: Vec::from_iter(is_usual.then(|| USER_ROLE.into())),
        grants: grants.filter(|entry| amendment.author_may(entry)).cloned().collect(),
        ..member.clone()
    }
}

fn unavailable() -> Error {
    Error::NotFound("workspace not found or unavailable".into())
}

fn conflict(why: &str) -> Error {
    Error::Conflict(why.into())
}

impl Cleared {
    fn principal(&self) -> &str {
        &self.session.identity.member.id
    }

    /// A workspace of which the caller is a member.
    async fn workspace(&self, id: &str) -> Result<(Arc<Workspace>, WorkspaceRow), Error> {
        let row = self.gateway.node.store.workspaces(Some(id), self.principal()).await?.pop();
        let row = row.ok_or_else(|| Error::NotFound("workspace not found".into()))?;
        row.rank.ok_or_else(unavailable)?;
        Ok((self.gateway.workspace(id).await?.ok_or_else(unavailable)?, row))
    }

    /// Locks a workspace of which the caller is an owner or admin, and gives their rank there.
    async fn amend_in<'a>(
        &self,
        workspace: &'a Arc<Workspace>,
        of: &str,
    ) -> Result<(Amendment<'a>, Rank), Error> {
        let amendment = self.session.amend_in(workspace).await?;
        self.holds_for(&self.session.claim().confirm().await?)?;
        let rank = self.require_rank(&amendment.before, of)?;
        Ok((amendment, rank))
    }

    async fn require_assignable(
        &self,
        workspace: &str,
        snapshot: &Snapshot,
        member: &Member,
    ) -> Result<(), Error> {
        snapshot.catalog.roles.require_known(&member.roles)?;
        let account = self.gateway.node.store.account(&member.id).await?;
        if workspace == DEFAULT_WORKSPACE && account.is_some_and(|one| one.subject.is_some()) {
            return Err(conflict("this person's roles follow their groups (sign_in.oidc.groups)"));
        }
        Ok(())
    }

    /// `of` is what the snapshot's ranks are ranks in: the workspace, or the organization.
    fn require_rank(&self, snapshot: &Snapshot, of: &str) -> Result<Rank, Error> {
        let token = &self.session.identity.token;
        let rank = standing(token, &snapshot.holders, &snapshot.catalog.roles)
            .map(|(member, _)| member.rank);
        let lacking = || Error::Forbidden(format!("{of} owner or admin permission is required"));
        rank.filter(|rank| *rank != Rank::Member).ok_or_else(lacking)
    }
}

impl Inspector {
    pub async fn workspaces(&self) -> Result<Value, Error> {
        let all = self.0.gateway.node.store.workspaces(None, self.0.principal()).await?;
        let own = Value::from_iter(all.iter().filter(|row| row.rank.is_some()).map(shown));
        Ok(json!({ "currentWorkspaceId": self.0.session.workspace.id(), "workspaces": own }))
    }

    pub async fn members(&self, id: &str) -> Result<Value, Error> {
        let snapshot = self.0.workspace(id).await?.0.current().await?;
        self.0.require_rank(&snapshot, "workspace")?;
        let members =
            Value::from_iter(snapshot.holders.members.iter().map(|one| shown_member(one)));
        let mut invitations = self.0.gateway.pending_invitations().await?;
        invitations.retain(|_| id == DEFAULT_WORKSPACE);
        Ok(json!({ "members": members, "invitations": invitations }))
    }

    /// It can do no more than the caller's token, never outlives that and is revoked with it.
    pub async fn workspace_token(&self, id: &str) -> Result<Value, Error> {
        let (workspace, row) = self.0.workspace(id).await?;
        let (session, identity) = (&self.0.session, &self.0.session.identity);
        let entries = identity.authority.acls().iter().flat_map(Acl::entries);
        let acl = entries.filter(|entry| identity.authority.allows(entry)).cloned().collect();
        let (secret, mut token) = mint(id, self.0.principal(), acl, identity.token.purpose.clone());
        token.parent = Some(identity.token.id.clone());
        token.keeper = identity.token.keeper.clone();
        token.expires_at = identity.token.expires_at;

        let mut amendment = session.amend_in(&workspace).await?;
        amendment.add_token(&token).await?;
        let detail = json!({ "id": token.id, "grants": token.acl, "expiresAt": token.expires_at });
        let change = Change::new("token.created", &identity.caller.name, detail);
        amendment.commit([change]).await?;
        // A revocation under way in the caller's workspace could not see the new token. Its lock
        // tells: either that has finished and the secret is never shown, or it is yet to look.
        drop(session.amend().await?);
        Ok(json!({ "token": secret, "expiresAt": token.expires_at, "workspace": shown(&row) }))
    }
}

impl Contributor {
    pub async fn create_workspace(&self, naming: Naming) -> Result<Value, Error> {
        let (organization, id) = (&self.0.gateway.default, store::new_id("ws"));
        let (mut amendment, _) = self.0.amend_in(organization, "organization").await?;
        let (name, slug) = naming.checked()?;
        amendment.add_workspace(&id, name, &slug).await?;
        amendment.commit([Change::new("workspace.created", &id, json!({ "name": name }))]).await?;
        Ok(json!({ "workspace": shown(&self.0.workspace(&id).await?.1) }))
    }

    pub async fn rename_workspace(&self, id: &str, naming: Naming) -> Result<Value, Error> {
        let (workspace, row) = self.0.workspace(id).await?;
        let (mut amendment, _) = self.0.amend_in(&workspace, "workspace").await?;
        let (name, slug) = naming.checked()?;
        amendment
            .rename_workspace(name, if id == DEFAULT_WORKSPACE { &row.slug } else { &slug })
            .await?;
        amendment.commit([Change::new("workspace.renamed", id, json!({ "name": name }))]).await?;
        Ok(json!({ "workspace": shown(&self.0.workspace(id).await?.1) }))
    }

    pub async fn delete_workspace(&self, id: &str) -> Result<Value, Error> {
        let (workspace, row) = self.0.workspace(id).await?;
        let (mut amendment, _) = self.0.amend_in(&workspace, "workspace").await?;
        let snapshot = amendment.before.clone();
        if id == DEFAULT_WORKSPACE {
            return Err(conflict("the Default workspace cannot be deleted"));
        }
        if !snapshot.catalog.connections.is_empty() {
            return Err(conflict(
                "workspace connections must be removed before deleting the workspace",
            ));
        }
        for token in &snapshot.holders.tokens {
            amendment.revoke_token(&token.id).await?;
        }
        amendment.delete_workspace().await?;
        let receipt = Change::new("workspace.deleted", id, json!({ "name": row.name }));
        amendment.commit([receipt.clone()]).await?;
        // The token may have ended with its workspace, so the organization's copy is the gateway's.
        let author = |_: &_| Ok(Author::gateway(self.0.session.actor()));
        self.0.gateway.default.amend_as(author).await?.commit([receipt]).await?;
        Ok(json!({ "deleted": true, "workspaceId": id }))
    }

    pub async fn set_member(
        &self,
        id: &str,
        user: &str,
        Membership { role, roles }: Membership,
    ) -> Result<Value, Error> {
        let (workspace, _) = self.0.workspace(id).await?;
        let (mut amendment, own_rank) = self.0.amend_in(&workspace, "workspace").await?;
        let (snapshot, organization) =
            (amendment.before.clone(), self.0.gateway.default.current().await?);
        let in_organization = organization.member(user);
        let in_organization = in_organization
            .ok_or_else(|| Error::NotFound("user is not a member of the organization".into()))?;
        let newcomer = newcomer(in_organization, roles.is_some(), &amendment);
        let before = snapshot.member(user).unwrap_or(&newcomer);
        if role.min(before.rank) < own_rank {
            return Err(Error::Forbidden("only an owner can make or change an owner".into()));
        }
        // The operator is an owner for good, so the organization never loses its last one.
        if before.name == OPERATOR && role != Rank::Owner {
            return Err(conflict("the operator stays an owner"));
        }
        if id != DEFAULT_WORKSPACE && role > in_organization.rank {
            return Err(conflict(
                "an organization's owners and admins keep that rank in every workspace",
            ));
        }
        let roles = roles.unwrap_or(before.roles.clone());
        let member = Member { rank: role, roles, ..before.clone() };
        if member.roles != before.roles {
            self.0.require_assignable(id, &snapshot, &member).await?;
        }
        // A rank that comes from the organization is not written here, where it would outlast that.
        let is_inherited =
            id != DEFAULT_WORKSPACE && role != Rank::Member && role == in_organization.rank;
        let rank = match amendment.own_rank(user).await? {
            _ if !is_inherited => Some(role),
            None if member.roles.is_empty() => None,
            own => Some(own.unwrap_or(Rank::Member).max(role)),
        };
        let revoked = match rank {
            Some(rank) => amendment.put_member(&Member { rank, ..member.clone() }).await?,
            None => Vec::new(),
        };
        let revoked = Vec::from_iter(revoked.into_iter().map(KeptAccount::from));
        let detail = json!({ "id": user, "role": role, "roles": member.roles, "revoked": revoked });
        amendment.commit([Change::new("member.set", &member.name, detail)]).await?;
        Ok(json!({ "member": shown_member(&member), "revoked": revoked }))
    }

    /// Their service accounts here end with them, but for those that the caller is to `take_over`.
    pub async fn remove_member(
        &self,
        id: &str,
        user: &str,
        take_over: &[String],
    ) -> Result<Value, Error> {
        let (workspace, _) = self.0.workspace(id).await?;
        let organization = self.0.gateway.default.current().await?;
        let (mut amendment, own_rank) = self.0.amend_in(&workspace, "workspace").await?;
        let snapshot = amendment.before.clone();
        let member =
            snapshot.member(user).ok_or_else(|| Error::NotFound("member not found".into()))?;
        let leads_organization =
            organization.member(user).is_some_and(|one| one.rank != Rank::Member);
        match () {
            _ if id == DEFAULT_WORKSPACE => {
                Err(conflict("nobody is removed from the Default workspace"))
            }
            _ if user == self.0.principal() => Err(conflict("you cannot remove your own access")),
            _ if leads_organization => {
                Err(conflict("an organization's owners and admins belong to every workspace"))
            }
            _ if member.rank < own_rank => {
                Err(Error::Forbidden("only an owner can remove an owner".into()))
            }
            _ => Ok(()),
        }?;
        let mut accounts = self.0.gateway.node.store.tokens_kept_by(user).await?;
        accounts.retain(|account| account.workspace == id);
        let mut receipts =
            self.0.session.take_over_from(&mut amendment, &accounts, take_over).await?;
        let revoked =
            Vec::from_iter(amendment.remove_member(user).await?.into_iter().map(KeptAccount::from));
        receipts.push(Change::new(
            "member.removed",
            &member.name,
            json!({ "id": user, "revoked": revoked }),
        ));
        amendment.commit(receipts).await?;
        Ok(json!({ "removed": true, "revoked": revoked }))
    }
}

//! Workspaces and their members. A token acts here with the rank of its holder in each.

use std::sync::Arc;

use api::people::Removal;
use api::workspaces::{
    ChangedMember, CreateWorkspace, CreateWorkspaceToken, DeleteWorkspace, DeletedWorkspace,
    InvitationInfo, ListMembers, ListWorkspaces, MemberInfo, Membership, Naming, OneWorkspace,
    OwnWorkspaces, RemoveMember, RemovedMember, RenameWorkspace, Roster, SetMember, WorkspaceInfo,
    WorkspaceToken,
};
use authority::Acl;
use catalog::standing;
use model::{
    DEFAULT_ORGANIZATION, Error, Member, OPERATOR, PrincipalId, Rank, Token, USER_ROLE,
    WorkspaceId, new_id,
};
use receipts::Change;
use runtime::{Amendment, Author, Snapshot, Workspace};
use serde_json::json;
use store::WorkspaceRow;

use super::Cleared;
use crate::{Answered, Handle};

const NAME_CHARS_MAX: usize = 120;
const RESERVED_SLUG: &str = "receipt-system-";

/// The name and its slug.
fn checked(naming: &Naming) -> Result<(&str, String), Error> {
    let (name, lower) = (naming.name.trim(), naming.name.to_lowercase());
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

fn info_of(row: WorkspaceRow) -> WorkspaceInfo {
    let WorkspaceRow { id, name, slug, created_at, updated_at, rank } = row;
    let (organization_id, role) = (DEFAULT_ORGANIZATION.into(), rank.unwrap_or(Rank::Member));
    let is_default = id.is_default();
    WorkspaceInfo { id, organization_id, name, slug, is_default, role, created_at, updated_at }
}

fn member_info(member: &Member) -> MemberInfo {
    let Member { id, name, rank, roles, mut attributes, .. } = member.clone();
    MemberInfo { user_id: id, email: attributes.remove("email"), name, role: rank, roles }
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

pub fn require_deletable(id: &WorkspaceId, snapshot: &Snapshot) -> Result<(), Error> {
    let keys = Vec::from_iter(snapshot.catalog.connections.keys().map(String::as_str));
    match keys[..] {
        _ if id.is_default() => Err(conflict("the Default workspace cannot be deleted")),
        [] => Ok(()),
        _ => Err(Error::Conflict(format!(
            "workspace connections must be removed before deleting the workspace: {}",
            keys.join(", ")
        ))),
    }
}

impl Cleared {
    fn principal(&self) -> &PrincipalId {
        &self.identity.member.id
    }

    /// A workspace of which the caller is a member.
    async fn own_workspace(
        &self,
        id: &WorkspaceId,
    ) -> Result<(Arc<Workspace>, WorkspaceRow), Error> {
        let row = self.store().workspace(id, Some(self.principal())).await?;
        let row = row.ok_or_else(|| Error::NotFound("workspace not found".into()))?;
        row.rank.ok_or_else(unavailable)?;
        Ok((self.gateway().workspace(id).await?.ok_or_else(unavailable)?, row))
    }

    /// Locks a workspace of which the caller is an owner or admin, and gives their rank there.
    async fn amend_as_admin<'a>(
        &self,
        workspace: &'a Arc<Workspace>,
        of: &str,
    ) -> Result<(Amendment<'a>, Rank), Error> {
        let amendment = self.amend_in(workspace).await?;
        let rank = self.require_rank(&amendment.before, of)?;
        Ok((amendment, rank))
    }

    async fn require_assignable(
        &self,
        workspace: &WorkspaceId,
        snapshot: &Snapshot,
        member: &Member,
    ) -> Result<(), Error> {
        snapshot.catalog.roles.require_known(&member.roles)?;
        let account = self.store().account(&member.id).await?;
        if workspace.is_default() && account.is_some_and(|one| one.subject.is_some()) {
            return Err(conflict("this person's roles follow their groups (sign_in.oidc.groups)"));
        }
        Ok(())
    }

    /// `of` is what the snapshot's ranks are ranks in: the workspace, or the organization.
    fn require_rank(&self, snapshot: &Snapshot, of: &str) -> Result<Rank, Error> {
        let token = &self.identity.token;
        let rank = standing(token, &snapshot.holders, &snapshot.catalog.roles)
            .map(|(member, _)| member.rank);
        let lacking = || Error::Forbidden(format!("{of} owner or admin permission is required"));
        rank.filter(|rank| rank.leads()).ok_or_else(lacking)
    }
}

impl Handle for ListWorkspaces {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let own = match caller.workspace.is_default() {
            true => caller.store().workspaces_of(caller.principal()).await?,
            false => caller.administration().people.workspaces_of(caller.principal()).await?,
        };
        let workspaces = own.into_iter().map(info_of).collect();
        Ok(OwnWorkspaces { current_workspace_id: caller.workspace.id().clone(), workspaces }.into())
    }
}

impl Handle for ListMembers {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id } = self;
        let snapshot = caller.own_workspace(id).await?.0.current().await?;
        caller.require_rank(&snapshot, "workspace")?;
        let members = snapshot.holders.members().map(|one| member_info(one)).collect();
        let pending = caller.administration().people.pending_invitations().await?;
        let invitations =
            pending.into_iter().filter(|one| one.workspace == *id).map(|one| InvitationInfo {
                roles: one.roles,
                id: one.email.clone(),
                email: one.email,
                role: one.rank,
                expires_at: one.expires_at.on_the_wall(),
            });
        Ok(Roster { members, invitations: invitations.collect() }.into())
    }
}

impl Handle for CreateWorkspaceToken {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id } = self;
        let (workspace, row) = caller.own_workspace(id).await?;
        let identity = &caller.identity;
        let entries = identity.authority.acls().iter().flat_map(Acl::entries);
        let acl = entries.filter(|entry| identity.authority.allows(entry)).cloned().collect();
        let (secret, mut token) =
            Token::mint(id, caller.principal(), acl, identity.token.purpose.clone());
        token.parent = Some(identity.token.id.clone());
        token.keeper = identity.token.keeper.clone();
        token.end_no_later_than(&identity.token);

        let mut amendment = caller.amend_in(&workspace).await?;
        caller.add_heir(&mut amendment, &token).await?;
        let detail = json!({ "id": token.id, "grants": token.acl, "expiresAt": token.expiry() });
        let change = Change::new("token.created", &identity.caller.name, detail);
        amendment.commit([change]).await?;
        // A revocation under way in the caller's workspace could not see the new token. Its lock
        // tells: either that has finished and the secret is never shown, or it is yet to look.
        drop(caller.amend().await?);
        Ok(WorkspaceToken { token: secret, expires_at: token.expiry(), workspace: info_of(row) }
            .into())
    }
}

impl Handle for CreateWorkspace {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (organization, id) = (&caller.gateway().default, WorkspaceId::from(new_id("ws")));
        let (mut amendment, _) = caller.amend_as_admin(organization, "organization").await?;
        let (name, slug) = checked(&self.naming)?;
        amendment.add_workspace(&id, name, &slug).await?;
        amendment.commit([Change::new("workspace.created", &id, json!({ "name": name }))]).await?;
        Ok(OneWorkspace { workspace: info_of(caller.own_workspace(&id).await?.1) }.into())
    }
}

impl Handle for RenameWorkspace {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id, naming } = self;
        let (workspace, row) = caller.own_workspace(id).await?;
        let (mut amendment, _) = caller.amend_as_admin(&workspace, "workspace").await?;
        let (name, slug) = checked(&naming)?;
        amendment.rename_workspace(name, if id.is_default() { &row.slug } else { &slug }).await?;
        amendment.commit([Change::new("workspace.renamed", id, json!({ "name": name }))]).await?;
        Ok(OneWorkspace { workspace: info_of(caller.own_workspace(id).await?.1) }.into())
    }
}

impl Handle for DeleteWorkspace {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id } = self;
        let (workspace, row) = caller.own_workspace(id).await?;
        let (mut amendment, _) = caller.amend_as_admin(&workspace, "workspace").await?;
        let snapshot = amendment.before.clone();
        require_deletable(id, &snapshot)?;
        for token in snapshot.holders.tokens.values() {
            amendment.revoke_token(&token.id).await?;
        }
        amendment.delete_workspace().await?;
        let receipt = Change::new("workspace.deleted", id, json!({ "name": row.name }));
        amendment.commit([receipt.clone()]).await?;
        // The token may have ended with its workspace, so the organization's copy is the gateway's.
        let author = |_: &_| Ok(Author::gateway(caller.actor()));
        caller.gateway().default.amend_as(author).await?.commit([receipt]).await?;
        Ok(DeletedWorkspace { deleted: true, workspace_id: id.clone() }.into())
    }
}

impl Handle for SetMember {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id, user, membership: Membership { role, roles, vouch } } = self;
        let (workspace, _) = caller.own_workspace(id).await?;
        let (mut amendment, own_rank) = caller.amend_as_admin(&workspace, "workspace").await?;
        let snapshot = amendment.before.clone();
        let account = caller.store().account(&user.trim().to_lowercase()).await?;
        let user = &account.map_or(user, |account| account.principal);
        let organization = caller.gateway().default.current().await?;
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
        if !id.is_default() && role > in_organization.rank {
            return Err(conflict(
                "an organization's owners and admins keep that rank in every workspace",
            ));
        }
        let roles = roles.unwrap_or(before.roles.clone());
        let member = Member { rank: role, roles, ..before.clone() };
        let is_admission =
            snapshot.member(user).is_none_or(Member::holds_nothing) && !member.holds_nothing();
        if is_admission
            && !vouch
            && let Some(sponsor) = caller.store().sponsor(user).await?
            && sponsor != caller.identity.member.name
        {
            return Err(Error::Unvouched { account: member.name, sponsor });
        }
        if member.roles != before.roles {
            caller.require_assignable(id, &snapshot, &member).await?;
        }
        // A rank that comes from the organization is not written here, where it would outlast that.
        let is_inherited = !id.is_default() && role.leads() && role == in_organization.rank;
        let rank = match amendment.own_rank(user).await? {
            _ if !is_inherited => Some(role),
            None if member.roles.is_empty() => None,
            own => Some(own.unwrap_or(Rank::Member).max(role)),
        };
        let revoked = match rank {
            Some(rank) => amendment.put_member(&Member { rank, ..member.clone() }).await?,
            None => Vec::new(),
        };
        let detail = json!({ "id": user, "role": role, "roles": member.roles, "revoked": revoked });
        amendment.commit([Change::new("member.set", &member.name, detail)]).await?;
        Ok(ChangedMember { member: member_info(&member), revoked }.into())
    }
}

impl Handle for RemoveMember {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { ref id, ref user, removal: Removal { ref take_over } } = self;
        let (workspace, _) = caller.own_workspace(id).await?;
        let organization = caller.gateway().default.current().await?;
        let (mut amendment, own_rank) = caller.amend_as_admin(&workspace, "workspace").await?;
        let snapshot = amendment.before.clone();
        let member =
            snapshot.member(user).ok_or_else(|| Error::NotFound("member not found".into()))?;
        let leads_organization = organization.member(user).is_some_and(|one| one.rank.leads());
        if id.is_default() {
            return Err(conflict("nobody is removed from the Default workspace"));
        } else if user == caller.principal() {
            return Err(conflict("you cannot remove your own access"));
        } else if leads_organization {
            return Err(conflict("an organization's owners and admins belong to every workspace"));
        } else if member.rank < own_rank {
            return Err(Error::Forbidden("only an owner can remove an owner".into()));
        }
        let mut accounts = caller.store().tokens_kept_by(user).await?;
        accounts.retain(|account| account.workspace == *id);
        let mut receipts = caller.take_over_from(&mut amendment, &accounts, take_over).await?;
        let revoked = amendment.remove_member(user).await?;
        let detail = json!({ "id": user, "revoked": revoked });
        receipts.push(Change::new("member.removed", &member.name, detail));
        amendment.commit(receipts).await?;
        Ok(RemovedMember { removed: true, revoked }.into())
    }
}

//! Inviting people, letting them back in, and removing them.

use api::NoContent;
use api::people::{
    Departure, GetDeparture, InvitationLink, Invite, ListKeptAccounts, OfferReset, RemovePerson,
    WithdrawInvitation,
};
use identity::{draft_invitation, invitation_path, normal_email, reset_path};
use model::{Error, Permission, Rank, USER_ROLE, WorkspaceId};
use receipts::Change;
use serde_json::json;
use store::Invitation;

use crate::clients::clients_in;
use crate::{Answered, Cleared, Handle};

impl Cleared {
    fn require_to_manage(&self, rank: Rank) -> Result<(), Error> {
        self.require(Permission::Everything.entry())?;
        let own = self.identity.member.rank;
        if !self.workspace.is_default() || own == Rank::Member || rank < own {
            let who = if rank == Rank::Owner { "an owner" } else { "an owner or admin" };
            return Err(Error::Forbidden(format!("this needs {who} of the workspace `default`")));
        }
        Ok(())
    }

    async fn invitation_of(&self, email: &str) -> Result<Option<Invitation>, Error> {
        let pending = self.administration().people.pending_invitations().await?;
        Ok(pending.into_iter().find(|one| one.email == email))
    }

    /// Of this workspace.
    fn require_to_invite(&self, rank: Rank) -> Result<(), Error> {
        let refusal = || Error::Forbidden("this needs an owner of the workspace".into());
        (self.identity.member.rank <= rank).then_some(()).ok_or_else(refusal)
    }
}

impl Handle for Invite {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { new } = self;
        let (mut amendment, caller) = caller.amend().await?;
        caller.require_to_invite(new.rank)?;
        caller.administration().people.sign_in.require_local()?;
        let email = normal_email(&new.email)?;
        caller.catalog().roles.require_known(&new.roles)?;
        if caller.store().account(&email).await?.is_some() {
            return Err(Error::Conflict(format!(
                "{email} already has an account; add it, or change its roles"
            )));
        }
        let roles = if new.roles.is_empty() { vec![USER_ROLE.into()] } else { new.roles };
        let workspace = caller.workspace.id().clone();
        match caller.invitation_of(&email).await? {
            // Whoever holds a link makes the account, so only the organization overrides another's.
            Some(earlier) if earlier.workspace != workspace => {
                let advice = "is invited to another workspace; ask an admin of the organization";
                let taken = || Error::Conflict(format!("{email} {advice}"));
                let home = caller.gateway().default.current().await?;
                let own = home.member(&caller.identity.member.id).map(|member| member.rank);
                own.filter(|own| *own <= earlier.rank.min(Rank::Admin)).ok_or_else(taken)?;
            }
            Some(earlier) => caller.require_to_invite(earlier.rank)?,
            None => {}
        }
        if amendment.is_name_in_use(&email).await? {
            return Err(Error::Conflict(format!("a token is called {email}; revoke it first")));
        }
        let (secret, mut invitation) = draft_invitation(workspace, &email, new.rank, roles);
        invitation.maker = Some(caller.identity.member.id.clone());
        amendment.invite(&invitation).await?;
        let detail = json!({ "rank": invitation.rank, "roles": invitation.roles });
        amendment.commit([Change::new("person.invited", &email, detail)]).await?;
        let link = caller.origin().join(&invitation_path(&secret)).expect("the secret is plain");
        Ok(InvitationLink { link, expires_at: invitation.expires_at.on_the_wall() })
    }
}

impl Handle for WithdrawInvitation {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (mut amendment, caller) = caller.amend().await?;
        let email = normal_email(&self.email)?;
        let own = caller
            .invitation_of(&email)
            .await?
            .filter(|one| one.workspace == *caller.workspace.id());
        let none = || Error::NotFound(format!("{email} has no invitation, and may have joined"));
        caller.require_to_invite(own.ok_or_else(none)?.rank)?;
        amendment.withdraw_invitation(&email).await?;
        let receipt = Change::new("invitation.withdrawn", &email, json!(null));
        amendment.commit([receipt]).await.map(|_| NoContent)
    }
}

impl Handle for OfferReset {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.require_to_manage(Rank::Member)?;
        let (people, email) = (&caller.administration().people, normal_email(&self.email)?);
        let (secret, expires_at) = people.offer_reset(&caller.identity.member.id, &email).await?;
        // The link is shown only once this is on record.
        let (amendment, caller) = caller.amend().await?;
        let account = caller.store().account(&email).await?;
        let member = account.and_then(|account| caller.snapshot.member(&account.principal));
        caller.require_to_manage(member.map_or(Rank::Owner, |member| member.rank))?;
        amendment.commit([Change::new("password.reset_offered", &email, json!(null))]).await?;
        let link = caller.origin().join(&reset_path(&secret)).expect("the secret is plain");
        Ok(InvitationLink { link, expires_at })
    }
}

impl Handle for ListKeptAccounts {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let store = caller.store();
        let Some(account) = store.account(&self.email.trim().to_lowercase()).await? else {
            return Ok(Vec::new());
        };
        let sees_all = caller.require_to_manage(Rank::Member).is_ok();
        let kept = store.tokens_kept_by(&account.principal).await?.into_iter();
        let seen = kept.filter(|one| sees_all || one.workspace == *caller.workspace.id());
        Ok(seen.map(Into::into).collect())
    }
}

impl Handle for GetDeparture {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let email = normal_email(&self.email)?;
        let account = caller.store().account(&email).await?;
        let member = account.and_then(|account| caller.snapshot.member(&account.principal));
        let id = &member.ok_or_else(|| Error::NotFound(format!("{email} is no member")))?.id;
        let ends = |of: &WorkspaceId| caller.workspace.is_default() || of == caller.workspace.id();
        let mut departure = Departure::default();
        for (name, workspace, snapshot) in
            caller.places_of(id).await?.into_iter().filter(|(_, one, _)| ends(one.id()))
        {
            departure.clients += clients_in(&workspace, &snapshot, id).count();
            let links = snapshot
                .catalog
                .connections
                .keys()
                .filter(|key| snapshot.catalog.link(key, id).is_some());
            departure.linked_accounts.extend(links.cloned());
            departure.workspaces.push(name);
        }
        let pending = caller.administration().people.pending_invitations().await?.into_iter();
        let made = pending.filter(|one| one.maker.as_ref() == Some(id) && ends(&one.workspace));
        departure.invitations = made.map(|one| one.email).collect();
        Ok(departure)
    }
}

impl Handle for RemovePerson {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let (mut amendment, caller) = caller.amend().await?;
        let (store, email) = (caller.store(), normal_email(&self.email)?);
        let invited = caller.invitation_of(&email).await?.filter(|one| one.workspace.is_default());
        caller.require_to_manage(invited.map_or(Rank::Member, |one| one.rank))?;
        let account = store.account(&email).await?;
        let (mut receipts, mut revoked) = (Vec::new(), Vec::new());
        match account.and_then(|account| caller.snapshot.member(&account.principal)) {
            Some(member) => {
                caller.require_to_manage(member.rank)?;
                let accounts = store.tokens_kept_by(&member.id).await?;
                let wanted = &self.removal.take_over;
                receipts = caller.take_over_from(&mut amendment, &accounts, wanted).await?;
                revoked = amendment.remove_person(&member.id).await?;
            }
            None if amendment.withdraw_invitation(&email).await? => {}
            None => return Err(Error::NotFound(format!("{email} has no account or invitation"))),
        }
        receipts.push(Change::new("person.removed", &email, json!({ "revoked": revoked })));
        amendment.commit(receipts).await.map(|_| revoked)
    }
}

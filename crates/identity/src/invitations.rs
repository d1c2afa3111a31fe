//! How a person joins the organization.

use clock::Moment;
use jiff::SignedDuration;
use model::{Error, Member, PrincipalId, Rank, USER_ROLE, WorkspaceId, random_secret};
use receipts::{Actor, Change, Digest};
use runtime::{Author, Snapshot};
use serde_json::json;
use store::{Account, Invitation};

use super::accounts::{hash, normal_email};
use crate::People;

const LIFETIME: SignedDuration = SignedDuration::from_hours(48);
/// What stands for the address in the invitation of the first account.
const WHOEVER_FOUNDS: &str = "";

/// Its secret, and what is to be stored.
pub fn draft_invitation(
    workspace: WorkspaceId,
    email: &str,
    rank: Rank,
    roles: Vec<String>,
) -> (String, Invitation) {
    let (secret, expires_at) = (random_secret(), Moment::now() + LIFETIME);
    let (email, digest) = (email.into(), Digest::of(&secret));
    (secret, Invitation { email, digest, maker: None, rank, roles, expires_at, workspace })
}

/// Whether `maker` is an owner or admin there now, of no lower rank than `rank`.
pub(super) fn stands_over(maker: &PrincipalId, rank: Rank, snapshot: &Snapshot) -> bool {
    let is_high_enough = |member: &Member| member.rank <= rank.min(Rank::Admin);
    let mut holders = snapshot.access.live().map(|one| &*one.member);
    match maker.is_person() {
        true => snapshot.member(maker).is_some_and(is_high_enough),
        false => holders.any(|holder| holder.id == *maker && is_high_enough(holder)),
    }
}

fn gone() -> Error {
    Error::NotFound("this invitation has been used, withdrawn or has expired".into())
}

impl People {
    /// While nobody has an account: the secret of a link that makes the first, an owner's.
    pub async fn invite_founder(&self) -> Result<Option<String>, Error> {
        let mut amendment = self.home.amend("gateway").await?;
        if !self.sign_in.local || self.node.store.has_accounts().await? {
            return Ok(None);
        }
        let (secret, invitation) = draft_invitation(
            WorkspaceId::home(),
            WHOEVER_FOUNDS,
            Rank::Owner,
            vec![USER_ROLE.into()],
        );
        amendment.invite(&invitation).await?;
        amendment.commit([]).await?;
        Ok(Some(secret))
    }

    pub async fn pending_invitations(&self) -> Result<Vec<Invitation>, Error> {
        let all = self.live_invitations().await?.into_iter();
        Ok(all.filter(|one| one.email != WHOEVER_FOUNDS).collect())
    }

    /// Those that could still be made.
    async fn live_invitations(&self) -> Result<Vec<Invitation>, Error> {
        let mut live = Vec::new();
        for one in self.node.store.invitations().await? {
            let Some(workspace) = self.gateway.workspace(&one.workspace).await? else { continue };
            let now = workspace.current().await?;
            if one.maker.as_ref().is_none_or(|maker| stands_over(maker, one.rank, &now)) {
                live.push(one);
            }
        }
        Ok(live)
    }

    async fn invitation(&self, secret: &str) -> Result<Invitation, Error> {
        self.sign_in.require_local()?;
        let mut all = self.live_invitations().await?.into_iter();
        all.find(|one| one.digest == Digest::of(secret)).ok_or_else(gone)
    }

    /// Empty if the link's holder is to say.
    pub async fn invited_address(&self, secret: &str) -> Result<String, Error> {
        Ok(self.invitation(secret).await?.email)
    }

    /// Makes the account, and gives the secret of a session.
    pub async fn accept(
        &self,
        secret: &str,
        email: &str,
        password: String,
    ) -> Result<String, Error> {
        let invited = self.invited_address(secret).await?;
        let is_founding = invited == WHOEVER_FOUNDS;
        let email = if is_founding { normal_email(email)? } else { invited };
        let password = hash(password).await?;

        // Whoever invited them was held to what they have, and `invitation` holds them to it still.
        let actor = Actor::named(&email);
        let mut amendment = self.home.amend_as(|_| Ok(Author::gateway(actor))).await?;
        let Invitation { rank, roles, workspace, maker, .. } = self.invitation(secret).await?;
        let store = &self.node.store;
        if store.account(&email).await?.is_some() || is_founding && store.has_accounts().await? {
            let taken = "the account that this link would make exists by now";
            return Err(Error::Conflict(taken.into()));
        }
        amendment.withdraw_invitation(WHOEVER_FOUNDS).await?;
        let (rank, roles) = if workspace.is_default() {
            amendment.withdraw_invitation(&email).await?;
            (rank, roles)
        } else {
            // The default workspace is the organization too. They hold nothing there.
            (Rank::Member, Vec::new())
        };
        let id = PrincipalId::for_person();
        let attributes = [("email".into(), email.clone())].into();
        let detail = json!({ "id": id, "rank": rank, "roles": roles, "invitedBy": maker });
        let member = Member {
            id: id.clone(),
            name: email.clone(),
            attributes,
            rank,
            roles,
            grants: Default::default(),
        };
        amendment.add_member(&member).await?;
        let (password, subject, grant) = (Some(password), None, None);
        let account = Account { principal: id, email: email.clone(), password, subject, grant };
        amendment.put_account(&account).await?;
        if let Some(maker) =
            maker.filter(|maker| !stands_over(maker, Rank::Member, &amendment.before))
        {
            let name =
                amendment.before.member(&maker).map_or(maker.to_string(), |one| one.name.clone());
            amendment.set_sponsor(&account.principal, &name).await?;
        }
        amendment.commit([Change::new("person.joined", &email, detail)]).await?;
        if !workspace.is_default() {
            self.bring_into(&workspace, member, secret).await?;
        }
        self.open_session(&account).await
    }

    /// Gives a newcomer to the organization their place in the workspace that has invited them.
    async fn bring_into(
        &self,
        id: &WorkspaceId,
        person: Member,
        secret: &str,
    ) -> Result<(), Error> {
        let workspace = self.gateway.workspace(id).await?.ok_or_else(gone)?;
        let actor = Actor::named(&person.name);
        let mut amendment = workspace.amend_as(|_| Ok(Author::gateway(actor))).await?;
        let Invitation { email, rank, roles, maker, .. } = self.invitation(secret).await?;
        let detail = json!({ "id": person.id, "rank": rank, "roles": roles, "invitedBy": maker });
        amendment.withdraw_invitation(&email).await?;
        amendment.put_member(&Member { rank, roles, ..person }).await?;
        amendment.commit([Change::new("person.joined", &email, detail)]).await.map(drop)
    }
}

/// From the gateway's root.
pub fn invitation_path(secret: &str) -> String {
    format!("auth/accept-invitation/{secret}")
}

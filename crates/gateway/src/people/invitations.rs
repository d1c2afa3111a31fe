//! How a person joins the organization, and leaves it.

use jiff::{SignedDuration, Timestamp};
use model::Permission;
use receipts::{Actor, Change, Digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use store::{Account, Invitation, Member, Rank};

use super::accounts::{hash, normal_email};
use crate::access::{USER_ROLE, is_person, random_secret};
use crate::admin::KeptAccount;
use crate::amendment::Author;
use crate::{Error, Gateway, Session};

const LIFETIME: SignedDuration = SignedDuration::from_hours(48);
/// What stands for the address in the invitation of the first account.
const WHOEVER_FOUNDS: &str = "";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub email: String,
    /// `owner`, `admin` or `member`.
    #[schemars(with = "String")]
    pub rank: Rank,
    /// `system:user` if there are none.
    #[serde(default)]
    pub roles: Vec<String>,
}

fn invitation(email: &str, rank: Rank, roles: Vec<String>) -> (String, Invitation) {
    let (secret, expires_at) = (random_secret(), Timestamp::now() + LIFETIME);
    let digest = Digest::of(&secret);
    (secret, Invitation { email: email.into(), digest, maker: None, rank, roles, expires_at })
}

impl Session {
    fn require_to_manage(&self, rank: Rank) -> Result<(), Error> {
        self.require(Permission::Everything)?;
        let own = self.identity.member.rank;
        if !self.workspace.is_default() || own == Rank::Member || rank < own {
            let who = if rank == Rank::Owner { "an owner" } else { "an owner or admin" };
            return Err(Error::Forbidden(format!("this needs {who} of the workspace `default`")));
        }
        Ok(())
    }

    async fn require_to_withdraw(&self, email: &str) -> Result<(), Error> {
        let pending = self.workspace.node.store.invitations().await?;
        let rank = pending.iter().find(|one| one.email == email).map(|one| one.rank);
        self.require_to_manage(rank.unwrap_or(Rank::Member))
    }

    /// Gives the link's secret, and when it expires.
    pub async fn invite(
        &self,
        new: NewInvitation,
        sign_in: &super::SignIn,
    ) -> Result<(String, Timestamp), Error> {
        let (mut amendment, session) = self.amend().await?;
        session.require_to_manage(new.rank)?;
        sign_in.require_local()?;
        let email = normal_email(&new.email)?;
        session.snapshot.catalog.roles.require_known(&new.roles)?;
        if self.workspace.node.store.account(&email).await?.is_some() {
            return Err(Error::Conflict(format!("{email} already has an account")));
        }
        let roles = if new.roles.is_empty() { vec![USER_ROLE.into()] } else { new.roles };
        session.require_to_withdraw(&email).await?;
        if amendment.is_name_in_use(&email, Timestamp::now()).await? {
            return Err(Error::Conflict(format!("a token is called {email}; revoke it first")));
        }
        let (secret, mut invitation) = invitation(&email, new.rank, roles);
        invitation.maker = Some(session.identity.member.id.clone());
        amendment.invite(&invitation).await?;
        let detail = json!({ "rank": invitation.rank, "roles": invitation.roles });
        amendment.commit([Change::new("person.invited", &email, detail)]).await?;
        Ok((secret, invitation.expires_at))
    }

    /// What would end with a member, if they were removed from this workspace.
    pub async fn accounts_kept_by(&self, person: &str) -> Result<Vec<KeptAccount>, Error> {
        self.require(Permission::CreateTokens)?;
        let store = &self.workspace.node.store;
        let Some(account) = store.account(&person.trim().to_lowercase()).await? else {
            return Ok(Vec::new());
        };
        let sees_all = self.require_to_manage(Rank::Member).is_ok();
        let kept = store.tokens_kept_by(&account.principal).await?.into_iter();
        Ok(kept
            .filter(|one| sees_all || one.workspace == self.workspace.id())
            .map(Into::into)
            .collect())
    }

    /// Takes the person out of every workspace, or withdraws their invitation. Gives the service
    /// accounts that have ended with them: all but those that the caller is to `take_over`.
    pub async fn remove_person(
        &self,
        email: &str,
        take_over: &[String],
    ) -> Result<Vec<KeptAccount>, Error> {
        let (mut amendment, session) = self.amend().await?;
        let (store, email) = (&self.workspace.node.store, normal_email(email)?);
        session.require_to_withdraw(&email).await?;
        let account = store.account(&email).await?;
        let (mut receipts, mut revoked) = (Vec::new(), Vec::new());
        match account.and_then(|account| session.snapshot.member(&account.principal)) {
            Some(member) => {
                session.require_to_manage(member.rank)?;
                let accounts = store.tokens_kept_by(&member.id).await?;
                receipts = session.take_over_from(&mut amendment, &accounts, take_over).await?;
                revoked.extend(
                    amendment.remove_person(&member.id).await?.into_iter().map(KeptAccount::from),
                );
            }
            None if amendment.withdraw_invitation(&email).await? => {}
            None => return Err(Error::NotFound(format!("{email} has no account or invitation"))),
        }
        receipts.push(Change::new("person.removed", &email, json!({ "revoked": revoked })));
        amendment.commit(receipts).await.map(|_| revoked)
    }
}

impl Gateway {
    /// While nobody has an account: the secret of a link that makes the first, an owner's.
    pub async fn invite_founder(&self) -> Result<Option<String>, Error> {
        let mut amendment = self.default.amend("gateway").await?;
        if !self.sign_in.local || self.node.store.has_accounts().await? {
            return Ok(None);
        }
        let (secret, invitation) = invitation(WHOEVER_FOUNDS, Rank::Owner, vec![USER_ROLE.into()]);
        amendment.invite(&invitation).await?;
        amendment.commit([]).await?;
        Ok(Some(secret))
    }

    pub(crate) async fn pending_invitations(&self) -> Result<Vec<Value>, Error> {
        let all = self.node.store.invitations().await?.into_iter();
        let shown = all.filter(|one| one.email != WHOEVER_FOUNDS).map(|one| {
            let Invitation { email, rank, expires_at, .. } = one;
            json!({ "id": email, "email": email, "role": rank, "expiresAt": expires_at })
        });
        Ok(shown.collect())
    }

    async fn invitation(&self, secret: &str) -> Result<Invitation, Error> {
        self.sign_in.require_local()?;
        let mut all = self.node.store.invitations().await?.into_iter();
        let gone =
            || Error::NotFound("this invitation has been used, withdrawn or has expired".into());
        let snapshot = self.default.current().await?;
        let could_be_made_now = |invitation: &Invitation| {
            invitation.maker.as_ref().is_none_or(|maker| {
                let may_invite = |member: &Member| member.rank <= invitation.rank.min(Rank::Admin);
                let mut tokens = snapshot.access.live().map(|one| &*one.member);
                match is_person(maker) {
                    true => snapshot.member(maker).is_some_and(may_invite),
                    false => tokens.any(|holder| holder.id == *maker && may_invite(holder)),
                }
            })
        };
        all.find(|one| one.digest == Digest::of(secret)).filter(could_be_made_now).ok_or_else(gone)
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
        let actor = Actor { principal: email.clone(), token: None, client: None };
        let mut amendment = self.default.amend_as(|_| Ok(Author::gateway(actor))).await?;
        let Invitation { rank, roles, .. } = self.invitation(secret).await?;
        let store = &self.node.store;
        if store.account(&email).await?.is_some() || is_founding && store.has_accounts().await? {
            return Err(Error::Conflict(
                "the account that this link would make exists by now".into(),
            ));
        }
        amendment.withdraw_invitation(WHOEVER_FOUNDS).await?;
        amendment.withdraw_invitation(&email).await?;
        let (id, attributes) = (store::new_id("usr"), [("email".into(), email.clone())].into());
        let detail = json!({ "id": id, "rank": rank, "roles": roles });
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
        amendment.commit([Change::new("person.joined", &email, detail)]).await?;
        self.open_session(&account).await
    }
}

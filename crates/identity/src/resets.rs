//! A link with which a person who has forgotten their password sets another.

use jiff::{SignedDuration, Timestamp};
use model::{Error, OPERATOR, PrincipalId, random_secret};
use receipts::Digest;
use runtime::{Author, Ticket};
use serde::{Deserialize, Serialize};
use store::Account;

use crate::accounts::hash;
use crate::invitations::stands_over;
use crate::{People, Proof};

#[derive(Serialize, Deserialize)]
struct Reset {
    principal: PrincipalId,
    maker: PrincipalId,
    /// Of the password's hash, so that any new password ends every link that was made before.
    replaces: Digest,
}

impl Ticket for Reset {
    const PURPOSE: &str = "reset";
    const LIFETIME: SignedDuration = SignedDuration::from_hours(4);
}

impl People {
    /// Whoever has the link can become that person, so its maker must have nothing to gain.
    async fn require_to_reset(&self, maker: &PrincipalId, of: &PrincipalId) -> Result<(), Error> {
        let home = self.home.current().await?;
        let is_operator = home.member(maker).is_some_and(|one| one.name == OPERATOR);
        for row in self.node.store.workspaces_of(of).await? {
            let Some(rank) = row.rank.filter(|_| row.id.is_default() || !is_operator) else {
                continue;
            };
            let workspace = self.gateway.workspace(&row.id).await?.ok_or(Error::NotMember)?;
            if !stands_over(maker, rank, &*workspace.current().await?) {
                let who = "an owner or admin, of no lower rank, in each of their workspaces";
                return Err(Error::Forbidden(format!("a reset link is made by {who}")));
            }
        }
        Ok(())
    }

    /// Gives the link's secret, and when it expires.
    pub async fn offer_reset(
        &self,
        maker: &PrincipalId,
        email: &str,
    ) -> Result<(String, Timestamp), Error> {
        self.sign_in.require_local()?;
        let none = || Error::NotFound(format!("{email} has no account with a password"));
        let Account { principal, password, .. } =
            self.node.store.account(email).await?.ok_or_else(none)?;
        let replaces = Digest::of(password.ok_or_else(none)?);
        self.require_to_reset(maker, &principal).await?;
        let (secret, reset) =
            (random_secret(), Reset { principal, maker: maker.clone(), replaces });
        self.node.issue(&secret, &reset).await.map(|until| (secret, until))
    }

    pub async fn account_to_reset(&self, secret: &str) -> Result<Account, Error> {
        self.sign_in.require_local()?;
        let gone = || Error::NotFound("this link has been used, or has expired".into());
        let Reset { principal, maker, replaces } =
            self.node.ticket(secret).await?.ok_or_else(gone)?;
        let account = self.node.store.account(&principal).await?;
        let account = account.filter(|one| one.password.as_ref().map(Digest::of) == Some(replaces));
        self.require_to_reset(&maker, &principal).await?;
        account.ok_or_else(gone)
    }

    /// Ends the person's sessions and tokens, and gives the secret of a new session.
    pub async fn reset(
        &self,
        secret: &str,
        Proof { password, code }: Proof,
    ) -> Result<String, Error> {
        let principal = self.account_to_reset(secret).await?.principal;
        let password = Some(hash(password).await?);
        // Counted apart from sign-ins, which whoever has forgotten their password has used up.
        self.count_attempt(&principal).await?;
        self.require_code(&principal, &code).await?;
        let amendment = self.home.amend_as(|now| Author::person(&principal, None, now)).await?;
        // Under the lock, so that it works once.
        let account = Account { password, ..self.account_to_reset(secret).await? };
        self.begin_anew(amendment, &account, "password.reset").await
    }
}

/// From the gateway's root.
pub fn reset_path(secret: &str) -> String {
    format!("auth/reset/{secret}")
}

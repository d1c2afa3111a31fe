//! Accounts, invitations, and counting attempts.

use clock::Moment;
use jiff::SignedDuration;
use model::{KeptAccount, Member, PrincipalId, Purpose, Rank, WorkspaceId};
use receipts::Digest;
use sqlx::Row as _;
use sqlx::any::AnyRow;

use crate::column::{Columns as _, Json, ids};
use crate::statement::{query, scalar};
use crate::{Error, Gift, Store, Topic, Transaction};

/// How long the provider's word on a person stands.
const VOUCHED_FOR: SignedDuration = SignedDuration::from_mins(30);

pub struct Account {
    pub principal: PrincipalId,
    pub email: String,
    pub password: Option<String>,
    pub subject: Option<String>,
    /// Sealed, with `principal` as its owner.
    pub grant: Option<String>,
}

pub struct Invitation {
    /// Empty for the first account.
    pub email: String,
    pub digest: Digest,
    /// The id of the principal who made it.
    pub maker: Option<PrincipalId>,
    pub rank: Rank,
    pub roles: Vec<String>,
    pub expires_at: Moment,
    pub workspace: WorkspaceId,
}

impl Store {
    /// By its principal, address or subject, which cannot be taken for each other: only an address
    /// and a subject can have an `@`, and only a subject has a space.
    pub async fn account(&self, name: &str) -> Result<Option<Account>, Error> {
        let sql = "SELECT principal, email, password, subject, sealed FROM accounts
            WHERE principal = $1 OR email = $1 OR subject = $1";
        let account = |row: AnyRow| {
            Ok(Account {
                principal: row.parsed("principal")?,
                email: row.try_get("email")?,
                password: row.try_get("password")?,
                subject: row.try_get("subject")?,
                grant: row.try_get("sealed")?,
            })
        };
        Ok(query(sql, &[&name]).try_map(account).fetch_optional(&self.reads()).await?)
    }

    /// Does nothing to an account that has been shut out meanwhile.
    pub async fn renew_account(&self, principal: &PrincipalId, grant: &str) -> Result<(), Error> {
        let sql = "UPDATE accounts SET sealed = $1 WHERE principal = $2 AND sealed IS NOT NULL";
        self.writes.run(sql, &[&grant, principal]).await.map(drop)
    }

    /// The people at a browser or terminal, or who answer for a token, whom the provider is due
    /// to be asked about. Each is given to one node, and comes up again after `retry` unless their
    /// account is put anew.
    pub async fn accounts_due(&self, retry: SignedDuration) -> Result<Vec<PrincipalId>, Error> {
        let sql = "UPDATE accounts SET due_at = $1
            WHERE sealed IS NOT NULL AND due_at <= $2 AND principal IN (
                SELECT COALESCE(keeper, principal) FROM tokens
                WHERE (purpose IN ($3, $4) OR keeper IS NOT NULL)
                    AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)
            )
            RETURNING principal";
        let now = Moment::now();
        let due = scalar(sql, &[&(now + retry), &now, &Purpose::Browser, &Purpose::Terminal]);
        Ok(ids(due.fetch_all(&mut *self.writes.take().await?).await?))
    }

    /// Sealed, with `principal` as its owner.
    pub async fn second_factor(&self, principal: &PrincipalId) -> Result<Option<String>, Error> {
        let query = scalar("SELECT sealed FROM second_factors WHERE principal = $1", &[principal]);
        Ok(query.fetch_optional(&self.reads()).await?)
    }

    /// True for one of all who have read `old`.
    pub async fn advance_second_factor(
        &self,
        principal: &PrincipalId,
        old: &str,
        new: &str,
    ) -> Result<bool, Error> {
        let sql = "UPDATE second_factors SET sealed = $1 WHERE principal = $2 AND sealed = $3";
        Ok(self.writes.run(sql, &[&new, principal, &old]).await? == 1)
    }

    /// The name of whoever invited them, if that was an admin of one workspace alone.
    pub async fn sponsor(&self, principal: &PrincipalId) -> Result<Option<String>, Error> {
        let query = scalar("SELECT sponsor FROM accounts WHERE principal = $1", &[principal]);
        Ok(query.fetch_optional(&self.reads()).await?.flatten())
    }

    pub async fn has_accounts(&self) -> Result<bool, Error> {
        let query = sqlx::query("SELECT email FROM accounts LIMIT 1");
        Ok(query.fetch_optional(&self.reads()).await?.is_some())
    }

    /// Those that can still be accepted.
    pub async fn invitations(&self) -> Result<Vec<Invitation>, Error> {
        let sql = "SELECT * FROM invitations WHERE expires_at > $1 ORDER BY email";
        let invitation = |row: AnyRow| {
            Ok(Invitation {
                email: row.try_get("email")?,
                digest: row.parsed("digest")?,
                maker: row.id("maker")?,
                rank: row.json("rank")?,
                roles: row.json("roles")?,
                workspace: row.parsed("workspace")?,
                expires_at: row.moment("expires_at")?.unwrap_or_default(),
            })
        };
        Ok(query(sql, &[&Moment::now()]).try_map(invitation).fetch_all(&self.reads()).await?)
    }

    /// Counts one more attempt, and gives how many there have been within the window.
    pub async fn attempt(&self, subject: Digest, window: SignedDuration) -> Result<i64, Error> {
        let now = Moment::now();
        self.writes.run("DELETE FROM attempts WHERE until <= $1", &[&now]).await?;
        let sql = "INSERT INTO attempts VALUES ($1, 1, $2)
            ON CONFLICT (subject) DO UPDATE SET count = attempts.count + 1 RETURNING count";
        let count = scalar(sql, &[&subject, &(now + window)]);
        Ok(count.fetch_all(&mut *self.writes.take().await?).await?.pop().unwrap_or(i64::MAX))
    }

    pub async fn forget_attempts(&self, subject: Digest) -> Result<(), Error> {
        self.writes.run("DELETE FROM attempts WHERE subject = $1", &[&subject]).await.map(drop)
    }

    /// Takes back one, and leaves the others counted.
    pub async fn forgive_attempt(&self, subject: Digest) -> Result<(), Error> {
        let sql = "UPDATE attempts SET count = count - 1 WHERE subject = $1";
        self.writes.run(sql, &[&subject]).await.map(drop)
    }
}

/// These belong to the organization, so they are for the default workspace's transaction.
impl Transaction<'_> {
    pub async fn put_account(&mut self, account: &Account) -> Result<(), Error> {
        let Account { principal, email, password, subject, grant } = account;
        let sql = "INSERT INTO accounts VALUES ($1, $2, $3, $4, $5, $6, NULL)
            ON CONFLICT (principal) DO UPDATE SET password = $3, sealed = $5, due_at = $6";
        let due_at = Moment::now() + VOUCHED_FOR;
        self.sql.run(sql, &[principal, email, password, subject, grant, &due_at]).await.map(drop)
    }

    pub async fn set_sponsor(&mut self, principal: &PrincipalId, name: &str) -> Result<(), Error> {
        let sql = "UPDATE accounts SET sponsor = $1 WHERE principal = $2";
        self.sql.run(sql, &[&name, principal]).await.map(drop)
    }

    /// Whether they had none.
    pub async fn add_second_factor(
        &mut self,
        principal: &PrincipalId,
        sealed: &str,
    ) -> Result<bool, Error> {
        let sql = "INSERT INTO second_factors VALUES ($1, $2) ON CONFLICT DO NOTHING";
        Ok(self.sql.run(sql, &[principal, &sealed]).await? == 1)
    }

    pub async fn remove_second_factor(&mut self, principal: &PrincipalId) -> Result<(), Error> {
        self.sql
            .run("DELETE FROM second_factors WHERE principal = $1", &[principal])
            .await
            .map(drop)
    }

    /// Sets their attributes, and their roles in this workspace.
    pub async fn update_person(&mut self, member: &Member) -> Result<(), Error> {
        let Member { id, attributes, roles, .. } = member;
        self.revise_everywhere(Topic::Holder, id).await?;
        self.gifts.extend([Gift::Attributes(attributes.clone()), Gift::Membership(member.clone())]);
        let sql = "UPDATE principals SET attributes = $1 WHERE id = $2";
        self.sql.run(sql, &[&Json(attributes), id]).await?;
        let sql = "UPDATE members SET roles = $1 WHERE principal = $2 AND workspace = $3";
        self.sql.run(sql, &[&Json(roles), id, &self.workspace]).await.map(drop)
    }

    /// Revokes their tokens and their clients' in every workspace, and forgets the provider's.
    pub async fn shut_out(&mut self, principal: &PrincipalId) -> Result<(), Error> {
        // Taking every lock first leaves no token being made unseen.
        self.revise_everywhere(Topic::Holder, principal).await?;
        let tokens = "SELECT id FROM tokens WHERE principal = $1 AND revoked_at IS NULL";
        for token in ids(scalar(tokens, &[principal]).fetch_all(&mut *self.sql).await?) {
            self.revoke_token(&token).await?;
        }
        self.revoke_kept(principal, |token| token.purpose.is_personal()).await?;
        let sql = "UPDATE accounts SET sealed = NULL WHERE principal = $1";
        self.sql.run(sql, &[principal]).await.map(drop)
    }

    /// Gives the tokens that they answered for, which end with them.
    pub async fn remove_person(
        &mut self,
        principal: &PrincipalId,
    ) -> Result<Vec<KeptAccount>, Error> {
        self.revise_everywhere(Topic::Holder, principal).await?;
        let kept = self.revoke_kept(principal, |_| true).await?;
        self.shut_out(principal).await?;
        self.sql.run("DELETE FROM members WHERE principal = $1", &[principal]).await?;
        self.remove_second_factor(principal).await?;
        self.sql.run("DELETE FROM accounts WHERE principal = $1", &[principal]).await?;
        Ok(kept)
    }

    /// In place of any earlier one to that address. It is for the transaction of its workspace.
    pub async fn invite(&mut self, invitation: &Invitation) -> Result<(), Error> {
        let Invitation { email, digest, maker, rank, roles, expires_at, workspace } = invitation;
        self.withdraw_invitation(email).await?;
        self.gifts.push(Gift::Invitation { rank: *rank, roles: roles.clone() });
        let sql = "INSERT INTO invitations VALUES ($1, $2, $3, $4, $5, $6, $7)";
        self.sql
            .run(sql, &[email, digest, maker, rank, &Json(roles), expires_at, workspace])
            .await
            .map(drop)
    }

    /// Whether there was one.
    pub async fn withdraw_invitation(&mut self, email: &str) -> Result<bool, Error> {
        Ok(self.sql.run("DELETE FROM invitations WHERE email = $1", &[&email]).await? > 0)
    }
}

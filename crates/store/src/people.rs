//! Accounts, invitations, and counting attempts.

use jiff::{SignedDuration, Timestamp};
use model::{Member, PrincipalId, Purpose, Rank};
use receipts::Digest;
use sqlx::Row as _;
use sqlx::any::AnyRow;

use crate::column::{Columns as _, ids, json};
use crate::{Error, Gift, Store, TokenRow, Transaction};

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
    pub expires_at: Timestamp,
}

impl Store {
    /// By its principal, address or subject, which cannot be taken for each other: only an address
    /// and a subject can have an `@`, and only a subject has a space.
    pub async fn account(&self, name: &str) -> Result<Option<Account>, Error> {
        let query = sqlx::query_as::<_, (String, _, _, _, _)>(
            "SELECT principal, email, password, subject, sealed FROM accounts
             WHERE principal = $1 OR email = $1 OR subject = $1",
        );
        let row = query.bind(name).fetch_optional(&self.reads).await?;
        Ok(row.map(|(principal, email, password, subject, grant)| Account {
            principal: principal.into(),
            email,
            password,
            subject,
            grant,
        }))
    }

    /// Does nothing to an account that has been shut out meanwhile.
    pub async fn renew_account(&self, principal: &PrincipalId, grant: &str) -> Result<(), Error> {
        let sql = "UPDATE accounts SET sealed = $1 WHERE principal = $2 AND sealed IS NOT NULL";
        sqlx::query(sql)
            .bind(grant)
            .bind(&**principal)
            .execute(&mut *self.writes.take().await?)
            .await?;
        Ok(())
    }

    /// The people at a browser or terminal, or who answer for a token, whom the provider is due
    /// to be asked about. Each is given to one node, and comes up again after `retry` unless their
    /// account is put anew.
    pub async fn accounts_due(&self, retry: SignedDuration) -> Result<Vec<PrincipalId>, Error> {
        let query = sqlx::query_scalar(
            "UPDATE accounts SET due_at = $1
            WHERE sealed IS NOT NULL AND due_at <= $2 AND principal IN (
                SELECT COALESCE(keeper, principal) FROM tokens
                WHERE (purpose IN ($3, $4) OR keeper IS NOT NULL)
                    AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)
            )
            RETURNING principal",
        );
        let now = Timestamp::now();
        let query = query.bind((now + retry).as_microsecond()).bind(now.as_microsecond());
        let query = query.bind(json(&Purpose::Browser)).bind(json(&Purpose::Terminal));
        Ok(ids(query.fetch_all(&mut *self.writes.take().await?).await?))
    }

    pub async fn has_accounts(&self) -> Result<bool, Error> {
        let query = sqlx::query("SELECT email FROM accounts LIMIT 1");
        Ok(query.fetch_optional(&self.reads).await?.is_some())
    }

    /// Those that can still be accepted.
    pub async fn invitations(&self) -> Result<Vec<Invitation>, Error> {
        let query = sqlx::query("SELECT * FROM invitations WHERE expires_at > $1 ORDER BY email");
        let invitation = |row: AnyRow| {
            Ok(Invitation {
                email: row.try_get("email")?,
                digest: row.parsed("digest")?,
                maker: row.id("maker")?,
                rank: row.json("rank")?,
                roles: row.json("roles")?,
                expires_at: row.time("expires_at")?.unwrap_or_default(),
            })
        };
        let query = query.bind(Timestamp::now().as_microsecond());
        Ok(query.try_map(invitation).fetch_all(&self.reads).await?)
    }

    /// Counts one more attempt, and gives how many there have been within the window.
    pub async fn attempt(&self, subject: Digest, window: SignedDuration) -> Result<i64, Error> {
        let now = Timestamp::now();
        let sweep = sqlx::query("DELETE FROM attempts WHERE until <= $1");
        sweep.bind(now.as_microsecond()).execute(&mut *self.writes.take().await?).await?;
        let query = sqlx::query_scalar(
            "INSERT INTO attempts VALUES ($1, 1, $2)
             ON CONFLICT (subject) DO UPDATE SET count = attempts.count + 1 RETURNING count",
        );
        let query = query.bind(subject.to_string()).bind((now + window).as_microsecond());
        Ok(query.fetch_all(&mut *self.writes.take().await?).await?.pop().unwrap_or(i64::MAX))
    }

    pub async fn forget_attempts(&self, subject: Digest) -> Result<(), Error> {
        let query = sqlx::query("DELETE FROM attempts WHERE subject = $1");
        query.bind(subject.to_string()).execute(&mut *self.writes.take().await?).await?;
        Ok(())
    }
}

/// These belong to the organization, so they are for the default workspace's transaction.
impl Transaction<'_> {
    pub async fn put_account(&mut self, account: &Account) -> Result<(), Error> {
        let Account { principal, email, password, subject, grant } = account;
        let query = sqlx::query(
            "INSERT INTO accounts VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (principal) DO UPDATE SET password = $3, sealed = $5, due_at = $6",
        );
        let query = query.bind(&**principal).bind(email).bind(password).bind(subject).bind(grant);
        let query = query.bind((Timestamp::now() + VOUCHED_FOR).as_microsecond());
        query.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Sets their attributes, and their roles in this workspace.
    pub async fn update_person(&mut self, member: &Member) -> Result<(), Error> {
        self.raise_every_generation().await?;
        self.gifts.extend([
            Gift::Attributes(member.attributes.clone()),
            Gift::Membership(member.clone()),
        ]);
        let query = sqlx::query("UPDATE principals SET attributes = $1 WHERE id = $2");
        query.bind(json(&member.attributes)).bind(&*member.id).execute(&mut *self.sql).await?;
        let sql = "UPDATE members SET roles = $1 WHERE principal = $2 AND workspace = $3";
        let query = sqlx::query(sql).bind(json(&member.roles)).bind(&*member.id);
        query.bind(self.workspace).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Revokes their tokens and their clients' in every workspace, and forgets the provider's.
    pub async fn shut_out(&mut self, principal: &PrincipalId) -> Result<(), Error> {
        // Taking every lock first leaves no token being made unseen.
        self.raise_every_generation().await?;
        let tokens = "SELECT id FROM tokens WHERE principal = $1 AND revoked_at IS NULL";
        let tokens: Vec<String> =
            sqlx::query_scalar(tokens).bind(&**principal).fetch_all(&mut *self.sql).await?;
        for token in tokens {
            self.revoke_token(&token.into()).await?;
        }
        self.revoke_kept(principal, |token| token.purpose.is_personal()).await?;
        let query = sqlx::query("UPDATE accounts SET sealed = NULL WHERE principal = $1");
        query.bind(&**principal).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Gives the tokens that they answered for, which end with them.
    pub async fn remove_person(&mut self, principal: &PrincipalId) -> Result<Vec<TokenRow>, Error> {
        self.raise_every_generation().await?;
        let kept = self.revoke_kept(principal, |_| true).await?;
        self.shut_out(principal).await?;
        for sql in [
            "DELETE FROM members WHERE principal = $1",
            "DELETE FROM accounts WHERE principal = $1",
        ] {
            sqlx::query(sql).bind(&**principal).execute(&mut *self.sql).await?;
        }
        Ok(kept)
    }

    /// In place of any earlier one to that address.
    pub async fn invite(&mut self, invitation: &Invitation) -> Result<(), Error> {
        self.withdraw_invitation(&invitation.email).await?;
        self.gifts
            .push(Gift::Invitation { rank: invitation.rank, roles: invitation.roles.clone() });
        let query = sqlx::query("INSERT INTO invitations VALUES ($1, $2, $3, $4, $5, $6)");
        let query = query.bind(&invitation.email).bind(invitation.digest.to_string());
        let query = query
            .bind(invitation.maker.as_deref())
            .bind(json(&invitation.rank))
            .bind(json(&invitation.roles));
        query.bind(invitation.expires_at.as_microsecond()).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Whether there was one.
    pub async fn withdraw_invitation(&mut self, email: &str) -> Result<bool, Error> {
        let query = sqlx::query("DELETE FROM invitations WHERE email = $1").bind(email);
        Ok(query.execute(&mut *self.sql).await?.rows_affected() > 0)
    }
}

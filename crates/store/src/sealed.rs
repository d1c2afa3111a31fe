//! Secrets that are no part of a snapshot: OAuth tokens and pending links. And sealing all anew.

use jiff::Timestamp;
use model::ResourceId;
use receipts::Digest;
use serde_json::value::RawValue;
use vault::Vault;

use crate::{Error, Store, Transaction};

pub struct SealedGrant {
    pub id: String,
    /// With `id` as its owner.
    pub sealed: String,
}

/// For each table with secrets: the rows under another key, and how to replace one.
const SEALED: [[&str; 2]; 5] = [
    [
        "SELECT id, sealed FROM approvals WHERE sealed NOT LIKE $1",
        "UPDATE approvals SET sealed = $1 WHERE id = $2 AND sealed = $3",
    ],
    [
        "SELECT id, sealed FROM jobs WHERE sealed NOT LIKE $1",
        "UPDATE jobs SET sealed = $1 WHERE id = $2 AND sealed = $3",
    ],
    [
        "SELECT principal, sealed FROM accounts WHERE sealed NOT LIKE $1",
        "UPDATE accounts SET sealed = $1 WHERE principal = $2 AND sealed = $3",
    ],
    [
        "SELECT uid, sealed FROM resources WHERE sealed NOT LIKE $1",
        "UPDATE resources SET sealed = $1 WHERE uid = $2 AND sealed = $3",
    ],
    [
        "SELECT id, sealed FROM grants WHERE sealed NOT LIKE $1",
        "UPDATE grants SET sealed = $1 WHERE id = $2 AND sealed = $3",
    ],
];

impl Store {
    /// Brings every secret under the vault's newest key, or none. Gives how many were not.
    pub async fn reseal(&self, vault: &Vault) -> Result<usize, Error> {
        let mut changes = Vec::new();
        for [select, update] in SEALED {
            let query = sqlx::query_as(select).bind(format!("{}:%", vault.newest_key()));
            let rows: Vec<(String, String)> = query.fetch_all(&self.reads).await?;
            for (owner, old) in rows {
                let new = vault.seal(&owner, &vault.open::<Box<RawValue>>(&owner, &old)?);
                changes.push(sqlx::query(update).bind(new).bind(owner).bind(old));
            }
        }
        let (count, mut transaction) = (changes.len(), self.writes.begin().await?);
        for change in changes {
            change.execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(count)
    }

    pub async fn grant(&self, connection: &ResourceId) -> Result<Option<SealedGrant>, Error> {
        let query = sqlx::query_as("SELECT id, sealed FROM grants WHERE connection = $1");
        let row = query.bind(&**connection).fetch_optional(&self.reads).await?;
        Ok(row.map(|(id, sealed)| SealedGrant { id, sealed }))
    }

    /// The right to renew `grant`, which one of all who have read it gets.
    pub async fn lease_grant(&self, grant: &SealedGrant, until: Timestamp) -> Result<bool, Error> {
        let sql =
            "UPDATE grants SET busy_until = $1 WHERE id = $2 AND sealed = $3 AND busy_until < $4";
        let query =
            sqlx::query(sql).bind(until.as_microsecond()).bind(&grant.id).bind(&grant.sealed);
        Ok(query
            .bind(Timestamp::now().as_microsecond())
            .execute(&mut *self.writes.take().await?)
            .await?
            .rows_affected()
            == 1)
    }

    /// Ends its lease. Does nothing if a later sign-in has replaced the grant.
    pub async fn renew_grant(&self, grant: &SealedGrant) -> Result<(), Error> {
        let query = sqlx::query("UPDATE grants SET sealed = $1, busy_until = 0 WHERE id = $2");
        query.bind(&grant.sealed).bind(&grant.id).execute(&mut *self.writes.take().await?).await?;
        Ok(())
    }

    /// False if there is one already.
    pub async fn add_link(
        &self,
        link: Digest,
        until: Timestamp,
        sealed: &str,
    ) -> Result<bool, Error> {
        let sweep = sqlx::query("DELETE FROM links WHERE expires_at <= $1");
        sweep
            .bind(Timestamp::now().as_microsecond())
            .execute(&mut *self.writes.take().await?)
            .await?;
        let query = sqlx::query("INSERT INTO links VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        let query = query.bind(link.to_string()).bind(until.as_microsecond()).bind(sealed);
        Ok(query.execute(&mut *self.writes.take().await?).await?.rows_affected() == 1)
    }

    pub async fn link(&self, link: Digest) -> Result<Option<String>, Error> {
        let sql = "SELECT sealed FROM links WHERE digest = $1 AND expires_at > $2";
        let query = sqlx::query_scalar(sql).bind(link.to_string());
        Ok(query.bind(Timestamp::now().as_microsecond()).fetch_optional(&self.reads).await?)
    }

    /// True for exactly one of all who try.
    pub async fn spend_link(&self, link: Digest) -> Result<bool, Error> {
        let query = sqlx::query("DELETE FROM links WHERE digest = $1").bind(link.to_string());
        Ok(query.execute(&mut *self.writes.take().await?).await?.rows_affected() == 1)
    }
}

impl Transaction<'_> {
    pub async fn set_grant(
        &mut self,
        connection: &ResourceId,
        grant: Option<&SealedGrant>,
    ) -> Result<(), Error> {
        let clear = sqlx::query("DELETE FROM grants WHERE connection = $1");
        clear.bind(&**connection).execute(&mut *self.sql).await?;
        if let Some(SealedGrant { id, sealed }) = grant {
            let query = sqlx::query("INSERT INTO grants VALUES ($1, $2, 0, $3)");
            query.bind(id).bind(&**connection).bind(sealed).execute(&mut *self.sql).await?;
        }
        Ok(())
    }
}

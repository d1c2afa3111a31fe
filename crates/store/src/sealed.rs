//! Secrets that are no part of a snapshot: OAuth tokens and pending links. And sealing all anew.

use clock::Moment;
use model::ResourceId;
use receipts::Digest;
use serde_json::value::RawValue;
use sqlx::AssertSqlSafe;
use vault::Vault;

use crate::statement::{query, query_as, scalar};
use crate::{Error, Store, Transaction};

pub struct SealedGrant {
    pub id: String,
    /// With `id` as its owner.
    pub sealed: String,
}

/// Each table with secrets, its column that names their owners, and which rows are sealed anew.
pub(crate) const SEALED: [(&str, &str, &str); 8] = [
    // A node that is a round behind in a rotation must not let the old key open the new one's text.
    ("keyring", "id", "earlier <= (SELECT earlier FROM keyring WHERE id = $1)"),
    ("setbacks", "id", "TRUE"),
    ("approvals", "id", "TRUE"),
    ("jobs", "id", "TRUE"),
    ("accounts", "principal", "TRUE"),
    ("second_factors", "principal", "TRUE"),
    ("resources", "uid", "TRUE"),
    ("grants", "id", "TRUE"),
];

impl Store {
    /// Brings every secret under the key that the vault seals with, or none. Gives how many.
    pub async fn reseal(&self, vault: &Vault) -> Result<usize, Error> {
        let mut changes = Vec::new();
        for (table, key, only) in SEALED {
            let select = format!(
                "SELECT {key}, sealed FROM {table} WHERE sealed NOT LIKE $1 || ':%' AND {only}"
            );
            let update = format!("UPDATE {table} SET sealed = $1 WHERE {key} = $2 AND sealed = $3");
            let rows = query_as(AssertSqlSafe(select), &[&vault.newest_key()]);
            let rows: Vec<(String, String)> = rows.fetch_all(&self.reads()).await?;
            for (owner, old) in rows {
                let new = vault.seal(&owner, &vault.open::<Box<RawValue>>(&owner, &old)?);
                changes.push(query(AssertSqlSafe(&*update), &[&new, &owner, &old]));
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
        let row = query.bind(&**connection).fetch_optional(&self.reads()).await?;
        Ok(row.map(|(id, sealed)| SealedGrant { id, sealed }))
    }

    /// The right to renew `grant`, which one of all who have read it gets.
    pub async fn lease_grant(&self, grant: &SealedGrant, until: Moment) -> Result<bool, Error> {
        let sql =
            "UPDATE grants SET busy_until = $1 WHERE id = $2 AND sealed = $3 AND busy_until < $4";
        let SealedGrant { id, sealed } = grant;
        Ok(self.writes.run(sql, &[&until, id, sealed, &Moment::now()]).await? == 1)
    }

    /// Ends its lease. Does nothing if a later sign-in has replaced the grant.
    pub async fn renew_grant(&self, grant: &SealedGrant) -> Result<(), Error> {
        let sql = "UPDATE grants SET sealed = $1, busy_until = 0 WHERE id = $2";
        self.writes.run(sql, &[&grant.sealed, &grant.id]).await.map(drop)
    }

    /// False if there is one already.
    pub async fn add_link(&self, link: Digest, until: Moment, sealed: &str) -> Result<bool, Error> {
        self.writes.run("DELETE FROM links WHERE expires_at <= $1", &[&Moment::now()]).await?;
        let sql = "INSERT INTO links VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        Ok(self.writes.run(sql, &[&link, &until, &sealed]).await? == 1)
    }

    pub async fn link(&self, link: Digest) -> Result<Option<String>, Error> {
        let sql = "SELECT sealed FROM links WHERE digest = $1 AND expires_at > $2";
        Ok(scalar(sql, &[&link, &Moment::now()]).fetch_optional(&self.reads()).await?)
    }

    /// True for exactly one of all who try.
    pub async fn spend_link(&self, link: Digest) -> Result<bool, Error> {
        Ok(self.writes.run("DELETE FROM links WHERE digest = $1", &[&link]).await? == 1)
    }
}

impl Transaction<'_> {
    pub async fn set_grant(
        &mut self,
        connection: &ResourceId,
        grant: Option<&SealedGrant>,
    ) -> Result<(), Error> {
        self.sql.run("DELETE FROM grants WHERE connection = $1", &[connection]).await?;
        if let Some(SealedGrant { id, sealed }) = grant {
            let sql = "INSERT INTO grants VALUES ($1, $2, 0, $3)";
            self.sql.run(sql, &[id, connection, sealed]).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use vault::Key;

    use crate::seals::Owner;
    use crate::{Error, Location, Store};

    #[tokio::test]
    async fn a_key_that_was_rotated_out_opens_nothing_later_and_can_be_given_up() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::Sqlite(folder.path().join("store.db"));
        let [first, old, new] = [(); 3].map(|()| Key::generate().reveal());
        let start = async |keys: &[&str]| {
            let key: Key = keys.join(",").parse().unwrap();
            let store = Store::open(&location, &key).await?;
            store.reseal(&key.vault()).await.map(|_| store)
        };
        let early = start(&[&first, &old]).await.unwrap().seals.seal(Owner::Job("a"), "early");
        start(&[&first, &old, &new]).await.unwrap();
        // It is still in the first round.
        start(&[&first, &new, &old]).await.unwrap();
        let stolen: Result<Store, Error> = start(&[&first, &old]).await;
        assert!(stolen.err().unwrap().to_string().contains("was not given"));

        start(&[&first, &old, &new]).await.unwrap();
        let store = start(&[&first, &new]).await.unwrap();
        assert_eq!(store.seals.open(Owner::Job("a"), &early).unwrap(), b"early");
    }
}

//! Sealing the words from outside that the store keeps: arguments, results, causes and notes.

use std::sync::atomic::{AtomicBool, Ordering};

use vault::{Key, Keyring, OpenError};

use crate::{Error, Store};

#[derive(Default)]
pub(crate) struct Seals {
    keyring: Keyring,
    /// Until an upgrade has sealed all that format 1 had in the clear.
    pub has_clear_text: AtomicBool,
}

/// What a sealed text belongs to, so that it cannot be moved to another row.
pub(crate) enum Owner<'a> {
    /// Its workspace and its first `seq`.
    Receipts(&'a str, u64),
    Job(&'a str),
    Approval(&'a str),
    Allowance(&'a str),
}

impl Owner<'_> {
    fn name(&self) -> String {
        match self {
            Self::Receipts(workspace, first) => format!("receipts/{workspace}/{first}"),
            Self::Job(id) => format!("jobs/{id}"),
            Self::Approval(id) => format!("approvals/{id}"),
            Self::Allowance(id) => format!("allowances/{id}"),
        }
    }
}

impl Seals {
    /// Has the store keep a copy of the key that seals, and takes in those of earlier ones.
    pub async fn load(store: &Store, key: &Key) -> Result<Self, Error> {
        let (mut keyring, vault) = (key.keyring(), key.vault());
        let stored = sqlx::query_as("SELECT id, sealed FROM keyring");
        let stored: Vec<(String, String)> = stored.fetch_all(&store.reads()).await?;
        let (name, copy) = keyring.copy(&vault);
        if stored.iter().all(|(known, _)| *known != name) {
            let sql = "INSERT INTO keyring VALUES ($1, $2, (SELECT COUNT(*) FROM keyring))
                ON CONFLICT DO NOTHING";
            store.writes.run(sql, &[&name, &copy]).await?;
        }
        for (name, copy) in stored {
            keyring.restore(name, &copy, &vault)?;
        }
        let flag = sqlx::query_scalar("SELECT has_clear_text FROM installation");
        let flag: i64 = flag.fetch_one(&store.reads()).await?;
        Ok(Self { keyring, has_clear_text: (flag != 0).into() })
    }

    pub fn seal(&self, owner: Owner, plain: impl AsRef<[u8]>) -> String {
        self.keyring.seal(&owner.name(), plain.as_ref())
    }

    pub fn open(&self, owner: Owner, sealed: &str) -> Result<Vec<u8>, OpenError> {
        if self.has_clear_text.load(Ordering::Relaxed) && !Keyring::looks_sealed(sealed) {
            return Ok(sealed.into());
        }
        self.keyring.open(&owner.name(), sealed)
    }

    pub fn open_text(&self, owner: Owner, sealed: &str) -> sqlx::Result<String> {
        String::from_utf8(self.open(owner, sealed).map_err(sqlx::Error::decode)?)
            .map_err(sqlx::Error::decode)
    }
}

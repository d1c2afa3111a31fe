//! Authorization codes and refresh tokens.

use jiff::Timestamp;
use model::TokenId;
use receipts::Digest;
use serde_json::Value;
use sqlx::Row as _;
use sqlx::any::AnyRow;

use crate::column::{Columns as _, json};
use crate::{Error, Ledger, Transaction};

pub struct Voucher {
    pub consent: TokenId,
    pub terms: Value,
    pub expires_at: Timestamp,
    /// When it was exchanged, and for what. That is sealed, with its digest as the owner.
    pub used: Option<(Timestamp, String)>,
}

impl Ledger {
    pub async fn voucher(&self, digest: Digest) -> Result<Option<Voucher>, Error> {
        let query = sqlx::query("SELECT * FROM vouchers WHERE digest = $1 AND expires_at > $2");
        let voucher = |row: AnyRow| {
            Ok(Voucher {
                consent: row.parsed("consent")?,
                terms: row.json("terms")?,
                expires_at: row.time("expires_at")?.unwrap_or_default(),
                used: row.time("used_at")?.zip(row.try_get("successor")?),
            })
        };
        let query = query.bind(digest.to_string()).bind(Timestamp::now().as_microsecond());
        Ok(query.try_map(voucher).fetch_optional(&self.store.reads).await?)
    }
}

impl Transaction<'_> {
    pub async fn add_voucher(&mut self, digest: Digest, voucher: &Voucher) -> Result<(), Error> {
        let sweep = sqlx::query("DELETE FROM vouchers WHERE expires_at <= $1");
        sweep.bind(Timestamp::now().as_microsecond()).execute(&mut *self.sql).await?;
        let query = sqlx::query("INSERT INTO vouchers VALUES ($1, $2, $3, $4, NULL, NULL)");
        let query =
            query.bind(digest.to_string()).bind(&*voucher.consent).bind(json(&voucher.terms));
        query.bind(voucher.expires_at.as_microsecond()).execute(&mut *self.sql).await?;
        Ok(())
    }

    pub async fn use_voucher(&mut self, digest: Digest, successor: &str) -> Result<(), Error> {
        let query =
            sqlx::query("UPDATE vouchers SET used_at = $1, successor = $2 WHERE digest = $3");
        let query = query.bind(Timestamp::now().as_microsecond()).bind(successor);
        query.bind(digest.to_string()).execute(&mut *self.sql).await?;
        Ok(())
    }
}

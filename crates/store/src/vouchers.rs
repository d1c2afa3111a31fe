//! Authorization codes and refresh tokens.

use clock::Moment;
use model::TokenId;
use receipts::Digest;
use serde_json::Value;
use sqlx::Row as _;
use sqlx::any::AnyRow;

use crate::column::{Columns as _, Json};
use crate::statement::query;
use crate::{Error, Ledger, Transaction};

pub struct Voucher {
    pub consent: TokenId,
    pub terms: Value,
    pub expires_at: Moment,
    /// When it was exchanged, and for what. That is sealed, with its digest as the owner.
    pub used: Option<(Moment, String)>,
}

impl Ledger {
    pub async fn voucher(&self, digest: Digest) -> Result<Option<Voucher>, Error> {
        let sql = "SELECT * FROM vouchers WHERE digest = $1 AND expires_at > $2";
        let voucher = |row: AnyRow| {
            Ok(Voucher {
                consent: row.parsed("consent")?,
                terms: row.json("terms")?,
                expires_at: row.moment("expires_at")?.unwrap_or_default(),
                used: row.moment("used_at")?.zip(row.try_get("successor")?),
            })
        };
        let found = query(sql, &[&digest, &Moment::now()]);
        Ok(found.try_map(voucher).fetch_optional(&self.store.reads()).await?)
    }
}

impl Transaction<'_> {
    pub async fn add_voucher(&mut self, digest: Digest, voucher: &Voucher) -> Result<(), Error> {
        let Voucher { consent, terms, expires_at, .. } = voucher;
        self.sql.run("DELETE FROM vouchers WHERE expires_at <= $1", &[&Moment::now()]).await?;
        let sql = "INSERT INTO vouchers VALUES ($1, $2, $3, $4, NULL, NULL)";
        self.sql.run(sql, &[&digest, consent, &Json(terms), expires_at]).await.map(drop)
    }

    pub async fn use_voucher(&mut self, digest: Digest, successor: &str) -> Result<(), Error> {
        let sql = "UPDATE vouchers SET used_at = $1, successor = $2 WHERE digest = $3";
        self.sql.run(sql, &[&Moment::now(), &successor, &digest]).await.map(drop)
    }
}

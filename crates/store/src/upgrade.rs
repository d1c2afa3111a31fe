//! The part of a migration that SQL cannot do. Each step finds by itself what is left of its work.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::time::Duration;

use model::{DEFAULT_WORKSPACE, Rank, ReceiptFilter, WorkspaceId};
use receipts::Event;
use sqlx::AssertSqlSafe;
use vault::{Keyring, Vault};

use crate::seals::Owner;
use crate::statement::{query, query_as, scalar};
use crate::tokens::set_keeper;
use crate::{Error, Ledger, Store};

const ROWS_AT_ONCE: i64 = 100;

impl Store {
    /// Only the chain says who made the service accounts of format 1. A person who is still an
    /// owner or admin there becomes the keeper, which takes nothing from the account.
    pub(crate) async fn find_makers(&self) -> Result<(), Error> {
        let query = sqlx::query_as("SELECT workspace, id FROM tokens WHERE maker IS NULL");
        let unknown: Vec<(String, String)> = query.fetch_all(&self.reads()).await?;
        let mut by_workspace = HashMap::<_, Vec<_>>::new();
        for (workspace, token) in unknown {
            by_workspace.entry(workspace).or_default().push(token);
        }
        for (workspace, tokens) in by_workspace {
            let made_with =
                Ledger::open(self.clone(), &workspace.as_str().into()).await?.tokens_made().await?;
            let mut transaction = self.writes.begin().await?;
            for token in &tokens {
                let sql = "UPDATE tokens SET maker =
                        COALESCE((SELECT m.principal FROM tokens m WHERE m.id = $2), principal)
                    WHERE id = $1 AND maker IS NULL";
                let with = made_with.get(token).map_or("", String::as_str);
                transaction.run(sql, &[token, &with]).await?;
                let sql = "SELECT maker FROM tokens WHERE id = $1 AND maker IN (
                        SELECT members.principal FROM members JOIN accounts USING (principal)
                        WHERE members.workspace IN ($2, $3) AND rank <> $4
                    )";
                let keeper = scalar(sql, &[token, &workspace, &DEFAULT_WORKSPACE, &Rank::Member]);
                let keeper: Option<String> = keeper.fetch_optional(&mut *transaction).await?;
                set_keeper(&mut transaction, token, keeper.as_deref()).await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Format 1 had kept text in the clear. Each step commits by itself, so it can be cut off.
    pub(crate) async fn seal_clear_text(&self, vault: &Vault) -> Result<(), Error> {
        if !self.seals.has_clear_text.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.key_fingerprints(vault).await?;
        tracing::info!("sealing and packing the receipts; this is done once, and can take minutes");
        match self.seal_and_rewrite().await {
            Ok(()) => self.seals.has_clear_text.store(false, Ordering::Relaxed),
            // A damaged store, or a full disk, is no reason not to start.
            Err(error) => {
                tracing::error!("some kept text is not sealed; the next start goes on: {error}")
            }
        }
        Ok(())
    }

    async fn seal_and_rewrite(&self) -> Result<(), Error> {
        self.seal_cases("jobs", "run", |id| Owner::Job(id)).await?;
        self.seal_cases("approvals", "note", |id| Owner::Approval(id)).await?;
        // One damaged chain is not to leave the others in the clear.
        let mut sealed = Ok(());
        for workspace in self.chains().await? {
            sealed = sealed.and(self.seal_chain(&workspace).await);
        }
        sealed?;
        // The clear text lies on in the pages that have been given up.
        let rewriting: &[_] = match self.cluster {
            Some(_) => &["VACUUM (FULL, ANALYZE) receipts, jobs, approvals"],
            None => &["VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"],
        };
        for sql in rewriting {
            sqlx::raw_sql(*sql).execute(&mut *self.writes.take().await?).await?;
        }
        self.writes.run("UPDATE installation SET has_clear_text = 0", &[]).await.map(drop)
    }

    async fn seal_chain(&self, workspace: &WorkspaceId) -> Result<(), Error> {
        let ledger = Ledger::open(self.clone(), workspace).await?;
        // Packing seals, and is much the quicker way.
        match ledger.pack_with(Duration::ZERO).await {
            Err(Error::Damaged(_)) | Ok(()) => ledger.seal_rows().await,
            Err(error) => Err(error),
        }
    }

    /// Format 1 had plain digests of approvals' arguments, against which a guess could be tried.
    async fn key_fingerprints(&self, vault: &Vault) -> Result<(), Error> {
        let sql =
            "SELECT id, substr(fingerprint, 7) FROM approvals WHERE fingerprint LIKE 'plain:%'";
        let plain: Vec<(String, String)> = sqlx::query_as(sql).fetch_all(&self.reads()).await?;
        for some in plain.chunks(ROWS_AT_ONCE as usize) {
            let mut transaction = self.writes.begin().await?;
            for (id, digest) in some {
                let sql = "UPDATE approvals SET fingerprint = $1 WHERE id = $2";
                transaction.run(sql, &[&vault.digest(digest), id]).await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    async fn seal_cases(
        &self,
        table: &str,
        column: &str,
        owner: fn(&str) -> Owner<'_>,
    ) -> Result<(), Error> {
        let select = format!(
            "SELECT id, {column} FROM {table}
             WHERE {column} IS NOT NULL AND id > $1 ORDER BY id LIMIT $2"
        );
        let update = format!("UPDATE {table} SET {column} = $1 WHERE id = $2 AND {column} = $3");
        let mut last = String::new();
        loop {
            let rows = query_as(AssertSqlSafe(&*select), &[&last, &ROWS_AT_ONCE]);
            let rows: Vec<(String, String)> = rows.fetch_all(&self.reads()).await?;
            let Some((id, _)) = rows.last() else { return Ok(()) };
            last = id.clone();
            let mut transaction = self.writes.begin().await?;
            for (id, text) in rows.iter().filter(|(_, text)| !Keyring::looks_sealed(text)) {
                let sealed = self.seals.seal(owner(id), text);
                query(AssertSqlSafe(&*update), &[&sealed, id, text])
                    .execute(&mut *transaction)
                    .await?;
            }
            transaction.commit().await?;
        }
    }
}

impl Ledger {
    /// Those that are in no pack.
    async fn seal_rows(&self) -> Result<(), Error> {
        let (workspace, seals, mut last) = (&self.workspace, &self.store.seals, 0_i64);
        loop {
            let sql = "SELECT first_seq, kept FROM receipts
                WHERE workspace = $1 AND first_seq > $2 AND kept IS NOT NULL AND is_pack = 0
                ORDER BY first_seq LIMIT $3";
            let rows: Vec<(i64, String)> = query_as(sql, &[workspace, &last, &ROWS_AT_ONCE])
                .fetch_all(&self.store.reads())
                .await?;
            let Some((first, _)) = rows.last() else { return Ok(()) };
            last = *first;
            let mut transaction = self.store.writes.begin().await?;
            for (first, text) in &rows {
                let owner = Owner::Receipts(workspace, first.cast_unsigned());
                if !Keyring::looks_sealed(text) {
                    let sql = "UPDATE receipts SET kept = $1
                        WHERE workspace = $2 AND first_seq = $3 AND kept = $4";
                    transaction
                        .run(sql, &[&seals.seal(owner, text), workspace, first, text])
                        .await?;
                }
            }
            transaction.commit().await?;
        }
    }

    /// From each token's id to that of the token that it was made with.
    async fn tokens_made(&self) -> Result<HashMap<String, String>, Error> {
        let mut filter = ReceiptFilter {
            changes: true,
            limit: Some(ReceiptFilter::LIMIT_MAX),
            ..ReceiptFilter::default()
        };
        let mut made_with = HashMap::new();
        loop {
            let page = match self.search(&filter, false).await {
                // A damaged chain is for `verify` to report, and no reason not to start.
                Err(Error::Damaged(_)) => Vec::new(),
                page => page?,
            };
            let Some(last) = page.last() else { return Ok(made_with) };
            filter.before = Some(last.opening.seq);
            for entry in page {
                if let Event::Changed { actor, change } = entry.opening.event
                    && change.action == "token.created"
                {
                    made_with.extend(change.detail["id"].as_str().map(Into::into).zip(actor.token));
                }
            }
        }
    }
}

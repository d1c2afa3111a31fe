//! The part of a migration that SQL cannot do. Each step finds by itself what is left of its work.

use std::collections::HashMap;

use model::{DEFAULT_WORKSPACE, Rank, ReceiptFilter};
use receipts::Event;

use crate::statement::scalar;
use crate::tokens::set_keeper;
use crate::{Error, Ledger, Store};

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
}

impl Ledger {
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

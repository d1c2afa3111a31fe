//! How far each chain has been sent on, and which node may send more.

use clock::Moment;
use model::WorkspaceId;
use receipts::Checkpoint;

use crate::statement::{Parameters, query_as, scalar};
use crate::{Error, Ledger, Notary, Store};

/// The last record that has been received, and the last signed head.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub seq: u64,
    pub signed: u64,
}

impl Store {
    /// Those with records or a signed head to send, that no node is sending.
    pub async fn chains_to_send(&self) -> Result<Vec<WorkspaceId>, Error> {
        let sql = "SELECT w.id FROM workspaces w LEFT JOIN cursors c ON c.workspace = w.id
            WHERE COALESCE(c.until, 0) < $1 AND (
                COALESCE(c.seq, 0) < (
                    SELECT last_seq FROM receipts WHERE workspace = w.id
                    ORDER BY first_seq DESC LIMIT 1
                ) OR c.signed < (SELECT MAX(seq) FROM checkpoints WHERE workspace = w.id))";
        let ids: Vec<String> = scalar(sql, &[&Moment::now()]).fetch_all(&self.reads()).await?;
        Ok(ids.into_iter().map(Into::into).collect())
    }
}

impl Ledger {
    /// Makes `holder` the one node that sends, `until` then. `None` if another is.
    pub async fn take_cursor(&self, holder: &str, until: Moment) -> Result<Option<Cursor>, Error> {
        let sql = "INSERT INTO cursors VALUES ($1, 0, 0, $2, $3, NULL)
            ON CONFLICT (workspace) DO UPDATE SET holder = $2, until = $3
            WHERE cursors.holder = $2 OR cursors.until < $4";
        self.store.writes.run(sql, &[&self.workspace, &holder, &until, &Moment::now()]).await?;
        let sql = "SELECT seq, signed FROM cursors WHERE workspace = $1 AND holder = $2";
        let row: Option<(i64, i64)> =
            query_as(sql, &[&self.workspace, &holder]).fetch_optional(&self.store.reads()).await?;
        Ok(row.map(|(seq, signed)| Cursor {
            seq: seq.cast_unsigned(),
            signed: signed.cast_unsigned(),
        }))
    }

    /// Lets any node go on from `cursor`, from the time `next`. `fault` is why it is no further.
    pub async fn leave_cursor(
        &self,
        holder: &str,
        cursor: Cursor,
        next: Moment,
        fault: Option<String>,
    ) -> Result<(), Error> {
        let sql = "UPDATE cursors SET seq = $3, signed = $4, until = $5, fault = $6
            WHERE workspace = $1 AND holder = $2";
        let values: Parameters =
            &[&self.workspace, &holder, &cursor.seq, &cursor.signed, &next, &fault];
        self.store.writes.run(sql, values).await.map(drop)
    }

    /// Why the last records were not received.
    pub async fn cursor_fault(&self) -> Result<Option<String>, Error> {
        let sql = "SELECT fault FROM cursors WHERE workspace = $1 AND fault IS NOT NULL";
        Ok(scalar(sql, &[&self.workspace]).fetch_optional(&self.store.reads()).await?)
    }
}

impl Notary {
    /// The last head that any node has signed, if it is new to `cursor` and not beyond it.
    pub async fn head_for(&self, cursor: Cursor) -> Result<Option<Checkpoint>, Error> {
        Ok(self
            .stored()
            .await?
            .filter(|one| (cursor.signed + 1..=cursor.seq).contains(&one.head.seq)))
    }
}

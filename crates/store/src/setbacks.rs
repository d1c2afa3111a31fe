//! A store that has gone back in time, as after a failover to a replica that was behind.
//!
//! A node that has seen more of a chain than the store has reports that, and no node makes a call
//! until an operator has settled it. Whoever can write only the database cannot settle one.

use clock::Moment;
use model::ApprovalState::Approved;
use model::{WorkspaceId, new_id};
use receipts::{Change, Checkpoint, Draft, Event, Fault, Line, Link, Problem};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::Row as _;
use sqlx::any::AnyRow;
use vault::Vault;

use crate::chain::{self, Row, holds};
use crate::column::{Columns as _, Json};
use crate::connection::SqlConnection;
use crate::database::patiently;
use crate::ledger::Witness;
use crate::revisions::revise_elsewhere;
use crate::statement::{Parameters, query, scalar};
use crate::{Error, Ledger, Store, Topic, Transaction};

/// A head that was seen, and that the chain no longer passes through.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Loss {
    pub lost: Link,
    /// The `seq` of the head that was found. Later records can have brought it past `lost`.
    pub found: u64,
    #[serde(skip)]
    pub known_at: Moment,
}

/// A loss that a node has reported.
pub struct Setback {
    id: String,
    pub workspace: WorkspaceId,
    pub loss: Loss,
    /// A [`Settlement`], with `id` as its owner.
    sealed: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Settlement {
    /// The record of the gap.
    resumed: Link,
    at: Moment,
}

impl Setback {
    pub fn is_open(&self) -> bool {
        self.sealed.is_none()
    }
}

impl Loss {
    pub(crate) fn fault(self) -> Fault {
        match self.found < self.lost.seq {
            true => Fault { seq: self.found + 1, problem: Problem::CutShort(self.lost.seq) },
            false => Fault { seq: self.lost.seq, problem: Problem::Rewritten },
        }
    }
}

impl Store {
    /// Oldest first.
    pub async fn setbacks(&self) -> Result<Vec<Setback>, Error> {
        let setback = |row: AnyRow| {
            let loss = Loss {
                lost: row.json("lost")?,
                found: row.try_get::<i64, _>("found")?.cast_unsigned(),
                known_at: row.moment("known_at")?.unwrap_or_default(),
            };
            let (id, sealed) = (row.try_get("id")?, row.try_get("sealed")?);
            Ok(Setback { id, workspace: row.parsed("workspace")?, loss, sealed })
        };
        let all = query("SELECT * FROM setbacks ORDER BY known_at", &[]).try_map(setback);
        patiently(async { Ok(all.fetch_all(&self.reads()).await?) }).await
    }

    /// Returns once there is reason to see whether the store has gone back.
    pub async fn alarm(&self) {
        self.alarm.notified().await;
    }

    pub(crate) fn raise_alarm(&self) -> Error {
        self.alarm.notify_one();
        Error::GoneBack
    }
}

impl Witness {
    pub(crate) fn suffer(&mut self, loss: Loss) {
        self.loss.get_or_insert(loss);
        (self.lost_through, self.is_alone) = (self.lost_through.max(loss.lost.seq), false);
    }

    /// Whether it closes a call whose own record may be lost.
    pub(crate) fn doubts(&self, draft: &Draft) -> bool {
        draft.event.closes().is_some_and(|called| called <= self.lost_through)
    }
}

impl Ledger {
    /// Notes a loss unless the chain passes through the last head that this node has seen.
    pub(crate) async fn look_back(
        &self,
        witness: &mut Witness,
        sql: &mut SqlConnection,
    ) -> Result<(), Error> {
        if witness.loss.is_none() && !holds(sql, &self.workspace, witness.last).await? {
            let found = chain::head(sql, &self.workspace).await?.seq;
            witness.suffer(Loss { lost: witness.last, found, known_at: witness.last_at });
            self.store.raise_alarm();
        }
        Ok(())
    }

    /// Looks now. It stays until [`crate::Notary::resume_from`].
    pub async fn loss(&self) -> Result<Option<Loss>, Error> {
        patiently(async {
            let mut witness = self.witness.lock().await;
            self.look_back(&mut witness, &mut *self.store.reads().acquire().await?).await?;
            Ok(witness.loss)
        })
        .await
    }

    /// For one that is known by other means than this node's own look at the chain.
    pub async fn suffer(&self, loss: Loss) {
        self.witness.lock().await.suffer(loss);
    }

    /// Stops every workspace, on every node.
    pub async fn report(&self, Loss { lost, found, known_at }: Loss) -> Result<(), Error> {
        patiently(async {
            let (id, mut tx) = (new_id("gap"), self.store.writes.begin().await?);
            let values: Parameters = &[&id, &self.workspace, &Json(lost), &found, &known_at];
            tx.run("INSERT INTO setbacks VALUES ($1, $2, $3, $4, $5, NULL)", values).await?;
            revise_elsewhere(&mut tx, (None, ""), Topic::Setback, &id).await?;
            Ok(tx.commit().await?)
        })
        .await
    }

    /// Where the chain goes on, if an operator has settled a setback of it since `loss` was known.
    pub async fn resumption(
        &self,
        loss: Loss,
        setbacks: &[Setback],
        vault: &Vault,
    ) -> Result<Option<Link>, Error> {
        let own = setbacks.iter().filter(|one| *one.workspace == *self.workspace);
        let settled =
            own.filter_map(|one| vault.open::<Settlement>(&one.id, one.sealed.as_ref()?).ok());
        let latest = settled.filter(|one| one.at > loss.known_at).max_by_key(|one| one.at);
        let Some(Settlement { resumed, .. }) = latest else { return Ok(None) };
        let is_held =
            holds(&mut *self.store.reads().acquire().await?, &self.workspace, resumed).await?;
        Ok(is_held.then_some(resumed))
    }
}

impl Transaction<'_> {
    /// With the last record of this transaction as where the chain goes on.
    pub async fn settle(&mut self, setback: &Setback, vault: &Vault) -> Result<(), Error> {
        let at = Moment::now().max(setback.loss.known_at + jiff::SignedDuration::from_micros(1));
        let sealed = vault.seal(&setback.id, &Settlement { resumed: self.head, at });
        self.sql
            .run("UPDATE setbacks SET sealed = $2 WHERE id = $1", &[&setback.id, &sealed])
            .await?;
        self.revise_everywhere(Topic::Setback, &setback.id).await?;

        // Any of them may have been used in the time that is lost.
        let approvals = "UPDATE approvals SET expires_at = $1 WHERE state = $2 AND expires_at > $1";
        self.sql.run(approvals, &[&at, &Approved]).await?;
        self.drop_lost_heads(&setback.workspace).await?;
        let milestones = "DELETE FROM milestones WHERE workspace = $1 AND seq > $2";
        self.sql.run(milestones, &[&setback.workspace, &setback.loss.found]).await.map(drop)
    }

    async fn drop_lost_heads(&mut self, workspace: &WorkspaceId) -> Result<(), Error> {
        let sql = "SELECT checkpoint FROM checkpoints WHERE workspace = $1";
        let signed: Vec<String> = scalar(sql, &[workspace]).fetch_all(&mut *self.sql).await?;
        for text in signed {
            let Ok(Checkpoint { head, .. }) = serde_json::from_str(&text) else { continue };
            if !holds(&mut self.sql, workspace, head).await? {
                let sql = "DELETE FROM checkpoints WHERE workspace = $1 AND checkpoint = $2";
                self.sql.run(sql, &[workspace, &text]).await?;
            }
        }
        Ok(())
    }

    /// An outcome whose call has lost its record would close another, so it is told in other words.
    pub(crate) async fn mend_orphan(&mut self, draft: &mut Draft) -> Result<(), Error> {
        let closed = draft.event.closes().zip(draft.event.subject());
        let Some((called, subject)) = closed.filter(|_| self.witness.doubts(draft)) else {
            return Ok(());
        };
        let row = Row::at(&mut self.sql, self.workspace, called).await?;
        let opening = row.and_then(|row| Line::read(&row.line(called).ok()??).ok());
        if opening.is_none_or(|one| one.event.subject().is_none_or(|its| its.call != subject.call))
        {
            let detail = json!({ "call": subject.call, "outcome": draft.event.outcome() });
            let change = Change::new("call.unrecorded", &subject.tool, detail);
            *draft =
                Draft::new(draft.at, Event::Changed { actor: subject.actor.clone(), change }, None);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use receipts::{About, Digest};

    use super::*;
    use crate::testing::{Installation, fact, records};

    #[tokio::test]
    async fn a_signed_head_inside_a_pack_is_not_taken_for_lost() {
        let installation = Installation::new().await;
        let (ledger, home) = (installation.ledger().await, WorkspaceId::home());
        let mut tx = ledger.begin().await.unwrap();
        tx.append(&[&fact("someone"); 100]).await.unwrap();
        tx.commit().await.unwrap();
        let real = Link { seq: 50, hash: records(&ledger).await[49].hash };

        let mut tx = ledger.begin().await.unwrap();
        assert!(Row::at(&mut tx.sql, &home, 50).await.unwrap().unwrap().is_pack);
        for head in [real, Link { seq: 60, hash: Digest::of("lost") }] {
            let signed =
                Json(installation.key.signer().sign(&home, About::Head, head, Timestamp::now()));
            let sql = "INSERT INTO checkpoints VALUES ($1, $2, 0, $2, $3)";
            tx.sql.run(sql, &[&home, &head.seq, &signed]).await.unwrap();
        }
        tx.drop_lost_heads(&home).await.unwrap();
        let left = scalar("SELECT seq FROM checkpoints", &[]).fetch_all(&mut *tx.sql);
        let left: Vec<i64> = left.await.unwrap();
        assert_eq!(left, [50]);
    }
}

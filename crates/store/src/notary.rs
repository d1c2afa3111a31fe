//! Signing the chain, but only a chain that extends what was signed before.
//!
//! The last checkpoint is kept in a file as well as in the database, so whoever can write only the
//! database cannot have a rewritten or shortened chain signed.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clock::Moment;
use jiff::Timestamp;
use model::Soundness;
use receipts::{About, Checkpoint, Fault, Line, Link, Problem, PublicKey, Signer, Walk};
use tokio::sync::Mutex;

use crate::column::{Json, json};
use crate::statement::{Parameters, scalar};
use crate::{Error, Ledger, Loss, chain};

/// No stretch of the chain is much longer than this without a signed head in the store.
const STRETCH: u64 = 1 << 16;

pub struct Notary {
    pub(crate) ledger: Arc<Ledger>,
    signer: Signer,
    file: PathBuf,
    progress: Mutex<Progress>,
}

struct Progress {
    signed: Link,
    /// Stretches that other processes wrote, to be read before anything after them is signed.
    unread: VecDeque<(Walk, Link)>,
}

impl Notary {
    /// Open this before anything is written through `ledger`.
    pub async fn open(
        ledger: Arc<Ledger>,
        signer: Signer,
        folder: &Path,
    ) -> Result<Arc<Self>, Error> {
        let file = folder.join(format!("{}.json", ledger.workspace));
        let on_disk = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|source| Error::File { path: file.clone(), source })?),
        };
        let origin = Link::origin(&ledger.workspace);
        let progress = Mutex::new(Progress { signed: origin, unread: VecDeque::new() });
        let mut notary = Self { ledger, signer, file, progress };

        let last = match on_disk {
            Some(text) => Some(notary.genuine(&text).ok_or_else(|| {
                Error::Damaged(format!("{} was signed with another key, or", notary.file.display()))
            })?),
            None => notary.stored().await?,
        };
        let (signed, at) = last.map_or((origin, Timestamp::now()), |one| (one.head, one.at));
        notary.progress.get_mut().signed = signed;
        notary.watch_from(signed, Moment::at(at)).await?;
        Ok(Arc::new(notary))
    }

    /// Takes the chain up to `signed` as given, and all after it as yet to be read.
    async fn watch_from(&self, signed: Link, known_at: Moment) -> Result<(), Error> {
        let Ledger { store, workspace, witness, .. } = &*self.ledger;
        let (mut witness, mut sql) = (witness.lock().await, store.reads().acquire().await?);
        (witness.unbroken, witness.last, witness.last_at) = (signed, signed, known_at);
        (witness.fault, witness.loss) = (None, None);
        self.ledger.look_back(&mut witness, &mut sql).await?;
        // Read after the checkpoint, which another node may have just moved on.
        (witness.last, witness.last_at) = (chain::head(&mut *sql, workspace).await?, Moment::now());
        Ok(())
    }

    /// Signs again, from the record with which an operator has settled a loss.
    pub async fn resume_from(&self, resumed: Link) -> Result<(), Error> {
        let mut progress = self.progress.lock().await;
        self.keep(&self.sign(About::Head, resumed)).await?;
        *progress = Progress { signed: resumed, unread: VecDeque::new() };
        *self.ledger.damage.lock() = None;
        self.watch_from(resumed, Moment::now()).await
    }

    pub fn public_key(&self) -> PublicKey {
        self.signer.public_key()
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Why the chain is no longer signed, if it is not.
    pub async fn fault(&self) -> Option<Fault> {
        let witness = self.ledger.witness.lock().await;
        witness.loss.map(Loss::fault).or(witness.fault.clone())
    }

    pub async fn is_up_to_date(&self) -> bool {
        self.progress.lock().await.signed == self.ledger.witness.lock().await.last
    }

    pub fn sign(&self, about: About, head: Link) -> Checkpoint {
        self.signer.sign(&self.ledger.workspace, about, head, Timestamp::now())
    }

    /// Signs the last record that this process wrote, and gives the last head that it has signed.
    /// On a lone node that reads no record back.
    pub async fn checkpoint(&self) -> Result<Link, Error> {
        let mut progress = self.progress.lock().await;
        self.ledger.loss().await?;
        let head = {
            let mut witness = self.ledger.witness.lock().await;
            if witness.fault.is_some() || witness.loss.is_some() {
                return Ok(progress.signed);
            }
            let head = witness.last;
            let unbroken = std::mem::replace(&mut witness.unbroken, head);
            progress.unread.extend((unbroken != head).then_some((Walk { head: unbroken }, head)));
            head
        };
        while let Some((walk, end)) = progress.unread.front_mut() {
            let base = self.base().await?;
            if base.seq > walk.head.seq {
                walk.head = if base.seq > end.seq { *end } else { base };
            }
            if let Err(fault) = self.read(walk, *end).await? {
                tracing::error!("the receipt chain is damaged and will not be signed: {fault}");
                self.ledger.witness.lock().await.fault = Some(fault);
                return Ok(progress.signed);
            }
            progress.unread.pop_front();
        }
        if head != progress.signed {
            // On a full disk the chain can still be read and vouched for.
            match self.keep(&self.sign(About::Head, head)).await {
                Ok(()) => progress.signed = head,
                Err(error) => tracing::warn!("the signed head cannot be kept: {error}"),
            }
        }
        Ok(head)
    }

    /// Follows the chain from record `seq` towards the signed head, for at most `records`.
    pub async fn vouch(&self, seq: u64, records: u64) -> Result<Soundness, Error> {
        let signed = self.checkpoint().await?;
        let first = self.ledger.page(seq - 1, seq, true).await?.pop();
        let read = first.ok_or(Problem::CutShort(seq)).and_then(|one| Line::read(&one.whole()));
        let mut walk = match (self.fault().await, read) {
            (Some(fault), _) => return Ok(fault.into()),
            (_, Err(problem)) => return Ok(Fault { seq, problem }.into()),
            (_, Ok(record)) => Walk { head: Link { seq: seq - 1, hash: record.prev } },
        };
        let last = signed.seq.clamp(seq, seq + records);
        let walked = self.walk(&mut walk, last).await?;
        let end = if last == signed.seq { signed } else { Link { seq: last, ..walk.head } };
        Ok(match walked.and_then(|()| walk.arrive(end)) {
            Err(fault) => fault.into(),
            Ok(()) if last == signed.seq => Soundness::Signed { head: last },
            Ok(()) => Soundness::Linked { through: last },
        })
    }

    async fn walk(&self, walk: &mut Walk, last: u64) -> Result<Result<(), Fault>, Error> {
        loop {
            let page = match self.ledger.page(walk.head.seq, last, false).await {
                Err(Error::Corrupt(why)) => {
                    return Ok(Err(Fault {
                        seq: walk.head.seq + 1,
                        problem: Problem::Unreadable(why),
                    }));
                }
                page => page?,
            };
            let checked = page.iter().try_for_each(|stored| walk.step(&stored.line));
            if page.is_empty() || checked.is_err() {
                return Ok(checked);
            }
        }
    }

    pub(crate) async fn read(
        &self,
        walk: &mut Walk,
        end: Link,
    ) -> Result<Result<(), Fault>, Error> {
        let walked = self.walk(walk, end.seq).await?;
        // Past the end already means that the head lies before the checkpoint.
        let (reached, expected) =
            if walk.head.seq > end.seq { (end, walk.head) } else { (walk.head, end) };
        Ok(walked.and_then(|()| Walk { head: reached }.arrive(expected)))
    }

    async fn keep(&self, checkpoint: &Checkpoint) -> Result<(), Error> {
        let (path, text) = (self.file.clone(), json(checkpoint));
        let written =
            tokio::task::spawn_blocking(move || platform::write_private(&path, text)).await;
        (written.unwrap_or_else(|panic| Err(panic.into())))
            .map_err(|source| Error::File { path: self.file.clone(), source })?;
        let sql = "INSERT INTO checkpoints VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (workspace, day, stretch) DO UPDATE SET seq = $4, checkpoint = $5
            WHERE checkpoints.seq < $4";
        let Ledger { workspace, store, .. } = &*self.ledger;
        let day = checkpoint.at.as_second() / 86_400;
        let seq = checkpoint.head.seq;
        let values: Parameters = &[workspace, &day, &(seq / STRETCH), &seq, &Json(checkpoint)];
        store.writes.run(sql, values).await?;
        self.ledger.pass_milestone(seq).await
    }

    pub(crate) async fn stored(&self) -> Result<Option<Checkpoint>, Error> {
        let sql = "SELECT checkpoint FROM checkpoints WHERE workspace = $1 AND seq >= $2
            ORDER BY seq DESC LIMIT 1";
        self.fetch(sql, 0).await
    }

    /// The first signed head at or past `seq`.
    pub(crate) async fn stored_from(&self, seq: u64) -> Result<Option<Link>, Error> {
        let sql = "SELECT checkpoint FROM checkpoints WHERE workspace = $1 AND seq >= $2
            ORDER BY seq LIMIT 1";
        Ok(self.fetch(sql, seq).await?.map(|one| one.head).filter(|head| head.seq >= seq))
    }

    /// What the first record that has not been pruned follows.
    pub(crate) async fn base(&self) -> Result<Link, Error> {
        let sql = "SELECT COALESCE(pruned, '') FROM workspaces WHERE id = $1 AND $2 = 0";
        let pruned = self.fetch(sql, 0).await?.filter(|one| one.first == Some(one.head.seq + 1));
        Ok(pruned.map_or_else(|| Link::origin(&self.ledger.workspace), |one| one.head))
    }

    async fn fetch(&self, sql: &'static str, seq: u64) -> Result<Option<Checkpoint>, Error> {
        let query = scalar(sql, &[&self.ledger.workspace, &seq]);
        let text: Option<String> = query.fetch_optional(&self.ledger.store.reads()).await?;
        Ok(text.and_then(|text| self.genuine(&text)))
    }

    pub(crate) fn genuine(&self, text: &str) -> Option<Checkpoint> {
        serde_json::from_str(text).ok().filter(|one: &Checkpoint| {
            one.workspace == *self.ledger.workspace && one.is_signed_by(self.public_key())
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt as _, SeedableRng as _};

    use super::*;
    use crate::Writer;
    use crate::testing::{Installation, fact};

    #[tokio::test]
    async fn only_a_chain_that_extends_the_last_signed_head_is_signed() {
        for seed in 0..24 {
            let mut random = StdRng::seed_from_u64(seed);
            let installation = Installation::new().await;
            let Installation { folder, key, store } = &installation;
            let ledger = installation.ledger().await;
            let notary = Notary::open(ledger.clone(), key.signer(), folder.path()).await.unwrap();
            let writers = [ledger.clone(), installation.ledger().await].map(Writer::start);
            for _ in 0..random.random_range(1..10) {
                writers[random.random_range(0..2)].append(fact("early")).await;
            }
            writers[0].append(fact("signed")).await;
            let signed = notary.checkpoint().await.unwrap();
            assert_eq!(signed, ledger.head().await.unwrap(), "seed {seed}");

            writers[1].append(fact("unseen")).await;
            let tampering = [
                None,
                Some("DELETE FROM receipts WHERE first_seq >= $1"),
                Some(
                    "UPDATE receipts SET lines = replace(lines, 'unseen', 'edited')
                    WHERE first_seq > $1",
                ),
            ][seed as usize % 3];
            if let Some(sql) = tampering {
                let query = sqlx::query(sql).bind(signed.seq.cast_signed());
                query.execute(&mut *store.writes.take().await.unwrap()).await.unwrap();
            }
            for _ in 0..random.random_range(0..4) {
                writers[1].append(fact("late")).await;
            }
            writers[0].append(fact("last")).await;

            let expected = if tampering.is_some() { signed } else { ledger.head().await.unwrap() };
            assert_eq!(notary.checkpoint().await.unwrap(), expected, "seed {seed}");
            assert_eq!(notary.fault().await.is_some(), tampering.is_some(), "seed {seed}");
        }
    }
}

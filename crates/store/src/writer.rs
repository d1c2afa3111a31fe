//! The receipt writer: whatever is waiting goes to disk as one transaction, with one sync.
//!
//! There is no timer. A lone call waits for no company. Under load a batch is what arrives during
//! the commit before it, and from the tasks that are ready to run.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use clock::Moment;
use futures_util::FutureExt as _;
use jiff::Timestamp;
use receipts::{Draft, Event, FailureReason, Link};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::time::timeout;

use crate::chain::holds;
use crate::database::{PATIENCE, patiently};
use crate::meters::Meters;
use crate::revisions::read_revisions;
use crate::{Conditions, Error, Ledger, Transaction};

const QUEUE_BYTES_MAX: usize = 32 << 20;
const BATCH_RECORDS_MAX: usize = 512;
/// A store that has not written a fact by now is not taking writes, and a reply waits no longer.
const STALL: Duration = Duration::from_secs(4);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AppendError {
    /// The workspace changed since the decision was made. Nothing was written.
    Stale,
    /// The charge at this index would pass its limit.
    Exceeded {
        charge: usize,
        until: Option<Moment>,
    },
    /// The principal has too many requests waiting for approval.
    Crowded,
    /// The job's attempt has been given up for lost.
    Abandoned,
    Unavailable,
}

/// Why the last write failed, while something waits to be tried again.
type Failure = Arc<parking_lot::Mutex<Option<String>>>;

pub struct Writer {
    queue: mpsc::UnboundedSender<Waiting>,
    room: Arc<Semaphore>,
    /// Each fact holds a copy until it is on disk.
    facts: Arc<()>,
    failure: Failure,
}

struct Waiting {
    draft: Draft,
    /// The generation that a decision rests on. A record without one states a fact, and is
    /// retried until it is written.
    generation: Option<i64>,
    conditions: Option<Box<Conditions>>,
    reply: Option<oneshot::Sender<Result<u64, AppendError>>>,
    _room: Option<OwnedSemaphorePermit>,
    _fact: Option<Arc<()>>,
}

impl Waiting {
    fn fact(draft: Draft) -> Self {
        Self { draft, generation: None, conditions: None, reply: None, _room: None, _fact: None }
    }

    fn tell(&mut self, outcome: Result<u64, AppendError>) {
        if let Some(reply) = self.reply.take() {
            let _ = reply.send(outcome);
        }
    }
}

impl Writer {
    pub fn start(ledger: Arc<Ledger>) -> Self {
        let (queue, arrivals) = mpsc::unbounded_channel();
        let failure = Failure::default();
        let batcher = Batcher { ledger, batch: Vec::new(), doubt: None };
        tokio::spawn(batcher.run(arrivals, failure.clone()));
        let room = Arc::new(Semaphore::new(QUEUE_BYTES_MAX));
        Self { queue, room, facts: Arc::default(), failure }
    }

    /// Why something has failed to be written, while it is being tried again.
    pub fn failure(&self) -> Option<String> {
        self.failure.lock().clone()
    }

    /// Writes a decision if no change since `generation` concerns it and its conditions are met,
    /// and returns its `seq` once it is on disk.
    pub async fn append_if(
        &self,
        generation: i64,
        conditions: Option<Box<Conditions>>,
        draft: Draft,
    ) -> Result<u64, AppendError> {
        let bytes = draft.bytes().try_into().unwrap_or(u32::MAX);
        let room = Arc::clone(&self.room).try_acquire_many_owned(bytes);
        let _room = Some(room.map_err(|_| AppendError::Unavailable)?);
        let generation = Some(generation);
        self.submit(Waiting { generation, conditions, _room, ..Waiting::fact(draft) }).await
    }

    /// Writes a fact. Returns once it is on disk, or once that has failed or stalled and it is
    /// kept for another try. Facts take no room in the queue: each follows a decision that did,
    /// and no more of those are made while the store is down.
    pub async fn append(&self, draft: Draft) {
        let fact = Waiting { _fact: Some(self.facts.clone()), ..Waiting::fact(draft) };
        let _ = timeout(STALL, self.submit(fact)).await;
    }

    /// Gives the store a last while to take the facts that wait. Returns how many it did not.
    pub async fn flush(&self) -> usize {
        let waiting = || Arc::strong_count(&self.facts) - 1;
        let written = async {
            while waiting() > 0 {
                tokio::time::sleep(RETRY_PAUSE / 10).await;
            }
        };
        let _ = timeout(PATIENCE, written).await;
        waiting()
    }

    fn submit(&self, waiting: Waiting) -> impl Future<Output = Result<u64, AppendError>> {
        let (reply, written) = oneshot::channel();
        let _ = self.queue.send(Waiting { reply: Some(reply), ..waiting });
        written.map(|outcome| outcome.unwrap_or(Err(AppendError::Unavailable)))
    }
}

struct Batcher {
    ledger: Arc<Ledger>,
    batch: Vec<Waiting>,
    doubt: Option<Doubt>,
}

/// A commit that reported failure and may have happened all the same.
struct Doubt {
    head: Link,
    /// Closes the calls in it, whose callers were refused.
    if_committed: Vec<Waiting>,
    /// The facts in it.
    if_lost: Vec<Waiting>,
}

impl Batcher {
    async fn run(mut self, mut arrivals: mpsc::UnboundedReceiver<Waiting>, failure: Failure) {
        let mut is_failing = false;
        loop {
            let has_backlog = !self.batch.is_empty() || self.doubt.is_some();
            failure.lock().take_if(|_| !has_backlog);
            let arrival = arrivals.recv_many(&mut self.batch, BATCH_RECORDS_MAX);
            let arrived =
                if has_backlog { timeout(RETRY_PAUSE, arrival).await } else { Ok(arrival.await) };
            if arrived == Ok(0) {
                return;
            }
            self.gather(&mut arrivals).await;
            let written = self.write().await;
            match (&written, is_failing) {
                (Err(error), false) => {
                    tracing::error!("receipts cannot be written, so no call goes out: {error}")
                }
                (Ok(()), true) => tracing::info!("receipts are being written again"),
                _ => {}
            }
            is_failing = written.is_err();
            *failure.lock() = written.err().map(|error| error.to_string());
            // Anything still here was not written.
            self.batch.retain_mut(|waiting| {
                waiting.tell(Err(AppendError::Unavailable));
                waiting.generation.is_none()
            });
        }
    }

    /// Lets the tasks that can run now go first, for as long as they bring records. A commit costs
    /// as much CPU time as several calls do.
    async fn gather(&mut self, arrivals: &mut mpsc::UnboundedReceiver<Waiting>) {
        while self.batch.len() < BATCH_RECORDS_MAX {
            tokio::task::yield_now().await;
            if arrivals.is_empty() {
                return;
            }
            arrivals.recv_many(&mut self.batch, BATCH_RECORDS_MAX).await;
        }
    }

    async fn write(&mut self) -> Result<(), Error> {
        let generation = self.batch.iter().find_map(|waiting| waiting.generation);
        let is_plain =
            |one: &Waiting| one.conditions.is_none() && one.generation.or(generation) == generation;
        if self.doubt.is_none() && !self.batch.is_empty() && self.batch.iter().all(is_plain) {
            let drafts = Vec::from_iter(self.batch.iter().map(|waiting| &waiting.draft));
            match self.ledger.append_at_once(generation, &drafts).await {
                Ok(Some(head)) => return self.conclude(head, Ok(())),
                Err((head, error)) => return self.conclude(head, Err(error)),
                Ok(None) => {}
            }
        }

        let mut tx = self.ledger.begin().await?;
        // Now that we hold the lock, the doubtful transaction has ended one way or the other.
        if let Some(doubt) = &mut self.doubt {
            let committed = patiently(holds(&mut tx.sql, tx.workspace, doubt.head)).await?;
            self.batch.append(if committed { &mut doubt.if_committed } else { &mut doubt.if_lost });
            self.doubt = None;
        }

        patiently(refuse_the_stale(&mut self.batch, &mut tx)).await?;
        for waiting in &mut self.batch {
            patiently(tx.mend_orphan(&mut waiting.draft)).await?;
        }
        patiently(meet_conditions(&mut self.batch, &mut tx)).await?;
        if self.batch.is_empty() {
            return Ok(());
        }

        let drafts: Vec<_> = self.batch.iter().map(|waiting| &waiting.draft).collect();
        patiently(tx.append(&drafts)).await?;
        let head = tx.head;
        let committed = tx.commit().await;
        self.conclude(head, committed)
    }

    fn conclude(&mut self, head: Link, committed: Result<(), Error>) -> Result<(), Error> {
        let first = head.seq + 1 - self.batch.len() as u64;
        let records = (first..).zip(self.batch.drain(..));
        match committed {
            Ok(()) => records.for_each(|(seq, mut waiting)| waiting.tell(Ok(seq))),
            Err(_) => self.doubt = Some(Doubt::about(head, records)),
        }
        committed
    }
}

/// Takes out of `batch` the decisions that a change may have made wrong, and tells their callers.
async fn refuse_the_stale(batch: &mut Vec<Waiting>, tx: &mut Transaction<'_>) -> Result<(), Error> {
    let mut older = BTreeSet::from_iter(batch.iter().filter_map(|waiting| waiting.generation));
    let refusal = if tx.witness.loss.is_some() {
        AppendError::Unavailable
    } else {
        older.remove(&tx.version().generation);
        AppendError::Stale
    };
    for generation in older {
        let since = read_revisions(&mut tx.sql, tx.workspace, generation).await?;
        let since = since.filter(|_| refusal == AppendError::Stale);
        let is_stale = |waiting: &mut Waiting| {
            let token = waiting.draft.event.actor().token.as_deref();
            waiting.generation == Some(generation)
                && since.as_ref().is_none_or(|all| all.iter().any(|one| one.may_concern(token)))
        };
        batch.extract_if(.., is_stale).for_each(|mut stale| stale.tell(Err(refusal)));
    }
    Ok(())
}

/// Takes out of `batch` the decisions whose conditions are not met, and tells their callers.
async fn meet_conditions(batch: &mut Vec<Waiting>, tx: &mut Transaction<'_>) -> Result<(), Error> {
    let mut meters = Meters::default();
    for waiting in batch.iter_mut() {
        if let Some(conditions) = &waiting.conditions
            && let Err(unmet) = conditions.meet(tx, &mut meters).await?
        {
            waiting.tell(Err(unmet));
        }
    }
    batch.retain(|waiting| waiting.conditions.is_none() || waiting.reply.is_some());
    meters.save(tx).await
}

impl Doubt {
    fn about(head: Link, records: impl Iterator<Item = (u64, Waiting)>) -> Self {
        let mut doubt = Self { head, if_committed: Vec::new(), if_lost: Vec::new() };
        for (seq, mut waiting) in records {
            waiting.tell(Err(AppendError::Unavailable));
            if waiting.generation.is_none() {
                doubt.if_lost.push(waiting);
            } else if let Event::Called { subject, .. } = waiting.draft.event {
                let event = Event::Failed {
                    subject,
                    called: seq,
                    micros: 0,
                    reason: FailureReason::NotDispatched,
                    code: None,
                    detail: Some("the store did not confirm the receipt".into()),
                    screened: None,
                    result: None,
                };
                doubt.if_committed.push(Waiting::fact(Draft::new(Timestamp::now(), event, None)));
            }
        }
        doubt
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt as _, SeedableRng as _};

    use super::*;
    use crate::testing::{Installation, call, fact, records};

    /// The batch is written, and the commit says that it failed, whether or not it did.
    async fn write_in_doubt(batcher: &mut Batcher, is_committed: bool) {
        let ledger = batcher.ledger.clone();
        let mut transaction = ledger.begin().await.unwrap();
        let drafts = Vec::from_iter(batcher.batch.iter().map(|waiting| &waiting.draft));
        transaction.append(&drafts).await.unwrap();
        let head = transaction.head;
        if is_committed {
            transaction.commit().await.unwrap();
        }
        batcher.conclude(head, Err(Error::TimedOut)).unwrap_err();
    }

    #[tokio::test]
    async fn whatever_becomes_of_commits_in_doubt_the_chain_tells_what_happened() {
        for seed in 0..12 {
            let mut random = StdRng::seed_from_u64(seed);
            let installation = Installation::new().await;
            let ledger = installation.ledger().await;
            let other_node = Writer::start(installation.ledger().await);
            let generation = ledger.version().await.unwrap().generation;
            let mut batcher = Batcher { ledger: ledger.clone(), batch: Vec::new(), doubt: None };
            let mut asked = Vec::new();

            for _ in 0..20 {
                for _ in 0..random.random_range(1..4) {
                    let name = asked.len().to_string();
                    let (reply, told) = oneshot::channel();
                    let generation = random.random_bool(0.5).then_some(generation);
                    let draft = if generation.is_some() { call(&name) } else { fact(&name) };
                    let reply = Some(reply);
                    batcher.batch.push(Waiting { generation, reply, ..Waiting::fact(draft) });
                    asked.push((name, generation.is_some(), told));
                }
                if batcher.doubt.is_none() && random.random_bool(0.6) {
                    write_in_doubt(&mut batcher, random.random()).await;
                } else {
                    batcher.write().await.unwrap();
                }
                // It may take the very place that a lost commit would have had.
                if random.random_bool(0.4) {
                    other_node.append(fact("another node")).await;
                }
            }
            batcher.write().await.unwrap();

            let chain = records(&ledger).await;
            for (name, is_call, told) in asked {
                let own =
                    Vec::from_iter(chain.iter().filter(|one| one.event.actor().principal == name));
                let is_true = match (told.await.unwrap(), &own[..]) {
                    (Ok(seq), [only]) => only.seq == seq,
                    (Err(_), [_]) => !is_call,
                    (Err(_), []) => is_call,
                    (Err(_), [opening, closing]) => matches!(
                        closing.event,
                        Event::Failed { called, reason: FailureReason::NotDispatched, .. }
                            if called == opening.seq
                    ),
                    _ => false,
                };
                assert!(is_true, "seed {seed}: {name} has {} records", own.len());
            }
        }
    }

    #[tokio::test]
    async fn a_store_that_stalls_holds_nobody_for_long_and_loses_no_fact() {
        for seed in 0..6 {
            let mut random = StdRng::seed_from_u64(seed);
            let installation = Installation::new().await;
            let ledger = installation.ledger().await;
            let generation = ledger.version().await.unwrap().generation;
            let writer = Writer::start(ledger.clone());
            let mut facts = Vec::new();

            let stall = ledger.witness.lock().await;
            tokio::time::pause();
            for step in 0..random.random_range(4..12) {
                let (name, began) = (step.to_string(), tokio::time::Instant::now());
                if step == 0 || random.random() {
                    writer.append(fact(&name)).await;
                    assert!(began.elapsed() < STALL + RETRY_PAUSE, "seed {seed}");
                    facts.push(name);
                } else {
                    let told = writer.append_if(generation, None, call(&name)).await;
                    assert_eq!(told, Err(AppendError::Unavailable), "seed {seed}");
                    assert!(began.elapsed() < 2 * PATIENCE + RETRY_PAUSE, "seed {seed}");
                }
            }
            assert_eq!(writer.flush().await, facts.len(), "seed {seed}");
            assert!(writer.failure().is_some(), "seed {seed}");

            tokio::time::resume();
            drop(stall);
            assert_eq!(writer.flush().await, 0, "seed {seed}");
            let chain = records(&ledger).await;
            let names = Vec::from_iter(chain.iter().map(|one| one.event.actor().principal.clone()));
            assert_eq!(names, facts, "seed {seed}");
        }
    }
}

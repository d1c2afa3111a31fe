//! One read of the store for all who are waiting, however many they are.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::Error;
use crate::database::patiently;

const KEYS_MAX: usize = 64;

#[derive(Default)]
pub(crate) struct SharedRead<Key, Answer> {
    /// It has not begun, so whoever joins it sees all that was committed before they did.
    next: Mutex<Arc<Round<Key, Answer>>>,
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Round<Key, Answer> {
    keys: Mutex<BTreeSet<Key>>,
    answer: OnceCell<Answer>,
}

impl<Key: Clone + Default + Ord, Answer: Clone + Default> SharedRead<Key, Answer> {
    /// The answer of a read that began after this call did, and had `key` among its keys.
    pub async fn ask<Read: Future<Output = Result<Answer, Error>>>(
        &self,
        key: Key,
        read: impl FnOnce(BTreeSet<Key>) -> Read,
    ) -> Result<Answer, Error> {
        let round = self.join(key);
        let answer = round.answer.get_or_try_init(|| async {
            let _one_at_a_time = self.turn.lock().await;
            Box::pin(read(self.close(&round))).await
        });
        patiently(answer).await.cloned()
    }

    fn join(&self, key: Key) -> Arc<Round<Key, Answer>> {
        let mut next = self.next.lock();
        if next.keys.lock().len() == KEYS_MAX {
            *next = Arc::default();
        }
        next.keys.lock().insert(key);
        next.clone()
    }

    fn close(&self, round: &Arc<Round<Key, Answer>>) -> BTreeSet<Key> {
        let mut next = self.next.lock();
        if Arc::ptr_eq(&next, round) {
            *next = Arc::default();
        }
        round.keys.lock().clone()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;
    use std::sync::atomic::Ordering::SeqCst;
    use std::time::Duration;

    use futures_util::future::join_all;
    use rand::rngs::StdRng;
    use rand::{RngExt as _, SeedableRng as _};
    use tokio::time::{sleep, timeout};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_is_answered_by_a_read_of_its_key_that_began_after_it_asked() {
        let mut random = StdRng::seed_from_u64(1);
        let (shared, reads) =
            (SharedRead::<u64, (u64, BTreeSet<u64>)>::default(), AtomicU64::new(0));
        let read = async |keys| {
            let number = reads.fetch_add(1, SeqCst) + 1;
            sleep(Duration::from_millis(10)).await;
            if number % 5 == 0 { Err(Error::TimedOut) } else { Ok((number, keys)) }
        };
        let ask = async |key, [delay, patience]: [Duration; 2]| {
            sleep(delay).await;
            let begun = reads.load(SeqCst);
            let (number, keys) = timeout(patience, shared.ask(key, read)).await.ok()?.ok()?;
            assert!(number > begun && keys.contains(&key) && keys.len() <= KEYS_MAX);
            Some(())
        };
        let mut millis = |most| Duration::from_millis(random.random_range(0..most));
        let asked = join_all((0..1000).map(|key| ask(key, [millis(200), millis(400)]))).await;
        assert!(asked.iter().flatten().count() > 600 && reads.load(SeqCst) < 60);
    }
}

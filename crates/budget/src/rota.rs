//! Fair turns on the serving threads, where nothing can be interrupted.
//!
//! A party that has had more than its part of their time waits before it brings more work, but only
//! for as long as others keep being served. Alone, it has all of it.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::Party;

/// Beside others, a group has one part in so many, and a member likewise. A call costs about as
/// much again in tasks that are nobody's.
const PARTS: [u32; 2] = [2, 5];
/// How far a party may be ahead of its part, and behind.
const CREDIT: Duration = Duration::from_millis(20);
const DEBT_MAX: Duration = Duration::from_secs(2);
/// Nobody runs up a debt to one who has not been seen for this long.
const RECENT: Duration = Duration::from_millis(250);
/// A debt is forgiven once the others have had this long and made no use of it.
const UNUSED: Duration = Duration::from_millis(4);
const PAUSE: Duration = Duration::from_millis(1);

pub struct Rota {
    threads: u32,
    /// Of groups, and of members.
    levels: Mutex<[Level; 2]>,
}

#[derive(Default)]
struct Level {
    /// The two who were served last, and until when. One of them is somebody else, if anybody is.
    latest: [Option<(u64, Instant)>; 2],
    debts: HashMap<u64, Debt>,
}

struct Debt {
    paid_at: Instant,
    /// So that one of its requests watches the time, and not all.
    line: Arc<tokio::sync::Mutex<()>>,
}

impl Level {
    fn last_of_others(&self, key: u64) -> Option<Instant> {
        self.latest.iter().flatten().find(|(other, _)| *other != key).map(|(_, at)| *at)
    }

    fn charge(&mut self, key: u64, cost: Duration, began: Instant, ended: Instant) {
        if self.latest[0].is_some_and(|(last, _)| last != key) {
            self.latest.swap(0, 1);
        }
        self.latest[0] = Some((key, ended));
        if self.last_of_others(key).is_none_or(|at| at + RECENT < began) {
            return;
        }
        if self.debts.len() == self.debts.capacity() {
            self.debts.retain(|_, debt| debt.paid_at > began);
        }
        let debt =
            self.debts.entry(key).or_insert_with(|| Debt { paid_at: began, line: Arc::default() });
        debt.paid_at = (debt.paid_at.max(began) + cost).min(ended + DEBT_MAX);
    }

    fn owed_by(&mut self, key: u64) -> Option<&Debt> {
        let last_of_any = self.latest[0].map(|(_, at)| at);
        let (debt, now) = (self.debts.get_mut(&key)?, Instant::now());
        if last_of_any.is_some_and(|at| at + UNUSED < now) {
            debt.paid_at = debt.paid_at.min(now);
        }
        (debt.paid_at > now + CREDIT).then_some(debt)
    }
}

impl Rota {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1) as u32, levels: Mutex::default() }
    }

    pub fn charge(&self, party: Party, began: Instant) {
        let (ended, mut levels) = (Instant::now(), self.levels.lock());
        for ((level, key), parts) in levels.iter_mut().zip([party.group, party.member]).zip(PARTS) {
            level.charge(key, (ended - began) * parts / self.threads, began, ended);
        }
    }

    fn line_of(&self, party: Party) -> Option<Arc<tokio::sync::Mutex<()>>> {
        let [groups, members] = &mut *self.levels.lock();
        members.owed_by(party.member).or(groups.owed_by(party.group)).map(|debt| debt.line.clone())
    }

    pub async fn give_way(&self, party: Party) {
        let Some(line) = self.line_of(party) else { return };
        let _first_in_line = line.lock().await;
        // Those before it have only just gone on, and have yet to be charged.
        tokio::task::yield_now().await;
        while self.line_of(party).is_some() {
            sleep(PAUSE).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many pieces of work of 10 ms it gets done in a second.
    async fn pace_beside(other: Option<Party>) -> usize {
        let (rota, greedy) = (Rota::new(1), Party::caller("a", "greedy"));
        let (end, mut done) = (Instant::now() + Duration::from_secs(1), 0);
        let work = async {
            while Instant::now() < end {
                rota.give_way(greedy).await;
                let began = Instant::now();
                sleep(10 * PAUSE).await;
                rota.charge(greedy, began);
                done += 1;
            }
        };
        let others = async {
            while let Some(other) = other.filter(|_| Instant::now() < end) {
                rota.charge(other, Instant::now());
                sleep(PAUSE).await;
            }
        };
        tokio::join!(work, others);
        done
    }

    #[tokio::test(start_paused = true)]
    async fn the_greedy_have_a_fifth_of_the_time_beside_others_and_all_of_it_alone() {
        assert_eq!(pace_beside(None).await, 100);
        for other in [Party::caller("a", "modest"), Party::caller("b", "greedy")] {
            assert!((20..24).contains(&pace_beside(Some(other)).await));
        }
    }
}

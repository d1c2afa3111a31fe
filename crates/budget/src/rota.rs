//! Fair turns at the processors, for work that cannot be interrupted.
//!
//! A party that has had more of their time than another who is being served waits before it brings
//! more work. Alone it has all of it, and beside those who want little it still has a fixed part.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::Party;

/// A group is sure of one part in so many, and a member likewise. Only the time of its own tasks
/// counts, and committing a small call's receipts costs much besides: a member with a third would
/// leave the others barely half.
const PARTS: [u32; 2] = [2, 4];
/// How far a party may be ahead before it waits, and how far it can ever be.
const CREDIT: Duration = Duration::from_millis(8);
const DEBT_MAX: Duration = Duration::from_secs(1);
/// Time beyond this in one piece counts double, as it keeps everybody waiting.
const PIECE: Duration = Duration::from_micros(500);
/// Nobody waits for one who has not been served for this long.
const RECENT: Duration = Duration::from_millis(250);
/// Nor for any who have had this long and made no use of it.
const UNUSED: Duration = Duration::from_millis(4);
const PAUSE: Duration = Duration::from_millis(1);

pub struct Rota {
    pub threads: u32,
    /// Of groups, and of members.
    levels: Mutex<[Level; 2]>,
}

struct Level {
    parts: u32,
    /// What everybody counts as having had, at least.
    floor: Duration,
    raised_at: Instant,
    served_at: Instant,
    accounts: HashMap<u64, Account>,
}

struct Account {
    had: Duration,
    served_at: Instant,
    /// Of a group: the member who has had most. Its own account holds it back, and its fellows
    /// are not to wait on its behalf.
    heaviest: u64,
    /// So that one of its requests watches the time, and not all.
    line: Arc<tokio::sync::Mutex<()>>,
}

impl Level {
    fn new(parts: u32) -> Self {
        let (now, accounts) = (Instant::now(), HashMap::default());
        Self { parts, floor: Duration::ZERO, raised_at: now, served_at: now, accounts }
    }

    fn had(&self, key: u64) -> Duration {
        self.accounts.get(&key).map_or(Duration::ZERO, |account| account.had)
    }

    fn charge(&mut self, key: u64, cost: Duration, now: Instant) -> &mut Account {
        self.served_at = now;
        if self.raised_at + RECENT < now {
            self.raise_floor(now);
        }
        let new =
            || Account { had: Duration::ZERO, served_at: now, heaviest: 0, line: Arc::default() };
        let account = self.accounts.entry(key).or_insert_with(new);
        account.had = (account.had.max(self.floor) + cost).min(self.floor + DEBT_MAX);
        account.served_at = now;
        account
    }

    fn raise_floor(&mut self, now: Instant) {
        let is_unused = self.served_at + UNUSED < now;
        let waits = self.floor + CREDIT;
        self.accounts.retain(|_, one| {
            one.had > waits && (one.served_at + RECENT > now || Arc::strong_count(&one.line) > 1)
                || !is_unused && one.served_at + RECENT > now
        });
        let least = self.accounts.values().map(|one| one.had).min().unwrap_or_default();
        self.floor = least.max(self.floor + (now - self.raised_at) / self.parts);
        self.raised_at = now;
    }

    fn line_of(&mut self, key: u64) -> Option<Arc<tokio::sync::Mutex<()>>> {
        let ahead = |level: &Self| {
            let account = level.accounts.get(&key).filter(|one| one.had > level.floor + CREDIT);
            account.map(|account| account.line.clone())
        };
        let (line, now) = (ahead(self)?, Instant::now());
        if self.raised_at + PAUSE > now {
            return Some(line);
        }
        self.raise_floor(now);
        ahead(self)
    }
}

impl Rota {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1) as u32, levels: PARTS.map(Level::new).into() }
    }

    pub fn charge(&self, party: Party, time: Duration, now: Instant) {
        let cost = time / self.threads;
        let [groups, members] = &mut *self.levels.lock();
        let had =
            members.charge(party.member, cost + time.saturating_sub(PIECE) / self.threads, now).had;
        let heaviest = groups.accounts.get(&party.group).map(|group| group.heaviest);
        let is_heaviest = heaviest == Some(party.member);
        let group =
            groups.charge(party.group, if is_heaviest { Duration::ZERO } else { cost }, now);
        if !is_heaviest && had > members.had(group.heaviest) + CREDIT {
            group.heaviest = party.member;
        }
    }

    fn line_of(&self, party: Party) -> Option<Arc<tokio::sync::Mutex<()>>> {
        let [groups, members] = &mut *self.levels.lock();
        members.line_of(party.member).or_else(|| groups.line_of(party.group))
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
    use futures_util::future::join_all;

    use super::*;

    /// How many milliseconds of a second each has, if it works in pieces of so many.
    async fn times(workers: &[(Party, u64)]) -> Vec<u64> {
        let (rota, end) = (Rota::new(1), Instant::now() + Duration::from_secs(1));
        let work = async |&(party, millis): &(Party, u64)| {
            let (piece, mut had) = (Duration::from_millis(millis), 0);
            while Instant::now() < end {
                rota.give_way(party).await;
                sleep(piece.max(PAUSE)).await;
                rota.charge(party, piece, Instant::now());
                had += millis;
            }
            had
        };
        join_all(workers.iter().map(work)).await
    }

    #[tokio::test(start_paused = true)]
    async fn the_greedy_have_an_eighth_of_the_time_beside_the_modest_and_all_of_it_alone() {
        let greedy = (Party::caller("a", "greedy"), 10);
        assert_eq!(times(&[greedy]).await, [1000]);
        for other in [Party::caller("a", "modest"), Party::caller("b", "greedy")] {
            let had = times(&[greedy, (other, 0)]).await[0];
            assert!((120..160).contains(&had), "{had}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_workspace_gets_little_more_than_half_however_many_callers_it_has() {
        let crowd = (0..20).map(|index| (Party::caller("a", &index.to_string()), 1));
        let had = times(&Vec::from_iter(crowd.chain([(Party::caller("b", "one"), 0)]))).await;
        assert!((450..850).contains(&had.iter().sum::<u64>()), "{had:?}");
    }

    #[tokio::test(start_paused = true)]
    async fn equals_do_not_wait_for_each_other() {
        let workers = ["one", "other"].map(|name| (Party::caller("a", name), 2));
        assert_eq!(times(&workers).await, [1000, 1000]);
    }
}

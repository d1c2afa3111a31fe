//! Taking a share of a budget, at once or in turn.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::Party;
use crate::books::Books;

#[derive(Clone)]
pub struct Budget(Arc<Mutex<State>>);

struct State {
    total: usize,
    books: Books,
    /// None of these is empty.
    queues: HashMap<Party, Queue>,
    tickets: u64,
}

struct Queue {
    /// Of its group and its own. Each goes to the back when it has been served.
    tickets: [u64; 2],
    waiters: VecDeque<Waiter>,
}

struct Waiter {
    amount: usize,
    turn: oneshot::Sender<Share>,
}

/// It is given back when it is dropped.
pub struct Share {
    budget: Budget,
    party: Party,
    amount: usize,
}

impl Budget {
    pub fn new(total: usize) -> Self {
        let books = Books::new(total.min(1 << 48));
        Self(Arc::new(Mutex::new(State { total, books, queues: HashMap::default(), tickets: 0 })))
    }

    /// Of so few that one party could have them all, and each for long.
    pub fn sparing(total: usize) -> Self {
        let budget = Self::new(total);
        budget.0.lock().books.is_sparing = true;
        budget
    }

    /// `None` if `party` has its share already, or there is not that much left.
    pub fn take(&self, party: Party, amount: usize) -> Option<Share> {
        let books = &mut self.0.lock().books;
        books.has_room(party, amount).then(|| self.grant(books, party, amount))
    }

    pub fn total(&self) -> usize {
        self.0.lock().total
    }

    /// A share of nothing, which can grow.
    pub fn open(&self, party: Party) -> Share {
        Share { budget: self.clone(), party, amount: 0 }
    }

    /// Whoever holds least is served first, equals by turns, and each party in the order of its
    /// asking. Nobody waits for more than half of all.
    pub async fn turn(&self, party: Party, amount: usize) -> Share {
        let turn = {
            let State { total, books, queues, tickets } = &mut *self.0.lock();
            let amount = amount.min(total.div_ceil(2));
            if books.has_room(party, amount) && !queues.contains_key(&party) {
                return self.grant(books, party, amount);
            }
            let (turn, awaited) = oneshot::channel();
            *tickets += 1;
            let fellow = queues.iter().find(|(other, _)| other.group == party.group);
            let tickets = [fellow.map_or(*tickets, |(_, queue)| queue.tickets[0]), *tickets];
            let new = || Queue { tickets, waiters: VecDeque::new() };
            queues.entry(party).or_insert_with(new).waiters.push_back(Waiter { amount, turn });
            awaited
        };
        turn.await.expect("a waiter is dropped only once nobody awaits it")
    }

    fn grant(&self, books: &mut Books, party: Party, amount: usize) -> Share {
        books.debit(party, amount);
        Share { budget: self.clone(), party, amount }
    }
}

impl State {
    fn next_to_serve(&mut self) -> Option<(Party, Waiter)> {
        loop {
            let fits = |(party, queue): &(&Party, &Queue)| {
                self.books.has_room(**party, queue.waiters[0].amount)
            };
            let (&party, _) = self.queues.iter().filter(fits).min_by_key(|(party, queue)| {
                let [of_group, of_member] = self.books.held_by(**party);
                (of_group, queue.tickets[0], of_member, queue.tickets[1])
            })?;
            self.tickets += 1;
            let fellows = self.queues.iter_mut().filter(|(other, _)| other.group == party.group);
            fellows.for_each(|(_, queue)| queue.tickets[0] = self.tickets);
            let queue = self.queues.get_mut(&party)?;
            queue.tickets[1] = self.tickets;
            let waiter = queue.waiters.pop_front()?;
            queue.waiters.is_empty().then(|| self.queues.remove(&party));
            if !waiter.turn.is_closed() {
                return Some((party, waiter));
            }
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.resize(0);
    }
}

impl Share {
    pub fn party(&self) -> Party {
        self.party
    }

    pub fn amount(&self) -> usize {
        self.amount
    }

    /// Another of the same party, of nothing as yet.
    pub fn sibling(&self) -> Self {
        self.budget.open(self.party)
    }

    /// False, and it stays as it is, if its party may not have that much more.
    pub fn resize(&mut self, amount: usize) -> bool {
        match amount.cmp(&self.amount) {
            Ordering::Equal => {}
            Ordering::Less => self.give_back(self.amount - amount),
            Ordering::Greater => {
                let (books, more) = (&mut self.budget.0.lock().books, amount - self.amount);
                if !books.has_room(self.party, more) {
                    return false;
                }
                books.debit(self.party, more);
            }
        }
        self.amount = amount;
        true
    }

    pub fn grow(&mut self, more: usize) -> bool {
        self.resize(self.amount.saturating_add(more))
    }

    pub fn shrink(&mut self, less: usize) {
        self.resize(self.amount.saturating_sub(less));
    }

    fn give_back(&self, amount: usize) {
        let (mut state, mut served) = (self.budget.0.lock(), Vec::new());
        state.books.credit(self.party, amount);
        while let Some((party, waiter)) = state.next_to_serve() {
            let share = self.budget.grant(&mut state.books, party, waiter.amount);
            served.push((waiter, share));
        }
        // A share that nobody takes any more is given back, which needs the lock.
        drop(state);
        served.into_iter().for_each(|(waiter, share)| drop(waiter.turn.send(share)));
    }
}

#[cfg(test)]
mod tests {
    use std::pin::Pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    fn grab(budget: &Budget, party: Party) -> Vec<Share> {
        std::iter::from_fn(|| budget.take(party, 1)).collect()
    }

    fn poll(turn: &mut Pin<Box<impl Future<Output = Share>>>) -> Option<Share> {
        let polled = turn.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        if let Poll::Ready(share) = polled { Some(share) } else { None }
    }

    #[test]
    fn the_greedy_leave_room_in_their_workspace_and_outside_it() {
        let budget = Budget::new(160);
        let held = ["greedy", "second", "third"].map(|one| grab(&budget, Party::caller("a", one)));
        assert_eq!(held.each_ref().map(Vec::len), [140, 10, 5]);
        assert_eq!(grab(&budget, Party::caller("b", "greedy")).len(), 5);
        drop(held);
        assert_eq!(grab(&budget, Party::caller("a", "third")).len(), 140);
        assert_eq!(grab(&Budget::new(6), Party::NODE).len(), 6);
        assert_eq!([1, 6].map(|total| grab(&Budget::sparing(total), Party::NODE).len()), [1, 5]);
    }

    #[test]
    fn large_pieces_leave_as_much_as_small_ones() {
        let (budget, greedy) = (Budget::new(160), Party::caller("a", "greedy"));
        assert!(budget.take(greedy, 141).is_none());
        let held = Vec::from_iter(std::iter::from_fn(|| budget.take(greedy, 15)));
        assert_eq!(held.len(), 9);
        assert!(budget.take(Party::caller("a", "modest"), 15).is_some());
    }

    #[test]
    fn strangers_get_half_however_many_addresses_they_have() {
        let budget = Budget::new(160);
        let at = |address: &str| grab(&budget, Party::stranger(address.parse().unwrap()));
        let held = ["2001:db8::1", "2001:db8::2", "192.0.2.1", "192.0.2.2", "192.0.2.3"].map(at);
        assert_eq!(held.each_ref().map(Vec::len), [40, 0, 30, 10, 0]);
    }

    #[test]
    fn those_who_hold_nothing_take_turns_however_long_their_queues() {
        let budget = Budget::new(1);
        let parties = [("a", "greedy"); 3].into_iter().chain([("a", "modest"), ("b", "other")]);
        let mut held = budget.take(Party::NODE, 1);
        let mut turns = Vec::from_iter(
            parties
                .map(|(group, name)| (name, Box::pin(budget.turn(Party::caller(group, name), 1)))),
        );
        assert!(turns.iter_mut().all(|(_, turn)| poll(turn).is_none()));
        let mut order = Vec::new();
        while held.take().is_some() {
            turns.retain_mut(|(name, turn)| {
                poll(turn)
                    .map(|share| {
                        order.push(*name);
                        held = Some(share);
                    })
                    .is_none()
            });
        }
        assert_eq!(order, ["greedy", "other", "modest", "greedy", "greedy"]);
    }

    #[test]
    fn whoever_holds_least_is_next_and_one_who_gave_up_is_passed_over() {
        let budget = Budget::new(2);
        let [greedy, modest] = ["greedy", "modest"].map(|name| Party::caller("a", name));
        let mut held = grab(&budget, greedy);
        let mut turns = [greedy, modest, modest].map(|party| Box::pin(budget.turn(party, 1)));
        assert!(turns.iter_mut().all(|turn| poll(turn).is_none()));
        let [mut more, impatient, mut patient] = turns;
        drop(impatient);

        held.pop();
        let share = poll(&mut patient).unwrap();
        assert!(poll(&mut more).is_none());
        drop(share);
        assert!(poll(&mut more).is_some());
    }
}

//! Taking a share of a budget, at once or in turn.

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
    books: Books,
    /// None of these is empty.
    queues: HashMap<Party, VecDeque<Waiter>>,
    tickets: u64,
}

struct Waiter {
    ticket: u64,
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
        let books = Books::new(total.min(u32::MAX as usize));
        Self(Arc::new(Mutex::new(State { books, queues: HashMap::default(), tickets: 0 })))
    }

    /// `None` if `party` has its share already, or there is not that much left.
    pub fn take(&self, party: Party, amount: usize) -> Option<Share> {
        let books = &mut self.0.lock().books;
        books.has_room(party, amount).then(|| self.grant(books, party, amount))
    }

    /// Of one unit. Whoever holds least is served first, and each party in the order of its asking.
    pub async fn turn(&self, party: Party) -> Share {
        let turn = {
            let State { books, queues, tickets } = &mut *self.0.lock();
            if books.has_room(party, 1) && !queues.contains_key(&party) {
                return self.grant(books, party, 1);
            }
            let (turn, awaited) = oneshot::channel();
            *tickets += 1;
            queues.entry(party).or_default().push_back(Waiter { ticket: *tickets, turn });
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
            let fitting = self.queues.iter().filter(|(party, _)| self.books.has_room(**party, 1));
            let (&party, _) = fitting
                .min_by_key(|(party, queue)| (self.books.held_by(**party), queue[0].ticket))?;
            let queue = self.queues.get_mut(&party)?;
            let waiter = queue.pop_front()?;
            queue.is_empty().then(|| self.queues.remove(&party));
            if !waiter.turn.is_closed() {
                return Some((party, waiter));
            }
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let (mut state, mut served) = (self.budget.0.lock(), Vec::new());
        state.books.credit(self.party, self.amount);
        while let Some((party, waiter)) = state.next_to_serve() {
            served.push((waiter, self.budget.grant(&mut state.books, party, 1)));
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
    }

    #[test]
    fn strangers_get_half_however_many_addresses_they_have() {
        let budget = Budget::new(160);
        let at = |address: &str| grab(&budget, Party::stranger(address.parse().unwrap()));
        let held = ["2001:db8::1", "2001:db8::2", "192.0.2.1", "192.0.2.2", "192.0.2.3"].map(at);
        assert_eq!(held.each_ref().map(Vec::len), [40, 0, 30, 10, 0]);
    }

    #[test]
    fn whoever_holds_least_is_next_and_one_who_gave_up_is_passed_over() {
        let budget = Budget::new(2);
        let [greedy, modest] = ["greedy", "modest"].map(|name| Party::caller("a", name));
        let mut held = grab(&budget, greedy);
        let mut turns = [greedy, modest, modest].map(|party| Box::pin(budget.turn(party)));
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

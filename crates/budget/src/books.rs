//! Who holds how much, and the rule for who may have more.
//!
//! Nobody may hold more than a multiple of what is still free. So one party alone can use most of a
//! budget, several greedy ones come to equal parts, and some is always left for a newcomer.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::Party;

/// Alone, a member gets 7/8 of a budget, and a group 15/16.
const MEMBER_MULTIPLE: usize = 7;
const GROUP_MULTIPLE: usize = 15;
/// For a member who holds less than is free, so that the greedy of its group do not shut it out.
const GROUP_MULTIPLE_FOR_THE_MODEST: usize = 63;

pub struct Books {
    free: usize,
    /// By group, and by member.
    held: HashMap<u64, usize>,
}

impl Books {
    pub fn new(total: usize) -> Self {
        Self { free: total, held: HashMap::default() }
    }

    /// By its group, and by itself.
    pub fn held_by(&self, party: Party) -> [usize; 2] {
        [party.group, party.member].map(|key| self.held.get(&key).copied().unwrap_or_default())
    }

    pub fn has_room(&self, party: Party, amount: usize) -> bool {
        let [of_group, of_member] = self.held_by(party);
        // Anybody can be many strangers, so together they get half, and each a quarter.
        let (for_group, for_member) = match party.is_stranger {
            true => (self.free, self.free / 3),
            false if of_member < self.free => {
                (self.free * GROUP_MULTIPLE_FOR_THE_MODEST, self.free)
            }
            false => (self.free * GROUP_MULTIPLE, self.free * MEMBER_MULTIPLE),
        };
        // No one request takes all that is left.
        amount <= self.free - self.free / (MEMBER_MULTIPLE + 1)
            && of_group < for_group
            && of_member < for_member.max(1)
    }

    pub fn debit(&mut self, party: Party, amount: usize) {
        self.free -= amount;
        for key in [party.group, party.member] {
            *self.held.entry(key).or_default() += amount;
        }
    }

    pub fn credit(&mut self, party: Party, amount: usize) {
        self.free += amount;
        for key in [party.group, party.member] {
            if let Entry::Occupied(mut held) = self.held.entry(key) {
                *held.get_mut() -= amount;
                (*held.get() == 0).then(|| held.remove());
            }
        }
    }
}

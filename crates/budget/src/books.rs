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
    /// Whether the last unit is only for one who has none.
    pub is_sparing: bool,
    /// By group, and by member.
    held: HashMap<u64, usize>,
}

impl Books {
    pub fn new(total: usize) -> Self {
        Self { free: total, is_sparing: false, held: HashMap::default() }
    }

    /// By its group, and by itself.
    pub fn held_by(&self, party: Party) -> [usize; 2] {
        [party.group, party.member].map(|key| self.held.get(&key).copied().unwrap_or_default())
    }

    pub fn has_room(&self, party: Party, amount: usize) -> bool {
        // It is judged by its last unit, as if it had taken them one by one.
        let before = amount.saturating_sub(1);
        let [of_group, of_member] = self.held_by(party).map(|held| held.saturating_add(before));
        let free = self.free.saturating_sub(before);
        // Anybody can be many strangers, so together they get half, and each a quarter.
        let (for_group, for_member) = match party.is_stranger {
            true => (free, free / 3),
            false if self.is_sparing && free == 1 => (usize::MAX, 0),
            false if of_member < free => (free * GROUP_MULTIPLE_FOR_THE_MODEST, free),
            false => (free * GROUP_MULTIPLE, free * MEMBER_MULTIPLE),
        };
        of_group < for_group && of_member < for_member.max(1)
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

//! The open connections, and whose each is.
//!
//! One on which a token has been shown counts towards its holder's share. Any other is a
//! stranger's, and gives way when the node is full. Part of the limit is never for holders, so a
//! probe or an operator finds a stranger to replace.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use budget::{Budget, Party, Share, tab};
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// One part in so many is kept from holders.
const KEPT_BACK: usize = 16;
/// One part in so many gives way at a time, as finding them takes a look at all.
const DISPLACED: usize = 64;

tokio::task_local! {
    /// Whose request is being answered.
    static GUEST: Arc<Guest>;
}

pub struct Guests {
    limit: usize,
    seats: Budget,
    /// By where each is in memory.
    all: Mutex<HashMap<usize, Arc<Guest>>>,
}

pub struct Guest {
    standing: Mutex<Standing>,
    displaced: CancellationToken,
}

struct Standing {
    party: Party,
    since: Instant,
    seat: Option<Share>,
}

/// A guest's stay, which ends when this is dropped.
pub struct Stay(Arc<Guests>, Arc<Guest>);

impl Standing {
    fn of_stranger(address: IpAddr) -> Self {
        Self { party: Party::stranger(address), since: Instant::now(), seat: None }
    }
}

impl Guests {
    pub fn new(limit: usize) -> Arc<Self> {
        let seats = Budget::new((limit - limit.div_ceil(KEPT_BACK)).max(1));
        Arc::new(Self { limit, seats, all: Mutex::default() })
    }

    pub fn admit(self: &Arc<Self>, address: IpAddr) -> Option<Stay> {
        let mut all = self.all.lock();
        if all.len() >= self.limit {
            for key in most_in_the_way(&all, self.limit.div_ceil(DISPLACED))? {
                all.remove(&key).inspect(|guest| guest.displaced.cancel());
            }
        }
        let standing = Standing::of_stranger(address).into();
        let guest = Arc::new(Guest { standing, displaced: CancellationToken::new() });
        all.insert(Arc::as_ptr(&guest).addr(), guest.clone());
        Some(Stay(self.clone(), guest))
    }

    /// A proxy sends many callers' requests over one connection, so each begins as a stranger's.
    pub fn begin_request(address: IpAddr) {
        GUEST.with(|guest| *guest.standing.lock() = Standing::of_stranger(address));
        tab::pass_to(Party::stranger(address));
    }

    /// Says whether the connection of this request is within the share of `party`.
    pub fn seat(&self, party: Party) -> bool {
        tab::pass_to(party);
        GUEST.with(|guest| {
            let mut standing = guest.standing.lock();
            (standing.party, standing.seat) = (party, None);
            standing.seat = self.seats.take(party, 1);
            standing.seat.is_some()
        })
    }
}

/// Of the party that has most connections with no seat, those that have been so longest.
fn most_in_the_way(all: &HashMap<usize, Arc<Guest>>, count: usize) -> Option<Vec<usize>> {
    let mut unseated = HashMap::<_, Vec<_>>::default();
    for (key, guest) in all {
        let Standing { party, since, seat: None } = *guest.standing.lock() else { continue };
        unseated.entry(party).or_default().push((since, *key));
    }
    let mut crowd = unseated.into_values().max_by_key(Vec::len)?;
    crowd.sort_unstable();
    let count = count.min(crowd.len().div_ceil(2));
    Some(crowd.into_iter().take(count).map(|(_, key)| key).collect())
}

impl Stay {
    /// Until `serving` ends, or the connection must give way.
    pub async fn during(self, serving: impl Future<Output = ()>) {
        self.1.displaced.run_until_cancelled(GUEST.scope(self.1.clone(), serving)).await;
    }
}

impl Drop for Stay {
    fn drop(&mut self) {
        self.0.all.lock().remove(&Arc::as_ptr(&self.1).addr());
    }
}

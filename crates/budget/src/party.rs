//! Who spends.

use std::hash::{BuildHasher as _, Hash};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::LazyLock;

use foldhash::quality::RandomState;

static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
/// One subscriber has all the addresses that agree in these bits.
const SUBSCRIBER_MASK: Ipv6Addr = Ipv6Addr::from_bits(!0 << 64);

/// A member of a group. Both have a share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Party {
    pub(crate) group: u64,
    pub(crate) member: u64,
    pub(crate) is_stranger: bool,
}

impl Party {
    /// For work that no caller has asked for.
    pub const NODE: Self = Self { group: 0, member: 1, is_stranger: false };

    pub fn caller(workspace: &str, principal: &str) -> Self {
        Self::new(workspace, principal, false)
    }

    /// Somebody who has not signed in. All of those are one group.
    pub fn stranger(address: IpAddr) -> Self {
        let address = match address.to_canonical() {
            IpAddr::V6(address) => (address & SUBSCRIBER_MASK).into(),
            four => four,
        };
        Self::new((), address, true)
    }

    fn new(group: impl Hash, member: impl Hash, is_stranger: bool) -> Self {
        let group = HASHER.hash_one(group);
        Self { group, member: HASHER.hash_one((group, member)), is_stranger }
    }
}

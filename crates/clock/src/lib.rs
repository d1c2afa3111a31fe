//! The clock that things expire by, which never goes back.
//!
//! It follows the machine's clock forward. When that steps back, this one runs on at the same pace
//! and has a *lead*. So what has expired stays so, and every lifetime ends when it should.
//!
//! Knows nothing of what expires, or of where its last reading is kept.

use std::ops::{Add, Sub};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};

use boot_time::Instant;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// A lead is counted in these, so that neither jitter nor nodes' skew shifts a time that is shown.
const LEAD_UNIT_MICROS: i64 = 500_000;

/// When [`uptime`] was zero, by the latest that any reading has put it.
static ORIGIN_MICROS: AtomicI64 = AtomicI64::new(i64::MIN);

/// Since this process first asked, with any sleep of the machine. No step of its clock alters it.
pub fn uptime() -> SignedDuration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().try_into().unwrap_or(SignedDuration::MAX)
}

/// How far this clock is ahead of the machine's.
pub fn lead() -> SignedDuration {
    let micros = Moment::now().0.as_microsecond() - Timestamp::now().as_microsecond();
    let units = (micros + LEAD_UNIT_MICROS / 2).max(0) / LEAD_UNIT_MICROS;
    SignedDuration::from_micros(units * LEAD_UNIT_MICROS)
}

/// A time by this clock. It is for storing and comparing: people get [`Moment::on_the_wall`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(pub Timestamp);

impl Moment {
    pub const NEVER: Self = Self(Timestamp::MAX);

    pub fn now() -> Self {
        Self(Timestamp::now()).reach()
    }

    /// Moves the clock on to here unless it is past already, and gives what it then says.
    pub fn reach(self) -> Self {
        let uptime = uptime().as_micros() as i64;
        let origin = self.0.as_microsecond() - uptime;
        let origin = ORIGIN_MICROS.fetch_max(origin, Ordering::Relaxed).max(origin);
        Timestamp::from_microsecond(origin + uptime).map_or(Self::NEVER, Self)
    }

    /// When the machine's clock will say `time`, unless it steps.
    pub fn at(time: Timestamp) -> Self {
        Self(time) + lead()
    }

    pub fn on_the_wall(self) -> Timestamp {
        (self - lead()).0
    }

    pub fn has_passed(self) -> bool {
        self <= Self::now()
    }

    pub fn since(self, earlier: Self) -> SignedDuration {
        self.0.duration_since(earlier.0)
    }
}

impl<D: TryInto<SignedDuration>> Add<D> for Moment {
    type Output = Self;

    fn add(self, length: D) -> Self {
        let length = length.try_into().unwrap_or(SignedDuration::MAX);
        self.0.saturating_add(length).map_or(Self::NEVER, Self)
    }
}

impl Sub<SignedDuration> for Moment {
    type Output = Self;

    fn sub(self, length: SignedDuration) -> Self {
        self + -length
    }
}

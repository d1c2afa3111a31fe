//! Instants and durations, and arithmetic on them.

use std::fmt;
use std::hash::{Hash, Hasher};

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use strum::{EnumIter, EnumString, IntoStaticStr};

const NANOSECONDS_PER_TICK: i64 = 100;

/// A moment, and the offset that it is shown with. The offset plays no part in equality.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Instant {
    pub moment: Timestamp,
    pub offset: Offset,
}

impl Instant {
    /// ISO 8601. Without a time it is midnight, and without an offset UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok().filter(|p| p.time_zone_annotation().is_none())?;
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        Self::at(clock, pieces.to_numeric_offset().unwrap_or(Offset::UTC))
    }

    fn at(clock: DateTime, offset: Offset) -> Option<Self> {
        Some(Self { moment: offset.to_timestamp(clock).ok()?, offset })
    }

    pub fn in_utc(clock: DateTime) -> Option<Self> {
        Self::at(clock, Offset::UTC)
    }

    /// What a clock at its offset shows.
    pub fn clock(self) -> DateTime {
        self.offset.to_datetime(self.moment)
    }

    /// Fails out of range, and on a fraction of a month or year.
    pub(crate) fn plus(self, duration: Duration) -> Option<Self> {
        let whole = || duration.count.is_integer().then(|| duration.count.to_i64()).flatten();
        let calendar = match duration.unit {
            Unit::Years => Span::new().try_years(whole()?),
            Unit::Months => Span::new().try_months(whole()?),
            _ => {
                let nanoseconds = duration.ticks()?.checked_mul(NANOSECONDS_PER_TICK.into())?;
                let elapsed = SignedDuration::try_from_nanos_i128(nanoseconds.round().to_i128()?)?;
                return Some(Self { moment: self.moment.checked_add(elapsed).ok()?, ..self });
            }
        };
        Self::at(self.clock().checked_add(calendar.ok()?).ok()?, self.offset)
    }

    pub(crate) fn since(self, earlier: Self) -> Duration {
        let nanoseconds = self.moment.duration_since(earlier.moment).as_nanos();
        let count = Decimal::from(nanoseconds) / Decimal::from(NANOSECONDS_PER_TICK);
        Duration { count, unit: Unit::Ticks }
    }
}

pub(super) fn parse_date(text: &str) -> Option<Date> {
    Pieces::parse(text).ok().filter(|pieces| pieces.time().is_none()).map(|pieces| pieces.date())
}

pub(super) fn parse_clock_time(text: &str) -> Option<DateTime> {
    let pieces = Pieces::parse(text).ok().filter(|pieces| pieces.offset().is_none())?;
    Some(pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight())))
}

impl From<Timestamp> for Instant {
    fn from(moment: Timestamp) -> Self {
        Self { moment, offset: Offset::UTC }
    }
}

impl PartialEq for Instant {
    fn eq(&self, other: &Self) -> bool {
        self.moment == other.moment
    }
}

impl Hash for Instant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.moment.hash(state);
    }
}

impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Offset::UTC => self.moment.fmt(f),
            offset => self.moment.display_with_offset(offset).fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Duration {
    pub(crate) count: Decimal,
    pub(crate) unit: Unit,
}

impl Duration {
    pub(crate) fn ticks(self) -> Option<Decimal> {
        self.count.checked_mul(self.unit.ticks().into())
    }

    pub(crate) fn to(self, unit: Unit) -> Option<Self> {
        Some(Self { count: self.ticks()?.checked_div(unit.ticks().into())?, unit })
    }

    pub(crate) fn negated(self) -> Self {
        Self { count: -self.count, ..self }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Unit {
    Ticks,
    #[strum(to_string = "milliseconds", serialize = "ms")]
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Days,
    Weeks,
    Months,
    Years,
}

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    fn ticks(self) -> i64 {
        const SECOND: i64 = 1_000_000_000 / NANOSECONDS_PER_TICK;
        const DAY: i64 = 86_400 * SECOND;
        match self {
            Self::Ticks => 1,
            Self::Milliseconds => SECOND / 1000,
            Self::Seconds => SECOND,
            Self::Minutes => 60 * SECOND,
            Self::Hours => 3600 * SECOND,
            Self::Days => DAY,
            Self::Weeks => 7 * DAY,
            Self::Months => 30 * DAY,
            Self::Years => 365 * DAY,
        }
    }
}

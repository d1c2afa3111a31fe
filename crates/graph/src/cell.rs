//! A value as a database holds it, and reading it as the type that the mapping says it has.
//!
//! SQLite compares and groups through these same functions, so what is found agrees with what is
//! shown, however each row spells it.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use filtrera::{Instant, Scalar, ScalarType, round_number};
use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, Timestamp};
use regex::{Regex, regex};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
}

/// Neither database hands over a NaN as a `Real`.
impl Eq for Cell<'_> {}

impl Hash for Cell<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Integer(integer) => integer.hash(state),
            Self::Real(real) => (real + 0.0).to_bits().hash(state),
            Self::Text(text) => text.hash(state),
            Self::Blob(bytes) => bytes.hash(state),
        }
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

/// What a number means as a time goes by its size.
pub mod magnitude {
    use std::ops::Range;

    pub const JULIAN_DAYS: Range<f64> = 1_721_059.5..5_373_484.5;
    pub const DIGITS_OF_A_DATE: Range<i64> = 19_000_101..22_000_101;
    /// As seconds this would be the year 5138, and as milliseconds it is 1973.
    pub const MILLISECONDS_FROM: i64 = 100_000_000_000;
    pub const MICROSECONDS_FROM: i64 = 1000 * MILLISECONDS_FROM;
    pub const NANOSECONDS_FROM: i64 = 1000 * MICROSECONDS_FROM;
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Integer(integer) => Cell::Integer(integer),
            Self::Real(real) => Cell::Real(real),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Blob(bytes) => Cell::Blob(bytes.into_owned().into()),
        }
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn count(&self) -> usize {
        self.number().and_then(|number| number.try_into().ok()).unwrap_or_default()
    }

    /// An import from CSV leaves empty text where there is no value.
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Null) || matches!(self, Self::Text(text) if text.is_empty())
    }

    /// `None` if it cannot be read as `kind`.
    pub fn scalar(&self, kind: ScalarType) -> Option<Scalar> {
        match (kind, self) {
            (ScalarType::Text, Self::Text(text)) => Some((**text).into()),
            _ if self.is_absent() => Some(Scalar::Nothing),
            (ScalarType::Text, Self::Blob(bytes)) => str::from_utf8(bytes).ok().map(Scalar::from),
            (ScalarType::Text, _) => Some(Scalar::from(self.number()?).to_string().into()),
            (ScalarType::Number, _) => self.number().map(Scalar::from),
            (ScalarType::Boolean, _) => self.boolean().map(Scalar::from),
            (ScalarType::Uuid, _) => self.uuid().map(Scalar::from),
            (ScalarType::Instant, _) => self.instant().map(Scalar::from),
            (ScalarType::Date, _) => self.date().map(Scalar::from),
            (ScalarType::DateTime, _) => self.clock().map(Scalar::DateTime),
        }
    }

    /// For a value that a database can hold and `kind` cannot, the closest that it can. That is
    /// `nothing` for what is not a number, and there is none for a number that is too large.
    pub fn nearest(&self, kind: ScalarType) -> Option<Option<Scalar>> {
        if kind == ScalarType::Number {
            return Some(self.float()?.is_nan().then_some(Scalar::Nothing));
        }
        let is_late = self.microseconds()? > 0;
        Some(Some(match (kind, is_late) {
            (ScalarType::Date, true) => Date::MAX.into(),
            (ScalarType::Date, false) => Date::MIN.into(),
            (ScalarType::DateTime, true) => Scalar::DateTime(DateTime::MAX),
            (ScalarType::DateTime, false) => Scalar::DateTime(DateTime::MIN),
            (ScalarType::Instant, true) => Instant::from(Timestamp::MAX).into(),
            (ScalarType::Instant, false) => Instant::from(Timestamp::MIN).into(),
            _ => return None,
        }))
    }

    pub fn float(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Real(real) => Some(real),
            _ => self.text().trim().parse().ok(),
        }
    }

    /// A float is read as the shortest decimal that stands for it, which is the one that was
    /// stored.
    pub fn number(&self) -> Option<Decimal> {
        match self {
            Self::Integer(integer) => Some((*integer).into()),
            Self::Real(real) => {
                let cents = (real * 100.0).round();
                let is_money = cents / 100.0 == *real && cents.abs() < 1e15;
                if is_money {
                    Some(Decimal::new(cents as i64, 2))
                } else {
                    round_number(&real.to_string())
                }
            }
            _ => round_number(self.text().trim()),
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        match &*self.text().trim().to_ascii_lowercase() {
            "t" | "true" | "y" | "yes" => Some(true),
            "f" | "false" | "n" | "no" => Some(false),
            _ => self.number().map(|number| !number.is_zero()),
        }
    }

    pub fn uuid(&self) -> Option<Uuid> {
        match self {
            Self::Blob(bytes) => Uuid::from_slice(bytes).ok(),
            _ => self.text().parse().ok(),
        }
    }

    /// The day as it is written, whatever the offset.
    pub fn date(&self) -> Option<Date> {
        self.instant()
            .map(Instant::clock)
            .or_else(|| self.written_clock())
            .map(|clock| clock.date())
    }

    /// In UTC.
    pub fn clock(&self) -> Option<DateTime> {
        let of_instant = self.instant().map(|instant| Instant::from(instant.moment).clock());
        of_instant.or_else(|| self.written_clock())
    }

    /// Instants end before the last day of 9999, which often stands for "never".
    fn written_clock(&self) -> Option<DateTime> {
        let pieces = Pieces::parse(self.text().trim()).ok()?;
        Some(pieces.date().to_datetime(pieces.time().unwrap_or_default()))
    }

    /// Since 1970. Times beyond the calendar's ends have the least and the greatest count.
    pub fn microseconds(&self) -> Option<i64> {
        self.clock().map(microseconds_at).or_else(|| match self.text() {
            text if regex!(r"(?i)^-infinity$|^\d{4}-.* BC$").is_match(text) => Some(i64::MIN),
            text if regex!(r"(?i)^infinity$|^\d{5,7}-\d\d-").is_match(text) => Some(i64::MAX),
            _ => None,
        })
    }

    /// A time with no offset is in UTC.
    pub fn instant(&self) -> Option<Instant> {
        use magnitude::*;
        let moment = match *self {
            Self::Text(ref text) => return time_in_words(text.trim()),
            Self::Integer(digits) if DIGITS_OF_A_DATE.contains(&digits) => {
                return Instant::parse(&digits.to_string());
            }
            Self::Integer(day) if JULIAN_DAYS.contains(&(day as f64)) => {
                return Self::Real(day as f64).instant();
            }
            Self::Integer(count) => match count.saturating_abs() {
                ..MILLISECONDS_FROM => Timestamp::from_second(count),
                MILLISECONDS_FROM..MICROSECONDS_FROM => Timestamp::from_millisecond(count),
                MICROSECONDS_FROM..NANOSECONDS_FROM => Timestamp::from_microsecond(count),
                _ => Timestamp::from_nanosecond(count.into()),
            },
            Self::Real(day) if JULIAN_DAYS.contains(&day) => {
                const UNIX_EPOCH_DAY: f64 = 2_440_587.5;
                Timestamp::from_millisecond(((day - UNIX_EPOCH_DAY) * 86_400_000.0).round() as i64)
            }
            Self::Real(count) if count.abs() < MILLISECONDS_FROM as f64 => {
                Timestamp::from_microsecond((count * 1e6).round() as i64)
            }
            Self::Real(count) => return Self::Integer(count as i64).instant(),
            _ => return None,
        };
        moment.ok().map(Instant::from)
    }
}

const EPOCH: DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0);

pub fn microseconds_at(clock: DateTime) -> i64 {
    clock.duration_since(EPOCH).as_micros() as i64
}

pub fn clock_at(microseconds: i64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_micros(microseconds)).ok()
}

/// A day and month that could be either way round are never guessed at.
fn time_in_words(text: &str) -> Option<Instant> {
    static LOOSE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"^(\d{4})[-/](\d\d)[-/](\d\d)([ T][\d:.]+)?",
            r"(?: ?(?:Z|UTC|GMT|([+-][\d:]+)(?: [A-Z]+)?))?$",
        );
        Regex::new(pattern).expect("the pattern is valid")
    });
    if text.as_bytes().get(4).is_some_and(u8::is_ascii_digit) {
        let number = text.parse().map(Cell::Integer).or_else(|_| text.parse().map(Cell::Real));
        return number.ok()?.instant();
    }
    Instant::parse(text).or_else(|| {
        LOOSE.is_match(text).then(|| Instant::parse(&LOOSE.replace(text, "$1-$2-$3$4$5")))?
    })
}

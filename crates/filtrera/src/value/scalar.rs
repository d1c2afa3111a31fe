//! Single values: what literals spell, maps are keyed by, and database columns hold.

use std::cmp::Ordering;
use std::fmt;

use jiff::civil::{Date, DateTime};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Duration, Instant, Text, time};

#[derive(Clone, Debug, PartialEq, Eq, Hash, derive_more::From)]
pub enum Scalar {
    Nothing,
    #[from]
    Boolean(bool),
    #[from(Decimal, i64, usize)]
    Number(Decimal),
    #[from(Text, &str, String)]
    Text(Text),
    #[from]
    Uuid(Uuid),
    #[from]
    Date(Date),
    /// A clock time in no particular zone, as a `timestamp` column holds it.
    DateTime(DateTime),
    #[from]
    Instant(Instant),
    #[from]
    Duration(Duration),
}

/// The scalars that can be read from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ScalarType {
    Text,
    Number,
    Boolean,
    Uuid,
    Date,
    DateTime,
    Instant,
}

impl ScalarType {
    pub const ALL: [Self; 7] = {
        use ScalarType::*;
        [Text, Number, Boolean, Uuid, Date, DateTime, Instant]
    };

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "bool" { "boolean" } else { name };
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::DateTime | Self::Instant)
    }

    pub fn parse(self, text: &str) -> Option<Scalar> {
        match self {
            Self::Text => Some(text.into()),
            Self::Number => parse_number(text).map(Scalar::Number),
            Self::Boolean => text.parse().ok().map(Scalar::Boolean),
            Self::Uuid => {
                text.parse::<uuid::fmt::Hyphenated>().ok().map(|id| id.into_uuid().into())
            }
            Self::Date => time::parse_date(text).map(Scalar::Date),
            Self::DateTime => time::parse_clock_time(text).map(Scalar::DateTime),
            Self::Instant => Instant::parse(text).map(Scalar::Instant),
        }
    }
}

/// Reads a decimal, with or without an exponent, unless that would lose a digit.
pub fn parse_number(text: &str) -> Option<Decimal> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = digits.strip_prefix(['-', '+']).unwrap_or(digits);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let written = format!("{whole}{fraction}");
    if written.is_empty() || !written.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    let significant = written.trim_end_matches('0');
    if significant.is_empty() {
        return Some(Decimal::ZERO);
    }
    let power = exponent + whole.len() as i64 - significant.len() as i64;
    let shift = 10_i128.checked_pow(power.max(0).try_into().ok()?)?;
    let coefficient = significant.parse::<i128>().ok()?.checked_mul(shift)?;
    let scale = (-power).max(0).try_into().ok()?;
    let number = Decimal::try_from_i128_with_scale(coefficient, scale).ok()?;
    Some(if digits.starts_with('-') { -number } else { number })
}

/// Reads a decimal, rounding away the places that ours do not hold.
pub fn round_number(text: &str) -> Option<Decimal> {
    let tiny = || text.parse::<f64>().ok().filter(|float| float.abs() < 1.0);
    parse_number(text)
        .or_else(|| text.parse().ok().filter(|_| !text.contains(['e', 'E', '_'])))
        .or_else(|| format!("{:.28}", tiny()?).parse().ok())
}

impl Scalar {
    pub fn kind(&self) -> Option<ScalarType> {
        Some(match self {
            Self::Nothing | Self::Duration(_) => return None,
            Self::Boolean(_) => ScalarType::Boolean,
            Self::Number(_) => ScalarType::Number,
            Self::Text(_) => ScalarType::Text,
            Self::Uuid(_) => ScalarType::Uuid,
            Self::Date(_) => ScalarType::Date,
            Self::DateTime(_) => ScalarType::DateTime,
            Self::Instant(_) => ScalarType::Instant,
        })
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Duration(duration) => duration.unit.name(),
            other => other.kind().map_or("nothing", ScalarType::name),
        }
    }

    /// A date as its midnight and a clock time as it is, both taken to be in UTC.
    pub fn as_instant(&self) -> Option<Instant> {
        match self {
            Self::Date(date) => Instant::in_utc((*date).into()),
            Self::DateTime(clock) => Instant::in_utc(*clock),
            Self::Instant(instant) => Some(*instant),
            _ => None,
        }
    }

    /// What `::` gives, for the conversions that lead to one of these types.
    pub fn convert(&self, target: ScalarType) -> Option<Self> {
        match (self, target) {
            _ if self.kind() == Some(target) => Some(self.clone()),
            (Self::Text(text), _) => target.parse(text.trim()),
            (_, ScalarType::Text) => Some(self.to_string().into()),
            (Self::Duration(duration), ScalarType::Number) => Some(duration.count.into()),
            (_, ScalarType::Instant) => self.as_instant().map(Self::Instant),
            (_, ScalarType::DateTime) => Some(Self::DateTime(self.as_instant()?.clock())),
            (_, ScalarType::Date) => Some(Self::Date(self.as_instant()?.clock().date())),
            _ => None,
        }
    }

    /// The order of two values of one type. `nothing` comes before anything.
    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Nothing, Self::Nothing) => Ordering::Equal,
            (Self::Nothing, _) => Ordering::Less,
            (_, Self::Nothing) => Ordering::Greater,
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Number(a), Self::Number(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Uuid(a), Self::Uuid(b)) => a.cmp(b),
            (Self::Date(a), Self::Date(b)) => a.cmp(b),
            (Self::DateTime(a), Self::DateTime(b)) => a.cmp(b),
            (Self::Instant(a), Self::Instant(b)) => a.moment.cmp(&b.moment),
            (Self::Duration(a), Self::Duration(b)) => a.ticks()?.cmp(&b.ticks()?),
            _ => return None,
        })
    }
}

/// The text form, as `::text` and a template give it.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => Ok(()),
            Self::Boolean(boolean) => boolean.fmt(f),
            Self::Number(number) => number.normalize().fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Uuid(id) => id.fmt(f),
            Self::Date(date) => date.fmt(f),
            Self::DateTime(clock) => clock.fmt(f),
            Self::Instant(instant) => instant.fmt(f),
            Self::Duration(span) => write!(f, "{} {}", span.count.normalize(), span.unit.name()),
        }
    }
}

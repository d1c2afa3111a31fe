//! What SQLite lacks: one spelling for each time, UUID and boolean, and exact sums.
//!
//! Each function takes a value and the name of its field. A value that it cannot read fails the
//! query, where SQLite's own functions would give NULL and so a wrong total.

use filtrera::{Instant, Scalar, ScalarType, round_number};
use jiff::Timestamp;
use jiff::civil::Date;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::{Connection, Error, Result, ToSql};
use rust_decimal::Decimal;

use super::cell;
use crate::cell::Cell;
use crate::rows::unreadable;

/// Begins the message of an error of ours.
pub const MARK: &str = "counterfoil: ";

const FLAGS: FunctionFlags = FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC);

pub fn add_to(connection: &Connection) -> Result<()> {
    use ScalarType::*;
    rusqlite::vtab::array::load_module(connection)?;
    connection.create_collation("as_number", |a, b| round_number(a).cmp(&round_number(b)))?;

    reader(connection, "as_number", Number, |cell| {
        cell.number().map(|n| n.normalize().to_string())
    })?;
    reader(connection, "as_boolean", Boolean, |cell| cell.boolean())?;
    reader(connection, "as_uuid", Uuid, |cell| cell.uuid().map(|id| id.to_string()))?;
    reader(connection, "as_time", Instant, |cell| {
        cell.instant().map(|time| time.moment.as_microsecond())
    })?;
    reader(connection, "as_date", Date, |cell| midnight(cell.date()?))?;
    // A period is the digits of its first day, as in 20310401, which are quick to sort.
    for (name, step, first) in [("day_of", 1, 0), ("month_of", 100, 1), ("year_of", 10_000, 101)] {
        let period = move |date: jiff::civil::Date| digits(date) / step * step + first;
        reader(connection, &format!("{name}_date"), Date, move |cell| cell.date().map(period))?;
        reader(connection, &format!("{name}_time"), Instant, move |cell| {
            Some(period(filtrera::Instant::from(cell.instant()?.moment).clock().date()))
        })?;
    }
    connection.create_scalar_function("time_as_text", 1, FLAGS, |context| {
        let micros: Option<i64> = context.get(0)?;
        let time = micros.and_then(|micros| Timestamp::from_microsecond(micros).ok());
        Ok(time.map(|time| time.to_string()))
    })?;
    connection.create_aggregate_function("exact_sum", 2, FLAGS, Total { is_average: false })?;
    connection.create_aggregate_function("exact_average", 2, FLAGS, Total { is_average: true })
}

fn digits(date: Date) -> i64 {
    i64::from(date.year()) * 10_000 + i64::from(date.month()) * 100 + i64::from(date.day())
}

fn midnight(date: Date) -> Option<i64> {
    Instant::in_utc(date.into()).map(|time| time.moment.as_microsecond())
}

fn read<T>(
    context: &Context,
    kind: ScalarType,
    reading: impl Fn(&Cell) -> Option<T>,
) -> Result<Option<T>> {
    let cell = cell(context.get_raw(0));
    if cell.is_absent() {
        return Ok(None);
    }
    reading(&cell).map(Some).ok_or_else(|| {
        let field = context.get::<String>(1).unwrap_or_default();
        Error::UserFunctionError(format!("{MARK}{}", unreadable(&field, kind)).into())
    })
}

fn reader<T: ToSql>(
    connection: &Connection,
    name: &str,
    kind: ScalarType,
    reading: impl Fn(&Cell) -> Option<T> + Send + 'static,
) -> Result<()> {
    connection.create_scalar_function(name, 2, FLAGS, move |context| read(context, kind, &reading))
}

struct Total {
    is_average: bool,
}

impl Aggregate<(Decimal, i64), Option<String>> for Total {
    fn init(&self, _: &mut Context<'_>) -> Result<(Decimal, i64)> {
        Ok(Default::default())
    }

    fn step(&self, context: &mut Context<'_>, (sum, count): &mut (Decimal, i64)) -> Result<()> {
        if let Some(total) =
            read(context, ScalarType::Number, |cell| sum.checked_add(cell.number()?))?
        {
            (*sum, *count) = (total, *count + 1);
        }
        Ok(())
    }

    fn finalize(
        &self,
        _: &mut Context<'_>,
        totals: Option<(Decimal, i64)>,
    ) -> Result<Option<String>> {
        let (sum, count) = totals.unwrap_or_default();
        let total = if self.is_average { sum.checked_div(count.into()) } else { Some(sum) };
        Ok(total.map(|total| Scalar::from(total).to_string()))
    }
}

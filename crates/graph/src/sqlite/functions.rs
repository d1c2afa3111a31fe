//! What SQLite lacks: one spelling for each time, UUID and boolean, and exact sums.
//!
//! Each function takes a value and the name of its field. A value that it cannot read fails the
//! query, where SQLite's own functions would give NULL and so a wrong total.

use filtrera::{Scalar, ScalarType, round_number};
use jiff::civil::Date;
use regex::regex;
use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::{Connection, Error, Result, ToSql};
use rust_decimal::Decimal;

use super::cell;
use crate::cell::{Cell, clock_at, microseconds_at};
use crate::rows::{number_json, unreadable};

/// Begins the message of an error of ours.
pub const MARK: &str = "counterfoil: ";

pub const FLAGS: FunctionFlags =
    FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC);

pub fn add_to(connection: &Connection) -> Result<()> {
    use ScalarType::*;
    rusqlite::vtab::array::load_module(connection)?;
    connection.create_collation("as_number", |a, b| match (round_number(a), round_number(b)) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => f64::total_cmp(&a.parse().unwrap_or_default(), &b.parse().unwrap_or_default()),
    })?;

    reader(connection, "as_number", Number, |cell| {
        let beyond = || cell.float().map(|_| number_json(cell).replace('"', ""));
        cell.number().map(|n| n.normalize().to_string()).or_else(beyond)
    })?;
    reader(connection, "as_boolean", Boolean, |cell| cell.boolean())?;
    reader(connection, "as_uuid", Uuid, |cell| cell.uuid().map(|id| id.to_string()))?;
    reader(connection, "as_time", Instant, |cell| cell.microseconds())?;
    reader(connection, "as_date", Date, |cell| {
        cell.date().map(|date| microseconds_at(date.into())).or_else(|| cell.microseconds())
    })?;
    // A period is the digits of its first day, as in 20310401, which are quick to sort.
    for (name, step, first) in [("day_of", 1, 0), ("month_of", 100, 1), ("year_of", 10_000, 101)] {
        let period = move |date: jiff::civil::Date| digits(date) / step * step + first;
        reader(connection, &format!("{name}_date"), Date, move |cell| {
            cell.date().or_else(|| last_or_first(cell)).map(period)
        })?;
        reader(connection, &format!("{name}_time"), Instant, move |cell| {
            cell.clock().map(|clock| clock.date()).or_else(|| last_or_first(cell)).map(period)
        })?;
    }
    connection.create_scalar_function("time_as_text", 1, FLAGS, |context| {
        let micros: Option<i64> = context.get(0)?;
        Ok(micros.map(|micros| match clock_at(micros) {
            Some(clock) => format!("{clock}+00:00"),
            None => if micros > 0 { "infinity" } else { "-infinity" }.into(),
        }))
    })?;
    connection.create_scalar_function("choices", 2, FLAGS, |context| {
        Ok(choices(cell(context.get_raw(0)).text(), cell(context.get_raw(1)).text()))
    })?;
    connection.create_aggregate_function("exact_sum", 2, FLAGS, Total { is_average: false })?;
    connection.create_aggregate_function("exact_average", 2, FLAGS, Total { is_average: true })
}

fn digits(date: Date) -> i64 {
    i64::from(date.year()) * 10_000 + i64::from(date.month()) * 100 + i64::from(date.day())
}

fn last_or_first(cell: &Cell) -> Option<Date> {
    Some(if cell.microseconds()? > 0 { Date::MAX } else { Date::ZERO })
}

/// The texts in `CHECK (column IN ('a', 'b'))`, which is how SQLite's users write an enum.
fn choices(definition: &str, column: &str) -> Option<String> {
    let check =
        regex!(r#"(?i)CHECK\s*\(\s*["`\[]?(\w+)["`\]]?\s+IN\s*\(((?:'[^']*'|[\s,])+)\)\s*\)"#);
    let found = check.captures_iter(definition).find(|one| one[1].eq_ignore_ascii_case(column))?;
    let texts = regex!("(?:'[^']*')+").find_iter(&found[2]).map(|text| text.as_str());
    let texts = texts.map(|text| text[1..text.len() - 1].replace("''", "'"));
    Some(serde_json::Value::from_iter(texts).to_string())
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

pub fn reader<T: ToSql>(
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

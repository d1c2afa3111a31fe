//! A caller's SQL on SQLite: how it sees each field, what bounds it, and what it is told.
//!
//! Each row may spell a time or a number its own way, and a query sees one spelling. A column that
//! has only that one is used as it is, with its indexes.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use filtrera::ScalarType;
use filtrera::graph::QueryError;
use platform::Stamp;
use rusqlite::functions::FunctionFlags;
use rusqlite::limits::Limit;
use rusqlite::types::Value;
use rusqlite::{Error, ErrorCode};
use serde_json::json;

use super::dialect::{call, is_native};
use super::functions::{FLAGS, MARK, reader};
use super::{Reading, cell, explain, memory, value};
use crate::cell::Cell;
use crate::database::{Column, Connection as _, JsonReader, Parameters, Table, timed_out};
use crate::rows::{Datum, number_json};
use crate::select::{Exposed, Statement};
use crate::{FieldType, Result};

const VALUE_BYTES_MAX: i32 = 16 << 20;
const NEEDLE_BYTES_MAX: usize = 500;

/// Of a database's files.
#[derive(Clone, Copy, PartialEq)]
pub struct Version([Stamp; 2]);

impl Version {
    /// `None` just after a write, as the next one could then leave the same stamps.
    pub fn of(path: &Path) -> Option<Self> {
        const TICK: Duration = Duration::from_secs(2);
        let path = path.canonicalize().ok()?;
        let mut log = path.clone().into_os_string();
        log.push("-wal");
        let is_empty = |file: &Path| file.metadata().ok().is_none_or(|found| found.len() == 0);
        let files = [path, log.into()].map(|file| Some(file).filter(|file| !is_empty(file)));
        let age = |file: &Path| file.metadata().ok()?.modified().ok()?.elapsed().ok();
        let is_settled = files.iter().flatten().all(|file| age(file) > Some(TICK));
        is_settled.then(|| Self(files.map(|file| Stamp::of(&file.unwrap_or_default()))))
    }
}

/// Which columns have one spelling, by their labels. It holds until the database is written to.
#[derive(Default)]
pub struct Survey {
    version: Option<Version>,
    is_uniform: HashMap<String, bool>,
}

/// A time as SQLite's own functions write it, or a UUID in lower case.
fn spelt(cell: &Cell, kind: ScalarType) -> Option<String> {
    let known = match kind {
        ScalarType::Uuid => return cell.uuid().map(|id| id.to_string()),
        ScalarType::Date => cell.date().map(|date| date.to_string()),
        _ => cell.clock().map(|clock| clock.to_string().replace('T', " ")),
    };
    known.or_else(|| Some(if cell.microseconds()? > 0 { "infinity" } else { "-infinity" }.into()))
}

/// A caller's text, to be compared with a field. Beside a time, a date is its midnight.
pub fn as_compared(text: &Cell, kind: ScalarType) -> Option<String> {
    // A bare year or month compares rightly as it is, and is no count of seconds.
    let is_dated = kind == ScalarType::Uuid
        || text.text().as_bytes().get(7).is_some_and(|c| !c.is_ascii_digit());
    let kind = if kind == ScalarType::Date && text.clock()?.time() != Default::default() {
        ScalarType::DateTime
    } else {
        kind
    };
    spelt(text, kind).filter(|_| is_dated)
}

/// What one text is searched for in another. SQLite cannot stop in the midst of that.
pub fn needle(sql: &str) -> String {
    format!("needle({sql})")
}

fn add_functions(Reading { connection, bounds, .. }: &Reading) -> rusqlite::Result<()> {
    for kind in [ScalarType::Uuid, ScalarType::Date, ScalarType::DateTime, ScalarType::Instant] {
        reader(connection, &format!("spelt_{}", kind.name()), kind, move |cell| spelt(cell, kind))?;
    }
    let bounds = bounds.clone();
    connection.create_scalar_function("needle", 1, FunctionFlags::SQLITE_UTF8, move |context| {
        let needle = context.get_raw(0);
        if needle.as_bytes().is_ok_and(|bytes| bytes.len() > NEEDLE_BYTES_MAX)
            || bounds.are_passed()
        {
            let why = format!("a text that is searched for has at most {NEEDLE_BYTES_MAX} bytes");
            return Err(Error::UserFunctionError(why.into()));
        }
        Ok(value(&cell(needle)))
    })?;

    // SQLite is built without these.
    type Formula = fn(f64, f64) -> f64;
    #[rustfmt::skip]
    let formulas: [(&str, i32, Formula); 14] = [
        ("ceil", 1, |x, _| x.ceil()), ("ceiling", 1, |x, _| x.ceil()),
        ("floor", 1, |x, _| x.floor()), ("trunc", 1, |x, _| x.trunc()),
        ("sqrt", 1, |x, _| x.sqrt()), ("pow", 2, f64::powf), ("power", 2, f64::powf),
        ("exp", 1, |x, _| x.exp()), ("ln", 1, |x, _| x.ln()), ("mod", 2, |x, y| x % y),
        ("log", 1, |x, _| x.log10()), ("log", 2, |base, x| x.log(base)),
        ("log10", 1, |x, _| x.log10()), ("log2", 1, |x, _| x.log2()),
    ];
    formulas.into_iter().try_for_each(|(name, count, formula)| {
        let keeps_integers = ["ceil", "ceiling", "floor", "trunc"].contains(&name);
        connection.create_scalar_function(name, count, FLAGS, move |context| {
            let [first, last] = [0, context.len() - 1].map(|index| cell(context.get_raw(index)));
            Ok(match (&first, first.float().zip(last.float())) {
                (Cell::Integer(whole), _) if keeps_integers => Value::Integer(*whole),
                (_, pair) => pair.map(|(x, y)| formula(x, y)).into(),
            })
        })
    })
}

pub fn expose(reading: &mut Reading, table: &Table, column: &Column) -> Result<Exposed> {
    let Column { sql, kind, label, .. } = column;
    let as_it_is = || Exposed { sql: sql.clone(), family: Some(String::new()) };
    let (read, is_odd) = match kind {
        _ if column.is_list => {
            return Ok(Exposed { sql: format!("nullif({sql}, '')"), family: None });
        }
        ScalarType::Text if is_native(column) => return Ok(as_it_is()),
        ScalarType::Text => {
            return Ok(Exposed { sql: format!("CAST({sql} AS TEXT)"), ..as_it_is() });
        }
        ScalarType::Number if is_native(column) && !column.is_nullable => return Ok(as_it_is()),
        ScalarType::Number => {
            let read = format!("CAST({} AS NUMERIC)", call("as_number", column));
            (read, format!("{sql} >= ''"))
        }
        ScalarType::Boolean => {
            (call("as_boolean", column), format!("{sql} NOT IN (0, 1) OR typeof({sql}) = 'text'"))
        }
        _ => {
            let read = call(&format!("spelt_{}", kind.name()), column);
            (read.clone(), format!("{read} IS NOT {sql} COLLATE BINARY"))
        }
    };
    add_functions(reading).map_err(explain)?;
    let (survey, version) = (&reading.source.survey, reading.version);
    let known = version.and_then(|_| {
        let survey = survey.lock();
        survey.is_uniform.get(label).copied().filter(|_| survey.version == version)
    });
    let is_uniform = match known {
        Some(known) => known,
        // A view would have to be worked out whole.
        None if table.is_view => false,
        None => {
            let sql = format!("SELECT 1 FROM {} t0 WHERE {is_odd} LIMIT 1", table.sql);
            match reading.all(&sql, &Parameters::default()) {
                Err(error) if error.code != "BAD_DATA" => return Err(error),
                odd => odd.is_ok_and(|odd| odd.is_empty()),
            }
        }
    };
    let mut survey = survey.lock();
    if survey.version != version {
        *survey = Survey { version, is_uniform: HashMap::new() };
    }
    survey.is_uniform.insert(label.clone(), is_uniform);
    Ok(if is_uniform { as_it_is() } else { Exposed { sql: read, family: None } })
}

fn tell(error: Error, reading: &Reading, statement: &Statement) -> QueryError {
    let too_large = || {
        let message = "the query needs too much memory (limits.memory), or a value of over 16 MiB";
        QueryError::new("TOO_LARGE", message)
    };
    match (&error, error.sqlite_error_code()) {
        _ if reading.bounds.are_passed() => timed_out(),
        (_, Some(ErrorCode::OutOfMemory | ErrorCode::TooBig)) => too_large(),
        (Error::SqlInputError { msg, sql, offset, .. }, _) => {
            statement.fault(msg, sql.get(..*offset as usize).unwrap_or_default())
        }
        (
            Error::SqliteFailure(_, Some(why)),
            Some(ErrorCode::Unknown | ErrorCode::TypeMismatch),
        ) if !why.starts_with(MARK) => statement.fault(why, ""),
        _ => explain(error),
    }
}

fn shown(cell: &Cell, holds: Option<FieldType>) -> String {
    let of_field = match holds {
        Some(FieldType { kind, is_list: true }) => Datum::list(cell.text(), kind, "", 0),
        Some(FieldType { kind, .. }) if kind != ScalarType::Number => Datum::one(cell, kind, ""),
        _ => None,
    };
    of_field.map(|datum| datum.to_json()).unwrap_or_else(|| match cell {
        Cell::Null => "null".into(),
        Cell::Integer(_) | Cell::Real(_) => number_json(cell),
        Cell::Text(text) => json!(text).to_string(),
        Cell::Blob(bytes) => json!(hex::encode(bytes)).to_string(),
    })
}

pub fn run(reading: &Reading, statement: &Statement, each: JsonReader) -> Result<()> {
    add_functions(reading).map_err(explain)?;
    reading.connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, VALUE_BYTES_MAX).map_err(explain)?;
    let tell = |error| tell(error, reading, statement);
    let work = || {
        for sql in &statement.trials {
            reading.run(sql, &Parameters::default(), tell, |_| Ok(ControlFlow::Continue(())))?;
        }
        reading.run(&statement.selecting("*"), &statement.parameters, tell, |row| {
            let fits =
                row.iter().map(|cell| cell.text().len()).sum::<usize>() <= statement.bytes_max;
            let cells =
                row.iter().zip(&statement.columns).map(|(cell, (_, holds))| shown(cell, *holds));
            Ok(each(fits.then(|| cells.collect())))
        })
    };
    let unmetered =
        || QueryError::new("UNAVAILABLE", "SQLite's memory is not metered in this process");
    memory::bounded(reading.source.memory, work).ok_or_else(unmetered)?
}

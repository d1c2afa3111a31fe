//! SQLite.

mod dialect;
mod functions;
mod memory;
mod select;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

pub use dialect::opaque;
use filtrera::graph::QueryError;
pub use memory::meter_sqlite;
use parking_lot::Mutex;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{ErrorCode, OpenFlags};
pub use select::{as_compared, needle};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::cell::Cell;
use crate::database::*;
use crate::select::{Exposed, Statement};
use crate::{Limits, Result};

const STEPS_BETWEEN_LOOKS: i32 = 100_000;
const WAIT_FOR_A_WRITER: Duration = Duration::from_secs(5);

pub struct Sqlite {
    path: PathBuf,
    connections: Semaphore,
    memory: usize,
    survey: Mutex<select::Survey>,
}

pub struct Reading<'a> {
    connection: rusqlite::Connection,
    source: &'a Sqlite,
    /// Of what the transaction sees, if that can be told.
    version: Option<select::Version>,
    bounds: Bounds,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Sqlite {
    pub fn new(path: &Path, limits: Limits) -> Self {
        let connections = Semaphore::new(limits.connections as usize);
        Self { path: path.into(), connections, memory: limits.memory, survey: Mutex::default() }
    }

    /// Opening is quick, and a file that was replaced is then the one that is read.
    pub fn begin(&self, bounds: Bounds) -> Result<Reading<'_>> {
        let _permit = bounds.wait(self.connections.acquire())?.ok();
        let version = select::Version::of(&self.path);
        let open = || {
            let bounds = bounds.clone();
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let mut connection = rusqlite::Connection::open_with_flags(&self.path, flags)?;
            connection.busy_timeout(WAIT_FOR_A_WRITER)?;
            connection.progress_handler(STEPS_BETWEEN_LOOKS, Some(move || bounds.are_passed()))?;
            functions::add_to(&connection)?;
            connection.execute_batch(
                "PRAGMA query_only = ON; BEGIN; SELECT 1 FROM sqlite_schema LIMIT 0",
            )?;
            Ok(connection)
        };
        let connection =
            open().map_err(|error: rusqlite::Error| match error.sqlite_error_code() {
                Some(ErrorCode::CannotOpen) => unavailable("its file is missing or unreadable"),
                _ => unavailable(error),
            })?;
        let version = version.filter(|before| select::Version::of(&self.path) == Some(*before));
        Ok(Reading { connection, source: self, version, bounds, _permit })
    }
}

fn cell(value: ValueRef<'_>) -> Cell<'_> {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(integer) => Cell::Integer(integer),
        ValueRef::Real(real) => Cell::Real(real),
        ValueRef::Text(bytes) => {
            str::from_utf8(bytes).map_or(Cell::Blob(bytes.into()), |text| Cell::Text(text.into()))
        }
        ValueRef::Blob(bytes) => Cell::Blob(bytes.into()),
    }
}

fn value(cell: &Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Integer(integer) => Value::Integer(*integer),
        Cell::Real(real) => Value::Real(*real),
        Cell::Text(text) => Value::Text(text.to_string()),
        Cell::Blob(bytes) => Value::Blob(bytes.to_vec()),
    }
}

fn explain(error: rusqlite::Error) -> QueryError {
    match error.to_string().strip_prefix(functions::MARK) {
        Some(message) => crate::rows::bad_data(message),
        None if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => timed_out(),
        None => failed(error),
    }
}

impl Reading<'_> {
    fn run(
        &self,
        sql: &str,
        parameters: &Parameters,
        explain: impl Fn(rusqlite::Error) -> QueryError + Copy,
        mut each: impl FnMut(&[Cell]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare(sql).map_err(explain)?;
        for (number, parameter) in (1..=statement.parameter_count()).zip(&parameters.0) {
            match parameter {
                Parameter::One(cell) => statement.raw_bind_parameter(number, value(cell)),
                Parameter::Many(cells) => statement
                    .raw_bind_parameter(number, Rc::new(Vec::from_iter(cells.iter().map(value)))),
            }
            .map_err(explain)?;
        }
        let columns = statement.column_count();
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(explain)? {
            let cells = (0..columns).map(|index| row.get_ref(index).map(cell).map_err(explain));
            if each(&cells.collect::<Result<Vec<_>>>()?)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Connection for Reading<'_> {
    fn dialect(&self) -> &'static dyn Dialect {
        &dialect::Sqlite
    }

    fn rows(&mut self, sql: &str, parameters: &Parameters, each: RowReader) -> Result<()> {
        self.run(sql, parameters, explain, |row| each(row).map(ControlFlow::Continue))
    }

    fn expose(&mut self, table: &Table, column: &Column) -> Result<Exposed> {
        select::expose(self, table, column)
    }

    fn select(&mut self, statement: &Statement, each: JsonReader) -> Result<()> {
        select::run(self, statement, each)
    }

    fn extremes(&mut self, table: &Table, column: &StoredColumn) -> Result<Option<Extremes>> {
        if !column.is_indexed {
            return Ok(None);
        }
        let (table, column) = (&table.sql, quoted(&column.name));
        let sql = format!(
            "SELECT (SELECT min({column}) FROM {table}), (SELECT max({column}) FROM {table})"
        );
        Ok(self.all(&sql, &Parameters::default())?.pop().and_then(|row| row.try_into().ok()))
    }
}

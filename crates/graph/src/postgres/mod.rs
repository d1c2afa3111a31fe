//! PostgreSQL. Values travel as text in both directions, so no digit is lost on the way.

mod dialect;
mod select;

use std::ops::ControlFlow;

use filtrera::graph::QueryError;
use futures_util::TryStreamExt as _;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, PgPool, Row as _, Transaction};

use crate::cell::Cell;
use crate::database::*;
use crate::select::{Exposed, Statement};
use crate::{Limits, Result};

const QUERY_CANCELLED: &str = "57014";

pub struct Postgres {
    pool: PgPool,
    url: String,
}

pub struct Reading {
    transaction: Transaction<'static, sqlx::Postgres>,
    bounds: Bounds,
}

impl Postgres {
    pub fn new(url: &str, options: &PgConnectOptions, limits: Limits) -> Self {
        // Shorter than the query's own time, so that a refused connection is reported as that.
        let pool = PgPoolOptions::new()
            .max_connections(limits.connections)
            .acquire_timeout(limits.time / 2);
        // PgBouncer refuses a client that names this as it connects.
        let options = options.clone().extra_float_digits(None);
        Self {
            pool: pool.connect_lazy_with(options.application_name("counterfoil")),
            url: url.into(),
        }
    }

    /// Settings are made for each transaction, which also holds behind a connection pooler.
    pub fn begin(&self, bounds: Bounds) -> Result<Reading> {
        let timeout =
            bounds.deadline.saturating_duration_since(std::time::Instant::now()).as_millis() + 1;
        let begin = format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
             SET LOCAL statement_timeout = {timeout};
             SET LOCAL TimeZone = 'UTC';
             SET LOCAL DateStyle = 'ISO';
             SET LOCAL extra_float_digits = 1"
        );
        let transaction = bounds.wait(self.pool.begin_with(AssertSqlSafe(begin)))?.map_err(
            |error| match error {
                sqlx::Error::PoolTimedOut => {
                    unavailable("it does not answer, or all connections are busy")
                }
                other => unavailable(outbound::postgres_fault(&self.url, &other.to_string())),
            },
        )?;
        Ok(Reading { transaction, bounds })
    }
}

fn as_text(cell: &Cell) -> Option<String> {
    match cell {
        Cell::Text(text) => Some(text.to_string()),
        Cell::Integer(integer) => Some(integer.to_string()),
        _ => None,
    }
}

fn explain(error: sqlx::Error) -> QueryError {
    let code = error.as_database_error().and_then(|error| error.code());
    if code.as_deref() == Some(QUERY_CANCELLED) { timed_out() } else { failed(error) }
}

impl Connection for Reading {
    fn dialect(&self) -> &'static dyn Dialect {
        &dialect::Postgres
    }

    fn rows(&mut self, sql: &str, parameters: &Parameters, each: RowReader) -> Result<()> {
        self.run(sql, parameters, explain, |row| each(row).map(ControlFlow::Continue))
    }

    fn expose(&mut self, _: &Table, column: &Column) -> Result<Exposed> {
        Ok(select::expose(column))
    }

    fn select(&mut self, statement: &Statement, each: JsonReader) -> Result<()> {
        select::run(self, statement, each)
    }
}

impl Reading {
    fn run(
        &mut self,
        sql: &str,
        parameters: &Parameters,
        explain: impl Fn(sqlx::Error) -> QueryError + Copy,
        mut each: impl FnMut(&[Cell]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        // Not kept prepared, so that each is planned for its own values.
        let query = sqlx::query(AssertSqlSafe(sql)).persistent(false);
        let query = parameters.0.iter().fold(query, |query, parameter| match parameter {
            Parameter::One(cell) => query.bind(as_text(cell)),
            Parameter::Many(cells) => query.bind(Vec::from_iter(cells.iter().map(as_text))),
        });
        self.bounds.wait(async {
            let mut rows = query.fetch(&mut *self.transaction);
            while let Some(row) = rows.try_next().await.map_err(explain)? {
                let cell = |index| {
                    let text: Option<&str> = row.try_get(index).map_err(explain)?;
                    Ok(text.map_or(Cell::Null, |text| Cell::Text(text.into())))
                };
                if each(&(0..row.len()).map(cell).collect::<Result<Vec<_>>>()?)?.is_break() {
                    break;
                }
            }
            Ok(())
        })?
    }
}

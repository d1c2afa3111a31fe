//! What the two databases have in common: a way to read, and a dialect of SQL to say it in.

use std::ops::ControlFlow;
use std::path::PathBuf;

use budget::{Budget, Party};
use filtrera::graph::{Comparison, Measure, QueryError};
use filtrera::{Scalar, ScalarType, suggestion};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgConnectOptions;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::cell::Cell;
use crate::postgres::Postgres;
use crate::select::{Exposed, Statement};
use crate::sqlite::Sqlite;
use crate::{FieldType, Limits, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

/// A location that is well formed.
pub enum Address {
    Sqlite(PathBuf),
    Postgres { url: String, options: Box<PgConnectOptions> },
}

impl Location {
    pub(crate) fn address(&self) -> Result<Address, String> {
        match self {
            Self::Sqlite(path) => Ok(Address::Sqlite(path.clone())),
            Self::Postgres(url) => {
                let url = outbound::verified_postgres(url);
                let options = url.parse().map_err(|_| "the graph's database URL is malformed")?;
                Ok(Address::Postgres { url, options: Box::new(options) })
            }
        }
    }
}

pub struct Database {
    pub limits: Limits,
    runtime: Handle,
    /// For its connections.
    turns: Budget,
    backend: Backend,
}

enum Backend {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Database {
    pub fn new(address: &Address, limits: Limits) -> Self {
        let backend = match address {
            Address::Sqlite(path) => Backend::Sqlite(Sqlite::new(path, limits)),
            Address::Postgres { url, options } => {
                Backend::Postgres(Postgres::new(url, options, limits))
            }
        };
        let turns = Budget::sparing(limits.connections as usize);
        Self { limits, turns, runtime: Handle::current(), backend }
    }

    /// Runs `work` in one read-only transaction, so that all it reads is of one moment.
    pub fn read<T>(
        &self,
        party: Party,
        stop: &CancellationToken,
        work: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        let _runtime = self.runtime.enter();
        let bounds =
            Bounds { deadline: std::time::Instant::now() + self.limits.time, stop: stop.clone() };
        let _turn = bounds.wait(self.turns.turn(party, 1))?;
        match &self.backend {
            Backend::Sqlite(sqlite) => work(&mut sqlite.begin(bounds)?),
            Backend::Postgres(postgres) => work(&mut postgres.begin(bounds)?),
        }
    }
}

/// When a query must give up.
#[derive(Clone)]
pub struct Bounds {
    pub deadline: std::time::Instant,
    pub stop: CancellationToken,
}

impl Bounds {
    pub fn are_passed(&self) -> bool {
        self.stop.is_cancelled() || std::time::Instant::now() >= self.deadline
    }

    pub fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        let bounded =
            self.stop.run_until_cancelled(tokio::time::timeout_at(self.deadline.into(), future));
        Handle::current().block_on(bounded).and_then(Result::ok).ok_or_else(timed_out)
    }
}

pub fn timed_out() -> QueryError {
    QueryError::new("TIMEOUT", "the database did not answer in time (limits.query)")
}

/// A database's own words can quote a row that the caller may not see, so they go to the log.
pub fn failed(cause: impl std::fmt::Display) -> QueryError {
    tracing::warn!("graph: {cause}");
    QueryError::new("DATABASE", "the database could not run the query; the gateway's log says why")
}

pub fn unavailable(cause: impl std::fmt::Display) -> QueryError {
    QueryError::new("UNAVAILABLE", format!("the database cannot be opened: {cause}"))
}

pub type RowReader<'a> = &'a mut dyn FnMut(&[Cell]) -> Result<()>;

/// A row that is too long to be fetched is `None`.
pub type JsonReader<'a> = &'a mut dyn FnMut(Option<Vec<String>>) -> ControlFlow<()>;

pub trait Connection {
    fn dialect(&self) -> &'static dyn Dialect;

    fn rows(&mut self, sql: &str, parameters: &Parameters, each: RowReader) -> Result<()>;

    /// A field as a caller's SQL sees it.
    fn expose(&mut self, table: &Table, column: &Column) -> Result<Exposed>;

    /// Runs a caller's query, and hands over its rows as JSON for as long as `each` wants more.
    fn select(&mut self, statement: &Statement, each: JsonReader) -> Result<()>;

    /// The range of a column's values, where that lets a filter on it use an index.
    fn extremes(&mut self, _: &Table, _: &StoredColumn) -> Result<Option<Extremes>> {
        Ok(None)
    }

    fn all(&mut self, sql: &str, parameters: &Parameters) -> Result<Vec<Vec<Cell<'static>>>> {
        let mut rows = Vec::new();
        self.rows(sql, parameters, &mut |row| {
            rows.push(row.iter().cloned().map(Cell::into_owned).collect());
            Ok(())
        })?;
        Ok(rows)
    }

    fn table(&mut self, name: &str) -> Result<Table> {
        let (dialect, mut parameters) = (self.dialect(), Parameters::default());
        let rows = self.all(&dialect.columns(name, &mut parameters), &parameters)?;
        let columns = rows.iter().map(|row| StoredColumn {
            name: row[0].text().into(),
            stored: row[1].text().into(),
            cast: row[2].text().into(),
            is_required: row[3].count() > 0,
            key_position: row[4].count(),
            is_indexed: row[5].count() > 0,
            collation: row[6].text().into(),
        });
        let columns = IndexMap::from_iter(columns.map(|column| (column.name.clone(), column)));
        if columns.is_empty() {
            return Err(QueryError::new("MAPPING", format!("the database has no table `{name}`")));
        }
        let is_view = rows[0][7].count() > 0;
        Ok(Table { name: name.into(), sql: dialect.table(name), is_view, columns })
    }
}

pub type Extremes = [Cell<'static>; 2];

pub struct Table {
    pub name: String,
    pub sql: String,
    pub is_view: bool,
    pub columns: IndexMap<String, StoredColumn>,
}

#[derive(Clone, Default)]
pub struct StoredColumn {
    pub name: String,
    /// The name of its type.
    pub stored: String,
    /// That type as a cast would name it.
    pub cast: String,
    pub is_required: bool,
    /// In the primary key, from 1; otherwise 0.
    pub key_position: usize,
    /// It comes first in an index.
    pub is_indexed: bool,
    pub collation: String,
}

impl Table {
    pub fn column(&self, name: &str) -> Result<&StoredColumn> {
        let in_any_case =
            || self.columns.values().find(|column| column.name.eq_ignore_ascii_case(name));
        self.columns.get(name).or_else(in_any_case).ok_or_else(|| {
            let hint = suggestion(name, self.columns.keys().map(String::as_str));
            let message = format!("the table `{}` has no column `{name}`{hint}", self.name);
            QueryError::new("MAPPING", message)
        })
    }
}

pub fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

/// A field's column in one statement.
#[derive(Clone)]
pub struct Column {
    /// With its table's alias.
    pub sql: String,
    pub kind: ScalarType,
    pub is_list: bool,
    pub stored: StoredColumn,
    pub is_nullable: bool,
    /// `node.field`, for messages.
    pub label: String,
    pub extremes: Option<Extremes>,
    /// Holds of the rows that the reader may know of.
    pub guard: Option<String>,
}

impl Column {
    /// For a conversion that could fail: in a hidden row it is null.
    pub fn guarded(&self) -> String {
        let Self { sql, guard, .. } = self;
        guard.as_ref().map_or(sql.clone(), |guard| format!("(CASE WHEN {guard} THEN {sql} END)"))
    }
}

#[derive(Default)]
pub struct Parameters(pub Vec<Parameter>);

pub enum Parameter {
    One(Cell<'static>),
    Many(Vec<Cell<'static>>),
}

impl Parameters {
    /// Each gives the parameter's number, so pieces of a statement can be written in any order.
    pub fn one(&mut self, cell: impl Into<Cell<'static>>) -> usize {
        self.0.push(Parameter::One(cell.into()));
        self.0.len()
    }

    pub fn many(&mut self, cells: impl IntoIterator<Item = Cell<'static>>) -> usize {
        self.0.push(Parameter::Many(cells.into_iter().collect()));
        self.0.len()
    }
}

/// Something to sort or group by.
#[derive(Clone)]
pub struct Term {
    pub sql: String,
    /// What a value read from it is cast to when it is sent back.
    pub cast: String,
    pub is_nullable: bool,
}

#[derive(Clone, Copy)]
pub enum Sought<'a> {
    /// These two are in lower case, and so is the text that they are looked for in.
    Part(&'a str),
    Whole(&'a str),
    Exactly(&'a str),
}

/// Each method gives a piece of SQL. No value that it is given is `nothing`.
pub trait Dialect {
    /// Selects the name of each table and view, and why it is not to be mapped, if it is not.
    fn tables(&self) -> &'static str;
    /// Selects the members of [`StoredColumn`], and whether the table is a view.
    fn columns(&self, table: &str, parameters: &mut Parameters) -> String;
    /// Selects each foreign key's table, columns, target table, target column, and width.
    fn foreign_keys(&self) -> &'static str;
    /// Selects a column's name, its comment, and its only values as a JSON list. A row with no name
    /// has the table's comment.
    fn notes(&self, table: &str, parameters: &mut Parameters) -> String;
    /// The type that suits a column, given some of its values.
    fn guess(&self, column: &StoredColumn, samples: &[Cell]) -> Option<FieldType>;

    fn table(&self, name: &str) -> String;
    /// Makes an expression fit to be selected.
    fn selected(&self, sql: &str) -> String;
    /// A column as [`Datum::read`](crate::rows::Datum::read) reads it.
    fn output(&self, column: &Column) -> String;
    /// A column's values, in their order and with one spelling each.
    fn term(&self, column: &Column) -> Term;
    /// A column's values, as they compare with those of another.
    fn comparable(&self, column: &Column) -> String;
    /// A value that was read from `term`.
    fn recalled(&self, term: &Term, cell: &Cell, parameters: &mut Parameters) -> String;
    /// Never `Unequal`.
    fn compare(
        &self,
        column: &Column,
        comparison: Comparison,
        value: &Scalar,
        parameters: &mut Parameters,
    ) -> String;
    fn among(&self, column: &Column, values: &[&Scalar], parameters: &mut Parameters) -> String;
    /// A table of a list's elements, and their column.
    fn elements(&self, list: &Column) -> (String, Column);
    /// Whether a column's text has what is sought.
    fn mentions(&self, column: &Column, sought: Sought, parameters: &mut Parameters) -> String;
    /// What to group or sort by, and what to select.
    fn measure(&self, column: &Column, measure: Measure) -> (String, String);
    /// Matches `to` against `keys`, which were read from `from`. Gives what to put before the
    /// statement, the join with `parent`, whose `n` counts the keys from 1, and a condition.
    fn parents(
        &self,
        keys: Vec<Cell<'static>>,
        from: &StoredColumn,
        to: (&str, &StoredColumn),
        parameters: &mut Parameters,
    ) -> [String; 3];
}

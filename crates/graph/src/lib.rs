//! A read-only view of the user's own SQLite or PostgreSQL database, as nodes and edges.
//!
//! Knows nothing of tools, tokens or HTTP. Only names from the mapping become identifiers in SQL,
//! and every value is bound. Its calls block, so they belong on a thread of their own.

mod cell;
mod database;
mod discover;
mod fetch;
mod mapping;
mod navigation;
mod plan;
mod postgres;
mod rows;
mod sql;
mod sqlite;

use std::sync::Arc;
use std::time::Duration;

use authority::Authority;
use filtrera::graph::{Query, QueryError, Schema};
use filtrera::{Caller, Value};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

pub use database::Location;
pub use discover::{Discovery, discover};
pub use mapping::{
    Cardinality, EdgeMapping, FieldMapping, FieldType, Mapping, NodeMapping, OneOrMore,
};
pub use navigation::{Navigation, Page, Selected};
pub use plan::{all_rows_entry, field_entry, query_entry};

use database::Database;
use fetch::Fetcher;
use plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// For one query with all its edges.
    pub time: Duration,
    /// That one query may read.
    pub rows: usize,
    pub connections: u32,
}

/// Who asks, and on whose behalf.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub authority: &'a Authority,
    pub caller: &'a Caller,
    pub now: Timestamp,
    pub stop: &'a CancellationToken,
}

pub struct Graph {
    pub mapping: Mapping,
    pub schema: Arc<Schema>,
    database: Database,
}

impl Graph {
    /// Connects only when it is first asked something. `mapping` must have passed its check.
    pub fn new(mapping: Mapping, location: &Location, limits: Limits) -> Result<Self, String> {
        let database = Database::new(location, limits)?;
        Ok(Self { schema: Arc::new(mapping.schema()), mapping, database })
    }

    /// All rows of a component's query, or an error: never some of them.
    pub fn query(
        &self,
        query: &Query,
        reader: Reader,
        memory_bytes: usize,
    ) -> Result<Value, QueryError> {
        let plan = Plan::of_query(query, self, reader)?;
        let level = self.database.read(reader.stop, |connection| {
            Fetcher::new(connection, self.database.limits.rows, memory_bytes).root(&plan)
        })?;
        level.into_value(&plan)
    }

    /// Whether the database has every table and column that the mapping names.
    pub fn verify(&self, stop: &CancellationToken) -> Result<(), QueryError> {
        self.database.read(stop, |connection| {
            self.mapping.nodes.iter().try_for_each(|(name, node)| {
                let table = connection.table(&node.table)?;
                let edges = self.mapping.nodes.values().flat_map(|from| from.edges.values());
                let arriving = edges.filter(|edge| edge.node == *name).map(|edge| &*edge.to);
                let leaving = node.edges.values().map(|edge| &*edge.from);
                let columns = node.fields.keys().chain(&node.key).map(|name| node.column(name));
                let joined = leaving.chain(arriving).map(|name| node.column(name));
                columns.chain(joined).try_for_each(|column| table.column(column).map(drop))
            })
        })
    }
}

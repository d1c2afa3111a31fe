//! A read-only view of the user's own SQLite or PostgreSQL database, as nodes and edges.
//!
//! Knows nothing of tools, tokens or HTTP. Only names from the mapping become identifiers in SQL,
//! and every value is bound or quoted here. Its calls block, so they need a thread of their own.

mod cell;
mod database;
mod discover;
mod fetch;
mod live;
mod mapping;
mod navigation;
mod plan;
mod postgres;
mod rows;
mod select;
mod sql;
mod sqlite;

use std::sync::Arc;
use std::time::Duration;

use authority::Authority;
use budget::Party;
use database::Address;
pub use database::Location;
pub use discover::{Discovery, discover};
use filtrera::Caller;
use filtrera::graph::{QueryError, Schema};
use jiff::Timestamp;
pub use live::{LiveGraph, Rows};
pub use mapping::{
    EdgeMapping, FieldMapping, FieldType, Mapping, NodeMapping, OneOrMore, one_or_more,
};
pub use navigation::{Navigation, Page, Selected};
pub use plan::{all_rows_entry, field_entry, query_entry};
pub use select::Extent;
pub use sqlite::meter_sqlite;
use tokio_util::sync::CancellationToken;

type Result<T, E = QueryError> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// For one query with all its edges.
    pub time: Duration,
    /// That one query may read.
    pub rows: usize,
    pub connections: u32,
    /// That SQLite, which runs in this process, may take for a caller's SQL.
    pub memory: usize,
}

/// Says whether the rows of a query may take so many bytes.
pub type Fits<'a> = &'a dyn Fn(usize) -> bool;

/// Who asks, and on whose behalf.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub party: Party,
    pub authority: &'a Authority,
    pub caller: &'a Caller,
    pub now: Timestamp,
    pub stop: &'a CancellationToken,
}

/// A mapping, and where its database is. It takes a [`LiveGraph`] to read that.
pub struct Graph {
    pub mapping: Mapping,
    pub schema: Arc<Schema>,
    address: Address,
}

impl Graph {
    /// `mapping` must have passed its check.
    pub fn new(mapping: Mapping, location: &Location) -> Result<Self, String> {
        Ok(Self { schema: Arc::new(mapping.schema()), mapping, address: location.address()? })
    }
}

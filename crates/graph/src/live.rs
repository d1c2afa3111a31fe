//! A graph with its connections.

use std::sync::Arc;

use budget::Party;
use filtrera::Value;
use filtrera::graph::Query;
use tokio_util::sync::CancellationToken;

use crate::database::Database;
use crate::fetch::Fetcher;
use crate::plan::Plan;
use crate::rows::Level;
use crate::{Fits, Graph, Limits, Reader, Result};

pub struct LiveGraph {
    pub graph: Arc<Graph>,
    pub(crate) database: Database,
}

/// Unlike a value, they can be kept for another thread.
#[derive(Clone)]
pub struct Rows(Level);

impl LiveGraph {
    /// Connects only when it is first asked something.
    pub fn new(graph: Arc<Graph>, limits: Limits) -> Self {
        Self { database: Database::new(&graph.address, limits), graph }
    }

    /// All rows of a component's query, or an error: never some of them.
    pub fn fetch(&self, query: &Query, reader: Reader, fits: Fits) -> Result<Rows> {
        let plan = Plan::of_query(query, &self.graph, reader, 1)?;
        let level = self.database.read(reader.party, reader.stop, |connection| {
            Fetcher::new(connection, self.database.limits.rows, fits).root(&plan)
        });
        level.map(Rows)
    }

    pub fn value_of(&self, Rows(level): Rows, query: &Query, reader: Reader) -> Result<Value> {
        level.into_value(&Plan::of_query(query, &self.graph, reader, 1)?)
    }

    /// Whether the database has every table and column that the mapping names.
    pub fn verify(&self, stop: &CancellationToken) -> Result<()> {
        let nodes = &self.graph.mapping.nodes;
        self.database.read(Party::NODE, stop, |connection| {
            nodes.iter().try_for_each(|(name, node)| {
                let table = connection.table(&node.table)?;
                let own = node.fields.keys().chain(&node.key).map(String::as_str);
                let mut names = own.chain(self.graph.mapping.links_of(name));
                names.try_for_each(|name| table.column(node.column(name)).map(drop))
            })
        })
    }
}

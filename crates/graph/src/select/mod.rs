//! A caller's own `SELECT`, over the nodes, fields and rows that it may read.
//!
//! Its text never reaches the database. It is parsed, each name is looked up among what the caller
//! may read, and a new statement is written from the tree. In that, each mention of a node is a
//! table expression of our own, with the node's `rows` and masks. [`barrier`] keeps the caller's
//! expressions away from the rows that are left out.

mod barrier;
mod call;
mod expression;
mod from;
mod parse;
mod query;
mod scope;
mod statement;
mod tables;
mod vocabulary;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use authority::Authority;
pub use barrier::{EXACT, Exposed};
use filtrera::graph::{QueryError, Schema};
use serde_json::json;
pub use statement::Statement;

use self::scope::Translator;
use crate::database::Address;
use crate::sql::Writer;
use crate::{Fits, Graph, LiveGraph, Reader, Result};

/// The fields that a query reads, by node.
pub type Touched = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Postgres,
    Sqlite,
}

/// Where an answer is cut.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub rows: usize,
    pub bytes: usize,
    pub fits: Fits<'a>,
}

impl Graph {
    fn engine(&self) -> Engine {
        match self.address {
            Address::Postgres { .. } => Engine::Postgres,
            Address::Sqlite(_) => Engine::Sqlite,
        }
    }

    /// Needs no database. Fails as the query itself would.
    pub fn touched_by(&self, sql: &str, authority: &Authority) -> Result<Touched> {
        parse::with_room(|| {
            self.survey(&*parse::query(sql, self.engine())?, &self.visible(authority))
        })
    }

    fn survey(&self, query: &sqlparser::ast::Query, visible: &Schema) -> Result<Touched> {
        let unknown = Default::default();
        let mut translator = Translator::new(self, visible, &unknown);
        translator.query(query, None)?;
        let mut touched = Touched::new();
        for reading in translator.readings() {
            let fields = reading.fields.iter().map(|&(_, field)| field.into());
            touched.entry(reading.node.into()).or_default().extend(fields);
        }
        Ok(touched)
    }
}

impl LiveGraph {
    /// Answers with a JSON object of `columns` and `rows`, and `hasMore` if it was cut.
    pub fn select(&self, sql: &str, reader: Reader, extent: Extent) -> Result<String> {
        parse::with_room(|| self.answer(sql, reader, extent))
    }

    fn answer(&self, sql: &str, reader: Reader, extent: Extent) -> Result<String> {
        let graph = &*self.graph;
        let (query, visible) =
            (parse::query(sql, graph.engine())?, graph.visible(reader.authority));
        // How the statement must be written depends on how its fields are stored.
        let touched = graph.survey(&query, &visible)?;
        self.database.read(reader.party, reader.stop, |connection| {
            let mut writer = Writer::new(connection);
            let storage = statement::Storage::of(touched, graph, reader, &mut writer)?;
            let mut translator = Translator::new(graph, &visible, &storage);
            let rows = translator.query(&query, None)?;
            let names = Vec::from_iter(rows.columns.iter().map(|column| column.name.clone()));
            let statement = translator.finish(rows, writer.parameters, extent);

            let mut json = format!(r#"{{"columns":{},"rows":["#, json!(names));
            let (mut count, mut has_more) = (0, false);
            writer.connection.select(&statement, &mut |row| {
                let row = row.map(|cells| format!("[{}]", cells.join(",")));
                let fits = |row: &String| {
                    let bytes = json.len() + row.len();
                    count < extent.rows && bytes <= extent.bytes && (extent.fits)(bytes)
                };
                let Some(row) = row.filter(fits) else {
                    has_more = true;
                    return ControlFlow::Break(());
                };
                json.extend([if count > 0 { "," } else { "" }, &row]);
                count += 1;
                ControlFlow::Continue(())
            })?;
            if has_more && count == 0 {
                let message = "the first row is too large to give; select less of it";
                return Err(QueryError::new("TOO_LARGE", message));
            }
            Ok(json + if has_more { r#"],"hasMore":true}"# } else { "]}" })
        })
    }
}

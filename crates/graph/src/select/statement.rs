//! Putting the statement together, and reading the database's complaints about it.

use std::collections::HashMap;

use filtrera::graph::QueryError;
use regex::{Captures, regex};

use super::scope::{Reading, Rows, Translator, column_name, names};
use super::{Exposed, Extent, Touched};
use crate::database::Parameters;
use crate::plan::Plan;
use crate::sql::{Scope, Writer};
use crate::{FieldType, Graph, Reader, Result};

/// How the nodes of one query are read for its caller.
#[derive(Default)]
pub struct Storage(HashMap<String, Stored>);

pub struct Stored {
    from: String,
    /// The test of `rows`.
    own_rows: Option<String>,
    /// Then it is itself a query, of which anything could fail or come late.
    pub is_view: bool,
    pub fields: HashMap<String, Exposed>,
}

impl Storage {
    pub fn of(
        touched: Touched,
        graph: &Graph,
        reader: Reader,
        writer: &mut Writer,
    ) -> Result<Self> {
        let mut storage = Self::default();
        for (node, fields) in touched {
            let plan = Plan::of_fields(&node, Vec::from_iter(fields), graph, reader)?;
            let (scope, table) = (Scope::of(&plan), writer.table(plan.mapping)?);
            let (from, own_rows) = (writer.from(scope)?, writer.own_rows(scope)?);
            let mut fields = HashMap::new();
            for name in &plan.fields {
                let column = writer.column(scope, name)?;
                let Exposed { sql, family } = writer.connection.expose(&table, &column)?;
                let family = family.filter(|_| !table.is_view && !column.is_list);
                fields.insert(name.clone(), Exposed { sql, family });
            }
            storage.0.insert(node, Stored { from, own_rows, is_view: table.is_view, fields });
        }
        Ok(storage)
    }

    pub fn node(&self, name: &str) -> Option<&Stored> {
        self.0.get(name)
    }

    pub fn hides_rows(&self) -> bool {
        self.0.values().any(|stored| stored.own_rows.is_some())
    }

    pub fn hides_rows_of(&self, node: &str) -> bool {
        self.node(node).is_some_and(|stored| stored.own_rows.is_some())
    }
}

pub struct Statement {
    /// To be run first, for their errors.
    pub trials: Vec<String>,
    with: String,
    query: String,
    pub parameters: Parameters,
    /// Each column's name in the statement, and its type where it is a field's.
    pub columns: Vec<(String, Option<FieldType>)>,
    rows_max: usize,
    pub bytes_max: usize,
    /// An error could then come of a value that the caller may not read.
    pub works_on_hidden_values: bool,
    /// What the caller calls each column of each relation.
    labels: Vec<Vec<String>>,
}

/// No mapped table is likely to have such a name, which this one would then hide.
pub fn reading_name(number: usize) -> String {
    format!("\"(reading {number})\"")
}

impl Translator<'_> {
    fn definition(&self, Reading { number, node, fields, is_fenced }: Reading) -> String {
        let Stored { from, own_rows, is_view, fields: exposed } = &self.storage.0[node];
        let columns = fields
            .into_iter()
            .map(|(index, field)| format!(", {} AS {}", exposed[field].sql, column_name(index)));
        let (columns, test) = (String::from_iter(columns), own_rows.as_deref().unwrap_or("TRUE"));
        let is_fenced = own_rows.is_some() && (is_fenced || *is_view);
        let fence = if is_fenced { self.engine.fence() } else { "" };
        format!(
            "{} AS NOT MATERIALIZED \
             (SELECT ({test}) IS NOT TRUE AS hidden{columns} FROM {from} WHERE {test} {fence})",
            reading_name(number)
        )
    }

    pub fn finish(self, rows: Rows, parameters: Parameters, extent: Extent) -> Statement {
        const CONSTANTS_AT_ONCE: usize = 1000;
        let definitions = Vec::from_iter(self.readings().map(|one| self.definition(one)));
        let with = definitions.first().map(|_| format!("WITH {}", definitions.join(", ")));
        let trials = self.constants.chunks(CONSTANTS_AT_ONCE).map(|constants| {
            let tests = Vec::from_iter(
                constants.iter().map(|sql| format!("CAST(({sql}) IS NULL AS text)")),
            );
            format!("SELECT {}", tests.join(", "))
        });
        let labels = self.relations.iter().map(|relation| {
            let table =
                if relation.name.is_empty() { "".into() } else { format!("{}.", relation.name) };
            names(&relation.columns).map(|column| format!("{table}{column}")).collect()
        });
        let columns = rows.columns.iter().enumerate();
        Statement {
            trials: trials.collect(),
            with: with.unwrap_or_default(),
            columns: columns.map(|(index, one)| (column_name(index), one.piece.holds)).collect(),
            query: rows.sql,
            rows_max: extent.rows,
            bytes_max: extent.bytes,
            works_on_hidden_values: self.storage.hides_rows()
                || self.storage.0.values().any(|one| one.is_view),
            labels: labels.collect(),
            parameters,
        }
    }
}

impl Statement {
    /// Selects `list` from the caller's query, with one row more than is wanted.
    pub fn selecting(&self, list: &str) -> String {
        let Self { with, query, rows_max, .. } = self;
        format!("{with} SELECT {list} FROM ({query}) answer LIMIT {}", rows_max.saturating_add(1))
    }

    /// The database's `message` in the caller's terms. It is about what follows the text `before`.
    pub fn fault(&self, message: &str, before: &str) -> QueryError {
        let label = |found: &Captures| {
            let [relation, column] = [1, 2].map(|group| found[group].parse::<usize>().ok());
            self.labels.get(relation?)?.get(column?.checked_sub(1)?).cloned()
        };
        let message = regex!(r"\br(\d+)\.column(\d+)\b")
            .replace_all(message, |found: &Captures| label(found).unwrap_or(found[0].into()))
            .replace("pg_catalog.", "");
        let mark = regex!(r"/\*(\d+):(\d+)\*/").captures_iter(before).last();
        let place = mark.map(|at| format!("near line {}, column {}: ", &at[1], &at[2]));
        QueryError::new("SQL", format!("{}{message:.500}", place.unwrap_or_default()))
    }
}

//! A mapping made from a database's own tables, views and foreign keys.

use std::collections::HashMap;

use budget::Party;
use cruet::{to_camel_case, to_plural, to_singular, to_snake_case};
use filtrera::ScalarType;
use filtrera::graph::{Cardinality, QueryError};
use tokio_util::sync::CancellationToken;

use crate::cell::Cell;
use crate::database::{Connection, Database, Parameters, StoredColumn, Table, quoted};
use crate::mapping::*;
use crate::{Limits, Location, Result};

const SAMPLED_ROWS: usize = 200;
const SEARCHED: [&str; 7] = ["name", "title", "reference", "number", "code", "sku", "description"];
/// Columns that nobody means to publish by running one command.
const SENSITIVE: [&str; 5] = ["password", "passwd", "secret", "token", "api_key"];

pub struct Discovery {
    pub mapping: Mapping,
    /// Each table, column or foreign key that was left out, and why.
    pub left_out: Vec<String>,
}

pub fn discover(location: &Location, limits: Limits) -> Result<Discovery> {
    let address = location.address().map_err(|cause| QueryError::new("UNAVAILABLE", cause))?;
    let database = Database::new(&address, limits);
    database.read(Party::NODE, &CancellationToken::new(), |connection| {
        let mut discovery = Discovery { mapping: Mapping::default(), left_out: Vec::new() };
        let (dialect, none) = (connection.dialect(), Parameters::default());
        let mut tables = HashMap::new();
        for row in connection.all(dialect.tables(), &none)? {
            let name = row[0].text();
            if !row[1].is_absent() {
                discovery.left_out.push(format!("{name}: {}", row[1].text()));
                continue;
            }
            let table = connection.table(name);
            match table.and_then(|table| Ok((discovery.node(connection, &table)?, table))) {
                Ok((Some(node), table)) => drop(tables.insert(name.to_owned(), (node, table))),
                _ => discovery.left_out.push(format!("{name}: nothing in it can be read")),
            }
        }
        let keys = connection.all(dialect.foreign_keys(), &none)?;
        for key in &keys {
            let [table, column, target, target_column] =
                [0, 1, 2, 3].map(|index| key[index].text());
            let why = match (tables.get(table), tables.get(target)) {
                _ if key[4].count() > 1 => "an edge follows one column, but SQL can join on all",
                (Some((node, table)), Some((target, _))) if !target_column.is_empty() => {
                    let is_rival = |other: &&Vec<_>| other[0] == key[0] && other[2] == key[2];
                    let has_rivals = keys.iter().filter(is_rival).count() > 1;
                    let from = (&**node, table.column(column)?);
                    discovery.edges(from, (target, target_column), has_rivals);
                    continue;
                }
                _ => "one of its ends is not mapped",
            };
            discovery
                .left_out
                .push(format!("the foreign key {table} ({column}) to {target}: {why}"));
        }
        Ok(discovery)
    })
}

/// `wanted` in camel case, changed as little as it takes to be a name that is free.
fn name(wanted: &str, is_usable: impl Fn(&str) -> bool) -> String {
    let plain = to_camel_case(&to_snake_case(&wanted.replace(|c: char| !c.is_alphanumeric(), "_")));
    let plain = if plain.starts_with(char::is_alphabetic) { plain } else { format!("_{plain}") };
    let endings = ["".into(), "_".into()].into_iter().chain((2..).map(|n: u32| n.to_string()));
    endings.map(|end| format!("{plain}{end}")).find(|name| is_usable(name)).unwrap_or_default()
}

fn inflected(words: &str, change: fn(&str) -> String) -> String {
    let words = to_snake_case(words);
    let (start, last) = words.rsplit_once('_').unwrap_or(("", &words));
    format!("{start}_{}", change(last))
}

impl Discovery {
    /// Adds a node for `table`, and gives its name.
    fn node(&mut self, connection: &mut dyn Connection, table: &Table) -> Result<Option<String>> {
        let dialect = connection.dialect();
        // Only where a column's declared type says too little are its values looked at.
        let selected =
            Vec::from_iter(table.columns.keys().map(|name| dialect.selected(&quoted(name))));
        let sql = format!("SELECT {} FROM {} LIMIT {SAMPLED_ROWS}", selected.join(", "), table.sql);
        let needs_samples = table.columns.values().all(|column| column.cast.is_empty());
        let rows =
            if needs_samples { connection.all(&sql, &Parameters::default())? } else { Vec::new() };

        let mut node = NodeMapping { table: table.name.clone(), ..NodeMapping::default() };
        for (index, column) in table.columns.values().enumerate() {
            let cells = || rows.iter().map(|row| &row[index]);
            let samples = Vec::<Cell>::from_iter(cells().filter(|cell| !cell.is_absent()).cloned());
            let words = to_snake_case(&column.name);
            let is_sensitive = |holds: &FieldType| {
                holds.kind == ScalarType::Text && SENSITIVE.iter().any(|word| words.contains(word))
            };
            let holds = match dialect.guess(column, &samples) {
                Some(holds) if !is_sensitive(&holds) => holds,
                guessed => {
                    let reason =
                        if guessed.is_some() { "it looks like a secret" } else { "it is binary" };
                    self.left_out.push(format!("{}.{}: {reason}", table.name, column.name));
                    continue;
                }
            };
            let field = name(&column.name, |name| {
                !node.fields.contains_key(name) && !["not", "true", "false"].contains(&name)
            });
            if holds == FieldType::TEXT && SEARCHED.iter().any(|end| words.ends_with(end)) {
                node.search.push(field.clone());
            }
            let nullable = !column.is_required
                || holds.kind != ScalarType::Text && cells().any(Cell::is_absent);
            let column = Some(column.name.clone()).filter(|column| *column != field);
            let mapped = FieldMapping { column, holds, nullable, mask: false, description: None };
            node.fields.insert(field, mapped);
        }
        if node.fields.is_empty() {
            return Ok(None);
        }

        let mut key =
            Vec::from_iter(table.columns.values().filter(|column| column.key_position > 0));
        key.sort_by_key(|column| column.key_position);
        let name_of =
            |column: &str| node.field_of(column).map_or(column, |(field, _)| field).to_owned();
        node.key = key.iter().map(|column| name_of(&column.name)).collect();
        let nodes = &mut self.mapping.nodes;
        let is_free_set =
            |name: &str| filtrera::is_name(name) && nodes.values().all(|other| other.set() != name);
        let singular = inflected(&table.name, to_singular);
        node.set = Some(name(&inflected(&singular, to_plural), is_free_set));
        let name = name(&singular, |name| filtrera::is_name(name) && !nodes.contains_key(name));
        nodes.insert(name.clone(), node);
        Ok(Some(name))
    }

    /// Adds the two edges of a foreign key. With rivals, the way back is named for its column.
    fn edges(
        &mut self,
        (node, column): (&str, &StoredColumn),
        (target, to): (&str, &str),
        has_rivals: bool,
    ) {
        let words = to_snake_case(&column.name);
        let role = words.strip_suffix("_id").unwrap_or(if words == "id" { target } else { &words });
        let set = self.mapping.nodes[node].set().to_owned();
        let back = if has_rivals || node == target { format!("{set}_by_{role}") } else { set };
        let edge = |node: &str, cardinality, from: &str, to: &str| EdgeMapping {
            node: node.into(),
            cardinality,
            from: from.into(),
            to: to.into(),
            nullable: false,
        };
        let is_taken = self.mapping.nodes[node].fields.contains_key(&to_camel_case(role));
        let forth = if is_taken { format!("{role}_{target}") } else { role.into() };
        for (owner, wanted, edge) in [
            (node, forth, edge(target, Cardinality::Single, &column.name, to)),
            (target, back, edge(node, Cardinality::Many, to, &column.name)),
        ] {
            let NodeMapping { fields, edges, .. } = &mut self.mapping.nodes[owner];
            let name = name(&wanted, |name| {
                filtrera::is_name(name) && !fields.contains_key(name) && !edges.contains_key(name)
            });
            edges.insert(name, edge);
        }
    }
}

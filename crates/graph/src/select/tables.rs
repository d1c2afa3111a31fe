//! What a caller may read, as the `CREATE TABLE` statements that a model knows best.

use std::cmp::Reverse;

use cruet::{to_singular, to_snake_case};
use filtrera::ScalarType;
use filtrera::graph::{Cardinality, Field, Node, Schema};

use super::Engine;
use crate::cell::Cell;
use crate::database::{Connection, Parameters, quoted};
use crate::{Graph, LiveGraph, Reader, Result};

/// Tables that do not fit in this are only named.
const BYTES_MAX: usize = 24 << 10;
const COMMENT_CHARS_MAX: usize = 300;
const CHOICES_MAX: usize = 50;
const SOUGHT_WORDS_MAX: usize = 32;

/// Of a column, or of the table if it has no name.
struct Note {
    column: String,
    comment: String,
    choices: Vec<String>,
}

struct Described<'a> {
    set: &'a str,
    ddl: String,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).map(to_snake_case);
    words
        .flat_map(|word| Vec::from_iter(word.split('_').map(to_singular)))
        .filter(|word| !word.is_empty())
}

/// In quotes if it could be taken for SQL's own word.
fn identifier(name: &str) -> String {
    const RESERVED: &str = "all and as asc by case check column default desc distinct else end \
        from group having in index interval is join left like limit not null offset on or order \
        right select table then to top union user using values when where with";
    let is_reserved = RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(name));
    if is_reserved { quoted(name) } else { name.into() }
}

fn comment(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ").replace("*/", "* /");
    if line.is_empty() { line } else { format!(" /* {line:.COMMENT_CHARS_MAX$} */") }
}

fn type_of(field: Field, choices: &[String], engine: Engine) -> String {
    let choice = |one: &String| format!("'{}'", one.replace('\'', "''"));
    let kind = match (field.kind, engine) {
        (ScalarType::Text, _) if (1..=CHOICES_MAX).contains(&choices.len()) => {
            format!("enum({})", Vec::from_iter(choices.iter().map(choice)).join(","))
        }
        (ScalarType::Number, _) => "numeric".into(),
        (ScalarType::DateTime, Engine::Postgres) => "timestamp".into(),
        (ScalarType::Instant, Engine::Postgres) => "timestamptz".into(),
        (ScalarType::Instant, Engine::Sqlite) => "datetime".into(),
        (other, _) => other.name().into(),
    };
    kind + if field.is_list { "[]" } else { "" }
}

fn notes(connection: &mut dyn Connection, table: &str) -> Result<Vec<Note>> {
    let mut parameters = Parameters::default();
    let sql = connection.dialect().notes(table, &mut parameters);
    let note = |row: Vec<Cell>| Note {
        column: row[0].text().into(),
        comment: row[1].text().into(),
        choices: serde_json::from_str(row[2].text()).unwrap_or_default(),
    };
    Ok(connection.all(&sql, &parameters)?.into_iter().map(note).collect())
}

impl Graph {
    /// The field of `node` that has this column, if the caller may read it.
    fn readable<'a>(&'a self, node: &Node, column: &str) -> Option<&'a String> {
        let (field, _) = self.mapping.nodes[&node.name].field_of(column)?;
        node.fields.contains_key(field).then_some(field)
    }

    /// What a field refers to, by an edge of either direction.
    fn reference(&self, node: &Node, field: &String, visible: &Schema) -> Option<String> {
        let forth = self.mapping.nodes[&node.name].edges.values();
        let forth = forth.filter(|edge| edge.cardinality == Cardinality::Single);
        let back = self.mapping.nodes.iter().flat_map(|(name, other)| {
            let edges = other.edges.values().filter(|edge| edge.cardinality == Cardinality::Many);
            edges
                .filter(|edge| edge.node == node.name)
                .map(move |edge| (&edge.to, name, &edge.from))
        });
        let mut links = forth.map(|edge| (&edge.from, &edge.node, &edge.to)).chain(back);
        links.find_map(|(ours, target, theirs)| {
            let target =
                visible.nodes.get(target).filter(|_| self.readable(node, ours) == Some(field))?;
            let key = identifier(self.readable(target, theirs)?);
            Some(format!(" REFERENCES {}({key})", identifier(&target.set)))
        })
    }

    fn ddl(&self, node: &Node, visible: &Schema, notes: &[Note]) -> String {
        let mapping = &self.mapping.nodes[&node.name];
        let note_on =
            |column: &str| notes.iter().find(|note| note.column.eq_ignore_ascii_case(column));
        let said = |own: &Option<String>, note: Option<&Note>| {
            comment(own.as_deref().or(note.map(|note| &*note.comment)).unwrap_or_default())
        };
        let key: Option<Vec<_>> = mapping.key.iter().map(|key| self.readable(node, key)).collect();
        let key = key.unwrap_or_default();
        let columns = node.fields.iter().map(|(name, field)| {
            let (mapped, note) = (&mapping.fields[name], note_on(mapping.column(name)));
            let choices = note.filter(|_| !mapped.mask).map_or(&[][..], |note| &note.choices);
            let demand = match field.is_nullable {
                _ if key == [name] => " PRIMARY KEY",
                true => " NULL",
                false => "",
            };
            let reference = self.reference(node, name, visible).unwrap_or_default();
            let comment =
                if mapped.mask { comment("masked") } else { said(&mapped.description, note) };
            let kind = type_of(*field, choices, self.engine());
            format!("{} {kind}{demand}{reference}{comment}", identifier(name))
        });
        let wide_key = (key.len() > 1).then(|| {
            format!(
                "PRIMARY KEY ({})",
                Vec::from_iter(key.iter().map(|name| identifier(name))).join(", ")
            )
        });
        let columns = Vec::from_iter(columns.chain(wide_key)).join(", ");
        let comment = said(&mapping.description, note_on(""));
        format!("CREATE TABLE {} ({columns}){comment};\n", identifier(&node.set))
    }
}

impl LiveGraph {
    /// With `sought` words, only the tables that have any, and the best first.
    pub fn tables(&self, sought: &str, reader: Reader) -> Result<String> {
        let graph = &*self.graph;
        let visible = graph.visible(reader.authority);
        let mut tables = self.database.read(reader.party, reader.stop, |connection| {
            let tables = visible.nodes.values().map(|node| {
                let notes = notes(connection, &graph.mapping.nodes[&node.name].table)?;
                Ok(Described { set: &node.set, ddl: graph.ddl(node, &visible, &notes) })
            });
            tables.collect::<Result<Vec<_>>>()
        })?;
        let sought = Vec::from_iter(words(sought).take(SOUGHT_WORDS_MAX));
        let hits = |text: &str| {
            let present = Vec::from_iter(words(text));
            sought.iter().filter(|word| present.contains(word)).count()
        };
        let mut wanted = tables.len();
        if !sought.is_empty() {
            tables.sort_by_cached_key(|table| Reverse((hits(table.set), hits(&table.ddl))));
            wanted = tables.partition_point(|table| hits(&table.ddl) > 0);
        }

        let dialect = match graph.engine() {
            Engine::Postgres => "PostgreSQL. Times are in UTC",
            Engine::Sqlite => {
                "SQLite. Times are text in UTC, as in 2031-03-01 14:00:00, and lists are JSON"
            }
        };
        let mut text = format!("-- {dialect}. Only the columns marked NULL can be null.\n");
        let mut shown = 0;
        while shown < wanted && (shown == 0 || text.len() + tables[shown].ddl.len() <= BYTES_MAX) {
            text += &tables[shown].ddl;
            shown += 1;
        }
        let rest = if shown == 0 { &tables[..] } else { &tables[shown..wanted] };
        if !rest.is_empty() {
            let (count, names) =
                (rest.len(), Vec::from_iter(rest.iter().map(|table| table.set)).join(", "));
            text += &format!(
                "-- {count} tables are not shown. Ask for them by `words`: {names:.BYTES_MAX$}\n"
            );
        }
        Ok(text)
    }
}

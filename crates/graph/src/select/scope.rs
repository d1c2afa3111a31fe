//! What each name in a query stands for.
//!
//! The statement has none of the caller's names: its relations are `r0`, `r1` and so on, and their
//! columns `column1`, `column2`, as both databases call those of `VALUES`.

use std::collections::BTreeSet;

use filtrera::graph::{QueryError, Schema};
use sqlparser::ast::{Ident, ObjectName};
use sqlparser::tokenizer::Location;

use super::Engine;
use super::barrier::Nature;
use super::statement::Storage;
use crate::navigation::unknown;
use crate::{FieldType, Graph, Result};

/// Of what `*`, aliases and tables stand for, which can be far more than the query's own text.
const EXPANDED_BYTES_MAX: usize = 1 << 20;

/// A relation's number, and the index of one of its columns.
pub type Slot = (usize, usize);

/// An expression, translated.
#[derive(Clone, Default)]
pub struct Piece {
    pub sql: String,
    /// Known where its values are those of a field.
    pub holds: Option<FieldType>,
    pub nature: Nature,
    /// If it is a column and no more.
    pub slot: Option<Slot>,
}

impl From<String> for Piece {
    fn from(sql: String) -> Self {
        Self { sql, ..Self::default() }
    }
}

#[derive(Clone)]
pub struct Named {
    pub name: String,
    pub piece: Piece,
    pub uses: Vec<Slot>,
}

/// A query, translated.
pub struct Rows {
    pub sql: String,
    pub columns: Vec<Named>,
    /// Those in its own `FROM`.
    pub relations: Vec<usize>,
}

/// One mention of something in `FROM`.
pub struct Relation<'a> {
    pub name: String,
    pub columns: Vec<Named>,
    pub node: Option<&'a str>,
    /// The planner is to do nothing with its rows before `rows` has been applied.
    pub is_fenced: bool,
}

/// One `SELECT`.
#[derive(Default)]
pub struct Level {
    pub relations: Vec<usize>,
    /// Those of subqueries that the planner may join with its own.
    pub merged: Vec<usize>,
    pub must_fence: bool,
    /// What `*` stands for.
    pub columns: Vec<Named>,
    /// The columns from this one on are tried first.
    pub nearest: usize,
    /// SQLite knows the names of the result in every clause.
    pub aliases: Vec<Named>,
    pub windows: Vec<String>,
}

pub struct CommonTable {
    pub name: Ident,
    pub sql: String,
    pub renames: Vec<Ident>,
    /// Unknown while it is being defined, up to the end of a recursive one's first part.
    pub columns: Option<Vec<Named>>,
    pub is_used: bool,
}

pub struct Translator<'a> {
    pub graph: &'a Graph,
    pub engine: Engine,
    /// Names are looked up here, so a forbidden one gives the very error that an unknown one does.
    pub visible: &'a Schema,
    pub storage: &'a Storage,
    pub relations: Vec<Relation<'a>>,
    pub levels: Vec<Level>,
    pub common_tables: Vec<CommonTable>,
    /// Each column that has been read so far, in order.
    pub uses: Vec<Slot>,
    /// See [`Nature::Constant`].
    pub constants: Vec<String>,
    /// Counts what could fail, to tell whether a subquery has any.
    pub hazards: usize,
    /// Of the last word that was read.
    pub place: Location,
    expanded: usize,
}

/// A relation that is a node.
pub struct Reading<'t> {
    pub number: usize,
    pub node: &'t str,
    pub fields: Vec<(usize, &'t str)>,
    pub is_fenced: bool,
}

pub fn column_name(index: usize) -> String {
    format!("column{}", index + 1)
}

/// The places of those that are spelt so, or else of those that are in another letter case.
pub fn matching<'n>(wanted: &str, names: impl Iterator<Item = &'n String> + Clone) -> Vec<usize> {
    let places = |test: &dyn Fn(&str) -> bool| {
        Vec::from_iter(names.clone().enumerate().filter(|(_, name)| test(name)).map(|(at, _)| at))
    };
    let (exact, lower) = (places(&|name| name == wanted), wanted.to_lowercase());
    if exact.is_empty() { places(&|name| name.to_lowercase() == lower) } else { exact }
}

pub fn names(columns: &[Named]) -> impl Iterator<Item = &String> + Clone {
    columns.iter().map(|column| &column.name)
}

impl<'a> Translator<'a> {
    pub fn new(graph: &'a Graph, visible: &'a Schema, storage: &'a Storage) -> Self {
        Self {
            engine: graph.engine(),
            relations: Vec::new(),
            levels: Vec::new(),
            common_tables: Vec::new(),
            uses: Vec::new(),
            constants: Vec::new(),
            hazards: 0,
            place: Location::new(1, 1),
            expanded: 0,
            graph,
            visible,
            storage,
        }
    }

    pub fn level(&mut self) -> &mut Level {
        self.levels.last_mut().expect("it is within a SELECT")
    }

    pub fn readings(&self) -> impl Iterator<Item = Reading<'_>> {
        let used = BTreeSet::from_iter(&self.uses);
        self.relations.iter().enumerate().filter_map(move |(number, relation)| {
            let node = relation.node?;
            let all = self.visible.nodes[node].fields.keys().map(String::as_str).enumerate();
            let fields = all.filter(|(index, _)| used.contains(&(number, *index))).collect();
            Some(Reading { number, node, fields, is_fenced: relation.is_fenced })
        })
    }

    fn placed(&self, error: QueryError) -> QueryError {
        let Location { line, column } = self.place;
        QueryError { message: format!("line {line}, column {column}: {error}"), ..error }
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(self.placed(QueryError::new("INVALID", message)))
    }

    pub fn unsupported<T>(&self, what: impl ToString) -> Result<T> {
        self.refuse(format!("`{:.80}` is not among what a query may use", what.to_string()))
    }

    pub fn unknown<'n, T>(
        &self,
        kind: &str,
        name: &str,
        known: impl Iterator<Item = &'n String> + Clone,
    ) -> Result<T> {
        Err(self.placed(unknown(kind, name, known)))
    }

    /// A comment for the statement, by which the database's own errors are given a place.
    pub fn mark(&mut self, at: Location) -> String {
        if at.line > 0 {
            self.place = at;
        }
        format!("/*{}:{}*/", self.place.line, self.place.column)
    }

    /// No name of ours has a schema.
    pub fn sole<'n>(&mut self, kind: &str, name: &'n ObjectName) -> Result<&'n Ident> {
        let first = name.0.first().and_then(|part| part.as_ident());
        first.inspect(|first| drop(self.mark(first.span.start)));
        match first {
            Some(only) if name.0.len() == 1 => Ok(only),
            _ => self.refuse(format!("`{:.80}`: write the {kind}'s name alone", name.to_string())),
        }
    }

    pub fn expand(&mut self, bytes: usize) -> Result<()> {
        self.expanded += bytes;
        if self.expanded > EXPANDED_BYTES_MAX {
            return self.refuse("the query has too many tables and columns");
        }
        Ok(())
    }

    pub fn read(&mut self, named: &Named) -> Result<Piece> {
        self.expand(named.piece.sql.len())?;
        self.uses.extend(&named.uses);
        Ok(named.piece.clone())
    }

    /// The place of the one among `columns` that has this name, if any has.
    pub fn find(&self, columns: &[Named], name: &str) -> Result<Option<usize>> {
        match matching(name, names(columns))[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => self
                .refuse(format!("`{name:.128}` is ambiguous; name its table, or give it an alias")),
        }
    }

    pub fn relation(&mut self, name: &Ident) -> Result<usize> {
        self.mark(name.span.start);
        let in_reach = self.levels.iter().rev().map(|level| &level.relations);
        let name_of = |&number: &usize| &self.relations[number].name;
        for relations in in_reach.clone() {
            match matching(&name.value, relations.iter().map(name_of))[..] {
                [] => {}
                [only] => return Ok(relations[only]),
                _ => {
                    return self.refuse(format!(
                        "two tables are `{:.128}`; give one an alias",
                        name.value
                    ));
                }
            }
        }
        self.unknown("table or alias", &name.value, in_reach.flatten().map(name_of))
    }

    fn unqualified(&self, name: &str) -> Result<Named> {
        for Level { columns, nearest, aliases, .. } in self.levels.iter().rev() {
            for columns in [&columns[*nearest..], columns, aliases] {
                if let Some(index) = self.find(columns, name)? {
                    return Ok(columns[index].clone());
                }
            }
        }
        self.unknown("column", name, self.levels.iter().rev().flat_map(|one| names(&one.columns)))
    }

    pub fn column(&mut self, parts: &[Ident]) -> Result<Named> {
        let Some(first) = parts.first() else { return self.unsupported("") };
        let mark = self.mark(first.span.start);
        let named = match parts {
            [name] => self.unqualified(&name.value).map_err(|error| match name.quote_style {
                Some('"') => QueryError {
                    message: format!("{error} (a text goes in single quotes)"),
                    ..error
                },
                _ => error,
            })?,
            [table, name] => {
                let number = self.relation(table)?;
                let columns = &self.relations[number].columns;
                match self.find(columns, &name.value)? {
                    Some(index) => columns[index].clone(),
                    None => return self.unknown("column", &name.value, names(columns)),
                }
            }
            _ => return self.refuse("a column is written as `column` or `table.column`"),
        };
        let piece = self.read(&named)?;
        Ok(Named { piece: Piece { sql: mark + &piece.sql, ..piece }, ..named })
    }
}

//! From a plan to the pieces of a statement.

use std::collections::HashMap;
use std::rc::Rc;

use filtrera::Scalar;
use filtrera::graph::{Comparison, Condition, Field};

use crate::Result;
use crate::cell::Cell;
use crate::database::*;
use crate::plan::{Plan, Search};

/// Writes statements for one connection, asking it how each table is stored.
pub struct Writer<'c> {
    pub connection: &'c mut dyn Connection,
    pub dialect: &'static dyn Dialect,
    /// Of the statement being written.
    pub parameters: Parameters,
    tables: HashMap<String, Rc<Table>>,
    /// By the label of each column of times.
    extremes: HashMap<String, Option<Extremes>>,
}

/// A plan's table under an alias.
#[derive(Clone, Copy)]
pub struct Scope<'p> {
    pub plan: &'p Plan<'p>,
    pub depth: usize,
}

impl Scope<'_> {
    fn qualified(self, column: &StoredColumn) -> String {
        format!("t{}.{}", self.depth, quoted(&column.name))
    }
}

pub struct Sorted {
    pub term: Term,
    pub is_descending: bool,
}

fn joined(parts: impl IntoIterator<Item = String>, word: &str, if_none: &str) -> String {
    match &Vec::from_iter(parts)[..] {
        [] => if_none.into(),
        parts => format!("({})", parts.join(word)),
    }
}

pub fn all(parts: impl IntoIterator<Item = String>) -> String {
    joined(parts, " AND ", "TRUE")
}

fn any(parts: impl IntoIterator<Item = String>) -> String {
    joined(parts, " OR ", "FALSE")
}

/// Logic is two-valued: a test that SQL leaves unknown is false, so its negation is true.
fn not(test: String) -> String {
    format!("(({test}) IS NOT TRUE)")
}

pub fn order_by(terms: &[Sorted]) -> String {
    let terms = terms.iter().map(|Sorted { term, is_descending }| {
        let direction = if *is_descending { " DESC" } else { "" };
        format!("{}{direction}{}", term.sql, if term.is_nullable { " NULLS LAST" } else { "" })
    });
    let terms = Vec::from_iter(terms).join(", ");
    if terms.is_empty() { terms } else { format!("ORDER BY {terms}") }
}

impl<'c> Writer<'c> {
    pub fn new(connection: &'c mut dyn Connection) -> Self {
        let (parameters, tables, extremes) = Default::default();
        Self { dialect: connection.dialect(), connection, parameters, tables, extremes }
    }

    /// Runs the statement that was being written.
    pub fn run(&mut self, sql: &str, each: RowReader) -> Result<()> {
        self.connection.rows(sql, &std::mem::take(&mut self.parameters), each)
    }

    pub fn table(&mut self, plan: &Plan) -> Result<Rc<Table>> {
        let name = &plan.mapping.table;
        if !self.tables.contains_key(name) {
            self.tables.insert(name.clone(), Rc::new(self.connection.table(name)?));
        }
        Ok(self.tables[name].clone())
    }

    pub fn from(&mut self, scope: Scope) -> Result<String> {
        Ok(format!("{} t{}", self.table(scope.plan)?.sql, scope.depth))
    }

    /// A column as it is stored, by its own name or its field's.
    pub fn bare(&mut self, scope: Scope, name: &str) -> Result<String> {
        Ok(scope.qualified(self.table(scope.plan)?.column(scope.plan.mapping.column(name))?))
    }

    pub fn column(&mut self, scope: Scope, name: &str) -> Result<Column> {
        let Plan { node, mapping, .. } = scope.plan;
        let table = self.table(scope.plan)?;
        let stored = table.column(mapping.column(name))?;
        let Field { kind, is_nullable, .. } = node.fields[name];
        let label = format!("{}.{name}", node.name);
        if kind.is_time() && !self.extremes.contains_key(&label) {
            self.extremes.insert(label.clone(), self.connection.extremes(&table, stored)?);
        }
        let extremes = self.extremes.get(&label).cloned().flatten();
        let sql = scope.qualified(stored);
        Ok(Column { sql, kind, stored: stored.stored.clone(), is_nullable, label, extremes })
    }

    /// All that a row must pass: the filter, the phrase, and each edge that is required.
    pub fn conditions(&mut self, scope: Scope) -> Result<String> {
        let plan = scope.plan;
        let mut tests = vec![self.condition(scope, &plan.filter)?];
        if let Some(search) = &plan.search {
            for word in search.phrase.split_whitespace() {
                tests.push(self.mentions(scope, search, Sought::Part(word))?);
            }
        }
        for child in plan.children.iter().filter(|child| child.options.is_required) {
            let Some((edge, _)) = child.edge else { continue };
            let inner = Scope { plan: child, depth: scope.depth + 1 };
            let link =
                format!("{} = {}", self.bare(inner, &edge.to)?, self.bare(scope, &edge.from)?);
            let from = self.from(inner)?;
            let conditions = self.conditions(inner)?;
            tests.push(format!("EXISTS (SELECT 1 FROM {from} WHERE {link} AND {conditions})"));
        }
        Ok(all(tests))
    }

    fn mentions(&mut self, scope: Scope, search: &Search, sought: Sought) -> Result<String> {
        let tests = search.fields.iter().map(|field| {
            let column = self.column(scope, field)?;
            Ok(self.dialect.mentions(&column, sought, &mut self.parameters))
        });
        Ok(any(tests.collect::<Result<Vec<_>>>()?))
    }

    fn condition(&mut self, scope: Scope, condition: &Condition) -> Result<String> {
        let mut each = |parts: &[Condition]| {
            parts.iter().map(|part| self.condition(scope, part)).collect::<Result<Vec<_>>>()
        };
        Ok(match condition {
            Condition::All(parts) => all(each(parts)?),
            Condition::Any(parts) => any(each(parts)?),
            Condition::Not(inner) => not(self.condition(scope, inner)?),
            Condition::Compare(field, Comparison::Unequal, value) => not(self.condition(
                scope,
                &Condition::Compare(field.clone(), Comparison::Equal, value.clone()),
            )?),
            Condition::Compare(field, Comparison::Equal, Scalar::Nothing) => {
                self.is_absent(scope, field)?
            }
            Condition::Compare(_, _, Scalar::Nothing) => "FALSE".into(),
            Condition::Compare(field, comparison, value) => {
                let column = self.column(scope, field)?;
                self.dialect.compare(&column, *comparison, value, &mut self.parameters)
            }
            Condition::AnyOf(field, values) => self.any_of(scope, field, values)?,
            Condition::AllOf(field, values) => {
                let tests = values.chunks(1).map(|one| self.any_of(scope, field, one));
                all(tests.collect::<Result<Vec<_>>>()?)
            }
        })
    }

    fn is_absent(&mut self, scope: Scope, field: &str) -> Result<String> {
        let column = self.column(scope, field)?;
        let is_list = scope.plan.node.fields[field].is_list;
        Ok(format!("{} IS NULL", if is_list { column.sql } else { self.dialect.term(&column).sql }))
    }

    fn any_of(&mut self, scope: Scope, field: &str, values: &[Scalar]) -> Result<String> {
        let column = self.column(scope, field)?;
        let present = Vec::from_iter(values.iter().filter(|value| **value != Scalar::Nothing));
        if scope.plan.node.fields[field].is_list {
            let (elements, element) = self.dialect.elements(&column);
            let test = self.dialect.among(&element, &present, &mut self.parameters);
            return Ok(format!("EXISTS (SELECT 1 FROM {elements} WHERE {test})"));
        }
        let absent =
            (present.len() < values.len()).then(|| self.is_absent(scope, field)).transpose()?;
        let among = self.dialect.among(&column, &present, &mut self.parameters);
        Ok(any(absent.into_iter().chain([among])))
    }

    /// The order of the rows, in which no two tie unless they are alike.
    pub fn order(&mut self, scope: Scope) -> Result<Vec<Sorted>> {
        let Plan { mapping, node, order, search, .. } = scope.plan;
        let mut terms = Vec::new();
        let ascending = |term| Sorted { term, is_descending: false };
        if let Some(search) = search {
            let is_whole = self.mentions(scope, search, Sought::Whole(&search.phrase))?;
            let sql = format!("CASE WHEN {is_whole} THEN 0 ELSE 1 END");
            terms.push(ascending(Term { sql, cast: "int".into(), is_nullable: false }));
        }
        for order in order {
            let term = self.dialect.term(&self.column(scope, &order.field)?);
            terms.push(Sorted { term, is_descending: order.is_descending });
        }
        let table = self.table(scope.plan)?;
        for key in &mapping.key {
            let stored = table.column(mapping.column(key))?;
            let sql = scope.qualified(stored);
            terms.push(ascending(Term { sql, cast: stored.cast.clone(), is_nullable: false }));
        }
        if mapping.key.is_empty() {
            for (name, _) in node.fields.iter().filter(|(_, field)| !field.is_list) {
                terms.push(ascending(self.dialect.term(&self.column(scope, name)?)));
            }
        }
        Ok(terms)
    }

    /// The rows that come after one whose terms had these values.
    pub fn after(&mut self, terms: &[Sorted], values: &[Cell]) -> String {
        let pairs = terms.iter().zip(values);
        pairs.rfold("FALSE".into(), |later, (Sorted { term, is_descending }, value)| {
            let sql = &term.sql;
            if *value == Cell::Null {
                return format!("({sql} IS NULL AND {later})");
            }
            let value = self.dialect.recalled(term, value, &mut self.parameters);
            let beyond = if *is_descending { "<" } else { ">" };
            let nulls = if term.is_nullable { format!(" OR {sql} IS NULL") } else { String::new() };
            format!("({sql} {beyond}= {value} AND ({sql} {beyond} {value} OR {later}){nulls})")
        })
    }
}

//! From a plan to the pieces of a statement.

use std::collections::HashMap;
use std::rc::Rc;

use filtrera::Scalar;
use filtrera::graph::{Comparison, Condition, Field, Node};

use crate::cell::Cell;
use crate::database::*;
use crate::plan::{Plan, Search};
use crate::{EdgeMapping, FieldType, NodeMapping, Result};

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

/// A table under an alias: a plan's own, or one that its filters cross to.
#[derive(Clone, Copy)]
pub struct Scope<'p> {
    pub plan: &'p Plan<'p>,
    node: &'p Node,
    depth: usize,
    /// Within `rows`, which the mapping's author wrote, nothing is masked or left out.
    is_authored: bool,
    /// The test of `rows`, for this table and those on the way to it, while a filter is written.
    guard: Option<&'p str>,
}

impl<'p> Scope<'p> {
    pub fn of(plan: &'p Plan<'p>) -> Self {
        Self { plan, node: plan.node, depth: 0, is_authored: false, guard: None }
    }

    fn mapping(self) -> &'p NodeMapping {
        &self.plan.graph.mapping.nodes[&self.node.name]
    }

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

/// Works out `test` only where `guard` holds. As a value, SQLite would work out every part of it.
pub fn only_if(guard: &str, test: &str) -> String {
    format!("CASE WHEN {guard} THEN CASE WHEN {test} THEN TRUE ELSE FALSE END END")
}

fn masked(column: Column) -> Column {
    let Column { sql, kind, is_list, .. } = &column;
    if (FieldType { kind: *kind, is_list: *is_list }) == FieldType::TEXT {
        let sql = format!("(CASE WHEN {sql} IS NOT NULL THEN '[masked]' END)");
        return Column { sql, stored: StoredColumn::default(), ..column };
    }
    Column { sql: format!("(CASE WHEN FALSE THEN {sql} END)"), extremes: None, ..column }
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

    pub fn table(&mut self, mapping: &NodeMapping) -> Result<Rc<Table>> {
        let name = &mapping.table;
        if !self.tables.contains_key(name) {
            self.tables.insert(name.clone(), Rc::new(self.connection.table(name)?));
        }
        Ok(self.tables[name].clone())
    }

    pub fn from(&mut self, scope: Scope) -> Result<String> {
        Ok(format!("{} t{}", self.table(scope.mapping())?.sql, scope.depth))
    }

    /// A column as it is stored, by its own name or its field's.
    pub fn bare(&mut self, scope: Scope, name: &str) -> Result<String> {
        Ok(scope.qualified(self.table(scope.mapping())?.column(scope.mapping().column(name))?))
    }

    pub fn column(&mut self, scope: Scope, name: &str) -> Result<Column> {
        let (node, mapping) = (scope.node, scope.mapping());
        let table = self.table(scope.mapping())?;
        let stored = table.column(mapping.column(name))?;
        let Field { kind, is_nullable, is_list } = node.fields[name];
        let label = format!("{}.{name}", node.name);
        if kind.is_time() && !self.extremes.contains_key(&label) {
            self.extremes.insert(label.clone(), self.connection.extremes(&table, stored)?);
        }
        let extremes = self.extremes.get(&label).cloned().flatten();
        let sql = scope.qualified(stored);
        let stored = stored.clone();
        let guard = scope.guard.map(String::from);
        let column = Column { sql, kind, is_list, stored, is_nullable, label, extremes, guard };
        let is_masked = mapping.fields[name].mask && !scope.is_authored;
        Ok(if is_masked { masked(column) } else { column })
    }

    /// The test of the node's `rows`, if the reader is held to it.
    pub fn own_rows(&mut self, scope: Scope) -> Result<Option<String>> {
        let rows = scope.plan.own_rows.get(&*scope.node.name).filter(|_| !scope.is_authored);
        rows.map(|rows| self.condition(Scope { is_authored: true, guard: None, ..scope }, rows))
            .transpose()
    }

    /// `rows`, and the reader's own `tests`. A planner tries them in any order, and one that
    /// failed on a hidden row would tell of it, so whatever can fail asks about `rows` first.
    fn within_own_rows(
        &mut self,
        scope: Scope,
        tests: impl FnOnce(&mut Self, Scope) -> Result<String>,
    ) -> Result<String> {
        let own = self.own_rows(scope)?;
        let guards = Vec::from_iter(scope.guard.map(String::from).into_iter().chain(own.clone()));
        let guard = (!guards.is_empty()).then(|| all(guards));
        let tests = tests(self, Scope { guard: guard.as_deref(), ..scope })?;
        // Any column of a view could fail.
        let tests = match guard {
            Some(guard) if self.table(scope.mapping())?.is_view => only_if(&guard, &tests),
            _ => tests,
        };
        Ok(all(own.into_iter().chain([tests])))
    }

    /// Whether `edge` leads to a row of `inner` that passes `test`.
    fn exists(
        &mut self,
        scope: Scope,
        edge: &EdgeMapping,
        inner: Scope,
        test: String,
    ) -> Result<String> {
        let link = format!("{} = {}", self.bare(inner, &edge.to)?, self.bare(scope, &edge.from)?);
        Ok(format!("EXISTS (SELECT 1 FROM {} WHERE {link} AND {test})", self.from(inner)?))
    }

    fn across(&mut self, scope: Scope, edge: &str, condition: &Condition) -> Result<String> {
        let edge = &scope.mapping().edges[edge];
        let node = &scope.plan.graph.schema.nodes[&edge.node];
        let inner = Scope { node, depth: scope.depth + 1, ..scope };
        let test = self.within_own_rows(inner, |this, inner| this.condition(inner, condition))?;
        let exists = self.exists(scope, edge, inner, test)?;
        // Left bare, a test of `rows` could become a join, and come after the caller's own joins.
        Ok(if scope.is_authored { format!("(({exists}) IS TRUE)") } else { exists })
    }

    fn relate(
        &mut self,
        scope: Scope,
        fields: [&str; 2],
        comparison: Comparison,
    ) -> Result<String> {
        let [left, right] = fields.map(|field| self.column(scope, field));
        let [left, right] = [left?, right?].map(|column| self.dialect.comparable(&column));
        let test = match comparison {
            Comparison::Equal => format!("({left} IS NOT DISTINCT FROM {right})"),
            Comparison::Unequal => format!("({left} IS DISTINCT FROM {right})"),
            _ => format!("{left} {} {right}", comparison.symbol()),
        };
        // Two types or collations can fail to agree.
        Ok(match scope.guard {
            Some(guard) => only_if(guard, &test),
            None => test,
        })
    }

    /// All that a row must pass: the filter, the phrase, and each edge that is required.
    pub fn conditions(&mut self, scope: Scope) -> Result<String> {
        self.within_own_rows(scope, Self::asked_for)
    }

    fn asked_for(&mut self, scope: Scope) -> Result<String> {
        let plan = scope.plan;
        let mut tests = vec![self.condition(scope, &plan.filter)?];
        if let Some(search) = &plan.search {
            for word in search.phrase.split_whitespace() {
                tests.push(self.mentions(scope, search, Sought::Part(word))?);
            }
        }
        for child in plan.children.iter().filter(|child| child.options.is_required) {
            let Some((edge, _)) = child.edge else { continue };
            let inner = Scope { depth: scope.depth + 1, guard: scope.guard, ..Scope::of(child) };
            let conditions = self.conditions(inner)?;
            tests.push(self.exists(scope, edge, inner, conditions)?);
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
            Condition::Compare(_, _, Scalar::Nothing) | Condition::Contains(_, Scalar::Nothing) => {
                "FALSE".into()
            }
            Condition::Contains(field, part) => {
                let (column, part) = (self.column(scope, field)?, part.to_string());
                self.dialect.mentions(&column, Sought::Exactly(&part), &mut self.parameters)
            }
            Condition::Relate(left, comparison, right) => {
                self.relate(scope, [left, right], *comparison)?
            }
            Condition::Across(edge, inner) => self.across(scope, edge, inner)?,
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
        Ok(format!(
            "{} IS NULL",
            if column.is_list { column.sql } else { self.dialect.term(&column).sql }
        ))
    }

    fn any_of(&mut self, scope: Scope, field: &str, values: &[Scalar]) -> Result<String> {
        let column = self.column(scope, field)?;
        let present = Vec::from_iter(values.iter().filter(|value| **value != Scalar::Nothing));
        if column.is_list {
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
        if let Some(search) = search.as_ref().filter(|_| order.is_empty()) {
            let is_whole = self.mentions(scope, search, Sought::Whole(&search.phrase))?;
            let sql = format!("CASE WHEN {is_whole} THEN 0 ELSE 1 END");
            terms.push(ascending(Term { sql, cast: "int".into(), is_nullable: false }));
        }
        for order in order {
            let term = self.dialect.term(&self.column(scope, &order.field)?);
            terms.push(Sorted { term, is_descending: order.is_descending });
        }
        let table = self.table(scope.mapping())?;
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

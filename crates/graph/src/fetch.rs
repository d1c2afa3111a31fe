//! Running a plan: one statement for each navigation, however many parents it has.

use filtrera::graph::{Field, QueryError};
use indexmap::IndexSet;

use crate::cell::Cell;
use crate::database::{Connection, Term};
use crate::plan::{Plan, Position};
use crate::rows::{Datum, Group, Level, Row};
use crate::sql::{Scope, Sorted, Writer, all, order_by};
use crate::{Fits, Result};

/// What a field of a row takes in memory, here and as a component's value, apart from its text.
const CELL_BYTES: usize = 128;

pub struct Fetcher<'c> {
    writer: Writer<'c>,
    budget: Budget<'c>,
}

struct Budget<'c> {
    rows_max: usize,
    rows: usize,
    bytes: usize,
    fits: Fits<'c>,
}

impl Budget<'_> {
    fn spend(&mut self, row: &[Cell]) -> Result<()> {
        let advice = "narrow the filter, or let the database add up with `summarize`";
        self.rows += 1;
        if self.rows > self.rows_max {
            let message = format!(
                "the query reads more than {} rows (limits.query_rows); {advice}",
                self.rows_max
            );
            return Err(QueryError::new("TOO_MANY_ROWS", message));
        }
        self.bytes += row.iter().map(|cell| CELL_BYTES + cell.text().len()).sum::<usize>();
        (self.fits)(self.bytes).then_some(()).ok_or_else(|| {
            let limits = "limits.memory, or the caller's share of limits.node_memory";
            QueryError::new(
                "TOO_LARGE",
                format!("the rows do not fit in memory ({limits}); {advice}"),
            )
        })
    }
}

/// What a statement selects for each row: the fields, then the column that each edge leaves by.
#[derive(Default)]
struct Selection {
    sql: Vec<String>,
    fields: Vec<(String, Field)>,
    /// For each edge, the distinct values that it leaves by.
    keys: Vec<IndexSet<Cell<'static>>>,
}

impl Selection {
    fn row(&mut self, cells: &[Cell]) -> Result<Row> {
        let (fields, keys) = cells.split_at(self.fields.len());
        let fields = self.fields.iter().zip(fields);
        let data = fields.map(|((label, field), cell)| Datum::read(cell, *field, label));
        let links = self.keys.iter_mut().zip(keys).map(|(known, key)| {
            (*key != Cell::Null).then(|| known.insert_full(key.clone().into_owned()).0)
        });
        Ok(Row { data: data.collect::<Result<_, _>>()?, links: links.collect() })
    }

    /// Followed by `more`, each under the name `c0`, `c1` and so on.
    fn list(&self, more: impl IntoIterator<Item = String>) -> String {
        let all = self.sql.iter().cloned().chain(more).enumerate();
        let named = Vec::from_iter(all.map(|(index, sql)| format!("{sql} AS c{index}")));
        if named.is_empty() { "NULL".into() } else { named.join(", ") }
    }
}

impl<'c> Fetcher<'c> {
    pub fn new(connection: &'c mut dyn Connection, rows_max: usize, fits: Fits<'c>) -> Self {
        Self {
            writer: Writer::new(connection),
            budget: Budget { rows_max, rows: 0, bytes: 0, fits },
        }
    }

    fn selection(&mut self, scope: Scope) -> Result<Selection> {
        let (plan, dialect) = (scope.plan, self.writer.dialect);
        let mut selection = Selection::default();
        for name in &plan.fields {
            let (column, field) = (self.writer.column(scope, name)?, plan.node.fields[name]);
            selection.sql.push(dialect.output(&column));
            selection.fields.push((column.label, field));
        }
        for (edge, _) in plan.children.iter().filter_map(|child| child.edge) {
            selection.sql.push(dialect.selected(&self.writer.bare(scope, &edge.from)?));
            selection.keys.push(IndexSet::new());
        }
        Ok(selection)
    }

    pub fn root(&mut self, plan: &Plan) -> Result<Level> {
        let (scope, options, dialect) = (Scope::of(plan), &plan.options, self.writer.dialect);
        if plan.summary.is_some() {
            return self.summary(scope);
        }
        let from = self.writer.from(scope)?;
        let mut group = Group::default();
        if options.counts {
            let tests = self.writer.conditions(scope)?;
            let sql = format!("SELECT {} FROM {from} WHERE {tests}", dialect.selected("count(*)"));
            self.writer.run(&sql, &mut |row| {
                group.total = row[0].count();
                Ok(())
            })?;
        }

        let (mut selection, terms) = (self.selection(scope)?, self.writer.order(scope)?);
        let (mut tests, mut offset) = (vec![self.writer.conditions(scope)?], 0);
        match &options.after {
            Some(Position::After(values)) => tests.push(self.writer.after(&terms, values)),
            Some(Position::Offset(skipped)) => offset = *skipped,
            None => {}
        }
        let marked = terms.iter().filter(|_| options.limit.is_some());
        let marks = marked.map(|sorted| dialect.selected(&sorted.term.sql));
        let limit = options.limit.unwrap_or(self.budget.rows_max.saturating_add(1));
        let (list, tests, order) = (selection.list(marks), all(tests), order_by(&terms));
        let sql = format!(
            "SELECT {list} FROM {from} WHERE {tests} {order} LIMIT {} OFFSET {offset}",
            limit.saturating_add(1)
        );
        let mut last = Vec::new();
        self.writer.run(&sql, &mut |cells| {
            group.has_more = group.rows.len() == limit;
            if !group.has_more {
                self.budget.spend(cells)?;
                group.rows.push(selection.row(cells)?);
                last = cells[selection.sql.len()..].iter().cloned().map(Cell::into_owned).collect();
            }
            Ok(())
        })?;

        let position = if plan.mapping.key.is_empty() {
            Position::Offset(offset + group.rows.len())
        } else {
            Position::After(last)
        };
        let position = Some(position).filter(|_| !group.rows.is_empty());
        Ok(Level { groups: vec![group], children: self.children(plan, selection)?, position })
    }

    fn children(&mut self, parent: &Plan, selection: Selection) -> Result<Vec<Level>> {
        let edges = parent.children.iter().zip(selection.keys);
        edges.map(|(child, keys)| self.edge(parent, child, keys)).collect()
    }

    fn edge(&mut self, parent: &Plan, plan: &Plan, keys: IndexSet<Cell<'static>>) -> Result<Level> {
        let (scope, dialect) = (Scope::of(plan), self.writer.dialect);
        let (edge, _) = plan.edge.expect("a child is reached by an edge");
        let mut groups = Vec::from_iter(keys.iter().map(|_| Group::default()));
        let (mut selection, terms) = (self.selection(scope)?, self.writer.order(scope)?);

        let ours = self.writer.table(parent.mapping)?;
        let theirs = self.writer.table(plan.mapping)?;
        let to = self.writer.bare(scope, &edge.to)?;
        let from = ours.column(parent.mapping.column(&edge.from))?;
        let stored = theirs.column(plan.mapping.column(&edge.to))?;
        let [with, join, link] =
            dialect.parents(Vec::from_iter(keys), from, (&to, stored), &mut self.writer.parameters);
        let table = self.writer.from(scope)?;
        let source =
            format!("FROM {table} {join} WHERE {link} AND {}", self.writer.conditions(scope)?);
        let (number, order) = (dialect.selected("parent.n"), order_by(&terms));
        let sql = match plan.options.limit {
            None => format!("{with} SELECT {} {source} {order}", selection.list([number])),
            Some(limit) => {
                let total = dialect.selected("count(*) OVER (PARTITION BY parent.n)");
                let list = selection.list([number, total]);
                let names = (0..selection.sql.len() + 2).map(|index| format!("c{index}"));
                let names = Vec::from_iter(names).join(", ");
                let place = format!("row_number() OVER (PARTITION BY parent.n {order})");
                let ranked = format!("SELECT {list}, {place} AS place {source}");
                let first = format!("WHERE place <= {} ORDER BY place", limit.max(1));
                format!("{with} SELECT {names} FROM ({ranked}) ranked {first}")
            }
        };
        let limit = plan.options.limit.unwrap_or(usize::MAX);
        let parents = groups.len();
        self.writer.run(&sql, &mut |cells| {
            let (cells, extra) = cells.split_at(selection.sql.len());
            let group = &mut groups[(extra[0].count() - 1).min(parents - 1)];
            group.total = extra.get(1).map_or(0, Cell::count);
            group.has_more = group.total > limit;
            self.budget.spend(cells)?;
            group.rows.extend((limit > 0).then(|| selection.row(cells)).transpose()?);
            Ok(())
        })?;
        Ok(Level { groups, children: self.children(plan, selection)?, position: None })
    }

    fn summary(&mut self, scope: Scope) -> Result<Level> {
        let (plan, dialect) = (scope.plan, self.writer.dialect);
        let columns = plan.summary.as_deref().unwrap_or_default();
        let is_grouped = columns.iter().any(|column| column.measure.is_group());
        let mut selection = Selection::default();
        let mut terms = Vec::new();
        for column in columns {
            let count =
                Field { kind: filtrera::ScalarType::Number, is_list: false, is_nullable: false };
            let ((term, selected), field, label) = match &column.field {
                None => {
                    (("count(*)".into(), dialect.selected("count(*)")), count, column.name.clone())
                }
                Some(name) => {
                    let stored = self.writer.column(scope, name)?;
                    let field =
                        column.measure.of(plan.node.fields[name], is_grouped).unwrap_or(count);
                    (dialect.measure(&stored, column.measure), field, stored.label)
                }
            };
            terms.push(Term { sql: term, cast: String::new(), is_nullable: field.is_nullable });
            selection.sql.push(selected);
            selection.fields.push((label, field));
        }

        let measured = columns.iter().zip(&terms);
        let groups = measured.filter(|(column, _)| column.measure.is_group()).map(|(_, term)| term);
        let asked = plan.order.iter().filter_map(|order| {
            let index = columns.iter().position(|column| column.name == order.field)?;
            Some(Sorted { term: terms[index].clone(), is_descending: order.is_descending })
        });
        let ties = groups.clone().map(|term| Sorted { term: term.clone(), is_descending: false });
        let order = order_by(&Vec::from_iter(asked.chain(ties)));
        let group_by = Vec::from_iter(groups.map(|term| &*term.sql)).join(", ");
        let group_by = if is_grouped { format!("GROUP BY {group_by}") } else { group_by };
        let (from, tests) = (self.writer.from(scope)?, self.writer.conditions(scope)?);
        let sql =
            format!("SELECT {} FROM {from} WHERE {tests} {group_by} {order}", selection.list([]));
        let mut group = Group::default();
        self.writer.run(&sql, &mut |cells| {
            self.budget.spend(cells)?;
            selection.row(cells).map(|row| group.rows.push(row))
        })?;
        Ok(Level { groups: vec![group], children: Vec::new(), position: None })
    }
}

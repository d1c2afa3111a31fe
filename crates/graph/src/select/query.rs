//! Queries: `WITH`, set operations, and the clauses of a `SELECT`.

use std::collections::BTreeSet;

use sqlparser::ast::*;

use super::Engine;
use super::barrier::Nature;
use super::expression::{bare, joined};
use super::scope::{
    CommonTable, Level, Named, Piece, Rows, Slot, Translator, column_name, matching, names,
};
use crate::Result;

/// PostgreSQL's own limit is a little higher.
const COLUMNS_MAX: usize = 1600;

/// `words` and then `text`, unless that is empty.
pub fn clause(words: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" {words} {text}") }
}

/// A result's column is called after its field or its function.
fn title(expr: &Expr) -> String {
    match bare(expr) {
        Expr::Function(function) => function.name.to_string().to_lowercase(),
        Expr::Cast { expr, .. } | Expr::Collate { expr, .. } => title(expr),
        Expr::Identifier(name) => name.value.clone(),
        Expr::CompoundIdentifier(parts) if let Some(last) = parts.last() => last.value.clone(),
        other => format!("{:.60}", other.to_string()),
    }
}

/// The parts of other dialects, and those that write or lock.
fn oddity(select: &Select) -> Option<&'static str> {
    let parts = [
        ("INTO", select.into.is_some()),
        ("TOP", select.top.is_some()),
        ("EXCLUDE", select.exclude.is_some()),
        ("LATERAL VIEW", !select.lateral_views.is_empty()),
        ("PREWHERE", select.prewhere.is_some()),
        ("CONNECT BY", !select.connect_by.is_empty()),
        ("CLUSTER BY", !select.cluster_by.is_empty()),
        ("DISTRIBUTE BY", !select.distribute_by.is_empty()),
        ("SORT BY", !select.sort_by.is_empty()),
        ("QUALIFY", select.qualify.is_some()),
        ("SELECT AS", select.value_table_mode.is_some() || select.select_modifiers.is_some()),
    ];
    parts.into_iter().find_map(|(name, is_there)| is_there.then_some(name))
}

impl Translator<'_> {
    /// `defining` is the common table that may name itself within `query`.
    pub fn query(&mut self, query: &Query, defining: Option<usize>) -> Result<Rows> {
        let Query { with, body, order_by, limit_clause, fetch, locks, .. } = query;
        if let Some(lock) = locks.first() {
            return self.unsupported(lock);
        }
        let Query { for_clause, settings, format_clause, pipe_operators, .. } = query;
        if for_clause.is_some()
            || settings.is_some()
            || format_clause.is_some()
            || !pipe_operators.is_empty()
        {
            return self.unsupported("FOR, SETTINGS, FORMAT or |>");
        }
        let order = match order_by {
            None => &[][..],
            Some(OrderBy { kind: OrderByKind::Expressions(terms), interpolate: None }) => terms,
            Some(other) => return self.unsupported(other),
        };
        let outer = self.common_tables.len();
        let with = with.as_ref().map(|with| self.with(with)).transpose()?.unwrap_or_default();
        let rows = match &**body {
            SetExpr::Select(select) => self.select(select, order)?,
            compound => {
                let rows = self.set(compound, defining)?;
                let terms = self.order(order, |this, term| this.place_in(&rows.columns, term))?;
                Rows { sql: rows.sql + &clause("ORDER BY", &terms), ..rows }
            }
        };
        let limit = self.limit(limit_clause.as_ref(), fetch.as_ref())?;
        self.common_tables.truncate(outer);
        Ok(Rows { sql: format!("{with}{}{limit}", rows.sql), ..rows })
    }

    fn with(&mut self, With { recursive, cte_tables, .. }: &With) -> Result<String> {
        let mut definitions = Vec::new();
        for Cte { alias, query, materialized, .. } in cte_tables {
            let index = self.common_tables.len();
            let sql = format!("\"(common {index})\"");
            let renames = self.renames(alias)?;
            self.common_tables.push(CommonTable {
                name: alias.name.clone(),
                sql: sql.clone(),
                renames,
                columns: None,
                is_used: false,
            });
            let may_recur = *recursive || self.engine == Engine::Sqlite;
            let rows = self.query(query, may_recur.then_some(index))?;
            self.define(index, rows.columns)?;
            let keeping = match materialized {
                // One that names itself is never merged with anything.
                _ if self.common_tables[index].is_used => "",
                _ if self.storage.hides_rows() => "MATERIALIZED",
                Some(CteAsMaterialized::Materialized) => "MATERIALIZED",
                Some(CteAsMaterialized::NotMaterialized) => "NOT MATERIALIZED",
                None => "",
            };
            definitions.push(format!("{sql} AS {keeping} ({})", rows.sql));
        }
        Ok(format!(
            "WITH {}{} ",
            if *recursive { "RECURSIVE " } else { "" },
            definitions.join(", ")
        ))
    }

    fn define(&mut self, index: usize, columns: Vec<Named>) -> Result<()> {
        let columns = self.renamed(columns, &self.common_tables[index].renames)?;
        self.common_tables[index].columns = Some(columns);
        Ok(())
    }

    /// Its parts stay in their order, so the database's own precedence holds.
    fn set(&mut self, set: &SetExpr, defining: Option<usize>) -> Result<Rows> {
        let (left, op, quantifier, right) = match set {
            SetExpr::Select(select) => return self.select(select, &[]),
            SetExpr::Values(values) => return self.values(values),
            SetExpr::Query(query) => {
                let rows = self.query(query, defining)?;
                let start = if self.engine == Engine::Sqlite { "SELECT * FROM " } else { "" };
                return Ok(Rows { sql: format!("{start}({})", rows.sql), ..rows });
            }
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                (left, op, set_quantifier, right)
            }
            _ => return self.refuse("only a SELECT can be run here"),
        };
        let all = match quantifier {
            SetQuantifier::All => " ALL",
            SetQuantifier::Distinct | SetQuantifier::None => "",
            other => return self.unsupported(other),
        };
        let mut left = self.set(left, defining)?;
        if let Some(index) = defining {
            let unknown = |one: &Named| Named { piece: Piece::default(), ..one.clone() };
            self.define(index, left.columns.iter().map(unknown).collect())?;
        }
        let right = self.set(right, None)?;
        if left.columns.len() != right.columns.len() {
            return self.refuse(format!("each side of {op} must have as many columns"));
        }
        for (Named { piece, .. }, other) in left.columns.iter_mut().zip(right.columns) {
            piece.holds.take_if(|holds| Some(*holds) != other.piece.holds);
            piece.nature = Nature::Unknown;
        }
        Ok(Rows { sql: format!("{} {op}{all} {}", left.sql, right.sql), ..left })
    }

    fn values(&mut self, Values { rows, .. }: &Values) -> Result<Rows> {
        let lists = rows.iter().map(|row| Ok(format!("({})", joined(&self.all(&row.content)?))));
        let lists = lists.collect::<Result<Vec<_>>>()?;
        let named =
            |index| Named { name: column_name(index), piece: Piece::default(), uses: Vec::new() };
        let columns = (0..rows.first().map_or(0, |row| row.content.len())).map(named).collect();
        Ok(Rows { sql: format!("VALUES {}", lists.join(", ")), columns, relations: Vec::new() })
    }

    fn limit(&mut self, limit: Option<&LimitClause>, fetch: Option<&Fetch>) -> Result<String> {
        let (count, skipped) = match limit {
            None => (None, None),
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(other) => return self.unsupported(other),
        };
        let mut sql = clause("LIMIT", &self.optional(count)?);
        sql += &clause("OFFSET", &self.optional(skipped)?);
        match fetch {
            Some(odd @ Fetch { percent: true, .. }) => return self.unsupported(odd),
            Some(Fetch { quantity, with_ties, .. }) => {
                let count = quantity.as_ref().map(|count| self.expr(count)).transpose()?;
                let count = count.map_or("1".into(), |count| count.sql);
                let ties = if *with_ties { "WITH TIES" } else { "ONLY" };
                sql += &format!(" FETCH FIRST ({count}) ROWS {ties}");
            }
            None => {}
        }
        Ok(sql)
    }

    fn select(&mut self, select: &Select, order: &[OrderByExpr]) -> Result<Rows> {
        self.mark(select.select_token.0.span.start);
        if let Some(part) = oddity(select) {
            return self.unsupported(part);
        }
        let windows = select.named_window.iter().map(|window| window.0.value.clone()).collect();
        self.levels.push(Level { windows, ..Level::default() });
        let from = self.from(&select.from)?;

        let since = self.uses.len();
        let columns = self.projection(&select.projection)?;
        let mut shown = self.uses[since..].to_vec();
        if self.engine == Engine::Sqlite {
            let aliases = columns.iter().cloned();
            let enclosed = |one: Named| Named {
                piece: Piece { sql: format!("({})", one.piece.sql), ..one.piece },
                ..one
            };
            self.level().aliases = aliases.map(enclosed).collect();
        }
        let filter = select.selection.as_ref().map(|test| self.conditions(test)).transpose()?;

        let since = self.uses.len();
        let having = select.having.as_ref().map(|test| self.expr(test)).transpose()?;
        let having = having.map(|test| self.guarded_having(test.sql));
        let windows = self.windows(&select.named_window)?;
        let order = self.order(order, |this, term| this.sorted_by(&columns, term))?;
        let distinct = match &select.distinct {
            None | Some(Distinct::All) => String::new(),
            Some(Distinct::Distinct) => "DISTINCT ".into(),
            Some(Distinct::On(terms)) => {
                let terms = terms.iter().map(|term| self.sorted_by(&columns, term));
                format!("DISTINCT ON ({}) ", terms.collect::<Result<Vec<_>>>()?.join(", "))
            }
        };
        shown.extend(&self.uses[since..]);
        let groups = self.groups(&select.group_by, &columns, shown)?;

        let list = columns
            .iter()
            .enumerate()
            .map(|(index, Named { piece, .. })| format!("{} AS {}", piece.sql, column_name(index)));
        let clauses = [
            clause("FROM", &from),
            clause("WHERE", &filter.unwrap_or_default()),
            clause("GROUP BY", &groups),
            clause("HAVING", &having.unwrap_or_default()),
            clause("WINDOW", &windows),
            clause("ORDER BY", &order),
        ];
        let sql =
            format!("SELECT {distinct}{}{}", Vec::from_iter(list).join(", "), clauses.concat());
        Ok(Rows { sql, columns, relations: self.leave() })
    }

    fn projection(&mut self, items: &[SelectItem]) -> Result<Vec<Named>> {
        use SelectItemQualifiedWildcardKind::ObjectName;
        let mut columns = Vec::new();
        for item in items {
            let since = self.uses.len();
            let (name, piece) = match item {
                SelectItem::UnnamedExpr(Expr::Identifier(name)) => {
                    columns.push(self.column(std::slice::from_ref(name))?);
                    continue;
                }
                SelectItem::UnnamedExpr(Expr::CompoundIdentifier(parts)) => {
                    columns.push(self.column(parts)?);
                    continue;
                }
                SelectItem::UnnamedExpr(expr) => (title(expr), self.expr(expr)?),
                SelectItem::ExprWithAlias { expr, alias } => {
                    (alias.value.clone(), self.expr(expr)?)
                }
                SelectItem::Wildcard(options) if options.to_string().is_empty() => {
                    let all = self.level().columns.clone();
                    columns.extend(self.read_all(all)?);
                    continue;
                }
                SelectItem::QualifiedWildcard(ObjectName(table), options)
                    if options.to_string().is_empty() =>
                {
                    let table = self.sole("table", table)?;
                    let number = self.relation(table)?;
                    columns.extend(self.read_all(self.relations[number].columns.clone())?);
                    continue;
                }
                other => return self.unsupported(other),
            };
            columns.push(Named { name, piece, uses: self.uses[since..].to_vec() });
        }
        if !(1..=COLUMNS_MAX).contains(&columns.len()) {
            return self
                .refuse(format!("a SELECT has from 1 to {COLUMNS_MAX} columns that you may read"));
        }
        Ok(columns)
    }

    fn read_all(&mut self, columns: Vec<Named>) -> Result<Vec<Named>> {
        columns.iter().try_for_each(|column| self.read(column).map(drop))?;
        Ok(columns)
    }

    /// The index of the result's column that `term` is the number or the name of.
    fn result_column(&mut self, columns: &[Named], term: &Expr) -> Result<Option<usize>> {
        match bare(term) {
            Expr::Value(ValueWithSpan { value: Value::Number(digits, _), span }) => {
                self.mark(span.start);
                let place = digits.parse().ok().filter(|place| (1..=columns.len()).contains(place));
                match place {
                    Some(place) => Ok(Some(place - 1)),
                    None => self.refuse(format!("the result has no column {digits:.20}")),
                }
            }
            Expr::Identifier(name) => {
                self.mark(name.span.start);
                let places = matching(&name.value, names(columns));
                let slot_at = |place: &usize| columns[*place].piece.slot;
                // One column that is selected twice is still one.
                match places.first().filter(|first| slot_at(first).is_some()) {
                    Some(first) if places.iter().all(|one| slot_at(one) == slot_at(first)) => {
                        Ok(Some(*first))
                    }
                    _ => self.find(columns, &name.value),
                }
            }
            _ => Ok(None),
        }
    }

    fn sorted_by(&mut self, columns: &[Named], term: &Expr) -> Result<String> {
        match self.result_column(columns, term)? {
            Some(index) => Ok((index + 1).to_string()),
            None => Ok(self.expr(term)?.sql),
        }
    }

    /// What is no plain `SELECT` is sorted only by its own columns.
    fn place_in(&mut self, columns: &[Named], term: &Expr) -> Result<String> {
        match (self.result_column(columns, term)?, bare(term)) {
            (Some(index), _) => Ok((index + 1).to_string()),
            (_, Expr::Collate { expr, collation }) if self.engine == Engine::Sqlite => {
                Ok(format!("{} {}", self.place_in(columns, expr)?, self.collation(collation)?))
            }
            (_, Expr::Identifier(name)) => self.unknown("column", &name.value, names(columns)),
            _ => {
                self.refuse("a UNION or the like is sorted by the names or numbers of its columns")
            }
        }
    }

    pub fn order(
        &mut self,
        terms: &[OrderByExpr],
        mut translate: impl FnMut(&mut Self, &Expr) -> Result<String>,
    ) -> Result<String> {
        let terms = terms.iter().map(|term @ OrderByExpr { expr, options, with_fill }| {
            let direction = match options.sort {
                None | Some(OrderBySort::Asc) if with_fill.is_none() => "",
                Some(OrderBySort::Desc) if with_fill.is_none() => " DESC",
                _ => return self.unsupported(term),
            };
            let nulls =
                options.nulls_first.map(|first| if first { " NULLS FIRST" } else { " NULLS LAST" });
            Ok(format!("{}{direction}{}", translate(self, expr)?, nulls.unwrap_or_default()))
        });
        Ok(terms.collect::<Result<Vec<_>>>()?.join(", "))
    }

    /// `shown` is what the clauses after the grouping read.
    fn groups(&mut self, by: &GroupByExpr, columns: &[Named], shown: Vec<Slot>) -> Result<String> {
        let terms = match by {
            GroupByExpr::Expressions(terms, modifiers) if modifiers.is_empty() => terms,
            other => return self.unsupported(other),
        };
        let (mut groups, mut slots) = (Vec::new(), Vec::new());
        for term in terms {
            let Piece { sql, slot, .. } = self.group(columns, term)?;
            groups.push(sql);
            slots.extend(slot);
        }
        // PostgreSQL knows that a table's key fixes its other columns, but not a subquery's.
        let fixed = BTreeSet::from_iter(shown).into_iter().filter(|slot @ &(number, _)| {
            self.engine == Engine::Postgres
                && !slots.contains(slot)
                && self.is_keyed(number, &slots)
        });
        groups.extend(
            fixed.map(|(number, index)| self.relations[number].columns[index].piece.sql.clone()),
        );
        Ok(groups.join(", "))
    }

    fn group(&mut self, columns: &[Named], term: &Expr) -> Result<Piece> {
        let (kind, sets) = match bare(term) {
            Expr::Rollup(sets) => ("ROLLUP", sets),
            Expr::Cube(sets) => ("CUBE", sets),
            Expr::GroupingSets(sets) => ("GROUPING SETS", sets),
            // Here a table's column comes before the result's.
            Expr::Identifier(name)
                if !matching(&name.value, names(&self.level().columns)).is_empty() =>
            {
                return self.expr(term);
            }
            _ => {
                let Some(index) = self.result_column(columns, term)? else {
                    return self.expr(term);
                };
                return Ok(Piece { sql: (index + 1).to_string(), ..columns[index].piece.clone() });
            }
        };
        let sets = sets.iter().map(|set| {
            let terms = set.iter().map(|term| self.group(columns, term));
            Ok(format!("({})", joined(&terms.collect::<Result<Vec<_>>>()?)))
        });
        Ok(format!("{kind} ({})", sets.collect::<Result<Vec<_>>>()?.join(", ")).into())
    }

    /// Whether `slots` have the whole key of this relation's node.
    fn is_keyed(&self, number: usize, slots: &[Slot]) -> bool {
        let relation = &self.relations[number];
        let Some(node) = relation.node else { return false };
        let (mapping, fields) = (&self.graph.mapping.nodes[node], &self.visible.nodes[node].fields);
        let index_of = |key: &String| fields.get_index_of(mapping.field_of(key)?.0);
        let is_there = |key| index_of(key).is_some_and(|index| slots.contains(&(number, index)));
        !mapping.key.is_empty() && mapping.key.iter().all(is_there)
    }
}

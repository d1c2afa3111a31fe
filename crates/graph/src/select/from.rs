//! `FROM`: tables, subqueries, functions, and how they are joined.

use filtrera::graph::Node;
use sqlparser::ast::*;

use super::Engine;
use super::barrier::Nature;
use super::expression::joined;
use super::scope::{Named, Piece, Relation, Translator, column_name, matching, names};
use super::statement::reading_name;
use crate::{FieldType, Result};

const RELATIONS_MAX: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Inner,
    Left,
    Right,
    Full,
}

fn column(name: &str, piece: Piece) -> Named {
    Named { name: name.into(), piece, uses: Vec::new() }
}

impl<'a> Translator<'a> {
    pub fn from(&mut self, items: &[TableWithJoins]) -> Result<String> {
        let items = items.iter().map(|item| self.joins(item));
        Ok(items.collect::<Result<Vec<_>>>()?.join(", "))
    }

    fn joins(&mut self, TableWithJoins { relation, joins }: &TableWithJoins) -> Result<String> {
        use JoinOperator::*;
        let start = self.level().columns.len();
        let mut sql = self.factor(relation)?;
        for join in joins {
            let (words, side, constraint) = match &join.join_operator {
                Join(on) | Inner(on) => ("JOIN", Side::Inner, on),
                CrossJoin(on) => ("CROSS JOIN", Side::Inner, on),
                Left(on) | LeftOuter(on) => ("LEFT JOIN", Side::Left, on),
                Right(on) | RightOuter(on) => ("RIGHT JOIN", Side::Right, on),
                FullOuter(on) => ("FULL JOIN", Side::Full, on),
                _ => return self.unsupported(join),
            };
            // SQLite tests the rows of such a join's tables only after it.
            if self.engine == Engine::Sqlite && matches!(side, Side::Right | Side::Full) {
                self.level().must_fence = true;
            }
            let middle = self.level().columns.len();
            sql += &format!(" {words} {}", self.factor(&join.relation)?);
            let shared = match constraint {
                JoinConstraint::None => continue,
                JoinConstraint::On(test) => {
                    self.level().nearest = if self.engine == Engine::Postgres { start } else { 0 };
                    sql += &format!(" ON {}", self.conditions(test)?);
                    self.level().nearest = 0;
                    continue;
                }
                JoinConstraint::Using(written) => {
                    let written =
                        written.iter().map(|name| Ok(self.sole("column", name)?.value.clone()));
                    written.collect::<Result<_>>()?
                }
                JoinConstraint::Natural => {
                    let (left, right) = self.level().columns[start..].split_at(middle - start);
                    names(left)
                        .filter(|name| !matching(name, names(right)).is_empty())
                        .cloned()
                        .collect()
                }
                JoinConstraint::UsingAlias(..) => return self.unsupported(join),
            };
            sql += &format!(" ON {}", self.using(shared, [start, middle], side)?);
        }
        Ok(sql)
    }

    /// Makes one of each pair of columns. Those of the two sides begin at `start` and `middle`.
    fn using(
        &mut self,
        shared: Vec<String>,
        [start, middle]: [usize; 2],
        side: Side,
    ) -> Result<String> {
        let mut right = self.level().columns.split_off(middle);
        let mut left = self.level().columns.split_off(start);
        let mut tests = vec!["TRUE".to_owned()];
        for (count, name) in shared.iter().enumerate() {
            let place_in = |columns: &[Named]| match self.find(columns, name)? {
                Some(place) => Ok(place),
                None => self.unknown("column", name, names(columns)),
            };
            let (place, other) = (place_in(&left)?, place_in(&right)?);
            let (ours, theirs, since) = (left.remove(place), right.remove(other), self.uses.len());
            let mut pair = [self.read(&ours)?, self.read(&theirs)?];
            let nature = self.compared(&mut pair);
            let sql = format!("{} = {}", pair[0].sql, pair[1].sql);
            tests.push(self.guarded(Piece { nature, ..sql.into() }, since, true));
            let merged = match side {
                Side::Inner | Side::Left => ours,
                Side::Right => theirs,
                Side::Full => {
                    let sql = format!("coalesce({})", joined(&pair));
                    let piece = Piece { holds: ours.piece.holds, ..sql.into() };
                    Named { piece, uses: self.uses[since..].to_vec(), ..ours }
                }
            };
            left.insert(
                if self.engine == Engine::Postgres { count.min(left.len()) } else { place },
                merged,
            );
        }
        self.level().columns.extend(left.into_iter().chain(right));
        Ok(tests.join(" AND "))
    }

    fn factor(&mut self, factor: &TableFactor) -> Result<String> {
        match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_ordinality,
                with_hints,
                partitions,
                index_directives,
                version: None,
                json_path: None,
                sample: None,
                inheritance: None,
            } if with_hints.is_empty() && partitions.is_empty() && index_directives.is_empty() => {
                let name = self.sole("table", name)?;
                let Some(TableFunctionArgs { args, .. }) = args else {
                    return self.table(name, alias.as_ref());
                };
                let arguments = self.arguments(args)?;
                self.function_table(&name.value, &arguments, *with_ordinality, alias.as_ref())
            }
            TableFactor::Function { name, args, with_ordinality, alias, .. } => {
                let (name, arguments) = (self.sole("function", name)?, self.arguments(args)?);
                self.function_table(&name.value, &arguments, *with_ordinality, alias.as_ref())
            }
            TableFactor::UNNEST {
                alias, array_exprs, with_offset: false, with_ordinality, ..
            } => {
                let arguments = self.all(array_exprs)?;
                self.function_table("unnest", &arguments, *with_ordinality, alias.as_ref())
            }
            TableFactor::Derived { lateral, subquery, alias, sample: None } => {
                let out_of_reach = if *lateral { None } else { self.levels.pop() };
                let rows = self.query(subquery, None)?;
                self.levels.extend(out_of_reach);
                let number = self.enter("", rows.columns, None, alias.as_ref())?;
                let lateral = if *lateral { "LATERAL " } else { "" };
                Ok(format!("{lateral}({}) r{number}", self.fenced(rows.sql)))
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                Ok(format!("({})", self.joins(table_with_joins)?))
            }
            other => self.unsupported(other),
        }
    }

    fn table(&mut self, name: &Ident, alias: Option<&TableAlias>) -> Result<String> {
        let wanted = name.value.to_lowercase();
        let mut defined = self.common_tables.iter_mut().rev().filter(|one| one.columns.is_some());
        if let Some(common) = defined.find(|one| one.name.value.to_lowercase() == wanted) {
            common.is_used = true;
            let (sql, columns) = (common.sql.clone(), common.columns.clone().unwrap_or_default());
            return Ok(format!("{sql} r{}", self.enter(&name.value, columns, None, alias)?));
        }
        let visible = self.visible;
        let sets = visible.nodes.values().map(|node| &node.set);
        let [place] = matching(&name.value, sets.clone())[..] else {
            let common = self.common_tables.iter().map(|one| &one.name.value);
            return self.unknown("table", &name.value, sets.chain(common));
        };
        let node = &visible.nodes[place];
        let number = self.enter(&node.set, self.columns_of(node), Some(&node.name), alias)?;
        Ok(format!("{} r{number}", reading_name(number)))
    }

    fn columns_of(&self, node: &Node) -> Vec<Named> {
        let stored = self.storage.node(&node.name);
        let columns = node.fields.iter().map(|(name, field)| {
            let family = stored.and_then(|stored| stored.fields.get(name)?.family.clone());
            let holds = Some(FieldType { kind: field.kind, is_list: field.is_list });
            let nature = family.map(Nature::Column).unwrap_or_default();
            column(name, Piece { holds, nature, ..Piece::default() })
        });
        columns.collect()
    }

    fn function_table(
        &mut self,
        name: &str,
        arguments: &[Piece],
        is_numbered: bool,
        alias: Option<&TableAlias>,
    ) -> Result<String> {
        let mut known = self.engine.vocabulary().tables.iter();
        let found = known.find_map(|(names, columns)| Some((names.find(name)?, columns)));
        let Some((name, own)) = found else { return self.unsupported(format!("{name}(…)")) };
        let mut titles = Vec::from_iter(own.all());
        if titles.is_empty() {
            titles.push(alias.map_or(name, |alias| &alias.name.value));
        }
        titles.extend(is_numbered.then_some("ordinality"));
        let columns = titles.iter().map(|title| column(title, Piece::default())).collect();
        let (number, arguments) = (self.enter(name, columns, None, alias)?, joined(arguments));
        if self.engine == Engine::Postgres {
            let numbered = if is_numbered { " WITH ORDINALITY" } else { "" };
            let columns = Vec::from_iter((0..titles.len()).map(column_name)).join(", ");
            return Ok(format!("pg_catalog.{name}({arguments}){numbered} r{number} ({columns})"));
        }
        // SQLite cannot rename such a table's columns.
        let start = self.level().columns.len() - titles.len();
        for (index, title) in titles.iter().enumerate() {
            self.relations[number].columns[index].piece.sql = format!("r{number}.\"{title}\"");
            self.level().columns[start + index] = self.relations[number].columns[index].clone();
        }
        Ok(format!("{name}({arguments}) r{number}"))
    }

    pub fn renames(&mut self, alias: &TableAlias) -> Result<Vec<Ident>> {
        self.mark(alias.name.span.start);
        if alias.at.is_some() || alias.columns.iter().any(|one| one.data_type.is_some()) {
            return self.unsupported(alias);
        }
        Ok(alias.columns.iter().map(|one| one.name.clone()).collect())
    }

    pub fn renamed(&self, mut columns: Vec<Named>, renames: &[Ident]) -> Result<Vec<Named>> {
        if renames.len() > columns.len() {
            let [named, count] = [renames.len(), columns.len()];
            return self.refuse(format!("{named} columns are named, and there are {count}"));
        }
        columns.iter_mut().zip(renames).for_each(|(one, name)| one.name = name.value.clone());
        Ok(columns)
    }

    /// Brings a relation into the `SELECT` at hand, and gives its number.
    fn enter(
        &mut self,
        name: &str,
        columns: Vec<Named>,
        node: Option<&'a str>,
        alias: Option<&TableAlias>,
    ) -> Result<usize> {
        let number = self.relations.len();
        if number == RELATIONS_MAX {
            return self.refuse(format!(
                "a query reads from at most {RELATIONS_MAX} tables and subqueries"
            ));
        }
        let renames = alias.map(|alias| self.renames(alias)).transpose()?.unwrap_or_default();
        let mut columns = self.renamed(columns, &renames)?;
        self.expand(names(&columns).map(String::len).sum())?;
        for (index, Named { piece, uses, .. }) in columns.iter_mut().enumerate() {
            piece.sql = format!("r{number}.{}", column_name(index));
            (piece.slot, *uses) = (Some((number, index)), vec![(number, index)]);
            if !matches!(piece.nature, Nature::Column(_)) {
                piece.nature = Nature::Unknown;
            }
        }
        let is_a_table =
            node.and_then(|node| self.storage.node(node)).is_some_and(|one| !one.is_view);
        self.hazards += usize::from(!is_a_table);
        self.level().relations.push(number);
        self.level().columns.extend_from_slice(&columns);
        let name = alias.map_or(name, |alias| &alias.name.value).into();
        self.relations.push(Relation { name, columns, node, is_fenced: false });
        Ok(number)
    }
}

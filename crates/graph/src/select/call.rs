//! Calls of functions, in all their spellings, and windows.

use filtrera::suggestion;
use sqlparser::ast::*;

use super::Engine;
use super::barrier::Nature;
use super::expression::joined;
use super::query::clause;
use super::scope::{Piece, Translator, matching};
use super::vocabulary::{ARGUMENT_NAMES, CHOOSERS, SEARCHERS, Vocabulary};
use crate::{Result, sqlite};

impl Translator<'_> {
    pub fn call(&mut self, call: &Expr) -> Result<Piece> {
        let is_sqlite = self.engine == Engine::Sqlite;
        let (name, arguments): (_, Vec<&Expr>) = match call {
            Expr::Function(function) => return self.function(function),
            Expr::Extract { field, expr, .. } if !is_sqlite => {
                let time = self.expr(expr)?;
                let sql = format!("EXTRACT({} FROM {})", self.unit(field)?, time.sql);
                return Ok(Piece { nature: Nature::derived([&time], false), ..sql.into() });
            }
            Expr::Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                ("ceil", vec![expr])
            }
            Expr::Floor {
                expr,
                field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime),
            } => ("floor", vec![expr]),
            Expr::Position { expr, r#in } => {
                (if is_sqlite { "instr" } else { "strpos" }, vec![r#in, expr])
            }
            Expr::Substring {
                expr, substring_from: Some(from), substring_for, shorthand, ..
            } => {
                let arguments = [&**expr, from].into_iter().chain(substring_for.as_deref());
                (if *shorthand { "substr" } else { "substring" }, arguments.collect())
            }
            Expr::Substring { expr, substring_from: None, substring_for: Some(count), .. } => {
                ("left", vec![expr, count])
            }
            Expr::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                let arguments = [&**expr, overlay_what, overlay_from].into_iter();
                ("overlay", arguments.chain(overlay_for.as_deref()).collect())
            }
            Expr::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ if is_sqlite => "trim",
                    _ => "btrim",
                };
                let characters =
                    trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                (name, [&**expr].into_iter().chain(characters).collect())
            }
            other => return self.unsupported(other),
        };
        let (name, mut arguments) = (self.function_name(name)?, self.all(arguments)?);
        let nature = self.prepare(name, &mut arguments);
        Ok(Piece { nature, ..format!("{}({})", self.qualified(name), joined(&arguments)).into() })
    }

    fn function_name(&self, name: &str) -> Result<&'static str> {
        let Vocabulary { scalars, others, keywords, tables, .. } = self.engine.vocabulary();
        let of_tables = tables.iter().map(|(names, _)| names);
        let mut known =
            [scalars, others, keywords].into_iter().chain(of_tables).flat_map(|one| one.all());
        let hint = known.clone();
        known.find(|known| known.eq_ignore_ascii_case(name)).map_or_else(
            || {
                let hint = suggestion(name, hint);
                self.refuse(format!(
                    "`{name:.128}` is not among the functions that a query may use{hint}"
                ))
            },
            Ok,
        )
    }

    /// So that no function of the database's owner is taken for it.
    fn qualified(&self, name: &str) -> String {
        let has_schema = self.engine == Engine::Postgres
            && self.engine.vocabulary().keywords.find(name).is_none();
        format!("{}{name}", if has_schema { "pg_catalog." } else { "" })
    }

    /// Makes the arguments fit for this function, and gives the nature of its call.
    fn prepare(&self, name: &str, arguments: &mut [Piece]) -> Nature {
        let sought = if matches!(name, "like" | "glob") { 0 } else { 1 };
        let is_search = self.engine == Engine::Sqlite && SEARCHERS.find(name).is_some();
        if let Some(Piece { sql, .. }) = arguments.get_mut(sought).filter(|_| is_search) {
            *sql = sqlite::needle(sql);
        }
        let Vocabulary { scalars, .. } = self.engine.vocabulary();
        let is_steady = scalars.find(name).is_some() || name.starts_with("current_");
        if is_steady { Nature::derived(&*arguments, false) } else { Nature::Unknown }
    }

    pub fn arguments(&mut self, arguments: &[FunctionArg]) -> Result<Vec<Piece>> {
        let arguments = arguments.iter().map(|argument| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.expr(expr),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => Ok("*".to_owned().into()),
            FunctionArg::Named { name, arg: FunctionArgExpr::Expr(expr), .. }
            | FunctionArg::ExprNamed {
                name: Expr::Identifier(name),
                arg: FunctionArgExpr::Expr(expr),
                ..
            } if let Some(name) = ARGUMENT_NAMES.find(&name.value) => self
                .expr(expr)
                .map(|piece| Piece { sql: format!("{name} => {}", piece.sql), ..piece }),
            FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(table)) => self.refuse(
                format!("`{:.80}.*` is no argument; name one of its columns", table.to_string()),
            ),
            other => self.unsupported(other),
        });
        arguments.collect()
    }

    fn function(&mut self, function: &Function) -> Result<Piece> {
        let Function { name, parameters, args, within_group, filter, null_treatment, over, .. } =
            function;
        let written = self.sole("function", name)?;
        let (mark, name) = (self.mark(written.span.start), self.function_name(&written.value)?);
        let start = mark + &self.qualified(name);
        let FunctionArgumentList { duplicate_treatment, args, clauses } = match args {
            _ if *parameters != FunctionArguments::None || null_treatment.is_some() => {
                return self.unsupported(function);
            }
            FunctionArguments::None if self.engine.vocabulary().keywords.find(name).is_some() => {
                return Ok(Piece { nature: self.prepare(name, &mut []), ..start.into() });
            }
            FunctionArguments::Subquery(query) if name == "array" => {
                return Ok(format!("{start}({})", self.query(query, None)?.sql).into());
            }
            FunctionArguments::List(list) => list,
            _ => return self.unsupported(function),
        };
        let mut arguments = self.arguments(args)?;
        let nature = self.prepare(name, &mut arguments);
        let is_distinct = *duplicate_treatment == Some(DuplicateTreatment::Distinct);
        let order = match &clauses[..] {
            [] => String::new(),
            [FunctionArgumentClause::OrderBy(terms)] => self.sorting(terms)?,
            _ => return self.unsupported(function),
        };
        let distinct = if is_distinct { "DISTINCT " } else { "" };
        let mut sql = format!("{start}({distinct}{}{order})", joined(&arguments));
        if !within_group.is_empty() {
            sql += &format!(" WITHIN GROUP ({})", self.sorting(within_group)?);
        }
        if let Some(test) = filter {
            sql += &format!(" FILTER (WHERE {})", self.expr(test)?.sql);
        }
        sql += &match over {
            Some(WindowType::WindowSpec(window)) => format!(" OVER ({})", self.window(window)?),
            Some(WindowType::NamedWindow(name)) => format!(" OVER {}", self.window_name(name)?),
            None => String::new(),
        };

        let mut chosen = arguments.iter().enumerate().filter(|(index, _)| {
            *index != 1 || !matches!(name, "lag" | "lead" | "nth_value" | "nullif")
        });
        let holds = arguments
            .first()
            .and_then(|first| first.holds)
            .filter(|_| CHOOSERS.find(name).is_some());
        let holds = holds.filter(|_| chosen.all(|(_, one)| one.holds == holds));
        Ok(Piece { holds, nature, ..sql.into() })
    }

    fn sorting(&mut self, terms: &[OrderByExpr]) -> Result<String> {
        Ok(clause("ORDER BY", &self.order(terms, |this, term| Ok(this.expr(term)?.sql))?))
    }

    fn window_name(&mut self, name: &Ident) -> Result<String> {
        self.mark(name.span.start);
        let known = self.levels.last().map_or(&[][..], |level| &level.windows);
        match matching(&name.value, known.iter())[..] {
            [index] => Ok(format!("w{index}")),
            _ => self.unknown("window", &name.value, known.iter()),
        }
    }

    pub fn windows(&mut self, windows: &[NamedWindowDefinition]) -> Result<String> {
        let windows =
            windows.iter().enumerate().map(|(index, NamedWindowDefinition(_, window))| {
                let window = match window {
                    NamedWindowExpr::WindowSpec(window) => self.window(window)?,
                    NamedWindowExpr::NamedWindow(name) => self.window_name(name)?,
                };
                Ok(format!("w{index} AS ({window})"))
            });
        Ok(windows.collect::<Result<Vec<_>>>()?.join(", "))
    }

    fn window(&mut self, window: &WindowSpec) -> Result<String> {
        let WindowSpec { window_name, partition_by, order_by, window_frame } = window;
        let base = window_name.as_ref().map(|name| self.window_name(name)).transpose()?;
        let mut sql =
            base.unwrap_or_default() + &clause("PARTITION BY", &joined(&self.all(partition_by)?));
        sql += &self.sorting(order_by)?;
        if let Some(WindowFrame { units, start_bound, end_bound }) = window_frame {
            let end = end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
            sql +=
                &format!(" {units} BETWEEN {} AND {}", self.bound(start_bound)?, self.bound(end)?);
        }
        Ok(sql)
    }

    fn bound(&mut self, bound: &WindowFrameBound) -> Result<String> {
        let (distance, word) = match bound {
            WindowFrameBound::CurrentRow => return Ok("CURRENT ROW".into()),
            WindowFrameBound::Preceding(distance) => (distance, "PRECEDING"),
            WindowFrameBound::Following(distance) => (distance, "FOLLOWING"),
        };
        let distance = distance.as_ref().map(|distance| self.expr(distance)).transpose()?;
        Ok(format!("{} {word}", distance.map_or("UNBOUNDED".into(), |distance| distance.sql)))
    }
}

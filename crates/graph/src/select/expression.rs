//! Expressions. Each is written with the brackets that the caller gave it and no others, so it
//! binds by the database's own rules, should the parser's differ.

use filtrera::ScalarType;
use regex::regex;
use sqlparser::ast::*;

use super::Engine;
use super::barrier::Nature;
use super::query::clause;
use super::scope::{Piece, Translator};
use super::vocabulary::UNITS;
use crate::cell::Cell;
use crate::{Result, sqlite};

/// Without the brackets around it.
pub fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

pub fn joined(pieces: &[Piece]) -> String {
    Vec::from_iter(pieces.iter().map(|piece| &*piece.sql)).join(", ")
}

fn not(is_negated: bool) -> &'static str {
    if is_negated { "NOT " } else { "" }
}

fn text_of(expr: &Expr) -> Option<&str> {
    let Expr::Value(ValueWithSpan { value, .. }) = bare(expr) else { return None };
    if let Value::SingleQuotedString(text) = value { Some(text) } else { None }
}

/// Whether only its `FROM` and `WHERE` are ever worked out, when it is asked if it has a row.
fn is_a_mere_search(query: &Query) -> bool {
    let Query { with: None, order_by: None, limit_clause: None, fetch: None, body, .. } = query
    else {
        return false;
    };
    let SetExpr::Select(select) = &**body else { return false };
    let is_idle = |item: &SelectItem| {
        use Expr::{CompoundIdentifier, Identifier, Value};
        matches!(
            item,
            SelectItem::Wildcard(_)
                | SelectItem::UnnamedExpr(Value(_) | Identifier(_) | CompoundIdentifier(_))
        )
    };
    select.projection.iter().all(is_idle)
        && (select.distinct.is_none() && select.having.is_none() && select.named_window.is_empty())
        && select.group_by == GroupByExpr::Expressions(Vec::new(), Vec::new())
}

impl Translator<'_> {
    /// Of `WHERE` or `ON`.
    pub fn conditions(&mut self, all: &Expr) -> Result<String> {
        let (mut pending, mut tests) = (vec![all], Vec::new());
        while let Some(test) = pending.pop().map(bare) {
            if let Expr::BinaryOp { left, op: BinaryOperator::And, right } = test {
                pending.extend([&**right, left]);
                continue;
            }
            let since = self.uses.len();
            let is_equality = matches!(test, Expr::BinaryOp { op: BinaryOperator::Eq, .. });
            let piece = self.expr(test)?;
            tests.push(self.guarded(piece, since, is_equality));
        }
        Ok(tests.join(" AND "))
    }

    pub fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Piece>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// Empty if there is none.
    pub fn optional(&mut self, expr: Option<&Expr>) -> Result<String> {
        Ok(joined(&self.all(expr)?))
    }

    pub fn expr(&mut self, expr: &Expr) -> Result<Piece> {
        match expr {
            Expr::Identifier(name) => Ok(self.column(std::slice::from_ref(name))?.piece),
            Expr::CompoundIdentifier(parts) => Ok(self.column(parts)?.piece),
            Expr::Value(value) => self.literal(value),
            Expr::Nested(inner) => {
                self.expr(inner).map(|piece| Piece { sql: format!("({})", piece.sql), ..piece })
            }
            Expr::UnaryOp { op, expr } => self.unary(op, expr),
            Expr::BinaryOp { left, op, right } => self.binary(left, op, right),
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Cast {
                kind: CastKind::Cast | CastKind::DoubleColon,
                expr,
                data_type,
                format: None,
            } => self.expr(expr).and_then(|piece| self.cast(piece, data_type)),
            Expr::TypedString(TypedString { data_type, value, .. }) => {
                self.literal(value).and_then(|piece| self.cast(piece, data_type))
            }
            Expr::Interval(interval) => self.interval(interval),
            Expr::Collate { expr, collation } => {
                Ok(format!("{} {}", self.expr(expr)?.sql, self.collation(collation)?).into())
            }
            Expr::AtTimeZone { timestamp, time_zone } => {
                let parts = self.all([&**timestamp, time_zone])?;
                let sql = format!("{} AT TIME ZONE {}", parts[0].sql, parts[1].sql);
                Ok(Piece { nature: Nature::derived(&parts, false), ..sql.into() })
            }
            Expr::Subquery(query) => {
                let rows = self.query(query, None)?;
                let holds = rows.columns.first().and_then(|column| column.piece.holds);
                Ok(Piece { holds, ..format!("({})", rows.sql).into() })
            }
            Expr::Tuple(items) => Ok(format!("({})", joined(&self.all(items)?)).into()),
            Expr::Array(Array { elem, .. }) if self.engine == Engine::Postgres => {
                Ok(format!("ARRAY[{}]", joined(&self.all(elem)?)).into())
            }
            Expr::CompoundFieldAccess { root, access_chain } if self.engine == Engine::Postgres => {
                self.subscripted(root, access_chain)
            }
            _ => self.test(expr),
        }
    }

    fn test(&mut self, test: &Expr) -> Result<Piece> {
        let (operand, words) = match test {
            Expr::IsNull(operand) => (operand, "IS NULL"),
            Expr::IsNotNull(operand) => (operand, "IS NOT NULL"),
            Expr::IsTrue(operand) => (operand, "IS TRUE"),
            Expr::IsNotTrue(operand) => (operand, "IS NOT TRUE"),
            Expr::IsFalse(operand) => (operand, "IS FALSE"),
            Expr::IsNotFalse(operand) => (operand, "IS NOT FALSE"),
            Expr::IsDistinctFrom(left, right) => {
                return self.comparison(left, "IS DISTINCT FROM", right);
            }
            Expr::IsNotDistinctFrom(left, right) => {
                return self.comparison(left, "IS NOT DISTINCT FROM", right);
            }
            Expr::Between { expr, negated, low, high } => {
                let (parts, nature) = self.operands([&**expr, low, high])?;
                let [value, low, high] = [0, 1, 2].map(|index| &parts[index].sql);
                let sql = format!("{value} {}BETWEEN {low} AND {high}", not(*negated));
                return Ok(Piece { nature, ..sql.into() });
            }
            Expr::In { expr, target: InTarget::List(items), negated, global: false } => {
                let (parts, nature) = self.operands([&**expr].into_iter().chain(items))?;
                let sql = format!("{} {}IN ({})", parts[0].sql, not(*negated), joined(&parts[1..]));
                return Ok(Piece { nature, ..sql.into() });
            }
            Expr::In { expr, target: InTarget::Subquery(query), negated, global: false } => {
                let (value, rows) = (self.expr(expr)?.sql, self.query(query, None)?.sql);
                return Ok(format!("{value} {}IN ({rows})", not(*negated)).into());
            }
            Expr::Exists { subquery, negated } => return self.exists(subquery, *negated),
            Expr::AnyOp { left, compare_op, right, .. } => {
                return self.quantified(left, compare_op, "ANY", right);
            }
            Expr::AllOp { left, compare_op, right } => {
                return self.quantified(left, compare_op, "ALL", right);
            }
            Expr::Like { negated, any, expr, pattern, escape_char } => {
                return self.like(
                    [expr, pattern],
                    ("LIKE", *negated, *any),
                    escape_char.as_deref(),
                );
            }
            Expr::ILike { negated, any, expr, pattern, escape_char } => {
                return self.like(
                    [expr, pattern],
                    ("ILIKE", *negated, *any),
                    escape_char.as_deref(),
                );
            }
            Expr::SimilarTo { negated, expr, pattern, escape_char } => {
                return self.like(
                    [expr, pattern],
                    ("SIMILAR TO", *negated, false),
                    escape_char.as_deref(),
                );
            }
            other => return self.call(other),
        };
        let operand = self.expr(operand)?;
        Ok(Piece {
            nature: Nature::logical([&operand]),
            ..format!("{} {words}", operand.sql).into()
        })
    }

    fn quoted(&self, text: &str) -> Result<String> {
        if text.contains('\0') {
            return self.refuse("a text cannot hold a NUL");
        }
        let text = text.replace('\'', "''");
        Ok(match self.engine {
            // This form means the same under any setting.
            Engine::Postgres => format!("E'{}'", text.replace('\\', r"\\")),
            Engine::Sqlite => format!("'{text}'"),
        })
    }

    fn literal(&mut self, ValueWithSpan { value, span }: &ValueWithSpan) -> Result<Piece> {
        let mark = self.mark(span.start);
        let number = regex!(r"^([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$");
        let sql = match value {
            Value::Number(digits, false) if number.is_match(digits) => digits.clone(),
            Value::SingleQuotedString(text)
            | Value::EscapedStringLiteral(text)
            | Value::UnicodeStringLiteral(text)
            | Value::DollarQuotedString(DollarQuotedString { value: text, .. }) => {
                self.quoted(text)?
            }
            Value::Boolean(truth) => truth.to_string(),
            Value::Null => "NULL".into(),
            other => return self.unsupported(other),
        };
        Ok(Piece { nature: Nature::Literal, ..(mark + &sql).into() })
    }

    fn operator(&self, operator: &impl ToString) -> Result<String> {
        let written = operator.to_string();
        match self.engine.vocabulary().operators.find(&written.replace(' ', "+")) {
            Some(_) => Ok(written),
            None => self.unsupported(written),
        }
    }

    fn unary(&mut self, op: &UnaryOperator, operand: &Expr) -> Result<Piece> {
        let operand = self.expr(operand)?;
        let nature = match op {
            UnaryOperator::Not => Nature::logical([&operand]),
            // PostgreSQL takes `+ '1'` for a float.
            _ => Nature::derived([&operand], *op == UnaryOperator::Minus),
        };
        Ok(Piece { nature, ..format!("{} {}", self.operator(op)?, operand.sql).into() })
    }

    fn binary(&mut self, left: &Expr, op: &BinaryOperator, right: &Expr) -> Result<Piece> {
        use BinaryOperator::*;
        match op {
            Eq | NotEq | Lt | LtEq | Gt | GtEq | Is | IsNot => {
                return self.comparison(left, &self.operator(op)?, right);
            }
            Glob => return self.like([left, right], ("GLOB", false, false), None),
            _ => {}
        }
        let parts = self.all([left, right])?;
        let nature = match op {
            And | Or => Nature::logical(&parts),
            _ => Nature::derived(&parts, matches!(op, Plus | Minus | Multiply | Divide)),
        };
        let sql = format!("{} {} {}", parts[0].sql, self.operator(op)?, parts[1].sql);
        Ok(Piece { nature, ..sql.into() })
    }

    /// What is compared with one another, and the nature of that test.
    fn operands<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(Vec<Piece>, Nature)> {
        let exprs = Vec::from_iter(exprs);
        let mut parts = self.all(exprs.iter().copied())?;
        // SQLite compares times and UUIDs as text, so a value must be spelt as the field is.
        let holds =
            parts.iter().find_map(|part| part.holds).filter(|_| self.engine == Engine::Sqlite);
        if let Some(kind) =
            holds.map(|holds| holds.kind).filter(|&kind| kind.is_time() || kind == ScalarType::Uuid)
        {
            for (part, expr) in parts.iter_mut().zip(exprs) {
                let spelt = text_of(expr)
                    .and_then(|text| sqlite::as_compared(&Cell::Text(text.into()), kind));
                if let Some(text) = spelt {
                    part.sql = self.quoted(&text)?;
                }
            }
        }
        let nature = self.compared(&mut parts);
        Ok((parts, nature))
    }

    fn comparison(&mut self, left: &Expr, operator: &str, right: &Expr) -> Result<Piece> {
        let (parts, nature) = self.operands([left, right])?;
        Ok(Piece { nature, ..format!("{} {operator} {}", parts[0].sql, parts[1].sql).into() })
    }

    fn exists(&mut self, query: &Query, is_negated: bool) -> Result<Piece> {
        let hazards = self.hazards;
        let rows = self.query(query, None)?;
        let sql = format!("{}EXISTS ({})", not(is_negated), rows.sql);
        let is_harmless = self.hazards == hazards && is_a_mere_search(query);
        let Some(level) = self.levels.last_mut().filter(|_| is_harmless) else {
            return Ok(sql.into());
        };
        level.merged.extend(rows.relations);
        Ok(Piece { nature: Nature::Harmless, ..sql.into() })
    }

    fn quantified(
        &mut self,
        left: &Expr,
        op: &BinaryOperator,
        word: &str,
        right: &Expr,
    ) -> Result<Piece> {
        let (left, op) = (self.expr(left)?.sql, self.operator(op)?);
        let right = match right {
            Expr::Subquery(query) => self.query(query, None)?.sql,
            list => self.expr(list)?.sql,
        };
        Ok(format!("{left} {op} {word} ({right})").into())
    }

    fn like(
        &mut self,
        [text, pattern]: [&Expr; 2],
        (word, is_negated, is_any): (&str, bool, bool),
        escape: Option<&Expr>,
    ) -> Result<Piece> {
        let (text, mut pattern) = (self.expr(text)?.sql, self.expr(pattern)?.sql);
        if self.engine == Engine::Sqlite {
            pattern = sqlite::needle(&pattern);
        }
        let (not, any) = (not(is_negated), if is_any { "ANY " } else { "" });
        let escape = clause("ESCAPE", &self.optional(escape)?);
        Ok(format!("{text} {not}{word} {any}{pattern}{escape}").into())
    }

    fn case(
        &mut self,
        operand: Option<&Expr>,
        arms: &[CaseWhen],
        other: Option<&Expr>,
    ) -> Result<Piece> {
        let mut sql = format!("CASE {}", self.optional(operand)?);
        for CaseWhen { condition, result } in arms {
            sql += &format!(" WHEN {} THEN {}", self.expr(condition)?.sql, self.expr(result)?.sql);
        }
        Ok(format!("{sql}{} END", clause("ELSE", &self.optional(other)?)).into())
    }

    fn cast(&mut self, piece: Piece, to: &DataType) -> Result<Piece> {
        let written = to.to_string();
        let parts = regex!(r"^([A-Za-z][A-Za-z0-9 ]*)(\([0-9]+(?:, ?[0-9]+)?\))?(\[\])?$")
            .captures(&written);
        let types = self.engine.vocabulary().types;
        if parts.is_none_or(|parts| types.find(&parts[1].replace(' ', "+")).is_none()) {
            let types = Vec::from_iter(types.all()).join(", ").replace('+', " ");
            return self
                .refuse(format!("nothing is cast to `{written:.60}`; the types are {types}"));
        }
        let sql = format!("CAST({} AS {written})", piece.sql);
        Ok(Piece { nature: Nature::derived([&piece], false), ..sql.into() })
    }

    pub fn collation(&mut self, name: &ObjectName) -> Result<String> {
        let name = &self.sole("collation", name)?.value;
        match self.engine.vocabulary().collations.find(name) {
            Some(known) => Ok(format!("COLLATE \"{known}\"")),
            None => self.unsupported(format!("COLLATE {name}")),
        }
    }

    pub fn unit(&self, unit: &DateTimeField) -> Result<&'static str> {
        let written = unit.to_string();
        UNITS.find(written.trim_matches('\'')).map_or_else(|| self.unsupported(written), Ok)
    }

    fn interval(&mut self, interval: &Interval) -> Result<Piece> {
        let Interval { value, leading_field, last_field, .. } = interval;
        let has_precision =
            interval.leading_precision.or(interval.fractional_seconds_precision).is_some();
        let Some(text) =
            text_of(value).filter(|_| !has_precision && self.engine == Engine::Postgres)
        else {
            return self.unsupported(interval);
        };
        let units = leading_field.iter().chain(last_field).map(|unit| self.unit(unit));
        let units = units.collect::<Result<Vec<_>>>()?.join(" TO ");
        let sql = format!("INTERVAL {} {units}", self.quoted(text)?);
        Ok(Piece { nature: Nature::Literal, ..sql.into() })
    }

    fn subscripted(&mut self, root: &Expr, mut chain: &[AccessExpr]) -> Result<Piece> {
        let list = match (root, chain) {
            (Expr::Identifier(table), [AccessExpr::Dot(Expr::Identifier(name)), rest @ ..]) => {
                chain = rest;
                self.column(&[table.clone(), name.clone()])?.piece
            }
            _ => self.expr(root)?,
        };
        let mut sql = format!("({})", list.sql);
        for step in chain {
            sql += &match step {
                AccessExpr::Subscript(Subscript::Index { index }) => {
                    format!("[{}]", self.expr(index)?.sql)
                }
                AccessExpr::Subscript(Subscript::Slice {
                    lower_bound,
                    upper_bound,
                    stride: None,
                }) => {
                    let from = self.optional(lower_bound.as_ref())?;
                    format!("[{from} : {}]", self.optional(upper_bound.as_ref())?)
                }
                other => return self.unsupported(other),
            };
        }
        Ok(sql.into())
    }
}

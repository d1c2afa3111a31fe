//! `query` and its clauses.

use super::lexer::Lexeme;
use super::parser::{Parsed, Parser};
use super::tree::*;
use crate::diagnostic::Problem;
use crate::graph::Measure;
use crate::resolve::Flow;

const CLAUSES: [&str; 4] = ["filter", "orderBy", "navigate", "summarize"];

impl Parser<'_> {
    pub fn at_query(&self) -> bool {
        let set = self.ahead(if self.is_ahead(1, "?") { 2 } else { 1 });
        let names_set = matches!(set.lexeme, Lexeme::Name(_)) && !set.starts_line;
        self.peek().is_some() && self.is_ahead(0, "query") && names_set
    }

    pub fn query(&mut self) -> Parsed<Expr> {
        let indent = self.ahead(0).indent;
        let start = self.advance();
        let (passes_on, root) = (self.eat("?"), self.navigation(indent)?);
        let query = Expr::new(self.since(start), Form::Query(root, Flow::default()));
        Ok(if passes_on { self.extend(query, Form::PassOn) } else { query })
    }

    /// An edge and its clauses: those on its line, and on lines indented at least to `margin`.
    fn navigation(&mut self, margin: usize) -> Parsed<Navigation> {
        let edge = self.name()?;
        let fields = self.at("(").then(|| self.bracketed(")", |parser, _| parser.label()));
        let mut navigation = Navigation {
            edge,
            fields: fields.transpose()?.unwrap_or_default(),
            filter: None,
            order_by: None,
            summary: None,
            children: Vec::new(),
        };
        while let Some(clause) = CLAUSES.into_iter().find(|clause| self.is_ahead(0, clause))
            && !self.is_ahead(1, "=")
            && self.next_line().is_none_or(|indent| indent >= margin)
        {
            let indent = self.ahead(0).indent;
            let keyword = self.advance();
            self.cross_line();
            let is_repeated = match clause {
                "filter" => navigation.filter.replace(self.clause()?).is_some(),
                "orderBy" => navigation.order_by.replace(self.clause()?).is_some(),
                "summarize" => navigation.summary.replace(self.summary()?).is_some(),
                _ => {
                    navigation.children.push(self.nested(|parser| parser.navigation(indent + 1))?);
                    false
                }
            };
            if is_repeated {
                let message = format!("`{}` already has a `{clause}`", navigation.edge.text);
                return Err(Problem::new(keyword, message));
            }
        }
        Ok(navigation)
    }

    fn clause(&mut self) -> Parsed<Clause> {
        Ok(Clause { text: self.term(None)?, flow: Flow::default() })
    }

    fn summary(&mut self) -> Parsed<Vec<Column>> {
        let totals = self.columns(&Measure::TOTALS)?;
        if !self.is_ahead(0, "by") {
            return Ok(totals);
        }
        self.advance();
        Ok(self.columns(&Measure::GROUPS)?.into_iter().chain(totals).collect())
    }

    /// `{ name = field measure, … }`. A count needs no field, and a group no measure or name.
    fn columns(&mut self, measures: &[Measure]) -> Parsed<Vec<Column>> {
        if !self.at("{") {
            let example = "summarize { revenue = total sum } by { month = createdAt month }";
            return Err(self.expected("`{`").hint(format!("for example: `{example}`")));
        }
        self.bracketed("}", |parser, _| {
            let limit = "a column is one field of the node, and what to take of it; map a view to \
                         add up an expression or to group across tables";
            let name = parser.label()?;
            let field = match parser.eat("=") {
                true => parser.label().map_err(|problem| problem.hint(limit))?,
                false => name.clone(),
            };
            let written = measures.iter().find(|measure| parser.eat_word(measure.name()));
            let (field, measure) = match written {
                Some(&measure) => (Some(field), measure),
                None if parser.at(".") || parser.at("*") => {
                    return Err(parser.expected("`,` or `}`").hint(limit));
                }
                None if measures.contains(&Measure::Value) => (Some(field), Measure::Value),
                None if &*field.text == "count" => (None, Measure::Count),
                None => return Err(parser.expected("`sum`, `min`, `max`, `average` or `count`")),
            };
            Ok(Column { name, field, measure })
        })
    }
}

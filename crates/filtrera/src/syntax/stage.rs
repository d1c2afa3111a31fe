//! `match`, `select`, `where`, `reduce`, `order by` and `join`.

use super::parser::{Parsed, Parser};
use super::tree::*;

impl Parser<'_> {
    /// Carries on from `value` to the end of the line.
    pub fn stages(&mut self, mut value: Expr) -> Parsed<Expr> {
        let start = self.ahead(0).span;
        loop {
            value = self.or(Some(value))?;
            if self.peek().is_none() || !self.is_stage_ahead() {
                let is_stuck = self.ahead(0).starts_line && self.ahead(0).span == start;
                if is_stuck && self.peek().is_some() {
                    return Err(self.expected("a stage or a filter to continue the line above"));
                }
                return Ok(value);
            }
            value = if self.eat("match") {
                let arms = self.arms()?;
                self.extend(value, |subject| Form::Match(Some(subject), arms))
            } else {
                let stage = self.stage()?;
                self.extend(value, |input| Form::Stage(input, stage))
            };
        }
    }

    fn stage(&mut self) -> Parsed<Stage> {
        Ok(if self.eat("select") {
            Stage::Select(self.function_or_term()?)
        } else if self.eat("where") {
            if self.eat("is") {
                Stage::WhereIs(self.union_type()?.into())
            } else {
                Stage::Where(self.function_or_term()?)
            }
        } else if self.eat("reduce") {
            let start =
                (!self.at("using")).then(|| self.negatable(None, Self::term)).transpose()?;
            self.cross_line();
            self.expect("using")?;
            Stage::Reduce { start, step: self.function_or_term()? }
        } else if self.eat("join") {
            Stage::Join(self.join()?)
        } else {
            self.advance();
            self.advance();
            Stage::OrderBy(self.sort_keys()?)
        })
    }

    fn sort_keys(&mut self) -> Parsed<Vec<SortKey>> {
        let mut keys = Vec::new();
        loop {
            let mut path = vec![self.member()?];
            while self.eat(".") {
                path.push(self.member()?);
            }
            let is_descending = !self.eat_word("asc") && self.eat_word("desc");
            keys.push(SortKey { path, is_descending });
            // In a record, a comma may lead to the next field instead.
            let is_key = self.is_label_ahead(1) && !self.ahead(1).starts_line;
            if !(is_key && !self.is_ahead(2, "=") && self.eat(",")) {
                return Ok(keys);
            }
        }
    }

    fn join(&mut self) -> Parsed<Join> {
        let is_the_list = self.is_ahead(1, "on") || self.is_ahead(1, "as");
        let kinds = ["inner", "left", "right", "outer"];
        let kind = kinds.into_iter().find(|kind| !is_the_list && self.eat_word(kind));
        let right = self.term(None)?;
        let right_name = self.eat("as").then(|| self.name()).transpose()?;
        self.expect("on")?;
        Ok(Join {
            keeps_left: matches!(kind, Some("left" | "outer")),
            keeps_right: matches!(kind, Some("right" | "outer")),
            right,
            right_name,
            on: self.member()?,
        })
    }

    pub fn arms(&mut self) -> Parsed<Vec<Arm>> {
        let Some(level) = self.next_line().filter(|&indent| indent > self.anchor) else {
            return Err(self.expected("the arms").hint("each arm goes on its own line, indented"));
        };
        self.nested(|parser| {
            let mut arms = Vec::new();
            while arms.is_empty() || parser.next_line() == Some(level) && !parser.is_closer_ahead()
            {
                parser.begin();
                arms.push(parser.arm()?);
            }
            Ok(arms)
        })
    }

    fn arm(&mut self) -> Parsed<Arm> {
        let pattern = if self.at("when") || self.at("|>") { Vec::new() } else { self.pattern()? };
        let guard = self.guard()?;
        self.expect("|>").map_err(|e| e.hint("an arm is written `pattern |> result`"))?;
        Ok(Arm { pattern, guard, body: self.hanging_body()? })
    }

    fn pattern(&mut self) -> Parsed<Vec<Slot>> {
        if self.is_ahead(1, ":") && !self.at("(") {
            let name = Some(self.name()?);
            self.advance();
            return Ok(vec![Slot { name, annotation: Some(self.union_type()?.into()) }]);
        }
        let TypeExpr { kind, span } = self.union_type()?;
        Ok(match *kind {
            TypeForm::Tuple(slots) => slots,
            _ => vec![Slot { name: None, annotation: Some(TypeExpr { kind, span }.into()) }],
        })
    }
}

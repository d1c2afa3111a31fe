//! Operators, chains and terms.
//!
//! A `seed` is the result of the lines above, which stands in for the first term of a line.

use std::sync::{Arc, OnceLock};

use super::lexer::Lexeme;
use super::parser::{Margin, Parsed, Parser};
use super::tree::*;
use crate::diagnostic::Problem;
use crate::graph::Comparison;
use crate::value::{Duration, Scalar, Unit};

type Seed = Option<Expr>;

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        let start = self.ahead(0).span;
        let first = if self.at_lambda() {
            return self.lambda(Self::inline_body);
        } else if self.eat("match") {
            let arms = self.arms()?;
            Expr::new(self.since(start), Form::Match(None, arms))
        } else if self.at_query() {
            self.query()?
        } else {
            self.or(None)?
        };
        self.stages(first)
    }

    pub fn lambda(&mut self, body: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let start = self.ahead(0).span;
        let slots = self.parameters()?;
        self.expect("=>")?;
        let lambda = Lambda { side: Side::Right, slots, guard: None, body: body(self)? };
        Ok(Expr::new(self.since(start), Form::Lambda(Arc::new(lambda))))
    }

    /// Wraps what has been parsed so far in the form that it turned out to begin.
    pub fn extend(&self, first: Expr, form: impl FnOnce(Expr) -> Form) -> Expr {
        Expr::new(self.since(first.span), form(first))
    }

    /// Takes a binary operator. A line that ends in one continues.
    fn eat_operator(&mut self, symbol: &str) -> bool {
        self.eat(symbol).then(|| self.cross_line()).is_some()
    }

    pub fn or(&mut self, seed: Seed) -> Parsed<Expr> {
        let mut left = self.and(seed)?;
        while self.eat_operator("or") {
            let right = self.and(None)?;
            left = self.extend(left, |left| Form::Or(left, right));
        }
        Ok(left)
    }

    fn and(&mut self, seed: Seed) -> Parsed<Expr> {
        let mut left = self.not(seed)?;
        while self.eat_operator("and") {
            let right = self.not(None)?;
            left = self.extend(left, |left| Form::And(left, right));
        }
        Ok(left)
    }

    fn not(&mut self, seed: Seed) -> Parsed<Expr> {
        let start = self.ahead(0).span;
        if seed.is_none() && self.eat("not") {
            let operand = self.nested(|parser| parser.not(None))?;
            return Ok(Expr::new(self.since(start), Form::Not(operand)));
        }
        let left = self.sum(seed)?;
        if self.eat("is") {
            let tested = self.union_type()?.into();
            return Ok(self.extend(left, |left| Form::Is(left, tested)));
        }
        let Some(test) = Comparison::ALL.into_iter().find(|c| self.eat_operator(c.symbol())) else {
            return Ok(left);
        };
        let right = self.sum(None)?;
        if Comparison::ALL.iter().any(|next| self.at(next.symbol())) {
            let problem = Problem::new(self.ahead(0).span, "comparisons do not chain");
            return Err(problem.hint("join two comparisons with `and`"));
        }
        Ok(self.extend(left, |left| Form::Compare(test, left, right)))
    }

    fn sum(&mut self, seed: Seed) -> Parsed<Expr> {
        self.arithmetic(seed, [Operator::Add, Operator::Subtract], |parser, seed| {
            parser.arithmetic(seed, [Operator::Multiply, Operator::Divide], |parser, seed| {
                parser.negatable(seed, Self::chain)
            })
        })
    }

    fn arithmetic(
        &mut self,
        seed: Seed,
        operators: [Operator; 2],
        operand: fn(&mut Self, Seed) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let mut left = operand(self, seed)?;
        while let Some(operator) = operators.into_iter().find(|o| self.eat_operator(o.symbol())) {
            let right = operand(self, None)?;
            left = self.extend(left, |left| Form::Arithmetic(operator, left, right));
        }
        Ok(left)
    }

    pub fn negatable(
        &mut self,
        seed: Seed,
        operand: fn(&mut Self, Seed) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let start = self.ahead(0).span;
        if seed.is_some() || !self.eat("-") {
            return operand(self, seed);
        }
        let negated = self.nested(|parser| parser.negatable(None, operand))?;
        Ok(Expr::new(self.since(start), Form::Negate(negated)))
    }

    fn chain(&mut self, seed: Seed) -> Parsed<Expr> {
        let mut value = self.term(seed)?;
        loop {
            value = if self.eat_operator("with") {
                let additions = self.term(None)?;
                self.extend(value, |value| Form::With(value, additions))
            } else if self.eat("as") {
                let name = self.name()?;
                self.extend(value, |value| Form::Named(value, name))
            } else if self.eat("::") {
                let Label { text, span } = self.name()?;
                let target = TypeExpr { kind: Box::new(TypeForm::Name(text)), span }.into();
                self.extend(value, |value| Form::Convert(value, target))
            } else if self.eat("?") {
                self.extend(value, Form::PassOn)
            } else if self.at_term() {
                let next = self.function_or_term()?;
                self.extend(value, |value| Form::Beside(value, next))
            } else {
                return Ok(value);
            };
        }
    }

    fn at_term(&self) -> bool {
        match self.peek() {
            Some(Lexeme::Fixed(text)) => ["(", "[", "{", "true", "false", "nothing"].contains(text),
            Some(Lexeme::Name(_)) => !self.is_stage_ahead(),
            Some(Lexeme::Literal(_) | Lexeme::Regex(_) | Lexeme::TemplateStart) => true,
            _ => false,
        }
    }

    pub fn function_or_term(&mut self) -> Parsed<Expr> {
        if self.at_lambda() { self.lambda(Self::inline_body) } else { self.term(None) }
    }

    pub fn term(&mut self, seed: Seed) -> Parsed<Expr> {
        let mut value = seed.map_or_else(|| self.primary(), Ok)?;
        loop {
            value = if self.eat(".") {
                let member = self.member()?;
                self.extend(value, |value| Form::Field(value, member))
            } else if !matches!(*value.kind, Form::Literal(_)) && self.eat("?") {
                // After a tool's name it is for the whole call, and so is left to the chain.
                self.extend(value, Form::PassOn)
            } else if self.eat("->") {
                let key = self.primary()?;
                self.extend(value, |value| Form::Index(value, key))
            } else if self.at("(") && !self.ahead(0).follows_space && !self.at_lambda() {
                let argument = self.primary()?;
                self.extend(value, |value| Form::Call(value, argument))
            } else {
                return Ok(value);
            };
        }
    }

    pub fn member(&mut self) -> Parsed<Member> {
        Ok(Member { label: self.label()?, slot: OnceLock::new() })
    }

    pub fn literal(&mut self) -> Option<Scalar> {
        let literal = match self.peek()? {
            Lexeme::Literal(literal) => literal.clone(),
            Lexeme::Fixed("true") => true.into(),
            Lexeme::Fixed("false") => false.into(),
            Lexeme::Fixed("nothing") => Scalar::Nothing,
            _ => return None,
        };
        self.advance();
        if let (Scalar::Number(count), Some(Lexeme::Name(word))) = (&literal, self.peek())
            && let Some(unit) = Unit::named(word)
        {
            self.advance();
            return Some(Duration { count: *count, unit }.into());
        }
        Some(literal)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.ahead(0).span;
        let form = match self.peek().cloned() {
            Some(Lexeme::Name(_)) => Form::Name(self.name()?.text, Place::Unresolved),
            Some(Lexeme::Regex(regex)) => {
                self.advance();
                Form::Regex(regex)
            }
            Some(Lexeme::TemplateStart) => self.template()?,
            Some(Lexeme::Fixed("(")) => {
                match <[_; 1]>::try_from(self.bracketed(")", Self::body)?) {
                    Ok([mut only]) => std::mem::replace(&mut *only.kind, Form::Invalid),
                    Err(items) => Form::Tuple(items),
                }
            }
            Some(Lexeme::Fixed("[")) => Form::List(self.bracketed("]", Self::body)?),
            Some(Lexeme::Fixed("{")) => self.record_or_map()?,
            _ => Form::Literal(self.literal().ok_or_else(|| self.expected("a value"))?),
        };
        Ok(Expr::new(self.since(start), form))
    }

    fn record_or_map(&mut self) -> Parsed<Form> {
        if self.is_ahead(1, "}") || self.is_label_ahead(1) && !self.is_ahead(2, "->") {
            return self.bracketed("}", Self::field).map(Form::Record);
        }
        let entry = |parser: &mut Self, margin| {
            let key = parser.primary()?;
            parser.expect("->").map_err(|e| e.hint("a map is written `{ 'key' -> value }`"))?;
            Ok((key, parser.body(margin)?))
        };
        self.bracketed("}", entry).map(Form::Map)
    }

    fn field(&mut self, margin: Margin) -> Parsed<(Label, Expr)> {
        let label = self.label()?;
        let example = |e: Problem| e.hint(format!("a field is written `{} = value`", label.text));
        self.expect("=").map_err(example)?;
        Ok((label, self.body(margin)?))
    }

    fn template(&mut self) -> Parsed<Form> {
        self.advance();
        let mut pieces = Vec::new();
        loop {
            match self.peek().cloned() {
                Some(Lexeme::TemplatePiece(text)) => {
                    self.advance();
                    pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
                }
                Some(Lexeme::Fixed("{")) => {
                    let start = self.ahead(0).span;
                    let Ok([hole]) = <[_; 1]>::try_from(self.bracketed("}", Self::body)?) else {
                        let problem = Problem::new(self.since(start), "a hole holds one value");
                        return Err(
                            problem.hint("for braces as text, begin the template with `$$`")
                        );
                    };
                    pieces.push(Piece::Hole(hole));
                }
                Some(Lexeme::TemplateEnd) => {
                    self.advance();
                    return Ok(Form::Template(pieces));
                }
                _ => return Err(self.expected("the end of the template")),
            }
        }
    }
}

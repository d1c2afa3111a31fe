//! Files, statements, and the bodies that hang from them.

use std::sync::Arc;

use super::lexer::Lexeme;
use super::parser::{Margin, Parsed, Parser};
use super::tree::*;
use crate::diagnostic::Problem;
use crate::value::Scalar;

impl Parser<'_> {
    pub fn file(mut self, problems: &mut Vec<Problem>) -> Vec<Item> {
        let mut items = Vec::new();
        while !self.is_finished() {
            self.begin();
            let (start, indent) = (self.ahead(0).span, self.anchor);
            let stand_in = self.stand_in();
            match self.item().and_then(|item| self.end_of_line().map(|()| item)) {
                Ok(item) => items.push(item),
                Err(problem) => {
                    problems.push(problem);
                    items.extend(stand_in);
                    self.recover(start, indent);
                }
            }
        }
        items
    }

    /// What takes the place of the next item if it is broken, so its uses are no further errors.
    fn stand_in(&self) -> Option<Item> {
        let span = self.ahead(1).span;
        let invalid = Expr::new(span, Form::Invalid);
        if self.at("from") {
            return Some(Item::Statement(Statement::From(invalid)));
        }
        let Lexeme::Name(name) = self.ahead(1).lexeme else { return None };
        let name = Label { text: name.into(), span };
        let definition = Definition { name, annotation: None, value: Some(Arc::new(invalid)) };
        match self.peek()? {
            Lexeme::Fixed("export") => Some(Item::Export(definition)),
            Lexeme::Fixed("let" | "param") => Some(Item::Statement(Statement::Let(definition))),
            _ => None,
        }
    }

    fn end_of_line(&self) -> Parsed<()> {
        self.peek().map_or(Ok(()), |_| Err(self.expected("the end of the line")))
    }

    fn item(&mut self) -> Parsed<Item> {
        if self.eat("import") {
            self.import()
        } else if self.eat("param") {
            self.param().map(Item::Param)
        } else if self.eat("export") {
            self.definition().map(Item::Export)
        } else if self.at("let") || self.at("from") {
            self.statement().map(Item::Statement)
        } else {
            Err(self.expected("`let`, `from`, `param`, `import` or `export`"))
        }
    }

    fn import(&mut self) -> Parsed<Item> {
        if !self.at("{") {
            return self.path().map(Item::ImportLibrary);
        }
        let names = self.bracketed("}", |parser, _| parser.name())?;
        self.expect("from")?;
        Ok(Item::ImportNames { names, path: self.path()? })
    }

    fn path(&mut self) -> Parsed<Label> {
        match self.peek().cloned() {
            Some(Lexeme::Literal(Scalar::Text(text))) => Ok(Label { text, span: self.advance() }),
            _ => Err(self.expected("a module's name in quotes")),
        }
    }

    fn param(&mut self) -> Parsed<Definition> {
        let name = self.name()?;
        let annotation = self.annotation()?;
        let default = self.eat("=").then(|| self.hanging_body()).transpose()?.map(Arc::new);
        if annotation.is_none() && default.is_none() {
            let example = format!("write `param {}: text`, or give it a default", name.text);
            return Err(self.expected("a type").hint(example));
        }
        Ok(Definition { name, annotation, value: default })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        if self.eat("let") {
            return self.definition().map(Statement::Let);
        }
        self.expect("from")?;
        self.hanging_body().map(Statement::From)
    }

    fn definition(&mut self) -> Parsed<Definition> {
        let name = self.name()?;
        let annotation = self.annotation()?;
        let value = if self.eat("=") || annotation.is_none() && self.eat("|>") {
            Some(self.hanging_body()?)
        } else if annotation.is_some() {
            None
        } else if self.at("(") || matches!(self.peek(), Some(Lexeme::Name(_))) {
            Some(self.function()?)
        } else {
            return Err(self.expected("`=`"));
        };
        Ok(Definition { name, annotation, value: value.map(Arc::new) })
    }

    fn function(&mut self) -> Parsed<Expr> {
        let start = self.ahead(0).span;
        let slots = self.parameters()?;
        let guard = self.guard()?;
        let side = if self.eat("|>") {
            Side::Left
        } else if self.eat("=>") {
            Side::Right
        } else {
            return Err(self.expected("`=>` or `|>`"));
        };
        let lambda = Lambda { side, slots, guard, body: self.hanging_body()? };
        Ok(Expr::new(self.since(start), Form::Lambda(Arc::new(lambda))))
    }

    pub fn parameters(&mut self) -> Parsed<Vec<Slot>> {
        if !self.at("(") {
            return Ok(vec![Slot { name: Some(self.name()?), annotation: None }]);
        }
        self.bracketed(")", |parser, _| {
            let name = (!parser.at(":")).then(|| parser.name()).transpose()?;
            Ok(Slot { name, annotation: parser.annotation()? })
        })
    }

    pub fn guard(&mut self) -> Parsed<Option<Expr>> {
        let condition = |parser: &mut Self| {
            parser.allows_lambda = false;
            parser.or(None)
        };
        self.eat("when").then(|| self.nested(condition)).transpose()
    }

    /// The body of a statement or an arm.
    pub fn hanging_body(&mut self) -> Parsed<Expr> {
        self.body(Margin::Indent(self.anchor + 1))
    }

    /// A block or an expression, and the lines that carry on from it.
    pub fn body(&mut self, margin: Margin) -> Parsed<Expr> {
        self.nested(|parser| {
            if parser.at_lambda() {
                return parser.lambda(|parser| parser.body(margin));
            }
            let mut result = parser.inline_body()?;
            while parser.continues(margin) {
                parser.begin();
                result = parser.stages(result)?;
            }
            Ok(result)
        })
    }

    /// The rest of this line or, if there is none, the block below it.
    pub fn inline_body(&mut self) -> Parsed<Expr> {
        self.nested(|parser| match parser.next_line() {
            None => parser.expression(),
            Some(indent) if indent > parser.anchor => parser.block(),
            Some(_) => Err(parser.expected("a value").hint("indent the lines that belong to it")),
        })
    }

    fn block(&mut self) -> Parsed<Expr> {
        let (start, outer) = (self.ahead(0).span, self.anchor);
        let is_statement = |parser: &Self| {
            matches!(parser.ahead(0).lexeme, Lexeme::Fixed("let" | "from"))
                && !parser.is_ahead(1, "=")
        };
        if !is_statement(self) {
            self.begin();
            return self.body(Margin::Indent(self.anchor));
        }
        let mut statements = Vec::new();
        while self.next_line().is_some_and(|indent| indent > outer) && is_statement(self) {
            self.begin();
            statements.push(self.statement()?);
        }
        if !statements.iter().any(|statement| matches!(statement, Statement::From(_))) {
            let problem = Problem::new(start, "this block has no `from`, so it has no value");
            return Err(problem.hint("end it with `from` and its result"));
        }
        Ok(Expr::new(self.since(start), Form::Block(statements)))
    }
}

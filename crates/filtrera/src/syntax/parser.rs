//! The cursor over tokens, and the rules of layout.
//!
//! An expression stops at the end of its line: the cursor hides the next line until whoever has a
//! claim on it (a block, a pipeline, the arms of a match, brackets) enters it.

use super::lexer::{Lexeme, Token};
use super::tree::Label;
use crate::deep;
use crate::diagnostic::{Problem, Span};
use crate::value::Text;

/// A level of brackets takes three of these.
const NESTING_MAX: usize = 400;

pub type Parsed<T> = Result<T, Problem>;

/// What decides whether a line continues the body above it.
#[derive(Clone, Copy)]
pub enum Margin {
    /// In a statement, an arm or a pipeline: any line indented this far.
    Indent(usize),
    /// In brackets: a line that starts right of this column, where the item began.
    Item(usize),
}

pub struct Parser<'s> {
    tokens: Vec<Token<'s>>,
    /// For each `(`, the position of its `)`.
    closers: Vec<Option<usize>>,
    position: usize,
    /// The position of the token whose line was last entered.
    entered: usize,
    /// The indentation of the line where the current statement, arm, item or pipeline line began.
    pub anchor: usize,
    /// In a guard, `=>` belongs to the definition.
    pub allows_lambda: bool,
    nesting: usize,
}

impl<'s> Parser<'s> {
    pub fn new(tokens: Vec<Token<'s>>) -> Self {
        let mut closers = vec![None; tokens.len()];
        let mut open = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            match token.lexeme {
                Lexeme::Fixed("(") => open.push(position),
                Lexeme::Fixed(")") => {
                    open.pop().into_iter().for_each(|o| closers[o] = Some(position))
                }
                _ => {}
            }
        }
        Self {
            tokens,
            closers,
            position: 0,
            entered: 0,
            anchor: 0,
            allows_lambda: true,
            nesting: 0,
        }
    }

    /// The token `distance` ahead, whatever line it is on.
    pub fn ahead(&self, distance: usize) -> &Token<'s> {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn is_ahead(&self, distance: usize, text: &str) -> bool {
        matches!(self.ahead(distance).lexeme, Lexeme::Fixed(t) | Lexeme::Name(t) if t == text)
    }

    /// The next token, unless it is on a line not yet entered.
    pub fn peek(&self) -> Option<&Lexeme<'s>> {
        let token = self.ahead(0);
        let is_hidden = token.starts_line && self.entered != self.position;
        (!is_hidden && !matches!(token.lexeme, Lexeme::End)).then_some(&token.lexeme)
    }

    /// The indentation of the next line, if this one is finished.
    pub fn next_line(&self) -> Option<usize> {
        (self.peek().is_none() && !self.is_finished()).then(|| self.ahead(0).indent)
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.ahead(0).lexeme, Lexeme::End)
    }

    /// Goes on to the next token, whatever line it is on.
    pub fn cross_line(&mut self) {
        self.entered = self.position;
    }

    /// Begins a statement, arm, item or pipeline line at the next token.
    pub fn begin(&mut self) {
        self.cross_line();
        self.anchor = self.ahead(0).indent;
    }

    pub fn advance(&mut self) -> Span {
        let span = self.ahead(0).span;
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    /// From `start` to the end of the last token read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    /// Whether the next token is this reserved word or symbol.
    pub fn at(&self, text: &str) -> bool {
        matches!(self.peek(), Some(Lexeme::Fixed(found)) if *found == text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.at(text).then(|| self.advance()).is_some()
    }

    /// Takes a word that is a keyword only here.
    pub fn eat_word(&mut self, word: &str) -> bool {
        (self.peek().is_some() && self.is_ahead(0, word)).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, wanted: &str) -> Problem {
        let found = match self.peek() {
            Some(Lexeme::Mistake(message)) => return Problem::new(self.ahead(0).span, message),
            Some(Lexeme::Name(text) | Lexeme::Fixed(text)) => format!("`{text}`"),
            Some(Lexeme::Literal(literal)) => format!("a {} literal", literal.type_name()),
            Some(Lexeme::Regex(_)) => "a regex".into(),
            Some(_) => "a template".into(),
            None => {
                let last = self.tokens[self.position.saturating_sub(1)].span;
                return Problem::new(last, format!("expected {wanted} after this"));
            }
        };
        let problem = Problem::new(self.ahead(0).span, format!("expected {wanted}, found {found}"));
        match self.peek() {
            Some(Lexeme::Fixed("&")) => problem.hint("conditions are joined with `and`"),
            Some(Lexeme::Fixed("|")) => problem.hint("conditions are joined with `or`"),
            Some(Lexeme::Fixed("?")) => problem.hint("use `match` to choose between values"),
            Some(Lexeme::Fixed("=")) => problem.hint("values are compared with `==`"),
            _ => problem,
        }
    }

    pub fn name(&mut self) -> Parsed<Label> {
        match self.peek() {
            Some(Lexeme::Name(_)) => self.label(),
            _ if self.peek().is_some() && self.is_label_ahead(0) => {
                Err(self.expected("a name").hint("backticks make a reserved word a name"))
            }
            _ => Err(self.expected("a name")),
        }
    }

    /// A name or a reserved word.
    pub fn label(&mut self) -> Parsed<Label> {
        match self.peek() {
            Some(&(Lexeme::Name(text) | Lexeme::Fixed(text))) if self.is_label_ahead(0) => {
                Ok(Label { text: Text::from(text), span: self.advance() })
            }
            _ => Err(self.expected("a field name")),
        }
    }

    pub fn is_label_ahead(&self, distance: usize) -> bool {
        match self.ahead(distance).lexeme {
            Lexeme::Name(_) => true,
            Lexeme::Fixed(text) => text.starts_with(char::is_alphabetic),
            _ => false,
        }
    }

    pub fn at_lambda(&self) -> bool {
        let last = match self.peek() {
            Some(Lexeme::Name(_)) => Some(self.position),
            Some(Lexeme::Fixed("(")) => self.closers[self.position],
            _ => None,
        };
        self.allows_lambda && last.is_some_and(|last| self.is_ahead(last + 1 - self.position, "=>"))
    }

    pub fn is_stage_ahead(&self) -> bool {
        matches!(
            self.ahead(0).lexeme,
            Lexeme::Fixed("match" | "select" | "where" | "reduce" | "join")
        ) || self.is_ahead(0, "order") && self.is_ahead(1, "by")
    }

    pub fn is_closer_ahead(&self) -> bool {
        matches!(self.ahead(0).lexeme, Lexeme::Fixed(")" | "]" | "}" | ","))
    }

    fn is_item_ahead(&self) -> bool {
        matches!(
            self.ahead(0).lexeme,
            Lexeme::Fixed("let" | "from" | "param" | "import" | "export")
        )
    }

    /// Whether the next line carries on from the result so far.
    pub fn continues(&self, margin: Margin) -> bool {
        let Some(indent) = self.next_line() else { return false };
        let is_operator = match self.ahead(0).lexeme {
            _ if self.is_closer_ahead() || self.is_item_ahead() => return false,
            _ if self.is_label_ahead(0) && self.is_ahead(1, "=") => return false,
            Lexeme::Fixed(
                "+" | "-" | "*" | "/" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "and" | "or"
                | "with",
            ) => self.ahead(1).follows_space,
            _ => false,
        };
        match margin {
            Margin::Indent(least) => indent >= least,
            Margin::Item(column) => indent > column || is_operator || self.is_stage_ahead(),
        }
    }

    /// Parses something that has its own anchor, and may hold more of its kind.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == NESTING_MAX {
            return Err(Problem::too_deep(self.ahead(0).span));
        }
        let outer = (self.anchor, self.allows_lambda, self.nesting);
        self.nesting += 1;
        let parsed = deep(|| parse(self));
        (self.anchor, self.allows_lambda, self.nesting) = outer;
        parsed
    }

    /// Items in brackets, separated by commas, line breaks or both. The next token opens them.
    pub fn bracketed<T>(
        &mut self,
        closer: &str,
        mut item: impl FnMut(&mut Self, Margin) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let opening = self.advance();
        self.nested(|parser| {
            parser.allows_lambda = true;
            let mut items = Vec::new();
            loop {
                parser.begin();
                if parser.eat(closer) {
                    return Ok(items);
                }
                let starts_statement = parser.ahead(0).starts_line
                    && ["let", "from", "param"].iter().any(|word| parser.at(word))
                    && !["=", ":", "?", ",", ")"].iter().any(|next| parser.is_ahead(1, next));
                if parser.is_finished() || starts_statement {
                    let message = format!("this is never closed by `{closer}`");
                    return Err(Problem::new(opening, message));
                }
                items.push(item(parser, Margin::Item(parser.ahead(0).column))?);
                let ends_line = parser.peek().is_none();
                parser.cross_line();
                if !(parser.eat(",") || ends_line || parser.at(closer)) {
                    return Err(parser.expected(&format!("`,` or `{closer}`")));
                }
            }
        })
    }

    /// Skips what is left of the top-level statement that began at `start`.
    pub fn recover(&mut self, start: Span, indent: usize) {
        loop {
            let token = self.ahead(0);
            let may_begin = token.starts_line && token.indent <= indent && token.span != start;
            if may_begin && self.is_item_ahead() || self.is_finished() {
                return;
            }
            self.advance();
        }
    }
}

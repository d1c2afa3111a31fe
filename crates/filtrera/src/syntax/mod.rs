//! From text to a tree.

mod expression;
mod lexer;
mod parser;
mod query;
mod stage;
mod statement;
pub mod tree;
mod types;

use parser::Parser;

use crate::diagnostic::{Problem, Source, Span};

/// What a byte of source comes to as tokens, tree and types.
const SOURCE_WEIGHT: usize = 32;
const TOO_HEAVY: &str = "the workspace's code takes more than its share of limits.node_memory";

/// Says whether so many more bytes may be held.
type Afford<'a> = &'a mut dyn FnMut(usize) -> bool;

/// Carries on past a mistake, from the next statement.
pub fn parse(
    source: &Source,
    file: usize,
    afford: Afford,
    problems: &mut Vec<Problem>,
) -> Vec<tree::Item> {
    if !afford(source.text.len() * SOURCE_WEIGHT) {
        problems.push(Problem::new(Span { file, start: 0, end: 0 }, TOO_HEAVY));
        return Vec::new();
    }
    Parser::new(lexer::tokenize(&source.text, file, afford)).file(problems)
}

/// Whether `text` can be written as a name, with no backticks.
pub fn is_name(text: &str) -> bool {
    let tokens = lexer::tokenize(text, 0, &mut |_| true);
    matches!(tokens[0].lexeme, lexer::Lexeme::Name(name) if name == text)
}

/// Parses a type that the program itself spells out.
pub fn parse_type(text: &str) -> tree::TypeExpr {
    Parser::new(lexer::tokenize(text, 0, &mut |_| true))
        .type_expr()
        .unwrap_or_else(|problem| panic!("`{text}`: {problem:?}"))
}

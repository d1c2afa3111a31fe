//! From a caller's text to the tree of one query.

use filtrera::graph::QueryError;
use sqlparser::ast::Query;
use sqlparser::dialect::{Dialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use super::Engine;
use crate::Result;

const BYTES_MAX: usize = 64 << 10;
/// Bounds how deep a tree can get. The items of a list do not deepen it, and do not count.
const WORDS_MAX: usize = 4000;

/// The parser takes those that have no `ON` to be nested, and does not count that depth.
const JOINS_MAX: usize = 100;
/// For the deepest tree within these bounds. Only the part that is used takes memory.
const STACK_BYTES: usize = 128 << 20;

/// Runs all that walks a query's tree, or drops it.
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, work)
}

fn malformed(message: impl Into<String>) -> QueryError {
    QueryError::new("SQL_SYNTAX", message)
}

fn explain(error: ParserError) -> QueryError {
    match error {
        ParserError::RecursionLimitExceeded => malformed("the query is nested too deeply"),
        ParserError::TokenizerError(why) | ParserError::ParserError(why) => {
            let (what, place) = why.rsplit_once(" at Line: ").unwrap_or((&why, ""));
            let place = match place.split_once(", Column: ") {
                Some((line, column)) => format!("line {line}, column {column}"),
                None => "at the end".into(),
            };
            malformed(format!("{place}: {:.300}", what.replace("Expected:", "expected")))
        }
    }
}

pub fn query(sql: &str, engine: Engine) -> Result<Box<Query>> {
    let too_long = || {
        malformed(format!("a query has at most 64 KiB, {WORDS_MAX} words and {JOINS_MAX} joins"))
    };
    if sql.len() > BYTES_MAX {
        return Err(too_long());
    }
    let dialect: &dyn Dialect = match engine {
        Engine::Postgres => &PostgreSqlDialect {},
        Engine::Sqlite => &SQLiteDialect {},
    };
    let tokens =
        Tokenizer::new(dialect, sql.trim_start_matches('\u{feff}')).tokenize_with_location();
    let tokens = tokens.map_err(|error| explain(error.into()))?;
    let is_word = |token: &Token| {
        use Token::*;
        !matches!(token, Whitespace(_) | Comma | Number(..) | SingleQuotedString(_))
    };
    let is_join =
        |token: &Token| matches!(token, Token::Word(word) if word.keyword == Keyword::JOIN);
    let count = |test: fn(&Token) -> bool| tokens.iter().filter(|one| test(&one.token)).count();
    if count(is_word) > WORDS_MAX || count(is_join) > JOINS_MAX {
        return Err(too_long());
    }
    let mut parser = Parser::new(dialect).with_tokens_with_locations(tokens);
    let query = parser.parse_query().map_err(explain)?;
    while parser.consume_token(&Token::SemiColon) {}
    match parser.next_token() {
        end if end.token == Token::EOF => Ok(query),
        more => parser.expected("the end of the one SELECT", more).map_err(explain),
    }
}

//! Takes the data out of a filter before it is parsed.
//!
//! Only what the author wrote becomes syntax. Each value leaves a mark in the text and goes into a
//! list beside it, so the contents of data can never change the structure.

use super::QueryError;
use crate::deep;
use crate::value::{Hole, Part, Scalar, Shape};

/// Stands for the next value.
pub const MARK: char = '\u{fffc}';

pub enum Unreadable {
    Refused(QueryError),
    /// The structure depends on text that only the run will know.
    UntilRun,
}

pub type Parsed<T> = Result<T, Unreadable>;

pub fn refuse<T>(code: &'static str, message: impl Into<String>) -> Parsed<T> {
    Err(Unreadable::Refused(QueryError::new(code, message)))
}

pub fn malformed<T>(message: impl Into<String>) -> Parsed<T> {
    refuse("FILTER_SYNTAX", message)
}

#[derive(Clone)]
pub enum Bound {
    One(Scalar),
    Many(Vec<Scalar>),
    /// Of the caller. It is read as whatever type its field has.
    Attribute(String),
    /// Neither a scalar nor a list of them.
    Unusable,
    Unknown,
}

#[derive(Default)]
pub struct Separated {
    pub syntax: String,
    pub values: Vec<Bound>,
    quoted: Option<Quoted>,
    is_in_list: bool,
    /// What the last hole forbids of the source right after it.
    after_hole: AfterHole,
}

#[derive(Default, PartialEq)]
enum AfterHole {
    #[default]
    Anything,
    NoWord,
    /// Data text came first in `[ ]`. If it is also last, it was probably meant as the whole list.
    NoClosingBracket,
}

struct Quoted {
    delimiter: char,
    text: String,
    is_known: bool,
    /// A delimiter was just read. It closes the text, unless another follows.
    may_close: bool,
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Separated {
    pub fn new(parts: &[Part]) -> Parsed<Self> {
        let mut separated = Self::default();
        separated.parts(parts)?;
        separated.close_quote();
        match separated.quoted {
            Some(_) => malformed("a quote is never closed"),
            None => Ok(separated),
        }
    }

    fn parts(&mut self, parts: &[Part]) -> Parsed<()> {
        parts.iter().try_for_each(|part| match part {
            Part::Source(source) => source.chars().try_for_each(|c| self.character(c)),
            Part::Spliced(shape) => deep(|| self.parts(&shape.parts)),
            Part::Hole(hole) => deep(|| self.hole(hole)),
        })
    }

    fn bind(&mut self, value: Bound) {
        self.syntax.push(MARK);
        self.values.push(value);
    }

    fn close_quote(&mut self) {
        if let Some(Quoted { text, is_known, .. }) = self.quoted.take_if(|quoted| quoted.may_close)
        {
            self.bind(if is_known { Bound::One(text.into()) } else { Bound::Unknown });
        }
    }

    fn character(&mut self, c: char) -> Parsed<()> {
        match &mut self.quoted {
            Some(quoted) if c == quoted.delimiter => {
                quoted.text.extend(quoted.may_close.then_some(c));
                quoted.may_close = !quoted.may_close;
                return Ok(());
            }
            Some(quoted) if !quoted.may_close => {
                quoted.text.push(c);
                return Ok(());
            }
            _ => self.close_quote(),
        }
        match std::mem::take(&mut self.after_hole) {
            AfterHole::Anything => {}
            _ if self.syntax.ends_with(MARK) && (is_word_character(c) || c == '.') => {
                return partial_token();
            }
            AfterHole::NoClosingBracket if c == ']' => return list_expected(),
            AfterHole::NoClosingBracket if c.is_whitespace() => {
                self.after_hole = AfterHole::NoClosingBracket;
            }
            _ => {}
        }
        match c {
            '\'' | '"' => {
                let text = String::new();
                self.quoted = Some(Quoted { delimiter: c, text, is_known: true, may_close: false });
                return Ok(());
            }
            MARK => return malformed("U+FFFC has no meaning outside quotes"),
            '[' | ']' => self.is_in_list = c == '[',
            // Looking back for the last token then takes a step, however much space there is.
            _ if c.is_whitespace() && self.syntax.ends_with(char::is_whitespace) => return Ok(()),
            _ => {}
        }
        self.syntax.push(c);
        Ok(())
    }

    fn hole(&mut self, hole: &Hole) -> Parsed<()> {
        self.close_quote();
        if let Some(Quoted { delimiter, text, is_known, .. }) = &mut self.quoted {
            // Authors who escape by hand double the delimiter.
            let single = delimiter.to_string();
            text.push_str(&hole.to_string().replace(&single.repeat(2), &single));
            *is_known &= !matches!(hole, Hole::Unknown { .. });
            return Ok(());
        }
        let before = self.syntax.trim_end();
        let is_whole_list = before.ends_with("anyof") || before.ends_with("allof");
        let is_list = is_whole_list || self.is_in_list;
        let is_value = is_list || before.ends_with(['=', '<', '>', '+', '-']);
        let is_first_item = before.ends_with('[');
        let is_data_text =
            matches!(hole, Hole::Scalar(Scalar::Text(_)) | Hole::Unknown { is_data: true });
        let value = match hole {
            Hole::Authored(shape) if !is_value || opens_value(shape) => {
                return self.parts(&shape.parts);
            }
            Hole::Authored(shape) if self.is_in_list && only_separates(shape) => {
                self.parts(&shape.parts)?;
                self.after_hole = AfterHole::Anything;
                return Ok(());
            }
            Hole::Unknown { is_data: false } if !is_value || is_list => {
                return Err(Unreadable::UntilRun);
            }
            Hole::Scalar(Scalar::Boolean(truth)) => Bound::One((*truth).into()),
            _ if !is_value && !is_data_text && self.syntax.ends_with(is_word_character) => {
                return partial_token();
            }
            _ if !is_value => {
                let message = "data cannot be used as syntax: write the condition in the component \
                               and put only values in holes, or choose between conditions with \
                               `match`";
                return refuse("FILTER_NOT_AUTHORED", message);
            }
            _ if is_whole_list && is_data_text => return list_expected(),
            Hole::Authored(_) => Bound::One(hole.to_string().into()),
            Hole::Scalar(scalar) => Bound::One(scalar.clone()),
            Hole::Collection(_, items) => {
                items.as_ref().map_or(Bound::Unusable, |i| Bound::Many(i.to_vec()))
            }
            Hole::Unknown { .. } => Bound::Unknown,
        };
        self.bind(value);
        self.after_hole = if is_first_item && is_data_text {
            AfterHole::NoClosingBracket
        } else {
            AfterHole::NoWord
        };
        Ok(())
    }
}

/// Whether the author has put the quotes or brackets around a value already.
fn opens_value(shape: &Shape) -> bool {
    let first = shape.leaves().find(|leaf| !matches!(leaf, Part::Source(s) if s.trim().is_empty()));
    matches!(first, Some(Part::Source(source)) if source.trim_start().starts_with(['\'', '"', '[']))
}

/// Whether this is values joined by commas.
fn only_separates(shape: &Shape) -> bool {
    let separates = |c: char| c == ',' || c.is_whitespace();
    shape
        .leaves()
        .all(|leaf| !matches!(leaf, Part::Source(source) if !source.chars().all(separates)))
}

fn partial_token() -> Parsed<()> {
    let message = "a hole touches a word or number: build the whole value first, or quote it";
    refuse("FILTER_PARTIAL_TOKEN", message)
}

fn list_expected() -> Parsed<()> {
    let message =
        r#"text cannot stand for a list: pass the list itself, or write `["{x}"]` for one item"#;
    refuse("FILTER_LIST_EXPECTED", message)
}

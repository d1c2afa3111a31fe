//! What a list holds. It is sorted and filtered by what it shows.

use std::cmp::Ordering;
use std::fmt::Display;
use std::ops::Add;

use askama::Template;
use jiff::Timestamp;

use super::{Visit, words};

#[derive(Default)]
pub struct Cell(Vec<Piece>);

struct Piece {
    look: Look,
    text: String,
    /// Within the console. It is left out for those who may not go there.
    address: Option<String>,
}

enum Look {
    Plain,
    Code,
    Quiet,
    /// Only its start is shown.
    Brief,
    /// With code between backticks, on a line of its own.
    Prose,
    /// With its class.
    Badge(&'static str),
    Number(f64),
    Time(Timestamp),
    /// How much of a whole is used, from 0 to 1.
    Meter(f64),
    /// With the fields that it posts.
    Button(Vec<(&'static str, String)>),
    /// A box of the form with the id `form`, whose `shown` and `ticked` get its text.
    Tick {
        form: &'static str,
        is_ticked: bool,
    },
    /// It is made only if its row is on the page.
    Html(Box<dyn Display + Send>),
}

fn piece(look: Look, text: impl ToString) -> Cell {
    let piece = Piece { look, text: text.to_string(), address: None };
    Cell(Vec::from_iter(Some(piece).filter(|piece| !piece.text.is_empty())))
}

pub fn plain(text: impl ToString) -> Cell {
    piece(Look::Plain, text)
}

pub fn code(text: impl ToString) -> Cell {
    piece(Look::Code, text)
}

pub fn quiet(text: impl ToString) -> Cell {
    piece(Look::Quiet, text)
}

pub fn brief(text: impl ToString) -> Cell {
    piece(Look::Brief, text)
}

pub fn prose(text: impl ToString) -> Cell {
    piece(Look::Prose, text)
}

pub fn badge(tone: &'static str, text: impl ToString) -> Cell {
    piece(Look::Badge(tone), text)
}

pub fn access(is_write: bool) -> Cell {
    let name = if is_write { "write" } else { "read" };
    badge(name, name)
}

pub fn number(value: f64, text: impl ToString) -> Cell {
    piece(Look::Number(value), text)
}

pub fn count(count: u64) -> Cell {
    number(count as f64, words::count(count))
}

pub fn duration(micros: Option<u64>) -> Cell {
    number(micros.unwrap_or_default() as f64, words::duration(&micros))
}

pub fn time(at: Timestamp) -> Cell {
    piece(Look::Time(at), words::time_as_text(at))
}

pub fn time_or(at: Option<Timestamp>, otherwise: &str) -> Cell {
    at.map_or_else(|| quiet(otherwise), time)
}

pub fn meter(share: f64, text: impl ToString) -> Cell {
    piece(Look::Meter(share), text)
}

pub fn button<const N: usize>(text: &str, fields: [(&'static str, &str); N]) -> Cell {
    piece(Look::Button(fields.map(|(name, value)| (name, value.into())).into()), text)
}

pub fn tick(form: &'static str, text: &str, is_ticked: bool) -> Cell {
    piece(Look::Tick { form, is_ticked }, text)
}

pub fn html(template: impl Template + Send + 'static) -> Cell {
    Cell(vec![Piece { look: Look::Html(Box::new(template)), text: String::new(), address: None }])
}

impl Cell {
    /// With its first piece as a link.
    pub fn to(mut self, address: impl Into<Option<String>>) -> Self {
        if let Some(first) = self.0.first_mut() {
            first.address = address.into();
        }
        self
    }

    pub fn only_if(self, is_shown: bool) -> Self {
        if is_shown { self } else { Self::default() }
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(|piece| !matches!(piece.look, Look::Button(_)))
            .map(|piece| &*piece.text)
    }

    pub(super) fn has_box(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece.look, Look::Tick { .. }))
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.0[..], [Piece { look: Look::Number(_), .. }])
    }

    pub(super) fn compare(&self, other: &Self) -> Ordering {
        let figure = |cell: &Self| match cell.0.first().map(|piece| &piece.look) {
            Some(Look::Number(value) | Look::Meter(value)) => *value,
            Some(Look::Time(at)) => at.as_microsecond() as f64,
            _ => f64::NEG_INFINITY,
        };
        let [own, others] = [self, other]
            .map(|cell| cell.texts().flat_map(str::chars).flat_map(char::to_lowercase));
        figure(self).total_cmp(&figure(other)).then_with(|| own.cmp(others))
    }
}

impl Add for Cell {
    type Output = Self;

    fn add(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }
}

impl FromIterator<Self> for Cell {
    fn from_iter<I: IntoIterator<Item = Self>>(cells: I) -> Self {
        cells.into_iter().fold(Self::default(), Add::add)
    }
}

impl From<Option<Self>> for Cell {
    fn from(cell: Option<Self>) -> Self {
        cell.unwrap_or_default()
    }
}

#[derive(Template)]
#[template(path = "console/cell.html")]
pub struct Drawn<'a> {
    v: &'a Visit,
    cell: &'a Cell,
}

impl askama::filters::HtmlSafe for Drawn<'_> {}

/// Each has a name. Those that are empty are left out.
#[derive(Template)]
#[template(path = "console/facts.html")]
pub struct Facts<'a> {
    v: &'a Visit,
    all: Vec<(String, Cell)>,
}

impl askama::filters::HtmlSafe for Facts<'_> {}

impl Visit {
    pub fn draw<'a>(&'a self, cell: &'a Cell) -> Drawn<'a> {
        Drawn { v: self, cell }
    }

    pub fn facts(&self, all: impl IntoIterator<Item = (impl ToString, Cell)>) -> Facts<'_> {
        let filled = all.into_iter().filter(|(_, cell)| !cell.0.is_empty());
        Facts { v: self, all: filled.map(|(name, cell)| (name.to_string(), cell)).collect() }
    }
}

//! The way of every list: filtered, sorted, counted and paged, by parameters of its page's query.

use askama::Template;

use super::cell::Cell;
use super::fields::Fields;
use super::{Visit, words};

const PAGE_ROWS: usize = 50;
/// A list that can be taken in at a glance has no filter.
const GLANCE_ROWS: usize = 8;

pub struct List<'a> {
    v: &'a Visit,
    /// Tells its parameters from those of another list on the page. Empty for the main one.
    name: String,
    titles: Vec<String>,
    rows: Vec<Vec<Cell>>,
    query: Fields,
    page_rows: usize,
    has_filter: bool,
}

/// One page of a list.
#[derive(Template)]
#[template(path = "console/table.html")]
pub struct Table<'a> {
    pub v: &'a Visit,
    pub filter: Option<Filter>,
    pub headings: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
    pub position: Position,
    /// What is said if it has no rows.
    pub empty: String,
}

impl askama::filters::HtmlSafe for Table<'_> {}

pub struct Filter {
    pub parameter: String,
    /// Those of the query that stay as they are.
    pub others: Fields,
    /// Whether the page's script may filter it: every row is here, and no form acts on them.
    pub is_whole: bool,
}

pub struct Heading {
    /// Empty for a column of buttons.
    pub title: String,
    /// Where the list is sorted by it, the other way round if it is already.
    pub sorting: Option<String>,
    /// `None` unless the list is sorted by it.
    pub is_descending: Option<bool>,
}

#[derive(Default)]
pub struct Position {
    /// How many rows come before this page.
    pub skipped: u64,
    pub total: u64,
    /// The total without the filter, if that has left any out.
    pub unfiltered: Option<u64>,
    /// The words and the address of each.
    pub links: Vec<(&'static str, String)>,
}

impl<'a> Table<'a> {
    /// For what no link can ask for again, such as the result of a form.
    pub fn whole<R: Into<Vec<Cell>>>(
        v: &'a Visit,
        titles: &[impl ToString],
        rows: impl IntoIterator<Item = R>,
        empty: &str,
    ) -> Self {
        let heading = |title: &dyn ToString| Heading {
            title: title.to_string(),
            sorting: None,
            is_descending: None,
        };
        let rows = Vec::from_iter(rows.into_iter().map(Into::into));
        Self {
            v,
            filter: None,
            headings: titles.iter().map(|title| heading(title)).collect(),
            position: Position { total: rows.len() as u64, ..Position::default() },
            rows,
            empty: empty.into(),
        }
    }

    fn class_of(&self, column: &usize) -> &str {
        match self.rows.iter().any(|row| row[*column].is_number()) {
            true => "number",
            false if self.headings[*column].title.is_empty() => "actions",
            false => "",
        }
    }
}

/// Whether each of the words of `phrase` is in one of `texts`.
pub fn matches<'a>(phrase: &str, texts: impl IntoIterator<Item = &'a str>) -> bool {
    let whole = Vec::from_iter(texts).join(" ").to_lowercase();
    phrase.to_lowercase().split_whitespace().all(|word| whole.contains(word))
}

impl Visit {
    pub fn list<R: Into<Vec<Cell>>>(
        &self,
        name: &str,
        titles: &[impl ToString],
        rows: impl IntoIterator<Item = R>,
    ) -> List<'_> {
        List {
            v: self,
            name: name.into(),
            titles: titles.iter().map(ToString::to_string).collect(),
            rows: rows.into_iter().map(Into::into).collect(),
            query: self.query.clone(),
            page_rows: PAGE_ROWS,
            has_filter: true,
        }
    }
}

impl<'a> List<'a> {
    pub fn in_pages_of(self, page_rows: usize) -> Self {
        Self { page_rows, ..self }
    }

    /// For the result of a search that its page has a form for. `query` gives this very result.
    pub fn found_by(self, query: Fields) -> Self {
        Self { query, has_filter: false, ..self }
    }

    fn parameter(&self, what: &str) -> String {
        if self.name.is_empty() { what.into() } else { format!("{}.{what}", self.name) }
    }

    /// Sorts the rows as the query asks, and gives the headings that show it.
    fn sort(&mut self) -> Vec<Heading> {
        let (sort, page) = (self.parameter("sort"), self.parameter("page"));
        let asked = self.query.get(&sort);
        let (by, is_descending) = asked.strip_prefix('-').map_or((asked, false), |by| (by, true));
        let sorted = self.titles.iter().position(|title| title == by && !by.is_empty());
        if let Some(column) = sorted {
            self.rows.sort_by(|a, b| {
                let order = a[column].compare(&b[column]);
                if is_descending { order.reverse() } else { order }
            });
        }
        let heading = |(column, title): (usize, &String)| {
            let is_descending = (sorted == Some(column)).then_some(is_descending);
            let sign = if is_descending == Some(false) { "-" } else { "" };
            let query = self.query.without(&page).with(&sort, format!("{sign}{title}"));
            let is_sortable = !title.is_empty() && self.rows.len() > 1;
            let sorting = is_sortable.then(|| self.v.here_with(&query));
            Heading { title: title.clone(), sorting, is_descending }
        };
        self.titles.iter().enumerate().map(heading).collect()
    }

    /// The page of it that is asked for. `empty` is what is said if it has no rows at all.
    pub fn or_say(mut self, empty: &str) -> Table<'a> {
        let (find, page) = (self.parameter("find"), self.parameter("page"));
        let (all, phrase) = (self.rows.len(), self.query.given(&find));
        if let Some(phrase) = &phrase {
            self.rows.retain(|row| matches(phrase, row.iter().flat_map(Cell::texts)));
        }
        let headings = self.sort();
        let Self { v, query, rows, page_rows, has_filter, .. } = self;
        let (total, last) = (rows.len(), rows.len().div_ceil(page_rows).max(1));
        let number = query.get(&page).parse().unwrap_or(1).clamp(1, last);
        let skipped = (number - 1) * page_rows;
        let turns = [("First", 1), ("Previous", number - 1), ("Next", number + 1), ("Last", last)];
        let turns = turns.into_iter().filter(|(_, to)| *to != number && (1..=last).contains(to));
        let position = Position {
            skipped: skipped as u64,
            total: total as u64,
            unfiltered: (total < all).then_some(all as u64),
            links: turns.map(|(words, to)| (words, v.here_with(&query.with(&page, to)))).collect(),
        };
        let filter = (has_filter && all > GLANCE_ROWS || phrase.is_some()).then(|| Filter {
            others: query.without(&find).without(&page),
            parameter: find,
            is_whole: last == 1 && total == all && !rows.iter().flatten().any(Cell::has_box),
        });
        let empty = if all == 0 {
            empty.into()
        } else {
            format!("None of the {} matches.", words::count(all as u64))
        };
        let rows = rows.into_iter().skip(skipped).take(page_rows).collect();
        Table { v, filter, headings, rows, position, empty }
    }
}

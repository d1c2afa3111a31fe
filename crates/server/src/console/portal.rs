//! The Portal's pages.

use admin::portal::{
    PAGE_ROWS, PortalColumn, PortalContent, PortalPage, PortalTable, Related, title, view, views,
};
use askama::Template;
use filtrera::ScalarType;
use model::Error;

use super::cell::{Cell, Facts, number, plain, time};
use super::fields::Fields;
use super::list::{Filter, Heading, Position};
use super::{Screen, Shown, Table, Visit, words};
use crate::problem::Problem;

/// A cursor only leads on, so an address carries those of so many pages before its own.
const TRAIL_MAX: usize = 20;

#[derive(Default, Template)]
#[template(path = "console/portal.html")]
struct Portal<'a> {
    /// Path and title.
    views: Vec<(String, String)>,
    path: String,
    title: String,
    ignored: Vec<String>,
    narrowed: Vec<(String, String)>,
    /// What is wrong with its query.
    fault: Option<String>,
    facts: Option<Facts<'a>>,
    /// Each with its heading, and the address of all its rows if these are not.
    tables: Vec<(String, Table<'a>, Option<String>)>,
}

pub fn admits(v: &Visit) -> Result<(), Error> {
    let none = "there is no view that you may read; an app declares them under `views`";
    if views(v.session()).is_empty() { Err(Error::NotFound(none.into())) } else { Ok(()) }
}

/// With so many `decimals`. A whole number of four digits may be a year, and gets no comma.
fn amount(text: &str, decimals: usize) -> Option<String> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    (!whole.is_empty() && digits.bytes().all(|c| c == b'.' || c.is_ascii_digit())).then(|| {
        match decimals {
            0 if whole.len() <= 4 => text.into(),
            0 => format!("{sign}{}", words::grouped(whole)),
            _ => format!("{sign}{}.{fraction:0<decimals$}", words::grouped(whole)),
        }
    })
}

fn decimals(text: &str) -> usize {
    text.split_once('.').map_or(0, |(_, fraction)| fraction.len().max(2))
}

fn value(column: &PortalColumn, text: &str, decimals: usize) -> Cell {
    match column.kind {
        ScalarType::Number if let Some(amount) = amount(text, decimals) => number(0.0, amount),
        ScalarType::Instant if let Ok(at) = text.parse() => time(at),
        ScalarType::DateTime => plain(text.replacen('T', " ", 1)),
        _ => plain(text),
    }
}

fn table<'a>(v: &'a Visit, PortalTable { columns, rows, total }: &PortalTable) -> Table<'a> {
    let widths = (0..columns.len())
        .map(|at| rows.iter().map(|row| decimals(&row.cells[at])).max().unwrap_or(0));
    let columns = Vec::from_iter(columns.iter().zip(widths));
    let rows = rows.iter().map(|row| {
        let cells =
            row.cells.iter().zip(&columns).enumerate().map(|(at, (text, (column, decimals)))| {
                let link =
                    row.link.as_ref().filter(|_| at == 0).map(|link| format!("portal{link}"));
                if link.is_some() && text.trim().is_empty() {
                    plain("Open")
                } else {
                    value(column, text, *decimals)
                }
                .to(link)
            });
        Vec::from_iter(cells)
    });
    let titles = Vec::from_iter(columns.iter().map(|(column, _)| title(&column.name)));
    Table {
        position: Position { total: *total, ..Position::default() },
        ..Table::whole(v, &titles, rows, "Nothing matches.")
    }
}

fn position(v: &Visit, total: u64, next: Option<String>) -> Position {
    let (trail, start) = (v.query.all("after"), v.query.without("after").without("_page"));
    let number = v.query.get("_page").parse().unwrap_or(1_u32);
    let number = if trail.is_empty() { 1 } else { number.max(2) };
    let to = |number: u32, trail: &[String]| {
        let cursors = trail[trail.len().saturating_sub(TRAIL_MAX)..]
            .iter()
            .map(|one| ("after".into(), one.clone()));
        v.here_with(&Fields(start.with("_page", number).0.iter().cloned().chain(cursors).collect()))
    };
    let back = trail.split_last().filter(|(_, earlier)| number == 2 || !earlier.is_empty());
    let links = [
        (!trail.is_empty()).then(|| ("First", v.here_with(&start))),
        back.map(|(_, earlier)| ("Previous", to(number - 1, earlier))),
        next.map(|next| ("Next", to(number.saturating_add(1), &[&trail[..], &[next]].concat()))),
    ];
    let skipped = u64::from(number - 1) * PAGE_ROWS as u64;
    Position { skipped, total, unfiltered: None, links: links.into_iter().flatten().collect() }
}

fn heading(
    v: &Visit,
    PortalColumn { name, is_sortable, .. }: &PortalColumn,
    order_by: &str,
) -> Heading {
    let mut first = order_by.split(',').next().unwrap_or_default().split_whitespace();
    let is_descending = (first.next() == Some(name))
        .then(|| first.next().is_some_and(|way| way.eq_ignore_ascii_case("desc")));
    let order = if is_descending == Some(false) { format!("{name} desc") } else { name.clone() };
    let query = v.query.without("after").without("_page").with("orderBy", order);
    Heading { title: title(name), sorting: is_sortable.then(|| v.here_with(&query)), is_descending }
}

pub async fn list(v: Visit) -> Shown {
    let portal = Portal { views: views(v.session()), title: "Portal".into(), ..Portal::default() };
    Ok(Screen::new("Portal", portal))
}

pub async fn show(v: Visit) -> Shown {
    let path = format!("/{}", v.path.id.trim_end_matches('/'));
    let views = views(v.session());
    let own = views.iter().find(|(to, _)| *to == path).map(|(_, title)| title.clone());
    let PortalPage { title: name, ignored, narrowed, content } =
        match (view(v.session(), &path, &v.query.0).await, own) {
            (Err(error), Some(title)) => {
                let Problem { status, message, .. } = error.into();
                let portal = Portal {
                    views,
                    path,
                    title: title.clone(),
                    fault: Some(message),
                    ..Portal::default()
                };
                return Ok(Screen::new(title, portal).with_status(status));
            }
            (page, _) => page?,
        };
    let (facts, tables) = match content {
        PortalContent::List { table: found, order_by, is_searchable, next } => {
            let others = v.query.without("phrase").without("after").without("_page");
            let order_by = order_by.unwrap_or_default();
            let list = Table {
                filter: is_searchable.then(|| Filter {
                    parameter: "phrase".into(),
                    others,
                    is_whole: false,
                }),
                headings: found
                    .columns
                    .iter()
                    .map(|column| heading(&v, column, &order_by))
                    .collect(),
                position: position(&v, found.total, next),
                ..table(&v, &found)
            };
            (None, vec![(title(v.query.get("_edge")), list, None)])
        }
        PortalContent::Detail { fields, related } => {
            let fields = fields
                .iter()
                .map(|(column, text)| (title(&column.name), value(column, text, decimals(text))));
            let related = related.iter().map(|Related { edge, table: found, can_be_listed }| {
                let has_more = *can_be_listed && found.total > found.rows.len() as u64;
                (
                    title(edge),
                    table(&v, found),
                    has_more.then(|| v.here_with(&v.query.with("_edge", edge))),
                )
            });
            (Some(v.facts(fields)), related.collect())
        }
    };
    Ok(Screen::new(
        name.clone(),
        Portal { views, path, title: name, ignored, narrowed, fault: None, facts, tables },
    ))
}
